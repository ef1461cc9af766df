"""Loads an engine's compiled code on a background thread, so that stepping can go on meanwhile.

Code that is in the cache (`codegen/cache.py`) loads in a few hundredths of a second. Compiling code
that is not there takes a few seconds.
"""

import importlib
import logging
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

from lifescope.engine.system import resources, waits
from lifescope.engine.system.errors import LifescopeError

if TYPE_CHECKING:
    from lifescope.engine.codegen.functions import EntryPoint

Result = TypeVar("Result")

# The modules to pass to `load`. Each imports all the compiled functions of its package.
BOARD = "lifescope.engine.algorithms.dense.numba_stepper"
TILES = "lifescope.engine.algorithms.tiles.numba_stepper"
LARGER_THAN_LIFE = "lifescope.engine.algorithms.larger_than_life.numba_stepper"
HASHLIFE = "lifescope.engine.algorithms.hashlife.stepper"
SEARCH = "lifescope.engine.search.fast.counter"

_COMPILERS_AT_ONCE = 2  # Each compiler is a process of 150 MB or more.

_logger = logging.getLogger("lifescope")
_has_warned = threading.Event()
_starting = threading.RLock()
# Two threads that import parts of one package at once can fail with a deadlock error.
_importing = threading.Lock()
_imports: dict[str, Future[object]] = {}
_preparations: list[Future[Any]] = []


def in_background(work: Callable[[], Result]) -> Future[Result]:
    """Run `work` on a new thread, and return the future of its result."""
    thread = ThreadPoolExecutor(1, "lifescope-load")
    future = thread.submit(work)
    thread.shutdown(wait=False)
    return future


def prepare(work: Callable[[], Result]) -> Future[Result]:
    """Run `work`, which must end soon, on a new thread. `os.fork` blocks until `work` ends."""
    with _starting:
        _preparations[:] = [future for future in _preparations if not future.done()]
        _preparations.append(in_background(work))
        return _preparations[-1]


def load(module: str) -> Future[object]:
    """Start loading the compiled code of `module`, unless that has been done; return the future.

    If the loading fails, the future holds a `LifescopeError`.
    """
    with _starting:
        if module not in _imports:
            _imports[module] = prepare(lambda: _load_now(module))
        return _imports[module]


def is_cached(module: str) -> bool:
    """Load the compiled code of `module` from the disk cache; return whether all was there."""

    def load_what_is_cached() -> bool:
        with suppress(Exception):  # `load` reports any failure.
            return not _cache().load_cached(_entry_points_of(module))
        return False

    return is_loaded(module) or waits.finished(prepare(load_what_is_cached)).result()


def fill_cache() -> None:
    """Compile, for every engine, whatever code the cache lacks. Raise `LifescopeError` on failure.

    The code that a user is likely to need soonest comes first. If the cache's folder is read-only,
    nothing is compiled.
    """
    if _cache().is_writable():
        modules = HASHLIFE, TILES, BOARD, SEARCH, LARGER_THAN_LIFE
        threads = ThreadPoolExecutor(_COMPILERS_AT_ONCE, "lifescope-load")
        try:
            for future in [threads.submit(_load_now, module) for module in modules]:
                waits.finished(future).result()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)


def fill_cache_at_low_priority() -> None:
    """Compile whatever engine code the disk cache lacks, and wait for that to finish.

    The work is done by `fill_cache`, in a child process that uses only idle time.
    """
    from lifescope.engine.system.child_process import LOWEST_PRIORITY, ChildProcess

    with closing(ChildProcess(quiet=True, niceness=LOWEST_PRIORITY)) as child:
        child.call(fill_cache)


def is_loaded(module: str) -> bool:
    future = _imports.get(module)
    return future is not None and future.done() and future.exception() is None


def is_loading() -> bool:
    """Return whether any compiled code is being loaded at this moment."""
    return not all(future.done() for future in list(_imports.values()))


def warn_of(failure: BaseException) -> None:
    """Warn, once in the life of the process, that numba failed to load and numpy will be used."""
    if not _has_warned.is_set():
        _has_warned.set()
        _logger.warning("lifescope: %s", failure)
        _logger.debug("loading numba failed", exc_info=failure)


def _cache() -> ModuleType:
    """Import and return the module `codegen.cache`, which loads LLVM."""
    # An import that runs out of address space part of the way may hang instead of raising.
    if "llvmlite" not in sys.modules and not resources.ulimit_allows_numba():
        raise _failure("ulimit allows too little memory", "that is raised")
    with _reporting_failure(), _importing:
        return importlib.import_module("lifescope.engine.codegen.cache")


def _entry_points_of(module: str) -> list["EntryPoint"]:
    """Import `module`, and list the `@compiled` functions of its package."""
    with _importing:
        from lifescope.engine.codegen.functions import entry_points

        importlib.import_module(module)
    package = module.rpartition(".")[0]
    return [one for one in entry_points if one.function.__module__.startswith(f"{package}.")]


def _load_now(module: str) -> None:
    """Import `module` and install its package's compiled code, compiling what is not cached."""
    cache = _cache()
    with _reporting_failure():
        cache.load(_entry_points_of(module))


@contextmanager
def _reporting_failure() -> Iterator[None]:
    """Turn any error from loading compiled code, in a `with` block, into a `LifescopeError`."""
    try:
        yield
    except Exception as error:  # A broken numba or llvmlite raises many kinds.
        first_line = str(error).strip().partition("\n")[0] or type(error).__name__
        raise _failure(first_line, "it is reinstalled") from error


def _failure(cause: str, remedy: str) -> LifescopeError:
    return LifescopeError(
        f"numba could not be loaded ({cause})",
        f"until {remedy}, stepping on the CPU is left to numpy, which is slower",
    )


def _finish_preparations() -> None:
    """Wait, before a fork, for all the background threads that `prepare` has started.

    A forked child process inherits none of those threads. So the child would wait for ever for
    their unfinished work, and for any locks that they held on imports and on LLVM.
    """
    _starting.acquire()
    for future in _preparations:
        future.exception()


def _reset_in_child() -> None:
    global _starting
    _starting = threading.RLock()


if hasattr(os, "register_at_fork"):
    # Hooks that were registered later run sooner. So this one runs before those of `logging` and
    # `concurrent.futures`, which take locks that the threads we wait for may need.
    os.register_at_fork(
        before=_finish_preparations,
        after_in_parent=lambda: _starting.release(),
        after_in_child=_reset_in_child,
    )
