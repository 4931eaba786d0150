"""Slides to DeepZoom tiles and to patches, as whole processes beside peers, writing to memory.

usage: python -m bench.slides [dzi] [patches] [tissue] [many]

NCVTOOL_BENCH_SLIDES="A B"  real Aperio slides, such as one of JPEG and one of JPEG 2000 tiles
SIDE=N        of the slide built from each, in thousands of pixels (90, or 15 with under 8 cores)
ROUNDS=N      runs of each job on the GPU, of which the median counts; odd (3)
PATIENCE=S    seconds after which a peer is stopped, and judged by the files that it wrote (900)
"""

import importlib.util
import multiprocessing
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any

from .harness.batches import CORES, files_below, remove_folder
from .harness.process import NCVTOOL, PEER_SCRIPT, Command, Cost, figure, run_once, scratch_folder
from .tiles import MB, PATIENCE, ROUNDS, idle_memory

SLIDES = [Path(name).resolve() for name in os.environ.get("NCVTOOL_BENCH_SLIDES", "").split()]
SIDE = 1000 * int(os.environ.get("SIDE", "90" if CORES >= 8 else "15"))
MANY = 16  # slides, which together are as large as one
PATCH = 256
PATCHES = ["--grid=256x256", "--edge=drop", "--format=jpg", "--quality=90", "--subsampling=420"]
JPEG_COMPRESSION = 7
THUMBNAIL_FACTOR = 32

# These are times the peer, for JPEG and for JPEG 2000.
Targets = dict[bool, dict[str, float]]
DZI_TARGETS: Targets = {True: {"gpu": 25, "cpu": 0}, False: {"gpu": 12, "cpu": 1.2}}
PATCH_TARGETS: Targets = {True: {"gpu": 15, "cpu": 0}, False: {"gpu": 15, "cpu": 1.5}}


def write_slide(real: Path, target: str, tissue_share: float, side: int) -> None:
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
        count, rng = -(-side // tile), random.Random("slide")
        choice = np.full((count, count), glass)
        covered = round(count * tissue_share**0.5)
        choice[:covered, :covered].flat[:] = rng.choices(list(tissue), k=covered**2)
        with tifffile.TiffWriter(target, bigtiff=True) as writer:
            common: dict[str, Any] = {"tile": (tile, tile), "photometric": "rgb", "metadata": None}
            writer.write(
                (coded[index] for index in choice.flat),
                shape=(side, side, 3),
                dtype="uint8",
                compression=page.compression,
                compressionargs={"outcolorspace": "rgb"},
                subsampling=(1, 1),
                jpegtables=page.jpegtables,
                description=f"Aperio Image Library\n{side}x{side}|MPP = 0.5",
                **common,
            )
            places = np.arange(side // THUMBNAIL_FACTOR) * THUMBNAIL_FACTOR // tile
            small = colours.astype(np.uint8)[choice[np.ix_(places, places)]]
            writer.write(small, compression="zlib", description="Aperio Image Library", **common)


def slide_from(real: Path, tissue_share: float = 1, side: int = SIDE) -> str:
    """Made in a process of its own, whose memory would otherwise count into the timed ones'."""
    target = f"{real.stem}-{tissue_share}-{side}.svs"
    if os.path.exists(target):
        return target
    writer = multiprocessing.Process(target=write_slide, args=(real, target, tissue_share, side))
    writer.start()
    writer.join()
    return target


def is_jpeg(real: Path) -> bool:
    import tifffile

    with tifffile.TiffFile(real) as file:
        return bool(file.pages.first.compression == JPEG_COMPRESSION)


def title_of(real: Path) -> str:
    return f"{SIDE**2 / 1e9:.2g} GP of {'JPEG' if is_jpeg(real) else 'JPEG 2000'}"


def cost_of(command: Command, device: str) -> tuple[Cost, int]:
    """Also gives the number of files written. The CPU is slow enough for one round."""
    costs = []
    for _ in range(ROUNDS if device == "gpu" else 1):
        costs.append(run_once([*command, f"--device={device}"], None))
        files = len(files_below("out"))
        remove_folder("out")
    seconds, peaks = zip(*costs, strict=True)
    return Cost(median(seconds), max(peaks)), files


def rate_of_peer(title: str, command: Command) -> float:
    """Gives the files that it writes in a second, start-up included."""
    os.mkdir("out")
    start = time.perf_counter()
    with subprocess.Popen(command, start_new_session=True) as process:
        try:
            if process.wait(PATIENCE):
                sys.exit(f"{command} failed")
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            title += ", stopped"
        seconds = time.perf_counter() - start
    rate = len(files_below("out")) / seconds
    remove_folder("out")
    figure(f"{title}, {seconds:.1f} s", rate, "files/s")
    return rate


def compare(
    title: str, ours: Command, peers: dict[str, Command], targets: dict[str, float]
) -> None:
    """The targets are for the first peer."""
    rates = {peer: rate_of_peer(f"{title}: {peer}", command) for peer, command in peers.items()}
    for device, idle_bytes in idle_memory().items():
        cost, files = cost_of(ours, device)
        figure(f"{title}: {device}, {cost.seconds:.2f} s", files / cost.seconds, "files/s")
        for place, (peer, rate) in enumerate(rates.items()):
            target = 0 if place else targets[device]
            figure(f"  times {peer}", files / cost.seconds / rate, "x", target)
        figure("  memory", (cost.peak_bytes - idle_bytes) / MB, "MB", at_most=512)


def dzi(real: Path) -> None:
    if not shutil.which("vips"):
        print("skipped: dzi, which needs the vips command with its OpenSlide loader")
        return
    slide = slide_from(real)
    compare(
        f"{title_of(real)} to dzi",
        [NCVTOOL, "pyramid", slide, "--quality=85", "-o", "out/a.dzi"],
        {"libvips": ["vips", "dzsave", f"{slide}[rgb]", "out/a", "--suffix=.jpg[Q=85]"]},
        DZI_TARGETS[is_jpeg(real)],
    )


def cutting(slide: str, *options: str) -> Command:
    return [NCVTOOL, "crop", slide, *PATCHES, *options, "-o", "out/"]


def patches(real: Path) -> None:
    if not importlib.util.find_spec("openslide"):
        print("skipped: patches, which needs OpenSlide's Python module")
        return
    slide, script = slide_from(real), PEER_SCRIPT.with_name("slide_peers.py")
    peers: dict[str, Command] = {
        peer: [sys.executable, script, peer, slide, "out", str(SIDE)]
        for peer in ("OpenSlide", "cuCIM")
        if importlib.util.find_spec(peer.lower())
    }
    compare(f"{title_of(real)} to patches", cutting(slide), peers, PATCH_TARGETS[is_jpeg(real)])


def tissue(real: Path) -> None:
    for device in idle_memory():
        full, fifth = (
            cost_of(cutting(slide_from(real, share), "--tissue=0.25"), device)[0].seconds
            for share in (1, 0.2)
        )
        title = f"{title_of(real)}, one fifth tissue over all, {full:.2f} s: {device}"
        figure(title, fifth / full, "x time", at_most=1 / 3)


def many(real: Path) -> None:
    device, folder = list(idle_memory())[-1], Path("many")
    folder.mkdir()
    for number in range(MANY):
        (folder / f"{number}.svs").hardlink_to(slide_from(real, side=int(SIDE / MANY**0.5)))
    cost, files = cost_of(cutting(folder.name), device)
    title = f"{title_of(real)} in {MANY} slides to patches: {device}"
    figure(title, files / cost.seconds, "files/s")
    figure("  memory", (cost.peak_bytes - idle_memory()[device]) / MB, "MB")


def main() -> None:
    if not SLIDES:
        print("skipped: slides, which need NCVTOOL_BENCH_SLIDES")
    parts = {"dzi": dzi, "patches": patches, "tissue": tissue, "many": many}
    for real in SLIDES:
        with scratch_folder() as folder:
            os.chdir(folder)
            for name in sys.argv[1:] or parts:
                parts[name](real)


if __name__ == "__main__":
    main()
