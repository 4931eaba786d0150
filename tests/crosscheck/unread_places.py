"""No result silently lacks a place that its input states in a way that ncvtool cannot read."""

import json
import tarfile

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import tifffile
from PIL import Image

PIXELS = np.random.default_rng(0).integers(0, 256, (48, 64), np.uint8)
NORTH_UP = rasterio.Affine(2, 0, 5e5, 0, -2, 5e6)
WORLD_FILE = "2\n0\n0\n-2\n1001\n4999\n"


def tiff_with(folder, sidecars):
    tifffile.imwrite(folder / "in.tif", PIXELS)
    for name, text in sidecars.items():
        (folder / name).write_text(text)
    return "in.tif"


def swiss_table(folder):
    table = (
        '!table\n!version 300\n\nDefinition Table\n  File "in.tif"\n  Type "RASTER"\n'
        '  (0,96) (0,0) Label "a",\n  (128,96) (64,0) Label "b",\n  (0,0) (0,48) Label "c"\n'
        '  CoordSys Earth Projection 25, 104, "m", 7, 46, 0, 0\n  Units "m"\n'
    )
    return tiff_with(folder, {"in.tab": table})


def arcinfo_prj(folder):
    prj = "Projection UTM\nZone 10\nDatum NAD83\nUnits METERS\n"
    return tiff_with(folder, {"in.tfw": WORLD_FILE, "in.prj": prj})


def arcgis_points(folder):
    def doubles(*numbers):
        return "".join(f"<Double>{number}</Double>" for number in numbers)

    xml = (
        '<PAMDataset><Metadata domain="xml:ESRI" format="xml"><GeodataXform>'
        f"<SourceGCPs>{doubles(0, 0, 64, 0, 0, -48)}</SourceGCPs>"
        f"<TargetGCPs>{doubles(10, 90, 70, 95, 15, 40)}</TargetGCPs>"
        "</GeodataXform></Metadata></PAMDataset>"
    )
    return tiff_with(folder, {"in.tif.aux.xml": xml})


def arcgis_polynomial(folder):
    terms = "<Double>9</Double>" * 3
    xml = f"<GeodataXform><CoeffX>{terms}</CoeffX><CoeffY>{terms}</CoeffY></GeodataXform>"
    return tiff_with(folder, {"in.tif.aux.xml": xml})


def arcgis_other_warp(folder):
    xml = (
        "<GeodataXform><XformArray><GeodataXform><Coefficients><Double>9</Double></Coefficients>"
        "</GeodataXform></XformArray></GeodataXform>"
    )
    return tiff_with(folder, {"in.tif.aux.xml": xml})


def arcgis_code(folder):
    xml = "<GeodataXform><SpatialReference><WKID>102003</WKID></SpatialReference></GeodataXform>"
    return tiff_with(folder, {"in.tfw": WORLD_FILE, "in.tif.aux.xml": xml})


def write_gml(folder, transform):
    options = {"driver": "JP2OpenJPEG", "reversible": "YES", "quality": "100", "geojp2": "NO"}
    place = {"crs": "EPSG:32633", "transform": transform}
    with rasterio.Env(GDAL_PAM_ENABLED="NO"):
        with rasterio.open(
            folder / "in.jp2", "w", width=64, height=48, count=1, dtype="uint8", **options, **place
        ) as written:
            written.write(PIXELS, 1)
    return "in.jp2"


def turned_gml(folder):
    return write_gml(folder, rasterio.Affine(2, 1, 5e5, 1, -2, 5e6))


def turned_gml_with_sidecars(folder):
    name = turned_gml(folder)
    (folder / "in.jp2.aux.xml").write_text("<PAMDataset><SRS>EPSG:32633</SRS></PAMDataset>")
    (folder / "in.j2w").write_text(WORLD_FILE)
    return name


def erdas_aux(folder, **stated):
    tifffile.imwrite(folder / "in.tif", PIXELS)
    options = {"width": 64, "height": 48, "count": 1, "dtype": "uint8", "driver": "HFA"}
    options |= {"aux": "YES", "dependent_file": "in.tif"} | stated
    rasterio.open(folder / "in.aux", "w", **options).close()
    return "in.tif"


def place_in_erdas_aux(folder):
    return erdas_aux(folder, crs="EPSG:32633", transform=NORTH_UP)


def crs_in_erdas_aux(folder):
    (folder / "in.tfw").write_text(WORLD_FILE)
    return erdas_aux(folder, crs="EPSG:32633")


def other_place_in_erdas_aux(folder):
    (folder / "in.tfw").write_text("2\n0\n0\n-2\n500005\n4999999\n")
    return erdas_aux(folder, transform=NORTH_UP)


def erdas_aux_behind_another_file(folder):
    name = place_in_erdas_aux(folder)
    (folder / "in.aux").rename(folder / "in.tif.aux")
    (folder / "in.aux").write_text("\\relax\n")
    return name


def crs_in_erdas_aux_beside_a_citation(folder):
    name = crs_in_erdas_aux(folder)
    keys = (34735, "H", 8, (1, 1, 0, 1, 1026, 34737, 8, 0), True)
    tifffile.imwrite(folder / name, PIXELS, extratags=[keys, (34737, "s", 0, "Unknown|", True)])
    return name


def crs_in_erdas_aux_beside_a_prj(folder):
    (folder / "in.prj").write_text(rasterio.CRS.from_epsg(32610).to_wkt())
    return crs_in_erdas_aux(folder)


def erdas_aux_of_a_converted_image(folder):
    return erdas_aux(folder, transform=NORTH_UP, dependent_file="old.sid")


def nodata_in_erdas_aux(folder):
    return erdas_aux(folder, nodata=7)


def colours_in_erdas_aux(folder):
    name = erdas_aux(folder)
    with rasterio.open(folder / "in.aux", "r+") as aux:
        aux.write_colormap(1, {index: (index, 0, 9, 255) for index in range(256)})
    return name


def world_file_in_mixed_case(folder):
    return tiff_with(folder, {"In.tfw": WORLD_FILE})


def too_many_items(folder):
    items = "".join(f'<Item name="k{number}">1</Item>' for number in range(65537))
    tag = (42112, "s", 0, f"<GDALMetadata>{items}</GDALMetadata>", True)
    tifffile.imwrite(folder / "in.tif", PIXELS, extratags=[tag])
    return "in.tif"


INPUTS = [
    swiss_table,
    arcinfo_prj,
    arcgis_points,
    arcgis_polynomial,
    arcgis_other_warp,
    arcgis_code,
    turned_gml,
    turned_gml_with_sidecars,
    place_in_erdas_aux,
    crs_in_erdas_aux,
    other_place_in_erdas_aux,
    erdas_aux_behind_another_file,
    crs_in_erdas_aux_beside_a_citation,
    crs_in_erdas_aux_beside_a_prj,
    erdas_aux_of_a_converted_image,
    nodata_in_erdas_aux,
    colours_in_erdas_aux,
    world_file_in_mixed_case,
    too_many_items,
]


@pytest.mark.parametrize("make", INPUTS)
def test_a_result_that_would_lose_the_place_is_refused(tool, make):
    name = make(tool.folder)
    before = {path: path.read_bytes() for path in tool.folder.iterdir()}
    for command in (
        "convert -o out.png",
        "convert --dry-run -o out.tif",
        "crop --grid 16 -o out.tar",
        "scan -o out.tif",
        "pyramid --layout cog -o out.tif",
        "transpose --format tif --force -o in.tif",
    ):
        assert "would lose" in tool.run(*command.split(), name, status=1).stderr
    assert {path: path.read_bytes() for path in tool.folder.iterdir()} == before


@pytest.mark.parametrize("make", INPUTS)
def test_jobs_that_need_no_place_still_run(tool, make):
    name = make(tool.folder)
    assert "would lose" in tool.run("info", "--check", name).stdout
    assert "would lose" in json.loads(tool.run("info", "--json", name).stdout)["refusal"]
    assert "would lose" in tool.run("pyramid", name, "--atlas", "-o", "atlas.png").stderr
    assert np.array_equal(np.asarray(Image.open(tool.folder / "atlas.png"))[:48, :64], PIXELS)
    assert "would lose" in tool.run("convert", name, "--stack", "-o", "stack.npy").stderr
    assert np.array_equal(np.load(tool.folder / "stack.npy").squeeze(), PIXELS)
    assert not tool.run("pyramid", name, "--format", "png", "-o", "out.dzi").stderr
    assert np.array_equal(Image.open(tool.folder / "out_files/6/0_0.png"), PIXELS)


@pytest.mark.parametrize("make", [swiss_table, turned_gml, place_in_erdas_aux, crs_in_erdas_aux])
def test_the_geotiff_that_the_message_advises_keeps_the_place(tool, make):
    def place(name):
        with rasterio.open(tool.folder / name) as image:
            return image.crs, image.transform

    name = make(tool.folder)
    rasterio.shutil.copy(tool.folder / name, tool.folder / "gdal.tif", driver="GTiff")
    assert not tool.run("convert", "gdal.tif", "-o", "out.tif").stderr
    assert place("out.tif")[0]
    assert place("out.tif") == place("gdal.tif")


def test_sidecars_that_state_no_place_refuse_nothing(tool):
    name = erdas_aux(tool.folder)
    for xml in (
        "<GeodataXform><SourceGCPs/><TargetGCPs/></GeodataXform>",
        "<PAMDataset><Metadata><CoeffX><Double>1</Double></CoeffX></Metadata></PAMDataset>",
    ):
        (tool.folder / "in.tif.aux.xml").write_text(xml)
        assert not tool.run("convert", name, "-o", "out.tif").stderr


def test_an_aux_file_that_repeats_the_place_refuses_only_a_move_in_place(tool):
    name = erdas_aux(tool.folder, transform=NORTH_UP)
    (tool.folder / "in.tfw").write_text("2\n0\n0\n-2\n500001\n4999999\n")
    assert "in.aux" in tool.run("transpose", name, "--force", "-o", name, status=1).stderr
    for result in "out.tif", name:
        tool.run("convert", name, "--force", "-o", result)
        with rasterio.open(tool.folder / result) as image:
            assert image.transform == NORTH_UP


def test_an_aux_file_that_states_nothing_allows_a_move_in_place(tool):
    name = erdas_aux(tool.folder)
    tool.run("transpose", name, "--force", "-o", name)
    assert np.array_equal(tifffile.imread(tool.folder / name), PIXELS.T)


def test_no_result_gets_the_overviews_of_an_aux_file(tool):
    tifffile.imwrite(tool.folder / "in.tif", PIXELS)
    with rasterio.Env(USE_RRD="YES", TIFF_USE_OVR="YES"):
        with rasterio.open(tool.folder / "in.tif", "r+") as image:
            image.build_overviews([2])
    assert "in.aux" in tool.run("transpose", "in.tif", "--force", "-o", "in.tif", status=1).stderr


def test_an_aux_file_concerns_only_the_image_that_it_names(tool):
    place_in_erdas_aux(tool.folder)
    Image.fromarray(PIXELS).save(tool.folder / "in.png")
    assert not tool.run("transpose", "in.png", "--force", "-o", "in.png").stderr
    refused = tool.run("convert", "in.png", "--force", "-o", "in.tif", status=1)
    assert "in.aux" in refused.stderr


def test_an_archives_world_file_in_another_case_is_read_or_is_an_error(tool):
    tifffile.imwrite(tool.folder / "in.tif", PIXELS)
    (tool.folder / "world").write_text(WORLD_FILE)
    for world, status in ("in.Tfw", 0), ("IN.TFW", 1):
        with tarfile.open(tool.folder / "in.tar", "w") as tar:
            tar.add(tool.folder / "in.tif", "in.tif")
            tar.add(tool.folder / "world", world)
        tool.run("convert", "in.tar", "--format", "tif", "-o", f"{status}/", status=status)
    with rasterio.open(next((tool.folder / "0").rglob("in.tif"))) as image:
        assert image.transform == rasterio.Affine(2, 0, 1000, 0, -2, 5000)


def test_an_aux_file_is_passed_on_only_if_it_is_not_a_rasters(tool):
    erdas_aux(tool.folder)
    (tool.folder / "in.tif.aux").write_text("This is a field of the sample.")
    with tarfile.open(tool.folder / "in.tar", "w") as tar:
        for name in "in.aux", "in.tif", "in.tif.aux":
            tar.add(tool.folder / name, name)
    tool.run("transpose", "in.tar", "--format", "tif", "-o", "out.tar")
    with tarfile.open(tool.folder / "out.tar") as tar:
        assert {"in.aux", "in.tif.aux"} & set(tar.getnames()) == {"in.tif.aux"}


def test_the_place_in_a_jpeg_2000_file_overrules_a_world_file(tool):
    name = write_gml(tool.folder, NORTH_UP)
    (tool.folder / "in.j2w").write_text(WORLD_FILE)
    tool.run("convert", name, "-o", "out.tif")
    for path in name, "out.tif":
        with rasterio.open(tool.folder / path) as image:
            assert image.transform == NORTH_UP
