"""For benchmarks of whole processes, which run as `python -m bench.NAME` from the top folder."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

NCVTOOL = Path(os.environ.get("BUILD", "build"), "ncvtool").resolve()
PHOTOS = Path(os.environ.get("NCVTOOL_BENCH_DATA", "/usr/share/libjxl-testdata/jxl/flower"))
FLOWER_PNG = PHOTOS.resolve() / "flower.png"
FLOWER_JPEG = PHOTOS.resolve() / "flower.png.im_q85_420.jpg"

BACKGROUNDS = (
    PHOTOS.resolve() / "nature"
    if "NCVTOOL_BENCH_DATA" in os.environ
    else Path("/usr/share/backgrounds/mate/nature")
)
PEER_SCRIPT = Path(__file__).resolve().parent / "peers.py"

Command = Sequence[str | Path]


def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    """In memory, so that no disk is timed."""
    return tempfile.TemporaryDirectory(dir="/dev/shm")


def run_parts(parts: Mapping[str, Callable[[], object]]) -> None:
    """Runs the parts that the command line names, or else all, in a scratch folder."""
    with scratch_folder() as folder:
        os.chdir(folder)
        for name in sys.argv[1:] or parts:
            parts[name]()


def has_gpu() -> bool:
    if os.environ.get("DEVICE") == "cpu":
        return False
    fill: Command = [NCVTOOL, "fill", "--size=1x1", "--value=0", "--device=gpu", "-o", "-"]
    return subprocess.run(fill, capture_output=True, check=False).returncode == 0


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


def run_once(command: Command, folder: str | Path | None, expected_status: int = 0) -> Cost:
    errors = subprocess.DEVNULL if expected_status else None
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors) as process:
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) != expected_status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return Cost(seconds, usage.ru_maxrss * 1024)


def measure(command: Command, runs: int = 5, folder: str | Path | None = None) -> Cost:
    """The median time and the greatest resident memory.

    Linux counts the parent's own peak into a child's, so keep this process smaller than the child.
    """
    seconds, peaks = zip(*(run_once(command, folder) for _ in range(runs)), strict=True)
    return Cost(statistics.median(seconds), max(peaks))


def peak_bytes(
    command: Command, folder: str | Path | None = None, *, may_fail: bool = False
) -> int:
    """Asks the process itself, since wait4 would count a larger parent's peak into it."""
    peak = 0
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max([peak, *map(int, re.findall(r"Vm(?:HWM|RSS):\s*(\d+)", status))])
            time.sleep(0.002)
    if process.returncode and not (may_fail and process.returncode == 1):
        raise subprocess.CalledProcessError(process.returncode, command)
    return 1024 * peak


@cache
def start_table() -> None:
    heading = f"| {'whole process':60} | {'value':>10} | {'unit':8} | {'target':8} |      |"
    print(f"\n{heading}\n" + "".join(c if c == "|" else "-" for c in heading))


def figure(name: str, value: float, unit: str, at_least: float = 0, at_most: float = 0) -> None:
    start_table()
    target = f">= {at_least:g}" if at_least else f"<= {at_most:g}" if at_most else ""
    verdict = "MISS" if (at_least and value < at_least) or 0 < at_most < value else ""
    print(f"| {name:60} | {value:10.3f} | {unit:8} | {target:8} | {verdict:4} |", flush=True)
