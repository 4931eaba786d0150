"""The pyramid, straight from its definition: integers are Python's, and sRGB is in f64."""

import struct

import numpy as np

from .support import every_format, pictures, png_chunk, stored_zlib


def corners(image):
    height, width = (side // 2 * 2 for side in image.shape[:2])
    return [image[y:height:2, x:width:2] for y in (0, 1) for x in (0, 1)]


def commonest(image):
    pixels = np.stack(corners(image))
    votes = (pixels[:, None] == pixels[None]).all(axis=-1).sum(axis=1)
    return np.take_along_axis(pixels, votes.argmax(axis=0)[None, ..., None], axis=0)[0]


def coverage(side, name):
    """[j, i]: how much of source pixel i lies under target pixel j, in whole units."""
    count = max(side // 2, 1)
    extent = side if name == "area" else 2 * count
    j, i = np.indices((count, side))
    overlap = np.minimum((j + 1) * extent, (i + 1) * count) - np.maximum(j * extent, i * count)
    return np.maximum(overlap, 0)


def decode_srgb(level):
    return np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)


def encode_srgb(light):
    return np.where(light <= 0.04045 / 12.92, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def average(image, name, srgb, alpha_weighted):
    height, width, channels = image.shape
    is_float = image.dtype.kind == "f"
    number = float if is_float else object
    colours = channels - (channels % 2 == 0)

    def total(values):
        down = np.tensordot(coverage(height, name).astype(values.dtype), values, (1, 0))
        return np.tensordot(coverage(width, name).astype(values.dtype), down, (1, 1)).swapaxes(0, 1)

    def sums(values, by_alpha):
        plain = total(values), total(np.ones_like(values))
        if not by_alpha:
            return plain
        alpha = np.maximum(image[..., -1:], 0).astype(values.dtype)
        weight = total(alpha)
        is_clear = weight == 0
        return np.where(is_clear, plain[0], total(values * alpha)), np.where(
            is_clear, plain[1], weight
        )

    def mean(samples, by_alpha, in_light):
        if in_light:
            white = np.iinfo(image.dtype).max
            light, weight = sums(decode_srgb(samples / white), by_alpha)
            # The curve's linear segment has true ties, which f64 misses by a hair.
            return np.floor(encode_srgb(light / weight) * white + 0.5 + 1e-9)
        if is_float and not by_alpha and (name == "box" or height % 2 == width % 2 == 0):
            a, b, c, d = corners(samples)
            return (((a + b) + c) + d) / 4
        value, weight = sums(samples.astype(number), by_alpha)
        return value / weight if is_float else (2 * value + weight) // (2 * weight)

    in_light = srgb and image.dtype in (np.uint8, np.uint16)
    parts = [mean(image[..., :colours], alpha_weighted and colours < channels, in_light)]
    if colours < channels:
        parts.append(mean(image[..., colours:], False, False))
    return np.concatenate([part.astype(image.dtype) for part in parts], axis=2)


def halve(image, name="box", srgb=False, alpha_weighted=False):
    if name in ("box", "area"):
        return average(image, name, srgb, alpha_weighted)
    if name == "mode":
        return commonest(image)
    if name == "nearest":
        return corners(image)[0]
    return {"min": np.fmin, "max": np.fmax}[name].reduce(corners(image))


def levels(image, name="box", **flags):
    chain = [image]
    deciding_side = max if name == "area" else min
    while deciding_side(chain[-1].shape[:2]) > 1:
        chain.append(halve(chain[-1], name, **flags))
    return chain


def atlas(chain):
    left, *rest = chain
    height = max(len(left), sum(len(level) for level in rest))
    width = left.shape[1] + rest[0].shape[1]
    picture = np.zeros((height, width, left.shape[2]), left.dtype)
    picture[: len(left), : left.shape[1]] = left
    top = 0
    for level in rest:
        picture[top : top + len(level), left.shape[1] :][:, : level.shape[1]] = level
        top += len(level)
    return picture


def bilinear(image, width, height):
    """In f64, and not rounded."""
    values = image.astype(float)
    for count in (height, width):
        whole, rest = np.divmod(np.arange(count) * (len(values) - 1), max(count - 1, 1))
        fraction = (rest / max(count - 1, 1))[:, None, None]
        values = values[whole] * (1 - fraction) + values[whole + (rest > 0)] * fraction
        values = values.swapaxes(0, 1)
    return values


def sized(image, width, height, trilinear=False):
    """In f64, and not rounded."""
    chain = levels(image)
    k = sum(level.shape[1] >= width and len(level) >= height for level in chain) - 1
    upper = bilinear(chain[k], width, height)
    if not trilinear or k + 1 == len(chain) or chain[k].shape[:2] == (height, width):
        return upper
    scale = (width / image.shape[1] + height / len(image)) / 2
    t = np.clip(scale * 2 ** (k + 1) - 1, 0, 1)
    return bilinear(chain[k + 1], width, height) * (1 - t) + upper * t


def labels_png():
    """2x2: index 2, red, then three times index 1, green."""
    chunks = [
        (b"IHDR", struct.pack(">IIBB3x", 2, 2, 8, 3)),
        (b"PLTE", bytes([0, 0, 0, 0, 255, 0, 255, 0, 0])),
        (b"IDAT", stored_zlib(bytes([0, 2, 1, 0, 1, 1]))),
        (b"IEND", b""),
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(png_chunk(*chunk) for chunk in chunks)


def goldens():
    yield "labels.png", labels_png()
    for stem, image in every_format().items():
        yield f"box/{stem}.npy", atlas(levels(image)[1:])
        if image.dtype.kind != "f":
            mipmaps = levels(image, "area", srgb=True, alpha_weighted=True)
            yield f"mipmap/{stem}.npy", atlas(mipmaps[1:])

    rgb, rgba = pictures()["rgb.png"], pictures()["rgba.png"]
    for number, level in enumerate(levels(rgb)[:5]):
        yield f"five/rgb_L{number}.png", level
    for number, level in enumerate(levels(pictures()["grey_float.pfm"])[1:], 1):
        yield f"float/grey_float_L{number}.pfm", level
    yield "atlas.png", atlas(levels(pictures()["grey16.png"]))
    for name in ("area", "nearest", "min", "max", "mode"):
        yield f"{name}.png", atlas(levels(rgba, name)[1:])
    yield "srgb.png", atlas(levels(rgba, srgb=True)[1:])
    yield "alpha_weighted.png", atlas(levels(rgba, alpha_weighted=True)[1:])
    yield "bilinear.png", np.rint(sized(rgb, 24, 14)).astype(np.uint8)
    yield "trilinear.png", np.rint(sized(rgb, 24, 14, trilinear=True)).astype(np.uint8)
