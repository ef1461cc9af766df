"""The phases of a still life, an oscillator or a spaceship, and its apgcode."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lifescope.engine.analysis import apgcodes, points
from lifescope.engine.analysis.points import Points
from lifescope.engine.analysis.rule_table import RuleTable

# Catagolue, the online census of Life, calls an object oversized beyond either of these limits.
_LARGEST_AREA = 40_000
_LONGEST_CODE = 1_280


@dataclass(frozen=True, eq=False)
class Cycle:
    """Cells that repeat after a period, either in place or moved."""

    rule_table: RuleTable
    phases: tuple[Points, ...]
    """A periodic object's live cells in each generation of one period."""
    move: int = 0
    """A periodic object's displacement in one period, as one integer, `dy * points.ROW + dx`."""

    @classmethod
    def from_generations(
        cls, rule_table: RuleTable, generations: Iterable[Points]
    ) -> "Cycle | None":
        """Return the `Cycle` of an object, given its cells in consecutive `generations`.

        The cycle ends when the starting cells recur, in the same place or translated. Return None
        if the cells die, or if they do not recur within `generations`.
        """
        phases: list[Points] = []
        for cells in generations:
            if not len(cells):
                break
            if phases and (move := points.move_between(phases[0], cells)) is not None:
                return cls(rule_table, tuple(phases), move)
            phases.append(cells)
        return None

    @classmethod
    def of(cls, rule_table: RuleTable, cells: Points, longest: int) -> "Cycle | None":
        """Step `cells` on an otherwise empty infinite grid, and return their `Cycle` of phases.

        Return None unless the cells recur within `longest` generations.
        """

        def generations(now: Points) -> Iterable[Points]:
            for _ in range(longest + 1):
                yield now
                now = rule_table.step(now)
                if len(now) > 1000 + 20 * len(cells):  # Explosive growth is unlikely to recur.
                    return

        return cls.from_generations(rule_table, generations(cells))

    @property
    def period(self) -> int:
        return len(self.phases)

    @cached_property
    def displacement(self) -> tuple[int, int]:
        x, y = points.split(np.array([self.move]))
        return int(x[0]), int(y[0])

    @property
    def velocity(self) -> tuple[float, float]:
        return self.displacement[0] / self.period, self.displacement[1] / self.period

    def at(self, generation: int) -> Points:
        """Return the object's cells `generation` steps after its first phase.

        `generation` may be negative.
        """
        periods, phase = divmod(generation, self.period)
        return self.phases[phase] + periods * self.move

    def runs_in(self, rule_table: RuleTable) -> bool:
        """Return whether a rule takes each of this object's phases to the next, in empty space."""
        return all(
            np.array_equal(rule_table.step(cells), self.at(phase + 1))
            for phase, cells in enumerate(self.phases)
        )

    @cached_property
    def code(self) -> str:
        """The object's apgcode, or if it is too large for one, a short code that starts `ov_`."""
        prefix = apgcodes.prefix(self.period, bool(self.move), len(self.phases[0]))
        sizes = (points.bounds(cells) for cells in self.phases)
        if all(size.width * size.height <= _LARGEST_AREA for size in sizes):
            phases = map(points.to_states, self.phases)
            spelling = apgcodes.canonical_spelling(phases, self.rule_table.symmetries)
            if len(spelling) <= _LONGEST_CODE:
                return f"x{prefix}_{spelling}"
        return f"ov_{prefix}"
