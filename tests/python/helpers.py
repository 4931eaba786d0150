"""What the tests of the Python module share."""

import io
import subprocess
import sys
import tarfile
import textwrap
from collections.abc import Iterable
from pathlib import Path

import ncvtool
import numpy as np
from PIL import Image

FIXED = "crop --rect 3,5,32,24"
RANDOM = (
    "crop --random-area 0.2,1 --then resize --size 32x24 --filter bilinear"
    " --then transpose --mode flip-h --chance 0.5"
)


def on_host(array: ncvtool.Array) -> np.ndarray:
    if array.device == "cpu":
        return np.asarray(array)
    import torch

    return torch.from_dlpack(array).cpu().numpy()


def files_in(folder: str | Path) -> list[Path]:
    return sorted(path for path in Path(folder).rglob("*") if path.is_file())


def fixed_by_pillow(file: str | Path | bytes) -> np.ndarray:
    """This is what the steps FIXED should give."""
    image = Image.open(io.BytesIO(file) if isinstance(file, bytes) else file)
    return np.asarray(image.convert("RGB"))[5:29, 3:35]


def contents(batches: Iterable[ncvtool.Batch]) -> list[tuple[list[int], bytes]]:
    return [(batch.indices.tolist(), on_host(batch.images).tobytes()) for batch in batches]


def order(batches: Iterable[ncvtool.Batch]) -> list[int]:
    return [index for batch in batches for index in batch.indices.tolist()]


def write_tar(path: Path, members: Iterable[tuple[str, bytes]]) -> Path:
    with tarfile.open(path, "w") as tar:
        for name, content in members:
            header = tarfile.TarInfo(name)
            header.size = len(content)
            tar.addfile(header, io.BytesIO(content))
    return path


def write_shards(folder: Path, files: list[Path], size: int = 6) -> list[Path]:
    """Sample I has the key I, the class I % 5 and a caption."""

    def members(first: int) -> Iterable[tuple[str, bytes]]:
        for index, file in list(enumerate(files))[first : first + size]:
            yield f"{index:03}.cls", b"%d" % (index % 5)
            yield f"{index:03}{file.suffix}", file.read_bytes()
            yield f"{index:03}.txt", b"caption %d" % index

    folder.mkdir(exist_ok=True)
    starts = range(0, len(files), size)
    return [write_tar(folder / f"{first:03}.tar", members(first)) for first in starts]


def run_script(script: str, *arguments: object, flags: tuple[str, ...] = ()) -> str:
    """Runs it in a new process, which has to end by itself and well. Returns what it printed."""
    done = subprocess.run(
        [sys.executable, *flags, "-c", textwrap.dedent(script), *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
