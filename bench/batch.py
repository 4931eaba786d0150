"""Batches as whole processes, start-up included, writing to memory.

usage: python -m bench.batch [throughput] [auto] [memory]
"""

import os
import random
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice, permutations
from pathlib import Path
from statistics import median
from typing import NamedTuple

from .harness.process import (
    FLOWER_JPEG,
    FLOWER_PNG,
    NCVTOOL,
    Command,
    figure,
    has_gpu,
    measure,
    scratch_folder,
)

LEAST_SECONDS = 3
ROUNDS = 3  # odd, so that the median is one of them
CORES = len(os.sched_getaffinity(0))
OPENCV_SCRIPT = Path(__file__).resolve().parent / "harness" / "opencv_batch.py"
NVJPEG_IMAGES_PER_SECOND = 3700  # its hardware decoder alone, on this photo


class Job(NamedTuple):
    name: str
    photo: Path
    command: str
    options: list[str]
    gpu_target: float  # times OpenCV
    cpu_target: float


PYRAMID = ["--levels=5", "--format=png"]
JOBS = [
    Job("JPEG to PNG pyramid", FLOWER_JPEG, "pyramid", [*PYRAMID, "--fast-jpeg"], 40, 8),
    # OpenCV's default JPEG settings, so that both write the same files.
    Job(
        "JPEG, 20 boxes, to JPEG",
        FLOWER_JPEG,
        "drawrects",
        ["boxes.txt", "--format=jpg", "--quality=95", "--subsampling=420", "--fast-jpeg"],
        8,
        1.5,
    ),
    Job("PNG to PNG pyramid", FLOWER_PNG, "pyramid", PYRAMID, 10, 6),
]


class Run(NamedTuple):
    images: int
    seconds: float
    output_bytes: int
    messages: str

    @property
    def rate(self) -> float:
        return self.images / self.seconds


def link_inputs(folder: Path, photo: Path, count: int) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    # A file takes only so many links.
    copy = Path()
    for index in range(count):
        name = folder / f"{index:06}{photo.suffix}"
        if index % 30000:
            os.link(copy, name)
        else:
            copy = Path(shutil.copy(photo, name))


def remove_outputs() -> None:
    """One thread would take longer to free them than the run took to write them."""
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(os.unlink, Path("out").iterdir()))
    os.rmdir("out")


def timed(command: Command, photo: Path, count: int) -> Run:
    link_inputs(Path("in"), photo, count)
    start = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr.decode()[-1000:]}")
    output_bytes = sum(path.stat().st_size for path in Path("out").glob("000000*")) * count
    remove_outputs()
    return Run(count, seconds, output_bytes, done.stderr.decode())


def most_images(like: Run) -> int:
    """Their outputs fill half of the memory folder."""
    return shutil.disk_usage(".").free // 2 * like.images // like.output_bytes


def long_enough(run: Callable[[int], Run], count: int) -> Run:
    while (result := run(count)).seconds < LEAST_SECONDS and count < most_images(result):
        count = min(int(count * 1.6 * LEAST_SECONDS / result.seconds), most_images(result))
    return result


def ncvtool(job: Job, device: str, *options: str) -> Callable[[int], Run]:
    command: Command = [NCVTOOL, job.command, "in", *job.options, *options]
    return lambda count: timed([*command, f"--device={device}", "-o", "out/"], job.photo, count)


def opencv(job: Job) -> Callable[[int], Run]:
    command: Command = [sys.executable, OPENCV_SCRIPT, job.command, "in", "out", "boxes.txt"]
    return lambda count: timed(command, job.photo, count)


def target_of(job: Job, device: str) -> float:
    return job.gpu_target if device == "gpu" else job.cpu_target


def take_turns(job: Job, devices: list[str]) -> dict[str, list[Run]]:
    """A host's speed drifts, so OpenCV runs before and after each round of ncvtool's."""
    rival = [long_enough(opencv(job), (64 if job.command == "drawrects" else 10) * CORES)]
    runs: dict[str, list[Run]] = {device: [] for device in devices}
    for _ in range(ROUNDS):
        for device, own in runs.items():
            runner = ncvtool(job, device, "--timing")
            at_target = int(2 * LEAST_SECONDS * target_of(job, device) * rival[0].rate)
            count = own[-1].images if own else min(at_target, most_images(runner(1)))
            own.append(long_enough(runner, count))
        rival.append(long_enough(opencv(job), rival[-1].images))
    return runs | {"opencv": rival}


def report(job: Job, device: str, runs: list[Run], rival: list[Run]) -> None:
    gains = [2 * run.rate / (rival[i].rate + rival[i + 1].rate) for i, run in enumerate(runs)]
    run = runs[gains.index(median(gains))]
    rounds = ", ".join(f"{gain:.2f}" for gain in gains)
    figure(f"  {device}, {run.images} images in {run.seconds:.1f} s", run.rate, "images/s")
    figure(f"    times OpenCV, of {rounds}", median(gains), "x", at_least=target_of(job, device))
    figure("    a run of one image", ncvtool(job, device)(1).seconds, "s")
    if device == "gpu" and job.photo == FLOWER_JPEG:
        figure("    share of nvJPEG's decoder", 100 * run.rate / NVJPEG_IMAGES_PER_SECOND, "%")
    for stage, share in re.findall(r"ncvtool: (\w+) .* an image +([\d.]+)%", run.messages):
        figure(f"    time in {stage}", float(share), "%")


def throughput(devices: list[str]) -> None:
    for job in JOBS:
        runs = take_turns(job, devices)
        rival_rate = median(run.rate for run in runs["opencv"])
        figure(f"{job.name}: OpenCV, {CORES} processes", rival_rate, "images/s")
        for device in devices:
            report(job, device, runs[device], runs["opencv"])


def auto(devices: list[str]) -> None:
    if "gpu" not in devices:
        return
    for count, rounds in [(1, 24), (10, 12), (100, 6), (5000, 3)]:
        samples: dict[str, list[float]] = {"cpu": [], "gpu": [], "auto": []}
        # In every order, since a run may be slowed by what the last one left to clean up.
        for order in islice(cycle(permutations(samples)), rounds):
            for device in order:
                samples[device].append(ncvtool(JOBS[0], device)(count).seconds)
        seconds = {device: median(own) for device, own in samples.items()}
        times = ", ".join(f"{device} {value:.3f} s" for device, value in seconds.items())
        best = min(seconds["cpu"], seconds["gpu"])
        figure(f"auto over the better, {count}: {times}", seconds["auto"] / best, "x", at_most=1.15)


def memory(_devices: list[str]) -> None:
    icon = Path("icon.png")
    measure([NCVTOOL, "pyramid", FLOWER_PNG, "--size=32x32", "--device=cpu", "-o", icon], 1)
    peaks = {}
    for count in [10_000, 100_000]:
        link_inputs(Path("in"), icon, count)
        peaks[count] = peak_bytes([NCVTOOL, "transpose", "in", "-q", "-o", "out/"])
        shutil.rmtree("out")
        figure(f"peak memory, {count} small images", peaks[count] / 1e6, "MB")
    # Each name is a string on the heap and an entry in the list.
    names = 90_000 * (32 + 16)
    ratio = (peaks[100_000] - names) / peaks[10_000]
    figure("  their ratio, less the longer list of names", ratio, "x", at_most=1.2)


def peak_bytes(command: Command) -> int:
    """Asks the process itself, since wait4 would count this larger one's peak into it."""
    peak = 0
    with subprocess.Popen(command) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max([peak, *map(int, re.findall(r"Vm(?:HWM|RSS):\s*(\d+)", status))])
            time.sleep(0.002)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return 1024 * peak


def write_boxes() -> None:
    rng = random.Random(1)
    limits = [(0, 1900), (0, 1200), (30, 350), (30, 300)]
    rows = (" ".join(str(rng.randint(*limit)) for limit in limits) for _ in range(20))
    Path("boxes.txt").write_text("\n".join(rows))


def main() -> None:
    parts = {"throughput": throughput, "auto": auto, "memory": memory}
    devices = ["gpu", "cpu"] if has_gpu() else ["cpu"]
    with scratch_folder() as folder:
        os.chdir(folder)
        write_boxes()
        for name in sys.argv[1:] or parts:
            parts[name](devices)


if __name__ == "__main__":
    main()
