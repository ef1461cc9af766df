"""Any sequence of operations gives the same integers on the GPU as in numpy, even if it is lost.

For a longer run, set `SEEDS=20`.
"""

import os
import pickle
import random

import numpy as np
import pytest

import lifescope as ls
from lifescope.engine.algorithms.gpu.process import GpuLost, GpuProcess
from lifescope.engine.simulation import model_of

SEEDS = range(int(os.environ.get("SEEDS", 1)))


def noise(seed):
    return np.random.default_rng(seed).integers(0, 99, (64, 64), np.int32)


class Rules:
    """The steps are methods, so that a simulation can be pickled with its fixed array."""

    def __init__(self):
        self.terrain = noise(9)

    def mix(self, a, by):
        return (a * 3 + np.roll(a, 1, 0) + self.terrain + by) % 101

    def array(self, a, by):
        return self.mix(a, by)

    def in_place(self, a, by):
        a[...] = self.mix(a, by)

    def view(self, a, by):
        return np.pad(self.mix(a, by), 1)[1:-1, 1:-1]

    def kept(self, state, by):
        return self.mix(state[0] + state[1], by), state[1]

    def leapfrog(self, state, by):
        return self.mix(state[0] + state[1], by), state[0]

    def swap(self, state, by):
        state[1][...] = self.mix(state[0] + state[1], by)
        return state[1], state[0]

    def record(self, state, by):
        state[1][...] = state[0]
        state[0] = self.mix(state[0], by)


FORMS = {
    **dict.fromkeys(["array", "in_place", "view"], lambda seed: noise(seed)),
    **dict.fromkeys(["kept", "leapfrog", "swap"], lambda seed: (noise(seed), noise(seed + 1))),
    "record": lambda seed: [noise(seed), noise(seed + 1)],
}


def arrays(state):
    return [state] if isinstance(state, np.ndarray) else list(state)


def total(state):
    return (state[0] if isinstance(state, tuple | list) else state).sum()


class Player:
    """One simulation. Each operation takes a number, and returns what the user would see."""

    def __init__(self, form, engine, folder, drive):
        self.form, self.rules, self.path = form, Rules(), folder / f"{engine}.npz"
        state = FORMS[form](0)
        view = None if isinstance(state, np.ndarray) else {"a": 0, "b": 1}
        step, measures = getattr(self.rules, form), {"total": total}
        self.simulation = ls.Simulation(
            state, step, view, {"by": (0, 9, 1)}, measures, engine=engine
        )
        self.held, self.tab = arrays(state), drive and drive(self.simulation)

    def step(self, n):
        self.simulation.step(1 + n % 3)

    def run(self, n):
        return self.simulation.run(1 + n % 4, every=2)

    def read(self, n):
        self.held = arrays(self.simulation.state)
        return [one.copy() for one in self.held]

    def read_held(self, n):
        return [one.copy() for one in self.held]

    def edit(self, n):
        arrays(self.simulation.state)[-(n % 2)][n % 64] = n % 50

    def edit_held(self, n):
        self.held[-1][n % 64] = n % 50

    def edit_fixed(self, n):
        self.rules.terrain[n % 64] += 1

    def set_state(self, n):
        self.simulation.state = state = FORMS[self.form](n)
        self.held = arrays(state)

    def reset(self, n):
        self.simulation.reset()

    def save(self, n):
        self.simulation.save(self.path)

    def restore(self, n):
        self.path.exists() and self.simulation.restore(self.path)

    def pickle(self, n):
        return arrays(pickle.loads(pickle.dumps(self.simulation)).state)

    def slider(self, n):
        model_of(self.simulation).choose_value("by", n % 9)

    def space(self, n):
        return self.look(self.tab.press(*["Space"] * (1 + n % 3)))

    def paint(self, n):
        return self.look(self.tab.drag((n % 20, 1), (20, n % 9)))

    def undo(self, n):
        return self.look(self.tab.press("Ctrl+Z"))

    def go_to(self, n):
        return self.look(self.tab.go_to(n % 8))

    def tab_reset(self, n):
        return self.look(self.tab.press("Ctrl+R"))

    def snapshot(self, n):
        model_of(self.simulation).snapshot()

    def look(self, _):
        self.tab.wait(0)
        fields = model_of(self.simulation).fields()
        return self.simulation.generation, [np.array(one.values) for one in fields]


SCRIPT = (
    "step step step step run read read_held edit edit_held edit_fixed set_state reset save restore "
    "pickle slider"
)
TAB = "space space space paint paint undo go_to go_to tab_reset slider snapshot"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("is_lost", [False, True], ids=["sound", "lost"])
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("names", [SCRIPT, TAB], ids=["script", "tab"])
def test_a_random_sequence(names, form, is_lost, seed, tmp_path, drive, monkeypatch):
    chance = random.Random(f"{form} {is_lost} {seed}")
    names, drive = names.split(), drive if names is TAB else None
    # A replay after a loss cannot know what a fixed array held before an edit that it has not seen.
    names = [one for one in names if not (is_lost and one == "edit_fixed")]
    players = [Player(form, engine, tmp_path, drive) for engine in ("gpu", "numpy")]
    sends, send = iter(range(chance.randrange(4, 30) if is_lost else 10**9)), GpuProcess.call

    def call(process, function, *arguments, **options):
        if function.endswith(":execute") and next(sends, None) is None:
            raise GpuLost("the GPU was lost")
        return send(process, function, *arguments, **options)

    monkeypatch.setattr(GpuProcess, "call", call)
    done = []
    for name in [*chance.choices(names, k=16), "read"]:
        done.append((name, number := chance.randrange(100)))
        found, expected = (getattr(one, name)(number) for one in players)
        try:
            np.testing.assert_equal(found, expected)
        except AssertionError:
            pytest.fail(" ".join(f"{name}({n})" for name, n in done), pytrace=False)
