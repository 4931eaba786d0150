"""The seven orientations, in NumPy's words."""

import numpy as np

from .support import every_format, pictures

MODES = {
    "transpose": lambda image: image.swapaxes(0, 1),
    "transverse": lambda image: np.rot90(image, 2).swapaxes(0, 1),
    "rot90": lambda image: np.rot90(image, -1),
    "rot180": lambda image: np.rot90(image, 2),
    "rot270": lambda image: np.rot90(image, 1),
    "flip-h": np.fliplr,
    "flip-v": np.flipud,
}


def goldens():
    for stem, image in every_format().items():
        yield f"formats/{stem}.npy", MODES["transpose"](image)
    sources = pictures()
    for mode, move in MODES.items():
        yield f"{mode}.png", move(sources["rgb.png"])
    yield "grey16.png", MODES["rot90"](sources["grey16.png"])
    yield "grey_float.pfm", MODES["rot90"](sources["grey_float.pfm"])
    yield "grey16_as_f32.pfm", MODES["transpose"](sources["grey16.png"]).astype(np.float32)
