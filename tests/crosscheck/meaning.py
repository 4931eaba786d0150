"""Classes, no-data, masks and palettes through seeded chains, against NumPy, Pillow and GDAL."""

import numpy as np
import pytest
import rasterio
from PIL import Image
from rasterio.enums import ColorInterp

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

FILTERS = ["lanczos", "bicubic", "bilinear", "box", "nearest"]


def seeded_chain(rng, may_blend):
    def size():
        return "{}x{}".format(*rng.integers(5, 90, 2))

    def blending():
        return ["--filter", rng.choice(FILTERS)] if may_blend else []

    steps = [
        lambda: ["resize", "--size", size(), *blending()],
        lambda: ["resize", "--cover", size(), *blending()],
        lambda: ["convert", "--type", "f32"] if may_blend else ["convert"],
        lambda: ["resize", "--letterbox" if may_blend else "--fit", size(), *blending()],
        lambda: ["crop", "--center", size()],
        lambda: ["transpose", "--mode", rng.choice(["rot90", "flip-h", "transverse"])],
    ]
    endings = [["pyramid"], ["pyramid", "--size", "4x3"], ["pyramid", "--layout=cog", "--tile=16"]]
    chain = [steps[i]() for i in rng.integers(0, len(steps), rng.integers(1, 4))]
    chain += [endings[i] for i in [rng.integers(0, 4)] if i < 3]
    return [word for step in chain for word in ["--then", *step]][1:]


def all_levels(folder):
    for path in sorted(folder.glob("*.tif")):
        with rasterio.open(path) as dataset:
            levels = [{}] + [{"overview_level": i} for i in range(len(dataset.overviews(1)))]
        for level in levels:
            with rasterio.open(path, **level) as dataset:
                yield dataset.read(masked=True)


def write_raster(path, bands, nodata=None, mask=None):
    count, height, width = bands.shape
    with (
        rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True),
        rasterio.open(
            path,
            "w",
            "GTiff",
            width,
            height,
            count,
            dtype=bands.dtype,
            nodata=nodata,
            photometric="minisblack",
        ) as dataset,
    ):
        dataset.write(bands)
        if mask is not None:
            dataset.write_mask(mask)


def blobs(rng):
    return np.kron(rng.random((9, 11)) < 0.6, np.ones((7, 7), bool))


@pytest.mark.parametrize("seed", range(24))
def test_classes_never_gain_a_value(tool, rng, monkeypatch, seed):
    monkeypatch.setenv("NCVTOOL_STRIP_ROWS", "8" if seed % 2 else "")
    pixels = rng.choice(np.array([3, 40, 41, 200, 255], np.uint8), (63, 77))
    image = Image.fromarray(pixels)
    has_palette = seed % 4 < 2
    if has_palette:
        image.putpalette(rng.integers(0, 256, 768, np.uint8).tobytes())
    image.save(tool.folder / "in.png")
    options = [] if has_palette else ["--categorical"]
    tool.run(*seeded_chain(rng, False), "in.png", *options, "--format=tif", "-o", "out/")
    levels = list(all_levels(tool.folder / "out"))
    assert levels
    for level in levels:
        assert len(level) == 1
        assert np.isin(level, pixels).all()


@pytest.mark.parametrize("seed", range(40))
def test_valid_samples_never_move_towards_nodata(tool, rng, monkeypatch, seed):
    monkeypatch.setenv("NCVTOOL_STRIP_ROWS", "8" if seed % 2 else "")
    dtype, nodata = [
        ("int16", -32768),
        ("float32", np.nan),
        ("uint8", 0),
        ("float32", -3.4e38),
        ("uint16", None),
    ][seed % 5]
    valid = blobs(rng)
    # All valid samples are alike, so any share of an invalid one would show.
    bands = np.where(valid, 200, nodata or 0).astype(dtype)[None].repeat([1, 3, 6][seed % 3], 0)
    write_raster(tool.folder / "in.tif", bands, nodata, valid if nodata is None else None)
    tool.run(*seeded_chain(rng, True), "in.tif", "--format=tif", "-o", "out/", "--verify")
    levels = list(all_levels(tool.folder / "out"))
    assert levels[0].count()
    for level in levels:
        np.testing.assert_allclose(level.compressed(), 200, rtol=1e-6)


@pytest.mark.parametrize("has_mask", [False, True])
def test_a_resized_pixel_is_invalid_where_the_nearest_is(tool, rng, has_mask):
    valid = blobs(rng)
    bands = np.where(valid, rng.integers(1, 4000, valid.shape), -1).astype("int16")[None]
    write_raster(
        tool.folder / "in.tif", bands, None if has_mask else -1, valid if has_mask else None
    )
    for size in [(30, 20), (200, 90)]:
        tool.run("resize", "in.tif", "--size={}x{}".format(*size), "-o", "out.tif")
        with rasterio.open(tool.folder / "out.tif") as dataset:
            nearest = Image.fromarray(valid).resize(size, Image.Resampling.NEAREST)
            assert np.array_equal(dataset.read_masks(1) > 0, np.asarray(nearest))


def test_palette_images_equal_pillows(tool, data):
    paths = [
        *sorted((data / "pngsuite").glob("[bt]*3p0*.png")),
        data / "cases/labels/masks/pal.png",
    ]
    for path in paths:
        tool.run("resize", path, "--size=21x45", "-o", "out.png")
        with Image.open(path) as image, Image.open(tool.folder / "out.png") as ours:
            expected = image.resize((21, 45))
            assert ours.mode == "P"
            assert np.array_equal(np.asarray(ours), np.asarray(expected))
            assert np.array_equal(
                np.asarray(ours.convert("RGBA")), np.asarray(expected.convert("RGBA"))
            )


@pytest.mark.parametrize("dtype", ["uint16", "int32", "float32"])
def test_clip_equals_numpys_order_statistics(tool, rng, dtype):
    image = rng.normal(20000, 3000, (50, 40, 5)).astype(dtype)
    ordered = np.sort(image, axis=None).astype(float)
    least, greatest = ordered[200], ordered[-201]
    result = tool.apply("convert", image, "--type=f64", "--normalize", "--clip=2")
    np.testing.assert_allclose(
        result, (image.astype(float) - least) / (greatest - least), atol=1e-12
    )


@pytest.mark.parametrize("command", [["convert"], ["pyramid", "--tile=32"]])
def test_a_jpeg_tiff_gets_a_mask_in_place_of_nodata(tool, rng, command):
    valid = blobs(rng)
    write_raster(
        tool.folder / "in.tif",
        np.where(valid, rng.integers(1, 256, (3, *valid.shape)), 0).astype("uint8"),
        0,
    )
    tool.run(*command, "in.tif", "--tiff-compression=jpeg", "-o", "out.tif")
    with rasterio.open(tool.folder / "out.tif") as dataset:
        assert (dataset.count, dataset.nodata) == (3, None)
        assert np.array_equal(dataset.read_masks(1) > 0, valid)


def test_copy_keeps_a_mask_under_a_backdrop_that_has_none(tool, rng):
    valid, chosen = blobs(rng), blobs(rng)
    write_raster(tool.folder / "in.tif", np.full((1, *valid.shape), 5, "uint8"), mask=valid)
    backdrop = tool.save("backdrop.npy", np.full(valid.shape, 9, np.uint8))
    tool.run(
        "copy",
        "in.tif",
        "--mask",
        tool.save("mask.npy", chosen),
        "--onto",
        backdrop,
        "-o",
        "out.tif",
    )
    with rasterio.open(tool.folder / "out.tif") as dataset:
        assert np.array_equal(dataset.read(1), np.where(chosen, 5, 9))
        assert np.array_equal(dataset.read_masks(1) > 0, valid | ~chosen)


def test_statistics_stay_with_their_bands_or_go(tool):
    with rasterio.open(
        tool.folder / "in.tif", "w", "GTiff", 4, 4, 4, dtype="uint8", photometric="minisblack"
    ) as dataset:
        dataset.colorinterp = [
            ColorInterp.blue,
            ColorInterp.green,
            ColorInterp.red,
            ColorInterp.undefined,
        ]
        for band in range(1, 5):
            dataset.write(np.full((4, 4), 10 * band, np.uint8), band)
            dataset.update_tags(band, VALUE=10 * band)
    for options in ["--channels=3"], ["--channels=4"], ["--bands=3,2,1", "--channels=4"]:
        tool.run("convert", "in.tif", *options, "-o", "out.tif")
        with rasterio.open(tool.folder / "out.tif") as dataset:
            assert dataset.read(1)[0, 0] == (30 if len(options) == 1 else 40)
            for band in dataset.indexes:
                assert dataset.tags(band).get("VALUE") in (None, str(dataset.read(band)[0, 0]))
