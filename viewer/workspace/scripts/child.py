"""Runs a script in a child process. No other module runs a script's code."""

import re
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from types import ModuleType

from lifescope.engine.grid.geometry import Rect
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.patterns.pattern import Pattern, data_of, pattern_of
from lifescope.engine.system.errors import LifescopeError, OptionError, describe_value
from lifescope.viewer.workspace.scripts.parameters import PatternArgument, SelectedArea, label_of

_LONGEST_ERROR = 500
_ONE_LINE_RLE = re.compile(r"(?:#.*?)?(x *= *\d+ *, *y *= *\d+(?: *, *rule *= *\S+)?) +(.*)")


def run_script(
    path: Path, given: PatternData, area: Rect, arguments: dict[str, object], clipboard: str
) -> PatternData | str:
    """Call the function `run` in a file, and return the cells or the text that it returns.

    `given` holds the selected cells, and `area` is the rectangle that they were taken from.
    Whatever the script raises becomes an `OptionError` that gives the script's line.
    """
    selection = pattern_of(given.cells, given.rule)
    for name, argument in arguments.items():
        if isinstance(argument, SelectedArea):
            arguments[name] = area
        elif isinstance(argument, PatternArgument):
            arguments[name] = _read_pattern(label_of(name), argument.text, clipboard, selection)
    try:
        result = _load(path).run(selection, **arguments)
    except BaseException as error:  # A script may also call `sys.exit`.
        raise OptionError(_describe_failure(error, path)) from None
    finally:
        with suppress(OSError, ValueError):
            sys.stdout.flush()  # The parent kills this process as soon as it has the answer.
    if isinstance(result, str):
        return "".join(result)  # The parent could not unpickle a script's own subclass of `str`.
    if isinstance(result, Pattern):
        return data_of(result)
    raise OptionError(
        f"{path.name}: run returned {describe_value(result)}", "return a Pattern or a string"
    )


def _load(path: Path) -> ModuleType:
    """Run a script's file as a module that can import the files beside it."""
    sys.dont_write_bytecode = True  # Cached bytecode can miss an edit made within the same second.
    sys.path.append(str(path.parent))  # Last, so that a script named random.py hides no library.
    module = sys.modules["lifescope_script"] = ModuleType("lifescope_script")
    module.__file__ = str(path)
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _read_pattern(label: str, typed: str, clipboard: str, selection: Pattern) -> Pattern:
    """Read the pattern that the user typed or copied for a script's parameter `label`.

    The pattern gets the rule of `selection`, the cells that the script runs on.
    """
    if not (typed or clipboard.strip()):
        raise OptionError(f'"{label}" is blank, and the clipboard is empty', "copy a pattern first")
    # Pasting RLE into a text field turns its line breaks into spaces.
    if pasted := _ONE_LINE_RLE.fullmatch(typed):
        typed = "\n".join(pasted.groups())
    try:
        return Pattern(typed or clipboard, selection.rule)
    except LifescopeError as error:
        source = "" if typed else ", from the clipboard"
        raise OptionError(f'"{label}"{source}: {error.cause}', error.way_out) from None


def _describe_failure(error: BaseException, path: Path) -> str:
    """Return a one-line message about a script's error, which gives a file and a line number.

    That line is the last one that ran in a file of the script's folder.
    """
    lines = [
        (Path(frame.f_code.co_filename), line)
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    own = [f"{file.name}, line {line}" for file, line in lines if file.parent == path.parent]
    cause = str(error)
    if isinstance(error, SyntaxError) and Path(error.filename or "").parent == path.parent:
        own.append(f"{Path(error.filename or '').name}, line {error.lineno}")
        cause = error.msg
    if not isinstance(error, LifescopeError):
        cause = f"{type(error).__name__}: {cause}".removesuffix(": ")
    return f"{own[-1] if own else path.name}: {cause}"[:_LONGEST_ERROR]
