"""Notices what the user's own code changes in a model between its steps.

The code may change the state in place, which a replay of the run cannot repeat. It may also set a
parameter or the seed. A film exported after that must use the new value, not the one recorded when
those generations were first run.
"""

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from lifescope.engine.models.calls import Inputs

if TYPE_CHECKING:
    from lifescope.engine.models.python_model import PythonModel

# A checksum can take longer than a step, and a script may ask for one step at a time. So checksums
# between a script's calls may take this many seconds, plus this share of the elapsed time.
_FREE_SECONDS, _SHARE_OF_TIME = 0.25, 0.05


class StateWatch:
    """Detects changes that the user's code makes to a model's state, by comparing checksums."""

    def __init__(self, checksum: Callable[[], object]) -> None:
        self._checksum = checksum
        self._expected: object = None
        self._next_affordable = time.perf_counter() - _FREE_SECONDS / _SHARE_OF_TIME
        """The `perf_counter` time until which optional checksums of a model's state are skipped.

        This limits the share of time that checksums take.
        """

    @property
    def is_on(self) -> bool:
        return self._expected is not None

    def start(self, only_if_cheap: bool = False) -> None:
        is_skipped = only_if_cheap and time.perf_counter() < self._next_affordable
        self._expected = None if is_skipped else self._timed_checksum()

    def stop(self) -> None:
        """Forget the checksum of the model's state, as lifescope itself is changing that state."""
        self._expected = None

    def take_change(self) -> bool:
        """Return whether a model's state has changed since its last checksum, and take a new one.

        Return False if no checksum is held.
        """
        if not self.is_on:
            return False
        before, self._expected = self._expected, self._timed_checksum()
        return before != self._expected

    def _timed_checksum(self) -> object:
        started = time.perf_counter()
        checksum = self._checksum()
        earliest = max(self._next_affordable, started - _FREE_SECONDS / _SHARE_OF_TIME)
        self._next_affordable = earliest + (time.perf_counter() - started) / _SHARE_OF_TIME
        return checksum


class InputWatch:
    """Detects when the user's code sets a model's parameters or seed.

    The parameters and seed are compared with a copy. The window's controls update that copy too,
    through `choose_value` and `choose_seed`, so their changes are not reported.
    """

    def __init__(self, model: "PythonModel") -> None:
        self._model = model
        self._lock = threading.Lock()
        self._known = Inputs(dict(model.values), model.seed)

    def choose_value(self, name: str, value: Any) -> None:
        with self._lock:
            self._model.values[name] = self._known.values[name] = value

    def choose_seed(self, seed: int) -> None:
        with self._lock:
            self._model.seed, self._known = seed, self._known._replace(seed=seed)

    def take_change(self) -> bool:
        """Return whether the user's code set a model's parameter or seed since the last call."""
        with self._lock:
            before, self._known = self._known, Inputs(dict(self._model.values), self._model.seed)
            return before != self._known
