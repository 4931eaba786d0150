"""The batch jobs as the users of other libraries would script them, with a process on every core.

usage: python peers.py OpenCV|Pillow|libvips pyramid|drawrects|resize INPUTS OUTPUTS BOX_FILE

Each decodes an image once. JPEG is written at quality 95 and 4:2:0, which are OpenCV's defaults,
and PNG at each library's fastest level that compresses.
"""

import multiprocessing
import os
import sys
from functools import partial
from pathlib import Path

LEVELS = 5
SHORT_SIDE = 256
QUALITY = 95
GREEN = (0, 255, 0)

Boxes = list[list[int]]


def level_path(output: Path, path: Path, level: int) -> str:
    return str(output / f"{path.stem}_L{level}.png")


def covering_size(width: int, height: int) -> tuple[int, int]:
    factor = SHORT_SIDE / min(width, height)
    return round(width * factor), round(height * factor)


def by_opencv(command: str, boxes: Boxes, output: Path, path: Path) -> None:
    import cv2

    cv2.setNumThreads(1)
    image = cv2.imread(str(path))
    assert image is not None, f"cannot read {path}"
    if command == "drawrects":
        for box in boxes:
            cv2.rectangle(image, box, GREEN)
        assert cv2.imwrite(str(output / path.name), image)
        return
    for level in range(LEVELS):
        if level:
            height, width = image.shape[0] // 2, image.shape[1] // 2
            even = image[: 2 * height, : 2 * width]
            image = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
        assert cv2.imwrite(level_path(output, path, level), image)


def by_pillow(command: str, boxes: Boxes, output: Path, path: Path) -> None:
    from PIL import Image, ImageDraw

    image: Image.Image = Image.open(path)
    if command == "resize":
        image = image.resize(covering_size(*image.size), Image.Resampling.LANCZOS)
        image.save(output / f"{path.stem}.jpg", quality=QUALITY, subsampling="4:2:0")
        return
    if command == "drawrects":
        image = image if image.mode == "RGB" else image.convert("RGB")
        pen = ImageDraw.Draw(image)
        for x, y, width, height in boxes:
            pen.rectangle((x, y, x + width - 1, y + height - 1), outline=GREEN)
        image.save(output / path.name, quality=QUALITY, subsampling="4:2:0")
        return
    for level in range(LEVELS):
        image = image.reduce(2) if level else image
        image.save(level_path(output, path, level), compress_level=1)


def by_libvips(command: str, boxes: Boxes, output: Path, path: Path) -> None:
    import pyvips

    pyvips.cache_set_max(0)
    image = pyvips.Image.new_from_file(str(path), access="sequential")
    if command == "resize":
        # `thumbnail` decodes a JPEG at a reduced size, and finishes with Lanczos.
        width, height = covering_size(image.width, image.height)
        image = pyvips.Image.thumbnail(str(path), width, height=height, size="force")
        image.jpegsave(str(output / path.name), Q=QUALITY, subsample_mode="on")
        return
    if command == "drawrects":
        image = image.colourspace("srgb")
        for box in boxes:
            image = image.draw_rect(list(GREEN), *box)
        image.jpegsave(str(output / path.name), Q=QUALITY, subsample_mode="on")
        return
    for level in range(LEVELS):
        image = (image.shrink(2, 2) if level else image).copy_memory()
        image.pngsave(level_path(output, path, level), compression=1)


PEERS = {"OpenCV": by_opencv, "Pillow": by_pillow, "libvips": by_libvips}


def main() -> None:
    peer, command, inputs, output, box_file = sys.argv[1:]
    boxes = [list(map(int, row.split())) for row in Path(box_file).read_text().splitlines()]
    paths = sorted(Path(inputs).iterdir())
    Path(output).mkdir()
    work = partial(PEERS[peer], command, boxes, Path(output))
    if len(paths) == 1:
        work(paths[0])
        return
    # Each process has a core to itself, so more threads would only be in the way.
    os.environ["VIPS_CONCURRENCY"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    cores = len(os.sched_getaffinity(0))
    with multiprocessing.Pool(cores) as pool:
        pool.map(work, paths, chunksize=max(1, len(paths) // cores // 32))


if __name__ == "__main__":
    main()
