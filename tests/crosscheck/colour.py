"""Colour profiles, against Little CMS as Pillow calls it and against the standards."""

import io
import struct
from pathlib import Path

import numpy as np
import png
import pytest
import tifffile
from PIL import Image, ImageCms

PRESS = Path(__file__).parents[1] / "images/colour/press.jpg"
# The columns are the XYZ of each primary, adapted to D50.
SRGB = np.array([[0.4360, 0.3851, 0.1431], [0.2225, 0.7169, 0.0606], [0.0139, 0.0971, 0.7139]])
ADOBE = np.array([[0.6097, 0.2053, 0.1492], [0.3111, 0.6257, 0.0632], [0.0195, 0.0609, 0.7446]])
P3_TO_SRGB = np.array(
    [[1.22494, -0.22494, 0], [-0.04206, 1.04206, 0], [-0.01964, -0.07864, 1.09828]]
)
P3_CHRM = struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)


@pytest.fixture(params=["whole", "strips"])
def reading(request, monkeypatch):
    if request.param == "strips":
        monkeypatch.setenv("NCVTOOL_STRIP_ROWS", "16")


def fixed(*numbers):
    return b"".join(struct.pack(">i", round(number * 65536)) for number in numbers)


def icc(space, tags, connection=b"XYZ "):
    d50 = fixed(0.9642, 1, 0.8249)
    tags = {b"wtpt": b"XYZ \0\0\0\0" + d50, **tags}
    table, body, start = struct.pack(">I", len(tags)), b"", 132 + 12 * len(tags)
    for name, value in tags.items():
        table += name + struct.pack(">II", start + len(body), len(value))
        body += value + bytes(-len(value) % 4)
    header = struct.pack(">I4xI", start + len(body), 0x02100000) + b"mntr" + space + connection
    return (header + bytes(12) + b"acsp" + bytes(28) + d50).ljust(128, b"\0") + table + body


def power(gamma):
    return b"curv\0\0\0\0" + struct.pack(">IH", 1, round(gamma * 256))


def matrix_profile(**more):
    tags = {name.encode(): value for name, value in more.items()}
    for letter, column in zip((b"r", b"g", b"b"), ADOBE.T, strict=True):
        tags |= {letter + b"XYZ": b"XYZ \0\0\0\0" + fixed(*column), letter + b"TRC": power(2.25)}
    return icc(b"RGB ", tags)


def table_profile(steps=29):
    """A profile of 146 kB that is one table, as a slide scanner's is."""
    grid = np.stack(np.meshgrid(*[np.linspace(0, 1, steps)] * 3, indexing="ij"), -1)
    table = np.rint(grid**1.8 @ ADOBE.T * 32768).astype(">u2").tobytes()
    curves = struct.pack(">2H", 0, 65535) * 3
    lead = b"mft2\0\0\0\0" + bytes([3, 3, steps, 0]) + fixed(*np.eye(3).flat)
    return icc(b"RGB ", {b"A2B0": lead + struct.pack(">2H", 2, 2) + curves + table + curves})


def encoded(light):
    light = np.clip(light, 0, 1)
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def by_matrix(samples):
    return encoded(samples**2.25 @ (np.linalg.inv(SRGB) @ ADOBE).T)


def by_little_cms(image, profile=None):
    profile = io.BytesIO(profile or image.info["icc_profile"])
    srgb = ImageCms.createProfile("sRGB")
    return np.asarray(ImageCms.profileToProfile(image, profile, srgb, outputMode="RGB"))


def distance(found, expected):
    assert found.shape == expected.shape
    return np.abs(found.astype(float) - expected).max()


def decoded(tool, path, *arguments):
    """The whole image, by a command that reads in strips when it is told to."""
    width, height = (
        Image.open(path).size
        if path.suffix != ".tif"
        else tifffile.TiffFile(path).pages[0].shape[1::-1]
    )
    return tool.apply(
        "convert", path, *arguments, "--then", "crop", "--rect", f"0,0,{width},{height}"
    )


def in_srgb(tool, path, *arguments):
    return decoded(tool, path, "--profile", "srgb", *arguments)


def write_png(path, samples, *chunks):
    stream = io.BytesIO()
    mode = ["L", "LA", "RGB", "RGBA"][samples.shape[2] - 1] + f";{8 * samples.itemsize}"
    png.from_array(samples.reshape(len(samples), -1), mode).write(stream)
    header, *rest = png.Reader(bytes=stream.getvalue()).chunks()
    with path.open("wb") as file:
        png.write_chunks(file, [header, *chunks, *rest])
    return path


def test_cmyk_jpeg_goes_through_its_profile(tool, rng, reading):
    path = tool.folder / "in.jpg"
    inks = Image.fromarray(rng.integers(0, 256, (700, 1601, 4), np.uint8), "CMYK")
    inks.save(path, icc_profile=Image.open(PRESS).info["icc_profile"])
    assert distance(decoded(tool, path), by_little_cms(Image.open(path))) <= 2
    assert distance(decoded(tool, PRESS, "--decoder", "stb"), by_little_cms(Image.open(PRESS))) <= 2
    assert "warning" not in tool.run("convert", PRESS, "-o", "out.png").stderr
    assert "icc_profile" not in Image.open(tool.folder / "out.png").info


@pytest.mark.parametrize("layout", [{}, {"tile": (32, 32)}, {"planarconfig": "separate"}])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("has_alpha", [False, True])
def test_cmyk_tiff_goes_through_its_profile(tool, rng, reading, layout, dtype, has_alpha):
    path, profile = tool.folder / "in.tif", Image.open(PRESS).info["icc_profile"]
    samples = rng.integers(0, 256, (50, 300, 4 + has_alpha), np.uint8)
    scale = np.iinfo(dtype).max // 255
    stored = samples.astype(dtype) * scale
    tifffile.imwrite(
        path,
        stored.transpose(2, 0, 1) if "planarconfig" in layout else stored,
        photometric="separated",
        extrasamples=["unassalpha"] * has_alpha,
        iccprofile=profile,
        **layout,
    )
    found = tool.apply("crop", path, "--rect", "0,0,300,50") / scale
    expected = by_little_cms(Image.fromarray(samples[..., :4].copy(), "CMYK"), profile)
    assert distance(found[..., :3], expected) <= 2
    assert np.array_equal(found[..., 3:], samples[..., 4:])
    assert "warning" not in tool.run("convert", path, "-o", "out.png").stderr


def test_premultiplied_inks_are_divided_by_alpha_first(tool, rng):
    path, profile = tool.folder / "in.tif", Image.open(PRESS).info["icc_profile"]
    inks = rng.integers(0, 256, (9, 9, 4), np.uint8)
    stored = np.dstack([inks, np.full((9, 9), 255)]).astype(np.uint16) * 100
    tifffile.imwrite(
        path, stored, photometric="separated", extrasamples=["assocalpha"], iccprofile=profile
    )
    expected = by_little_cms(Image.fromarray(inks, "CMYK"), profile)
    assert distance(tool.apply("convert", path)[..., :3] / 257, expected) <= 2


@pytest.mark.parametrize("name", ["in.jpg", "in.tif"])
def test_cmyk_without_a_usable_profile_gets_the_formula_and_a_warning(tool, name):
    inks, path = Image.open(PRESS), tool.folder / name
    for profile in (b"", inks.info["icc_profile"][:3000], matrix_profile()):
        inks.save(path, icc_profile=profile)
        said = tool.run("convert", path, "-o", "out.npy", "--force").stderr
        assert "without colour management" in said
        assert ("damaged or not for CMYK" in said) == bool(profile)
        expected = np.asarray(Image.open(path).convert("RGB"))
        assert distance(np.load(tool.folder / "out.npy"), expected) <= 1


@pytest.mark.parametrize("name", ["in.png", "in.jpg", "in.tif", "in.webp"])
@pytest.mark.parametrize("profile", [matrix_profile(), table_profile()], ids=["matrix", "table"])
def test_rgb_is_converted(tool, rng, reading, name, profile):
    path = tool.folder / name
    samples = rng.integers(0, 256, (70, 333, 3 if name == "in.jpg" else 4), np.uint8)
    Image.fromarray(samples).save(path, icc_profile=profile)
    stored, found = Image.open(path), in_srgb(tool, path)
    assert distance(found[..., :3], by_little_cms(stored.convert("RGB"), profile)) <= 2
    assert np.array_equal(found[..., 3:], np.asarray(stored)[..., 3:])
    tool.run("convert", path, "--profile", "srgb", "-o", "out.png")
    assert "icc_profile" not in Image.open(tool.folder / "out.png").info


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("is_grey", [False, True])
def test_types_and_extra_bands(tool, rng, reading, dtype, is_grey):
    path, colours = tool.folder / "in.tif", 1 if is_grey else 3
    white = 1 if dtype == np.float32 else np.iinfo(dtype).max
    samples = (rng.random((40, 300, colours + 3)) * white).astype(dtype)
    tifffile.imwrite(
        path,
        samples,
        photometric="minisblack" if is_grey else "rgb",
        planarconfig="contig",
        extrasamples=["unassalpha", "unspecified", "unspecified"],
        iccprofile=icc(b"GRAY", {b"kTRC": power(1.5)}) if is_grey else matrix_profile(),
    )
    found, given = in_srgb(tool, path), samples[..., :colours] / white
    expected = encoded(given**1.5) if is_grey else by_matrix(given)
    assert distance(np.clip(found[..., :colours] / white, 0, 1), expected) <= 2 / 255
    assert np.array_equal(found[..., colours:], samples[..., colours:])


@pytest.mark.parametrize(("dtype", "nodata"), [(np.uint8, 0), (np.uint16, 0), (np.float32, -9999)])
def test_no_data_stays_and_is_not_made(tool, rng, dtype, nodata):
    path = tool.folder / "in.tif"
    white = 1 if dtype == np.float32 else np.iinfo(dtype).max
    samples = (rng.uniform(0.01, 1, (40, 40, 3)) * white).astype(dtype)
    samples[:5] = samples[5:9, :, 1] = nodata
    tifffile.imwrite(
        path,
        samples,
        photometric="rgb",
        iccprofile=matrix_profile(),
        extratags=[(42113, "s", 0, str(nodata))],
    )
    found = in_srgb(tool, path)
    assert np.array_equal(found[:9], samples[:9])
    assert not (found[9:] == nodata).any()
    assert distance(np.clip(found[9:] / white, 0, 1), by_matrix(samples[9:] / white)) <= 2 / 255


def test_png_chunks(tool, rng):
    samples, path = rng.integers(0, 65536, (30, 30, 3), np.uint16), tool.folder / "in.png"
    given = samples / 65535
    light = np.where(given <= 0.04045, given / 12.92, ((given + 0.055) / 1.055) ** 2.4)
    linear = (b"gAMA", struct.pack(">I", 100000))
    for chunks, expected in [
        ([linear], encoded(given)),
        ([(b"gAMA", struct.pack(">I", 45455))], given),
        ([linear, (b"sRGB", b"\0")], given),
        ([linear, (b"cHRM", P3_CHRM)], encoded(given @ P3_TO_SRGB.T)),
        ([linear, (b"cICP", bytes([12, 13, 0, 1]))], encoded(light @ P3_TO_SRGB.T)),
    ]:
        assert distance(in_srgb(tool, write_png(path, samples, *chunks)) / 65535, expected) < 0.002
        tool.run("convert", path, "--profile", "srgb", "-o", "out.png", "--force")
        names = {name for name, _ in png.Reader(filename=tool.folder / "out.png").chunks()}
        assert names == {b"IHDR", b"IDAT", b"IEND"}
    grey = samples[..., :1].copy()
    found = in_srgb(tool, write_png(path, grey, linear))
    assert distance(found / 65535, encoded(grey / 65535)) < 0.002


def test_a_palette_is_converted_by_its_colours(tool, rng):
    path = tool.folder / "in.png"
    image = Image.fromarray(rng.integers(0, 256, (30, 30, 3), np.uint8)).quantize(40)
    image.save(path, icc_profile=matrix_profile())
    expected = by_little_cms(image.convert("RGB"), matrix_profile())
    for more in ([], ["--palette-index"]):
        tool.run("convert", path, "--profile", "srgb", *more, "-o", "out.png", "--force")
        result = Image.open(tool.folder / "out.png")
        assert distance(np.asarray(result.convert("RGB")), expected) <= 2
        assert "icc_profile" not in result.info


def test_what_cannot_be_converted_is_an_error(tool):
    black = np.zeros((4, 4, 3), np.uint8)
    write_png(tool.folder / "hdr.png", black, (b"cICP", bytes([9, 16, 0, 1])))
    Image.fromarray(black).save(tool.folder / "cut.png", icc_profile=matrix_profile()[:250])
    tifffile.imwrite(
        tool.folder / "i16.tif",
        black.astype(np.int16),
        photometric="rgb",
        iccprofile=matrix_profile(),
    )
    for name, cause in {"hdr.png": "HDR", "cut.png": "damaged", "i16.tif": "not u8, u16"}.items():
        done = tool.run("convert", name, "--profile", "srgb", "-o", "out.tif", status=1)
        assert cause in done.stderr


def test_damaged_profiles_end_in_a_result_or_an_error(tool, rng):
    press = Image.open(PRESS)
    for index in range(90):
        profile = bytearray(
            [press.info["icc_profile"], matrix_profile(), table_profile(5)][index % 3]
        )
        for offset in rng.integers(0, min(len(profile), 700), 4):
            profile[offset] = rng.integers(256)
        image = press.convert("RGB") if index % 3 else press
        image.save(tool.folder / f"{index}.jpg", icc_profile=bytes(profile))
    done = tool.run("convert", ".", "--profile", "srgb", "-o", "out/", status=None)
    refused = done.stderr.count("cannot be converted to sRGB")
    assert len(list((tool.folder / "out").glob("*"))) + refused == 90


@pytest.mark.parametrize("is_large", [False, True])
def test_tiles_embed_a_small_profile_and_are_converted_by_a_large_one(tool, rng, reading, is_large):
    profile = table_profile() if is_large else matrix_profile()
    samples = rng.integers(0, 256, (100, 120, 3), np.uint8)
    tifffile.imwrite(tool.folder / "in.tif", samples, tile=(32, 32), iccprofile=profile)
    tool.run("pyramid", "in.tif", "--format", "png", "-o", "out.dzi")
    tile = Image.open(tool.folder / "out_files/7/0_0.png")
    assert tile.info.get("icc_profile") == (None if is_large else profile)
    expected = by_little_cms(Image.fromarray(samples), profile) if is_large else samples
    assert distance(np.asarray(tile), expected) <= 2 * is_large


def test_a_large_image_gets_the_same_colours_from_its_cache(tool, rng):
    samples, path = rng.integers(0, 256, (1024, 2048, 3), np.uint8), tool.folder / "in.tif"
    results = []
    for rows in (samples, np.repeat(samples, 2, axis=0)):
        tifffile.imwrite(path, rows, iccprofile=table_profile())
        results.append(in_srgb(tool, path))
    assert np.array_equal(np.repeat(results[0], 2, axis=0), results[1])


def test_only_some_cells_are_read(tool, rng):
    samples, path = rng.integers(0, 256, (640, 640, 3), np.uint8), tool.folder / "in.tif"
    tifffile.imwrite(path, samples, tile=(32, 32), iccprofile=matrix_profile())
    (tool.folder / "boxes.csv").write_text("x,y,w,h\n70,40,50,50\n500,300,40,70\n")
    (crops,) = tool.outputs(
        "convert", [path], "--profile", "srgb", "--then", "crop", "--each", "boxes.csv"
    )
    expected = by_little_cms(Image.fromarray(samples), matrix_profile())
    assert distance(np.load(crops[0]), expected[40:90, 70:120]) <= 2
    assert distance(np.load(crops[1]), expected[300:370, 500:540]) <= 2


@pytest.mark.parametrize(
    "name", ["photos/rocket.jpg", "screenshot/dialog.png", "shapes/coco_keypoints/000000000785.jpg"]
)
def test_real_profiles(tool, data, name):
    image = Image.open(data / name)
    expected = by_little_cms(image.convert("RGB"), image.info["icc_profile"])
    assert distance(in_srgb(tool, data / name)[..., :3], expected) <= 2


@pytest.mark.parametrize(
    "name", ["photos/astronaut.png", "rgba/photo_alpha.png", "tiff/tiff_adobe_deflate.tif"]
)
def test_real_srgb_profiles_change_no_sample(tool, data, name):
    assert np.array_equal(in_srgb(tool, data / name), np.asarray(Image.open(data / name)))
