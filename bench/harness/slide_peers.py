"""Cutting a slide into JPEG patches as each library's users would, with a process on every core.

usage: python slide_peers.py OpenSlide|cuCIM SLIDE OUTPUTS SIDE
"""

import multiprocessing
import os
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image

PATCH = 256


@cache
def reader(library: str, path: str) -> Callable[[int, int], Image.Image]:
    """Each process opens the slide once. Both libraries keep decoded tiles for the next patch."""
    if library == "OpenSlide":
        import openslide

        slide = openslide.OpenSlide(path)
        return lambda x, y: slide.read_region((x, y), 0, (PATCH, PATCH)).convert("RGB")
    from cucim import CuImage

    CuImage.cache("per_process", memory_capacity=256)
    image = CuImage(path)
    return lambda x, y: Image.fromarray(np.asarray(image.read_region((x, y), (PATCH, PATCH), 0)))


def cut_row(library: str, path: str, outputs: Path, side: int, y: int) -> None:
    read = reader(library, path)
    for x in range(0, side - PATCH + 1, PATCH):
        read(x, y).save(outputs / f"{x}_{y}.jpg", quality=90, subsampling="4:2:0")


def main() -> None:
    library, path, outputs, side = sys.argv[1:]
    rows = range(0, int(side) - PATCH + 1, PATCH)
    with multiprocessing.Pool(len(os.sched_getaffinity(0))) as pool:
        pool.map(partial(cut_row, library, path, Path(outputs), int(side)), rows)


if __name__ == "__main__":
    main()
