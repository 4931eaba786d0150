"""`read`, and handing arrays to NumPy and torch."""

import ctypes
import gc
import logging
import pickle
from pathlib import Path

import ncvtool
import numpy as np
import pytest
import torch
from PIL import Image

from tests.python.helpers import FIXED, files_in, fixed_by_pillow, on_host, run_script


def test_read_takes_paths_and_bytes_and_lists(pictures: str, device: str) -> None:
    files = files_in(pictures)
    content = files[0].read_bytes()
    for source in (files[0], str(files[0]), content, bytearray(content), ("a name", content)):
        array = ncvtool.read(source, device=device)
        assert array.device.startswith(device) and array.dtype == "uint8"
        np.testing.assert_array_equal(on_host(array), Image.open(files[0]))
    arrays = ncvtool.read([*files, content], device=device)
    for array, file in zip(arrays, [*files, files[0]], strict=True):
        np.testing.assert_array_equal(on_host(array), Image.open(file))
    assert ncvtool.read([]) == []


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA"])
@pytest.mark.parametrize("wanted", ["L", "RGB", "RGBA"])
def test_every_image_gets_the_channels(
    tmp_path: Path, rng: np.random.Generator, device: str, mode: str, wanted: str
) -> None:
    colours = Image.fromarray(rng.integers(0, 256, (9, 13, 4), np.uint8))
    (colours if "A" in mode else colours.convert("RGB")).convert(mode).save(tmp_path / "in.png")
    ours = on_host(ncvtool.read(tmp_path / "in.png", device=device, channels=len(wanted)))
    theirs = np.atleast_3d(Image.open(tmp_path / "in.png").convert(wanted))
    np.testing.assert_allclose(ours.astype(int), theirs, atol=1 if wanted == "L" else 0)


def test_sixteen_bits_keep_their_range_and_precision(
    tmp_path: Path, rng: np.random.Generator, device: str
) -> None:
    samples = rng.integers(0, 65536, (7, 11), np.uint16)
    Image.fromarray(samples).save(tmp_path / "in.png")
    floats = ncvtool.read(tmp_path / "in.png", device=device, channels=1, dtype="float32")
    np.testing.assert_allclose(on_host(floats)[..., 0], samples / 65535, atol=1e-7)
    small = ncvtool.read(tmp_path / "in.png", device=device, channels=1)
    np.testing.assert_array_equal(on_host(small)[..., 0], np.rint(samples / 257))


@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_floats_are_normalised_and_laid_out(
    pictures: str, device: str, dtype: str, layout: str
) -> None:
    file, mean, std = files_in(pictures)[1], (0.4, 0.5, 0.1), (0.2, 0.3, 2)
    array = ncvtool.read(file, FIXED, device, dtype=dtype, layout=layout, mean=mean, std=std)
    ours = torch.from_dlpack(array).cpu()
    assert ours.dtype == getattr(torch, dtype) and ours.is_contiguous()
    assert (array.shape, array.dtype) == (ours.shape, dtype)
    exact = (fixed_by_pillow(file) / 255 - mean) / std
    exact = exact.transpose(2, 0, 1) if layout == "NCHW" else exact
    np.testing.assert_allclose(ours.double(), exact, torch.finfo(ours.dtype).eps / 2, 1e-6)


def test_numpy_and_torch_share_the_memory_and_keep_it(pictures: str) -> None:
    file = files_in(pictures)[0]
    array = ncvtool.read(file, FIXED)
    views = [np.asarray(array), np.from_dlpack(array), torch.from_dlpack(array).numpy()]
    views.append(torch.from_dlpack(array.__dlpack__()).numpy())
    assert len({view.ctypes.data for view in views}) == 1
    del array
    gc.collect()
    ncvtool.read(files_in(pictures), FIXED)
    for view in views:
        np.testing.assert_array_equal(view, fixed_by_pillow(file))
        assert view.flags.c_contiguous
    assert views[0].flags.writeable


def test_copies_have_memory_of_their_own(pictures: str) -> None:
    file = files_in(pictures)[0]
    array = ncvtool.read(file, FIXED)
    copies = [np.array(array), np.asarray(array, np.int32)]
    copies.append(torch.from_dlpack(array.__dlpack__(copy=True)).numpy())
    copies += [np.asarray(pickle.loads(pickle.dumps(array))), np.array(array.tolist())]
    np.asarray(array)[:] = 0
    for copy in copies:
        np.testing.assert_array_equal(copy, fixed_by_pillow(file))


def test_the_capsule_is_of_the_kind_that_was_asked_for(pictures: str) -> None:
    array = ncvtool.read(files_in(pictures)[0])
    name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
        ("PyCapsule_GetName", ctypes.pythonapi)
    )
    assert array.__dlpack_device__() == (1, 0)
    assert name_of(array.__dlpack__()) == b"dltensor"
    assert name_of(array.__dlpack__(max_version=(0, 8), stream=None)) == b"dltensor"
    assert name_of(array.__dlpack__(max_version=(1, 2), dl_device=(1, 0))) == b"dltensor_versioned"
    with pytest.raises(BufferError, match="is on cpu"):
        array.__dlpack__(dl_device=(2, 0))
    with pytest.raises(BufferError, match="takes no stream"):
        array.__dlpack__(stream=1)
    with pytest.raises(BufferError, match="no bfloat16"):
        np.asarray(ncvtool.read(files_in(pictures)[0], dtype="bfloat16"))


def test_the_module_needs_nothing_but_the_standard_library(pictures: str) -> None:
    script = """
        import sys, ncvtool
        print(ncvtool.read(b"P5 2 1 255 AB", channels=1).tolist())
        print(sum(map(len, ncvtool.Loader(sys.argv[1], "resize --size 8x8", batch_size=5))))
    """
    assert run_script(script, pictures, flags=("-S",)) == "[[[65], [66]]]\n23"


def test_a_failure_names_the_file_and_pickles(pictures: str, tmp_path: Path, device: str) -> None:
    (tmp_path / "bad.jpg").write_text("This is no picture.")
    for name in ("bad.jpg", "missing.jpg"):
        with pytest.raises(ncvtool.Error, match=name) as caught:
            ncvtool.read([files_in(pictures)[0], tmp_path / name], device=device)
        copy = pickle.loads(pickle.dumps(caught.value))
        assert (copy.file, str(copy)) == (str(tmp_path / name), str(caught.value))
    assert "No such file" in copy.cause
    with pytest.raises(ncvtool.Error, match="empty"):
        ncvtool.read(b"", device=device)


def test_warnings_go_to_the_logger(tmp_path: Path, caplog: pytest.LogCaptureFixture) -> None:
    (tmp_path / "scaled.pfm").write_bytes(b"Pf\n1 1\n-2.0\n" + bytes(4))
    ncvtool.read(tmp_path / "scaled.pfm", dtype="float32")
    ((logger, level, text),) = caplog.record_tuples
    assert (logger, level) == ("ncvtool", logging.WARNING) and "scaled.pfm: the PFM scale" in text


def test_the_version_is_the_commands(tool) -> None:
    assert tool.run("--version").stdout == f"ncvtool {ncvtool.__version__}\n"
