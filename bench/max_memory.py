"""Peak resident memory against --max-memory, where libraries and labels take most of it."""

import os
import shutil
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

from .harness.process import BACKGROUNDS, NCVTOOL, Command, figure, peak_bytes, scratch_folder

MEGABYTE = 1 << 20
IMAGES = 16
TIFF_COMPRESSIONS = ["deflate", "zstd", "lzw", "jpeg", "none"]


def measure(name: str, arguments: Command, megabytes: int, *, may_refuse: bool = False) -> None:
    options = ["-q", "-o", "out/", f"--jobs={IMAGES}", "--device=cpu", f"--max-memory={megabytes}M"]
    peak = peak_bytes([NCVTOOL, *arguments, *options], may_fail=may_refuse) / MEGABYTE
    figure(f"{name}, --max-memory {megabytes}M", peak, "MiB", at_most=1.1 * megabytes + 16)
    shutil.rmtree("out", ignore_errors=True)


def grainy_picture(width: int, height: int) -> Image.Image:
    """Smooth colours under a grain that leaves lossless codecs over half of the bytes."""
    rng = np.random.default_rng(0)
    colours = Image.fromarray(rng.integers(0, 224, (40, 40, 3), np.uint8)).resize((width, height))
    return Image.fromarray(np.asarray(colours) + rng.integers(0, 24, (height, width, 3), np.uint8))


def write_photos(folder: str, width: int, height: int, *, progressive: bool) -> None:
    Path(folder).mkdir()
    photos = sorted(BACKGROUNDS.glob("*.jpg"))
    for i in range(IMAGES):
        with Image.open(photos[i % len(photos)]) as photo:
            size = (width - width * i // 80, height - height * i // 80)
            photo.resize(size).save(f"{folder}/{i}.jpg", quality=92, progressive=progressive)


def measure_encoders() -> None:
    Path("photos").mkdir()
    grainy_picture(2000, 1500).save("photos/0.ppm")
    for i in range(1, IMAGES):
        Path(f"photos/{i}.ppm").hardlink_to("photos/0.ppm")
    grainy_picture(4000, 4000).save("16mp.ppm")
    for compression in TIFF_COMPRESSIONS:
        for effort in ["fast", "small"] if compression in ("deflate", "zstd") else [""]:
            options = [f"--tiff-compression={compression}"]
            options += [f"--compression={effort}"] if effort else []
            name = f"TIFF {compression} {effort}".rstrip()
            measure(f"{name}, 16 photos", ["convert", "photos", "--format=tif", *options], 100)
            measure(f"{name}, 16 MP", ["convert", "16mp.ppm", "--format=tif", *options], 200)
            measure(f"{name}, cog", ["pyramid", "16mp.ppm", "--layout=cog", *options], 100)
    for name, options, megabytes in [
        ("PNG small", ["--format=png", "--compression=small"], 100),
        ("WebP", ["--format=webp"], 100),
        ("WebP lossless", ["--format=webp", "--lossless"], 200),
    ]:
        measure(f"{name}, 16 photos", ["convert", "photos", *options], megabytes)
        measure(f"{name}, dzi", ["pyramid", "16mp.ppm", "--layout=dzi", *options], 100)
    dry_run = ["crop", "16mp.ppm", "--grid=8x8", "--dry-run"]
    measure("dry run of 250,000 crops", dry_run, 60, may_refuse=True)


def measure_streaming() -> None:
    picture = grainy_picture(8000, 8000)
    shrink = ["--fit=500", "--format=jpg"]
    Path("pngs").mkdir()
    picture.save("pngs/0.png", compress_level=1)
    for i in range(1, 6):
        Path(f"pngs/{i}.png").hardlink_to("pngs/0.png")
    measure("six PNGs of 64 MP", ["resize", "pngs", *shrink], 128)
    shutil.rmtree("pngs")
    pixels = np.asarray(picture)
    for compression in ["none", "zlib", "zstd", "lzw"]:
        for planar, stored in [("separate", np.moveaxis(pixels, 2, 0)), ("contig", pixels)]:
            tifffile.imwrite(
                "strip.tif",
                stored,
                photometric="rgb",
                planarconfig=planar,
                compression=compression,
                rowsperstrip=picture.height,
            )
            name = f"64 MP TIFF, {compression}, one strip" + " a plane" * (planar == "separate")
            measure(name, ["resize", "strip.tif", *shrink], 100)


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
        measure_encoders()
        measure_streaming()


if __name__ == "__main__":
    main()
