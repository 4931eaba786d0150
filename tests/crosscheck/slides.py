"""Slides against OpenSlide, and patches against Pillow."""

import io
import json
import struct
from pathlib import Path

import numpy as np
import openslide
import pytest
import rasterio
import tifffile
from PIL import Image, ImageCms

from tests.goldens.slides import tiff_file

REAL_SLIDES = [
    "slides/dapi.ndpi",
    "slides/tcga_jpeg2000.svs",
    "tiff/CMU-1-Small-Region.svs",
    "cases/rasters/label-first/leica.scn",
    "cases/rasters/label-first/ventana.tif",
    "cases/rasters/philips/in.tiff",
    "cases/rasters/philips/sparse.svs",
]


def on_white(
    slide: openslide.OpenSlide, corner: tuple[int, ...], level: int, size: tuple[int, int]
) -> Image.Image:
    region = slide.read_region(corner, level, size)
    return Image.alpha_composite(Image.new("RGBA", size, "white"), region).convert("RGB")


def check_levels(tool, path: Path) -> None:
    with openslide.OpenSlide(path) as slide:
        levels = json.loads(tool.run("info", "--json", path).stdout)["levels"]
        assert tuple((it["width"], it["height"]) for it in levels) == slide.level_dimensions
        for level, size in enumerate(slide.level_dimensions):
            ours = tool.apply("convert", path, "--level", level)
            # OpenSlide shifts the later blocks of a larger region by parts of a pixel.
            if slide.level_downsamples[level] % 1:
                size = min(size[0], 4096), min(size[1], 4096)
            expected = np.asarray(on_white(slide, (0, 0), level, size))
            off = ours[: size[1], : size[0]].astype(np.int16) - expected
            # Builds of OpenJPEG round a few samples of the 9/7 wavelet differently.
            allowed = off.size // 10**6 if "jpeg2000" in path.name else 0
            assert np.abs(off).max() <= 1 and np.count_nonzero(off) <= allowed, level


@pytest.mark.parametrize("name", REAL_SLIDES)
def test_each_level_equals_openslide(tool, data, name):
    check_levels(tool, data / name)


def jpeg_of(pixels: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", subsampling=0)
    return file.getvalue()


def write_wide_ndpi(path: Path, rng: np.random.Generator, damaged: int | None = None) -> Path:
    """A JPEG of 66048x256, whose header cannot state its width. It restarts every 512x8 pixels."""
    width, height = 66048, 256
    kinds = [jpeg_of(rng.integers(0, 256, (8, 512, 3), np.uint8) // 16 + 30 * i) for i in range(7)]
    scan = kinds[0].index(b"\xff\xda")
    header = bytearray(kinds[0][:scan])
    struct.pack_into(">HH", header, header.index(b"\xff\xc0") + 5, height, 0)
    pieces = [kinds[i % 7][scan + 14 : -2] for i in range(width // 512 * height // 8)]
    if damaged is not None:
        pieces[damaged] = pieces[damaged][:20]
    body = b"".join(piece + bytes([0xFF, 0xD0 + i % 8]) for i, piece in enumerate(pieces))
    restart = b"\xff\xdd" + struct.pack(">HH", 4, 64)
    jpeg = header + restart + kinds[0][scan : scan + 14] + body[:-2] + b"\xff\xd9"
    small = jpeg_of(np.full((height // 32, width // 32, 3), 99, np.uint8))
    directories = [
        {256: [width // shrinkage], 257: [height // shrinkage], 258: [8] * 3, 259: [7], 262: [6]}
        | {273: [offset], 277: [3], 278: [height // shrinkage], 279: [len(picture)], 65420: [1]}
        | {65421: struct.pack("<f", 40 / shrinkage), 65424: 0}
        for picture, offset, shrinkage in ((jpeg, 16, 1), (small, 16 + len(jpeg), 32))
    ]
    path.write_bytes(tiff_file(directories, bytes(jpeg) + small))
    return path


def test_ndpi_wider_than_a_jpeg(tool, rng):
    path = write_wide_ndpi(tool.folder / "wide.ndpi", rng)
    with openslide.OpenSlide(path) as slide:
        expected = on_white(slide, (65000, 3), 0, (1048, 250))
    assert np.array_equal(tool.apply("crop", path, "--rect", "65000,3,2000,250"), expected)


def write_mrxs(
    path: Path, rng: np.random.Generator, scanned: tuple[int, ...] = (0, 1, 3, 5, 7)
) -> Path:
    """It has only these of its 4x2 pictures, and the file itself is a green preview."""
    path.write_bytes(jpeg_of(np.full((64, 64, 3), (0, 255, 0), np.uint8)))
    folder = path.with_suffix("")
    folder.mkdir()
    levels = "".join(
        f"[LEVEL{level}]\nOVERLAP_X=0\nOVERLAP_Y=0\nIMAGE_FORMAT=JPEG\nIMAGE_FILL_COLOR_BGR=0\n"
        f"MICROMETER_PER_PIXEL_X={0.25 * 2**level}\nMICROMETER_PER_PIXEL_Y={0.25 * 2**level}\n"
        f"DIGITIZER_WIDTH=320\nDIGITIZER_HEIGHT=240\nIMAGE_CONCAT_FACTOR={level}\n"
        for level in range(2)
    )
    (folder / "Slidedat.ini").write_text(
        "[GENERAL]\nSLIDE_VERSION=1.9\nSLIDE_ID=abc\nIMAGENUMBER_X=4\nIMAGENUMBER_Y=2\n"
        "OBJECTIVE_MAGNIFICATION=20\nCameraImageDivisionsPerSide=1\n"
        "[HIERARCHICAL]\nHIER_COUNT=1\nHIER_0_NAME=Slide zoom level\nHIER_0_COUNT=2\n"
        "HIER_0_VAL_0_SECTION=LEVEL0\nHIER_0_VAL_1_SECTION=LEVEL1\nINDEXFILE=Index.dat\n"
        "NONHIER_COUNT=1\nNONHIER_0_NAME=Other\nNONHIER_0_COUNT=1\nNONHIER_0_VAL_0=Other\n"
        "[DATAFILE]\nFILE_COUNT=1\nFILE_0=Data0000.dat\n" + levels
    )
    pictures, index = b"", bytearray(b"01.02abc" + struct.pack("<4i", 16, 0, 0, 0))
    for level, numbers in enumerate((scanned, (0, 2))):
        struct.pack_into("<i", index, 16 + 4 * level, len(index))
        index += struct.pack("<4i", 0, len(index) + 8, len(numbers), 0)
        for number in numbers:
            jpeg = jpeg_of(rng.integers(0, 256, (240, 320, 3), np.uint8))
            index += struct.pack("<4i", number, len(pictures), len(jpeg), 0)
            pictures += jpeg
    (folder / "Index.dat").write_bytes(index)
    (folder / "Data0000.dat").write_bytes(pictures)
    return path


def test_mrxs_in_a_folder(tool, rng):
    (tool.folder / "in").mkdir()
    check_levels(tool, write_mrxs(tool.folder / "in/a.mrxs", rng))
    Image.new("RGB", (9, 9), "lime").save(tool.folder / "in/a/label.jpg")
    assert tool.run("resize", "-r", "in", "--mpp", 1, "-o", "small/").stdout == "small/a.tif\n"
    assert tifffile.imread(tool.folder / "small/a.tif").shape == (120, 320, 3)


TRIANGLE = [[10, 20], [50, 20], [10, 60]]
QUPATH = {"objectType": "annotation"}


def feature(kind: str, coordinates: object, properties: dict[str, str]) -> dict[str, object]:
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def vertices(element: str) -> str:
    return "".join(f'<{element} X="{x}" Y="{y}"/>' for x, y in TRIANGLE)


@pytest.mark.parametrize(
    ("name", "text", "starts_at_scan"),
    [
        ("a.geojson", json.dumps(feature("Polygon", [TRIANGLE], QUPATH)), True),
        ("a.geojson", json.dumps(feature("Polygon", [TRIANGLE], {"classification": "a"})), True),
        ("a.geojson", json.dumps(feature("Polygon", [TRIANGLE], {})), False),
        (
            "a.xml",
            f"<Annotations><Annotation><Regions><Region><Vertices>{vertices('V')}</Vertices>"
            "</Region></Regions></Annotation></Annotations>",
            True,
        ),
        (
            "a.xml",
            '<ASAP_Annotations><Annotations><Annotation Type="Polygon"><Coordinates>'
            f"{vertices('Coordinate')}</Coordinates></Annotation></Annotations></ASAP_Annotations>",
            False,
        ),
    ],
    ids=["qupath", "for-qupath", "other-geojson", "halo", "asap"],
)
def test_outlines_start_where_their_program_does(tool, rng, name, text, starts_at_scan):
    (tool.folder / "boxes").mkdir()
    (tool.folder / "boxes" / name).write_text(text)
    path = write_mrxs(tool.folder / "a.mrxs", rng, scanned=(5, 7))
    with openslide.OpenSlide(path) as slide:
        bounds = [int(slide.properties[f"openslide.bounds-{axis}"]) for axis in "xy"]
        assert bounds == [320, 240]
        triangle = np.add(TRIANGLE, bounds if starts_at_scan else 0)
        x, y = triangle[0].tolist()
        expected = on_white(slide, (x, y), 0, (40, 40))
    for rects in ("boxes", f"boxes/{name}"):
        assert np.array_equal(tool.apply("crop", path, "--each", rects), expected)
        tool.run("convert", path, "--rects", rects, "--rects-out", "a.json", "-o", "a.png")
        tool.run("convertrects", rects, "--images", path, "-o", "b.json")
        for result in ("a.json", "b.json"):
            (annotation,) = json.loads((tool.folder / result).read_text())["annotations"]
            assert annotation["bbox"] == [x, y, 40, 40]
            assert annotation["segmentation"] == [triangle.ravel().tolist()]
            (tool.folder / result).unlink()
    other = write_mrxs(tool.folder / "b.mrxs", rng)
    done = tool.run("crop", path, other, "--each", f"boxes/{name}", "-o", "both/", status=2)
    assert "holds the outlines of one image" in done.stderr


def test_outlines_are_placed_on_each_slide_by_itself(tool, rng):
    for name, scanned in (("a", (5, 7)), ("b", (1, 7))):
        write_mrxs(tool.folder / f"{name}.mrxs", rng, scanned)
    features = [feature("Polygon", [TRIANGLE], QUPATH), feature("Point", [5, 6], QUPATH)]
    (tool.folder / "outlines").mkdir()
    for name in ("in", "outlines/a", "outlines/b"):
        (tool.folder / f"{name}.geojson").write_text(json.dumps(features))
    options = "a.mrxs", "b.mrxs", "--rects-out", "out.json", "--format", "jpg", "-o", "out/"
    tool.run("convert", *options, "--rects", "outlines")
    found = json.loads((tool.folder / "out.json").read_text())["annotations"]
    assert [it["segmentation"][0][:2] for it in found[::2]] == [[330, 260], [330, 20]]
    assert [it["keypoints"] for it in found[1::2]] == [[325, 246, 2], [325, 6, 2]]

    placed = [
        feature("Polygon", [np.add(TRIANGLE, (320, 240)).tolist()], {}),
        feature("Point", [325, 246], {}),
    ]
    (tool.folder / "placed.geojson").write_text(json.dumps(placed))
    slide = tool.folder / "a.mrxs"
    drawn = tool.apply("drawrects", slide, "in.geojson", "--shapes")
    assert np.array_equal(drawn, tool.apply("drawrects", slide, "placed.geojson", "--shapes"))
    assert not np.array_equal(drawn, tool.apply("convert", slide))


def test_damage_is_named_and_matters_only_where_it_is_read(tool, rng):
    path = write_wide_ndpi(tool.folder / "wide.ndpi", rng, damaged=129 * 4 + 100)
    done = tool.run("resize", path, "--fit", 999, "-o", "out.png", "--jobs", 8, status=1)
    assert "the tile at 51200,32 is damaged" in done.stderr
    assert len(done.stderr.splitlines()) == 1
    tool.run("crop", path, "--rect", "50000,0,1200,256", "-o", "out.png")


def test_glass_is_never_decoded(tool):
    pixels = np.full((1024, 1024, 3), 240, np.uint8)
    pixels[:256, :256] = pixels[768:, 768:] = (200, 100, 180)
    path = tool.folder / "in.tif"
    with tifffile.TiffWriter(path) as file:
        for step in (1, 4):
            file.write(pixels[::step, ::step], tile=(256, 256), compression="zlib", metadata=None)
    with tifffile.TiffFile(path) as file, path.open("r+b") as raw:
        for offset in file.pages[0].dataoffsets[1:-1]:
            raw.seek(offset)
            raw.write(bytes(20))
    (kept,) = tool.outputs("crop", [path], "--grid", "128x128", "--tissue", 0.5)
    assert len(kept) == 8
    done = tool.run("crop", path, "--rect", "600,300,9,9", "-o", "all/", status=1)
    assert "the tile at 512,256" in done.stderr


@pytest.mark.parametrize(
    ("name", "mpp", "level", "side"),
    [
        ("tiff/CMU-1-Small-Region.svs", 0.5, 0, 256),
        ("tiff/CMU-1-Small-Region.svs", 0.7, 0, 359),
        ("slides/dapi.ndpi", 1.2, 2, 337),
    ],
)
def test_patches_equal_openslide_with_pillow(tool, data, name, mpp, level, side):
    options = "--grid", "256x256", "--mpp", mpp, "--edge", "drop", "--tissue", 0.01
    (patches,) = tool.outputs("crop", [data / name], *options)
    assert patches
    with openslide.OpenSlide(data / name) as slide:
        for path in patches:
            corner = tuple(map(int, path.stem.split("_")[-2:]))
            expected = on_white(slide, corner, level, (side, side)).resize(
                (256, 256), Image.LANCZOS
            )
            assert np.array_equal(np.load(path), expected)


def test_tissue_agrees_with_the_full_picture(tool, data):
    """The reference is the usual rule of thumb: tissue has a saturation of more than 20."""
    path = data / "tiff/CMU-1-Small-Region.svs"
    is_tissue = np.asarray(Image.fromarray(tifffile.imread(path)).convert("HSV"))[..., 1] > 20
    options = "--grid", "128x128", "--edge", "drop", "--tissue", 0.5, "--dry-run", "--json"
    outputs = json.loads(tool.run("crop", path, *options, "-o", "out/").stdout)["outputs"]
    kept = {(it["x"], it["y"]) for it in outputs}
    for y in range(0, is_tissue.shape[0] - 127, 128):
        for x in range(0, is_tissue.shape[1] - 127, 128):
            share = is_tissue[y : y + 128, x : x + 128].mean()
            assert 0.35 < share < 0.6 or ((x, y) in kept) == (share > 0.5), (x, y, share)


def kept_corners(tool, path: Path, *options: object) -> set[tuple[int, int]]:
    grid = "--grid", "256x256", "--edge", "drop", "--tissue", 0.25, "--dry-run", "--json"
    report = json.loads(tool.run("crop", path, *grid, *options, "-o", "out/").stdout)
    return {(it["x"], it["y"]) for it in report["outputs"]}


@pytest.mark.parametrize("glass", [(244, 237, 210), (176, 176, 176), (220, 200, 215)])
def test_the_colour_of_the_glass_changes_no_judgement(tool, data, glass):
    path = data / "tiff/CMU-1-Small-Region.svs"
    tinted = (tifffile.imread(path) * (np.float32(glass) / 244)).clip(0, 255).astype(np.uint8)
    assert len(kept_corners(tool, tool.save("in.npy", tinted)) ^ kept_corners(tool, path)) <= 2


def test_faded_tissue_that_fills_the_picture_is_kept(tool, data):
    with openslide.OpenSlide(data / "slides/tcga_jpeg2000.svs") as slide:
        tissue = np.asarray(on_white(slide, (800, 900), 0, (2400, 1600)), np.float32)
    faded = (244 - (244 - tissue) * 0.2).astype(np.uint8)
    assert len(kept_corners(tool, tool.save("in.npy", faded))) == 9 * 6


@pytest.mark.parametrize("glass", [(240, 240, 240), (244, 237, 210), (176, 176, 176)])
def test_noisy_glass_is_no_tissue(tool, rng, glass):
    blank = rng.normal(glass, 2, (1500, 1500, 3)).astype(np.uint8)
    assert not kept_corners(tool, tool.save("in.npy", blank))


def write_svs(path: Path, pixels: np.ndarray, steps: tuple[int, ...], **options: object) -> Path:
    options |= {"description": "Aperio Image Library\n|MPP = 0,25", "metadata": None}
    with tifffile.TiffWriter(path) as file:
        for step in steps:
            file.write(pixels[::step, ::step], tile=(128, 128), compression="jpeg", **options)
    return path


def lose_first_tile(path: Path, level: int, tags: tuple[str, ...]) -> None:
    with tifffile.TiffFile(path, mode="r+b") as file:
        for name in tags:
            tag = file.pages[level].tags[name]
            tag.overwrite((0, *tag.value[1:]))


@pytest.mark.parametrize("tags", [("TileByteCounts",), ("TileByteCounts", "TileOffsets")])
def test_a_tile_that_a_scanner_has_lost(tool, tags):
    pixels = np.full((1024, 1024, 3), (200, 100, 180), np.uint8)
    path = write_svs(tool.folder / "in.svs", pixels, (1, 4))
    lose_first_tile(path, 1, tags)
    check_levels(tool, path)
    assert len(kept_corners(tool, path)) == 16
    small = tool.apply("resize", path, "--mpp", 1)
    assert small.shape == (256, 256, 3)
    assert np.abs(small - np.int16((200, 100, 180))).max() <= 2
    done = tool.run("convert", path, "--page", 0, "--level", 1, "-o", "a.png", status=1)
    assert "level 1 lacks tiles" in done.stderr and "or use --level auto" in done.stderr
    followed = tool.apply("resize", path, "--page", 0, "--level", "auto", "--fit", 256)
    assert np.abs(followed - np.int16((200, 100, 180))).max() <= 2

    lose_first_tile(path, 0, tags)
    corner = tool.apply("crop", path, "--rect", "0,0,128,128", "--background", "1,2,3")
    assert np.all(corner == (1, 2, 3))


def test_a_thumbnail_as_large_as_its_slide_is_no_page(tool):
    path = write_svs(tool.folder / "in.svs", np.full((16, 16, 3), 99, np.uint8), (1,))
    thumbnail = np.zeros((16, 16, 3), np.uint8)
    description = "Aperio Image Library\n16x16 -> 16x16"
    tifffile.imwrite(path, thumbnail, append=True, description=description, metadata=None)
    check_levels(tool, path)


def test_a_bulky_profile_is_told_of_once_and_can_be_left_out(tool, rng):
    icc = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    icc = struct.pack(">I", 142000) + icc[4:].ljust(142000 - 4, b"\0")
    pixels = rng.integers(0, 256, (256, 256, 3), np.uint8)
    paths = [write_svs(tool.folder / f"{it}.svs", pixels, (1,), iccprofile=icc) for it in "ab"]
    options = *paths, "--grid", "128x128", "--format", "png"
    assert tool.run("crop", *options, "-o", "with/").stderr.count("--profile none") == 1
    done = tool.run("crop", *options, "--then", "convert", "--profile", "none", "-o", "without/")
    assert "profile" not in done.stderr
    with openslide.OpenSlide(paths[0]) as slide:
        expected = on_white(slide, (128, 0), 0, (128, 128))
    for folder, profile in (("with", icc), ("without", None)):
        patch = Image.open(tool.folder / folder / "a_128_0.png")
        assert patch.info.get("icc_profile") == profile
        assert np.array_equal(patch, expected)


def test_a_level_of_a_map_keeps_its_place(tool, rng):
    path, place = tool.folder / "in.tif", rasterio.Affine(10, 0, 5e5, 0, -10, 4e6)
    shape = {"width": 301, "height": 203, "count": 1, "dtype": "uint8", "tiled": True}
    with rasterio.open(path, "w", crs="EPSG:32633", transform=place, **shape) as file:
        file.write(rng.integers(0, 256, (1, 203, 301), np.uint8))
        file.build_overviews([2, 4])
    tool.run("convert", path, "--level", 2, "-o", "out.tif")
    with (
        rasterio.open(path, overview_level=1) as level,
        rasterio.open(tool.folder / "out.tif") as ours,
    ):
        assert np.array_equal(ours.read(), level.read())
        assert ours.transform.almost_equals(level.transform)
        assert ours.crs == level.crs


def test_a_level_of_a_stack_has_all_its_channels(tool, rng):
    planes, path = rng.integers(0, 9999, (3, 64, 96), np.uint16), tool.folder / "in.ome.tif"
    options = {"tile": (16, 16), "photometric": "minisblack"}
    with tifffile.TiffWriter(path, ome=True) as file:
        file.write(planes, subifds=1, metadata={"axes": "CYX"}, **options)
        file.write(planes[:, ::2, ::2], subfiletype=1, **options)
    expected = np.moveaxis(planes[:, ::2, ::2], 0, 2)
    assert np.array_equal(tool.apply("convert", path, "--level", 1), expected)


def test_a_channel_that_lacks_a_level_is_read_at_level_0(tool, rng):
    planes = rng.integers(0, 256, (2, 64, 64), np.uint8)
    description = (
        '<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06">'
        '<Image><Pixels DimensionOrder="XYCZT" Type="uint8" SizeX="64" SizeY="64" SizeC="2" '
        'SizeZ="1" SizeT="1"><TiffData/></Pixels></Image></OME>'
    )
    path = tool.folder / "in.tif"
    with tifffile.TiffWriter(path) as file:
        file.write(planes[0], description=description, metadata=None, subifds=1)
        file.write(planes[0, ::2, ::2], subfiletype=1, metadata=None)
        file.write(planes[1], metadata=None)
    done = tool.run("convert", path, "--level", 1, "-o", "a.npy", status=1)
    assert "add --level 0" in done.stderr
    assert np.array_equal(tool.apply("convert", path, "--level", 0), planes.transpose(1, 2, 0))
