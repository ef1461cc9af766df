"""Slow preparations, each done once and on a thread of its own, so that stepping can go on."""

import importlib
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

Result = TypeVar("Result")

BOARD = "lifescope.engine.universes.board.numba_stepper"
TILES = "lifescope.engine.universes.tiles.numba_stepper"
HASHLIFE = "lifescope.engine.universes.hashlife.stepper"

_started: set[str] = set()


def in_background(work: Callable[[], Result]) -> Future[Result]:
    thread = ThreadPoolExecutor(1, "lifescope-load")
    future = thread.submit(work)
    thread.shutdown(wait=False)
    return future


@cache
def load(module: str) -> Future[object]:
    """Importing one of the modules above compiles its kernels, or reads them from the disk."""
    _started.add(module)
    return in_background(lambda: importlib.import_module(module))


def is_loaded(module: str) -> bool:
    return module in _started and load(module).done() and not load(module).exception()
