"""Larger than Life has one universe, so "auto" only picks its back end, and skips whole periods."""

from lifescope.engine.algorithms.auto.density import GridChooser
from lifescope.engine.algorithms.auto.slices import Request, TimedUniverse
from lifescope.engine.algorithms.larger_than_life import LargerThanLifeUniverse

_SLOW_ON_NUMPY = 2_000_000_000  # Taps that take numpy about as long as loading numba does.


class RangedChooser(GridChooser):
    def _step(self, request: Request) -> None:
        # At a long range, even the first generation may be too long to spend on numpy.
        universe = self.lead.universe
        if (
            not self.lead.seconds
            and isinstance(universe, LargerThanLifeUniverse)
            and universe.engine == "numpy"
            and universe.taps_per_generation > _SLOW_ON_NUMPY
            and self._is_ready("numba", request)
        ):
            universe.use_numba()
            self.lead = TimedUniverse(universe, self.clock)
        super()._step(request)
