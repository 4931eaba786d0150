"""How time and memory grow from a 20-megapixel photo to one with ten times the pixels."""

import multiprocessing
from pathlib import Path

from .harness.process import FLOWER_PNG, NCVTOOL, Cost, figure, has_gpu, measure, scratch_folder

WIDTH, HEIGHT = 5000, 4000
# Down and across. Whole copies keep the cost of coding a pixel the same at both sizes.
COPIES = {"small": (1, 1), "large": (2, 5)}
GROWTH = 10

# Results are thrown away, or the largest would need gigabytes of scratch space.
JOBS = {
    "pyramid": "pyramid photo.png --atlas --format png",
    "transpose": "transpose photo.png --format png",
    "fill": "fill photo.png --value red --mask mask.png --format png",
    "copy": "copy photo.png --mask mask.png --format png",
    "convert": "convert photo.png --type f32 --rescale --format npy",
    "scan": "scan grey.png --format npy",
    "drawrects": "drawrects photo.png boxes.txt --format png",
}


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
    boxes = (f"{i} {0.1 + i / 25} {0.1 + i / 25} 0.1 0.1\n" for i in range(20))
    (folder / "boxes.txt").write_text("".join(boxes))


def cost(arguments: str, device: str, folder: Path) -> Cost:
    command = [str(NCVTOOL), *arguments.split(), "--device", device, "-qo", "/dev/null"]
    return measure(command, runs=3, folder=folder)


def main() -> None:
    with scratch_folder() as scratch:
        with multiprocessing.Pool(1) as pool:
            pool.starmap(write_inputs, [(Path(scratch, name), *COPIES[name]) for name in COPIES])
        for device in ["cpu", "gpu"] if has_gpu() else ["cpu"]:
            for job, arguments in JOBS.items():
                small, large = (cost(arguments, device, Path(scratch, name)) for name in COPIES)
                name = f"{device} {job}, 200 megapixels"
                figure(f"{name}: time", large.seconds, "s")
                figure(f"{name}: time against 20", large.seconds / small.seconds, "x", 0, GROWTH)
                growth = large.peak_bytes / small.peak_bytes
                figure(f"{name}: host memory against 20", growth, "x", at_most=GROWTH)


if __name__ == "__main__":
    main()
