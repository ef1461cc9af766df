"""The public `Pattern`: cells and a rule on the plane, as an immutable value."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lifescope import hooks
from lifescope.engine import create, formats
from lifescope.engine.formats import plain_data
from lifescope.engine.grid.bits import States
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.orientations import Symmetry
from lifescope.engine.pattern_data import PatternData, PatternValue
from lifescope.engine.patterns import sources, stepping, storage, symmetry
from lifescope.engine.patterns.storage import Operator, Stored
from lifescope.engine.rules import Rule
from lifescope.engine.rules.notation import GivenRule, spell_for_user
from lifescope.engine.system import atomic, notices
from lifescope.engine.system.choices import IDENTIFY_GENERATIONS
from lifescope.engine.system.errors import Advice, LimitError, OptionError, RuleError
from lifescope.engine.system.memory import Budget
from lifescope.engine.system.numbers import whole_number

if TYPE_CHECKING:
    from lifescope.engine.analysis.identity import Identity
    from lifescope.engine.patterns.objects import PlacedObject


@contextmanager
def _advising_a_world() -> Iterator[None]:
    """Reword an error about the memory limit so that it suggests using a `World`.

    The usual advice is to pass a larger `memory=`, but no method of `Pattern` takes that.
    """
    try:
        yield
    except LimitError as error:
        if error.way_out is not Advice.MORE_MEMORY:
            raise
        raise LimitError(error.cause, "use a World, as ls.load takes a larger memory=") from None


class Pattern(PatternValue):
    """Cells and their rule on the unbounded plane, as an immutable value to build with.

    Methods such as `shift` return a new pattern. Patterns of one rule combine as sets of cells do:

    - ``p + q`` and ``p | q`` have the cells of both, in q's state where they overlap;
    - ``p - q`` has the cells of p that are not in q, and ``p & q`` has those that are;
    - ``p ^ q`` has the cells that are in just one.

    Patterns are equal if their rules, positions and cells are. They can be hashed, pickled and
    passed to `sum`, `load`, `show`, `render` and `World.paste`. An empty pattern is false.

    Parameters
    ----------
    source : str, path-like, World, Pattern or array_like
        A string is a file or a name, as for `load`, if one exists, and otherwise a pattern's text.
        A world's grid, mask and generation are dropped. An array's first item goes at (0, 0).
    rule : str, path-like or rule, optional
        The rule, as for `load`. By default it is the source's own, or else Life. Rules with B0, and
        hexagons in offset rows, are refused.

    Examples
    --------
    >>> import lifescope as ls
    >>> glider = ls.Pattern("glider")
    >>> crash = glider + glider.rotate(90).shift(40, 3)
    >>> crash.population, crash.advance(100).population
    (10, 3)
    """

    __slots__ = "_cells", "_rule"
    # Pickles name the class by this module, which stays the same when the source moves.
    __module__ = "lifescope"

    _cells: Stored
    _rule: Rule

    @_advising_a_world()
    def __init__(self, source: object, rule: GivenRule | None = None) -> None:
        self._cells, self._rule = sources.read(source, rule)

    @classmethod
    def from_cells(cls, cells: Iterable[Iterable[int]], rule: GivenRule | None = None) -> Pattern:
        """Make a pattern from a list of its cells.

        Parameters
        ----------
        cells : iterable of (x, y) or (x, y, state)
            The cells, in any order. The state is 1 by default. If a cell is listed twice, the later
            state counts.
        rule : str, path-like or rule, optional
            The rule, as for `load`. By default it is Life.

        Returns
        -------
        Pattern

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.Pattern.from_cells([(4, 7), (5, 7), (6, 7)]).bounds
        Rect(x=4, y=7, width=3, height=1)
        """
        return pattern_of(*sources.read_rows(cells, rule))

    @property
    def population(self) -> int:
        """The number of cells in any state but 0.

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.Pattern("glider").population
        5
        """
        return self._cells.population

    @property
    def bounds(self) -> Rect | None:
        """The smallest `Rect` round the cells in any state but 0, or None if there are none.

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.Pattern("bo$2bo$3o!").bounds
        Rect(x=0, y=0, width=3, height=3)
        """
        return self._cells.bounds

    @property
    def rule(self) -> str:
        """The rule's canonical spelling.

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.Pattern("glider", rule="HighLife").rule
        'B36/S23'
        """
        return spell_for_user(self._rule)

    def cells(self) -> NDArray[np.int64]:
        """Return the x, y and state of each cell in any state but 0, row by row.

        Returns
        -------
        ndarray of int64
            A new array of shape (population, 3), whose columns are x, y and the state.

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.Pattern("bo$o!").shift(10, 0).cells().tolist()
        [[11, 0, 1], [10, 1, 1]]
        """
        box = self.bounds or Rect(0, 0, 0, 0)
        if min(box.x, box.y) < -(2**63) or max(box.right, box.bottom) > 2**63:
            raise LimitError(
                "the pattern lies too far out for its coordinates to fit in 64 bits",
                "list the cells of at_origin(), or of a part of the pattern",
            )
        x, y, states = storage.coordinates(self._cells)
        return np.column_stack([x + box.x, y + box.y, states])

    def to_array(self) -> States:
        """Return the cells within the bounds, as a new array.

        Returns
        -------
        ndarray of uint8
            The state of each cell, indexed ``[row, column]`` from the corner of the bounds.

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.Pattern("bo$2bo$3o!").to_array().tolist()
        [[0, 1, 0], [0, 0, 1], [1, 1, 1]]
        """
        return storage.to_array(self._cells)

    @_advising_a_world()
    def rle(self) -> str:
        """Return the pattern as RLE, with its rule and position.

        Returns
        -------
        str
            Text that `Pattern`, `parse` and Golly can read.

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.Pattern("bo$2bo$3o!").rle().splitlines()[-2:]
        ['x = 3, y = 3, rule = B3/S23', 'bo$2bo$3o!']
        """
        return formats.as_rle(self._data(), Budget.of())

    @_advising_a_world()
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the pattern to a file. If writing fails, any old file stays as it was.

        Parameters
        ----------
        path : str or path-like
            The file to write. Its ending chooses the format, as for `World.save`.

        Examples
        --------
        >>> import lifescope as ls
        >>> glider = ls.Pattern("glider").shift(20, -5)
        >>> glider.save("moved.rle")
        >>> ls.Pattern("moved.rle") == glider
        True
        """
        target, data = atomic.expanded(path), self._data()
        formats.save(target, data, None, Budget.of())
        if caveat := formats.caveat(target, data.rule, data.topology, data.notes):
            notices.tell(caveat)

    def shift(self, dx: int, dy: int) -> Pattern:
        """Return the pattern moved `dx` cells to the right and `dy` cells down.

        Parameters
        ----------
        dx, dy : int
            The distances, which may be negative or huge.

        Returns
        -------
        Pattern

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.Pattern("3o!").shift(40, -3).bounds
        Rect(x=40, y=-3, width=3, height=1)
        """
        dx, dy = whole_number(dx, "dx"), whole_number(dy, "dy")
        if not symmetry.allows_shift(self._rule, dx, dy):
            raise OptionError(
                f"the cells of {self.rule} are triangles, which a shift by ({dx}, {dy}) would turn "
                "upside down",
                "shift by a dx and a dy whose sum is even",
            )
        return pattern_of(storage.moved(self._cells, dx, dy), self._rule)

    def at_origin(self) -> Pattern:
        """Return the pattern moved so that the top left corner of its bounds is at (0, 0).

        In a triangular rule this raises an error, as `shift` does, if the corner's x + y is odd.

        Returns
        -------
        Pattern

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.Pattern("3o!").rotate(-90).at_origin().bounds
        Rect(x=0, y=0, width=1, height=3)
        """
        return self.shift(-self.bounds.x, -self.bounds.y) if self.bounds else self

    def rotate(self, degrees: int) -> Pattern:
        """Return the pattern rotated clockwise about the cell (0, 0).

        A rotation by 90 degrees takes (x, y) to (-y, x).

        Parameters
        ----------
        degrees : int
            A multiple of 90, or in a hexagonal rule a multiple of 60. It may be negative.

        Returns
        -------
        Pattern

        Raises
        ------
        RuleError
            If the rule lacks this symmetry, as when its states have a direction.

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.Pattern.from_cells([(5, 1)]).rotate(90).cells().tolist()
        [[-1, 5, 1]]
        """
        return turned(self, symmetry.rotation(self._rule, degrees))

    def flip(self, axis: str) -> Pattern:
        """Return the pattern's mirror image, in which the cell (0, 0) stays in place.

        Parameters
        ----------
        axis : {"x", "y"}
            The coordinate to negate: "x" swaps left and right, and "y" swaps top and bottom.
            Hexagons are mirrored as they are drawn, so their sheared rows also slide sideways.

        Returns
        -------
        Pattern

        Raises
        ------
        RuleError
            If the rule lacks this symmetry, as when its states have a direction.

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.Pattern.from_cells([(5, 1)]).flip("x").cells().tolist()
        [[-5, 1, 1]]
        """
        return turned(self, symmetry.reflection(self._rule, axis))

    @_advising_a_world()
    def advance(self, generations: int) -> Pattern:
        """Return the pattern as it will be after some generations.

        Parameters
        ----------
        generations : int
            How many generations to run. It may be huge. It may be negative if the whole pattern
            repeats, as an oscillator or a spaceship does.

        Returns
        -------
        Pattern

        Examples
        --------
        >>> import lifescope as ls
        >>> glider = ls.Pattern("bo$2bo$3o!")
        >>> glider.advance(4) == glider.shift(1, 1)
        True
        >>> glider.advance(-400).bounds
        Rect(x=-100, y=-100, width=3, height=3)
        """
        count = whole_number(generations, "the number of generations")
        return pattern_of(stepping.advanced(self._cells, self._rule, count), self._rule)

    def find(self, wanted: Pattern | str) -> list[Pattern]:
        """Return each free-standing copy of `wanted`, in any orientation and phase, where it lies.

        A copy is free-standing if no other cell lies in the neighbourhood of its cells. States must
        match, and every state but 0 counts as a cell, even the trail of a History rule.

        Parameters
        ----------
        wanted : Pattern or str
            The pattern to look for, or a name, file or text to read in this pattern's rule. It is
            tried in each orientation that the rule allows. An oscillator, spaceship, gun or puffer
            is tried in each phase, if it repeats within 4,096 generations. Any other pattern is
            tried only in the phase that is given.

        Returns
        -------
        list of Pattern
            The copies, ordered by the top and then the left of their bounds. They can share cells
            if `wanted` has separate parts.

        Examples
        --------
        >>> import lifescope as ls
        >>> gliders = ls.Pattern("gosper-glider-gun").advance(120).find("glider")
        >>> len(gliders), gliders[0].population
        (4, 5)
        """
        from lifescope.engine.patterns import finding

        return finding.find(self, wanted)

    def replace(self, old: Pattern | str, new: Pattern | str) -> Pattern:
        """Return this pattern with `new` in the place of each copy of `old` that `find` gives.

        Parameters
        ----------
        old : Pattern or str
            The pattern to look for. If copies share cells, only the first is replaced.
        new : Pattern or str
            The replacement, placed where it should lie in relation to `old`. It is advanced, turned
            and shifted as each copy is. If `old` is symmetric, several ways fit a copy: advancing
            is then preferred to rotating, and rotating to flipping.

        Returns
        -------
        Pattern

        Examples
        --------
        >>> import lifescope as ls
        >>> glider = ls.Pattern("glider")
        >>> pair = glider + glider.advance(1).rotate(180).shift(-20, 0)
        >>> pair.replace(glider, glider.advance(8)) == pair.advance(8)
        True
        """
        from lifescope.engine.patterns import finding

        return finding.replace(self, old, new)

    @_advising_a_world()
    def identify(self, max_generations: int = IDENTIFY_GENERATIONS) -> Identity:
        """Find what the pattern as a whole settles into, such as an oscillator or a gun.

        Parameters
        ----------
        max_generations : int, default 10000
            The most generations to try. A large pattern is given up sooner.

        Returns
        -------
        Identity
            The kind of pattern, with its period, speed, apgcode and measures.

        Examples
        --------
        >>> import lifescope as ls
        >>> found = ls.Pattern("glider").rotate(90).identify()
        >>> found.kind, found.period, found.displacement
        ('spaceship', 4, (-1, 1))
        """
        from lifescope.engine.analysis.identify import identify

        limit = whole_number(max_generations, "the number of generations", least=1)
        return identify(data_of(self), Budget.of(), limit)

    @_advising_a_world()
    def census(self) -> Counter[str]:
        """Count the objects that the pattern settles into. For many patterns, use `ls.census`.

        Returns
        -------
        collections.Counter
            The number of each object, by apgcode.

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.Pattern("r-pentomino").census()["xq4_153"]  # gliders
        6
        """
        from lifescope.engine.analysis import take_census

        return take_census(data_of(self), Budget.of()).objects

    @_advising_a_world()
    def objects(self) -> list[PlacedObject]:
        """List the objects that the pattern settles into, each with its place and phase.

        A part that never settles, such as a gun with its gliders, comes last as one object. Its
        apgcode starts with "yl" or "zz_", or is "PATHOLOGICAL".

        Returns
        -------
        list
            The objects, from top to bottom. Each has an `apgcode`, a `name` or None, a `period`,
            and a `displacement` (dx, dy) in one period. Its `pattern` has its live cells as they
            lie in `generation`, which is the first in which the whole pattern has settled.

        Examples
        --------
        >>> import lifescope as ls
        >>> objects = ls.Pattern("r-pentomino").objects()
        >>> len(objects), objects[0].generation
        (25, 1103)
        >>> objects[0].name, objects[0].period, objects[0].displacement
        ('glider', 4, (1, -1))
        """
        from lifescope.engine.patterns.objects import objects_of

        return objects_of(self)

    def _combined(self, other: Pattern, operator: Operator) -> Pattern:
        if not isinstance(other, Pattern):
            return NotImplemented
        check_same_rule(self, other)
        return pattern_of(storage.combined(self._cells, other._cells, operator), self._rule)

    def __add__(self, other: Pattern) -> Pattern:
        return self._combined(other, storage.union)

    __or__ = __add__

    def __radd__(self, other: int) -> Pattern:
        # Python's `sum` starts from the number 0.
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def __sub__(self, other: Pattern) -> Pattern:
        return self._combined(other, storage.difference)

    def __and__(self, other: Pattern) -> Pattern:
        return self._combined(other, storage.intersection)

    def __xor__(self, other: Pattern) -> Pattern:
        return self._combined(other, storage.symmetric_difference)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Pattern):
            return NotImplemented
        return self._rule == other._rule and storage.same(self._cells, other._cells)

    def __hash__(self) -> int:
        return hash(storage.hash_key(self._cells))

    def __bool__(self) -> bool:
        return self.bounds is not None

    def __repr__(self) -> str:
        box = self.bounds
        place = f", {box.width}×{box.height} at ({box.x}, {box.y})" if box else ""
        return f"<Pattern in {self.rule}, population {self.population:,}{place}>"

    def _repr_png_(self) -> bytes | None:
        return hooks.draw_world(create.load(self))

    def _data(self) -> PatternData:
        return data_of(self)

    def __getstate__(self) -> dict[str, Any]:
        return plain_data.describe_pattern(self._data())

    def __setstate__(self, fields: dict[str, Any]) -> None:
        data = plain_data.read_pattern(fields, np.asarray)
        self._cells, self._rule = storage.stored(data.cells), data.rule


def pattern_of(cells: Stored, rule: Rule) -> Pattern:
    """Make a `Pattern` from cells in any storage form, without checking that `rule` allows them."""
    pattern = object.__new__(Pattern)
    pattern._cells, pattern._rule = storage.stored(cells), rule
    return pattern


def data_of(pattern: Pattern) -> PatternData:
    """Return a `Pattern`'s cells and rule as the `PatternData` that worlds and analyses take.

    Its generation is 0.
    """
    return PatternData(storage.as_container(pattern._cells), pattern._rule)


def turned(pattern: Pattern, turn: Symmetry) -> Pattern:
    """Rotate or reflect a pattern about the cell (0, 0), without asking if its rule allows that."""
    return pattern_of(storage.turned(pattern._cells, turn), pattern._rule)


def check_same_rule(pattern: Pattern, other: Pattern) -> None:
    """Raise `RuleError` unless two patterns have the same rule."""
    if pattern._rule != other._rule:
        second = "another rule of that name" if other.rule == pattern.rule else other.rule
        raise RuleError(
            f"a pattern in {pattern.rule} cannot be combined with one in {second}",
            "give them one rule, as in ls.Pattern(second, rule=first.rule)",
        )
