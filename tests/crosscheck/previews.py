"""No output holds a preview of the old pixels, and an edit in place keeps what people wrote.

ExifTool is the judge, beside a search for the preview's bytes.
"""

import base64
import io
import json
import shutil
import struct
import subprocess
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image

from tests.goldens.support import noise, png_chunk

pytestmark = pytest.mark.skipif(not shutil.which("exiftool"), reason="exiftool is not installed")


def encoded(kind, side=48, **options):
    file = io.BytesIO()
    Image.fromarray(noise(side, side, 3, "u8")).save(file, kind, **options)
    return file.getvalue()


PREVIEW = encoded("JPEG", 16)
BASE64 = base64.b64encode(PREVIEW).decode()
RAW_PIXELS = noise(16, 16, 3, "u8", 1).tobytes()
CAPTION = "Tom & Jerry, <seen> in Zürich. " * 20 + "End"
XMP_NAME = b"http://ns.adobe.com/xap/1.0/\0"
GOOGLE = "http://ns.google.com/photos/1.0/"


def directory(place, entries, link=0):
    """An EXIF directory of (tag, type, value), followed by the values that do not fit in it."""
    table, values = struct.pack(">H", len(entries)), b""
    for tag, kind, value in sorted(entries):
        field = struct.pack(">I", place + 6 + 12 * len(entries) + len(values))
        count = len(value) // {3: 2, 4: 4, 5: 8}.get(kind, 1)
        table += struct.pack(">HHI4s", tag, kind, count, field if len(value) > 4 else value)
        values += value if len(value) > 4 else b""
    return table + struct.pack(">I", link) + values


def exif(first=(), photo=(), further=()):
    """Both previews lie in the block, whether or not a tag leads to them."""
    word = struct.Struct(">I").pack
    first = [*first, (0x8298, 2, b"Its owner\0"), (0x8769, 4, word(4096)), (0x8825, 4, word(8192))]
    photo = [*photo, (0x829D, 5, word(28) + word(10)), (0x9003, 2, b"2020:01:02 03:04:05\0")]
    gps = [(6, 5, word(408) + word(1))]
    parts = [directory(8, first, 9000 if further else 0).ljust(4088, b"\0")]
    parts += [directory(4096, photo).ljust(4096, b"\0"), directory(8192, gps).ljust(808, b"\0")]
    parts += [directory(9000, further).ljust(1000, b"\0"), PREVIEW, RAW_PIXELS]
    return b"MM\0*" + word(8) + b"".join(parts)


def xmp(attributes="", elements=""):
    caption = CAPTION.replace("&", "&amp;").replace("<", "&lt;")
    return f"""<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>
        <x:xmpmeta xmlns:x="adobe:ns:meta/">
        <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
        <rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/"
          xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:own="http://example.org/own/"
          xmlns:img="http://ns.adobe.com/xap/1.0/g/img/" {attributes} xmp:Rating="4"
          own:Plot='north "B"'>{elements}
        <dc:description><rdf:Alt><rdf:li xml:lang="x-default">{caption}</rdf:li></rdf:Alt>
        </dc:description><dc:subject><rdf:Bag><rdf:li>cat</rdf:li></rdf:Bag></dc:subject>
        </rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>""".encode()


def iptc():
    sets = [(25, b"mouse"), (202, RAW_PIXELS), (116, b"Its agency")]
    return b"".join(struct.pack(">BBBH", 28, 2, number, len(it)) + it for number, it in sets)


def photoshop():
    resources = [(0x40C, bytes(28) + PREVIEW), (0x404, iptc())]
    return b"".join(
        struct.pack(">4sH2xI", b"8BIM", number, len(it)) + it + bytes(len(it) % 2)
        for number, it in resources
    )


EXIF_KEPT = {"Copyright": "Its owner", "FNumber": 2.8, "GPSAltitude": 408}
EXIF_KEPT["DateTimeOriginal"] = "2020:01:02 03:04:05"
XMP_KEPT = {"Rating": 4, "Description": CAPTION, "Subject": "cat", "Plot": 'north "B"'}
IPTC_KEPT = {"Keywords": "mouse", "CopyrightNotice": "Its agency"}

LEADS_TO_PREVIEW = [(0x201, 4, struct.pack(">I", 10000)), (0x202, 4, struct.pack(">I", 700))]
EXIFS = {
    "thumbnail": exif(further=LEADS_TO_PREVIEW),
    "uncompressed": exif(further=[(0x111, 4, struct.pack(">I", 10000 + len(PREVIEW)))]),
    "first directory": exif(first=LEADS_TO_PREVIEW),
    "subifd": exif(first=[(0x14A, 4, struct.pack(">I", 9000))], further=LEADS_TO_PREVIEW),
    "maker note": exif(photo=[(0x927C, 7, b"OLYMP\0" + RAW_PIXELS)]),
    "private tag": exif(first=[(0xC634, 1, RAW_PIXELS)]),
    "comment": exif(photo=[(0x9286, 7, bytes(8) + PREVIEW)]),
    "after a text": exif(first=[(0x13B, 2, b"Ada\0" + RAW_PIXELS)]),
    "resources": exif(first=[(0x8649, 7, photoshop())]),
}
THUMBNAILS = "<xmp:Thumbnails><rdf:Alt>{}</rdf:Alt></xmp:Thumbnails>"
WRAPPED = base64.encodebytes(PREVIEW).decode()
XMPS = {
    "element": xmp(
        elements=THUMBNAILS.format(
            f'<rdf:li rdf:parseType="Resource"><img:image>{BASE64}</img:image></rdf:li>'
        )
    ),
    "attribute": xmp(elements=THUMBNAILS.format(f'<rdf:li img:image="{WRAPPED}"/>')),
    "image": xmp(f'xmlns:GImage="{GOOGLE}image/" GImage:Mime="old" GImage:Data="{BASE64}"'),
    "depth": xmp(elements=f'<Data xmlns="{GOOGLE}depthmap/">{BASE64}</Data>'),
    "motion": xmp(f'xmlns:GCamera="{GOOGLE}camera/" GCamera:MotionPhoto="old"'),
    "container": xmp(f'xmlns:C="{GOOGLE}container/"', "<C:Directory>old</C:Directory>"),
    "gain map": xmp('xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:Version="old"'),
    "apple": xmp('xmlns:a="http://ns.apple.com/HDRGainMap/1.0/" a:HDRGainMapVersion="old"'),
    "unknown": xmp(
        elements=f"<own:Data><![CDATA[{base64.b85encode(PREVIEW).decode()}]]></own:Data>"
    ),
    "known": xmp(elements=f"<dc:source>{WRAPPED.replace(chr(10), '&#xA;')}</dc:source>"),
    "remark": xmp(elements=f"<!-- {BASE64} -->"),
}


def segment(marker, payload):
    return struct.pack(">BBH", 255, marker, len(payload) + 2) + payload


def jpeg_with(*segments):
    return b"\xff\xd8" + b"".join(segments) + encoded("JPEG")[2:]


def png_with(name, payload):
    return encoded("PNG")[:33] + png_chunk(name, payload) + encoded("PNG")[33:]


def png_with_profile(name, profile):
    text = f"\n{name}\n{len(profile):8}\n{profile.hex(chr(10), -36)}\n".encode()
    return png_with(b"zTXt", f"Raw profile type {name}\0\0".encode() + zlib.compress(text))


def extended_xmp(packet):
    label = "0123456789ABCDEF" * 2
    main = f"""<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description
        xmlns:xmpNote="http://ns.adobe.com/xmp/note/"
        xmpNote:HasExtendedXMP="{label}"/></rdf:RDF>"""
    yield segment(0xE1, XMP_NAME + main.encode())
    for place in reversed(range(0, len(packet), 500)):
        lead = f"http://ns.adobe.com/xmp/extension/\0{label}".encode()
        yield segment(0xE1, lead + struct.pack(">II", len(packet), place) + packet[place:][:500])


def cases():
    for name, block in EXIFS.items():
        yield f"exif {name}.jpg", jpeg_with(segment(0xE1, b"Exif\0\0" + block)), EXIF_KEPT
        yield f"exif {name}.png", png_with(b"eXIf", block), EXIF_KEPT
    for name, packet in XMPS.items():
        yield f"xmp {name}.jpg", jpeg_with(segment(0xE1, XMP_NAME + packet + b"\0")), XMP_KEPT
    yield "artist.png", png_with(b"eXIf", EXIFS["after a text"]), {"Artist": "Ada"}
    packet, keyword = XMPS["element"], b"XML:com.adobe.xmp\0"
    yield "extended.jpg", jpeg_with(*extended_xmp(XMPS["image"])), XMP_KEPT
    yield "malformed.jpg", jpeg_with(segment(0xE1, XMP_NAME + packet[:-60])), {}
    yield "nested.jpg", jpeg_with(segment(0xE1, XMP_NAME + xmp("", "<a>" * 99 + BASE64))), {}
    yield "photoshop.jpg", jpeg_with(segment(0xED, b"Photoshop 3.0\0" + photoshop())), IPTC_KEPT
    yield "jfif.jpg", jpeg_with(segment(0xE0, b"JFIF\0\1\1\0\0\1\0\1\x10\x10" + RAW_PIXELS)), {}
    others = [(0xE0, b"JFXX\0\x10"), (0xE1, b"FLIR\0"), (0xE1, b"Exif\0\0"), (0xE2, b"FPXR\0")]
    others += [(0xE2, b"MPF\0"), (0xEB, b"JP\0\0"), (0xFE, b"")]
    segments = [segment(marker, name + PREVIEW) for marker, name in others]
    trailer = b"a maker's trailer" + PREVIEW  # A bare picture there would be a joined file.
    yield "others.jpg", jpeg_with(*segments, segment(0xFE, b"Hi")) + trailer, {"Comment": "Hi"}
    yield "itxt.png", png_with(b"iTXt", keyword + bytes(4) + packet), XMP_KEPT
    yield "packed.png", png_with(b"iTXt", keyword + b"\1\0\0\0" + zlib.compress(packet)), XMP_KEPT
    yield "ztxt.png", png_with(b"zTXt", keyword + b"\0" + zlib.compress(packet)), XMP_KEPT
    yield "text.png", png_with(b"tEXt", b"Thumb\0data:image/jpeg;base64," + BASE64.encode()), {}
    yield "private.png", png_with(b"prVw", RAW_PIXELS) + trailer, {}
    yield "raw exif.png", png_with_profile("exif", b"Exif\0\0" + EXIFS["thumbnail"]), EXIF_KEPT
    yield "raw app1.png", png_with_profile("APP1", XMP_NAME + packet), XMP_KEPT
    yield "raw xmp.png", png_with_profile("xmp", packet), XMP_KEPT
    yield "raw iptc.png", png_with_profile("iptc", iptc()), IPTC_KEPT
    yield "raw 8bim.png", png_with_profile("8bim", photoshop()), IPTC_KEPT
    yield "raw other.png", png_with_profile("APP2", PREVIEW), {}
    yield "both.webp", encoded("WEBP", exif=EXIFS["thumbnail"], xmp=packet), {}
    file = io.BytesIO()
    tags = [(700, 1, len(packet), packet), (34377, 1, len(photoshop()), photoshop())]
    tifffile.imwrite(file, noise(48, 48, 3, "u8"), extratags=tags)
    yield "both.tif", file.getvalue(), {}


def tags_of(path):
    done = subprocess.run(["exiftool", "-json", "-n", path], capture_output=True, check=True)
    return json.loads(done.stdout)[0]


def has_preview(path):
    content = path.read_bytes()
    if path.suffix == ".png":
        with Image.open(path) as image:
            content += "".join(image.text.values()).encode()
    forms = [PREVIEW, RAW_PIXELS, BASE64.encode(), base64.b85encode(PREVIEW)]
    signs = [b'"old"', b">old<", *(form[-60:-40] for form in forms)]
    signs += [sign.hex().encode() for sign in signs]
    content = content.replace(b"&#xA;", b"").replace(b"\n", b"")
    return any(sign.replace(b"\n", b"") in content for sign in signs)


@pytest.mark.parametrize(
    ("name", "content", "kept"), [pytest.param(*case, id=case[0]) for case in cases()]
)
def test_no_preview_survives(tool, name, content, kept):
    path = tool.folder / name
    path.write_bytes(content)
    assert has_preview(path)
    for output in (tool.folder / f"other{path.suffix}", path):
        tool.run("fill", path, "--rect", "0,0,48,48", "--value", "black", "--force", "-o", output)
        assert not has_preview(output)
    tags = tags_of(path)
    assert {tag: tags.get(tag) for tag in kept} == kept
    assert not [tag for tag, value in tags.items() if "Binary data" in str(value)]
    assert "Warning" not in tags
    assert not np.asarray(Image.open(path)).any()


@pytest.mark.parametrize("text", [CAPTION, "-" * 300, json.dumps("猫" * 99), "cat\n" * 99 + "."])
def test_long_texts_are_kept_without_a_warning(tool, text):
    path = tool.folder / "a.png"
    path.write_bytes(png_with(b"iTXt", b"Title\0\1\0\0\0" + zlib.compress(text.encode())))
    assert not tool.run("convert", path, "--force", "-o", path).stderr
    assert Image.open(path).text == {"Title": text}


def test_real_photos_keep_their_standard_exif_tags(tool, data):
    photos = sorted(data.glob("exif/**/*.jpg"))
    assert photos
    for photo in photos:
        path = shutil.copyfile(photo, tool.folder / "a.jpg")
        tool.run("convert", path, "--no-auto-orient", "--force", "-o", path)
        old, new = (Image.open(it).getexif() for it in (photo, path))
        for pointer in (0x8769, 0x8825):
            changed = {0x927C, 0xA002, 0xA003, 0xA005, 0xEA1C}
            tags = [{**it.get_ifd(pointer), **dict.fromkeys(changed)} for it in (old, new)]
            assert tags[0] == tags[1]
        assert path.read_bytes().count(b"\xff\xd8\xff") == 1
