"""Sets up the command's process: its streams, signals and imports. This module loads first."""

import gc
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NoReturn

INTERRUPTED = 128 + signal.SIGINT
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def prepare() -> None:
    """Set up a process that only runs the `lifescope` command. Call this before importing numpy."""
    # numpy would start a thread for each core, for linear algebra that no command does much of.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _fill_closed_streams()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    sys.unraisablehook = _repeat_lost_ctrl_c


def _fill_closed_streams() -> None:
    """Point any closed standard stream at the null device.

    Otherwise the next file that we open would get its number, and a driver's warning could end up
    inside a saved pattern.
    """
    while (number := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(number, True)
    os.close(number)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", errors="replace"))  # noqa: PTH123, SIM115


def _repeat_lost_ctrl_c(report: "sys.UnraisableHookArgs") -> None:
    """Signal this process with SIGINT again if a finaliser swallowed a `KeyboardInterrupt`.

    Python cannot raise an exception out of a finaliser, so that Ctrl-C would be lost.
    """
    if isinstance(report.exc_value, KeyboardInterrupt):
        threading.Timer(0.01, signal.raise_signal, [signal.SIGINT]).start()
    else:
        sys.__unraisablehook__(report)


@contextmanager
def importing() -> Iterator[None]:
    """Run the imports in the `with` block with no garbage collection, and no `KeyboardInterrupt`.

    Imported objects last as long as the process, so later collections skip them too.
    """
    imported = len(sys.modules)
    gc.disable()
    try:
        with _ctrl_c_exits_at_once():
            yield
    finally:
        if len(sys.modules) > imported:
            gc.freeze()
        gc.enable()


@contextmanager
def _ctrl_c_exits_at_once() -> Iterator[None]:
    """Make Ctrl-C end the process with no exception, inside the `with` block.

    This suits imports, which have nothing to clean up and may turn one exception into another.
    """
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@contextmanager
def stop_signals_raise() -> Iterator[None]:
    """Make SIGTERM and SIGHUP raise `SystemExit` in the `with` block, so that work is saved."""
    with ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            for number in _STOP_SIGNALS:
                # A signal that is being ignored, as under nohup, stays ignored.
                if signal.getsignal(number) == signal.SIG_DFL:
                    signal.signal(number, _raise_exit)
                    undo.callback(signal.signal, number, signal.SIG_DFL)
        yield


def _raise_exit(number: int, _: object) -> NoReturn:
    # The signal often comes twice, from a terminal and its shell, and must not break off saving.
    for stop_signal in _STOP_SIGNALS:
        if signal.getsignal(stop_signal) is _raise_exit:
            signal.signal(stop_signal, signal.SIG_IGN)
    raise SystemExit(128 + number)


def tell(message: str) -> None:
    """Print one line on standard error, ignoring any failure to write it."""
    with suppress(OSError):
        print(f"lifescope: {message}", file=sys.stderr, flush=True)


def flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
