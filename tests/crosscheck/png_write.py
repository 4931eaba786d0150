"""Our PNG files against other encoders' sizes, and through a decoder that is not libpng."""

import numpy as np
import png
import pytest

from bench import png_size


@pytest.mark.parametrize("kind", png_size.KINDS)
def test_fast_is_small_enough(data, kind):
    sizes = {path.name: png_size.sizes_of(path) for path in png_size.pictures(data, kind)}
    assert sizes
    for name, size in sizes.items():
        assert size.fast <= size.opencv, name
    if kind == "photos":
        for name, size in sizes.items():
            assert size.fast <= png_size.ONE_PHOTO_AGAINST_PILLOW * size.pillow, name
            assert size.fast < size.stb, name
        ours, pillow = np.sum([(size.fast, size.pillow) for size in sizes.values()], axis=0)
        assert ours <= png_size.PHOTOS_AGAINST_PILLOW * pillow


@pytest.mark.parametrize("kind", ["screenshot", "rgba"])
def test_small_keeps_up_with_pillow(data, kind):
    for path in png_size.pictures(data, kind):
        small = png_size.idat_bytes(png_size.written_by_ncvtool(path, "small"))
        sizes = png_size.sizes_of(path)
        assert small <= min(sizes.fast, sizes.pillow), path.name


@pytest.mark.parametrize("compression", ["fast", "small"])
def test_pypng_reads_it_back(tool, rng, compression):
    images = [
        (rng.geometric(skew, (*rng.integers(1, 120, 2), channels)) - 1).astype(dtype)
        for dtype in (np.uint8, np.uint16)
        for channels in (1, 2, 3, 4)
        for skew in (1e-6, 0.3, 0.99)
    ]
    written = tool.outputs("convert", images, "--compression", compression, format="png")
    for image, (path,) in zip(images, written, strict=True):
        rows = png.Reader(bytes=path.read_bytes()).read()[2]
        np.testing.assert_array_equal(list(rows), image.reshape(len(image), -1))
