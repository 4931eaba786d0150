"""grouprects against OpenCV, and the box readers against Python's own."""

import csv
import io
import json
import math
from collections import defaultdict

import cv2
import numpy as np
import pytest


def table(tool, *arguments):
    return list(csv.DictReader(io.StringIO(tool.run("grouprects", *arguments).stdout)))


def box_of(row):
    return [int(row[key]) for key in "xywh"]


def seeded_case(rng):
    """Loose and tight clusters, chains, boxes inside others, twins and empty boxes."""
    boxes = []
    field = rng.choice([30, 200, 1500])
    for _ in range(rng.integers(1, 25)):
        box = [*rng.integers(-field, field, 2), *rng.integers(0, rng.choice([6, 60, 400]), 2)]
        stray = 1 + int(rng.choice([0, 0.05, 0.2, 0.5]) * (box[2] + box[3]) / 2)
        members = rng.choice([1, 2, 3, 4, 5, 9, 60])
        boxes += (box + rng.integers(0, stray, (members, 4))).tolist()
    return rng.permutation(boxes).tolist()


def opencv_groups(boxes, min_neighbors, eps):
    groups, weights = cv2.groupRectangles(boxes, min_neighbors, eps)
    return np.column_stack([np.reshape(groups, (-1, 4)), np.ravel(weights)]).tolist()


@pytest.mark.parametrize(
    ("min_neighbors", "eps"),
    [(1, 0.2), (2, 0.2), (3, 0.2), (0, 0.2), (1, 0), (1, 0.05), (1, 0.5), (2, 1.5), (4, 0.3)],
)
def test_groups_equal_opencv(tool, rng, min_neighbors, eps):
    """112 cases for each of nine settings: two interleaved classes in each of 56 images."""
    cases, rows = defaultdict(list), ["file,class,x,y,w,h"]
    for image in range(56):
        waiting = {label: seeded_case(rng) for label in "ab"}
        for label in rng.permutation(["a"] * len(waiting["a"]) + ["b"] * len(waiting["b"])):
            cases[f"{image}.png", label].append(box := waiting[label].pop())
            rows.append(",".join(map(str, [f"{image}.png", label, *box])))
    (tool.folder / "boxes.csv").write_text("\n".join(rows))

    groups = defaultdict(list)
    for row in table(tool, "boxes.csv", "--min-neighbors", min_neighbors, "--eps", eps):
        groups[row["file"], row["class"]].append([*box_of(row), int(row["members"])])
    assert sum(map(len, groups.values())) > len(cases) / 2
    for key, boxes in cases.items():
        assert groups[key] == opencv_groups(boxes, min_neighbors, eps), key


def test_a_crowd_groups_as_in_opencv(tool, rng):
    boxes = np.hstack([rng.integers(0, 500, (6000, 2)), rng.integers(10, 70, (6000, 2))]).tolist()
    (tool.folder / "boxes.txt").write_text("".join(f"{x} {y} {w} {h}\n" for x, y, w, h in boxes))
    groups = [[*box_of(row), int(row["members"])] for row in table(tool, "boxes.txt")]
    assert len(groups) > 100
    assert groups == opencv_groups(boxes, 1, 0.2)


def pixels(left, top, right, bottom):
    left, top, right, bottom = (math.floor(edge + 0.5) for edge in (left, top, right, bottom))
    return [left, top, right - left, bottom - top]


@pytest.mark.parametrize("name", ["coco_instances.json", "coco_dets.json"])
def test_coco_reads_as_in_python(tool, data, name):
    path = data / "boxes/one_set_five_ways" / name
    coco = json.loads(path.read_text())
    files = {image["id"]: image["file_name"] for image in coco["images"]}
    names = {category["id"]: category["name"] for category in coco["categories"]}
    expected = []
    for annotation in coco["annotations"]:
        x, y, w, h = annotation["bbox"]
        file, label = files[annotation["image_id"]], names[annotation["category_id"]]
        expected.append((file, label, pixels(x, y, x + w, y + h), annotation.get("score", 0)))
    rows = table(tool, path, "--min-neighbors", 0)
    got = [(row["file"], row["class"], box_of(row), float(row.get("score", 0))) for row in rows]
    assert sorted(got) == sorted(expected)


@pytest.mark.parametrize(("stem", "size"), [("2007_000032", "500x281"), ("2007_000033", "500x366")])
def test_four_spellings_of_one_set_agree(tool, data, stem, size):
    folder = data / "boxes/one_set_five_ways"
    options = ["--min-neighbors", 0, "--size", size, "--names", folder / "obj.names"]
    spellings = []
    for name in (f"{stem}.xml", f"{stem}.yolo.txt", "coco_instances.json", "openimages.csv"):
        rows = table(tool, folder / name, *options)
        rows = [row for row in rows if row.get("file", stem).startswith(stem)]
        spellings.append(sorted((row["class"], box_of(row)) for row in rows))
    labels = [[label for label, _ in spelling] for spelling in spellings]
    assert len(labels[0]) >= 3
    assert labels == [labels[0]] * 4
    edges = [[(x, y, x + w, y + h) for _, (x, y, w, h) in spelling] for spelling in spellings]
    assert np.ptp(edges, axis=0).max() <= 1
