"""Shared inputs: the pixel formats that PNG and PFM hold."""

from .support import pictures


def goldens():
    yield from pictures().items()
