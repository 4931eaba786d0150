"""Real photographs from archives to tars, as whole processes that write to memory.

usage: python -m bench.shards [tars] [kinds] [memory]

tars     shards to shards, beside Pillow with webdataset on every core, and beside loose files
kinds    the rate from gzip and from a zip, and into one tar
memory   resident memory with ten times as many shards, and with shards ten times as large
"""

import gzip
import io
import json
import os
import shutil
import sys
import tarfile
import zipfile
from collections.abc import Iterator
from functools import cache
from itertools import cycle, islice
from pathlib import Path

from .harness.batches import CORES, Batch, long_enough, timed
from .harness.corpora import real_photographs
from .harness.process import (
    NCVTOOL,
    PEER_SCRIPT,
    Command,
    figure,
    has_gpu,
    peak_bytes,
    run_parts,
)

MIN_SECONDS = 4
SHARD_SAMPLES = 1000
RESIZE = ["resize", "--cover=256", "--quality=95", "--subsampling=420"]
EACH = "out/{archive}.tar"


def members(count: int) -> Iterator[tuple[str, bytes]]:
    """Each sample has the three members that img2dataset writes."""
    photos = [path.read_bytes() for path in real_photographs()]
    for index, photo in enumerate(islice(cycle(photos), count)):
        key, caption = f"{index:09}", f"photograph number {index} of the set"
        facts = {"caption": caption, "key": key, "status": "success", "width": 0, "height": 0}
        yield f"{key}.jpg", photo
        yield f"{key}.json", json.dumps(facts, indent=4).encode()
        yield f"{key}.txt", caption.encode()


@cache
def archive_of(count: int, ending: str) -> Path:
    path = Path(f"{count}{ending}").resolve()
    if ending == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
            for name, data in members(count):
                packed.writestr(name, data)
    elif ending == ".tgz":
        path.write_bytes(gzip.compress(archive_of(count, ".tar").read_bytes(), 1))
    else:
        with tarfile.open(path, "w") as tar:
            for name, data in members(count):
                header = tarfile.TarInfo(name)
                header.size, header.mtime = len(data), 1.5  # webdataset's times have fractions too.
                tar.addfile(header, io.BytesIO(data))
    return path


def ours(device: str, shards: int, ending: str, output: str) -> Command:
    inputs = [f"in/{index:07}{ending}" for index in range(shards)]
    return [NCVTOOL, *RESIZE, *inputs, f"--device={device}", "-o", output]


def rate_of(name: str, device: str, guess: float, ending: str = ".tar", size: int = 0) -> float:
    """Without a device this times the peer. Its cores all get the same number of shards."""
    size = size or SHARD_SAMPLES

    def run(rounds: int) -> Batch:
        shards = rounds * CORES
        peer: Command = [sys.executable, PEER_SCRIPT.with_name("shard_peer.py"), "in", "out"]
        command = ours(device, shards, ending, EACH) if device else peer
        return timed(command, [archive_of(size, ending)], shards)._replace(images=rounds)

    batch = long_enough(run, 1 + int(1.2 * MIN_SECONDS * guess / CORES / size), MIN_SECONDS)
    images = batch.images * CORES * size
    figure(f"{name}, {images} images in {batch.seconds:.1f} s", images / batch.seconds, "images/s")
    return images / batch.seconds


def tars(devices: list[str]) -> None:
    pillow = rate_of("tars to tars: Pillow with webdataset", "", 100 * CORES)
    for device in devices:
        guess = pillow * (32 if device == "gpu" else 4)
        rate = rate_of(f"tars to tars: {device}", device, guess)
        figure("  times Pillow", rate / pillow, "x", 30 if device == "gpu" else 0)
        loose: Command = [NCVTOOL, *RESIZE, "in", f"--device={device}", "-o", "out/"]
        files = timed(loose, real_photographs(), int(1.2 * MIN_SECONDS * rate))
        figure("  over files to files", rate / files.rate, "x", 0.95)


def kinds(device: str) -> None:
    guess = CORES * (1000 if device == "gpu" else 400)
    rate_of(f"gzipped tars to tars: {device}", device, guess, ".tgz")
    rate_of(f"zips to tars: {device}", device, guess, ".zip")
    count = MIN_SECONDS * guess * 3
    one: Command = [NCVTOOL, *RESIZE, "in", f"--device={device}", "-o", "out/all.tar"]
    figure(f"files to one tar: {device}", timed(one, real_photographs(), count).rate, "images/s")


def memory(device: str) -> None:
    def peak(shards: int, size: int) -> float:
        os.mkdir("in")
        for index in range(shards):
            os.link(archive_of(size, ".tar"), f"in/{index:07}.tar")
        used = peak_bytes(ours(device, shards, ".tar", EACH)) / 1e6
        shutil.rmtree("in")
        shutil.rmtree("out")
        return used

    shutil.rmtree("in", ignore_errors=True)
    shards = 2 * CORES
    base = peak(shards, SHARD_SAMPLES)
    figure(f"memory for {shards} shards of {SHARD_SAMPLES}: {device}", base, "MB")
    figure("  with ten times the shards", peak(10 * shards, SHARD_SAMPLES) / base, "x", 0, 1.25)
    figure("  with ten times the samples", peak(shards, 10 * SHARD_SAMPLES) / base, "x", 0, 1.25)


def main() -> None:
    devices = ["gpu", "cpu"] if has_gpu() else ["cpu"]
    parts = {
        "tars": lambda: tars(devices),
        "kinds": lambda: kinds(devices[0]),
        "memory": lambda: memory(devices[0]),
    }
    run_parts(parts)


if __name__ == "__main__":
    main()
