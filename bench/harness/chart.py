"""Draws the GPU rows of the benchmarks' output as an SVG chart.

usage: python -m bench.harness.chart <benchmark-output >docs/images/kernels.svg
"""

import re
import sys
from html import escape
from typing import NamedTuple

SIZE = "16384x16384"
LEFT, TOP, ROW_HEIGHT, PIXELS_PER_POINT, MAX_POINTS = 250, 58, 17, 4.4, 120
OURS, RIVAL, INK = "#2a6fbb", "#e8a33d", "#222"


class Row(NamedTuple):
    name: str
    share: float
    rival: float | None


def percent(cell: str) -> float | None:
    return float(cell.rstrip("%")) if cell.endswith("%") else None


def rows_with_targets(output: str) -> list[Row]:
    rows = []
    for name, rest in re.findall(rf"^\| gpu (.*) {SIZE} +\|(.*)", output, re.MULTILINE):
        share, target, rival = (percent(cell.strip()) for cell in rest.split("|")[3:6])
        if share and target:
            rows.append(Row(name, share, rival))
    return rows


def at(points: float) -> float:
    return round(LEFT + PIXELS_PER_POINT * points, 1)


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def draw_row(row: Row, y: int) -> list[str]:
    return [
        text(LEFT - 6, y + 10, row.name, "end"),
        box(LEFT, y, at(row.share) - LEFT, 13, OURS),
        *([box(LEFT, y + 4, at(row.rival) - LEFT, 5, RIVAL)] if row.rival else []),
        text(at(max(row.share, row.rival or 0)) + 5, y + 10, f"{row.share:.0f}"),
    ]


def draw(rows: list[Row], card: str) -> str:
    width, bottom = at(MAX_POINTS) + 20, TOP + ROW_HEIGHT * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 8}"',
        f' font-family="sans-serif" font-size="11" fill="{INK}">',
        box(0, 0, width, bottom + 8, "white"),
        text(LEFT, 14, f"Percent of a device copy's bandwidth, {SIZE}, {card}"),
    ]
    for index, (name, colour) in enumerate([("ncvtool", OURS), ("NPP", RIVAL)]):
        parts += [
            box(LEFT + 80 * index, 23, 10, 10, colour),
            text(LEFT + 80 * index + 14, 32, name),
        ]
    for points in range(0, 101, 25):
        parts += [
            box(at(points), TOP - 4, 1, bottom - TOP + 4, "#ddd"),
            text(at(points), TOP - 8, str(points), "middle"),
        ]
    for index, row in enumerate(rows):
        parts += draw_row(row, TOP + ROW_HEIGHT * index)
    return "\n".join([*parts, "</svg>"])


def main() -> None:
    output = sys.stdin.read()
    card, rows = re.search(r"^GPU: (.*?)\. CPU", output, re.MULTILINE), rows_with_targets(output)
    if not card or not rows:
        sys.exit("the input has no GPU rows; give it the output of build/benchmarks")
    print(draw(rows, card[1]))


if __name__ == "__main__":
    main()
