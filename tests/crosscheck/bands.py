"""What bands, classes and no-data are stays true in other formats, by GDAL, tifffile and Pillow."""

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import tifffile
from PIL import Image, ImageCms
from rasterio.enums import ColorInterp

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


def create(path, bands, photometric="minisblack", **profile):
    count, height, width = bands.shape
    profile |= {"dtype": bands.dtype, "photometric": photometric}
    raster = rasterio.open(path, "w", "GTiff", width, height, count, **profile)
    raster.write(bands)
    return raster


@pytest.mark.parametrize("count", [3, 4])
def test_data_bands_are_no_picture(tool, rng, count):
    bands = rng.integers(0, 256, (count, 20, 30), np.uint8)
    create(tool.folder / "in.tif", bands).close()
    for words in [
        "convert -o a.png",
        "convert -o a.jpg",
        "convert --channels 1 -o a.tif",
        "pyramid -o a.dzi",
    ]:
        assert "--bands" in tool.run(*words.split(), "in.tif", status=1).stderr, words
    tool.run("convert", "in.tif", "-o", "default/")
    with rasterio.open(tool.folder / "default/in.tif") as result:
        assert result.colorinterp == (ColorInterp.gray, *[ColorInterp.undefined] * (count - 1))
    tool.run("convert", "in.tif", "--bands", "0,1,2", "-o", "a.png")
    assert np.array_equal(Image.open(tool.folder / "a.png"), np.dstack(bands[:3]))


def test_three_bands_are_rgb_if_the_user_says_so_or_the_file_cannot(tool, rng):
    bands = rng.integers(0, 256, (3, 20, 30), np.uint8)
    create(tool.folder / "in.tif", bands).close()
    tool.run("convert", "in.tif", "--channels", 3, "-o", "a.png")
    tool.run("convert", tool.save("in.npy", np.dstack(bands)), "-o", "b.png")
    for name in "a.png", "b.png":
        assert np.array_equal(Image.open(tool.folder / name), np.dstack(bands))


def facts_of(path):
    with rasterio.open(path) as raster:
        facts = raster.descriptions, raster.scales, raster.offsets, raster.units, raster.read()
        return [(*band[:4], band[4].tolist()) for band in zip(*facts, strict=True)]


@pytest.mark.parametrize("format", ["tif", "png"])
@pytest.mark.parametrize(
    "roles, channels, order",
    [
        ("blue green red nir", 3, [2, 1, 0]),
        ("blue green red nir", 4, [2, 1, 0]),
        ("red green blue nir", 4, [0, 1, 2]),
        ("red green blue nir alpha", 4, [0, 1, 2, 4]),
        ("gray", 3, [0, 0, 0]),
    ],
)
def test_channels_keeps_what_bands_are(tool, rng, roles, channels, order, format):
    count = len(roles.split())
    with create(tool.folder / "in.tif", rng.integers(0, 256, (count, 4, 5), np.uint8)) as raster:
        raster.colorinterp = [ColorInterp[role] for role in roles.split()]
        raster.descriptions = [f"B{i}" for i in range(count)]
        raster.scales = [0.5 + i for i in range(count)]
        raster.units = [f"unit {i}" for i in range(count)]
    tool.run("convert", "in.tif", "--channels", channels, "-o", f"out.{format}")
    old, new = facts_of(tool.folder / "in.tif"), facts_of(tool.folder / f"out.{format}")
    assert new[: len(order)] == [old[i] for i in order]
    assert [band[:4] for band in new[len(order) :]] == [(None, 1, 0, None)] * (
        channels - len(order)
    )


CLASSES = """<PAMDataset><PAMRasterBand band="1">
<CategoryNames><Category>water</Category><Category>land</Category></CategoryNames>
</PAMRasterBand></PAMDataset>"""


@pytest.mark.parametrize(
    "words, keeps",
    [
        ("crop --rect 1,1,9,9", True),
        ("transpose", True),
        ("resize --scale 0.5 --filter nearest", True),
        ("convert --type u16", True),
        ("crop --rect 1,1,19,19 --then pyramid --layout cog --tile 16", True),
        ("resize --scale 0.5", False),
        ("convert --scale 2", False),
    ],
)
def test_names_of_classes_last_as_long_as_the_classes(tool, rng, words, keeps):
    create(tool.folder / "in.tif", rng.integers(0, 2, (1, 20, 30), np.uint8)).close()
    (tool.folder / "in.tif.aux.xml").write_text(CLASSES)
    tool.run(*words.split(), "in.tif", "-o", "out.tif")
    rasterio.shutil.copy(tool.folder / "out.tif", tool.folder / "seen.vrt", driver="VRT")
    assert ("<Category>land</Category>" in (tool.folder / "seen.vrt").read_text()) == keeps


@pytest.mark.parametrize("format", ["jpg", "webp"])
@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("nodata", [0, None])
def test_a_lossy_format_keeps_which_pixels_are_valid(tool, rng, format, count, nodata):
    valid = np.kron(rng.random((9, 11)) < 0.6, np.ones((7, 7), bool))
    bands = rng.integers(100, 140, (count, *valid.shape), np.uint8) * valid
    photometric = "rgb" if count == 3 else "minisblack"
    with create(tool.folder / "in.tif", bands, photometric, nodata=nodata) as raster:
        if nodata is None:
            raster.write_mask(valid)
    command = ["convert", "in.tif", "-o", f"out.{format}"]
    assert not tool.run(*command).stderr
    assert not (tool.folder / f"out.{format}.aux.xml").exists()
    with rasterio.open(tool.folder / f"out.{format}") as result:
        assert np.array_equal(result.dataset_mask() > 0, valid)
    grey = np.asarray(Image.open(tool.folder / f"out.{format}").convert("L"))
    assert grey[valid].mean() == pytest.approx(bands[:, valid].mean(), abs=2)
    assert '"skipped":true' in tool.run(*command, "--skip-existing", "--json").stdout


def test_a_jpegs_mask_is_found_after_an_edit_in_place(tool, rng):
    path = tool.folder / "a.jpg"
    Image.fromarray(rng.integers(0, 9, (40, 50), np.uint8)).save(path, comment="This is kept.")
    valid = np.asarray(Image.open(path)).T != 4
    tool.run("transpose", path, "--nodata", 4, "-o", path, "--force")
    assert Image.open(path).info["comment"] == b"This is kept."
    with rasterio.open(path) as result:
        assert np.array_equal(result.dataset_mask() > 0, valid)


@pytest.mark.parametrize("count", [1, 3])
def test_the_mask_that_gdal_appends_to_a_jpeg_is_read(tool, rng, count):
    valid = np.kron(rng.random((9, 11)) < 0.6, np.ones((7, 7), bool))
    bands = rng.integers(0, 256, (count, *valid.shape), np.uint8)
    with create(tool.folder / "in.tif", bands, "rgb" if count == 3 else "minisblack") as raster:
        raster.write_mask(valid)
    rasterio.shutil.copy(tool.folder / "in.tif", source := tool.folder / "in.jpg", driver="JPEG")
    tool.run("convert", source, "-o", "out.tif")
    with rasterio.open(tool.folder / "out.tif") as result:
        assert np.array_equal(result.dataset_mask() > 0, valid)
        assert np.array_equal(np.dstack(result.read()), np.atleast_3d(Image.open(source)))
    tool.run("crop", source, "--rect=3,5,60,50", "-o", "out/")
    with rasterio.open(tool.folder / "out/in.jpg") as result:
        assert np.array_equal(result.dataset_mask() > 0, valid[5:55, 3:63])
    source.write_bytes(source.read_bytes()[:-9] + bytes(5) + source.read_bytes()[-4:])
    assert "mask" in tool.run("convert", source, "-o", "bad.tif", status=1).stderr


@pytest.mark.parametrize("has_palette", [False, True])
@pytest.mark.parametrize("strip_rows", ["", "8"])
def test_a_letterbox_adds_no_class_unasked(tool, rng, monkeypatch, has_palette, strip_rows):
    monkeypatch.setenv("NCVTOOL_STRIP_ROWS", strip_rows)
    for name, classes in ("with.png", [0, 3, 7]), ("without.png", [3, 7]):
        image = Image.fromarray(rng.choice(np.array(classes, np.uint8), (20, 40)))
        if has_palette:
            image.putpalette(rng.integers(0, 256, 768, np.uint8).tobytes())
        image.save(tool.folder / name)
    command = ["resize", "--letterbox=30x30", "-o", "a.png", *["--categorical"] * (not has_palette)]
    assert "--background" in tool.run(*command, "without.png", status=1).stderr
    assert not (tool.folder / "a.png").exists()
    for words, classes in [
        ("with.png", [0, 3, 7]),
        ("without.png --background 9", [3, 7, 9]),
        ("without.png --nodata 255", [3, 7, 255]),
    ]:
        tool.run(*command, *words.split())
        assert np.unique(Image.open(tool.folder / "a.png")).tolist() == classes


def test_a_colour_table_under_min_is_white(tool, rng):
    indices = rng.integers(0, 256, (9, 11), np.uint8)
    table = rng.integers(0, 256, 768, np.uint16) * 257
    tifffile.imwrite(
        tool.folder / "in.tif", indices, photometric="palette", colormap=table.reshape(3, -1)
    )
    with tifffile.TiffFile(tool.folder / "in.tif", mode="r+") as file:
        file.pages[0].tags["PhotometricInterpretation"].overwrite(0)
    tool.run("convert", "in.tif", "-o", "out.png")
    with (
        rasterio.open(tool.folder / "in.tif") as old,
        rasterio.open(tool.folder / "out.png") as new,
    ):
        assert np.array_equal(new.read(), old.read())
        assert new.colormap(1) == old.colormap(1)


@pytest.mark.parametrize("dtype", [np.int8, np.int16])
def test_signed_samples_under_min_is_white_keep_their_values(tool, rng, dtype):
    path = tool.folder / "in.tif"
    tifffile.imwrite(path, rng.integers(-128, 128, (9, 11), dtype), photometric="miniswhite")
    assert np.array_equal(tool.apply("convert", path)[..., 0], tifffile.imread(path))


@pytest.mark.parametrize("photometric", ["cielab", "icclab"])
@pytest.mark.parametrize("bits", [8, 16])
def test_lab_is_within_a_level_of_little_cms(tool, rng, photometric, bits):
    lab = rng.integers(0, 256, (64, 70, 3), np.uint8)
    lab[0, 0], lab[1, :, 1:] = (255, 0, 0), 0
    profiles = ImageCms.createProfile("LAB"), ImageCms.createProfile("sRGB")
    exact = ImageCms.buildTransform(*profiles, "LAB", "RGB", flags=ImageCms.Flags.NOOPTIMIZE)
    expected = np.asarray(exact.apply(Image.frombytes("LAB", (70, 64), lab.tobytes())), int)
    stored = lab ^ np.array([0, 128, 128], np.uint8) if photometric == "icclab" else lab
    if bits == 16:
        stored = stored * np.array([257 if photometric == "cielab" else 256, 256, 256], np.uint16)
    tifffile.imwrite(path := tool.folder / "in.tif", stored, photometric=photometric)
    result = tool.apply("convert", path)
    assert np.abs(result - expected).max() <= 1
    assert result[0, 0].tolist() == [255, 255, 255]


@pytest.mark.parametrize("page", [[], ["--page=0"], ["--page=2"]])
def test_a_stack_of_one_directory_is_not_edited_in_place(tool, rng, page):
    path, stack = tool.folder / "in.tif", rng.integers(0, 256, (3, 9, 11), np.uint8)
    tifffile.imwrite(path, stack, imagej=True, truncate=True, metadata={"axes": "ZYX"})
    for command in "transpose", "pyramid":
        assert "3 pages" in tool.run(command, path, *page, "-o", path, "--force", status=1).stderr
    assert np.array_equal(tifffile.imread(path), stack)
