"""Image files to tensors, on the CPU or an NVIDIA GPU.

`read` gives single images, and `Loader` gives epochs of batches. Both take their steps in the words
of the `ncvtool` command, and give arrays that torch, NumPy and others take through DLPack.
"""

from . import _native
from ._array import Array
from ._batch import Batch
from ._errors import Error, UsageError
from ._loader import Loader
from ._read import read

__all__ = ["Array", "Batch", "Error", "Loader", "UsageError", "read"]
__version__ = _native.version()
