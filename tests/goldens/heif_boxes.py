"""Builds HEIF files from their items, as ISO/IEC 23008-12 lays them out."""

import struct
from dataclasses import dataclass, field

ALPHA = b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha"
DEPTH = b"urn:mpeg:mpegB:cicp:systems:auxiliary:depth"
APPLE_GAIN_MAP = b"urn:com:apple:photo:2020:aux:hdrgainmap"


@dataclass
class Item:
    """`references` maps a kind to the numbers of other items, which count from 1."""

    kind: bytes
    data: bytes
    properties: list[bytes]
    references: dict[bytes, list[int]] = field(default_factory=dict)


def box(kind, *parts):
    payload = b"".join(parts)
    return struct.pack(">I4s", 8 + len(payload), kind) + payload


def full_box(kind, *parts, version=0):
    return box(kind, bytes([version, 0, 0, 0]), *parts)


def size(width, height):
    return full_box(b"ispe", struct.pack(">II", width, height))


def crop(width, height, right=0, down=0):
    """The offsets are those of the centre."""
    return box(b"clap", struct.pack(">8i", width, 1, height, 1, right, 1, down, 1))


def rotation(quarters):
    return box(b"irot", bytes([quarters]))


def mirror(axis):
    return box(b"imir", bytes([axis]))


def code_points(primaries, transfer):
    return box(b"colr", b"nclx", struct.pack(">HHHB", primaries, transfer, 6, 0x80))


def role(urn):
    return full_box(b"auxC", urn, b"\0")


def group(kind, *members):
    return full_box(kind, struct.pack(f">{2 + len(members)}I", 99, len(members), *members))


def grid(width, height, rows, columns, *properties):
    """A grid whose tiles are the items from number 2 on."""
    data = struct.pack(">2xBBHH", rows - 1, columns - 1, width, height)
    tiles = list(range(2, 2 + rows * columns))
    return Item(b"grid", data, [size(width, height), *properties], {b"dimg": tiles})


def heif(*items, brand=b"avif", primary=1, groups=b""):
    count = struct.pack(">H", len(items))
    entries = associations = references = b""
    properties = []
    for number, item in enumerate(items, 1):
        entries += full_box(b"infe", struct.pack(">H2x4sx", number, item.kind), version=2)
        associations += struct.pack(">HB", number, len(item.properties))
        for part in item.properties:
            if part not in properties:
                properties.append(part)
            is_essential = part[4:8] in (b"av1C", b"hvcC", b"clap", b"irot", b"imir")
            associations += bytes([properties.index(part) + 1 | is_essential << 7])
        for kind, to in item.references.items():
            references += box(kind, struct.pack(f">{2 + len(to)}H", number, len(to), *to))

    def headers(offset):
        places = b""
        for number, item in enumerate(items, 1):
            places += struct.pack(">H2xHII", number, 1, offset, len(item.data))
            offset += len(item.data)
        links = full_box(b"ipma", struct.pack(">I", len(items)), associations)
        return box(b"ftyp", brand, bytes(4), b"mif1", brand) + full_box(
            b"meta",
            full_box(b"hdlr", bytes(4), b"pict", bytes(13)),
            full_box(b"pitm", struct.pack(">H", primary)),
            full_box(b"iloc", b"\x44\0", count, places),
            full_box(b"iinf", count, entries),
            full_box(b"iref", references) if references else b"",
            box(b"iprp", box(b"ipco", *properties), links),
            box(b"grpl", groups) if groups else b"",
        )

    return headers(len(headers(0)) + 8) + box(b"mdat", *(item.data for item in items))
