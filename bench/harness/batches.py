"""Timing a command on a folder of many inputs, in the current folder."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from .process import Command

MIN_SECONDS = 3
CORES = len(os.sched_getaffinity(0))
MAX_LINKS = 30000  # to one file


class Batch(NamedTuple):
    images: int
    seconds: float
    output_bytes: int
    messages: str

    @property
    def rate(self) -> float:
        return self.images / self.seconds


def files_below(folder: str) -> list[str]:
    return [f"{top}/{name}" for top, _, names in os.walk(folder) for name in names]


def remove_folder(folder: str) -> None:
    """One thread would take longer to free the files than the run took to write them."""
    if os.path.isdir(folder):
        paths = files_below(folder)
        shares = (paths[core::CORES] for core in range(CORES))
        with ThreadPoolExecutor(CORES) as pool:
            list(pool.map(lambda share: list(map(os.unlink, share)), shares))
        shutil.rmtree(folder)


def link_inputs(files: list[Path], count: int, folder: str = "in") -> None:
    """Fills the folder with `count` names, which go through the files in turn."""
    remove_folder(folder)
    os.mkdir(folder)
    for first, file in enumerate(files):
        copy = ""
        for turn, index in enumerate(range(first, count, len(files))):
            name = f"{folder}/{index:07}{file.suffix}"
            if turn % MAX_LINKS:
                os.link(copy, name)
            else:
                copy = shutil.copy(file, name)


def timed(command: Command, files: list[Path], count: int) -> Batch:
    link_inputs(files, count)
    start = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr.decode()[-1000:]}")
    used = shutil.disk_usage(".").used
    remove_folder("out")
    return Batch(count, seconds, max(1, used - shutil.disk_usage(".").used), done.stderr.decode())


def most_images(like: Batch) -> int:
    """Their outputs fill half of the memory folder."""
    return shutil.disk_usage(".").free // 2 * like.images // like.output_bytes


def long_enough(run: Callable[[int], Batch], count: int, seconds: float = MIN_SECONDS) -> Batch:
    while (batch := run(count)).seconds < seconds and count < most_images(batch):
        count = min(int(count * 1.5 * seconds / batch.seconds), most_images(batch))
    return batch
