"""The child's end of the pipes. `process.py` starts the child, and tells how the two talk."""

import os
import pickle
import signal
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import IO, Any

from lifescope.engine.algorithms.gpu.process import SHALL_I_STOP, send
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.system.errors import GpuError, LifescopeError


def serve(make_server: Callable[[Stop], object]) -> None:
    """Calls the server's methods for as long as the parent lives."""
    # A parent that is told to end may first want its cells back, to save them.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    from_parent, to_parent = _take_pipes()
    messages: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(from_parent, messages), daemon=True).start()

    def shall_stop() -> bool:
        send(to_parent, SHALL_I_STOP)
        return bool(messages.get())

    server = make_server(shall_stop)
    while True:
        send(to_parent, _answer(server, *messages.get()))


def _take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Moves them off the standard streams, which drivers write to."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    return pipes


def _listen(pipe: IO[bytes], messages: SimpleQueue[Any]) -> None:
    """However the parent ends, the pipe closes. That ends us, even if a driver is stuck."""
    try:
        while True:
            messages.put(pickle.load(pipe))
    finally:
        os._exit(0)


def _answer(server: object, method: str, *arguments: object) -> object:
    try:
        return getattr(server, method)(*arguments)
    except LifescopeError as error:
        return GpuError(error.cause)
    except Exception as error:  # Whatever it was, the parent can go on without the card.
        return GpuError(f"the graphics card failed ({type(error).__name__}: {error})")
