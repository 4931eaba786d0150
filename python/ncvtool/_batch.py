"""A batch, whose parts are made when they are first asked for."""

from functools import cached_property
from typing import Any

from . import _native
from ._array import Array

# These are the values of NcvPart.
IMAGES, LABELS, MASKS, HOST_LABELS, INDICES, ORIGINS, BOXES = range(7)
PARTS = ("images", "labels", "masks", "indices", "origins", "boxes", "names", "fields")


def array_of(batch: "_native.Batch", part: int) -> Array:
    tensor = _native.batch_tensor(batch, part)
    assert tensor is not None
    return Array(tensor)


class Batch:
    """N samples. A part that the inputs do not have is None.

    `images`, `labels` and `masks` are on the loader's device, and the rest is on the CPU.
    """

    def __init__(self, batch: "_native.Batch") -> None:
        self._batch = batch

    def _optional(self, part: int) -> Array | None:
        tensor = _native.batch_tensor(self._batch, part)
        return None if tensor is None else Array(tensor)

    @cached_property
    def images(self) -> Array:
        """These are N x H x W x C, or N x C x H x W."""
        return array_of(self._batch, IMAGES)

    @cached_property
    def labels(self) -> Array | None:
        """Each is the number of the class folder or in the .cls member, or else -1."""
        return self._optional(LABELS)

    @cached_property
    def masks(self) -> Array | None:
        """These are N x H x W."""
        return self._optional(MASKS)

    @cached_property
    def indices(self) -> Array:
        """Each is the place of the sample's input among all inputs, unshuffled."""
        return array_of(self._batch, INDICES)

    @cached_property
    def origins(self) -> Array | None:
        """Each row has the x and y at which a crop starts in its input."""
        return self._optional(ORIGINS)

    @cached_property
    def boxes(self) -> Array | None:
        """Each row has a sample's place in the batch, a class, and left, top, right and bottom."""
        return self._optional(BOXES)

    @cached_property
    def names(self) -> list[str]:
        """Each is a path, ARCHIVE/MEMBER, or the name that bytes were given."""
        return _native.batch_names(self._batch)

    @cached_property
    def fields(self) -> list[dict[str, bytes]] | None:
        """Each has the other members of an archive's sample, by endings such as "txt"."""
        samples = _native.batch_fields(self._batch)
        return None if samples is None else [dict(fields) for fields in samples]

    def __len__(self) -> int:
        return len(self.images)

    def __repr__(self) -> str:
        return f"ncvtool.Batch(images={self.images!r})"

    def __getstate__(self) -> dict[str, Any]:
        return {part: getattr(self, part) for part in PARTS}
