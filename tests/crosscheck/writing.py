"""The writers, but for PNG's pixels, against Pillow, OpenCV and NumPy."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image


def written(tool, images, name, *arguments):
    return [path for (path,) in tool.outputs("convert", images, *arguments, format=name)]


def noise(rng, channel_counts, dtype=np.uint8):
    """Rows both short enough to be packed and long enough to be written where they lie."""
    shapes = [(*size, count) for size in [(1, 1), (9, 13), (3, 2100)] for count in channel_counts]
    return [rng.integers(0, np.iinfo(dtype).max, shape, dtype, True) for shape in shapes]


def opencv(path):
    return np.atleast_3d(cv2.imread(path, cv2.IMREAD_UNCHANGED))[..., ::-1]


@pytest.mark.parametrize(("name", "channels"), [("bmp", [3, 4]), ("tga", [1, 2, 3, 4])])
def test_pillow_reads_back(tool, rng, name, channels):
    images = noise(rng, channels)
    for image, path in zip(images, written(tool, images, name), strict=True):
        assert np.array_equal(np.atleast_3d(Image.open(path)), image)


@pytest.mark.parametrize("name", ["pnm", "pfm"])
def test_opencv_reads_back(tool, rng, name):
    images = noise(rng, [1, 3]) + noise(rng, [1, 3], np.uint16)
    for image, path in zip(images, written(tool, images, name), strict=True):
        assert np.array_equal(opencv(path), image)


def test_hdr_keeps_eight_bits_of_the_brightest_channel(tool, rng):
    images = [image.astype(np.float32) / 7 for image in noise(rng, [1, 3], np.uint16)]
    for image, path in zip(images, written(tool, images, "hdr"), strict=True):
        assert (np.abs(opencv(path) - image) <= image.max(axis=2, keepdims=True) / 128).all()


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ((), {"quality": 90, "subsampling": "4:2:0"}),
        (("--quality", 100, "--subsampling", 444), {"quality": 100, "subsampling": "4:4:4"}),
        (("--quality", 1), {"quality": 1, "subsampling": "4:2:0"}),
    ],
)
def test_jpeg_has_the_pixels_of_pillows(tool, rng, arguments, options):
    images = noise(rng, [1, 3])
    for image, path in zip(images, written(tool, images, "jpg", *arguments), strict=True):
        theirs = io.BytesIO()
        colour = image[..., :3] if image.shape[2] > 2 else image[..., 0]
        Image.fromarray(colour).save(theirs, "jpeg", **options)
        assert np.array_equal(Image.open(path), Image.open(theirs))


@pytest.mark.parametrize("name", ["png", "jpg"])
def test_icc_profile_passes_while_it_describes_the_pixels(tool, rng, name):
    profile = rng.bytes(150_000)  # three JPEG segments
    sources = [tool.folder / "a.png", tool.folder / "b.jpg"]
    for path in sources:
        Image.new("RGB", (9, 9), "red").save(path, icc_profile=profile)
    for path in written(tool, sources, name):
        assert Image.open(path).info["icc_profile"] == profile
    for path in written(tool, sources, name, "--channels", 1):
        assert "icc_profile" not in Image.open(path).info


def test_png_keeps_gamma_chromaticity_and_palette(tool, data):
    sources = [data / "pngsuite" / name for name in ("ccwn2c08.png", "tbbn3p08.png")]
    for source, path in zip(sources, written(tool, sources, "png", "--palette-index"), strict=True):
        before, after = Image.open(source), Image.open(path)
        assert (after.mode, after.info) == (before.mode, before.info)
        assert after.getpalette() == before.getpalette()
        assert np.array_equal(after, before)
