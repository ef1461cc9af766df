"""What becomes of cells when their rule gives way to one with fewer states."""

from dataclasses import replace

import numpy as np

from lifescope.engine.grid import algebra, bits
from lifescope.engine.grid.bits import Words
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.cells import Cells
from lifescope.engine.rules.extended import WALL, Extended, History, Super
from lifescope.engine.rules.rule import Rule


def without_marks(cells: Cells, old: Rule, new: Rule) -> Cells:
    """History and Super become their live cells, which are the odd states. History keeps the
    states that it shares with Super."""
    if not isinstance(old, History | Super) or new.states >= old.states:
        return cells
    first_lost = new.states if isinstance(new, History) else 2

    def convert(planes: Words, _: Words) -> Words:
        kept = planes & ~_at_least(planes, first_lost)
        kept[0] = planes[0]
        return bits.with_planes(kept, new.state_bits)

    return algebra.combine(cells, Blocks.empty(), convert)


def without_invalid_states(cells: Cells, rule: Rule) -> Cells:
    """Clears the cells in states that the rule lacks."""
    if cells.planes == 1 or cells.highest_state() < rule.states:
        return cells

    def convert(planes: Words, _: Words) -> Words:
        return bits.with_planes(planes & ~_at_least(planes, rule.states), rule.state_bits)

    return algebra.combine(cells, Blocks.empty(), convert)


def live_rule(rule: Rule) -> Rule:
    """Return the two-state rule under a History, Super or Investigator rule, or else the rule."""
    if not isinstance(rule, Extended):
        return rule
    # With B0, these rules step the stored cells, whose background stays dead.
    return replace(rule.base, outcomes=rule.base.stored_table.tobytes())


def live_cells(cells: Cells, rule: Rule) -> Cells:
    """Return the live cells alone, as `live_rule` has them."""
    if not isinstance(rule, Extended):
        return cells
    return algebra.combine(cells, Blocks.empty(), lambda planes, _: planes[:1])


def walls(cells: Cells, rule: Rule) -> Cells:
    """Return the walls of a History or Super pattern. No step adds or removes one."""
    if not isinstance(rule, History | Super):
        return Blocks.empty()
    return algebra.combine(cells, Blocks.empty(), _walls)


def _walls(planes: Words, _: Words) -> Words:
    return (_at_least(planes, WALL) & ~_at_least(planes, WALL + 1))[None]


def _at_least(planes: Words, state: int) -> Words:
    """The cells in that state or a higher one, compared from the lowest bit up."""
    found: Words = ~np.zeros_like(planes[0])
    for place, plane in enumerate(bits.with_planes(planes, max(len(planes), state.bit_length()))):
        found = found & plane if (state >> place) & 1 else found | plane
    return found
