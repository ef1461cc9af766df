"""A rectangle of cells, a byte each, in two generations.

    │ margin │ a row of the patch │ margin │

Margins are empty, except on a torus, where compiled code copies the far ends of the row into them.
"""

import numpy as np

from lifescope.engine.cells import bits
from lifescope.engine.cells.bits import Integers, States
from lifescope.engine.cells.blocks import SIDE, Blocks
from lifescope.engine.rules.ranged import Ranged
from lifescope.engine.space.geometry import Rect
from lifescope.engine.space.topology import Surface, Topology
from lifescope.engine.universes.ranged import records
from lifescope.engine.universes.ranged.records import ALIGNMENT, OVERRUN, margin_for

_SPARE_ROWS = 2  # For vectors that are read past the last row.


def _aligned(length: int) -> int:
    return ALIGNMENT * bits.divided_up(length, ALIGNMENT)


def _stride(width: int, rule: Ranged) -> int:
    return margin_for(rule.reach) + _aligned(width + max(OVERRUN, rule.reach))


def patch_bytes(rect: Rect, rule: Ranged, topology: Topology) -> int:
    arrays = 3 if topology.mask else 2
    return arrays * (rect.height + _SPARE_ROWS) * _stride(rect.width, rule)


def box_around(states: States) -> Rect | None:
    rows = np.flatnonzero(states.max(axis=1, initial=0))
    if not len(rows):
        return None
    columns = np.flatnonzero(states.max(axis=0))
    return Rect.between(int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1)


class Patch:
    def __init__(self, rect: Rect, rule: Ranged, topology: Topology, record: Integers) -> None:
        """It is the whole grid, or else lies clear of any edge. It fills in `record`."""
        self.rect = rect
        self.record = record
        self.nbytes = patch_bytes(rect, rule, topology)
        self._state_bits = rule.state_bits
        margin, stride = margin_for(rule.reach), _stride(rect.width, rule)

        def rows(count: int) -> States:
            whole = np.zeros((count + _SPARE_ROWS, stride), np.uint8)
            return whole[:count, margin : margin + rect.width]

        self.sides = rows(rect.height), rows(rect.height)
        self.may_live = rows(rect.height if topology.mask else 1)
        """The bits that a cell's state may have. Without a mask, one row stands for all."""
        self.may_live[:] = 2**rule.state_bits - 1
        if topology.mask:
            self.may_live[topology.mask.read(rect)] = 0

        grid = topology.rect or Rect(0, 0, 0, 0)
        closed = records.WRAPPING if topology.surface is Surface.TORUS else records.DEAD
        record[records.WIDTH] = rect.width
        record[records.HEIGHT] = rect.height
        record[records.STRIDE] = stride
        record[records.REACH_X] = rule.reach
        record[records.REACH_Y] = rule.neighbourhood.radius
        record[records.EDGES] = closed if rect == grid else records.OPEN
        record[records.FILLS_SPACE] = rule.fills_empty_space
        record[records.PARITY] = (rect.x - grid.x + rect.y - grid.y) % 2
        record[records.MAY_LIVE] = self.may_live.ctypes.data
        record[records.MAY_LIVE_STRIDE] = stride if topology.mask else 0
        record[records.CELLS : records.CELLS + 2] = [side.ctypes.data for side in self.sides]

    # These count from the patch's corner.

    def box(self, side: int) -> Rect | None:
        box = Rect.between(*records.box_of(self.record.tolist(), side))
        return box if box.height > 0 else None

    def set_box(self, side: int, box: Rect | None) -> None:
        at = records.BOXES + 4 * side
        self.record[at : at + 4] = (box.x, box.y, box.right, box.bottom) if box else 0

    def area_to_step(self, side: int) -> Rect:
        record = self.record.tolist()
        boxes = records.box_of(record, side), records.box_of(record, 1 - side)
        return Rect.between(*records.area_to_step(record, *boxes))

    def has_room(self, side: int) -> bool:
        record = self.record.tolist()
        return records.has_room(record, records.box_of(record, side))

    def view(self, side: int, part: Rect) -> States:
        return self.sides[side][part.y : part.bottom, part.x : part.right]

    # These take and give places in the world.

    def population(self, side: int) -> int:
        box = self.box(side)
        return int(np.count_nonzero(self.view(side, box))) if box else 0

    def bounds(self, side: int) -> Rect | None:
        box = self.box(side)
        if box and (exact := box_around(self.view(side, box))):
            return exact.moved(self.rect.x + box.x, self.rect.y + box.y)
        return None

    def toggle(self, side: int, change: Blocks) -> None:
        """Its cells all lie within the patch."""
        if not (bounds := change.bounds):
            return
        part = bounds.moved(-self.rect.x, -self.rect.y)
        box = self.box(side)
        self.set_box(side, box.union(part) if box else part)
        for rows, states in change.state_bands(bounds):
            self.view(side, part)[rows] ^= states

    def blocks_near(self, side: int, rect: Rect) -> Blocks:
        """Those that `rect` touches, of the blocks that count from the patch's corner."""
        box = self.box(side)
        if not (part := box and box.overlap(rect.moved(-self.rect.x, -self.rect.y))):
            return Blocks.empty()
        whole = Rect(*(SIDE * number for number in part.coarsened(6)))
        states = self.view(side, whole)
        place = Rect(self.rect.x + whole.x, self.rect.y + whole.y, *states.shape[::-1])
        planes = self._state_bits
        return Blocks.from_bands(place, planes, lambda rows: bits.pack(states[rows], planes))
