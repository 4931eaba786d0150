"""The sizes, offsets and draws that torchvision's transforms choose, and masks beside Pillow's."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from torchvision import datasets, transforms

RECIPES = Path(__file__).parents[2] / "docs" / "recipes.md"


@pytest.mark.parametrize("short_side, crop", [(32, (28, 28)), (21, (24, 30))])
def test_rounding_gives_resize_and_center_crop(tool, rng, short_side, crop):
    images = [rng.integers(0, 256, (*rng.integers(12, 130, 2), 3), np.uint8) for _ in range(300)]
    ours = tool.apply_all(
        "resize",
        images,
        *f"--cover {short_side} --filter bilinear --rounding torchvision".split(),
        *f"--then crop --center {crop[1]}x{crop[0]}".split(),
    )
    theirs = transforms.Compose([transforms.Resize(short_side), transforms.CenterCrop(crop)])
    for image, result in zip(images, ours, strict=True):
        np.testing.assert_array_equal(result, np.asarray(theirs(Image.fromarray(image))))


def test_the_imagenet_recipe_gives_the_pixels_of_image_folder(tool, data):
    folder = tool.folder / "images" / "class"
    shutil.copytree(data / "imagenet", folder)
    shutil.copy(data / "exif" / "Landscape_6.jpg", folder)
    shutil.copy(data / "pngsuite" / "basn6a08.png", folder)
    shutil.copy(data / "pngsuite" / "basn3p08.png", folder)
    recipe = re.search(r"\*\*ImageNet.*?\n    ncvtool (.*?)\n", RECIPES.read_text(), re.DOTALL)
    tool.run(*shlex.split(recipe[1]))
    steps = transforms.Compose([transforms.Resize(256), transforms.CenterCrop(224)])
    theirs = datasets.ImageFolder(folder.parent, steps)
    assert len(theirs) > 100
    for (path, _), (picture, _) in zip(theirs.samples, theirs, strict=True):
        ours = Image.open(tool.folder / "train" / "class" / f"{Path(path).stem}.png")
        assert ours.mode == "RGB"
        np.testing.assert_array_equal(np.asarray(ours), np.asarray(picture), path)


DRAWS = 3000


def drawn_parts(tool, width, height, *words):
    """Top, left, height and width of each draw, read from pixels that are their own coordinates."""
    tool.save("grid.npy", np.stack(np.indices((height, width), np.uint8), -1))
    (tool.folder / "in").mkdir()
    for index in range(DRAWS):
        (tool.folder / "in" / f"{index}.npy").hardlink_to(tool.folder / "grid.npy")
    tool.run("crop", "in", *words, "-o", "out/")
    parts = [np.load(path) for path in (tool.folder / "out").iterdir()]
    return np.array([(*part[0, 0], *part.shape[:2]) for part in parts], float)


def assert_one_distribution(ours, theirs):
    """Kolmogorov and Smirnov's test, at a level of one in ten thousand."""
    points = np.union1d(ours, theirs)
    shares = [np.searchsorted(np.sort(x), points, "right") / len(x) for x in (ours, theirs)]
    assert np.abs(shares[0] - shares[1]).max() < 2.23 * np.sqrt(1 / len(ours) + 1 / len(theirs))


@pytest.mark.parametrize(
    "width, height, scale, ratio",
    [(100, 75, (0.08, 1), None), (40, 120, (0.3, 0.9), None), (90, 60, (0.5, 1), (0.25, 1))],
)
def test_random_area_has_the_distribution_of_random_resized_crop(tool, width, height, scale, ratio):
    words = [f"--random-area={scale[0]},{scale[1]}"]
    words += [f"--random-aspect={ratio[0]},{ratio[1]}"] if ratio else []
    ours = drawn_parts(tool, width, height, *words)
    torch.manual_seed(0)
    picture = Image.new("L", (width, height))
    draw = transforms.RandomResizedCrop.get_params
    theirs = np.array([draw(picture, scale, ratio or (3 / 4, 4 / 3)) for _ in range(DRAWS)], float)

    def measures(top, left, down, across):
        return top, left, down, across, down * across, across / down, top - left

    for own, other in zip(measures(*ours.T), measures(*theirs.T), strict=True):
        assert_one_distribution(own, other)


def test_random_crops_and_flips_are_even(tool):
    words = "--random 5x4 --then transpose --mode transpose --chance 0.3".split()
    top, left, down, _ = drawn_parts(tool, 12, 9, *words).T
    torch.manual_seed(0)
    draws = [transforms.RandomCrop.get_params(Image.new("L", (12, 9)), (4, 5)) for _ in top]
    assert_one_distribution(top, np.array(draws)[:, 0])
    assert_one_distribution(left, np.array(draws)[:, 1])
    for is_turned in (down == 5, down[top < 3] == 5):
        assert abs(is_turned.mean() - 0.3) < 0.04


def test_a_palette_mask_is_letterboxed_as_pillow_does_it(tool, rng):
    for folder in ("images", "masks"):
        (tool.folder / folder).mkdir()
    palette = rng.integers(0, 256, 15, np.uint8).tolist()
    masks = []
    for index in range(20):
        size = rng.integers(9, 90, 2)
        masks.append(Image.fromarray(rng.integers(0, 5, size, np.uint8)))
        masks[-1].putpalette(palette)
        masks[-1].save(tool.folder / "masks" / f"{index}.png")
        Image.new("RGB", masks[-1].size, "white").save(tool.folder / "images" / f"{index}.png")
    tool.run(*"resize images --letterbox 64 -o out/ --masks masks --masks-out fitted".split())
    for index, mask in enumerate(masks):
        left, top, right, bottom = Image.open(tool.folder / "out" / f"{index}.png").getbbox()
        wanted = Image.new("P", (64, 64), 255)
        wanted.paste(mask.resize((right - left, bottom - top), Image.NEAREST), (left, top))
        ours = Image.open(tool.folder / "fitted" / f"{index}.png")
        assert ours.mode == "P" and ours.getpalette()[:15] == palette
        np.testing.assert_array_equal(np.asarray(ours), np.asarray(wanted))
