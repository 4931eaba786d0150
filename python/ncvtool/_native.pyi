"""The calls of libncv. They release the GIL while they wait."""

from collections.abc import Iterator
from typing import NewType

from ._arguments import Options, Source
from ._errors import Error

Tensor = NewType("Tensor", object)
Batch = NewType("Batch", object)
Context = NewType("Context", object)
Loader = NewType("Loader", object)
_Position = tuple[int, int, int, int]

def version() -> str: ...
def take_messages() -> list[tuple[int, str]]:
    """Returns the level and the text of each new message, with the latest first."""

def describe_tensor(tensor: Tensor, /) -> tuple[list[int], tuple[int, int], tuple[int, int], int]:
    """Returns the shape, DLPack's type code and bits, its device and number, and the address."""

def export_tensor(tensor: Tensor, is_versioned: bool, is_copy: bool, /) -> object: ...
def tensor_to_bytes(tensor: Tensor, /) -> bytes:
    """The tensor has to be on the CPU."""

def tensor_from_bytes(
    content: bytes, dimensions: int, four_sides: tuple[int, ...], dtype: tuple[int, int], /
) -> Tensor: ...
def batch_tensor(batch: Batch, part: int, /) -> Tensor | None: ...
def batch_names(batch: Batch, /) -> list[str]: ...
def batch_fields(batch: Batch, /) -> list[list[tuple[str, bytes]]] | None: ...
def open_context() -> Context: ...
def read_sources(
    context: Context, sources: tuple[Source, ...], options: Options, /
) -> list[Batch] | None:
    """Returns None if Ctrl-C has cancelled the context, which is then of no more use."""

def open_loader(
    paths: tuple[bytes, ...] | None, options: Options, order: tuple[int, ...], /
) -> Loader | None:
    """Without paths, the loader pulls its inputs. Returns None if Ctrl-C came meanwhile."""

def describe_loader(loader: Loader, /) -> tuple[int, int, list[str]]:
    """Returns the length or -1, the GPU or -1, and the classes."""

def start_loader(loader: Loader, position: _Position, /) -> None: ...
def next_batch(
    loader: Loader, inputs: Iterator[Source], /
) -> tuple[Batch | None, _Position, list[Error]] | None:
    """Returns the batch (None at an epoch's end), the position after it, and the new failures.

    Returns None if it has waited for a moment in vain.
    """
