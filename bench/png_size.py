"""The IDAT bytes of our PNG files beside Pillow's, OpenCV's and stb's, each at its defaults."""

import ctypes
import ctypes.util
import io
import os
import subprocess
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import png  # type: ignore[import-untyped]
from numpy.typing import NDArray
from PIL import Image

from .harness.process import NCVTOOL, figure, scratch_folder

KINDS = ("photos", "screenshot", "rgba", "sixteen")
PHOTOS_AGAINST_PILLOW = 1.06
ONE_PHOTO_AGAINST_PILLOW = 1.15


class Sizes(NamedTuple):
    fast: int
    opencv: int
    # These two write no 16-bit colour.
    pillow: int | None
    stb: int | None


def idat_bytes(file: bytes) -> int:
    return sum(len(payload) for kind, payload in png.Reader(bytes=file).chunks() if kind == b"IDAT")


def written_by_ncvtool(source: Path, compression: str) -> bytes:
    options = ["--compression", compression, "--device=cpu", "--format=png", "-o", "-"]
    return subprocess.check_output([NCVTOOL, "convert", source, *options])


def written_by_stb(pixels: NDArray[np.uint8]) -> bytes:
    stb = ctypes.CDLL(ctypes.util.find_library("stb"))
    height, width, channels = np.atleast_3d(pixels).shape
    with scratch_folder() as folder:
        path = Path(folder, "stb.png")
        stb.stbi_write_png(bytes(path), width, height, channels, pixels.tobytes(), 0)
        return path.read_bytes()


def sizes_of(source: Path) -> Sizes:
    """Every rival gets the pixels of our file, so that no decoder's choices count."""
    ours = written_by_ncvtool(source, "fast")
    pixels = cv2.imdecode(np.frombuffer(ours, np.uint8), cv2.IMREAD_UNCHANGED)
    assert pixels is not None
    opencv = idat_bytes(cv2.imencode(".png", pixels)[1].tobytes())
    if pixels.dtype != np.uint8:
        return Sizes(idat_bytes(ours), opencv, None, None)
    picture, pillow = Image.open(io.BytesIO(ours)), io.BytesIO()
    picture.save(pillow, "png")
    stb = written_by_stb(np.asarray(picture))
    return Sizes(idat_bytes(ours), opencv, idat_bytes(pillow.getvalue()), idat_bytes(stb))


def pictures(data: Path, kind: str) -> list[Path]:
    return sorted(path for path in (data / kind).iterdir() if path.suffix in (".png", ".jpg"))


def report_kind(data: Path, kind: str) -> None:
    sources = pictures(data, kind)
    sizes = [sizes_of(source) for source in sources]
    fast = sum(size.fast for size in sizes)
    name = f"PNG size, {kind}:"
    small = sum(idat_bytes(written_by_ncvtool(source, "small")) for source in sources)
    figure(f"{name} small / fast", small / fast, "x")
    figure(f"{name} fast / OpenCV, worst", max(s.fast / s.opencv for s in sizes), "x", at_most=1)
    if all(size.pillow for size in sizes):
        is_photo = kind == "photos"
        total = fast / sum(size.pillow or 0 for size in sizes)
        worst = max(size.fast / size.pillow for size in sizes if size.pillow)
        figure(f"{name} fast / Pillow", total, "x", at_most=is_photo * PHOTOS_AGAINST_PILLOW)
        figure(
            f"{name} fast / Pillow, worst", worst, "x", at_most=is_photo * ONE_PHOTO_AGAINST_PILLOW
        )
        figure(f"{name} fast / stb", fast / sum(size.stb or 0 for size in sizes), "x")


def main() -> None:
    data = os.environ.get("NCVTOOL_TEST_DATA")
    if not data:
        print("PNG sizes skipped: NCVTOOL_TEST_DATA is not set")
        return
    for kind in KINDS:
        report_kind(Path(data), kind)


if __name__ == "__main__":
    main()
