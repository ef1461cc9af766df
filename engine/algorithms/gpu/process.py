"""A child process that has the card, as its parent sees it. One steps boards, and one draws.

The two take turns to send pickles. A request is the name of a method of the child's `Server` with
its arguments, and the answer is a value or a `GpuError`. In a long step the child may first send
`SHALL_I_STOP`, any number of times, and gets a yes or no.

`multiprocessing` is of no use here: it runs an unguarded script a second time, and its daemons,
such as a pool's workers, may have no children.
"""

import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any
from weakref import WeakSet

from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.system.errors import GpuError

SHALL_I_STOP = Ellipsis

_HUNG_SECONDS = 30.0  # Of silence. It allows for compiling a large rule on a busy machine.
_GRACE_SECONDS = 0.4  # For which an answer is still awaited after a stop.
_TICK_SECONDS = 0.05
# The child finds its modules where we found ours.
_PROGRAM = (
    "import sys; sys.path[:] = sys.argv[1:]; from {module} import Server; "
    "from lifescope.engine.algorithms.gpu.serving import serve; serve(Server)"
)
_STEPPING_SERVER = "lifescope.engine.algorithms.gpu.child.server"


class CardLost(GpuError):
    """The child has ended, and every board in it has gone."""


class Abandoned(Exception):
    """No answer is to be had, though the card may be sound. The board's state is then unknown."""


def never() -> bool:
    return False


def send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


@dataclass(frozen=True)
class _Request:
    message: tuple[Any, ...]
    stop: Stop = never
    answer: Future[Any] = field(default_factory=Future)


class CardProcess:
    """Any thread may ask. The pipes are left to a thread of its own, since on Windows a read cannot
    time out, and since a Ctrl-C in the middle of a message would garble all that follow."""

    def __init__(self, module: str) -> None:
        """`module` has the `Server`."""
        self._child = _start_child(module)
        _started.add(self)
        self._owner = os.getpid()
        self._requests: SimpleQueue[_Request] = SimpleQueue()
        self._messages_heard = 0
        self._failure: str | None = None
        threading.Thread(target=self._converse, name="lifescope-card", daemon=True).start()

    @property
    def is_alive(self) -> bool:
        return self._failure is None and self._child.poll() is None

    def ask(self, method: str, *arguments: object, stop: Stop = never) -> Any:
        if os.getpid() != self._owner:
            raise Abandoned
        request = _Request((method, *arguments), stop)
        self._requests.put(request)
        # Ticks are counted, and no clock is read, so that time spent suspended is not silence.
        silence = since_stop = 0.0
        heard = self._messages_heard
        while self._failure is None and not wait([request.answer], _TICK_SECONDS).done:
            silence = silence + _TICK_SECONDS if heard == self._messages_heard else 0.0
            heard = self._messages_heard
            since_stop = since_stop + _TICK_SECONDS if stop() else 0.0
            if since_stop >= _GRACE_SECONDS:
                raise Abandoned
            if silence >= _HUNG_SECONDS:
                self._give_up("the graphics card stopped answering")
        if not request.answer.done():
            raise CardLost(str(self._failure))
        return request.answer.result()

    def tell(self, method: str, *arguments: object) -> None:
        """Waits for nothing, so a finaliser may call it."""
        if os.getpid() == self._owner:
            self._requests.put(_Request((method, *arguments)))

    def end(self) -> None:
        self._give_up("the graphics card's process was ended")
        self.tell("nothing")  # Wakes the thread, which then closes the pipes.

    def disown(self) -> None:
        """After a fork. Held open here, the pipes would keep the child alive beyond its parent."""
        pipes: list[Any] = [self._child.stdin, self._child.stdout]
        for pipe in pipes:
            # Beneath the buffer, whose lock may be held by a thread that the fork left behind.
            pipe.raw.close()
        self._child.poll()

    def _give_up(self, failure: str) -> None:
        self._failure = self._failure or failure
        self._child.kill()

    def _converse(self) -> None:
        if hasattr(signal, "pthread_sigmask"):
            # A script may have asked to die of a broken pipe, but it did not mean this one.
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])
        # Leaving closes the pipes, and waits for the child's end.
        with suppress(OSError), self._child:
            while self._failure is None:
                self._exchange(self._requests.get())

    def _exchange(self, request: _Request) -> None:
        child = self._child
        assert child.stdin and child.stdout
        try:
            send(child.stdin, request.message)
            while (answer := pickle.load(child.stdout)) is SHALL_I_STOP:
                self._messages_heard += 1
                send(child.stdin, request.stop())
        except Exception:  # Half a pickle raises many kinds.
            self._give_up("the graphics card was lost")
            answer = CardLost(str(self._failure))
        self._messages_heard += 1
        if isinstance(answer, GpuError):
            request.answer.set_exception(answer)
        else:
            request.answer.set_result(answer)


def _start_child(module: str) -> "subprocess.Popen[bytes]":
    # In a frozen program, `sys.executable` is that program.
    if not sys.executable or getattr(sys, "frozen", False):
        raise GpuError("there is no Python to start for the graphics card")
    # An empty entry is the working folder, which may have changed since we were found in it.
    our_folder = str(Path(str(sys.modules["lifescope"].__file__)).parents[1])
    folders = [str(entry) or our_folder for entry in sys.path]
    is_debugging = logging.getLogger("lifescope").isEnabledFor(logging.DEBUG)
    try:
        return subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM.format(module=module), *folders],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if is_debugging else subprocess.DEVNULL,
            # Out of reach of the terminal's Ctrl-C, on POSIX and on Windows.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise GpuError(f"no process could be started for the graphics card ({error})") from error


_starting = threading.Lock()
_started: WeakSet[CardProcess] = WeakSet()
_current: CardProcess | None = None


def card_process() -> CardProcess:
    """The one that all worlds share, or a new one if that has ended."""
    global _current
    with _starting:
        if _current is None or not _current.is_alive:
            _current = CardProcess(_STEPPING_SERVER)
        return _current


def _reset_after_fork() -> None:
    global _current, _starting
    for process in _started:
        process.disown()
    _current = None
    _starting = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_after_fork)
