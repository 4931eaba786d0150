"""Judging a detector, as whole processes beside COCOeval and faster-coco-eval.

usage: python -m bench.average_precision [boxes] [masks] [piles]
"""

import importlib.util
import json
import math
import random
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from .harness.process import NCVTOOL, Command, figure, measure, run_parts
from .review import CLASSES, IMAGES, PREDICTIONS, TRUTHS, any_mask

WIDTH, HEIGHT = 640, 480
MASK_PREDICTIONS = 100_000
PILE = 20_000
PEERS: Command = [sys.executable, Path(__file__).resolve().parent / "harness/ap_peers.py"]
JUDGE: Command = [NCVTOOL, "drawrects", "truth.json", "--against=results.json", "-q"]

Annotation = dict[str, Any]


def write_truth(rng: random.Random) -> list[Annotation]:
    """As in COCO's validation set, objects have polygons, and one class is far the commonest."""
    objects = [
        {
            **json.loads("{" + any_mask(rng, WIDTH, HEIGHT)),
            "id": i + 1,
            "image_id": rng.randrange(IMAGES),
            "category_id": 0 if rng.random() < 0.3 else rng.randrange(len(CLASSES)),
            "iscrowd": int(i % 80 == 0),
        }
        for i in range(TRUTHS)
    ]
    images = [
        {"id": i, "file_name": f"{i:012}.jpg", "width": WIDTH, "height": HEIGHT}
        for i in range(IMAGES)
    ]
    whole = {"info": {}, "images": images, "annotations": objects, "categories": CLASSES}
    Path("truth.json").write_text(json.dumps(whole))
    return objects


def predict(rng: random.Random, truth: Annotation, has_mask: bool) -> Annotation:
    """A lower score goes with a worse place, and more often with a wrong class."""
    score, (x, y, w, h) = rng.random() ** 4, truth["bbox"]
    error = 0.03 + 0.3 * (1 - score) ** 2
    dx, dy, scale = w * rng.gauss(0, error), h * rng.gauss(0, error), 2 ** rng.gauss(0, error)
    is_right = rng.random() < 0.4 + score
    result = {
        "image_id": truth["image_id"],
        "category_id": truth["category_id"] if is_right else rng.randrange(len(CLASSES)),
        "bbox": [round(value, 3) for value in (x + dx, y + dy, w * scale, h * scale)],
        "score": round(score, 5),
    }
    if has_mask:
        from pycocotools import mask

        corners = truth["segmentation"][0]
        moved = [
            (value - y) * scale + y + dy if i % 2 else (value - x) * scale + x + dx
            for i, value in enumerate(corners)
        ]
        runs: Any = mask.frPyObjects([moved], HEIGHT, WIDTH)[0]
        result["segmentation"] = {**runs, "counts": runs["counts"].decode()}
    return result


def beside_peers(kind: str, count: int, target: float) -> None:
    rng = random.Random(count)
    objects = write_truth(rng)
    results = [predict(rng, rng.choice(objects), kind == "segm") for _ in range(count)]
    Path("results.json").write_text(json.dumps(sorted(results, key=lambda one: one["image_id"])))
    ours = measure([*JUDGE, "--summary=summary.json"]).seconds
    summary = json.loads(Path("summary.json").read_text())
    figure(f"AP of {count:,} {summary['overlap']} against {TRUTHS:,} truths", ours, "s")
    for peer, module in (("COCOeval", "pycocotools"), ("faster-coco-eval", "faster_coco_eval")):
        if not importlib.util.find_spec(module):
            print(f"skipped: {peer}, which make deps-bench installs")
            continue
        start = time.perf_counter()
        printed = subprocess.check_output([*PEERS, peer, kind, "truth.json", "results.json"])
        seconds, ap = time.perf_counter() - start, float(printed.split()[-1])
        if abs(ap - summary["ap"]) > 5e-4:
            sys.exit(f"{peer} gives an AP of {ap}, but ncvtool {summary['ap']}")
        figure(f"  {peer}, which also gives {ap:.3f}", seconds, "s")
        figure(f"  times {peer}", seconds / ours, "x", target if peer == "COCOeval" else 1)


def oriented(x: float, y: float, w: float, h: float, angle: float) -> list[float]:
    cos, sin = math.cos(angle), math.sin(angle)
    corners = [(a * w / 2, b * h / 4) for a, b in ((1, 1), (1, -1), (-1, -1), (-1, 1))]
    return [round(v, 2) for a, b in corners for v in (x + a * cos - b * sin, y + a * sin + b * cos)]


def write_pile(path: str, count: int, jitter: float, key: str) -> None:
    rng, rows = random.Random(f"{path} {count}"), []
    for _ in range(count):
        x, y, w, h = box = [round(100 + rng.uniform(0, jitter), 2) for _ in range(4)]
        place = box if key == "bbox" else oriented(x, y, w, h, rng.uniform(0.3, 0.6))
        rows.append({"image_id": 1, "category_id": 1, key: place, "score": rng.random()})
    Path(path).write_text(json.dumps(rows))


def piles() -> None:
    """Every box overlaps every other. Quadratic work would take 100 times as long for 10 times."""
    suppress: Command = [NCVTOOL, "grouprects", "results.json", "--nms=0.98"]
    for title, command, jitter, key, most in (
        (f"matching {PILE:,} piled-up boxes to as many", JUDGE, 20, "bbox", 10 * PILE),
        ("the same, with all boxes equal", JUDGE, 0, "bbox", 10 * PILE),
        ("the same, with oriented boxes", JUDGE, 20, "poly", PILE),
        (f"--nms 0.98 on {PILE:,} piled-up boxes", suppress, 20, "bbox", 10 * PILE),
    ):
        seconds = {}
        for count in (most // 10, most):
            write_pile("truth.json", count, jitter, key)
            write_pile("results.json", count, jitter, key)
            seconds[count] = measure(command, 3).seconds
        figure(title, seconds[PILE], "s")
        growth = seconds[most] / seconds[most // 10]
        figure(f"  {most:,} over {most // 10:,}", growth, "x", at_most=30)


def main() -> None:
    parts = {
        "boxes": lambda: beside_peers("bbox", PREDICTIONS, 20),
        "masks": lambda: beside_peers("segm", MASK_PREDICTIONS, 0),
        "piles": piles,
    }
    run_parts(parts)


if __name__ == "__main__":
    main()
