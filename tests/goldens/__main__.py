"""python -m tests.goldens [--check] [NAME]...

Makes tests/images/NAME hold exactly what goldens() in NAME.py yields: pairs of a relative path and
its content. --check changes nothing, and fails if a file is missing, different or left over.
"""

import argparse
import importlib
import shutil
import sys
from pathlib import Path

from .support import file_bytes

SCRIPTS = Path(__file__).parent
IMAGES = SCRIPTS.parent / "images"


def expected_files(name):
    script = importlib.import_module(f".{name}", __package__)
    pairs = script.goldens() if hasattr(script, "goldens") else ()
    return {IMAGES / name / path: file_bytes(path, content) for path, content in pairs}


def stale_files(name):
    expected = expected_files(name)
    actual = {path: path.read_bytes() for path in (IMAGES / name).rglob("*") if path.is_file()}
    return sorted(path for path in expected | actual if expected.get(path) != actual.get(path))


def write_files(name):
    expected = expected_files(name)
    shutil.rmtree(IMAGES / name, ignore_errors=True)
    for path, content in expected.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("names", nargs="*")
    arguments = parser.parse_args()
    names = arguments.names or [path.stem for path in sorted(SCRIPTS.glob("[!_]*.py"))]
    if not arguments.check:
        for name in names:
            write_files(name)
    elif stale := [str(path) for name in names for path in stale_files(name)]:
        sys.exit("These differ from their scripts; run `make goldens`:\n" + "\n".join(stale))


main()
