"""Converts cells for a rule with fewer states, and reduces a History rule to its live cells."""

from dataclasses import replace

import numpy as np

from lifescope.engine.grid import algebra, bits
from lifescope.engine.grid.bits import Words
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.cells import Cells
from lifescope.engine.rules.extended import WALL, Extended, History, Super
from lifescope.engine.rules.rule import Rule


def without_marks(cells: Cells, old: Rule, new: Rule) -> Cells:
    """Convert the cells of a History or Super pattern for a new rule with fewer states.

    Odd states, which are alive, become 1, and even states become 0. The exception is a change from
    Super to History, which keeps states 0 to 6 and converts only the higher ones.

    Return the cells unchanged if `old` is neither History nor Super, or if `new` has at least as
    many states as `old`.
    """
    if not isinstance(old, History | Super) or new.states >= old.states:
        return cells
    first_lost = new.states if isinstance(new, History) else 2

    def convert(planes: Words, _: Words) -> Words:
        kept = planes & ~_at_least(planes, first_lost)
        kept[0] = planes[0]
        return bits.with_planes(kept, new.state_bits)

    return algebra.combine(cells, Blocks.empty(), convert)


def without_invalid_states(cells: Cells, rule: Rule) -> Cells:
    """Return the cells with every state that the rule lacks cleared to 0."""
    if cells.planes == 1 or cells.highest_state() < rule.states:
        return cells

    def convert(planes: Words, _: Words) -> Words:
        return bits.with_planes(planes & ~_at_least(planes, rule.states), rule.state_bits)

    return algebra.combine(cells, Blocks.empty(), convert)


def live_rule(rule: Rule) -> Rule:
    """Return the two-state rule on which a History, Super or Investigator rule is based.

    Any other rule is returned unchanged.
    """
    if not isinstance(rule, Extended):
        return rule
    # With B0, these rules step the stored cells, whose background stays dead.
    return replace(rule.base, outcomes=rule.base.stored_table.tobytes())


def live_cells(cells: Cells, rule: Rule) -> Cells:
    """Return the live cells (odd states) of a History, Super or Investigator pattern, as state 1.

    The two-state rule from `live_rule` can run the result. If `rule` is of any other family, the
    cells are returned unchanged.
    """
    if not isinstance(rule, Extended):
        return cells
    return algebra.combine(cells, Blocks.empty(), lambda planes, _: planes[:1])


def walls(cells: Cells, rule: Rule) -> Cells:
    """Return the wall cells (state 6) of a pattern under a History or Super rule.

    Stepping never adds or removes a wall. Under any other rule the result is empty.
    """
    if not isinstance(rule, History | Super):
        return Blocks.empty()
    return algebra.combine(cells, Blocks.empty(), _walls)


def _walls(planes: Words, _: Words) -> Words:
    return (_at_least(planes, WALL) & ~_at_least(planes, WALL + 1))[None]


def _at_least(planes: Words, state: int) -> Words:
    """Return a bit mask of the cells whose state is at least `state`.

    `planes[n]` holds bit n of every cell's state.
    """
    found: Words = ~np.zeros_like(planes[0])
    for place, plane in enumerate(bits.with_planes(planes, max(len(planes), state.bit_length()))):
        found = found & plane if (state >> place) & 1 else found | plane
    return found
