"""What bad input raises. Each message is one line: the place, the cause and the way out."""

from decimal import Decimal


def printable(text: str) -> str:
    """Users' text without what would act on a terminal, a title or a line of a file."""
    return "".join(char if char.isprintable() else " " if char.isspace() else "?" for char in text)


def quoted(text: str, limit: int = 48) -> str:
    """Users' text, short enough for a message."""
    return f'"{text if len(text) <= limit else text[:limit] + "…"}"'


def describe_count(number: int, exact_below: int = 10**13) -> str:
    """Short, however large."""
    return f"{number:,}" if abs(number) < exact_below else f"{Decimal(number):.3e}".replace("+", "")


class LifescopeError(Exception):
    """The base of every error that lifescope raises for bad input."""

    def __init__(self, message: str) -> None:
        super().__init__(printable(message))


class RuleError(LifescopeError):
    """A rule, or its bounded grid, is malformed or of a family that we lack."""


class FileError(LifescopeError):
    """A pattern cannot be read, or cannot be written where or how it was asked."""


class OptionError(LifescopeError):
    """An argument is out of range or contradicts another."""


class LimitError(LifescopeError):
    """The job needs more memory, or larger numbers, than are allowed."""


class GpuError(LifescopeError):
    """The graphics card cannot step this world, or failed to."""


class DisplayError(LifescopeError):
    """There is no screen or no graphics adapter, or drawing failed."""
