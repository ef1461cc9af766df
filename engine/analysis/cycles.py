"""Cells that come round again, perhaps moved, and their apgcode."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lifescope.engine.analysis import apgcodes, points
from lifescope.engine.analysis.points import Points
from lifescope.engine.analysis.rule_table import RuleTable

# Beyond these, Catagolue calls an object oversized.
_LARGEST_AREA = 40_000
_LONGEST_CODE = 1_280


@dataclass(frozen=True, eq=False)
class Cycle:
    rule_table: RuleTable
    phases: tuple[Points, ...]
    move: int = 0
    """In a period, as a point."""

    @classmethod
    def from_generations(
        cls, rule_table: RuleTable, generations: Iterable[Points]
    ) -> "Cycle | None":
        """Up to the first of these generations that is like the first."""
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
        """Of cells that are alone on the plane, if their period is at most `longest`."""

        def generations(now: Points) -> Iterable[Points]:
            for _ in range(longest + 1):
                yield now
                now = rule_table.step(now)
                if len(now) > 1000 + 20 * len(cells):  # It has blown up.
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
        """Counting from the first phase, forwards or back."""
        periods, phase = divmod(generation, self.period)
        return self.phases[phase] + periods * self.move

    def runs_in(self, rule_table: RuleTable) -> bool:
        return all(
            np.array_equal(rule_table.step(cells), self.at(phase + 1))
            for phase, cells in enumerate(self.phases)
        )

    @cached_property
    def code(self) -> str:
        """The apgcode, or an `ov_` code if the object is oversized."""
        prefix = apgcodes.prefix(self.period, bool(self.move), len(self.phases[0]))
        sizes = (points.bounds(cells) for cells in self.phases)
        if all(size.width * size.height <= _LARGEST_AREA for size in sizes):
            phases = map(points.to_states, self.phases)
            spelling = apgcodes.canonical_spelling(phases, self.rule_table.symmetries)
            if len(spelling) <= _LONGEST_CODE:
                return f"x{prefix}_{spelling}"
        return f"ov_{prefix}"
