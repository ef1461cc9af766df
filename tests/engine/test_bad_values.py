"""Whatever a script passes, it gets an answer or one line of a `ValueError` of ours."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from gridkit import BoundedRectGrid
from scipy import sparse

import lifescope as ls

ODD_VALUES = [
    *(None, True, -1, 0, 3, 2.5, float("nan"), float("inf"), 1j, Fraction(1, 3)),
    *(-(10**5000), 10**5000, np.float32(2), np.uint8(2)),
    *("", "x", "a\nb\0", "\ud800", "x" * 5000, ":", b"glider", Path("no/such.rle")),
    *((), (1,), (1, 2, 3), ("a", "b"), (-1, 5), (2.5, None), (10**5000, 1), (10**40, 1)),
    *([[1, 0], [1]], [["a"]], [[None]], [[10**400]], {1: 2}, {1}, range(3), object(), print, ...),
    *(np.zeros(0), np.ones(3), np.eye(4), np.ones((2, 2, 2)), np.array([["a"]]), -np.eye(4)),
    *(sparse.eye_array(4), sparse.coo_array((10**8, 10**8)), sparse.coo_array([[1j]])),
    *(np.ma.masked, np.ma.masked_all((4, 4)), np.eye(4, dtype="m8[s]"), np.zeros((4, 4), "i,i")),
    *(slice(None, None, 0), slice("a", "b"), slice(0, 10**5000), slice(0.5, 2)),
    *(ls.Rect(0, 0, -1, 2), ls.Rect(0.5, 0, 1, 1), ls.Rect("a", 0, 1, 1), ls.Rect(9, 9, 1, 1)),
    *(ls.Rect(0, 0, 10**5000, 1), ls.Rect(0, 0, 0, 10**30), ls.Rect(10**5000, 0, 1, 1)),
]
OPTIONS = {"rule": None, "edges": None, "engine": "numpy", "memory": "10MB"}


def board():
    return ls.from_array(np.eye(4), **OPTIONS)


def plane():
    return ls.load("block", **OPTIONS)


def method(make, name):
    return lambda **given: getattr(make(), name)(*given.values())


CALLS = {
    "load": (ls.load, {"source": "glider", "size": None, **OPTIONS}),
    "parse": (ls.parse, {"text": "3o!", "size": None, **OPTIONS}),
    "soup": (
        ls.soup,
        {"width": 4, "height": 4, "density": 0.5, "seed": 1, "mask": None, **OPTIONS},
    ),
    "from_array": (ls.from_array, {"cells": np.eye(4), "mask": None, **OPTIONS}),
    "elementary": (
        ls.elementary,
        {"rule": 30, "row": [0, 1], "generations": 2, "edges": "wrap", "memory": "1MB"},
    ),
    "from_grid": (ls.from_grid, {"grid": None, "mask": None, **OPTIONS}),
    "Simulation": (
        ls.Simulation,
        {
            "state": 0,
            "step": abs,
            "view": None,
            "parameters": None,
            "measures": None,
            "name": None,
            "memory": None,
        },
    ),
    "parameter": (lambda given: ls.Simulation(0, abs, parameters={"a": given}), {"given": None}),
    "render": (
        ls.render,
        dict.fromkeys(
            ["path", "frames", "pixels", "region", "cmap", "colors", "vmin", "film", "grid"]
        )
        | {"world": np.eye(2), "every": 1, "fps": 1, "theme": "dark", "cell_size": 1},
    ),
}
METHODS = {
    "step": {"generations": 1},
    "identify": {"max_generations": 1},
    "__getitem__": {"key": 0},
    "__setitem__": {"key": (0, 0), "cells": 1},
    "__setattr__": {"name": "rule", "value": "Life"},
    "populations": {"generations": 1},
    "history": {"generations": 1, "every": 1, "region": None},
    "save": {"path": "a.rle"},
}
CALLS |= {
    f"{make.__name__}.{name}": (method(make, name), arguments)
    for make in (board, plane)
    for name, arguments in METHODS.items()
}


@pytest.mark.parametrize("name", CALLS)
def test_no_other_exception_leaks(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    call, arguments = CALLS[name]
    if name == "from_grid":
        arguments = arguments | {"grid": BoundedRectGrid(np.eye(4))}
    faults = []
    for argument in arguments.keys() - {"name"}:
        for index, value in enumerate(ODD_VALUES):
            try:
                call(**arguments | {argument: value})
            except Exception as error:
                is_ours = isinstance(error, ls.LifescopeError) and isinstance(error, ValueError)
                if not is_ours or any(sign in str(error) for sign in ("\n", " --", "`lifescope")):
                    faults.append(f"{argument}=ODD_VALUES[{index}]: {error!r:.150}")
    assert not faults, "\n".join(faults)


def test_an_unknown_name_gets_advice_that_a_script_can_take():
    with pytest.raises(ValueError, match='a name such as "glider"'):
        ls.load("zzzz")
    with pytest.raises(ValueError, match=r'line 1: rule "Zzzz".*; put Zzzz.rule in one of those'):
        ls.parse("x = 1, y = 1, rule = Zzzz\no!")
