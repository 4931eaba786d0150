"""Reviewing a detector, against COCOeval, OpenCV's NMSBoxes and Chromium."""

import csv
import itertools
import json
from collections import Counter

import cv2
import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

VERDICTS = ("found", "false", "missed")


def save_json(tool, name, content):
    (tool.folder / name).write_text(json.dumps(content))
    return tool.folder / name


def save_images(tool, truth):
    (tool.folder / "in").mkdir()
    for image in truth["images"]:
        Image.new("L", (image["width"], image["height"])).save(
            tool.folder / "in" / image["file_name"]
        )


def seeded_set(rng, images, boxes):
    """Boxes on a coarse grid and few scores, so that overlaps and scores tie."""
    truth = {
        "info": {},
        "images": [
            {"id": 7 * i, "file_name": f"{i}x.png", "width": 90, "height": 70}
            for i in range(images)
        ],
        "categories": [{"id": i, "name": f"class {i}"} for i in (1, 2, 5)],
    }

    def any_box():
        return {
            "image_id": 7 * int(rng.integers(images)),
            "category_id": int(rng.choice([1, 2, 5])),
            "bbox": [*(4 * rng.integers(0, 8, 2)).tolist(), *(4 * rng.integers(2, 9, 2)).tolist()],
        }

    truth["annotations"] = [
        {**any_box(), "id": i + 1, "area": 1, "iscrowd": int(rng.random() < 0.05)}
        for i in range(boxes)
    ]
    return truth, [{**any_box(), "score": int(rng.integers(1, 5)) / 4} for _ in range(2 * boxes)]


def counts_by_cocoeval(truth_path, results_path, iou):
    truth = COCO(truth_path)
    truth.dataset.setdefault("info", {})
    truth.dataset["annotations"] = [
        {**one, "id": i + 1} for i, one in enumerate(truth.dataset["annotations"])
    ]
    truth.createIndex()
    judge = COCOeval(truth, truth.loadRes(str(results_path)), "bbox")
    judge.params.iouThrs, judge.params.areaRng, judge.params.maxDets = [iou], [[0, 1e10]], [10**6]
    judge.evaluate()
    counts = Counter()
    for one in filter(None, judge.evalImgs):
        matched, counted = one["dtMatches"][0] > 0, ~one["dtIgnore"][0].astype(bool)
        missed = (one["gtMatches"][0] == 0) & (one["gtIgnore"] == 0)
        for verdict, flags in zip(
            VERDICTS, (matched & counted, ~matched & counted, missed), strict=True
        ):
            counts[truth.imgs[one["image_id"]]["file_name"], verdict] += int(flags.sum())
            counts[truth.cats[one["category_id"]]["name"], verdict] += int(flags.sum())
    return +counts


def our_counts(tool, truth_path, results_path, iou):
    done = tool.run(
        "drawrects",
        "in",
        truth_path,
        "--against",
        results_path,
        "--iou",
        iou,
        "--json",
        "-o",
        "out/",
    )
    counts = Counter()
    for report, verdict in itertools.product(map(json.loads, done.stdout.splitlines()), VERDICTS):
        counts[report["input"].removeprefix("in/"), verdict] = report[verdict]
    for line in done.stderr.partition("recall  class\n")[2].splitlines()[:-1]:
        *_, found, false, missed, precision, recall, name = line.split(maxsplit=9)
        counts.update(
            {(name, one): int(n) for one, n in zip(VERDICTS, (found, false, missed), strict=True)}
        )
        for share, rest in ((precision, false), (recall, missed)):
            whole = int(found) + int(rest)
            assert share == (f"{int(found) / whole:.3f}" if whole else "-")
    return +counts


@pytest.mark.parametrize("images, boxes", [(40, 400), (1, 400)])
@pytest.mark.parametrize("iou", [0.25, 0.5, 0.75, 1])
def test_verdicts_are_cocoevals(tool, rng, images, boxes, iou):
    truth, results = seeded_set(rng, images, boxes)
    save_images(tool, truth)
    paths = save_json(tool, "truth.json", truth), save_json(tool, "results.json", results)
    assert our_counts(tool, *paths, iou) == counts_by_cocoeval(*paths, iou)


def test_verdicts_on_real_detections(tool, data):
    folder = data / "boxes/one_set_five_ways"
    paths = folder / "coco_instances.json", folder / "coco_dets.json"
    truth, found = (json.loads(path.read_text()) for path in paths)
    save_images(tool, truth)
    # The detections are a whole data set with ids of its own, which COCOeval cannot take.
    ids = {
        one.get("name") or one["file_name"]: one["id"]
        for one in truth["images"] + truth["categories"]
    }
    images = {one["id"]: ids[one["file_name"]] for one in found["images"]}
    classes = {one["id"]: ids[one["name"]] for one in found["categories"]}
    results = [
        {
            "image_id": images[one["image_id"]],
            "category_id": classes[one["category_id"]],
            "bbox": one["bbox"],
            "score": one["score"],
        }
        for one in found["annotations"]
    ]
    expected = counts_by_cocoeval(paths[0], save_json(tool, "results.json", results), 0.5)
    assert {verdict for _, verdict in expected} == set(VERDICTS)
    assert our_counts(tool, *paths, 0.5) == expected


def test_labels_do_not_hide_each_other(tool):
    (tool.folder / "truth.csv").write_text("x,y,w,h,class\n" + "150,150,6,6,I\n" * 7)
    (tool.folder / "one.csv").write_text("x,y,w,h,class\n150,150,6,6,I\n")
    (tool.folder / "none.csv").write_text("x,y,w,h,class\n")
    blank = np.full((300, 300, 3), [0, 0, 255], np.uint8)
    text_pixels = [
        (
            tool.apply("drawrects", blank, name, "--against=none.csv", "--font-size=20").max(axis=2)
            < 99
        ).sum()
        for name in ("one.csv", "truth.csv")
    ]
    assert text_pixels[1] == 7 * text_pixels[0] > 0


@pytest.mark.parametrize("iou", [0, 0.2, 0.5, 0.6, 0.9, 1])
@pytest.mark.parametrize("step", [4, 0.25])
def test_nms_keeps_what_opencv_keeps(tool, rng, iou, step):
    boxes = (
        np.column_stack([rng.uniform(0, 200, (3000, 2)), rng.uniform(4, 60, (3000, 2))]) // step
    ) * step
    scores, groups = rng.integers(1, 50, 3000) / 64, rng.integers(0, 4, 3000)
    rows = [
        [*box, f"{g // 2}.png", g % 2, score, i]
        for i, (box, score, g) in enumerate(zip(boxes, scores, groups, strict=True))
    ]
    with (tool.folder / "in.csv").open("w") as file:
        csv.writer(file).writerows([["x", "y", "w", "h", "file", "class", "score", "track"], *rows])
    kept = list(csv.DictReader(tool.run("grouprects", "in.csv", "--nms", iou).stdout.splitlines()))
    tracks = [int(row["track"]) for row in kept]
    for group in range(4):
        (own,) = np.nonzero(groups == group)
        expected = own[cv2.dnn.NMSBoxes(boxes[own].tolist(), scores[own].tolist(), 0, iou)]
        assert [track for track in tracks if groups[track] == group] == expected.tolist()
    assert np.array_equal([[float(row[key]) for key in "xywh"] for row in kept], boxes[tracks])
    for image in range(2):
        assert (
            np.diff([scores[track] for track in tracks if groups[track] // 2 == image]) <= 0
        ).all()


def test_coco_to_yolo_and_back(tool, rng):
    truth, _ = seeded_set(rng, 30, 60)
    for one in truth["annotations"]:
        one["bbox"] = rng.uniform(0.5, 34, 4).tolist()
        one["iscrowd"] = 0  # YOLO leaves crowds out.
    save_images(tool, truth)
    tool.run("grouprects", save_json(tool, "a.json", truth), "--nms=1", "--to=yolo", "-o", "labels")
    tool.run(
        "grouprects",
        "labels",
        "--images=in",
        "--names=labels/classes.txt",
        "--nms=1",
        "-o",
        "b.json",
    )
    old, new = (
        {
            image["file_name"]: [
                (coco.cats[one["category_id"]]["name"], one["bbox"])
                for one in coco.imgToAnns[image["id"]]
            ]
            for image in coco.imgs.values()
        }
        for coco in (COCO(tool.folder / name) for name in ("a.json", "b.json"))
    )
    assert new == {
        image: [(name, pytest.approx(box, abs=0.01)) for name, box in boxes]
        for image, boxes in old.items()
    }


# Viénot, Brettel and Mollon's protanopia and deuteranopia: not the model that chose the colours.
VISIONS = [
    np.eye(3),
    [[0.11238, 0.88762, 0], [0.11238, 0.88762, 0], [0.00401, -0.00401, 1]],
    [[0.29275, 0.70725, 0], [0.29275, 0.70725, 0], [-0.02234, 0.02234, 1]],
]


def least_difference(colours):
    """In CIELAB, for the vision that has it worst."""
    shares = np.asarray(colours) / 255
    linear = np.where(shares > 0.04045, ((shares + 0.055) / 1.055) ** 2.4, shares / 12.92)
    seen = np.float32([np.clip(linear @ np.transpose(vision), 0, 1) for vision in VISIONS])
    pairs = itertools.combinations(cv2.cvtColor(seen, cv2.COLOR_LRGB2Lab).transpose(1, 0, 2), 2)
    return min(np.linalg.norm(a - b, axis=1).min() for a, b in pairs)


@pytest.mark.parametrize("classes, least", [(8, 20), (27, 7)])
def test_distinct_colours_differ_to_colour_blind_people(tool, classes, least):
    (tool.folder / "boxes").mkdir()
    for i in range(classes):
        (tool.folder / f"boxes/input{i}.csv").write_text(f"x,y,w,h,class\n0,0,1,1,name {i}\n")
    blanks = [np.zeros((1, 1, 3), np.uint8)] * classes
    drawn = tool.apply_all("drawrects", blanks, "boxes", "--no-labels", "--palette=distinct")
    assert least_difference([image[0, 0] for image in drawn]) > least


def test_gallery_filters_and_opens(tool, page):
    name, label = '<img src=x onerror=a()>#%"é', "</script><b>&amp;'\\"
    headers, box = ["file", "class", "x", "y", "w", "h"], [1, 1, 9, 9]
    truth = [["a", "cat", *box], ["b", "cat", *box], [name, label, *box], [name, "cat", *box]]
    for path, rows in (("truth.csv", truth), ("found.csv", truth[:1])):
        with (tool.folder / path).open("w") as file:
            csv.writer(file).writerows([headers, *rows])
    images = [tool.save(f"{stem}.npy", np.zeros((30, 40), np.uint8)) for stem in ("a", "b", name)]
    tool.run("drawrects", *images, "truth.csv", "--against=found.csv", "--viewer", "-o", "out/")
    page.goto((tool.folder / "out/index.html").as_uri())
    assert page.locator("#grid a").all_inner_texts() == [
        f"{name}.png\n0 found0 false2 missed",
        "b.png\n0 found0 false1 missed",
        "a.png\n1 found0 false0 missed",
    ]
    for key in ("ArrowRight", "Enter", "ArrowRight"):
        page.keyboard.press(key)
    assert page.inner_text("#caption") == "3 of 3: a.png"
    page.keyboard.press("Escape")
    page.select_option("#filter", label=label)
    assert page.locator("#grid a").all_inner_texts() == [f"{name}.png\n0 found0 false1 missed"]
    page.click("#grid a")
    page.wait_for_function("document.querySelector('#large[open] img').naturalWidth === 40")
    assert page.inner_text("#caption") == f"1 of 1: {name}.png"


def test_gallery_holds_only_the_cards_in_view(tool, page):
    (tool.folder / "box.txt").write_text("0 0 1 1\n")
    tool.run(
        "drawrects",
        tool.save("a.npy", np.zeros((4, 4), np.uint8)),
        "box.txt",
        "--viewer",
        "-o",
        "out/",
    )
    path, row = tool.folder / "out/index.html", '["a.png",0,1]'
    path.write_text(path.read_text().replace(row, ",".join([row] * 100000)))
    page.goto(path.as_uri())
    for key in ("End", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text("#caption") == "100000 of 100000: a.png"
    assert 0 < page.locator("#grid a").count() < 40


def test_gallery_shows_ap_confusion_crowds_and_a_slider(tool, page, rng):
    label = "</script><img src=x onerror=a()>`${a()}"
    truth, results = seeded_set(rng, 12, 120)
    truth["categories"][1]["name"] = label
    save_images(tool, truth)
    review = [
        "drawrects",
        "in",
        save_json(tool, "truth.json", truth),
        "--against",
        save_json(tool, "results.json", results),
        "--summary=summary.json",
    ]
    summaries = []
    for options in (["--viewer", "-o", "out/"], ["--no-pictures", "--min-score=0.75"]):
        tool.run(*review, *options)
        summaries.append(json.loads((tool.folder / "summary.json").read_text()))
    whole = summaries[0]
    page.goto((tool.folder / "out/index.html").as_uri())
    assert page.inner_text("#ap") == (
        f"AP {whole['ap']:.3f} · AP50 {whole['ap50']:.3f} · AP75 {whole['ap75']:.3f} on boxes"
    )
    for summary, least in zip(summaries, ("0", "750"), strict=True):
        page.fill("#score", least)
        assert page.locator("#totals span").all_inner_texts() == [
            f"{summary[word]} {word}" for word in (*VERDICTS, "crowds")
        ]
    page.click("#details")
    assert page.locator("#classes tbody tr").all_inner_texts() == [
        f"{row['name']}\n\t{row['ap']:.3f}\t{row['ap50']:.3f}\t{row['ap75']:.3f}\t"
        + "\t".join(str(row[word]) for word in VERDICTS)
        for row in whole["classes"]
    ]
    cells = {(cell["truth"], cell["predicted"]): str(cell["count"]) for cell in whole["confusion"]}
    sides = [label, "class 1", "class 5", None]
    assert page.locator("#matrix td").all_text_contents() == [
        cells.get(pair, "") for pair in itertools.product(sides, sides)
    ]
    page.locator("#matrix td button").first.click()
    assert page.inner_text("#pair") == "✕ taken for class 1"
    assert 0 < page.locator("#grid a").count() <= int(cells[label, "class 1"])
