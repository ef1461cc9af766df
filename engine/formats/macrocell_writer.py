"""Writes Golly's macrocell format, which `macrocell.py` describes.

The file's nodes are the distinct squares of each level. A `Quadtree` starts at leaves of 16×16
cells, and may hold the same square twice, so they are found in two passes from there:

    levels 5 and up     ▲  equal children now have equal places, so equal nodes show
    level 4, the leaves ●
    levels 3 to 1       ▼  each distinct square is cut in four, and the quarters are compared

The cells stay packed as bits, and only distinct squares are cut, so this takes a few times the
memory of the cells. All nodes are known before a line is written, so a file that would need too
much memory to open is refused at once.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.formats import embedded
from lifescope.engine.formats.macrocell import PICTURE_LEVEL, ROW_TEXTS, bytes_to_read
from lifescope.engine.formats.notes import note_lines
from lifescope.engine.grid.blocks import SIDE
from lifescope.engine.grid.quadtree import LEAF_LEVEL, Nodes, Quadtree
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules.binary import Binary
from lifescope.engine.system.memory import Budget

_WAY_OUT = "save as .rle, or allow more memory"
_TREE_FROM_BLOCKS = 5  # Times the blocks' own memory, at the peak.
_AT_ONCE = 1 << 14

Squares = NDArray[Any]
"""`[square, plane, row]`, with a row's cells as the bits of a number, the leftmost lowest."""


def write(pattern: PatternData, budget: Budget) -> Iterator[bytes]:
    if not pattern.cells.is_compressed:
        block_bytes = 8 * SIDE * pattern.cells.planes * pattern.cells.block_count
        budget.check(_TREE_FROM_BLOCKS * block_bytes, "making a macrocell", _WAY_OUT)
    tree = Quadtree.of(pattern.cells)
    if not pattern.topology.is_open and not pattern.cells.is_compressed:
        # On a grid, what was held as blocks is opened into blocks, two generations of them.
        _check_opens(2 * 8 * SIDE * tree.planes * tree.block_count, budget)
    # Golly reads no pictures for Generations or a table, even where that has two states.
    has_pictures = isinstance(pattern.rule, Binary)
    tables = _tables_of(tree, PICTURE_LEVEL if has_pictures else 1, budget)

    generation = f"#G {pattern.generation}\n" if pattern.generation else ""
    yield f"[M2] (lifescope)\n#R {pattern.rule_text}\n{generation}".encode()
    yield note_lines(pattern.notes, "#N ", "#O ", "#C ")
    before_children = 0
    written = 0
    for level, table in sorted(tables.items()):
        for first in range(1, len(table), _AT_ONCE):
            rows = table[first : first + _AT_ONCE]
            if has_pictures and level == PICTURE_LEVEL:
                yield _picture_lines(rows)
            else:
                # A child's number in the file is its place, after all the lines of lower levels.
                yield _node_lines(level, np.where(rows, rows.astype(int) + before_children, 0))
        before_children = written
        written += len(table) - 1
    yield embedded.as_comments(pattern.rule.definition)


def _check_opens(needed: int, budget: Budget) -> None:
    budget.check(needed, "opening this as a macrocell again", _WAY_OUT)


def _tables_of(tree: Quadtree, lowest: int, budget: Budget) -> dict[int, NDArray[Any]]:
    """By level, the distinct nodes, the empty one first: a row is a picture's rows, four states,
    or four places in the table below."""
    tables: dict[int, NDArray[Any]] = {}
    rows_of_leaves = np.ascontiguousarray(tree.leaves).view(np.uint16)
    squares, places = _distinct(rows_of_leaves.transpose(1, 0, 2))
    leaves = len(squares) - 1
    for level in range(LEAF_LEVEL + 1, tree.level + 1):
        tables[level], places = _distinct(places[tree.nodes(level)])

    for level in range(LEAF_LEVEL, lowest - 1, -1):
        nodes = sum(len(table) - 1 for table in tables.values()) + (len(squares) - 1)
        _check_opens(bytes_to_read(nodes, leaves, tree.planes), budget)
        if level > lowest:
            squares, places = _distinct(_quarters_of(squares))
            tables[level] = places.reshape(-1, 4)
    tables[lowest] = squares[:, 0] if lowest == PICTURE_LEVEL else _states_of(squares)
    return tables


def _distinct(items: NDArray[Any]) -> tuple[NDArray[Any], Nodes]:
    """The distinct items, with the one of all zeros first, and each item's place among them.
    `np.unique` would take five times their memory."""
    size = items[0].nbytes
    as_one_value = f"u{size}" if size in (2, 4, 8) else f"S{size}"
    keys = np.ascontiguousarray(items).reshape(len(items), -1).view(as_one_value).ravel()
    ordered = np.sort(keys)
    ordered = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    places = np.empty(len(keys), np.int32)
    for first in range(0, len(keys), _AT_ONCE):
        part = slice(first, first + _AT_ONCE)
        places[part] = np.searchsorted(ordered, keys[part])
    return ordered.view(items.dtype).reshape(-1, *items.shape[1:]), places


def _quarters_of(squares: Squares) -> Squares:
    """Four for each square: north-west, north-east, south-west and south-east."""
    count, planes, side = squares.shape
    half = side // 2
    quarters = np.empty((count, 2, 2, planes, half), np.uint8)
    for south in (0, 1):
        rows = squares[:, :, south * half : (south + 1) * half]
        quarters[:, south, 0] = rows & ((1 << half) - 1)
        quarters[:, south, 1] = rows >> half
    return quarters.reshape(-1, planes, half)


def _states_of(squares: Squares) -> NDArray[Any]:
    """The four cells of each square of level 1."""
    cells = _quarters_of(squares)[:, :, 0]
    return np.packbits(cells, axis=1, bitorder="little").reshape(-1, 4)


def _picture_lines(pictures: NDArray[np.uint8]) -> bytes:
    texts = ("$".join([ROW_TEXTS[row] for row in rows]) for rows in pictures.tolist())
    return "".join(text.rstrip("$") + "$\n" for text in texts).encode()


def _node_lines(level: int, quarters: NDArray[Any]) -> bytes:
    return b"".join(b"%d %d %d %d %d\n" % (level, *four) for four in quarters.tolist())
