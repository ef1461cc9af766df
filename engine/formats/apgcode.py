"""Catagolue's codes, such as xq4_153: strips five cells tall, a character to a column."""

import re

import numpy as np

from lifescope.engine.cells.bits import States
from lifescope.engine.cells.runs import BlocksBuilder, Runs
from lifescope.engine.formats.source import Source
from lifescope.engine.pattern import Pattern

_CODE = re.compile(r"(?:(?:x[spq]|yl)\d+|ov|zz)_\w+", re.IGNORECASE | re.ASCII)
_WITH_CELLS = re.compile(r"x[spq]\d+_((?:[0-9a-xz]|y[0-9a-z])++)")
_GAPS = {"w": 2, "x": 3}
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"


def is_code(text: str) -> bool:
    return bool(_CODE.fullmatch(text))


def read(source: Source, start: int) -> Pattern:
    (number, code), *others = (line for line in source.lines(start) if line[1][:1] not in "#")
    if others:
        source.refuse(others[0][0], "there is more after the apgcode; give one pattern at a time")
    if not (match := _WITH_CELLS.fullmatch(code.lower())):
        source.refuse(number, "this apgcode holds no cells; they look like xq4_153")
    cells = []
    for strip, columns in enumerate(re.findall(r"((?:y.|[^z])*)(?:z|$)", match[1])):
        x = 0
        for token in re.findall(r"y.|.", columns):
            if token[0] in "wxy":
                x += _GAPS.get(token) or 4 + int(token[1], 36)
            else:
                cells += [(x, 5 * strip + row) for row in range(5) if int(token, 32) >> row & 1]
                x += 1
    builder = BlocksBuilder(source.context.budget)
    builder.add(Runs.of_cells(cells))
    source.note(code.lower(), "name")
    return Pattern(builder.finish(), *source.rule(), 0, source.notes)


def encode(cells: States) -> str:
    """What follows the underscore, for cells cropped to their bounds."""

    def gap(zeros: re.Match[str]) -> str:
        count = len(zeros[0])
        return "wx"[count - 2] if count < 4 else "y" + _DIGITS[count - 4]

    strips = np.pad(cells, ((0, -len(cells) % 5), (0, 0))).reshape(-1, 5, cells.shape[1])
    columns = np.frombuffer(_DIGITS.encode(), np.uint8)[(1 << np.arange(5)) @ strips]
    return "z".join(re.sub("0{2,39}", gap, row.tobytes().decode().rstrip("0")) for row in columns)
