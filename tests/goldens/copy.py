"""copy, by NumPy's where."""

import numpy as np

from .fill import disc, selected, speckles
from .support import every_format, pictures


def goldens():
    for stem, image in every_format().items():
        black = np.zeros_like(image)
        yield f"formats/{stem}.npy", np.where(selected(speckles(13, 9, 4)), image, black)

    rgb = pictures()["rgb.png"]
    backdrop = rgb[::-1, ::-1, ::-1]
    yield "backdrop.png", backdrop
    yield "onto.png", np.where(disc() != 0, rgb, backdrop)
    yield "inverted_per_channel.png", np.where(speckles(67, 45, 3) == 0, rgb, backdrop)
