"""A patch as a row of numbers, which Python and compiled code share.

A patch has two *sides*, one with the present generation and one with the last. Each has a *box*
outside which it is empty, as left, top, right and bottom. Only the box and what is in reach of it
are stepped. The functions here run both as they are and compiled.
"""

from typing import Any

Box = tuple[int, int, int, int]

WIDTH, HEIGHT, STRIDE, REACH_X, REACH_Y, IS_WHOLE_GRID, FILLS_SPACE, PARITY = range(8)
"""`PARITY` is that of x + y in the first cell, which says which way up its triangle is."""
MAY_LIVE, MAY_LIVE_STRIDE = 8, 9
CELLS = 10
"""The address of each side's first cell."""
BOXES = 12
SAFE_BOX = BOXES + 8
"""Cells in this box are out of reach of any space that the patch does not hold."""
WRAPS_X, WRAPS_Y = SAFE_BOX + 4, SAFE_BOX + 5
"""Whether the patch goes all the way round a torus along that axis."""
SIZE = WRAPS_Y + 1

ALIGNMENT = 16
"""Rows start at multiples of this, and so does the part of them that is stepped."""
OVERRUN = 64
"""Vectors may be written this far beyond the cells that were asked for."""


def margin_for(reach: int) -> int:
    """Before a row. A running total starts one cell before those that are in reach."""
    return (reach + ALIGNMENT) // ALIGNMENT * ALIGNMENT


def box_of(record: Any, side: int) -> Box:
    at = BOXES + 4 * side
    return record[at], record[at + 1], record[at + 2], record[at + 3]


def has_room(record: Any, box: Box) -> bool:
    """Whether the next generation is sure to lie within the patch."""
    left, top, right, bottom = box
    across = left >= record[SAFE_BOX] and right <= record[SAFE_BOX + 2]
    down = top >= record[SAFE_BOX + 1] and bottom <= record[SAFE_BOX + 3]
    return bool(top >= bottom or (across and down))


def area_to_step(record: Any, box: Box, stale: Box) -> Box:
    """It also covers the box of the side that is to be written, so that nothing stale is left."""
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
