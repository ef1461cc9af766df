"""The numba loops over rows, regions and generations that step a Larger than Life rule.

They call two kernels for each row: one makes running totals of its cells, and the other turns such
totals into neighbourhood sums and next states.

A band of rows is stepped in one pass downwards. Each row that enters the neighbourhood has its
running totals put in a ring buffer, and completes the neighbourhood sums of the row that lies a
radius above it. All of that is kept in the thread's scratch memory, so a pass can be broken off
after any row and resumed:

    │ taps' addresses │ addresses of the ring's rows │ two rows of sums per stencil │ the ring │

The ring has a *slot* for each row of cells in reach, and a slot has a *line* for each direction of
running total. A *tap* is one term of a sum, and a *stencil* is the set of taps for one cell; see
`summation.py`, which also explains the directions.
"""

from typing import Any

from lifescope.engine.algorithms.larger_than_life import region
from lifescope.engine.algorithms.larger_than_life.region import (
    BOXES,
    CELLS,
    HEIGHT,
    MAY_LIVE,
    MAY_LIVE_STRIDE,
    OVERRUN,
    PARITY,
    REACH_X,
    REACH_Y,
    RECORD_WORDS,
    STRIDE,
    WIDTH,
    WRAPS_X,
    WRAPS_Y,
)
from lifescope.engine.codegen.functions import compiled, helper
from lifescope.engine.codegen.intrinsics import bytes_at, call_kernel, words_at

# The words of `rule_data`, which holds all that depends on the rule. ZEROS is the address of an
# empty row, STARTING_SUMS a word filled with the sum of empty space, and CELL_COST the work of one
# cell. From TAPS on, each tap has three words: the index of its direction, how many rows back it
# lies, and its offset in bytes.
(
    TOTALS_KERNEL,
    SUMS_KERNEL,
    OUTCOMES,
    ZEROS,
    DIRECTIONS,
    STATES_ARE_VALUES,
    TAP_BYTES,
    SUM_BYTES,
    STARTING_SUMS,
    CARRIES_TWO_ROWS,
    TAP_COUNT,
    CELL_COST,
    TAPS,
) = range(13)

margin_for = helper(region.margin_for)
box_of = helper(region.box_of)
has_room = helper(region.has_room)
area_to_step = helper(region.area_to_step)


def row_length(width: int, reach: int) -> int:
    """Return the length of array to allocate for the prefix sums of a row of `width` cells.

    That allows for `reach` cells beyond each end of the row, and for padding. The array's first
    `OVERRUN` elements are padding.
    """
    return (width + 2 * reach + 5 * OVERRUN) // OVERRUN * OVERRUN


_row_length = helper(row_length)


@helper
def _source_row(record: Any, phase: int, y: int, zeros: int) -> int:
    """Return the address of row `y` of the rectangle of cells that `record` describes.

    If `y` is outside the rectangle and does not wrap round, return `zeros`, the address of an empty
    row. If the row goes all the way round a torus, first copy each end of the row into the padding
    beyond its other end.
    """
    width, height, reach = record[WIDTH], record[HEIGHT], record[REACH_X]
    if not 0 <= y < height:
        if not record[WRAPS_Y]:
            return zeros
        y += height if y < 0 else -height
    address: int = record[CELLS + phase] + y * record[STRIDE]
    if not record[WRAPS_X]:
        return address
    cells = bytes_at(address)
    for x in range(reach):
        cells[width + x] = cells[x]
    for x in range(-reach, 0):
        cells[x] = cells[width + x]
    return address


@compiled("void")
def step_rows(
    rule_data_at: int,
    record_at: int,
    phase: int,
    scratch: int,
    left: int,
    right: int,
    top: int,
    first: int,
    end: int,
) -> None:
    """Write the next generation of rows `first` to `end - 1` of a rectangle of cells.

    The rectangle has columns `left` to `right - 1`, and its first row is `top`. Successive calls
    must go through its rows from top to bottom, since each row's neighbourhood sums are computed
    from the previous rows' sums. For the same reason, the first call must begin two neighbourhood
    radii above `top`.
    """
    rule_data, record = words_at(rule_data_at), words_at(record_at)
    radius, reach, stride = record[REACH_Y], record[REACH_X], record[STRIDE]
    directions, tap_count, size = rule_data[DIRECTIONS], rule_data[TAP_COUNT], rule_data[TAP_BYTES]
    slots = 2 * radius + 4
    margin = margin_for(reach)
    length = _row_length(right - left, reach)
    sums_bytes = length * rule_data[SUM_BYTES]
    lines_at = scratch + 8 * tap_count
    sums_at = (lines_at + 8 * directions * slots + OVERRUN) // OVERRUN * OVERRUN
    ring_at = sums_at + 4 * sums_bytes
    taps, lines = words_at(scratch), words_at(lines_at)
    zeros = rule_data[ZEROS] + OVERRUN * size
    seen = margin + (right - left + OVERRUN - 1) // OVERRUN * OVERRUN + reach

    if first == top - 2 * radius:
        for line in range(directions * slots):
            lines[line] = zeros
        sums, starting = words_at(sums_at), rule_data[STARTING_SUMS]
        for word in range(4 * sums_bytes // 8):
            sums[word] = starting
    if not record[WRAPS_Y]:
        # Skip the empty rows above the cells, which add nothing to the sums.
        first = max(first, min(top, box_of(record, phase)[1] - radius))

    slot = (first + 2 * radius) % slots
    for y in range(first, end):
        source = _source_row(record, phase, y + radius, zeros + margin - left) + left - margin
        for direction in range(directions):
            line = directions * slot + direction
            lines[line] = ring_at + (line * length + OVERRUN) * size
        if rule_data[STATES_ARE_VALUES]:
            lines[directions * slot] = source
        if directions > rule_data[STATES_ARE_VALUES]:
            above = lines_at + 8 * directions * ((slot if slot else slots) - 1)
            call_kernel(
                rule_data[TOTALS_KERNEL], (source, seen, lines_at + 8 * directions * slot, above)
            )

        for tap in range(tap_count):
            back = slot - rule_data[TAPS + 3 * tap + 1]
            line = directions * (back + slots if back < 0 else back) + rule_data[TAPS + 3 * tap]
            taps[tap] = lines[line] + margin * size + rule_data[TAPS + 3 * tap + 2]
        # The results for rows above the band go to its first row, and are overwritten later.
        row = max(y, top)
        sums_row = y & rule_data[CARRIES_TWO_ROWS]
        arguments = (
            scratch,
            right - left,
            record[CELLS + phase] + row * stride + left,
            record[CELLS + 1 - phase] + row * stride + left,
            record[MAY_LIVE] + row * record[MAY_LIVE_STRIDE] + left,
            sums_at + sums_row * sums_bytes,
            sums_at + (sums_row ^ rule_data[CARRIES_TWO_ROWS]) * sums_bytes,
            2 * sums_bytes,
            -((y + record[PARITY]) & 1),
            rule_data[OUTCOMES],
        )
        call_kernel(rule_data[SUMS_KERNEL], arguments)
        slot = slot + 1 if slot + 1 < slots else 0


@compiled("void")
def find_box(record_at: int, phase: int, left: int, top: int, right: int, bottom: int) -> None:
    """Find the bounding box of the live cells in a separately stepped rectangle, a `Region`.

    The box is stored in the array at `record_at`, which describes the region. A region has two
    buffers, for even and odd generations, and `phase` (0 or 1) says which to scan. Its live cells
    must all lie within `left`, `top`, `right` and `bottom`. Rows are scanned eight cells at a time,
    so the box may be a little too wide.
    """
    record = words_at(record_at)
    start, end = left // 8, (right + 7) // 8
    west, north, east, south = end, 0, start, 0
    for y in range(top, bottom):
        row = words_at(record[CELLS + phase] + y * record[STRIDE])
        first, last = start, end
        while first < end and row[first] == 0:
            first += 1
        if first < end:
            while last > east and row[last - 1] == 0:
                last -= 1
            west, east = min(west, first), max(east, last)
            north, south = north if south else y, y + 1
    at = BOXES + 4 * phase
    record[at], record[at + 1] = 8 * west, north
    record[at + 2], record[at + 3] = min(8 * east, record[WIDTH]), south


@compiled()
def step_regions(
    rule_data_at: int,
    table: int,
    count: int,
    phase: int,
    scratch: int,
    wanted: int,
    most_each: int,
    most_in_all: int,
) -> int:
    """Step `count` separate rectangles of cells together, and return the generations done.

    That is at most `wanted`. Stop early if cells are about to leave their rectangle, if a rectangle
    needs more than `most_each` work in a generation, or when `most_in_all` work has been done. Work
    is measured as the total size, in bytes, of the integers added to make neighbourhood sums.
    `table` is the address of an array with a row that describes each rectangle (`Region.record`).
    """
    cell_cost = words_at(rule_data_at)[CELL_COST]
    spent = 0
    for done in range(wanted):
        work = 0
        for number in range(count):
            record = words_at(table + 8 * RECORD_WORDS * number)
            box = box_of(record, phase)
            if not has_room(record, box):
                return done
            left, top, right, bottom = area_to_step(record, box, box_of(record, 1 - phase))
            own = cell_cost * (right - left + OVERRUN) * (bottom - top + 2 * record[REACH_Y])
            if own > most_each:
                return done
            work += own
        if spent >= most_in_all:
            return done
        spent += work
        for number in range(count):
            at = table + 8 * RECORD_WORDS * number
            record = words_at(at)
            boxes = box_of(record, phase), box_of(record, 1 - phase)
            left, top, right, bottom = area_to_step(record, boxes[0], boxes[1])
            if top < bottom:
                first = top - 2 * record[REACH_Y]
                step_rows(rule_data_at, at, phase, scratch, left, right, top, first, bottom)
                find_box(at, 1 - phase, left, top, right, bottom)
        phase = 1 - phase
    return wanted
