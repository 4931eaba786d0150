"""Prints as JSON what Ultralytics' training loader makes of data sets.

Each argument is TASK=DATA.YAML. tests/crosscheck/yolo_training.py runs this without a network.
"""

import json
import socket
import sys


def load(task, path):
    from ultralytics.data.dataset import YOLODataset
    from ultralytics.data.utils import check_det_dataset

    data = check_det_dataset(path, autodownload=False)
    images = {}
    for split in dict.fromkeys([data["train"], data["val"]]):
        loaded = YOLODataset(img_path=split, data=data, task=task, augment=False, imgsz=64)
        for index, label in enumerate(loaded.labels):
            keypoints = label["keypoints"]
            images[label["im_file"]] = {
                "classes": label["cls"].ravel().tolist(),
                "boxes": label["bboxes"].tolist(),
                "segments": [segment.tolist() for segment in label["segments"]],
                "keypoints": None if keypoints is None else keypoints.tolist(),
                # For oriented boxes these are a centre, a size and an angle.
                "trained": loaded[index]["bboxes"].tolist(),
            }
    return {
        "names": list(data["names"].values()),
        "flip_idx": data.get("flip_idx"),
        "images": images,
    }


def main():
    assert [name for _, name in socket.if_nameindex() if name != "lo"] == []
    from ultralytics import settings

    settings.update({"sync": False})
    print(json.dumps([load(*argument.split("=", 1)) for argument in sys.argv[1:]]))


if __name__ == "__main__":
    main()
