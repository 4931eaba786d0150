"""Archives beside tarfile, zipfile, NumPy and the webdataset package."""

import io
import json
import tarfile
import zipfile

import imagecodecs
import numpy as np
import pytest
import rasterio
import webdataset
from PIL import Image


def png_of(image):
    file = io.BytesIO()
    Image.fromarray(image).save(file, "PNG")
    return file.getvalue()


def pixels_of(data):
    return np.asarray(Image.open(io.BytesIO(data)))


def seeded_samples(rng, count, first=0):
    """Keys are long, or beyond ASCII, or both, so that they need extended headers."""
    return {
        f"{'földer/' * (index % 3 * 9)}{index:06}": rng.integers(
            0, 256, (*rng.integers(1, 40, 2), 3), np.uint8
        )
        for index in range(first, first + count)
    }


def read_shards(paths):
    return list(webdataset.WebDataset(list(map(str, paths)), shardshuffle=False).decode("rgb8"))


def test_webdataset_reads_what_we_make_of_its_shards(tool, rng):
    shards = [seeded_samples(rng, count, 1000 * shard) for shard, count in enumerate([300, 1, 90])]
    for number, samples in enumerate(shards):
        with webdataset.TarWriter(str(tool.folder / f"{number}.tar")) as writer:
            for index, (key, image) in enumerate(samples.items()):
                # These are the members that img2dataset writes.
                facts = {"key": key, "width": image.shape[1], "height": image.shape[0], "p": np.nan}
                writer.write(
                    {"__key__": key, "png": image, "txt": key, "cls": index, "json": facts}
                )
    inputs = [f"{number}.tar" for number in range(len(shards))]
    wanted = [pair for samples in shards for pair in enumerate(samples.items())]
    for output in ("each/{archive}.tar", "parts/{part}.tar", "one/all.tar"):
        size = ["--archive-size=64"] if "part" in output else []
        paths = tool.run("transpose", *inputs, "-j7", "-o", output, *size).stdout.split()
        assert len(paths) == {"e": 3, "p": 7, "o": 1}[output[0]]
        samples = read_shards(tool.folder / path for path in paths)
        for sample, (index, (key, image)) in zip(samples, wanted, strict=True):
            assert (sample["__key__"], sample["txt"], sample["cls"]) == (key, key, index)
            np.testing.assert_array_equal(sample["png"], image.transpose(1, 0, 2))
            assert (sample["json"]["width"], sample["json"]["height"]) == image.shape[:2]
            assert sample["json"]["key"] == key


def write_tar(path, members, mode="w", form=tarfile.PAX_FORMAT):
    with tarfile.open(path, mode, format=form) as tar:
        for name, data in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(data)
            tar.addfile(header, io.BytesIO(data))


class Pipe(io.RawIOBase):
    """zipfile cannot seek in this, so it puts each member's sizes after its data."""

    def __init__(self, file):
        self.write = file.write


def write_archive(path, members):
    if path.suffix == ".zip":
        method = zipfile.ZIP_STORED if "stored" in path.name else zipfile.ZIP_DEFLATED
        with path.open("wb") as file:
            with zipfile.ZipFile(Pipe(file) if "piped" in path.name else file, "w", method) as zip:
                zip.mkdir("folder")
                for name, data in members.items():
                    with zip.open(name, "w", force_zip64="64" in path.name) as member:
                        member.write(data)
        return
    write_tar(path, members, form=tarfile.GNU_FORMAT if "gnu" in path.name else tarfile.PAX_FORMAT)
    encode = {".gz": imagecodecs.gzip_encode, ".zst": imagecodecs.zstd_encode}.get(path.suffix)
    if encode:
        # Parallel compressors write many frames.
        data = path.read_bytes()
        frames = b"".join(encode(data[at:][:300_001]) for at in range(0, len(data), 300_001))
        path.write_bytes(frames + bytes(-len(frames) % 10240 if path.suffix == ".zst" else 0))


@pytest.mark.parametrize(
    "name",
    "pax.tar gnu.tar a.tar.gz a.tar.zst a.zip 64.zip stored.zip piped.zip piped-stored.zip".split(),
)
def test_every_kind_of_archive_gives_its_members(tool, rng, name):
    samples = seeded_samples(rng, 150)
    samples["large"] = rng.integers(0, 256, (700, 600, 3), np.uint8)
    members = {}
    for key, image in samples.items():
        members |= {f"{key}.png": png_of(image), f"{key}.txt": key.encode(), f"{key}.nil": b""}
    write_archive(tool.folder / name, members)
    tool.run("convert", name, "-j3", "-o", "out.tar")
    with tarfile.open(tool.folder / "out.tar") as tar:
        ours = {member.name: tar.extractfile(member).read() for member in tar}
    assert list(ours) == list(members)
    for key, image in samples.items():
        np.testing.assert_array_equal(pixels_of(ours[f"{key}.png"]), image)
        assert (ours[f"{key}.txt"], ours[f"{key}.nil"]) == (key.encode(), b"")


@pytest.mark.parametrize("name", ["a.tar.gz", "a.zip", "stored.zip"])
def test_a_flipped_bit_gives_an_error_or_the_right_pixels(tool, rng, name):
    """PNM has no checksum, so only the archive's can find the damage."""
    images = rng.integers(0, 256, (6, 8, 8), np.uint8)
    members = {f"{index}.pgm": b"P5 8 8 255\n" + x.tobytes() for index, x in enumerate(images)}
    write_archive(tool.folder / name, members)
    whole = (tool.folder / name).read_bytes()
    errors = 0
    for bit in rng.choice(8 * len(whole), 60, replace=False):
        damaged = bytearray(whole)
        damaged[bit // 8] ^= 1 << bit % 8
        (tool.folder / name).write_bytes(damaged)
        done = tool.run("convert", name, "--stack", "-o", "all.npy", status=None)
        errors += done.returncode
        if not done.returncode:
            ours = np.load(tool.folder / "all.npy")
            np.testing.assert_array_equal(ours, images)
    assert errors > 15


def test_an_archive_that_expands_without_end_is_refused(tool):
    zeros = imagecodecs.zstd_encode(bytes(64 << 20))
    (tool.folder / "bomb.tar.zst").write_bytes(1000 * zeros)
    done = tool.run("info", "bomb.tar.zst", status=1)
    assert "more than 2000 times its size" in done.stderr


def test_many_results_of_one_input_keep_their_order(tool, rng, monkeypatch):
    """They are more than a parcel holds in memory, and come from several threads."""
    image = rng.integers(0, 256, (2000, 2200, 3), np.uint8)
    mask = rng.integers(0, 9, image.shape[:2], np.uint8)
    (tool.folder / "masks").mkdir()
    tool.save("a.npy", image)
    tool.save("masks/a.npy", mask)
    monkeypatch.setenv("NCVTOOL_STRIP_ROWS", "300")
    words = "crop a.npy --grid 200x250 -j4 --masks masks".split()
    report = json.loads(tool.run(*words, "--json", "-o", "a.tar").stdout)
    assert report["streamed"]
    tool.run(*words, "--stack", "-o", "all.npy", "--masks-out", "classes.npy")
    samples = read_shards([tool.folder / "a.tar"])
    stacks = np.load(tool.folder / "all.npy"), np.load(tool.folder / "classes.npy")
    corners = [(x, y) for y in range(0, 2000, 250) for x in range(0, 2200, 200)]
    for (x, y), sample, tile, classes in zip(corners, samples, *stacks, strict=True):
        assert sample["json"] == {"x": x, "y": y}
        for ours, theirs in zip(
            (sample["npy"], tile, sample["mask.npy"], classes),
            (image, image, mask, mask),
            strict=True,
        ):
            np.testing.assert_array_equal(ours, theirs[y : y + 250, x : x + 200])


@pytest.mark.parametrize("name", ["a.tar", "a.tar.gz", "a.zip"])
def test_a_place_in_sidecars_follows_the_pixels_from_archive_to_archive(tool, rng, name):
    crs = rasterio.CRS.from_epsg(32633)
    members = {
        "a.msk": b"This is a field, since a mask would be called a.png.msk.",
        "a.pgw": b"2\n0\n0\n-2\n1001\n4999\n",
        "a.png": png_of(rng.integers(0, 256, (20, 30, 3), np.uint8)),
        "a.prj": crs.to_wkt().encode(),
    }
    write_archive(tool.folder / name, members)
    tool.run("crop", name, "--rect", "10,4,19,13", "-o", "cut.tar")
    with tarfile.open(tool.folder / "cut.tar") as tar:
        assert tar.getnames() == ["a.png", "a.png.aux.xml", "a.msk", "a.prj", "a.json"]
    tool.run("resize", "cut.tar", "--scale", "2", "--format", "tif", "-o", "out/")
    with rasterio.open(tool.folder / "out/a.tif") as result:
        assert result.transform == rasterio.Affine(1, 0, 1020, 0, -1, 4992)
        assert result.crs == crs


@pytest.mark.parametrize("name", ["a.zip", "64.zip", "piped.zip"])
@pytest.mark.parametrize("damaged", [b"b.pgl", b"d.pgm"])
def test_a_name_that_differs_from_the_index_of_a_zip_is_damage(tool, name, damaged):
    path = tool.folder / name
    # The index is longer than one read of it.
    members = {f"{'long/' * 40}{index}.txt": b"" for index in range(2000)}
    write_archive(path, members | {f"{key}.pgm": b"P5 1 1 255\n0" for key in "abc"})
    tool.run("info", name)
    path.write_bytes(path.read_bytes().replace(b"b.pgm", damaged, 1))
    with pytest.raises(zipfile.BadZipFile), zipfile.ZipFile(path) as zip:
        zip.read("b.pgm")
    assert "not those in its index" in tool.run("info", name, status=1).stderr


def test_a_wrong_checksum_in_a_zip_is_named(tool):
    path = tool.folder / "stored.zip"
    write_archive(path, {"a.pgm": b"P5 1 1 255\n0", "b.pgm": b"P5 1 1 255\n1"})
    path.write_bytes(path.read_bytes().replace(b"255\n1", b"255\n2"))
    said = tool.run("convert", path.name, "-o", "out.tar", status=1).stderr
    assert "b.pgm: this member of the zip cannot be unpacked (ZIP bad CRC" in said


@pytest.mark.parametrize(("record", "offset", "bit"), [(b"PK\1\2", 41, 6), (b"PK\5\6", 12, 7)])
def test_an_index_that_hides_members_of_a_zip_is_damage(tool, record, offset, bit):
    """The first flip makes a folder of a file, and the second changes the index's size."""
    path = tool.folder / "a.zip"
    with zipfile.ZipFile(path, "w") as zip:
        for key in "abc":
            zip.writestr(f"{key}.pgm", b"P5 1 1 255\n0")
    damaged = bytearray(path.read_bytes())
    damaged[damaged.index(record) + offset] ^= 1 << bit
    path.write_bytes(damaged)
    assert "the zip is damaged" in tool.run("info", "a.zip", status=1).stderr
