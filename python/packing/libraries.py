"""Copies into a wheel the libraries that it needs, with their licences. It needs patchelf."""

import hashlib
import re
import shutil
import subprocess
from pathlib import Path

# Every Linux has these, and they have to match its loader.
SYSTEM_LIBRARIES = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+))\.so")
# ncvtool loads these by name when it needs them. Each is the first of its names that is found.
# libheif is left to the host, because Debian's is linked to x265, which is under the GPL.
LOADED_LIBRARIES = [
    ["liblcms2.so.2"],
    ["libarchive.so.13"],
    ["libopenjp2.so.7"],
    ["libopenslide.so.1", "libopenslide.so.0"],
]
JBIG = "libjbig.so.0"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def installed(names: list[str]) -> Path:
    for name in names:
        path = Path(output_of("cc", f"-print-file-name={name}").strip())
        if path.is_absolute():
            return path
    raise SystemExit(f"{names[0]} was not found; run 'make deps'")


def needed_by(binary: Path) -> list[str]:
    names = output_of("patchelf", "--print-needed", binary).split()
    return [name for name in names if not SYSTEM_LIBRARIES.match(name)]


def private_name(name: str, library: Path) -> str:
    """Under its own name, a library could stand in for another package's copy, or that for it."""
    stem, ending = name.split(".so", 1)
    return f"{stem}-{hashlib.sha256(library.read_bytes()).hexdigest()[:8]}.so{ending}"


def carry_libraries(engine: Path, without_jbig: Path) -> list[Path]:
    """Puts all that `engine` needs into the folder beside it, and returns the originals."""
    folder = engine.parent / "libraries"
    folder.mkdir()
    originals = {path.name: path for path in map(installed, LOADED_LIBRARIES)}
    new_names = {name: name for name in originals}
    for binary in [engine, *originals.values()]:
        for name, path in re.findall(r"(\S+) => (/.*) \(0x", output_of("ldd", binary)):
            if name not in originals and not SYSTEM_LIBRARIES.match(name):
                originals[name] = without_jbig if name == JBIG else Path(path)
                new_names[name] = private_name(name, originals[name])

    def redirect(binary: Path, search_path: str) -> None:
        words = [
            word
            for name in needed_by(binary)
            for word in ("--replace-needed", name, new_names[name])
        ]
        # One change at a time is all that older versions of patchelf get right.
        if words:
            output_of("patchelf", *words, binary)
        # Unlike a RUNPATH, an RPATH comes before LD_LIBRARY_PATH.
        output_of("patchelf", "--force-rpath", "--set-rpath", search_path, binary)

    redirect(engine, "$ORIGIN/libraries")
    for name, original in originals.items():
        copy = shutil.copyfile(original, folder / new_names[name])
        output_of("patchelf", "--set-soname", copy.name, copy)
        redirect(copy, "$ORIGIN")
    return [path for path in originals.values() if path != without_jbig]
