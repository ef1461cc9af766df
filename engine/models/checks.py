"""Watches a model's first steps for mistakes that would otherwise pass in silence.

Each mistake is pointed out once. Only steps from generation 0, and the next few while the state
stands still, are looked at, so a long run pays nothing.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from lifescope.engine.models import parts
from lifescope.engine.models.aliases import StateAliases
from lifescope.engine.system import notices
from lifescope.engine.system.errors import printable

if TYPE_CHECKING:
    from lifescope.engine.models.python_model import PythonModel

_MOST_STILL_STEPS = 8

Checksums = frozenset[int]


class FirstStepChecks:
    """Compares a model's state before and after its first steps, and tells the user of mistakes."""

    def __init__(self, model: "PythonModel", aliases: StateAliases) -> None:
        self._model, self._aliases = model, aliases
        self._first_step: tuple[Checksums, dict[str, float], Checksums] | None = None
        """The state before the latest step from generation 0, its parameters, and its result."""
        self._checks_repeats = True
        self._still_steps_left = _MOST_STILL_STEPS
        self._steps_outside = 0
        """How many steps have changed an array outside the state, and not the state."""

    @property
    def is_watching(self) -> bool:
        """Whether the next step needs to be taken inside `around_step`."""
        return self._still_steps_left > 0 or (self._checks_repeats and not self._model.generation)

    @contextmanager
    def around_step(self, parameters: dict[str, float]) -> Iterator[None]:
        """Compare the model before and after the step that is taken inside the `with` block."""
        is_first, before = not self._model.generation, self._checksums()
        outside = self._outside_checksums() if self._still_steps_left else {}
        yield
        after = self._checksums()
        if is_first and self._checks_repeats:
            self._check_repeats(before, parameters, after)
        if after != before:
            self._still_steps_left = 0
        elif self._still_steps_left:
            self._still_steps_left -= 1
            self._check_still_state(after, outside, is_first)

    def _checksums(self) -> Checksums:
        state = self._model.state
        return parts.checksums(self._aliases.roots(state) if state is None else [state])

    def _outside_checksums(self) -> dict[str, int]:
        return {one.name: parts.checksum(one.value) for one in self._aliases.outside}

    def _check_repeats(
        self, before: Checksums, parameters: dict[str, float], after: Checksums
    ) -> None:
        """Tell the user if the same state and parameters gave another result last time."""
        earlier, self._first_step = self._first_step, (before, parameters, after)
        if earlier and earlier[:2] == (before, parameters) and earlier[2] != after:
            self._checks_repeats = False
            notices.tell(
                "the first step gave another result this time, so the model is random or keeps "
                "state of its own; to repeat a run, put its random generator and everything "
                "that it changes in the state"
            )

    def _check_still_state(self, state: Checksums, outside: dict[str, int], is_first: bool) -> None:
        """Tell the user the likely cause, after a step that left the state unchanged."""
        now = self._outside_checksums()
        changed = next((name for name in outside if outside[name] != now[name]), None)
        if changed is None:
            if is_first and self._model.returned_nothing and self._is_drawn_array():
                self._still_steps_left = 0
                notices.tell(
                    "the step returned nothing and changed nothing; does it lack a return?"
                )
            return
        # A scratch array changes once under a state that is at rest, so one step proves nothing,
        # unless the array began as a copy of the state.
        self._steps_outside += 1
        if self._steps_outside > 1 or outside[changed] in state:
            self._still_steps_left = 0
            notices.tell(
                printable(
                    f'the step changes the array "{changed}" but never the state, which may hold '
                    "a copy of it; pass that array itself as the state"
                )
            )

    def _is_drawn_array(self) -> bool:
        """Return whether the state is a plain array, and not zeros that are yet to be painted."""
        state = self._model.state
        is_plain = type(state) is np.ndarray and state.dtype.kind in "biuf"
        return bool(self._model.is_own_view and is_plain and state.any())
