"""Preparing a data set, as whole processes beside Pillow and libvips, writing to memory.

usage: python -m bench.prepare [small] [large] [chain] [crops] [masks]
"""

import os
import sys
from pathlib import Path

from PIL import Image, ImageFilter

from .batch import JOBS, Job, Runner, write_boxes
from .harness.batches import (
    CORES,
    MIN_SECONDS,
    Batch,
    link_inputs,
    long_enough,
    remove_folder,
    timed,
)
from .harness.corpora import real_photographs
from .harness.process import NCVTOOL, PEER_SCRIPT, Command, figure, has_gpu, scratch_folder

SMALL, LARGE = JOBS["small-boxes"], JOBS["large-boxes"]
RESIZE = ["resize", "in", "--cover=256"]
CHAIN = [*RESIZE, "--then=crop", "--center=224x224", "--then=drawrects", "boxes.txt"]


def ours(job: Job, words: list[str], device: str) -> Runner:
    options = ["--quality=95", "--subsampling=420", f"--device={device}", "-o", "out/"]
    return lambda count: timed([NCVTOOL, *words, *options], job.files, count)


def peer(job: Job, name: str) -> Runner:
    command: Command = [sys.executable, PEER_SCRIPT, name, "resize", "in", "out", "boxes.txt"]
    return lambda count: timed(command, job.files, count)


def measure(title: str, runner: Runner, likely_rate: float) -> Batch:
    batch = long_enough(runner, int(1.3 * MIN_SECONDS * likely_rate))
    figure(f"{title}, {batch.images} images in {batch.seconds:.1f} s", batch.rate, "images/s")
    return batch


def resize(job: Job, devices: list[str], targets: dict[str, float]) -> None:
    title = job.title.partition(",")[0]
    guess = CORES * 60e6 / (job.size[0] * job.size[1])
    pillow = measure(f"{title}: Pillow", peer(job, "Pillow"), guess).rate
    vips = measure(
        f"{title}: libvips", peer(job, "libvips"), pillow * (5 if job == LARGE else 1)
    ).rate
    for device in devices:
        rate = measure(
            f"{title}: {device}", ours(job, RESIZE, device), 1.2 * pillow * targets[device]
        ).rate
        figure("  times Pillow", rate / pillow, "x", targets[device])
        figure("  times libvips", rate / vips, "x", 1)


def chain(devices: list[str]) -> None:
    for device in devices:
        guess = CORES * (3500 if device == "gpu" else 800)
        alone = measure(f"resize, {device}", ours(SMALL, RESIZE, device), guess)
        batch = ours(SMALL, CHAIN, device)(alone.images)
        figure("  with crop and drawrects, over that", batch.rate / alone.rate, "x", 0.8)


def crops(devices: list[str]) -> None:
    boxes = len(Path("boxes.txt").read_text().splitlines())
    for device in devices:
        runner = ours(SMALL, ["crop", "in", "--each=boxes.txt"], device)
        rate = measure(f"crop --each, {device}", runner, CORES * 800).rate
        figure("  crops", boxes * rate, "crops/s", 50_000 if device == "gpu" else 0)


def write_masks(photos: list[Path]) -> list[Path]:
    """Each mask has eight classes, whose regions are those of the blurred photograph's colours."""
    os.mkdir("classes")
    paths = [Path("classes", f"{photo.stem}.png") for photo in photos]
    for photo, path in zip(photos, paths, strict=True):
        blurred = Image.open(photo).convert("RGB").filter(ImageFilter.GaussianBlur(8))
        mask = blurred.quantize(8, dither=Image.Dither.NONE)
        mask.putpalette([*(mask.getpalette() or []), *bytes(768)][:768])
        mask.save(path)
    return paths


def masks(devices: list[str]) -> None:
    photos = real_photographs()
    classes = write_masks(photos)

    def runner(command: Command) -> Runner:
        def run(count: int) -> Batch:
            link_inputs(classes, count, "masks")
            batch = timed(command, photos, count)
            remove_folder("masks_out")
            return batch

        return run

    script = PEER_SCRIPT.with_name("mask_peer.py")
    by_pillow = runner([sys.executable, script, "640", "in", "masks", "out", "masks_out"])
    pillow = measure("letterbox with masks: Pillow", by_pillow, CORES * 70).rate
    words = "resize in --letterbox=640 --no-auto-orient --quality=95 -o out/"
    words += " --masks=masks --masks-out=masks_out"
    for device in devices:
        target = 15 if device == "gpu" else 3
        command: Command = [NCVTOOL, *words.split(), f"--device={device}"]
        batch = measure(f"letterbox with masks: {device}", runner(command), 1.2 * pillow * target)
        figure("  times Pillow", batch.rate / pillow, "x", target)


def main() -> None:
    devices = ["gpu", "cpu"] if has_gpu() else ["cpu"]
    parts = {
        "small": lambda: resize(SMALL, devices, {"gpu": 20, "cpu": 4}),
        "large": lambda: resize(LARGE, devices, {"gpu": 20, "cpu": 5}),
        "chain": lambda: chain(devices),
        "crops": lambda: crops(devices),
        "masks": lambda: masks(devices),
    }
    with scratch_folder() as folder:
        os.chdir(folder)
        write_boxes(SMALL)
        for name in sys.argv[1:] or parts:
            parts[name]()


if __name__ == "__main__":
    main()
