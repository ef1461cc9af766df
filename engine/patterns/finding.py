"""Finds and replaces the copies of one pattern in another, in every orientation and phase.

A *variant* is the wanted pattern, advanced and then turned. Each variant of a new shape is looked
for by `matching.py`. A replacement is advanced and turned in the same way as the variant that fits.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lifescope.engine.analysis.identify import identify
from lifescope.engine.grid.bits import Integers
from lifescope.engine.grid.orientations import Symmetry
from lifescope.engine.patterns import storage
from lifescope.engine.patterns.matching import CellIndex
from lifescope.engine.patterns.pattern import Pattern, check_same_rule, data_of, pattern_of, turned
from lifescope.engine.patterns.symmetry import symmetries_of
from lifescope.engine.system.errors import OptionError, describe_value
from lifescope.engine.system.memory import Budget

_LONGEST_PERIOD = 4096


@dataclass(frozen=True)
class _Copies:
    """The matches that a search found for one phase and orientation of the wanted pattern.

    Each match is a copy of `variant`: the wanted pattern, advanced by `phase` generations and then
    rotated or reflected by `turn`.
    """

    phase: int
    turn: Symmetry
    variant: Pattern
    template: CellIndex
    corners: Integers
    """The top left corner of each match for a wanted pattern, as a row of x and y.

    They are relative to the top left corner of the pattern that was searched.
    """


def find(pattern: Pattern, wanted: object) -> list[Pattern]:
    """Return each copy of `wanted` in `pattern` that no other cell touches, from the top down."""
    wanted = _read_wanted(wanted, pattern)
    if not pattern:
        return []
    index = CellIndex(pattern._cells, pattern._rule)
    found = list(_search(index, wanted))
    patterns = []
    for y, x, number, _ in _in_reading_order(found):
        template = found[number].template
        dx, dy = index.left + x - template.left, index.top + y - template.top
        patterns.append(found[number].variant.shift(dx, dy))
    return patterns


def replace(pattern: Pattern, old: object, new: object) -> Pattern:
    """Return `pattern` with `new` in the place of each copy of `old` that no other cell touches."""
    old, new = _read_wanted(old, pattern), _read(new, pattern)
    if not pattern:
        return pattern
    index = CellIndex(pattern._cells, pattern._rule)
    found = list(_search(index, old))
    added = []
    for copies, corners in zip(found, _unshared_corners(index, found), strict=True):
        dx, dy = index.left - copies.template.left, index.top - copies.template.top
        pattern -= _repeated(copies.variant, corners, dx, dy)
        added.append(_repeated(turned(new.advance(copies.phase), copies.turn), corners, dx, dy))
    # Adding comes last, so that removing one copy cannot erase part of another's replacement.
    return sum(added, pattern)


def _read(given: object, pattern: Pattern) -> Pattern:
    """Convert an argument of `Pattern.find` or `Pattern.replace` to a `Pattern`.

    The result has the rule of `pattern`, which is the pattern to be searched.
    """
    if isinstance(given, str | os.PathLike):
        return Pattern(given, pattern._rule)
    if not isinstance(given, Pattern):
        raise OptionError(
            f"find and replace take a Pattern, a name, a file or text, not {describe_value(given)}",
            "make a pattern with ls.Pattern or ls.Pattern.from_cells",
        )
    check_same_rule(pattern, given)
    return given


def _read_wanted(given: object, pattern: Pattern) -> Pattern:
    if not (wanted := _read(given, pattern)):
        raise OptionError("the pattern to look for is empty", "give one with at least one cell")
    return wanted


def _search(index: CellIndex, wanted: Pattern) -> Iterator[_Copies]:
    """Search a pattern for every phase and orientation of `wanted`, and yield the matches of each.

    A phase and orientation is skipped if it has no matches, or has the shape of an earlier one. All
    phases of one orientation come before the next orientation. So a glider is never taken as a
    mirror image, and what `replace` puts in its place is always on the same side of its path.
    """
    phases = [wanted]
    for _ in range(_phase_count(wanted) - 1):
        phases.append(phases[-1].advance(1))
    seen = set()
    for turn in symmetries_of(wanted._rule):
        for phase, advanced in enumerate(phases):
            variant = turned(advanced, turn)
            template = CellIndex(variant._cells, variant._rule)
            if (digest := template.shape_digest()) not in seen:
                seen.add(digest)
                if len(corners := index.places_of(template)):
                    yield _Copies(phase, turn, variant, template, corners)


@lru_cache(maxsize=64)
def _phase_count(pattern: Pattern) -> int:
    """Return the period of an oscillator, spaceship, gun or puffer, and 1 for any other pattern."""
    if pattern.advance(1) == pattern:
        return 1
    identity = identify(data_of(pattern), Budget.of(), _LONGEST_PERIOD)
    # A pattern that settles only later is not a phase of what it becomes.
    return 1 if identity.settles_at else identity.period or 1


def _in_reading_order(found: list[_Copies]) -> list[tuple[int, int, int, int]]:
    """Sort the matches that a search for a pattern found, from the top down and left to right.

    Each result is `(y, x, i, j)`, for the match whose top left corner is `found[i].corners[j]`.
    """
    return sorted(
        (y, x, number, row)
        for number, copies in enumerate(found)
        for row, (x, y) in enumerate(copies.corners.tolist())
    )


def _unshared_corners(index: CellIndex, found: list[_Copies]) -> list[Integers]:
    """Choose, from the matches of a pattern search, a set in which no two share a cell.

    Earlier matches in reading order win. Return the top left corners of the chosen ones, as an
    array for each item of `found`.
    """
    members = [
        index.indices_of(one.corners[:, :1] + one.template.x, one.corners[:, 1:] + one.template.y)
        for one in found
    ]
    is_taken = np.zeros(len(index.x), bool)
    kept: list[list[int]] = [[] for _ in found]
    for _, _, number, row in _in_reading_order(found):
        if not is_taken[cells := members[number][row]].any():
            is_taken[cells] = True
            kept[number].append(row)
    return [copies.corners[rows] for copies, rows in zip(found, kept, strict=True)]


def _repeated(pattern: Pattern, moves: Integers, dx: int, dy: int) -> Pattern:
    """Return the union of copies of `pattern`, one for each row (x, y) of `moves`.

    Each copy is shifted by (x + dx, y + dy).
    """
    if pattern.bounds is None:
        return pattern
    needed = 96 * pattern.population * len(moves)
    Budget.of().check(needed, "replacing every copy", storage.TAKE_A_PART)
    x, y, states = storage.coordinates(pattern._cells)
    x, y = (moves[:, :1] + x).ravel(), (moves[:, 1:] + y).ravel()
    left, top = pattern.bounds.x + dx, pattern.bounds.y + dy
    cells = storage.from_coordinates(x, y, np.tile(states, len(moves)), left, top)
    return pattern_of(cells, pattern._rule)
