"""The readers against pypng, Pillow, OpenCV and NumPy."""

import io
import struct
import zlib

import cv2
import numpy as np
import png
import pytest
from PIL import Image, ImageOps

DECODERS = pytest.mark.parametrize("decoder", [(), ("--decoder", "stb")], ids=["own", "stb"])


def pillow(path, mode=None):
    image = Image.open(path)
    return np.atleast_3d(np.asarray(image.convert(mode) if mode else image))


def check(tool, expected, *arguments, tolerance=0):
    """`expected` maps paths to their pixels."""
    results = tool.apply_all("convert", list(expected), *arguments)
    for (path, pixels), result in zip(expected.items(), results, strict=True):
        wanted = np.atleast_3d(pixels)
        assert (result.shape, result.dtype) == (wanted.shape, wanted.dtype), path.name
        if tolerance:
            assert np.abs(result.astype(int) - wanted).max() <= tolerance, path.name
        else:
            assert np.array_equal(result, wanted), path.name


def put(tool, name, content):
    (tool.folder / name).write_bytes(content)
    return tool.folder / name


def pypng_samples(path):
    width, height, rows, info = png.Reader(filename=path).read()
    dtype = np.uint16 if info["bitdepth"] == 16 else np.uint8
    return np.array(list(rows), dtype).reshape(height, width, -1), info


def pypng_pixels(path):
    samples, info = pypng_samples(path)
    if info["planes"] == 1 and not info["greyscale"]:
        return np.array(info["palette"], np.uint8)[samples[..., 0]]
    white = np.iinfo(samples.dtype).max
    pixels = samples * (white // (2 ** info["bitdepth"] - 1))
    if "transparent" not in info:
        return pixels
    shown = (samples != info["transparent"]).any(axis=2).astype(samples.dtype)
    return np.dstack([pixels, shown * white])


@DECODERS
def test_pngsuite_equals_pypng(tool, data, decoder):
    valid = [path for path in (data / "pngsuite").glob("*.png") if path.name[0] != "x"]
    assert len(valid) > 160
    check(tool, {path: pypng_pixels(path) for path in valid}, *decoder)


@DECODERS
def test_palette_indices_equal_pypng(tool, data, decoder):
    indexed = list((data / "pngsuite").glob("[!x]???3p*.png"))
    assert len(indexed) > 60
    check(tool, {path: pypng_samples(path)[0] for path in indexed}, "--palette-index", *decoder)


@DECODERS
def test_real_pngs_equal_pillow_and_opencv(tool, data, decoder):
    expected = {
        data / "sixteen/hdr_room.png": cv2.imread(data / "sixteen/hdr_room.png", -1)[..., ::-1]
    }
    for folder in ("photos", "screenshot", "rgba"):
        for path in (data / folder).glob("*.png"):
            expected[path] = pypng_pixels(path) if Image.open(path).mode == "P" else pillow(path)
    check(tool, expected, *decoder)


def test_real_jpegs_equal_pillow(tool, data):
    paths = [*(data / "photos").glob("*.jpg"), *(data / "formats").glob("*.jpg")]
    assert len(paths) == 5
    check(tool, {path: pillow(path, "RGB") for path in paths})


def test_every_kind_of_jpeg_equals_pillow(tool, rng):
    kinds = [{"subsampling": 0}, {"subsampling": 1}, {"subsampling": 2}, {"progressive": True}]
    kinds += [{"restart_marker_blocks": 2}, {"keep_rgb": True, "subsampling": 0}]
    expected = {}
    for shape in [(1, 1, 3), (37, 51, 3), (2, 70, 3), (33, 17), (137, 251, 3), (133, 217)]:
        for kind in kinds:
            path = tool.folder / f"{len(expected)}.jpg"
            Image.fromarray(rng.integers(0, 256, shape, np.uint8)).save(path, **kind)
            expected[path] = pillow(path)
    check(tool, expected)


@pytest.mark.parametrize("side", [40, 140])
def test_jpeg_with_padding_or_a_trailer_reads_as_the_clean_file(tool, rng, side):
    clean = cv2.imencode(".jpg", rng.integers(0, 256, (side, side, 3), np.uint8))[1].tobytes()
    variants = [
        clean + b"a video follows \xff\xd8\xff",
        clean[:-2] + bytes(300) + clean[-2:],
        clean[:-2] + b"\xff" * 9 + clean[-2:],
        clean.replace(b"\xff\xdb", b"junk\xff\xdb", 1),
    ]
    pixels = pillow(io.BytesIO(clean))
    check(tool, {put(tool, f"{i}.jpg", content): pixels for i, content in enumerate(variants)})


def test_stb_reads_jpeg_nearly_as_pillow(tool, data):
    paths = [data / "photos/rocket.jpg", data / "formats/flower_cmyk.jpg"]
    check(tool, {path: pillow(path, "RGB") for path in paths}, "--decoder", "stb", tolerance=4)


def test_exif_files_come_out_upright(tool, data):
    paths = sorted((data / "exif").glob("*.jpg"))
    assert len(paths) == 8
    check(tool, {path: np.asarray(ImageOps.exif_transpose(Image.open(path))) for path in paths})
    check(tool, {paths[5]: pillow(paths[5])}, "--no-auto-orient")


def test_exif_of_either_byte_order_turns_png_and_jpeg(tool, rng):
    expected = {}
    for orientation in range(10):
        for order, extension in [("<", "png"), (">", "png"), ("<", "jpg"), (">", "jpg")]:
            exif = Image.Exif()
            exif.endian = order
            exif[0x0112] = orientation
            path = tool.folder / f"{len(expected)}.{extension}"
            Image.fromarray(rng.integers(0, 256, (5, 9, 3), np.uint8)).save(path, exif=exif)
            expected[path] = np.asarray(ImageOps.exif_transpose(Image.open(path)))
    check(tool, expected)


@DECODERS
def test_real_pfm_and_pgm_equal_opencv(tool, data, decoder):
    paths = [*(data / "pfm").glob("*.pfm"), *(data / "formats").glob("*.pgm")]
    assert len(paths) == 5
    expected = {path: np.atleast_3d(cv2.imread(path, -1))[..., ::-1] for path in paths}
    expected[data / "pfm/hopper_be.pfm"] = pillow(data / "pfm/hopper_be.pfm")  # OpenCV scales it
    check(tool, expected, *decoder)


def test_npy_in_every_layout(tool, rng):
    expected = {}
    for name in ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8", "b1"]:
        for shape in [(7,), (70, 5), (3, 67, 1), (66, 9, 3)]:
            for byte_order, layout, version in [("<", "F", 1), (">", "C", 2), (">", "F", 3)]:
                array = rng.uniform(0, 120, shape).round(1) * rng.integers(0, 2, shape)
                array = array.astype(byte_order + name, order=layout)
                with open(tool.folder / f"{len(expected)}.npy", "wb") as file:
                    np.lib.format.write_array(file, array, (version, 0))
                native = np.atleast_2d(array).astype(name.replace("b", "u"))
                expected[tool.folder / f"{len(expected)}.npy"] = native
    check(tool, expected)


def test_bmp_tga_and_gif_equal_pillow(tool, rng):
    colours = Image.fromarray(rng.integers(0, 4, (43, 57, 4), np.uint8) * 85)
    cases = [("bmp", mode, "RGB", {}) for mode in ["1", "L", "P", "RGB"]]
    for options in [{}, {"rle": True}, {"orientation": 1, "id_section": b"name"}]:
        cases += [("tga", mode, mode, options) for mode in ["L", "LA", "RGB", "RGBA"]]
        cases.append(("tga", "P", "RGB", options))
    cases += [("gif", mode, "RGBA", {"interlace": mode == "P"}) for mode in ["1", "L", "P"]]
    expected = {}
    for extension, stored, shown, options in cases:
        path = tool.folder / f"{len(expected)}.{extension}"
        source = colours if "A" in stored else colours.convert("RGB")
        source.convert(stored).save(path, **options)
        expected[path] = pillow(path, shown)
    plain = (tool.folder / "6.tga").read_bytes()
    mirrored = put(tool, "mirrored.tga", plain[:17] + bytes([plain[17] | 16]) + plain[18:])
    expected[mirrored] = pillow(mirrored)
    large = tool.folder / "large.gif"  # fills the code table many times
    Image.fromarray(rng.integers(0, 256, (300, 300), np.uint8)).save(large)
    expected[large] = pillow(large, "RGBA")
    check(tool, expected)


def test_animated_gif_gives_its_first_frame(tool, data):
    path = data / "formats/animated.gif"
    assert np.array_equal(tool.apply("convert", path), pillow(path, "RGBA"))


@pytest.mark.parametrize("has_own_table", [False, True])
@pytest.mark.parametrize("canvas_width", [9, 12])
def test_transparent_pixels_of_a_gif_keep_their_colour(tool, rng, has_own_table, canvas_width):
    image = Image.fromarray(rng.integers(0, 8, (7, 9), np.uint8))
    image.putpalette(rng.integers(1, 256, 24, np.uint8).tobytes())
    image.save(
        tool.folder / "in.gif", transparency=5, comment="a", include_color_table=has_own_table
    )
    file = (tool.folder / "in.gif").read_bytes()
    if has_own_table:  # The file's other table is made black.
        file = file[:13] + bytes(24) + file[37:]
    path = put(tool, "in.gif", file[:6] + bytes([canvas_width]) + file[7:])
    assert np.array_equal(tool.apply("convert", path), pillow(path, "RGBA"))


def bmp_bytes(info, after_info, rows):
    info = struct.pack("<I", 4 + len(info)) + info + after_info
    return b"BM" + struct.pack("<III", 14 + len(info) + len(rows), 0, 14 + len(info)) + info + rows


def test_unusual_bmp_headers_equal_pillow(tool, rng):
    def info(height, bits, compression=0):
        return struct.pack("<iiHHI20x", 8, height, 1, bits, compression)

    masks = struct.pack("<4I", 0xFF000000, 0xFF0000, 0xFF00, 0xFF)
    files = {
        "oldest": bmp_bytes(struct.pack("<4H", 8, 32, 1, 8), rng.bytes(768), bytes(range(256))),
        "top_down": bmp_bytes(info(-3, 24), b"", rng.bytes(72)),
        "gap": bmp_bytes(info(3, 24) + bytes(84), bytes(20), rng.bytes(72)),
        "gimp": bmp_bytes(info(3, 32, 3) + masks, b"", rng.bytes(96)),
        "nibbles": bmp_bytes(info(3, 4), rng.bytes(64), rng.bytes(12)),
    }
    paths = [put(tool, f"{name}.bmp", content) for name, content in files.items()]
    check(tool, {path: pillow(path, "RGBA" if path.stem == "gimp" else "RGB") for path in paths})


def test_hdr_equals_opencv(tool, rng):
    expected = {}
    for width in (5, 300):  # too narrow for runs, and not
        path = tool.folder / f"{width}.hdr"
        cv2.imwrite(path, rng.uniform(0, 50, (4, width // 5, 3)).astype("f4").repeat(5, axis=1))
        expected[path] = cv2.imread(path, -1)[..., ::-1]
    check(tool, expected)


def psd_bytes(image, packed):
    height, width, planes = image.shape
    start = b"8BPS" + struct.pack(">H6xHIIHH12x", 1, planes, height, width, 8 * image.itemsize, 3)
    rows = image.astype(image.dtype.newbyteorder(">")).transpose(2, 0, 1).reshape(-1, width)
    lead = bytes([width - 1]) if packed else b""
    sizes = struct.pack(">H", width + 1) * len(rows) if packed else b""
    return start + struct.pack(">H", packed) + sizes + b"".join(lead + r.tobytes() for r in rows)


def test_psd_equals_pillow_and_keeps_16_bits(tool, rng):
    wide = rng.integers(0, 65536, (5, 7, 3), np.uint16)
    narrow = wide.astype(np.uint8)
    paths = [put(tool, f"{packed}.psd", psd_bytes(narrow, packed)) for packed in (0, 1)]
    expected = {path: pillow(path, "RGBA") for path in paths}
    opaque = np.full((5, 7), 65535, np.uint16)
    expected[put(tool, "wide.psd", psd_bytes(wide, 0))] = np.dstack([wide, opaque])
    check(tool, expected)


def refusals(tool, contents, *arguments):
    """The message for each file, none of which may be read."""
    names = [put(tool, f"bad{index}", content).name for index, content in enumerate(contents)]
    done = tool.run("convert", *names, "-o", "out/", "--format", "npy", *arguments, status=1)
    assert done.stdout == ""
    messages = done.stderr.splitlines()
    assert len(messages) == len(names)
    return messages


def saved(image, name, **options):
    file = io.BytesIO()
    Image.fromarray(image).save(file, name, **options)
    return file.getvalue()


@DECODERS
def test_a_file_cut_anywhere_is_refused(tool, rng, decoder):
    image = rng.integers(0, 256, (3, 9, 3), np.uint8)
    files = [saved(image, name) for name in ("png", "jpeg", "bmp", "ppm", "gif")]
    files += [saved(image, "tga", rle=rle)[:-26] for rle in (False, True)]  # less the footer
    files += [cv2.imencode(kind, image.astype("f4"))[1].tobytes() for kind in (".hdr", ".pfm")]
    files += [psd_bytes(image, 0), psd_bytes(image, 1), tool.save("a.npy", image).read_bytes()]
    whole = [put(tool, f"whole{index}", content) for index, content in enumerate(files)]
    tool.apply_all("convert", whole, *decoder)
    for content in files:
        cuts = [content[:size] for size in range(len(content))]
        messages = refusals(tool, cuts, "--strict", *decoder)
        # Only an end marker may go with no loss of pixels.
        whole_from = len(content) - {b"\x89P": 12, b"\xff\xd8": 2}.get(content[:2], 0)
        assert all("damaged" in message for message in messages[whole_from:]), content[:8]
        assert all("truncated" in message for message in messages[18:whole_from]), content[:8]
        refusals(tool, cuts[:whole_from], *decoder)


def png_chunk(name, body):
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def png_bytes(size, colour_type, *chunks):
    header = png_chunk(b"IHDR", struct.pack(">IIBB3x", *size, 8, colour_type))
    body = b"".join(png_chunk(*chunk) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + header + body + png_chunk(b"IEND", b"")


@DECODERS
def test_damage_is_named(tool, rng, decoder):
    row = zlib.compress(b"\0\1\2")
    noise = rng.integers(0, 256, (64, 64, 3), np.uint8)
    jpeg, gif = saved(noise, "jpeg", restart_marker_rows=1), saved(noise[:8, :8], "gif")
    cases = {
        png_bytes((2, 1), 0, (b"IDAT", row[:-1] + b"\0")): "fail their checksum",
        png_bytes((3, 1), 0, (b"IDAT", row)): "more or fewer",
        png_bytes((1, 1), 0, (b"IDAT", row)): "surplus",
        png_bytes((2, 1), 0, (b"IDAT", zlib.compress(b"\5\1\2"))): "corrupt",
        png_bytes((2, 1), 3, (b"PLTE", bytes(6)), (b"IDAT", row)): "palette lacks",
        png_bytes((2, 1), 3, (b"IDAT", row)): "palette is missing",
        png_bytes((2, 1), 0, (b"NEWS", b""), (b"IDAT", row)): "unexpected NEWS",
        png_bytes((30000, 30000), 0, (b"IDAT", row)): "cannot fit",
        png_bytes((40000, 30000), 0, (b"IDAT", row)): "--max-pixels",
        png_bytes((0, 1), 0, (b"IDAT", row)): "empty",
        jpeg.replace(b"\xff\xd1", b"\xff\xd3"): "stray marker",
        jpeg.replace(b"\x08\0\x40\0\x40", b"\x0c\0\x40\0\x40"): "12-bit JPEG",
        jpeg.replace(b"\x08\0\x40\0\x40", b"\x08\x70\0\x70\0"): "cannot fit",
        jpeg.replace(b"\xff\xc0", b"\xff\xc3"): "lossless JPEG",
        gif.replace(b"\x08\0\x08\0", b"\x08\0\x09\0"): "too few pixels",
        b"P5 99999999999999999999999 1 255\n\0": "--max-pixels",
        b"P5 -1 1 255\n\0": "whole numbers",
        b"P5 1 1 65536\n\0\0": "greatest sample",
        b"Pf 1 1 0\n\0\0\0\0": "scale is zero",
        saved(noise, "webp")[:-9]: "truncated webp",
        saved(noise, "tiff")[:-9]: "lies past the end",
        b"\0\0\0\x0cJXL \r\n\x87\n": "JPEG XL is not supported",
        b"P2 1 1 255 7": "plain-text",
        b"version https://git-lfs.github.com/spec/v1": "git lfs pull",
    }
    arrays = {"float16": np.zeros(2, "f2"), "complex": np.zeros(2, "c8")}
    arrays |= {"4 axes": np.zeros((1, 2, 2, 3)), "transpose(1, 2, 0)": np.zeros((3, 8, 8))}
    cases |= {tool.save("a.npy", array).read_bytes(): text for text, array in arrays.items()}
    plain = saved(noise, "jpeg")
    cases[plain[:-900] + plain[-2:]] = "premature end"
    cases[plain[:-2] + plain[-900:]] = "left over"
    messages = refusals(tool, cases, "--strict", *decoder)
    for message, text in zip(messages, cases.values(), strict=True):
        assert text in message
