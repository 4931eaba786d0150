"""What a TIFF's samples, bands, masks and pages are, against GDAL and tifffile."""

import imagecodecs
import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

PLACE = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 500000, 0, -10, 4000000)}
TILES = {"tiled": True, "blockxsize": 32, "blockysize": 16}


def create(path, shape, dtype, **profile):
    count, height, width = shape
    size = {"count": count, "height": height, "width": width}
    return rasterio.open(
        path, "w", driver="GTiff", dtype=np.dtype(dtype), **size, **PLACE | profile
    )


def write(path, bands, **profile):
    with create(path, bands.shape, bands.dtype, **profile) as raster:
        raster.write(bands)
    return path


def read(tool, path, *arguments):
    """Returns our reading as (bands, height, width)."""
    tool.run("convert", path, *arguments, "--force", "-o", "read.npy")
    return np.moveaxis(np.atleast_3d(np.load(tool.folder / "read.npy")), 2, 0)


def copy(tool, path, *arguments, command="convert"):
    tool.run(command, path, *arguments, "--force", "-o", "copy.tif")
    return tool.folder / "copy.tif"


def refusal(tool, path, *arguments):
    return tool.run("convert", path, *arguments, "-o", "refused.npy", status=1).stderr


def patch_short(path, tag, value):
    with tifffile.TiffFile(path, mode="r+") as file:
        file.pages[0].tags[tag].overwrite(value)


@pytest.mark.parametrize("interleave", ["pixel", "band"])
@pytest.mark.parametrize("layout", [{}, TILES])
@pytest.mark.parametrize(
    ("count", "dtype"), [(5, "u1"), (19, "u1"), (8, "u2"), (11, "i2"), (6, "i4"), (1024, "f8")]
)
def test_many_bands(tool, rng, interleave, layout, count, dtype):
    bands = rng.integers(0, 30000, (count, 21, 45)).astype(dtype)
    options = {"interleave": interleave, "compress": "deflate", "predictor": 2, **layout}
    assert np.array_equal(read(tool, write(tool.folder / "in.tif", bands, **options)), bands)


@pytest.mark.parametrize("interleave", ["pixel", "band"])
@pytest.mark.parametrize("bits", [1, 2, 3, 4, 7, 9, 12, 17, 24, 31])
def test_a_map_keeps_the_values_of_its_few_bits(tool, rng, interleave, bits):
    bands = rng.integers(0, 2**bits, (3, 5, 1100)).astype(np.min_scalar_type(2**bits - 1))
    options = {"nbits": bits, "interleave": interleave, "photometric": "minisblack"}
    result = read(tool, write(tool.folder / "in.tif", bands, **options))
    assert result.dtype == bands.dtype
    assert np.array_equal(result, bands)


def test_white_as_zero_is_inverted_only_in_a_scan(tool, rng):
    bands = rng.integers(0, 256, (1, 9, 13), dtype="u1")
    tifffile.imwrite(scan := tool.folder / "scan.tif", bands[0], photometric="miniswhite")
    assert np.array_equal(read(tool, scan), 255 - bands)
    assert np.array_equal(read(tool, scan, "--categorical"), bands)
    placed = write(tool.folder / "map.tif", bands, photometric="miniswhite")
    assert np.array_equal(read(tool, placed), bands)


@pytest.mark.parametrize("byteorder", ["<", ">"])
@pytest.mark.parametrize(
    "coding", [{}, {"compression": "zlib"}, {"compression": "zstd", "predictor": 3}]
)
def test_every_half_float(tool, byteorder, coding):
    halves = np.arange(2**16, dtype="u2").view("f2").reshape(256, 256)
    tifffile.imwrite(path := tool.folder / "in.tif", halves, byteorder=byteorder, **coding)
    result = read(tool, path)[0]
    assert result.dtype == "f4"
    assert np.array_equal(result, halves.astype("f4"), equal_nan=True)


@pytest.mark.parametrize("byteorder", ["<", ">"])
def test_floats_of_24_bits(tool, rng, byteorder):
    stored = rng.integers(0, 256, (20, 300), dtype="u1")
    path = tool.folder / "in.tif"
    tifffile.imwrite(path, stored.view("i1"), byteorder=byteorder, compression="zlib")
    for tag, value in (("ImageWidth", 100), ("BitsPerSample", 24), ("SampleFormat", 3)):
        patch_short(path, tag, value)
    expected = imagecodecs.float24_decode(stored.tobytes(), byteorder=byteorder).reshape(20, 100)
    assert np.array_equal(read(tool, path)[0], expected, equal_nan=True)


@pytest.mark.parametrize(
    ("photometric", "extras", "roles"),
    [
        ("minisblack", [0, 0], "gray undefined undefined"),
        ("minisblack", [0, 2, 0], "gray undefined alpha undefined"),
        ("rgb", [0], "red green blue undefined"),
        ("rgb", [0, 2], "red green blue undefined alpha"),
    ],
)
def test_roles(tool, rng, photometric, extras, roles):
    pixels = rng.integers(0, 256, (9, 13, len(roles.split())), dtype="u1")
    options = {"photometric": photometric, "extrasamples": extras, "planarconfig": "contig"}
    tifffile.imwrite(path := tool.folder / "in.tif", pixels, **options)
    with rasterio.open(copy(tool, path)) as result:
        assert [role.name for role in result.colorinterp] == roles.split()


@pytest.mark.parametrize("strip_rows", [None, 16])
@pytest.mark.parametrize("is_internal", [True, False])
@pytest.mark.parametrize("layout", [{"blockysize": 7}, TILES, {**TILES, "compress": "jpeg"}])
def test_masks(tool, rng, monkeypatch, strip_rows, is_internal, layout):
    if strip_rows:
        monkeypatch.setenv("NCVTOOL_STRIP_ROWS", str(strip_rows))
    bands = rng.integers(0, 256, (3, 300, 170), dtype="u1")
    mask = rng.integers(0, 2, (300, 170), dtype="u1") * 255
    path = tool.folder / "in.tif"
    with (
        rasterio.Env(GDAL_TIFF_INTERNAL_MASK=is_internal),
        create(path, bands.shape, "u1", **layout) as raster,
    ):
        raster.write(bands)
        raster.write_mask(mask)
    with rasterio.open(path) as raster:
        bands = raster.read()
    for arguments, window in (
        (["0,0,170,300"], np.s_[:, :]),
        (["70,130,50,160"], np.s_[130:290, 70:120]),
    ):
        with rasterio.open(copy(tool, path, "--rect", *arguments, command="crop")) as result:
            assert np.array_equal(result.read_masks(1), mask[window])
            assert np.array_equal(result.read(), bands[:, *window])


@pytest.mark.parametrize(("dtype", "bits"), [("u1", 4), ("u1", 8), ("u2", 16)])
@pytest.mark.parametrize("photometric", [1, 3])
def test_sparse_palettes(tool, rng, dtype, bits, photometric):
    colours = rng.integers(0, 256, (2**bits, 3), dtype="u1")
    indices = np.full((1, 32, 64), 5, dtype)
    indices[:, :16, :32] = rng.integers(0, 2**bits, (16, 32))
    path = tool.folder / "in.tif"
    options = {"nbits": bits, "nodata": 5, "sparse_ok": True, "photometric": "palette", **TILES}
    with create(path, indices.shape, dtype, **options) as raster:
        raster.write_colormap(1, dict(enumerate(map(tuple, colours))))
        raster.write(indices[:, :16, :32], window=((0, 16), (0, 32)))
    patch_short(path, "PhotometricInterpretation", photometric)
    with tifffile.TiffFile(path) as file:
        assert file.pages[0].databytecounts[1:] == (0, 0, 0)
    assert np.array_equal(read(tool, path, "--palette-index"), indices)
    assert np.array_equal(np.moveaxis(read(tool, path), 0, 2), colours[indices[0]])
    with rasterio.open(copy(tool, path, "--type", "u16")) as result:
        assert np.array_equal(result.read_masks(1) > 0, indices[0] != 5)


def test_a_sidecars_no_data_index_masks_the_colours(tool, rng):
    indices = rng.integers(0, 8, (1, 9, 13), dtype="u1")
    with create(path := tool.folder / "in.tif", indices.shape, "u1") as raster:
        raster.write_colormap(1, {index: (5, 30 * index, 5) for index in range(8)})
        raster.write(indices)
    band = '<PAMRasterBand band="1"><NoDataValue>5</NoDataValue></PAMRasterBand>'
    (tool.folder / "in.tif.aux.xml").write_text(f"<PAMDataset>{band}</PAMDataset>")
    with rasterio.open(copy(tool, path, "--type", "u16")) as result:
        assert np.array_equal(result.read_masks(1) > 0, indices[0] != 5)


@pytest.mark.parametrize("name", ["in.png", "in.jpg", "in.bmp"])
def test_gdals_mask_file_applies_to_other_formats(tool, rng, name):
    Image.fromarray(rng.integers(0, 256, (9, 13, 3), dtype="u1")).save(path := tool.folder / name)
    is_valid = rng.random((9, 13)) < 0.5
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False):
        with create(other := tool.folder / "other.tif", (1, 9, 13), "u1") as raster:
            raster.write_mask(is_valid)
    other.with_suffix(".tif.msk").rename(f"{path}.msk")
    with rasterio.open(copy(tool, path)) as result:
        assert np.array_equal(result.read_masks(1) > 0, is_valid)
        assert np.array_equal(np.moveaxis(result.read(), 0, 2), Image.open(path))


def test_a_plane_that_is_left_out_holds_no_data(tool, rng):
    bands = rng.integers(0, 4096, (3, 32, 64), dtype="u2")
    bands[1] = 7
    options = {"nbits": 12, "nodata": 7, "sparse_ok": True, "interleave": "band", **TILES}
    with create(path := tool.folder / "in.tif", bands.shape, "u2", **options) as raster:
        raster.write(bands[::2], [1, 3])
    assert np.array_equal(read(tool, path), bands)


@pytest.mark.parametrize("simd", ["on", "off"])
@pytest.mark.parametrize("subsampling", [(1, 1), (2, 2)])
def test_ycbcr_jpeg_under_an_rgb_tag(tool, rng, monkeypatch, simd, subsampling):
    pixels = rng.integers(0, 256, (40, 70, 3), dtype="u1")
    path = tool.folder / "in.tif"
    tifffile.imwrite(path, pixels, compression="jpeg", subsampling=subsampling, tile=(32, 32))
    expected = tifffile.imread(path)
    patch_short(path, "PhotometricInterpretation", 2)
    monkeypatch.setenv("NCVTOOL_SIMD", simd)
    assert np.array_equal(np.moveaxis(read(tool, path), 0, 2), expected)


@pytest.mark.parametrize("axes", ["TZCYX", "TCZYX", "CZTYX", "ZTCYX"])
def test_ome_channels_are_bands(tool, rng, axes):
    sizes = {"T": 2, "Z": 3, "C": 5, "Y": 40, "X": 50}
    stack = rng.integers(0, 65536, [sizes[axis] for axis in axes], dtype="u2")
    names = ["DAPI", "CD3 & CD4", "β-actin", "d", "e"]
    metadata = {"axes": axes, "Channel": {"Name": names}}
    path = tool.folder / "in.ome.tif"
    tifffile.imwrite(path, stack, metadata=metadata, photometric="minisblack", tile=(16, 16))
    pages = np.moveaxis(stack, axes.index("C"), 2).reshape(6, 5, 40, 50)
    assert "6 pages" in refusal(tool, path)
    assert "no page 6" in refusal(tool, path, "--page", 6)
    for number, page in enumerate(pages):
        assert np.array_equal(read(tool, path, "--page", number), page)
    cut = copy(tool, path, "--page", 4, "--rect", "20,18,25,20", command="crop")
    with rasterio.open(cut) as result:
        assert list(result.descriptions) == names
        assert np.array_equal(result.read(), pages[4, :, 18:38, 20:45])


def test_channels_whose_chunks_differ_are_read_in_strips(tool, rng, monkeypatch):
    monkeypatch.setenv("NCVTOOL_STRIP_ROWS", "16")
    channels = rng.integers(0, 256, (6, 300, 70), dtype="u1")
    layouts = [{"rowsperstrip": rows} for rows in (7, 5, 20, 1, 33)] + [{"tile": (48, 32)}]
    layouts[0]["description"] = "ImageJ=1\nimages=6\nchannels=6\n"
    path = write_pages(tool.folder / "in.tif", *zip(channels, layouts, strict=True))
    assert np.array_equal(read(tool, path), channels)
    with rasterio.open(copy(tool, path, command="pyramid")) as result:
        assert np.array_equal(result.read(), channels)


def write_ome(path, planes, tiff_data, prologue=""):
    text = f"""{prologue}<OME UUID="urn:uuid:1"><Image><Pixels DimensionOrder="XYCZT" SizeX="6"
        SizeY="4" SizeC="2" SizeZ="1" SizeT="1">{tiff_data}</Pixels></Image></OME>"""
    tifffile.imwrite(path, planes, description=text, metadata=None, photometric="minisblack")
    return path


def test_ome_tiff_data(tool, rng):
    planes, path = rng.integers(0, 256, (2, 4, 6), dtype="u1"), tool.folder / "in.tif"
    write_ome(path, planes, '<TiffData IFD="1"/><TiffData IFD="0" FirstC="1"/>')
    assert np.array_equal(read(tool, path), planes[::-1])
    elsewhere = '<TiffData IFD="0" FirstC="1"><UUID FileName="b.tif">urn:uuid:2</UUID></TiffData>'
    write_ome(path, planes[:1], '<TiffData IFD="0"/>' + elsewhere)
    assert "in other files" in refusal(tool, path)
    assert np.array_equal(read(tool, path, "--page", 0), planes[:1])
    assert "more planes than" in refusal(tool, write_ome(path, planes[:1], "<TiffData/>"))
    assert "DOCTYPE" in refusal(tool, write_ome(path, planes, "", "<!DOCTYPE OME []>"))


@pytest.mark.parametrize("byteorder", ["<", ">"])
@pytest.mark.parametrize("truncate", [False, True])
def test_imagej_hyperstacks(tool, rng, byteorder, truncate):
    stack = rng.integers(0, 65536, (4, 3, 130, 70), dtype="u2")
    metadata = {"axes": "ZCYX", "unit": "um", "Labels": ["red", "grün", "blue"] * 4}
    options = {"byteorder": byteorder, "truncate": truncate, "resolution": (4, 2)}
    path = tool.folder / "in.tif"
    tifffile.imwrite(path, stack, imagej=True, metadata=metadata, **options)
    assert "4 pages" in refusal(tool, path)
    assert np.array_equal(read(tool, path, "--page", 0), stack[0])
    with rasterio.open(result := copy(tool, path, "--page", 3)) as raster:
        assert np.array_equal(raster.read(), stack[3])
        assert raster.descriptions == ("red", "grün", "blue")
    assert pixels_per_metre(result) == pytest.approx((4e6, 2e6))


def test_qptiff_channels_are_bands(tool, rng):
    channels = rng.integers(0, 256, (2, 64, 96), dtype="u1")
    parts = [
        ("FullResolution", "DAPI", channels[0]),
        ("FullResolution", "FITC", channels[1]),
        ("Thumbnail", "", channels[0, :8, :12]),
        ("Label", "", channels[0, :20, :20]),
    ]
    with tifffile.TiffWriter(path := tool.folder / "in.qptiff") as file:
        for kind, name, pixels in parts:
            root = "PerkinElmer-QPI-ImageDescription"
            text = f"<{root}><ImageType>{kind}</ImageType><Name>{name}</Name></{root}>"
            file.write(
                pixels, description='<?xml version="1.0" encoding="utf-16"?>' + text, metadata=None
            )
    with rasterio.open(copy(tool, path)) as result:
        assert np.array_equal(result.read(), channels)
        assert result.descriptions == ("DAPI", "FITC")


def write_pages(path, *pages):
    with tifffile.TiffWriter(path) as file:
        for pixels, options in pages:
            file.write(pixels, metadata=None, **options)
    return path


def test_previews_overviews_and_labels_are_not_pages(tool, rng):
    full = rng.integers(0, 256, (64, 96), dtype="u1")
    half, tiled, reduced = full[::2, ::2], {"tile": (16, 16)}, {"subfiletype": 1}
    for pages in (
        [(half, reduced), (full, {})],
        [(half, {**reduced, "subifds": 1}), (full, {})],
        [(full, tiled), (half, tiled)],
        [(full, {"subifds": 1}), (half, reduced)],
        [(full.T, {"description": "Label Image", **tiled}), (full, tiled)],
    ):
        assert np.array_equal(read(tool, write_pages(tool.folder / "in.tif", *pages))[0], full)


def test_pages_of_a_document_are_pages_whatever_their_size(tool, rng):
    full = rng.integers(0, 256, (64, 96), dtype="u1")
    half = full[::2, ::2]
    pages = (full, {}), (half, {"subfiletype": 1}), (half[::-1], {"description": "labels"})
    path = write_pages(tool.folder / "in.tif", *pages)
    assert all(word in refusal(tool, path) for word in ("2 pages", "--page N", "--page all"))
    assert np.array_equal(read(tool, path, "--page", 1)[0], half)
    tool.run("convert", path, "--page", "all", "--format", "npy", "-o", "all/")
    first, second = map(np.load, sorted((tool.folder / "all").iterdir()))
    assert np.array_equal(first.squeeze(), full)
    assert np.array_equal(second.squeeze(), half[::-1])


@pytest.mark.parametrize("imagej", [False, True])
def test_all_pages_of_a_long_file(tool, rng, imagej):
    stack = rng.integers(0, 256, (70, 5, 6), dtype="u1")
    tifffile.imwrite(path := tool.folder / "in.tif", stack, imagej=imagej, metadata={"axes": "ZYX"})
    tool.run("convert", path, "--page", "all", "--format", "npy", "-o", "all/")
    pages = [np.load(tool.folder / f"all/in_{number}.npy").squeeze() for number in range(70)]
    assert np.array_equal(pages, stack)


def test_real_slides_give_their_tissue(tool, data):
    folder = data / "cases/rasters/label-first"
    for name, index in (("ventana.tif", 2), ("leica.scn", 1)):
        expected = tifffile.imread(folder / name, key=index)
        tool.run("convert", folder / name, "--page", "all", "-o", "page_{n}.npy")
        assert np.array_equal(np.load(tool.folder / "page_0.npy"), expected)
        assert not (tool.folder / "page_1.npy").exists()


def pixels_per_metre(path):
    with tifffile.TiffFile(path) as file:
        return tuple(100 * value for value in file.pages[0].get_resolution("centimeter"))


def test_resolutions(tool):
    pixels, path = np.zeros((64, 96), "u1"), tool.folder / "in.tif"
    turned = [(274, "H", 1, 6, True)]
    tifffile.imwrite(path, pixels, resolution=(204, 98), resolutionunit=2, extratags=turned)
    assert pixels_per_metre(copy(tool, path)) == pytest.approx((98 / 0.0254, 204 / 0.0254))
    slide = {"description": "Aperio Image\n96x64|MPP = 0.25", "tile": (16, 16)}
    printed = {"resolution": (72, 72), "resolutionunit": 2}
    write_pages(path, (pixels, slide | printed), (pixels[::2, ::2], {"tile": (16, 16)}))
    assert pixels_per_metre(copy(tool, path)) == pytest.approx((4e6, 4e6))
    assert pixels_per_metre(copy(tool, path, "--page", 1)) == pytest.approx((2e6, 2e6))
    sizes = {"PhysicalSizeX": 500, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 2}
    tifffile.imwrite(path, pixels, ome=True, metadata=sizes)
    assert pixels_per_metre(copy(tool, path)) == pytest.approx((2e6, 5e5))


def test_a_resolution_without_a_unit_is_only_an_aspect(tool):
    for across, expected in ((3, None), (6, 2)):
        path = tool.folder / f"{across}.tif"
        tifffile.imwrite(path, np.zeros((4, 6), "u1"), resolution=(across, 3), resolutionunit=1)
        tool.run("convert", path, "-o", f"{across}.png")
        stated = Image.open(path.with_suffix(".png")).info
        assert "dpi" not in stated
        assert expected == (np.divide(*stated["aspect"]) if "aspect" in stated else None)


@pytest.mark.parametrize(
    ("tag", "kinds"),
    [
        ((271, "s", 0, "Huron Digital Pathology"), [0, 1, 9]),
        ((65000, "s", 0, "<Argos.Scan.Metadata><MinZ>0</MinZ></Argos.Scan.Metadata>"), [0, 0]),
    ],
)
def test_the_unnamed_labels_of_huron_and_argos_are_neither_pages_nor_levels(tool, tag, kinds):
    """The layouts are those that OpenSlide's readers of the two formats expect."""
    tissue = np.full((256, 256, 3), 200, np.uint8)
    with tifffile.TiffWriter(tool.folder / "in.tif") as file:
        file.write(tissue, tile=(64, 64), metadata=None, extratags=[tag])
        for kind in kinds:
            file.write(np.zeros((64, 64, 3), np.uint8), subfiletype=kind, metadata=None)
    tool.run("resize", "in.tif", "--fit=32", "--level=auto", "-o", "small.npy")
    assert np.array_equal(np.load(tool.folder / "small.npy"), tissue[:32, :32])
    tool.run("convert", "in.tif", "--page=all", "--format=npy", "-o", "all/")
    (page,) = tool.folder.glob("all/*")
    assert np.array_equal(np.load(page), tissue)
