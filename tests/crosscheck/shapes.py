"""Polygons, masks and keypoints against pycocotools, OpenCV and NumPy."""

import base64
import io
import json

import cv2
import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as masks
from pycocotools.coco import COCO

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

# A box far away leaves the shape alone in the picture.
NO_BOX = [-99, -99, 1, 1]
SOLID = ["--shapes", "--opacity", 1, "--color", 255, "--no-labels"]


def write_coco(tool, shape, annotations, one_each=False, **category):
    images = [
        {"id": i, "file_name": f"input{i}.npy", "width": shape[1], "height": shape[0]}
        for i in range(len(annotations) if one_each else 1)
    ]
    annotations = [
        {"id": i + 1, "image_id": i * one_each, "category_id": 1, "bbox": NO_BOX, **one}
        for i, one in enumerate(annotations)
    ]
    categories = [{"id": 1, "name": "thing", **category}]
    content = {"images": images, "annotations": annotations, "categories": categories}
    (tool.folder / "set.json").write_text(json.dumps(content))
    return "set.json"


def drawn_alone(tool, shape, segmentations):
    path = write_coco(tool, shape, [{"segmentation": one} for one in segmentations], True)
    blanks = [np.zeros(shape, np.uint8)] * len(segmentations)
    return [image[..., 0] > 0 for image in tool.apply_all("drawrects", blanks, path, *SOLID)]


def packed(mask):
    encoded = masks.encode(np.asfortranarray(mask, np.uint8))
    return {"size": encoded["size"], "counts": encoded["counts"].decode()}


def listed(mask):
    changes = np.flatnonzero(np.diff(mask.T.ravel(), prepend=False))
    return {"counts": np.diff([0, *changes, mask.size]).tolist(), "size": mask.shape}


def blobs(rng, shape):
    coarse = rng.random((rng.integers(1, 9), rng.integers(1, 30)))
    return cv2.resize(coarse, shape[::-1]) > rng.random()


def mask_of(segmentation, shape):
    if isinstance(segmentation, list) or isinstance(segmentation["counts"], list):
        segmentation = masks.frPyObjects(segmentation, *shape)
    return np.atleast_3d(masks.decode(segmentation)).any(axis=2)


def assert_same_but_on_outline(got, polygons, shape):
    outline = np.zeros(shape, np.uint8)
    corners = [np.rint(np.reshape(one, (-1, 2)) - 0.5).astype(np.int32) for one in polygons]
    cv2.polylines(outline, corners, True, 1, 2)
    differences = got != mask_of(polygons, shape)
    assert not differences[outline == 0].any()
    assert differences.sum() < outline.sum() / 8


@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (70, 1), (97, 131)])
@pytest.mark.parametrize("form", [packed, listed])
def test_run_lengths_are_pycocotools_masks(tool, rng, shape, form):
    made = [blobs(rng, shape) for _ in range(20)]
    made += [np.zeros(shape, bool), np.ones(shape, bool), rng.random(shape) > 0.5]
    assert np.array_equal(drawn_alone(tool, shape, [form(mask) for mask in made]), made)


def test_polygons_differ_only_on_their_outline(tool, rng):
    shape = (97, 131)
    made = [
        [rng.uniform(-20, 150, 2 * rng.integers(3, 9)).round(2).tolist() for _ in range(1 + i % 3)]
        for i in range(60)
    ]
    for got, polygons in zip(drawn_alone(tool, shape, made), made, strict=True):
        assert_same_but_on_outline(got, polygons, shape)


@pytest.mark.parametrize(
    "name", ["coco_rle/panoptic_coco_detection_format.json", "coco_polygons/annotations.json"]
)
def test_real_annotations(tool, data, name):
    coco = COCO(data / "shapes" / name)
    assert coco.anns
    for image in coco.imgs.values():
        shape = image["height"], image["width"]
        made = [one["segmentation"] for one in coco.imgToAnns[image["id"]]]
        for got, one in zip(drawn_alone(tool, shape, made) if made else [], made, strict=True):
            if isinstance(one, list):
                assert_same_but_on_outline(got, one, shape)
            else:
                assert np.array_equal(got, mask_of(one, shape))


@pytest.mark.parametrize("dtype, ink", [("u1", 200), ("u2", 60000), ("i2", -300), ("f4", 0.75)])
def test_tints_mix_in_order(tool, rng, dtype, ink):
    image = rng.uniform(0, 250, (60, 90, 3)).astype(dtype)
    made = [blobs(rng, (60, 90)) for _ in range(4)]
    path = write_coco(tool, (60, 90), [{"segmentation": packed(mask)} for mask in made])
    expected = image.astype(float)
    for mask in made:
        expected[mask] = 0.75 * expected[mask] + 0.25 * ink
    got = tool.apply("drawrects", image, path, "--shapes", "--opacity", 0.25, f"--color={ink}")
    np.testing.assert_allclose(got, expected, atol=1e-3 if dtype == "f4" else 1.4)


def test_keypoints_and_bones(tool):
    keypoints = [20, 20, 2, 80, 20, 1, 80, 70, 2, 20, 70, 0]
    path = write_coco(
        tool, (90, 100), [{"keypoints": keypoints}], skeleton=[[1, 2], [3, 4], [1, 9]]
    )
    got = tool.apply("drawrects", np.zeros((90, 100), np.uint8), path, *SOLID, "--thickness", 2)
    y, x = np.mgrid[:90, :100] + 0.5
    to_dots = np.min([np.hypot(x - a, y - b) for a, b in [(20, 20), (80, 20), (80, 70)]], axis=0)
    bone = (abs(y - 20) < 1) & (abs(x - 50) < 30)
    assert got[bone | (to_dots < 3.3)].all()
    assert not got[~bone & (to_dots > 3.5)].any()


def test_labelme_mask_and_circle(tool, rng):
    mask, png = blobs(rng, (20, 30)), io.BytesIO()
    Image.fromarray(mask.astype(np.uint8)).save(png, "png")
    shapes = [
        {"shape_type": "mask", "points": [[5.5, 7], [34.5, 26]]},
        {"shape_type": "circle", "points": [[70, 40], [73, 44]], "label": "a"},
    ]
    shapes[0]["mask"] = base64.b64encode(png.getvalue()).decode()
    content = {"imagePath": "..\\a.png", "imageWidth": 90, "imageHeight": 60, "shapes": shapes}
    (tool.folder / "a.json").write_text(json.dumps(content))
    written = json.loads(tool.run("grouprects", "a.json", "--nms=1", "--to=coco").stdout)
    first, second = written["annotations"]
    assert written["images"][0]["file_name"] == "a.png"
    assert (first["bbox"], second["bbox"]) == ([5, 7, 30, 20], [65, 35, 10, 10])
    assert np.array_equal(
        mask_of(first["segmentation"], (60, 90)), np.pad(mask, [(7, 33), (5, 55)])
    )
    assert second["area"] == pytest.approx(25 * np.pi, rel=0.01)


CHAINS = [
    "transpose --mode rot90",
    "transpose --mode flip-h --then crop --rect 20,10,70,60",
    "transpose --then crop --rect 5,30,50,90 --then resize --scale 2 --filter nearest",
]


@pytest.mark.parametrize("chain", CHAINS)
def test_masks_move_as_their_pixels(tool, rng, chain):
    mask = blobs(rng, (97, 131)) ^ (rng.random((97, 131)) > 0.9)
    path = write_coco(tool, mask.shape, [{"segmentation": packed(mask), "bbox": [0, 0, 131, 97]}])
    first, *rest = chain.split()
    moved = tool.apply(first, mask.astype(np.uint8), *rest, "--rects", path, "--rects-out=o.json")
    coco = COCO(tool.folder / "o.json")
    assert np.array_equal(coco.annToMask(coco.anns[1]), moved[..., 0])
    assert coco.anns[1]["area"] == moved.sum()


@pytest.mark.parametrize("chain", [*CHAINS, "resize --letterbox 77x77"])
def test_written_shapes_draw_as_in_the_chain(tool, rng, monkeypatch, chain):
    image, box = rng.integers(0, 256, (97, 131, 3), np.uint8), [10, 10, 110, 80]
    annotations = [
        {"bbox": box, "segmentation": [rng.uniform(0, 110, 14).tolist() for _ in range(2)]},
        {"bbox": box, "segmentation": packed(blobs(rng, (97, 131)))},
        {"bbox": box, "keypoints": np.insert(rng.uniform(0, 97, (5, 2)), 2, 2, 1).ravel().tolist()},
    ]
    names = ["nose", "l_eye", "r_eye", "l_ear", "r_ear"]
    path = write_coco(
        tool, (97, 131), annotations, keypoints=names, skeleton=[[1, 2], [2, 3], [4, 5]]
    )
    first, *rest = chain.split()
    plain = tool.apply(first, image, *rest, "--rects", path, "--rects-out=o.json")
    expected = tool.apply("drawrects", plain, "o.json", "--shapes")
    assert not np.array_equal(
        expected, tool.apply("drawrects", plain, "o.json", "--palette=distinct")
    )
    assert np.array_equal(
        tool.apply(first, image, *rest, "--then", "drawrects", path, "--shapes"), expected
    )
    monkeypatch.setenv("NCVTOOL_STRIP_ROWS", "7")
    whole = f"--rect=0,0,{plain.shape[1]},{plain.shape[0]}"
    assert np.array_equal(
        tool.apply("drawrects", plain, "o.json", "--shapes", "--then", "crop", whole), expected
    )


@pytest.mark.parametrize("name", ["yolo_seg/coco8-seg.yaml", "yolo_pose/coco8-pose.yaml"])
def test_real_yolo_rows_come_back(tool, data, name):
    path = data / "shapes" / name
    tool.run("grouprects", path, "--split=val", "--nms=1", "-o", "set.json")
    tool.run("grouprects", "set.json", "--nms=1", "--names", path, "-o", "back/")
    (old,) = (path.parent / "labels/val").glob("*.txt")
    texts = old.read_text(), (tool.folder / "back" / old.name).read_text()
    for was, got in zip(*(text.splitlines() for text in texts), strict=True):
        np.testing.assert_allclose(
            np.array(got.split(), float), np.array(was.split(), float), atol=2e-5
        )


def test_a_mask_of_too_many_vertices_is_traced_so_that_it_reads_back(tool, rng):
    shape = (900, 900)
    mask = cv2.resize(rng.random((300, 300)), shape, interpolation=cv2.INTER_CUBIC) > 0.5
    path = write_coco(tool, shape, [{"segmentation": packed(mask), "bbox": [0, 0, 900, 900]}])
    assert "traced at a lower resolution" in tool.run("convertrects", path, "-o", "yolo/").stderr
    tool.run("convertrects", "yolo", "--size=900x900", "--rects-format=yolo-seg", "-o", "back.json")
    (annotation,) = COCO(tool.folder / "back.json").anns.values()
    assert 50000 < len(annotation["segmentation"][0]) / 2 <= 100000
    assert (mask_of(annotation["segmentation"], shape) == mask).mean() > 0.8
