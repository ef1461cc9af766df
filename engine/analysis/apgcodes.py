"""Finds the canonical apgcode of an object, for the census, the search and `identify` alike.

An apgcode such as `xq4_153` is a prefix, which gives the kind of object, and a *spelling* of its
cells. Every phase is spelled in every orientation in which the rule acts the same. The shortest
spelling wins, and of equally short ones the first in ASCII order.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from lifescope.engine.formats import apgcode
from lifescope.engine.grid import orientations
from lifescope.engine.grid.bits import Integers, States
from lifescope.engine.grid.orientations import Symmetry
from lifescope.engine.rules import Rule
from lifescope.engine.rules.larger_than_life import LargerThanLife
from lifescope.engine.rules.neighbourhoods import ALL, SQUARES, bit_at

_LARGEST_CACHED_AREA = 1024


def canonical_spelling(phases: Iterable[States], symmetries: Sequence[Symmetry]) -> str:
    """Return the part of an object's apgcode that follows the underscore.

    `phases` holds the object's cells in each generation, each cropped to its bounds.
    """
    images = (symmetry.map_array(phase) for phase in phases for symmetry in symmetries)
    return min(map(_spelling, images), key=lambda text: (len(text), text))


def prefix(period: int, moves: bool, population: int) -> str:
    """Return an apgcode's kind and number, such as the `s4` of the block's code `xs4_33`."""
    return f"q{period}" if moves else f"p{period}" if period > 1 else f"s{population}"


def _spelling(image: States) -> str:
    if image.size > _LARGEST_CACHED_AREA:
        return apgcode.encode(image)
    return _cached_spelling(image.tobytes(), len(image))


@lru_cache(maxsize=4096)
def _cached_spelling(cells: bytes, rows: int) -> str:
    """Return the apgcode text, without a prefix, of one small array of cells as it is oriented.

    It is cached because each copy of an object leads to the same set of phases and orientations.
    """
    return apgcode.encode(np.frombuffer(cells, np.uint8).reshape(rows, -1))


def clear_spelling_cache() -> None:
    _cached_spelling.cache_clear()


@lru_cache(maxsize=64)
def symmetries_of(rule: Rule) -> tuple[Symmetry, ...]:
    """Return the rotations and reflections that leave a two-state rule unchanged.

    They are chosen from the 8 of a square grid, or the 12 of a hexagonal one.
    """
    candidates = orientations.OF_HEXAGONS if rule.is_hexagonal else orientations.OF_SQUARES
    if isinstance(rule, LargerThanLife):
        return tuple(one for one in candidates if _keeps_weights(one, rule))
    # A rule with B0 has one table for even generations and one for odd generations.
    tables = np.array([rule.circuit.apply(SQUARES, is_odd)[0] for is_odd in (False, True)])
    return tuple(one for one in candidates if np.array_equal(tables[:, _images(one)], tables))


def _keeps_weights(symmetry: Symmetry, rule: LargerThanLife) -> bool:
    """Return whether a rotation or reflection maps a rule's neighbourhood onto itself.

    Each neighbour must land on one that has the same weight in the rule's count of live cells.
    """
    shape = rule.neighbourhood
    rows, columns = shape.weights.nonzero()
    x, y = symmetry.map(columns - shape.reach, rows - shape.radius)
    if (abs(x) > shape.reach).any() or (abs(y) > shape.radius).any():
        return False
    moved = shape.weights[y + shape.radius, x + shape.reach]
    return np.array_equal(moved, shape.weights[rows, columns])


def _images(symmetry: Symmetry) -> Integers:
    """Return what a rotation or reflection makes of each 3×3 neighbourhood, as 9-bit numbers."""
    # The two corners that are no neighbours of a hexagon may be mapped out of the 3×3 square.
    images = np.zeros_like(ALL)
    for row, column in np.ndindex(3, 3):
        x, y = symmetry.map(column - 1, row - 1)
        if max(abs(x), abs(y)) <= 1:
            images += SQUARES[row, column] * bit_at(x, y)
    return images
