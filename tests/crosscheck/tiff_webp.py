"""TIFF and WebP, read and written, against tifffile and Pillow."""

import io
import struct

import cv2
import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image

from tests.goldens.support import TYPES, noise

MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}


def stored_samples(path):
    with tifffile.TiffFile(path) as file:
        page = file.pages[0]
        samples = page.asarray()
        return np.atleast_3d(np.moveaxis(samples, 0, 2) if page.axes[0] == "S" else samples), page


def outside_pixels(path, channels):
    """tifffile's samples where those are the colours, and otherwise Pillow's reading of them."""
    samples, page = stored_samples(path)
    if page.extrasamples == (tifffile.EXTRASAMPLE.ASSOCALPHA,):
        white, alpha = np.iinfo(samples.dtype).max, samples[..., -1:].astype(float)
        colours = np.minimum(np.rint(samples[..., :-1] * float(white) / alpha.clip(1)), white)
        return np.dstack([np.where(alpha, colours, samples[..., :-1]), alpha])
    if page.photometric in (1, 2) and page.bitspersample >= 8:
        return samples
    return np.atleast_3d(np.asarray(Image.open(path).convert(MODES[channels])))


def test_real_tiffs_equal_an_outside_reader(tool, data):
    paths = sorted(path for path in (data / "tiff").iterdir() if path.is_file())
    assert len(paths) > 25
    for path, result in zip(paths, tool.apply_all("convert", paths, "--page=0"), strict=True):
        assert np.array_equal(result, outside_pixels(path, result.shape[2])), path.name


def test_real_webps_equal_pillow(tool, data):
    paths = sorted((data / "webp").glob("*.webp"))
    assert len(paths) > 3
    for path, result in zip(paths, tool.apply_all("convert", paths), strict=True):
        assert np.array_equal(result, Image.open(path).convert(MODES[result.shape[2]])), path.name


@pytest.mark.parametrize("tile", [None, (16, 32)])
@pytest.mark.parametrize("planar", ["contig", "separate"])
@pytest.mark.parametrize("byteorder", ["<", ">"])
def test_every_layout_is_read(tool, tile, planar, byteorder):
    images = [noise(53, 37, 3, name) for name in TYPES]
    paths = [tool.folder / f"{name}.tif" for name in TYPES]
    for path, image in zip(paths, images, strict=True):
        stored = np.moveaxis(image, 2, 0) if planar == "separate" else image
        layout = {"tile": tile, "planarconfig": planar, "byteorder": byteorder, "rowsperstrip": 5}
        tifffile.imwrite(path, stored, photometric="rgb", compression="zlib", **layout)
    for image, result in zip(images, tool.apply_all("convert", paths), strict=True):
        assert result.dtype == image.dtype and np.array_equal(result, image)


@pytest.mark.parametrize("channels", [1, 3])
def test_samples_stay_as_they_are_without_a_photometric_tag(tool, channels):
    image, path = noise(9, 5, channels, "u8"), tool.folder / "a.tif"
    tifffile.imwrite(path, image.squeeze())
    with tifffile.TiffFile(path) as file:
        entry = file.pages[0].tags["PhotometricInterpretation"].offset
    with path.open("r+b") as file:
        file.seek(entry)
        file.write(struct.pack("<H", 263))  # Threshholding, the next tag, says nothing of colours
    assert np.array_equal(tool.apply("convert", path), image)


def test_one_large_compressed_strip_can_be_cropped_anywhere(tool, monkeypatch):
    """libtiff gives such a strip's rows only in order."""
    image = np.tile(noise(4200, 50, 1, "u8"), (90, 1, 1))
    tifffile.imwrite(tool.folder / "a.tif", image[..., 0], compression="lzw", rowsperstrip=4500)
    monkeypatch.setenv("NCVTOOL_STRIP_ROWS", "64")
    assert np.array_equal(
        tool.apply("crop", tool.folder / "a.tif", "--rect", "7,4001,30,20"), image[4001:4021, 7:37]
    )


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
@pytest.mark.parametrize("interleave", ["pixel", "band"])
@pytest.mark.parametrize("band", [0, 2])
def test_tiles_that_gdal_leaves_out_have_no_data(tool, interleave, band):
    bands = np.moveaxis(noise(48, 32, 3, "u16"), 2, 0).copy()
    bands[:, :16, :16] = bands[band, 16:, 16:32] = 7
    layout = {"tiled": True, "blockxsize": 16, "blockysize": 16, "interleave": interleave}
    shape = {"width": 48, "height": 32, "count": 3, "dtype": "uint16", "nodata": 7}
    with rasterio.open(tool.folder / "a.tif", "w", sparse_ok=True, **shape, **layout) as file:
        file.write(bands)
    assert stored_samples(tool.folder / "a.tif")[1].databytecounts.count(0) in (1, 4)
    assert np.array_equal(tool.apply("convert", tool.folder / "a.tif"), np.moveaxis(bands, 0, 2))


@pytest.mark.parametrize("name", ["u8", "u16"])
@pytest.mark.parametrize("channels", [2, 4])
@pytest.mark.parametrize(
    "steps",
    [
        "pyramid --tile 16",
        "pyramid --mipmap --size 32x16",
        "crop --rect 0,0,64,32 --then resize --size 23x17",
        "resize --size 60x3",
    ],
)
def test_a_band_that_is_no_alpha_weighs_nothing_and_stays_one(tool, name, channels, steps):
    """So the colours come out as they do without it."""
    image = noise(64, 32, channels, name)
    style = {"photometric": "rgb" if channels == 4 else "minisblack", "planarconfig": "contig"}
    tifffile.imwrite(tool.folder / "band.tif", image, extrasamples=["unspecified"], **style)
    tool.save("bare.npy", image[..., :-1])
    command, *options = steps.split()
    for source in "band.tif", "bare.npy":
        tool.run(command, source, *options, "-o", f"out/{source[:4]}.tif")
    with (
        tifffile.TiffFile(tool.folder / "out/band.tif") as band,
        tifffile.TiffFile(tool.folder / "out/bare.tif") as bare,
    ):
        for ours, expected in zip(band.pages, bare.pages, strict=True):
            assert ours.extrasamples == (tifffile.EXTRASAMPLE.UNSPECIFIED,)
            assert np.array_equal(ours.asarray()[..., :-1], np.atleast_3d(expected.asarray()))


def test_opencvs_four_channels_are_rgba(tool):
    cv2.imwrite(str(tool.folder / "a.tif"), noise(9, 5, 4, "u8"))
    ((path,),) = tool.outputs("convert", [tool.folder / "a.tif"], format="tif")
    assert stored_samples(path)[1].extrasamples == (tifffile.EXTRASAMPLE.UNASSALPHA,)


def test_page_picks_one(tool):
    pages = [noise(9 + index, 5, 1, "u8") for index in range(3)]
    for page in pages:
        tifffile.imwrite(tool.folder / "a.tif", page[..., 0], append=True)
    assert np.array_equal(tool.apply("convert", tool.folder / "a.tif", "--page", 2), pages[2])
    assert "has 3" in tool.run("convert", "a.tif", "--page", 3, status=1).stderr


@pytest.mark.parametrize("compression", ["deflate", "zstd", "lzw", "none"])
def test_tifffile_reads_what_is_written(tool, compression):
    images = [noise(301, 290, channels, name) for name in TYPES for channels in MODES]
    written = tool.outputs("convert", images, "--tiff-compression", compression, format="tif")
    for image, (path,) in zip(images, written, strict=True):
        samples, _ = stored_samples(path)
        assert samples.dtype == image.dtype and np.array_equal(samples, image)


def test_pillow_reads_webp_as_it_would_write_it(tool):
    images = [noise(31, 17, channels, "u8") for channels in MODES]
    for image, (path,) in zip(
        images, tool.outputs("convert", images, "--lossless", format="webp"), strict=True
    ):
        assert np.array_equal(np.atleast_3d(Image.open(path).convert(MODES[image.shape[2]])), image)
    smooth = np.asarray(Image.fromarray(images[2]).resize((310, 170)))
    ((path,),) = tool.outputs("convert", [smooth], "--quality", 80, format="webp")
    theirs = io.BytesIO()
    Image.fromarray(smooth).save(theirs, "webp", quality=80)
    ours, pillow = (
        np.abs(np.asarray(Image.open(file), int) - smooth).mean() for file in (path, theirs)
    )
    assert ours == pytest.approx(pillow, rel=0.1)


def test_background_equals_pillows_compositing(tool):
    image = noise(40, 30, 4, "u8")
    ((path,),) = tool.outputs(
        "convert", [image], "--background", "10,200,30", "--last-band=alpha", format="pnm"
    )
    expected = Image.new("RGB", (40, 30), (10, 200, 30))
    expected.paste(Image.fromarray(image), mask=Image.fromarray(image[..., 3]))
    assert np.array_equal(Image.open(path), expected)


def tiff_bytes(next_directory=0, **changes):
    tags = {256: 16, 257: 16, 258: 8, 259: 1, 262: 1, 322: 16, 323: 16, 324: 8, 325: 256}
    tags |= {int(name[1:]): value for name, value in changes.items()}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    directory = struct.pack("<H", len(tags)) + entries + struct.pack("<I", next_directory)
    return b"II*\0" + struct.pack("<I", 264) + bytes(256) + directory


@pytest.mark.parametrize(
    "content, options, text",
    [
        (tiff_bytes(t256=2**20, t257=2**19), [], "tiles or strips are more than the limit"),
        (tiff_bytes(t322=2**16, t323=2**16), [], "more than the limit of 256 MiB"),
        (tiff_bytes(t256=2**14, t257=2**14), [], "cannot fit"),
        (tiff_bytes(t324=300), [], "libtiff says"),
        (tiff_bytes(t324=0), [], "does not say where"),
        (tiff_bytes(t256=32), [], "does not say where"),
        (tiff_bytes(t259=8), [], "cannot be decompressed"),
        (tiff_bytes(t259=34888), [], "compression 34888 is not supported"),
        (tiff_bytes(next_directory=264), ["--page", 5], "loop"),
    ],
    ids=[
        "tiles",
        "tile",
        "promise",
        "cut",
        "unplaced",
        "unlisted",
        "damaged",
        "compression",
        "loop",
    ],
)
def test_bad_tiffs_are_refused_and_leave_the_earlier_pyramid(tool, content, options, text):
    (tool.folder / "good.tif").write_bytes(tiff_bytes())
    (tool.folder / "bad.tif").write_bytes(content)
    tool.run("pyramid", "good.tif", "-o", "a.dzi")

    def everything():
        return {path: path.is_file() and path.read_bytes() for path in tool.folder.rglob("*")}

    before = everything()
    assert text in tool.run("pyramid", "bad.tif", "-o", "a.dzi", *options, status=1).stderr
    assert everything() == before
