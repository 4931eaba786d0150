"""The corpora. Small images are real photographs, from the folder that NCVTOOL_BENCH_PHOTOS names.
Large ones are seeded cuts from the photographs in Debian's mate-backgrounds.
"""

import multiprocessing
import os
import random
import shutil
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
    width: int  # A cut's sides are 80 to 100% of these, and most real photographs are this large.
    height: int
    extension: str
    cuts: int = 0  # None means the real photographs.
    progressive_percent: int = 0  # This share of them is made progressive.


SMALL_JPEG = Corpus("photographs", 500, 375, "jpg")
WEB_JPEG = SMALL_JPEG._replace(name="photographs, 26% progressive", progressive_percent=26)
PROGRESSIVE_JPEG = SMALL_JPEG._replace(name="photographs, all progressive", progressive_percent=100)
SMALL_PNG = SMALL_JPEG._replace(name="photographs as PNG", extension="png")
SMALL_WEBP = SMALL_JPEG._replace(name="photographs as WebP", extension="webp")
LARGE_JPEG = Corpus("10 MP JPEG", 4032, 3024, "jpg", 200)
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


def write_cut(corpus: Corpus, folder: Path, index: int) -> Path:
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


def write_photograph(corpus: Corpus, folder: Path, index: int, source: Path) -> Path:
    """PNG and WebP are at Pillow's defaults. A progressive file keeps its tables and sampling."""
    path = folder / f"{index:03}.{corpus.extension}"
    image = Image.open(source)
    percent = corpus.progressive_percent
    if corpus.extension != "jpg":
        image.convert("L" if image.mode == "L" else "RGB").save(path)
    elif (index + 1) * percent // 100 > index * percent // 100:
        image.save(
            path, quality="keep", progressive=True, icc_profile=image.info.get("icc_profile")
        )
    else:
        shutil.copyfile(source, path)
    return path


@cache
def files_of(corpus: Corpus) -> list[Path]:
    """Writes the corpus below the current folder."""
    folder = Path(corpus.name).resolve()
    folder.mkdir()
    if corpus.cuts:
        photographs()  # once, before the workers fork
    with multiprocessing.get_context("fork").Pool() as pool:
        if corpus.cuts:
            return pool.map(partial(write_cut, corpus, folder), range(corpus.cuts))
        return pool.starmap(
            partial(write_photograph, corpus, folder), enumerate(real_photographs())
        )
