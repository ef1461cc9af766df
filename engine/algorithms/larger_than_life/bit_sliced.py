"""A faster way to step a busy two-state Larger than Life grid if the neighbourhood is small.

The cells are packed as bits, and the sums of their live neighbours are *bit-sliced*. Each binary
digit of a sum is a bit plane with 64 cells to a word, and numbers are added by logic gates, as in
hardware. Going down a strip one vector wide, the kernel sums each row once for each distinct row of
the neighbourhood, and keeps those sums while the row is in reach:

    row y - 2    sums, from four rows ago ─┐
      ...                                  ├─► row y of the next generation
    row y + 2    loaded and summed now   ──┘

Packing and unpacking pay only over several generations. So each band of rows is packed with enough
extra rows (▒) that no other band is needed. If the neighbourhood's radius is r, each generation
loses r rows from either end, until only the band (█) is left:

    generation 0   ▒▒▒▒▒▒████████▒▒▒▒▒▒
    generation 1      ▒▒▒████████▒▒▒
    generation 2         ████████
"""

from functools import lru_cache
from itertools import pairwise, zip_longest
from typing import Any

import numpy as np

from lifescope.engine.algorithms.larger_than_life.compiled import find_box
from lifescope.engine.algorithms.larger_than_life.region import IS_WHOLE_GRID, WRAPS_X, Region
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.codegen.functions import compiled
from lifescope.engine.codegen.intrinsics import call_kernel, words_at
from lifescope.engine.codegen.llvm import WORD, Kernel, KernelBuilder, Vector
from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import States, Words
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.rules.circuit import Circuit, cell
from lifescope.engine.rules.larger_than_life import LargerThanLife
from lifescope.engine.rules.synthesis import synthesise_from_number
from lifescope.engine.system.threads import share_bands

Number = list[Vector]
"""A small integer for each of many cells, as a `Vector` for each binary digit, lowest first."""

STRIP_WORDS = 2  # With wider vectors, the sums would not stay in registers.

_MOST_RADIUS = 3
_LEAST_CELLS = 1 << 15
_LEAST_DEPTH, _MOST_DEPTH = 5, 41  # Generations in a slice. Fewer do not repay the packing.
_BAND_CELLS = 1 << 21
_LEAST_ROWS = 256
_MOST_WIDTH = 1 << 15  # A band of a wider grid would take too long between checks of `stop`.


def can_be_bit_sliced(rule: LargerThanLife) -> bool:
    """Return whether storing each cell as a bit, not a byte, works for this rule and is faster."""
    shape = rule.neighbourhood
    return (
        shape.radius <= _MOST_RADIUS
        and rule.values == (0, 1)
        and not shape.is_triangular
        and set(shape.weights.flat) in ({0, 1}, {1})
    )


def _add_numbers(numbers: list[Number], most: int) -> Number:
    """Generate the logic gates that add up `numbers`, and return their total.

    The total gets only as many binary digits as `most` has; any higher carry is dropped. Each
    number is a list of bit vectors, one for each binary digit. Each full adder takes three bits of
    one digit, and leaves their sum in that digit and a carry in the next one up.
    """
    by_digit = [[bit for bit in addends if bit] for addends in zip_longest(*numbers)]
    by_digit += [[] for _ in range(len(by_digit), most.bit_length() + 1)]
    for digit, addends in enumerate(by_digit[: most.bit_length()]):
        while len(addends) > 2:
            first, second, third = addends.pop(0), addends.pop(0), addends.pop(0)
            differ = first ^ second
            addends.append(differ ^ third)
            by_digit[digit + 1].append((differ & third) | (~differ & first))
        if len(addends) == 2:
            by_digit[digit + 1].append(addends[0] & addends[1])
            addends[:] = [addends[0] ^ addends[1]]
    return [addends[0] for addends in by_digit[: most.bit_length()]]


def _next_state_circuit(rule: LargerThanLife) -> Circuit:
    """Return the logic circuit that gives a cell's next state under a two-state rule.

    Its first input is the cell, and the rest are the binary digits of the neighbourhood's sum.
    """
    planes = [cell(plane, 0).at(0) for plane in range(1 + rule.sums[-1].bit_length())]
    outcomes = [bool(flags & flag) for flags in rule.outcomes() for flag in (1, 2)]
    return Circuit([synthesise_from_number(planes, outcomes)])


@lru_cache(maxsize=64)
def bit_sliced_kernel(rule: LargerThanLife) -> Kernel:
    """Compile a kernel that steps rows of cells, packed 64 to a word, by one generation.

    It is called as `kernel(source, target, may_live, stride, rows, words)`. The first three are the
    addresses of the old cells, the new cells, and a mask that is ANDed with the new cells. In each,
    rows start `stride` words apart.

    The kernel reads `rows` rows of `words` words, and one word beyond each end of a row. If the
    neighbourhood has radius r, then reading row y lets it write row y - r. So the first 2r rows
    that it writes are wrong, since they depend on rows that it has not read.
    """
    radius, weights = rule.neighbourhood.radius, rule.neighbourhood.weights
    # A line is one row of the neighbourhood, as the offsets dx of its cells.
    lines = [tuple((np.flatnonzero(line) - radius).tolist()) for line in weights]
    # Each distinct line's sums are kept from the bottom row up to the highest that has that line.
    kept_rows = {line: 2 * radius - lines.index(line) for line in lines if line}
    # Where all lines are alike, the total is kept too: it gains the new row and loses the oldest.
    is_running = radius > 1 and len(set(lines)) == 1
    if is_running:
        kept_rows[lines[0]] += 1
    total_bits = rule.sums[-1].bit_length() * is_running
    decision = _next_state_circuit(rule)
    function = KernelBuilder(6)
    builder = function.builder
    source, target, may_live, stride, rows, words = function.arguments
    nothing = function.constant([0] * STRIP_WORDS)

    def load(address: Any, words: Any = 0, times: int = 1) -> Vector:
        return function.load(function.offset(address, words, times), STRIP_WORDS)

    def step_row(rows_left: Any, row: Any, *kept: Any) -> tuple[Any, list[Any]]:
        west, centre, east = (load(row, dx) for dx in (-1, 0, 1))
        cells = {0: centre}
        for dx in range(1, radius + 1):
            cells[-dx] = (centre << dx) | (west >> (64 - dx))
            cells[dx] = (centre >> dx) | (east << (64 - dx))
        earlier = (Vector(builder, value) for value in kept)
        # `sums[line][n]` is that line's sum in the row that is n above this one.
        sums = {
            line: [
                _add_numbers([[cells[dx]] for dx in line], len(line)),
                *([next(earlier) for _ in range(len(line).bit_length())] for _ in range(count)),
            ]
            for line, count in kept_rows.items()
        }
        if is_running:
            new, *_, oldest = sums[lines[0]]
            # Adding to the complement subtracts.
            rest = [
                ~bit for bit in _add_numbers([[~bit for bit in earlier], oldest], rule.sums[-1])
            ]
            parts = [rest, new]
        else:
            parts = [sums[line][2 * radius - dy] for dy, line in enumerate(lines) if line]
        total = _add_numbers(parts, rule.sums[-1])

        middle = function.offset(row, stride, -radius)
        offset = builder.sub(middle, source)
        inputs = [load(middle), *total]
        shared = decision.along_row(lambda plane, _: inputs[plane], nothing)
        (lives,) = decision.across_rows(lambda index, _: shared[index], nothing)
        function.store(builder.add(target, offset), lives & load(builder.add(may_live, offset)))
        rows_left = builder.sub(rows_left, WORD(1))
        keep = [bit.value for numbers in sums.values() for number in numbers[:-1] for bit in number]
        keep += [bit.value for bit in total[:total_bits]]
        again = builder.icmp_signed(">", rows_left, WORD(0))
        return again, [rows_left, function.offset(row, stride), *keep]

    def step_strip(word: Any) -> tuple[Any, list[Any]]:
        kept = sum(count * len(line).bit_length() for line, count in kept_rows.items())
        start = [rows, function.offset(source, word), *[nothing.value] * (kept + total_bits)]
        # Unrolled once for each row in reach, the loop never moves a sum to another register.
        function.loop(start, step_row, 2 * radius + 1 if radius <= 2 else 1)
        word = builder.add(word, WORD(STRIP_WORDS))
        return builder.icmp_signed("<", word, words), [word]

    function.loop([WORD(0)], step_strip)
    return Kernel(function)


def step_bit_sliced(
    rule: LargerThanLife, region: Region, phase: int, wanted: int, cores: int, stop: Stop
) -> int:
    """Step a rectangle of cells, packed as bits, and return how many generations were done.

    That is at most `wanted`. Return 0 if the callback `stop` interrupted the work, or if packing
    would not save time. Packing saves time only if the rectangle is a whole grid of a suitable
    size, at least half of its cells need stepping, and several generations are wanted.
    """
    width, height = region.rect.width, region.rect.height
    is_grid = region.record[IS_WHOLE_GRID]
    if wanted < _LEAST_DEPTH or not (is_grid and 64 <= width <= _MOST_WIDTH):
        return 0
    area = region.area_to_step(phase)
    if 2 * area.width * area.height < max(width * height, _LEAST_CELLS):
        return 0
    most_bands = max(1, height // _LEAST_ROWS)
    threads = min(cores, most_bands, bits.divided_up(8 * width * height, _BAND_CELLS))
    bands = min(most_bands, threads * bits.divided_up(width * height, threads * _BAND_CELLS))
    # Divide the generations into equal slices, so that no short one is left at the end.
    share = bits.divided_up(wanted, bits.divided_up(wanted, _MOST_DEPTH))
    depth = min(share, height // (4 * bands * rule.reach))
    # The result goes to the region's other array, so the number of generations must be odd.
    depth -= 1 - depth % 2
    if depth < _LEAST_DEPTH:
        return 0
    region.set_box(1 - phase, Rect(0, 0, width, height))
    cuts = [height * band // bands for band in range(bands + 1)]
    kernel = bit_sliced_kernel(rule)

    def step_band(_thread: int, band: range) -> None:
        _step_band(kernel.address, region, phase, band, depth, rule.reach)

    if not share_bands(step_band, [range(*rows) for rows in pairwise(cuts)], threads, stop):
        return 0
    find_box(region.record.ctypes.data, 1 - phase, 0, 0, width, height)
    return depth


@compiled("void")
def _step_packed(
    kernel: int,
    cells: int,
    spare: int,
    may_live: int,
    rows: int,
    stride: int,
    width: int,
    wraps: int,
    radius: int,
    depth: int,
) -> None:
    """Step rows of cells that are packed 64 to a word, by `depth` generations.

    `cells` and `spare` are the addresses of two buffers. The first step reads `cells` and writes
    `spare`, and they swap roles after each step.
    """
    whole, rest = width // 64, width % 64
    for done in range(depth):
        top, bottom = (done + 1) * radius, rows - done * radius
        for y in range(top, bottom if wraps else top):
            # Each end of the row is continued with the cells of the other.
            row = words_at(cells + 8 * (y * stride + 1))
            if rest:
                low = (1 << rest) - 1
                last = row[whole] & low
                row[-1] = (last << (64 - rest)) | ((row[whole - 1] >> rest) & ~(-1 << (64 - rest)))
                row[whole], row[whole + 1] = last | (row[0] << rest), (row[0] >> (64 - rest)) & low
            else:
                row[-1], row[whole] = row[whole - 1], row[0]
        first = 8 * (top * stride + 1)
        arrays = cells + first, spare + first, may_live + first
        call_kernel(kernel, (*arrays, stride, bottom - top, stride - 2))
        cells, spare = spare, cells


def _step_band(
    kernel: int, region: Region, phase: int, band: range, depth: int, radius: int
) -> None:
    """Pack some rows of a rectangle of cells as bits, step them `depth` times, and unpack them.

    The rectangle, `region`, has two arrays of cells. The rows are read from `region.phases[phase]`
    and written to the other array, so `depth` must be odd.
    """
    width, height = region.rect.width, region.rect.height
    wraps = bool(region.record[WRAPS_X])
    # The kernel writes a radius above the first row that it reads.
    rows = range(band.start - (depth + 1) * radius, band.stop + depth * radius)
    cells = _packed(region.phases[phase], rows, height, wraps)
    may_live = _packed(region.may_live, rows, height, wraps)
    spare = np.zeros_like(cells)
    arrays = cells.ctypes.data, spare.ctypes.data, may_live.ctypes.data
    _step_packed(kernel, *arrays, *cells.shape, width, wraps, radius, depth)
    result = spare[band.start - rows.start :][: len(band), 1:].view(np.uint8)
    target = region.phases[1 - phase][band.start : band.stop]
    # Unpack a few rows at a time, since fresh memory for them all would cost more than unpacking.
    for piece in bits.pieces(len(band), width // 2):
        target[piece] = np.unpackbits(result[piece], axis=1, count=width, bitorder="little")


def _packed(states: States, rows: range, height: int, wraps: bool) -> Words:
    """Return the range `rows` of the two-state grid `states`, packed 64 cells to a 64-bit word.

    Each row gets a spare word at either end. Rows beyond the grid wrap round if `wraps`, and are
    otherwise empty. If `states` has only one row, it is used for every row of the grid.
    """
    words = STRIP_WORDS * bits.divided_up(states.shape[1], 64 * STRIP_WORDS)
    packed = np.zeros((len(rows), 8 * (words + 2)), np.uint8)
    for lap in (-height, 0, height) if wraps else (0,):
        top, bottom = max(rows.start, lap), min(rows.stop, lap + height)
        if top < bottom:
            part = states if len(states) == 1 else states[top - lap : bottom - lap]
            own = np.packbits(part, axis=1, bitorder="little")
            packed[top - rows.start : bottom - rows.start, 8 : 8 + own.shape[1]] = own
    return packed.view(np.uint64)
