"""Cell-by-cell operations on whole patterns, in any of the containers that `cells.py` lists."""

from collections.abc import Callable

import numpy as np

from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import Words
from lifescope.engine.grid.blocks import MAX_EXTENT, SIDE, UNLIMITED, Blocks
from lifescope.engine.grid.cells import Cells, cells_from_bands
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.orientations import Symmetry
from lifescope.engine.grid.quadtree import LEAF_LEVEL, LEAF_SIDE, Quadtree
from lifescope.engine.grid.ribbon import Ribbon, is_thin
from lifescope.engine.system.errors import LimitError

Combine = Callable[[Words, Words], Words]
"""A bitwise function of two patterns' bit-packed cells. It must give 0 where both cells are 0."""

_PART_CELLS = 1 << 23


def xor(first: Cells, second: Cells) -> Cells:
    """Return the XOR of two patterns' states: the change that turns either into the other."""
    return combine(first, second, np.bitwise_xor)


def same(first: Cells, second: Cells) -> bool:
    """Return whether every cell has the same state in both patterns."""
    # Two snapshots of one universe are mostly laid out alike, and then need no sorting.
    if (
        type(first) is type(second) is Blocks
        and (first.x, first.y) == (second.x, second.y)
        and first.planes == second.planes
        and np.array_equal(first.keys, second.keys)
    ):
        return np.array_equal(first.words, second.words)
    return first.bounds == second.bounds and xor(first, second).bounds is None


def overlaid(under: Cells, over: Cells) -> Cells:
    """Return the cells of `over` laid on `under`, which shows only where `over` is 0."""
    return combine(under, over, lambda low, high: (low & ~bits.any_plane(high)) | high)


def erased(cells: Cells, where: Cells) -> Cells:
    """Return `cells`, with 0 at every position that is live in the second pattern, `where`."""
    return combine(cells, where, lambda kept, gone: kept & ~bits.any_plane(gone))


def inverted(cells: Cells, rect: Rect) -> Cells:
    """Return the complement of two-state cells within `rect`."""
    row = np.full(bits.words_for(rect.width), ~np.uint64(0))
    row[-1] = bits.last_word_mask(rect.width)
    solid = cells_from_bands(rect, 1, lambda rows: np.tile(row, (1, rows.stop - rows.start, 1)))
    return xor(solid, cells)


def bounds_of_inverted(cells_in: Callable[[Rect], Cells], rect: Rect) -> Rect | None:
    """Return the bounding box of the dead cells in `rect`, or None if there are none.

    The box is found by trimming wholly live rows and columns from the sides of `rect`. `cells_in`
    gives the cells of a rectangle. Little more than the trimmed part is read, so the work is
    proportional to the number of live cells and not to the area.
    """

    def is_full(strip: Rect) -> bool:
        return cells_in(strip).population == strip.width * strip.height

    rows = _between_full_rows(is_full, rect)
    if rows is None:
        return None
    columns = _between_full_rows(lambda strip: is_full(strip.transposed()), rows.transposed())
    return columns and columns.transposed()


def _between_full_rows(is_full: Callable[[Rect], bool], rect: Rect) -> Rect | None:
    """Trim wholly live rows of cells from the top and bottom of `rect`, and return the rest.

    Return None if no row is left. `is_full` says whether every cell of a strip of rows is alive.
    The strip that is tested doubles in height after a full strip, and halves after any other.
    """
    most = max(1, _PART_CELLS // max(rect.width, SIDE))
    for from_top in (True, False):
        count = 1
        while count:
            rest = rect.height - count
            strip, kept = slice(0, count), slice(count, rect.height)
            if not from_top:
                strip, kept = slice(rest, rect.height), slice(0, rest)
            if not is_full(rect.rows(strip)):
                count //= 2
            elif not rest:
                return None
            else:
                rect = rect.rows(kept)
                count = min(2 * count, most, rest)
    return rect


def cropped(cells: Cells, rect: Rect) -> Cells:
    """Return only the cells that lie within `rect`."""
    if isinstance(cells, Blocks):
        return cells.cropped(rect)
    return combine(cells, _filled(rect, cells.level), lambda kept, inside: kept & inside[0])


def combine(first: Cells, second: Cells, how: Combine) -> Cells:
    """Apply a bitwise function to two patterns. If either is a `Quadtree`, so is the result."""
    planes = max(first.planes, second.planes)

    def merge(one: Words, other: Words) -> Words:
        return how(bits.with_planes(one, planes), bits.with_planes(other, planes))

    if not (isinstance(first, Blocks) and isinstance(second, Blocks)):
        return _combine_trees(Quadtree.of(first), Quadtree.of(second), merge)
    if frame := _thin_frame(first, second) or _thin_frame(second, first):
        return Ribbon(frame, merge(Ribbon.of(first, frame).lines, Ribbon.of(second, frame).lines))
    return _combine_blocks(first.plain_blocks(UNLIMITED), second.plain_blocks(UNLIMITED), merge)


def _combine_blocks(first: Blocks, second: Blocks, merge: Combine) -> Blocks:
    """Apply a bitwise function to two `Blocks`, on every 64×64 square where either has cells."""
    x, y = (first.x, first.y) if first.block_count else (second.x, second.y)
    second = second.rebased(x, y)
    keys, places = bits.distinct_pairs(np.concatenate([first.keys, second.keys]))
    spread = [np.zeros((one.planes, len(keys), SIDE), np.uint64) for one in (first, second)]
    spread[0][:, places[: first.block_count]] = first.words
    spread[1][:, places[first.block_count :]] = second.words
    return Blocks.pruned(keys, merge(*spread), x, y)


def _combine_trees(first: Quadtree, second: Quadtree, merge: Combine) -> Quadtree:
    """Apply a bitwise function to the cells of two quadtrees, and return a new quadtree.

    Both are descended together, and each distinct pair of their nodes becomes one node.
    """
    first = first.framed(second.level)
    second = second.framed(first.level)
    pairs = np.array([[0, 0], [first.root, second.root]])
    levels = []
    for level in range(first.level, LEAF_LEVEL, -1):
        quarters = [first.nodes(level)[pairs[:, 0]], second.nodes(level)[pairs[:, 1]]]
        pairs, numbers = bits.distinct_pairs(np.stack(quarters, -1).reshape(-1, 2).astype(np.int64))
        levels.append(numbers.reshape(-1, 4).astype(np.int32))
    leaves = merge(first.leaves[:, pairs[:, 0]], second.leaves[:, pairs[:, 1]])
    return Quadtree.reachable(leaves, levels[::-1], 1)


def _thin_frame(ribbon: Blocks, other: Blocks) -> Rect | None:
    """Return a long, thin rectangle around two patterns, so they can be combined as a `Ribbon`.

    Return None if the first pattern is not a `Ribbon`, or if the rectangle would fail `is_thin` or
    be over twice as long as the first pattern's rectangle.
    """
    if not isinstance(ribbon, Ribbon):
        return None
    frame = ribbon.rect.union(other.bounds or ribbon.rect)
    is_near = max(frame.width, frame.height) <= 2 * max(ribbon.rect.width, ribbon.rect.height)
    return frame if is_near and is_thin(frame.width, frame.height) else None


def _filled(rect: Rect, level: int) -> Quadtree:
    """Return a quadtree, `2**level` cells wide, in which just the cells of `rect` are alive.

    Any part of `rect` outside the tree is dropped. This is cheap at any size, since no level has
    more than nine distinct nodes.
    """
    side = 1 << level
    empty = Rect(0, 0, 0, 0)
    local = rect.moved(side // 2, side // 2 - 1).overlap(Rect(0, 0, side, side)) or empty
    parts = [empty, local]
    levels = []
    while side > LEAF_SIDE:
        side //= 2
        numbers = {empty: 0}
        square = Rect(0, 0, side, side)
        quarters = [
            part.moved(-east, -south).overlap(square) or empty
            for part in parts
            for south in (0, side)
            for east in (0, side)
        ]
        nodes = [numbers.setdefault(quarter, len(numbers)) for quarter in quarters]
        levels.append(np.array(nodes, np.int32).reshape(-1, 4))
        parts = list(numbers)
    squares = np.zeros((len(parts), LEAF_SIDE, LEAF_SIDE), np.uint8)
    for cells, part in zip(squares, parts, strict=True):
        cells[part.y : part.bottom, part.x : part.right] = 1
    return Quadtree.reachable(bits.pack(squares.reshape(len(parts), -1), 1), levels[::-1], 1)


def turned(cells: Blocks, frame: Rect, turn: Symmetry) -> tuple[Blocks, Rect]:
    """Rotate or reflect a pattern on a square grid about the middle of the rectangle `frame`.

    Return the new pattern and its new rectangle. Turning back restores both exactly.
    """
    if max(frame[2:]) > MAX_EXTENT:
        raise LimitError("the selection is more than 2^60 cells across; select a smaller area")
    axes = np.array([turn.east, turn.south])
    width, height = (np.abs(axes.T) @ np.array(frame[2:])).tolist()
    # Halving towards zero gives the opposite shift on the way back.
    differences = frame.width - width, frame.height - height
    dx, dy = (extra // 2 if extra >= 0 else -(-extra // 2) for extra in differences)
    target = Rect(frame.x + dx, frame.y + dy, width, height)

    # The cells within each block are turned, and so is the block's key.
    cells = cells.rebased(frame.x, frame.y)
    words = np.empty_like(cells.words)
    for part in bits.pieces(cells.block_count, SIDE):
        squares = bits.unpack(cells.words[:, part, :, None]).transpose(1, 2, 0)
        words[:, part] = bits.pack(turn.map_array(squares).transpose(2, 0, 1), cells.planes)[..., 0]
    steps = zip(target[2:], turn.map(1, 1), strict=True)
    x, y = (side - SIDE if step < 0 else 0 for side, step in steps)
    return Blocks(cells.keys @ axes, words, target.x + x, target.y + y), target
