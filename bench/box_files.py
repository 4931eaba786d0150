"""Loading and converting a large COCO file beside json.load, and grouping beside OpenCV."""

import json
import random
import subprocess
import sys
import time
from pathlib import Path

from .harness.process import NCVTOOL, Command, figure, measure, scratch_folder

IMAGES = 100_000
BOXES = 1_000_000
GROUPED_BOXES = 20_000


def write_coco(path: Path) -> None:
    """A record at a time, so that this process stays smaller than those it measures."""
    rng = random.Random(1)
    with path.open("w") as file:
        file.write('{"images": [')
        for i in range(IMAGES):
            image = {"id": i, "file_name": f"{i:012}.jpg", "width": 640, "height": 480}
            file.write(("," if i else "") + json.dumps(image))
        file.write('], "annotations": [')
        for i in range(BOXES):
            x, y, w, h = (rng.randrange(100, 24000) / 100 for _ in range(4))
            file.write(
                f'{"," if i else ""}{{"id": {i}, "image_id": {rng.randrange(IMAGES)}, '
                f'"category_id": {rng.randrange(80)}, "bbox": [{x}, {y}, {w}, {h}], '
                f'"area": {w * h:.2f}, "iscrowd": 0}}'
            )
        categories = [{"id": i, "name": f"class {i}"} for i in range(80)]
        file.write(f'], "categories": {json.dumps(categories)}}}')


def time_loading(folder: Path) -> None:
    """ncvtool also matches, draws and writes one image; Python only loads."""
    write_coco(folder / "coco.json")
    image = f"{42:012}.jpg"
    fill: Command = [NCVTOOL, "fill", "--size=640x480", "--value=gray", "-q", "-o", image]
    subprocess.run(fill, cwd=folder, check=True)
    ours = measure([NCVTOOL, "drawrects", image, "coco.json", "-q"], 3, folder)
    load = "import json, os; json.load(open('coco.json')); os._exit(0)"
    python = measure([sys.executable, "-c", load], 1, folder)
    figure("COCO, 100,000 images and 1,000,000 boxes", ours.seconds, "s")
    figure("the same, speed over json.load's", python.seconds / ours.seconds, "x", at_least=1)
    figure("the same, peak memory", ours.peak_bytes / 1e6, "MB")
    share = 100 * ours.peak_bytes / python.peak_bytes
    figure("the same, share of json.load's memory", share, "%", at_most=25)
    converted = measure([NCVTOOL, "convertrects", "coco.json", "-o", "out.json"], 3, folder)
    figure("convertrects, the same file to COCO", converted.seconds, "s")
    figure("the same, peak memory", converted.peak_bytes / 1e6, "MB")
    share = 100 * converted.peak_bytes / python.peak_bytes
    figure("the same, share of json.load's memory", share, "%", at_most=50)


def time_grouping(folder: Path) -> None:
    """ncvtool also starts, reads and prints; OpenCV only groups."""
    import cv2  # only now: its memory would count as that of the processes above

    rng = random.Random(2)
    clusters = [
        (rng.randrange(6000), rng.randrange(6000), rng.randrange(40, 120))
        for _ in range(GROUPED_BOXES // 10)
    ]
    boxes = [
        [value + rng.randrange(side // 4) for value in (x, y, side, side)]
        for x, y, side in rng.choices(clusters, k=GROUPED_BOXES)
    ]
    (folder / "rects.txt").write_text("".join(f"{x} {y} {w} {h}\n" for x, y, w, h in boxes))
    ours = measure([NCVTOOL, "grouprects", "rects.txt"], folder=folder)
    start = time.perf_counter()
    cv2.groupRectangles(boxes, 1, 0.2)
    speed = (time.perf_counter() - start) / ours.seconds
    figure("grouprects, 20,000 boxes", 1000 * ours.seconds, "ms")
    figure("the same, speed over cv2.groupRectangles'", speed, "x", at_least=20)


def main() -> None:
    with scratch_folder() as folder:
        time_loading(Path(folder))
        time_grouping(Path(folder))


if __name__ == "__main__":
    main()
