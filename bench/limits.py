"""What it costs to refuse a file that is past a limit."""

import struct
import subprocess
import zlib
from pathlib import Path

from .harness.past_limits import Refusal, gibibyte_of_zeros, png, refusals
from .harness.process import NCVTOOL, Cost, figure, run_once, scratch_folder


def progressive_jpeg(side: int, scans: int) -> bytes:
    def segment(marker: int, body: bytes) -> bytes:
        return struct.pack(">BBH", 255, marker, len(body) + 2) + body

    frame = segment(0xC2, struct.pack(">BHHB", 8, side, side, 1) + b"\1\x11\0")
    tables = segment(0xDB, b"\0" + b"\1" * 64) + segment(0xC4, b"\0\1" + bytes(16))
    scan = segment(0xDA, b"\1\1\0\0\0\0") + bytes(2048)
    return b"\xff\xd8" + tables + frame + scan * scans + b"\xff\xd9"


def npy(side: int) -> bytes:
    header = f"{{'descr': '<f8', 'fortran_order': False, 'shape': ({side}, {side}, 4)}}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header


def tiff(tags: dict[int, int], next_page: int = 0) -> bytes:
    tags = {256: 1, 257: 1, 258: 8, 259: 8, 262: 1} | tags
    tags |= {324: 8, 325: 8} if 322 in tags else {273: 8, 279: 8}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, tags[tag]) for tag in sorted(tags))
    return b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + struct.pack("<I", next_page)


def tiffs() -> dict[str, bytes]:
    return {
        "a TIFF of 2^62 pixels": tiff({256: 2**31, 257: 2**31}),
        "a TIFF of 200 million tiles": tiff({256: 230000, 257: 230000, 322: 16, 323: 16}),
        "a TIFF whose tile is 4 GB": tiff({322: 65536, 323: 65536}),
    }


def images() -> dict[str, bytes]:
    cases = {
        "a PNG of one pixel that inflates to 1 GiB": png(1, gibibyte_of_zeros()),
        "a JPEG of 2000 scans": progressive_jpeg(8000, 2000),
    }
    for side, fault in [(60000, "above --max-pixels"), (30000, "with no room for its pixels")]:
        little = struct.pack("<HH", side, side)
        files = {
            "PNG": png(side, zlib.compress(bytes(1000))),
            "JPEG": progressive_jpeg(side, 1),
            "NPY": npy(side),
            "PFM": f"PF\n{side} {side}\n-1.0\n".encode(),
            "PNM": f"P6\n{side} {side}\n255\n".encode(),
            "BMP": b"BM" + struct.pack("<8xIIiiHH24x", 54, 40, side, side, 1, 24),
            "TGA": b"\0\0\x0a" + bytes(9) + little + b"\x18\0",
            "GIF": b"GIF89a" + little + b"\x80" + bytes(8) + b",\0\0\0\0" + little + b"\0\2",
            "PSD": b"8BPS" + struct.pack(">H6xHIIHH13xB", 1, 3, side, side, 8, 3, 1),
            "HDR": f"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y {side} +X {side}\n".encode(),
        }
        cases |= {f"{name} {fault}": start + bytes(64) for name, start in files.items()}
    return cases


def box_files() -> dict[str, bytes]:
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    doctype = f'<!DOCTYPE a [<!ENTITY e0 "x">{entities}]>'
    return {
        "JSON nested a million deep": b'{"a":' + b"[" * 10**6,
        "XML nested a million deep": b"<annotation>" + b"<a>" * 10**6,
        "XML entities that multiply": f"{doctype}<a>&e10;</a>".encode(),
        "a number of a million digits": b"1 2 3 " + b"4" * 10**6,
    }


def yaml_files() -> dict[str, bytes]:
    return {
        "YAML nested a million deep": b"names: " + b"[" * 10**6,
        "YAML of a million aliases": b"names: [&a x" + b", *a" * 10**6 + b"]",
    }


def cost_of(refusal: Refusal) -> Cost:
    command = [str(NCVTOOL), *refusal.command.split(), next(iter(refusal.files))]
    with scratch_folder() as folder:
        refusal.write_files(folder)
        errors = subprocess.run(command, cwd=folder, capture_output=True, check=False).stderr
        if refusal.message not in errors.decode():
            raise SystemExit(f"{refusal.name} is not refused for its limit: {errors.decode()}")
        return run_once(command, folder, expected_status=1)


def main() -> None:
    costs = {refusal.name: cost_of(refusal) for refusal in refusals()}
    large = {"a PNG of 16384x16384": png(16384, gibibyte_of_zeros())}
    commands = [
        (["pyramid", "-o", "out.dzi", "--tile=1", "--overlap=0"], large),
        (["crop", "--grid=1x1", "-o", "out/"], large),
        (["resize", "--scale=1000", "-o", "out/"], large),
        (["convert", "-o", "out.npy"], images()),
        (["pyramid", "-o", "out.dzi"], tiffs()),
        (["info", "--page=9"], {"a TIFF whose pages loop": tiff({}, 8)}),
        (["grouprects"], box_files()),
        (["grouprects", "-", "--names"], yaml_files()),
    ]
    with scratch_folder() as folder:
        for words, cases in commands:
            for name, content in cases.items():
                Path(folder, "input").write_bytes(content)
                costs[f"{words[0]}, {name}"] = run_once(
                    [NCVTOOL, *words, "input"], folder, expected_status=1
                )
    slowest = max(costs, key=lambda name: costs[name].seconds)
    largest = max(cost.peak_bytes for cost in costs.values())
    figure(f"slowest refusal: {slowest}", costs[slowest].seconds, "s", at_most=1)
    figure(f"most memory to refuse any of {len(costs)} files", largest / 1e6, "MB", at_most=256)


if __name__ == "__main__":
    main()
