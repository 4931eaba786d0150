"""Epochs of batches."""

import atexit
import os
import threading
import time
import weakref
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple, Self

from . import _native
from ._arguments import (
    DType,
    Input,
    Layout,
    Path,
    PerChannel,
    Source,
    choice,
    options_of,
    whole_number,
)
from ._batch import Batch
from ._errors import Error, UsageError, log_messages
from ._inputs import Inputs


class Order(NamedTuple):
    """These are the members of NcvLoaderOptions that follow the inputs."""

    batch_size: int
    shuffle: bool
    shuffle_buffer: int
    rank: int
    world: int
    drop_last: bool
    skips_errors: bool
    prefetch: int


class Position(NamedTuple):
    """These are the members of NcvPosition."""

    epoch: int
    inputs: int = 0
    results: int = 0
    samples: int = 0


_open_loaders: "weakref.WeakSet[Loader]" = weakref.WeakSet()


@atexit.register
def _close_all() -> None:
    """The library's threads have to end before the CUDA runtime does."""
    loaders, deadline = list(_open_loaders), time.monotonic() + 2
    for loader in loaders:
        loader.close()
    # A daemon thread that waits for a batch closes its loader as it returns.
    while any(loader._is_waiting for loader in loaders) and time.monotonic() < deadline:
        time.sleep(0.01)


class Loader:
    """Reads images ahead on its own threads, and gives them in batches. Each pass is a new epoch.

    inputs          a path or paths (images, folders, archives, slides or a data.yaml), or any
                    iterable of files' bytes or of (name, bytes) pairs
    steps           a chain in the command line's words, such as "resize --size 224x224"
    channels        1, 3 or 4; every image gets as many
    dtype           floats run from 0 to 1, and then become (value - mean) / std
    device          "auto", "cpu", "gpu" or "gpu:N"
    seed            decides the shuffle and the random steps
    shuffle_buffer  how many images of archives or of an iterable are mixed at a time
    shard           (rank, world); all ranks get as many batches
    errors          with "skip", an input that fails is listed in `failures`
    threads         by default, one for each CPU
    prefetch        how many batches are made ahead
    max_memory      bounds the working memory, in bytes or as in "512M"; batches come on top
    """

    def __init__(
        self,
        inputs: Path | Iterable[Input],
        steps: str = "",
        *,
        batch_size: int = 1,
        channels: int = 3,
        dtype: DType = "uint8",
        layout: Layout = "NHWC",
        mean: PerChannel = None,
        std: PerChannel = None,
        device: str = "auto",
        shuffle: bool = False,
        seed: int = 0,
        shuffle_buffer: int = 2000,
        shard: tuple[int, int] = (0, 1),
        drop_last: bool = False,
        errors: Literal["raise", "skip"] = "raise",
        threads: int | None = None,
        prefetch: int = 2,
        max_memory: int | str | None = None,
    ) -> None:
        self._options = options_of(
            steps, device, channels, dtype, layout, mean, std, seed, threads, max_memory
        )
        if not isinstance(shard, tuple | list) or len(shard) != 2:
            raise UsageError(f"shard takes (rank, world), such as (0, 2), not {shard!r}")
        world = whole_number("shard's world", shard[1], 1)
        self._order = Order(
            whole_number("batch_size", batch_size, 1),
            bool(shuffle),
            whole_number("shuffle_buffer", shuffle_buffer, 1),
            whole_number("shard's rank", shard[0], 0, world - 1),
            world,
            bool(drop_last),
            choice("errors", errors, ("raise", "skip")) == 1,
            whole_number("prefetch", prefetch, 1),
        )
        self._inputs = Inputs(inputs)
        # This follows the last batch that was handed out.
        self._position = Position(0)
        # A pass that has begun owns the position, so the one after it is a new epoch.
        self._has_begun = False
        self._pass_number = 0
        self._failures: dict[str | None, Error] = {}
        self._is_closed = self._is_waiting = False
        self._handle: _native.Loader | None = None
        self._process = 0
        self._length, self._gpu, self._classes = -1, -1, list[str]()
        self._opened()

    def _opened(self) -> "_native.Loader":
        """A child process, or one that unpickled this, opens a loader of its own."""
        if self._is_closed:
            if threading.current_thread().daemon and not threading.main_thread().is_alive():
                raise SystemExit  # Python is ending, and this ends the thread without a traceback.
            raise UsageError("the loader is closed")
        if self._handle is not None and self._process == os.getpid():
            return self._handle
        handle = None
        while handle is None:
            try:
                handle = _native.open_loader(self._inputs.paths, self._options, self._order)
            finally:
                log_messages()
        self._handle, self._process = handle, os.getpid()
        self._length, self._gpu, self._classes = _native.describe_loader(handle)
        _open_loaders.add(self)
        return handle

    @property
    def device(self) -> str:
        """This is where the batches are: "cpu" or "gpu:N"."""
        return "cpu" if self._gpu < 0 else f"gpu:{self._gpu}"

    @property
    def classes(self) -> list[str]:
        """These are the names of the class folders, or else of the boxes' classes, by number."""
        return self._classes

    @property
    def failures(self) -> list[Error]:
        """These are the inputs that errors="skip" has left out so far, each once."""
        return list(self._failures.values())

    @property
    def epoch(self) -> int:
        """This is the epoch of the pass in progress, or else of the next."""
        return self._position.epoch

    def __len__(self) -> int:
        """Returns the batches of an epoch in which no input fails."""
        if self._length < 0:
            raise TypeError("the number of batches is known only after reading these inputs")
        return self._length

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Batch]:
        self._go_to(Position(self.epoch + 1) if self._has_begun else self._position)
        return self._batches(self._pass_number)

    def _batches(self, pass_number: int) -> Iterator[Batch]:
        self._check_pass(pass_number)
        sources = self._inputs.sources()
        _native.start_loader(self._opened(), self._position)
        self._has_begun = True
        process = os.getpid()
        while True:
            self._check_pass(pass_number)
            if process != os.getpid():
                raise UsageError("this pass began in the parent process; start a new loop here")
            step = self._step(sources)
            if isinstance(step, Position):
                self._go_to(step)
                return
            if step is not None:
                yield step
            del step  # The batch's memory can be used again as soon as the caller drops it.

    def _step(self, sources: Iterator[Source]) -> Batch | Position | None:
        """Returns the next batch, the start of the next epoch, or None after a moment's wait."""
        try:
            self._is_waiting = True
            step = _native.next_batch(self._opened(), sources)
        finally:
            self._is_waiting = False
            log_messages()
        if step is None:
            return None
        batch, position, failures = step
        for failure in failures:
            self._failures.setdefault(failure.file, failure)
        self._position = Position(*position)
        return self._position if batch is None else Batch(batch)

    def _check_pass(self, pass_number: int) -> None:
        if pass_number != self._pass_number:
            raise UsageError(
                "this pass was ended by a later one, by set_epoch or by load_state_dict; "
                "use two loaders for two passes at once"
            )

    def _go_to(self, position: Position) -> None:
        self._position, self._has_begun = position, False
        self._pass_number += 1

    def set_epoch(self, epoch: int) -> None:
        """Makes the next pass that epoch. A place that `load_state_dict` set in it is kept."""
        epoch = whole_number("epoch", epoch, 0)
        if self._has_begun or epoch != self.epoch:
            self._go_to(Position(epoch))

    def _order_settings(self) -> dict[str, int]:
        order = self._order
        return {
            "seed": self._options.seed,
            "batch_size": order.batch_size,
            "shuffle": order.shuffle,
            "shuffle_buffer": order.shuffle_buffer,
            "rank": order.rank,
            "world": order.world,
        }

    def state_dict(self) -> dict[str, int]:
        """Returns the place after the last batch that was handed out."""
        return self._position._asdict() | self._order_settings()

    def load_state_dict(self, state: Mapping[str, int]) -> None:
        """Makes the next pass go on from there. The inputs and the steps have to be the same."""
        if missing := self.state_dict().keys() - state.keys():
            raise UsageError(f"the state has no {min(missing)!r}; pass what state_dict returned")
        position = Position(*(whole_number(name, state[name], 0) for name in Position._fields))
        if position != Position(position.epoch):
            for name, value in self._order_settings().items():
                if state[name] != value:
                    raise UsageError(
                        f"the state was saved with {name}={state[name]}, and this loader has "
                        f"{name}={value}; make them the same, or call set_epoch instead"
                    )
        self._go_to(position)

    def close(self) -> None:
        """Ends the threads and frees the working memory. Batches stay valid."""
        self._is_closed, self._handle = True, None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        """A copy goes on from the last batch that was handed out."""
        return vars(self) | {
            "_handle": None,
            "_process": 0,
            "_has_begun": False,
            "_is_waiting": False,
        }
