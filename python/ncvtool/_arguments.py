"""Checks the arguments that `read` and `Loader` share, and gives them the library's form."""

import operator
import os
import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, SupportsIndex

from ._errors import UsageError

Path = str | os.PathLike[str]
Content = bytes | bytearray | memoryview
Input = Path | Content | tuple[str, Content]
# This is a path, a file's content, or a name and a content.
Source = tuple[bytes | None, bytes | None]

DType = Literal["uint8", "float16", "bfloat16", "float32"]
Layout = Literal["NHWC", "NCHW"]
PerChannel = float | Sequence[float] | None

# These are in the order of NcvType and NcvLayout.
DTYPES = ("uint8", "float16", "bfloat16", "float32")
LAYOUTS = ("NHWC", "NCHW")
MAX_CHANNELS = 4


class Options(NamedTuple):
    """These are the members of NcvOptions."""

    steps: bytes
    device: bytes
    channels: int
    dtype: int
    layout: int
    mean: tuple[float, ...]
    std: tuple[float, ...]
    seed: int
    threads: int
    max_memory: int


def whole_number(name: str, value: object, lowest: int, highest: int = 2**63 - 1) -> int:
    if not isinstance(value, SupportsIndex) or not lowest <= operator.index(value) <= highest:
        raise UsageError(f"{name} takes a whole number from {lowest} to {highest}, not {value!r}")
    return operator.index(value)


def choice(name: str, value: object, choices: Sequence[object]) -> int:
    if value not in choices:
        *others, last = map(repr, choices)
        raise UsageError(f"{name} takes {', '.join(others)} or {last}, not {value!r}")
    return choices.index(value)


def text_of(name: str, value: object) -> bytes:
    if not isinstance(value, str) or "\0" in value:
        raise UsageError(f"{name} takes a string, not {value!r}")
    return os.fsencode(value)


def device_name(device: object) -> bytes:
    """This also takes torch's devices, and its word for a GPU."""
    name = str(device) if type(device).__module__ == "torch" else device
    known = re.fullmatch(r"auto|cpu|(gpu|cuda)(:\d+)?", name) if isinstance(name, str) else None
    if not known:
        raise UsageError(f"device takes 'auto', 'cpu', 'gpu' or 'gpu:N', not {device!r}")
    return known[0].replace("cuda", "gpu").encode()


def dtype_name(dtype: object) -> object:
    """This also takes the types of torch and NumPy."""
    name = str(getattr(dtype, "__name__", dtype)).removeprefix("torch.")
    return name if name in DTYPES else dtype


def per_channel(name: str, value: Any, channels: int, default: float) -> tuple[float, ...]:
    wanted = f"{name} takes one number, or one for each of the {channels} channels, not {value!r}"
    if value is None:
        value = default
    try:
        numbers = [float(one) for one in (value if hasattr(value, "__iter__") else [value])]
    except (TypeError, ValueError):
        raise UsageError(wanted) from None
    if isinstance(value, str) or len(numbers) not in (1, channels):
        raise UsageError(wanted)
    return (*numbers * (channels // len(numbers)), *[default] * (MAX_CHANNELS - channels))


def byte_count(value: int | str | None) -> int:
    if value is None:
        return 0
    if isinstance(value, str):
        size = re.fullmatch(r"(\d+(?:\.\d+)?)(?:([KMGT])i?)?B?", value, re.IGNORECASE)
        if not size:
            raise UsageError(f"max_memory takes a size such as '512M' or '8G', not {value!r}")
        value = int(float(size[1]) * 1024 ** " KMGT".index((size[2] or " ").upper()))
    return whole_number("max_memory", value, 1)


def options_of(
    steps: str,
    device: str,
    channels: int,
    dtype: DType,
    layout: Layout,
    mean: PerChannel,
    std: PerChannel,
    seed: int,
    threads: int | None,
    max_memory: int | str | None,
) -> Options:
    channels = (1, 3, 4)[choice("channels", channels, (1, 3, 4))]
    type_number = choice("dtype", dtype_name(dtype), DTYPES)
    if DTYPES[type_number] == "uint8" and not (mean is None and std is None):
        raise UsageError("mean and std apply only to floats; add dtype='float32' or 'float16'")
    return Options(
        text_of("steps", steps),
        device_name(device),
        channels,
        type_number,
        choice("layout", layout, LAYOUTS),
        per_channel("mean", mean, channels, 0),
        per_channel("std", std, channels, 1),
        whole_number("seed", seed, 0),
        0 if threads is None else whole_number("threads", threads, 1),
        byte_count(max_memory),
    )


def is_named(item: object) -> bool:
    return (
        isinstance(item, tuple)
        and len(item) == 2
        and isinstance(item[0], str)
        and isinstance(item[1], Content)
    )


def not_an_input(item: object) -> UsageError:
    kind, advice = type(item).__name__, ""
    if isinstance(item, tuple):
        kind = f"({', '.join(type(part).__name__ for part in item[:4])})"
        advice = "; keep labels in a list of your own, and look them up by batch.indices"
    elif hasattr(item, "read"):
        advice = "; pass what its read() returns"
    elif hasattr(item, "__array_interface__") or hasattr(item, "__dlpack__"):
        advice = "; pass the file that these pixels were decoded from"
    return UsageError(
        f"an input is a path, a file's bytes or a (name, bytes) pair, not {kind}{advice}"
    )


def source_of(item: Any) -> Source:
    if type(item) is bytes:
        return None, item
    if isinstance(item, str | os.PathLike):
        return os.fsencode(item), None
    if is_named(item):
        return os.fsencode(item[0]), bytes(item[1])
    try:
        view = memoryview(item)
    except TypeError:
        raise not_an_input(item) from None
    if view.ndim > 1:
        raise not_an_input(item)
    # The copy keeps other threads from changing what the library reads.
    return None, view.tobytes()
