"""PNG to PNG as whole processes on two cores, beside other tools at their fast PNG settings."""

import os
import shutil
import sys

from .harness.process import FLOWER_PNG, NCVTOOL, Command, figure, measure, scratch_folder

LEVELS = 5
WIDTH, HEIGHT, CHANNELS = 2268, 1512, 3
MIN_SPEEDUP = 5
SPARE_MEGABYTES = 16

OPENCV_PYRAMID = f"""
import sys, cv2
image = cv2.imread(sys.argv[1], cv2.IMREAD_UNCHANGED)
for level in range({LEVELS}):
    if level:
        size = image.shape[1] // 2, image.shape[0] // 2
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    cv2.imwrite(f"opencv{{level}}.png", image)
"""
VIPS_PYRAMID = f"""
import sys, pyvips
image = pyvips.Image.new_from_file(sys.argv[1], access="sequential")
for level in range({LEVELS}):
    image = (image.shrink(2, 2) if level else image).copy_memory()
    image.pngsave(f"vips{{level}}.png", compression=1)
"""
VIPS_ROTATION = """
import sys, pyvips
pyvips.Image.new_from_file(sys.argv[1]).rot90().pngsave("rotated.png", compression=1)
"""


def imagemagick_pyramid() -> Command:
    halvings = [["-write", f"magick{level}.png", "-scale", "50%"] for level in range(LEVELS - 1)]
    steps = [word for halving in halvings for word in halving]
    return ["convert", FLOWER_PNG, "-quality", "11", *steps, f"magick{LEVELS - 1}.png"]


def oiiotool_pyramid() -> Command:
    steps = ["--attrib", "png:compressionLevel", "1", "--compression", "zip:1", "-o", "oiio0.png"]
    for level in range(1, LEVELS):
        steps += ["--resize:filter=box", "50%", "-o", f"oiio{level}.png"]
    return ["oiiotool", FLOWER_PNG, *steps]


def compare(job: str, ours: Command, result_bytes: int, rivals: dict[str, Command]) -> None:
    seconds = []
    with scratch_folder() as folder:
        cost = measure([NCVTOOL, job, FLOWER_PNG, *ours], runs=15, folder=folder)
        figure(f"{job}, two cores: ncvtool", cost.seconds, "s")
        for name, command in rivals.items():
            if not shutil.which(command[0]):
                print(f"{name} is not installed")
                continue
            seconds.append(measure(command, runs=3, folder=folder).seconds)
            figure(f"{job}, two cores: {name}", seconds[-1], "s")
    if seconds:
        speedup = min(seconds) / cost.seconds
        figure(f"{job}, two cores: against the fastest", speedup, "x", at_least=MIN_SPEEDUP)
    allowed = 2 * (WIDTH * HEIGHT * CHANNELS + result_bytes) / 1e6 + SPARE_MEGABYTES
    figure(f"{job}: peak memory", cost.peak_bytes / 1e6, "MB", at_most=round(allowed, 1))


def main() -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    level_bytes = [(WIDTH >> level) * (HEIGHT >> level) * CHANNELS for level in range(LEVELS)]
    pyramids: dict[str, Command] = {
        "libvips": [sys.executable, "-c", VIPS_PYRAMID, FLOWER_PNG],
        "convert (ImageMagick)": imagemagick_pyramid(),
        "oiiotool": oiiotool_pyramid(),
        "OpenCV": [sys.executable, "-c", OPENCV_PYRAMID, FLOWER_PNG],
    }
    compare("pyramid", ["--levels", str(LEVELS)], sum(level_bytes[1:]), pyramids)
    rotation: Command = [sys.executable, "-c", VIPS_ROTATION, FLOWER_PNG]
    compare("transpose", [], level_bytes[0], {"libvips": rotation})


if __name__ == "__main__":
    main()
