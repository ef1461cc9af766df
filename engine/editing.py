"""Edits. Each works out its change, the XOR of before and after, for `World.apply`."""

import secrets

from lifescope.engine.cells import algebra
from lifescope.engine.cells.blocks import Blocks
from lifescope.engine.cells.quadtree import Cells
from lifescope.engine.cells.soup import Soup
from lifescope.engine.errors import OptionError
from lifescope.engine.rules import parse_rule
from lifescope.engine.space.geometry import Rect
from lifescope.engine.universes.board import Board
from lifescope.engine.world import World

SELECT_LESS = "select less, or save as .mc"


def add(world: World, cells: Blocks) -> None:
    """Lays the cells that are not 0 over the world's. Those beyond its grid are left out."""
    if (state := cells.highest_state()) >= world.states:
        raise OptionError(
            f"there are cells in state {state}, but this rule's last is {world.states - 1}"
        )
    if cells.bounds and (rect := world.topology.span(cells.bounds).overlap(cells.bounds)):
        old = world.cells_in(rect)
        world.apply(algebra.xor(old, algebra.overlaid(old, cells.cropped(rect))))


def erase(world: World, where: Blocks) -> None:
    if where.bounds:
        old = world.cells_in(where.bounds)
        world.apply(algebra.xor(old, algebra.erased(old, where)))


def clear(world: World, rect: Rect) -> None:
    world.apply(world.cells_in(rect))


def clear_outside(world: World, rect: Rect) -> None:
    world.apply(algebra.xor(world.snapshot().cells, world.cells_in(rect)))


def fill_at_random(world: World, rect: Rect, density: float) -> None:
    Board.check_fits(rect.width, rect.height, parse_rule("Life"), world.budget, "select less")
    soup = Soup(rect.width, rect.height, density, secrets.randbits(64)).cells()
    world.apply(algebra.xor(world.cells_in(rect), soup.moved(rect.x - soup.x, rect.y - soup.y)))


def turn(world: World, rect: Rect, how: algebra.Turn) -> Rect:
    """Gives the turned selection. Cells that it comes to cover stay, unless one lands on them."""
    old = world.cells_in(rect).blocks(world.budget, "select less")
    new, target = algebra.turned(old, rect, how)
    if not world.topology.holds(new.bounds):
        raise OptionError("turned, the selection would not fit on the board; select less")
    before = world.cells_in(rect.union(target))
    after: Cells = algebra.overlaid(algebra.xor(before, old), new)
    world.apply(algebra.xor(before, after))
    return world.topology.span(target).overlap(target) or rect
