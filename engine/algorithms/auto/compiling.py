"""The policy that moves a world from numpy to numba.

A world starts on numpy, which needs no loading or compiling, so a short job is done before numba
could have started. It moves once the stepping done lately, with that still to come, repays the
wait. The cells stay where they are; only the code that steps them changes.
"""

from lifescope.engine.algorithms.auto.selector import LOADING_COST, Policy
from lifescope.engine.algorithms.auto.slices import Request, TimedUniverse
from lifescope.engine.algorithms.larger_than_life import LargerThanLifeUniverse

_RULE_COST = 0.02  # The seconds of stepping that repay compiling a rule, once numba is loaded.
_SLOW_ON_NUMPY = 2_000_000_000  # The additions that take numpy as long as loading numba takes.


class CompilePolicy(Policy):
    def advance(self, request: Request) -> None:
        selector = self.selector
        if not selector.lead.seconds and self._is_too_slow_to_start_on_numpy():
            self._move_to_numba(request)
        self.inner.advance(request)
        if selector.lead.universe.engine == "numpy":
            cost = _RULE_COST if selector.factory.is_loaded("numba") else LOADING_COST
            if selector.repays(cost, request):
                self._move_to_numba(request)

    def use_numba_if_loaded(self) -> None:
        if self.selector.factory.is_loaded("numba"):
            self.selector.lead.universe.use_numba()

    def _is_too_slow_to_start_on_numpy(self) -> bool:
        """Return whether one generation on numpy would take longer than loading numba.

        That happens under a Larger than Life rule with a long range.
        """
        universe = self.selector.lead.universe
        return (
            universe.engine == "numpy"
            and isinstance(universe, LargerThanLifeUniverse)
            and universe.taps_per_generation > _SLOW_ON_NUMPY
        )

    def _move_to_numba(self, request: Request) -> None:
        """Switch the world to numba if numba is ready, and otherwise let numba go on loading."""
        selector = self.selector
        if selector.load("numba", request):
            universe = selector.lead.universe
            universe.use_numba()
            selector.lead = TimedUniverse(universe, selector.clock)
