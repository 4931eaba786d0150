"""Tiled pyramids against libvips, GDAL, tifffile, OpenSlide, IIIF's arithmetic and Chromium."""

import io
import itertools
import json
import math
import struct
import subprocess
import zlib
from xml.etree import ElementTree

import numpy as np
import openslide
import pytest
import pyvips
import rasterio
import tifffile
from PIL import Image
from rio_cogeo.cogeo import cog_validate

from tests.goldens.pyramid import halve
from tests.goldens.support import TYPES, noise, png_chunk

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

ALL_TILES_SHOWN = """[...document.querySelectorAll(".leaflet-tile")].every(tile =>
    tile.classList.contains("leaflet-tile-loaded") && tile.style.opacity >= 1)"""


def levels_up(image, last_side=1, name="box", **flags):
    chain = [image]
    while max(image.shape[:2]) > last_side:
        odd = [(0, side % 2) for side in image.shape[:2]]
        image = halve(np.pad(image, [*odd, (0, 0)], "edge"), name, **flags)
        chain.append(image)
    return chain


def pictures_in(folder, pattern="*.png"):
    return {
        str(path.relative_to(folder)): np.atleast_3d(np.asarray(Image.open(path)))
        for path in folder.rglob(pattern)
    }


def assert_same_pictures(got, expected):
    assert got.keys() == expected.keys()
    for name, pixels in expected.items():
        assert np.array_equal(got[name], pixels), name


def pages_of(path):
    with tifffile.TiffFile(path) as file:
        return [np.atleast_3d(page.asarray()) for page in file.pages]


def assert_valid_cog(path):
    assert cog_validate(path, strict=True) == (True, [], [])
    # Debian's GDAL belongs to Debian's Python.
    validator = ["/usr/bin/python3", "-m", "osgeo_utils.samples.validate_cloud_optimized_geotiff"]
    subprocess.run([*validator, "--full-check=yes", path], check=True)


def assert_same_levels(got, expected):
    assert [(level.shape, level.dtype) for level in got] == [
        (level.shape, level.dtype) for level in expected
    ]
    assert all(np.array_equal(a, b, equal_nan=True) for a, b in zip(got, expected, strict=True))


@pytest.mark.parametrize(
    "width, height, channels, tile, overlap",
    [
        (1, 1, 3, 254, 1),
        (1, 600, 1, 254, 1),
        (509, 1, 3, 254, 1),
        (254, 255, 3, 254, 1),
        (1017, 763, 3, 254, 1),
        (513, 257, 1, 256, 0),
        (131, 97, 3, 16, 5),
    ],
)
def test_dzi_equals_dzsave(tool, width, height, channels, tile, overlap):
    image = noise(width, height, channels, "u8")
    options = ["--format", "png", "--tile", tile, "--overlap", overlap]
    tool.run("pyramid", tool.save("in.npy", image), "-o", "ours.dzi", *options)
    pyvips.Image.new_from_array(image).dzsave(
        str(tool.folder / "vips"), suffix=".png", tile_size=tile, overlap=overlap
    )
    assert_same_pictures(*(pictures_in(tool.folder / f"{who}_files") for who in ("ours", "vips")))
    ours, vips = (
        [(node.tag, node.attrib) for node in ElementTree.parse(tool.folder / f"{who}.dzi").iter()]
        for who in ("ours", "vips")
    )
    assert ours == vips


def test_xyz_pads_its_edges(tool):
    image = noise(150, 70, 3, "u8")
    options = ["--tile", 32, "--format", "png", "--background", "1,2,3"]
    tool.run("pyramid", tool.save("in.npy", image), "--layout", "xyz", "-o", "map", *options)
    expected = {}
    for zoom, level in enumerate(reversed(levels_up(image, 32))):
        for y, x in np.ndindex(*(math.ceil(side / 32) for side in level.shape[:2])):
            part = level[32 * y : 32 * y + 32, 32 * x : 32 * x + 32]
            tile = expected[f"{zoom}/{x}/{y}.png"] = np.full((32, 32, 3), [1, 2, 3], np.uint8)
            tile[: len(part), : part.shape[1]] = part
    assert_same_pictures(pictures_in(tool.folder / "map"), expected)


@pytest.mark.parametrize("width, height", [(20, 9), (64, 64), (333, 129), (1, 200)])
def test_iiif_has_every_url_that_it_implies(tool, width, height):
    image = noise(width, height, 3, "u8")
    options = ["--tile", 64, "--format", "png", "--iiif-base", "https://example.org/iiif"]
    tool.run("pyramid", tool.save("a b.npy", image), "--layout", "iiif", "-o", "out/", *options)
    info = json.loads((tool.folder / "out/a b/info.json").read_text())
    assert info["id"] == "https://example.org/iiif/a%20b"
    assert (info["width"], info["height"]) == (width, height)
    (tiles,) = info["tiles"]
    chain, found = levels_up(image, 64), pictures_in(tool.folder / "out/a b")
    assert tiles["scaleFactors"] == [2**level for level in range(len(chain))]
    for scale, level in zip(tiles["scaleFactors"], chain, strict=True):
        span = tiles["width"] * scale
        for y, x in itertools.product(range(0, height, span), range(0, width, span)):
            w, h = min(span, width - x), min(span, height - y)
            size = f"{math.ceil(w / scale)},{math.ceil(h / scale)}"
            tile = found[f"{x},{y},{w},{h}/{size}/0/default.png"]
            assert np.array_equal(tile, level[y // scale :, x // scale :][:64, :64])
    for size, level in zip(info["sizes"], chain[::-1], strict=False):
        assert np.array_equal(found["full/{width},{height}/0/default.png".format(**size)], level)


def iiif_requests(info):
    """What the Image API's level 0 lets a client ask for, with the size of each answer."""
    width, height, (tiles,) = info["width"], info["height"], info["tiles"]
    limits = info.get("maxWidth", width), info.get("maxHeight", height)
    share = min(1, limits[0] / width, limits[1] / height)
    yield "full/max", (width * share, height * share)
    sizes = [(size["width"], size["height"]) for size in info["sizes"]]
    requests = [("full", size) for size in sizes]
    for scale in tiles["scaleFactors"]:
        span = tiles["width"] * scale
        for y, x in itertools.product(range(0, height, span), range(0, width, span)):
            w, h = min(span, width - x), min(span, height - y)
            requests.append((f"{x},{y},{w},{h}", (math.ceil(w / scale), math.ceil(h / scale))))
    for region, (w, h) in requests:
        assert w <= limits[0] and h <= limits[1]
        yield f"{region}/{w},{h}", (w, h)


def test_iiif_is_level_0_at_every_size_near_a_multiple_of_the_tile(tool):
    sides = [16 * count + more for count in (1, 2, 3, 4, 8) for more in range(-2, 3)]
    (tool.folder / "in").mkdir()
    for width, height in itertools.product([1, 2, *sides], repeat=2):
        tool.save(f"in/{width}x{height}.npy", noise(width, height, 1, "u8"))
    tool.run("pyramid", "in", "--layout", "iiif", "--tile", 16, "-o", "out/")
    services = list((tool.folder / "out").iterdir())
    assert len(services) == 27 * 27
    for service in services:
        for request, size in iiif_requests(json.loads((service / "info.json").read_text())):
            with Image.open(service / request / "0/default.jpg") as picture:
                assert picture.size == pytest.approx(size, abs=1), (service, request)


@pytest.mark.parametrize("channels, name", [(4, "u8"), (2, "u16"), (3, "u16")])
def test_iiif_has_jpeg_beside_any_other_format(tool, channels, name):
    top = np.iinfo(TYPES[name]).max
    pixel = [0.2, 0.4, 0.8, 0.5][-channels:] if channels != 3 else [0.2, 0.4, 0.8]
    image = np.full((70, 150, channels), np.round(np.multiply(pixel, top)), TYPES[name])
    tool.run(
        "pyramid",
        tool.save("a.npy", image),
        "--layout",
        "iiif",
        "--tile",
        32,
        "-o",
        "out/",
        "--last-band=alpha",
    )
    info = json.loads((tool.folder / "out/a/info.json").read_text())
    assert info["preferredFormats"] == ["png"]
    on_white = np.array(pixel) if channels == 3 else np.array(pixel[:-1]) * 0.5 + 0.5
    for request, _ in iiif_requests(info):
        folder = tool.folder / "out/a" / request / "0"
        with Image.open(folder / "default.jpg") as jpeg, Image.open(folder / "default.png") as png:
            assert jpeg.size == png.size
            assert np.abs(np.asarray(jpeg) - 255 * on_white).max() <= 2


@pytest.mark.parametrize("compression", ["deflate", "zstd", "lzw", "none"])
def test_cog_of_every_type_is_valid_and_exact(tool, compression):
    for index, name in enumerate(TYPES):
        image = noise(75, 41, (1, 3)[index % 2], name)
        options = ["--tile", 16, "--tiff-compression", compression]
        tool.run("pyramid", tool.save("in.npy", image), "-o", "out.tif", *options)
        expected = levels_up(image, 16)
        assert_valid_cog(tool.folder / "out.tif")
        assert_same_levels(pages_of(tool.folder / "out.tif"), expected)
        for level, pixels in enumerate(expected):
            overview = {"overview_level": level - 1} if level else {}
            with rasterio.open(tool.folder / "out.tif", **overview) as file:
                assert np.array_equal(file.read().transpose(1, 2, 0), pixels)


@pytest.mark.parametrize(
    "options, flags",
    [
        ([], {"alpha_weighted": True}),
        *((["--filter", name], {"name": name}) for name in ("nearest", "min", "max", "mode")),
    ],
)
def test_every_filter_at_any_strip_height(tool, monkeypatch, options, flags):
    image = noise(45, 83, 4, "u8") & 0xC1
    tool.save("in.npy", image)
    for rows in (1, 2, 7, 16, 83):
        monkeypatch.setenv("NCVTOOL_STRIP_ROWS", str(rows))
        tool.run("pyramid", "in.npy", "-o", "out.tif", "--tile", 16, *options, "--last-band=alpha")
        assert_same_levels(pages_of(tool.folder / "out.tif"), levels_up(image, 16, **flags))


@pytest.mark.parametrize("side", [16, 32, 64])
@pytest.mark.parametrize("width, height", [(203, 149), (129, 20), (256, 128)])
def test_a_tiled_input_in_blocks(tool, rng, monkeypatch, side, width, height):
    monkeypatch.setenv("NCVTOOL_STRIP_ROWS", str(side))
    image = rng.integers(0, 4096, (height, width, 8), np.uint16)
    layout = {"photometric": "minisblack", "planarconfig": "contig", "tile": (16, 16)}
    tifffile.imwrite(tool.folder / "in.tif", image, compression="zlib", predictor=True, **layout)
    tool.run("pyramid", "in.tif", "--tile=16", "--verify", "-o", "out.tif")
    assert_same_levels(pages_of(tool.folder / "out.tif"), levels_up(image, 16))


def test_a_wide_raster_of_many_bands_needs_no_row_of_tiles(tool):
    shape = {"width": 23000, "height": 23000, "count": 8, "dtype": "uint16"}
    tiles = {"tiled": True, "blockxsize": 512, "blockysize": 512, "sparse_ok": True}
    with rasterio.open(tool.folder / "in.tif", "w", "GTiff", compress="deflate", **shape, **tiles):
        pass
    arguments = ["in.tif", "-o", "out.tif", "-j16", "--device=cpu", "--dry-run", "--json"]
    assert json.loads(tool.run("pyramid", *arguments).stdout)["peak_bytes"] < 400e6


def test_srgb_applies_to_tiles(tool):
    image = noise(45, 83, 4, "u8")
    tool.run(
        "pyramid",
        tool.save("in.npy", image),
        "-o",
        "out.tif",
        "--tile",
        48,
        "--srgb",
        "--last-band=alpha",
    )
    expected = levels_up(image, 48, srgb=True, alpha_weighted=True)[1]
    # A mean very near a tie may round either way.
    assert np.abs(pages_of(tool.folder / "out.tif")[1].astype(int) - expected).max() <= 1


def test_jpeg_cog_holds_libjpeg_tiles(tool):
    image = np.asarray(Image.fromarray(noise(9, 6, 3, "u8")).resize((640, 384)))
    options = ["--tile", 128, "--tiff-compression", "jpeg"]
    tool.run("pyramid", tool.save("in.npy", image), "-o", "out.tif", *options)
    assert_valid_cog(tool.folder / "out.tif")
    tile = io.BytesIO()
    Image.fromarray(image[128:256, 256:384]).save(tile, "jpeg", quality=90)
    assert np.array_equal(pages_of(tool.folder / "out.tif")[0][128:256, 256:384], Image.open(tile))
    # The libjpeg in GDAL's wheel enlarges chroma in another way.
    with rasterio.open(tool.folder / "out.tif") as file:
        assert np.abs(file.read().transpose(1, 2, 0).astype(int) - image).mean() < 2


@pytest.mark.parametrize("name", ["elev.tif", "float_raster_with_nodata.tif", "rgb-byte-tenth.tif"])
def test_cog_keeps_georeferencing_and_leaves_out_nodata(tool, data, name):
    tool.run("pyramid", data / "tiff" / name, "-o", "out.tif", "--tile", 16)
    assert_valid_cog(tool.folder / "out.tif")
    with rasterio.open(data / "tiff" / name) as old, rasterio.open(tool.folder / "out.tif") as new:
        assert (new.crs, new.transform, new.nodata) == (old.crs, old.transform, old.nodata)
        pixels = old.read(masked=True).transpose(1, 2, 0)
        assert np.array_equal(new.read().transpose(1, 2, 0), pixels.data)
        nodata = old.nodata
    pages = pages_of(tool.folder / "out.tif")
    if nodata is not None and len(pages) > 1:
        height, width = (side // 2 for side in pixels.shape[:2])
        blocks = pixels[: 2 * height, : 2 * width].reshape(height, 2, width, 2, -1)
        means = blocks.mean(axis=(1, 3)).filled(nodata)
        np.testing.assert_allclose(pages[1][:height, :width], means, rtol=1e-6, atol=0.5)


def test_slide_equals_openslide(tool, data):
    slide = data / "tiff/CMU-1-Small-Region.svs"
    tool.run("pyramid", slide, "-o", "out.tif")
    with openslide.OpenSlide(slide) as file:
        expected = np.asarray(file.read_region((0, 0), 0, file.dimensions))[..., :3]
    assert np.array_equal(pages_of(tool.folder / "out.tif")[0], expected)


def test_strips_equal_the_whole_image(tool, data, monkeypatch):
    monkeypatch.setenv("NCVTOOL_STRIP_ROWS", "5")
    paths = [path for path in (data / "pngsuite").glob("*.png") if path.name[0] != "x"]
    paths += [path for path in (data / "tiff").iterdir() if path.is_file()]
    for name, extension in [("u8", "png"), ("u16", "png"), ("u16", "ppm"), ("f32", "pfm")]:
        paths.append(tool.folder / f"{name}_{extension}.{extension}")
        tool.run("convert", tool.save("in.npy", noise(701, 333, 3, name)), "-o", paths[-1])
    options = "--page=0", "--palette-index"
    wholes = tool.apply_all("convert", paths, *options)
    tool.run("pyramid", *paths, *options, "--layout", "cog", "--tile", 32, "-o", "cogs/")
    for path, whole in zip(paths, wholes, strict=True):
        assert_same_levels(pages_of(tool.folder / f"cogs/{path.stem}.tif")[:1], [whole])


def test_damaged_png_is_judged_as_when_it_is_read_whole(tool, rng):
    rows = np.insert(rng.integers(0, 4, (9, 20), np.uint8), 0, rng.integers(0, 5, 9), 1).tobytes()
    good = zlib.compress(rows)
    streams = [good, good + b"\0", good + bytes(40), zlib.compress(rows + bytes(21))]
    streams += [zlib.compress(other) for other in (rows[:-1], b"\5" + rows[1:], rows + bytes(9999))]
    streams += [good[:size] for size in range(1, len(good))]
    streams += [good[:at] + bytes([good[at] ^ 16]) + good[at + 1 :] for at in range(len(good))]
    start = b"\x89PNG\r\n\x1a\n" + png_chunk(b"IHDR", struct.pack(">IIBB3x", 20, 9, 8, 0))
    (tool.folder / "in").mkdir()
    for (index, stream), step in itertools.product(enumerate(streams), (1, 999)):
        idats = [png_chunk(b"IDAT", stream[at : at + step]) for at in range(0, len(stream), step)]
        content = start + b"".join(idats) + png_chunk(b"IEND", b"")
        (tool.folder / f"in/{index}_{step}.png").write_bytes(content)

    def verdicts(*arguments):
        lines = tool.run(*arguments, "in", "--json", status=1).stdout.splitlines()
        return [(one["input"], one["ok"], one["warnings"]) for one in map(json.loads, lines)]

    assert verdicts("pyramid", "--layout", "dzi", "-o", "a/") == verdicts("convert", "-o", "b/")


@pytest.mark.parametrize("layout, output", [("dzi", ".dzi"), ("xyz", ""), ("iiif", "")])
def test_viewer_shows_the_pixels_from_disk(tool, page, layout, output):
    name = 'a "b" <script>#%é\''
    image = noise(1100, 700, 3, "u8")
    options = ["--layout", layout, "--format", "png", "--viewer"]
    tool.run("pyramid", tool.save("in.npy", image), "-o", name + output, *options)
    page.set_viewport_size({"width": 600, "height": 400})
    page.goto((tool.folder / f"{name}.html").as_uri())
    assert page.title() == name
    page.evaluate("() => { map.setView(bounds.getCenter(), pyramid.last, {animate: false}) }")
    page.wait_for_function(ALL_TILES_SHOWN)
    shown = np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))
    # The zoom buttons cover the left edge, and the scale bar the bottom.
    assert np.array_equal(shown[:350, 60:], image[150:500, 310:850])


@pytest.mark.parametrize("layout", ["dzi", "iiif"])
@pytest.mark.parametrize("dpi, text, pixels", [(101600, "50 µm", 200), (72, "200 px", 200)])
def test_viewer_fills_its_window_and_has_a_true_scale_bar(tool, page, layout, dpi, text, pixels):
    white = np.full((700, 1025, 3), 255, np.uint8)
    tifffile.imwrite(tool.folder / "a.tif", white, resolution=(dpi, dpi))
    tool.run("pyramid", "a.tif", "--layout", layout, "--viewer", "-o", "out/")
    page.set_viewport_size({"width": 700, "height": 600})
    page.goto((tool.folder / "out/a.html").as_uri())
    page.wait_for_function(ALL_TILES_SHOWN)
    shown = np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("L"))
    assert (shown[300] > 128).sum() >= 698
    assert (shown[:, 400] > 128).sum() == pytest.approx(700 * 700 / 1025, abs=3)
    assert page.inner_text(".scale") == text
    width = page.locator(".scale").bounding_box()["width"]
    assert width == pytest.approx(pixels * 700 / 1025, abs=1)


def test_tiff_tiles_in_a_folder_do_not_claim_the_whole_maps_place(tool):
    with rasterio.open(
        tool.folder / "map.tif",
        "w",
        "GTiff",
        40,
        40,
        1,
        "EPSG:4326",
        rasterio.Affine(1, 0, 5, 0, -1, 50),
        "uint8",
    ) as dataset:
        dataset.write(np.ones((1, 40, 40), np.uint8))
    tool.run("pyramid", "map.tif", "--tile=16", "--format=tif", "-o", "map.dzi")
    with tifffile.TiffFile(tool.folder / "map_files/6/1_1.tif") as tile:
        assert not tile.is_geotiff
