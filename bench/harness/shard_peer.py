"""Resizing shards as the users of webdataset and Pillow would, with a process on every core.

usage: python shard_peer.py SHARDS OUTPUTS
"""

import io
import json
import multiprocessing
import os
import sys
from functools import partial
from pathlib import Path

from PIL import Image

# webdataset would import torch where that is installed, which only costs seconds here.
sys.modules["torch"] = None  # type: ignore[assignment]
from webdataset import TarWriter, WebDataset  # noqa: E402

SHORT_SIDE = 256


def resize_shard(outputs: Path, shard: Path) -> None:
    with TarWriter(str(outputs / shard.name), encoder=False) as writer:
        for sample in WebDataset(str(shard), shardshuffle=False):
            image: Image.Image = Image.open(io.BytesIO(sample["jpg"]))
            factor = SHORT_SIDE / min(image.size)
            size = round(image.width * factor), round(image.height * factor)
            file = io.BytesIO()
            image = image.resize(size, Image.Resampling.LANCZOS)
            image.save(file, "JPEG", quality=95, subsampling="4:2:0")
            facts = json.loads(sample["json"]) | {"width": size[0], "height": size[1]}
            writer.write(sample | {"jpg": file.getvalue(), "json": json.dumps(facts).encode()})


def main() -> None:
    shards, outputs = map(Path, sys.argv[1:])
    outputs.mkdir()
    with multiprocessing.Pool(len(os.sched_getaffinity(0))) as pool:
        pool.map(partial(resize_shard, outputs), sorted(shards.iterdir()), chunksize=1)


if __name__ == "__main__":
    main()
