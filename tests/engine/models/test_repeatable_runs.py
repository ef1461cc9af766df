"""How a model's functions are called, its random streams, and the tables of its measures."""

import functools
import pickle
import threading
import tracemalloc
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import lifescope as ls
from lifescope.engine.models import python_model
from lifescope.engine.simulation import model_of


def count(number):
    return number + 1


def draw(state, rng):
    return rng.random()


def test_draws_depend_only_on_the_seed_and_the_generation():
    def greedy(state, generation, rng):
        first = rng.random()
        rng.random(generation)
        return first

    def draws(step, seed):
        simulation = ls.Simulation(
            setup=lambda rng: rng.random(), step=step, measures={"draw": float}, seed=seed
        )
        return simulation.run(3)["draw"].tolist()

    keys = [(0,), (1, 0), (1, 1), (1, 2)]
    streams = (np.random.PCG64(np.random.SeedSequence(7, spawn_key=key)) for key in keys)
    assert draws(draw, 7) == [np.random.Generator(one).random() for one in streams]
    assert draws(draw, 7) == draws(greedy, 7)
    assert len({*draws(draw, 7), *draws(draw, 8)}) == 8


def test_a_drawn_seed_is_told_and_kept_by_a_reset_and_a_pickle():
    simulation, other = ls.Simulation(0.0, draw), ls.Simulation(0.0, draw)
    assert simulation.seed != other.seed
    other.seed = simulation.seed
    last = simulation.step(3).state
    copy = pickle.loads(pickle.dumps(simulation))
    assert {one.reset().step(3).state for one in (simulation, other, copy)} == {last}


def passing_on(function):
    @functools.wraps(function)
    def wrapper(*arguments, **named):
        return function(*arguments, **named)

    return wrapper


@pytest.mark.parametrize("decorate", [lambda function: function, passing_on])
def test_each_function_gets_the_arguments_that_it_names(decorate):
    def setup(size, both, generation):
        return [(size, both, generation)]

    def step(calls, generation, both, wraps, edges="none", rng=None):
        calls.append((generation, both, wraps, edges, rng))

    parameters = {"size": (1, 9, 4), "both": (0, 9, 2), "wraps": True, "edges": ["dead", "wrap"]}
    simulation = ls.Simulation(setup=decorate(setup), step=decorate(step), parameters=parameters)
    simulation.step().parameters.update(size=5, wraps=False, edges="wrap")
    assert simulation.step().state == [
        (4, 2, 0),
        (0, 2, True, "dead", None),
        (1, 2, False, "wrap", None),
    ]
    assert simulation.reset().state == [(5, 2, 0)]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda step, *state, **named: step(*state, rng=7, generation=8, **named), [8, 7]),
        (lambda step, state, **named: step(state, 8, **{"rng": 7} | named), [8, 7]),
        (lambda step, *state, **named: step(*state, rng=7, **named), [1, 7]),
    ],
)
def test_a_decorator_may_supply_rng_or_generation_itself(call, expected):
    def step(state, generation, rng):
        return [generation, rng]

    wrapper = functools.wraps(step)(lambda *arguments, **named: call(step, *arguments, **named))
    simulation = ls.Simulation([], wrapper).step(2)
    assert simulation.state == expected and not model_of(simulation).uses_rng


def test_a_decorator_that_changes_the_state_is_never_applied_twice():
    @functools.wraps(draw)
    def wrapper(state, **named):
        state.append(1)
        return draw(state, **named)

    with pytest.raises(ls.OptionError, match="name the argument rng"):
        ls.Simulation([], wrapper).step()


def test_kwargs_get_every_parameter_and_a_parameter_may_be_called_generation_or_rng():
    def setup(**named):
        return [named]

    def step(calls, generation, rng, **named):
        calls.append({"generation": generation, "rng": rng, **named})

    parameters = {"generation": (0, 9, 7), "rng": ["old", "new"], "wraps": False}
    simulation = ls.Simulation(setup=setup, step=step, parameters=parameters)
    assert simulation.step().state == 2 * [{"generation": 7, "rng": "old", "wraps": False}]


@dataclass
class Counter:
    total: int = 0

    def plain(self):
        self.total += 1
        return "running"

    def optional(self, by=1):
        self.total += by

    def variadic(self, *arguments, **named):
        self.optional(*arguments, **named)

    def supplied(self, rng):
        self.total += rng.integers(1, 2)

    def requiring(self, state):
        state.total += 1

    def replacing(self):
        return Counter(self.total + 1)


@pytest.mark.parametrize(
    "method", ["plain", "optional", "variadic", "supplied", "requiring", "replacing"]
)
def test_a_method_of_the_state_is_given_the_state_only_if_it_requires_an_argument(method):
    counter = Counter()
    simulation = ls.Simulation(counter, getattr(counter, method)).step(3)
    assert pickle.loads(pickle.dumps(simulation)).step().state.total == 4
    assert simulation.reset().state is counter and simulation.step(2).state.total == 2
    simulation.state = Counter(10)
    assert simulation.step().state.total == 11


def test_a_grid_of_mesas_is_restored_in_place_because_its_copies_are_incomplete():
    class Grid(Counter):
        __module__ = "mesa.discrete_space.grid"

        def __deepcopy__(self, memo):
            return None

    grid = Grid()
    simulation = ls.Simulation([grid], lambda state: state[0].optional()).step(3)
    assert simulation.reset().state[0] is grid and grid.total == 0


def test_a_function_with_no_arguments_is_followed_and_reset():
    def update():
        nonlocal cells
        cells = cells + 1

    cells = np.zeros((2, 2))
    simulation = ls.Simulation(cells, update)
    assert simulation.step(3).state is cells and cells.sum() == 12
    assert simulation.reset().step().state is cells and cells.sum() == 4


def test_setup_resets_a_state_that_cannot_be_copied_and_leaves_the_old_state_alone():
    def step(state):
        state[1] += 1

    simulation = ls.Simulation(setup=lambda: [threading.Lock(), 0], step=step)
    old = simulation.step(3).state
    assert (simulation.reset().step().state[1], old[1]) == (1, 3)
    with pytest.raises(ls.OptionError, match="give it setup="):
        ls.Simulation(old, step).reset()


def test_a_model_that_does_not_repeat_is_pointed_to_rng(caplog):
    shared = np.zeros((2, 2))
    for simulation in (
        ls.Simulation(0.0, lambda _: np.random.random()),
        ls.Simulation(setup=lambda: shared, step=lambda array: np.add(array, 1, out=array)),
        ls.Simulation(setup=lambda rng: rng.random(), step=draw),
    ):
        for seed in (1, 1, 1, 2):
            simulation.seed = seed
            simulation.reset().step()
    of_seed, of_step, of_other_seed, of_setup = caplog.messages
    assert "seed has no effect" in of_seed and of_other_seed == of_seed
    assert "rng and generation" in of_step and "have it copy any array" in of_setup


def test_run_returns_its_own_rows_and_measured_has_those_of_the_whole_run():
    measures = {
        "n": float,
        "powers": lambda n: (
            {"square": n**2, "cube": n**3} if n % 2 else {"cube": n**3, "square": n**2}
        ),
        "signs": {"minus": lambda n: -n},
    }
    simulation = ls.Simulation(0, count, measures=measures).step(2)
    table, rows = pd.DataFrame(simulation.run(7, every=3)), np.array([2, 5, 8])
    expected = {"generation": rows, "n": rows, "cube": rows**3, "square": rows**2, "minus": -rows}
    assert list(table) == list(expected) and (table == pd.DataFrame(expected)).all(axis=None)
    simulation.measured["n"][:] = -1
    simulation.state = 20
    assert simulation.measured["generation"].tolist() == [0, 1, 2, 5, 8, 9]
    assert simulation.measured["n"].tolist() == [0, 1, 2, 5, 8, 20]
    assert simulation.reset().run(0)["n"].tolist() == simulation.measured["n"].tolist() == [0]


def test_without_measures_the_table_has_only_generations():
    simulation = ls.Simulation(0, count).step()
    assert simulation.run(4, every=2)["generation"].tolist() == [1, 3, 5]
    assert pd.DataFrame(simulation.measured).to_dict("list") == {"generation": list(range(6))}


def test_a_long_run_takes_little_more_memory_than_its_table():
    simulation = ls.Simulation(0, count, measures={"n": float, "size": abs}).step(10)
    tracemalloc.start()
    try:
        simulation.step(5000)
        used, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert used < 1.2 * sum(column.nbytes for column in simulation.measured.values())


def test_a_full_table_is_thinned_but_run_gives_every_row_or_refuses(monkeypatch, caplog):
    monkeypatch.setattr(python_model, "_LEAST_TABLE_BYTES", 0)
    simulation = ls.Simulation(0, count, measures={"n": float}, memory=4 * 16 * 100)
    generations, numbers = simulation.step(2000).measured.values()
    assert len(generations) <= 100 and np.array_equal(generations, numbers)
    assert generations[0] == 0 and np.diff(generations).max() < 200
    assert generations[-25:].tolist() == list(range(1976, 2001))
    for rows in (60, 99):
        first = simulation.generation
        assert simulation.run(rows)["n"].tolist() == list(range(first, first + rows + 1))
    with pytest.raises(ls.LimitError, match="larger every="):
        simulation.run(100)
    assert simulation.generation == 2159 and len(caplog.messages) == 1


def add(number, by):
    return number + by


def test_a_pickle_of_the_first_version_goes_on_and_is_replayed():
    fields = {"version": 1, "state": 5, "step": add, "view": None, "name": "add", "memory": 1 << 30}
    fields |= {"parameters": {"by": (0, 9, 1)}, "values": {"by": 4}, "measures": {"n": float}}
    fields |= {"generation": 3, "parameter_log": [(0, {"by": 1}), (1, {"by": 2})]}
    first = {"values": (0, (), None), "arrays": [], "containers": [], "shared": [], "nbytes": 0}
    simulation = ls.Simulation.__new__(ls.Simulation)
    simulation.__setstate__(fields | {"first": first})
    assert simulation.step().measured["n"].tolist() == [5, 9]
    model = model_of(simulation)
    model.rewind()
    assert [model.repeat_step() or model.state for _ in range(4)] == [1, 3, 5, 9]


def with_value(name, value):
    simulation = ls.Simulation(0, lambda n, edges: n, parameters={"edges": ["dead", "wrap"]})
    simulation.parameters[name] = value
    return simulation


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ls.Simulation(0, count, setup=int), "not both"),
        (lambda: ls.Simulation(setup=int), "step must be a function"),
        (lambda: ls.Simulation(step=count, setup=3), "setup must be a function"),
        (lambda: ls.Simulation(step=count, setup=lambda: None), "setup returned nothing"),
        (lambda: ls.Simulation(step=count, setup=lambda size: 0), r"as setup\(\).*'size'"),
        (lambda: ls.Simulation(0, count, parameters={"wind": True}), "wind=…"),
        (lambda: ls.Simulation(0, lambda wind: 0, parameters={"wind": True}), "state comes first"),
        (lambda: ls.Simulation(0, lambda rng: 0), 'the state as its first argument, "rng"'),
        (lambda: ls.Simulation(0, add, parameters={"by": []}), "list of strings"),
        (lambda: ls.Simulation(0, add, parameters={"by": "ab"}), "list of strings"),
        (lambda: with_value("edges", "warp").step(), 'one of "dead", "wrap", not "warp"'),
        (lambda: with_value("edge", "wrap").step(), "unexpected keyword argument 'edge'"),
        (lambda: ls.Simulation(0, count, seed=-1), "the seed must be at least 0"),
        (lambda: ls.Simulation(0, count).run(5, every=0), "at least 1"),
        (lambda: ls.Simulation(0, count, measures={"a": {"b": 1}}), '"b" must be a function'),
        (lambda: ls.Simulation(0, count, measures={"generation": abs}).step(), "two columns"),
        (lambda: ls.Simulation(0, count, measures={"a": abs, "b": {"a": abs}}).step(), "two col"),
        (lambda: ls.Simulation(0, count, measures={"a": lambda n: {n: 1}}).run(1), "same keys"),
    ],
)
def test_mistakes_are_named(call, cause):
    with pytest.raises(ls.OptionError, match=cause):
        call()


class Town:
    def __init__(self):
        self.days = 0

    def step(self):
        self.days += 1
        return 0.5

    def report(self):
        return {"happy": self.step()}


@pytest.mark.parametrize(
    "step", [Town.step, Town.report, lambda town: town.step(), lambda town: np.bool_(town.step())]
)
def test_a_statistic_that_a_step_returns_does_not_replace_an_object(step):
    assert ls.Simulation(setup=Town, step=step).step(3).state.days == 3


@pytest.mark.parametrize("state", [1, "one", (1, 2)])
def test_a_number_replaces_a_state_that_cannot_change_in_place(state):
    assert ls.Simulation(state, lambda _: 0.5).step().state == 0.5


def test_a_seed_that_nothing_uses_is_pointed_out_once(caplog):
    ls.Simulation(0.0, draw, seed=1).step()
    ls.Simulation(setup=lambda rng: rng.random(), step=count, seed=1).step()
    unseeded = ls.Simulation(0, count).step()
    assert not caplog.messages
    ls.Simulation(0, count, seed=1).step(2).reset().step().seed = 2
    (notice,) = caplog.messages
    assert "seed has no effect" in notice and "argument rng" in notice
    unseeded.seed = 3
    assert caplog.messages == [notice, notice]
