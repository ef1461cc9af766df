"""Watches a model's first steps for mistakes that would otherwise pass in silence.

Each mistake is pointed out once. Only steps from generation 0, and the next few while the state
stands still, are looked at, so a long run pays nothing.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from lifescope.engine.models import parts
from lifescope.engine.models.calls import Inputs
from lifescope.engine.system import notices
from lifescope.engine.system.errors import printable

if TYPE_CHECKING:
    from lifescope.engine.models.python_model import PythonModel

_MOST_STILL_STEPS = 8

Checksums = frozenset[int]


class FirstStepChecks:
    """Warns of bugs in the user's `step` function, such as a missing `return`.

    It finds them by comparing the model's state before and after each of the first few steps.
    """

    def __init__(self, model: "PythonModel") -> None:
        self._model = model
        self._last_setup: tuple[Inputs, Checksums] | None = None
        """A record of the last call of the user's `setup` function, to see if a rerun differs.

        It holds the parameters and seed of the call, and checksums of the state that it made.
        """
        self._checks_setup = True
        self._first_step: tuple[Checksums, Inputs, Checksums] | None = None
        """A record of the last time the model stepped from generation 0 to 1.

        It is kept to see if a rerun differs. It holds checksums of the state before, the model's
        parameters and seed, and checksums of the state after.
        """
        self._checks_repeats = True
        self._still_steps_left = _MOST_STILL_STEPS
        self._steps_outside = 0
        """The number of steps that changed an array outside a model's state, but not the state."""

    @property
    def is_watching(self) -> bool:
        """Whether `around_step` should still look for bugs in the user's `step` function."""
        return self._still_steps_left > 0 or (self._checks_repeats and not self._model.generation)

    @contextmanager
    def around_step(self, inputs: Inputs) -> Iterator[None]:
        """Wrap one call of the user's `step` function, and warn of bugs like a missing return."""
        is_first, before = not self._model.generation, self._checksums()
        outside = self._outside_checksums() if self._still_steps_left else {}
        yield
        after = self._checksums()
        if is_first and self._checks_repeats:
            self._check_repeats(before, inputs, after)
        if after != before:
            self._still_steps_left = 0
        elif self._still_steps_left:
            self._still_steps_left -= 1
            self._check_still_state(after, outside, is_first)

    def after_setup(self, inputs: Inputs, state: Checksums) -> None:
        """Warn if the user's `setup` made a different state from the same parameters and seed."""
        earlier, self._last_setup = self._last_setup, (inputs, state)
        if self._checks_setup and earlier and earlier[0] == inputs and earlier[1] != state:
            self._checks_setup = False
            notices.tell(
                "setup made another first state this time; to repeat a run, give setup the "
                "argument rng, and have it copy any array that a step or the pen changes"
            )

    def _checksums(self) -> Checksums:
        state = self._model.state
        return parts.checksums(self._model.aliases.roots(state) if state is None else [state])

    def _outside_checksums(self) -> dict[str, int]:
        return {one.name: parts.checksum(one.value) for one in self._model.aliases.outside}

    def _check_repeats(self, before: Checksums, inputs: Inputs, after: Checksums) -> None:
        """Warn the user if a model's first step gives another result when it is run again.

        The warning is given only if both runs had the same state, parameters and seed.
        """
        earlier, self._first_step = self._first_step, (before, inputs, after)
        if earlier and earlier[:2] == (before, inputs) and earlier[2] != after:
            self._checks_repeats = False
            notices.tell(
                "the first step gave another result this time, so the model is random or keeps "
                "state of its own; to repeat a run, give step the arguments rng and generation, "
                "make the state with setup=, and keep everything that step changes in the state"
            )

    def _check_still_state(self, state: Checksums, outside: dict[str, int], is_first: bool) -> None:
        """After a step that left the model's state unchanged, warn of any likely mistake.

        The step function may lack a `return`, or may be changing some other array.
        """
        now = self._outside_checksums()
        changed = next((name for name in outside if outside[name] != now[name]), None)
        if changed is None:
            if is_first and self._model.returned_nothing and self._is_drawn_array():
                self._still_steps_left = 0
                notices.tell(
                    "the step returned nothing and changed nothing; does it lack a return?"
                )
            return
        # A scratch array may change once while the state stays the same, so one step proves
        # nothing, unless the array began as a copy of the state.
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
        """Return whether the model has no `view` function, and its state is a nonzero numpy array.

        An array of zeros may just be waiting for the user to paint in it.
        """
        state = self._model.state
        is_plain = type(state) is np.ndarray and state.dtype.kind in "biuf"
        return bool(self._model.is_own_view and is_plain and state.any())
