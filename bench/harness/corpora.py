"""Seeded corpora, cut from the photographs in Debian's mate-backgrounds."""

import multiprocessing
import os
import random
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from .process import BACKGROUNDS

REAL_PHOTOS = (
    Path(os.environ["NCVTOOL_BENCH_PHOTOS"]).resolve()
    if "NCVTOOL_BENCH_PHOTOS" in os.environ
    else None
)

# Larger pictures are mosaics of crops this large, since enlarging a photo would blur it.
TILE_SIDE = 1024


class Corpus(NamedTuple):
    name: str
    width: int  # each side is 80 to 100% of this
    height: int
    extension: str
    files: int


SMALL_JPEG = Corpus("0.25 MP JPEG", 640, 480, "jpg", 500)
LARGE_JPEG = Corpus("10 MP JPEG", 4032, 3024, "jpg", 200)
SMALL_PNG = Corpus("0.25 MP PNG", 640, 480, "png", 500)
LARGE_PNG = Corpus("1.7 MP PNG", 2048, 1024, "png", 200)


def real_photographs() -> list[Path]:
    """The JPEG files in the folder that NCVTOOL_BENCH_PHOTOS names, such as some of ImageNet's."""
    paths = sorted(REAL_PHOTOS.glob("*.[jJ][pP]*[gG]")) if REAL_PHOTOS else []
    if not paths:
        raise FileNotFoundError("set NCVTOOL_BENCH_PHOTOS to a folder of JPEG photographs")
    return paths


@cache
def photographs() -> list[Image.Image]:
    paths = sorted(BACKGROUNDS.glob("*.jpg"))
    if not paths:
        raise FileNotFoundError(f"no photographs in {BACKGROUNDS}; run make deps-bench")
    return [Image.open(path).convert("RGB") for path in paths]


def crop(rng: random.Random, width: int, height: int) -> Image.Image:
    """Any part of any photograph, at its own scale or reduced."""
    photo = rng.choice(photographs())
    scale = rng.uniform(1, min(photo.width / width, photo.height / height))
    left = rng.uniform(0, photo.width - scale * width)
    top = rng.uniform(0, photo.height - scale * height)
    box = (left, top, left + scale * width, top + scale * height)
    return photo.resize((width, height), Image.Resampling.BICUBIC, box)


def picture(rng: random.Random, width: int, height: int) -> Image.Image:
    whole = Image.new("RGB", (width, height))
    for top in range(0, height, TILE_SIDE):
        for left in range(0, width, TILE_SIDE):
            sides = min(TILE_SIDE, width - left), min(TILE_SIDE, height - top)
            whole.paste(crop(rng, *sides), (left, top))
    return whole


def write_file(corpus: Corpus, folder: Path, index: int) -> Path:
    rng = random.Random(f"{corpus.name} {index}")
    width, height = (round(side * rng.uniform(0.8, 1)) for side in (corpus.width, corpus.height))
    image = picture(rng, width, height)
    path = folder / f"{index:03}.{corpus.extension}"
    if corpus.extension == "png":
        image.save(path, compress_level=6)
        return path
    # Of every hundred files, 3 are progressive, 2 grey and 10 without subsampling.
    kind = index * 37 % 100
    (image.convert("L") if 3 <= kind < 5 else image).save(
        path,
        quality=92,
        progressive=kind < 3,
        subsampling="4:4:4" if 3 <= kind < 15 else "4:2:0",
        optimize=index % 2 == 0,
    )
    return path


@cache
def files_of(corpus: Corpus) -> list[Path]:
    """Writes the corpus below the current folder."""
    folder = Path(corpus.name).resolve()
    folder.mkdir()
    photographs()  # once, before the workers fork
    with multiprocessing.get_context("fork").Pool() as pool:
        return pool.map(partial(write_file, corpus, folder), range(corpus.files))
