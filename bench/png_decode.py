"""Decoding PNG alone, start-up included: whole processes that keep a pixel of each file.

usage: python -m bench.png_decode [photos] [screenshots] [masks]

On the CPU that is libdeflate and our unfilter, on every core.
"""

import json
import multiprocessing
import os
import random
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean

from PIL import Image, ImageDraw

from .harness.batches import CORES, MIN_SECONDS, long_enough, timed
from .harness.corpora import LARGE_PNG, crop, files_of, photographs
from .harness.process import NCVTOOL, Command, figure, has_gpu, scratch_folder

FILES = 96
WORDS = ["file", "edit", "view", "return", "window", "0.125", "settings", "the", "of", "{", "}"]
KEEP_A_PIXEL = ["--center=1x1", "--format=npy"]


def screenshot(rng: random.Random) -> Image.Image:
    """Panels of text, and a photograph in one."""
    screen = Image.new("RGB", (rng.randint(1500, 1920), rng.randint(900, 1080)), "white")
    pen = ImageDraw.Draw(screen)
    for _ in range(6):
        left, top, shade = rng.randrange(1400), rng.randrange(800), rng.randint(200, 255)
        pen.rectangle((left, top, left + 600, top + 400), (shade, shade, 255), "grey")
        for y in range(top + 8, top + 390, 18):
            line = " ".join(rng.choices(WORDS, k=rng.randint(0, 14)))
            pen.text((left + 8, y), line, rng.choice(["black", "navy"]), font_size=13)
    screen.paste(crop(rng, 320, 200), (rng.randrange(1100), rng.randrange(700)))
    return screen


def mask(rng: random.Random) -> Image.Image:
    labels = Image.new("L", (rng.randint(1700, 2048), rng.randint(850, 1024)))
    pen = ImageDraw.Draw(labels)
    for _ in range(60):
        x, y, reach = rng.randrange(2048), rng.randrange(1024), rng.randint(20, 400)
        corners = [(x + rng.gauss(0, reach), y + rng.gauss(0, reach) / 2) for _ in range(5)]
        pen.polygon(corners, rng.randrange(34))
    return labels


def write_file(paint: Callable[[random.Random], Image.Image], index: int) -> Path:
    path = Path(f"{paint.__name__}{index}.png").resolve()
    paint(random.Random(path.name)).save(path)
    return path


def painted(paint: Callable[[random.Random], Image.Image]) -> list[Path]:
    photographs()  # once, before the workers fork
    with multiprocessing.get_context("fork").Pool() as pool:
        return pool.map(partial(write_file, paint), range(FILES))


def share_declined(files: list[Path]) -> float:
    command: Command = [NCVTOOL, "crop", *files, *KEEP_A_PIXEL, "--device=gpu", "-v", "-o", "seen/"]
    messages = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return messages.count("the GPU cannot") / len(files)


def pixel_bytes(files: list[Path]) -> float:
    lines = subprocess.check_output([NCVTOOL, "info", "--json", *files], text=True).splitlines()
    return float(
        mean(one["width"] * one["height"] * one["channels"] for one in map(json.loads, lines))
    )


def compare(name: str, files: list[Path], devices: list[str]) -> None:
    size, rates = pixel_bytes(files), {}
    count = int(MIN_SECONDS * CORES * 1.5e9 / size)
    for device in devices:
        command: Command = [
            NCVTOOL,
            "crop",
            "in",
            *KEEP_A_PIXEL,
            f"--device={device}",
            "-o",
            "out/",
        ]
        batch = long_enough(partial(timed, command, files), count)
        count, rates[device] = batch.images, batch.rate
        figure(
            f"{name}, {device}, {count} files in {batch.seconds:.1f} s",
            batch.rate * size / 1e9,
            "GB/s",
        )
    if "gpu" in devices:
        figure(f"{name}, auto over cpu", rates["auto"] / rates["cpu"], "x", 0.9)
        figure(f"{name}, declined by the GPU", 100 * share_declined(files), "%", at_most=1)


def main() -> None:
    corpora: dict[str, Callable[[], list[Path]]] = {
        "photos": partial(files_of, LARGE_PNG),
        "screenshots": partial(painted, screenshot),
        "masks": partial(painted, mask),
    }
    devices = ["cpu", "gpu", "auto"] if has_gpu() else ["cpu"]
    with scratch_folder() as folder:
        os.chdir(folder)
        for name in sys.argv[1:] or corpora:
            compare(name, corpora[name](), devices)


if __name__ == "__main__":
    main()
