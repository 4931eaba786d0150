"""Fixtures for the Python module, which is taken from the folder that BUILD names."""

import os
import sys

import numpy as np
import pytest
import torch
from PIL import Image

from tests.crosscheck.conftest import NCVTOOL, data, rng, tool  # noqa: F401

MODULE_FOLDER = str(NCVTOOL.parent / "python")
sys.path.insert(0, MODULE_FOLDER)
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [MODULE_FOLDER, os.getenv("PYTHONPATH")]))

import ncvtool  # noqa: E402

# On a busy machine, torch's threads spend most of their time waiting for each other.
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def gpu() -> str:
    """Skips without a GPU that both ncvtool and torch can use, or fails under DEVICE=gpu."""
    if os.environ.get("DEVICE") == "cpu":
        pytest.skip("DEVICE=cpu")
    try:
        ncvtool.read(b"P5 1 1 255 x", device="gpu")
    except ncvtool.Error as error:
        absence = str(error)
    else:
        if torch.cuda.is_available():
            return "gpu"
        absence = "torch finds no GPU"
    (pytest.fail if os.environ.get("DEVICE") == "gpu" else pytest.skip)(absence)


@pytest.fixture(params=["cpu", "gpu"])
def device(request: pytest.FixtureRequest) -> str:
    return request.getfixturevalue("gpu") if request.param == "gpu" else "cpu"


@pytest.fixture(scope="session")
def pictures(tmp_path_factory: pytest.TempPathFactory) -> str:
    """This is a folder of 3 classes and 23 files of unlike sizes, as JPEG of both kinds and PNG."""
    folder, generator = tmp_path_factory.mktemp("pictures"), np.random.default_rng(1)
    for index in range(23):
        path = (
            folder
            / ("cat", "ant", "bee")[index % 3]
            / f"{index:02}.{'jpg' if index % 4 else 'png'}"
        )
        path.parent.mkdir(exist_ok=True)
        coarse = Image.fromarray(generator.integers(0, 256, (6, 6, 3), np.uint8))
        size = tuple(generator.integers(40, 130, 2))
        coarse.resize(size, Image.Resampling.BICUBIC).save(path, progressive=index % 5 == 0)
    return str(folder)
