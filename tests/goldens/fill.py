"""fill, by NumPy's indexing. The masks, which copy takes too, are made here."""

import struct

import numpy as np

from .support import every_format, noise, pictures, png_chunk, stored_zlib


def disc():
    """For the pictures."""
    y, x, _ = np.indices((45, 67, 1))
    return np.where((x - 33) ** 2 + (y - 22) ** 2 < 400, 255, 0).astype(np.uint8)


def speckles(width, height, channels):
    """Half of the samples are 0."""
    levels = noise(width, height, channels, "u8", seed=2)
    return levels * (levels % 2)


def selected(mask):
    """(H, W, 1): any colour channel is set, and alpha is, if there is one."""
    if mask.shape[2] in (1, 3):
        return (mask != 0).any(axis=2, keepdims=True)
    return selected(mask[..., :-1]) & (mask[..., -1:] != 0)


def full_range(dtype):
    return 1 if dtype.kind == "f" else np.iinfo(dtype).max


def grey_pixel(image, level):
    pixel = np.full(image.shape[2], level, image.dtype)
    if len(pixel) in (2, 4):
        pixel[-1] = full_range(image.dtype)
    return pixel


def two_colour_png():
    """Indices 0 1 1 into black and red."""
    chunks = {
        b"IHDR": struct.pack(">IIBB3x", 3, 1, 8, 3),
        b"PLTE": bytes([0, 0, 0, 255, 0, 0]),
        b"IDAT": stored_zlib(bytes([0, 0, 1, 1])),
        b"IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(png_chunk(*chunk) for chunk in chunks.items())


def goldens():
    yield "two_colours.png", two_colour_png()
    yield "disc.png", disc()
    yield "speckles_rgba.png", speckles(13, 9, 4)
    yield "speckles_rgb.png", speckles(67, 45, 3)
    for stem, image in every_format().items():
        filled = np.where(selected(speckles(13, 9, 4)), grey_pixel(image, 100), image)
        yield f"formats/{stem}.npy", filled

    rgb = pictures()["rgb.png"]
    orange = np.uint8([255, 128, 0])
    inside = np.zeros((45, 67, 1), bool)
    inside[7:37, 5:55] = True
    yield "rect.png", np.where(inside, orange, rgb)
    yield "rect_outside_disc.png", np.where(inside & (disc() == 0), orange, rgb)
    yield "per_channel.png", np.where(speckles(67, 45, 3) != 0, orange, rgb)
