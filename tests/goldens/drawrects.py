"""Boxes on every pixel format, painted through masks."""

import numpy as np

from .support import every_format, pictures

# For 13x9: inside, over each edge, around everything, fractional, empty and outside.
BOXES = [
    (2, 1, 8, 7),
    (-3, -2, 6, 5),
    (10, 5, 9, 9),
    (-1, -1, 15, 11),
    (4.5, 3.49, 2, 1.02),
    (6, 0, 0, 9),
    (13, 0, 4, 4),
]


def covered(image, boxes, thickness):
    """The pixels of a box that are fewer than `thickness` steps from its nearest side."""
    y, x = np.indices(image.shape[:2])
    mask = np.zeros(image.shape[:2], bool)
    for box in boxes:
        left, top, right, bottom = np.floor(np.add([*box[:2], *np.add(box[:2], box[2:])], 0.5))
        depth = np.min([x - left, y - top, right - 1 - x, bottom - 1 - y], axis=0)
        mask |= (depth >= 0) & (depth < thickness)
    return mask


def full_range(image):
    return 1 if image.dtype.kind == "f" else np.iinfo(image.dtype).max


def painted(image, mask, colour):
    image = image.copy()
    image[mask] = np.array([*colour, full_range(image)][: image.shape[2]], image.dtype)
    return image


def in_green(image, mask):
    if image.shape[2] < 3:
        image = image[..., [0, 0, *range(image.shape[2])]]
    return painted(image, mask, [0, full_range(image), 0])


def rows(boxes):
    return "".join(" ".join(map(str, box)) + "\n" for box in boxes)


def goldens():
    yield "small.txt", rows(BOXES)
    for stem, image in every_format().items():
        yield f"green/{stem}.npy", in_green(image, covered(image, BOXES, 1))
        colours = 1 if image.shape[2] < 3 else 3
        yield f"seven/{stem}.npy", painted(image, covered(image, BOXES[:3], 2), [7] * colours)

    # These cross the GPU's tiles, which are 64 pixels wide.
    boxes = [(5, 4, 61, 30), (40, 20, 90, 9), (-20, 38, 40, 5)]
    picture = pictures()["rgb.png"]
    yield "large.txt", rows(boxes)
    yield "thick.png", painted(picture, covered(picture, boxes, 4), [255, 128, 0])
    yield "filled.png", painted(picture, covered(picture, boxes, np.inf), [1, 2, 3])
