"""The programs of docs/library.md, run as they are written there.

torchrun and Ray open ports, so each runs in a network namespace that has only loopback.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from tests.crosscheck.conftest import ROOT
from tests.python.helpers import files_in, write_shards

PROGRAMS = re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL)


def run_isolated(folder: Path, name: str, *launcher: str) -> None:
    if not shutil.which("ip"):
        pytest.skip("ip, of the package iproute2, is not installed")
    (program,) = (text for text in PROGRAMS if text.startswith(f"# {name}\n"))
    (folder / name).write_text(program)
    isolated = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    # The paths of Ray's sockets would be too long in pytest's folders.
    with tempfile.TemporaryDirectory() as short_folder:
        settings = {
            "CUDA_VISIBLE_DEVICES": "",
            "GLOO_SOCKET_IFNAME": "lo",
            "RAY_ADDRESS": "local",
            "RAY_TMPDIR": short_folder,
            "RAY_USAGE_STATS_ENABLED": "0",
        }
        done = subprocess.run(
            ["timeout", "--kill-after=10", "400", *isolated, sys.executable, *launcher, name],
            cwd=folder,
            env=os.environ | settings,
            capture_output=True,
            text=True,
            check=False,
        )
    assert done.returncode == 0, done.stderr


def test_the_short_examples_run(
    pictures: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    shutil.copytree(pictures, "train")
    shutil.copytree(pictures, "val")
    shutil.copy(next(Path(pictures).glob("*/*.jpg")), "photo.jpg")
    training, evaluating, single = ({} for _ in range(3))
    short = [text for text in PROGRAMS if not text.startswith("#")]
    for program, names in zip(short, [training, evaluating, single], strict=True):
        exec(program, names)
    assert training["images"].shape == (23, 3, 224, 224)
    assert evaluating["images"].shape == (23, 224, 224, 3)
    np.testing.assert_array_equal(single["photo"], Image.open("photo.jpg"))


def test_two_ranks_of_torchrun_share_each_epoch(pictures: str, tmp_path: Path) -> None:
    shutil.copytree(pictures, tmp_path / "train")
    run_isolated(tmp_path, "train.py", "-m", "torch.distributed.run", "--nproc-per-node", "2")
    epochs = [
        [torch.load(tmp_path / f"rank{rank}-epoch{epoch}.pt")["seen"] for rank in range(2)]
        for epoch in range(2)
    ]
    for first, second in epochs:
        assert len(first) == len(second) == 12 and {*first, *second} == set(range(23))
    assert epochs[0] != epochs[1]


def assert_colours(folder: Path, wanted: dict[str, Path]) -> None:
    from PIL import ImageOps
    from pyarrow import parquet

    rows = parquet.read_table(folder / "colours").to_pylist()
    assert sorted(row["name"] for row in rows) == sorted(wanted)
    for row in rows:
        covering = np.asarray(ImageOps.cover(Image.open(wanted[row["name"]]), (256, 256)))
        top, left = ((side - 224) // 2 for side in covering.shape[:2])
        theirs = covering[top : top + 224, left : left + 224].mean(axis=(0, 1))
        np.testing.assert_allclose(row["colour"], theirs, atol=1)


def test_ray_data_maps_shards(pictures: str, tmp_path: Path) -> None:
    pytest.importorskip("ray")
    files = files_in(pictures)
    shards = write_shards(tmp_path / "shards", files)
    run_isolated(tmp_path, "shards.py")
    names = {f"{shards[i // 6]}/{i:03}{file.suffix}": file for i, file in enumerate(files)}
    assert_colours(tmp_path, names)


def test_ray_data_maps_a_column_of_bytes(pictures: str, tmp_path: Path) -> None:
    pytest.importorskip("ray")
    import pyarrow.parquet

    files = {file.name: file for file in files_in(pictures)}
    images = [b"This is no picture.", *(file.read_bytes() for file in files.values())]
    table = pyarrow.table({"name": ["bad", *files], "image": images})
    pyarrow.parquet.write_table(table, tmp_path / "images.parquet")
    run_isolated(tmp_path, "column.py")
    assert_colours(tmp_path, files)
