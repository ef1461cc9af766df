"""A region: a rectangle of cells, a byte each, that is stepped independently of all others.

A region holds an even and an odd generation, its two *phases*, and a step writes one from the
other. Each phase has a *box* outside which it is empty. Only the box and what is in reach of it are
stepped. Every row has a margin at both ends:

    │ margin │ a row of the region │ margin │

Margins are empty, unless the region goes all the way round a torus. Compiled code then copies the
far ends of the row into them.

A smaller region may lie across the joined edges of a torus. It is stepped as one rectangle, but
appears in the world as two or four *wrapped parts*:

    ┌───┬─────────────┬──┐
    │ 2 │             │1 │
    ├───┘             └──┤
    └────────────────────┘

Compiled code sees a region as its *record*, an array of words whose indices are named below.
`margin_for`, `box_of`, `has_room` and `area_to_step` run both as Python and compiled by numba.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import Integers, States
from lifescope.engine.grid.blocks import SIDE, Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.topology import Surface, Topology
from lifescope.engine.rules.larger_than_life import LargerThanLife

Box = tuple[int, int, int, int]
"""A rectangle as (left, top, right, bottom), counted from the corner of an array of cells.

It is empty if top >= bottom.
"""

# The region's size, the bytes from row to row, and how far the neighbourhood reaches. FILLS_SPACE
# is set if the rule has births in empty space. PARITY is that of x + y at the first cell, which
# says which way up a triangular cell is.
WIDTH, HEIGHT, STRIDE, REACH_X, REACH_Y, IS_WHOLE_GRID, FILLS_SPACE, PARITY = range(8)
# The address of `Region.may_live`, and the bytes between its rows: 0 if one row stands for all.
MAY_LIVE, MAY_LIVE_STRIDE = 8, 9
# The address of each phase's first cell, and then each phase's box.
CELLS = 10
BOXES = 12
# The box whose cells cannot affect any space that the region does not hold.
SAFE_BOX = BOXES + 8
# Whether the region goes all the way round a torus, along each axis.
WRAPS_X, WRAPS_Y = SAFE_BOX + 4, SAFE_BOX + 5
RECORD_WORDS = WRAPS_Y + 1

ALIGNMENT = 16
"""The alignment, in bytes, of each padded row of cells, and of the first cell after its padding."""
OVERRUN = 64
"""The number of cells by which SIMD stores in compiled code may write past the end of a row."""

_SPARE_ROWS = 2  # Padding, since a kernel's vectors may read past the last row.


def margin_for(reach: int) -> int:
    """Return how many cells of padding go before each row in an array of cells.

    A neighbourhood extends `reach` cells sideways, and the prefix sums that count neighbours start
    one cell further out. So the padding is `reach + 1`, rounded up to a multiple of `ALIGNMENT`.
    """
    return (reach + ALIGNMENT) // ALIGNMENT * ALIGNMENT


def box_of(record: Any, phase: int) -> Box:
    at = BOXES + 4 * phase
    return record[at], record[at + 1], record[at + 2], record[at + 3]


def has_room(record: Any, box: Box) -> bool:
    """Return whether the cells in `box` are sure to stay inside their array for one generation.

    The array is that of the `Region` which `record` describes.
    """
    left, top, right, bottom = box
    across = left >= record[SAFE_BOX] and right <= record[SAFE_BOX + 2]
    down = top >= record[SAFE_BOX + 1] and bottom <= record[SAFE_BOX + 3]
    return bool(top >= bottom or (across and down))


def area_to_step(record: Any, box: Box, stale: Box) -> Box:
    """Return the rectangle that must be stepped: all that the live cells in `box` can affect.

    The step writes into a second buffer, which still holds the previous generation. So the
    rectangle also covers `stale`, the bounding box of those old cells, to erase them.
    """
    width, height = record[WIDTH], record[HEIGHT]
    if record[FILLS_SPACE]:
        return 0, 0, width, height
    if box[1] >= box[3]:
        return stale[0] - stale[0] % ALIGNMENT, stale[1], stale[2], stale[3]
    left, right = box[0] - record[REACH_X], box[2] + record[REACH_X]
    top, bottom = box[1] - record[REACH_Y], box[3] + record[REACH_Y]
    if record[WRAPS_X] and (left < 0 or right > width):
        left, right = 0, width
    if record[WRAPS_Y] and (top < 0 or bottom > height):
        top, bottom = 0, height
    if stale[1] < stale[3]:
        left, right = min(left, stale[0]), max(right, stale[2])
        top, bottom = min(top, stale[1]), max(bottom, stale[3])
    return max(0, left - left % ALIGNMENT), max(0, top), min(right, width), min(bottom, height)


def _aligned(length: int) -> int:
    return ALIGNMENT * bits.divided_up(length, ALIGNMENT)


def _stride(width: int, rule: LargerThanLife) -> int:
    return margin_for(rule.reach) + _aligned(width + max(OVERRUN, rule.reach))


def region_bytes(rect: Rect, rule: LargerThanLife, topology: Topology) -> int:
    """Return the bytes of memory needed to hold and step the cells of `rect`, as a `Region`.

    That is two generations, and the grid's mask of always-dead cells if there is one.
    """
    arrays = 3 if topology.mask else 2
    return arrays * (rect.height + _SPARE_ROWS) * _stride(rect.width, rule)


def box_around(states: States) -> Rect | None:
    """Return the smallest rectangle round an array's non-zero cells, or None if it has none."""
    rows = np.flatnonzero(states.max(axis=1, initial=0))
    if not len(rows):
        return None
    columns = np.flatnonzero(states.max(axis=0))
    return Rect.between(int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1)


class WrappedPart(NamedTuple):
    """One of the pieces into which a torus's edges cut a rectangle of cells (a `Region`).

    A rectangle that crosses no edge has just one such piece, which covers all of it.
    """

    rect: Rect
    """The area, in world coordinates, of one piece of a rectangle of cells.

    The rectangle has several pieces only if it crosses a torus's edges.
    """
    corner: tuple[int, int]
    """The offset (x, y) from a position in an array of cells to the world's coordinates.

    It holds only within `rect`, since an array that wraps round a torus has several offsets.
    """


def _wrapped_parts_of(rect: Rect, grid: Rect) -> list[WrappedPart]:
    """Cut `rect` where it crosses the edges of `grid`, and wrap each part into the grid."""
    across, down = (-grid.width, 0, grid.width), (-grid.height, 0, grid.height)
    copies = [rect] if grid.contains(rect) else [rect.moved(x, y) for x in across for y in down]
    return [WrappedPart(part, (copy.x, copy.y)) for copy in copies if (part := copy.overlap(grid))]


def _safe_range(
    length: int, start: int, grid_length: int, wraps: bool, reach: int
) -> tuple[int, int]:
    """Return the inner part of a rectangle, on one axis, whose cells cause no births outside it.

    A cell affects those up to `reach` away, so the part stops that far short of each end, unless
    nothing lies beyond that end. The result is (start, end), counted from the rectangle's corner,
    and `length` is the rectangle's length. On a finite grid, the argument `start` is the
    rectangle's distance from the grid's corner. On the infinite grid, `grid_length` is 0 and
    `start` is ignored.
    """
    if wraps:
        holds_start = holds_end = length == grid_length
    else:
        holds_start, holds_end = (
            bool(grid_length) and start == 0,
            bool(grid_length) and start + length == grid_length,
        )
    return 0 if holds_start else reach, length if holds_end else length - reach


class Region:
    """A rectangle of cells, a byte each, that is stepped independently of all others.

    It holds two successive generations. Its `record` is an array of integers that gives compiled
    code its size, its addresses and the bounds of its live cells.
    """

    def __init__(
        self, rect: Rect, rule: LargerThanLife, topology: Topology, record: Integers
    ) -> None:
        """Allocate all-dead cells for `rect`, and write their size and addresses to `record`.

        `record` is an array that compiled code reads. `rect` may cross an edge of the grid only on
        a torus.
        """
        self.rect = rect
        self.record = record
        self.nbytes = region_bytes(rect, rule, topology)
        self._state_bits = rule.state_bits
        margin, stride = margin_for(rule.reach), _stride(rect.width, rule)

        def rows(count: int) -> States:
            whole = np.zeros((count + _SPARE_ROWS, stride), np.uint8)
            return whole[:count, margin : margin + rect.width]

        self.phases = rows(rect.height), rows(rect.height)
        self.may_live = rows(rect.height if topology.mask else 1)
        """A byte for each cell, to AND with its state: 0 if the cell must always stay dead.

        If the grid has no mask of such cells, a single row serves for every row.
        """
        self.may_live[:] = 2**rule.state_bits - 1
        if topology.mask:
            self.may_live[topology.mask.read(rect)] = 0

        grid = topology.rect or Rect(0, 0, 0, 0)
        self.wrapped_parts = _wrapped_parts_of(rect, topology.rect or rect)
        wraps, radius = topology.surface is Surface.TORUS, rule.neighbourhood.radius
        left, right = _safe_range(rect.width, rect.x - grid.x, grid.width, wraps, rule.reach)
        top, bottom = _safe_range(rect.height, rect.y - grid.y, grid.height, wraps, radius)
        record[WIDTH] = rect.width
        record[HEIGHT] = rect.height
        record[STRIDE] = stride
        record[REACH_X] = rule.reach
        record[REACH_Y] = radius
        record[IS_WHOLE_GRID] = rect == grid
        record[SAFE_BOX : SAFE_BOX + 4] = left, top, right, bottom
        record[WRAPS_X] = wraps and rect.width == grid.width
        record[WRAPS_Y] = wraps and rect.height == grid.height
        record[FILLS_SPACE] = rule.fills_empty_space
        record[PARITY] = (rect.x - grid.x + rect.y - grid.y) % 2
        record[MAY_LIVE] = self.may_live.ctypes.data
        record[MAY_LIVE_STRIDE] = stride if topology.mask else 0
        record[CELLS : CELLS + 2] = [phase.ctypes.data for phase in self.phases]

    # These methods use coordinates that count from the region's corner.

    def box(self, phase: int) -> Rect | None:
        box = Rect.between(*box_of(self.record.tolist(), phase))
        return box if box.height > 0 else None

    def set_box(self, phase: int, box: Rect | None) -> None:
        at = BOXES + 4 * phase
        self.record[at : at + 4] = (box.x, box.y, box.right, box.bottom) if box else 0

    def area_to_step(self, phase: int) -> Rect:
        record = self.record.tolist()
        boxes = box_of(record, phase), box_of(record, 1 - phase)
        return Rect.between(*area_to_step(record, *boxes))

    def has_room(self, phase: int) -> bool:
        record = self.record.tolist()
        return has_room(record, box_of(record, phase))

    def view(self, phase: int, part: Rect) -> States:
        return self.phases[phase][part.y : part.bottom, part.x : part.right]

    # These methods use the world's coordinates.

    def population(self, phase: int) -> int:
        box = self.box(phase)
        return int(np.count_nonzero(self.view(phase, box))) if box else 0

    def _occupied(self, phase: int, rect: Rect | None) -> Iterator[tuple[WrappedPart, Rect]]:
        """Yield boxes that cover the live cells in one stored rectangle of a pattern.

        The boxes are clipped to `rect`, if that is given. There is at most one box, unless the
        stored rectangle lies across a torus's edges and so appears on the grid in two or four
        pieces. Each result is a pair: a piece (a `WrappedPart`) and the box within it.
        """
        if box := self.box(phase):
            for wrapped in self.wrapped_parts:
                part = wrapped.rect.overlap(box.moved(*wrapped.corner))
                if part := part and part.overlap(rect or part):
                    yield wrapped, part

    def _view_of(self, phase: int, wrapped: WrappedPart, part: Rect) -> States:
        return self.view(phase, part.moved(-wrapped.corner[0], -wrapped.corner[1]))

    def parts(self, phase: int, rect: Rect | None = None) -> Iterator[tuple[Rect, States]]:
        """Yield boxes that cover the live cells in one stored rectangle of a pattern.

        Each box is clipped to `rect`, if that is given, and paired with a numpy view of its cells.
        """
        for wrapped, part in self._occupied(phase, rect):
            yield part, self._view_of(phase, wrapped, part)

    def toggle(self, phase: int, change: Blocks) -> None:
        """XOR the states in this rectangle of cells with `change`, which must lie within it."""
        for wrapped, (x, y) in self.wrapped_parts:
            own = change if len(self.wrapped_parts) == 1 else change.cropped(wrapped)
            if bounds := own.bounds:
                part, box = bounds.moved(-x, -y), self.box(phase)
                self.set_box(phase, box.union(part) if box else part)
                for rows, states in own.state_bands(bounds):
                    self.view(phase, part)[rows] ^= states

    def blocks_near(self, phase: int, rect: Rect | None, x: int, y: int) -> Iterator[Blocks]:
        """Yield the cells of this `Region`, a rectangular part of a pattern, as whole 64×64 blocks.

        If `rect` is given, only blocks that overlap it are included. The arguments `x` and `y`
        align the blocks: their corners lie at (x + 64i, y + 64j), for integers i and j.
        """
        for wrapped, part in self._occupied(phase, rect):
            whole = Rect(*(SIDE * number for number in part.moved(-x, -y).coarsened(6)))
            area = wrapped.rect.overlap(whole.moved(x, y))
            assert area
            yield self._as_blocks(self._view_of(phase, wrapped, area), area).aligned(x, y)

    def _as_blocks(self, states: States, area: Rect) -> Blocks:
        planes = self._state_bits
        return Blocks.from_bands(area, planes, lambda rows: bits.pack(states[rows], planes))
