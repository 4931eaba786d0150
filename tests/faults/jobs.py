"""The command lines whose calls are failed, and their inputs."""

import re
import shutil
import struct
import subprocess
import tarfile
import zipfile
import zlib
from pathlib import Path

PICTURES = Path(__file__).resolve().parents[1] / "images/pictures"

# Each job: the kinds of fault that it is swept with, then its arguments.
JOBS = {
    "pyramid": ("memory files gpu auto", "pyramid rgb.png --levels 3 -o out/new/"),
    "replace": ("files", "pyramid rgb.png --levels 2 -o out/old.png"),
    "dzi": ("memory files gpu auto", "pyramid small.png --tile 4 --viewer -o out/a.dzi"),
    "dzi_again": ("memory files", "pyramid small.png -o out/old.dzi"),
    "cog": ("memory files gpu auto", "pyramid tiled.tif --tile 32 -o out/a.tif"),
    "chain": (
        "memory files gpu auto",
        "crop rgb.png --each boxes.csv --then resize --fit 9 --then drawrects boxes.csv "
        "-o out/ --rects-out out/a.json",
    ),
    "yolo_out": (
        "memory files",
        "resize rgb.png --fit 9 -o out/ --rects coco.json --rects-out out/labels/",
    ),
    "strips": (
        "memory files gpu auto",
        "NCVTOOL_STRIP_ROWS=48 fill tiled.tif --value 7 --rect 1,1,9,9 "
        "--then crop --grid 60x60 -o out/",
    ),
    "webp": ("memory", "convert small.png -o out/a.webp"),
    "from_webp": ("memory", "convert profiled.webp -o out/a.webp"),
    "heif": ("files", "resize turned.heic rgba.avif --fit 9 -o out/"),
    "jpeg2000": ("memory", "crop grey16.j2k --rect 3,3,9,9 -o out/a.npy"),
    "jpeg2000_slide": ("memory gpu auto", "crop ycbcr.svs --rect 40,3,9,9 -o out/a.npy"),
    "patches": (
        "memory gpu auto",
        "crop slide.svs --grid 24x24 --mpp 2 --tissue 0.4 --format pnm -o out/",
    ),
    "openslide": ("files", "crop philips.tiff --rect 99,60,9,9 --level 1 -o out/a.npy"),
    "heif_headers": ("memory", "info turned.heic rgba.avif p3.avif"),
    "native": ("memory gpu", "transpose grey16.png --type u8 --allocator native --verify -o out/"),
    "batch": ("memory files gpu auto", "transpose -r tree --jobs 2 --format pnm -o out/"),
    "batch_jpeg": ("memory gpu auto", "drawrects rgb.png turned.jpg yolo.txt --format jpg -o out/"),
    "list": ("memory files", "convert --files-from list.txt --json --format npy -o out/"),
    "jpeg": ("memory gpu auto", "transpose turned.jpg -o out/a.jpg"),
    "jpeg_mask": ("memory", "convert masked.jpg -o out/a.jpg"),
    "mask_file": ("memory files", "convert holed.png -o out/a.tif"),
    "mapinfo": ("memory files", "convert placed.png -o out/a.tif"),
    "progressive": ("memory gpu auto", "transpose progressive.jpg turned.jpg --format png -o out/"),
    "profile": ("memory", "convert profiled.png -o out/a.jpg"),
    "cmyk": ("memory", "convert press.jpg -o out/a.png"),
    "to_srgb": ("memory", "convert linear.png --profile srgb -o out/a.png"),
    "stb": ("memory", "convert rgb.bmp rgba.png turned.jpg --decoder stb --format tga -o out/"),
    "small": ("memory", "convert rgb.png --compression small -o out/"),
    "normalize": ("gpu", "convert grey_float.pfm --normalize --type u8 --format bmp -o out/"),
    "fill": ("memory gpu", "fill --size 9x9 --type f32 --value red -o out/a.hdr"),
    "copy": ("memory files gpu", "copy rgb.png --mask grey.png --onto rgb.bmp -o out/a.npy"),
    "scan": ("memory gpu", "scan grey.png -o out/"),
    "yolo": ("memory files gpu", "drawrects rgb.png yolo.txt --names names.txt -o out/a.npy"),
    "coco": ("memory", "drawrects rgb.png coco.json --format npy -o out/"),
    "voc": ("memory files", "drawrects rgb.png labels --no-labels --format npy -o out/"),
    "slide_outlines": (
        "memory",
        "convertrects slide.geojson asap.xml aperio.xml -o out/a.json",
    ),
    "long_outline": (
        "memory",
        "crop rgb.png --rect 1,1,20,20 --rects aperio.xml --rects-out out/a.json -o out/a.npy",
    ),
    "review": (
        "memory files gpu",
        "drawrects small.png shapes.json --against shapes.json --shapes --viewer -o out/ "
        "--rects-out out/a.json --summary out/summary.json",
    ),
    "pile": ("memory", "grouprects pile.json --nms 0.99"),
    "summary": ("memory files", "drawrects truth.json --against guesses --summary out/a.json"),
    "data_set": ("memory files", "grouprects set/data.yaml --nms 0.5 -o out/a.json"),
    "export": ("memory files", "resize set/data.yaml --fit 9 -o out/"),
    "outlines": (
        "memory",
        "crop small.png --rect 1,0,4,2 --then transpose --mode flip-h -o out/ "
        "--rects outlines.json --rects-out out/labels/",
    ),
    "poses": (
        "memory",
        "transpose rgb.png --mode flip-h --rects pose.txt --names pose.yaml -o out/ "
        "--rects-out out/labels/",
    ),
    "masks": (
        "memory files gpu auto",
        "crop -r tree --center 9x999 --edge pad --masks masks --masks-out out/masks -o out/",
    ),
    "tar": (
        "memory files gpu auto",
        "crop set.tar --center 9x9 --keep-fields json --jobs 2 -o out/{archive}.tar",
    ),
    "captions": ("memory files", "crop captioned --each captioned.csv --jobs 1 -o out/a.tar"),
    "compressed": (
        "memory files",
        "resize set.tgz set.zip --fit 9 --jobs 1 -o out/{archive}_{stem}.npy",
    ),
    "stack": ("memory files", "resize set.tar --size 3x3 --jobs 1 --stack -o out/a.npy"),
    "grouprects": ("memory files", "grouprects boxes.csv"),
    "merge": ("memory files", "convertrects coco.json shapes.json boxes.csv -o out/a.json"),
    "classes": ("memory files", "convertrects labels --images set/images -o out/"),
    "library_run": ("memory", "library run convert small.png -o out/a.npy"),
    "library_read": ("memory gpu", "library read resize+--fit+5 small.png grey16.png"),
    "library_pull": ("memory", "library pull convert small.png small.png"),
    "library_masks": (
        "memory files gpu",
        "library load crop+--random+4x4+--masks+masks/below tree/below",
    ),
    "library_boxes": ("memory", "library load crop+--center+9x9 set/data.yaml"),
    "library_shard": ("memory files gpu", "library shard crop+--grid+2x2 set.tar set.zip"),
    "library_strips": (
        "memory gpu",
        "NCVTOOL_STRIP_ROWS=48 library load crop+--grid+60x60 tiled.tif",
    ),
    "info": ("memory files", "info --json turned.jpg tree"),
}

TEXTS = {
    "world.txt": "2\n0\n0\n-2\n1001\n4999\n",
    "list.txt": "grey.png\ngrey_float.pfm\n",
    "shapes.json": '[{"segmentation": [[0, 0, 9, 0, 2, 2]], "keypoints": [1, 1, 2]},'
    ' {"segmentation": {"size": [2, 5], "counts": "253"}}]',
    "set/data.yaml": "val: ../images\nnames: [a]\n",
    "set/labels/rgb.txt": "0 0.1 0.1 0.9 0.1 0.5 0.9\n",
    "outlines.json": '[{"segmentation": [[0, 0, 5, 0, 5, 0.5, 0.5, 1, 5, 1.5, 5, 2, 0, 2]]},'
    ' {"segmentation": [[1, 0, 4, 0, 4, 2], [1, 0, 5, 0, 5, 2]]},'
    ' {"segmentation": {"size": [2, 5], "counts": [0, 4, 4, 2]}}]',
    "pose.txt": "0 0.5 0.5 0.4 0.4 0.4 0.4 0.6 0.6\n",
    "pose.yaml": "<<: {names: [a], kpt_shape: [2, 2]}\nkpt_names: {0: [l_eye, r_eye]}\n",
    "placed.tab": '!table\nType "RASTER"\n(1,2) (0,0)\nCoordSys Earth Projection 1, 104\n',
    "names.txt": "a\n",
    # There are so many objects that they get a tree, and the predictions count classes from 0.
    "truth.json": '{"images": [{"id": 1, "file_name": "a.png", "width": 99, "height": 9}],'
    ' "categories": [{"id": 1, "name": "a"}, {"id": 2, "name": "b"}], "annotations": ['
    + "".join(f'{{"image_id": 1, "category_id": 1, "bbox": [{x}, 0, 9, 9]}}, ' for x in range(40))
    + '{"image_id": 1, "category_id": 2, "bbox": [90, 0, 9, 9], "iscrowd": 1}]}',
    "pile.json": str([{"poly": [0, 0, 9 + x, 0, 9 + x, 9, 0, 9]} for x in range(40)]).replace(
        "'", '"'
    ),
    "guesses/a.txt": "0 0.05 0.5 0.09 1 0.9\n1 0.2 0.5 0.09 1 0.8\n",
    "yolo.txt": "0 0.5 0.5 0.4 0.4\n",
    "boxes.csv": "file,x,y,w,h,class\nrgb.png,1,1,20,20,a\nrgb.png,2,1,20,20,a\n",
    "coco.json": '{"images": [{"id": 1, "file_name": "rgb.png"}], "annotations": [{"image_id": 1,'
    ' "category_id": 1, "bbox": [1, 2, 9, 9]}], "categories": [{"id": 1, "name": "\\u00e9"}]}',
    "slide.geojson": '{"type": "Feature", "properties": {"classification": {"names": ["a", "b"]}},'
    ' "geometry": {"type": "Polygon", "coordinates": [[[0, 0], [90, 0], [90, 90]],'
    " [[30, 5], [50, 5], [50, 20]]]}}",
    "asap.xml": '<ASAP_Annotations><Annotation Type="Dot" PartOfGroup="a"><Coordinate X="5" Y="5"/>'
    "</Annotation></ASAP_Annotations>",
    "aperio.xml": '<Annotations><Annotation><Regions><Region Type="2"><V X="-400" Y="-400"/>'
    '<V X="400" Y="400"/></Region><Region Type="1" NegativeROA="1"><V X="9" Y="9"/>'
    '<V X="500" Y="12"/></Region></Regions></Annotation></Annotations>',
    "labels/rgb.xml": "<annotation><object><name>a</name><bndbox><xmin>1</xmin><ymin>1</ymin>"
    "<xmax>9</xmax><ymax>9</ymax></bndbox></object></annotation>",
}


def with_exif_orientation(jpeg, orientation):
    exif = b"Exif\0\0MM" + struct.pack(">HIHHHIH2xI", 42, 8, 1, 0x112, 3, 1, orientation, 0)
    return jpeg[:2] + struct.pack(">HH", 0xFFE1, len(exif) + 2) + exif + jpeg[2:]


def with_chunk(png, chunk):
    framed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return png[:33] + framed + png[33:]


def write_inputs(folder, program):
    shutil.copytree(PICTURES, folder)
    for name in ("guesses", "labels", "tree/below", "set/images", "set/labels"):
        (folder / name).mkdir(parents=True)
    for name, text in TEXTS.items():
        (folder / name).write_text(text)
    shutil.copy(folder / "rgb.png", folder / "tree")
    shutil.copy(folder / "grey.png", folder / "placed.png")
    shutil.copy(folder / "grey.png", folder / "holed.png")
    shutil.copy(folder / "rgb.png", folder / "set/images")
    shutil.copy(folder / "grey.png", folder / "tree/below")
    shutil.copytree(folder / "tree", folder / "masks")
    for arguments in (
        "convert rgb.png -o rgb.bmp",
        "convert grey.png --nodata 0 -o masked.jpg",
        "convert grey.png --format tif -o holed.png.msk",
        "convert rgb.png -o turned.jpg",
        "pyramid rgb.png --size 5x2 -o small.png",
        "pyramid rgb.png --tile 48 --tiff-compression jpeg -o tiled.tif",
    ):
        subprocess.run([program, *arguments.split(), "--device=cpu", "-q"], cwd=folder, check=True)
    for name, mode, image in (("set.tar", "w", "small.png"), ("set.tgz", "w:gz", "grey.png")):
        with tarfile.open(folder / name, mode) as tar:
            tar.add(folder / image, image)
            tar.add(folder / "coco.json", "small.json")
            tar.add(folder / "world.txt", "small.pgw")
    (folder / "captioned").mkdir()
    shutil.copy(folder / "small.png", folder / "captioned/a.png")
    (folder / "captioned/a.txt").write_text("a caption")
    (folder / "captioned.csv").write_text("file,x,y,w,h,class\na.png,1,0,2,1,cat\n")
    with zipfile.ZipFile(folder / "set.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(folder / "small.png", "a.png")
    jpeg = folder / "turned.jpg"
    jpeg.write_bytes(with_exif_orientation(jpeg.read_bytes(), 6))
    for name, picture, chunk in (
        ("profiled.png", "rgb.png", b"iCCPname\0\0" + zlib.compress(bytes(132))),
        ("linear.png", "grey.png", b"gAMA" + struct.pack(">I", 100000)),
    ):
        (folder / name).write_bytes(with_chunk((folder / picture).read_bytes(), chunk))
    shutil.copy(PICTURES.parent / "colour/press.jpg", folder)
    shutil.copy(PICTURES.parent / "fuzz/jpeg_gpu/6", folder / "progressive.jpg")
    shutil.copytree(PICTURES.parent / "heif", folder, dirs_exist_ok=True)
    shutil.copy(PICTURES.parent / "jpeg2000/grey16.j2k", folder)
    shutil.copy(PICTURES.parent / "jpeg2000/ycbcr.svs", folder)
    shutil.copytree(PICTURES.parent / "slides", folder, dirs_exist_ok=True)
    to_p3 = re.compile(rb"(?<=nclx)....", re.DOTALL)
    (folder / "p3.avif").write_bytes(
        to_p3.sub(b"\0\x0c\0\x0d", (folder / "rgba.avif").read_bytes())
    )
    to_webp = "resize profiled.png --size 4x4 -o profiled.webp --device=cpu -q"
    subprocess.run([program, *to_webp.split()], cwd=folder, check=True)
