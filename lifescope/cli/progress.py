"""Keeps a command's progress bar moving while a world steps, and clear of messages."""

import sys
import threading
import time
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager
from typing import Any

from lifescope.cli import process
from lifescope.engine.algorithms.auto import Request
from lifescope.engine.algorithms.loading import in_background
from lifescope.engine.system import notices, waits
from lifescope.engine.system.progress import DELAY_SECONDS, MOST_SHOWN, progress_bar
from lifescope.engine.world import World, automaton_of


def notices_above(bar: Any) -> AbstractContextManager[None]:
    """Clear the progress bar before each message to the user, so the two never share a line."""

    def tell(notice: str) -> None:
        bar.clear()
        process.tell(notice)

    return notices.redirected_to(tell)


class BackgroundStepper:
    """Steps a world on another thread, while the main one shows a progress bar.

    The main thread then hears Ctrl-C even during a long call into compiled code.
    """

    def __init__(self, world: World, generations: int) -> None:
        self._automaton = automaton_of(world)
        self._start = world.generation
        self._generations = generations
        self._stopped = threading.Event()
        self._is_stepping = threading.Lock()

    def run(self) -> None:
        """Step a world on a background thread, showing a progress bar until it has finished.

        The world and the number of generations were given to the constructor. After an exception,
        call `stop` before reading the world.
        """
        try:
            stepping = in_background(self._step)
            self._wait_for(stepping)
        finally:
            self._stopped.set()
        stepping.result()

    def stop(self) -> None:
        """Stop stepping a world in the background, and wait until the world is safe to read."""
        self._stopped.set()
        waits.wait_for(lambda seconds: self._is_stepping.acquire(timeout=seconds))
        self._is_stepping.release()

    def _wait_for(self, stepping: Future[None]) -> None:
        def ends_soon() -> bool:
            return bool(wait([stepping], timeout=0.1).done)

        def done() -> int:
            return min(self._automaton.generation - self._start, MOST_SHOWN)

        # The bar is made only when it is due to appear, since importing tqdm slows a short run.
        due = time.monotonic() + DELAY_SECONDS
        while time.monotonic() < due or not sys.stderr.isatty():
            if ends_soon():
                return
        with progress_bar(self._generations, " gen", done(), delay=0) as bar:
            while not ends_soon():
                bar.update(done() - bar.n)

    def _step(self) -> None:
        request = Request(self._start + self._generations, self._stopped.is_set)
        with self._is_stepping:
            self._automaton.step_towards(request)
