"""The rarer ways of stating a place, in GeoKeys and MapInfo's files, against GDAL and PROJ."""

import numpy as np
import pyproj
import pytest
import rasterio
import tifffile
from PIL import Image
from rasterio import Affine

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

PIXELS = np.arange(48 * 64, dtype=np.uint8).reshape(48, 64)
MODEL, CITATION, PROJECTED, UNIT, VERTICAL, VERTICAL_UNIT = 1024, 1026, 3072, 3076, 4096, 4099
METRE, FOOT, US_FOOT = 9001, 9002, 9003


def with_keys(path, keys, minor_version=0):
    shorts = [1, 1, minor_version, len(keys)]
    for key, value in sorted(keys.items()):
        shorts += [key, 34737, len(value) + 1, 0] if key == CITATION else [key, 0, 1, value]
    tags = [
        (33550, "d", 3, (2, 2, 0)),
        (33922, "d", 6, (0, 0, 0, 1000, 2000, 0)),
        (34735, "H", len(shorts), shorts),
        (34737, "s", 0, keys.get(CITATION, "") + "|"),
    ]
    tifffile.imwrite(path, PIXELS[:2, :2], extratags=tags)
    return path


def crs_of(path):
    with rasterio.open(path) as image:
        return pyproj.CRS((image.crs or image.gcps[1]).to_wkt())


def projected(crs, point):
    return pyproj.Transformer.from_crs(crs.geodetic_crs, crs, always_xy=True).transform(*point)


def in_sidecars(tool, keys):
    sources = [with_keys(tool.folder / f"{index}.tif", own) for index, own in enumerate(keys)]
    results = tool.outputs("convert", sources, format="png")
    return [(source, result) for source, (result,) in zip(sources, results, strict=True)]


def test_a_key_overrules_the_unit_of_its_code(tool):
    cases = [(26943, US_FOOT), (2227, METRE), (2227, US_FOOT), (32610, FOOT), (32610, METRE)]
    keys = [{MODEL: 1, PROJECTED: code, UNIT: unit} for code, unit in cases]
    for source, result in in_sidecars(tool, keys):
        old, new = (projected(crs_of(path), (-121, 37)) for path in (source, result))
        assert new == pytest.approx(old, abs=1e-3)


def test_a_crs_that_no_sidecar_can_state_makes_tiff_the_default(tool):
    keys = {MODEL: 1, PROJECTED: 26943, UNIT: US_FOOT, VERTICAL: 5703}
    source = with_keys(tool.folder / "in.tif", keys, minor_version=1)
    assert not tool.run("transpose", source).stderr
    assert crs_of(source).is_compound
    assert crs_of(tool.folder / "in_transpose.tif") == crs_of(source)


def test_a_key_that_repeats_the_unit_leaves_the_code(tool):
    known = pyproj.database.query_crs_info("EPSG", "PROJECTED_CRS", allow_deprecated=True)
    codes = sorted(int(info.code) for info in known if int(info.code) < 10600)[::7]
    units = [int(pyproj.CRS(code).axis_info[0].unit_code) for code in codes]
    keys = [{MODEL: 1, PROJECTED: c, UNIT: unit} for c, unit in zip(codes, units, strict=True)]
    for code, (_, result) in zip(codes, in_sidecars(tool, keys), strict=True):
        assert f">EPSG:{code}<" in result.with_suffix(".png.aux.xml").read_text()


def test_a_local_crs_goes_into_a_sidecar_and_back(tool):
    keys = [{CITATION: "Site", UNIT: FOOT}, {MODEL: 32767, CITATION: "Pit", UNIT: METRE}]
    for source, result in in_sidecars(tool, keys):
        tool.run("convert", result, "-o", "back.tif")
        old, *new = (crs_of(path) for path in (source, result, tool.folder / "back.tif"))
        for crs in new:
            assert (crs.is_engineering, crs.name) == (True, old.name)
            assert crs.axis_info[0].unit_name == old.axis_info[0].unit_name


def test_a_band_has_the_unit_of_its_vertical_crs(tool):
    heights = [{VERTICAL: 5773}, {VERTICAL: 6360}, {VERTICAL: 32767, VERTICAL_UNIT: FOOT}]
    keys = [{MODEL: 1, PROJECTED: 32633} | own for own in heights]
    for source, result in in_sidecars(tool, keys):
        with rasterio.open(source) as old, rasterio.open(result) as new:
            assert new.units == old.units != (None,)


def test_an_overview_has_the_place_in_its_pictures_world_file(tool):
    with rasterio.open(tool.folder / "in.tif", "w", "GTiff", 63, 48, 1, dtype="uint8") as image:
        image.build_overviews([2, 4])
    (tool.folder / "in.tfw").write_text("2\n0.1\n0.2\n-3\n1000\n2000\n")
    tool.run("convert", "in.tif", "--page=2", "-o", "out.tif")
    with (
        rasterio.open(tool.folder / "in.tif") as old,
        rasterio.open(tool.folder / "out.tif") as new,
    ):
        assert new.shape == (12, 16)
        for x, y in (0, 0), (1, 0), (0, 1):
            corner = old.transform @ (63 * x, 48 * y)
            assert new.transform @ (16 * x, 12 * y) == pytest.approx(corner, abs=1e-9)


CORNERS = [(0, 0), (64, 0), (60, 48), (0, 45)]
TURNED = Affine(0.01, 0.002, 14, 0.001, -0.02, 48)
# GDAL gives these datums MapInfo's names, and not EPSG's.
DATUM_NAMES = {
    "GDA94": "Geocentric Datum of Australia 1994",
    "GRS_80": "Not specified (based on GRS 1980 ellipsoid)",
    "NZGD2000": "New Zealand Geodetic Datum 2000",
    "DHDN_Potsdam_Rauenberg": "Deutsches Hauptdreiecksnetz",
}


def write_table(path, points, crs, units="m"):
    lines = ",\n".join(
        f'  ({x!r},{y!r}) ({column},{row}) Label "Pt {index}"'
        for index, ((x, y), (column, row)) in enumerate(zip(points, CORNERS, strict=False))
    )
    head = '!table\n!version 300\n!charset WindowsLatin1\n\nDefinition Table\n  File "in.tif"\n'
    text = f'{head}  Type "RASTER"\n{lines}\n  CoordSys {crs}\n  Units "{units}"\n'
    path.write_text(text, newline="\r\n")


@pytest.mark.parametrize(
    "crs, units",
    [
        *(
            (f"Earth Projection 1, {n}", "degree")
            for n in (12, 13, 28, 33, 62, 74, 79, 103, 104, 115, 116, 117)
        ),
        ('Earth Projection 8, 1000, "m", 15, 0, 1, 5500000, 0', "m"),
        ('Earth Projection 8, 1001, "m", 15, 1, 0.9996, 500000, 7 Bounds (0, 0) (9, 9)', "m"),
        ('Earth Projection 8, 104, "m", 15, 0, 0.9996, 500000, 0', "degree"),
        ('Earth Projection 3, 74, "survey ft", 12, 40, 45, 50, 2000, 500', "survey ft"),
        ('Earth Projection 9, 116, "km", 12, 40, 45, 50, 2, 5', "km"),
        *((f'Earth Projection 3, {n}, "m", 12, 40, 45, 50, 7, 6', "m") for n in (12, 13, 33)),
        ('Earth Projection 10, 104, "m", 3', "m"),
        ('Earth Projection 10, 157, "m", 0', "m"),
    ],
)
def test_a_mapinfo_table_gives_the_place(tool, crs, units):
    Image.fromarray(PIXELS).save(source := tool.folder / "in.tif")
    write_table(tool.folder / "in.tab", [TURNED @ corner for corner in CORNERS], crs, units)
    old = crs_of(source)
    for name in "out.tif", "out.png":
        assert not tool.run("crop", source, "--rect=5,7,9,9", "-o", name).stderr
        with rasterio.open(source) as image, rasterio.open(tool.folder / name) as result:
            assert result.transform.almost_equals(image.transform @ Affine.translation(5, 7), 1e-9)
        new = crs_of(tool.folder / name)
        assert new.is_projected == old.is_projected
        assert new.datum.name == DATUM_NAMES.get(old.datum.name, old.datum.name)
        assert projected(new, (13, 47)) == pytest.approx(projected(old, (13, 47)), abs=1e-4)


@pytest.mark.parametrize("extension", ["tif", "jpg"])
def test_points_that_fit_no_transform_stay_points(tool, extension):
    Image.fromarray(PIXELS).save(source := tool.folder / f"in.{extension}")
    write_table(tool.folder / "in.TAB", [(0, 9), (9, 9), (12, 0), (0, 0)], 'NonEarth Units "ft"')
    tool.run("convert", source, "-o", "out.tif")
    with rasterio.open(source) as old, rasterio.open(tool.folder / "out.tif") as new:
        points = [[(p.col, p.row, p.x, p.y) for p in image.gcps[0]] for image in (old, new)]
        assert points[1] == points[0] != []
    assert crs_of(tool.folder / "out.tif").axis_info[0].unit_name == "foot"


def test_a_table_does_not_outlast_the_pixels_that_it_placed(tool):
    Image.fromarray(PIXELS).save(source := tool.folder / "in.tif")
    write_table(tool.folder / "in.tab", [TURNED @ at for at in CORNERS], "Earth Projection 1, 104")
    assert "in.tab is removed" in tool.run("transpose", source, "-o", source, "--force").stderr
    assert not (tool.folder / "in.tab").exists()
    with rasterio.open(source) as image:
        assert image.transform @ (7, 5) == pytest.approx(TURNED @ (5, 7))


def test_a_table_brings_its_crs_with_its_place(tool):
    options = {"width": 64, "height": 48, "count": 1, "dtype": "uint8", "crs": "EPSG:32633"}
    rasterio.open(source := tool.folder / "in.tif", "w", **options).close()
    write_table(tool.folder / "in.tab", [TURNED @ at for at in CORNERS], "Earth Projection 1, 104")
    tool.run("convert", source, "-o", "out.tif")
    for path in source, tool.folder / "out.tif":
        assert crs_of(path).is_geographic


def test_other_tables_are_ignored_and_flaws_are_named(tool):
    Image.fromarray(PIXELS).save(tool.folder / "in.tif")
    table, command = tool.folder / "in.tab", ["convert", "in.tif", "-o", "out.tif"]
    for text in "", "a\tb\n" * 40000, '!table\nDefinition Table\n  Type NATIVE Charset "x"\n':
        table.write_text(text)
        assert not tool.run(*command).stderr
    write_table(
        table, [TURNED @ at for at in CORNERS], 'Earth Projection 25, 104, "m", 7, 46, 0, 0'
    )
    assert "would lose its CRS" in tool.run(*command, status=1).stderr
    table.write_text(table.read_text().replace("(64,0)", "(64,)"))
    assert "in.tab:9" in tool.run(*command, status=1).stderr
