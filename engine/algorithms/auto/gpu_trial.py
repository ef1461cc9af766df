"""On a bounded grid, "auto" tries the graphics card once, and keeps it if it is faster.

numpy ──► numba ──► gpu ──► numba, for good, if the card was slower
"""

from concurrent.futures import Future
from contextlib import suppress

from lifescope.engine.algorithms.auto.selector import AutoChooser
from lifescope.engine.algorithms.auto.slices import Request, TimeSource
from lifescope.engine.algorithms.factory import UniverseFactory
from lifescope.engine.algorithms.universe import Universe
from lifescope.engine.system import notices
from lifescope.engine.system.errors import GpuError, LimitError

_GPU_COST = 2.0  # Seconds of stepping that repay loading wgpu and compiling for it.
_TRIAL_SECONDS = 0.2  # An engine steps this long before its rate is believed.


class BoardChooser(AutoChooser):
    def __init__(self, factory: UniverseFactory, universe: Universe, clock: TimeSource) -> None:
        super().__init__(factory, universe, clock)
        self._card_is_untried = factory.suits_gpu
        self._has_card: Future[bool] | None = None
        self._rate_to_beat: float | None = None

    def _advance(self, request: Request) -> None:
        super()._advance(request)
        lead = self.lead
        # The card is counted a generation at a time, which would be no fair trial.
        if lead.seconds < _TRIAL_SECONDS or request.record:
            return
        if self._rate_to_beat is not None:
            self._judge_card(self._rate_to_beat)
        elif (
            self._card_is_untried
            and lead.universe.engine == "numba"
            and self._repays(_GPU_COST, request)
        ):
            self._has_card = self._has_card or self.factory.find_gpu()
            if request.awaits(self._has_card):
                self._try_card(self._has_card)

    def _try_card(self, has_card: Future[bool]) -> None:
        self._card_is_untried = False
        cpu = self.lead
        try:
            # A board may be over a budget that has been lowered. It then stays where it is.
            with suppress(LimitError):
                if has_card.result():
                    self.lead = self._copy_to("gpu", cpu.universe)
                    self._rate_to_beat = cpu.rate
        except GpuError as error:
            notices.tell(f"{error.cause}; staying on the CPU")

    def _judge_card(self, rate_to_beat: float) -> None:
        self._rate_to_beat = None
        # A board whose card has failed is on the CPU already.
        if self.lead.universe.engine == "gpu" and self.lead.rate < rate_to_beat:
            with suppress(LimitError):
                self.lead = self._copy_to("numba", self.lead.universe)
