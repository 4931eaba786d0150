"""Batches on a real GPU, beside torch's own CUDA runtime and streams."""

import ctypes
import time
from collections.abc import Iterator
from pathlib import Path

import ncvtool
import numpy as np
import pytest
import torch
from ncvtool import Loader

from tests.python.helpers import RANDOM, files_in, run_script

EPOCHS = 4
# A kernel of this many cycles runs for about 10 ms, in which the loader can make many batches.
DELAY = 20_000_000


def epochs_of(pictures: str, device: str, **options: object) -> Iterator[ncvtool.Batch]:
    with Loader(pictures, RANDOM, batch_size=4, shuffle=True, device=device, **options) as loader:
        for _ in range(EPOCHS):
            yield from loader


def assert_as_on_cpu(tensors: list[torch.Tensor], pictures: str, **options: object) -> None:
    torch.cuda.synchronize()
    for tensor, batch in zip(tensors, epochs_of(pictures, "cpu", **options), strict=True):
        assert tensor.is_cuda and torch.equal(tensor.cpu(), torch.from_dlpack(batch.images))


@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
@pytest.mark.parametrize("dtype", ["uint8", "float16", "bfloat16", "float32"])
def test_the_gpu_gives_the_cpus_bytes(pictures: str, gpu: str, dtype: str, layout: str) -> None:
    options = {"dtype": dtype, "layout": layout}
    options |= {} if dtype == "uint8" else {"mean": (0.4, 0.5, 0.6), "std": (0.2, 0.3, 0.7)}
    tensors = [torch.from_dlpack(batch.images) for batch in epochs_of(pictures, gpu, **options)]
    assert_as_on_cpu(tensors, pictures, **options)


def test_real_photographs_give_the_cpus_bytes(data: Path, gpu: str) -> None:
    folder = str(data / "imagenet")
    assert_as_on_cpu([torch.from_dlpack(batch.images) for batch in epochs_of(folder, gpu)], folder)


def test_a_slow_consumer_sees_no_batch_change(pictures: str, gpu: str) -> None:
    copies = []
    for batch in epochs_of(pictures, gpu):
        tensor = torch.from_dlpack(batch.images)
        copies.append(tensor.clone())
        time.sleep(0.02)
        assert torch.equal(tensor, copies[-1])
    assert_as_on_cpu(copies, pictures)


@pytest.mark.parametrize("taken_on", ["default", "side", "default, but used on a side"])
def test_queued_kernels_still_read_a_dropped_batch(pictures: str, gpu: str, taken_on: str) -> None:
    side, default = torch.cuda.Stream(), torch.cuda.default_stream()
    copies = []
    for batch in epochs_of(pictures, gpu):
        with torch.cuda.stream(side if taken_on == "side" else default):
            tensor = torch.from_dlpack(batch.images)
        with torch.cuda.stream(default if taken_on == "default" else side):
            torch.cuda._sleep(DELAY)
            copies.append(tensor.clone())
        del batch, tensor
    assert_as_on_cpu(copies, pictures)


def test_queued_kernels_do_not_write_into_a_later_batch(pictures: str, gpu: str) -> None:
    side, copies = torch.cuda.Stream(), []
    for batch in epochs_of(pictures, gpu):
        with torch.cuda.stream(side):
            tensor = torch.from_dlpack(batch.images)
            copies.append(tensor.clone())
            torch.cuda._sleep(DELAY)
            tensor.zero_()
        del batch, tensor
    assert_as_on_cpu(copies, pictures)


def test_a_graph_is_captured_while_a_loader_works_ahead(pictures: str, gpu: str) -> None:
    """A spoilt capture would fail later tests too, so this has a process of its own."""
    script = """
        import sys, time, ncvtool, torch
        total, graph = torch.zeros(1, device="cuda").add_(1), torch.cuda.CUDAGraph()
        loader = ncvtool.Loader([sys.argv[1]] * 50000, sys.argv[2], batch_size=500, prefetch=100,
                                threads=1, device="gpu")
        batches = iter(loader)
        first = next(batches)
        with torch.cuda.graph(graph):
            total.add_(2)
            time.sleep(0.3)
        graph.replay()
        print(total.item(), len(first) + sum(map(len, batches)))
    """
    assert run_script(script, files_in(pictures)[0], RANDOM) == "3.0 50000"


def test_the_current_device_and_context_stay(pictures: str, gpu: str) -> None:
    def context() -> int | None:
        current = ctypes.c_void_p()
        assert ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(current)) == 0
        return current.value

    last = torch.cuda.device_count() - 1
    with torch.cuda.device(last):
        torch.zeros(1, device="cuda")
        before = context()
        for batch in epochs_of(pictures, "gpu:0"):
            assert torch.from_dlpack(batch.images).device == torch.device("cuda:0")
            assert context() == before
        del batch
        assert (torch.cuda.current_device(), context()) == (last, before)


def test_torch_may_come_after_the_loader(pictures: str, gpu: str) -> None:
    script = """
        import sys, ncvtool
        batch = next(iter(ncvtool.Loader(*sys.argv[1:], batch_size=8)))
        import torch
        print(torch.from_dlpack(batch.labels).device, torch.from_dlpack(batch.labels).tolist())
    """
    assert run_script(script, pictures, RANDOM) == f"cuda:0 {[0] * 8}"


def test_200_epochs_leave_the_gpus_memory_flat(pictures: str, gpu: str) -> None:
    """Working memory may still grow to its limit. A leak of batches would take 3.6 GB."""
    steps = "resize --size 512x512"
    loader = Loader(pictures, steps, batch_size=4, shuffle=True, device=gpu, max_memory="128M")

    def free_after(epochs: int) -> int:
        for _ in range(epochs):
            for batch in loader:
                torch.from_dlpack(batch.images).amax().item()
        return torch.cuda.mem_get_info()[0]

    assert free_after(20) - free_after(200) < 256 << 20


def test_numpy_is_told_where_the_array_is(gpu: str) -> None:
    array = ncvtool.read(b"P5 1 1 255 x", device=gpu)
    assert array.__dlpack_device__() == (2, 0)
    with pytest.raises(BufferError, match="on gpu:0.*device='cpu'"):
        np.asarray(array)
