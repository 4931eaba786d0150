"""Reading single images."""

import atexit
from collections.abc import Sequence
from typing import TypedDict, Unpack, overload

from . import _native
from ._arguments import (
    Content,
    DType,
    Input,
    Layout,
    Path,
    PerChannel,
    is_named,
    options_of,
    source_of,
)
from ._array import Array
from ._batch import IMAGES, array_of
from ._errors import log_messages

# All threads share one context, which keeps its threads and memory from call to call.
_context: "_native.Context | None" = None


@atexit.register
def _close_context() -> None:
    global _context
    _context = None


class Keywords(TypedDict, total=False):
    channels: int
    dtype: DType
    layout: Layout
    mean: PerChannel
    std: PerChannel
    seed: int
    threads: int | None
    max_memory: int | str | None


@overload
def read(  # type: ignore[overload-overlap]
    source: Path | Content | tuple[str, Content],
    steps: str = ...,
    device: str = ...,
    **keywords: Unpack[Keywords],
) -> Array: ...
@overload
def read(
    source: Sequence[Input], steps: str = ..., device: str = ..., **keywords: Unpack[Keywords]
) -> list[Array]: ...
def read(
    source: Input | Sequence[Input],
    steps: str = "",
    device: str = "cpu",
    *,
    channels: int = 3,
    dtype: DType = "uint8",
    layout: Layout = "NHWC",
    mean: PerChannel = None,
    std: PerChannel = None,
    seed: int = 0,
    threads: int | None = None,
    max_memory: int | str | None = None,
) -> Array | list[Array]:
    """Reads a path or a file's bytes as one array, or a list of them side by side as a list.

    The arguments mean what they do for `Loader`. The results of a list may differ in size.
    """
    global _context
    options = options_of(
        steps, device, channels, dtype, layout, mean, std, seed, threads, max_memory
    )
    items = source if isinstance(source, list | tuple) and not is_named(source) else None
    sources = tuple(map(source_of, [source] if items is None else items))
    try:
        while True:
            _context = context = _context or _native.open_context()
            results = _native.read_sources(context, sources, options)
            if results is not None:
                break
            # Ctrl-C cancelled the call, but was meant for another thread or raised nothing.
            _context = None
    finally:
        log_messages()
    arrays = [array_of(result, IMAGES) for result in results]
    return arrays[0] if items is None else arrays
