"""Builds the wheel and the source archive. It is pip's build back end, and `make wheel` runs it.

usage: python backend.py BUILD

A wheel that pip builds is for the machine at hand, and uses its libraries. That of `make wheel`
carries them. pip passes on the Makefile's variables from the environment, such as CUDA=0.
"""

import base64
import csv
import hashlib
import io
import os
import platform
import re
import shutil
import stat
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path

from libraries import carry_libraries

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
VERSION = re.findall(r"^VERSION := (.*)", (ROOT / "Makefile").read_text(), re.MULTILINE)[0]
NAME = f"ncvtool-{VERSION}"
BINARIES = ["libncvtool.so", "_native.abi3.so", "ncvtool"]
SOURCES = [
    "CHANGELOG.md",
    "LICENSE",
    "Makefile",
    "README.md",
    "mk",
    "pyproject.toml",
    "python",
    "src",
]


def metadata() -> str:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = [
        "Metadata-Version: 2.1",
        f"Name: {project['name']}",
        f"Version: {VERSION}",
        f"Summary: {project['description']}",
        f"Requires-Python: {project['requires-python']}",
        *(f"Classifier: {classifier}" for classifier in project["classifiers"]),
        "Description-Content-Type: text/markdown",
    ]
    return "\n".join([*lines, "", (ROOT / project["readme"]).read_text()])


def write_zip(stage: Path, wheel: Path) -> None:
    """The same files give the same bytes, since the order and the dates are fixed."""
    record_name = f"{NAME}.dist-info/RECORD"
    record = io.StringIO()
    rows = csv.writer(record, lineterminator="\n")
    with zipfile.ZipFile(wheel, "w") as archive:

        def add(name: str, content: bytes, is_program: bool) -> None:
            member = zipfile.ZipInfo(name)
            member.external_attr = (stat.S_IFREG | (0o755 if is_program else 0o644)) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)

        files = (path for path in stage.rglob("*") if path.is_file())
        for path in sorted(files, key=lambda path: (f"{NAME}.dist-info" in path.parts, path)):
            name, content = str(path.relative_to(stage)), path.read_bytes()
            add(name, content, bool(path.stat().st_mode & stat.S_IXUSR))
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
            rows.writerow([name, f"sha256={digest.decode()}", len(content)])
        rows.writerow([record_name, "", ""])
        add(record_name, record.getvalue().encode(), False)


def pack(build: Path, folder: Path, is_portable: bool) -> str:
    """Packs what `make python` has built, and returns the wheel's name."""
    glibc = platform.libc_ver()[1].replace(".", "_")
    tag = f"cp311-abi3-{f'manylinux_{glibc}' if is_portable else 'linux'}_{platform.machine()}"
    with tempfile.TemporaryDirectory() as temporary:
        stage = Path(temporary)
        module, about = stage / "ncvtool", stage / f"{NAME}.dist-info"
        scripts, licences = stage / f"{NAME}.data" / "scripts", about / "licenses"
        shutil.copytree(
            HERE.parent / "ncvtool", module, ignore=shutil.ignore_patterns("__pycache__")
        )
        for name in BINARIES:
            shutil.copy(build / "python" / "ncvtool" / name, module)
            subprocess.run(["strip", "--strip-unneeded", module / name], check=True)
        scripts.mkdir(parents=True)
        shutil.copyfile(HERE / "command.py", scripts / "ncvtool").chmod(0o755)
        licences.mkdir(parents=True)
        shutil.copyfile(build / "copyright", licences / "ncvtool")
        if is_portable:
            originals = carry_libraries(module / "libncvtool.so", build / "without_jbig.so")
            subprocess.run([ROOT / "mk" / "bundle-notices.sh", licences, *originals], check=True)
        (about / "METADATA").write_text(metadata())
        (about / "WHEEL").write_text(
            f"Wheel-Version: 1.0\nGenerator: ncvtool\nRoot-Is-Purelib: false\nTag: {tag}\n"
        )
        write_zip(stage, folder / f"{NAME}-{tag}.whl")
    return f"{NAME}-{tag}.whl"


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: object = None
) -> str:
    """Without this, pip would compile everything before it looks at the version of Python."""
    about = Path(metadata_directory, f"{NAME}.dist-info")
    about.mkdir()
    (about / "METADATA").write_text(metadata())
    return about.name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    build = os.environ.get("BUILD", "build")
    if not shutil.which("make"):
        sys.exit("ncvtool is built with make, which was not found; install the package make")
    make = ["make", "-C", str(ROOT), f"BUILD={build}", f"MODULE_PYTHON={sys.executable}"]
    jobs = f"-j{len(os.sched_getaffinity(0))}"
    if subprocess.run([*make, jobs, "python", f"{build}/copyright"], check=False).returncode:
        subprocess.run([*make, "python-advice"], check=False)
        sys.exit(1)
    return pack(ROOT / build, Path(wheel_directory), is_portable=False)


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    def without_caches(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        return None if member.name.endswith("__pycache__") else member

    with tarfile.open(Path(sdist_directory, f"{NAME}.tar.gz"), "w:gz") as archive:
        for name in SOURCES:
            archive.add(ROOT / name, f"{NAME}/{name}", filter=without_caches)
        about, content = tarfile.TarInfo(f"{NAME}/PKG-INFO"), metadata().encode()
        about.size = len(content)
        archive.addfile(about, io.BytesIO(content))
    return f"{NAME}.tar.gz"


if __name__ == "__main__":
    print(Path(sys.argv[1], pack(Path(sys.argv[1]), Path(sys.argv[1]), is_portable=True)))
