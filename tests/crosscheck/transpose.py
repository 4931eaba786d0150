"""transpose against OpenCV, and against NumPy for the types that OpenCV lacks."""

import cv2
import numpy as np
import pytest

from tests.goldens.support import TYPES, noise
from tests.goldens.transpose import MODES

OPENCV = {
    "transpose": cv2.transpose,
    "transverse": lambda image: cv2.flip(cv2.transpose(image), -1),
    "rot90": lambda image: cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE),
    "rot180": lambda image: cv2.rotate(image, cv2.ROTATE_180),
    "rot270": lambda image: cv2.rotate(image, cv2.ROTATE_90_COUNTERCLOCKWISE),
    "flip-h": lambda image: cv2.flip(image, 1),
    "flip-v": lambda image: cv2.flip(image, 0),
}


def assert_moved(tool, mode, images, move):
    for image, result in zip(
        images, tool.apply_all("transpose", images, "--mode", mode), strict=True
    ):
        np.testing.assert_array_equal(result, np.atleast_3d(move(image)), strict=True)


@pytest.mark.parametrize("mode", OPENCV)
def test_modes_match_opencv(tool, rng, mode):
    images = [
        noise(*rng.integers(1, 200, 2), channels, name)
        for name in ("u8", "s8", "u16", "s16", "s32", "f32", "f64")
        for channels in range(1, 5)
    ]
    images += [noise(width, height, 3, "u8") for width, height in ((1, 1), (1, 517), (517, 1))]
    assert_moved(tool, mode, images, OPENCV[mode])


@pytest.mark.parametrize("mode", MODES)
def test_wide_integers_match_numpy(tool, mode):
    images = [noise(71, 37, count, name) for name in ("u32", "u64", "s64") for count in range(1, 5)]
    assert_moved(tool, mode, images, MODES[mode])


@pytest.mark.parametrize("mode", ["rot90", "rot180"])
def test_long_shapes_match_opencv(tool, mode):
    tall = noise(3, 3_000_000, 1, "u8")
    assert_moved(tool, mode, [tall, tall.reshape(3, -1, 1)], OPENCV[mode])


def test_photos_match_opencv(tool, data):
    photos = sorted((data / "photos").iterdir())
    assert photos
    for photo, result in zip(
        photos, tool.apply_all("transpose", photos, "--mode", "rot270"), strict=True
    ):
        expected = np.atleast_3d(OPENCV["rot270"](cv2.imread(str(photo), cv2.IMREAD_UNCHANGED)))
        np.testing.assert_array_equal(result, expected[..., ::-1], strict=True)


@pytest.mark.parametrize("name", TYPES)
def test_type_rounds_and_clamps_as_numpy_does(tool, rng, name):
    image = (rng.integers(-300_000, 300_000, (33, 70, 3)) / 4).astype(np.float32)
    dtype = np.dtype(TYPES[name])
    expected = image.swapaxes(0, 1).astype(np.float64)
    if dtype.kind != "f":
        expected = np.clip(
            np.rint(expected), float(np.iinfo(dtype).min), float(np.iinfo(dtype).max)
        )
    result = tool.apply("transpose", image, "--type", name)
    np.testing.assert_array_equal(result, expected.astype(dtype), strict=True)
