"""resize against Pillow for u8, and against NumPy for the other types."""

import math
from fractions import Fraction

import numpy as np
import pytest
from PIL import Image

from tests.goldens.resize import FILTERS, by_numpy, by_pillow
from tests.goldens.support import TYPES, noise


def any_side(rng, most):
    return int(most ** rng.random())


@pytest.mark.parametrize("name", FILTERS)
def test_bytes_equal_pillow(tool, rng, name):
    """With five filters, 1,200 cases."""
    for _ in range(12):
        size = any_side(rng, 400), any_side(rng, 400)
        images = [
            rng.integers(0, 256, (any_side(rng, 700), any_side(rng, 700), 1 + i % 4), np.uint8)
            for i in range(20)
        ]
        images[0] = images[0][: size[1]]
        for image in images[::3]:
            image[image < 128] = 0  # hard edges overshoot, and alpha is clear in places
        options = "--size", "{}x{}".format(*size), "--filter", name, "--last-band=alpha"
        for image, result in zip(images, tool.apply_all("resize", images, *options), strict=True):
            assert np.array_equal(result, by_pillow(image, size, name)), (image.shape, size)


@pytest.mark.parametrize("shape", [(3000, 2000), (2000, 3000), (20000, 7), (7, 20000)], ids=str)
def test_large_shrinking_equals_pillow(tool, rng, shape):
    image = rng.integers(0, 256, (*shape, 3), np.uint8)
    for size in (341, 256), (3, 3):
        result = tool.apply("resize", image, "--size", "{}x{}".format(*size), "--jobs", 3)
        assert np.array_equal(result, by_pillow(image, size, "lanczos"))


@pytest.mark.parametrize("kind", [kind for kind in TYPES if kind != "u8"])
@pytest.mark.parametrize("name", FILTERS)
def test_other_types_equal_numpy(tool, rng, kind, name):
    dtype = np.dtype(TYPES[kind])
    top = 1 if dtype.kind == "f" else min(np.iinfo(dtype).max, 2**40)
    images = [(rng.uniform(0.3, 1, (23, 37, 1 + i)) * top).astype(dtype) for i in range(4)]
    for size in (11, 9), (50, 23):
        options = "--size", "{}x{}".format(*size), "--filter", name, "--last-band=alpha"
        for image, result in zip(images, tool.apply_all("resize", images, *options), strict=True):
            exact = by_numpy(image, size, name)
            if dtype.kind == "f":
                np.testing.assert_allclose(result, exact, rtol=1e-7 if kind == "f32" else 1e-12)
            else:
                assert (
                    np.abs(result - exact.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)).max()
                    <= 0.501
                )


def test_floats_agree_with_pillow(tool, rng):
    image = rng.random((40, 50), np.float32)
    expected = Image.fromarray(image).resize((17, 61), Image.Resampling.LANCZOS)
    np.testing.assert_allclose(
        tool.apply("resize", image, "--size", "17x61")[..., 0], expected, atol=1e-6
    )


@pytest.mark.parametrize("kind", ["u8", "u16"])
def test_srgb_filters_linear_light(tool, kind):
    image = noise(40, 30, 3, kind)
    white = np.iinfo(image.dtype).max
    code = image / white
    light = np.where(code <= 0.04045, code / 12.92, ((code + 0.055) / 1.055) ** 2.4)
    light = by_numpy(light, (13, 11), "lanczos").clip(0, 1)
    code = np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
    assert (
        np.abs(tool.apply("resize", image, "--size", "13x11", "--srgb") - code * white).max() < 0.52
    )


def test_computed_sides_are_rounded_half_up(tool, rng):
    images = [np.zeros((any_side(rng, 90), any_side(rng, 90)), np.uint8) for _ in range(60)]
    rules = {
        ("--fit", "30x20"): lambda w, h: min(Fraction(30, w), Fraction(20, h), 1),
        ("--fit", "30", "--enlarge"): lambda w, h: Fraction(30, max(w, h)),
        ("--cover", "30x20"): lambda w, h: max(Fraction(30, w), Fraction(20, h)),
        ("--cover", "15"): lambda w, h: Fraction(15, min(w, h)),
        ("--scale", "0.35"): lambda _w, _h: Fraction(35, 100),
    }
    for options, rule in rules.items():
        for image, result in zip(images, tool.apply_all("resize", images, *options), strict=True):
            factor = rule(*image.shape[::-1])
            sides = [max(math.floor(side * factor + Fraction(1, 2)), 1) for side in image.shape]
            assert list(result.shape[:2]) == sides, (image.shape, options)
