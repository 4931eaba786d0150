"""scan against OpenCV's integral images and NumPy's accumulations."""

import cv2
import numpy as np
import pytest

SIZES = [(1, 1), (1, 300), (300, 1), (37, 513), (211, 769)]
AXES = ["xy", "x", "y", "flat"]


def seeded_images(rng, dtypes):
    """Each type at each size, with the channel counts in turn."""
    images = []
    for dtype in map(np.dtype, dtypes):
        for size in SIZES:
            shape = (*size, len(images) % 4 + 1)
            if dtype.kind == "f":
                images.append(rng.normal(size=shape).astype(dtype))
            else:
                limits = np.iinfo(dtype)
                images.append(rng.integers(limits.min, limits.max, shape, dtype, endpoint=True))
    return images


def scan_each(tool, images, *options):
    return zip(images, tool.apply_all("scan", images, *options), strict=True)


def accumulate(function, image, axis):
    if axis == "flat":
        return function.accumulate(image.reshape(-1, image.shape[2])).reshape(image.shape)
    for dimension in {"xy": [0, 1], "x": [1], "y": [0]}[axis]:
        image = function.accumulate(image, dimension)
    return image


def test_pad_gives_opencv_integral_in_s32(tool, rng):
    images = seeded_images(rng, ["u1"])
    for image, table in scan_each(tool, images, "--pad", "--type", "s32"):
        np.testing.assert_array_equal(table, np.atleast_3d(cv2.integral(image)), strict=True)


def test_sums_and_squares_match_opencv_integral2(tool, rng):
    images = seeded_images(rng, ["u1", "u2", "i2", "f4", "f8"])
    sums = tool.apply_all("scan", images, "--pad")
    squares = tool.apply_all("scan", images, "--pad", "--squared")
    for image, *tables in zip(images, sums, squares, strict=True):
        theirs = cv2.integral2(image, sdepth=cv2.CV_64F, sqdepth=cv2.CV_64F)
        slack = 1e-13 * image.size if image.dtype.kind == "f" else 0
        for table, expected in zip(tables, theirs, strict=True):
            np.testing.assert_allclose(table, np.atleast_3d(expected), rtol=0, atol=slack)


@pytest.mark.parametrize("axis", AXES)
def test_exclusive_sums_are_cumsum_moved_one_step(tool, rng, axis):
    images = seeded_images(rng, ["u1", "i2"])
    for image, sums in scan_each(tool, images, "--axis", axis, "--exclusive"):
        line = image.reshape(1, -1, image.shape[2]) if axis == "flat" else image
        border = [(int(axis in ("xy", "y")), 0), (int(axis != "y"), 0), (0, 0)]
        moved = np.pad(line, border)[: line.shape[0], : line.shape[1]].reshape(image.shape)
        np.testing.assert_array_equal(sums, accumulate(np.add, moved.astype(np.int64), axis))


@pytest.mark.parametrize("axis", AXES)
def test_integer_sums_equal_cumsum(tool, rng, axis):
    images = seeded_images(rng, ["u1", "i1", "u2", "i2", "u4", "i4"])
    for image, sums in scan_each(tool, images, "--axis", axis):
        assert sums.dtype.kind == image.dtype.kind
        np.testing.assert_array_equal(sums, accumulate(np.add, image.astype(np.int64), axis))


@pytest.mark.parametrize("axis", AXES)
def test_f64_sums_are_close_to_extended_cumsum(tool, rng, axis):
    images = seeded_images(rng, ["u8", "i8", "f4", "f8"])
    for image, sums in scan_each(tool, images, "--axis", axis):
        extended = image.astype(np.longdouble)
        error = abs(sums - accumulate(np.add, extended, axis))
        assert (error <= 2e-13 * accumulate(np.add, abs(extended), axis)).all()


@pytest.mark.parametrize("axis", AXES)
@pytest.mark.parametrize(("name", "function"), [("min", np.minimum), ("max", np.maximum)])
def test_extremes_equal_accumulate(tool, rng, axis, name, function):
    images = seeded_images(rng, ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"])
    for image, result in scan_each(tool, images, "--axis", axis, "--op", name):
        np.testing.assert_array_equal(result, accumulate(function, image, axis), strict=True)
