"""Real photographs in the web's formats, as whole processes beside a peer on every core.

usage: python -m bench.web [quick] [plain] [mixed] [progressive] [webp] [png]

quick        time only ncvtool, on `gpu` and `auto`, or on `cpu` where there is no GPU
BASELINE=F   another build of ncvtool, to compare `cpu` with
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from .batch import BASELINE
from .harness.batches import CORES, Batch, long_enough, timed
from .harness.corpora import (
    PROGRESSIVE_JPEG,
    SMALL_JPEG,
    SMALL_PNG,
    SMALL_WEBP,
    WEB_JPEG,
    Corpus,
    files_of,
)
from .harness.process import NCVTOOL, PEER_SCRIPT, Command, figure, has_gpu, scratch_folder

MIN_SECONDS = 4


class Work(NamedTuple):
    command: str
    options: list[str]
    peer: str


RESIZE = Work(
    "resize", ["--cover=256", "--format=jpg", "--quality=95", "--subsampling=420"], "Pillow"
)
PYRAMID = Work("pyramid", ["--levels=5", "--format=png"], "OpenCV")


class Row(NamedTuple):
    corpus: Corpus
    work: Work
    target: float  # times the peer, on the GPU
    # These are guesses at the images a second for each core, which only save time: a batch that is
    # too short is run again, larger.
    peer_rate: int
    cpu_rate: int
    gpu_rate: int


ROWS = {
    "plain": Row(SMALL_JPEG, RESIZE, 27, 130, 470, 3800),
    "mixed": Row(WEB_JPEG, RESIZE, 15, 115, 280, 2500),
    "progressive": Row(PROGRESSIVE_JPEG, RESIZE, 10, 85, 135, 2000),
    "webp": Row(SMALL_WEBP, RESIZE, 0, 95, 190, 200),
    "png": Row(SMALL_PNG, PYRAMID, 30, 42, 240, 1300),
}


def runner(row: Row, command: Command) -> Callable[[int], Batch]:
    return lambda count: timed(command, files_of(row.corpus), count)


def ours(row: Row, device: str, program: Path = NCVTOOL) -> Callable[[int], Batch]:
    words = [row.work.command, "in", *row.work.options, f"--device={device}", "-o", "out/"]
    return runner(row, [program, *words])


def peer(row: Row) -> Callable[[int], Batch]:
    words = [row.work.peer, row.work.command, "in", "out", os.devnull]
    return runner(row, [sys.executable, PEER_SCRIPT, *words])


def first_count(rate_of_core: int) -> int:
    return int(1.2 * MIN_SECONDS * CORES * rate_of_core)


def measure(name: str, run: Callable[[int], Batch], count: int) -> Batch:
    batch = long_enough(run, count, MIN_SECONDS)
    figure(f"  {name}, {batch.images} images in {batch.seconds:.1f} s", batch.rate, "images/s")
    return batch


def time_row(row: Row, devices: list[str], has_peer: bool) -> None:
    sizes = (file.stat().st_size for file in files_of(row.corpus))
    figure(f"{row.corpus.name}, {row.work.command}: mean file", mean(sizes) / 1e3, "kB")
    rival = measure(row.work.peer, peer(row), first_count(row.peer_rate)) if has_peer else None
    batches: dict[str, Batch] = {}
    for device in devices:
        count = first_count(row.gpu_rate if device == "gpu" else row.cpu_rate)
        # Start-up weighs on auto as on the GPU, so they are compared on one count.
        count = batches["gpu"].images if device == "auto" else count
        batch = batches[device] = measure(device, ours(row, device), count)
        if rival:
            target = row.target if device == "gpu" else 0
            figure(f"    times {row.work.peer}", batch.rate / rival.rate, "x", target)
    if auto := batches.pop("auto", None):
        best = max(batch.rate for batch in batches.values())
        figure("  auto over the better device", auto.rate / best, "x", 0.9)
    if BASELINE and "cpu" in batches:
        before = measure("baseline cpu", ours(row, "cpu", BASELINE), batches["cpu"].images)
        figure("  cpu over the baseline's", batches["cpu"].rate / before.rate, "x", 0.95)


def main() -> None:
    is_quick = "quick" in sys.argv[1:]
    rows = [ROWS[name] for name in sys.argv[1:] if name != "quick"] or ROWS.values()
    devices = ["cpu"] if not has_gpu() else ["gpu", "auto"] if is_quick else ["gpu", "auto", "cpu"]
    with scratch_folder() as folder:
        os.chdir(folder)
        for row in rows:
            time_row(row, devices, not is_quick)


if __name__ == "__main__":
    main()
