"""One huge image to tiles, as whole processes beside libvips, writing to memory.

usage: python -m bench.tiles [huge[=JOB,...]] [height] [two-cores] [patch] [bands]

SIDE=N       of the huge mosaic, in thousands of pixels (64, or 16 with under 8 cores)
BAND_SIDE=N  of the raster of eight bands, in thousands of pixels (23, which is 4.2 gigasamples)
ROUNDS=N     runs of each job, of which the median counts; odd (3)
PATIENCE=S   seconds after which libvips or GDAL is stopped, so that ratios are lower bounds (900)
"""

import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import zlib
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from .harness.batches import CORES
from .harness.process import (
    NCVTOOL,
    Command,
    Cost,
    figure,
    has_gpu,
    measure,
    run_once,
    scratch_folder,
)

ROUNDS = int(os.environ.get("ROUNDS", "3"))
SIDE = int(os.environ.get("SIDE", "64" if CORES >= 8 else "16"))
BAND_SIDE = int(os.environ.get("BAND_SIDE", "23"))
PATIENCE = int(os.environ.get("PATIENCE", "900"))
CROP_SIDE = 1000  # no multiple of a tile's side, so no two tiles are alike
CROPS = 96
MB = 1e6
TIMED_OUT = 124

# libvips's options for each input.
JPEG_TIFF = "jpeg.tif[tile,tile-width=256,tile-height=256,compression=jpeg,Q=85,bigtiff]"
JPEG = "one.jpg[Q=85]"
DEFLATE_TIFF = "deflate.tif"  # by tifffile, since libvips deflates on one core

# Both write 4:2:0, which libvips leaves from quality 90 on.
DZI = ["-o", "out/a.dzi", "--quality=85"]
DZSAVE = "dzsave"
TIFFSAVE = "out/a.tif[tile,pyramid,tile-width=512,tile-height=512,bigtiff,{}]"
VIPS_SCRIPT = """import sys, pyvips
image = pyvips.Image.new_from_file(sys.argv[1], access="sequential")
if sys.argv[2] == "dzsave":
    image.dzsave("out/a", Q=85)
else:
    image.write_to_file(sys.argv[2])"""

# This is what `gdal_translate -of COG` does, through the GDAL that comes with rasterio.
GDAL_SCRIPT = """import sys, rasterio.shutil
rasterio.shutil.copy(sys.argv[1], "out/a.tif", driver="COG", compress="DEFLATE", predictor="YES",
                     num_threads="ALL_CPUS", bigtiff="YES")"""


class Job(NamedTuple):
    title: str
    source: str
    ours: list[str]
    theirs: str
    targets: dict[str, float]  # times libvips


JOBS = {
    "tiff-dzi": Job("JPEG TIFF to dzi", JPEG_TIFF, DZI, DZSAVE, {"gpu": 12, "cpu": 4}),
    "tiff-cog": Job(
        "JPEG TIFF to JPEG cog",
        JPEG_TIFF,
        ["-o", "out/a.tif", "--tiff-compression=jpeg", "--quality=85"],
        TIFFSAVE.format("compression=jpeg,Q=85"),
        {"gpu": 12, "cpu": 3},
    ),
    "jpeg-dzi": Job("one JPEG to dzi", JPEG, DZI, DZSAVE, {"gpu": 10, "cpu": 3}),
    "deflate-cog": Job(
        "deflate TIFF to deflate cog",
        DEFLATE_TIFF,
        ["-o", "out/a.tif"],
        TIFFSAVE.format("compression=deflate"),
        {"gpu": 10, "cpu": 4},
    ),
}


def write_deflated(target: str, mosaic: Any) -> None:
    import tifffile

    side = 256
    rows = (
        mosaic.crop(0, top, mosaic.width, min(side, mosaic.height - top)).numpy()
        for top in range(0, mosaic.height, side)
    )
    tifffile.imwrite(
        target,
        (row[:, left : left + side] for row in rows for left in range(0, mosaic.width, side)),
        shape=(mosaic.height, mosaic.width, 3),
        dtype="uint8",
        tile=(side, side),
        compression="zlib",
        predictor=True,
        bigtiff=True,
        maxworkers=CORES,
    )


def write_mosaic(target: str, across: int, down: int) -> None:
    import pyvips

    from .harness.corpora import crop

    rng = random.Random("mosaic")
    crops = [
        pyvips.Image.new_from_memory(
            crop(rng, CROP_SIDE, CROP_SIDE).tobytes(), CROP_SIDE, CROP_SIDE, 3, "uchar"
        )
        for _ in range(CROPS)
    ]
    mosaic = pyvips.Image.arrayjoin(rng.choices(crops, k=across * down), across=across)
    if target.endswith(DEFLATE_TIFF):
        write_deflated(target, mosaic)
    else:
        mosaic.copy(interpretation="srgb").write_to_file(target)


def mosaic(source: str, across: int, down: int) -> str:
    """Made in a process of its own, whose memory would otherwise count into the timed ones'."""
    target = f"{across}x{down}-{source}"
    name = target.partition("[")[0]
    if not Path(name).exists():
        writer = multiprocessing.Process(target=write_mosaic, args=(target, across, down))
        writer.start()
        writer.join()
    return name


def cost_of(command: Command, rounds: int = ROUNDS) -> tuple[Cost, int]:
    """With the bytes written."""
    costs = []
    for _ in range(rounds):
        os.mkdir("out")
        costs.append(run_once(command, None))
        written = sum(
            Path(top, name).stat().st_size for top, _, names in os.walk("out") for name in names
        )
        shutil.rmtree("out")
    seconds, peaks = zip(*costs, strict=True)
    return Cost(median(seconds), max(peaks)), written


def ours(source: str, job: Job, device: str) -> Command:
    return [NCVTOOL, "pyramid", source, *job.ours, f"--device={device}"]


def cost_of_peer(script: str, *arguments: str) -> tuple[float, int]:
    """Seconds, and bytes written; none if it was stopped. It is slow enough for one round."""
    command = ["timeout", str(PATIENCE), sys.executable, "-c", script, *arguments]
    try:
        cost, written = cost_of(command, 1)
    except subprocess.CalledProcessError as error:
        if error.returncode != TIMED_OUT:
            raise
        shutil.rmtree("out")
        return PATIENCE, 0
    return cost.seconds, written


def idle_memory() -> dict[str, int]:
    """Gives each device, with the memory that a run takes on it before any work."""
    idle = {"cpu": 0}
    if has_gpu():
        fill: Command = [NCVTOOL, "fill", "--size=1x1", "--value=0", "--device=gpu", "-o", "-"]
        idle["gpu"] = run_once(fill, None).peak_bytes
    return idle


def huge(names: list[str]) -> None:
    idle = idle_memory()
    for job in (JOBS[name] for name in names or JOBS):
        source = mosaic(job.source, SIDE, SIDE)
        title = f"{SIDE**2 / 1000:.2g} GP, {job.title}"
        vips, vips_bytes = cost_of_peer(VIPS_SCRIPT, source, job.theirs)
        figure(f"{title}: libvips{'' if vips_bytes else ', stopped'}", vips, "s")
        for device, idle_bytes in idle.items():
            cost, written = cost_of(ours(source, job, device))
            figure(f"{title}: {device}", vips / cost.seconds, "x vips", job.targets[device])
            figure(
                f"{title}: {device}, memory", (cost.peak_bytes - idle_bytes) / MB, "MB", at_most=512
            )
        if vips_bytes:
            figure(f"{title}: bytes written", written / vips_bytes, "x vips")


def height(_: list[str]) -> None:
    for job in (JOBS["tiff-cog"], JOBS["jpeg-dzi"]):
        low, tall = (cost_of(ours(mosaic(job.source, 8, down), job, "cpu"))[0] for down in (6, 60))
        growth = (tall.peak_bytes - low.peak_bytes) / MB
        figure(f"{job.title}: more memory at ten times the height", growth, "MB", at_most=16)


def two_cores(_: list[str]) -> None:
    if not shutil.which("vips"):
        print("skipped: two cores, which needs Debian's libvips-tools")
        return
    pinned = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))]
    for job in (JOBS["tiff-dzi"], JOBS["jpeg-dzi"]):
        source = mosaic(job.source, 16, 12)
        dzsave = ["vips", "dzsave", source, "out/a", "--suffix=.jpg[Q=85]", "--vips-concurrency=2"]
        vips, cost = (
            cost_of([*pinned, *command])[0] for command in (dzsave, ours(source, job, "cpu"))
        )
        title = f"192 MP on two cores, {job.title}"
        figure(f"{title}: vips dzsave", vips.seconds, "s")
        figure(title, vips.seconds / cost.seconds, "x vips", 3)
        figure(f"{title}: memory", cost.peak_bytes / MB, "MB", at_most=200)


def patch(_: list[str]) -> None:
    """Both tools write a PNG of 256x256 pixels from each corner, and from seeded places."""
    if not shutil.which("openslide-write-png"):
        print("skipped: patch, which needs Debian's openslide-tools")
        return
    source, last = mosaic(JPEG_TIFF, 32, 32), 32 * CROP_SIDE - 256
    rng = random.Random("patch")
    corners = [(x, y) for x in (0, last) for y in (0, last)]
    corners += [(rng.randint(0, last), rng.randint(0, last)) for _ in range(20)]
    times = []
    for x, y in corners:
        peer = ["openslide-write-png", source, str(x), str(y), "0", "256", "256", "theirs.png"]
        own: Command = [NCVTOOL, "crop", source, f"--rect={x},{y},256,256", "-o", "ours.png"]
        times.append((measure(peer).seconds, measure(own).seconds))
    title = "256x256 from a 1 GP JPEG TIFF"
    figure(f"{title}: openslide-write-png", 1000 * median(peer for peer, _ in times), "ms")
    figure(f"{title}: ncvtool", 1000 * median(own for _, own in times), "ms")
    figure(f"{title}: at the worst place", min(peer / own for peer, own in times), "x peer", 1)


def write_bands(target: str, side: int) -> None:
    """Each band mixes the colours of a photograph, to 12 bits with the noise of a sensor."""
    import numpy as np
    import tifffile

    from .harness.corpora import crop

    tile = 512
    rng, numbers = random.Random("bands"), np.random.default_rng(0)
    mixes = 16 * numbers.dirichlet(np.ones(3), 8).T
    signals = (np.asarray(crop(rng, tile, tile)) @ mixes + 100 for _ in range(CROPS // 4))
    tiles = [numbers.normal(signal, np.sqrt(signal) / 4).astype(np.uint16) for signal in signals]
    # Each tile is compressed once, however often it is used.
    differences = (np.diff(samples, axis=1, prepend=np.uint16(0)) for samples in tiles)
    streams = [zlib.compress(samples.tobytes(), 1) for samples in differences]
    tifffile.imwrite(
        target,
        iter(rng.choices(streams, k=len(range(0, side, tile)) ** 2)),
        shape=(side, side, 8),
        dtype="uint16",
        photometric="minisblack",
        planarconfig="contig",
        tile=(tile, tile),
        compression="zlib",
        predictor=True,
        bigtiff=True,
    )


def bands(_: list[str]) -> None:
    side = BAND_SIDE * CROP_SIDE
    writer = multiprocessing.Process(target=write_bands, args=("bands.tif", side))
    writer.start()
    writer.join()
    title = f"{8 * side**2 / 1e9:.2g} gigasamples, 8 bands of u16 to deflate cog"
    seconds = {}
    for device, idle_bytes in idle_memory().items():
        cost, written = cost_of(
            [NCVTOOL, "pyramid", "bands.tif", "-o", "out/a.tif", f"--device={device}"]
        )
        seconds[device] = cost.seconds
        figure(f"{title}: {device}, time", cost.seconds, "s")
        memory = (cost.peak_bytes - idle_bytes) / MB
        figure(f"{title}: {device}, memory", memory, "MB", at_most=512)
    gdal, gdal_bytes = cost_of_peer(GDAL_SCRIPT, "bands.tif")
    figure(f"{title}: GDAL{'' if gdal_bytes else ', stopped'}", gdal, "s")
    for device, own in seconds.items():
        figure(f"{title}: {device}", gdal / own, "x GDAL", 8 if device == "gpu" else 3)
    if gdal_bytes:
        figure(f"{title}: bytes written", written / gdal_bytes, "x GDAL")


def main() -> None:
    parts = {"huge": huge, "height": height, "two-cores": two_cores, "patch": patch, "bands": bands}
    with scratch_folder() as folder:
        os.chdir(folder)
        for argument in sys.argv[1:] or parts:
            name, _, chosen = argument.partition("=")
            parts[name](chosen.split(",") if chosen else [])


if __name__ == "__main__":
    main()
