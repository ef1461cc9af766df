"""Turns exceptions into one-line messages for the window to show."""

import logging
import traceback
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import platformdirs

from lifescope.engine.system.errors import OUT_OF_MEMORY, Advice, LifescopeError, printable

_LOG_BYTES = 1 << 20

WINDOW_ADVICE = {
    Advice.MORE_MEMORY: "close other tabs, or start lifescope with more memory",
    Advice.GIVE_SIZE: "add a grid to the end of the rule, like :T256,256",
    Advice.SMALLER_SIZE: "try a smaller size",
    Advice.LARGER_SIZE_OR_PLANE: "put a larger grid at the end of the rule, or remove the grid",
    Advice.NO_SIZE_OR_DEAD_EDGES: "choose dead edges",
    Advice.SQUARE_OR_OTHER_EDGES: "give one number as the size",
    Advice.USE_PLANE: "try the unbounded plane",
    Advice.USE_AUTO: "start lifescope with the engine auto",
    Advice.USE_CPU: "start lifescope with the engine numba, which needs no GPU",
    Advice.USE_HASHLIFE: "start lifescope with the engine hashlife",
    Advice.KNOWN_PATTERN: "the Library panel shows the names",
    Advice.GIVE_AS_RULE: "drop the file on a world to use it as that world's rule",
    Advice.OPEN_AS_PATTERN: "to open a pattern, start lifescope without --data",
}
"""The suggestion that ends an error message in the window, for each kind of `Advice`."""


def log_path() -> Path:
    """Return the path of the file that collects the tracebacks of internal errors."""
    return platformdirs.user_state_path("lifescope", appauthor=False) / "errors.log"


def describe_error(error: BaseException) -> str:
    """Return a one-line message about an error. For a bug in lifescope, also log the traceback."""
    if isinstance(error, LifescopeError):
        return error.message_with(WINDOW_ADVICE)
    if isinstance(error, MemoryError):
        return OUT_OF_MEMORY
    text = printable(f"internal error, {type(error).__name__}: {error}")
    if _write_to_log(error):
        text += f" (details in {log_path()})"
    logging.getLogger("lifescope").error("lifescope: %s", text)
    return f"{text}. Your world can still be saved"


def describe_user_error(error: Exception) -> str:
    """Return a one-line message about a model's error, with the user's function and line number."""
    if isinstance(error, LifescopeError):
        return str(error)
    # The first frame outside lifescope is the user's function, whatever that went on to call.
    frames = traceback.walk_tb(error.__traceback__)
    places = (
        f" in {frame.f_code.co_name} ({Path(frame.f_code.co_filename).name}, line {line})"
        for frame, line in frames
        if not frame.f_globals.get("__name__", "").startswith("lifescope.")
    )
    return printable(f"{type(error).__name__}{next(places, '')}: {error}"[:500])


def _write_to_log(error: BaseException) -> bool:
    """Append a traceback to the error log file, and return whether that worked.

    A file that has grown too large is emptied first.
    """
    path = log_path()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        is_full = path.exists() and path.stat().st_size > _LOG_BYTES
        with path.open("w" if is_full else "a", encoding="utf-8", errors="replace") as log:
            print(datetime.now().isoformat(" ", "seconds"), file=log)
            traceback.print_exception(error, file=log)
        return True
    return False
