"""One job as the users of each loader would write it: files to normalised 224x224 float16.

Each function gives batches of images and labels without end.
"""

import multiprocessing
import os
from collections.abc import Callable, Generator
from functools import cache
from typing import Any, Literal, NamedTuple

BATCH_SIZE = 256
SIDE, SHORT_SIDE = 224, 256
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

STEPS = {
    "train": f"crop --random-area 0.08,1 --then resize --size {SIDE}x{SIDE} --filter bilinear"
    " --then transpose --mode flip-h --chance 0.5",
    "eval": f"resize --cover {SHORT_SIDE} --filter bilinear --rounding torchvision"
    f" --then crop --center {SIDE}x{SIDE}",
    "patches": f"crop --grid {SIDE}x{SIDE} --edge drop --tissue 0.25",
}

Batches = Generator[tuple[Any, Any], None, None]


class Job(NamedTuple):
    inputs: list[str]  # These are one folder of class folders, or tars, or a slide.
    work: str
    device: str = "gpu"
    layout: Literal["NCHW", "NHWC"] = "NCHW"


def cores() -> int:
    return len(os.sched_getaffinity(0))


def by_ncvtool(job: Job) -> Batches:
    import ncvtool

    with ncvtool.Loader(
        job.inputs,
        STEPS[job.work],
        batch_size=BATCH_SIZE,
        shuffle=job.work == "train",
        drop_last=True,
        dtype="float16",
        layout=job.layout,
        mean=MEAN,
        std=STD,
        device=job.device,
        max_memory=os.environ.get("MAX_MEMORY"),
    ) as loader:
        while True:
            for batch in loader:
                yield batch.images, batch.labels


def by_dali(job: Job) -> Batches:
    """As its manual advises, it decodes only the crop and reserves its decoders' memory ahead."""
    from nvidia.dali import Pipeline, fn, types

    is_on_gpu, is_training = job.device == "gpu", job.work == "train"
    decoder = {
        "device": "mixed" if is_on_gpu else "cpu",
        "hw_decoder_load": float(os.environ.get("HW_DECODER_LOAD", "0.75")),
        "preallocate_width_hint": 1000,
        "preallocate_height_hint": 1000,
    }
    pipeline = Pipeline(BATCH_SIZE, cores(), 0 if is_on_gpu else None, seed=1, exec_dynamic=True)
    with pipeline:
        reader = {"random_shuffle": is_training, "prefetch_queue_depth": 2}
        if job.inputs[0].endswith(".tar"):
            files, labels = fn.readers.webdataset(paths=job.inputs, ext=["jpg", "txt"], **reader)
        else:
            files, labels = fn.readers.file(file_root=job.inputs[0], **reader)
        bilinear = {"interp_type": types.INTERP_LINEAR, "antialias": True}
        if is_training:
            images = fn.decoders.image_random_crop(files, **decoder)
            images = fn.resize(images, size=[SIDE, SIDE], **bilinear)
        else:
            images = fn.decoders.image(files, **decoder)
            images = fn.resize(images, resize_shorter=SHORT_SIDE, **bilinear)
        images = fn.crop_mirror_normalize(
            images,
            crop=[SIDE, SIDE],
            mirror=fn.random.coin_flip() if is_training else 0,
            mean=[255 * mean for mean in MEAN],
            std=[255 * std for std in STD],
            dtype=types.FLOAT16,
            output_layout=job.layout[1:],
        )
        pipeline.set_outputs(images, labels.gpu() if is_on_gpu else labels)
    while True:
        images, labels = pipeline.run()
        yield images.as_tensor(), labels.as_tensor() if labels.is_dense_tensor() else None


def by_data_loader(job: Job) -> Batches:
    import torch
    from torchvision import datasets, transforms

    if job.work == "train":
        steps = [transforms.RandomResizedCrop(SIDE), transforms.RandomHorizontalFlip()]
    else:
        steps = [transforms.Resize(SHORT_SIDE), transforms.CenterCrop(SIDE)]
    steps += [transforms.ToTensor(), transforms.Normalize(MEAN, STD), torch.Tensor.half]
    loader = torch.utils.data.DataLoader(
        datasets.ImageFolder(job.inputs[0], transforms.Compose(steps)),
        BATCH_SIZE,
        shuffle=job.work == "train",
        drop_last=True,
        num_workers=cores(),
        persistent_workers=True,
        pin_memory=job.device == "gpu",
    )
    device = "cuda" if job.device == "gpu" else "cpu"
    while True:
        for images, labels in loader:
            images = images.to(device, non_blocking=True)
            images = images if job.layout == "NCHW" else images.permute(0, 2, 3, 1)
            yield images, labels.to(device, non_blocking=True)


@cache
def cucim_slide(path: str) -> Any:
    from cucim import CuImage

    CuImage.cache("per_process", memory_capacity=256)
    return CuImage(path)


def read_patches(task: tuple[str, int]) -> None:
    """A batch is a square of patches, so that most tiles are decoded only once."""
    slide, side = cucim_slide(task[0]), round(BATCH_SIZE**0.5)
    rows, columns = (length // (SIDE * side) for length in slide.shape[:2])
    row, column = divmod(task[1] % (rows * columns), columns)
    for index in range(BATCH_SIZE):
        y, x = divmod(index, side)
        slide.read_region(((column * side + x) * SIDE, (row * side + y) * SIDE), (SIDE, SIDE), 0)


def by_cucim(job: Job) -> Batches:
    """A process on every core only reads the patches. It is spared normalising and sending them."""
    tasks = [(job.inputs[0], number) for number in range(10000)]
    with multiprocessing.get_context("fork").Pool(cores()) as pool:
        while True:
            for _ in pool.imap_unordered(read_patches, tasks):
                yield None, None


class Kind(NamedTuple):
    batches: Callable[[Job], Batches]
    module: str
    has_workers: bool = False  # Each makes a whole batch, so batches come in bursts.


LOADERS = {
    "ncvtool": Kind(by_ncvtool, "ncvtool"),
    "DALI": Kind(by_dali, "nvidia.dali"),
    "DataLoader": Kind(by_data_loader, "torchvision", True),
    "cuCIM": Kind(by_cucim, "cucim", True),
}
