"""Shapes that go through a chain agree with their own pixels, which go through it as a mask."""

import json

import cv2
import numpy as np
import pytest
from matplotlib.path import Path as Outline
from PIL import Image
from pycocotools import mask as masks

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

HEIGHT, WIDTH = 90, 120
IMAGES = 4
EXACT_CHAINS = [
    "crop --grid 50x40",
    "crop --grid 64x48 --overlap 9 --edge pad --then transpose --mode flip-h --chance 0.5",
    "transpose --mode rot90 --chance 0.5 --then crop --grid 45x70 --edge drop",
    "crop --random 70x50 --then transpose --mode transverse --then crop --grid 30x40",
]
SCALED_CHAINS = [
    "crop --random-area 0.2,0.7 --then resize --size 96x96"
    " --then transpose --mode flip-v --chance 0.5",
    "resize --letterbox 150 --then transpose --mode flip-h --chance 0.5 --then crop --grid 80x80",
    "crop --grid 70x60 --then transpose --mode transpose --then resize --scale 0.8",
]


def filled(polygons, shape):
    """The pixels whose centres are in any of the polygons."""
    centres = np.indices(shape)[::-1].reshape(2, -1).T + 0.5
    inside = [Outline(np.reshape(one, (-1, 2))).contains_points(centres) for one in polygons]
    return np.any(inside, axis=0).reshape(shape)


def star(rng, centre, radius):
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)[:: rng.choice([-1, 1])] + rng.random()
    radii = rng.uniform(0.3, 1, (12, 1)) * radius
    return centre + radii * np.c_[np.cos(angles), np.sin(angles)]


def spiral(rng):
    angles = np.linspace(0, 4 * np.pi, 30)[:, None] + rng.uniform(0, 6)
    radii = np.linspace(10, 43, 30)[:, None]
    directions = np.hstack([np.cos(angles), np.sin(angles)])
    return [60, 45] + np.vstack([radii * directions, ((radii - 8) * directions)[::-1]])


def blobs(rng, cells):
    smooth = cv2.resize(rng.random(cells), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    return np.pad((smooth > np.median(smooth))[7:-9, 5:-3], [(7, 9), (5, 3)])


def make_objects(rng):
    """Returns the pixels and the annotation of each of six objects."""
    made = []
    for parts in (
        [star(rng, rng.uniform(44, 46, 2), 43)],
        [star(rng, [25, 30], 24), star(rng, [95, 65], 24), star(rng, [90, 18], 15)],
        [spiral(rng)],
        [rng.uniform(0, [WIDTH, HEIGHT], (7, 2))],  # This one crosses itself.
    ):
        polygons = [part.round(2).ravel().tolist() for part in parts]
        made.append((filled(polygons, (HEIGHT, WIDTH)), polygons))
    for pixels in (blobs(rng, (4, 5)), blobs(rng, (9, 12))):
        runs = masks.encode(np.asfortranarray(pixels, np.uint8))
        made.append((pixels, {"size": runs["size"], "counts": runs["counts"].decode()}))
    return made


def bounds_of(segmentation):
    if isinstance(segmentation, list):
        points = np.concatenate(segmentation).reshape(-1, 2)
        return [*points.min(axis=0).tolist(), *np.ptp(points, axis=0).tolist()]
    return masks.toBbox(as_runs(segmentation)).tolist()


def as_runs(mask):
    return masks.frPyObjects(mask, *mask["size"]) if isinstance(mask["counts"], list) else mask


def write_inputs(folder, rng):
    """Object i is bit i of its image's label mask, and has the class i."""
    content = {"images": [], "annotations": []}
    content["categories"] = [{"id": i, "name": f"object{i}"} for i in range(6)]
    areas = {}
    for name in ("images", "masks"):
        (folder / name).mkdir()
    for image in range(IMAGES):
        name, bits = f"{'abcd'[image]}.png", np.zeros((HEIGHT, WIDTH), np.uint8)
        content["images"].append({"id": image, "file_name": name, "width": WIDTH, "height": HEIGHT})
        for i, (pixels, segmentation) in enumerate(make_objects(rng)):
            bits |= pixels.astype(np.uint8) << i
            areas[name[0], i] = pixels.sum()
            content["annotations"].append(
                {"id": len(areas), "image_id": image, "category_id": i}
                | {"bbox": bounds_of(segmentation), "segmentation": segmentation}
            )
        Image.new("L", (WIDTH, HEIGHT)).save(folder / "images" / name)
        Image.fromarray(bits).save(folder / "masks" / name)
    (folder / "set.json").write_text(json.dumps(content))
    return areas


def run_chain(tool, chain, labels, min_visible=0):
    """Returns the label mask of each result, by its name."""
    command, *options = chain.split()
    tool.run(
        *[command, "images", *options, "--seed", 5, "-o", "out/", "--min-visible", min_visible],
        *["--masks", "masks", "--masks-out", "out_masks/", "--mask-fill", 0],
        *["--rects", "set.json", "--rects-out", labels],
    )
    return {path.name: np.array(Image.open(path)) for path in (tool.folder / "out_masks").iterdir()}


def read_coco(path):
    content = json.loads(path.read_text())
    names = {image["id"]: image["file_name"] for image in content["images"]}
    return {(names[one["image_id"]], one["category_id"]): one for one in content["annotations"]}


def assert_agree(pairs, is_exact):
    """Each pair is a filled shape and its mask. Scaling moves a mask's edges by up to a pixel."""
    for got, expected in pairs:
        if is_exact:
            # Vertices are rounded to hundredths, which may move an edge across a pixel's centre.
            assert (got != expected).sum() <= 2
        else:
            differs = (got != expected).astype(np.uint8)
            assert not cv2.erode(differs, np.ones((3, 3)), borderValue=0).any()
    shared = sum((got & expected).sum() for got, expected in pairs)
    assert shared / sum((got | expected).sum() for got, expected in pairs) > 0.93


@pytest.mark.parametrize("chain", EXACT_CHAINS + SCALED_CHAINS)
def test_coco_shapes_agree_with_masks_and_boxes_are_their_bounds(tool, rng, chain):
    write_inputs(tool.folder, rng)
    results = run_chain(tool, chain, "out.json")
    written, pairs = read_coco(tool.folder / "out.json"), []
    for name, bits in results.items():
        for i in range(6):
            got, one = np.zeros(bits.shape, bool), written.get((name, i))
            if one:
                shape = one["segmentation"]
                is_mask = isinstance(shape, dict)
                got = masks.decode(as_runs(shape)) > 0 if is_mask else filled(shape, bits.shape)
                # The box of a mask that is only scaled keeps its fractions of a pixel.
                tolerance = 1 if is_mask and chain in SCALED_CHAINS else 0.011
                np.testing.assert_allclose(one["bbox"], bounds_of(shape), atol=tolerance)
            pairs.append((got, bits >> i & 1 > 0))
    assert_agree(pairs, chain in EXACT_CHAINS)


@pytest.mark.parametrize("chain", EXACT_CHAINS + SCALED_CHAINS)
def test_yolo_polygons_agree_with_masks(tool, rng, chain):
    write_inputs(tool.folder, rng)
    pairs = []
    for name, bits in run_chain(tool, chain, "labels/").items():
        rows = (tool.folder / "labels" / name).with_suffix(".txt").read_text().splitlines()
        polygons = {int(row[0]): np.array(row.split()[1:], float).reshape(-1, 2) for row in rows}
        for i in range(6):
            got = np.zeros(bits.shape, bool)
            if i in polygons:
                assert 0 <= polygons[i].min() and polygons[i].max() <= 1
                # A joining line may pass exactly through centres, which this moves off it.
                got = filled([polygons[i] * bits.shape[::-1] + [1e-4, 3e-5]], bits.shape)
            pairs.append((got, bits >> i & 1 > 0))
    assert_agree(pairs, chain in EXACT_CHAINS)


def test_min_visible_measures_the_shape(tool, rng):
    areas = write_inputs(tool.folder, rng)
    results = run_chain(tool, "crop --grid 60x50 --overlap 20", "out.json", min_visible=0.3)
    written, verdicts = read_coco(tool.folder / "out.json"), set()
    for name, bits in results.items():
        for i in range(6):
            share = (bits >> i & 1).sum() / areas[name[0], i]
            if abs(share - 0.3) > 0.02:
                assert ((name, i) in written) == (share > 0.3)
                verdicts.add((i, share > 0.3))
    assert len(verdicts) == 12


def test_a_mask_of_noise_is_traced_exactly(tool, rng):
    pixels = rng.random((HEIGHT, WIDTH)) < np.linspace(0.05, 0.95, WIDTH)
    write_inputs(tool.folder, rng)
    content = json.loads((tool.folder / "set.json").read_text())
    content["annotations"][0]["bbox"] = [0, 0, WIDTH, HEIGHT]
    runs = masks.encode(np.asfortranarray(pixels, np.uint8))
    content["annotations"][0]["segmentation"] = {**runs, "counts": runs["counts"].decode()}
    (tool.folder / "set.json").write_text(json.dumps(content))
    run_chain(tool, "resize --scale 1", "labels/")
    row = (tool.folder / "labels/a.txt").read_text().splitlines()[0]
    outline = np.array(row.split()[1:], float).reshape(-1, 2) * [WIDTH, HEIGHT] + [1e-4, 3e-5]
    np.testing.assert_array_equal(filled([outline], pixels.shape), pixels)
