"""The batch jobs as an OpenCV user would script them, with a process on every core.

usage: python opencv_batch.py pyramid|drawrects INPUT_FOLDER OUTPUT_FOLDER [BOX_FILE]
"""

import multiprocessing
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from cv2.typing import MatLike


def read(path: Path) -> MatLike:
    image = cv2.imread(str(path))
    if image is None:
        raise OSError(f"cannot read {path}")
    return image


def write(path: Path, image: MatLike) -> None:
    if not cv2.imwrite(str(path), image):
        raise OSError(f"cannot write {path}")


def pyramid(output: Path, path: Path) -> None:
    image = read(path)
    for level in range(5):
        if level:
            height, width = image.shape[0] // 2, image.shape[1] // 2
            even = image[: 2 * height, : 2 * width]
            image = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
        write(output / f"{path.stem}_L{level}.png", image)


def drawrects(output: Path, boxes: list[list[int]], path: Path) -> None:
    image = read(path)
    for box in boxes:
        cv2.rectangle(image, box, (0, 255, 0))
    write(output / path.name, image)


def main() -> None:
    inputs, output = Path(sys.argv[2]), Path(sys.argv[3])
    output.mkdir()
    job: Callable[[Path], None] = partial(pyramid, output)
    if sys.argv[1] == "drawrects":
        job = partial(drawrects, output, np.loadtxt(sys.argv[4], dtype=int).tolist())
    with multiprocessing.Pool(len(os.sched_getaffinity(0)), cv2.setNumThreads, (1,)) as pool:
        pool.map(job, sorted(inputs.iterdir()), chunksize=1)


if __name__ == "__main__":
    main()
