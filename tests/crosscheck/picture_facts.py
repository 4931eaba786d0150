"""Resolutions, palettes, quality and further frames of the picture formats, against Pillow."""

import io
import json
import subprocess
from pathlib import Path

import numpy as np
import png
import pytest
import tifffile
from PIL import Image, JpegImagePlugin

GAIN_MAP = Path(__file__).parents[1] / "images/colour/gain_map.jpg"
ORIENTATION, X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT = 0x112, 0x11A, 0x11B, 0x128


@pytest.fixture
def photo(rng):
    return Image.fromarray(rng.integers(0, 256, (40, 60, 3), np.uint8))


def exif_of(tags):
    exif = Image.Exif()
    exif.update(tags)
    return exif


def result_of(tool, *arguments, name):
    tool.run(*arguments, "-o", name, "--force")
    return Image.open(io.BytesIO((tool.folder / name).read_bytes()))


def in_place(tool, command, name, *arguments):
    done = tool.run(command, name, *arguments, "-o", name, "--force")
    return Image.open(io.BytesIO((tool.folder / name).read_bytes())), done.stderr


@pytest.mark.parametrize("simd", ["on", "off"])
@pytest.mark.parametrize("source", ["in.png", "in.jpg"])
@pytest.mark.parametrize("name", ["out.png", "out.jpg"])
def test_dpi_is_kept_until_the_image_is_rescaled(tool, photo, monkeypatch, simd, source, name):
    if simd == "off":
        monkeypatch.setenv("NCVTOOL_SIMD", "off")
    photo.save(tool.folder / source, dpi=(300, 150))
    kept = result_of(tool, "crop", source, "--rect", "1,1,9,9", name=name)
    assert kept.info["dpi"] == pytest.approx((300, 150), abs=0.02)
    turned = result_of(tool, "transpose", source, name=name)
    assert turned.info["dpi"] == pytest.approx((150, 300), abs=0.02)
    assert "dpi" not in result_of(tool, "resize", source, "--fit", "30", name=name).info
    photo.save(tool.folder / source)
    assert not {"dpi", "aspect"} & set(result_of(tool, "convert", source, name=name).info)


def test_exif_states_the_resolution_of_the_stored_image(tool, photo):
    tags = {ORIENTATION: 6, X_RESOLUTION: 40.0, Y_RESOLUTION: 80.0, RESOLUTION_UNIT: 3}
    photo.save(tool.folder / "in.jpg", exif=exif_of(tags))
    info = result_of(tool, "convert", "in.jpg", name="out.jpg").info
    assert (info["jfif_unit"], info["jfif_density"]) == (2, (80, 40))


def test_a_ratio_without_a_unit(tool):
    with (tool.folder / "in.png").open("wb") as file:
        png.Writer(1, 1, x_pixels_per_unit=204, y_pixels_per_unit=98).write(file, [[0]])
    info = result_of(tool, "convert", "in.png", name="out.jpg").info
    assert (info["jfif_unit"], info["jfif_density"]) == (0, (204, 98))
    assert result_of(tool, "convert", "out.jpg", name="out.png").info["aspect"] == (204, 98)


@pytest.mark.parametrize(("per_centimetre", "fits"), [(39_604, True), (100_000, False)])
def test_the_pixel_size_of_a_slide(tool, photo, per_centimetre, fits):
    tifffile.imwrite(
        tool.folder / "in.tif",
        np.asarray(photo),
        resolution=(per_centimetre,) * 2,
        resolutionunit="centimeter",
    )
    assert ("cannot state" in tool.run("convert", "in.tif", "-o", "out.jpg").stderr) != fits
    info = Image.open(tool.folder / "out.jpg").info
    assert (info["jfif_unit"], info["jfif_density"][0]) == ((2, per_centimetre) if fits else (0, 1))
    dpi = result_of(tool, "convert", "in.tif", name="out.png").info["dpi"]
    assert dpi[0] == pytest.approx(2.54 * per_centimetre)


@pytest.mark.parametrize("name", ["in.png", "in.jpg"])
def test_editing_in_place_brings_every_density_up_to_date(tool, photo, name):
    tags = {X_RESOLUTION: 300.0, Y_RESOLUTION: 150.0, RESOLUTION_UNIT: 2, 0x10F: "Maker"}
    photo.save(tool.folder / name, dpi=(300, 150), exif=exif_of(tags))
    image, _ = in_place(tool, "transpose", name)
    assert image.info["dpi"] == pytest.approx((150, 300), abs=0.02)
    assert dict(image.getexif()) == tags | {X_RESOLUTION: 150, Y_RESOLUTION: 300}
    assert (tool.folder / name).read_bytes().count(b"pHYs" if name == "in.png" else b"JFIF") == 1
    image, _ = in_place(tool, "resize", name, "--fit", "30")
    assert dict(image.getexif()) == {RESOLUTION_UNIT: 2, 0x10F: "Maker"}
    assert image.info.get("jfif_unit", 0) == 0
    assert b"pHYs" not in (tool.folder / name).read_bytes()


def test_real_densities(tool, data):
    paths = [*data.glob("photos/*.*g"), *data.glob("pngsuite/cd[fhsu]*.png")]
    assert paths
    for path in paths:
        old, new = Image.open(path), result_of(tool, "convert", path, name="out.png")
        if old.format == "PNG" or old.info.get("jfif_unit"):
            assert new.info.get("dpi", ()) == pytest.approx(old.info.get("dpi", ()), abs=0.02), path
        if len(set(old.info.get("aspect", ()))) == 2:
            assert new.info["aspect"] == old.info["aspect"], path


def test_real_palettes_are_kept(tool, data):
    paths = sorted(data.glob("pngsuite/[!x]???3p*.png"))
    assert paths
    for path, (written,) in zip(paths, tool.outputs("transpose", paths, format="png"), strict=True):
        old, new = Image.open(path).transpose(Image.Transpose.TRANSPOSE), Image.open(written)
        assert (new.mode, new.getpalette()) == ("P", old.getpalette()), path
        assert np.array_equal(np.asarray(new), np.asarray(old)), path
        assert new.convert("RGBA").tobytes() == old.convert("RGBA").tobytes(), path


@pytest.mark.parametrize("effort", ["fast", "small"])
def test_an_index_past_the_palette_gives_a_valid_png(tool, effort):
    with (tool.folder / "in.png").open("wb") as file:
        png.Writer(3, 1, palette=[(9, 8, 7), (6, 5, 4)]).write(file, [[0, 1, 2]])
    done = tool.run("convert", "in.png", "--compression", effort, "-o", "out.png")
    assert "palette lacks" in done.stderr
    _, _, rows, _ = png.Reader(filename=tool.folder / "out.png").asRGB8()
    assert [list(row) for row in rows] == [[9, 8, 7, 6, 5, 4, 0, 0, 0]]
    subprocess.run(["pngcheck", "-q", tool.folder / "out.png"], check=True)
    tool.run("convert", "in.png", "--strict", "-o", "strict.png", status=1)


@pytest.mark.parametrize("name", ["in.gif", "in.bmp", "in.tga", "in.png"])
def test_a_colour_table_means_classes(tool, photo, name):
    photo.quantize(5).save(tool.folder / name)
    expected = Image.open(tool.folder / name).resize((25, 17), Image.Resampling.NEAREST)
    found = result_of(tool, "resize", name, "--size", "25x17", name="out.png")
    assert found.convert("RGB").tobytes() == expected.convert("RGB").tobytes()


def test_a_grey_bmp_is_a_photo(tool, photo):
    for name in ("in.bmp", "in.png"):
        photo.convert("L").save(tool.folder / name)
    found, expected = (tool.apply("resize", name, "--fit", "25") for name in ("in.bmp", "in.png"))
    assert np.array_equal(found[..., :1], expected)


@pytest.mark.parametrize("bits", [1, 2, 4])
@pytest.mark.parametrize("decoder", [[], ["--decoder", "stb"]])
def test_classes_of_few_bits_keep_their_values(tool, rng, bits, decoder):
    samples = rng.integers(0, 2**bits, (9, 13), np.uint8)
    png.from_array(samples, f"L;{bits}").save(tool.folder / "in.png")
    assert np.array_equal(
        tool.apply("convert", "in.png", "--categorical", *decoder)[..., 0], samples
    )
    assert np.array_equal(
        tool.apply("convert", "in.png", *decoder)[..., 0], samples * (255 // (2**bits - 1))
    )


@pytest.mark.parametrize(
    ("quality", "expected"), [(50, 90), (90, 90), (93, 93), (98, 98), (100, 100)]
)
@pytest.mark.parametrize(("subsampling", "kept"), [(0, 0), (1, 0), (2, 2)])
def test_a_jpeg_edited_in_place_keeps_its_quality(
    tool, photo, quality, expected, subsampling, kept
):
    photo.save(tool.folder / "in.jpg", quality=quality, subsampling=subsampling)
    photo.save(tool.folder / "expected.jpg", quality=expected)
    image, said = in_place(tool, "transpose", "in.jpg")
    assert image.quantization == Image.open(tool.folder / "expected.jpg").quantization
    assert JpegImagePlugin.get_sampling(image) == kept
    assert f"quality {expected}, which is no lower" in said


def test_a_cameras_own_tables_are_matched_everywhere(tool, photo):
    tables = [[20] * 63 + [5], [3] + [30] * 63]
    photo.save(tool.folder / "in.jpg", qtables=tables)
    image, _ = in_place(tool, "transpose", "in.jpg")
    assert (np.array(list(image.quantization.values())) <= tables).all()
    assert image.quantization[0][63] == 4


def test_the_user_overrules_the_quality_of_an_input(tool, photo):
    photo.save(tool.folder / "in.jpg", quality=98, subsampling=0)
    image, said = in_place(tool, "transpose", "in.jpg", "--quality", "60", "--subsampling", "420")
    assert "quality 60, which is lower" in said
    assert JpegImagePlugin.get_sampling(image) == 2


def test_a_lossless_webp_stays_lossless(tool, photo):
    photo.save(tool.folder / "in.webp", lossless=True)
    photo.save(tool.folder / "lossy.webp")
    assert result_of(tool, "convert", "in.webp", name="out.webp").tobytes() == photo.tobytes()
    for arguments in (["in.webp", "--quality", "90"], ["lossy.webp"]):
        result_of(tool, "convert", *arguments, name="out.webp")
        assert (tool.folder / "out.webp").read_bytes()[12:16] == b"VP8 "


@pytest.mark.parametrize("name", ["in.gif", "in.webp", "in.png", "in.mpo"])
def test_further_frames_earn_a_warning(tool, photo, name):
    path = tool.folder / name
    photo.save(path)
    assert "frames" not in tool.run("convert", name, "-o", "still.npy").stderr
    photo.save(
        path, save_all=True, append_images=[photo.rotate(90), photo.rotate(180)], lossless=True
    )
    assert "holds 3 frames" in tool.run("convert", name, "-o", "out.npy").stderr
    expected = np.asarray(Image.open(path).convert("RGB"))
    assert np.array_equal(np.load(tool.folder / "out.npy")[..., :3], expected)
    assert json.loads(tool.run("info", name, "--json").stdout)["pages"] == 3


def test_a_gain_map_is_named(tool):
    said = tool.run("resize", GAIN_MAP, "--fit", "100", "-o", "out.jpg").stderr
    assert "HDR gain map" in said
    assert "frames" not in said


@pytest.mark.parametrize(
    ("name", "options", "word"),
    [
        ("a.jpg", {}, "baseline"),
        ("a.jpg", {"progressive": True}, "progressive"),
        ("a.webp", {}, "lossy"),
        ("a.webp", {"lossless": True}, "lossless"),
        ("a.tga", {"rle": True}, "run-length"),
    ],
)
def test_info_names_the_compression(tool, photo, name, options, word):
    photo.save(tool.folder / name, **options)
    assert word in tool.run("info", name).stdout
