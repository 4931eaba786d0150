"""Slides to DeepZoom tiles and to patches, as whole processes beside peers, writing to memory.

usage: python -m bench.slides [dzi] [patches] [tissue]

NCVTOOL_BENCH_SLIDES="A B"  real Aperio slides, such as one of JPEG and one of JPEG 2000 tiles
SIDE=N        of the slide built from each, in thousands of pixels (90, or 15 with under 8 cores)
ROUNDS=N      runs of each of ncvtool's jobs, of which the median counts; odd (3)
"""

import importlib.util
import multiprocessing
import os
import random
import shutil
import sys
from functools import cache
from pathlib import Path
from typing import Any

from .harness.batches import CORES
from .harness.process import NCVTOOL, PEER_SCRIPT, Command, figure, scratch_folder
from .tiles import MB, cost_of, idle_memory

SLIDES = [Path(name).resolve() for name in os.environ.get("NCVTOOL_BENCH_SLIDES", "").split()]
SIDE = 1000 * int(os.environ.get("SIDE", "90" if CORES >= 8 else "15"))
PATCH = 256
PATCHES = ["--grid=256x256", "--edge=drop", "--format=jpg", "--quality=90", "--subsampling=420"]
JPEG_COMPRESSION = 7
THUMBNAIL_FACTOR = 32

# These are times the peer, for JPEG and for JPEG 2000.
Targets = dict[bool, dict[str, float]]
DZI_TARGETS: Targets = {True: {"gpu": 25, "cpu": 0}, False: {"gpu": 12, "cpu": 1.2}}
PATCH_TARGETS: Targets = {True: {"gpu": 15, "cpu": 0}, False: {"gpu": 15, "cpu": 1.5}}


def write_slide(real: Path, target: str, tissue_share: float) -> None:
    """The real slide's tiles are copied as they are, with tissue in a square at the top left.

    As in a scanner's file, a smaller level follows. It has each tile's mean colour.
    """
    import numpy as np
    import tifffile

    with tifffile.TiffFile(real) as file:
        page = file.pages.first
        tile, pixels = page.tilewidth, page.asarray()
        rows, columns = pixels.shape[0] // tile, pixels.shape[1] // tile
        whole_tiles = pixels[: rows * tile, : columns * tile].reshape(rows, tile, columns, tile, 3)
        colours = whole_tiles.mean(axis=(1, 3)).reshape(-1, 3)
        numbers = [row * page.chunked[1] + column for row, column in np.ndindex(rows, columns)]
        stored = real.read_bytes()
        coded = [stored[page.dataoffsets[n] :][: page.databytecounts[n]] for n in numbers]
        darkest_first = np.argsort(colours.min(axis=1))
        tissue, glass = darkest_first[: len(coded) // 4], darkest_first[-1]
        count, rng = -(-SIDE // tile), random.Random("slide")
        choice = np.full((count, count), glass)
        covered = round(count * tissue_share**0.5)
        choice[:covered, :covered].flat[:] = rng.choices(list(tissue), k=covered**2)
        with tifffile.TiffWriter(target, bigtiff=True) as writer:
            common: dict[str, Any] = {"tile": (tile, tile), "photometric": "rgb", "metadata": None}
            writer.write(
                (coded[index] for index in choice.flat),
                shape=(SIDE, SIDE, 3),
                dtype="uint8",
                compression=page.compression,
                compressionargs={"outcolorspace": "rgb"},
                subsampling=(1, 1),
                jpegtables=page.jpegtables,
                description=f"Aperio Image Library\n{SIDE}x{SIDE}|MPP = 0.5",
                **common,
            )
            places = np.arange(SIDE // THUMBNAIL_FACTOR) * THUMBNAIL_FACTOR // tile
            small = colours.astype(np.uint8)[choice[np.ix_(places, places)]]
            writer.write(small, compression="zlib", description="Aperio Image Library", **common)


@cache
def slide_from(real: Path, tissue_share: float = 1) -> str:
    """Made in a process of its own, whose memory would otherwise count into the timed ones'."""
    target = f"{real.stem}-{tissue_share}.svs"
    writer = multiprocessing.Process(target=write_slide, args=(real, target, tissue_share))
    writer.start()
    writer.join()
    return target


def is_jpeg(real: Path) -> bool:
    import tifffile

    with tifffile.TiffFile(real) as file:
        return bool(file.pages.first.compression == JPEG_COMPRESSION)


def title_of(real: Path) -> str:
    return f"{SIDE**2 / 1e9:.2g} GP of {'JPEG' if is_jpeg(real) else 'JPEG 2000'}"


def dzi(real: Path) -> None:
    if not shutil.which("vips"):
        print("skipped: dzi, which needs Debian's libvips-tools for their OpenSlide loader")
        return
    title, slide = f"{title_of(real)} to dzi", slide_from(real)
    vips = cost_of(["vips", "dzsave", f"{slide}[rgb]", "out/a", "--suffix=.jpg[Q=85]"], 1)[0]
    figure(f"{title}: libvips", vips.seconds, "s")
    for device, idle_bytes in idle_memory().items():
        options = ["--quality=85", f"--device={device}", "-o", "out/a.dzi"]
        cost = cost_of([NCVTOOL, "pyramid", slide, *options])[0]
        target = DZI_TARGETS[is_jpeg(real)][device]
        figure(f"{title}: {device}", vips.seconds / cost.seconds, "x vips", target)
        figure("  memory", (cost.peak_bytes - idle_bytes) / MB, "MB", at_most=512)


def cutting(slide: str, device: str, *options: str) -> Command:
    return [NCVTOOL, "crop", slide, *PATCHES, *options, f"--device={device}", "-o", "out/"]


def patches(real: Path) -> None:
    title, slide, rates = f"{title_of(real)} to patches", slide_from(real), {}
    for peer in ("OpenSlide", "cuCIM"):
        if not importlib.util.find_spec(peer.lower()):
            print(f"skipped: {peer}, which is not installed")
            continue
        script = PEER_SCRIPT.with_name("slide_peers.py")
        cost = cost_of([sys.executable, script, peer, slide, "out", str(SIDE)], 1)[0]
        rates[peer] = (SIDE // PATCH) ** 2 / cost.seconds
        figure(f"{title}: {peer}", rates[peer], "a second")
    for device, idle_bytes in idle_memory().items():
        cost = cost_of(cutting(slide, device))[0]
        rate = (SIDE // PATCH) ** 2 / cost.seconds
        figure(f"{title}: {device}", rate, "a second")
        for peer, theirs in rates.items():
            target = PATCH_TARGETS[is_jpeg(real)][device] if peer == "OpenSlide" else 0
            figure(f"  times {peer}", rate / theirs, "x", target)
        figure("  memory", (cost.peak_bytes - idle_bytes) / MB, "MB", at_most=512)


def tissue(real: Path) -> None:
    for device in idle_memory():
        full, fifth = (
            cost_of(cutting(slide_from(real, share), device, "--tissue=0.25"))[0].seconds
            for share in (1, 0.2)
        )
        title = f"{title_of(real)}, one fifth tissue over all tissue: {device}"
        figure(title, fifth / full, "x time", at_most=1 / 3)


def main() -> None:
    if not SLIDES:
        print("skipped: slides, which need NCVTOOL_BENCH_SLIDES")
    parts = {"dzi": dzi, "patches": patches, "tissue": tissue}
    for real in SLIDES:
        with scratch_folder() as folder:
            os.chdir(folder)
            for name in sys.argv[1:] or parts:
                parts[name](real)


if __name__ == "__main__":
    main()
