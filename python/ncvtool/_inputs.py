"""The inputs of a loader: paths that the library lists, or an iterable that it pulls from."""

import os
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice

from ._arguments import Content, Input, Path, Source, source_of
from ._errors import UsageError
from ._patterns import expanded


def is_path(item: object) -> bool:
    return isinstance(item, str | os.PathLike)


class Inputs:
    """`paths` is None if the inputs are pulled."""

    def __init__(self, given: Path | Iterable[Input]) -> None:
        if isinstance(given, str | os.PathLike):
            given = [given]
        if isinstance(given, Content) or not isinstance(given, Iterable):
            raise UsageError(
                "inputs takes a path, or an iterable of paths or of files' bytes, "
                f"not {type(given).__name__}"
            )
        if isinstance(given, Iterator):
            first = list(islice(given, 1))
            is_lazy = first and not is_path(first[0])
            given = chain(first, given) if is_lazy else [*first, *given]
        if isinstance(given, Collection) and len(given) == 0:
            raise UsageError("there are no inputs; the list or the iterator is empty")
        self.paths: tuple[bytes, ...] | None = None
        if isinstance(given, Collection) and all(map(is_path, given)):
            names = (os.fsdecode(source_of(path)[0] or b"") for path in given)
            paths = [os.fsencode(path) for name in names for path in expanded(name)]
            # A set has another order in each process, so ranks would disagree about their shares.
            self.paths = tuple(sorted(paths) if isinstance(given, set | frozenset) else paths)
            given = ()
        self._iterable = given
        self._is_spent = False

    def sources(self) -> Iterator[Source]:
        """Returns the inputs of one epoch."""
        if self._is_spent:
            raise UsageError(
                "the inputs are an iterator, which gives only one epoch; "
                "pass a list, or an object whose __iter__ starts again"
            )
        self._is_spent = isinstance(self._iterable, Iterator)
        return map(source_of, self._iterable)
