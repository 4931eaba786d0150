"""An array that other libraries take without a copy."""

import math
import struct
from types import SimpleNamespace
from typing import Any

from . import _native

# These are DLPack's numbers for devices, and its code and bits for each type.
CPU = 1
DTYPES = {
    (1, 8): "uint8",
    (0, 32): "int32",
    (0, 64): "int64",
    (2, 16): "float16",
    (4, 16): "bfloat16",
    (2, 32): "float32",
}
STRUCT_FORMATS = {"uint8": "B", "int32": "i", "int64": "q", "float16": "e", "float32": "f"}


class Array:
    """A dense array on the CPU or a GPU, for `torch.from_dlpack`, `numpy.asarray` and the like.

    Its memory stays valid for as long as it, or anything made from it, exists.
    """

    __slots__ = ("_address", "_device", "_shape", "_tensor", "_type")

    def __init__(self, tensor: "_native.Tensor") -> None:
        self._tensor = tensor
        self._shape, self._type, self._device, self._address = _native.describe_tensor(tensor)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._shape)

    @property
    def dtype(self) -> str:
        return DTYPES[self._type]

    @property
    def device(self) -> str:
        """This is "cpu" or "gpu:N"."""
        kind, number = self._device
        return "cpu" if kind == CPU else f"gpu:{number}"

    def __len__(self) -> int:
        return self._shape[0]

    def __repr__(self) -> str:
        return f"ncvtool.Array(shape={self.shape}, dtype={self.dtype!r}, device={self.device!r})"

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """All work on the array has finished, so the consumer's stream has nothing to wait for."""
        if stream is not None and self._device[0] == CPU and stream != -1:
            raise BufferError(f"an array on the CPU takes no stream, but was given {stream!r}")
        if dl_device is not None and tuple(dl_device) != self._device:
            raise BufferError(f"the array is on {self.device}; take it there, and then move it")
        tensor = from_bytes(self.tobytes(), self.shape, self._type) if copy else self
        is_versioned = max_version is not None and max_version[0] >= 1
        return _native.export_tensor(tensor._tensor, is_versioned, bool(copy))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy

        self._check_is_on_cpu()
        self._check_is_not_bfloat16()
        # Through DLPack, older versions of NumPy would give an array that cannot be written.
        interface = {
            "version": 3,
            "shape": self.shape,
            "typestr": numpy.dtype(self.dtype).str,
            "data": (self._address, False),
        }
        view = numpy.asarray(SimpleNamespace(__array_interface__=interface, owner=self))
        return numpy.asarray(view, dtype) if copy is None else numpy.array(view, dtype, copy=copy)

    def __reduce__(self) -> tuple[Any, ...]:
        return from_bytes, (self.tobytes(), self.shape, self._type)

    def tobytes(self) -> bytes:
        """Returns a copy of the samples of an array on the CPU."""
        self._check_is_on_cpu()
        return _native.tensor_to_bytes(self._tensor)

    def tolist(self) -> list[Any]:
        """Returns the samples of an array on the CPU as nested lists."""
        self._check_is_not_bfloat16()
        layout = f"{math.prod(self._shape)}{STRUCT_FORMATS[self.dtype]}"
        values = list(struct.unpack(layout, self.tobytes()))
        for side in reversed(self._shape[1:]):
            values = [values[start : start + side] for start in range(0, len(values), side)]
        return values

    def _check_is_on_cpu(self) -> None:
        if self._device[0] != CPU:
            raise BufferError(
                f"the array is on {self.device}; take it with torch.from_dlpack or the like, "
                "or ask for device='cpu'"
            )

    def _check_is_not_bfloat16(self) -> None:
        if self.dtype == "bfloat16":
            raise BufferError("Python and NumPy have no bfloat16; ask for dtype='float32'")


def from_bytes(content: bytes, shape: tuple[int, ...], dtype: tuple[int, int]) -> Array:
    return Array(_native.tensor_from_bytes(content, len(shape), (*shape, 1, 1, 1)[:4], dtype))
