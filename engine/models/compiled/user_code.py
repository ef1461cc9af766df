"""Finds the running line of the user's code, for messages about a compiled step function."""

import sys
import traceback
from collections.abc import Iterable
from itertools import takewhile
from types import FrameType

from lifescope.engine.models import calls
from lifescope.engine.system import variables
from lifescope.engine.system.errors import OptionError
from lifescope.engine.system.variables import Line


def is_ours(frame: FrameType) -> bool:
    """Return whether a stack frame runs lifescope's code, or the constructor of a named tuple."""
    return str(frame.f_globals.get("__name__")).startswith(("lifescope.", "namedtuple_"))


def is_users(frame: FrameType) -> bool:
    """Return whether a stack frame's code is from neither lifescope nor an installed package."""
    return not is_ours(frame) and not variables.is_library_file(frame.f_code.co_filename)


def running_line() -> Line:
    """Return the innermost line of the user's code in the step function running on this thread."""
    frames = traceback.walk_stack(sys._getframe())
    return _innermost(takewhile(lambda pair: pair[0].f_globals is not vars(calls), frames))


def line_of(error: BaseException) -> Line:
    """Return the innermost line of the user's code through which an exception passed."""
    return _innermost(reversed(list(traceback.walk_tb(error.__traceback__))))


def _innermost(frames: Iterable[tuple[FrameType, int]]) -> Line:
    """Return the line that is running in the innermost stack frame of the user's code.

    `frames` lists the innermost first. If none is the user's, return the line of the outermost
    frame that is not lifescope's.
    """
    line = Line("step", 0)
    for frame, number in frames:
        if not is_ours(frame):
            line = Line(frame.f_code.co_filename, number)
        if is_users(frame):
            break
    return line


class ImpurityError(OptionError):
    """A step function depends on or changes more than its arguments, so it cannot be compiled."""


def impurity(cause: str, way_out: str) -> ImpurityError:
    """Return the error for a step function that is not pure, and so cannot be compiled.

    Its message gives `cause`, then the advice `way_out`, and then suggests engine="numpy".
    """
    return ImpurityError(cause, f'{way_out}, or pass engine="numpy"')
