"""Resizing by Pillow, and by its weights in NumPy's floats."""

import numpy as np
from PIL import Image

from .support import pictures

FILTERS = ["lanczos", "bicubic", "bilinear", "box", "nearest"]


def by_pillow(image, size, name):
    picture = Image.fromarray(image[..., 0] if image.shape[2] == 1 else image)
    return np.atleast_3d(picture.resize(size, Image.Resampling[name.upper()]))


def cubic(x):
    x = np.abs(x)
    return np.where(
        x < 1, 1.5 * x**3 - 2.5 * x**2 + 1, (x < 2) * (-0.5 * x**3 + 2.5 * x**2 - 4 * x + 2)
    )


KERNELS = {
    "lanczos": lambda x: (np.abs(x) < 3) * np.sinc(x) * np.sinc(x / 3),
    "bicubic": cubic,
    "bilinear": lambda x: np.maximum(1 - np.abs(x), 0),
    "box": lambda x: 1.0 * ((x > -0.5) & (x <= 0.5)),
}


def weights(inputs, outputs, name):
    scale = inputs / outputs
    centres = (np.arange(outputs)[:, None] + 0.5) * scale
    raw = KERNELS[name]((np.arange(inputs) - centres + 0.5) * (1 / max(scale, 1)))
    return raw / raw.sum(axis=1, keepdims=True)


def by_numpy(image, size, name):
    """Unrounded."""
    height, width, channels = image.shape
    values = image.astype(np.float64)
    if name == "nearest":
        places = np.arange(height * width, dtype=np.int32).reshape(height, width, 1)
        return values.reshape(-1, channels)[by_pillow(places, size, name)[..., 0]]
    if channels % 2 == 0:
        values[..., :-1] *= values[..., -1:]
    values = np.einsum(
        "yh,hwc,xw->yxc",
        weights(height, size[1], name),
        values,
        weights(width, size[0], name),
        optimize=True,
    )
    if channels % 2 == 0:
        values[..., :-1] /= values[..., -1:]
    return values


def goldens():
    sources = pictures()
    for name in FILTERS:
        yield f"{name}.png", by_pillow(sources["rgb.png"], (29, 70), name)
    for name in "grey.png", "grey_alpha.png", "rgba.png":
        yield name, by_pillow(np.atleast_3d(sources[name]), (33, 9), "lanczos")
    deep = by_numpy(sources["rgb16.png"], (33, 9), "lanczos")
    yield "rgb16.png", deep.round().clip(0, 65535).astype(np.uint16)
