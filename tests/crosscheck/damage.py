"""Editing in place, and damaged files that need a writer of their own, against Pillow."""

import io
import os
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

NCVTOOL = Path(os.environ.get("BUILD", "build"), "ncvtool").resolve()
PIXELS = np.random.default_rng(1).integers(0, 256, (140, 160, 3), dtype=np.uint8)
XMP = b'<x:xmpmeta><rdf:Description tiff:Orientation="6" dc:title="kept"/></x:xmpmeta>'


def run(*arguments, status=0):
    done = subprocess.run([NCVTOOL, *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return done


def encoded(kind, **options):
    data = io.BytesIO()
    Image.fromarray(PIXELS).save(data, kind, **options)
    return data.getvalue()


def chunk(name, payload):
    return struct.pack(
        f">I4s{len(payload)}sI", len(payload), name, payload, zlib.crc32(name + payload)
    )


def sideways_exif():
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "Maker"
    return exif


@pytest.mark.parametrize(("options", "orientation"), [([], 1), (["--no-auto-orient"], 6)])
def test_jpeg_in_place_keeps_its_metadata(tmp_path, options, orientation):
    path = tmp_path / "a.jpg"
    data = encoded("JPEG", exif=sideways_exif(), comment="note", dpi=(300, 300))
    xmp = b"http://ns.adobe.com/xap/1.0/\0" + XMP
    extra = b"\xff\xe1" + struct.pack(">H", len(xmp) + 2) + xmp + b"\xff\xed\0\6IPTC"
    path.write_bytes(data[:20] + extra + data[20:] + b"a trailer")
    messages = run("convert", path, "-o", path, "--force", *options).stderr
    with Image.open(path) as image:
        image.load()
        assert image.size == ((140, 160) if orientation == 1 else (160, 140))
        assert dict(image.getexif()) == {0x0112: orientation, 0x010F: "Maker"}
        assert (image.info["comment"], image.info["dpi"]) == (b"note", (300, 300))
    assert XMP.replace(b"6", b"%d" % orientation) in path.read_bytes()
    for loss in ["IPTC", "after its first image", "quality 90"]:
        assert loss in messages


def test_png_in_place_keeps_its_metadata(tmp_path):
    path = tmp_path / "a.png"
    texts = PngImagePlugin.PngInfo()
    texts.add_text("Author", "someone", zip=True)
    texts.add_itxt("XML:com.adobe.xmp", XMP.decode())
    path.write_bytes(encoded("PNG", exif=sideways_exif(), pnginfo=texts))
    run("convert", path, "-o", path, "--force")
    with Image.open(path) as image:
        assert np.array_equal(np.asarray(image), np.rot90(PIXELS, -1))
        assert (image.getexif()[0x0112], image.text["Author"]) == (1, "someone")
        assert 'Orientation="1"' in image.text["XML:com.adobe.xmp"]


@pytest.mark.parametrize(("inside", "after"), [(bytes(481), b""), (b"", b"junk")])
def test_png_with_surplus_data(tmp_path, inside, after):
    rows = b"".join(b"\0" + row.tobytes() for row in PIXELS)
    idat = chunk(b"IDAT", zlib.compress(rows + inside) + after)
    (tmp_path / "a.png").write_bytes(encoded("PNG")[:33] + idat + chunk(b"IEND", b""))
    assert "surplus" in run("convert", tmp_path / "a.png", "-o", tmp_path / "a.npy").stderr
    assert np.array_equal(np.load(tmp_path / "a.npy"), PIXELS)


def test_progressive_jpeg_without_its_end_needs_every_scan(tmp_path):
    data, path = encoded("JPEG", progressive=True), tmp_path / "a.jpg"
    path.write_bytes(data[:-2])
    assert "end marker" in run("convert", path, "-o", tmp_path / "a.npy").stderr
    assert np.array_equal(np.load(tmp_path / "a.npy"), np.asarray(Image.open(io.BytesIO(data))))
    path.write_bytes(data[: data.rindex(b"\xff\xc4")])
    assert "truncated" in run("convert", path, "-o", tmp_path / "b.npy", status=1).stderr


@pytest.mark.parametrize("padding", [b"\0", bytes(100), b"\x55"])
def test_large_jpeg_with_bytes_left_over_warns(tmp_path, padding):
    (tmp_path / "a.jpg").write_bytes(encoded("JPEG")[:-2] + padding + b"\xff\xd9")
    assert "left over" in run("convert", tmp_path / "a.jpg", "-o", tmp_path / "a.npy").stderr


def test_bmp_with_runs_of_four_bits(tmp_path):
    # A run, pixels spelt out, the end of a row, a move, a run and the end.
    codes = bytes([3, 0x12, 0, 3, 0x34, 0x50, 0, 0, 0, 2, 2, 0, 2, 0x67, 0, 1])
    palette = b"".join(bytes([10 * i] * 3 + [0]) for i in range(16))
    header = struct.pack("<2s3I3I2H6I", b"BM", 0, 0, 118, 40, 6, 2, 1, 4, 2, 0, 0, 0, 16, 0)
    (tmp_path / "a.bmp").write_bytes(header + palette + codes)
    run("convert", tmp_path / "a.bmp", "-o", tmp_path / "a.npy")
    expected = [[0, 0, 60, 70, 0, 0], [10, 20, 10, 30, 40, 50]]
    assert np.load(tmp_path / "a.npy")[..., 0].tolist() == expected
