"""JPEG 2000, as files and in TIFF, against OpenJPEG's own tools, OpenSlide, imagecodecs and GDAL.

Builds of OpenJPEG order their float arithmetic differently, so lossy pixels are compared exactly
only with programs that use the system's library.
"""

import json
import shutil
import struct
import subprocess
from pathlib import Path

import imagecodecs
import numpy as np
import openslide
import pytest
import rasterio
import tifffile
from PIL import Image, ImageCms

pytestmark = [
    pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning"),
    pytest.mark.skipif(not shutil.which("opj_compress"), reason="it needs opj_compress"),
]

APERIO = "Aperio Image Library v11.0.37\nJ2K/KDU Q=70|MPP = 0.25"


def picture(rng: np.random.Generator, height: int, width: int, bands: int = 3, bits: int = 8):
    """Waves with some noise."""
    rows, columns = np.mgrid[:height, :width]
    waves = [np.sin(rows / (7 + band)) * np.cos(columns / (11 - band)) for band in range(bands)]
    values = 0.5 + 0.45 * np.stack(waves, -1) + rng.uniform(-0.05, 0.05, (height, width, bands))
    return (values * (2**bits - 1)).astype(np.uint8 if bits <= 8 else np.uint16)


def compress(folder: Path, image: np.ndarray, *options: str, name="a.j2k", chroma=(1, 1)) -> bytes:
    """Runs opj_compress, after keeping only every so many samples of all bands but the first."""
    height, width, bands = image.shape
    steps = [(1, 1)] + [chroma] * (bands - 1)
    planes = [image[::down, ::across, band] for band, (across, down) in enumerate(steps)]
    (folder / "in.rawl").write_bytes(b"".join(plane.tobytes() for plane in planes))
    layout = ":".join(f"{across}x{down}" for across, down in steps)
    layout = f"{width},{height},{bands},{8 * image.itemsize},u@{layout}"
    command = ["opj_compress", "-i", "in.rawl", "-F", layout, "-o", name, *options]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return (folder / name).read_bytes()


def decompress(path: Path) -> np.ndarray:
    command = ["opj_decompress", "-i", path, "-o", path.with_suffix(".tif")]
    subprocess.run(command, check=True, capture_output=True)
    return np.atleast_3d(tifffile.imread(path.with_suffix(".tif")))


def write_slide(path: Path, tiles: list[bytes], shape: tuple, side: int, compression: int) -> Path:
    tifffile.imwrite(
        path,
        iter(tiles),
        shape=shape,
        dtype=np.uint8,
        tile=(side, side),
        photometric="rgb",
        compression=compression,
        description=APERIO,
        metadata=None,
    )
    return path


def read_slide(path: Path, level: int = 0) -> np.ndarray:
    with openslide.OpenSlide(path) as slide:
        return np.asarray(slide.read_region((0, 0), level, slide.level_dimensions[level]))[..., :3]


def box(kind: bytes, payload: bytes) -> bytes:
    return struct.pack(">I", 8 + len(payload)) + kind + payload


def jp2(codestream: bytes, shape: tuple, colours: bytes, *boxes: bytes) -> bytes:
    header = box(b"ihdr", struct.pack(">IIHBBBB", *shape, 7, 7, 0, 0)) + box(b"colr", colours)
    start = box(b"jP  ", b"\r\n\x87\n") + box(b"ftyp", b"jp2 \0\0\0\0jp2 ")
    return start + box(b"jp2h", header + b"".join(boxes)) + box(b"jp2c", codestream)


SRGB, SYCC = (struct.pack(">BBBI", 1, 0, 0, number) for number in (16, 18))


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-I -r 40,20,10 -p RPCL -c [64,64],[32,32] -SOP -EPH",
        "-I -r 8 -t 64,48 -n 3 -TP R -PLT -TLM",
        "-t 50,70 -d 13,9 -T 5,2 -n 3",
        "-M 63 -b 128,16 -I -r 5",
        "-ROI c=0,U=3",
    ],
)
@pytest.mark.parametrize("bands, bits", [(1, 8), (3, 8), (3, 16)])
def test_files_have_the_pixels_of_opj_decompress(tool, rng, options, bands, bits):
    compress(tool.folder, picture(rng, 150, 203, bands, bits), *options.split(), name="a.jp2")
    path = tool.folder / "a.jp2"
    expected = decompress(path)
    assert np.array_equal(tool.apply("convert", path), expected)
    part = tool.apply("crop", path, "--rect", "70,53,31,40", "--force")
    assert np.array_equal(part, expected[53:93, 70:101])


@pytest.mark.parametrize("chroma", [(1, 1), (2, 1), (2, 2)])
def test_sycc_is_converted_as_opj_decompress_does(tool, rng, chroma):
    image = rng.integers(0, 256, (64, 96, 3), np.uint8)
    path = tool.folder / "a.jp2"
    stream = compress(tool.folder, image, "-mct", "0", "-t", "32,32", "-n", "3", chroma=chroma)
    path.write_bytes(jp2(stream, image.shape, SYCC))
    assert np.array_equal(tool.apply("convert", path), decompress(path))


def test_a_large_file_of_one_tile_is_read_in_windows(tool, rng, monkeypatch):
    compress(tool.folder, picture(rng, 700, 4100), "-I", "-r", "200")
    path = tool.folder / "a.j2k"
    expected = decompress(path)
    part = tool.apply("crop", path, "--rect", "3001,301,500,300")
    assert np.array_equal(part, expected[301:601, 3001:3501])
    monkeypatch.setenv("NCVTOOL_STRIP_ROWS", "256")
    assert np.array_equal(tool.apply("crop", path, "--rect", "0,0,4100,700", "--force"), expected)


def test_palettes_orders_of_channels_and_profiles(tool, rng):
    indices = rng.integers(0, 200, (40, 50, 1), np.uint8)
    colours = rng.integers(0, 256, (200, 3), np.uint8)
    table = box(b"pclr", struct.pack(">HBBBB", 200, 3, 7, 7, 7) + colours.tobytes())
    mapping = box(b"cmap", b"".join(struct.pack(">HBB", 0, 1, column) for column in range(3)))
    path = tool.folder / "a.jp2"
    path.write_bytes(jp2(compress(tool.folder, indices), indices.shape, SRGB, table, mapping))
    assert np.array_equal(tool.apply("convert", path), decompress(path))
    tool.run("transpose", path, "-o", "indices.png")
    assert np.array_equal(Image.open(tool.folder / "indices.png"), indices[..., 0].T)

    moved = box(b"cdef", struct.pack(">10H", 3, 0, 0, 2, 1, 0, 3, 2, 0, 1))
    stream = compress(tool.folder, indices)
    path.write_bytes(jp2(stream, indices.shape, SRGB, table, mapping, moved))
    assert np.array_equal(tool.apply("convert", path), decompress(path))

    abgr = picture(rng, 40, 50, 4)
    roles = box(b"cdef", struct.pack(">13H", 4, 0, 1, 0, 1, 0, 3, 2, 0, 2, 3, 0, 1))
    icc = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    path.write_bytes(jp2(compress(tool.folder, abgr), abgr.shape, b"\2\0\0" + icc, roles))
    tool.run("convert", path, "-o", "rgba.png")
    result = Image.open(tool.folder / "rgba.png")
    assert np.array_equal(result, abgr[..., ::-1])
    assert result.info["icc_profile"] == icc


@pytest.mark.parametrize(
    "dtype, bands, geojp2, code, transform",
    [
        ("uint16", 5, "YES", 32633, (10, 1, 500000, 2, -10, 4000000)),
        ("uint16", 1, "NO", 32633, (10, 0, 500000, 0, -10, 4000000)),
        ("int16", 1, "NO", 4326, (0.25, 0, 11, 0, -0.5, 48)),
        ("uint8", 4, "NO", 3035, (20, 0, 4321000, 0, -20, 3210000)),
    ],
)
def test_a_map_keeps_its_place_and_its_values(tool, rng, dtype, bands, geojp2, code, transform):
    values = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, (bands, 40, 50)).astype(dtype)
    place = {"crs": f"EPSG:{code}", "transform": rasterio.Affine(*transform)}
    options = {"driver": "JP2OpenJPEG", "reversible": "YES", "quality": "100", "dtype": dtype}
    options["geojp2"] = geojp2
    with rasterio.Env(GDAL_PAM_ENABLED="NO"):
        with rasterio.open(
            tool.folder / "a.jp2", "w", width=50, height=40, count=bands, **options, **place
        ) as written:
            written.write(values)
    assert not tool.run("convert", "a.jp2", "-o", "a.tif").stderr
    with rasterio.open(tool.folder / "a.tif") as result:
        assert np.array_equal(result.read(), values)
        assert (result.crs, result.transform) == (place["crs"], place["transform"])
        assert rasterio.enums.ColorInterp.alpha not in result.colorinterp


@pytest.mark.parametrize("compression", [33003, 33004, 33005, 34712])
@pytest.mark.parametrize("layout", [{"tile": (32, 48)}, {"rowsperstrip": 32}])
def test_tiffs_of_tifffile(tool, rng, compression, layout):
    images = [picture(rng, 70, 100), picture(rng, 70, 100, 1, 16)]
    paths = [tool.folder / f"{index}.tif" for index in range(len(images))]
    for path, image in zip(paths, images, strict=True):
        tifffile.imwrite(path, image.squeeze(), compression=compression, **layout)
    for result, image in zip(tool.apply_all("convert", paths), images, strict=True):
        assert np.array_equal(result, image)
    assert json.loads(tool.run("info", paths[0], "--json").stdout)["compression"] == "jpeg2000"


@pytest.mark.skipif(not shutil.which("vips"), reason="it needs vips")
@pytest.mark.parametrize("bands, bits", [(3, 8), (3, 16), (4, 8), (1, 8)])
def test_tiffs_of_libvips(tool, rng, bands, bits):
    """It makes YCbCr of three bands, and cuts off the fractions as it does."""
    image = picture(rng, 150, 170, bands, bits)
    tifffile.imwrite(tool.folder / "in.tif", image.squeeze())
    command = "vips tiffsave in.tif a.tif --tile --compression jp2k --lossless"
    subprocess.run(command.split(), cwd=tool.folder, check=True)
    assert np.abs(tool.apply("convert", tool.folder / "a.tif").astype(int) - image).max() <= 4


@pytest.mark.parametrize("chroma", [(2, 1), (1, 1)])
def test_every_chroma_of_a_ycbcr_slide_is_converted_as_openslide_does(tool, rng, chroma):
    blue, red = np.mgrid[:256, :256].astype(np.uint8).repeat(2, 1).repeat(2, 2)
    image = np.stack([rng.integers(0, 256, red.shape, np.uint8), blue, red], -1)
    tile = compress(tool.folder, image, "-mct", "0", chroma=chroma)
    path = write_slide(tool.folder / "a.svs", [tile] * 2, (512, 1001, 3), 512, 33003)
    part = tool.apply("crop", path, "--rect", "0,0,512,512")
    assert np.array_equal(part, read_slide(path)[:, :512])
    assert np.array_equal(tool.apply("convert", path, "--force"), read_slide(path))


def test_a_real_slide_has_the_pixels_of_openslide(tool, data):
    path = data / "slides/tcga_jpeg2000.svs"
    for level, page in enumerate([0, 2]):
        result = tool.apply("convert", path, "--page", page, "--force").astype(np.int16)
        off = np.abs(result - read_slide(path, level))
        assert off.max() <= 1 and np.count_nonzero(off) < off.size / 1e6
    with tifffile.TiffFile(path) as slide:
        page = slide.pages[0]
        stored = path.read_bytes()[page.dataoffsets[23] :][: page.databytecounts[23]]
    (tool.folder / "a.j2k").write_bytes(stored)
    tile = tool.apply("crop", path, "--rect", "1280,256,256,256", "--force")
    assert np.array_equal(tile, decompress(tool.folder / "a.j2k"))


def test_a_damaged_tile_fails_its_slide_and_is_named(tool, rng):
    tile = imagecodecs.jpeg2k_encode(picture(rng, 64, 64), codecformat="j2k")
    small = imagecodecs.jpeg2k_encode(picture(rng, 32, 64), codecformat="j2k")
    packets = tile.index(b"\xff\x93") + 2
    for damaged in [
        tile[:packets] + b"\xfe" * 20 + tile[packets + 20 :],
        tile[:packets] + bytes(100) + tile[packets + 100 :],
        tile[:-100] + bytes(100),
        tile[: len(tile) // 2],
        bytes(len(tile)),
        small,
    ]:
        tiles = [tile] * 5 + [damaged]
        path = write_slide(tool.folder / "a.svs", tiles, (128, 192, 3), 64, 33005)
        assert "the tile at 128,64: " in tool.run("pyramid", path, "-o", "a.dzi", status=1).stderr
        assert not (tool.folder / "a.dzi").exists()
        tool.run("crop", path, "--rect", "0,0,64,64", "-o", "part.png", "--force")
