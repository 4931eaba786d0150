"""JPEG files with a phone's trailer in place of their end marker, against Pillow."""

import io
import json
import struct

import numpy as np
import pytest
from PIL import Image

from tests.crosscheck.large_jpeg import large_jpeg
from tests.goldens.support import noise

VIDEO = b"\0\0\0\x18ftypmp42\0\0\0\0isommp42" + noise(4000, 1, 1, "u8").tobytes()


def jpeg(mode="RGB", size=(160, 144), is_flat=False, **options):
    pixels = noise(*size, 3, "u8") * (not is_flat)
    file = io.BytesIO()
    Image.fromarray(pixels).convert(mode).save(file, "jpeg", **options)
    return file.getvalue()


def samsung(name, payload):
    block = struct.pack("<2xHI", 0xA01, len(name)) + name + payload
    index = b"SEFH" + struct.pack("<II2xHII", 106, 1, 0xA01, len(block), len(block))
    return block + index + struct.pack("<I", len(index)) + b"SEFT"


TRAILERS = {
    "samsung": samsung(b"Image_UTC_Data", b"1500000000000"),
    "samsung with a marker": samsung(b"Panorama_Shot_Info", b"\1\xff\xd9\2"),
    "samsung with a video": samsung(b"MotionPhoto_Data", VIDEO),
    "video": VIDEO,
    "zeros and a video": bytes(700) + VIDEO,
    "zeros": bytes(5000),
    "ones": b"\xff" * 500,
    "gain map": jpeg("L", (16, 16), xmp=b"http://ns.adobe.com/hdr-gain-map/1.0/"),
}
KINDS = [
    {},
    {"is_flat": True},
    {"restart_marker_blocks": 7, "optimize": True},
    {"mode": "L", "size": (9, 20)},
    {"mode": "CMYK"},
    {"progressive": True},
]


def convert_all(tool, contents, *options):
    for number, content in enumerate(contents):
        (tool.folder / f"{number}.jpg").write_bytes(content)
    names = [f"{number}.jpg" for number in range(len(contents))]
    done = tool.run("convert", *names, "-o", "out/{stem}.npy", "--json", *options, status=None)
    reports = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(reports) == len(contents)
    return sorted(reports, key=lambda report: names.index(report["input"]))


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_whole_pixels_before_a_trailer_are_read(tool, kind):
    whole = jpeg(**kind)
    trailers = list(TRAILERS.values())
    if "progressive" not in kind:
        trailers += [b"of no known kind" * 9, VIDEO[30:]]
    contents = [whole[:-2] + trailer for trailer in trailers]
    mode = "L" if kind.get("mode") == "L" else "RGB"
    expected = np.atleast_3d(Image.open(io.BytesIO(whole)).convert(mode))
    for report in convert_all(tool, contents):
        assert "end marker is missing, and other data follow" in str(report["warnings"]), report
        result = np.load(tool.folder / report["outputs"][0]["path"])
        assert np.array_equal(np.atleast_3d(result), expected)
    assert all("damaged" in it["error"] for it in convert_all(tool, contents, "--strict"))
    intact = convert_all(tool, [whole + trailer for trailer in trailers], "--strict")
    assert all(report["ok"] for report in intact)


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_a_trailer_does_not_complete_a_cut_picture(tool, kind):
    whole = jpeg(**kind)
    cuts = [whole[:-lost] for lost in [*range(6, 30), len(whole) // 5]]
    for name, trailer in TRAILERS.items():
        errors = [report["error"] for report in convert_all(tool, [cut + trailer for cut in cuts])]
        assert all("truncated" in error for error in errors if error), name
        assert None not in errors, name


def test_text_does_not_complete_a_cut_picture(tool):
    whole = jpeg()
    text = json.dumps(noise(9000, 1, 1, "u8").tolist()).encode()
    cuts = [whole[:size] + text for size in range(1000, len(whole) // 2, 211)]
    assert not any(report["ok"] for report in convert_all(tool, cuts))


@pytest.mark.parametrize(
    ("size", "command"),
    [
        ((4099, 4101), ["pyramid", "--tile", 256, "--max-memory", "100M"]),
        ((8200, 8191), ["convert"]),
    ],
    ids=["in strips", "on all threads"],
)
def test_large_jpeg_with_a_trailer(tool, monkeypatch, size, command):
    monkeypatch.setenv("NCVTOOL_STRIP_ROWS", "500")
    whole, trailer = large_jpeg(size=size), TRAILERS["samsung with a video"]
    arguments = [*command, "in.jpg", "-o", "out.tif", "--tiff-compression", "none", "--jobs", 3]
    (tool.folder / "in.jpg").write_bytes(whole[:-12] + trailer)
    assert "truncated" in tool.run(*arguments, status=1).stderr
    (tool.folder / "in.jpg").write_bytes(whole[:-2] + trailer)
    assert "end marker is missing" in tool.run(*arguments).stderr
    assert np.array_equal(Image.open(tool.folder / "out.tif"), Image.open(io.BytesIO(whole)))
