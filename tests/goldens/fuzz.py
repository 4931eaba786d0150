"""What the fuzzers start from, a folder for each target: valid inputs, and some that broke one."""

import base64
import io
import re
import struct
import tarfile
import zipfile
import zlib
from functools import partial
from pathlib import Path

import numpy as np

from . import heif_boxes as boxes
from .support import noise, npy_bytes, pfm_bytes, png_chunk, stored_zlib

ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2)]
ADAM7 += [(0, 1, 1, 2)]
EXIF = b"MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, 6, 0, 0)
XMP = b"""<?xpacket id=""?><r:RDF xmlns:g="http://ns.adobe.com/xap/1.0/g/img/">
<r:Description g:a="1" xmlns:d="http://purl.org/dc/" tiff:Orientation="6">
<d:a>&amp;</d:a><b><g:image/></b></r:Description></r:RDF>"""
RESOURCES = b"8BIM\4\4\0\0\0\0\0\x0e\x1c\2\x19\0\1a\x1c\2\xca\x80\2\0\1b8BIM\4\x0c\0\0\0\0\0\0"
NESTED_EXIF = b"II*\0" + struct.pack(
    "<IHHHIIIHHHIIHHIII", 8, 1, 0x8769, 4, 1, 26, 0, 2, 0x9286, 7, 80, 56, 0xA002, 3, 1, 9, 0
)
NESTED_EXIF += b"a comment " * 8
ICC = struct.pack(">I12x4s16x4s92x", 132, b"RGB ", b"acsp")


def png(kind, depth, is_interlaced, *extra_chunks):
    width, height, bits = 19, 5, {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}[kind] * depth
    rows = b""
    for left, top, x_step, y_step in ADAM7 if is_interlaced else [(0, 0, 1, 1)]:
        row_bytes = -(-len(range(left, width, x_step)) * bits // 8)
        for y in range(top, height, y_step):
            rows += bytes([y]) + noise(row_bytes, 1, 1, "u8", y).tobytes()
    header = struct.pack(">IIBB2xB", width, height, depth, kind, is_interlaced)
    stream = stored_zlib(rows)
    parts = [stream[:9], stream[9:]] if kind == 4 else [stream]
    chunks = [
        (b"IHDR", header),
        *extra_chunks,
        *((b"IDAT", part) for part in parts),
        (b"IEND", b""),
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(png_chunk(*chunk) for chunk in chunks)


def pngs():
    for is_interlaced in (0, 1):
        yield png(0, 1, is_interlaced, (b"tRNS", bytes(2)), (b"gAMA", bytes(4)))
        yield png(0, 16, is_interlaced)
        yield png(2, 8, is_interlaced, (b"iCCP", b"p\0\0" + stored_zlib(ICC)), (b"eXIf", EXIF))
        yield png(2, 16, is_interlaced, (b"tRNS", bytes(6)), (b"sRGB", b"\0"))
        yield png(3, 4, is_interlaced, (b"PLTE", bytes(range(48))), (b"tRNS", bytes(3)))
        yield png(4, 8, is_interlaced)
        yield png(6, 8 << is_interlaced, is_interlaced)
    yield png(0, 8, 0, (b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + XMP), (b"eXIf", NESTED_EXIF))
    profile = b"Raw profile type 8bim\0\n8bim\n38\n" + RESOURCES.hex().encode()
    yield png(0, 8, 0, (b"tEXt", profile), (b"zTXt", b"a\0\0" + stored_zlib(b"text " * 20)))


def deflate_streams():
    """As zlib writes them, but spelt out, since its versions differ."""
    yield bytes.fromhex(
        "001e00e1ff000001000404040301000400030300040101000200000000030103000104000000ffff"
        "010900f6ff000001000404040301"
    )
    yield bytes.fromhex(
        "626060646061616106920ccccc0c2c8c8c0c4c0c40c0ccc8ccc0c8c2c2c8c4c8c8c2c8c0cc0054c6"
        "c4cc08e480d4001532310135303033b1002946b0f4603105000000ffff839b0200"
    )
    yield bytes.fromhex(
        "ecd6b10dc0300c034152e4fe3387d9214d80bf428680576fc96a9b4d25aaadd3c4915b9f5d2b5a76"
        "f196b75978b703e5ba6729000000801ff8e2f7ff000000ffff839b0200"
    )
    yield bytes.fromhex(
        "04c101010000088330f0f4cfec06524d6223e500e6b03c4d0672531bb97147b08b700f0000ffff63"
        "60606460616161660400"
    )


def jpeg_segment(marker, body):
    return struct.pack(">BBH", 255, marker, len(body) + 2) + body


def jpeg_scan_header(components, first, last, bits):
    selectors = b"".join(bytes([n + 1, 0]) for n in components)
    return jpeg_segment(0xDA, bytes([len(components)]) + selectors + bytes([first, last, bits]))


def jpeg_headers(frame, samplings, tables, extra_segments, dc_bits=0):
    count = len(samplings)
    layout = b"".join(bytes([n + 1, sampling, 0]) for n, sampling in enumerate(samplings))
    segments = [
        *extra_segments,
        (0xDB, b"\0" + b"\1" * 64),
        (frame, struct.pack(">BHHB", 8, 32, 32, count) + layout),
        (0xC4, tables),
    ]
    scan = jpeg_scan_header(range(count), 0, 0 if frame == 0xC2 else 63, dc_bits)
    return b"\xff\xd8" + b"".join(jpeg_segment(*segment) for segment in segments) + scan


def jpeg_interval(bits):
    bits += "1" * (-len(bits) % 8)
    return int(bits, 2).to_bytes(len(bits) // 8).replace(b"\xff", b"\xff\0")


def jpeg(frame, components, *extra_segments):
    """Flat grey: each Huffman table has one code, for no difference or for the end of a block."""
    table = b"\1" + bytes(16)
    tables = b"\0" + table + b"\x10" + table
    headers = jpeg_headers(frame, [0x11] * components, tables, extra_segments)
    code_bits = 16 * components * (1 if frame == 0xC2 else 2)
    return headers + bytes(code_bits // 8) + b"\xff\xd9"


def jpegs():
    icc = [(0xE2, b"ICC_PROFILE\0\1\2" + ICC[:50]), (0xE2, b"ICC_PROFILE\0\2\2" + ICC[50:])]
    yield jpeg(0xC0, 1, (0xE1, b"Exif\0\0" + EXIF))
    yield jpeg(0xC0, 3, *icc)
    yield jpeg(0xC0, 4, (0xEE, b"Adobe\0d\0\0\0\0\2"))
    yield jpeg(0xC2, 3)
    yield jpeg(0xC9, 1)
    yield jpeg(0xC0, 1, (0xE1, b"http://ns.adobe.com/xap/1.0/\0" + XMP), (0xFE, b"text " * 20))
    extension = b"http://ns.adobe.com/xmp/extension/\0" + struct.pack(">32xII", len(XMP), 0)
    yield jpeg(0xC0, 1, (0xE1, extension + XMP))
    yield jpeg(0xC0, 1, (0xE1, b"Exif\0\0" + NESTED_EXIF), (0xED, b"Photoshop 3.0\0" + RESOURCES))
    views = b"MPF\0II*\0" + struct.pack("<IHHHIII24xI4x", 8, 1, 0xB002, 7, 32, 26, 0, 207)
    yield jpeg(0xC0, 1, (0xE2, views)) + jpeg(0xC0, 1)
    index = b"SEFH" + struct.pack("<II2xHIII", 106, 1, 0xA01, 8, 8, 24) + b"SEFT"
    yield coded_jpeg([0x21, 0x11, 0x11], 3)[:-2] + b"\0\0\1\n\0\0\0\0" + index
    yield jpeg(0xC2, 1)[:-2] + b"\0\0\0\x18ftypmp42"
    yield jpeg(0xC0, 1, (0xE1, b'Item:Length="2"')) + b"ab" + jpeg(0xC0, 1) + next(netpbms())


def coded_jpeg(samplings, restart_interval):
    """32x32, of random symbols. Both tables have one code of each length, all ones but its end."""
    rng = np.random.default_rng(len(samplings) + restart_interval)
    dc, ac = range(8), [0, 1, 2, 0x11, 3, 0x21, 0xF0, 4, 0x31, 0x12, 0x41, 5, 0x51, 0x22, 0x61, 6]

    def spell(symbols, index):
        value = rng.integers(2, size=symbols[index] & 15)
        return "1" * index + "0" + "".join(map(str, value))

    def block():
        indices = rng.integers(1, len(ac), size=3)
        return "".join([spell(dc, rng.integers(len(dc))), *(spell(ac, i) for i in [*indices, 0])])

    luma_blocks = (samplings[0] >> 4) * (samplings[0] & 15)
    groups = 16 // luma_blocks
    each = restart_interval or groups
    coded = b""
    for number, first in enumerate(range(0, groups, each)):
        blocks = min(each, groups - first) * (luma_blocks + len(samplings) - 1)
        coded += jpeg_interval("".join(block() for _ in range(blocks)))
        coded += bytes([255, 0xD0 + number % 8 if first + each < groups else 0xD9])
    tables = b"\0" + b"\1" * 8 + bytes([0] * 8 + [*dc, 0x10] + [1] * 16 + ac)
    restarts = (0xDD, struct.pack(">H", restart_interval))
    return jpeg_headers(0xC0, samplings, tables, [restarts]) + coded


def coded_jpegs():
    yield coded_jpeg([0x11], 0)
    yield coded_jpeg([0x11, 0x11, 0x11], 3)
    yield coded_jpeg([0x21, 0x11, 0x11], 1)
    yield coded_jpeg([0x22, 0x11, 0x11], 0)


def progressive_jpeg(samplings, restart_interval):
    """32x32, of random symbols, with one refinement of every coefficient. Each code has 3 bits."""
    rng = np.random.default_rng(len(samplings) + restart_interval)
    dc, ac = range(4), [0, 0x10, 1, 0x11, 0x21, 0xF0, 2]

    def noise(count):
        return "".join(map(str, rng.integers(2, size=count)))

    def difference():
        size = rng.integers(len(dc))
        return f"{size:03b}" + noise(size)

    def band(blocks, first, last, refines):
        """Each block is the set of its coefficients that are not zero."""
        bits, ended = "", 0
        for index, block in enumerate(blocks):
            ahead = list(range(first, last + 1))
            while ahead and not ended:
                symbol = ac[rng.integers(len(ac) - refines)]
                zeros = [k for k in ahead if k not in block]
                if symbol in (0, 0x10) or len(zeros) <= symbol >> 4:
                    ended = int(rng.integers(1, min(3, len(blocks) - index) + 1))
                    bits += ["000", "0010", "0011"][ended - 1]
                    break
                target = zeros[symbol >> 4]
                corrections = ahead.index(target) - (symbol >> 4)
                bits += f"{ac.index(symbol):03b}" + noise((symbol & 15) + corrections)
                block.update([target] if symbol & 15 else [])
                ahead = ahead[ahead.index(target) + 1 :]
            bits += noise(len(block.intersection(ahead)))
            ended = max(ended - 1, 0)
        return bits

    def scan(units, spell):
        each = restart_interval or len(units)
        parts = [jpeg_interval(spell(units[i : i + each])) for i in range(0, len(units), each)]
        return b"".join(bytes([255, 0xD0 + n % 8]) + part for n, part in enumerate(parts, -1))[2:]

    luma_blocks = (samplings[0] >> 4) * (samplings[0] & 15)
    mcus = [luma_blocks + len(samplings) - 1] * (16 // luma_blocks)
    tables = b"".join(
        bytes([kind, 0, 0, len(symbols), *[0] * 13, *symbols])
        for kind, symbols in ((0, dc), (16, ac))
    )
    file = jpeg_headers(0xC2, samplings, tables, [(0xDD, struct.pack(">H", restart_interval))], 1)
    file += scan(mcus, lambda sizes: "".join(difference() for _ in range(sum(sizes))))
    for component in range(len(samplings)):
        blocks = [set() for _ in range(len(mcus) if component else 16)]
        for first, last, bits in ((1, 5, 1), (6, 63, 1), (1, 63, 0x10)):
            file += jpeg_scan_header([component], first, last, bits)
            file += scan(blocks, partial(band, first=first, last=last, refines=bits > 1))
    file += jpeg_scan_header(range(len(samplings)), 0, 0, 0x10)
    return file + scan(mcus, lambda sizes: noise(sum(sizes))) + b"\xff\xd9"


def progressive_jpegs():
    yield progressive_jpeg([0x11], 0)
    yield progressive_jpeg([0x11, 0x11, 0x11], 5)
    yield progressive_jpeg([0x22, 0x11, 0x11], 0)


def netpbms():
    yield pfm_bytes(noise(9, 2, 3, "f32"))
    yield b"Pf\n# comment\n2 1\n2.5\n" + bytes(8)
    yield b"Pf\n1 1\n" + b"1" * 99 + b"x\n" + bytes(4)  # a scale longer than its buffer
    yield b"P5 #c\r\n20 2 65535\r\n" + bytes(80)
    yield b"P6\n2 2\n255\n" + bytes(12)


def npys():
    yield npy_bytes(noise(3, 2, 4, "f64"))
    yield npy_bytes(noise(9, 2, 1, "u16")[..., 0].astype(">u2"))
    yield npy_bytes(np.ones(5, bool))
    yield npy_bytes(noise(3, 2, 2, "s32")).replace(b"False", b"True ")


def stb_files():
    for bits, palette in [(4, bytes(64)), (24, b""), (32, b"")]:
        info = struct.pack("<IiiHH24x", 40, 8, 2, 1, bits)
        yield b"BM" + struct.pack("<8xI", 54 + len(palette)) + info + palette + bytes(2 * bits)
    yield struct.pack("<BBBHHB4xHHBB", 0, 0, 10, 0, 0, 0, 4, 1, 24, 0) + b"\x82abc\0def"
    yield struct.pack("<BBBHHB4xHHBB", 0, 1, 1, 0, 2, 24, 2, 1, 8, 32) + b"abcdef\0\1"
    screen = b"GIF89a" + struct.pack("<HHB8x", 1, 1, 0x80) + b"!\xf9\4\1\0\0\0\0"
    yield screen + b"," + struct.pack("<4xHHx", 1, 1) + b"\2\2\x44\1\0;"
    psd = b"8BPS" + struct.pack(">H6xHIIHH12x", 1, 3, 1, 4, 8, 3)
    yield psd + bytes(14)
    yield psd + b"\0\1" + b"\0\2" * 3 + b"\xfd\7" * 3
    radiance = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X "
    yield radiance + b"2\n" + b"abc\x80" * 2
    yield radiance + b"8\n\2\2\0\x08" + b"\x88\x80" * 4


BOXES = [
    "# boxes\n1 2 30 20 cat\n[2, 2, 30.5, 20]\n3;2;30;21;é\n",
    "0 0.5 0.5 0.2 1e-01 0.9 7\n1 0.4 0.5 0.2 0.3 0.5 8\n",
    "42,1,3,4,20,20,0.5,-1,-1,-1\n",
    "train/a.jpg 2 1 1 9 9 2 1 9 9\n",
    "\ufefffilename,width,height,class,xmin,ymin,xmax,ymax,score\r\n"
    'a.png,64,48,"a ""b""",1,2,9,9,\r\n',
    "ImageID;LabelName;XMin;XMax;YMin;YMax\nimg_7;/m/0;0,1;0,5;0,2;0,6\n",
    '{"images":[{"id":1,"file_name":"a.png","width":64,"height":48}],"categories":[{"id":2,'
    '"name":"c\\u00e9"}],"annotations":[{"image_id":1,"category_id":2,"bbox":[1,2,30,20]}]}',
    '[{"image_id":42,"category_id":"x","bbox":[1,2,3.5,4],"score":0.5}]',
    "<annotation><filename>a.png</filename><size><width>64</width><height>48</height></size>"
    "<object><name>a&amp;b</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax>"
    "</bndbox><part></part></object></annotation>",
]
BOXES += [
    'image_name,label,bbox\na.png,cup,"[10, 20, 30, 40]"\nTotal,,\n',
    "1 0.5 0.5 0.2 0.4\n0 0.1 0.1 0.4 0.1 0.4 0.5 0.1 0.5\n",
    '{"annotations": {"1": {"id": 1, "image_id": 1, "bbox": [1, 2, 3, 4]}}}',
    "<?xml version='1.0' encoding='utf8'?><annotation><filename>a.jpg</filename></annotation>",
]
SLIDE_OUTLINES = [
    '{"type": "FeatureCollection", "features": [{"type": "Feature", "geometry": {"type": "Polygon",'
    ' "coordinates": [[[0, 0], [900, 0], [900, 700], [0, 0]], [[30, 5], [50, 5], [50, 20]]],'
    ' "plane": {"z": 1}}, "properties": {"classification": {"names": ["a", "b"]}, "childObjects":'
    ' [{"type": "Feature", "nucleusGeometry": {"type": "Point", "coordinates": [5, 6]}}]}}]}',
    '[{"type": "Feature", "properties": {"name": "a", "score": 0.5}, "geometry": {"type":'
    ' "GeometryCollection", "geometries": [{"type": "MultiPoint", "coordinates": [[1, 2], [3, 4]]},'
    ' {"type": "MultiPolygon", "coordinates": [[[[0, 0], [9, 0], [9, 9]]]]}, {"type": "LineString",'
    f' "coordinates": {[[i * 20, i % 2 * 30] for i in range(40)]}}}]}}}}]',
    '<ASAP_Annotations><Annotation Type="Spline" PartOfGroup="_0">'
    '<Coordinate Order="1" X="0" Y="0"/>'
    '<Coordinate Order="0" X="60,5" Y="0"/><Coordinate Order="2" X="0" Y="40"/></Annotation>'
    '<Annotation Type="Rectangle" PartOfGroup="_2"><Coordinate X="0" Y="9"/><Coordinate X="70"'
    ' Y="12"/></Annotation><Annotation Type="Dot"><Coordinate X="5" Y="5"/></Annotation>'
    "</ASAP_Annotations>",
    '<Annotations><Annotation Id="1"><Attribute Name="a"/><Regions><Region Type="2"><Vertex X="0"'
    ' Y="0"/><Vertex X="900" Y="90"/></Region><Region Type="1" NegativeROA="1"><V X="9" Y="9"/>'
    '<V X="50" Y="50"/></Region><Region NegativeROA="1"><V X="9" Y="9"/><V X="70" Y="50"/>'
    '<V X="70" Y="9"/><V X="9" Y="50"/></Region></Regions></Annotation></Annotations>',
]
BOXES += [*SLIDE_OUTLINES, "<?xml version='1.0' encoding='utf8'?><other>"]
NAMES = [
    "cat\ndog\n",
    "id,name\n0,cat\n1,dog\n",
    "a: &a {0: x}\nnames: {<<: [*a], 1: y}\n<<: {kpt_shape: [2, 3], flip_idx: [1, 0]}\n",
    "names: [a]\nkpt_shape: [3, 2]\nkpt_names: {0: [nose, leftEye, rightEye]}\n",
    "kpt_shape: &a [2, 2]\nb: *a\nnames:\n  0: cat\n  1: dog\n",
    '{"categories": [{"id": 0, "name": "cup"}]}',
]
RUN_LENGTH_BMP = (
    struct.pack("<2s3I3I2H6I", b"BM", 0, 0, 62, 40, 6, 2, 1, 8, 1, 0, 0, 0, 2, 0)
    + bytes([0, 0, 0, 0, 9, 9, 9, 0])
    + bytes([3, 1, 0, 3, 1, 0, 1, 0, 0, 0, 0, 2, 2, 0, 2, 1, 0, 1])
)
VALUES = [
    "255, 0,1e3,nan\n#ff800080\ntransparent\n-1,2,30,40\nscore,x,y,w,h\nclass=kind,x=left",
    "fill\n--size=3x2\n--type\nu16\n-qj4\n--max-memory\n1.5GiB\n--shard=1/3\n--device=gpu:1\n--\nx",
    "convert\n--scale=0.5\n-o\n-\n--format=jpeg\n--quality=90\n--chanels",
]
SHAPES = [
    '{"images": [{"id": 1}], "annotations": [{"image_id": 1, "category_id": 1, "iscrowd": 1,'
    ' "segmentation": [[1, 1, 60, 2.5, 30, 70], [0, 0, 9, 0, 9, 9]], "keypoints": [5, 5, 2, 40, 9,'
    ' 1]}], "categories": [{"id": 1, "keypoints": ["a", "b"], "skeleton": [[1, 2]]}]}',
    '[{"segmentation": {"size": [20, 10], "counts": "i1T1k2"}, "score": 0.5},'
    ' {"segmentation": {"counts": [57, 36, 107], "size": [20, 10]}}]',
    '{"imagePath": "a.png", "shapes": [{"label": "a", "points": [[9, 9], [20, 14]], "shape_type":'
    ' "circle"}, {"points": [[1, 2], [30, 9], [4, 40]], "shape_type": "linestrip"}, {"points":'
    ' [[5, 5]], "shape_type": "point"}, {"points": [[4, 4], [8, 8]], "shape_type": "mask", "mask":'
    f' "{base64.b64encode(next(iter(pngs()))).decode()}"}}]}}',
    "0 0.1 0.1 0.9 0.2 0.5 0.9 0.1 0.8\n1 0.1 0.1 0.9 0.2 0.5 0.9 0.75\n",
    "0 0.5 0.5 0.5 0.5 0.4 0.4 2 0.6 0.6 1 0 0 0\n",
    *SLIDE_OUTLINES,
]
DATA_SETS = [
    "path: ../set\ntrain: ../train/images\nval: [a, 'b\\c', list.txt]\ntest: ~\nnames: [a]\n",
    "path: .\nvalid: &a .\ntest: *a\nkpt_shape: [17, 3]\n",
]
TEMPLATES = [
    "out/{dir}/{{{stem}}}_{level}.{ext}\nin/a.b.png\nlevels",
    "out/\n-",
    "x.png\n/a\nlevels",
]
RPC_ITEMS = "".join(
    f'<MDI key="{name}">{" 1" * (20 if "COEFF" in name else 1)}</MDI>'
    for name in "LINE_OFF SAMP_OFF LAT_OFF LONG_OFF HEIGHT_OFF LINE_SCALE SAMP_SCALE LAT_SCALE"
    " LONG_SCALE HEIGHT_SCALE LINE_NUM_COEFF LINE_DEN_COEFF SAMP_NUM_COEFF SAMP_DEN_COEFF".split()
)
# Their parts are an .aux.xml, a world file, a .prj, an RPC file, GDAL's TIFF tag and GeoKeys.
SIDECARS = [
    '<PAMDataset><SRS dataAxisToSRSAxisMapping="2,1">COMPD_CS["a",GEOGCS["b",AUTHORITY["EPSG",'
    '"4326"]],VERT_CS["c",ID["EPSG",5773]]]</SRS><GeoTransform>1,2,0,4,0,-6</GeoTransform>'
    '<Metadata domain="d"><MDI key="k">v&amp;</MDI></Metadata><PAMRasterBand band="2">'
    '<NoDataValue le_hex_equiv="000000000000F87F">nan</NoDataValue><Scale>2</Scale><ColorInterp>'
    "Alpha</ColorInterp><Description>d</Description><CategoryNames><Category a='1'>c</Category>"
    "</CategoryNames></PAMRasterBand></PAMDataset>",
    '<PAMDataset><GCPList Projection="EPSG:32633+5773"><GCP Pixel="1" Line="2" X="3" Y="4"/>'
    f'</GCPList><Metadata domain="RPC">{RPC_ITEMS}</Metadata></PAMDataset>',
    '\f0,5\r\n0\r\n0\r\n-0,5\r\n1e3\r\n7\fPROJCS["a",GEOGCS["b"],UNIT["m",1]]',
    "\f\f\flineOffset = +1.5;\nlineNumCoef = (\n1,\n2);\nSAMP_OFF: 3 pixels\nSAMP_DEN_COEFF_20: 1",
    '\f\f\f\f<GDALMetadata><Item name="a" domain="b">&amp;lt;</Item><Item name="c" sample="0"'
    ' role="colorinterp">Blue</Item><Item name="d" sample="1" role="scale">2</Item></GDALMetadata>',
    b"\f\f\f\f\f"
    + struct.pack(
        "<20H", 1, 1, 0, 6, 1024, 0, 1, 1, 1026, 34737, 9, 56, 2048, 0, 1, 4269, 3075, 0, 1, 8
    )
    + struct.pack("<8H", 3076, 0, 1, 9003, 3078, 34736, 1, 2)
    + b"PCS Name = a|",
    '\f!table\nType "RASTER"\n(1,2) (0,0) Label "a",\n(3,2) (9,0)\n(1,0) (0,5)\n'
    'CoordSys Earth Projection 8, 104, "m", 15, 0, 1, 5, 0\nUnits "m"',
    '<GeodataXform><SpatialReference><WKT>GEOGCS["a",AUTHORITY["EPSG",4326]]</WKT>'
    "</SpatialReference><SourceGCPs><Double>1</Double></SourceGCPs><CoeffX/></GeodataXform>",
    b"<PAMDataset><GeoTransform>1,2,0,4,0,-6</GeoTransform></PAMDataset>\fEHFA_HEADER_TAG\0"
    + struct.pack("<II64s32s", 224, 14, b"", b"Eimg_DependentFile")
    + struct.pack("<II64s32s", 238, 58, b"", b"Eprj_MapInfo")
    + struct.pack("<II6sII2sIIddIIdd", 6, 0, b"a.tif", 2, 0, b"p", 1, 0, 2, 1, 1, 0, 18, -23),
    f'\f\f\f\f<GDALMetadata><Item sample="0" role="colorinterp">{"é" * 41}</Item></GDALMetadata>',
]


def tiff(changes, chunks=1):
    """19x5 grey in one strip, but for `changes` to its tags. Every chunk has the same bytes."""
    pixels = noise(16, 16, 4, "u8").tobytes()
    data = stored_zlib(pixels) if changes.get(259) == [8] else pixels
    offsets, sizes = (324, 325) if 322 in changes else (273, 279)
    tags = {256: [19], 257: [5], 258: [8], 259: [1], 262: [1]}
    tags |= {offsets: [8] * chunks, sizes: [len(data)] * chunks} | changes
    entries = b""
    for tag, values in sorted(tags.items()):
        packed = struct.pack(f"<{len(values)}H", *values).ljust(4, b"\0")
        place = packed if len(packed) == 4 else struct.pack("<I", 8 + len(data))
        data += packed * (len(packed) > 4)
        entries += struct.pack("<HHI", tag, 3, len(values)) + place
    return (
        b"II*\0"
        + struct.pack("<I", 8 + len(data))
        + data
        + struct.pack("<H", len(tags))
        + entries
        + bytes(4)
    )


def linked_tiff(*changes):
    """A directory of 8x4 grey for each dictionary of changes, whose values are numbers or text."""
    data = bytearray(b"II*\0" + bytes(4) + noise(8, 4, 4, "u8").tobytes())
    link = 4
    for change in changes:
        entries = b""
        tags = {256: 8, 257: 4, 258: 8, 262: 1, 273: 8, 279: 32} | change
        for tag, value in sorted(tags.items()):
            if isinstance(value, bytes):
                entries += struct.pack("<HHII", tag, 2, len(value) + 1, len(data))
                data += value + b"\0"
            else:
                entries += struct.pack("<HHII", tag, 4, 1, value)
        struct.pack_into("<I", data, link, len(data))
        data += struct.pack("<H", len(tags)) + entries + bytes(4)
        link = len(data) - 4
    return bytes(data)


OME_XML = b"""<OME UUID="a"><Image Name="n"><Pixels DimensionOrder="XYZCT" SizeX="8" SizeY="4"
SizeC="2" SizeZ="2" SizeT="1" PhysicalSizeX="1" PhysicalSizeY="2"><Channel Name="c"/>
<TiffData IFD="0" FirstC="0" PlaneCount="4"><UUID>a</UUID></TiffData></Pixels></Image></OME>"""
LEICA_XML = b"""<scn><collection sizeX="9" sizeY="9"><image><dimension r="0" ifd="0"/>
<view sizeX="9" sizeY="9"/></image></collection></scn>"""
QPTIFF_XML = b"<PerkinElmer-QPI-ImageDescription><Name>n</Name></PerkinElmer-QPI-ImageDescription>"


def tiffs():
    yield tiff({258: [1], 262: [0], 274: [6]})
    yield tiff({258: [12], 278: [2]}, 3)
    yield tiff({258: [2], 262: [3], 320: range(0, 60000, 5000)})
    yield tiff({258: [16], 262: [2], 277: [4], 338: [1]})
    yield tiff({262: [2], 277: [3], 284: [2], 322: [16], 323: [16]}, 6)
    yield tiff({258: [32], 259: [8], 317: [3], 322: [16], 323: [16], 339: [3]}, 2)
    yield tiff({262: [5], 277: [4], 34735: [1, 1, 0, 1, 1024, 0, 1, 2]})
    yield tiff({262: [6], 277: [3], 530: [2, 2]})
    yield tiff({322: [16], 323: [16], 324: []})  # a tile that has no place
    yield tiff({258: [16], 259: [8], 277: [2], 317: [3], 322: [16], 323: [16], 339: [3]}, 2)
    yield tiff({258: [17], 277: [6], 284: [2], 338: [0, 2, 0, 0, 0]}, 6)
    yield linked_tiff({}, {254: 4}, {254: 1, 256: 4, 257: 2}, {254: 5, 256: 4, 257: 2}, {})
    yield linked_tiff({254: 1, 256: 4, 257: 2, 270: b"Aperio\nlabel"}, {270: b"Aperio|MPP = 2"})
    yield linked_tiff({270: b"ImageJ=\nimages=4\nchannels=2\nslices=2\nunit=um"})
    yield linked_tiff({270: OME_XML}, {}, {}, {})
    yield linked_tiff({270: LEICA_XML}, {})
    yield linked_tiff({270: QPTIFF_XML}, {270: QPTIFF_XML})


def heifs():
    def coded(*properties, **references):
        own = [boxes.box(b"av1C", b"\x81\0\x0c\0"), boxes.size(8, 6), *properties]
        return boxes.Item(b"av01", b"a", own, {k.encode(): to for k, to in references.items()})

    turns = [boxes.crop(4, 4), boxes.rotation(1), boxes.mirror(0)]
    alpha = coded(boxes.role(boxes.ALPHA), *turns, auxl=[1])
    yield boxes.heif(coded(*turns, boxes.code_points(12, 13), prem=[2]), alpha)
    yield boxes.heif(boxes.grid(16, 6, 1, 2, boxes.box(b"colr", b"prof", ICC)), coded(), coded())
    yield boxes.heif(coded(), coded(), coded(thmb=[1]), groups=boxes.group(b"altr", 1, 2))
    hevc = boxes.Item(b"hvc1", b"a", [boxes.box(b"hvcC", bytes(23)), boxes.size(8, 6)])
    yield boxes.heif(hevc, brand=b"heic") * 2


def jpeg2000s():
    """A tile of each test slide, bare and in boxes, and tiles of many empty packets."""
    folder = Path(__file__).parents[1] / "images/jpeg2000"
    for name in ("rgb.svs", "ycbcr.svs"):
        tile = re.search(b"\xff\x4f\xff\x51.*?\xff\xd9", (folder / name).read_bytes(), re.DOTALL)[0]
        yield tile
    box = boxes.box
    start = box(b"jP  ", b"\r\n\x87\n")
    roles = box(b"cdef", struct.pack(">10H", 3, 0, 0, 3, 1, 0, 2, 2, 0, 1))
    sizes = box(b"res ", box(b"resc", struct.pack(">4Hbb", 3, 1, 3, 1, 4, 4)))
    yield start + box(b"jp2h", box(b"colr", b"\2\0\0", ICC), roles, sizes) + box(b"jp2c", tile)
    grid = b"""<g:RectifiedGrid srsName="EPSG:4326"><g:pos>4,5</g:pos><g:offsetVector>0 1
</g:offsetVector><g:offsetVector>-1 0</g:offsetVector></g:RectifiedGrid>"""
    place = box(b"asoc", box(b"lbl ", b"gml.data"), box(b"asoc", box(b"xml ", grid)))
    yield start + place + box(b"jp2c", tile)
    palette = box(b"pclr", b"\0\2\3\7\7\7abcdef") + box(b"cmap", b"\0\0\1\0\0\0\1\1\0\0\1\2")
    for order in range(5):
        size = struct.pack(">4H8IH3B", 0xFF4F, 0xFF51, 41, 0, 16, 9, 0, 0, 16, 9, 0, 0, 1, 7, 1, 1)
        style = struct.pack(">HHBBH8B", 0xFF52, 14, 1, order, 2, 0, 1, 0, 0, 0, 0, 0x33, 0x33)
        steps = struct.pack(">HHBH", 0xFF5C, 5, 0x41, 0x4800)
        part = struct.pack(">HHHIBBH", 0xFF90, 10, 0, 0, 0, 1, 0xFF93) + bytes(10) + b"\xff\xd9"
        stream = size + style + steps + part
        yield stream if order else start + box(b"jp2h", palette) + box(b"jp2c", stream)


def archives():
    members = {"a/b.png": b"\x89PNG", "a/b.json": b'{"width": 1, "a": [{"x": "\\""}], "y": NaN}'}
    tar, packed = b"", io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(data)
            tar += header.tobuf(tarfile.USTAR_FORMAT) + data.ljust(512, b"\0")
            archive.writestr(zipfile.ZipInfo(name), data)
    short_tar = tar[:1024] + bytes(512)
    gzipped = b"\x1f\x8b\x08" + bytes(7) + zlib.compress(tar + bytes(512))[2:-4]
    gzipped += struct.pack("<II", zlib.crc32(tar + bytes(512)), len(tar) + 512)
    return [members["a/b.json"], short_tar, gzipped, packed.getvalue()]


def goldens():
    targets = {
        "png": pngs(),
        "inflate_gpu": deflate_streams(),
        "jpeg": jpegs(),
        "jpeg_cpu": coded_jpegs(),
        "jpeg_gpu": [*coded_jpegs(), *progressive_jpegs()],
        "jpeg2000": jpeg2000s(),
        "netpbm": netpbms(),
        "npy": npys(),
        "tiff": tiffs(),
        "heif": heifs(),
        "sidecars": SIDECARS,
        "stb": [*stb_files(), RUN_LENGTH_BMP],
        "boxes": BOXES,
        "names": NAMES,
        "shapes": SHAPES,
        "data_sets": DATA_SETS,
        "archives": archives(),
        "values": VALUES,
        "templates": TEMPLATES,
    }
    for target, seeds in targets.items():
        for number, seed in enumerate(seeds):
            yield f"{target}/{number}", seed
