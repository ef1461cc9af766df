"""Cells that come round again, perhaps moved, and their apgcode."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from lifescope.engine.census import points
from lifescope.engine.census.law import Law
from lifescope.engine.census.points import Points
from lifescope.engine.formats import apgcode

# Beyond these, Catagolue calls an object oversized.
_LARGEST_AREA = 40_000
_LONGEST_CODE = 1_280
_LARGEST_KEPT = 100  # Cells in a shape whose spelling is remembered.


@dataclass(frozen=True, eq=False)
class Cycle:
    law: Law
    phases: tuple[Points, ...]
    move: int = 0
    """In a period, as a point."""

    @classmethod
    def closing(cls, law: Law, generations: Iterable[Points]) -> "Cycle | None":
        """Up to the first of these generations that is like the first."""
        phases: list[Points] = []
        for cells in generations:
            if not len(cells):
                break
            if phases and len(cells) == len(phases[0]):
                move = int(cells[0] - phases[0][0])
                if np.array_equal(cells, phases[0] + move):
                    return cls(law, tuple(phases), move)
            phases.append(cells)
        return None

    @classmethod
    def of(cls, law: Law, cells: Points, longest: int) -> "Cycle | None":
        """Of cells that are alone on the plane, if their period is at most `longest`."""

        def generations(now: Points) -> Iterable[Points]:
            for _ in range(longest + 1):
                yield now
                now = law.step(now)
                if len(now) > 1000 + 20 * len(cells):  # It has blown up.
                    return

        return cls.closing(law, generations(cells))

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

    def runs_in(self, law: Law) -> bool:
        return all(
            np.array_equal(law.step(cells), self.at(phase + 1))
            for phase, cells in enumerate(self.phases)
        )

    @cached_property
    def code(self) -> str:
        """Of the phase and orientation whose spelling is shortest, and then first."""
        kind = "q" if self.move else "p" if self.period > 1 else "s"
        number = len(self.phases[0]) if kind == "s" else self.period
        sizes = (points.bounds(cells) for cells in self.phases)
        if all(size.width * size.height <= _LARGEST_AREA for size in sizes):
            spellings = (text for cells in self.phases for text in _spellings(self.law, cells))
            best = min(spellings, key=lambda text: (len(text), text))
            if len(best) <= _LONGEST_CODE:
                return f"x{kind}{number}_{best}"
        return f"ov_{kind}{number}"


def _spellings(law: Law, cells: Points) -> Iterator[str]:
    """In each orientation that the rule allows."""
    a, b, c, d = np.array(law.turns).T[..., None]
    x, y = points.split(cells)
    images = np.sort(points.ROW * (c * x + d * y) + (a * x + b * y))
    # An object comes in many phases and orientations, which all have the same images.
    spell = _spelling if len(cells) <= _LARGEST_KEPT else _spelling.__wrapped__
    return map(spell, {image.tobytes() for image in images - images[:, :1]})


@lru_cache(maxsize=4096)
def _spelling(shape: bytes) -> str:
    return apgcode.encode(points.to_states(np.frombuffer(shape, np.int64)))


def forget_spellings() -> None:
    _spelling.cache_clear()
