"""What COCO keeps on its way through ncvtool, against Python's json and pycocotools."""

import contextlib
import io
import json
import math
import random

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as masks
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

REAL_FILES = [
    "boxes/coco_results/fakebbox100_results.json",
    "boxes/one_set_five_ways/coco_dets.json",
    "boxes/one_set_five_ways/coco_instances.json",
    "shapes/coco_keypoints/test_coco.json",
    "shapes/coco_polygons/annotations.json",
    "shapes/coco_rle/panoptic_coco_detection_format.json",
    "shapes/labelme/polygon_as_coco.json",
]


def spelled(text):
    """Members keep their order, and numbers their spelling."""
    return json.loads(text, object_pairs_hook=list, parse_float=str, parse_constant=str)


def save(tool, name, content, **options):
    (tool.folder / name).write_text(json.dumps(content, **options))
    return name


def load(tool, name):
    return json.loads((tool.folder / name).read_text())


@pytest.mark.parametrize("name", REAL_FILES)
def test_real_files_are_equal_field_for_field(tool, data, name):
    tool.run("convertrects", data / name, "-o", "out.json")
    assert spelled((tool.folder / "out.json").read_text()) == spelled((data / name).read_text())


def any_value(rng, depth=0):
    if depth < 3 and rng.random() < 0.3:
        items = [any_value(rng, depth + 1) for _ in range(rng.randrange(3))]
        keys = rng.sample(["id", "bbox", "image_id", "images", 'a"b', "é"], len(items))
        return rng.choice([items, dict(zip(keys, items, strict=True))])
    numbers = [rng.random(), -1e-30, 2**70, math.nan, -math.inf]
    return rng.choice([*numbers, None, True, "", '}, {"id": 1', "\\", "é\n\U0001f600"])


def with_unknown_fields(rng, record):
    members = [*record.items(), *((f"x{i}", any_value(rng)) for i in range(rng.randrange(3)))]
    return dict(rng.sample(members, len(members)))


def compressed(bitmap):
    encoded = masks.encode(np.asfortranarray(bitmap.astype(np.uint8)))
    return {"size": encoded["size"], "counts": encoded["counts"].decode()}


def any_set(rng, count):
    spell = rng.choice([int, str, "{:06}".format, lambda number: 2**60 + number])
    ids = [spell(number) for number in rng.sample(range(10**5), 30)]
    shapes = [
        {},
        {"segmentation": []},
        {"segmentation": [[rng.uniform(0, 30) for _ in range(8)]], "area": 1 / 3},
        {"segmentation": compressed(np.eye(30, 40))},
        {"segmentation": {"counts": [5, 7, 1188], "size": [30, 40]}, "iscrowd": 1},
        {"keypoints": [1.125, 2, 2, 7, 7, 0], "num_keypoints": 1},
        {"attributes": {"rotation": 12.3456789}},
    ]
    annotations = [
        {
            "id": spell(number),
            "image_id": rng.choice(ids[:25]),
            "category_id": rng.choice(ids[:3]),
            "bbox": [rng.uniform(0, 30) for _ in range(4)],
            **rng.choice(shapes),
        }
        for number in rng.sample(range(10**5), count)
    ]
    sections = {
        "images": [{"id": i, "file_name": f"é {i}.png", "width": 40, "height": 30} for i in ids],
        "annotations": [*annotations, {"image_id": ids[0], "caption": "no box"}],
        "categories": [{"id": i, "name": rng.choice("ab")} for i in ids[:5]],
    }
    return with_unknown_fields(
        rng,
        {key: [with_unknown_fields(rng, one) for one in all_] for key, all_ in sections.items()},
    )


# The largest are mapped, and parsed in several stretches.
@pytest.mark.parametrize(("seed", "count"), list(enumerate([40] * 10 + [9000] * 2)))
def test_unknown_fields_are_equal_field_for_field(tool, seed, count):
    rng = random.Random(seed)
    save(tool, "in.json", any_set(rng, count), indent=rng.choice([None, 1]), ensure_ascii=seed % 2)
    tool.run("convertrects", "in.json", "-o", "out.json")
    before, after = ((tool.folder / name).read_text() for name in ("in.json", "out.json"))
    assert spelled(after) == spelled(before)


def scores(tool, truth, results, kind):
    with contextlib.redirect_stdout(io.StringIO()):
        coco = COCO(tool.folder / truth)
        evaluation = COCOeval(coco, coco.loadRes(load(tool, results)), kind)
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return evaluation.stats


def any_object(rng, image, near=None):
    """An ellipse with keypoints. One that is `near` another has about its box."""
    w, h = rng.randrange(20, 60), rng.randrange(20, 60)
    box = [
        rng.randrange(5, image["width"] - w - 9),
        rng.randrange(5, image["height"] - h - 9),
        w,
        h,
    ]
    x, y, w, h = [value + rng.uniform(-4, 4) for value in near["bbox"]] if near else box
    rows, columns = np.mgrid[: image["height"], : image["width"]]
    bitmap = ((columns - x) / w - 0.5) ** 2 + ((rows - y) / h - 0.5) ** 2 < 0.25
    points = [(round(x + w * i / 17, 1), round(y + h * (i % 4) / 4, 1), 2) for i in range(17)]
    return {
        "image_id": image["id"],
        "category_id": near["category_id"] if near else rng.choice([3, 8]),
        "bbox": [round(value, 2) for value in (x, y, w, h)],
        "segmentation": compressed(bitmap),
        "keypoints": [value for point in points for value in point],
    }


@pytest.mark.parametrize(
    ("kind", "field"), [("bbox", "bbox"), ("segm", "segmentation"), ("keypoints", "keypoints")]
)
@pytest.mark.parametrize("side", [120, 240])
def test_a_letterbox_leaves_cocoevals_numbers(tool, kind, field, side):
    rng = random.Random(side)
    (tool.folder / "in").mkdir()
    images, truths, results = [], [], []
    for number, image_id in enumerate(rng.sample(range(1000), 12)):
        width, height = rng.choice([(120, 80), (90, 120)])
        image = {"id": image_id, "file_name": f"p{number}.png", "width": width, "height": height}
        Image.new("L", (width, height)).save(tool.folder / "in" / image["file_name"])
        images.append(image)
        for _ in range(rng.randrange(5)):
            truth = any_object(rng, image)
            area = int(masks.area(truth["segmentation"]))
            stated = {"area": area, "iscrowd": int(rng.random() < 0.1), "num_keypoints": 17}
            truths.append({**truth, **stated, "id": 500 - len(truths)})
            for found in (any_object(rng, image, truth), any_object(rng, image)):
                kept = {key: found[key] for key in ("image_id", "category_id", field)}
                if field == "bbox" and rng.random() < 0.4:  # Detectors' boxes overhang images.
                    x, y, w, h = kept["bbox"]
                    kept["bbox"] = [x, y, max(w, width - x + 20), max(h, height - y + 9)]
                results.append({**kept, "score": rng.random()})
    categories = [{"id": 8, "name": "a"}, {"id": 3, "name": "b"}]
    save(
        tool,
        "t.json",
        {"info": {}, "images": images, "annotations": truths, "categories": categories},
    )
    save(tool, "r.json", results)
    letterbox = ["resize", "in", f"--letterbox={side}x{side}", "-o", "out/"]
    tool.run(*letterbox, "--rects=t.json", "--rects-out=t2.json")
    tool.run(*letterbox, "--rects=r.json", "--coco-images=t.json", "--rects-out=r2.json")
    before, after = scores(tool, "t.json", "r.json", kind), scores(tool, "t2.json", "r2.json", kind)
    assert 0.05 < before[0] < 0.95
    # Enlarging takes objects from one range of areas to the next.
    compared = slice(None) if side == 120 else slice(3)
    assert after[compared] == pytest.approx(before[compared], abs=1e-9)


def corners(annotation):
    """As CVAT draws it: turned clockwise about its centre."""
    x, y, w, h = annotation["bbox"]
    turn = np.exp(1j * np.radians(annotation["attributes"]["rotation"]))
    return (
        complex(x + w / 2, y + h / 2)
        + turn * np.array([-w - h * 1j, w - h * 1j, w + h * 1j, -w + h * 1j]) / 2
    )


@pytest.mark.parametrize(
    ("command", "move"),
    [
        ("resize --scale=0.5", lambda p: p / 2),
        ("transpose --mode=flip-h", lambda p: 200 - p.conj()),
        ("transpose --mode=flip-v", lambda p: 160j + p.conj()),
        ("transpose", lambda p: 1j * p.conj()),
        ("resize --size=100x160", lambda p: p.real / 2 + 1j * p.imag),
    ],
)
def test_turned_boxes_keep_their_corners(tool, command, move):
    rng = random.Random(1)
    Image.new("L", (200, 160)).save(tool.folder / "a.png")
    boxes = [
        {
            "image_id": 1,
            "bbox": [
                rng.uniform(50, 60),
                rng.uniform(50, 60),
                rng.uniform(5, 70),
                rng.uniform(5, 40),
            ],
            "attributes": {"rotation": rng.choice([90, 180, rng.uniform(0, 360)])},
        }
        for _ in range(60)
    ]
    save(tool, "in.json", {"images": [{"id": 1, "file_name": "a.png"}], "annotations": boxes})
    tool.run(*command.split(), "a.png", "-o", "out/", "--rects=in.json", "--rects-out=out.json")
    for before, after in zip(boxes, load(tool, "out.json")["annotations"], strict=True):
        if "segmentation" in after:
            assert after["attributes"]["rotation"] == 0
            assert "--size" in command
            got = np.array(after["segmentation"][0], float).view(complex)
        else:
            got = corners(after)
        assert np.abs(move(corners(before))[:, None] - got).min(axis=1).max() < 0.06
