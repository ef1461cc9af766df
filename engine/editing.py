"""Edits. Each works out its change, the XOR of before and after, for `Automaton.apply`."""

import secrets

from lifescope.engine.algorithms.dense import Board
from lifescope.engine.automaton import Automaton
from lifescope.engine.grid import algebra
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.soup import Soup
from lifescope.engine.rules import LIFE
from lifescope.engine.system.errors import OptionError

SELECT_LESS = "select less, or save as .mc"


def add(automaton: Automaton, cells: Blocks) -> None:
    """Lays the cells that are not 0 over the world's. Those beyond its grid are left out."""
    if (state := cells.highest_state()) >= automaton.rule.states:
        raise OptionError(
            f"there are cells in state {state}, but this rule's last is {automaton.rule.states - 1}"
        )
    if cells.bounds:
        old = automaton.cells_in(cells.bounds)
        automaton.apply(algebra.xor(old, algebra.overlaid(old, cells)))


def erase(automaton: Automaton, where: Blocks) -> None:
    if where.bounds:
        old = automaton.cells_in(where.bounds)
        automaton.apply(algebra.xor(old, algebra.erased(old, where)))


def clear(automaton: Automaton, rect: Rect) -> None:
    automaton.apply(automaton.cells_in(rect))


def clear_outside(automaton: Automaton, rect: Rect) -> None:
    automaton.apply(algebra.xor(automaton.snapshot().cells, automaton.cells_in(rect)))


def fill_at_random(automaton: Automaton, rect: Rect, density: float) -> None:
    Board.check_fits(rect.width, rect.height, LIFE, automaton.budget, "select less")
    soup = Soup(rect.width, rect.height, density, secrets.randbits(64)).cells()
    automaton.apply(
        algebra.xor(automaton.cells_in(rect), soup.moved(rect.x - soup.x, rect.y - soup.y))
    )
