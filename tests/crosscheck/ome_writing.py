"""Pyramidal OME-TIFFs against tifffile and the schema of ome-types."""

import json

import numpy as np
import ome_types
import pytest
import tifffile

from tests.crosscheck.tiles import levels_up
from tests.goldens.support import noise


def read_back(path):
    with tifffile.TiffFile(path) as file:
        assert file.is_ome
        (series,) = file.series
        pixels = ome_types.from_xml(file.ome_metadata, validate=True).images[0].pixels
        return series.axes, [level.asarray() for level in series.levels], pixels


@pytest.mark.parametrize("kind", ["u8", "s16", "u32", "f32", "f64"])
def test_channels_keep_their_names_levels_and_pixel_size(tool, kind):
    image = noise(150, 70, 5, kind)
    names = ["DAPI", 'a <b> & "c"', "CD8α", "four", "five"]
    sizes = {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5}
    tifffile.imwrite(
        tool.folder / "in.ome.tif",
        np.moveaxis(image, 2, 0),
        photometric="minisblack",
        metadata={"axes": "CYX", "Channel": {"Name": names}, **sizes},
    )
    command = ["pyramid", "in.ome.tif", "--tile=32", "--filter=nearest", "-o", "out.ome.tif"]
    tool.run(*command)
    axes, levels, pixels = read_back(tool.folder / "out.ome.tif")
    assert axes == "CYX"
    assert len(levels) == 4
    for index, level in enumerate(levels):
        expected = image[:: 2**index, :: 2**index]
        assert np.array_equal(np.moveaxis(level, 0, 2), expected, equal_nan=True)
    assert [channel.name for channel in pixels.channels] == names
    assert (pixels.physical_size_x, pixels.physical_size_y) == (0.25, 0.5)
    assert pixels.physical_size_x_unit.value == "µm"
    assert json.loads(tool.run(*command, "--skip-existing", "--json").stdout)["skipped"]


@pytest.mark.parametrize("channels, wanted_axes", [(1, "YX"), (3, "YXS")])
def test_a_picture_stays_together_and_has_no_made_up_pixel_size(tool, channels, wanted_axes):
    image = noise(150, 70, channels, "u8")
    tifffile.imwrite(tool.folder / "in.tif", image.squeeze(), resolution=(72, 72))
    tool.run("pyramid", "in.tif", "--tile=32", "-o", "out.OME.tiff")
    axes, levels, pixels = read_back(tool.folder / "out.OME.tiff")
    assert (axes, pixels.physical_size_x) == (wanted_axes, None)
    for level, expected in zip(levels, levels_up(image, 32), strict=True):
        assert np.array_equal(level, expected.squeeze())


def test_a_slide_keeps_its_pixel_size_and_none_of_its_header(tool, data):
    slide = data / "tiff/CMU-1-Small-Region.svs"
    tool.run("pyramid", slide, "--tiff-compression=jpeg", "-o", "out.ome.tif")
    axes, levels, pixels = read_back(tool.folder / "out.ome.tif")
    assert (axes, len(levels), pixels.physical_size_x) == ("YXS", 4, 0.499)
    assert np.abs(levels[0].astype(int) - tifffile.imread(slide)).mean() < 4
    assert b"ScanScope" not in (tool.folder / "out.ome.tif").read_bytes()


@pytest.mark.parametrize("compression", ["deflate", "lzw", "none"])
@pytest.mark.parametrize("output", ["out/", "out/in.ome.tif", "out/{stem}.{ext}"])
def test_any_result_with_the_name_is_an_ome_tiff(tool, output, compression):
    image = noise(700, 500, 3, "u16")
    names = ["DAPI", "CD3", "CD8"]
    tifffile.imwrite(
        tool.folder / "in.ome.tif",
        np.moveaxis(image, 2, 0),
        photometric="minisblack",
        metadata={
            "axes": "CYX",
            "Channel": {"Name": names},
            "PhysicalSizeX": 2,
            "PhysicalSizeY": 2,
        },
    )
    command = ["crop", "in.ome.tif", "--rect=3,5,600,450", f"--tiff-compression={compression}"]
    tool.run(*command, "-o", output)
    axes, (level,), pixels = read_back(tool.folder / "out/in.ome.tif")
    assert axes == "CYX"
    assert np.array_equal(np.moveaxis(level, 0, 2), image[5:455, 3:603])
    assert [channel.name for channel in pixels.channels] == names
    assert pixels.physical_size_x == 2
    again = tool.run(*command, "-o", output, "--skip-existing", "--json")
    assert json.loads(again.stdout)["skipped"]


@pytest.mark.parametrize("output", ["out/", "out/{stem}.{ext}"])
def test_each_pyramid_goes_by_the_name_that_its_input_gives_it(tool, output):
    image = noise(150, 70, 2, "u16")
    for name in ["a.ome.tif", "b.tif"]:
        tifffile.imwrite(tool.folder / name, image, planarconfig="contig", photometric="minisblack")
    tool.run("pyramid", "a.ome.tif", "b.tif", "--layout=cog", "--tile=32", "-o", output)
    axes, levels, _ = read_back(tool.folder / "out/a.ome.tif")
    assert (axes, len(levels)) == ("CYX", 4)
    assert np.array_equal(np.moveaxis(levels[0], 0, 2), image)
    with tifffile.TiffFile(tool.folder / "out/b.tif") as file:
        assert not file.is_ome
        assert np.array_equal(file.asarray(), image)


def test_only_the_name_makes_an_ome_tiff(tool):
    image = noise(150, 70, 3, "u8")
    tifffile.imwrite(tool.folder / "in.ome.tif", image)
    tool.run("convert", "in.ome.tif", "-o", "picture.ome.tiff")
    axes, (level,), _ = read_back(tool.folder / "picture.ome.tiff")
    assert axes == "YXS"
    assert np.array_equal(level, image)
    tool.run("convert", "in.ome.tif", "-o", "plain.tif")
    with tifffile.TiffFile(tool.folder / "plain.tif") as file:
        assert not file.is_ome
