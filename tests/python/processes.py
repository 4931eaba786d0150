"""A loader among threads, signals and child processes. What could hang runs in its own process."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ncvtool
import numpy as np
import pytest
import torch
from ncvtool import Loader

from tests.python.helpers import (
    FIXED,
    RANDOM,
    files_in,
    fixed_by_pillow,
    on_host,
    run_script,
)

SLOW = "resize --size 1500x1500 --then resize --size 8x8"


def test_batches_outlive_later_ones_and_their_loader(pictures: str, device: str) -> None:
    with Loader(pictures, FIXED, batch_size=2, shuffle=True, device=device) as loader:
        kept = [batch for _ in range(3) for batch in loader]
        next(iter(loader))
    for batch in kept:
        wanted = [fixed_by_pillow(name) for name in batch.names]
        np.testing.assert_array_equal(on_host(batch.images), wanted)
    assert loader.state_dict()["samples"] == 2 and loader.failures == []
    with pytest.raises(ncvtool.UsageError, match="closed"):
        next(iter(loader))


def test_closing_or_dropping_a_loader_in_an_epoch_ends_its_threads(pictures: str) -> None:
    script = """
        import os, sys, time, ncvtool
        def threads():
            time.sleep(0.1)
            return len(os.listdir("/proc/self/task"))
        for end in ("loader.close()", "del loader, batches"):
            loader = ncvtool.Loader(sys.argv[1], sys.argv[2], device="cpu", threads=3)
            batches = iter(loader)
            next(batches)
            assert threads() > 1
            exec(end)
            print(threads())
    """
    assert run_script(script, pictures, RANDOM) == "1\n1"


@pytest.mark.parametrize("call", ["read", "loader"])
def test_other_threads_run_meanwhile(pictures: str, call: str) -> None:
    files, ticks = files_in(pictures) * 2, []
    with ThreadPoolExecutor(1) as pool:
        if call == "read":
            work = pool.submit(ncvtool.read, files, SLOW, threads=1)
        else:
            work = pool.submit(list, Loader(files, SLOW, batch_size=46, threads=1, device="cpu"))
        began = time.perf_counter()
        while not work.done():
            ticks.append(time.sleep(0.001))
    assert work.result() and len(ticks) > (time.perf_counter() - began) / 0.025


def test_threads_read_side_by_side(pictures: str, device: str) -> None:
    files = files_in(pictures) * 4
    with ThreadPoolExecutor(6) as pool:
        arrays = list(pool.map(lambda file: ncvtool.read(file, FIXED, device), files))
    for array, file in zip(arrays, files, strict=True):
        np.testing.assert_array_equal(on_host(array), fixed_by_pillow(file))


def test_another_thread_can_close_a_loader_that_is_waited_for(pictures: str) -> None:
    loader = Loader(files_in(pictures) * 2000, SLOW, batch_size=40000, device="cpu")
    threading.Timer(0.2, loader.close).start()
    with pytest.raises(ncvtool.UsageError, match="closed"):
        next(iter(loader))


@pytest.mark.parametrize(
    "call",
    [
        "ncvtool.read(files, steps)",
        "ncvtool.Loader(files * 5, steps + ' --then crop --grid 2x2', shard=(0, 2), threads=1,"
        " device='cpu')",
        "list(ncvtool.Loader(files, steps, batch_size=40000, device='cpu'))",
    ],
)
def test_ctrl_c_is_answered_and_the_module_goes_on(pictures: str, call: str) -> None:
    script = f"""
        import os, signal, sys, threading, time, ncvtool
        signal.signal(signal.SIGINT, signal.default_int_handler)
        files, steps = [sys.argv[1]] * 40000, sys.argv[2]
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        began = time.monotonic()
        try:
            {call}
        except KeyboardInterrupt:
            print(time.monotonic() - began < 4, ncvtool.read(files[0], steps).shape)
    """
    assert run_script(script, files_in(pictures)[0], SLOW) == "True (8, 8, 3)"


def test_a_handler_that_raises_nothing_lets_a_read_finish(pictures: str) -> None:
    script = """
        import os, signal, sys, threading, ncvtool
        signal.signal(signal.SIGINT, lambda *_: print("noted"))
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
        print(len(ncvtool.read([sys.argv[1]] * 100, sys.argv[2], threads=1)))
    """
    assert run_script(script, files_in(pictures)[0], SLOW) == "noted\n100"


def test_python_ends_well_in_the_middle_of_an_epoch(pictures: str, device: str) -> None:
    script = """
        import sys, threading, time, ncvtool
        def make():
            return ncvtool.Loader([sys.argv[1]] * 2000, sys.argv[2], device=sys.argv[3])
        threading.excepthook = lambda failure: failure.exc_type is SystemExit or print(failure)
        batches = iter(make())
        capsule = next(batches).images.__dlpack__()
        threading.Thread(target=lambda: [None for _ in make()], daemon=True).start()
        time.sleep(0.1)
        print("done")
    """
    assert run_script(script, pictures, RANDOM, device) == "done"


def test_a_forked_child_works_on_the_cpu_and_raises_on_the_gpu(pictures: str, device: str) -> None:
    script = """
        import glob, os, sys, ncvtool
        folder, steps, device = sys.argv[1:]
        file = glob.glob(folder + "/*/*")[0]
        def epoch():
            loader.set_epoch(3)
            return [batch.names for batch in loader]
        loader = ncvtool.Loader(folder, steps, batch_size=2, shuffle=True, device=device)
        wanted, pixels = epoch(), ncvtool.read(file).tobytes()
        for _ in range(20):
            batches = iter(loader)
            batch = next(batches)
            if os.fork() == 0:
                assert ncvtool.read(file).tobytes() == pixels
                try:
                    next(batches)
                    sys.exit("the parent's pass went on")
                except ncvtool.Error:
                    pass
                try:
                    print("same" if epoch() == wanted else "different")
                except ncvtool.Error as error:
                    print("raised" if "fork" in str(error) else error)
                sys.exit()
            assert os.wait()[1] == 0
        assert epoch() == wanted
    """
    outcomes = run_script(script, pictures, RANDOM, device).splitlines()
    assert outcomes == ["same" if device == "cpu" else "raised"] * 20


def test_a_spawned_worker_takes_a_loader_and_returns_batches(pictures: str) -> None:
    script = """
        import multiprocessing, sys, ncvtool
        def parts(batches):
            return [(one.names, one.labels.tolist(), one.images.tobytes()) for one in batches]
        loader = ncvtool.Loader(*sys.argv[1:], batch_size=5, shuffle=True, device="cpu")
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print(parts(pool.apply(list, [loader])) == parts(loader), len(loader))
    """
    assert run_script(script, pictures, RANDOM) == "True 5"


def test_data_loaders_workers_can_read(pictures: str) -> None:
    files = files_in(pictures)
    ncvtool.read(files)

    def collate(paths: list[Path]) -> torch.Tensor:
        return torch.stack([torch.from_dlpack(one) for one in ncvtool.read(paths, FIXED)])

    loader = torch.utils.data.DataLoader(
        files, 4, collate_fn=collate, num_workers=2, multiprocessing_context="fork", timeout=60
    )
    np.testing.assert_array_equal(torch.cat(list(loader)), list(map(fixed_by_pillow, files)))


@pytest.mark.parametrize("kind", ["files", "bytes", "reads"])
def test_200_epochs_leave_memory_flat(
    pictures: str, tmp_path: Path, device: str, kind: str
) -> None:
    script = """
        import gc, glob, os, pathlib, sys, ncvtool
        folder, bad, steps, device, kind = sys.argv[1:]
        files = glob.glob(folder + "/*/*")
        inputs = [folder, bad] if kind == "files" else [pathlib.Path(f).read_bytes() for f in files]
        limits = {"threads": 2, "max_memory": "64M"}
        loader = ncvtool.Loader(inputs, steps, batch_size=4, shuffle=True, dtype="float32",
                                errors="skip", device=device, **limits)
        def usage_after(epochs):
            for _ in range(epochs):
                if kind == "reads":
                    [one.__dlpack__() for one in ncvtool.read(inputs, steps, device, **limits)]
                    continue
                for batch in loader:
                    batch.images.__dlpack__(), batch.indices.__dlpack__(max_version=(1, 0))
                    batch.names, batch.labels, batch.fields
            gc.collect()
            resident = int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGESIZE")
            return resident, sys.getallocatedblocks(), len(os.listdir("/proc/self/fd"))
        before = usage_after(40)
        print(*(late - early for early, late in zip(before, usage_after(200))))
    """
    (tmp_path / "bad.jpg").write_text("This is no picture.")
    # The results are large enough for the first epochs to touch all of the loader's buffers.
    steps = f"{RANDOM} --then resize --size 160x160"
    growth = run_script(script, pictures, tmp_path / "bad.jpg", steps, device, kind)
    resident, python_objects, descriptors = map(int, growth.split())
    # On a GPU, a busy moment in any epoch may add pinned memory, within a share of max_memory.
    assert resident < (4 if device == "cpu" else 24) << 20
    assert python_objects < 150 and descriptors <= 2
