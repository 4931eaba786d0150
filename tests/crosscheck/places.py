"""What GDAL reports of a result's place has to be true of its pixels."""

import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image
from pyproj import Transformer
from rasterio import Affine
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.rpc import RPC
from rasterio.transform import AffineTransformer, GCPTransformer, RPCTransformer

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

WIDTH, HEIGHT = 160, 96
STEPS = 64  # A sample counts this many steps to a pixel.
UTM = CRS.from_epsg(32633)
NORTH_UP = Affine(0.3, 0, 500000.1, 0, -0.7, 4000000.9)
ROTATED = Affine(0.3, 0.1, 500000.1, 0.2, -0.7, 4000000.9)


def coordinates():
    """The red and green of each pixel are the column and row of its centre."""
    rows, columns = np.mgrid[:HEIGHT, :WIDTH] + 0.5
    return (np.stack([columns, rows, rows * 0 + 1]) * STEPS).astype(np.uint16)


def seeded_rpc():
    rng = np.random.default_rng(5)
    terms = rng.normal(0, 0.004, (4, 20)).round(12)
    terms[0, 2], terms[1, 0], terms[2, 1], terms[3, 0] = -1, 1, 1, 1
    return RPC(
        height_off=0, height_scale=500, lat_off=45, lat_scale=0.01, long_off=15, long_scale=0.02,
        line_off=47.25, line_scale=50, samp_off=81.5, samp_scale=90,
        line_num_coeff=terms[0].tolist(), line_den_coeff=terms[1].tolist(),
        samp_num_coeff=terms[2].tolist(), samp_den_coeff=terms[3].tolist(),
    )  # fmt: skip


POINTS = [
    GroundControlPoint(row, column, *(ROTATED * (column, row)), z=7)
    for column, row in [(0, 0), (150.25, 3), (8, 90.5), (160, 96)]
]
PLACES = {
    "north-up": {"crs": UTM, "transform": NORTH_UP},
    "rotated": {"crs": CRS.from_epsg(4326), "transform": Affine.scale(1e-5) * ROTATED},
    "points": {"crs": UTM, "gcps": POINTS},
    "rpc": {"crs": CRS.from_epsg(4326), "rpcs": seeded_rpc()},
}


def write(path, is_point=False, **profile):
    driver = "PNG" if path.suffix == ".png" else "GTiff"
    shape = {"width": WIDTH, "height": HEIGHT, "count": 3, "dtype": "uint16"}
    with rasterio.open(path, "w", driver=driver, photometric="RGB", **shape, **profile) as out:
        out.write(coordinates())
        if is_point:
            out.update_tags(AREA_OR_POINT="Point")
    return path


def write_world_file(path, transform):
    x, y = transform * (0.5, 0.5)
    numbers = transform.a, transform.d, transform.b, transform.e, x, y
    path.write_text("".join(f"{number!r}\n" for number in numbers))


@pytest.fixture(scope="module")
def seeded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeded")
    for name, place in PLACES.items():
        write(folder / f"{name}.tif", tiled=True, blockxsize=32, blockysize=32, **place)
        write(folder / f"{name}-centred.tif", is_point=True, **place)
        write(folder / f"{name}-sidecar.png", **place)
    for name, option in [("rpb", "RPB"), ("text", "RPCTXT")]:
        write(folder / f"{name}.tif", rpcs=seeded_rpc(), profile="BASELINE", **{option: "YES"})
        (folder / f"{name}.tif.aux.xml").unlink(missing_ok=True)
    write(folder / "big-endian.tif", endianness="BIG", bigtiff="YES", **PLACES["rotated"])
    for image, world in [("a.tif", "a.tfw"), ("b.png", "b.PGW"), ("c.tif", "c.wld")]:
        write(folder / image)
        write_world_file(folder / world, ROTATED)
    return sorted([*folder.glob("*.tif"), *folder.glob("*.png")])


def transformer_of(image):
    if image.gcps[0]:
        return GCPTransformer(image.gcps[0])
    if image.rpcs:
        return RPCTransformer(image.rpcs, RPC_PIXEL_ERROR_THRESHOLD=1e-5)
    assert not image.transform.is_identity
    return AffineTransformer(image.transform)


def check_place(source, result, tolerance=1e-3, margin=0):
    """The place that a pixel's value had in the input must be that pixel's place in the result."""
    with rasterio.open(source) as before, rasterio.open(result) as after:
        assert (after.gcps[1] or after.crs) == (before.gcps[1] or before.crs), result
        assert [point.z for point in after.gcps[0]] == [point.z for point in before.gcps[0]]
        is_point = [image.tags().get("AREA_OR_POINT") == "Point" for image in (before, after)]
        assert is_point[0] == is_point[1], result
        rows, columns = np.meshgrid(
            *(np.linspace(margin, side - 1 - margin, 4).astype(int) for side in after.shape)
        )
        rows, columns = rows.ravel(), columns.ravel()
        old_columns, old_rows = after.read([1, 2])[:, rows, columns] / STEPS
        with transformer_of(before) as old, transformer_of(after) as new:
            found = new.rowcol(*old.xy(old_rows, old_columns, offset="ul"), op=float)
    assert np.abs(np.array(found) - 0.5 - [rows, columns]).max() < tolerance, result


TURNS = ["transpose", "transverse", "flip-h", "flip-v", "rot90", "rot180", "rot270"]
EXACT, BLENDED = {}, {"tolerance": 0.04, "margin": 3}
OPERATIONS = [
    ("convert", EXACT),
    ("crop --rect 13,7,50,40", EXACT),
    ("crop --grid 90x60", EXACT),
    *((f"transpose --mode {mode}", EXACT) for mode in TURNS),
    ("resize --size 80x24 --filter bilinear", BLENDED),
    ("resize --size 250x131 --filter bilinear", BLENDED),
    ("resize --cover 48x48 --filter bilinear", BLENDED),
    ("pyramid --levels 2", BLENDED),
    (
        "crop --rect 10,6,120,80 --then transpose --mode rot90"
        " --then resize --size 40x30 --filter bilinear",
        BLENDED,
    ),
]


@pytest.mark.parametrize("way", ["tif", "png", "strips"])
@pytest.mark.parametrize(("words", "limits"), OPERATIONS, ids=[words for words, _ in OPERATIONS])
def test_each_pixel_stays_where_it_was(tool, seeded, monkeypatch, words, limits, way):
    command, *arguments = words.split()
    if way == "strips":
        if command == "transpose":
            pytest.skip("it needs the whole image")
        monkeypatch.setenv("NCVTOOL_STRIP_ROWS", "16")
    written = tool.outputs(command, seeded, *arguments, format="png" if way == "png" else "tif")
    for source, results in zip(seeded, written, strict=True):
        assert results
        for result in results:
            check_place(source, result, **limits)


def test_a_cog_and_its_overviews_stay_where_they_were(tool, seeded):
    for source in seeded:
        tool.run("pyramid", source, "--layout", "cog", "--tile", 32, "-o", "cog.tif")
        check_place(source, tool.folder / "cog.tif")
        tool.run("convert", "cog.tif", "--page", 1, "-o", "half.tif")
        check_place(source, tool.folder / "half.tif", **BLENDED)


def numbers_of(path):
    with rasterio.open(path) as image:
        points = [(p.row, p.col, p.x, p.y, p.z) for p in image.gcps[0]]
        rpc = image.rpcs and {**image.rpcs.to_dict(), "err_bias": 0, "err_rand": 0}
        return tuple(image.transform), points, rpc


@pytest.mark.parametrize("format", ["tif", "png"])
def test_numbers_stay_exact_while_no_pixel_moves(tool, seeded, format):
    written = tool.outputs("convert", seeded, format=format)
    for source, (result,) in zip(seeded, written, strict=True):
        assert numbers_of(result) == numbers_of(source), source


@pytest.mark.parametrize("orientation", range(2, 9))
def test_the_place_turns_with_an_orientation_tag(tool, orientation):
    pixels = np.moveaxis(coordinates(), 0, 2)
    source = tool.folder / "in.tif"
    tifffile.imwrite(source, pixels, photometric="rgb", extratags=[(274, 3, 1, orientation)])
    write_world_file(tool.folder / "in.tfw", ROTATED)
    tool.run("convert", source, "-o", "out.tif")
    assert not np.array_equal(tifffile.imread(tool.folder / "out.tif"), pixels)
    check_place(source, tool.folder / "out.tif")


@pytest.mark.parametrize("extension", ["tif", "png", "jpg", "bmp", "gif"])
@pytest.mark.parametrize("has_aux_xml", [False, True])
def test_sidecars_have_the_priority_that_gdal_gives_them(tool, extension, has_aux_xml):
    source = tool.folder / f"in.{extension}"
    Image.new("L", (8, 8)).save(source)
    if has_aux_xml:
        xml = "<PAMDataset><GeoTransform>9, 2, 0, 9, 0, -2</GeoTransform></PAMDataset>"
        (tool.folder / f"in.{extension}.aux.xml").write_text(xml)
    for x, ending in enumerate(["wld", f"{extension}w", f"{extension[0]}{extension[-1]}w"]):
        write_world_file(tool.folder / f"in.{ending}", Affine(1, 0, 100 + x, 0, -1, 0))
        tool.run("convert", source, "-o", "out.tif")
        assert numbers_of(tool.folder / "out.tif") == numbers_of(source)


def test_a_tiffs_own_place_beats_a_world_file_but_not_aux_xml(tool):
    source = write(tool.folder / "in.tif", **PLACES["north-up"])
    write_world_file(tool.folder / "in.tfw", ROTATED)
    points = write(tool.folder / "points.png", **PLACES["points"]).with_suffix(".png.aux.xml")
    transform = "<PAMDataset><GeoTransform>9, 2, 0, 9, 0, -2</GeoTransform></PAMDataset>"
    for xml in ["<PAMDataset/>", transform, points.read_text()]:
        (tool.folder / "in.tif.aux.xml").write_text(xml)
        tool.run("convert", source, "-o", "out.tif")
        assert numbers_of(tool.folder / "out.tif") == numbers_of(source)


OWN_CRSS = [
    "+proj=tmerc +lat_0=1 +lon_0=14 +k=0.999 +x_0=100 +y_0=200 +datum=WGS84",
    "+proj=tmerc +lat_0=1 +lon_0=14 +k=0.999 +x_0=3000 +y_0=200 +datum=NAD83 +units=us-ft",
    "+proj=utm +zone=33 +south +ellps=intl +towgs84=-87,-98,-121",
    "+proj=merc +lon_0=3 +k=0.99 +ellps=GRS80",
    "+proj=merc +lon_0=3 +lat_ts=20 +ellps=bessel",
    "+proj=lcc +lat_0=40 +lon_0=10 +lat_1=35 +lat_2=55 +x_0=7 +y_0=9 +datum=NAD27 +units=ft",
    "+proj=lcc +lat_0=40 +lat_1=40 +lon_0=10 +k_0=0.99 +ellps=krass",
    "+proj=aea +lat_0=23 +lon_0=9 +lat_1=29.5 +lat_2=45.5 +x_0=5 +datum=NAD83",
    "+proj=eqdc +lat_0=23 +lon_0=9 +lat_1=29.5 +lat_2=45.5 +ellps=GRS80",
    "+proj=stere +lat_0=90 +lat_ts=71 +lon_0=-30 +datum=WGS84",
    "+proj=stere +lat_0=-90 +k=0.99 +lon_0=12 +datum=WGS84",
    "+proj=sinu +lon_0=2 +R=6371007.181",
    "+proj=eqc +lat_ts=30 +lon_0=4 +a=6378000 +b=6356000",
    "+proj=cea +lat_ts=30 +lon_0=4 +datum=WGS84",
    "+proj=robin +lon_0=4 +datum=WGS84",
    "+proj=mill +lon_0=4 +R=6371000",
    "+proj=eck4 +lon_0=5 +ellps=GRS80",
    "+proj=longlat +ellps=bessel +towgs84=598.1,73.7,418.2,0.202,0.045,-2.455,6.7",
    *(
        f"+proj={name} +lat_0=48 +lon_0=11 +x_0=40 +y_0=50 +ellps=GRS80"
        for name in ["laea", "aeqd", "stere", "sterea", "cass", "gnom", "ortho", "poly"]
    ),
]


def projected(path):
    with rasterio.open(path) as image:
        return Transformer.from_crs(4326, image.crs.to_wkt(), always_xy=True).transform(13, 47)


def test_a_crs_without_a_code_goes_into_a_sidecar_and_back(tool):
    sources = [
        write(tool.folder / f"{index}.tif", crs=CRS.from_string(text), transform=NORTH_UP)
        for index, text in enumerate(OWN_CRSS)
    ]
    pngs = [path for (path,) in tool.outputs("convert", sources, format="png")]
    tiffs = [path for (path,) in tool.outputs("convert", pngs, format="tif")]
    for text, source, png, tiff in zip(OWN_CRSS, sources, pngs, tiffs, strict=True):
        assert not tiff.with_suffix(".tif.aux.xml").exists()
        for result in png, tiff:
            assert projected(result) == pytest.approx(projected(source), abs=1e-6), text


def test_a_crs_that_a_sidecar_cannot_state_earns_a_warning(tool):
    crs = CRS.from_string("+proj=omerc +lat_0=4 +lonc=115 +alpha=53 +gamma=50 +ellps=GRS80")
    source = write(tool.folder / "in.tif", crs=crs, transform=NORTH_UP)
    assert "cannot be stated" in tool.run("convert", source, "-o", "out.png").stderr
    with rasterio.open(tool.folder / "out.png") as result:
        assert (result.crs, result.transform) == (None, NORTH_UP)


def test_a_tiff_keeps_such_a_crs_beside_a_sidecar_for_its_classes(tool):
    crs = CRS.from_string("+proj=omerc +lat_0=4 +lonc=115 +alpha=53 +gamma=50 +ellps=GRS80")
    source = write(tool.folder / "in.tif", crs=crs, transform=NORTH_UP)
    (tool.folder / "in.tif.aux.xml").write_text(
        '<PAMDataset><PAMRasterBand band="1"><CategoryNames><Category>sea</Category>'
        "</CategoryNames></PAMRasterBand></PAMDataset>"
    )
    assert not tool.run("convert", source, "-o", "out.tif").stderr
    assert "sea" in (tool.folder / "out.tif.aux.xml").read_text()
    assert projected(tool.folder / "out.tif") == projected(source)


@pytest.mark.parametrize(
    "text",
    [
        "EPSG:32633",
        "EPSG:4326",
        "EPSG:4258",
        "+proj=utm +zone=12 +ellps=GRS80",
        UTM.to_wkt(version="WKT2_2019"),
        CRS.from_string("EPSG:32633+5773").to_wkt(),
        CRS.from_string("ESRI:54009").to_wkt(),
    ],
    ids=range(7),
)
def test_a_tiff_gets_a_sidecars_crs_in_any_spelling(tool, text):
    source = write(tool.folder / "in.png")
    xml = f"<PAMDataset><SRS>{text}</SRS><GeoTransform>9,2,0,9,0,-2</GeoTransform></PAMDataset>"
    (tool.folder / "in.png.aux.xml").write_text(xml)
    tool.run("convert", source, "-o", "out.tif")
    with rasterio.open(tool.folder / "out.tif") as result:
        assert result.crs == CRS.from_user_input(text)


def test_a_prj_file_gives_a_world_file_its_crs(tool):
    write(tool.folder / "in.png")
    write_world_file(tool.folder / "in.pgw", NORTH_UP)
    (tool.folder / "in.prj").write_text(UTM.to_wkt(version="WKT1_ESRI"))
    tool.run("convert", "in.png", "-o", "out.tif")
    with rasterio.open(tool.folder / "out.tif") as result:
        assert result.crs.to_epsg() == 32633


@pytest.mark.parametrize(
    "around",
    [
        "{}",
        '<PAMDataset><Metadata domain="xml:ESRI" format="xml">{}</Metadata></PAMDataset>',
        '<PAMDataset><Metadata domain="xml:ESRI" format="xml">{}</Metadata>'
        "<SRS>EPSG:4326</SRS></PAMDataset>",
    ],
)
def test_the_crs_that_arcgis_puts_in_a_sidecar_is_kept(tool, around):
    write(tool.folder / "in.png")
    write_world_file(tool.folder / "in.pgw", NORTH_UP)
    wkt = UTM.to_wkt(version="WKT1_ESRI")
    place = f"<GeodataXform><SpatialReference><WKT>{wkt}</WKT></SpatialReference></GeodataXform>"
    (tool.folder / "in.png.aux.xml").write_text(around.format(place))
    for name in "out.tif", "out.png":
        assert not tool.run("convert", "in.png", "-o", name).stderr
    for name in "in.png", "out.tif", "out.png":
        with rasterio.open(tool.folder / name) as image:
            assert (image.crs.to_epsg(), image.transform) == (32633, NORTH_UP)


@pytest.mark.parametrize("version", ["WKT1_ESRI", "WKT1_GDAL", "WKT2_2019"])
@pytest.mark.parametrize("name", ["out.tif", "out.png"])
def test_a_vertical_crs_is_kept_in_every_kind_of_wkt(tool, version, name):
    write(tool.folder / "in.png")
    write_world_file(tool.folder / "in.pgw", NORTH_UP)
    wkt = CRS.from_epsg(7415).to_wkt(version=version)
    (tool.folder / "in.png.aux.xml").write_text(f"<PAMDataset><SRS>{wkt}</SRS></PAMDataset>")
    assert not tool.run("convert", "in.png", "-o", name).stderr
    for path in "in.png", name:
        with rasterio.open(tool.folder / path) as image:
            assert image.crs.to_epsg() == 7415


def test_a_transform_in_a_sidecar_overrules_the_points_of_arcgis(tool):
    write(tool.folder / "in.png")
    pair = "<Double>1</Double><Double>2</Double>"
    (tool.folder / "in.png.aux.xml").write_text(
        '<PAMDataset><Metadata domain="xml:ESRI" format="xml"><GeodataXform>'
        f"<SourceGCPs>{pair}</SourceGCPs><TargetGCPs>{pair}</TargetGCPs></GeodataXform></Metadata>"
        "<GeoTransform>9, 2, 0, 9, 0, -2</GeoTransform></PAMDataset>"
    )
    tool.run("convert", "in.png", "-o", "out.tif")
    for name in "in.png", "out.tif":
        with rasterio.open(tool.folder / name) as image:
            assert (image.transform, image.gcps[0]) == (Affine(2, 0, 9, 0, -2, 9), [])


def test_no_sidecar_is_stale_after_an_edit_in_place(tool, seeded):
    for path in seeded[0].parent.iterdir():
        (tool.folder / path.name).write_bytes(path.read_bytes())
    names = [path.name for path in seeded]
    tool.run("transpose", *names, "--mode", "rot90", "--force", "-o", "{stem}.{ext}")
    for source in seeded:
        check_place(source, tool.folder / source.name)


@pytest.mark.parametrize(
    ("name", "world"),
    [
        ("MAP.PNG", "map.pgw"),
        ("map.png", "MAP.PGW"),
        ("Map.png", "map.wld"),
        ("Map.png", "MAP.WLD"),
    ],
)
def test_a_world_file_whose_name_is_in_another_case_is_read_and_rewritten(tool, name, world):
    pixels = np.random.default_rng(0).integers(0, 256, (4, 6), np.uint8)
    Image.fromarray(pixels).save(tool.folder / name)
    write_world_file(tool.folder / world, Affine(2, 0, 100, 0, -2, 900))
    with rasterio.open(tool.folder / name) as image:
        assert image.transform == Affine(2, 0, 100, 0, -2, 900)
    for result in "out.tif", name:
        tool.run("transpose", name, "--force", "-o", result)
        with rasterio.open(tool.folder / result) as image:
            assert image.transform == Affine(0, 2, 100, -2, 0, 900)


def test_a_world_file_belongs_to_the_image_that_is_spelt_like_it(tool):
    for name in "map.png", "MAP.png":
        Image.new("L", (6, 4)).save(tool.folder / name)
    write_world_file(tool.folder / "MAP.PGW", Affine(2, 0, 100, 0, -2, 900))
    before = (tool.folder / "MAP.PGW").read_bytes()
    tool.run("transpose", "map.png", "--force", "-o", "map.png")
    assert {path.name for path in tool.folder.iterdir()} == {"map.png", "MAP.png", "MAP.PGW"}
    assert (tool.folder / "MAP.PGW").read_bytes() == before


def test_a_result_does_not_take_another_images_world_file(tool):
    source = write(tool.folder / "a.tif")
    write_world_file(tool.folder / "a.wld", ROTATED)
    before = numbers_of(source)
    tool.run("crop", source, "--rect", "9,5,40,30", "-o", "a.png")
    assert numbers_of(source) == before
    check_place(source, tool.folder / "a.png")
