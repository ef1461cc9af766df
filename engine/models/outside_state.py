"""Finds what a model's step changes outside the state, which no snapshot or saved run holds.

That may be a global clock, a class's list of its agents, or the generator behind `np.random`. Each
is compared before and after a few steps. A log or a counter that the step never reads is ignored,
and so is a variable that holds an array, since most such arrays are scratch space.
"""

import pickle
import random
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from lifescope.engine.models import parts
from lifescope.engine.models.outside_values import GENERATORS, is_data, named_values
from lifescope.engine.system import notices
from lifescope.engine.system.errors import printable, quoted

if TYPE_CHECKING:
    from lifescope.engine.models.python_model import PythonModel

# Input data may be huge, so only a variable's first parts are compared, and no large arrays.
_MOST_PARTS, _MOST_CELLS = 2000, 1 << 16


class OutsideState:
    """Detects steps that change a variable or random generator outside the model's state.

    Neither a snapshot nor a saved run holds such a change, so the user is told once.
    """

    def __init__(self, model: "PythonModel") -> None:
        self._model = model
        self._variable = ""
        """The name of a variable outside a model's state that its step has changed, or ""."""
        self._generator = ""
        """The name of a random generator outside a model's state that its step has used, or ""."""
        self._told: set[str] = set()

    @property
    def is_watching(self) -> bool:
        """Whether a model's next step is checked for changes to variables outside its state.

        Only the steps from generations 0, 1, 2, 4, 8 and so on are, until such a variable is found.
        """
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

    def warn_of_unrestored_variable(self) -> None:
        if self._variable:
            self._tell_once(
                f"step changes {quoted(self._variable)}, which is outside the state and cannot be "
                "put back, so it may not match this generation; keep everything that step changes "
                "in the state"
            )

    def warn_of_inexact_resume(self) -> None:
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
        """Return checksums of the non-array variables that a step reads outside a model's state.

        The global generators of `random` and `np.random` are included. Each key is a pair: the
        name, and whether the value is a random generator.
        """
        model = self._model
        roots = model.aliases.roots(model.state)
        saved = list(parts.parts_of(roots))
        saved_ids = set(map(id, saved))
        found: dict[tuple[str, bool], object] = {
            ("np.random", True): pickle.dumps(np.random.get_state(legacy=False)),
            ("random", True): random.getstate(),
        }
        for name, value, variable in named_values(model.step_function, set(map(type, saved))):
            is_read = variable is None or variable.is_read
            if is_read and id(value) not in saved_ids and is_data(value):
                found[name, isinstance(value, GENERATORS)] = _checksum(value, saved)
        return found


def _checksum(value: Any, left_out: list[Any]) -> object:
    """Return checksums of `value` and the objects nested in it, except those in `left_out`."""
    return [
        (parts.checksum(one), len(one) if isinstance(one, list | dict | set | deque) else 0)
        for one in islice(parts.parts_of([(value,)], left_out), _MOST_PARTS)
        if not parts.is_array(one) or np.prod(one.shape) <= _MOST_CELLS
    ]
