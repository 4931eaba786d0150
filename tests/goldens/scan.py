"""Scans by NumPy's accumulate, with sums in Python's unbounded integers."""

import numpy as np

from .support import TYPES, noise, pictures

AXES = ["xy", "x", "y", "flat"]
OPERATIONS = {"sum": np.add, "squared": np.add, "min": np.minimum, "max": np.maximum}


def short_noise(channels, type_name):
    """Twenty bits a sample at most, so that f64 sums of their squares are exact in any order."""
    image = noise(5, 3, channels, type_name)
    if image.dtype.kind == "f":
        return np.floor(image * 2**16) / 2**16
    dropped = max(8 * image.itemsize - 20, 0)
    return image >> dropped << dropped


def sum_type(image, axis, power):
    if image.dtype.kind == "f":
        return np.float64
    height, width, _ = image.shape
    count = {"x": width, "y": height}.get(axis, width * height)
    limits = np.iinfo(image.dtype)
    worst = [count * limits.min**power, count * limits.max**power]
    for size in [4, 8] if image.itemsize == 1 else [8]:
        room = np.iinfo(f"{image.dtype.kind}{size}")
        if room.min <= min(worst) and max(worst) <= room.max:
            return room.dtype
    return np.float64


def identity(dtype, operation):
    if OPERATIONS[operation] is np.add:
        return 0
    if dtype.kind == "f":
        return np.inf if operation == "min" else -np.inf
    return np.iinfo(dtype).max if operation == "min" else np.iinfo(dtype).min


def scan(image, axis, operation, exclusive=False):
    power = 2 if operation == "squared" else 1
    result = image.astype(object) ** power
    if axis == "flat":
        result = result.reshape(1, -1, image.shape[2])
    for dimension in {"xy": [0, 1], "y": [0]}.get(axis, [1]):
        result = OPERATIONS[operation].accumulate(result, dimension)
        if exclusive:
            result = np.roll(result, 1, dimension)
            np.moveaxis(result, dimension, 0)[0] = identity(image.dtype, operation)
    adds = OPERATIONS[operation] is np.add
    return result.reshape(image.shape).astype(sum_type(image, axis, power) if adds else image.dtype)


def goldens():
    inputs = {(name, c): short_noise(c, name) for name in TYPES for c in range(1, 5)}
    for (name, channels), image in inputs.items():
        stem = f"{name}_{channels}.npy"
        yield f"inputs/{stem}", image
        yield f"padded/{stem}", np.pad(scan(image, "xy", "sum"), [(1, 0), (1, 0), (0, 0)])
        # Each axis meets each operation, with a channel count of its own for that pair.
        for i, axis in enumerate(AXES):
            operation = list(OPERATIONS)[(channels - 1 - i) % 4]
            yield f"{axis}_{operation}/{stem}", scan(image, axis, operation)
            if channels == 3:
                yield f"{axis}_{operation}_exclusive/{stem}", scan(image, axis, operation, True)

    integral = scan(pictures()["grey.png"], "xy", "sum")
    yield "grey.npy", integral
    stretched = (integral - integral.min()) * 65535.0 / np.ptp(integral)
    yield "grey.png", np.rint(stretched).astype(np.uint16)
    yield "rgb_max.png", scan(pictures()["rgb.png"], "x", "max")
