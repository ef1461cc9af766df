"""Takes a busy grid through many generations of a short-range rule, with its cells packed as bits.

Each band of rows is packed with enough rows above and below it that no other band is needed. Those
go stale by a radius each generation, and what is left at the end is the band:

    generation 0   ▒▒▒▒▒▒████████▒▒▒▒▒▒
    generation 1      ▒▒▒████████▒▒▒
    generation 2         ████████
"""

from itertools import pairwise

import numpy as np

from lifescope.engine.algorithms.larger_than_life import compiled, records
from lifescope.engine.algorithms.larger_than_life.patch import Patch
from lifescope.engine.algorithms.larger_than_life.sliced_kernel import STRIP_WORDS, sliced_kernel
from lifescope.engine.algorithms.protocol import Stop
from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import States, Words
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.rules.larger_than_life import LargerThanLife
from lifescope.engine.system.threads import helpers

_LEAST_CELLS = 1 << 15
_LEAST_DEPTH, _MOST_DEPTH = 5, 41  # Fewer generations than the least do not repay the packing.
_BAND_CELLS = 1 << 21
_LEAST_ROWS = 256
_MOST_WIDTH = 1 << 15  # A band of a wider grid would take too long between looks at `stop`.


def step_sliced(
    rule: LargerThanLife, patch: Patch, side: int, wanted: int, cores: int, stop: Stop
) -> int:
    """Says how many generations it did: 0 if stopped, or if this is not the way to step it."""
    width, height = patch.rect.width, patch.rect.height
    is_grid = patch.record[records.IS_WHOLE_GRID]
    if wanted < _LEAST_DEPTH or not (is_grid and 64 <= width <= _MOST_WIDTH):
        return 0
    area = patch.area_to_step(side)
    if 2 * area.width * area.height < max(width * height, _LEAST_CELLS):
        return 0
    most_bands = max(1, height // _LEAST_ROWS)
    threads = min(cores, most_bands, bits.divided_up(8 * width * height, _BAND_CELLS))
    bands = min(most_bands, threads * bits.divided_up(width * height, threads * _BAND_CELLS))
    # Even shares leave no short run at the end.
    share = bits.divided_up(wanted, bits.divided_up(wanted, _MOST_DEPTH))
    depth = min(share, height // (4 * bands * rule.reach))
    # The result goes to the other side, which holds the generations of the other parity.
    depth -= 1 - depth % 2
    if depth < _LEAST_DEPTH:
        return 0
    patch.set_box(1 - side, Rect(0, 0, width, height))
    # The threads share this iterator, so each takes the next band as it becomes free.
    waiting = iter(list(pairwise(height * band // bands for band in range(bands + 1))))
    kernel = sliced_kernel(rule)

    def take_bands() -> bool:
        for top, bottom in waiting:
            if stop():
                return False
            _step_band(kernel.address, patch, side, range(top, bottom), depth, rule.reach)
        return True

    others = [helpers().submit(take_bands) for _ in range(1, threads)]
    try:
        finished = take_bands()
    finally:
        helped = [other.result() for other in others]
    if not (finished and all(helped)):
        return 0
    compiled.find_box(patch.record.ctypes.data, 1 - side, 0, 0, width, height)
    return depth


def _step_band(kernel: int, patch: Patch, side: int, band: range, depth: int, radius: int) -> None:
    width, height = patch.rect.width, patch.rect.height
    wraps = bool(patch.record[records.WRAPS_X])
    # The kernel writes a radius above the first row that it reads.
    rows = range(band.start - (depth + 1) * radius, band.stop + depth * radius)
    cells = _packed(patch.sides[side], rows, height, wraps)
    may_live = _packed(patch.may_live, rows, height, wraps)
    spare = np.zeros_like(cells)
    arrays = cells.ctypes.data, spare.ctypes.data, may_live.ctypes.data
    compiled.step_packed(kernel, *arrays, *cells.shape, width, wraps, radius, depth)
    result = spare[band.start - rows.start :][: len(band), 1:].view(np.uint8)
    target = patch.sides[1 - side][band.start : band.stop]
    # A piece at a time, since fresh memory for the whole band would cost more than unpacking it.
    for piece in bits.pieces(len(band), width // 2):
        target[piece] = np.unpackbits(result[piece], axis=1, count=width, bitorder="little")


def _packed(states: States, rows: range, height: int, wraps: bool) -> Words:
    """Those rows, with a word to spare at either end. A lone row stands for all."""
    words = STRIP_WORDS * bits.divided_up(states.shape[1], 64 * STRIP_WORDS)
    packed = np.zeros((len(rows), 8 * (words + 2)), np.uint8)
    for lap in (-height, 0, height) if wraps else (0,):
        top, bottom = max(rows.start, lap), min(rows.stop, lap + height)
        if top < bottom:
            part = states if len(states) == 1 else states[top - lap : bottom - lap]
            own = np.packbits(part, axis=1, bitorder="little")
            packed[top - rows.start : bottom - rows.start, 8 : 8 + own.shape[1]] = own
    return packed.view(np.uint64)
