"""On a bounded grid, "auto" tries the graphics card once, and keeps it if it is faster."""

import logging
from concurrent.futures import Future

from lifescope.engine.cells.quadtree import Cells
from lifescope.engine.errors import GpuError
from lifescope.engine.universes import loading
from lifescope.engine.universes.auto.chooser import AutoChooser, Request
from lifescope.engine.universes.factory import UniverseFactory

_GPU_COST = 2.0  # Seconds of stepping that repay loading wgpu and compiling for it.
_TRIAL_SECONDS = 0.2

_logger = logging.getLogger("lifescope")


class BoardChooser(AutoChooser):
    def __init__(self, factory: UniverseFactory, cells: Cells, generation: int) -> None:
        super().__init__(factory, factory.on_cpu(cells, generation))
        self._untried = factory.suits_gpu
        self._card_is_fit: Future[bool] | None = None
        self._cpu_rate: float | None = None

    def advance(self, request: Request) -> None:
        super().advance(request)
        lead = self.lead
        if lead.seconds < _TRIAL_SECONDS:
            return
        if self._cpu_rate is not None:
            slower, self._cpu_rate = lead.rate < self._cpu_rate, None
            if slower:
                old = lead.universe
                self.lead = self.timed(
                    lambda: self.factory.make("numba", old.snapshot(), old.generation)
                )
        elif self._untried and lead.universe.engine == "numba" and self.repays(_GPU_COST, request):
            self._card_is_fit = self._card_is_fit or loading.in_background(self._check_card)
            if request.awaits(self._card_is_fit):
                self._untried = False
                self._try_card(self._card_is_fit)

    def _check_card(self) -> bool:
        from lifescope.engine.universes import gpu

        try:
            card = gpu.open_card()
        except GpuError:
            return False
        if card.is_hardware:
            gpu.check_driver(card, self.factory.rule, self.factory.topology.surface)
        return card.is_hardware

    def _try_card(self, is_fit: Future[bool]) -> None:
        try:
            if is_fit.result():
                old, rate = self.lead.universe, self.lead.rate
                self.lead = self.timed(lambda: self.factory.on_gpu(old.snapshot(), old.generation))
                self._cpu_rate = rate
        except GpuError as error:
            _logger.warning("lifescope: %s; staying on the CPU", error)
