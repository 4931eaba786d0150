"""Times the statements that opencv.c sends, and answers each with its median milliseconds."""

import statistics
import sys
import timeit
from typing import Any, BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray


def read_image(requests: BinaryIO) -> NDArray[Any]:
    type_name, *numbers = requests.readline().decode().split()
    height, width, channels, is_input = map(int, numbers)
    dtype = np.dtype(f"{type_name[0].replace('s', 'i')}{int(type_name[1:]) // 8}")
    image = np.zeros((height, width, channels) if channels > 1 else (height, width), dtype)
    if is_input:
        image[...] = np.frombuffer(requests.read(image.nbytes), dtype).reshape(image.shape)
    return image


def serve(requests: BinaryIO) -> None:
    while header := requests.readline():
        threads, image_count, length = map(int, header.split())
        statements = requests.read(length).decode()
        images = [read_image(requests) for _ in range(image_count)]
        cv2.setNumThreads(threads)
        timer = timeit.Timer(statements, globals={"cv2": cv2, "np": np, "images": images})
        repeats = 9 if timer.timeit(1) < 0.05 else 3
        print(1000 * statistics.median(timer.repeat(repeats, 1)), flush=True)


serve(sys.stdin.buffer)
