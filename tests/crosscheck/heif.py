"""HEIC and AVIF files, against libheif's own heif-convert, and against libavif through Pillow."""

import io
import json
import shutil
import struct
import subprocess
from dataclasses import replace

import cv2
import imagecodecs
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, ImageOps

from tests.goldens import heif_boxes as boxes
from tests.goldens.heif_boxes import Item, heif

pytestmark = pytest.mark.skipif(not shutil.which("heif-convert"), reason="it needs heif-convert")


def picture(width=96, height=64, channels=3, bits=8, seed=0):
    """Smooth colours with no symmetry, from black to white."""
    coarse = np.random.default_rng(seed).random((5, 7, 4), np.float32) * 1.6 - 0.3
    smooth = cv2.resize(coarse, (width, height))[..., :channels].clip(0, 1)
    return np.rint(smooth * (2**bits - 1)).astype("u1" if bits == 8 else "<u2")


def heic(pixels, bits=8, **options):
    mode = ["L", "LA", "RGB", "RGBA"][pixels.shape[2] - 1] + (f";{bits}" if bits > 8 else "")
    options["enc_params"] = {"preset": "ultrafast"}
    file = io.BytesIO()
    pillow_heif.encode(mode, pixels.shape[1::-1], pixels.tobytes(), file, quality=80, **options)
    return file.getvalue()


def avif(pixels, **options):
    file = io.BytesIO()
    Image.fromarray(pixels.squeeze()).save(file, "avif", speed=10, **options)
    return file.getvalue()


def coded(pixels, *properties, span="full", **references):
    """An AV1 item, which is taken out of a file that libavif wrote."""
    file = avif(pixels, range=span)
    start = file.index(b"av1C") - 4
    configuration = file[start : start + struct.unpack_from(">I", file, start)[0]]
    return Item(
        b"av01",
        file[file.index(b"mdat") + 4 :],
        [configuration, boxes.size(*pixels.shape[1::-1]), *properties],
        {kind.encode(): numbers for kind, numbers in references.items()},
    )


def plane(urn, *properties, seed=5):
    return coded(picture(channels=1, seed=seed), boxes.role(urn), *properties, auxl=[1])


def read(tool, content, *options):
    """Returns the pixels and the warnings."""
    (tool.folder / "in.heic").write_bytes(content)
    said = tool.run("convert", "in.heic", "-o", "out.npy", "-q", "--json", *options).stdout
    return np.atleast_3d(np.load(tool.folder / "out.npy")), " ".join(json.loads(said)["warnings"])


def refusal(tool, content, *options):
    (tool.folder / "in.heic").write_bytes(content)
    return tool.run("convert", "in.heic", "-o", "refused.npy", *options, status=1).stderr


def by_libheif(tool, content):
    (tool.folder / "judged.heic").write_bytes(content)
    subprocess.run(["heif-convert", "judged.heic", "judged.png"], cwd=tool.folder, check=True)
    return imagecodecs.png_decode((tool.folder / "judged.png").read_bytes())


@pytest.mark.parametrize(
    ("channels", "bits"),
    [(1, 8), (2, 8), (3, 8), (4, 8), (1, 10), (3, 10), (4, 10), (3, 12), (4, 12)],
)
@pytest.mark.parametrize("kind", ["heic", "avif"])
def test_pixels_are_those_of_libheif(tool, kind, channels, bits):
    pixels = picture(67, 45, channels, bits)
    content = (
        heic(pixels, bits, bit_depth=bits)
        if kind == "heic"
        else imagecodecs.avif_encode(pixels, 80, speed=10, bitspersample=bits)
    )
    found, warnings = read(tool, content)
    assert (found.shape, found.dtype, warnings) == (pixels.shape, pixels.dtype, "")
    expected = by_libheif(tool, content)[..., [0, 3][:channels] if channels < 3 else slice(None)]
    # heif-convert leaves the low bits of a deep sample 0, which would make white a little grey.
    unused = 8 * pixels.itemsize - bits
    assert np.array_equal(found >> unused, expected >> unused)
    assert found.max() == np.iinfo(found.dtype).max


@pytest.mark.parametrize("orientation", range(2, 9))
@pytest.mark.parametrize("kind", ["heic", "avif"])
def test_orientation_is_applied_once(tool, kind, orientation):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = orientation, "Maker"
    encode = heic if kind == "heic" else avif
    pixels = picture(channels=4)
    stored = by_libheif(tool, encode(pixels))
    content = encode(pixels, exif=exif.tobytes())
    assert np.array_equal(read(tool, content, "--no-auto-orient")[0], stored)
    tagged = Image.fromarray(stored)
    tagged.info["exif"] = exif.tobytes()
    assert np.array_equal(read(tool, content)[0], ImageOps.exif_transpose(tagged))


@pytest.mark.parametrize(("quarters", "axis"), [(0, 0), (1, 0), (1, 1), (2, 0), (3, 1)])
@pytest.mark.parametrize("crops_first", [True, False])
def test_crops_and_turns_apply_in_their_order(tool, crops_first, quarters, axis):
    turns, crop = [boxes.rotation(quarters), boxes.mirror(axis)], boxes.crop(40, 20, 4, -6)
    steps = [crop, *turns] if crops_first else [*turns, crop]
    content = heif(coded(picture(), *steps), plane(boxes.ALPHA, *steps))
    expected = by_libheif(tool, content)
    assert np.array_equal(read(tool, content)[0], expected)
    unturned = np.rot90(np.flip(expected, axis), -quarters)
    assert np.array_equal(read(tool, content, "--no-auto-orient")[0], unturned)


def test_alpha_without_a_turn_of_its_own_turns_with_its_picture(tool):
    stored = by_libheif(tool, heif(coded(picture()), plane(boxes.ALPHA)))
    content = heif(coded(picture(), boxes.rotation(1)), plane(boxes.ALPHA))
    assert np.array_equal(read(tool, content)[0], np.rot90(stored))


def test_a_deep_picture_is_mirrored(tool):
    exif = Image.Exif()
    exif[0x0112] = 2
    pixels = picture(bits=10)
    stored = by_libheif(tool, heic(pixels, 10))
    found = read(tool, heic(pixels, 10, exif=exif.tobytes()))[0]
    assert np.array_equal(found >> 6, stored[:, ::-1] >> 6)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_grid_is_one_picture(tool, threads):
    tiles = [coded(picture(64, 64, seed=seed)) for seed in range(6)]
    stored = np.vstack(
        [np.hstack([by_libheif(tool, heif(tile)) for tile in tiles[i : i + 3]]) for i in (0, 3)]
    )
    content = heif(boxes.grid(180, 100, 2, 3, boxes.rotation(3)), *tiles)
    found, warnings = read(tool, content, "-j", threads)
    assert np.array_equal(found, np.rot90(stored[:100, :180], 3))
    assert not warnings


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("steps", [[], [boxes.crop(100, 40, 4, -6)]])
def test_a_damaged_tile_fails_its_grid(tool, steps, threads):
    tile = coded(picture(64, 64))
    content = heif(boxes.grid(128, 64, 1, 2, *steps), tile, replace(tile, data=tile.data[:40]))
    assert "corrupt avif" in refusal(tool, content, "-j", threads)


def test_reserved_colour_codes_in_the_coded_data_do_not_fail_a_picture(tool):
    content = imagecodecs.avif_encode(picture(), 80, speed=10, primaries=3)
    assert np.array_equal(read(tool, content)[0], by_libheif(tool, content))


def test_premultiplied_alpha_is_divided_out(tool):
    straight = picture(channels=4)
    content = avif(straight, alpha_premultiplied=True, subsampling="4:4:4", quality=100)
    assert b"prem" in content
    found, expected = read(tool, content)[0], np.asarray(Image.open(io.BytesIO(content)))
    is_visible = straight[..., 3] > 64
    # The two libraries' colours differ by a level, which dividing by alpha makes up to four.
    assert abs(found.astype(int) - expected)[is_visible].max() <= 5
    assert abs(found.astype(int) - by_libheif(tool, content))[is_visible].max() > 100


def test_an_icc_profile_is_passed_on(tool):
    icc = imagecodecs.cms_profile("adobergb")
    (tool.folder / "in.heic").write_bytes(heic(picture(), icc_profile=icc))
    tool.run("resize", "in.heic", "--fit", 32, "-o", "out/")
    assert Image.open(tool.folder / "out/in.jpg").info["icc_profile"] == icc


def test_display_p3_becomes_a_profile(tool):
    content = heif(coded(picture(), boxes.code_points(12, 13)))
    stored, warnings = read(tool, content)
    assert np.array_equal(stored, by_libheif(tool, content)) and not warnings
    # This is the matrix from linear Display P3 to linear sRGB.
    matrix = [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]]
    level = stored / 255
    light = np.where(level > 0.04045, ((level + 0.055) / 1.055) ** 2.4, level / 12.92)
    light = (light @ np.transpose(matrix)).clip(0, 1)
    expected = 255 * np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)
    assert abs(read(tool, content, "--profile", "srgb")[0] - expected).max() < 3
    tool.run("convert", "in.heic", "-o", "out.jpg")
    icc = Image.open(tool.folder / "out.jpg").info["icc_profile"]
    shown = ImageCms.profileToProfile(
        Image.fromarray(stored), io.BytesIO(icc), ImageCms.createProfile("sRGB")
    )
    assert abs(np.asarray(shown) - expected).max() < 3
    assert ImageCms.getOpenProfile(io.BytesIO(icc)).profile.creation_date.year == 2000


@pytest.mark.parametrize(
    ("primaries", "transfer", "warning"),
    [(9, 16, "HDR image (PQ)"), (9, 18, "HDR image (HLG)"), (11, 17, "colours may shift")],
)
def test_colours_without_a_profile_earn_a_warning(tool, primaries, transfer, warning):
    content = heif(coded(picture(), boxes.code_points(primaries, transfer)))
    assert warning in read(tool, content)[1]
    tool.run("convert", "in.heic", "-o", "out.png")
    assert b"cICP" + bytes([primaries, transfer, 0, 1]) in (tool.folder / "out.png").read_bytes()
    assert "cannot be converted to sRGB" in refusal(tool, content, "--profile", "srgb")


def test_several_pictures_are_pages_and_the_primary_one_comes_first(tool):
    pages = [coded(picture(64 + 8 * number, seed=number)) for number in range(3)]
    content = heif(*pages, coded(picture(16, 16), thmb=[2]), primary=2)
    assert "holds 3 pages" in refusal(tool, content)
    assert "no page 3" in refusal(tool, content, "--page", 3)
    assert json.loads(tool.run("info", "in.heic", "--json").stdout)["pages"] == 3
    tool.run("convert", "in.heic", "--page", "all", "--format", "npy", "-o", "all/")
    for path, number in zip(sorted(tool.folder.glob("all/*")), [1, 0, 2], strict=True):
        assert np.array_equal(np.load(path), by_libheif(tool, heif(pages[number])))
    (tool.folder / "in.heic").write_bytes(heif(pages[0], replace(pages[1], data=b"\x12\0" * 9)))
    tool.run("info", "in.heic")
    assert "corrupt" in tool.run("info", "in.heic", "--check", status=1).stderr


def test_other_parts_earn_a_warning_but_thumbnails_do_not(tool):
    main, other = coded(picture()), coded(picture(seed=1))
    tone_map = Item(b"tmap", bytes(22), [boxes.size(96, 64)], {b"dimg": [1, 2]})
    expected = by_libheif(tool, heif(main))
    for content, warning in [
        (heif(main, coded(picture(16, 16), thmb=[1])), ""),
        (heif(main, other, groups=boxes.group(b"altr", 1, 2)), ""),
        (heif(main) + boxes.box(b"ftyp", b"mp42") + boxes.box(b"meta", bytes(9)), ""),
        (heif(main, plane(boxes.DEPTH)), "depth map"),
        (heif(main, plane(boxes.APPLE_GAIN_MAP)), "gain map"),
        (heif(main, other, tone_map), "gain map"),
        (heif(main, plane(b"urn:com:apple:photo:2018:aux:portraiteffectsmatte")), "mattes"),
        (heif(main, other, other, groups=boxes.group(b"ster", 2, 3)), "stereo pair"),
    ]:
        found, warnings = read(tool, content)
        assert np.array_equal(found, expected)
        assert warning in warnings and bool(warning) == bool(warnings)


def test_a_primary_picture_that_is_marked_as_a_thumbnail_is_read(tool):
    content = heif(coded(picture(), thmb=[2]), coded(picture(16, 16)))
    assert np.array_equal(
        read(tool, content, "--page", 0)[0], by_libheif(tool, heif(coded(picture())))
    )


def test_a_sequence_gives_its_still_picture_and_is_not_edited_in_place(tool):
    later = [Image.fromarray(picture(seed=seed)) for seed in (1, 2)]
    content = avif(picture(), save_all=True, append_images=later)
    found, warnings = read(tool, content)
    assert abs(found.astype(int) - picture()).mean() < 5
    assert "holds 3 frames" in warnings
    (tool.folder / "a.png").write_bytes(content)
    assert "holds 3" in tool.run("convert", "a.png", "-o", "a.png", "--force", status=1).stderr


def test_damage_and_excess_are_named(tool):
    main = coded(picture())
    whole, (configuration, _) = heif(main), main.properties
    huge = replace(main, properties=[configuration, boxes.size(30000, 30000)])
    for content, cause in [
        (whole[:-9], "truncated avif"),
        (whole[:99], "truncated avif"),
        (whole[: whole.index(b"mdat") - 4], "truncated avif"),
        (heic(picture())[:-9], "truncated heic"),
        (heif(replace(main, data=main.data[:40])), "corrupt avif"),
        (heif(main, primary=7), "primary picture is missing"),
        (heif(replace(main, properties=[configuration, boxes.size(90, 64)])), "its header states"),
        (heif(replace(main, properties=[configuration, boxes.size(40000, 9)])), "32767 pixels"),
        (heif(huge), "--max-pixels"),
        (heif(boxes.grid(9, 9, 1, 1), huge), "--max-pixels"),
        (heif(Item(b"iden", b"", [boxes.size(9, 9)], {b"dimg": [1]})), "derived from itself"),
        (heif(replace(main, kind=b"vvc1")), "neither HEVC nor AV1"),
        (heif(main, coded(picture(32, 32, 1), boxes.role(boxes.ALPHA), auxl=[1])), "alpha of"),
        (whole * 2 + heic(picture()), "but 3 files joined"),
    ]:
        assert cause in refusal(tool, content, "--max-pixels", 1000000)


def by_libavif(content):
    return np.atleast_3d(Image.open(io.BytesIO(content)))


@pytest.mark.parametrize("span", ["limited", "full"])
def test_grey_and_alpha_have_the_range_that_libavif_gives(tool, span):
    grey, other = picture(64, 64, channels=1), picture(64, 64, channels=1, seed=5)
    stated = avif(grey, range=span)
    assert np.array_equal(read(tool, stated)[0], by_libavif(stated)[..., :1])
    # Here only the coded data tells the range.
    alpha = coded(other, boxes.role(boxes.ALPHA), span=span, auxl=[1])
    for pixels in (picture(64, 64), grey):
        content = heif(coded(pixels, span=span), alpha)
        found, expected = read(tool, content)[0], by_libavif(content)
        assert np.array_equal(found[..., -1], expected[..., -1])
        assert (found[..., -1].min(), found[..., -1].max()) == (0, 255)
    # libavif rounds grey less exactly where it has alpha.
    np.testing.assert_allclose(found[..., 0].astype(int), expected[..., 0], atol=1)
    content = heif(boxes.grid(128, 64, 1, 2), coded(grey, span=span), coded(other, span=span))
    assert np.array_equal(read(tool, content)[0], by_libavif(content)[..., :1])


@pytest.mark.parametrize("span", ["limited", "full"])
def test_the_range_is_found_in_the_header_of_a_video_frame(tool, span):
    frames = [Image.fromarray(picture(64, 64, channels=1, seed=seed)[..., 0]) for seed in (0, 1)]
    file = io.BytesIO()
    frames[0].save(file, "avif", speed=10, range=span, save_all=True, append_images=frames[1:])
    content = file.getvalue().replace(b"colr", b"free")
    found = read(tool, content)[0]
    assert np.array_equal(found, by_libavif(content)[..., :1])
