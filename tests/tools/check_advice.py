"""Prints the messages of src/ whose advice the advice_*.bats files do not follow.

A case starts with `says 'WORDS'`, and stands for the one message that holds those words. A `*` in
them stands for a conversion such as %s. advice.bash describes the other kinds of entry.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# The messages of the library are for programmers, and name its functions and settings.
LIBRARY_FOLDERS = ("api", "loader")

STRING = r'"(?:\\.|[^"\\\n])*"'
TOKEN = re.compile(rf"//[^\n]*|'(?:\\.|[^'\\])*'|(?:{STRING}(?:\s|\\\n|PRI\w+)*)+")
CONVERSION = re.compile(r"%[-+\d.*]*(?:z|ll|j)?[a-z]")
# Outside a function, these members of the tables of options and commands hold the help.
HELP_MEMBER = re.compile(r"\.(\w*help|summary|usage|examples|description)\s*=\s*$")
# Advice follows a semicolon. Some messages are put together from parts, so advice that names an
# option is also found where it stands alone.
ADVICE = re.compile(r"; [^*]|\b(add|use|give|put|end|leave out) (--[a-z]|-[or]\b|\{|convert)")
ENTRY = re.compile(r"""\b(says|repaired|followed_in|cannot_follow)\s+(?:'([^']*)'|"([^"]*)")""")


def strings_of(source: str) -> Iterator[tuple[int, str]]:
    """Yields the line and the text of each string that is not help, with its pieces joined."""
    for token in TOKEN.finditer(source):
        before = source[max(token.start() - 40, 0) : token.start()]
        if token[0].startswith('"') and not HELP_MEMBER.search(before):
            pieces = re.findall(rf"{STRING}|PRI\w+", token[0])
            text = "".join("u" if piece.startswith("PRI") else piece[1:-1] for piece in pieces)
            line = source.count("\n", 0, token.start()) + 1
            yield line, CONVERSION.sub("*", text.replace('\\"', '"'))


def gives_advice(text: str) -> bool:
    return "\\n" not in text and bool(ADVICE.search(text))


def main() -> int:
    places = {
        text: f"{path.relative_to(ROOT)}:{line}"
        for path in sorted((ROOT / "src").rglob("*.[ch]"))
        if path.relative_to(ROOT / "src").parts[0] not in LIBRARY_FOLDERS
        for line, text in strings_of(path.read_text())
        if gives_advice(text)
    }
    faults = []
    unfollowed = dict(places)
    for path in sorted((ROOT / "tests/bats").glob("advice_*.bats")):
        for kind, single_quoted, double_quoted in ENTRY.findall(path.read_text()):
            words = single_quoted or re.sub(r"\\(.)", r"\1", double_quoted)
            meant = [text for text in places if words in text]
            # The words may go on beyond a string that is only a part of a message.
            meant = meant or [text for text in places if words.startswith(text)]
            if kind == "cannot_follow" and not meant:
                faults.append(f"{path.name}: no message says: {words}")
            if kind == "cannot_follow" or len(meant) == 1:
                for text in meant:
                    unfollowed.pop(text, None)
    faults += [f"{place}: no case follows: {text}" for text, place in unfollowed.items()]
    print(*faults, sep="\n", end="\n" if faults else "")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
