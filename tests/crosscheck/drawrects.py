"""drawrects against OpenCV's rectangles and Pillow's text."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont


def overhanging_boxes(rng, width, height, count):
    corners = rng.integers([-20, -20], [width + 5, height + 5], (count, 2))
    sizes = rng.integers(0, [width + 40, height + 40], (count, 2))
    sizes[::3] %= 4
    return np.hstack([corners, sizes]).tolist()


@pytest.mark.parametrize(("options", "thickness"), [([], 1), (["--filled"], cv2.FILLED)])
def test_boxes_equal_opencv(tool, rng, options, thickness):
    images, expected, rows = [], [], ["file,x,y,w,h"]
    for index in range(200):
        width, height = rng.integers(1, 150, 2)
        images.append(rng.integers(0, 256, (height, width, 3), np.uint8))
        expected.append(images[-1].copy())
        for box in overhanging_boxes(rng, width, height, 12 if thickness == 1 else 3):
            cv2.rectangle(expected[-1], box, (0, 255, 0), thickness)
            rows.append(",".join(map(str, [f"input{index}", *box])))
    (tool.folder / "boxes.csv").write_text("\n".join(rows))
    results = tool.apply_all("drawrects", images, "boxes.csv", *options)
    for result, picture in zip(results, expected, strict=True):
        np.testing.assert_array_equal(result, picture)


def test_later_boxes_cover_earlier_ones_as_in_opencv(tool, rng):
    black = np.zeros((300, 400, 3), np.uint8)
    (tool.folder / "key.txt").write_text("".join(f"{i} 0 1 1 c{i}\n" for i in range(9)))
    colours = tool.apply("drawrects", black, "key.txt", "--no-labels")[0, :9].tolist()
    assert len(set(map(tuple, colours))) == 9

    expected, rows = black.copy(), []
    for box in overhanging_boxes(rng, 400, 300, 5000):
        number = rng.integers(9)
        cv2.rectangle(expected, box, colours[number])
        rows.append(" ".join(map(str, [*box, f"c{number}"])))
    (tool.folder / "boxes.txt").write_text("\n".join(rows))
    result = tool.apply("drawrects", black, "boxes.txt", "--no-labels")
    np.testing.assert_array_equal(result, expected)


def inked(picture):
    """Cropped to its ink and blurred, so that hinting matters little."""
    rows, columns = np.nonzero(picture > 64)
    crop = picture[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    return crop.shape, cv2.GaussianBlur(cv2.resize(crop, (400, 50)), (0, 0), 1.5).ravel()


@pytest.mark.parametrize(
    ("row", "text"),
    [
        ("person,0.914", "person 0.91"),
        ("crème brûlée,", "crème brûlée"),
        ("кошка,1", "кошка 1.00"),
        (",0.25", "0.25"),
    ],
)
def test_labels_read_as_pillow_writes_them(tool, row, text):
    (tool.folder / "boxes.csv").write_text(f"x,y,w,h,class,score\n10,90,5,5,{row}\n")
    black = np.zeros((100, 500), np.uint8)
    result = tool.apply("drawrects", black, "boxes.csv", "--color=0", "--font-size=48")

    expected = Image.fromarray(black)
    font = ImageFont.truetype("DejaVuSans.ttf", 48, layout_engine=ImageFont.Layout.BASIC)
    ImageDraw.Draw(expected).text((10, 10), text, 255, font)
    size, shades = inked(result[..., 0])
    expected_size, expected_shades = inked(np.array(expected))
    np.testing.assert_allclose(size, expected_size, rtol=0.03, atol=1)
    assert np.corrcoef(shades, expected_shades)[0, 1] > 0.9
