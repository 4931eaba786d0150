"""convert against exact fractions, NumPy and OpenCV."""

import cv2
import numpy as np
import pytest

from tests.goldens import convert as exactly
from tests.goldens.support import TYPES, noise

DEPTHS = {"u8": cv2.CV_8U, "s16": cv2.CV_16S, "u16": cv2.CV_16U, "f32": cv2.CV_32F}


def each_type(channels):
    return [noise(37, 3, channels, name) for name in TYPES]


def assert_agrees(result, expected):
    """Exactly, but for the last bits of what f64 cannot hold or floats round twice."""
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
    if expected.dtype.kind == "f":
        slack = np.finfo(expected.dtype).eps
        np.testing.assert_allclose(result, expected, rtol=2 * slack, atol=2 * slack)
    elif expected.itemsize == 8:
        assert abs(result.astype(object) - expected.astype(object)).max() <= 2**13
    else:
        np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize("type_name", TYPES)
def test_casts_are_exact(tool, type_name):
    images = each_type(2)
    # Smaller magnitudes, so that not all of a wide type is clamped.
    images += [image // 3**power for image in images[4:8] for power in (9, 16)]
    images += [np.round(image * 600) / 4 for image in images[8:10]]
    results = tool.apply_all("convert", images, "--type", type_name)
    for image, result in zip(images, results, strict=True):
        is_float = type_name.startswith("f")
        expected = image.astype(TYPES[type_name]) if is_float else exactly.cast(image, type_name)
        np.testing.assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize("type_name", TYPES)
@pytest.mark.parametrize(
    ("option", "reference"), [("--rescale", exactly.rescaled), ("--normalize", exactly.normalized)]
)
def test_ranges_map_as_fractions_do(tool, type_name, option, reference):
    images = each_type(4)
    results = tool.apply_all("convert", images, "--type", type_name, option, "--last-band=alpha")
    for image, result in zip(images, results, strict=True):
        assert_agrees(result, reference(image, type_name))


@pytest.mark.parametrize("type_name", ["u8", "s8", "u16", "s16"])
def test_rescale_is_exact_for_every_narrow_sample(tool, type_name):
    images = [np.arange(2**16).astype(TYPES[name]).reshape(256, 256, 1) for name in list(TYPES)[:4]]
    results = tool.apply_all("convert", images, "--type", type_name, "--rescale")
    limits = np.iinfo(TYPES[type_name])
    for image, result in zip(images, results, strict=True):
        top = np.iinfo(image.dtype).max  # odd, so there are no ties
        nearest = (2 * image.astype(np.int64) * limits.max + top) // (2 * top)
        assert np.array_equal(result, nearest.clip(limits.min, limits.max))


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_channels(tool, channels):
    images = [image for count in range(1, 5) for image in each_type(count)]
    results = tool.apply_all("convert", images, "--channels", channels)
    for image, result in zip(images, results, strict=True):
        expected = exactly.rechanneled(image, channels)
        (assert_agrees if image.dtype.kind == "f" else np.testing.assert_equal)(result, expected)


def test_luma_of_every_colour(tool):
    image = np.arange(2**24, dtype="<u4").view(np.uint8).reshape(4096, 4096, 4)
    luma = tool.apply("convert", image, "--channels", 1)[..., 0]
    assert np.array_equal(luma, np.rint(image @ np.int32([299, 587, 114, 0]) / 1000))
    assert cv2.absdiff(luma, cv2.cvtColor(image, cv2.COLOR_RGBA2GRAY)).max() <= 1


@pytest.mark.parametrize("type_name", DEPTHS)
def test_scale_and_offset_are_opencv_s(tool, type_name):
    images = [noise(301, 20, 1, name) for name in DEPTHS]
    options = ["--type", type_name, "--scale", 0.75, "--offset", -10.5]
    for image, result in zip(images, tool.apply_all("convert", images, *options), strict=True):
        expected = cv2.addWeighted(image, 0.75, image, 0, -10.5, dtype=DEPTHS[type_name])
        assert_agrees(result[..., 0], expected)


def test_normalize_is_opencv_s(tool):
    images = [noise(301, 20, 3, name) for name in DEPTHS]
    results = tool.apply_all("convert", images, "--type", "u8", "--normalize")
    for image, result in zip(images, results, strict=True):
        expected = cv2.normalize(image, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
        assert cv2.absdiff(result, expected).max() <= 1


@pytest.mark.parametrize(("width", "height"), [(1, 1), (3, 3_000_000), (3_000_000, 3)])
def test_long_shapes(tool, width, height):
    image = noise(width, height, 1, "s8")
    assert np.array_equal(tool.apply("convert", image, "--type", "u8"), image.clip(0))
