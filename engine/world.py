"""What users hold: cells, a rule and a generation."""

import math
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from lifescope.engine import formats
from lifescope.engine.analysis.identify import MAX_GENERATIONS, Identity, identify
from lifescope.engine.cells.bits import States
from lifescope.engine.cells.blocks import Blocks
from lifescope.engine.cells.quadtree import Cells
from lifescope.engine.cells.raster import Raster
from lifescope.engine.cells.soup import Soup
from lifescope.engine.errors import FileError, LimitError, OptionError, describe_count
from lifescope.engine.formats import arrays
from lifescope.engine.indexing import locate
from lifescope.engine.pattern import MAX_DIGITS, TOO_LARGE, Pattern
from lifescope.engine.rules import parse_rule
from lifescope.engine.space.geometry import Rect
from lifescope.engine.space.georeference import Place
from lifescope.engine.space.topology import Topology, split_rule
from lifescope.engine.support import atomic
from lifescope.engine.support.interrupt import deferred_interrupt
from lifescope.engine.support.memory import Budget
from lifescope.engine.support.numbers import whole_number
from lifescope.engine.universes import auto
from lifescope.engine.universes.protocol import Universe


class World:
    """Made by `load`, `parse`, `from_array`, `from_grid` and `soup`, for one thread at a time."""

    def __init__(
        self,
        pattern: Pattern,
        name: str,
        engine: str,
        budget: Budget,
        soup: Soup | None = None,
        place: Place | None = None,
    ) -> None:
        auto.check_engine(engine)
        self.name = name
        self.soup = soup
        """How the first cells were drawn, if at random."""
        self.budget, self.wanted_engine = budget, engine
        self.on_edit: Callable[[Cells], None] | None = None
        self.path: Path | None = None
        """The file that it was loaded from."""
        self._place = place
        self._settle_on(pattern)

    def _settle_on(self, pattern: Pattern) -> None:
        text, grid = split_rule(pattern.rule)
        factory = auto.UniverseFactory(parse_rule(text), grid or Topology(), self.budget)
        self._chooser = auto.start(factory, self.wanted_engine, pattern.cells, pattern.generation)
        self.factory, self.topology, self.notes = factory, factory.topology, pattern.notes

    def restore(self, pattern: Pattern) -> None:
        """Replaces the cells, rule and generation. On an error nothing changes."""
        was_slow = self.engine == "numpy"
        self._settle_on(pattern)
        if not was_slow and isinstance(self._chooser, auto.AutoChooser):
            self._chooser.hurry()

    def become(self, other: "World") -> None:
        """Takes over all that another world holds, which must not be used again."""
        vars(self).update(vars(other), on_edit=self.on_edit)

    def snapshot(self) -> Pattern:
        return Pattern(self._universe.snapshot(), self.rule, self.generation, self.notes)

    def copy(self) -> "World":
        return World(*self.__reduce__()[1])

    def __reduce__(self) -> tuple[type["World"], tuple[Any, ...]]:
        """For `copy` and `pickle`, which could not take compiled code along."""
        return World, (
            self.snapshot(),
            self.name,
            self.wanted_engine,
            self.budget,
            self.soup,
            self._place,
        )

    @property
    def _universe(self) -> Universe:
        universe: Universe = self._chooser.lead.universe
        return universe

    @property
    def seconds(self) -> float:
        """Time spent stepping, without loading or compiling."""
        return self._chooser.seconds

    @property
    def generation(self) -> int:
        return self._universe.generation

    @property
    def population(self) -> int:
        """The number of cells in any state but 0."""
        return self._universe.population()

    @property
    def bounds(self) -> Rect | None:
        """Of the cells in any state but 0."""
        return self._universe.bounds()

    @property
    def extent(self) -> Rect | None:
        """The whole grid, cut down to the bounds along each endless side."""
        rect = self.topology.rect or self.bounds
        return rect and self.topology.span(rect)

    @property
    def rule(self) -> str:
        """The canonical spelling, with the bounded grid if there is one."""
        return f"{self.factory.rule.name}{self.topology}"

    @property
    def place(self) -> Place | None:
        """Where the board came from as an array or a map, while it still has that size."""
        fits = self._place and self._place.shape == (self.topology.height, self.topology.width)
        return self._place if fits else None

    @property
    def states(self) -> int:
        return self.factory.rule.states

    @property
    def engine(self) -> str:
        """The back end in use."""
        return self._universe.engine

    def step(self, generations: int = 1) -> Self:
        """After Ctrl-C or an error, the world is whole, at the generation that it had reached."""
        goal = self.generation + whole_number(generations, "the number of generations", least=0)
        while self.generation < goal:
            with deferred_interrupt() as interrupted:
                self.step_towards(auto.Request(goal, interrupted))
        return self

    def step_towards(self, request: auto.Request, seconds: float = math.inf) -> None:
        """Steps until the goal, the stop, or the end of the slice that uses up `seconds`."""
        if request.goal >= TOO_LARGE:
            raise LimitError(f"a generation has at most {MAX_DIGITS} digits; ask for fewer")
        deadline = time.perf_counter() + seconds
        while self.generation < request.goal and not request.stop():
            self._chooser.advance(request)
            if time.perf_counter() >= deadline:
                return

    def identify(self, max_generations: int = MAX_GENERATIONS) -> Identity:
        """What the cells settle into. The world is left unchanged."""
        limit = whole_number(max_generations, "the number of generations", least=1)
        return identify(self.factory, self.snapshot().cells, self.generation, limit)

    def to_array(self) -> States:
        """A copy of the states, `[row, column]`: the whole board, or the bounds on the plane."""
        return self._read(self.extent or Rect(0, 0, 0, 0))

    def to_grid(self) -> Any:
        """A gridkit grid like the one given to `from_grid`, with the cells as they are now."""
        states = self.to_array()
        if not states.size:
            raise OptionError("there are no cells to make a grid of; give the world a size")
        return (self.place or Place(states.shape, states.dtype)).to_grid(states)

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
        """A copy. A board is indexed like `to_array()`, and the plane by y and x."""
        rect, key = locate(key, self.topology, self.extent)
        chosen = self._read(rect)[key]
        return chosen if chosen.ndim else int(chosen)

    def __setitem__(self, key: Any, cells: ArrayLike) -> None:
        rect, key = locate(key, self.topology, self.extent)
        states, old = arrays.states_of(cells), self._read(rect)
        self._check_states(states)
        new = old.copy()
        try:
            new[key] = states
        except ValueError:
            raise OptionError(
                f"cells of shape {states.shape} do not fit a region of {old[key].shape}"
            ) from None
        if new.size:
            self.apply(Blocks.from_states(new ^ old, rect.x, rect.y))

    def fill(self, states: States) -> None:
        """Gives a new board its first cells."""
        self._check_states(states)
        self._chooser.lead.universe.set_states(states)

    def _check_states(self, states: States) -> None:
        if (highest := states.max(initial=0)) >= self.states:
            raise OptionError(
                f"there are cells in state {highest}, but the last state of {self.rule} is "
                f"{self.states - 1}; give a rule with more states"
            )

    def _read(self, rect: Rect) -> States:
        what = f"an array of {describe_count(rect.width)}×{describe_count(rect.height)} cells"
        self.budget.check(
            max(1, rect.width) * max(1, rect.height), what, "save the world as .rle or .mc instead"
        )
        extent = self.extent
        part = extent and rect.overlap(extent)
        if part == rect:
            return self._universe.read(rect)
        states = np.zeros((rect.height, rect.width), np.uint8)
        if part:
            local = part.moved(-rect.x, -rect.y)
            states[local.y : local.bottom, local.x : local.right] = self._universe.read(part)
        return states

    def cells_in(self, rect: Rect) -> Cells:
        return self._universe.extract(rect)

    def apply(self, change: Cells) -> None:
        """Every edit comes to this: XORs the bits of the states. Applying it again undoes it."""
        if change.bounds:
            with deferred_interrupt():
                self._chooser.toggle(change)
            if self.on_edit:
                self.on_edit(change)

    def raster(self, view: Rect, shift: int) -> Raster:
        """The cells in `view`, with `2**shift` of them to a texel's side."""
        return self._universe.raster(view, shift)

    def check_savable(self, path: str | os.PathLike[str]) -> None:
        """Raises now what `save` would say about this place and format."""
        target = atomic.expanded(path)
        if self.factory.rule.circuit.staggers:
            raise FileError(f"{path}: no file format holds hexagons in offset rows; use to_grid()")
        if target.suffix.lower() in arrays.SUFFIXES:
            arrays.check_writable(target, self.place, self.rule)
        else:
            formats.check_writable(target, self.rule, self.states)
        atomic.check_destination(target)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Atomically, in the format that the name ends in."""
        self.check_savable(path)
        target = atomic.expanded(path)
        if target.suffix.lower() in arrays.SUFFIXES:
            arrays.write(target, self.to_array(), self.place, self.rule)
        else:
            formats.write(target, self.snapshot(), self.states, self.budget)

    def __repr__(self) -> str:
        state = f"generation {self.generation:,}, population {self.population:,}"
        return f"<World {self.name!r}, {self.rule}, {state}, on {self.engine}>"

    def _repr_png_(self) -> bytes | None:
        from lifescope.viewer.export import pictures

        return pictures.as_png(self)
