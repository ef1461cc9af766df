"""Runs a soup search, a parameter sweep or a census on a Dask cluster, which reruns lost tasks.

Dask compares the versions of its own packages only, so every worker is asked for its version of
lifescope at the start. Each task checks that again, for the workers that join later.

A call travels as bytes, which the worker unpickles inside the task. So the scheduler need not
have lifescope, and a worker without it fails the task instead of leaving the caller to hang.
"""

import logging
import pickle
import pkgutil
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from typing import Any

from lifescope.engine.system import extras, notices
from lifescope.engine.system.errors import LifescopeError, OptionError, printable, quoted

_CONNECT_SECONDS = 10
_SECONDS_BETWEEN_COUNTS = 1.0
_MOST_WORKERS_NAMED = 3
_VERSION = "lifescope:__version__"


@contextmanager
def on_cluster(address: str) -> Iterator[Executor]:
    """Connect to the scheduler at `address`, and yield Dask's executor."""
    distributed = extras.require("distributed", "cluster", "a cluster")
    # Given no address, Dask would start a cluster of its own.
    if not address.strip():
        raise OptionError("the cluster's address is empty", "write it like tcp://127.0.0.1:8786")
    with ExitStack() as cleanup:
        # Dask would log a traceback for each failure that is reported here in one line.
        for logger in map(logging.getLogger, ("distributed", "distributed.client")):
            cleanup.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL + 1)
        try:
            client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError):
            raise OptionError(
                f"no Dask scheduler answers at {quoted(address)}",
                "start one with `dask scheduler`, and give the address that it prints",
            ) from None
        cleanup.enter_context(client)
        yield client.get_executor()


def is_dask(executor: Executor) -> bool:
    """Return whether `client.get_executor()` made the executor, without importing Dask."""
    module = sys.modules.get("distributed.cfexecutor")
    return module is not None and isinstance(executor, module.ClientExecutor)


def is_killed_worker(error: BaseException) -> bool:
    """Return whether an error is Dask's report that several workers died on one task."""
    module = sys.modules.get("distributed")
    return module is not None and isinstance(error, module.KilledWorker)


class CheckedCluster(Executor):
    """A wrapper of Dask's executor that uses only workers with our version of lifescope."""

    def __init__(self, executor: Any) -> None:
        self._executor = executor
        # Dask has no public way from an executor to its client or its options.
        self._client = executor._client
        self._uses_every_worker = not {"workers", "resources"} & executor._kwargs.keys()
        if self._client.status != "running":
            raise OptionError("the executor's Dask client is not connected", "make a new client")
        self._address = self._client.scheduler.address
        self._next_count = 0.0
        self._is_waiting = False
        self.threads = 0
        """The total threads of the Dask workers, as last counted by `tell_if_waiting`."""

    def submit(self, call: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        request = _PickledCall(pickle.dumps(partial(call, *args, **kwargs)))
        key = f"lifescope-{uuid.uuid4().hex}"
        future: Future[Any] = self._executor.submit(pickle.loads, pickle.dumps(request), key=key)
        return future

    def tell_if_waiting(self) -> None:
        """Tell the user if the Dask cluster has no workers, once each time that it runs out."""
        # A scheduler that has gone is reported when the tasks fail.
        if time.monotonic() < self._next_count or self._client.status != "running":
            return
        with suppress(OSError):
            self.threads = sum(self._client.nthreads().values())
            was_waiting, self._is_waiting = self._is_waiting, not self.threads
            if self._is_waiting and not was_waiting:
                notices.tell(printable(f"waiting for a Dask worker to join {self._address}"))
        self._next_count = time.monotonic() + _SECONDS_BETWEEN_COUNTS

    @contextmanager
    def checking(self) -> Iterator[None]:
        """Check lifescope's version on the Dask workers, and then run the `with` block.

        A failure of the cluster in the block is raised as a one-line `LifescopeError`.
        """
        distributed = sys.modules["distributed"]
        try:
            if self._uses_every_worker:
                self._check_workers()
            try:
                yield
            except (ImportError, AttributeError) as error:
                # A worker could not find `_run_request`, and Dask does not say which worker.
                self._check_workers()
                cause = f"a Dask worker cannot run this version of lifescope ({error})"
                raise LifescopeError(cause, _install_advice(_own_version())) from error
        except distributed.KilledWorker:
            raise LifescopeError(
                "several Dask workers died on the same task", "see their logs"
            ) from None
        except (OSError, distributed.client.ClosedClientError) as error:
            raise LifescopeError(
                f"the cluster at {quoted(self._address)} has stopped answering"
            ) from error

    def _check_workers(self) -> None:
        """Raise `LifescopeError`, naming the workers, if any lacks our version of lifescope."""
        # Only a function of the standard library is sure to be on every worker.
        answers = self._client.run(pkgutil.resolve_name, _VERSION, on_error="return")
        faults = [
            f"{address} has {f'lifescope {answer}' if isinstance(answer, str) else 'no lifescope'}"
            for address, answer in sorted(answers.items())
            # A worker that has just left cannot be reached, and does no harm.
            if answer != _own_version() and not isinstance(answer, OSError)
        ]
        if faults:
            named = [f"the Dask worker {fault}" for fault in faults[:_MOST_WORKERS_NAMED]]
            if more := len(faults) - len(named):
                named.append(f"and {more:,} more cannot be used")
            raise LifescopeError(", ".join(named), _install_advice(_own_version())) from None


class _PickledCall:
    """A pickled call. Unpickling this object runs the call, and gives its result."""

    def __init__(self, call: bytes) -> None:
        self._call = call

    def __reduce__(self) -> tuple[Any, ...]:
        return _run_request, (_own_version(), self._call)


def _run_request(version: str, call: bytes) -> Any:
    """Run a pickled call on this Dask worker, if the sender has the same version of lifescope."""
    if version != _own_version():
        address = sys.modules["distributed"].get_worker().address
        cause = f"the Dask worker {address} has lifescope {_own_version()}"
        raise LifescopeError(cause, _install_advice(version))
    return pickle.loads(call)()


@cache
def _own_version() -> str:
    """Return lifescope's version as first read, since an upgrade does not change running code."""
    return str(pkgutil.resolve_name(_VERSION))


def _install_advice(version: str) -> str:
    return f"install lifescope {version} there, and restart the worker"
