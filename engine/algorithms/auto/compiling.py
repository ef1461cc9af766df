"""The policy that moves a world from numpy to numba.

A world starts on numpy, which needs no loading or compiling, so a short job is done before compiled
code could have started. The world moves once its recent and remaining stepping would repay the wait
for that code, or at once if another world has already compiled the same rule. The cells stay where
they are, and only the code that steps them changes.
"""

from lifescope.engine.algorithms.auto.selector import Policy
from lifescope.engine.algorithms.auto.slices import Request, TimedUniverse
from lifescope.engine.algorithms.universe import Universe

_SLOW_ON_NUMPY = 400_000_000  # numpy takes a tenth of a second for this many additions.


class CompilePolicy(Policy):
    def advance(self, request: Request) -> None:
        selector = self.selector
        universe = selector.lead.universe
        if universe.engine == "numpy":
            is_slow = selector.factory.is_larger_than_life and _is_slow_on_numpy(universe)
            if (selector.load if is_slow else selector.load_if_repaid)("numba", request):
                universe.use_numba()
                selector.lead = TimedUniverse(universe, selector.clock)
        self.inner.advance(request)


def _is_slow_on_numpy(universe: Universe) -> bool:
    """Return whether a world steps so slowly with numpy that it should change to numba at once.

    That is so under a Larger than Life rule, if one generation would take more than about 0.1 s.
    """
    from lifescope.engine.algorithms.larger_than_life import LargerThanLifeUniverse

    return (
        isinstance(universe, LargerThanLifeUniverse)
        and universe.taps_per_generation > _SLOW_ON_NUMPY
    )
