"""Reviewing a detector, as whole processes beside supervision and COCOeval.

usage: python -m bench.review [masks] [parsing] [matching] [nms]
"""

import importlib.util
import json
import math
import random
import sys
from functools import partial
from pathlib import Path
from typing import Any

from PIL import Image

from .harness.batches import Batch, link_inputs, long_enough, timed
from .harness.corpora import SMALL_JPEG, files_of
from .harness.process import NCVTOOL, Command, figure, has_gpu, measure, run_parts

ROUNDS = 5
IMAGES = 5000
MASKS = 7
VERTICES = 24  # COCO's polygons have about as many
CLASSES = [{"id": i, "name": f"class {i}"} for i in range(80)]
TRUTHS, PREDICTIONS = 37_000, 500_000
PEERS: Command = [sys.executable, Path(__file__).resolve().parent / "harness/review_peers.py"]
AS_OPENCV = ["--format=jpg", "--quality=95", "--subsampling=420", "-o", "out/"]


def any_box(rng: random.Random, width: int, height: int) -> list[float]:
    """Small ones are common, as in COCO."""
    share = rng.uniform(0.15, 0.8) ** 2
    w, h = (side * share * rng.uniform(0.6, 1.4) for side in (width, height))
    return [round(v, 2) for v in (rng.uniform(0, width - w), rng.uniform(0, height - h), w, h)]


def any_mask(rng: random.Random, width: int, height: int) -> str:
    """An annotation's last members."""
    x, y, w, h = box = any_box(rng, width, height)
    polygon = []
    for corner in range(VERTICES):
        angle, reach = 2 * math.pi * corner / VERTICES, rng.uniform(0.35, 0.5)
        polygon += [
            x + w * (0.5 + reach * math.cos(angle)),
            y + h * (0.5 + reach * math.sin(angle)),
        ]
    members = {
        "category_id": rng.randrange(80),
        "bbox": box,
        "area": round(w * h / 2),
        "iscrowd": 0,
    }
    return json.dumps({**members, "segmentation": [[round(v, 2) for v in polygon]]})[1:]


def write_masks(files: list[Path], count: int) -> None:
    rng = random.Random(count)
    sizes = [Image.open(file).size for file in files]
    masks = [[any_mask(rng, *size) for _ in range(5 * MASKS)] for size in sizes]
    images, annotations = [], list[str]()
    for i in range(count):
        width, height = sizes[i % len(files)]
        images.append({"id": i, "file_name": f"{i:07}.jpg", "width": width, "height": height})
        for mask in rng.sample(masks[i % len(files)], MASKS):
            annotations.append(f'{{"id": {len(annotations) + 1}, "image_id": {i}, {mask}')
    start = json.dumps({"images": images, "categories": CLASSES})[:-1]
    Path("masks.json").write_text(f'{start}, "annotations": [{", ".join(annotations)}]}}')


def drawing(device: str, *options: str) -> Command:
    return [NCVTOOL, "drawrects", "in", "masks.json", f"--device={device}", *AS_OPENCV, *options]


def on_a_new_set(command: Command, files: list[Path], count: int) -> Batch:
    write_masks(files, count)
    return timed(command, files, count)


def beside_supervision(files: list[Path]) -> None:
    """A host's speed drifts, so the two take turns, and the median round counts."""
    peer: Command = [*PEERS, "supervision", "in", "masks.json", "out"]
    commands = [drawing("cpu", "--shapes"), peer]
    rounds = [[timed(command, files, IMAGES).rate for command in commands] for _ in range(ROUNDS)]
    ours, theirs = sorted(rounds, key=lambda rates: rates[0] / rates[1])[ROUNDS // 2]
    figure(f"{IMAGES} JPEGs, {MASKS} masks and labels: cpu", ours, "images/s")
    figure("  supervision, a process on each core", theirs, "images/s")
    figure("  times supervision", ours / theirs, "x", at_least=5)


def masks() -> None:
    files = files_of(SMALL_JPEG)
    if importlib.util.find_spec("supervision"):
        write_masks(files, IMAGES)
        beside_supervision(files)
    else:
        print("skipped: supervision, which make deps-bench installs")
    if has_gpu():
        # The faster job sets the count, and both read the same file.
        boxes = long_enough(partial(on_a_new_set, drawing("gpu"), files), 16 * IMAGES)
        shapes = timed(drawing("gpu", "--shapes"), files, boxes.images)
        figure(f"  gpu, {shapes.images} images in {shapes.seconds:.1f} s", shapes.rate, "images/s")
        figure(
            f"  over boxes and labels, in {boxes.seconds:.1f} s", shapes.rate / boxes.rate, "x", 0.5
        )


def parsing() -> None:
    """The same job draws as many labelled boxes from one short file, which costs no parsing.

    So the loss also counts matching the images to their entries. The two take turns, and the median
    round counts.
    """
    files = files_of(SMALL_JPEG)
    device, count = ("gpu", 16 * IMAGES) if has_gpu() else ("cpu", IMAGES)
    write_masks(files, count)
    rng, sizes = random.Random(1), [Image.open(file).size for file in files]
    width, height = (min(sides) for sides in zip(*sizes, strict=True))
    rows = [[*any_box(rng, width, height), rng.choice(CLASSES)["name"]] for _ in range(MASKS)]
    Path("boxes.txt").write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))
    short: Command = [NCVTOOL, "drawrects", "in", "boxes.txt", f"--device={device}", *AS_OPENCV]
    commands = [drawing(device), short]
    rounds = [[timed(command, files, count).seconds for command in commands] for _ in range(ROUNDS)]
    long_seconds, short_seconds = sorted(rounds, key=lambda pair: pair[0] / pair[1])[ROUNDS // 2]
    megabytes = Path("masks.json").stat().st_size / 1e6
    figure(f"drawrects, {count} JPEGs, {megabytes:.0f} MB of COCO: {device}", long_seconds, "s")
    figure("  with one short file of boxes", short_seconds, "s")
    figure("  lost to the COCO file", 100 * (1 - short_seconds / long_seconds), "%", at_most=25)


def write_detections(rng: random.Random, sizes: list[tuple[int, int]]) -> None:
    """A third of the predictions lie near an object of their class."""

    def anywhere() -> dict[str, Any]:
        image = rng.randrange(IMAGES)
        box = any_box(rng, *sizes[image % len(sizes)])
        return {"image_id": image, "category_id": rng.randrange(80), "bbox": box}

    def near(truth: dict[str, Any]) -> dict[str, Any]:
        box = [round(v * rng.uniform(0.85, 1.15), 2) for v in truth["bbox"]]
        return {"image_id": truth["image_id"], "category_id": truth["category_id"], "bbox": box}

    truths = [
        {**anywhere(), "id": i + 1, "area": 1, "iscrowd": int(i % 80 == 0)} for i in range(TRUTHS)
    ]
    images = [{"id": i, "file_name": f"{i:07}.jpg"} for i in range(IMAGES)]
    whole = {"info": {}, "images": images, "annotations": truths, "categories": CLASSES}
    Path("truth.json").write_text(json.dumps(whole))
    results = [
        {**(anywhere() if i % 3 else near(rng.choice(truths))), "score": round(rng.random(), 3)}
        for i in range(PREDICTIONS)
    ]
    Path("results.json").write_text(json.dumps(sorted(results, key=lambda one: one["image_id"])))


def matching() -> None:
    """A dry run counts and draws nothing, as COCOeval draws nothing."""
    files = files_of(SMALL_JPEG)
    link_inputs(files, IMAGES)
    write_detections(random.Random(3), [Image.open(file).size for file in files])
    review = [
        "in",
        "truth.json",
        "--against=results.json",
        "--dry-run",
        "--no-labels",
        "--json",
        "-q",
    ]
    ours = measure([NCVTOOL, "drawrects", *review, "-o", "out/"], 3)
    theirs = measure([*PEERS, "COCOeval", "truth.json", "results.json"], 1)
    figure("matching 500,000 predictions to 37,000 truths", ours.seconds, "s")
    figure("  COCOeval, one threshold and one range of areas", theirs.seconds, "s")
    figure("  times COCOeval", theirs.seconds / ours.seconds, "x", at_least=20)


def write_hits(count: int, images: int) -> None:
    """Ten hits an object. More objects in one image make it larger, as on a slide."""
    rng, side = random.Random(count), 30 * math.sqrt(count / images)
    with Path("hits.csv").open("w") as file:
        file.write("file,x,y,w,h,score\n")
        for i in range(count // 10):
            box = (
                rng.uniform(0, side),
                rng.uniform(0, side),
                rng.uniform(20, 90),
                rng.uniform(20, 90),
            )
            for _ in range(10):
                cells = ",".join(f"{v + rng.uniform(-6, 6):.2f}" for v in box)
                file.write(f"{i % images}.jpg,{cells},{rng.random():.4f}\n")


def nms() -> None:
    for title, each in (("100 an image", 100), ("in one image", 10**6)):
        seconds = []
        for count in (10**5, 10**6):
            write_hits(count, max(1, count // each))
            seconds.append(measure([NCVTOOL, "grouprects", "hits.csv", "--nms=0.5"], 3).seconds)
        figure(f"--nms on 1,000,000 boxes, {title}", seconds[1], "s")
        figure("  over 100,000", seconds[1] / seconds[0], "x", at_most=15)


def main() -> None:
    parts = {"masks": masks, "parsing": parsing, "matching": matching, "nms": nms}
    run_parts(parts)


if __name__ == "__main__":
    main()
