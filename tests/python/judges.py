"""Batches beside torchvision's, and as a pretrained model and one in training see them."""

import os
import shutil
from pathlib import Path

import numpy as np
import PIL
import pytest
import torch
from ncvtool import Loader
from PIL import Image
from torchvision import datasets, transforms

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
EVALUATION = (
    "resize --no-auto-orient --cover 256 --filter bilinear --rounding torchvision"
    " --then crop --center 224x224"
)


@pytest.fixture
def photographs(data: Path, tmp_path: Path) -> Path:
    """Each of ImageNet's photographs is in the folder of its class."""
    if int(PIL.__version__.split(".")[0]) < 13:
        pytest.skip("Pillow before 13 resizes some shapes differently")
    for file in (data / "imagenet").iterdir():
        (tmp_path / file.stem).mkdir()
        shutil.copy(file, tmp_path / file.stem)
    return tmp_path


def by_torchvision(folder: Path, *last_steps: object) -> list[torch.Tensor]:
    steps = transforms.Compose([transforms.Resize(256), transforms.CenterCrop(224), *last_steps])
    return next(iter(torch.utils.data.DataLoader(datasets.ImageFolder(folder, steps), 1000)))


def by_ncvtool(folder: Path, **options: object) -> list[torch.Tensor]:
    batches = list(Loader(folder, EVALUATION, batch_size=32, layout="NCHW", **options))
    parts = ([batch.images for batch in batches], [batch.labels for batch in batches])
    return [torch.cat(list(map(torch.from_dlpack, part))).cpu() for part in parts]


def test_bytes_equal_torchvisions(photographs: Path, data: Path, device: str) -> None:
    (photographs / "others").mkdir()
    for name in ("exif/Landscape_6.jpg", "pngsuite/basn6a08.png", "pngsuite/basn3p08.png"):
        shutil.copy(data / name, photographs / "others")
    theirs = by_torchvision(photographs, transforms.PILToTensor())
    assert len(theirs[0]) > 100
    torch.testing.assert_close(by_ncvtool(photographs, device=device), theirs, rtol=0, atol=0)


def test_floats_equal_torchvisions_within_rounding(photographs: Path, device: str) -> None:
    theirs, _ = by_torchvision(photographs, transforms.ToTensor(), transforms.Normalize(MEAN, STD))
    for dtype in ("float32", "float16", "bfloat16"):
        ours, _ = by_ncvtool(photographs, device=device, dtype=dtype, mean=MEAN, std=STD)
        half_a_step = torch.finfo(getattr(torch, dtype)).eps / 2
        torch.testing.assert_close(ours.float(), theirs, rtol=half_a_step, atol=1e-6)


def test_a_pretrained_model_predicts_the_same(photographs: Path) -> None:
    if os.environ.get("HF_HUB_OFFLINE") == "1":
        pytest.skip("the model is on Hugging Face's hub")
    import timm

    model = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True).eval()
    theirs, _ = by_torchvision(photographs, transforms.ToTensor(), transforms.Normalize(MEAN, STD))
    ours, _ = by_ncvtool(photographs, dtype="float32", mean=MEAN, std=STD)
    with torch.inference_mode():
        guesses = [
            torch.cat([model(some).argmax(1) for some in images.split(16)]).tolist()
            for images in (ours, theirs)
        ]
    assert guesses[0] == guesses[1]
    names, truth = timm.data.ImageNetInfo().label_names(), sorted(os.listdir(photographs))
    assert (
        np.mean([names[guess] == one for guess, one in zip(guesses[0], truth, strict=True)]) > 0.7
    )


def test_a_small_models_loss_falls(tmp_path: Path, rng: np.random.Generator, device: str) -> None:
    """Only the direction of its stripes shows an image's class, so the labels have to match."""
    y, x = np.indices((48, 48))
    for name, across in {"columns": x, "rows": y, "checks": x // 4 * 4 + y // 4 * 4}.items():
        (tmp_path / name).mkdir()
        for index in range(32):
            stripes = (across + rng.integers(8)) // 4 % 2 * rng.integers(90, 200)
            noisy = stripes[..., None] + rng.integers(0, 50, (48, 48, 3))
            Image.fromarray(noisy.astype(np.uint8)).save(tmp_path / name / f"{index}.jpg")
    loader = Loader(
        tmp_path,
        "crop --random-area 0.5,1 --then resize --size 24x24"
        " --then transpose --mode flip-h --chance 0.5",
        batch_size=16,
        shuffle=True,
        dtype="float32",
        layout="NCHW",
        mean=0.4,
        std=0.25,
        device=device,
    )
    torch.manual_seed(0)
    layers = [torch.nn.Conv2d(3, 16, 5), torch.nn.ReLU(), torch.nn.AdaptiveAvgPool2d(1)]
    model = torch.nn.Sequential(*layers, torch.nn.Flatten(), torch.nn.Linear(16, 3))
    model.to("cuda" if device == "gpu" else "cpu")
    optimizer, losses = torch.optim.Adam(model.parameters(), 0.02), []
    for _ in range(12):
        for batch in loader:
            guesses = model(torch.from_dlpack(batch.images))
            loss = torch.nn.functional.cross_entropy(guesses, torch.from_dlpack(batch.labels))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
    assert losses[0] > 0.9 and np.mean(losses[-6:]) < 0.2
