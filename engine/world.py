"""What users hold. Every public name here is in the manual; the rest is in `automaton.py`."""

# Or `help` would spell `ArrayLike` out over several lines.
from __future__ import annotations

import os
from collections import Counter
from typing import Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from lifescope import engine as package
from lifescope.engine import formats, series
from lifescope.engine.analysis import take_census
from lifescope.engine.analysis.identify import MAX_GENERATIONS, identify
from lifescope.engine.analysis.identity import Identity
from lifescope.engine.automaton import Automaton
from lifescope.engine.formats import arrays, pickles
from lifescope.engine.grid.bits import States
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.georeference import Georeference
from lifescope.engine.grid.soup import Soup
from lifescope.engine.indexing import parse_region, picked
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules.notation import GivenRule, RuleRequest, spell_for_user
from lifescope.engine.system import atomic, notices
from lifescope.engine.system.errors import GpuError, OptionError, quoted
from lifescope.engine.system.memory import Budget
from lifescope.engine.system.numbers import whole_number


class World:
    """Made by `load`, `parse`, `from_array`, `from_grid` and `soup`, for one thread at a time."""

    # So that `world.edges = "dead"` is an error, and not a new attribute that does nothing.
    __slots__ = "__weakref__", "_automaton"
    # Pickles name the class by this module, which stays the same when the source moves.
    __module__ = "lifescope"

    def __init__(
        self,
        pattern: PatternData,
        name: str,
        engine: str,
        budget: Budget,
        soup: Soup | None = None,
        georeference: Georeference | None = None,
        is_copy: bool = False,
    ) -> None:
        """A new world is refused a card that cannot take it. A copy or a pickle does without."""
        current = pickles.upgraded(pattern)
        try:
            self._automaton = Automaton(current, name, engine, budget, soup, georeference)
        except GpuError as error:
            is_old_pickle = current is not pattern
            if not (is_copy or is_old_pickle):
                raise
            self._automaton = Automaton(current, name, "numba", budget, soup, georeference)
            notices.tell(f"{error.cause}; opening {quoted(name)} on the CPU")

    def _parts(self) -> pickles.WorldParts:
        own = self._automaton
        return pickles.WorldParts(
            own.snapshot(), own.name, own.wanted_engine, own.budget, own.soup, own.georeference
        )

    def __getstate__(self) -> dict[str, Any]:
        return pickles.describe(self._parts())

    def __setstate__(self, fields: dict[str, Any]) -> None:
        World.__init__(self, *pickles.read(fields), is_copy=True)

    def copy(self) -> World:
        return World(*self._parts(), is_copy=True)

    @property
    def generation(self) -> int:
        return self._automaton.generation

    @property
    def population(self) -> int:
        """The number of cells in any state but 0."""
        return self._automaton.population

    @property
    def bounds(self) -> Rect | None:
        """Of the cells in any state but 0."""
        return self._automaton.bounds

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and columns of `to_array()`."""
        extent = self._automaton.extent
        return (extent.height, extent.width) if extent else (0, 0)

    @property
    def mask(self) -> NDArray[np.bool_] | None:
        """A copy: True where the board's cells stay dead. None if there are no such cells."""
        topology = self._automaton.topology
        if not (topology.mask and topology.rect):
            return None
        arrays.check_size(topology.rect, self._automaton.budget)
        return topology.mask.read(topology.rect)

    @property
    def rule(self) -> str:
        """The canonical spelling, with the bounded grid if there is one.

        Setting it keeps the cells and the generation, and the grid unless the text names one.
        With fewer states, History and Super become their live cells, and other cells that do not
        fit are cleared, with a logged warning.
        """
        return spell_for_user(self._automaton.rule, self._automaton.topology)

    @rule.setter
    def rule(self, rule: GivenRule) -> None:
        if rule is None:
            raise OptionError('a rule is text, like "B3/S23", not None')
        if notice := self._automaton.set_rule(RuleRequest.of(rule), keeps_true_cells=True):
            notices.tell(notice)

    @property
    def engine(self) -> str:
        """The back end in use."""
        return self._automaton.engine

    @property
    def soup(self) -> Soup | None:
        """The `width`, `height`, `density`, `seed` and `symmetry` of one that began as a soup."""
        return self._automaton.soup

    def step(self, generations: int = 1) -> Self:
        """After Ctrl-C or an error, the world is whole, at the generation that it had reached."""
        self._automaton.run(whole_number(generations, "the number of generations", least=0))
        return self

    def populations(self, generations: int) -> NDArray[np.int64]:
        """Steps, and gives `generations + 1` populations, the present one first."""
        count = whole_number(generations, "the number of generations", least=0)
        return series.populations(self._automaton, count)

    def history(
        self, generations: int, every: int = 1, region: tuple[int, int, int, int] | None = None
    ) -> States:
        """Steps, and gives `generations // every + 1` frames, the present one first.

        They are `[frame, row, column]`, and all of one `region`: (x, y, width, height). By default
        that is the board, or on the plane the least that holds the cells of every frame.
        """
        own = self._automaton
        return series.history(
            own,
            whole_number(generations, "the number of generations", least=0),
            whole_number(every, "every", least=1),
            None if region is None else parse_region(region, own.topology),
        )

    def identify(self, max_generations: int = MAX_GENERATIONS) -> Identity:
        """What the cells settle into. The world is left unchanged."""
        limit = whole_number(max_generations, "the number of generations", least=1)
        return identify(self._automaton.snapshot(), self._automaton.budget, limit)

    def census(self) -> Counter[str]:
        """The objects that the cells settle into, by apgcode. The world is left unchanged."""
        return take_census(self._automaton.snapshot(), self._automaton.budget).objects

    def save(self, path: str | os.PathLike[str]) -> None:
        """Atomically, in the format that the name ends in."""
        own = self._automaton
        target = atomic.expanded(path)
        formats.save(target, own.snapshot(), own.georeference, own.budget)
        if caveat := formats.caveat(target, own.rule, own.topology, own.notes):
            notices.tell(caveat)

    def to_array(self) -> States:
        """A copy of the states, `[row, column]`: the whole board, or the bounds on the plane."""
        return self._automaton.read(self._automaton.extent or Rect(0, 0, 0, 0))

    def to_grid(self) -> Any:
        """A gridkit grid like the one given to `from_grid`, with the cells as they are now.

        Masked cells have no data.
        """
        states = self.to_array()
        georeference = self._automaton.georeference
        if not states.size:
            raise OptionError("there are no cells to make a grid of; give the world a size")
        if not (georeference and georeference.fits(self._automaton.topology)):
            georeference = Georeference(states.shape, states.dtype)
        if (masked := self.mask) is not None:
            georeference = georeference.with_usable_nodata(self._automaton.rule.states)
        return georeference.to_grid(states, masked)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a World holds its cells as bits, so an array of them is a copy")
        return np.asarray(self.to_array(), dtype)

    # Indexing never runs out on the plane, so it must not pass for iteration.
    __iter__ = None

    @overload
    def __getitem__(self, key: tuple[int, int]) -> int: ...
    @overload
    def __getitem__(self, key: Any) -> Any: ...
    def __getitem__(self, key: Any) -> Any:
        """A copy. A board is indexed like `to_array()`, and the plane by y and x.

        A `Rect`, such as `bounds`, indexes any world by x and y.
        """
        own = self._automaton
        rect, key = own.locate(key)
        chosen = picked(own.read(rect), key)
        return chosen if chosen.ndim else int(chosen)

    def __setitem__(self, key: Any, cells: ArrayLike) -> None:
        own = self._automaton
        states = arrays.without_white(arrays.states_of(cells), own.rule.states)
        own.write(*own.locate(key), states)

    def __eq__(self, other: object) -> bool:
        """By rule, grid, mask, generation and cells."""
        if not isinstance(other, World):
            return NotImplemented
        return self._automaton.snapshot().same_as(other._automaton.snapshot())

    # What it equals changes as it steps.
    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        state = f"generation {self.generation:,}, population {self.population:,}"
        return f"<World {self._automaton.name!r}, {self.rule}, {state}, on {self.engine}>"

    def _repr_png_(self) -> bytes | None:
        return package.draw_world(self)


def automaton_of(world: World) -> Automaton:
    """For the viewer and the commands."""
    return world._automaton
