"""The choice of engine, on a pretend machine whose clock moves only as its universes step."""

import gc
import itertools
import logging
import weakref
from concurrent.futures import Future
from dataclasses import dataclass, field

import numpy as np
import pytest
from helpers import golly, reference
from helpers.reference import state_of

import lifescope as ls
from lifescope.engine.algorithms import auto
from lifescope.engine.algorithms.auto import Request, UniverseFactory
from lifescope.engine.algorithms.auto.slices import TimedUniverse
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.rules import LIFE, parse_with_grid
from lifescope.engine.system.memory import Budget
from lifescope.engine.world import automaton_of

SLICE = 0.005
HELD = 1000
TORUS = ":T99,99"


def finished(result=None, error=None):
    future = Future()
    future.set_exception(error) if error else future.set_result(result)
    return future


@dataclass
class Machine:
    rates: dict
    """Each engine's generations a second, or a function that gives them from its age in seconds."""
    first: str = "numpy"
    gpu: Future = field(default_factory=lambda: finished(False))
    loads: dict = field(default_factory=dict)
    is_cached: bool = False
    compiled: set = field(default_factory=set)
    refusals: dict = field(default_factory=dict)
    made: list = field(default_factory=list)
    cells: Blocks = field(default_factory=Blocks.empty)
    now: float = 0.0

    def start(self, grid=""):
        factory = PretendFactory(LIFE, parse_with_grid("Life" + grid)[1], Budget(10**6), self)
        return auto.start(factory, "auto", Blocks.empty(), 0, lambda: self.now)

    def load_all(self):
        self.loads = {"numba": finished(), "hashlife": finished()}

    def seconds_on(self, engine):
        return sum(universe.age for universe in self.made if universe.engine == engine)


@dataclass
class PretendUniverse:
    machine: Machine
    engine: str
    generation: int
    budget: Budget
    age: float = 0.0
    nbytes: int = HELD

    @property
    def jumps(self):
        return self.engine == "hashlife"

    def step(self, generations, stop):
        rate = self.machine.rates[self.engine]
        rate = rate(self.age) if callable(rate) else rate
        done = min(generations, max(1, round(rate * SLICE)))
        self.generation += done
        self.age += done / rate
        self.machine.now += done / rate

    def use_numba(self):
        self.engine = {"numpy": "numba"}.get(self.engine, self.engine)

    def allow(self, budget):
        self.budget = budget

    def snapshot(self):
        return self.machine.cells.moved(self.generation, 0)  # It is never seen to repeat.

    def toggle(self, change):
        pass

    def trim(self):
        pass


@dataclass(frozen=True)
class PretendFactory(UniverseFactory):
    machine: Machine
    suits_tiles = False

    def make(self, engine, cells, generation):
        if engine in self.machine.refusals:
            raise self.machine.refusals[engine]
        self.machine.made.append(PretendUniverse(self.machine, engine, generation, self.budget))
        return self.machine.made[-1]

    def make_first(self, cells, generation):
        return self.make(self.machine.first, cells, generation)

    def load(self, engine):
        return self.machine.loads.setdefault(engine, finished())

    def is_loaded(self, engine):
        future = self.machine.loads.get(engine)
        return bool(future and future.done() and not future.exception())

    def is_cached(self, engine):
        return self.machine.is_cached

    def prepare_rule(self, engine):
        self.machine.compiled.add(engine)

    def is_compiled(self, engine):
        return engine in self.machine.compiled

    def find_gpu(self):
        return self.machine.gpu


def run(selector, goal=10**30, seconds=60, blocking=True):
    """Step until the goal or for that many seconds, and return the engines that led, in turn."""
    engines = [selector.lead.universe.engine]
    end = selector.seconds + seconds
    while selector.lead.universe.generation < goal and selector.seconds < end:
        selector.advance(Request(goal, lambda: False, blocking))
        engines.append(selector.lead.universe.engine)
        assert selector.lead.universe.generation <= goal
    return [engine for engine, _ in itertools.groupby(engines)]


def run_until_a_race(selector):
    while selector.nbytes == HELD:
        selector.advance(Request(10**30, lambda: False))


@pytest.mark.parametrize("grid", ["", TORUS])
@pytest.mark.parametrize(("is_cached", "generations"), [(False, 400), (True, 50)])
def test_a_short_run_loads_nothing(grid, is_cached, generations):
    machine = Machine({"numpy": 1000}, is_cached=is_cached)
    assert run(machine.start(grid), goal=generations) == ["numpy"] and not machine.loads


def test_code_that_is_cached_is_loaded_for_a_shorter_run():
    machine = Machine({"numpy": 1000, "numba": 20_000}, is_cached=True)
    assert run(machine.start(TORUS), goal=100) == ["numpy", "numba"]
    assert machine.now < 0.011


def test_a_rule_that_is_already_compiled_takes_no_step_on_numpy():
    machine = Machine({"numba": 20_000}, compiled={"numba"})
    assert run(machine.start(TORUS), goal=1) == ["numpy", "numba"]


def test_a_far_jump_compiles_hashlife_and_tiles_at_the_same_time():
    machine = Machine({"numpy": 1000}, loads={"numba": Future()})
    assert run(machine.start(), seconds=0.1, blocking=False) == ["numpy"]
    assert set(machine.loads) == {"numba", "hashlife"}


def test_a_long_run_moves_to_numba_as_soon_as_that_is_foreseen():
    selector = Machine({"numpy": 1000, "numba": 20_000}).start(TORUS)
    assert run(selector, goal=20_000) == ["numpy", "numba"]
    assert selector.seconds == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize(("idle", "engine"), [(0.016, "numpy"), (0.001, "numba")])
def test_single_steps_move_to_numba_only_if_they_keep_the_world_busy(idle, engine):
    machine = Machine({"numpy": 1000, "numba": 20_000})
    selector = machine.start(TORUS)
    for goal in range(1, 2000):
        run(selector, goal)
        machine.now += idle
    assert selector.lead.universe.engine == engine


def test_a_run_that_does_not_block_carries_on_with_numpy_while_numba_loads():
    machine = Machine({"numpy": 1000, "numba": 20_000}, loads={"numba": Future()})
    selector = machine.start(TORUS)
    assert run(selector, seconds=3, blocking=False) == ["numpy"]
    machine.loads["numba"].set_result(None)
    assert run(selector, seconds=1, blocking=False) == ["numpy", "numba"]


@pytest.mark.parametrize(
    ("grid", "is_hardware", "rate", "engines"),
    [
        (TORUS, True, 30_000, ["gpu"]),
        (TORUS, True, 10_000, ["gpu", "numba"]),
        (TORUS, False, 30_000, []),
        (":K99*,99", True, 30_000, []),
        (":T99,0", True, 30_000, []),
    ],
)
def test_a_gpu_is_tried_once_and_kept_if_faster(grid, is_hardware, rate, engines, caplog):
    machine = Machine({"numpy": 1000, "numba": 20_000, "gpu": rate}, gpu=finished(is_hardware))
    assert run(machine.start(grid)) == ["numpy", "numba", *engines] and not caplog.records


@pytest.mark.parametrize("fails_its_check", [True, False])
def test_a_gpu_that_fails_is_left_alone_with_one_warning(fails_its_check, caplog):
    machine = Machine({"numpy": 1000, "numba": 20_000}, gpu=finished(True))
    if fails_its_check:
        machine.gpu = finished(error=ls.GpuError("it failed"))
    else:
        machine.refusals["gpu"] = ls.GpuError("it failed", "use the CPU")
    assert run(machine.start(TORUS)) == ["numpy", "numba"]
    warning = ("lifescope", logging.WARNING, "lifescope: it failed; staying on the CPU")
    assert caplog.record_tuples == [warning]


def test_a_pattern_that_memoises_goes_to_hashlife_and_stays():
    machine = Machine({"numpy": 1000, "numba": 20_000, "hashlife": lambda age: 6000 + 1e6 * age**2})
    assert run(machine.start()) == ["numpy", "numba", "hashlife"]
    assert machine.seconds_on("numba") < 0.1 * machine.now


@pytest.mark.parametrize("power", [1, 2])
def test_the_time_to_come_is_foreseen_for_a_steady_pattern_and_for_a_growing_one(power):
    machine = Machine({"numba": lambda age: 10_000 / power * (age + 1e-4) ** (1 / power - 1)})
    timed = TimedUniverse(PretendUniverse(machine, "numba", 0, Budget(1)), lambda: machine.now)
    while timed.universe.generation < 10_000:
        timed.step(Request(10_000, lambda: False))
    foreseen, before = timed.foreseen_seconds(50_000), machine.now
    while timed.universe.generation < 50_000:
        timed.step(Request(50_000, lambda: False))
    assert foreseen == pytest.approx(machine.now - before, rel=0.2)


def test_a_soup_stays_on_tiles_and_races_cost_it_little():
    machine = Machine({"numpy": 1000, "numba": 20_000, "hashlife": 2000})
    assert run(machine.start()) == ["numpy", "numba"]
    assert 0 < machine.seconds_on("hashlife") < 0.06 * machine.now


def warming_up(slow, seconds):
    """Return a rate that is `slow` for that many seconds, and then far faster than any other."""
    return lambda age: slow if age < seconds else 1e9


@pytest.mark.parametrize("seconds_on_tiles", [0.1, 0.5, 2])
@pytest.mark.parametrize(
    ("slow", "warm_share"), [(1, 0), (5000, 0.05), (10_000, 0.15), (6000, 99), (16_000, 99)]
)
def test_a_run_takes_little_longer_than_on_the_better_engine(seconds_on_tiles, slow, warm_share):
    warm = warm_share * seconds_on_tiles
    rates = {"numba": 20_000, "hashlife": warming_up(slow, warm)}
    machine = Machine(rates, compiled={"numba", "hashlife"})
    machine.load_all()
    run(selector := machine.start(), goal=int(20_000 * seconds_on_tiles))
    assert selector.seconds < 1.5 * min(seconds_on_tiles, warm + SLICE) + 0.005


@pytest.mark.parametrize(("goal", "is_compiled"), [(400, False), (4000, True)])
def test_hashlife_compiles_a_rule_only_for_a_run_that_may_repay_it(goal, is_compiled):
    machine = Machine({"numba": 20_000, "hashlife": 1e9}, compiled={"numba"})
    machine.load_all()
    run(machine.start(), goal)
    assert ("hashlife" in machine.compiled) == is_compiled


@pytest.mark.parametrize(
    ("hashlife", "blocking", "engines"),
    [
        (1e6, True, ["numpy", "hashlife"]),
        (2000, True, ["numpy", "numba"]),
        (1e6, False, ["numpy", "numba", "hashlife"]),
    ],
)
def test_hashlife_steps_a_large_pattern_first_if_the_caller_waits(hashlife, blocking, engines):
    cells = Blocks.from_states(np.ones((64, 64 * 600), np.uint8), 0, 0)
    rates = {"numpy": 100, "numba": 20_000, "hashlife": hashlife}
    selector = Machine(rates, is_cached=True, cells=cells).start()
    selector.allow(Budget(10**9))
    assert run(selector, 50_000, blocking=blocking) == engines
    assert selector.seconds < 3


def test_a_window_goes_on_while_a_rival_is_only_a_little_faster():
    machine = Machine({"numpy": 1000, "numba": 20_000, "hashlife": 25_000})
    assert run(selector := machine.start(), blocking=False) == ["numpy", "numba"]
    assert selector.lead.universe.generation > 0.6 * 20_000 * machine.now


def test_a_soup_that_came_as_a_tree_goes_to_tiles():
    machine = Machine({"numba": 20_000, "hashlife": 2000}, first="hashlife")
    assert run(machine.start()) == ["hashlife", "numba"]


def test_the_lead_does_not_change_for_a_small_gain():
    machine = Machine({"numpy": 1000, "numba": 20_000, "hashlife": 22_000})
    assert run(machine.start()) == ["numpy", "numba"]


def test_a_short_step_after_a_long_one_was_given_up_is_exact():
    # HashLife runs ahead on its larger share of the time, and loses once the goal is near.
    machine = Machine({"numpy": 1000, "numba": 20_000, "hashlife": 22_000})
    selector = machine.start()
    while machine.made[-1].generation < selector.lead.universe.generation + 5000:
        selector.advance(Request(10**30, lambda: False))
    for _ in range(9):
        run(selector, goal := selector.lead.universe.generation + 1)
        assert selector.lead.universe.generation == goal
    assert selector.nbytes == HELD


def test_a_faster_rival_that_is_past_a_goal_which_was_given_up_is_dropped():
    selector = (machine := Machine({"numpy": 1000, "numba": 20_000, "hashlife": 10**6})).start()
    while machine.made[-1].generation <= selector.lead.universe.generation + 100:
        selector.advance(Request(10**30, lambda: False))
    assert selector.nbytes == 2 * HELD
    run(selector, selector.lead.universe.generation + 1)
    assert selector.nbytes == HELD


def test_a_rival_that_is_first_at_the_goal_wins_however_slowly_it_ended():
    machine = Machine({"numpy": 1000, "numba": 20_000})
    selector = machine.start()
    while machine.made[-1].engine != "hashlife":
        selector.advance(Request(10**6, lambda: False))
    rival = machine.made[-1]
    # Its first slice ends 20 generations short of the goal, and it crawls the rest of the way.
    first_rate = (10**6 - 20 - rival.generation) / SLICE
    machine.rates["hashlife"] = lambda age: 200 if age else first_rate
    run(selector, 10**6)
    assert selector.lead.universe is rival and selector.seconds < 5


def test_tiles_take_up_the_cells_of_a_loser_that_got_further():
    rates = {"numpy": 1000, "numba": 20_000, "hashlife": lambda age: 22_000 if age < 1 else 200}
    machine = Machine(rates)
    assert run(machine.start(), seconds=5) == ["numpy", "numba"]
    _, loser, successor, *_ = machine.made
    assert successor.generation - 20_000 * successor.age == pytest.approx(loser.generation)


def test_a_count_beyond_reach_is_refused_after_a_moment_and_waits_for_no_loading():
    machine = Machine({"numpy": 1000}, loads={"numba": Future()})
    selector = machine.start()
    for attempts in (1, 2):
        with pytest.raises(
            ls.LimitError, match=r"has settled can be stepped 2\^2047 .*; ask for fewer"
        ):
            run(selector, goal=2**3000)
        assert machine.now == pytest.approx(0.5 * attempts, abs=0.03)


def test_the_allowance_reaches_the_factory_the_lead_and_the_rival():
    machine = Machine({"numpy": 1000, "numba": 20_000, "hashlife": 2000})
    run_until_a_race(selector := machine.start())
    selector.allow(Budget(5000))
    lead, rival = machine.made
    assert selector.factory.budget == lead.budget == Budget(5000)
    assert (rival.budget, selector.nbytes) == (Budget(5000 - HELD), 2 * HELD)


@pytest.mark.parametrize(
    "change",
    [
        lambda selector: selector.trim(),
        lambda selector: selector.allow(Budget(HELD)),
        lambda selector: selector.toggle(Blocks.empty()),
    ],
)
def test_trimming_a_tight_allowance_or_an_edit_drops_the_rival(change):
    machine = Machine({"numpy": 1000, "numba": 20_000, "hashlife": 2000})
    run_until_a_race(selector := machine.start())
    change(selector)
    assert selector.nbytes == HELD and selector.lead.universe is machine.made[0]


def test_real_cells_come_through_every_move_on_the_plane():
    cells = reference.random_cells(1, 0, 0, 16, 16)
    automaton = automaton_of(reference.world_of(cells))
    ticks = itertools.count()
    # Every slice seems to take as long, so HashLife wins once its jumps have grown.
    selector = auto.start(
        automaton.factory, "auto", automaton.snapshot().cells, 0, lambda: next(ticks) * SLICE
    )
    engines = {selector.lead.universe.engine}
    while selector.lead.universe.generation < 150:
        selector.advance(Request(150, lambda: False, max_slice=1))
        engines.add(selector.lead.universe.engine)
    assert engines == {"numpy", "numba", "hashlife"}
    bounds = selector.lead.universe.bounds()
    reached = reference.from_array(selector.lead.universe.read(bounds), bounds.x, bounds.y)
    assert reached == reference.step(cells, reference.LIFE, 150)


def test_tiles_at_the_memory_limit_go_on_as_hashlife():
    spacefiller = golly.PATTERNS / "Life/Breeders/spacefiller.rle"
    world = ls.load(spacefiller, memory="5MB").step(100_000)
    assert world.engine == "hashlife"
    assert world.population == golly.population(spacefiller, "B3/S23", 100_000, 100_000)


def test_single_steps_agree_with_a_long_one():
    for rule in ("Life:T64,64", "B013/S2:P70,9", "345/2/4:T9,70", "B0/S1:D9,9", "Life:K9*,9"):
        world, expected = (ls.soup(rule=rule, seed=1, engine="numba") for _ in range(2))
        for _ in range(21):
            world.step()
        assert state_of(world) == state_of(expected.step(21))


def test_a_policy_that_is_added_sees_the_generation_that_it_asks_for():
    seen = []

    class EveryHundredth(auto.Policy):
        def advance(self, request):
            self.inner.advance(request)
            generation = self.selector.lead.universe.generation
            if generation == self.due:
                seen.append(generation)
            self.due = generation - generation % 100 + 100

    factory = Machine({"numpy": 7000}).start(TORUS).factory
    run(auto.Selector(factory, factory.make("numpy", Blocks.empty(), 0), [EveryHundredth]), 350)
    assert seen == [100, 200, 300]


@pytest.mark.parametrize("grid", ["", ":T2000,2000"])
def test_a_selector_that_is_dropped_frees_its_universe_without_the_garbage_collector(grid):
    automaton = automaton_of(ls.load("glider", rule=f"Life{grid}").step(3))
    universe = weakref.ref(automaton.selector.lead.universe)
    gc.disable()
    try:
        automaton.restore(automaton.snapshot())
        assert universe() is None
    finally:
        gc.enable()
