"""Calls functions in a child process. Every child that lifescope starts is a `ChildProcess`.

Children step and draw on the GPU, compile code, search soups, run scripts, make films, and read the
library's files and the headers of NetCDF files.

The parent and the child exchange pickles through a pair of pipes, one call at a time:

    parent                                          child
    begin_call(function, *arguments) ─────────────► runs the function, which may
    finish_call(on_message)
        on_message(message)          ◄─────────────     send_to_parent(message)
        send(message)                ─────────────►     receive_from_parent()
        returns or raises            ◄───────────── returns or raises

An ordinary child is out of reach of Ctrl-C, and ends as soon as its pipe from the parent closes,
however the parent ended and whatever the child is doing. A *detached* child makes a single call and
finishes it even if the parent ends; like any command, it can be interrupted from the terminal.

`multiprocessing` does not suit: it runs a script that lacks a `__main__` guard a second time, its
workers outlive a parent that is killed, and a pool's workers may have no children of their own.
"""

import logging
import os
import pickle
import pkgutil
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any
from weakref import WeakSet

from lifescope.engine.system.errors import LifescopeError

Function = Callable[..., Any] | str
"""A function for a child process to run.

It is a picklable callable, or the text "module:function" if the parent must not import that module.
"""

LOWEST_PRIORITY = 19
"""The niceness of a child process that uses only the CPU time that other programs leave."""

ONE_NUMPY_THREAD = {"OPENBLAS_NUM_THREADS": "1"}
"""The environment variables that stop numpy in a child process starting a thread for each core."""

_MESSAGE, _RESULT, _ERROR = "message", "result", "error"  # The kinds of reply from a child.
_HEADER_BYTES = 8


class ChildLost(Exception):
    """A child process has ended, or its pipes have been closed."""


class ParentLost(Exception):
    """The error in a child process whose parent has ended, or has closed the child's input.

    Only a child that was started with `detached`, and so may outlive its parent, ever gets it.
    """


def _write(pipe: IO[bytes], data: bytes) -> None:
    """Write one pickle, after its length, so that a reader can take it without unpickling it."""
    pipe.write(len(data).to_bytes(_HEADER_BYTES))
    pipe.write(data)
    pipe.flush()


def _read(pipe: IO[bytes]) -> bytes:
    """Read one length-prefixed pickle from a pipe as bytes. Raise `EOFError` if it is cut short."""
    header = pipe.read(_HEADER_BYTES)
    size = int.from_bytes(header)
    if len(header) < _HEADER_BYTES or len(data := pipe.read(size)) < size:
        raise EOFError
    return data


def _pickled(value: object) -> bytes:
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


# The parent's end.


class ChildProcess:
    """A child process, as its parent sees it.

    The methods that use the pipes block, and Ctrl-C in the middle of a message would garble all
    later ones, so call them on a background thread. One thread may send while another is in
    `finish_call`, and any thread may `kill`.
    """

    def __init__(
        self,
        *,
        quiet: bool = False,
        detached: bool = False,
        niceness: int = 0,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        """Start the child process, or raise `OSError`.

        The child's output goes to the parent's standard error. With `quiet` the output is
        discarded, unless the "lifescope" logger is at the DEBUG level. `niceness` lowers the
        child's priority, from 0 to `LOWEST_PRIORITY`. `environment` is added to the parent's
        environment variables.
        """
        # In a frozen program, `sys.executable` is that program.
        if not sys.executable or getattr(sys, "frozen", False):
            raise OSError("there is no Python to start")
        quiet = quiet and not logging.getLogger("lifescope").isEnabledFor(logging.DEBUG)
        program = (
            f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; "
            f"serve(detached={detached})"
        )
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", program, *_import_path()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # pythonw.exe has no standard error, and its child would get a broken pipe for one.
            stderr=subprocess.DEVNULL if quiet or sys.__stderr__ is None else None,
            env={**os.environ, **(environment or {})},
            # Ctrl-C goes to the terminal's process group. A new session would escape it too, but
            # Linux shares time equally between sessions, whatever their niceness.
            process_group=None if detached or sys.platform == "win32" else 0,
            creationflags=_windows_flags(quiet, detached, niceness),
        )
        assert self._process.stdin and self._process.stdout
        self._to_child, self._from_child = self._process.stdin, self._process.stdout
        _children.add(self)
        if niceness and sys.platform != "win32":
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self.pid, niceness)

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def call(self, function: Function, *arguments: object) -> Any:
        """Run a function in the child process, and pass on the function's result or exception."""
        self.begin_call(function, *arguments)
        return self.finish_call()

    def begin_call(self, function: Function, *arguments: object) -> None:
        """Have the child process start running a function, without waiting for the result."""
        self.send((function, arguments))

    def finish_call(self, on_message: Callable[[Any], object] = lambda _: None) -> Any:
        """Wait for the function running in the child process, and pass on its result or exception.

        `on_message` gets whatever the function passes to `send_to_parent` meanwhile.
        """
        while True:
            try:
                data = _read(self._from_child)
            except (EOFError, OSError, ValueError) as error:
                raise ChildLost from error
            kind, value = pickle.loads(data)
            if kind == _RESULT:
                return value
            if kind == _ERROR:
                raise value
            on_message(value)

    def send(self, message: object) -> None:
        """Send a message to the child process, to be read there with `receive_from_parent`."""
        data = _pickled(message)
        if sys.platform != "win32" and threading.current_thread() is not threading.main_thread():
            # A script may have asked to die of a broken pipe, but it did not mean this one.
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])
        try:
            _write(self._to_child, data)
        except (OSError, ValueError) as error:
            raise ChildLost from error

    def close_input(self) -> None:
        """Tell the child process that no more messages will come.

        It then exits at once, unless it was started with `detached`.
        """
        with suppress(OSError):
            self._to_child.close()

    def kill(self) -> None:
        """Kill the child process without waiting. A thread talking to it gets `ChildLost`."""
        self._process.kill()

    def close(self) -> None:
        """Kill the child process, close its pipes, and wait until it has exited."""
        self.kill()
        self.close_input()
        self._from_child.close()
        self._process.wait()

    def _disown(self) -> None:
        """After a fork, close the new process's copies of the pipes to a child of the old one.

        Left open, those copies would keep that child alive.
        """
        pipes: list[Any] = [self._to_child, self._from_child]
        for pipe in pipes:
            # Close beneath the buffer, whose lock may be held by a thread that was not forked.
            pipe.raw.close()
        # The child is not this process's own, so `poll` records it as ended, and `kill` spares it.
        self._process.poll()


def _import_path() -> list[str]:
    """Return a `sys.path` on which a child process finds the same modules as this process."""
    # An empty entry is the working folder, which may have changed since lifescope was found in it.
    our_folder = str(Path(str(sys.modules["lifescope"].__file__)).parents[1])
    return [str(entry) or our_folder for entry in sys.path]


def _windows_flags(quiet: bool, detached: bool, niceness: int) -> int:
    """Return the Windows flags that set a child process's priority and shield it from Ctrl-C."""
    flags = 0
    if sys.platform == "win32":
        if not detached:
            flags |= subprocess.CREATE_NO_WINDOW if quiet else subprocess.CREATE_NEW_PROCESS_GROUP
        if niceness >= LOWEST_PRIORITY:
            flags |= subprocess.IDLE_PRIORITY_CLASS
        elif niceness:
            flags |= subprocess.BELOW_NORMAL_PRIORITY_CLASS
    return flags


_children: WeakSet[ChildProcess] = WeakSet()


def _disown_children() -> None:
    for child in _children:
        child._disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_children)


# The child's end.


class _Parent:
    """A child process's connection to its parent process, through a pair of pipes."""

    def __init__(self, detached: bool) -> None:
        # The pipes arrive as standard input and output. They are moved, because libraries print,
        # and because on Windows loading a library can hang while a thread reads standard input.
        nowhere = os.open(os.devnull, os.O_RDWR)
        self._from_parent = os.fdopen(os.dup(0), "rb")
        self._to_parent = os.fdopen(os.dup(1), "wb")
        os.dup2(nowhere, 0)
        os.dup2(2, 1)
        # `sys.stdout` was set up for a pipe. On Windows it cannot encode most of Unicode.
        sys.stdout = sys.stderr
        self._inbox: SimpleQueue[bytes] | None = None
        if not detached:
            self._inbox = SimpleQueue()
            threading.Thread(target=self._listen, args=[self._inbox], daemon=True).start()

    def _listen(self, inbox: SimpleQueue[bytes]) -> None:
        """Queue the parent process's messages in `inbox`, and exit when the parent's pipe closes.

        Reading ahead like this ends the child process even if the function that it runs hangs.
        """
        try:
            while True:
                inbox.put(_read(self._from_parent))
        finally:
            os._exit(0)

    def read(self) -> bytes:
        if self._inbox:
            return self._inbox.get()
        try:
            return _read(self._from_parent)
        except (EOFError, OSError) as error:
            raise ParentLost from error

    def write(self, data: bytes) -> None:
        """Send pickled data to the parent process, or drop the data if the parent has exited."""
        with suppress(OSError):
            _write(self._to_parent, data)


_parent: _Parent
"""The link to the parent process. It exists only in a child process."""


def send_to_parent(message: object) -> None:
    """In a child process, send a message to the parent process.

    The parent receives it through the `on_message` callback of `ChildProcess.finish_call`.
    """
    _parent.write(_pickled((_MESSAGE, message)))


def receive_from_parent() -> Any:
    """In a child process, wait for and return the next message from `ChildProcess.send`."""
    return pickle.loads(_parent.read())


def serve(detached: bool) -> None:
    """Run the function calls that the parent process sends. This is a child's main program."""
    global _parent
    if not detached:
        # A parent that is told to end may still need its child, as to save cells from the GPU.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
    _parent = _Parent(detached)
    with suppress(ParentLost, KeyboardInterrupt):
        while True:
            _parent.write(_run_call(_parent.read()))
            if detached:
                break
    # An ordinary exit would complain of the replies that a departed parent never read.
    os._exit(0)


def _run_call(request: bytes) -> bytes:
    """Run a pickled `(function, arguments)`, and return its result or exception, pickled."""
    try:
        function, arguments = pickle.loads(request)
        if isinstance(function, str):
            function = pkgutil.resolve_name(function)
        return _pickled((_RESULT, function(*arguments)))
    except Exception as error:
        if not isinstance(error, LifescopeError):
            error.add_note(f"In the child process:\n{traceback.format_exc()}")
        return _pickled((_ERROR, error))
