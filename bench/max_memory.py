"""Peak resident memory against --max-memory, where libraries and labels take most of it."""

import os
from pathlib import Path

from PIL import Image

from .harness.process import BACKGROUNDS, NCVTOOL, Command, figure, peak_bytes, scratch_folder

MEGABYTE = 1 << 20
IMAGES = 16


def measure(name: str, arguments: Command, megabytes: int) -> None:
    options = ["-q", "-o", "out/", f"--jobs={IMAGES}", "--device=cpu", f"--max-memory={megabytes}M"]
    peak = peak_bytes([NCVTOOL, *arguments, *options]) / MEGABYTE
    figure(f"{name}, --max-memory {megabytes}M", peak, "MiB", at_most=1.1 * megabytes + 16)


def write_photos(folder: str, width: int, height: int, *, progressive: bool) -> None:
    Path(folder).mkdir()
    photos = sorted(BACKGROUNDS.glob("*.jpg"))
    for i in range(IMAGES):
        with Image.open(photos[i % len(photos)]) as photo:
            size = (width - width * i // 80, height - height * i // 80)
            photo.resize(size).save(f"{folder}/{i}.jpg", quality=92, progressive=progressive)


def main() -> None:
    with scratch_folder() as folder:
        os.chdir(folder)
        write_photos("large", 6000, 4000, progressive=True)
        for megabytes in [300, 800]:
            measure("progressive JPEGs of 20 MP", ["convert", "large", "--format=jpg"], megabytes)
        write_photos("small", 1600, 1200, progressive=False)
        label = "a label that is long enough to cross most of the picture, number"
        rows = (f"{i % 40 * 30} {i // 40 * 30} 90 90 {label} {i}\n" for i in range(800))
        Path("boxes.txt").write_text("".join(rows))
        for megabytes in [50, 200]:
            measure(
                "800 long labels", ["drawrects", "small", "boxes.txt", "--format=jpg"], megabytes
            )


if __name__ == "__main__":
    main()
