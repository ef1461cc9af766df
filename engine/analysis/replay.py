"""Gives the cells of any generation of a pattern, in any order.

Some of the generations that were asked for are kept. Any other is reached by stepping on from the
nearest earlier one.
"""

from collections.abc import Callable

from lifescope.engine.algorithms import auto
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.grid.bits import Integers
from lifescope.engine.grid.blocks import Blocks

_MOST_BYTES = 64 << 20
_BUDGET_SHARE = 1 / 8
_MOST_HELD = 512


class Stopped(Exception):
    """The exception that ends an analysis when its `stop` callback returns True."""


class Replay:
    """A pattern's generations from `start` onwards, computed on demand."""

    def __init__(
        self, factory: auto.UniverseFactory, cells: Blocks, generation: int, stop: Stop
    ) -> None:
        self.factory = factory
        self.start = generation
        self.stop = stop
        self._held = {generation: cells.plain_blocks(factory.budget)}
        self._held_bytes = 0
        self._last_requested = generation
        self._selector: auto.Selector | None = None

    def at(self, generation: int) -> Blocks:
        """Return the pattern's cells in `generation`, which must be at least `self.start`.

        Raise `Stopped` if `self.stop()` returns True.
        """
        if generation not in self._held:
            self._hold(generation, self._stepped_to(generation))
        self._last_requested = generation
        return self._held[generation]

    def populations(self, first: int, last: int) -> Integers:
        """Return the population of each generation from `first + 1` to `last` inclusive."""
        record = auto.PopulationRecord(first, self.at(first).population, last - first)
        cells = self._stepped_to(last, record, count_from=first)
        if last not in self._held:
            self._hold(last, cells)
        return record.populations[1:]

    def _stepped_to(
        self,
        generation: int,
        record: auto.PopulationRecord | None = None,
        count_from: int | None = None,
    ) -> Blocks:
        """Step the pattern to `generation`, and return the pattern's cells.

        `record`, if given, receives the population of each generation from `count_from` on.
        """
        selector = self._selector_at_or_before(generation if count_from is None else count_from)
        request = auto.Request(generation, self.stop, record=record)
        while selector.lead.universe.generation < generation:
            if self.stop():
                raise Stopped
            selector.advance(request)
        budget = self.factory.budget
        return selector.lead.universe.snapshot().plain_blocks(budget)

    def _selector_at_or_before(self, generation: int) -> auto.Selector:
        """Return a simulation of the pattern, at the latest known generation up to `generation`.

        The previous simulation (an `auto.Selector`) is reused, unless it has passed `generation` or
        a cached generation is nearer.
        """
        nearest = max(held for held in self._held if held <= generation)
        if self._selector and nearest <= self._selector.lead.universe.generation <= generation:
            return self._selector
        self._selector = None  # Free its memory before making the next.
        factory, cells = self.factory, self._held[nearest]
        if factory.topology.is_open:
            # The cells are read too often for HashLife's jumps to pay.
            universe = factory.make("numpy", cells, nearest)
            self._selector = auto.Selector(factory, universe, [auto.CompilePolicy])
        else:
            self._selector = auto.start(factory, "auto", cells, nearest)
        return self._selector

    def _hold(self, generation: int, cells: Blocks) -> None:
        allowed = min(_MOST_BYTES, _BUDGET_SHARE * self.factory.budget.limit)
        if self._held_bytes + cells.nbytes > allowed or len(self._held) >= _MOST_HELD:
            # Drop every second generation, so that those left are still spread out. Keep the first,
            # and the last one requested, which the caller may be comparing with these cells.
            kept = [*sorted(self._held)[::2], self._last_requested]
            self._held = {held: self._held[held] for held in kept}
            self._held_bytes = sum(one.nbytes for one in self._held.values())
        self._held[generation] = cells
        self._held_bytes += cells.nbytes


def first_generation_where(low: int, high: int, holds: Callable[[int], bool]) -> int:
    """Return the first generation from `low` to `high` for which `holds` is true, by bisection.

    `holds` must be true at `high`, and must stay true once it has become true.
    """
    while low < high:
        middle = (low + high) // 2
        if holds(middle):
            high = middle
        else:
            low = middle + 1
    return high
