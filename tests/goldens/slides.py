"""Small slides of flat colours, in the layouts of Aperio and Philips."""

import struct
from collections.abc import Iterator

import numpy as np

TILE = 32
GLASS, STAIN, LABEL = (240, 240, 240), (200, 100, 180), (0, 255, 0)
PHILIPS = (
    '<?xml version="1.0" encoding="UTF-8" ?><DataObject ObjectType="DPUfsImport">'
    '<Attribute Name="PIM_DP_UFS_BARCODE">PATIENT-NAME</Attribute>'
    '<Attribute Name="PIM_DP_SCANNED_IMAGES"><Array><DataObject ObjectType="DPScannedImage">'
    '<Attribute Name="PIM_DP_IMAGE_TYPE">WSI</Attribute>{0}'
    '<Attribute Name="PIIM_PIXEL_DATA_REPRESENTATION_SEQUENCE"><Array>'
    '<DataObject ObjectType="PixelDataRepresentation">{0}</DataObject>'
    '<DataObject ObjectType="PixelDataRepresentation">{1}</DataObject>'
    "</Array></Attribute></DataObject></Array></Attribute></DataObject>"
).format(
    *(
        f'<Attribute Name="DICOM_PIXEL_SPACING">"{millimetres}" "{millimetres}"</Attribute>'
        for millimetres in (0.00025, 0.001)
    )
)


def tiff_file(directories: list[dict[int, bytes | str | int | list[int]]], data: bytes) -> bytes:
    """`data` lies at offset 16. Bytes stand for a float, and a list for unsigned integers."""
    file, link = bytearray(b"II*\0" + bytes(12) + data), 4
    for tags in directories:
        entries = b""
        for tag, value in sorted(tags.items()):
            if isinstance(value, str):
                kind, count, packed = 2, len(value) + 1, value.encode() + b"\0"
            elif isinstance(value, bytes):
                kind, count, packed = 11, 1, value
            elif isinstance(value, int):
                kind, count, packed = 9, 1, struct.pack("<i", value)
            else:
                kind, count, packed = 4, len(value), struct.pack(f"<{len(value)}I", *value)
            if len(packed) > 4:
                file += bytes(len(file) % 2) + packed
                packed = struct.pack("<I", len(file) - len(packed))
            entries += struct.pack("<HHI4s", tag, kind, count, packed)
        file += bytes(len(file) % 2)
        struct.pack_into("<I", file, link, len(file))
        file += struct.pack("<H", len(tags)) + entries
        link = len(file)
        # NDPI keeps the upper halves of its offsets here.
        file += bytes(8 + 4 * len(tags))
    return bytes(file)


def slide_file(pictures: list[tuple[np.ndarray, dict]]) -> bytes:
    """Each picture is tiled unless it is a label. Equal tiles are stored once, black ones never."""
    data, directories = bytearray(), []
    places: dict[bytes, int] = {}
    for pixels, tags in pictures:
        height, width, _ = pixels.shape
        is_label = tuple(pixels[0, 0]) == LABEL
        chunks = [
            pixels[y : y + TILE, x : x + TILE].tobytes()
            for y in range(0, height, TILE)
            for x in range(0, width, TILE)
        ]
        for chunk in chunks:
            if any(chunk) and chunk not in places:
                places[chunk] = 16 + len(data)
                data += chunk
        offsets = [places.get(chunk, 0) for chunk in chunks]
        sizes = [len(chunk) if any(chunk) else 0 for chunk in chunks]
        layout = (
            {254: [1], 273: offsets, 278: [TILE], 279: sizes}
            if is_label
            else {322: [TILE], 323: [TILE], 324: offsets, 325: sizes}
        )
        shape = {256: [width], 257: [height], 258: [8] * 3, 259: [1], 262: [2], 277: [3], 284: [1]}
        directories.append(shape | layout | tags)
    return tiff_file(directories, bytes(data))


def goldens() -> Iterator[tuple[str, bytes]]:
    # The tissue covers 256x192 pixels from (128, 64) on, and the last 128x128 are missing.
    full = np.full((384, 512, 3), GLASS, np.uint8)
    full[64:256, 128:384] = STAIN
    full[256:, 384:] = 0
    # Level 1 is a little darker, which shows that it was the one read.
    quarter = np.maximum(full[::4, ::4], 1) - 1
    label = np.full((TILE, TILE, 3), LABEL, np.uint8)
    aperio = "Aperio Image Library\n"
    yield (
        "slide.svs",
        slide_file(
            [
                (full, {270: aperio + "512x384|MPP = 0.25|Filename = PATIENT-NAME"}),
                (quarter, {270: aperio + "512x384 -> 128x96"}),
                (label, {270: aperio + "label 32x32"}),
            ]
        ),
    )
    yield (
        "philips.tiff",
        slide_file(
            [
                (full, {270: PHILIPS, 305: "Philips DP v1.0"}),
                (quarter, {254: [1], 270: "level=1"}),
                (label, {270: "Label"}),
            ]
        ),
    )
