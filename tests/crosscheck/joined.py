"""Files that Pillow wrote, joined end to end, and what cameras append to a single JPEG."""

import io
import subprocess
import zlib

import numpy as np
import pytest
from PIL import Image

from tests.crosscheck.conftest import NCVTOOL
from tests.crosscheck.trailers import TRAILERS, convert_all, jpeg, samsung
from tests.goldens.heif_boxes import box
from tests.goldens.support import noise, npy_bytes

VIDEO = box(b"ftyp", b"mp42") + box(b"mdat", noise(4000, 1, 1, "u8").tobytes())
EXIF = Image.Exif()
EXIF[0x010F] = "Maker"


def saved(kind, mode="RGB", **options):
    file = io.BytesIO()
    Image.fromarray(noise(33, 21, 3, "u8")).convert(mode).save(file, kind, **options)
    return file.getvalue()


def with_container(*items):
    entries = "".join(f'<Container:Item Item:Length="{len(item)}"/>' for item in items)
    return jpeg(xmp=entries.encode()) + b"".join(items)


FILES = {
    "jpeg": jpeg(),
    "progressive": jpeg(progressive=True),
    "mpo": saved("mpo", save_all=True, append_images=[Image.new("RGB", (33, 21))]),
    "depth photo": with_container(jpeg(), jpeg("L"), VIDEO),
    "masked": jpeg() + zlib.compress(bytes(20 * 144)) + len(jpeg()).to_bytes(4, "little"),
    "png": saved("png"),
    "ppm": saved("ppm"),
    "pfm": saved("ppm", "F"),
    "npy": npy_bytes(noise(33, 21, 3, "u8")),
    "webp": saved("webp"),
    "bmp": saved("bmp"),
    "gif": saved("gif"),
    "tiff": saved("tiff"),
    "deflate tiff": saved("tiff", compression="tiff_adobe_deflate"),
    **{name: jpeg(exif=EXIF) + trailer for name, trailer in TRAILERS.items()},
    "video": jpeg(exif=EXIF) + VIDEO,
    "zeros and a video": jpeg() + bytes(700) + VIDEO,
}


@pytest.mark.parametrize("name", FILES)
def test_joined_files_are_counted_and_refused(tool, name):
    one, two, five = convert_all(tool, [FILES[name] * count for count in (1, 2, 5)])
    assert not one["error"]
    assert "but 2 files joined" in two["error"]
    assert "but 5 files joined" in five["error"] and "tar c" in five["error"]


def test_formats_may_be_mixed_and_the_last_file_cut(tool):
    mixed = b"\n".join(FILES[name] for name in ["jpeg", "png", "webp", "bmp", "npy", "jpeg"])
    reports = convert_all(tool, [mixed, mixed[:-99], jpeg()[:-2] * 2 + jpeg()])
    for report, count in zip(reports, ["6", "at least 6", "3"], strict=True):
        assert f"but {count} files" in report["error"]


def test_pictures_in_a_phones_trailer_are_not_further_files(tool):
    photo = jpeg(exif=EXIF)
    trailers = [samsung(b"DualShot_1", photo), photo + b"the maker's own depth data"]
    for report in convert_all(tool, [photo + trailer for trailer in trailers], "--strict"):
        assert not report["error"] and not report["warnings"]
        found = np.load(tool.folder / report["outputs"][0]["path"])
        assert np.array_equal(found, Image.open(io.BytesIO(photo)))


def taken_at(time):
    exif = Image.Exif()
    exif[0x010F] = "Maker"
    exif.get_ifd(0x8769)[0x9003] = f"2020:01:01 {time}"
    return jpeg(exif=exif)


def piped(tool, content):
    command = [NCVTOOL, "convert", "-", "-o", "out.npy"]
    done = subprocess.run(command, cwd=tool.folder, input=content, capture_output=True, check=False)
    return done.returncode, done.stderr.decode()


@pytest.mark.parametrize("between", [b"\r\n--frame\r\nContent-Type: image/jpeg\r\n\r\n", b"\1\2\3"])
def test_a_stream_is_searched_behind_data_of_no_known_kind(tool, between):
    photos = [taken_at(f"10:00:0{second}") for second in range(3)]
    for files in ([jpeg()] * 3, [FILES["png"]] * 3, [jpeg(), FILES["png"], FILES["mpo"]], photos):
        status, message = piped(tool, between.join(files))
        assert status == 1 and "but at least 3 files joined" in message
    status, message = piped(tool, photos[0] + photos[1] + between)
    assert status == 1 and "but at least 2 files joined" in message
    assert not (tool.folder / "out.npy").exists()


def test_a_cameras_own_pictures_pass_on_standard_input(tool):
    photo, unknown = taken_at("10:00:00"), b"the maker's own data"
    for name in FILES:
        if FILES[name].startswith(b"\xff\xd8") and name != "mpo":
            assert piped(tool, FILES[name] + unknown) == (0, ""), name
    cover = box(b"ftyp", b"mp42") + box(b"covr", jpeg())
    for trailer in (unknown + TRAILERS["gain map"], unknown + cover):
        assert piped(tool, photo + trailer) == (0, "")
    for trailer in (unknown + photo, unknown + jpeg("L", (16, 16))):
        status, message = piped(tool, photo + trailer)
        assert status == 0 and "holds 1 more picture" in message
        assert np.array_equal(np.load(tool.folder / "out.npy"), Image.open(io.BytesIO(photo)))
