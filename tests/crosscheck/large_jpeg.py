"""A JPEG that is large enough to be read in strips, against Pillow."""

import io
import json

import numpy as np
import pytest
import tifffile
from PIL import Image

from tests.goldens.support import noise


def large_jpeg(mode="RGB", size=(4099, 4101), **options):
    """Noise, smooth colour, a flat area and fine stripes, which walks fall into step on or not."""
    pixels = np.array(Image.fromarray(noise(300, 200, 3, "u8")).resize(size))
    pixels[:700, 1000:] = noise(size[0] - 1000, 700, 3, "u8")
    pixels[1500:2500] = 90
    pixels[3000:3500, ::2], pixels[3000:3500, 1::2] = 0, 255
    file = io.BytesIO()
    Image.fromarray(pixels).convert(mode).save(file, "jpeg", **options)
    return file.getvalue()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"subsampling": "4:2:2", "optimize": True},
        {"subsampling": "4:4:4", "quality": 100},
        {"mode": "L", "quality": 20},
        {"restart_marker_rows": 1},
        {"restart_marker_blocks": 3},
        {"restart_marker_blocks": 30001},
        {"keep_rgb": True, "subsampling": "4:4:4"},
    ],
    ids=str,
)
def test_large_jpeg_in_strips_equals_pillow(tool, monkeypatch, options):
    monkeypatch.setenv("NCVTOOL_STRIP_ROWS", "500")
    (tool.folder / "in.jpg").write_bytes(large_jpeg(**options) + b"a trailer")
    arguments = ["--tiff-compression", "none", "--tile", 256, "--jobs", 3, "--max-memory", "100M"]
    assert not tool.run("pyramid", "in.jpg", "-o", "out.tif", *arguments).stderr
    assert np.array_equal(
        tifffile.imread(tool.folder / "out.tif", key=0), Image.open(tool.folder / "in.jpg")
    )


def test_huge_jpeg_read_whole_equals_pillow(tool):
    (tool.folder / "in.jpg").write_bytes(large_jpeg(size=(8200, 8191)))
    result = tool.apply("convert", tool.folder / "in.jpg", "--jobs", 3)
    assert np.array_equal(result, Image.open(tool.folder / "in.jpg"))


def test_damaged_large_jpeg_is_judged_as_when_it_is_read_whole(tool):
    good = large_jpeg()
    middle = len(good) * 3 // 4
    cases = [good[:-2], good[:middle], good[:-2] + bytes(9) + good[-2:], good[:-2] + good[-900:]]
    cases += [
        good[:middle] + damage + good[middle:] for damage in (b"\xff\0" * 9, b"\xff\xd3", b"1")
    ]
    for content in cases:
        (tool.folder / "in.jpg").write_bytes(content)
        whole, strips = (
            json.loads(
                tool.run(
                    *command, "in.jpg", "--json", "--tiff-compression", "none", status=None
                ).stdout
            )
            for command in (("convert", "-o", "whole.tif"), ("pyramid", "-o", "strips.tif"))
        )
        assert (strips["error"], strips["warnings"]) == (whole["error"], whole["warnings"])
        if whole["ok"]:
            assert np.array_equal(
                *(
                    tifffile.imread(tool.folder / name, key=0)
                    for name in ("whole.tif", "strips.tif")
                )
            )
