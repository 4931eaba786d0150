"""GDAL and tifffile judge the bands, masks and layout of the TIFFs and sidecars that are written."""

import struct

import numpy as np
import pytest
import rasterio
import tifffile
from rasterio import Affine
from rasterio.enums import ColorInterp, MaskFlags
from rio_cogeo.cogeo import cog_validate

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

WAYS = {"strips": ["convert"], "cog": ["pyramid", "--layout", "cog", "--tile", 64]}
TYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "int64", "float32", "float64"]


def create(path, pixels, **profile):
    count, height, width = pixels.shape
    shape = {"width": width, "height": height, "count": count, "dtype": pixels.dtype}
    place = {"crs": "EPSG:32633", "transform": Affine(10, 0, 5e5, 0, -10, 4e6)}
    image = rasterio.open(path, "w", **shape, **place, **profile)
    image.write(pixels)
    return image


def write_tiff(tool, way, source, *arguments):
    command, *words = WAYS[way]
    done = tool.run(command, source, *words, *arguments, "-o", "out.tif")
    if way == "cog":
        check_cog(tool.folder / "out.tif")
    return done


def check_cog(path):
    """Tiles lie in order, smallest level first, each framed and followed by its mask."""
    assert cog_validate(path, strict=True, quiet=True) == (True, [], [])
    with rasterio.open(path) as image:
        assert image.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
    file = path.read_bytes()
    with tifffile.TiffFile(path) as tiff:
        pages = list(tiff.pages)
    has_mask = any(page.subfiletype & 4 for page in pages)
    assert (b"MASK_INTERLEAVED_WITH_IMAGERY=YES" in file[:300]) == has_mask
    ghost_end = 8 + 43 + int(file[38:44])
    assert pages[0].offset == ghost_end + ghost_end % 2
    levels = [pages[i : i + 1 + has_mask] for i in range(0, len(pages), 1 + has_mask)]
    position = levels[-1][0].dataoffsets[0] - 4
    assert position > pages[-1].offset
    for level in reversed(levels):
        for index in range(len(level[0].dataoffsets)):
            for page in level:
                start, size = page.dataoffsets[index], page.databytecounts[index]
                assert start == position + 4
                assert struct.unpack_from("<I", file, position) == (size,)
                position = start + size + 4
                assert file[position - 4 : position] == file[position - 8 : position - 4]
    assert position == len(file)


def described(path):
    with rasterio.open(path) as image:
        names = ["descriptions", "scales", "offsets", "units", "crs", "transform", "dtypes"]
        items = [image.tags(band) for band in range(image.count + 1)]
        return {
            **{name: getattr(image, name) for name in names},
            "nodata": repr(image.nodata),
            "items": [{k: v for k, v in own.items() if k != "AREA_OR_POINT"} for own in items],
            "own items": image.tags(ns="OWN"),
        }


def check_same(source, result):
    assert described(result) == described(source)
    with rasterio.open(source) as before, rasterio.open(result) as after:
        assert after.colorinterp == before.colorinterp
        assert after.mask_flag_enums == before.mask_flag_enums
        assert np.array_equal(after.read(), before.read(), equal_nan=True)
        assert np.array_equal(after.read_masks(), before.read_masks())
        if before.colorinterp[0] == ColorInterp.palette:
            assert after.colormap(1) == before.colormap(1)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("dtype", TYPES)
def test_any_samples_are_deflated_without_loss(tool, rng, way, dtype):
    for count, height, width in [(1, 150, 131), (3, 9, 1), (7, 70, 67)]:
        pixels = rng.integers(-99, 99, (count, height, width)).cumsum(2).astype(dtype)
        pixels[:, : height // 3] = rng.integers(0, 1 << 62, (count, 1, width)).astype(dtype)
        create(tool.folder / "in.tif", pixels).close()
        write_tiff(tool, way, "in.tif")
        check_same(tool.folder / "in.tif", tool.folder / "out.tif")


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("compression", ["deflate", "zstd", "lzw", "none"])
def test_the_most_bands(tool, rng, way, compression):
    create(tool.folder / "in.tif", rng.integers(0, 999, (1024, 3, 5), dtype=np.uint16)).close()
    write_tiff(tool, way, "in.tif", "--tiff-compression", compression)
    check_same(tool.folder / "in.tif", tool.folder / "out.tif")


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "roles",
    [
        "gray undefined undefined",
        "gray alpha",
        "gray undefined",
        "red green blue undefined",
        "red green blue nir alpha",
        "red green blue alpha swir",
        "blue green red nir",
        "undefined pan gray",
    ],
)
def test_bands_keep_their_roles(tool, rng, way, roles):
    pixels = rng.integers(0, 256, (len(roles.split()), 20, 30), dtype=np.uint8)
    photometric = "RGB" if roles.startswith("red") else "MINISBLACK"
    with create(tool.folder / "in.tif", pixels, photometric=photometric) as image:
        image.colorinterp = [ColorInterp[role] for role in roles.split()]
    write_tiff(tool, way, "in.tif")
    check_same(tool.folder / "in.tif", tool.folder / "out.tif")


@pytest.fixture
def rich(tool, rng):
    pixels = rng.integers(1, 999, (3, 80, 90), dtype=np.uint16)
    with create(tool.folder / "in.tif", pixels, nodata=7, photometric="RGB") as image:
        image.descriptions = ['a & <b> "c"', "grün", "&amp;"]
        image.scales, image.offsets = [2.75e-5, 1, 3], [-0.2, 0, 0]
        image.units = ["W/m²", None, "K"]
        image.update_tags(TAKEN="2024 & <later>")
        image.update_tags(ns="OWN", A="1", B="2")
        for band in 1, 2, 3:
            image.update_tags(band, WAVELENGTH=400 + band, STATISTICS_MEAN=band)
    return tool.folder / "in.tif"


@pytest.mark.parametrize("way", WAYS)
def test_descriptions_go_through_a_sidecar_and_back(tool, rich, way):
    tool.run("convert", rich, "-o", "between.png")
    assert described(tool.folder / "between.png") == described(rich)
    write_tiff(tool, way, "between.png")
    check_same(rich, tool.folder / "out.tif")
    assert not (tool.folder / "out.tif.aux.xml").exists()


@pytest.mark.parametrize("name", ["out.tif", "out.png"])
def test_items_follow_their_bands_and_statistics_go(tool, rich, name):
    tool.run("convert", rich, "--bands", "2,1,0", "--then", "crop", "--center", "9x9", "-o", name)
    before, after = described(rich), described(tool.folder / name)
    for fact in "descriptions", "scales", "offsets", "units":
        assert after[fact] == before[fact][::-1]
    assert after["items"] == [before["items"][0], *({"WAVELENGTH": f"40{n}"} for n in (3, 2, 1))]


@pytest.mark.parametrize(
    ("dtype", "nodata"), [("float32", float("nan")), ("float32", -3.4e38), ("int64", -(2**62))]
)
def test_nodata_values(tool, dtype, nodata):
    create(tool.folder / "in.tif", np.array([[[1, nodata]]], dtype), nodata=nodata).close()
    if dtype == "int64":
        tags = [(42113, "s", 0, str(nodata))]
        tifffile.imwrite(tool.folder / "in.tif", np.array([[1, nodata]], dtype), extratags=tags)
    write_tiff(tool, "strips", "in.tif")
    with rasterio.open(tool.folder / "out.tif") as result:
        assert result.read_masks(1).tolist() == [[255, 0]]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_palettes(tool, rng, way, dtype):
    count = 200 if dtype == "uint8" else 3000
    with create(tool.folder / "in.tif", rng.integers(0, count, (1, 70, 80)).astype(dtype)) as image:
        image.write_colormap(1, dict(enumerate(map(tuple, rng.integers(0, 256, (count, 3))))))
    write_tiff(tool, way, "in.tif")
    check_same(tool.folder / "in.tif", tool.folder / "out.tif")


def blocks(rng):
    """Its squares are as large as a pixel of the last overview, so halving has one right result."""
    return np.kron(rng.random((38, 43)) < 0.6, np.ones((4, 4), bool))


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("is_internal", [True, False])
@pytest.mark.parametrize(("dtype", "count"), [("uint8", 3), ("float32", 5)])
def test_a_mask_stays_a_mask(tool, rng, way, is_internal, dtype, count):
    mask = blocks(rng)
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=is_internal):
        pixels = rng.integers(0, 256, (count, *mask.shape)).astype(dtype)
        with create(tool.folder / "in.tif", pixels) as image:
            image.write_mask(mask)
    write_tiff(tool, way, "in.tif")
    check_same(tool.folder / "in.tif", tool.folder / "out.tif")
    for level in range(2 if way == "cog" else 0):
        with rasterio.open(tool.folder / "out.tif", overview_level=level) as overview:
            assert np.array_equal(overview.read_masks(1) > 0, mask[:: 2 << level, :: 2 << level])
    command, *words = WAYS[way]
    again = tool.run(command, "in.tif", *words, "-o", "out.tif", "--skip-existing", "--json")
    assert '"skipped"' in again.stdout


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("colours", [1, 3])
def test_alpha_becomes_a_mask_under_jpeg(tool, rng, way, colours):
    mask = blocks(rng)
    pixels = np.stack([*(mask * 0 + 60 * (1 + c) for c in range(colours)), mask * 255])
    create(tool.folder / "in.png", pixels.astype(np.uint8)).close()
    write_tiff(tool, way, "in.png", "--tiff-compression", "jpeg")
    with rasterio.open(tool.folder / "out.tif") as result:
        assert result.mask_flag_enums == ([MaskFlags.per_dataset],) * colours
        assert np.array_equal(result.read_masks(1) > 0, mask)
        assert np.abs(result.read() - pixels[:-1])[:, :144, :160].max() <= 2


@pytest.mark.parametrize(
    ("resolution", "unit"),
    [
        (((204, 1), (98, 1)), "INCH"),
        (((11811, 100), (11811, 100)), "CENTIMETER"),
        (((100000000, 2527), (40001, 2)), "CENTIMETER"),
        (((2, 1), (1, 1)), "NONE"),
    ],
)
def test_resolution(tool, resolution, unit):
    pixels = np.zeros((4, 4), np.uint8)
    tifffile.imwrite(tool.folder / "in.tif", pixels, resolution=resolution, resolutionunit=unit)
    write_tiff(tool, "strips", "in.tif")
    with tifffile.TiffFile(tool.folder / "out.tif") as result:
        tags = result.pages[0].tags
        assert (tags["XResolution"].value, tags["YResolution"].value) == resolution
        assert tags["ResolutionUnit"].value.name == unit


def real_rasters(data):
    folders = ["aux-xml", "bands8", "dem", "nodata", "nodata-rgb", "rgbn", "worldfile"]
    return [
        *sorted(data.glob("rasters/*.tif")),
        *(path for name in folders for path in sorted(data.glob(f"cases/rasters/{name}/*.tif"))),
        *sorted(data.glob("cases/reported/cog-*/in.tif")),
    ]


def is_jpeg(path):
    with rasterio.open(path) as image:
        return image.profile.get("compress") == "jpeg"


@pytest.mark.parametrize("way", WAYS)
def test_real_rasters_stay_what_they_are(tool, data, way):
    for source in real_rasters(data):
        write_tiff(tool, way, source)
        with rasterio.open(source) as before, rasterio.open(tool.folder / "out.tif") as after:
            assert after.rpcs == before.rpcs
            assert np.array_equal(after.read_masks(), before.read_masks()), source
        if not is_jpeg(source):  # Decoders differ by a few levels.
            check_same(source, tool.folder / "out.tif")


def test_real_rasters_keep_their_place_when_cut_and_turned(tool, data):
    steps = "--rect 3,5,20,10 --then transpose --mode rot90 --then resize --size 30x60"
    for source in real_rasters(data):
        tool.run("crop", source, *steps.split(), "--filter", "nearest", "-o", "out.tif")
        with rasterio.open(source) as before, rasterio.open(tool.folder / "out.tif") as after:
            assert (after.crs, after.colorinterp) == (before.crs, before.colorinterp)
            assert repr(after.nodata) == repr(before.nodata)
            if before.transform.is_identity:
                continue
            rows, columns = before.index(*after.xy(*np.indices(after.shape).reshape(2, -1)))
            masks = before.read_masks()[:, rows, columns]
            assert np.array_equal(after.read_masks().reshape(masks.shape), masks), source
            if not is_jpeg(source):
                pixels = before.read()[:, rows, columns]
                assert np.array_equal(after.read().reshape(pixels.shape), pixels), source
