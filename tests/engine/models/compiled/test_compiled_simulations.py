"""A simulation with engine="cpu" does all that one in numpy does, with the same results."""

import dataclasses
import pickle
import re
import signal
import tracemalloc
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers.compiling import always_compiled, assert_identical, noise

import lifescope as ls
from benchmarks import sample_models
from lifescope.engine.models.compiled.cpu import back_end, kernels
from lifescope.engine.models.compiled.speed_choice import SpeedChoice
from lifescope.engine.models.compiled.tracing.trace import Trace
from lifescope.engine.simulation import model_of


@pytest.fixture
def plans_run(monkeypatch):
    """Return a list that gets each plan that the CPU runs."""
    plans, run = [], back_end.CpuBackEnd.run
    monkeypatch.setattr(
        back_end.CpuBackEnd, "run", lambda *given: plans.append(given[1]) or run(*given)
    )
    return plans


@pytest.mark.parametrize("name", sample_models.NAMES)
def test_each_sample_model_gives_numpys_run(name, plans_run):
    make = getattr(sample_models, name)
    expected = ls.Simulation(*make(80), seed=1).step(7).state
    assert_identical(always_compiled(*make(80), seed=1).step(7).state, expected)
    assert len(plans_run) >= 7 or name == "epidemic_loops"


@dataclasses.dataclass
class Pond:
    height: np.ndarray
    speed: np.ndarray
    time: float = 0.0


Pair = namedtuple("Pair", "now before")


def ripple(pond):
    pond.speed += np.roll(pond.height, 1, 0) - pond.height
    pond.height = pond.height + pond.speed / 4
    pond.time += 0.25


@pytest.mark.parametrize(
    ("make", "step"),
    [
        (lambda: Pond(noise(), noise(seed=1)), ripple),
        (
            lambda: Pond(noise(), noise()),
            lambda p: dataclasses.replace(p, height=p.speed + p.height),
        ),
        (lambda: Pair(noise(), noise(seed=1)), lambda p: Pair(p.now - p.before, p.now)),
        (lambda: {"u": [noise(), "name"], "n": 0}, lambda s: {"u": [s["u"][0] * 2, "x"], "n": 1}),
        (lambda: [noise(), np.ones(3)], lambda s: [s[0] * s[1][0], s[1] + 1]),
        (noise, lambda a: (np.pad(a, 1, "wrap") / 2)[:-2, 2:]),
        (lambda: np.asfortranarray(noise()), lambda a: a - (a * a).mean()),
        (lambda: noise() * 1j, lambda a: a * a + 0.1),
        (lambda: np.ma.masked_less(noise(), 0.1), lambda a: a + 1),
    ],
)
def test_each_form_of_state(make, step):
    expected = ls.Simulation(make(), step).step(7).state
    assert_identical(always_compiled(make(), step).step(7).state, expected)


def test_changes_in_place_reach_the_users_own_objects():
    pond = Pond(noise(), speed := noise(seed=1))
    assert always_compiled(pond, ripple).step(5).state is pond
    assert pond.speed is speed and pond.time == 1.25


def test_states_that_the_user_keeps_are_never_overwritten():
    simulation = always_compiled(np.zeros((64, 64)), lambda a: a + 1)
    kept = [simulation.step(3).state[1:] for _ in range(6)]
    assert [one.max() for one in kept] == [3, 6, 9, 12, 15, 18]


def test_a_global_or_an_array_changed_between_steps_takes_effect():
    rate, weights, rows = 1, np.ones(70), np.zeros((67, 70), int)
    simulation = always_compiled(np.zeros((67, 70)), lambda a: a[rows, 0] + rate * weights * 1)
    assert simulation.step(7).state.max() == 7
    rate, weights[:] = 2, 5
    assert simulation.step(2).state.max() == 27
    rows[0, 0] = 67
    with pytest.raises(IndexError, match="index 67 is out of bounds"):
        simulation.step()


def test_most_generations_of_a_plain_stencil_are_not_traced(monkeypatch, plans_run):
    traces, close = [], Trace.close
    monkeypatch.setattr(Trace, "close", lambda trace: traces.append(1) or close(trace))
    always_compiled(*sample_models.gray_scott(64)).step(60)
    assert len(plans_run) == 60 and len(traces) == 2


def test_moving_a_slider_compiles_nothing():
    def step(a, rate, wind):
        return np.roll(a, wind, 1) * rate + np.exp(-a / rate)

    def run(simulation):
        for rate, wind in (0.5, 1), (0.7, 1), (1.0, -2), (0.2, 3):
            simulation.parameters.update(rate=rate, wind=wind)
            yield simulation.step(3).state, kernels.kernel_for.cache_info().misses

    sliders = {"rate": (0.1, 1.0, 0.5), "wind": (-3, 3, 1)}
    states, compiled = zip(*run(always_compiled(noise(), step, None, sliders)), strict=True)
    assert len(set(compiled)) == 1
    assert_identical(
        list(states), [one for one, _ in run(ls.Simulation(noise(), step, None, sliders))]
    )


def test_a_small_grid_is_never_compiled(plans_run):
    simulation = ls.Simulation(*sample_models.life_roll(32), engine="cpu").step(5)
    assert not plans_run and "this small" in simulation.explain()


@pytest.mark.parametrize(("compiled", "plain"), [(1, 10), (3, 1), (100, 1), (1, 1.1)])
def test_the_faster_way_is_chosen_and_trials_cost_little(compiled, plain):
    choice, total = SpeedChoice(), 0
    for _ in range(5000):
        way = choice.choose()
        choice.record(way, seconds := compiled if way else plain)
        total += seconds
    assert total < 1.05 * 5000 * min(compiled, plain)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("compiled", "plain"), [(1.5, 1), (1, 1.5), (1, 10)])
def test_the_faster_way_is_chosen_though_the_work_varies_widely(compiled, plain, seed):
    choice, total, amounts = SpeedChoice(), 0, np.random.default_rng(seed).integers(1, 30, 3000)
    for work in amounts:
        if way := choice.choose():
            choice.note_plan_count(work)
        for taken in (False, True) if way and choice.must_time_both else (way,):
            choice.record(taken, seconds := work * (compiled if taken else plain))
            total += seconds
    assert total < 1.05 * amounts.sum() * min(compiled, plain)


def test_taking_a_generation_both_ways_changes_neither_its_cells_nor_its_draws():
    def step(sand, rng):
        sand += rng.random(sand.shape) < 0.3
        while sand.max() > 3:
            sand -= sand > 2

    start = np.random.default_rng(1).integers(0, 9, (64, 64))
    compiled, plain = (
        ls.Simulation(start.copy(), step, seed=1, engine=e) for e in ("cpu", "numpy")
    )
    compiled.step(2)
    assert model_of(compiled).compiled.choice._is_uneven
    assert np.array_equal(compiled.step(10).state, plain.step(12).state)


@pytest.mark.parametrize(
    ("compiled", "plain", "count"), [(1e-4, 3e-5, 33), (3e-5, 1e-4, 0), (0.1, 0.03, 0)]
)
def test_only_short_steps_that_are_faster_in_numpy_go_untimed(compiled, plain, count):
    choice = SpeedChoice()
    for _ in range(4):
        assert choice.grant_untimed_steps() == 0
        way = choice.choose()
        choice.record(way, compiled if way else plain)
    assert choice.grant_untimed_steps() == count


def test_the_choice_follows_a_change_in_the_work():
    choice = SpeedChoice()
    for generation in range(3000):
        way = choice.choose()
        choice.record(way, 2 if way else 10 if generation < 100 else 1)
    assert not choice.choose()


@pytest.mark.parametrize("name", ["gray_scott", "wave", "forest_fire", "life_gather", "lenia"])
def test_after_the_first_step_no_more_arrays_are_allocated_than_in_numpy(name, monkeypatch):
    monkeypatch.setattr(back_end.threads, "cores", lambda: 1)  # Each thread of an FFT has scratch.

    def peak(make):
        tracemalloc.start()
        try:
            simulation = make(*getattr(sample_models, name)(512), seed=1).step()
            tracemalloc.reset_peak()
            for _ in range(6):
                model_of(simulation).step()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(always_compiled)  # The compiler's modules and code are loaded.
    assert peak(always_compiled) <= peak(ls.Simulation) + 100_000  # Plans take a little.


def test_an_error_in_the_step_is_numpys_own():
    simulation = always_compiled(noise(), lambda a, generation: a + a[generation:]).step()
    with pytest.raises(ValueError, match="could not be broadcast"):
        simulation.step()
    assert simulation.generation == 1


@pytest.mark.parametrize("side", [8, 64])
@pytest.mark.parametrize("method", ["step", "run"])
def test_ctrl_c_leaves_a_whole_generation(side, method):
    def step(state, generation):
        state[0] += 1
        if generation == 5:
            signal.raise_signal(signal.SIGINT)
        state[1] += 1

    simulation = always_compiled([np.zeros((side, side)), np.zeros((side, side))], step)
    with pytest.raises(KeyboardInterrupt):
        getattr(simulation, method)(100)
    assert simulation.generation == 6 and {one.mean() for one in simulation.state} == {6}


def test_a_second_ctrl_c_stops_a_step_that_never_ends():
    def step(a):
        while a is not None:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        always_compiled(noise(), step).step()


def wildfire(make):
    state, step = sample_models.forest_fire(64)
    view = [ls.Layer(noise(shape=(64, 64))), ls.Layer(colors={1: "green", 2: "red"})]
    sliders = {"lightning": (0.0, 0.01, 0.001)}
    return make(state, step, view, sliders, {"trees": np.count_nonzero}, seed=3)


def test_measures_saving_pickles_and_reset(tmp_path):
    plain, compiled = wildfire(ls.Simulation), wildfire(always_compiled)
    assert_identical(compiled.run(6), plain.run(6))
    compiled.save(tmp_path / "run.npz")
    resumed = wildfire(always_compiled).restore(tmp_path / "run.npz")
    assert_identical(resumed.step(4).state, plain.step(4).state)
    assert_identical(compiled.reset().step(10).state, plain.state)

    copied = pickle.loads(pickle.dumps(always_compiled(Pond(noise(), noise()), ripple).step(3)))
    assert model_of(copied).compiled
    assert_identical(
        copied.step(3).state, ls.Simulation(Pond(noise(), noise()), ripple).step(6).state
    )


def test_a_sweep_gives_numpys_table(plans_run):
    with ThreadPoolExecutor(2) as executor:
        plain, compiled = (
            ls.sweep(wildfire(make), {"lightning": [0, 0.01]}, 5, 2, executor)
            for make in (ls.Simulation, always_compiled)
        )
    assert_identical(compiled, plain)
    assert plans_run


def test_paint_sliders_and_rewinding_in_a_tab(drive):
    def play(make):
        simulation = wildfire(make)
        driver = drive(model_of(simulation))
        driver.press(*["Space"] * 3)
        driver.drag((10, 10), (30, 12))
        model_of(simulation).choose_value("lightning", 0.01)
        driver.press(*["Space"] * 4)
        furthest = simulation.state.copy()
        driver.go_to(2)
        earlier = simulation.state.copy()
        driver.go_to(7)
        assert_identical(simulation.state, furthest)
        return earlier, furthest, simulation.measured

    assert_identical(play(always_compiled), play(ls.Simulation))


def test_a_film_is_the_same_and_leaves_the_state_alone(plans_run):
    state, step = sample_models.life_gather(72)
    before = state.copy()
    plain, compiled = (ls.render(state, step=step, engine=e, frames=4) for e in ("numpy", "cpu"))
    assert_identical((compiled, state), (plain, before))
    assert plans_run


def test_a_bad_engine_is_refused():
    with pytest.raises(ls.OptionError, match='must be "numpy", "cpu" or "gpu", not "numba"'):
        ls.Simulation(noise(), np.negative, engine="numba")
    with pytest.raises(ls.OptionError, match="with step="):
        ls.render(noise(), engine="cpu")


def test_explain_names_each_line_in_numpy_with_its_share_and_changes_nothing():
    def step(a):
        a += np.roll(a, 1, 0)
        a -= np.sort(a)
        a += np.linalg.inv(np.eye(300) + 1)[0, 0]

    simulation = ls.Simulation(noise(), step, engine="cpu")
    text, first = simulation.explain(), step.__code__.co_firstlineno
    assert re.search(
        rf"\d+%  in numpy: test_compiled_simulations.py, line {first + 2}: sort\n", text
    )
    assert "a -= np.sort(a)" in text and f"line {first + 3}: arrays that are not traced" in text
    assert sum(map(int, re.findall(r"(\d+)%", text))) == pytest.approx(100, abs=4)
    assert_identical((simulation.state, simulation.generation), (noise(), 0))


def test_explain_says_why_a_whole_step_runs_in_numpy():
    loops = ls.Simulation(*sample_models.epidemic_loops(64), engine="cpu")
    assert re.search(r"sample_models.py, line \d+ works on a few cells or rows", loops.explain())
    assert 'pass engine="cpu"' in ls.Simulation(noise(), np.negative).explain()
