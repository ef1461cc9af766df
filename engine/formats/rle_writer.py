"""Writes run-length encoding, which `rle.py` describes.

A large soup has many millions of runs, so no Python runs for any one of them. A batch of rows
becomes two arrays, with a count and a symbol for each token. The tokens' sizes are summed to find
where each ends, and then all the digits and all the symbols are put in their places at once.

    counts    0   3   1   12   1        A count of 0 takes no room, and one of 1 no digit.
    symbols   b   o   $   b    o
    ends      0   2   3   6    7        3o$12bo
"""

from collections.abc import Iterator

import numpy as np

from lifescope.engine.formats import embedded
from lifescope.engine.formats.notes import notes_around_rle
from lifescope.engine.formats.source import USE_MACROCELL
from lifescope.engine.grid.bits import Integers, States
from lifescope.engine.grid.blocks import SIDE, Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.runs import Runs, runs_of
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.system.memory import Budget

_LINE_WIDTH = 70
_MOST_GROWTH = 10  # On opening: four blocks for one, two generations of each, and their records.
_POWERS_OF_TEN = 10 ** np.arange(1, 19)


def write(pattern: PatternData, budget: Budget) -> Iterator[bytes]:
    cells = pattern.cells.blocks(budget, USE_MACROCELL)
    bounds = cells.bounds or Rect(0, 0, 0, 0)
    frame = _frame_for(cells, bounds, budget) if pattern.topology.is_open else bounds
    comments, trailer = notes_around_rle(pattern.notes)
    generation = f" Gen={pattern.generation}" if pattern.generation else ""
    yield f"#CXRLE Pos={frame.x},{frame.y}{generation}\n".encode()
    yield comments
    yield f"x = {frame.width}, y = {frame.height}, rule = {pattern.rule_text}".encode()
    column = 0
    row = 0
    for runs in runs_of(cells, whole_rows=False):
        if frame != bounds:
            runs = runs._replace(x=runs.x + (bounds.x - frame.x), y=runs.y + (bounds.y - frame.y))
        yield b"\n" + _encode(runs, column, row, pattern.rule.states)
        column = int(runs.x[-1] + runs.length[-1])
        row = int(runs.y[-1])
    yield b"!\n" if cells.bounds else b"\n!\n"
    yield embedded.joined(trailer, pattern.rule.definition)


def _frame_for(cells: Blocks, bounds: Rect, budget: Budget) -> Rect:
    """A reader starts its blocks at the frame's corner, and cells cut another way may take more
    blocks. So where memory is short, the frame starts at the corner of a block."""
    if _MOST_GROWTH * cells.nbytes <= budget.limit:
        return bounds
    left = bounds.x - ((bounds.x - cells.x) % SIDE)
    top = bounds.y - ((bounds.y - cells.y) % SIDE)
    return Rect.between(left, top, bounds.right, bounds.bottom)


def _encode(runs: Runs, column: int, row: int, states: int) -> bytes:
    """As lines of text, following on from a run that ended at this column and row."""
    rows_down = np.diff(runs.y, prepend=row)
    row_starts = np.flatnonzero(rows_down)

    # Each run takes two tokens: the gap before it, and itself.
    counts = np.empty(2 * len(rows_down), np.int64)
    counts[0] = runs.x[0] - column
    counts[2::2] = runs.x[1:] - runs.x[:-1] - runs.length[:-1]
    counts[2 * row_starts] = runs.x[row_starts]
    counts[1::2] = runs.length
    symbols = np.empty(len(counts), np.uint8)
    symbols[::2] = ord("b" if states == 2 else ".")
    symbols[1::2] = ord("o") if states == 2 else ord("A") + ((runs.state - 1) % 24)

    # The first run of a row takes a third before those.
    counts = np.insert(counts, 2 * row_starts, rows_down[row_starts])
    symbols = np.insert(symbols, 2 * row_starts, ord("$"))

    high = np.flatnonzero(runs.state > 24)
    prefixed = (2 * high) + 1 + np.searchsorted(row_starts, high, side="right")
    prefixes = ord("p") + ((runs.state[high] - 25) // 24)
    return _spelled(counts, symbols, prefixed, prefixes)


def _spelled(counts: Integers, symbols: States, prefixed: Integers, prefixes: States) -> bytes:
    """The tokens as lines of text. Those numbered in `prefixed` have a letter before the symbol."""
    # Nearly all counts have one digit, so those are handled as bytes and the rest apart.
    capped = np.minimum(counts, 10).astype(np.uint8)
    large = np.flatnonzero(capped == 10)
    extra_digits = np.searchsorted(_POWERS_OF_TEN, counts[large], side="right")
    sizes = (capped > 0).view(np.uint8) + (capped > 1)
    sizes[large] += extra_digits.astype(np.uint8)
    sizes[prefixed] += 1
    ends = np.cumsum(sizes, dtype=np.int64)

    # Tokens with no digit, or no cells at all, write to a spare last byte.
    text = np.empty(ends[-1] + 1, np.uint8)
    last_digits = ends - 2
    last_digits[prefixed] -= 1
    text[np.where(capped > 1, last_digits, -1)] = capped + np.uint8(ord("0"))
    for place in range(extra_digits.max(initial=-1) + 1):
        chosen = large[extra_digits >= place]
        text[last_digits[chosen] - place] = ord("0") + ((counts[chosen] // 10**place) % 10)
    text[np.where(capped > 0, ends - 1, -1)] = symbols
    text[ends[prefixed] - 2] = prefixes

    # A line ends with the first token to reach a multiple of `width`.
    width = _LINE_WIDTH - int(sizes.max())
    breaks = ends[np.searchsorted(ends, np.arange(width, ends[-1], width))]
    return np.insert(text[:-1], breaks[breaks < ends[-1]], ord("\n")).tobytes()
