"""Runs GPU code in a child process, and detects when that process crashes or hangs.

A driver can hang as well as crash, so a caller never waits on the child's pipes itself. A thread
does that, while the caller waits for the thread and gives up if the child is silent for too long.
All worlds and models on the GPU step in one such process, and pictures are drawn in another.
"""

import os
import pkgutil
import threading
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any

from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.system.child_process import ChildProcess, receive_from_parent, send_to_parent
from lifescope.engine.system.errors import GpuError, LifescopeError

_HUNG_SECONDS = 30.0
"""The seconds that the GPU's child process may take to answer a call before it is killed.

The limit is generous, because the shader for a large rule can take long to compile.
"""
_GRACE_SECONDS = 0.4
"""The seconds that a cancelled call keeps waiting for the GPU's child process to answer."""
_TICK_SECONDS = 0.05
_STEPPING_MODULE = "lifescope.engine.algorithms.gpu.child.server"


class GpuLost(GpuError):
    """The error raised when the GPU's child process has ended, and the cells in it are lost."""


class Abandoned(Exception):
    """The exception raised when a caller stops waiting for the GPU's child process to answer.

    The GPU may still be working, but the state of the cells on it is unknown.
    """


def never_stop() -> bool:
    return False


@dataclass(frozen=True)
class _Call:
    function: str
    arguments: tuple[object, ...]
    stop: Stop = never_stop
    result: Future[Any] = field(default_factory=Future)


class GpuProcess:
    """A child process that runs the functions of one module, for any thread of its parent.

    Only one thread, "lifescope-gpu", reads and writes the pipes to the child. That is because on
    Windows a read cannot time out, and Ctrl-C during a message would garble all later ones.
    """

    def __init__(self, module: str) -> None:
        """Start the GPU's child process, which will run the functions of `module`.

        The module is given by name, since only the child may import wgpu.
        """
        try:
            self._child = ChildProcess(quiet=True)
        except OSError as error:
            raise GpuError(f"no process could be started for the GPU ({error})") from error
        self._module = module
        self._parent_pid = os.getpid()
        self._calls: SimpleQueue[_Call | None] = SimpleQueue()
        self._messages_heard = 0
        self._failure: str | None = None
        threading.Thread(target=self._run_calls, name="lifescope-gpu", daemon=True).start()

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def is_alive(self) -> bool:
        return self._failure is None and self._child.is_running

    def call(self, function: str, *arguments: object, stop: Stop = never_stop) -> Any:
        """Run the function named `function` in the child process, and return its result.

        The name is "module:function", or else that of a function in this `GpuProcess`'s module.
        Any error in the child is raised as a `GpuError`, and the child's death or long silence as
        `GpuLost`. `Abandoned` is raised if `stop()` has been true for a while with no answer, or if
        this process is a fork of the one that started the child.
        """
        if os.getpid() != self._parent_pid:
            raise Abandoned
        call = _Call(function, arguments, stop)
        self._calls.put(call)
        # Ticks are counted, and no clock is read, so that time spent suspended is not silence.
        silence = since_stop = 0.0
        heard = self._messages_heard
        while self._failure is None and not wait([call.result], _TICK_SECONDS).done:
            silence = silence + _TICK_SECONDS if heard == self._messages_heard else 0.0
            heard = self._messages_heard
            since_stop = since_stop + _TICK_SECONDS if stop() else 0.0
            if since_stop >= _GRACE_SECONDS:
                raise Abandoned
            if silence >= _HUNG_SECONDS:
                self._give_up("the GPU stopped answering")
        if not call.result.done():
            raise GpuLost(str(self._failure))
        return call.result.result()

    def call_later(self, function: str, *arguments: object) -> None:
        """Queue a call of `function` in the GPU's child process, and ignore its result.

        This never blocks, so a finaliser may use it.
        """
        if os.getpid() == self._parent_pid:
            self._calls.put(_Call(function, arguments))

    def end(self) -> None:
        """Kill the child process, and have the thread that talks to it close the pipes."""
        self._give_up("the GPU's process was ended")
        self._calls.put(None)

    def _give_up(self, failure: str) -> None:
        self._failure = self._failure or failure
        self._child.kill()

    def _run_calls(self) -> None:
        while self._failure is None and (call := self._calls.get()):
            self._run(call)
            del call  # Its arguments and its result may be large.
        self._child.close()

    def _run(self, call: _Call) -> None:
        def say_whether_to_stop(_: object) -> None:
            self._messages_heard += 1
            self._child.send(call.stop())

        try:
            self._child.begin_call(_run_in_child, self._module, call.function, call.arguments)
            call.result.set_result(self._child.finish_call(say_whether_to_stop))
        except GpuError as error:
            call.result.set_exception(error)
        except Exception:  # After any other failure, the two ends may be out of step.
            self._give_up("the GPU was lost")
            call.result.set_exception(GpuLost(str(self._failure)))
        self._messages_heard += 1


def _run_in_child(module: str, function: str, arguments: tuple[object, ...]) -> object:
    """Call a function, and turn any failure into a `GpuError`, which unpickles without wgpu."""
    try:
        name = function if ":" in function else f"{module}:{function}"
        return pkgutil.resolve_name(name)(*arguments)
    except LifescopeError as error:
        raise GpuError(error.cause) from None
    except Exception as error:  # Whatever it was, the parent can go on without the GPU.
        raise GpuError(f"the GPU failed ({type(error).__name__}: {error})") from None


def caller_wants_to_stop() -> bool:
    """Return whether the parent process wants the running call to stop.

    Call this in the child process. It asks the parent through the pipe.
    """
    send_to_parent("shall I stop?")
    return bool(receive_from_parent())


_lock = threading.Lock()
_current: GpuProcess | None = None


def stepping_process() -> GpuProcess:
    """Return the one child process that does all stepping on the GPU, starting it if need be."""
    global _current
    with _lock:
        if _current is None or not _current.is_alive:
            _current = GpuProcess(_STEPPING_MODULE)
        return _current


def _reset_after_fork() -> None:
    """Make a forked process start a GPU process of its own, since it cannot use its parent's."""
    global _current, _lock
    _current = None
    _lock = threading.Lock()  # The old one may be held by a thread that was not forked.


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_after_fork)
