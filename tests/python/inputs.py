"""Each kind of input that a loader takes, the parts of its batches, and its errors."""

import io
import json
import shutil
import zipfile
from pathlib import Path
from typing import Any

import ncvtool
import numpy as np
import pytest
from ncvtool import Loader
from PIL import Image

from tests.python.helpers import (
    FIXED,
    files_in,
    fixed_by_pillow,
    on_host,
    order,
    write_shards,
    write_tar,
)


def assert_images(batches: list[ncvtool.Batch], files: list[Path]) -> None:
    ours = np.concatenate([on_host(batch.images) for batch in batches])
    np.testing.assert_array_equal(ours, [fixed_by_pillow(file) for file in files])


def test_a_folder_has_classes_as_in_image_folder(pictures: str, device: str) -> None:
    from torchvision.datasets import ImageFolder

    theirs = ImageFolder(pictures)
    loader = Loader(pictures, FIXED, batch_size=5, device=device)
    batches = list(loader)
    assert loader.classes == theirs.classes and loader.device.startswith(device)
    assert [len(batch) for batch in batches] == [5, 5, 5, 5, 3] and len(loader) == 5
    ours = [pair for one in batches for pair in zip(one.names, on_host(one.labels), strict=True)]
    assert ours == theirs.samples and order(batches) == list(range(23))
    assert_images(batches, files_in(pictures))
    first = batches[0]
    assert first.labels.device == first.images.device and first.labels.dtype == "int64"
    assert first.origins.tolist() == [[3, 5]] * 5
    assert first.boxes is first.masks is first.fields is None


@pytest.mark.parametrize("container", [list, tuple, iter, np.array])
def test_paths_keep_their_order(pictures: str, container: Any) -> None:
    files = files_in(pictures)[::-2]
    loader = Loader(container([str(file) for file in files]), FIXED, batch_size=4)
    assert len(loader) == 3
    for _ in range(2):
        assert_images(list(loader), files)


def test_a_name_need_not_be_utf8(pictures: str, tmp_path: Path) -> None:
    path = str(shutil.copy(files_in(pictures)[0], tmp_path / "caf\udce9.jpg"))
    assert [batch.names for batch in Loader(tmp_path)] == [[path]]


def test_a_map_whose_crs_cannot_be_read_is_loaded(pictures: str, tmp_path: Path) -> None:
    file = Path(shutil.copy(files_in(pictures)[0], tmp_path))
    file.with_suffix(".wld").write_text("2\n0\n0\n-2\n1001\n4999\n")
    file.with_suffix(".prj").write_text("Projection UTM\nZone 10\n")
    assert_images(list(Loader(tmp_path, FIXED)), [file])


def test_tars_have_labels_and_fields(pictures: str, tmp_path: Path, device: str) -> None:
    files = files_in(pictures)
    shards = write_shards(tmp_path, files)
    batches = list(Loader(shards, FIXED, batch_size=10, device=device))
    assert_images(batches, files)
    assert batches[0].names[7] == f"{shards[1]}/007{files[7].suffix}"
    assert on_host(batches[1].labels).tolist() == [0, 1, 2, 3, 4] * 2
    assert [fields["txt"] for fields in batches[2].fields] == [b"caption 2%d" % i for i in range(3)]


def test_every_batch_has_the_parts_that_any_sample_has(pictures: str, tmp_path: Path) -> None:
    file = files_in(pictures)[0]
    photo = file.read_bytes()
    bare = write_tar(tmp_path / "bare.tar", [("a.jpg", photo)])
    full = write_tar(tmp_path / "full.tar", [("b.jpg", photo), ("b.cls", b"3"), ("c.jpg", photo)])
    batches = list(Loader([file, bare, full]))
    assert [batch.labels.tolist() for batch in batches] == [[-1], [-1], [3], [-1]]
    assert [batch.fields for batch in batches] == [[{}], [{}], [{"cls": b"3"}], [{}]]
    (batch,) = Loader(bare)
    assert batch.labels is batch.fields is None


def test_archives_without_any_image_are_refused(pictures: str, tmp_path: Path) -> None:
    texts = write_tar(tmp_path / "texts.tar", [("a.txt", b"a caption")])
    with pytest.raises(ncvtool.Error, match="texts.tar: there are no images in this archive;"):
        Loader(texts, errors="skip")
    assert len(list(Loader([texts, files_in(pictures)[0]]))) == 1


def test_an_archive_in_place_of_an_image_points_to_the_loader(
    pictures: str, tmp_path: Path
) -> None:
    photo = files_in(pictures)[0].read_bytes()
    tar = write_tar(tmp_path / "one.tar", [("a.jpg", photo)])
    for source in (tar, tar.read_bytes()):
        with pytest.raises(ncvtool.Error, match="open a loader on a list"):
            ncvtool.read(source)
    loader = Loader([photo, tar.read_bytes(), photo], errors="skip")
    assert order(loader) == [0, 2] and [one.file for one in loader.failures] == ["bytes 1"]


@pytest.mark.parametrize(
    "pattern, numbers",
    [
        ("*.tar", [0, 6, 12, 18]),
        ("../**/01*.tar", [12, 18]),
        ("{018,000}.tar", [18, 0]),
        ("0{1,0}*.tar", [12, 18, 0, 6]),
        ("{012..012}.tar", [12]),
    ],
)
def test_patterns_name_shards(
    pictures: str, tmp_path: Path, pattern: str, numbers: list[int]
) -> None:
    files = files_in(pictures)
    write_shards(tmp_path / "set [1]", files)
    batches = list(Loader(f"{tmp_path}/set [1]/{pattern}", FIXED, batch_size=4))
    assert_images(batches, [file for first in numbers for file in files[first : first + 6]])


def test_a_range_names_each_file_and_a_real_name_is_no_pattern(
    pictures: str, tmp_path: Path
) -> None:
    for name in ("08", "09", "10", "{08,09}", "0*"):
        shutil.copy(files_in(pictures)[0], tmp_path / f"{name}.jpg")

    def stems(pattern: str) -> list[str]:
        return [Path(batch.names[0]).stem for batch in Loader(tmp_path / f"{pattern}.jpg")]

    assert stems("{08..10}") == ["08", "09", "10"] == stems("{10..08}")[::-1]
    assert stems("{08,09}") == ["{08,09}"] and stems("0*") == ["0*"]
    for pattern, missing in (("{09..11}", "11.jpg"), ("z*", r"z\*.jpg")):
        with pytest.raises(ncvtool.Error, match=f"{missing}: cannot open"):
            stems(pattern)


def test_a_zip_is_read_in_stored_order(pictures: str, tmp_path: Path, device: str) -> None:
    files = files_in(pictures)
    with zipfile.ZipFile(tmp_path / "set.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files:
            archive.write(file, file.name)
    assert_images(list(Loader(tmp_path / "set.zip", FIXED, batch_size=8, device=device)), files)


def test_any_iterable_of_bytes_is_an_input(pictures: str, device: str) -> None:
    files = files_in(pictures)
    loader = Loader([file.read_bytes() for file in files], FIXED, batch_size=4, device=device)
    next(iter(loader))
    for _ in range(2):
        assert_images(list(loader), files)
    with pytest.raises(TypeError, match="only after reading"):
        len(loader)

    named = ((file.name, memoryview(file.read_bytes())) for file in files)
    loader = Loader(named, FIXED, batch_size=30, device=device)
    (batch,) = loader
    assert_images([batch], files)
    assert batch.names == [file.name for file in files] and batch.labels is None
    with pytest.raises(ncvtool.UsageError, match="only one epoch"):
        list(loader)


def test_an_endless_iterator_is_read_only_a_little_ahead(pictures: str) -> None:
    content, given = files_in(pictures)[0].read_bytes(), []

    def endless() -> Any:
        while True:
            given.append(1)
            yield content

    with Loader(endless(), batch_size=4, threads=2, device="cpu") as loader:
        assert [len(batch) for batch, _ in zip(loader, range(3), strict=False)] == [4, 4, 4]
    assert len(given) < 1000


def test_an_iterables_exception_is_passed_on(pictures: str) -> None:
    def failing() -> Any:
        yield files_in(pictures)[0].read_bytes()
        raise ConnectionError("the bucket is gone")

    with pytest.raises(ConnectionError, match="bucket"):
        list(Loader(failing()))
    with pytest.raises(ncvtool.UsageError, match="not NoneType"):
        list(Loader([files_in(pictures)[0].read_bytes(), None]))


def test_a_data_yaml_has_boxes_that_follow_the_steps(tmp_path: Path, device: str) -> None:
    rows = {"a": "1 0.25 0.5 0.25 0.5\n0 0.5 0.25 1 0.5\n", "b": "", "c": "0 0.875 0.75 0.25 0.5\n"}
    for kind in ("images", "labels"):
        (tmp_path / kind / "train").mkdir(parents=True)
    for name, text in rows.items():
        Image.new("RGB", (80, 40)).save(tmp_path / "images" / "train" / f"{name}.png")
        (tmp_path / "labels" / "train" / f"{name}.txt").write_text(text)
    (tmp_path / "data.yaml").write_text("train: images/train\nnames: [cat, dog]\n")
    steps = "resize --size 40x20 --then transpose --mode flip-h"
    loader = Loader(tmp_path / "data.yaml", steps, batch_size=3, device=device)
    (batch,) = loader
    assert loader.classes == ["cat", "dog"]
    wanted = [[0, 1, 25, 5, 35, 15], [0, 0, 0, 0, 40, 10], [2, 0, 0, 10, 10, 20]]
    assert batch.boxes.tolist() == wanted


def test_masks_take_the_same_random_steps(
    tmp_path: Path, rng: np.random.Generator, device: str
) -> None:
    for folder in ("images", "masks"):
        (tmp_path / folder).mkdir()
    for index in range(6):
        classes = rng.integers(0, 20, (30, 40), np.uint8)
        Image.fromarray(classes).save(tmp_path / "masks" / f"{index}.png")
        Image.fromarray(classes * 10).save(tmp_path / "images" / f"{index}.png")
    steps = f"crop --random 16x12 --masks '{tmp_path}/masks'"
    steps += " --then transpose --mode flip-h --chance 0.5"
    (batch,) = Loader(tmp_path / "images", steps, batch_size=6, shuffle=True, device=device)
    assert batch.masks.shape == (6, 12, 16)
    np.testing.assert_array_equal(on_host(batch.masks) * 10, on_host(batch.images)[..., 1])


def test_a_slides_patches_equal_openslides(tool, data: Path, device: str) -> None:
    openslide = pytest.importorskip("openslide")
    path, words = data / "tiff/CMU-1-Small-Region.svs", "--grid 224x224 --edge drop --tissue 0.25"
    slide, corners = openslide.OpenSlide(path), []
    for batch in Loader(path, f"crop {words}", batch_size=16, device=device):
        for patch, corner in zip(on_host(batch.images), batch.origins.tolist(), strict=True):
            theirs = slide.read_region(corner, 0, (224, 224)).convert("RGB")
            np.testing.assert_array_equal(patch, theirs)
            corners.append(corner)
    plan = json.loads(
        tool.run("crop", path, *words.split(), "--dry-run", "--json", "-o", "o/").stdout
    )
    assert sorted(corners) == sorted([one["x"], one["y"]] for one in plan["outputs"])
    assert len(corners) > 16


@pytest.fixture
def damaged(pictures: str, tmp_path: Path) -> tuple[Path, list[Path]]:
    """This is a copy of the pictures, and the three of its files that are spoilt."""
    files = files_in(shutil.copytree(pictures, tmp_path / "set"))
    png = next(file for file in files[10:] if file.suffix == ".png")
    files[4].write_text("This is no picture.")
    png.write_bytes(png.read_bytes()[:-400])
    files[-1].write_bytes(b"")
    return tmp_path / "set", [files[4], png, files[-1]]


def test_a_bad_file_raises_after_the_batches_before_it(damaged: Any, device: str) -> None:
    folder, bad = damaged
    batches = iter(Loader(folder, FIXED, batch_size=2, device=device))
    assert order([next(batches), next(batches)]) == [0, 1, 2, 3]
    with pytest.raises(ncvtool.Error) as caught:
        next(batches)
    assert caught.value.file == str(bad[0]) and str(caught.value).startswith(f"{bad[0]}: ")


def test_skipping_keeps_batches_full_and_lists_each_failure_once(damaged: Any, device: str) -> None:
    folder, bad = damaged
    loader = Loader(folder, FIXED, batch_size=6, errors="skip", device=device)
    for _ in range(2):
        batches = list(loader)
        assert [len(batch) for batch in batches] == [6, 6, 6, 2]
        assert_images(batches, [file for file in files_in(folder) if file not in bad])
        assert [failure.file for failure in loader.failures] == list(map(str, bad))


def test_skipping_lists_each_failure_of_bytes(pictures: str) -> None:
    good = files_in(pictures)[0].read_bytes()
    loader = Loader([b"bad", good, b"worse", good], batch_size=2, errors="skip")
    for _ in range(2):
        assert order(loader) == [1, 3] and len(loader.failures) == 2


def test_unlike_sizes_say_what_to_add(pictures: str, device: str) -> None:
    with pytest.raises(ncvtool.Error, match=r"\d+x\d+.*(resize|crop)"):
        list(Loader(pictures, batch_size=4, device=device))


def test_too_little_memory_names_the_limit(tmp_path: Path, device: str) -> None:
    Image.new("RGB", (2000, 2000)).save(tmp_path / "large.png")
    with pytest.raises(ncvtool.Error, match="max.memory"):
        list(Loader(tmp_path, "transpose", device=device, max_memory="100K"))
    assert len(list(Loader(tmp_path, "transpose", device=device, max_memory="0.5GiB"))) == 1


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"steps": "resise --fit 4"}, "resize"),
        ({"steps": "resize --fti 4"}, "--fit"),
        ({"steps": "resize --fit 4 -o out/"}, "-o"),
        ({"steps": "info"}, "info"),
        ({"steps": ["resize"]}, "steps takes a string"),
        ({"device": "tpu"}, "gpu:N"),
        ({"batch_size": 0}, "batch_size takes a whole number from 1"),
        ({"batch_size": 2.5}, "batch_size"),
        ({"channels": 2}, "1, 3 or 4"),
        ({"dtype": "int8"}, "'bfloat16' or 'float32'"),
        ({"layout": "HWC"}, "'NHWC' or 'NCHW'"),
        ({"mean": 0.5}, "add dtype="),
        ({"dtype": "float32", "mean": (1, 2)}, "each of the 3 channels"),
        ({"dtype": "float32", "std": 0}, "std"),
        ({"shard": (2, 2)}, "rank takes a whole number from 0 to 1"),
        ({"shard": "0/2"}, r"\(rank, world\)"),
        ({"errors": "ignore"}, "'raise' or 'skip'"),
        ({"max_memory": "lots"}, "512M"),
        ({"inputs": []}, "no inputs"),
        ({"device": "cuda:x"}, "^device takes"),
        ({"dtype": np.uint8, "mean": 0.5}, "add dtype="),
        ({"inputs": b"bytes"}, "iterable"),
    ],
)
def test_wrong_usage_is_refused_at_once(pictures: str, arguments: Any, message: str) -> None:
    with pytest.raises(ncvtool.UsageError, match=message):
        Loader(**{"inputs": pictures, **arguments})


@pytest.mark.parametrize(
    "item, message",
    [
        (("a.jpg", 3), r"not \(str, int\); .*batch.indices"),
        (io.BytesIO(b"a"), r"read\(\)"),
        (np.zeros((2, 2, 3), np.uint8), "decoded from"),
        (Image.new("L", (2, 2)), "decoded from"),
    ],
)
def test_what_is_no_input_gets_advice(item: Any, message: str) -> None:
    with pytest.raises(ncvtool.UsageError, match=message):
        list(Loader([item]))


def test_torchs_and_numpys_names_are_understood(pictures: str) -> None:
    import torch

    for dtype in (torch.float16, np.float16, np.dtype("float16")):
        array = ncvtool.read(files_in(pictures)[0], device=torch.device("cpu"), dtype=dtype)
        assert (array.dtype, array.device) == ("float16", "cpu")
    for device in ("cuda:63", torch.device("cuda", 63)):
        with pytest.raises(ncvtool.Error, match="GPU|CUDA"):
            Loader(pictures, device=device)


def test_a_missing_or_empty_folder_is_refused(tmp_path: Path) -> None:
    for folder in (tmp_path / "missing", tmp_path):
        with pytest.raises(ncvtool.Error, match=folder.name):
            list(Loader(folder))


def test_a_gpu_that_is_not_there_is_refused(pictures: str) -> None:
    with pytest.raises(ncvtool.Error, match="GPU|CUDA"):
        Loader(pictures, device="gpu:63")
