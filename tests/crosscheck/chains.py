"""Chains against their steps one by one, strips against whole images, and boxes that follow."""

import json
import shlex

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

from tests.goldens.support import noise

WIDTH, HEIGHT = 150, 110
MODES = ["transpose", "transverse", "rot90", "rot180", "rot270", "flip-h", "flip-v"]


def run(tool, line):
    return tool.run(*shlex.split(line))


def files_in(folder):
    files = {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
    assert files
    return files


@pytest.fixture
def scene(tool, rng):
    """Three pictures in in/, with boxes.json. Some boxes leave their picture."""
    (tool.folder / "in").mkdir()
    images, annotations = [], []
    for index, channels in enumerate([3, 1, 4]):
        Image.fromarray(noise(WIDTH, HEIGHT, channels, "u8").squeeze()).save(
            tool.folder / f"in/{index}p.png"
        )
        images.append(
            {"id": 7 + index, "file_name": f"{index}p.png", "width": WIDTH, "height": HEIGHT}
        )
        for number in range(6):
            bbox = [*rng.uniform(-8, 90, 2).round(2), *rng.uniform(12, 70, 2).round(1)]
            annotations.append(
                {
                    "id": len(annotations),
                    "image_id": 7 + index,
                    "category_id": [3, 18][number % 2],
                    "bbox": bbox,
                    "score": round(rng.random(), 3),
                    "iscrowd": int(number == 5),
                }
            )
    categories = [{"id": 3, "name": "car"}, {"id": 18, "name": "dog"}, {"id": 90, "name": "unused"}]
    (tool.folder / "boxes.json").write_text(
        json.dumps({"images": images, "annotations": annotations, "categories": categories})
    )


@pytest.mark.usefixtures("scene")
@pytest.mark.parametrize(
    "steps",
    [
        ["resize --cover 64", "crop --center 51x50"],
        ["crop --grid 64x48 --overlap 9", "fill --rect 2,3,30,30 --value 7", "transpose"],
        ["convert --type f32 --rescale", "resize --fit 20,70", "scan --axis x"],
        ["crop --rect 5,6,99,77", "convert --normalize", "pyramid --levels 3"],
        ["resize --scale 0.5,1", "crop --grid 50x50", "resize --letterbox 20x30"],
    ],
    ids=" ".join,
)
def test_chain_equals_its_steps(tool, steps):
    source = "in"
    for index, step in enumerate(steps):
        run(tool, f"{step} {source} -o step{index}/ --format npy --last-band alpha")
        source = f"step{index}"
    run(tool, f"{' --then '.join(steps)} in -o chain/ --format npy --last-band alpha --verify")
    apart, together = (sorted(files_in(tool.folder / name).values()) for name in (source, "chain"))
    assert together == apart


def lies_within(annotation, image):
    x, y, w, h = annotation["bbox"]
    return min(x, y) >= 0 and x + w <= image["width"] and y + h <= image["height"]


@pytest.mark.usefixtures("scene")
@pytest.mark.parametrize(
    "steps",
    [
        "resize --fit 100",
        "resize --letterbox 200x200",
        "crop --grid 70x60 --overlap 10",
        "crop --each boxes.json --margin 0.3 --then resize --size 90x90",
        "transpose --mode rot90 --then resize --cover 77 --then crop --center 70x70",
    ],
)
@pytest.mark.parametrize("written", ["out.json", "labels"])
def test_written_boxes_draw_as_the_chain_does(tool, steps, written):
    style = "" if written == "out.json" else "--color red --no-labels"
    content = json.loads((tool.folder / "boxes.json").read_text())
    if written == "labels":  # YOLO leaves out crowds.
        content["annotations"] = [one for one in content["annotations"] if not one["iscrowd"]]
    source = "boxes.json"
    if written == "labels" and "crop" not in steps:  # Only YOLO then clips boxes that overhang.
        images, source = {image["id"]: image for image in content["images"]}, "drawn.json"
        content["annotations"] = [
            one for one in content["annotations"] if lies_within(one, images[one["image_id"]])
        ]
        assert content["annotations"]
    (tool.folder / "drawn.json").write_text(json.dumps(content))
    run(tool, f"{steps} in -o out/ --rects {source} --rects-out {written}")
    run(tool, f"{steps} in --then drawrects drawn.json {style} -o chain/")
    run(tool, f"drawrects out {written} {style} -o apart/")
    assert files_in(tool.folder / "chain") == files_in(tool.folder / "apart")


@pytest.mark.usefixtures("scene")
def test_pycocotools_loads_the_boxes_of_tiles(tool):
    run(
        tool,
        "crop in --grid 70x60 -o out/ --rects boxes.json --rects-out out.json --min-visible 0.3",
    )
    before, after = (COCO(tool.folder / name) for name in ("boxes.json", "out.json"))
    assert after.cats == before.cats
    assert {image["file_name"] for image in after.imgs.values()} == set(
        files_in(tool.folder / "out")
    )
    for number, image in after.imgs.items():
        stem, left, top = image["file_name"].removesuffix(".png").split("_")
        assert Image.open(tool.folder / "out" / image["file_name"]).size == (
            image["width"],
            image["height"],
        )
        expected = []
        for old in before.imgToAnns[7 + int(stem[0])]:
            start = np.subtract(old["bbox"][:2], [int(left), int(top)])
            start, end = (np.clip(edge, 0, [70, 60]) for edge in (start, start + old["bbox"][2:]))
            if np.prod(end - start) >= 0.3 * np.prod(old["bbox"][2:]):
                expected += [
                    *start,
                    *(end - start),
                    old["category_id"],
                    old["score"],
                    old["iscrowd"],
                ]
        got = [
            v
            for new in after.imgToAnns[number]
            for v in (*new["bbox"], new["category_id"], new["score"], new["iscrowd"])
        ]
        assert got == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_box_stays_on_its_pixels(tool, orientation):
    """The one white rectangle of the upright picture, through EXIF and every pair of turns."""
    stored = np.zeros((30, 44), np.uint8)
    stored[3:11, 5:19] = 255
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(stored).save(tool.folder / "in.png", exif=exif)
    run(tool, "convert in.png -o upright.png")

    def white_in(name):
        left, top, right, bottom = Image.open(tool.folder / name).getbbox()
        return [left, top, right - left, bottom - top]

    (tool.folder / "box.txt").write_text(" ".join(map(str, white_in("upright.png"))))
    for mode in MODES:
        second = MODES[orientation % len(MODES)]
        steps = (
            f"transpose in.png --mode {mode} --then crop --rect 6,4,30,35 "
            f"--then transpose --mode {second} --then resize --scale 2 --filter nearest"
        )
        run(tool, f"{steps} -o out.png --rects box.txt --rects-out out.json")
        (annotation,) = json.loads((tool.folder / "out.json").read_text())["annotations"]
        assert annotation["bbox"] == white_in("out.png"), mode


@pytest.mark.usefixtures("scene")
@pytest.mark.parametrize(
    "steps",
    [
        "resize --fit 9,40,150,400 --enlarge",
        "resize --size 160x20",
        "resize --size 20x7 --filter nearest",
        "crop --grid 64x48 --overlap 9 --then drawrects boxes.json",
        "crop --rect 20,30,50,60",
        "crop --each boxes.json --then resize --fit 16,32",
        "convert --type u16 --rescale --then fill --rect 9,9,40,50 --value red "
        "--then drawrects boxes.json --thickness 3 --then resize --scale 0.7",
        "drawrects boxes.json --then convert --channels 3 --then pyramid --layout dzi --tile 32",
    ],
)
def test_strips_equal_the_whole_image(tool, monkeypatch, steps):
    command, rest = steps.split(" ", 1)
    run(tool, f"{command} in {rest} -o whole/")
    for rows in 1, 23:
        monkeypatch.setenv("NCVTOOL_STRIP_ROWS", str(rows))
        run(tool, f"{command} in {rest} -o strips{rows}/ --jobs 3")
        assert files_in(tool.folder / f"strips{rows}") == files_in(tool.folder / "whole")


def test_many_boxes_follow_as_few_do(tool, rng):
    """Past some hundreds they are looked up by their tops."""
    tool.save("in.npy", np.zeros((200, 60), np.uint8))
    boxes = np.column_stack(
        [rng.integers(0, [50, 190], (600, 2)), rng.integers(1, [10, 40], (600, 2))]
    )
    np.savetxt(tool.folder / "boxes.txt", boxes, "%d")
    run(tool, "crop in.npy --rect 0,80,60,30 --rects boxes.txt --rects-out out.csv --min-visible 0")
    tops, bottoms = (np.clip(edge - 80, 0, 30) for edge in (boxes[:, 1], boxes[:, 1] + boxes[:, 3]))
    expected = np.column_stack([boxes[:, 0], tops, boxes[:, 2], bottoms - tops])[bottoms > tops]
    assert np.array_equal(
        np.loadtxt(tool.folder / "out.csv", delimiter=",", skiprows=1, usecols=range(4)), expected
    )
