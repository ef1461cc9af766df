"""Reads and writes apgcodes, the names that the Catagolue census gives to objects.

A code has a prefix, an underscore, and then the cells in strips five cells tall. The prefix is `xs`
and the population for a still life, or `xp` or `xq` and the period for an oscillator or a ship.

    xq4_153     A character is a column: a digit in base 32, whose lowest bit is the top cell.
                `w` is two empty columns, `x` three, and `y` four more than the digit after it.
    OOO         `z` starts the next strip.
    ..O
    .O.

A code in a rule other than Life has that rule after a slash, as in `xq5_27/b3s2-i34q`.
"""

import re

import numpy as np

from lifescope.engine.formats.source import TextSource
from lifescope.engine.grid.bits import States
from lifescope.engine.grid.runs import BlocksBuilder, Runs
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules import LIFE

# Any code, even of a growing (yl), oversized (ov) or unnamed (zz) object, which holds no cells.
# It may be the end of the address of Catagolue's page for the object.
_CODE = re.compile(
    r"(?:https?://\S*/object(?:/|\?apgcode=))?"
    r"(?P<code>(?:(?:x[spq]|yl)\d+|ov|zz)_\w+)(?:(?:/|&rule=)(?P<rule>\S+))?",
    re.IGNORECASE | re.ASCII,
)
# The code of a still life, an oscillator or a spaceship. The group is its cells.
_WITH_CELLS = re.compile(r"x[spq]\d+_((?:[0-9a-xz]|y[0-9a-z])++)")
_TOKEN = re.compile(r"y.|.")
# A gap of as many empty columns as one token can stand for.
_GAP = re.compile(r"0{2,39}")

_STRIP_HEIGHT = 5
_SHORT_GAPS = {"w": 2, "x": 3}
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"


def is_code(text: str) -> bool:
    """Return whether the text is an apgcode, or the address of one's page on Catagolue."""
    return bool(_CODE.fullmatch(text))


def read(source: TextSource, start: int) -> PatternData:
    lines = [pair for pair in source.lines(start) if pair[1] and not pair[1].startswith("#")]
    if len(lines) > 1:
        source.refuse(lines[1][0], "there is more after the apgcode; give one pattern at a time")
    number, text = lines[0]
    parts = _CODE.fullmatch(text)
    if not (parts and (match := _WITH_CELLS.fullmatch(parts["code"].lower()))):
        source.refuse(
            number, "this apgcode does not spell out any cells; give one that does, like xq4_153"
        )
    builder = BlocksBuilder(source.context.budget)
    builder.add(Runs.of_cells(_decode(match[1])))
    source.notes.add(match[0], "name")
    return PatternData(
        builder.finish(), *source.rule(parts["rule"], number), 0, source.notes.finish()
    )


def with_rule(code: str, rule_name: str) -> str:
    """Append the rule's name to an apgcode, in a form that lifescope and Catagolue both read."""
    if rule_name == LIFE.name or not is_code(code):
        return code
    if re.fullmatch(r"B[\w-]*/S[\w-]*", rule_name):
        rule_name = rule_name.lower().replace("/", "")
    return f"{code}/{rule_name}"


def _decode(text: str) -> list[tuple[int, int]]:
    """Return the (x, y) of each live cell in the part of an apgcode after the underscore."""
    cells = []
    x = 0
    top = 0
    for token in _TOKEN.findall(text):
        if token == "z":
            x = 0
            top += _STRIP_HEIGHT
        elif token in _SHORT_GAPS:
            x += _SHORT_GAPS[token]
        elif token[0] == "y":
            x += 4 + int(token[1], 36)
        else:
            cells += [(x, top + row) for row in range(_STRIP_HEIGHT) if (int(token, 32) >> row) & 1]
            x += 1
    return cells


def encode(cells: States) -> str:
    """Return the part of an apgcode after the underscore, for cells cropped to their bounds."""

    def gap(zeros: re.Match[str]) -> str:
        count = len(zeros[0])
        return "wx"[count - 2] if count < 4 else "y" + _DIGITS[count - 4]

    padded = np.pad(cells, ((0, (-len(cells)) % _STRIP_HEIGHT), (0, 0)))
    numbers = (1 << np.arange(_STRIP_HEIGHT)) @ padded.reshape(-1, _STRIP_HEIGHT, cells.shape[1])
    strips = np.frombuffer(_DIGITS.encode(), np.uint8)[numbers]
    return "z".join(_GAP.sub(gap, strip.tobytes().decode().rstrip("0")) for strip in strips)
