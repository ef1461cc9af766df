"""The exceptions that lifescope raises, and helpers for writing their messages.

Each message is one line that gives the place, the cause and advice on what to do:

    gun.rle, line 2: the pattern is too large; try a smaller size
"""

import errno
import reprlib
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from enum import Enum
from pathlib import Path

_NAMES_IN_MESSAGE = 5


def printable(text: str) -> str:
    """Replace the control characters in a user's text, so that it is safe to show or write.

    Line breaks and tabs become spaces, and other control characters become "?".
    """
    return "".join(char if char.isprintable() else " " if char.isspace() else "?" for char in text)


def quoted(text: object, limit: int = 48) -> str:
    """Put a user's text in quotes for a message, cut to `limit` characters.

    A value that is not text is described by `describe_value`.
    """
    if not isinstance(text, str):
        return describe_value(text)
    return f'"{text if len(text) <= limit else text[:limit] + "…"}"'


def describe_value(value: object) -> str:
    """Return a value's `repr`, shortened if necessary to fit in a message."""
    if isinstance(value, int) and abs(value) >= 10**30:
        return describe_count(value)
    try:
        return reprlib.repr(value)
    except ValueError:  # It holds a number with more digits than Python will write.
        return f"this {type(value).__name__}"


def describe_count(number: int, exact_below: int = 10**13) -> str:
    """Write a whole number as 1,234,567, or as 1.235e15 from `exact_below` up."""
    return f"{number:,}" if abs(number) < exact_below else f"{Decimal(number):.3e}".replace("+", "")


class Advice(Enum):
    """Advice at the end of an error message, worded differently for each user interface.

    Each value is the wording for a Python script. The command line and the window each pass their
    own words to `LifescopeError.message_with`.
    """

    MORE_MEMORY = "pass a larger memory="
    GIVE_SIZE = "pass size="
    SMALLER_SIZE = "try a smaller size"
    LARGER_SIZE_OR_PLANE = 'pass a larger size=, or edges="open"'
    NO_SIZE_OR_DEAD_EDGES = 'leave out the size, or pass edges="dead"'
    SQUARE_OR_OTHER_EDGES = "pass one number as the size, or choose other edges="
    USE_PLANE = 'try edges="open"'
    USE_AUTO = 'pass engine="auto"'
    USE_CPU = 'engine="numba" needs no GPU'
    USE_HASHLIFE = 'pass engine="hashlife"'
    KNOWN_PATTERN = 'pass a path, or a name such as "glider"'
    GIVE_AS_RULE = "pass it as rule=, together with a pattern or a soup"
    OPEN_AS_PATTERN = "to open a pattern, call load"


WayOut = Advice | str
"""The advice that ends an error message: an `Advice`, fixed text, or "" for none."""


class LifescopeError(Exception):
    """The base class of all of lifescope's errors. The message is always one line.

    Parameters
    ----------
    cause : str
        What went wrong, and where.
    way_out : str, optional
        Advice on what to do, which follows the cause in the message.

    Examples
    --------
    >>> import lifescope as ls
    >>> try:
    ...     ls.load("glider").step(-1)
    ... except ls.LifescopeError as error:
    ...     print(error)
    the number of generations must be at least 0, not -1
    """

    def __init__(self, cause: str, way_out: WayOut = "") -> None:
        self.cause = cause
        self.way_out = way_out
        super().__init__(self.message_with({}))

    def message_with(self, words: Mapping[Advice, str]) -> str:
        """Return the error's message, with any closing `Advice` reworded by the mapping `words`.

        Advice that `words` lacks keeps its default wording.
        """
        way_out = self.way_out
        if isinstance(way_out, Advice):
            way_out = words.get(way_out, way_out.value)
        return printable(f"{self.cause}; {way_out}" if way_out else self.cause)


OUT_OF_MEMORY = "this machine ran out of memory; try a smaller world"
"""The message that the command line and the window show for a `MemoryError`."""


class RuleError(LifescopeError, ValueError):
    """A rule, or its bounded grid, is malformed or of a family that lifescope cannot run.

    Examples
    --------
    >>> import lifescope as ls
    >>> try:
    ...     ls.load("glider", rule="B9/S23")
    ... except ls.RuleError as error:
    ...     print(error)
    rule "B9/S23" counts 9 neighbours, but a cell has 8
    """


class FileError(LifescopeError, ValueError):
    """A file cannot be read, or cannot be written in the place or the format asked for.

    Examples
    --------
    >>> import lifescope as ls
    >>> try:
    ...     ls.load("missing.rle")
    ... except ls.FileError as error:
    ...     print(error.cause)
    missing.rle: no such file or built-in pattern
    """


class ChoiceError(FileError):
    """The error when a file holds several patterns or variables, and the user must choose one.

    Each of `choices` is the file's path followed by the name of a pattern or variable in it.
    """

    choices: tuple[Path, ...] = ()

    @classmethod
    def among(cls, file: str, cause: str, names: Sequence[str]) -> "ChoiceError":
        """Make the error that asks the user to choose one of the `names` in `file`.

        `cause` is the text that follows the file's name in the message.
        """
        more = ", …" * (len(names) > _NAMES_IN_MESSAGE)
        error = cls(
            f"{file} {cause} ({', '.join(names[:_NAMES_IN_MESSAGE])}{more})",
            f"open one as {file}/{names[0]}",
        )
        error.choices = tuple(Path(f"{file}/{name}") for name in names)
        return error


class OptionError(LifescopeError, ValueError):
    """An argument is out of range or contradicts another.

    Examples
    --------
    >>> import lifescope as ls
    >>> try:
    ...     ls.soup(-1)
    ... except ls.OptionError as error:
    ...     print(error)
    the width must be at least 1, not -1
    """


class IndexingError(OptionError, IndexError):
    """An index lies outside the grid, or is of a kind that the world does not take."""


class LimitError(LifescopeError, ValueError):
    """A job needs more memory, or larger numbers, than are allowed.

    Examples
    --------
    >>> import lifescope as ls
    >>> try:
    ...     ls.soup(100_000, memory="1MB")
    ... except ls.LimitError as error:
    ...     print(error)
    a 100000×100000 board needs 2.3 GiB and the limit is 977 KiB; try a smaller size
    """


class GpuError(LifescopeError):
    """The GPU cannot step a world, or there is no GPU to use.

    Examples
    --------
    >>> import lifescope as ls
    >>> try:
    ...     world = ls.soup(64, engine="gpu")
    ... except ls.GpuError:
    ...     world = ls.soup(64)
    """


class DisplayError(LifescopeError):
    """There is no screen or no graphics adapter, or drawing failed.

    Examples
    --------
    >>> import lifescope as ls
    >>> try:
    ...     picture = ls.render(ls.load("glider"))
    ... except ls.DisplayError:
    ...     picture = None
    """

    def _render_traceback_(self) -> list[str]:
        """Return this error's class and message, for IPython to show in place of a traceback."""
        return [f"{type(self).__name__}: {self}"]


def is_closed_pipe(error: BaseException) -> bool:
    """Return whether an error came from writing to a pipe whose reader has gone.

    Windows reports that as an invalid argument, as it does a bad file name, but with no `filename`.
    """
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)


@contextmanager
def reporting_damage(file: object, kind: str) -> Iterator[None]:
    """Turn an unexpected error in the `with` block into a `FileError` that calls `file` damaged.

    `kind` is a noun such as "GeoTIFF". Libraries such as GDAL, Pillow and zipfile raise whatever
    error their parsers meet, so every class of error is caught but lifescope's and `MemoryError`.
    """
    try:
        yield
    except (LifescopeError, MemoryError):
        raise
    except Exception:
        raise FileError(f"{file}: the {kind} is damaged or cut short") from None
