"""Shared inputs: noise of each type and channel count."""

from .support import every_format


def goldens():
    for stem, image in every_format().items():
        yield f"{stem}.npy", image
