"""Outlines with holes and excluded areas, against NumPy's test of whether a point is inside."""

import json
import time

import numpy as np
import pytest
from pycocotools import mask as coco_masks


def holds(ring, x, y):
    inside = np.zeros(x.shape, bool)
    for (x0, y0), (x1, y1) in zip(ring, np.roll(ring, 1, axis=0), strict=True):
        if y0 != y1:
            inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return inside


def covered(annotation, x, y):
    inside = np.zeros(x.shape, bool)
    for part in annotation["segmentation"]:
        inside |= holds(np.reshape(part, (-1, 2)), x, y)
    return inside


def star(rng, centre, radius, count, roughness=0.5):
    angles = np.arange(count) * 2 * np.pi / count
    radii = radius * (1 - roughness * rng.random(count))
    return (centre + np.stack([np.cos(angles), np.sin(angles)], 1) * radii[:, None]).round(2)


def write_layers(tool, layers):
    """Each layer is an outline, and then the areas that are excluded from it."""
    text = "<Annotations>"
    for number, rings in enumerate(layers):
        text += f'<Annotation Name="c{number}"><Regions>'
        for index, ring in enumerate(rings):
            vertices = "".join(f'<Vertex X="{x}" Y="{y}"/>' for x, y in ring)
            text += f'<Region NegativeROA="{int(index > 0)}">{vertices}</Region>'
        text += "</Regions></Annotation>"
    (tool.folder / "a.xml").write_text(text + "</Annotations>")


def left_of(rings, x, y):
    return holds(rings[0], x, y) & ~np.any([holds(ring, x, y) for ring in rings[1:]], axis=0)


def read(tool, name):
    return json.loads((tool.folder / name).read_text())


def test_tangled_exclusions_on_a_coarse_grid_leave_the_right_points(tool, rng):
    # So few places make many vertices and edges coincide. The first two corners keep each outline
    # from being an island.
    layers = [
        [
            np.concatenate([[[0, -100], [100, -100]], rng.integers(0, 6, (5, 2)) * 100]),
            *(rng.integers(0, 6, (rng.integers(3, 7), 2)) * 100 for _ in range(4)),
        ]
        for _ in range(500)
    ]
    write_layers(tool, layers)
    tool.run("convertrects", "a.xml", "-o", "out.json")
    coco = read(tool, "out.json")
    layer_of = {category["id"]: int(category["name"][1:]) for category in coco["categories"]}
    x, y = rng.uniform(-100, 500, (2, 4000))
    assert len(coco["annotations"]) == len(layers)
    for annotation in coco["annotations"]:
        expected = left_of(layers[layer_of[annotation["category_id"]]], x, y)
        assert (covered(annotation, x, y) != expected).sum() <= 2


@pytest.mark.parametrize("hole_count", [3, 150])
def test_each_tile_of_a_long_outline_has_the_right_points_area_and_box(tool, rng, hole_count):
    rings = [star(rng, 800, 790, 700, 0.2)]
    rings += [
        star(rng, rng.uniform(100, 1500, 2), 500 / hole_count**0.5, 12) for _ in range(hole_count)
    ]
    write_layers(tool, [rings])
    tool.run("fill", "--size=1600x1600", "--value=0", "-o", "a.png")
    tool.run(
        *"crop a.png --grid 200x200 -o out/{x}_{y}.npy --rects a.xml --rects-out out.json".split()
    )
    coco = read(tool, "out.json")
    by_image = {annotation["image_id"]: annotation for annotation in coco["annotations"]}
    y, x = np.mgrid[:200:2, :200:2] + 1.0013
    for image in coco["images"]:
        left, top = map(int, image["file_name"][:-4].split("_"))
        expected = left_of(rings, x + left, y + top)
        annotation = by_image.get(image["id"])
        if not annotation:
            assert not expected.any()
            continue
        assert (covered(annotation, x, y) != expected).sum() <= 12
        assert annotation["area"] == pytest.approx(4 * expected.sum(), abs=200)
        runs = coco_masks.merge(coco_masks.frPyObjects(annotation["segmentation"], 200, 200))
        assert coco_masks.area(runs) == pytest.approx(annotation["area"], abs=100)
        box = np.array(annotation["bbox"])
        points = np.stack([x[expected], y[expected]], 1)
        assert ((points >= box[:2] - 0.1) & (points <= box[:2] + box[2:] + 0.1)).all()


def test_a_long_outline_among_many_cells_is_tiled_in_about_linear_time(tool, rng):
    """Looking at every vertex, or every cell above, for each tile would take minutes."""
    outline = star(rng, 2000, 1990, 200000, 0.001)
    corners = rng.integers(0, 200, (50000, 1, 2)) * 20 + [[2, 2], [8, 2], [8, 8]]
    features = [{"type": "Polygon", "coordinates": [ring.tolist()]} for ring in [outline, *corners]]
    (tool.folder / "a.geojson").write_text(json.dumps(features))
    tool.run("fill", "--size=4000x4000", "--value=0", "-o", "a.npy")
    start = time.monotonic()
    tool.run(*"crop a.npy --grid 40x40 -o out/ --rects a.geojson --rects-out out.json".split())
    assert time.monotonic() - start < 60
    x, y = outline.T
    area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    total = sum(annotation["area"] for annotation in read(tool, "out.json")["annotations"])
    assert total == pytest.approx(area + 18 * len(corners), rel=1e-5)
