"""A model goes back whole, however its step function reaches the state, or else says why not."""

import copy
import io
import pickle
import random
import threading
from collections import defaultdict, deque, namedtuple
from functools import partial
from types import SimpleNamespace

import numba
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from gridkit import BoundedRectGrid
from matplotlib.figure import Figure

import lifescope as ls

PRELUDE = """
Z = np.arange(36.0).reshape(6, 6)
def mix(a):
    return (np.roll(a, 1, 0) * 3 + np.roll(a, 1, 1) + 1) % 101
view = None
"""

# Each script defines `state`, `step` and perhaps `view`, as a user's would.
STYLES = {
    "an object that rebinds its array and holds None": """
state = SimpleNamespace(a=Z.copy(), last=None)
def step(s): s.a = mix(s.a)
view = lambda s: s.a
""",
    "a dict that rebinds its array and holds generators": """
state = {"a": Z.copy(), "rng": np.random.default_rng(1), "python": random.Random(1)}
state["old"] = np.random.RandomState(1)
def step(s): s["a"] = mix(s["a"]) + s["rng"].random() + s["python"].random() + s["old"].rand()
view = lambda s: s["a"]
""",
    "a generator in the state, used as a global": """
rng = np.random.default_rng(1)
state = Z, rng
def step(_): Z[:] = rng.random(Z.shape)
view = lambda s: s[0]
""",
    "a tuple of rebound globals, returned": """
state = U, V = Z, Z.T.copy()
def step(_):
    global U, V
    U, V = mix(U + V), mix(U)
    return U, V
view = lambda s: s[0]
""",
    "a tuple of rebound globals, not returned": """
state = U, V = Z, Z.T.copy()
def step(_):
    global U, V
    U, V = mix(U + V), mix(U)
view = lambda s: s[0]
""",
    "a dict of globals that a helper rebinds": """
U, V = Z, Z.T.copy()
state = {"u": U, "v": V}
def react():
    global U, V
    U, V = mix(U + V), mix(U)
step = lambda _: react()
view = lambda s: s["u"]
""",
    "two buffers that are swapped": """
state, spare = Z, np.zeros_like(Z)
def step(_):
    global Z, spare
    spare[:] = 1
    spare += mix(Z)
    Z, spare = spare, Z
""",
    "in place, returning the interior": """
state = Z[1:-1, 1:-1]
def step(_):
    Z[:] = mix(Z)
    return Z[1:-1, 1:-1]
""",
    "in place on the whole, returning the interior": """
state = Z
def step(_):
    Z[:] = mix(Z)
    return Z[1:-1, 1:-1]
view = lambda a: a[:4, :4]
""",
    "in place, returning a copy": """
state = Z
def step(_):
    Z[:] = mix(Z)
    return Z.copy()
""",
    "an array and a view of it": """
state = {"all": Z, "inner": Z[1:-1, 1:-1]}
def step(s): s["all"][:] = mix(s["all"])
view = lambda s: s["inner"]
""",
    "a new array and a view of it in each step": """
state = Z, Z[1:-1, 1:-1]
def step(s):
    s[1][:] += 1
    new = mix(s[0])
    return new, new[1:-1, 1:-1]
view = lambda s: s[0]
""",
    "a bound method that returns its attribute": """
class Model:
    def step(self, _):
        self.t += 1
        self.a = mix(self.a) + self.t
        return self.a
model = Model()
model.a, model.t = Z, 0
state, step = Z, model.step
""",
    "a callable object with a lock and a figure, which returns nothing": """
class Model:
    def __call__(self, _, by):
        self.a = mix(self.a) + by
model = Model()
model.a, model.lock, model.figure = Z, threading.Lock(), Figure()
state, step = Z, partial(model, by=2)
""",
    "agents that are born and die, reached through closures": """
class Agent:
    def __init__(self, x): self.x = x
first = Agent(1)
state = SimpleNamespace(agents=deque([first, Agent(2)]), seen=defaultdict(int), where=set())
state.grid = np.array([[first, None]])
def step(s):
    for agent in s.agents: agent.x += 1
    s.agents.append(Agent(first.x + s.grid[0, 0].x + s.seen["all"] + len(s.where)))
    s.seen["all"] += s.agents.popleft().x
    s.where.add(s.seen["all"])
view = lambda s: np.array([[agent.x for agent in s.agents]])
""",
    "a lambda that steps a global object": """
class Model:
    def step(self):
        self.a = mix(self.a)
        return self.a
model = Model()
state = model.a = Z
step = lambda _: model.step()
""",
    "a global dict that holds the state": """
held = {"grid": Z}
state = Z
def step(_): held["grid"] = mix(held["grid"])
""",
    "a copy of the interior, from the start": """
state = Z[1:-1, 1:-1].copy()
def step(_):
    Z[:] = mix(Z)
    return Z[1:-1, 1:-1].copy()
""",
    "the whole array as a default argument": """
state = Z[1:-1, 1:-1]
def step(_, grid=Z):
    grid[:] = mix(grid)
    return grid[1:-1, 1:-1]
""",
    "a named tuple of rebound globals": """
U, V = Z, Z.T.copy()
state = namedtuple("Pair", "u v")(U, V)
def step(_):
    global U, V
    U, V = mix(U + V), mix(U)
view = lambda s: s.u
""",
    "a rebound list of lists": """
state = rows = Z.tolist()
def step(_):
    global rows
    rows = mix(np.array(rows)).tolist()
""",
    "a global Dataset": """
state = xr.Dataset({"u": (("y", "x"), Z)})
def step(_): state["u"] = ("y", "x"), mix(state.u.values)
view = lambda s: s.u
""",
    "a table whose rows are relabelled": """
state = pd.DataFrame(Z)
def step(table):
    table.iloc[:] = mix(table.to_numpy())
    table.index = np.roll(table.index, 1)
view = lambda table: table.sort_index()
""",
    "a set of agents that hash by value": """
class Agent:
    def __init__(self, x): self.x = x
    def __hash__(self): return self.x
state = {Agent(1), Agent(2)}
def step(agents):
    for agent in list(agents):
        agents.remove(agent)
        agent.x += 10
        agents.add(agent)
view = lambda agents: [sorted(agent.x for agent in agents)]
""",
    "an xarray changed through its values": """
state = xr.DataArray(Z)
def step(_): Z[:] = mix(Z)
""",
    "a grid whose data is replaced": """
state = BoundedRectGrid(Z, crs=4326)
def step(_): state.data = mix(state.data)
view = lambda grid: grid.data
""",
}


def written_as(style):
    names = {"np": np, "random": random, "threading": threading, "xr": xr, "pd": pd}
    names["BoundedRectGrid"] = BoundedRectGrid
    for one in (SimpleNamespace, partial, Figure, deque, defaultdict, namedtuple):
        names[one.__name__] = one
    exec(PRELUDE + STYLES[style], names)
    view = names["view"] or np.asarray
    simulation = ls.Simulation(names["state"], names["step"], names["view"])
    return simulation, lambda: np.array(view(simulation.state)).tolist()


def frames_of(style, count):
    """The reference: a fresh copy of the script, which is only ever stepped forward."""
    simulation, seen = written_as(style)
    frames = [seen(), *(simulation.step() and seen() for _ in range(count))]
    assert frames[1] != frames[2] != frames[3]
    return frames


@pytest.mark.parametrize("style", STYLES)
def test_a_run_after_a_reset_or_a_film_is_the_same(style, caplog):
    expected = frames_of(style, 4)
    simulation, seen = written_as(style)
    for steps in (3, 2):
        assert simulation.step(steps).reset() and seen() == expected[0]
    assert simulation.step() and seen() == expected[1]
    ls.render(simulation, generations=3, pixels=(8, 8))
    assert [seen(), *(simulation.step() and seen() for _ in range(3))] == expected[1:]
    assert not caplog.messages


@pytest.mark.parametrize("style", STYLES)
def test_the_window_goes_back_and_steps_on_the_same(style, drive):
    expected = frames_of(style, 9)
    simulation, seen = written_as(style)
    driver = drive(simulation)
    driver.press(*["Space"] * 8)
    for key in ("B", "B", "B", "Space", "B", "Space", "Space", "R", "Space"):
        driver.press(key)
        assert seen() == expected[simulation.generation]
    assert simulation.generation == 1 and not driver.workspace.notices.failure


@pytest.mark.parametrize(
    "style",
    [
        "a tuple of rebound globals, not returned",
        "a dict of globals that a helper rebinds",
        "two buffers that are swapped",
        "a bound method that returns its attribute",
    ],
)
def test_a_state_that_is_set_reaches_the_variables_that_step_uses(style):
    (ahead, seen_ahead), (simulation, seen) = written_as(style), written_as(style)
    before = ahead.step().state
    simulation.step().state = copy.deepcopy(before)
    for state in (before, simulation.state):
        next(iter(state.values()) if isinstance(state, dict) else iter(state))[0] += 5
    assert simulation.step(2) and ahead.step(2) and seen() == seen_ahead() != frames_of(style, 3)[3]


class Remembering:
    def __init__(self):
        self.cells = self.previous = np.zeros((2, 2))

    def through_self(self, _):
        self.previous = self.cells.copy()
        self.cells += 1

    def through_argument(self, cells):
        self.previous = cells.copy()
        cells += 1

    def rebinding(self, _):
        self.cells = self.cells + 1


@pytest.mark.parametrize("method", ["through_self", "through_argument", "rebinding"])
def test_the_state_does_not_follow_an_attribute_that_only_remembers_it(method):
    model = Remembering()
    simulation = ls.Simulation(model.cells, getattr(model, method))
    for _ in range(2):
        assert simulation.step(3).state is model.cells and model.cells.sum() == 12
        simulation.reset()


def test_huge_integers_and_the_systems_generator_can_be_in_a_state():
    assert ls.Simulation(1 << 20000, lambda bits: bits >> 19999).step().state == 2
    assert ls.Simulation([random.SystemRandom(), 1], lambda s: [s[0], 2]).step().state[1] == 2


class Logging:
    def __init__(self):
        self.cells, self.log = np.zeros((2, 2)), []

    def step(self, _):
        self.cells = self.cells + 1
        self.log.append(self.cells.sum())
        return self.cells


def test_a_log_on_self_is_reset_and_one_outside_the_state_is_not():
    model, outside = Logging(), []
    log = model.log
    ls.Simulation(model.cells, model.step).step(3).reset().step()
    ls.Simulation(np.eye(2), lambda a: outside.append(1) or a + 1).step(3).reset().step()
    assert model.log is log and log == [4] and len(outside) == 4


def test_an_array_that_the_model_has_left_behind_is_not_overwritten():
    array = np.zeros((2, 2))
    simulation = ls.Simulation(array, lambda a: a + 1).step(2)
    array[:] = 7
    assert simulation.reset().state.sum() == 0 and array.sum() == 28


def test_a_variable_that_the_user_has_given_to_another_array_is_not_taken_back():
    first = np.zeros((2, 2))
    simulation = ls.Simulation(first, lambda a: a + first.size)
    first = other = np.ones((2, 2))
    assert simulation.step().reset().state.sum() == 0 and first is other


def counting():
    calls = []
    return lambda array: calls.append(0) or array + len(calls)


@pytest.mark.parametrize(
    "step", [counting(), lambda a: a + np.random.random(), lambda a: [a[0] + random.random()]]
)
def test_a_model_that_does_not_repeat_is_pointed_out_once(step, caplog):
    simulation = ls.Simulation(np.zeros((2, 2)), step, view=np.array)
    simulation.step(2)
    assert not caplog.messages
    for _ in range(3):
        simulation.reset().step(2)
    (notice,) = caplog.messages
    assert "random or keeps state of its own" in notice and "in the state" in notice


def test_a_change_by_the_user_is_not_taken_for_chance(caplog):
    simulation = ls.Simulation(np.zeros((2, 2)), lambda a, by: a + by, None, {"by": (0, 9, 1)})
    simulation.step().reset().parameters["by"] = 2
    simulation.step().reset().state[0, 0] = 5
    simulation.step().reset().step().reset().step()
    assert not caplog.messages


@pytest.mark.parametrize("wrap", [BoundedRectGrid, np.copy, lambda data: {"cells": data * 2}])
def test_a_step_that_changes_another_array_and_never_the_state_is_pointed_out_once(wrap, caplog):
    data = np.eye(5)

    def update_frame(frame):
        data[:] = np.roll(data, 1)

    ls.Simulation(wrap(data), update_frame).step(20).reset().step(3)
    (notice,) = caplog.messages
    assert 'changes the array "data" but never the state' in notice


def test_scratch_space_under_a_state_at_rest_is_not_pointed_out(caplog):
    counts = np.zeros((5, 5))

    def step(array):
        counts[:] = array + 1
        return array * (counts > 0)

    ls.Simulation(np.eye(5), step).step(20)
    assert not caplog.messages


def test_a_numba_function_is_a_step():
    @numba.njit
    def step(array, by):
        array[0, 0] += by

    simulation = ls.Simulation(np.zeros((2, 2)), step, parameters={"by": (0, 9, 2)})
    assert simulation.step(3).state.sum() == 6 and simulation.reset().state.sum() == 0


def warm_the_interior(state, by):
    state["inner"] += by + state["rng"].random()


def whole(state):
    return state["all"]


class NoInternalNames(pickle.Unpickler):
    def find_class(self, module, name):
        assert not module.startswith("lifescope.")
        return super().find_class(module, name)


@pytest.mark.parametrize(
    "clone",
    [copy.copy, copy.deepcopy, lambda one: NoInternalNames(io.BytesIO(pickle.dumps(one))).load()],
)
def test_a_pickled_simulation_goes_on_and_resets_apart_from_the_original(clone):
    array = np.zeros((4, 5, 3)).transpose(1, 0, 2) + 1
    state = {"all": array, "inner": array[1:-1, -2:0:-1], "rng": np.random.default_rng(1)}
    original = ls.Simulation(state, warm_the_interior, whole, {"by": (0, 9, 1)}, name="warm")
    original.parameters["by"] = 3
    again = clone(original.step(2))
    assert repr(again) == repr(original) and again.parameters == {"by": 3}
    for act in (ls.Simulation.step, ls.Simulation.reset, ls.Simulation.step):
        before = array.copy()
        act(again)
        assert np.array_equal(array, before)
        assert np.array_equal(whole(act(original).state), whole(again.state))


def test_a_pickled_method_is_still_bound_to_its_state():
    model = Logging()
    again = pickle.loads(pickle.dumps(ls.Simulation(model.cells, model.step).step(2)))
    assert again.step().state.sum() == 12 and again.reset().step().state.sum() == 4


@pytest.mark.parametrize(
    "style", ["a tuple of rebound globals, returned", "in place, returning the interior"]
)
def test_a_model_that_lives_in_globals_is_refused_a_pickle(style):
    with pytest.raises(ls.OptionError, match=r"keeps the state in the variable [UZ]"):
        pickle.dumps(written_as(style)[0])


def test_two_simulations_of_one_state_are_refused_but_may_share_a_map(monkeypatch):
    shown = []
    monkeypatch.setattr("lifescope.viewer.hosts.launch.show", lambda *given: shown.append(given))
    array, heights, box = np.eye(4), np.ones((4, 4)), SimpleNamespace(n=1)

    def show(*states):
        ls.show([ls.Simulation(one, abs, lambda _: array) for one in states], side_by_side=True)

    for states in ((array, array), (array, array[1:]), ([array], (array, 1)), (box, box)):
        with pytest.raises(ls.OptionError, match="the same state"):
            show(*states)
    show((array, heights), (array.copy(), heights), 0, 0)
    assert len(shown) == 1
