"""How time and memory grow at ten times the pixels of a 20-megapixel photo, or the files.

usage: python -m bench.scale [JOB]...
"""

import json
import multiprocessing
import sys
import tarfile
from pathlib import Path

from .harness.process import FLOWER_PNG, NCVTOOL, Cost, figure, has_gpu, measure, scratch_folder

WIDTH, HEIGHT = 5000, 4000
# Down and across. Whole copies keep the cost of coding a pixel the same at both sizes.
COPIES = {"small": (1, 1), "large": (2, 5)}
GROWTH = 11
SET_IMAGES = 1000

# Results are thrown away, or the largest would need gigabytes of scratch space.
JOBS = {
    "pyramid": "pyramid photo.png --atlas --format png",
    "transpose": "transpose photo.png --format png",
    "fill": "fill photo.png --value red --mask mask.png --format png",
    "copy": "copy photo.png --mask mask.png --format png",
    "convert": "convert photo.png --type f32 --rescale --format npy",
    "scan": "scan grey.png --format npy",
    "drawrects": "drawrects photo.png boxes.txt --format png",
    "resize": "resize photo.png --scale 0.3 --format png",
    "crop": "crop photo.png --rect 9,9,99999,99999 --format png",
    "shapes": "drawrects photo.png shapes.txt --shapes --rects-format yolo-seg --format png",
    "dzi": "pyramid photo.png -o tiles.dzi",
    "cog": "pyramid photo.png -o tiles.tif",
    "labels": "drawrects photo.png cells.csv --font-size 30 --then pyramid -o tiles.dzi",
    "ome": "pyramid photo.png -o tiles.ome.tif",
    "clip": "convert photo.png --bands 2,0 --normalize --clip 2 --format npy",
    "masks": "crop photo.png --grid 512 --masks masks --format jpg -o masks.tar",
    "tissue": "crop photo.png --grid 64 --input-mpp 0.25 --mpp 0.5 --tissue 0.1 -o patches.tar",
    "jpeg2000": "resize grey.jp2 --scale 0.3 --format png",
    "shards": "resize set.tar --fit 64 -o small.tar",
    "stack": "crop images --random 32 --stack -o stack.npy",
    "data set": "resize data.yaml --letterbox 64x64 --force -o boxed/",
    "convertrects": "convertrects coco.json -o converted.json",
}


def write_set(folder: Path, jpeg: bytes, count: int) -> None:
    """Writes one data set as YOLO's folders, as a tar, and as a COCO file."""
    for name in ("images", "labels"):
        (folder / name).mkdir()
    with tarfile.open(folder / "set.tar", "w") as tar:
        for number in range(count):
            image, label = folder / f"images/{number}.jpg", folder / f"labels/{number}.txt"
            image.write_bytes(jpeg)
            label.write_text("0 0.5 0.5 0.2 0.2\n")
            tar.add(image, image.name)
    (folder / "data.yaml").write_text("train: images\nnames: [cat]\n")
    box = {"category_id": 1, "bbox": [1, 2, 30, 40]}
    coco = {
        "images": [{"id": number, "file_name": f"{number}.jpg"} for number in range(count)],
        "annotations": [box | {"id": i, "image_id": i % count} for i in range(100 * count)],
        "categories": [{"id": 1, "name": "cat"}],
    }
    (folder / "coco.json").write_text(json.dumps(coco))


def write_inputs(folder: Path, down: int, across: int) -> None:
    # Imported in this child alone, to keep the measuring process small.
    import cv2
    import numpy as np

    flower = cv2.imread(str(FLOWER_PNG))
    assert flower is not None, f"cannot read {FLOWER_PNG}"
    repeats = (HEIGHT // flower.shape[0] + 1, WIDTH // flower.shape[1] + 1, 1)
    photo = np.tile(np.tile(flower, repeats)[:HEIGHT, :WIDTH], (down, across, 1))
    folder.mkdir()
    cv2.imwrite(str(folder / "photo.png"), photo)
    cv2.imwrite(str(folder / "grey.png"), photo[..., 1])
    cv2.imwrite(str(folder / "mask.png"), cv2.inRange(photo, np.full(3, 96), np.full(3, 255)))
    cv2.imwrite(
        str(folder / "grey.jp2"), photo[..., 1], [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 50]
    )
    (folder / "masks").mkdir()
    cv2.imwrite(str(folder / "masks" / "photo.png"), photo[..., 1] // 64)
    write_set(
        folder, cv2.imencode(".jpg", photo[:240, :320])[1].tobytes(), SET_IMAGES * down * across
    )
    boxes = (f"{i} {0.1 + i / 25} {0.1 + i / 25} 0.1 0.1\n" for i in range(20))
    (folder / "boxes.txt").write_text("".join(boxes))
    triangles = (f"{i} {i / 25} 0.1 {0.2 + i / 25} 0.3 {i / 25} 0.9\n" for i in range(20))
    (folder / "shapes.txt").write_text("".join(triangles))
    corners = np.random.default_rng(1).integers(photo.shape[:2], size=(1000 * down * across, 2))
    cells = (f"{x},{y},40,40,cell,{track}\n" for track, (y, x) in enumerate(corners))
    (folder / "cells.csv").write_text("x,y,w,h,class,track\n" + "".join(cells))


def cost(arguments: str, device: str, folder: Path) -> Cost:
    command = [str(NCVTOOL), *arguments.split(), "-q"]
    command += [] if arguments.startswith("convertrects") else ["--device", device]
    command += [] if "-o" in command else ["-o", "/dev/null"]
    return measure(command, runs=3, folder=folder)


def main() -> None:
    with scratch_folder() as scratch:
        with multiprocessing.Pool(1) as pool:
            pool.starmap(write_inputs, [(Path(scratch, name), *COPIES[name]) for name in COPIES])
        for device in ["cpu", "gpu"] if has_gpu() else ["cpu"]:
            for job in sys.argv[1:] or JOBS:
                small, large = (cost(JOBS[job], device, Path(scratch, name)) for name in COPIES)
                name = f"{device} {job}, large"
                figure(f"{name}: time", large.seconds, "s")
                figure(f"{name}: time against small", large.seconds / small.seconds, "x", 0, GROWTH)
                growth = large.peak_bytes / small.peak_bytes
                figure(f"{name}: host memory against small", growth, "x", at_most=GROWTH)


if __name__ == "__main__":
    main()
