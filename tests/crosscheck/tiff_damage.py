"""Damaged TIFFs give the pixels that tifffile wrote, or an error, and never other pixels."""

import io
import json
import lzma
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from tests.goldens.support import TYPES, noise

CODES = {"deflate": 8, "zstd": 50000, "lzma": 34925}
COMPRESSORS = {"deflate": zlib.compress, "zstd": imagecodecs.zstd_encode, "lzma": lzma.compress}


def photo_like(width, height, channels=3):
    """Its streams have both literals and matches, so a flipped bit often changes their length."""
    ramp = np.add.outer(np.arange(height), np.arange(width))[..., None] // 3
    return (ramp + (noise(width, height, channels, "u8") > 215)).astype(np.uint8)


def written(image, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, image, **options)
    return file.getvalue()


def first_page(content):
    return tifffile.TiffFile(io.BytesIO(content)).pages.first


def with_tags(content, **values):
    file = io.BytesIO(content)
    with tifffile.TiffFile(file) as tiff:
        for name, value in values.items():
            tiff.pages.first.tags[name].overwrite(value)
    return file.getvalue()


def read_each(tool, contents, *arguments):
    """For each file, its pixels or the error's text."""
    for index, content in enumerate(contents):
        (tool.folder / f"{index}.tif").write_bytes(content)
    names = [f"{index}.tif" for index in range(len(contents))]
    done = tool.run("convert", *names, "--json", "-o", "out/{stem}.npy", *arguments, status=None)
    reports = {report["input"]: report for report in map(json.loads, done.stdout.splitlines())}
    return [
        np.atleast_3d(np.load(tool.folder / report["outputs"][0]["path"]))
        if report["ok"]
        else report["error"]
        for report in map(reports.get, names)
    ]


def flipped(content, rng, count):
    page = first_page(content)
    for chunk in rng.integers(len(page.dataoffsets), size=count):
        damaged = bytearray(content)
        place = page.dataoffsets[chunk] + rng.integers(page.databytecounts[chunk])
        damaged[place] ^= 1 << rng.integers(8)
        yield bytes(damaged)


@pytest.fixture(params=["whole", "streamed"])
def either_way(request, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setenv("NCVTOOL_STRIP_ROWS", "32")


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("compression", ["zlib", "lzma"])
@pytest.mark.parametrize(
    "layout",
    [
        {"rowsperstrip": 32},
        {"tile": (32, 32), "predictor": True},
        {"rowsperstrip": 32, "planarconfig": "separate"},
    ],
    ids=["strips", "tiles", "planes"],
)
def test_a_flipped_bit_gives_the_right_pixels_or_an_error(tool, rng, compression, layout):
    image = photo_like(64, 72)
    stored = np.moveaxis(image, 2, 0) if "planarconfig" in layout else image
    good = written(stored, photometric="rgb", compression=compression, **layout)
    results = read_each(tool, [good, *flipped(good, rng, 200)])
    assert np.array_equal(results[0], image)
    wrong = [r for r in results if not isinstance(r, str) and not np.array_equal(r, image)]
    assert len(wrong) == 0


def test_a_flipped_bit_is_found_in_colours_that_libtiff_converts(tool, rng):
    options = {"photometric": "ycbcr", "subsampling": (1, 1), "rowsperstrip": 32}
    good = written(photo_like(64, 72), compression="zlib", **options)
    right, *results = read_each(tool, [good, *flipped(good, rng, 200)])
    assert np.abs(right.astype(int) - Image.open(io.BytesIO(good)).convert("RGB")).max() <= 1
    assert all(isinstance(result, str) or np.array_equal(result, right) for result in results)


def of_strips(streams, width, height, rows, compression, fill_order=1):
    """A grey file with these streams as its strips."""
    count = len(streams)
    sizes = [len(stream) for stream in streams]
    lists = 8 + sum(sizes)
    offsets = np.cumsum([8, *sizes[:-1]]).tolist()
    tags = {256: width, 257: height, 258: 8, 259: CODES[compression], 262: 1, 266: fill_order}
    tags |= {273: lists if count > 1 else 8, 278: rows}
    tags |= {279: lists + 4 * count if count > 1 else sizes[0]}
    entries = [
        struct.pack("<HHII", tag, 4, count if tag in (273, 279) else 1, value)
        for tag, value in tags.items()
    ]
    header = b"II*\0" + struct.pack("<I", lists + 8 * count)
    numbers = struct.pack(f"<{2 * count}IH", *offsets, *sizes, len(entries))
    return b"".join([header, *streams, numbers, *entries, bytes(4)])


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("compression", CODES)
def test_only_a_last_strip_may_hold_further_rows(tool, compression):
    rows = photo_like(50, 64, 1)

    def file(first, last):
        return of_strips([*map(COMPRESSORS[compression], (first, last))], 50, 40, 32, compression)

    top, bottom = rows[:32].tobytes(), rows[32:].tobytes()
    exact, padded, *bad = read_each(
        tool,
        [
            file(top, bottom[:400]),
            file(top, bottom),
            file(top + bytes(50), bottom[:400]),
            file(top, bottom[:401]),
            file(top, bottom + bytes(50)),
            file(top[:-1], bottom),
            file(top, bottom[:399]),
        ],
    )
    assert np.array_equal(exact, rows[:40]) and np.array_equal(padded, rows[:40])
    for result, text in zip(bad, ["more pixels"] * 3 + ["fewer pixels"] * 2, strict=True):
        assert isinstance(result, str) and text in result


def zstd_with_checksum(content, checksum):
    """One frame of one raw block (RFC 8878), with the given four bytes as its checksum."""
    block = struct.pack("<I", len(content) << 3 | 1)[:3]
    return b"\x28\xb5\x2f\xfd\x04\x40" + block + content + checksum


def test_the_checksum_of_a_padded_strip_is_checked(tool):
    content = bytes(range(250)) * 4
    deflate, xz = zlib.compress(content), bytearray(lzma.compress(content))
    index_bytes = 4 * (struct.unpack("<I", xz[-8:-4])[0] + 1)
    xz[-12 - index_bytes - 1] ^= 1  # the block's checksum lies before the index and the footer
    streams = {
        "deflate": deflate[:-1] + bytes([deflate[-1] ^ 1]),
        "zstd": zstd_with_checksum(content, bytes(4)),
        "lzma": bytes(xz),
    }
    files = [of_strips([stream], 50, 8, 20, name) for name, stream in streams.items()]
    for result in read_each(tool, files):
        assert isinstance(result, str) and "checksum" in result


@pytest.mark.parametrize("compression", CODES)
def test_bits_may_be_stored_lowest_first(tool, compression):
    image = noise(300, 200, 1, "u8")
    stream = imagecodecs.bitorder_decode(COMPRESSORS[compression](image.tobytes()))
    (result,) = read_each(tool, [of_strips([stream], 300, 200, 200, compression, fill_order=2)])
    assert np.array_equal(result, image)


@pytest.mark.parametrize("compression", ["zlib", "zstd", "lzma"])
@pytest.mark.parametrize("planar", ["contig", "separate"])
@pytest.mark.parametrize("byteorder", ["<", ">"])
def test_predictors_are_undone(tool, compression, planar, byteorder):
    images = [noise(53, 37, 3, name) for name in TYPES if name not in ("u64", "s64")]
    images.append(noise(53, 37, 4, "u8"))
    options = {"compression": compression, "planarconfig": planar, "byteorder": byteorder}
    files = [
        written(
            np.moveaxis(image, 2, 0) if planar == "separate" else image,
            photometric="rgb",
            predictor=True,
            rowsperstrip=16,
            **options,
        )
        for image in images
    ]
    for image, result in zip(images, read_each(tool, files), strict=True):
        assert np.array_equal(result, image), image.dtype


@pytest.mark.parametrize(
    "compression", [None, "zlib", "zstd", "lzma", "lzw", "packbits", "jpeg", "webp", "lerc"]
)
def test_a_strip_that_decodes_short_is_an_error(tool, compression):
    good = written(photo_like(64, 32), compression=compression, rowsperstrip=32, metadata=None)
    whole, short = read_each(tool, [good, with_tags(good, ImageLength=48, RowsPerStrip=48)])
    assert whole.shape == (32, 64, 3)
    assert isinstance(short, str)


@pytest.mark.parametrize("compression", ["group3", "group4"])
def test_a_fax_that_decodes_short_is_an_error(tool, compression):
    file = io.BytesIO()
    Image.fromarray(noise(64, 32, 1, "u8")[..., 0] > 99).save(file, "tiff", compression=compression)
    (short,) = read_each(tool, [with_tags(file.getvalue(), ImageLength=48, RowsPerStrip=48)])
    assert isinstance(short, str)


@pytest.mark.parametrize("compression", [None, "zlib", "zstd", "lzw"])
@pytest.mark.parametrize("rows", [2500, 2000])
def test_large_planar_strips_are_read_in_little_memory(tool, compression, rows):
    planes = np.tile(np.moveaxis(photo_like(3000, 50), 2, 0), (1, 50, 1))
    options = {"planarconfig": "separate", "rowsperstrip": rows, "compression": compression}
    tifffile.imwrite(tool.folder / "a.tif", planes, photometric="rgb", **options)
    result = tool.apply("crop", tool.folder / "a.tif", "--rect=9,1990,40,510", "--max-memory=46M")
    assert np.array_equal(result, np.moveaxis(planes, 0, 2)[1990:, 9:49])


@pytest.mark.parametrize("command", ["convert", "crop --rect 0,0,9,9"])
def test_damage_in_a_strip_that_is_read_by_rows_is_found(tool, monkeypatch, command):
    """The stream is a byte too long, so that its last row ends before its checksum."""
    monkeypatch.setenv("NCVTOOL_STRIP_ROWS", "512")
    stream = zlib.compress(bytes(4200 * 4200 + 1))[:-4] + bytes(4)
    (tool.folder / "a.tif").write_bytes(of_strips([stream], 4200, 4200, 4200, "deflate"))
    assert "corrupt" in tool.run(*command.split(), "a.tif", "-o", "a.npy", status=1).stderr


def with_values_past_the_end(content, tag, page=0):
    with tifffile.TiffFile(io.BytesIO(content)) as tiff:
        field = tiff.pages[page].tags[tag].offset + (12 if tiff.is_bigtiff else 8)
        offset = struct.pack(tiff.tiff.offsetformat, len(content) - 1)
    return content[:field] + offset + content[field + len(offset) :]


@pytest.mark.parametrize("bigtiff", [False, True])
@pytest.mark.parametrize("byteorder", ["<", ">"])
def test_a_tag_past_the_end_is_an_error_if_results_would_carry_it(tool, bigtiff, byteorder):
    losses = {
        320: "palette",
        33550: "georeferencing",
        33922: "georeferencing",
        34264: "georeferencing",
        34675: "colour profile",
        34735: "georeferencing",
        34736: "georeferencing",
        34737: "georeferencing",
        42112: "GDAL metadata",
        42113: "no-data value",
    }
    tags = [(tag, "d", 6, [1.0] * 6) for tag in (33550, 33922, 34264, 34736)]
    tags += [(tag, "s", 0, "000000000255") for tag in (315, 34737, 42112, 42113)]
    tags += [(34735, "H", 8, [1, 1, 0, 1, 1024, 0, 1, 1])]
    good = written(
        photo_like(16, 16, 1)[..., 0],
        colormap=np.tile(np.arange(256, dtype="u2") * 257, (3, 1)),
        iccprofile=bytes(200),
        extratags=tags,
        bigtiff=bigtiff,
        byteorder=byteorder,
    )
    files = [with_values_past_the_end(good, tag) for tag in [315, *losses]]
    without_artist, *errors = read_each(tool, files)
    assert without_artist.shape == (16, 16, 3)
    for error, loss in zip(errors, losses.values(), strict=True):
        assert isinstance(error, str) and f"its {loss} " in error
    assert "tag 315 of page 0 lies past" in tool.run("info", "0.tif").stderr
    tool.run("info", "--strict", "0.tif", status=1)


@pytest.mark.parametrize("overviews", ["pages", "subdirectories"])
def test_no_cut_passes_a_check(tool, overviews):
    image = photo_like(32, 32)
    with tifffile.TiffWriter(tool.folder / "whole.tif") as tiff:
        options = {"tile": (16, 16), "compression": "zlib", "metadata": None}
        tiff.write(image, subifds=2 if overviews == "subdirectories" else 0, **options)
        tiff.write(image[::2], subfiletype=1, **options)
        tiff.write(image[::2, ::2], subfiletype=1, **options)
    whole = (tool.folder / "whole.tif").read_bytes()
    assert not tool.run("info", "--check", "whole.tif").stderr
    names = [f"{size}.tif" for size in range(8, len(whole), 3)]
    for name in names:
        (tool.folder / name).write_bytes(whole[: int(name[:-4])])
    assert not tool.run("info", "--check", *names, status=1).stdout


def test_real_tiffs_are_not_called_damaged(tool, data):
    paths = sorted(path for path in (data / "tiff").iterdir() if path.is_file())
    assert "damaged" not in tool.run("info", "--check", *paths).stderr
