"""On the plane, "auto" races tiles against HashLife.

Nothing but running it tells how well a pattern memoises, and HashLife starts slowly even where it
ends up a million times faster. So now and then a rival starts from a copy of the lead's cells and
gets a share of the time, according to how it is doing. It takes over once it has caught up and is
clearly faster. The pause before the next race doubles, so the choice does not flap.
"""

from contextlib import suppress
from dataclasses import replace

from lifescope.engine.cells.quadtree import Cells, Quadtree
from lifescope.engine.errors import LimitError
from lifescope.engine.support.memory import Budget
from lifescope.engine.universes import loading
from lifescope.engine.universes.auto.chooser import LOADING_COST, AutoChooser, Request, Runner
from lifescope.engine.universes.factory import UniverseFactory
from lifescope.engine.universes.hashlife import HashLife
from lifescope.engine.universes.tiles import Tiles

_FIRST_PAUSE, _HASHLIFE_PAUSE = 0.01, 0.5
_LEAST_TRIAL, _TRIAL_SHARE = 0.012, 0.04  # Seconds, and share of the pause, that any rival gets.
_CLEARLY_FASTER = 1.3
_PROMISING = 0.2  # Of the lead's rate. On fresh soup HashLife stays below this.
_MOST_LOST = 0.6  # Of the lead's whole time, past and foreseen, to a rival that only promises.
_SECONDS_PER_BLOCK, _BYTES_PER_BLOCK = 4e-6, 4096  # To move cells to the other universe.
_FEW_BLOCKS = 512


Plane = Tiles | HashLife


class PlaneChooser(AutoChooser):
    lead: Runner[Plane]

    def __init__(self, factory: UniverseFactory, cells: Cells, generation: int) -> None:
        # What was saved as a large tree is presumably best run as one.
        if isinstance(cells, Quadtree) and not self._is_small(cells, factory.budget):
            super().__init__(factory, HashLife(cells, factory.rule, generation, factory.budget))
        else:
            super().__init__(factory, factory.on_cpu(cells, generation))
        self._rival: Runner[Plane] | None = None
        self._credit = self._trial = 0.0
        self._pause = _HASHLIFE_PAUSE if isinstance(self.lead.universe, HashLife) else _FIRST_PAUSE
        self._next_race = self._pause

    @staticmethod
    def _is_small(cells: Quadtree, budget: Budget) -> bool:
        extent = max(cells.bounds[2:]) if cells.bounds else 0
        return (
            cells.block_count <= min(_FEW_BLOCKS, budget.limit // _BYTES_PER_BLOCK)
            and extent < 1 << 32
        )

    def advance(self, request: Request) -> None:
        if isinstance(self.lead.universe, HashLife) and not loading.is_loaded(loading.HASHLIFE):
            # There is nothing else to carry on with.
            replace(request, patient=True).awaits(loading.load(loading.HASHLIFE))
        elif self._rival and self._credit > 0 and self._rival.universe.generation < request.goal:
            self._step_rival(self._rival, request)
        else:
            before = self.seconds
            super().advance(request)
            if self._rival:
                self._credit += (self.seconds - before) * self._share(self._rival, request)
            elif self.lead.universe.engine != "numpy" and self.lead.seconds >= self._next_race:
                self._start_race(request)

    def toggle(self, change: Cells) -> None:
        self._rival = None
        super().toggle(change)

    def _start_race(self, request: Request) -> None:
        lead, factory = self.lead.universe, self.factory
        outlook = self.lead.outlook(request.goal)
        # A window that is keeping up has nothing to gain.
        if outlook < 2 * _LEAST_TRIAL and not (
            request.patient and self.lead.seconds > LOADING_COST
        ):
            return
        module = loading.TILES if isinstance(lead, HashLife) else loading.HASHLIFE
        worth_loading = loading.is_loaded(module) or self.repays(LOADING_COST, request)
        if not (worth_loading and request.awaits(loading.load(module))):
            return

        self._trial = max(_LEAST_TRIAL, _TRIAL_SHARE * self._pause)
        self._rest()
        cells, room = lead.snapshot(), factory.budget.limit - lead.nbytes
        affordable = self._trial + _TRIAL_SHARE * min(outlook, 10 * self._pause)
        if cells.block_count > min(
            affordable / _SECONDS_PER_BLOCK, room // (_BYTES_PER_BLOCK * cells.planes)
        ):
            return
        other = "numba" if isinstance(lead, HashLife) else "hashlife"
        with suppress(LimitError):
            self._rival = self.timed(lambda: factory.make(other, cells, lead.generation))
            self._credit = self._trial

    def _step_rival(self, rival: Runner[Plane], request: Request) -> None:
        lead, budget = self.lead.universe, self.factory.budget
        rival.universe.allow(Budget(max(1, budget.limit - lead.nbytes)))
        try:
            seconds = rival.step(request)
        except LimitError:
            self._rest()
            return
        self.seconds, self._credit = self.seconds + seconds, self._credit - seconds
        level = rival.universe.generation >= lead.generation
        proven = rival.seconds >= self._trial or rival.universe.generation == request.goal
        if level and proven and self._is_faster(rival):
            rival.universe.allow(budget)
            self.lead, deposed = rival, self.lead
            self._pause = max(self._pause, _HASHLIFE_PAUSE)
            self._rest()
            # HashLife may have been warming up, so it keeps what it has learnt and races on.
            self._rival = deposed if isinstance(lead, HashLife) else None

    def _share(self, rival: Runner[Plane], request: Request) -> float:
        """The rival's seconds for each of the lead's. With none, the race is over."""
        lead = self.lead
        fits = lead.universe.nbytes + rival.universe.nbytes <= self.factory.budget.limit
        if fits and (self._is_faster(rival) or rival.seconds < self._trial):
            return 16
        promise = rival.rate / max(lead.rate, 1e-9) if isinstance(rival.universe, HashLife) else 0
        foreseen = lead.seconds + lead.outlook(request.goal)
        if fits and promise > _PROMISING and rival.seconds < _MOST_LOST * foreseen:
            return min(4, 4 / rival.seconds, (promise / _PROMISING) ** 2 / 2)
        self._rest()
        gain = lead.outlook(ahead := rival.universe.generation)
        is_worth_it = isinstance(lead.universe, Tiles) and gain > _TRIAL_SHARE * lead.seconds
        # It may have been running towards a further goal, which has since been given up.
        if fits and is_worth_it and ahead <= request.goal:
            self._catch_up_with(rival)
        return 0

    def _catch_up_with(self, rival: Runner[Plane]) -> None:
        """A rival that lost may still have got further, on its larger share of the time."""
        lead, ahead = self.lead, rival.universe
        with suppress(LimitError):
            self.lead = self.timed(
                lambda: self.factory.make(lead.universe.engine, ahead.snapshot(), ahead.generation)
            )
            self._next_race = self._pause

    def _is_faster(self, rival: Runner[Plane]) -> bool:
        return rival.rate > _CLEARLY_FASTER * self.lead.rate

    def _rest(self) -> None:
        """Ends any race, and puts the next one off."""
        self._rival, self._credit = None, 0.0
        self._pause *= 2
        self._next_race = self.lead.seconds + self._pause
