"""Letterboxing images with their masks as Pillow's users would, with a process on every core.

usage: python mask_peer.py SIDE IMAGES MASKS IMAGES_OUT MASKS_OUT
"""

import multiprocessing
import os
import sys
from functools import partial
from pathlib import Path

from PIL import Image, ImageOps


def letterbox(side: int, masks: Path, images_out: Path, masks_out: Path, path: Path) -> None:
    image = ImageOps.pad(Image.open(path), (side, side), Image.Resampling.LANCZOS)
    image.save(images_out / path.name, quality=95, subsampling="4:2:0")
    name = f"{path.stem}.png"
    mask = ImageOps.pad(Image.open(masks / name), (side, side), Image.Resampling.NEAREST, 255)
    mask.save(masks_out / name, compress_level=1)


def main() -> None:
    images, masks, images_out, masks_out = map(Path, sys.argv[2:])
    images_out.mkdir()
    masks_out.mkdir()
    paths = sorted(images.iterdir())
    cores = len(os.sched_getaffinity(0))
    with multiprocessing.Pool(cores) as pool:
        work = partial(letterbox, int(sys.argv[1]), masks, images_out, masks_out)
        pool.map(work, paths, chunksize=max(1, len(paths) // cores // 32))


if __name__ == "__main__":
    main()
