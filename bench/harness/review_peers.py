"""A review as the users of supervision and pycocotools would script it.

usage: python review_peers.py supervision INPUTS ANNOTATIONS OUTPUTS
       python review_peers.py COCOeval ANNOTATIONS RESULTS
"""

import json
import multiprocessing
import os
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

Annotations = list[dict[str, Any]]


def annotate(names: dict[int, str], output: str, job: tuple[str, Annotations]) -> None:
    import cv2
    import supervision as sv
    from supervision.dataset.formats.coco import coco_annotations_to_detections

    cv2.setNumThreads(1)
    path, annotations = job
    image: Any = cv2.imread(path)
    detections = coco_annotations_to_detections(annotations, image.shape[1::-1], with_masks=True)
    labels = [names[one["category_id"]] for one in annotations]
    image = sv.MaskAnnotator(opacity=0.4).annotate(image, detections)
    image = sv.BoxAnnotator().annotate(image, detections)
    image = sv.LabelAnnotator().annotate(image, detections, labels)
    assert cv2.imwrite(os.path.join(output, os.path.basename(path)), image)


def by_supervision(inputs: str, annotations: str, output: str) -> None:
    """Each worker makes its own masks; DetectionDataset would make all of them on one core."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    coco = json.loads(Path(annotations).read_text())
    by_image = defaultdict(list)
    for one in coco["annotations"]:
        by_image[one["image_id"]].append(one)
    jobs = [(f"{inputs}/{image['file_name']}", by_image[image["id"]]) for image in coco["images"]]
    names = {category["id"]: category["name"] for category in coco["categories"]}
    os.mkdir(output)
    with multiprocessing.Pool(len(os.sched_getaffinity(0))) as pool:
        pool.map(partial(annotate, names, output), jobs, chunksize=16)


def by_cocoeval(annotations: str, results: str) -> None:
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    truth = COCO(annotations)
    judge = COCOeval(truth, truth.loadRes(results), "bbox")
    judge.params.iouThrs, judge.params.areaRng = [0.5], [[0, 1e10]]
    judge.evaluate()
    os._exit(0)  # freeing it all is no part of the work


if __name__ == "__main__":
    if sys.argv[1] == "supervision":
        by_supervision(*sys.argv[2:])
    else:
        by_cocoeval(*sys.argv[2:])
