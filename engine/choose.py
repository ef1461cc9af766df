"""Which universe holds a pattern, and which back end steps it."""

import importlib
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait

from lifescope.engine.board import Board, Tube
from lifescope.engine.cells.blocks import Blocks
from lifescope.engine.errors import OptionError, quoted
from lifescope.engine.memory import Budget
from lifescope.engine.rules import Rule
from lifescope.engine.tiles import Tiles
from lifescope.engine.topology import Topology
from lifescope.engine.universe import Stop, Universe

ENGINES = ("auto", "numpy", "numba")

# Seconds of stepping with numpy that repay loading numba, or compiling one more rule for it.
_LOADING_COST, _RULE_COST = 0.5, 0.02
# A world that keeps numpy busy for less than this share of the time stays on it.
_IDLE_SHARE = 0.1

_loading: dict[str, Future[object]] = {}


def check_engine(engine: str) -> None:
    if engine not in ENGINES:
        known = "is not in this version" if engine in ("gpu", "hashlife") else "does not exist"
        raise OptionError(f"the engine {quoted(str(engine))} {known}; use {', '.join(ENGINES)}")


def make_universe(
    cells: Blocks, rule: Rule, topology: Topology, generation: int, budget: Budget
) -> Universe:
    if topology.is_open:
        return Tiles(cells, rule, generation, budget)
    if topology.rect is None:
        return Tube(cells, rule, topology, generation, budget)
    Board.check_fits(topology.width, topology.height, rule, budget, "try --edges open")
    return Board(cells, rule, topology, topology.rect, generation)


class Chooser:
    """Starts a universe on numpy and, under "auto", moves it to numba once that pays."""

    def __init__(self, universe: Universe, engine: str) -> None:
        self._universe = universe
        self._watching = engine == "auto"
        family = "tiles" if isinstance(universe, Tiles) else "board"
        self._module = f"lifescope.engine.{family}.numba_stepper"
        self._spent, self._last_seen = 0.0, time.perf_counter()
        if engine == "numba":
            self._load().result()
            universe.use("numba")

    def observe(self, seconds: float, done: int, left: int, stop: Stop, patient: bool) -> None:
        """Takes note of a slice of stepping. A patient caller waits for numba to load."""
        if not self._watching:
            return
        now = time.perf_counter()
        idle, self._last_seen = now - self._last_seen - seconds, now
        self._spent = max(0.0, self._spent - _IDLE_SHARE * idle) + seconds
        loading = _loading.get(self._module)
        cost = _RULE_COST if loading and loading.done() else _LOADING_COST
        # The first slices say little: the pattern may be about to die down.
        outlook = seconds * min(left, 1 << 62) / max(done, 1) if self._spent > cost / 25 else 0
        if self._spent + outlook < cost:
            return
        loading = self._load()
        while patient and left and not loading.done() and not stop():
            wait([loading], timeout=0.02)
        if loading.done():
            self._watching = False
            if loading.exception() is None:
                self._universe.use("numba")

    def _load(self) -> Future[object]:
        """On a thread of its own, so that stepping goes on and Ctrl-C is heard."""
        if self._module not in _loading:
            loader = ThreadPoolExecutor(1, "lifescope-compile")
            _loading[self._module] = loader.submit(importlib.import_module, self._module)
            loader.shutdown(wait=False)
        return _loading[self._module]
