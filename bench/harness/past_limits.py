"""Archives, sidecars, slides and other files that are each past one limit.

A file is a series of chunks, because the benchmark's own peak of memory counts into ncvtool's. A
chunk that is a number stands for a hole of that many zeros.
"""

import base64
import os
import struct
import tarfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from pathlib import Path
from typing import NamedTuple

Chunks = Iterable[bytes | int]


class Refusal(NamedTuple):
    name: str
    message: str  # The error must contain this, or else the file has met some other limit.
    files: dict[str, Chunks]  # The first is the input.
    command: str = "convert -o out/"

    def write_files(self, folder: str) -> None:
        for name, chunks in self.files.items():
            with Path(folder, name).open("wb") as file:
                for chunk in chunks:
                    if isinstance(chunk, int):
                        file.seek(chunk, os.SEEK_CUR)
                    else:
                        file.write(chunk)
                file.truncate()


def png(side: int, rows: bytes, *others: bytes) -> bytes:
    header = struct.pack(">IIBB3x", side, side, 8, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in (b"IHDR" + header, *others, b"IDAT" + rows, b"IEND")
    )


def gibibyte_of_zeros() -> bytes:
    """The start of a zlib stream. Blocks that follow a full flush stand alone, so one repeats."""
    packer = zlib.compressobj(9, wbits=-15)
    return b"\x78\xda" + (packer.compress(bytes(2**20)) + packer.flush(zlib.Z_FULL_FLUSH)) * 1024


def zeros(rows: int, row_bytes: int) -> bytes:
    packer = zlib.compressobj(1)
    return b"".join(packer.compress(bytes(row_bytes)) for _ in range(rows)) + packer.flush()


ONE_ROW = zlib.compress(bytes(2))
ONE_PIXEL = png(1, ONE_ROW)


def repeated(start: bytes, middle: bytes, thousands: int, end: bytes = b"") -> Chunks:
    return chain([start], repeat(middle * 1000, thousands), [end])


def member_header(name: str, size: int) -> bytes:
    member = tarfile.TarInfo(name)
    member.size = size
    return member.tobuf(tarfile.USTAR_FORMAT)


def tar(names: Iterable[str]) -> Chunks:
    for name in names:
        yield member_header(name, len(ONE_PIXEL)) + ONE_PIXEL.ljust(512, b"\0")
    yield bytes(1024)


def zstd(start: bytes, zeros: int, window_log: int = 20) -> Chunks:
    """One frame, with `start` in a raw block and then the zeros in run-length blocks."""
    yield b"\x28\xb5\x2f\xfd\0" + bytes([(window_log - 10) << 3])
    yield (len(start) << 3).to_bytes(3, "little") + start
    yield ((2**17 << 3 | 2).to_bytes(3, "little") + b"\0") * (zeros >> 17) + b"\1\0\0"


def archives() -> Iterator[Refusal]:
    to_tar = "convert -o out.tar"
    huge = zstd(member_header("a.png", 2**30), 2**30)
    yield Refusal("a member of 1 GiB", "a member may have at most", {"in.tar.zst": huge})
    bomb = zstd(member_header("a.bin", 2**33 - 512), 2**33)
    yield Refusal("a tar that expands to 8 GiB", "more than 2000 times", {"in.tar.zst": bomb})
    wide = zstd(member_header("a.png", 0), 2**17, 30)
    yield Refusal("a zstd window of 1 GiB", "its zstd window", {"in.tar.zst": wide})
    fields = tar(["a.png", *(f"a.field{n}" for n in range(2000))])
    yield Refusal("a sample of 2000 members", "more than 1024", {"in.tar": fields}, to_tar)
    frames = tar([*(f"a.{n:04}.png" for n in range(300)), "a.txt"])
    yield Refusal("a caption of 300 frames", "256 members", {"in.tar": frames}, to_tar)
    captioned: dict[str, Chunks] = {"in.png": [ONE_PIXEL], "in.txt": [2**30]}
    yield Refusal("a caption of 1 GiB", "too large to go into a tar", captioned, to_tar)


def sidecars() -> Iterator[Refusal]:
    def aux(name: str, message: str, *xml: Chunks) -> Refusal:
        files = {"in.png": [ONE_PIXEL], "in.png.aux.xml": chain([b"<PAMDataset>"], *xml)}
        return Refusal(f"an .aux.xml of {name}", message, files)

    yield aux("1 GiB", "limit of 16384 KiB", [2**30])
    point = b'<GCP Pixel="1" Line="1" X="1" Y="1"/>'
    yield aux("70000 points", "more control points", repeated(b"<GCPList>", point, 70))
    items = (b'<MDI key="k%d">1</MDI>' % n for n in range(70000))
    end = b"</Metadata></PAMDataset>"
    yield aux("70000 items", "its items are over the limit", [b"<Metadata>"], items, [end])
    for name in "in.tfw", "in.tab", "in.RPB":
        text: Chunks = [b'!table\nDefinition Table\nType "RASTER"\n', 2**30]
        yield Refusal(f"{name} of 1 GiB", "limit of 64 KiB", {"in.tif": tiff(), name: text})


def tiff(
    tag: int = 305, kind: int = 2, count: int = 8, values: Chunks = (8,), bands: int = 1
) -> Chunks:
    """One pixel, with a further tag whose values follow the directory."""
    tags = {256: 1, 257: 1, 258: 8, 259: 1, 262: 1, 273: 8, 277: bands, 279: 1}
    entries = {key: struct.pack("<HHII", key, 4, 1, value) for key, value in tags.items()}
    entries[tag] = struct.pack("<HHII", tag, kind, count, 14 + 12 * (len(tags) + 1))
    yield b"II*\0" + struct.pack("<IH", 8, len(entries))
    yield b"".join(entries[key] for key in sorted(entries)) + bytes(4)
    yield from values


def tiff_of_directories(count: int) -> Chunks:
    tags = {256: 1, 257: 1, 258: 8, 273: 8, 279: 1}
    entries = b"\5\0" + b"".join(struct.pack("<HHII", tag, 4, 1, tags[tag]) for tag in tags)
    yield b"II*\0\x08\0\0\0"
    for index in range(1, count + 1):
        yield entries + struct.pack("<I", 8 + index * (len(entries) + 4) if index < count else 0)


def tiffs() -> Iterator[Refusal]:
    def ome(name: str, message: str, element: bytes, thousands: int) -> Refusal:
        start = (
            b'<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06"><Image><Pixels '
            b'DimensionOrder="XYCZT" SizeX="1" SizeY="1" SizeZ="1" SizeT="1" SizeC="1">'
        )
        end = b"</Pixels></Image></OME>\0"
        size = len(start) + 1000 * thousands * len(element) + len(end)
        text = repeated(start, element, thousands, end)
        return Refusal(name, message, {"in.tif": tiff(270, 2, size, text)})

    yield ome("OME metadata of 100 MB", "limit of 64 MiB", b" " * 100, 1000)
    yield ome("OME metadata of 1.1 million planes", "too many planes", b"<TiffData/>", 1100)
    yield Refusal("a TIFF of 2000 bands", "1024", {"in.tif": tiff(bands=2000)})
    points = tiff(33922, 12, 6 * 70000, [48 * 70000])
    yield Refusal("a TIFF of 70000 control points", "limit of 65536", {"in.tif": points})
    pages = tiff_of_directories(1100000)
    yield Refusal("a TIFF of 1.1 million directories", "too many to list", {"in.tif": pages})


def jpeg2000() -> Iterator[Refusal]:
    def segment(marker: int, body: bytes) -> bytes:
        return struct.pack(">BBH", 255, marker, len(body) + 2) + body

    def header(side: int, tile: int, layers: int = 1, block_log: int = 6, bands: int = 1) -> bytes:
        size = struct.pack(">H8IH", 0, side, side, 0, 0, tile, tile, 0, 0, bands)
        style = struct.pack(">BBHBBBBBB", 0, 0, layers, 0, 0, block_log - 2, block_log - 2, 0, 1)
        return b"\xff\x4f" + segment(0x51, size + b"\7\1\1" * bands) + segment(0x52, style)

    part, end = segment(0x90, struct.pack(">HIBB", 0, 12, 0, 0)), b"\xff\xd9"
    long_part = segment(0x90, struct.pack(">HIBB", 0, 2**31 + 14, 0, 1)) + b"\xff\x93"
    styles = segment(0x5C, bytes(60000)) * 2
    cases: list[tuple[str, str, Chunks]] = [
        ("a million tiles", "limit of 65535", [header(1000, 1)]),
        ("2000 components", "limit of 1024", [header(8, 8, bands=2000)]),
        ("2000 layers", "limit of 1024", [header(8, 8, layers=2000)]),
        ("56 million code-blocks", "limit of 4194304", [header(30000, 30000, block_log=2)]),
        ("small blocks in many layers", "size and layers", [header(512, 512, 1000, block_log=2)]),
        ("120 kB of shared styles", "limit of 64 KiB", [header(8, 4), styles]),
        ("2 GiB in a tile", "limit of 2 GiB", [header(8, 8), long_part, 2**31, end]),
        ("1000 parts in a tile", "too many parts", repeated(header(8, 8), part, 1, end)),
        ("two million tile-parts", "limit of 1048576", repeated(header(8, 8), part, 2000, end)),
    ]
    for name, message, chunks in cases:
        yield Refusal(f"JPEG 2000 of {name}", message, {"in.j2k": chunks})


def heif(side: int, items: int, is_derived: bool = False) -> Chunks:
    """If `is_derived`, each item but the last is made from the next."""

    def box(kind: bytes, *parts: bytes) -> bytes:
        return struct.pack(">I", 8 + sum(map(len, parts))) + kind + b"".join(parts)

    ids, flags = range(1, items + 1), bytes(4)
    kinds = {n: b"iden" if is_derived and n < items else b"av01" for n in ids}
    entries = (box(b"infe", struct.pack(">B3xH2x4sx", 2, n, kinds[n])) for n in ids)
    links = (box(b"dimg", struct.pack(">3H", n, 1, n + 1)) for n in ids if kinds[n] == b"iden")
    size = box(b"ispe", flags, struct.pack(">II", side, side))
    uses = (struct.pack(">HBBB", n, 2, 1, 2) for n in ids)
    yield box(b"ftyp", b"avif", flags, b"avifmif1")
    yield box(
        b"meta",
        flags,
        box(b"hdlr", bytes(8), b"pict", bytes(13)),
        box(b"pitm", flags, b"\0\1"),
        box(b"iinf", flags, struct.pack(">H", items), *entries),
        box(b"iref", flags, *links),
        box(
            b"iprp",
            box(b"ipco", size, box(b"av1C", b"\x81\0\x0c\0")),
            box(b"ipma", flags, struct.pack(">I", items), *uses),
        ),
    )


def heifs() -> Iterator[Refusal]:
    yield Refusal("an AVIF of 30000 items", "more than 20000", {"in.avif": heif(8, 30000)})
    yield Refusal("an AVIF 32768 pixels wide", "32767 pixels", {"in.avif": heif(32768, 1)})
    yield Refusal("an AVIF derived 20 times", "derived", {"in.avif": heif(8, 21, True)})


def profiles() -> Iterator[Refusal]:
    to_srgb = "convert --profile=srgb -o out/"
    bomb = png(1, ONE_ROW, b"iCCPname\0\0" + gibibyte_of_zeros())
    yield Refusal("a profile that inflates to 1 GiB", "profile", {"in.png": [bomb]}, to_srgb)
    # The table states 255 points on each of three axes, which would take 100 MB.
    table = b"mft2" + bytes(4) + b"\3\3\xff\0" + bytes(36) + b"\0\2\0\2" + bytes(1000)
    tags = struct.pack(">I4sII", 1, b"A2B0", 144, len(table))
    header = struct.pack(">I4xI12s12x4s", 144 + len(table), 2 << 24, b"mntrGRAYXYZ ", b"acsp")
    icc = zlib.compress(header.ljust(128, b"\0") + tags + table)
    greedy = png(1, ONE_ROW, b"iCCPname\0\0" + icc)
    yield Refusal("a profile with a table of 100 MB", "profile", {"in.png": [greedy]}, to_srgb)


def aperio_xml(outline: Iterable[tuple[int, int]], excluded: Iterable[tuple[int, int]]) -> Chunks:
    yield b"<Annotations><Annotation><Regions>"
    for is_excluded, vertices in enumerate((outline, excluded)):
        yield b'<Region Type="0" NegativeROA="%d">' % is_excluded
        yield from (b'<V X="%d" Y="%d"/>' % vertex for vertex in vertices)
        yield b"</Region>"
    yield b"</Regions></Annotation></Annotations>"


def annotations() -> Iterator[Refusal]:
    def case(name: str, message: str, chunks: Chunks) -> Refusal:
        return Refusal(name, message, {"in": chunks}, "convertrects --size=9x9 -o out.json")

    polygon = b'{"type": "Polygon", "coordinates": [['
    asap = b'<ASAP_Annotations><Annotation Type="Polygon" PartOfGroup="a">'
    aperio = b'<Annotations><Annotation><Regions><Region Type="0">'
    labelme = b'{"imagePath": "a.png", "shapes": [{"label": "a", "shape_type": '
    for name, start, vertex in [
        ("GeoJSON", polygon, b"[1,2],"),
        ("ASAP", asap, b'<Coordinate X="1" Y="2"/>'),
        ("ImageScope", aperio, b'<V X="1" Y="2"/>'),
        ("LabelMe", labelme + b'"polygon", "points": [', b"[1,2],"),
    ]:
        chunks = repeated(start, vertex, 4100, b"[1,2]]}]}" if name == "LabelMe" else b"")
        yield case(f"{name} of 4.1 million vertices", "000000 vertices", chunks)
    mask = base64.b64encode(png(16384, gibibyte_of_zeros()))
    bitmap = [labelme, b'"mask", "points": [[0,0],[9,9]], "mask": "', mask, b'"}]}']
    yield case("a LabelMe mask of 268 million pixels", "67108864 pixels", bitmap)

    # The long edges of two zigzags all cross, or else all lie beside each other without crossing.
    zigzag = [(n, n % 2 * 10**5) for n in range(3000)]
    across = [(y - 50000, x + 50000) for x, y in zigzag]
    yield case("outlines that cross 9 million times", "cross each", aperio_xml(zigzag, across))
    slanted = [(n + n % 2 * 10**6, n % 2 * 10**6) for n in range(20000)]
    beside = [(x + 10**5, y) for x, y in slanted]
    yield case("outlines of 400 million near edges", "comparisons", aperio_xml(slanted, beside))

    wide = b'{"segmentation": [[0, 0, 9e6, 0, 9e6, 9, 0, 9]]}'
    files: dict[str, Chunks] = {"in.json": [b"[%s, %s]" % (wide, wide)]}
    yield Refusal("polygons of 9 million runs", "8388608 runs", files, "grouprects --nms=0.5")

    pairs = b", ".join(b"k%d: 1" % n for n in range(5000))
    merges = [b"a: &a {", pairs, b"}\nnames: {<<: [", b", ".join([b"*a"] * 900), b"]}"]
    yield Refusal("YAML that merges 4.5 million pairs", "merge keys", {"in.yaml": merges})
    yield Refusal("YAML of 40 MB", "16 MiB", {"in.yaml": repeated(b"names:\n", b"- a\n", 10000)})
    lists = b"names: [a]\ntrain: [%s]" % b", ".join(b"%d.txt" % n for n in range(1100))
    files = {"in.yaml": [lists]} | {f"{n}.txt": [b"a.png"] for n in range(1100)}
    yield Refusal("a data.yaml of 1100 lists", "more than 1000 lists", files)


def shapes() -> Iterator[Refusal]:
    polygon = repeated(b'[{"segmentation": [[', b"1,2,", 5000)
    runs = repeated(b'[{"segmentation": {"counts": "', b"0", 20000, b'"}}]')
    cases = [
        ("a polygon of five million vertices", "4000000 vertices", polygon),
        ("a mask of twenty million runs", "16777216 runs", runs),
        ("a million keypoints", "10000 keypoints", repeated(b'[{"keypoints": [', b"1,2,2,", 1000)),
        ("a YOLO row of ten million values", "8000002 values", repeated(b"0", b" 0.1 0.9", 5000)),
    ]
    for name, message, chunks in cases:
        yield Refusal(name, message, {"in": chunks}, "grouprects --nms=1")


def refusals() -> Iterator[Refusal]:
    for family in archives, sidecars, tiffs, jpeg2000, heifs, profiles, annotations, shapes:
        yield from family()
    blank = png(8200, zeros(8200, 8201))
    by_tissue = "crop --grid=1x1 --tissue=0.5 -o out/"
    yield Refusal(
        "67 million tiles to search for tissue", "limit of 67108864", {"in.png": [blank]}, by_tissue
    )
