"""Steady rates from files to normalised 224x224 float16, beside the loaders that are installed.

usage: python -m bench.loader [PART]...

train   random crop and flip          eval    resize and centre crop
mixed   26% progressive               png     the photographs as PNG
tars    from WebDataset's shards      cores   with only 4 cores
cpu     on the CPU alone              slide   patches of each of NCVTOOL_BENCH_SLIDES
resnet  training ResNet-50 with mixed precision, against synthetic data

PEERS="DALI DataLoader cuCIM"  the loaders to compare with; PEERS= times only ncvtool
DURATION=3                     seconds that each rate is measured for, after a warm-up
MAX_MEMORY=1G                  ncvtool's max_memory
HW_DECODER_LOAD=0.75           the share of JPEG files that DALI gives to the hardware decoder
"""

import ctypes
import importlib.util
import multiprocessing
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from functools import cache, partial
from itertools import islice, repeat
from typing import Any, NamedTuple, TypeVar

from .harness.batches import CORES, link_inputs
from .harness.corpora import SMALL_JPEG, SMALL_PNG, WEB_JPEG, Corpus, files_of
from .harness.loaders import BATCH_SIZE, LOADERS, SIDE, Job, cores
from .harness.process import figure, has_gpu, run_parts
from .shards import SHARD_SAMPLES, archive_of
from .slides import SLIDES, slide_from, title_of

PEERS = os.environ.get("PEERS", "DALI DataLoader cuCIM").split()
DURATION = float(os.environ.get("DURATION", "3"))
WARM_UP_SECONDS = 0.7
EPOCH_IMAGES = 4096 * CORES
MIB = 1 << 20
# The loop holds one batch, two are ready and one is being made. Up to 640 MiB of those that were
# dropped wait until the GPU has finished with them.
BATCHES_MIB = 4 * BATCH_SIZE * SIDE * SIDE * 3 * 2 / MIB + 640

Result = TypeVar("Result")


class Measure(NamedTuple):
    rate: float
    gpu_mib: float  # CUDA's own context is not counted.
    busy_cores: float  # Worker processes are not counted.


def in_own_process(work: Callable[[], Result]) -> Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(work).result()


def free_gpu_mib() -> float:
    cuda = ctypes.CDLL("libcuda.so.1")
    context, free, total = ctypes.c_void_p(), ctypes.c_size_t(), ctypes.c_size_t()
    if (
        cuda.cuInit(0)
        or cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
        or cuda.cuCtxSetCurrent(context)
        or cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total))
    ):
        raise RuntimeError("CUDA does not tell how much memory is free")
    return free.value / MIB


def rate_for(
    seconds: float, batches: Iterator[Any], burst: int, finish: Callable[[], None] = lambda: None
) -> float:
    """Takes whole bursts of batches until the time is up, and returns the images a second."""
    start, count = time.perf_counter(), 0
    while time.perf_counter() - start < seconds:
        count += sum(1 for _ in islice(batches, burst))
    finish()
    return count * BATCH_SIZE / (time.perf_counter() - start)


def measure(name: str, job: Job, core_count: int) -> Measure:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:core_count])
    kind = LOADERS[name]
    free = free_gpu_mib if job.device == "gpu" and not kind.has_workers else lambda: 0.0
    free_before, burst = free(), cores() if kind.has_workers else 1
    with closing(kind.batches(job)) as batches:
        sum(1 for _ in islice(batches, burst))
        rate_for(WARM_UP_SECONDS, batches, burst)
        start, cpu_start = time.perf_counter(), time.process_time()
        rate = rate_for(DURATION, batches, burst)
        busy_cores = (time.process_time() - cpu_start) / (time.perf_counter() - start)
        return Measure(rate, free_before - free(), busy_cores)


@cache
def takes_part(peer: str) -> bool:
    if peer not in PEERS:
        return False
    try:
        is_installed = importlib.util.find_spec(LOADERS[peer].module) is not None
    except ModuleNotFoundError:
        is_installed = False
    if not is_installed:
        print(f"skipped: {peer}, which is not installed")
    elif peer == "DataLoader":
        importlib.import_module("torchvision")  # Otherwise each process would spend seconds on it.
    return is_installed


@contextmanager
def surviving_failure_of(name: str) -> Iterator[None]:
    """A peer that fails on this host, as for want of shared memory, costs only its own rows."""
    try:
        yield
    except Exception as error:
        if name == "ncvtool":
            raise
        print(f"failed: {name}: {error!r}", flush=True)


def compare(title: str, job: Job, targets: dict[str, float], core_count: int = CORES) -> None:
    """`targets` has the peers, and how many times as fast as each ncvtool should be."""
    ours = in_own_process(partial(measure, "ncvtool", job, core_count))
    figure(f"{title}: ncvtool on the {job.device.upper()}", ours.rate, "images/s")
    figure("  cores busy", ours.busy_cores, "cores")
    if job.device == "gpu":
        figure("  GPU memory, with the batches", ours.gpu_mib, "MiB", 0, round(1536 + BATCHES_MIB))
    for peer, target in targets.items():
        if not takes_part(peer):
            continue
        with surviving_failure_of(peer):
            theirs = in_own_process(partial(measure, peer, job, core_count))
            figure(f"  {peer}", theirs.rate, "images/s")
            if theirs.gpu_mib:
                figure("    its GPU memory", theirs.gpu_mib, "MiB")
            figure(f"    ncvtool over {peer}", ours.rate / theirs.rate, "x", target)


@cache
def folder_of(corpus: Corpus) -> list[str]:
    folder = f"set of {corpus.name}"
    os.mkdir(folder)
    link_inputs(files_of(corpus), EPOCH_IMAGES, f"{folder}/class")
    return [folder]


def photographs(corpus: Corpus, work: str, target: float) -> None:
    job = Job(folder_of(corpus), work)
    compare(f"{corpus.name}, {work}", job, {"DALI": target, "DataLoader": 0})


def tars() -> None:
    paths = [f"shard{index}.tar" for index in range(EPOCH_IMAGES // SHARD_SAMPLES)]
    for path in paths:
        os.link(archive_of(SHARD_SAMPLES, ".tar"), path)
    compare("tars, train", Job(paths, "train"), {"DALI": 2.5})


def four_cores() -> None:
    compare("4 cores, train", Job(folder_of(SMALL_JPEG), "train"), {"DALI": 1.5}, 4)


def cpu_alone() -> None:
    job = Job(folder_of(SMALL_JPEG), "train", "cpu")
    compare("photographs, train", job, {"DataLoader": 2, "DALI": 0})


def slides() -> None:
    if not SLIDES:
        print("skipped: slide, which needs NCVTOOL_BENCH_SLIDES")
    for real in SLIDES:
        compare(f"{title_of(real)}, patches", Job([slide_from(real)], "patches"), {"cuCIM": 8})


def train_resnet(job: Job, names: list[str]) -> None:
    import torch
    import torchvision

    torch.backends.cudnn.benchmark = True
    model = torchvision.models.resnet50().to("cuda", memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9, fused=True)
    scaler = torch.amp.GradScaler("cuda")

    def step(batch: tuple[Any, Any]) -> None:
        images, labels = map(torch.from_dlpack, batch)
        with torch.autocast("cuda", torch.float16):
            guesses = model(images.permute(0, 3, 1, 2))
            loss = torch.nn.functional.cross_entropy(guesses, labels.flatten().long())
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()

    def rate_from(batches: Iterator[tuple[Any, Any]], warm_up_steps: int) -> float:
        steps = map(step, batches)
        list(islice(steps, warm_up_steps))
        torch.cuda.synchronize()
        return rate_for(DURATION, steps, 1, torch.cuda.synchronize)

    noise = torch.randn(BATCH_SIZE, SIDE, SIDE, 3, dtype=torch.float16, device="cuda")
    zeros = torch.zeros(BATCH_SIZE, dtype=torch.int64, device="cuda")
    synthetic = rate_from(repeat((noise, zeros)), 10)
    figure("ResNet-50 with mixed precision: synthetic data", synthetic, "images/s")
    for name in names:
        kind = LOADERS[name]
        with surviving_failure_of(name), closing(kind.batches(job)) as batches:
            # The batches that were made ahead must not count.
            rate = rate_from(batches, 2 * CORES if kind.has_workers else 8)
            figure(f"  from {name}", rate, "images/s")
            target = 0.92 if name == "ncvtool" else 0
            figure("    over synthetic data", rate / synthetic, "x", target)


def resnet() -> None:
    names = ["ncvtool", *filter(takes_part, ["DataLoader", "DALI"])]
    job = Job(folder_of(SMALL_JPEG), "train", layout="NHWC")
    in_own_process(partial(train_resnet, job, names))


def main() -> None:
    parts: dict[str, Callable[[], object]] = {
        "train": partial(photographs, SMALL_JPEG, "train", 2.5),
        "eval": partial(photographs, SMALL_JPEG, "eval", 2.5),
        "mixed": partial(photographs, WEB_JPEG, "train", 2),
        "png": partial(photographs, SMALL_PNG, "train", 8),
        "tars": tars,
        "cores": four_cores,
        "slide": slides,
        "resnet": resnet,
    }
    if not has_gpu():
        parts = {name: partial(print, f"skipped: {name}, which needs a GPU") for name in parts}
    run_parts(parts | {"cpu": cpu_alone})


if __name__ == "__main__":
    main()
