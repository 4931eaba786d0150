"""pyramid against OpenCV, and against the NumPy definition at more sizes than the goldens hold."""

import cv2
import numpy as np
import pytest

from tests.goldens.pyramid import halve, levels, sized
from tests.goldens.support import TYPES, noise


def written_levels(tool, images, *arguments):
    written = tool.outputs("pyramid", images, *arguments)
    return [[np.atleast_3d(np.load(path)) for path in paths] for paths in written]


def every_format_at_random_sizes(rng, least=1):
    return [
        noise(*map(int, rng.integers(least, 40, 2)), channels, name)
        for name in TYPES
        for channels in range(1, 5)
    ]


def opencv_formats(width, height):
    names = ("u8", "u16", "s16", "f32", "f64")
    return [noise(width, height, channels, name) for name in names for channels in range(1, 5)]


def assert_close(actual, expected, integer_steps):
    tolerance = 1e-5 if actual.dtype.kind == "f" else integer_steps
    assert actual.shape == np.atleast_3d(expected).shape
    np.testing.assert_allclose(actual.astype(float), np.atleast_3d(expected), 0, tolerance)


@pytest.mark.parametrize("name", ["box", "area"])
def test_averages_match_inter_area(tool, name):
    for chain in written_levels(tool, opencv_formats(331, 202), "--filter", name):
        assert len(chain) == (8 if name == "box" else 9)
        for above, level in zip(chain, chain[1:], strict=False):
            height, width = level.shape[:2]
            source = above[: 2 * height, : 2 * width] if name == "box" else above
            expected = cv2.resize(source, (width, height), interpolation=cv2.INTER_AREA)
            # OpenCV rounds some ties to even.
            assert_close(level, expected, 1)


def test_nearest_min_and_max_match_opencv(tool):
    images = opencv_formats(130, 66)
    pair = np.ones((2, 2), np.uint8)
    references = {
        "nearest": lambda image: cv2.resize(image, (65, 33), interpolation=cv2.INTER_NEAREST),
        "min": lambda image: cv2.erode(image, pair, anchor=(0, 0))[::2, ::2],
        "max": lambda image: cv2.dilate(image, pair, anchor=(0, 0))[::2, ::2],
    }
    for name, reference in references.items():
        results = tool.apply_all("pyramid", images, "--filter", name, "--levels", 2, "--no-base")
        for image, result in zip(images, results, strict=True):
            np.testing.assert_array_equal(result, np.atleast_3d(reference(image)))


@pytest.mark.parametrize("name", ["box", "nearest", "min", "max", "mode"])
def test_block_filters_equal_their_definition(tool, rng, name):
    images = every_format_at_random_sizes(rng)
    images += [(image > 0).astype(image.dtype) for image in images]
    for image, chain in zip(images, written_levels(tool, images, "--filter", name), strict=True):
        for level, expected in zip(chain, levels(image, name), strict=True):
            np.testing.assert_array_equal(level, expected)


@pytest.mark.parametrize("name", ["box", "area"])
@pytest.mark.parametrize("srgb", [False, True])
@pytest.mark.parametrize("alpha_weighted", [False, True])
def test_weighted_means_match_their_definition(tool, rng, name, srgb, alpha_weighted):
    images = every_format_at_random_sizes(rng)
    for image in images:
        image[: len(image) // 2, :, -1] *= rng.random(image.shape[1]) < 0.3
    flags = ["--srgb"] * srgb + ["--alpha-weighted"] * alpha_weighted
    in_light = []
    for chain in written_levels(tool, images, "--filter", name, *flags):
        for above, level in zip(chain, chain[1:], strict=False):
            expected = halve(above, name, srgb, alpha_weighted)
            if level.dtype.kind == "f":
                np.testing.assert_allclose(level, expected, 0, 4 * np.finfo(level.dtype).eps)
            elif srgb and level.dtype in (np.uint8, np.uint16):
                in_light.extend(np.abs(level.astype(int) - expected).flat)
            else:
                np.testing.assert_array_equal(level, expected)
    if srgb:
        # Light is tabulated to a thousandth of a step, so a near tie may go the other way.
        assert max(in_light) <= 1
        assert sum(in_light) <= 1 + len(in_light) / 1000


@pytest.mark.parametrize("interpolation", ["bilinear", "trilinear"])
@pytest.mark.parametrize("size", [(19, 20), (7, 5), (20, 2), (1, 6), (1, 1)])
def test_sizes_match_their_definition(tool, rng, interpolation, size):
    images = every_format_at_random_sizes(rng, least=20)
    arguments = ["--size", f"{size[0]}x{size[1]}", "--interp", interpolation, "--filter=box"]
    for image, result in zip(images, tool.apply_all("pyramid", images, *arguments), strict=True):
        in_f32 = image.itemsize <= 2 or image.dtype == np.float32
        error = 4 * np.finfo(np.float32 if in_f32 else float).eps * np.abs(image / 1).max()
        rounding = 0 if image.dtype.kind == "f" else 0.5
        assert result.dtype == image.dtype
        expected = sized(image, *size, trilinear=interpolation == "trilinear")
        np.testing.assert_allclose(result / 1, expected, 0, rounding + error)
