"""Fixtures for comparing ncvtool with programs written elsewhere."""

import json
import os
import shutil
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
NCVTOOL = ROOT / os.environ.get("BUILD", "build") / "ncvtool"


class Tool:
    """ncvtool, run in an empty folder."""

    def __init__(self, folder):
        self.folder = folder

    def run(self, *arguments, status=0, stdin=None):
        """Returns the finished process, whose output is text. No status allows a failure."""
        done = subprocess.run(
            [NCVTOOL, *map(str, arguments)],
            cwd=self.folder,
            env={"NCVTOOL_DEVICE": "cpu", **os.environ},
            input=stdin,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode in ((0, 1) if status is None else (status,)), done.stderr
        return done

    def save(self, name, image):
        np.save(self.folder / name, image)
        return self.folder / name

    def outputs(self, command, inputs, *arguments, format="npy"):
        """The paths written for each input, from one process. An input is an array or a path."""
        paths = [
            self.save(f"input{index}.npy", item) if isinstance(item, np.ndarray) else item
            for index, item in enumerate(inputs)
        ]
        done = self.run(command, *paths, *arguments, "--json", "-o", "out/", "--format", format)
        reports = [json.loads(line) for line in done.stdout.splitlines()]
        assert len(reports) == len(inputs)
        return [[self.folder / out["path"] for out in report["outputs"]] for report in reports]

    def apply_all(self, command, inputs, *arguments):
        """The one result of each input, as (H, W, C)."""
        written = self.outputs(command, inputs, *arguments)
        return [np.atleast_3d(np.load(path)) for (path,) in written]

    def apply(self, command, image, *arguments):
        return self.apply_all(command, [image], *arguments)[0]


@pytest.fixture
def tool(tmp_path):
    return Tool(tmp_path)


@pytest.fixture
def rng(request):
    """A generator seeded by the test's name."""
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))


@pytest.fixture
def data():
    """The folder of real files."""
    if not os.environ.get("NCVTOOL_TEST_DATA"):
        pytest.skip("NCVTOOL_TEST_DATA is not set")
    return Path(os.environ["NCVTOOL_TEST_DATA"]).resolve()


@pytest.fixture
def page():
    """Chromium. A failed request, one to the network or a script's error fails the test."""
    # Only here, so that the other crosschecks run on a host without it.
    from playwright.sync_api import sync_playwright

    troubles = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1100, "height": 700})
        page.on("requestfailed", lambda request: troubles.append(request.url))
        page.on("request", lambda sent: sent.url.startswith("http") and troubles.append(sent.url))
        page.on("pageerror", lambda error: troubles.append(error))
        yield page
    assert not troubles
