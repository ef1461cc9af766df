"""A Dask cluster as an executor. Dask runs again whatever a lost worker had."""

import logging
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager

from lifescope.engine.errors import LifescopeError, OptionError, quoted
from lifescope.engine.support import extras

_PATIENCE_SECONDS = 10


@contextmanager
def on_cluster(address: str) -> Iterator[Executor]:
    """`address` is the scheduler's."""
    distributed = extras.require("distributed", "cluster", "a cluster")
    # Given no address, Dask would start a cluster of its own.
    if not address.strip():
        raise OptionError("the cluster's address is empty", "write it like tcp://127.0.0.1:8786")
    with ExitStack() as cleanup:
        # Dask logs the tracebacks of failures that are told here in a line.
        for logger in map(logging.getLogger, ("distributed", "distributed.client")):
            cleanup.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL + 1)
        try:
            client = distributed.Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError):
            raise OptionError(
                f"no Dask scheduler answers at {quoted(address)}",
                "start one with `dask scheduler`, and give the address that it prints",
            ) from None
        cleanup.enter_context(client)
        try:
            yield client.get_executor(pure=False)
        except distributed.KilledWorker:
            raise LifescopeError("one batch has killed several workers", "see their logs") from None
        except (OSError, distributed.client.ClosedClientError) as error:
            raise LifescopeError(f"the cluster at {quoted(address)} has gone") from error
