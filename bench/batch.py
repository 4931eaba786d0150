"""Batches as whole processes, start-up included, writing to memory.

usage: python -m bench.batch [throughput[=JOB,...]] [auto] [memory]

ROUNDS=N     runs of each job, of which the median counts; odd (3)
PEERS=A,B    the peers beside OpenCV (Pillow,libvips)
BASELINE=F   another build of ncvtool, to compare with
"""

import os
import random
import re
import sys
from collections.abc import Callable
from itertools import cycle, islice, permutations
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

from .harness.batches import (
    CORES,
    MIN_SECONDS,
    Batch,
    link_inputs,
    long_enough,
    most_images,
    remove_folder,
    timed,
)
from .harness.corpora import LARGE_JPEG, LARGE_PNG, SMALL_JPEG, SMALL_PNG, Corpus, files_of
from .harness.process import (
    FLOWER_JPEG,
    FLOWER_PNG,
    NCVTOOL,
    PEER_SCRIPT,
    Command,
    figure,
    has_gpu,
    measure,
    peak_bytes,
    scratch_folder,
)

ROUNDS = int(os.environ.get("ROUNDS", "3"))
OTHER_PEERS = [name for name in os.environ.get("PEERS", "Pillow,libvips").split(",") if name]
BASELINE = Path(os.environ["BASELINE"]).resolve() if "BASELINE" in os.environ else None
CLASSES = ["person", "bicycle", "traffic light", "dog", "bottle", "chair"]
FLOWER_SIZE = (2268, 1512)

Runner = Callable[[int], Batch]


class Job(NamedTuple):
    inputs: Corpus | Path
    boxes: int  # none means a pyramid
    targets: dict[str, float]  # times OpenCV

    @property
    def command(self) -> str:
        return "drawrects" if self.boxes else "pyramid"

    @property
    def files(self) -> list[Path]:
        return [self.inputs] if isinstance(self.inputs, Path) else files_of(self.inputs)

    @property
    def size(self) -> tuple[int, int]:
        return FLOWER_SIZE if isinstance(self.inputs, Path) else self.inputs[1:3]

    @property
    def title(self) -> str:
        source = (
            f"flower{self.inputs.suffix}" if isinstance(self.inputs, Path) else self.inputs.name
        )
        return f"{source}, {self.boxes} boxes, to JPEG" if self.boxes else f"{source} to pyramid"


JOBS = {
    "small-boxes": Job(SMALL_JPEG, 8, {"gpu": 8, "cpu": 1.5}),
    "large-boxes": Job(LARGE_JPEG, 8, {"gpu": 10, "cpu": 1.7}),
    "flower-boxes": Job(FLOWER_JPEG, 20, {"gpu": 15, "cpu": 1.9}),
    "small-pyramid": Job(SMALL_JPEG, 0, {"gpu": 25, "cpu": 6}),
    "flower-pyramid": Job(FLOWER_JPEG, 0, {"gpu": 40, "cpu": 8}),
    "small-png": Job(SMALL_PNG, 0, {"gpu": 30}),
    "large-png": Job(LARGE_PNG, 0, {"gpu": 30}),
    "flower-png": Job(FLOWER_PNG, 0, {"gpu": 30, "cpu": 6}),
}


def write_boxes(job: Job) -> None:
    """The same boxes twice: bare, and with a class and a score. All fit the usual image."""
    rng = random.Random(1)
    width, height = (int(0.8 * side) for side in job.size)
    bare, labelled = [], ["x,y,w,h,label,score\n"]
    for _ in range(job.boxes):
        w, h = (rng.randint(side // 20, side // 3) for side in (width, height))
        x, y = rng.randint(0, width - w), rng.randint(0, height - h)
        bare.append(f"{x} {y} {w} {h}\n")
        labelled.append(f"{x},{y},{w},{h},{rng.choice(CLASSES)},{rng.random():.2f}\n")
    Path("boxes.txt").write_text("".join(bare))
    Path("labelled.csv").write_text("".join(labelled))


def ncvtool(job: Job, device: str, boxes: str = "boxes.txt", program: Path = NCVTOOL) -> Runner:
    options = (
        [boxes, "--format=jpg", "--quality=95", "--subsampling=420"]
        if job.boxes
        else ["--levels=5", "--format=png"]
    )
    command: Command = [program, job.command, "in", *options, f"--device={device}", "--timing"]
    return lambda count: timed([*command, "-o", "out/"], job.files, count)


def peer(job: Job, name: str) -> Runner:
    command: Command = [sys.executable, PEER_SCRIPT, name, job.command, "in", "out", "boxes.txt"]
    return lambda count: timed(command, job.files, count)


def contenders(job: Job, devices: list[str]) -> dict[str, Runner]:
    runners = {device: ncvtool(job, device) for device in devices}
    if job == JOBS["small-boxes"]:
        runners[f"{devices[0]} with labels"] = ncvtool(job, devices[0], "labelled.csv")
    if "gpu" in devices:
        runners["auto"] = ncvtool(job, "auto")
    if BASELINE:
        runners |= {f"baseline {name}": ncvtool(job, name, program=BASELINE) for name in devices}
    return runners


def take_turns(job: Job, runners: dict[str, Runner]) -> dict[str, list[Batch]]:
    """A host's speed drifts, so OpenCV runs before and after each round of ncvtool's.

    A first guess at a count only saves time: a batch that is too short is run again, larger.
    """
    guess = CORES * (300 if job.boxes else 40) * 10**6 // (job.size[0] * job.size[1])
    rival = [long_enough(peer(job, "OpenCV"), guess)]
    batches: dict[str, list[Batch]] = {name: [] for name in runners}
    for _ in range(ROUNDS):
        for name, own in batches.items():
            device = "cpu" if name.endswith("cpu") or "baseline" in name else "gpu"
            gain = job.targets.get(device, 6)
            count = own[-1].images if own else int(1.6 * MIN_SECONDS * gain * rival[0].rate)
            # Start-up weighs on auto as on the GPU, so they are compared on one count.
            count = batches["gpu"][-1].images if name == "auto" else count
            own.append(long_enough(runners[name], min(count, most_images(rival[0]))))
        rival.append(long_enough(peer(job, "OpenCV"), rival[-1].images))
    return batches | {"OpenCV": rival}


def report(name: str, batches: list[Batch], rival: list[Batch], target: float) -> float:
    gains = [2 * own.rate / (rival[i].rate + rival[i + 1].rate) for i, own in enumerate(batches)]
    batch = batches[gains.index(median(gains))]
    figure(f"  {name}, {batch.images} images in {batch.seconds:.1f} s", batch.rate, "images/s")
    rounds = ", ".join(f"{gain:.2f}" for gain in gains)
    figure(f"    times OpenCV, of {rounds}", median(gains), "x", at_least=target)
    for stage, ms in re.findall(r"ncvtool: (\w+) +([\d.]+) ms an image", batch.messages):
        if target:
            figure(f"    an image's time in {stage}", float(ms), "ms")
    return median(gains)


def compare(gains: dict[str, float], devices: list[str]) -> None:
    for device in devices:
        if labelled := gains.get(f"{device} with labels"):
            figure(f"  {device}, with labels over without", labelled / gains[device], "x", 0.8)
        if baseline := gains.get(f"baseline {device}"):
            figure(f"  {device} over the baseline's", gains[device] / baseline, "x", 0.95)
    if "auto" in gains:
        best = max(gains[device] for device in devices)
        figure("  auto over the better device", gains["auto"] / best, "x", at_least=0.9)


def throughput(devices: list[str], names: list[str]) -> None:
    for job in (JOBS[name] for name in names or JOBS):
        write_boxes(job)
        figure(f"{job.title}: mean file", mean(f.stat().st_size for f in job.files) / 1e3, "kB")
        batches = take_turns(job, contenders(job, devices))
        rival = batches.pop("OpenCV")
        figure(f"  OpenCV, {CORES} processes", median(batch.rate for batch in rival), "images/s")
        for name in OTHER_PEERS:
            rate = long_enough(peer(job, name), rival[-1].images // 8).rate
            figure(f"  {name}, {CORES} processes", rate, "images/s")
        gains = {
            name: report(name, own, rival, job.targets.get(name, 0))
            for name, own in batches.items()
        }
        compare(gains, devices)


def auto(devices: list[str], _names: list[str]) -> None:
    if "gpu" not in devices:
        return
    job = JOBS["small-boxes"]
    write_boxes(job)
    for count in [1, 10, 100]:
        samples: dict[str, list[float]] = {"cpu": [], "gpu": [], "auto": []}
        # In every order, since a run may be slowed by what the last one left to clean up.
        for order in islice(cycle(permutations(samples)), 6 * ROUNDS):
            for device in order:
                samples[device].append(ncvtool(job, device)(count).seconds)
        seconds = {device: median(own) for device, own in samples.items()}
        times = ", ".join(f"{device} {value:.4f} s" for device, value in seconds.items())
        best = min(seconds["cpu"], seconds["gpu"])
        figure(f"auto over the better, {count}: {times}", seconds["auto"] / best, "x", at_most=1.15)


def memory(devices: list[str], _names: list[str]) -> None:
    """A shard that gets next to none of the inputs shows what the list of names alone takes."""
    icon = Path("icon.jpg")
    measure([NCVTOOL, "pyramid", FLOWER_PNG, "--size=32x32", "--device=cpu", "-o", icon], 1)
    beyond_names: dict[str, list[int]] = {device: [] for device in devices}
    for count in [100_000, 1_000_000]:
        link_inputs([icon], count)
        command: Command = [NCVTOOL, "transpose", "in", "--format=jpg", "-q", "-o", "out/"]
        names = peak_bytes([*command, "--device=cpu", f"--shard=0/{10 * count}"])
        figure(f"peak memory, the names of {count} small images", names / 1e6, "MB")
        for device, own in beyond_names.items():
            own.append(peak_bytes([*command, f"--device={device}"]) - names)
            remove_folder("out")
            figure(f"  beyond that, {device}", own[-1] / 1e6, "MB")
    for device, (fewer, more) in beyond_names.items():
        figure(f"  growth beyond the names, {device}", (more - fewer) / 1e6, "MB", at_most=8)


def main() -> None:
    parts = {"throughput": throughput, "auto": auto, "memory": memory}
    devices = ["gpu", "cpu"] if has_gpu() else ["cpu"]
    with scratch_folder() as folder:
        os.chdir(folder)
        for word in sys.argv[1:] or parts:
            part, _, names = word.partition("=")
            parts[part](devices, names.split(",") if names else [])


if __name__ == "__main__":
    main()
