"""fill and copy against NumPy and OpenCV."""

import cv2
import numpy as np
import pytest
from PIL import ImageColor

from tests.goldens.fill import grey_pixel, selected, speckles
from tests.goldens.support import TYPES, noise

WIDTH, HEIGHT = 203, 37


def every_format(width=WIDTH, height=HEIGHT):
    return [noise(width, height, channels, name) for name in TYPES for channels in range(1, 5)]


def assert_all_equal(results, expected):
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_array_equal(result, wanted, strict=True)


@pytest.mark.parametrize("rect", [(17, 3, 150, 20), (-9, -2, 60, 11), (190, 30, 99, 99)])
def test_rect_covers_what_opencv_fills(tool, rect):
    inside = cv2.rectangle(np.zeros((HEIGHT, WIDTH, 1), np.uint8), rect, 1, cv2.FILLED)
    images = every_format()
    results = tool.apply_all(
        "fill", images, "--value", 9, "--rect", ",".join(map(str, rect)), "--last-band=alpha"
    )
    assert_all_equal(results, [np.where(inside, grey_pixel(image, 9), image) for image in images])


@pytest.mark.parametrize("type_name", ["u8", "u16", "s64", "f32"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_masks_of_any_format(tool, type_name, channels):
    mask = noise(WIDTH, HEIGHT, channels, type_name) * (speckles(WIDTH, HEIGHT, channels) != 0)
    image = noise(WIDTH, HEIGHT, 3, "u16")
    result = tool.apply("copy", image, "--mask", tool.save("mask.npy", mask), "--last-band=alpha")
    np.testing.assert_array_equal(result, image * selected(mask), strict=True)


@pytest.mark.parametrize("type_name", ["u8", "s16", "f32", "f64"])
@pytest.mark.parametrize(("channels", "mask_channels"), [(1, 1), (3, 1), (4, 1), (3, 3), (2, 2)])
def test_copy_is_opencv_copy_to(tool, type_name, channels, mask_channels):
    image, onto = (noise(WIDTH, HEIGHT, channels, type_name, seed) for seed in (0, 1))
    mask = speckles(WIDTH, HEIGHT, mask_channels)
    options = ["--mask", tool.save("mask.npy", mask), "--onto", tool.save("onto.npy", onto)]
    result = tool.apply("copy", image, *options, *["--mask-per-channel"] * (mask_channels > 1))
    np.testing.assert_array_equal(result, np.atleast_3d(cv2.copyTo(image, mask, onto)), strict=True)


@pytest.mark.parametrize(("width", "height"), [(1, 1), (3, 3_000_000), (3_000_000, 3)])
def test_long_shapes(tool, width, height):
    image, mask = noise(width, height, 1, "u8"), speckles(width, height, 1)
    result = tool.apply("fill", image, "--value", 9, "--mask", tool.save("mask.npy", mask))
    assert np.array_equal(result, np.where(mask, 9, image))


def test_colours_are_those_of_css(tool):
    names = """aqua black blue brown cyan fuchsia gold gray green grey lime magenta maroon navy
    olive orange pink purple red silver teal violet white yellow #f80 #f808 #12AB9c #12ab9c7f"""
    for name in names.split():
        pixel = tool.apply("fill", np.zeros((1, 1, 4), np.uint8), "--value", name)
        assert tuple(pixel.flat) == ImageColor.getcolor(name, "RGBA"), name
