"""Paths with * or braces, which no shell has expanded for a Python program."""

import glob
import os
import re
from collections.abc import Iterator

BRACES = re.compile(r"\{(?:(\d+)\.\.(\d+)|([^{}]*,[^{}]*))\}")


def choices_in(braces: re.Match[str]) -> list[str]:
    first, last, words = braces.groups()
    if words is not None:
        return words.split(",")
    width = max(len(first), len(last)) if re.match(r"0\d", first) or re.match(r"0\d", last) else 0
    step = 1 if int(first) <= int(last) else -1
    return [str(number).zfill(width) for number in range(int(first), int(last) + step, step)]


def expanded(path: str) -> Iterator[str]:
    """A path that exists stands for itself. So does one that matches nothing, to fail later."""
    if not ("*" in path or "{" in path) or "\0" in path or os.path.lexists(path):
        yield path
    elif braces := BRACES.search(path):
        for choice in choices_in(braces):
            yield from expanded(path[: braces.start()] + choice + path[braces.end() :])
    else:
        # Brackets and question marks are common in real names, so only * is special.
        pattern = "*".join(map(glob.escape, path.split("*")))
        yield from sorted(glob.glob(pattern, recursive=True)) or [path]
