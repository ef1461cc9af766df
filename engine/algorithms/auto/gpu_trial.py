"""The policy that tries stepping a world on the GPU once, and keeps the GPU if it is faster.

It acts in a long run on a finite grid that is stored as one whole array (a *dense board*). The
world's engine goes through these stages:

    numpy ──► numba ──► gpu ──► numba, for good, if the GPU was slower
"""

from concurrent.futures import Future
from contextlib import suppress

from lifescope.engine.algorithms.auto.selector import Policy, Selector, Stage
from lifescope.engine.algorithms.auto.slices import Request
from lifescope.engine.system import notices
from lifescope.engine.system.errors import GpuError, LimitError

_GPU_COST = 2.0  # The seconds of stepping that repay loading wgpu and compiling for it.
_TRIAL_SECONDS = 0.2  # An engine steps this long before its rate is believed.


class GpuPolicy(Policy):
    def __init__(self, selector: Selector, inner: Stage) -> None:
        super().__init__(selector, inner)
        self._is_untried = True
        self._has_gpu: Future[bool] | None = None
        self._rate_to_beat: float | None = None
        """The CPU's last speed in generations a second, saved to compare with the GPU's.

        It is None unless the GPU's speed is being measured.
        """

    def advance(self, request: Request) -> None:
        self.inner.advance(request)
        selector = self.selector
        lead = selector.lead
        # Tiles do not go on the GPU. To record populations it steps a generation at a time, which
        # would be no fair trial.
        if lead.seconds < _TRIAL_SECONDS or selector.factory.is_sparse or request.record:
            return
        if self._rate_to_beat is not None:
            self._end_trial(self._rate_to_beat)
        elif (
            self._is_untried
            and lead.universe.engine == "numba"
            and selector.repays(_GPU_COST, request)
        ):
            self._has_gpu = self._has_gpu or selector.factory.find_gpu()
            if request.awaits(self._has_gpu):
                self._start_trial(self._has_gpu)

    def _start_trial(self, has_gpu: Future[bool]) -> None:
        """Move the cells to the GPU, if there is one that works and has room for them."""
        self._is_untried = False
        selector = self.selector
        on_cpu = selector.lead
        try:
            # A board may be over a budget that has been lowered. It then stays where it is.
            with suppress(LimitError):
                if has_gpu.result():
                    selector.lead = selector.copy(on_cpu.universe, "gpu")
                    self._rate_to_beat = on_cpu.rate
        except GpuError as error:
            notices.tell(f"{error.cause}; staying on the CPU")

    def _end_trial(self, rate_to_beat: float) -> None:
        """Move the cells from the GPU to the CPU if the GPU steps slower than the CPU did."""
        self._rate_to_beat = None
        selector = self.selector
        lead = selector.lead
        # A board whose GPU has failed is on the CPU already.
        if lead.universe.engine == "gpu" and lead.rate < rate_to_beat:
            with suppress(LimitError):
                selector.lead = selector.copy(lead.universe, "numba")
