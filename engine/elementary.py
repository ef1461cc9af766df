"""Wolfram's 256 one-dimensional rules.

A row is one Python integer with a bit for each cell, so a generation is a few operations on it.
"""

# Without this, `help` would spell `ArrayLike` out over several lines.
from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from lifescope.engine.grid import arrays
from lifescope.engine.grid.bits import States, divided_up
from lifescope.engine.system.errors import OptionError, describe_count, quoted
from lifescope.engine.system.memory import Budget
from lifescope.engine.system.numbers import whole_number


def elementary(
    rule: int,
    row: ArrayLike,
    generations: int,
    edges: str = "wrap",
    *,
    memory: int | str | None = None,
) -> States:
    """Run one of Wolfram's one-dimensional rules, and return every generation.

    Parameters
    ----------
    rule : int
        The rule's number, from 0 to 255.
    row : array_like
        The first generation, as a 1-D array of 0 and 1.
    generations : int
        How many generations to run.
    edges : {"wrap", "dead"}, default "wrap"
        Whether the ends of the row are joined, or have dead cells beyond them.
    memory : int or str, optional
        The most that the result may take, in bytes or like "500MB".

    Returns
    -------
    ndarray of uint8
        The generations, of shape (generations + 1, width), starting with `row`.

    Examples
    --------
    >>> import lifescope as ls
    >>> ls.elementary(30, [0, 0, 1, 0, 0], 2).tolist()
    [[0, 0, 1, 0, 0], [0, 1, 1, 1, 0], [1, 1, 0, 0, 1]]
    """
    number = whole_number(rule, "the rule", least=0)
    if number > 255:
        raise OptionError(
            f"an elementary rule must be a number from 0 to 255, not {describe_count(number)}"
        )
    if not isinstance(edges, str) or edges not in ("wrap", "dead"):
        raise OptionError(f'the edges must be "wrap" or "dead", not {quoted(edges)}')
    count = whole_number(generations, "the number of generations", least=0) + 1
    first = _row_of(row)
    width = len(first)
    Budget.of(memory).check(count * width, f"an array of {describe_count(count)} rows")

    rows = np.empty((count, width), np.uint8)
    cells = int.from_bytes(np.packbits(first, bitorder="little").tobytes(), "little")
    for generation in range(count):
        packed = np.frombuffer(cells.to_bytes(divided_up(width, 8), "little"), np.uint8)
        rows[generation] = np.unpackbits(packed, count=width, bitorder="little")
        cells = _next_row(number, cells, width, wraps=edges == "wrap")
    return rows


def _row_of(row: ArrayLike) -> States:
    states = arrays.white_as_alive(arrays.to_states(row), rule_states=2)
    if states.ndim != 1 or not states.size:
        raise OptionError(f"the row must be a 1-D array of cells, but its shape is {states.shape}")
    if states.max() > 1:
        raise OptionError(f"the row holds {states.max()}, but a cell is 0 or 1")
    return states


def _next_row(number: int, cells: int, width: int, wraps: bool) -> int:
    """Return the generation after `cells`, a row of bits, under Wolfram's rule `number`.

    Bit n of the rule's number is a cell's next state if its left neighbour, itself and its right
    neighbour spell n in binary.
    """
    whole_row = (1 << width) - 1
    left = (cells << 1) & whole_row
    right = cells >> 1
    if wraps:
        left |= cells >> (width - 1)
        right |= (cells & 1) << (width - 1)
    # Start with all eight outcomes. Each of the three inputs then selects one of every pair.
    outcomes = [whole_row if (number >> place) & 1 else 0 for place in range(8)]
    for selector in (right, cells, left):
        pairs = zip(outcomes[::2], outcomes[1::2], strict=True)
        outcomes = [if_clear ^ ((if_clear ^ if_set) & selector) for if_clear, if_set in pairs]
    return outcomes[0]
