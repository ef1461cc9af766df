"""What users hold: cells, a rule and a generation."""

import math
import operator
import os
import time
from pathlib import Path
from typing import Any, Self

import numpy as np

from lifescope.engine import atomic, choose, formats
from lifescope.engine.cells.bits import States
from lifescope.engine.cells.raster import Raster
from lifescope.engine.cells.soup import Soup
from lifescope.engine.errors import OptionError
from lifescope.engine.geometry import Rect
from lifescope.engine.identify import MAX_GENERATIONS, Identity, identify
from lifescope.engine.interrupt import deferred_interrupt
from lifescope.engine.memory import Budget
from lifescope.engine.pattern import Pattern
from lifescope.engine.rules import parse_rule
from lifescope.engine.topology import Topology, split_rule
from lifescope.engine.universe import Universe


class World:
    """Made by `load`, `parse`, `from_array` and `soup`. One thread at a time may use it."""

    def __init__(
        self, pattern: Pattern, name: str, engine: str, budget: Budget, soup: Soup | None = None
    ) -> None:
        choose.check_engine(engine)
        self.name = name
        self.soup = soup
        """How the first cells were drawn, if at random."""
        self.budget = budget
        self._wanted_engine = engine
        self.restore(pattern)

    def restore(self, pattern: Pattern) -> None:
        """Replaces the cells, rule and generation. On an error nothing changes."""
        text, grid = split_rule(pattern.rule)
        rule, topology = parse_rule(text), grid or Topology()
        setting = choose.Setting(rule, topology, self.budget)
        self._chooser = choose.start(
            setting, self._wanted_engine, pattern.cells, pattern.generation
        )
        self._rule, self.topology = rule, topology
        self.notes = pattern.notes

    def snapshot(self) -> Pattern:
        return Pattern(self._universe.snapshot(), self.rule, self.generation, self.notes)

    def copy(self) -> "World":
        return World(self.snapshot(), self.name, self._wanted_engine, self.budget, self.soup)

    @property
    def _universe(self) -> Universe:
        return self._chooser.lead.universe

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
        return f"{self._rule.name}{self.topology}"

    @property
    def states(self) -> int:
        return self._rule.states

    @property
    def engine(self) -> str:
        """The back end in use."""
        return self._universe.engine

    def step(self, generations: int = 1) -> Self:
        """After Ctrl-C or an error, the world is whole, at the generation that it had reached."""
        goal = self.generation + whole_number(generations, "the number of generations", least=0)
        while self.generation < goal:
            with deferred_interrupt() as interrupted:
                self.step_towards(choose.Request(goal, interrupted))
        return self

    def step_towards(self, request: choose.Request, seconds: float = math.inf) -> None:
        """Steps until the goal, the stop, or the end of the slice that uses up `seconds`."""
        deadline = time.perf_counter() + seconds
        while self.generation < request.goal and not request.stop():
            self._chooser.advance(request)
            if time.perf_counter() >= deadline:
                return

    def identify(self, max_generations: int = MAX_GENERATIONS) -> Identity:
        """What the cells settle into. The world is left unchanged."""
        limit = whole_number(max_generations, "the number of generations", least=1)
        setting = choose.Setting(self._rule, self.topology, self.budget)
        return identify(setting, self.snapshot().cells, self.generation, limit)

    def to_array(self) -> States:
        """A copy of the states, `[row, column]`: the whole board, or the bounds on the plane."""
        if (rect := self.extent) is None:
            return np.zeros((0, 0), np.uint8)
        what = f"a {rect.width}×{rect.height} array"
        self.budget.check(rect.width * rect.height, what, "save the world as .rle or .mc instead")
        return self._universe.read(rect)

    def raster(self, view: Rect, shift: int) -> Raster:
        """The cells in `view`, with `2**shift` of them to a texel's side."""
        return self._universe.raster(view, shift)

    def check_savable(self, path: str | os.PathLike[str]) -> None:
        """Raises now what `save` would say about this place and format."""
        formats.check_writable(Path(path), self.rule, self.states)
        atomic.check_destination(Path(path).expanduser())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Atomically, as `.rle`, `.mc`, `.cells` or `.lif`, gzipped if `.gz` follows."""
        formats.write(Path(path).expanduser(), self.snapshot(), self.states, self.budget)

    def __repr__(self) -> str:
        state = f"generation {self.generation}, population {self.population}"
        return f"<World {self.name!r}, {self.rule}, {state}>"


def whole_number(value: Any, what: str, least: int) -> int:
    """Takes numpy's integers, and floats such as 1e6 that are whole."""
    try:
        number = (
            int(value) if isinstance(value, float) and value.is_integer() else operator.index(value)
        )
    except TypeError:
        raise OptionError(f"{what} must be a whole number, not {value!r}") from None
    if number < least:
        raise OptionError(f"{what} must be at least {least}, not {number}")
    return number
