"""AP, overlaps and the numbering of classes, against pycocotools and OpenCV."""

import copy
import csv
import json
from collections import Counter

import cv2
import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as masks
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")

WIDTH, HEIGHT = 90, 70
COCO_IDS = [i for i in range(1, 91) if i not in (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)]


def save_json(tool, name, content):
    (tool.folder / name).write_text(json.dumps(content))
    return name


def summary_of(tool, *arguments):
    tool.run("drawrects", *arguments, "--summary=summary.json")
    return json.loads((tool.folder / "summary.json").read_text())


def judged(tool, truth, results, *options):
    paths = save_json(tool, "truth.json", truth), save_json(tool, "results.json", results)
    return summary_of(tool, paths[0], "--against", paths[1], *options)


def as_coco(truth):
    """COCOeval mistakes a match with the annotation 0 for none, so the ids count from 1."""
    coco = COCO()
    coco.dataset = {"info": {}, **copy.deepcopy(truth)}
    for number, one in enumerate(coco.dataset["annotations"], 1):
        one["id"] = number
    coco.createIndex()
    return coco


def ap_by_cocoeval(truth, results, kind):
    coco = as_coco(truth)
    judge = COCOeval(coco, coco.loadRes(copy.deepcopy(results)), kind)
    judge.params.areaRng, judge.params.maxDets = [[0, 1e10]], [100]
    judge.evaluate()
    judge.accumulate()
    precision = judge.eval["precision"][..., 0, 0]
    (known,) = np.nonzero(precision[0, 0] >= 0)
    parts = {coco.cats[judge.params.catIds[k]]["name"]: precision[..., k] for k in known}
    parts[None] = precision[..., known]
    return {name: [part.mean(), part[0].mean(), part[5].mean()] for name, part in parts.items()}


def assert_ap_is_cocoevals(summary, truth, results, kind):
    expected = ap_by_cocoeval(truth, results, kind)
    assert 0.01 < expected[None][0] < 0.99
    assert summary["overlap"] == {"bbox": "boxes", "segm": "masks"}[kind]
    rows = [row for row in (summary, *summary["classes"]) if row["ap"] is not None]
    assert {row.get("name"): [row["ap"], row["ap50"], row["ap75"]] for row in rows} == {
        name: pytest.approx(figures, abs=1e-9) for name, figures in expected.items()
    }


def encoded(pixels):
    runs = masks.encode(np.asfortranarray(pixels))
    return {**runs, "counts": runs["counts"].decode()}


def empty_set(images, ids):
    """The ids are in another order than the names, and COCOeval settles ties by the ids."""
    return {
        "images": [
            {"id": 1000 - 7 * i, "file_name": f"{i}x.png", "width": WIDTH, "height": HEIGHT}
            for i in range(images)
        ],
        "categories": [{"id": i, "name": f"class {i}"} for i in ids],
        "annotations": [],
    }


def seeded_set(rng, images, objects, ids=(1, 2, 5), spread=30):
    """Some polygons leave the image, have two parts, or cross themselves."""
    truth = empty_set(images, ids)
    for _ in range(objects):
        x, y, w, h = box = [*(2 * rng.integers(-2, spread, 2)), *(2 * rng.integers(4, 16, 2))]
        parts = []
        for _ in range(rng.choice([1, 1, 2])):
            angles = rng.uniform(0, 2 * np.pi, rng.integers(5, 12))
            angles = np.sort(angles) if rng.random() < 0.9 else angles
            corners = [x + w / 2 * (1 + np.cos(angles)), y + h / 2 * (1 + np.sin(angles))]
            parts.append(np.round(np.transpose(corners), rng.integers(3)).ravel().tolist())
        truth["annotations"].append(
            {
                "image_id": truth["images"][rng.integers(images)]["id"],
                "category_id": int(rng.choice(ids)),
                "bbox": [int(value) for value in box],
                "segmentation": parts,
                "area": 1,
                "iscrowd": int(rng.random() < 0.05),
            }
        )
    return truth


def guesses(rng, truth, count):
    """Objects moved by whole pixels, with few scores, so that overlaps and scores tie."""
    coco = as_coco(truth)
    objects = coco.dataset["annotations"]
    pixels = [masks.decode(coco.annToRLE(one)) for one in objects]
    results = []
    for index in rng.integers(len(objects), size=count):
        one, shift = objects[index], rng.integers(-2, 3, 2)
        named = one if rng.random() < 0.85 else objects[rng.integers(len(objects))]
        is_empty = rng.random() < 0.03
        results.append(
            {
                "image_id": one["image_id"],
                "category_id": named["category_id"],
                "bbox": [*(one["bbox"][:2] + shift).tolist(), *one["bbox"][2:]],
                "segmentation": encoded(np.roll(pixels[index], shift, (1, 0)) * (not is_empty)),
                "score": int(rng.integers(1, 9)) / 8,
            }
        )
    return results


def without(key, results):
    return [{name: value for name, value in one.items() if name != key} for one in results]


def assert_boxes_and_masks(tool, truth, results):
    boxes_only, masks_only = without("segmentation", results), without("bbox", results)
    assert_ap_is_cocoevals(judged(tool, truth, results), truth, results, "segm")
    assert_ap_is_cocoevals(judged(tool, truth, masks_only), truth, masks_only, "segm")
    assert_ap_is_cocoevals(judged(tool, truth, results, "--overlap=boxes"), truth, results, "bbox")
    assert_ap_is_cocoevals(judged(tool, truth, boxes_only), truth, boxes_only, "bbox")


@pytest.mark.parametrize("images, objects, predictions", [(30, 200, 500), (2, 300, 900)])
def test_ap_of_seeded_sets(tool, rng, images, objects, predictions):
    truth = seeded_set(rng, images, objects)
    results = guesses(rng, truth, predictions)
    most = max(Counter((one["image_id"], one["category_id"]) for one in results).values())
    assert (most > 100) == (images == 2)
    assert_boxes_and_masks(tool, truth, results)


@pytest.mark.parametrize(
    "name",
    [
        "coco_polygons/annotations.json",
        "coco_rle/panoptic_coco_detection_format.json",
        "coco_keypoints/test_coco.json",
        "labelme/polygon_as_coco.json",
    ],
)
def test_ap_of_real_shapes(tool, rng, data, name):
    truth = json.loads((data / "shapes" / name).read_text())
    assert_boxes_and_masks(tool, truth, guesses(rng, truth, 100))


def test_ap_of_real_detections(tool, data):
    paths = [
        data / "boxes/one_set_five_ways" / f"coco_{name}.json" for name in ("instances", "dets")
    ]
    truth, found = (json.loads(path.read_text()) for path in paths)
    # The detections are a whole data set with ids of its own, which COCOeval cannot take.
    images = {one["file_name"]: one["id"] for one in truth["images"]}
    classes = {one["name"]: one["id"] for one in truth["categories"]}
    own = as_coco(found)
    results = [
        {
            "image_id": images[own.imgs[one["image_id"]]["file_name"]],
            "category_id": classes[own.cats[one["category_id"]]["name"]],
            "bbox": one["bbox"],
            "score": one["score"],
        }
        for one in found["annotations"]
    ]
    assert_ap_is_cocoevals(
        summary_of(tool, paths[0], "--against", paths[1]), truth, results, "bbox"
    )


def test_polygons_cover_the_pixels_that_pycocotools_gives_them(tool, rng):
    truth = seeded_set(rng, 1, 3000)
    coco = as_coco(truth)
    results = [
        {**one, "segmentation": encoded(pixels), "score": 1}
        for one in truth["annotations"]
        if (pixels := masks.decode(coco.annToRLE(one))).any() and not one["iscrowd"]
    ]
    summary = judged(tool, truth, results, "--iou=1")
    assert (summary["found"], summary["false"]) == (len(results), 0)


@pytest.mark.parametrize("kind", ["bbox", "segm"])
@pytest.mark.parametrize("spread", [1, 30])
def test_confusions_and_verdicts_among_many(tool, rng, kind, spread):
    truth = seeded_set(rng, 1, 450, spread=spread)
    objects = [{**one, "iscrowd": 0} for one in truth["annotations"]]
    objects = truth["annotations"] = objects + objects[:50]
    results, coco = guesses(rng, truth, 600), as_coco(truth)
    shapes = [
        [coco.annToRLE(one) if kind == "segm" else one["bbox"] for one in side]
        for side in (results, objects)
    ]
    overlaps = masks.iou(*shapes, [0] * len(objects))
    free = set(range(len(objects)))
    unmatched = sorted(range(len(results)), key=lambda i: -results[i]["score"])
    expected = Counter()
    for needs_class in (True, False):
        for i in list(unmatched):
            own = results[i]["category_id"]
            allowed = [k for k in free if objects[k]["category_id"] == own or not needs_class]
            overlap, best = max(((overlaps[i, k], k) for k in allowed), default=(0, 0))
            if overlap >= 0.5:
                expected[f"class {objects[best]['category_id']}", f"class {own}"] += 1
                free.remove(best)
                unmatched.remove(i)
    expected.update((f"class {objects[k]['category_id']}", None) for k in free)
    expected.update((None, f"class {results[i]['category_id']}") for i in unmatched)
    assert expected["class 1", "class 2"]
    summary = judged(tool, truth, results, "--overlap", "shapes" if kind == "segm" else "boxes")
    cells = {(cell["truth"], cell["predicted"]): cell["count"] for cell in summary["confusion"]}
    assert cells == expected


@pytest.mark.parametrize("spread", [1, 30])
def test_nms_on_masks(tool, rng, spread):
    results = guesses(rng, seeded_set(rng, 1, 200, ids=[1], spread=spread), 400)
    results = [{**one, "score": (400 - i) / 512} for i, one in enumerate(results)]
    runs = [one["segmentation"] for one in results]
    overlaps, kept = masks.iou(runs, runs, [0] * 400), []
    for i in range(400):
        if not (overlaps[i, kept] > 0.4321).any():
            kept.append(i)
    done = tool.run("grouprects", save_json(tool, "results.json", results), "--nms=0.4321")
    scores = [float(row["score"]) for row in csv.DictReader(done.stdout.splitlines())]
    assert scores == pytest.approx([results[i]["score"] for i in kept], abs=1e-4)


def write_yolo_set(tool, rows_by_image, names):
    for folder in ("images", "labels"):
        (tool.folder / folder).mkdir()
    for stem, rows in rows_by_image.items():
        Image.new("L", (WIDTH, HEIGHT)).save(tool.folder / f"images/{stem}.png")
        write_rows(tool.folder / f"labels/{stem}.txt", rows)
    (tool.folder / "data.yaml").write_text(f"val: images\nnames: {json.dumps(names)}\n")


def write_rows(path, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(" ".join(f"{value:g}" for value in row) + "\n" for row in rows))


@pytest.mark.parametrize("iou", [0.2, 0.4, 0.6])
def test_oriented_boxes_overlap_as_in_opencv(tool, rng, iou):
    """The predictions are in both forms that Ultralytics writes."""
    pairs = [
        [(rng.uniform(33, 37, 2), rng.uniform(5, 35, 2), rng.uniform(0, 180)) for _ in range(2)]
        for _ in range(150)
    ]
    corners = np.array([[cv2.boxPoints(box) for box in pair] for pair in pairs], float)
    corners[::2] = corners[::2, :, ::-1].copy()
    fractions = (corners / [WIDTH, HEIGHT]).reshape(-1, 2, 8)
    write_yolo_set(tool, {i: [[0, *one]] for i, (one, _) in enumerate(fractions)}, ["ship"])
    results, expected = [], {}
    for i, pair in enumerate(pairs):
        write_rows(tool.folder / f"found/{i}.txt", [[0, *fractions[i, 1], 0.9]])
        poly = corners[i, 1].ravel().round(3).tolist()
        results.append(
            {"image_id": i, "file_name": f"{i}.png", "category_id": 1, "score": 0.9, "poly": poly}
        )
        shared, _ = cv2.intersectConvexConvex(*np.float32(corners[i]))
        expected[f"{i}.png"] = int(shared / (sum(box[1].prod() for box in pair) - shared) >= iou)
    assert set(expected.values()) == {0, 1}
    for predictions in ("found", save_json(tool, "predictions.json", results)):
        options = "--against", predictions, "--iou", iou, "--no-pictures", "--json"
        lines = map(json.loads, tool.run("drawrects", "data.yaml", *options).stdout.splitlines())
        assert {line["input"].rpartition("/")[2]: line["found"] for line in lines} == expected


def yolo_rows(truth, boxes):
    rows = {image["id"]: [] for image in truth["images"]}
    for one in boxes:
        x, y, w, h = one["bbox"]
        box = [(x + w / 2) / WIDTH, (y + h / 2) / HEIGHT, w / WIDTH, h / HEIGHT]
        score = [one["score"]] if "score" in one else []
        rows[one["image_id"]].append([COCO_IDS.index(one["category_id"]), *box, *score])
    return {image["file_name"].removesuffix(".png"): rows[image["id"]] for image in truth["images"]}


@pytest.mark.parametrize("used", [COCO_IDS, COCO_IDS[3:40]], ids=["all", "some"])
def test_ultralytics_numberings(tool, rng, used):
    """Its labels count from 0, and its predictions.json from 1 or by COCO's ids."""
    truth = empty_set(60, COCO_IDS)
    for _ in range(400):
        image, box = truth["images"][rng.integers(60)], rng.uniform(5, 33, 4).tolist()
        named = {"image_id": image["id"], "category_id": int(rng.choice(used)), "bbox": box}
        truth["annotations"].append({**named, "area": 1, "iscrowd": 0})
    results = [
        {**one, "bbox": (one["bbox"] + rng.uniform(-2, 2, 4)).tolist(), "score": (i + 1) / 512}
        for i, one in enumerate(truth["annotations"])
    ]
    write_yolo_set(tool, yolo_rows(truth, truth["annotations"]), [f"class {i}" for i in COCO_IDS])
    for stem, rows in yolo_rows(truth, results).items():
        write_rows(tool.folder / f"found/{stem}.txt", rows)
    files = {image["id"]: image["file_name"] for image in truth["images"]}
    for name, ids in (("from_1.json", range(1, 81)), ("coco_ids.json", COCO_IDS)):
        renamed = [
            {
                **one,
                "image_id": files[one["image_id"]].removesuffix(".png"),
                "file_name": files[one["image_id"]],
                "category_id": ids[COCO_IDS.index(one["category_id"])],
            }
            for one in results
        ]
        save_json(tool, name, renamed)
    expected = ap_by_cocoeval(truth, results, "bbox")[None][0]
    for source in ("data.yaml", save_json(tool, "truth.json", truth)):
        for predictions in ("found", "from_1.json", "coco_ids.json"):
            summary = summary_of(tool, source, "--against", predictions, "--no-pictures")
            assert summary["ap"] == pytest.approx(expected, abs=5e-4), (source, predictions)


def test_summary_is_the_same_on_any_threads_and_with_pictures(tool, rng):
    truth = seeded_set(rng, 60, 400)
    judged(tool, truth, guesses(rng, truth, 900), "--jobs=1")
    alone = (tool.folder / "summary.json").read_bytes()
    images = [tool.folder / image["file_name"] for image in truth["images"]]
    for path in images:
        Image.new("L", (WIDTH, HEIGHT)).save(path)
    summary_of(tool, *images, "truth.json", "--against=results.json", "--jobs=7", "-o", "out/")
    assert (tool.folder / "summary.json").read_bytes() == alone
