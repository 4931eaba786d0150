"""Seeded inputs and file writers for the golden scripts. They need NumPy alone."""

import io
import struct
import zlib

import numpy as np

TYPES = {
    "u8": np.uint8,
    "s8": np.int8,
    "u16": np.uint16,
    "s16": np.int16,
    "u32": np.uint32,
    "s32": np.int32,
    "u64": np.uint64,
    "s64": np.int64,
    "f32": np.float32,
    "f64": np.float64,
}


def noise(width, height, channels, type_name, seed=0):
    """(H, W, C): integers over their whole range, or floats from -2 to 2."""
    dtype = np.dtype(TYPES[type_name])
    # Unlike Generator, RandomState gives the same numbers in every NumPy release.
    random = np.random.RandomState([width, height, channels, zlib.crc32(type_name.encode()), seed])
    shape = (height, width, channels)
    if dtype.kind == "f":
        return random.uniform(-2, 2, shape).astype(dtype)
    return np.frombuffer(random.bytes(np.prod(shape) * dtype.itemsize), dtype).reshape(shape).copy()


def every_format():
    """The files of tests/images/formats, by stem: each type with each channel count."""
    return {
        f"{name}_{channels}": noise(13, 9, channels, name)
        for name in TYPES
        for channels in range(1, 5)
    }


def pictures():
    """The files of tests/images/pictures, by name: slopes with some noise."""

    def picture(channels, type_name):
        y, x, channel = np.indices((45, 67, channels))
        level = (x * (3 - channel) + y * (1 + channel)) % 224 + noise(67, 45, channels, "u8") // 8
        if type_name == "f32":
            return (level / 255).astype(np.float32)
        if type_name == "u16":
            return (level * 256 + noise(67, 45, channels, "u8", seed=1)).astype(np.uint16)
        return level.astype(np.uint8)

    return {
        "grey.png": picture(1, "u8"),
        "grey_alpha.png": picture(2, "u8"),
        "rgb.png": picture(3, "u8"),
        "rgba.png": picture(4, "u8"),
        "grey16.png": picture(1, "u16"),
        "rgb16.png": picture(3, "u16"),
        "grey_float.pfm": picture(1, "f32"),
    }


def png_chunk(name, body):
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def stored_zlib(data):
    """Uncompressed, so that the bytes do not depend on the zlib release."""
    stream = b"\x78\x01"
    for start in range(0, len(data), 0xFFFF):
        block = data[start : start + 0xFFFF]
        is_last = start + len(block) == len(data)
        stream += struct.pack("<BHH", is_last, len(block), len(block) ^ 0xFFFF) + block
    return stream + struct.pack(">I", zlib.adler32(data))


def png_bytes(image):
    assert image.dtype in (np.uint8, np.uint16)
    height, width, channels = image.shape
    colour_type = {1: 0, 2: 4, 3: 2, 4: 6}[channels]
    header = struct.pack(">IIBB3x", width, height, 8 * image.itemsize, colour_type)
    rows = b"".join(b"\0" + row.tobytes() for row in image.astype(image.dtype.newbyteorder(">")))
    chunks = [(b"IHDR", header), (b"IDAT", stored_zlib(rows)), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(png_chunk(*chunk) for chunk in chunks)


def pfm_bytes(image):
    assert image.dtype == np.float32
    height, width, channels = image.shape
    code = {1: "Pf", 3: "PF"}[channels]
    return f"{code}\n{width} {height}\n-1.0\n".encode() + image[::-1].tobytes()


def npy_bytes(image):
    file = io.BytesIO()
    np.save(file, np.ascontiguousarray(image))
    return file.getvalue()


def file_bytes(name, content):
    """`content` is bytes, text, or an image to encode as the name's extension says."""
    if isinstance(content, np.ndarray):
        encode = {"png": png_bytes, "pfm": pfm_bytes, "npy": npy_bytes}[name.rpartition(".")[2]]
        return encode(np.atleast_3d(content))
    return content.encode() if isinstance(content, str) else content
