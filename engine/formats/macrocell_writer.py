"""Writes Golly's macrocell format, which `macrocell.py` describes."""

from collections.abc import Iterator

import numpy as np

from lifescope.engine.cells import bits
from lifescope.engine.cells.bits import States
from lifescope.engine.cells.quadtree import LEAF_LEVEL, Quadtree
from lifescope.engine.formats.macrocell import PICTURE_LEVEL
from lifescope.engine.formats.notes import note_lines
from lifescope.engine.pattern import Pattern
from lifescope.engine.rules.binary import Binary
from lifescope.engine.support.memory import Budget


def write(pattern: Pattern, budget: Budget) -> Iterator[bytes]:
    tree = Quadtree.of(pattern.cells)
    generation = f"#G {pattern.generation}\n" if pattern.generation else ""
    yield f"[M2] (lifescope)\n#R {pattern.rule_text}\n{generation}".encode()
    yield note_lines(pattern.notes, "#N ", "#O ", "#C ")

    # Golly's Generations algorithm reads no 8×8 leaves, even where a rule has two states.
    pictures = isinstance(pattern.rule, Binary)
    first = PICTURE_LEVEL if pictures else 1
    squares: States = bits.unpack(tree.leaves).reshape(-1, 16, 16)
    for level in range(LEAF_LEVEL - 1, first - 1, -1):
        side = 1 << level
        squares = (
            squares.reshape(-1, 2, side, 2, side).transpose(0, 1, 3, 2, 4).reshape(-1, side, side)
        )

    # `numbers` gives each square of the level just written its line.
    written, rows = 0, squares.reshape(len(squares), -1)
    for level in range(first, tree.level + 1):
        as_bytes = np.ascontiguousarray(rows).view(f"V{rows[0].nbytes}").ravel()
        # The empty square is always there, and sorts first.
        _, distinct, place = np.unique(as_bytes, return_index=True, return_inverse=True)
        numbers = np.where(place, place + written, 0)
        written += len(distinct) - 1
        for row in rows[distinct[1:]].tolist():
            yield (
                _picture(row)
                if pictures and level == first
                else b"%d %d %d %d %d\n" % (level, *row)
            )
        if level < tree.level:
            rows = numbers.reshape(-1, 4) if level < LEAF_LEVEL else numbers[tree.nodes(level + 1)]


def _picture(cells: list[int]) -> bytes:
    text = bytes(cells).translate(bytes.maketrans(b"\0\1", b".*"))
    return b"$".join(text[n : n + 8].rstrip(b".") for n in range(0, 64, 8)).rstrip(b"$") + b"$\n"
