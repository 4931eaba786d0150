"""convert, in exact fractions that are rounded once."""

from fractions import Fraction

import numpy as np

from .fill import full_range
from .support import TYPES, every_format, pictures

exact = np.frompyfunc(Fraction, 1, 1)


def stored(fractions, type_name):
    dtype = np.dtype(TYPES[type_name])
    if dtype.kind == "f":
        return fractions.astype(np.float64).astype(dtype)
    limits = np.iinfo(dtype)
    whole = np.frompyfunc(lambda x: min(max(round(x), limits.min), limits.max), 1, 1)
    return whole(fractions).astype(dtype)


def top(type_name):
    return full_range(np.dtype(TYPES[type_name]))


def cast(image, type_name):
    return stored(exact(image), type_name)


def rescaled(image, type_name):
    return stored(exact(image) * top(type_name) / full_range(image.dtype), type_name)


def normalized(image, type_name):
    colours = 1 if image.shape[2] < 3 else 3
    colour = exact(image[..., :colours])
    stretched = (colour - colour.min()) / (colour.max() - colour.min()) * top(type_name)
    return np.dstack([stored(stretched, type_name), rescaled(image[..., colours:], type_name)])


def rechanneled(image, channels):
    colours = 1 if image.shape[2] < 3 else 3
    colour, alpha = image[..., :colours], image[..., colours:]
    if channels >= 3:
        colour = np.repeat(colour, 3 // colours, axis=2)
    elif colours == 3:
        luma = (exact(colour) * [299, 587, 114]).sum(axis=2, keepdims=True) / 1000
        colour = stored(luma, next(name for name in TYPES if TYPES[name] == image.dtype))
    if channels % 2:
        return colour
    opaque = np.full_like(image[..., :1], full_range(image.dtype))
    return np.dstack([colour, alpha if alpha.size else opaque])


def goldens():
    for stem, image in every_format().items():
        yield f"cast/{stem}.npy", cast(image, "s16")
        yield f"rescale/{stem}.npy", rescaled(image, "u8")
        yield f"normalize/{stem}.npy", normalized(image, "u8")

    images = pictures()
    yield "luma.png", rechanneled(images["rgba.png"], 1)
    yield "luma16_alpha.png", rechanneled(images["rgb16.png"], 2)
    yield "rgba.png", rechanneled(images["rgb.png"], 4)
    yield "rgb.png", rechanneled(images["grey_alpha.png"], 3)
    yield "contrast.png", stored(exact(images["rgb.png"]) * 3 / 2 - 20, "u8")
    yield "metres.pfm", images["grey16.png"] * np.float32(0.001)
