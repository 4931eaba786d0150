"""The order of samples: shuffling, shards, epochs and resuming."""

import json
import pickle
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path

import ncvtool
import pytest
from ncvtool import Loader

from tests.python.helpers import RANDOM, contents, files_in, order, write_shards

Maker = Callable[..., Loader]
ALL = list(range(23))


@pytest.fixture(params=["files", "tars", "bytes"])
def make(request: pytest.FixtureRequest, pictures: str, tmp_path: Path, device: str) -> Maker:
    files = files_in(pictures)
    inputs = {
        "files": pictures,
        "tars": write_shards(tmp_path, files),
        "bytes": [file.read_bytes() for file in files],
    }[request.param]
    return partial(
        Loader, inputs, RANDOM, batch_size=4, shuffle=True, shuffle_buffer=8, device=device
    )


def test_each_pass_is_a_new_epoch_with_every_sample_once(make: Maker) -> None:
    loader = make()
    orders = [order(loader) for _ in range(3)]
    assert all(sorted(one) == ALL for one in orders) and loader.epoch == 3
    assert len({tuple(one) for one in [ALL, *orders, order(make(seed=1))]}) == 5


def test_random_steps_change_with_the_epoch(make: Maker) -> None:
    loader = make(shuffle=False, batch_size=1)
    pairs = list(zip(contents(loader), contents(loader), strict=True))
    assert all(first[0] == second[0] for first, second in pairs)
    assert sum(first != second for first, second in pairs) > 20


def test_threads_and_device_do_not_change_the_batches(make: Maker) -> None:
    plain = make(threads=1, prefetch=1, device="cpu")
    wanted = [contents(plain), contents(plain)]
    for threads, prefetch in [(2, 2), (7, 5), (None, 1)]:
        loader = make(threads=threads, prefetch=prefetch)
        assert [contents(loader), contents(loader)] == wanted


def test_set_epoch_and_break_choose_the_next_pass(make: Maker) -> None:
    loader = make()
    epochs = [contents(loader) for _ in range(3)]
    loader.set_epoch(1)
    assert contents(loader) == epochs[1]
    loader.set_epoch(0)
    left = iter(loader)
    next(left)
    assert contents(loader) == epochs[1]
    with pytest.raises(ncvtool.UsageError, match="ended by a later one"):
        next(left)
    next(iter(loader))
    loader.set_epoch(2)
    assert contents(loader) == epochs[2]


@pytest.mark.parametrize("taken", [0, 1, 4, 6])
def test_a_state_or_a_pickle_resumes_within_an_epoch(make: Maker, taken: int) -> None:
    whole, first = make(), make()
    epochs = [contents(whole) for _ in range(3)]
    first.set_epoch(1)
    assert contents(islice(first, taken)) == epochs[1][:taken]
    second = make(device="cpu", threads=3)
    second.load_state_dict(json.loads(json.dumps(first.state_dict())))
    second.set_epoch(1)
    for loader in (second, pickle.loads(pickle.dumps(first))):
        assert contents(loader) == epochs[1][taken:]
        assert contents(loader) == epochs[2]


def test_a_state_resumes_among_the_results_of_one_input(pictures: str, device: str) -> None:
    make = partial(Loader, pictures, "crop --grid 20x20", batch_size=7, device=device)
    first, second = make(), make()
    head = contents(islice(first, 3))
    second.load_state_dict(first.state_dict())
    assert head + contents(second) == contents(make())


def test_a_state_of_another_order_is_refused(pictures: str) -> None:
    first, second = (Loader(pictures, RANDOM, shuffle=True, seed=seed) for seed in (1, 2))
    next(iter(first))
    with pytest.raises(ncvtool.UsageError, match="saved with seed=1"):
        second.load_state_dict(first.state_dict())
    with pytest.raises(ncvtool.UsageError, match="pass what state_dict returned"):
        second.load_state_dict({"epoch": 1})


@pytest.mark.parametrize("world", [2, 3, 5])
def test_ranks_get_as_many_batches_and_cover_the_set(make: Maker, world: int) -> None:
    loaders = [make(shard=(rank, world)) for rank in range(world)]
    for _ in range(2):
        shares = [list(loader) for loader in loaders]
        assert len({len(share) for share in shares}) == 1
        seen = [index for share in shares for index in order(share)]
        assert sorted(set(seen)) == ALL and len(seen) < 23 + world


def test_ranks_get_as_many_batches_when_one_skips(pictures: str, tmp_path: Path) -> None:
    (tmp_path / "bad.jpg").write_text("This is no picture.")
    inputs = [*files_in(pictures)[:7], tmp_path / "bad.jpg"]
    loaders = [Loader(inputs, RANDOM, shard=(rank, 2), errors="skip") for rank in range(2)]
    assert [len(list(loader)) for loader in loaders] == [4, 4]


def test_drop_last_leaves_only_full_batches(make: Maker, pictures: str) -> None:
    assert [len(batch) for batch in make(drop_last=True)] == [4] * 5
    assert len(Loader(pictures, RANDOM, batch_size=4, drop_last=True)) == 5
