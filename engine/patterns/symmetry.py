"""The rotations and reflections that a rule allows.

A pattern may be turned only if it then runs as the turned image of the original. That rules out a
quarter turn of hexagons, most turns of a one-dimensional rule, and the turns of a rule in which a
state has a direction, such as the arrows in von Neumann's 29-state rule.
"""

from functools import lru_cache

from lifescope.engine.analysis import apgcodes
from lifescope.engine.grid import orientations
from lifescope.engine.grid.orientations import IDENTITY, Symmetry
from lifescope.engine.rules import Rule
from lifescope.engine.rules.extended import Extended
from lifescope.engine.rules.generations import Generations
from lifescope.engine.rules.larger_than_life import is_triangular
from lifescope.engine.rules.tables import TableRule
from lifescope.engine.system.errors import OptionError, RuleError, describe_value
from lifescope.engine.system.numbers import whole_number


@lru_cache(maxsize=64)
def symmetries_of(rule: Rule) -> tuple[Symmetry, ...]:
    """Return the grid's symmetries that leave a rule unchanged, with the identity first."""
    if isinstance(rule, Extended | Generations):
        return symmetries_of(rule.base)
    if isinstance(rule, TableRule) and rule.states > 2:
        from lifescope.engine.patterns.table_symmetry import is_unchanged

        return IDENTITY, *(one for one in _group_of(rule)[1:] if is_unchanged(rule, one))
    return apgcodes.symmetries_of(rule)


def _group_of(rule: Rule) -> tuple[Symmetry, ...]:
    """Return the rotations of the rule's grid in clockwise order, and then its reflections."""
    return orientations.OF_HEXAGONS if rule.is_hexagonal else orientations.OF_SQUARES


def allows_shift(rule: Rule, dx: int, dy: int) -> bool:
    """Return whether a rule lets a pattern be moved by (dx, dy) without changing how it evolves.

    Only a rule with triangular cells may not, as its triangles point up and down alternately.
    """
    return not (is_triangular(rule) and (dx + dy) % 2)


def rotation(rule: Rule, degrees: int) -> Symmetry:
    """Return the clockwise rotation by `degrees`. Raise an error if `rule` lacks that symmetry."""
    degrees = whole_number(degrees, "the angle")
    group = _group_of(rule)
    smallest = 720 // len(group)
    if degrees % smallest:
        grid = "hexagonal" if rule.is_hexagonal else "square"
        raise OptionError(
            f"a pattern on the {grid} grid of {rule.name} cannot be rotated by {degrees} degrees",
            f"give a multiple of {smallest}",
        )
    return _checked(rule, group[degrees % 360 // smallest], f"rotated by {degrees} degrees")


def reflection(rule: Rule, axis: str) -> Symmetry:
    """Return the reflection that swaps left and right ("x") or top and bottom ("y")."""
    if not isinstance(axis, str) or axis not in ("x", "y"):
        raise OptionError(f'the axis to flip must be "x" or "y", not {describe_value(axis)}')
    if rule.is_hexagonal:
        flips = orientations.HEXAGONAL_FLIP_X, orientations.HEXAGONAL_FLIP_Y
    else:
        flips = orientations.FLIP_X, orientations.FLIP_Y
    return _checked(rule, flips[axis == "y"], f"flipped in {axis}")


def _checked(rule: Rule, symmetry: Symmetry, how: str) -> Symmetry:
    if symmetry in symmetries_of(rule):
        return symmetry
    cause = "the rule lacks that symmetry"
    if isinstance(rule, TableRule) and rule.states > 2:
        cause += ", or its states have a direction"
    raise RuleError(
        f"a pattern in {rule.name} would run differently if {how}, because {cause}",
        "to turn it anyway, change the rows of cells() and pass them to Pattern.from_cells",
    )
