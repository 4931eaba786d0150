"""Ultralytics' own loader reads every kind of YOLO set that ncvtool writes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as masks

from tests.crosscheck.conftest import ROOT, Tool

SIZE = np.array([200, 100])
# The left half of the picture, mirrored, is the second tile of the mirrored picture.
TILES = "transpose {} --mode flip-h --then crop --grid 100x100"
POSE = [0.45, 0.5, 0.5, 0.8]
# A box of 120x20 about (100, 50), turned by 30 degrees.
TURNED = cv2.boxPoints(((100, 50), (120, 20), 30)) / SIZE


def ring_with_island():
    picture = np.zeros(SIZE[::-1], np.uint8)
    cv2.circle(picture, (60, 50), 40, 1, -1)
    cv2.circle(picture, (60, 50), 15, 0, -1)
    cv2.circle(picture, (130, 40), 20, 1, -1)
    return picture


def row(*values):
    return " ".join(f"{value:.6f}".rstrip("0").rstrip(".") for value in values) + "\n"


def write_set(folder, rows, more=""):
    for split in ("train", "val"):
        for kind in ("images", "labels"):
            (folder / kind / split).mkdir(parents=True)
        for name in ("a", "empty"):
            Image.new("RGB", tuple(SIZE)).save(folder / "images" / split / f"{name}.png")
        (folder / "labels" / split / "a.txt").write_text(rows)
    (folder / "data.yaml").write_text(
        "base: &base {names: [cat, dog]}\n<<: *base\n"
        f"train: images/train\nval: images/val\n{more}"
    )


def write_coco(path, annotations):
    content = {
        "images": [{"id": 1, "file_name": "a.png", "width": 200, "height": 100}],
        "categories": [{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}],
        "annotations": [
            {"id": i + 1, "image_id": 1, "category_id": 2, **one}
            for i, one in enumerate(annotations)
        ],
    }
    path.write_text(json.dumps(content))


def export_sets(tool):
    """Yields the name and the task of each set that has been written."""
    for name, task, rows, more in [
        ("boxes", "detect", row(1, 0.5, 0.5, 0.4, 0.2, 0.9) + row(0, 0.98, 0.1, 0.2, 0.2, 0.8), ""),
        (
            "polygons",
            "segment",
            row(1, 0.1, 0.1, 0.9, 0.1, 0.9, 0.3, 0.2, 0.3, 0.2, 0.9, 0.1, 0.9)
            + row(0, 0.3, 0.7, 0.1, 0.2),
            "",
        ),
        (
            "pose3",
            "pose",
            row(1, *POSE, 0.25, 0.2, 2, 0.65, 0.4, 1, 0, 0, 0),
            "kpt_shape: [3, 3]\nflip_idx: [0, 2, 1]\n",
        ),
        (
            "pose2",
            "pose",
            row(1, *POSE, 0.25, 0.2, 0.65, 0.4, -1, -1),
            "kpt_shape: [3, 2]\nflip_idx: [0, 2, 1]\n",
        ),
        ("oriented", "obb", row(1, *TURNED.ravel()), ""),
    ]:
        write_set(tool.folder / "in" / name, rows, more)
        tool.run(*TILES.format(f"in/{name}/data.yaml").split(), "-o", f"{name}/")
        yield name, task
        tool.run("resize", f"in/{name}/data.yaml", "--letterbox", 64, "-o", f"small_{name}/")
        yield f"small_{name}", task

    mask = masks.encode(np.asfortranarray(ring_with_island()))
    mask["counts"] = mask["counts"].decode()
    write_coco(
        tool.folder / "coco.json",
        [
            {"bbox": masks.toBbox(mask).tolist(), "segmentation": mask},
            {"bbox": [0, 0, 200, 100], "iscrowd": 1},
            {"bbox": [190, 80, 30, 30], "category_id": 1},
            {"bbox": [300, 0, 10, 10]},
        ],
    )
    picture = "in/boxes/images/train/a.png"
    for name, command in [
        ("resized", f"resize {picture} --scale 1 --rects coco.json -o IMAGES --rects-out LABELS"),
        ("grouped", f"grouprects coco.json --images {picture} --nms 1 -o LABELS"),
        ("converted", "convertrects coco.json -o LABELS"),
    ]:
        tool.run("convert", picture, "-o", f"{name}/images/")
        command = command.replace("IMAGES", f"{name}/images/").replace("LABELS", f"{name}/labels/")
        tool.run(*command.split())
        (tool.folder / name / "data.yaml").write_text("train: images\nval: images\nnc: 2\n")
        yield name, "segment"


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    """What Ultralytics read from each set. One process reads all, since it is slow to start."""
    folder = tmp_path_factory.mktemp("sets")
    tasks = dict(export_sets(Tool(folder)))
    # Ultralytics would try to download this font.
    (folder / "Ultralytics").mkdir()
    (folder / "Ultralytics" / "Arial.ttf").touch()
    quiet = {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "0", "YOLO_VERBOSE": "0"}
    done = subprocess.run(
        ["unshare", "-rn", sys.executable, ROOT / "tests/tools/load_with_ultralytics.py"]
        + [f"{task}={folder / name / 'data.yaml'}" for name, task in tasks.items()],
        env={**os.environ, **quiet, "YOLO_CONFIG_DIR": str(folder)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    sets = json.loads(done.stdout.splitlines()[-1])
    return {name: {**one, "folder": folder / name} for name, one in zip(tasks, sets, strict=True)}


def labels_of(one_set, image):
    return one_set["images"][str(one_set["folder"] / "images" / image)]


def assert_near(got, expected):
    np.testing.assert_allclose(got, expected, atol=3e-4)


def test_no_image_and_no_row_is_dropped(loaded):
    for one in loaded.values():
        images = sorted(map(str, one["folder"].rglob("*.png")))
        assert sorted(one["images"]) == images
        for image in images:
            rows = Path(image.replace("/images/", "/labels/")).with_suffix(".txt").read_text()
            assert len(one["images"][image]["classes"]) == len(rows.splitlines())
    assert loaded["pose2"]["names"] == ["cat", "dog"]
    assert loaded["pose2"]["flip_idx"] == [0, 2, 1]


def test_boxes(loaded):
    tile = labels_of(loaded["boxes"], "train/a_0_0.png")
    assert tile["classes"] == [1, 0]
    assert_near(tile["boxes"], [[0.8, 0.5, 0.4, 0.2], [0.12, 0.1, 0.24, 0.2]])
    small = labels_of(loaded["small_boxes"], "val/a.png")
    assert_near(small["boxes"], [[0.5, 0.5, 0.4, 0.1], [0.94, 0.3, 0.12, 0.1]])


def test_polygons(loaded):
    assert_near(labels_of(loaded["polygons"], "val/a_0_0.png")["boxes"], [[0.6, 0.2, 0.8, 0.2]])
    tile = labels_of(loaded["polygons"], "val/a_100_0.png")
    assert tile["classes"] == [1, 0]
    assert_near([cv2.contourArea(np.float32(one)) for one in tile["segments"]], [0.28, 0.04])


@pytest.mark.parametrize("name, visibility", [("pose3", 2), ("pose2", 1)])
def test_poses(loaded, name, visibility):
    def labelled(one_set, image):
        (keypoints,) = labels_of(loaded[one_set], image)["keypoints"]
        return [point if point[2] else [0, 0, 0] for point in keypoints]

    assert_near(labelled(name, "train/a_0_0.png"), [[0, 0, 0], [0, 0, 0], [0.7, 0.4, 1]])
    assert_near(labelled(name, "train/a_100_0.png"), [[0.5, 0.2, visibility], [0, 0, 0], [0, 0, 0]])
    assert_near(
        labelled(f"small_{name}", "val/a.png"),
        [[0.25, 0.35, visibility], [0.65, 0.45, 1], [0, 0, 0]],
    )


@pytest.mark.parametrize(
    "name, image, scale, length, degrees",
    [
        ("small_oriented", "val/a.png", 0.32, 120, 30),
        # The cut through the centre leaves half the length, and 10 tan 30 more on one side.
        ("oriented", "val/a_0_0.png", 0.64, 65.77, 150),
        ("oriented", "val/a_100_0.png", 0.64, 65.77, 150),
    ],
)
def test_oriented_boxes_keep_their_angle_and_width(loaded, name, image, scale, length, degrees):
    labels = labels_of(loaded[name], image)
    assert np.shape(labels["segments"]) == (1, 4, 2)
    ((_, _, width, height, angle),) = labels["trained"]
    sides = np.sort([width, height]) * 64 / scale
    np.testing.assert_allclose(sides, [20, length], atol=0.2)
    assert (np.degrees(angle) + 90 * (height > width)) % 180 == pytest.approx(degrees, abs=0.2)


@pytest.mark.parametrize("name", ["resized", "grouped", "converted"])
def test_masks_are_traced_and_crowds_left_out(loaded, name):
    labels = labels_of(loaded[name], "a.png")
    assert labels["classes"] == [1, 0]
    assert_near(labels["boxes"], [[0.4275, 0.505, 0.655, 0.81], [0.975, 0.9, 0.05, 0.2]])
    # This is how Ultralytics fills a polygon.
    corners = (np.array(labels["segments"][0]) * SIZE).astype(np.int32)
    filled, mask = cv2.fillPoly(np.zeros(SIZE[::-1], np.uint8), [corners], 1), ring_with_island()
    assert (filled & mask).sum() / (filled | mask).sum() > 0.93
