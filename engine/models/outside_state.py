"""Finds what a model's step changes outside the state, which no snapshot or saved run holds.

That may be a global clock, a class's list of its agents, or the generator behind `np.random`. Each
is compared before and after a few steps. A log or a counter that the step never reads is ignored,
and so is a variable that holds an array, since most such arrays are scratch space.
"""

import pickle
import random
import sys
import sysconfig
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from lifescope.engine.models import parts
from lifescope.engine.system import notices, variables
from lifescope.engine.system.errors import printable, quoted

if TYPE_CHECKING:
    from lifescope.engine.models.python_model import PythonModel

# Input data may be huge, so only this many parts of a variable, and no larger array, are compared.
_MOST_PARTS, _MOST_CELLS = 2000, 1 << 16
_GENERATORS = np.random.Generator, np.random.RandomState, random.Random
_PLAIN_TYPES = int, float, complex, str, np.generic, tuple, list, dict, set, deque, SimpleNamespace
_LIBRARY_FOLDERS = tuple(map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))


class OutsideState:
    """Detects steps that change a variable or random generator outside the model's state.

    Going back cannot restore those, and a saved run does not hold them, so the user is told once.
    """

    def __init__(self, model: "PythonModel") -> None:
        self._model = model
        self._variable = ""
        """The name of a variable outside the state that a step has changed, if one is known."""
        self._generator = ""
        """The name of a generator outside the state that a step has drawn from, if one is known."""
        self._told: set[str] = set()

    @property
    def is_watching(self) -> bool:
        """Whether the next step is watched. Only generations 0, 1, 2, 4, 8 and so on are."""
        return not self._variable and self._model.generation.bit_count() <= 1

    @contextmanager
    def around_step(self) -> Iterator[None]:
        before = self._checksums()
        yield
        for (name, is_generator), checksum in self._checksums().items():
            if before.get((name, is_generator), checksum) == checksum:
                continue
            if is_generator:
                self._generator = self._generator or name
            else:
                self._variable = self._variable or name

    def tell_if_not_put_back(self) -> None:
        if self._variable:
            self._tell_once(
                f"step changes {quoted(self._variable)}, which is outside the state and cannot be "
                "put back, so it may not match this generation; keep everything that step changes "
                "in the state"
            )

    def tell_if_not_saved(self) -> None:
        if self._variable:
            self._tell_once(
                f"the saved run will not resume exactly, as step changes {quoted(self._variable)}, "
                "which is outside the state; keep everything that step changes in the state"
            )
        elif self._generator:
            self._tell_once(
                "the saved run will not resume exactly, as step draws from "
                f"{quoted(self._generator)}; give step the argument rng, and draw from that"
            )

    def _tell_once(self, notice: str) -> None:
        if notice not in self._told:
            self._told.add(notice)
            notices.tell(printable(notice))

    def _checksums(self) -> dict[tuple[str, bool], object]:
        """Return a checksum of each value outside the state, by (name, is a random generator)."""
        model = self._model
        roots = model.aliases.roots(model.state)
        saved = list(parts.parts_of(roots))
        saved_ids = set(map(id, saved))
        found: dict[tuple[str, bool], object] = {
            ("np.random", True): pickle.dumps(np.random.get_state(legacy=False)),
            ("random", True): random.getstate(),
        }
        for name, value in _named_values(model.step_function, set(map(type, saved))):
            is_generator = isinstance(value, _GENERATORS)
            is_data = isinstance(value, _PLAIN_TYPES) or _is_users(type(value))
            if id(value) not in saved_ids and (is_generator or is_data or value is None):
                found[name, is_generator] = _checksum(value, saved)
        return found


def _named_values(step: Any, classes: set[type]) -> Iterator[tuple[str, Any]]:
    """Yield the variables that `step` reads, and the attributes of the user's classes that it uses.

    `classes` are those of the state's parts. The methods of each class count as part of `step`.
    """
    waiting, seen = [step, *sorted(classes, key=lambda kind: kind.__name__)], set()
    while waiting:
        if id(one := waiting.pop()) in seen:
            continue
        seen.add(id(one))
        if not isinstance(one, type):
            for used in variables.variables_of(one):
                waiting.append(used.value if isinstance(used.value, type) else type(used.value))
                if used.is_read:
                    yield used.name, used.value
        elif _is_users(one):
            waiting += one.__bases__
            for name, value in list(vars(one).items()):
                if callable(function := getattr(value, "__func__", value)):
                    waiting.append(function)
                elif not name.endswith("_"):
                    yield f"{one.__name__}.{name}", value


def _is_users(kind: type) -> bool:
    """Return whether a class comes from the user's own code, and not from an installed package."""
    if str(kind.__module__).partition(".")[0] in (*sys.builtin_module_names, "lifescope"):
        return False
    file = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
    return kind.__module__ == "__main__" or not file.startswith(_LIBRARY_FOLDERS)


def _checksum(value: Any, left_out: list[Any]) -> object:
    """Return a value that changes when `value` does, apart from its parts that are `left_out`."""
    return [
        (parts.checksum(one), len(one) if isinstance(one, list | dict | set | deque) else 0)
        for one in islice(parts.parts_of([(value,)], left_out), _MOST_PARTS)
        if not parts.is_array(one) or np.prod(one.shape) <= _MOST_CELLS
    ]
