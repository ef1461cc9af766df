"""Parses numbers as people type them, and checks those that scripts pass.

Bad input raises `OptionError`, with an example of what is wanted.
"""

import operator
import re
from decimal import Decimal
from numbers import Rational, Real
from typing import Any

from lifescope.engine.system.errors import LimitError, OptionError, describe_value, quoted

MAX_DIGITS = 4000
"""The most digits in a generation or a position. Python converts at most 4300 to and from text."""
TOO_LARGE = 10**MAX_DIGITS

# A comma or an underscore before a group of three digits.
_THOUSANDS_MARK = re.compile(r"(?<=\d)[,_](?=\d{3}(?!\d))")
# "2^100" or "2**100".
_POWER = re.compile(r"(\d{1,9})(?:\^|\*\*)(\d{1,9})")
# "1000", "1e9" or "1.5e+30".
_DECIMAL = re.compile(r"\d+|\d+(\.\d+)?[eE]\+?\d{1,9}")
# "640x480", "640, 480", or "1024" for a square.
_SIZE = re.compile(r"(\d{1,30})(?:\s*[xX×,]\s*(\d{1,30}))?")


def count(text: str) -> int:
    """Parse a whole number exactly, from text such as 1000, 1,000, 1e9, 2**100 or 2^100."""
    plain = _THOUSANDS_MARK.sub("", str(text).strip())
    if power := _POWER.fullmatch(plain):
        base, exponent = map(int, power.groups())
        if base < 2 or exponent * Decimal(base).log10() < MAX_DIGITS:
            return int(base**exponent)
    elif _DECIMAL.fullmatch(plain):
        if (exact := Decimal(plain)).adjusted() < MAX_DIGITS:
            numerator, denominator = exact.as_integer_ratio()
            if denominator == 1:
                return numerator
            raise OptionError(f"{quoted(text)} is not a whole number")
    else:
        raise OptionError(f'{quoted(text)} is not a whole number like 1000, 1e9 or "2**100"')
    raise OptionError(f"{quoted(text)} has more than {MAX_DIGITS} digits")


def size(text: str) -> tuple[int, int]:
    """Parse a width and a height, from text such as 640x480, or 1024 for a square."""
    match = _SIZE.fullmatch(text.strip())
    if not match:
        raise OptionError(f"{quoted(text)} is not a size like 640x480 or 1024")
    return int(match[1]), int(match[2] or match[1])


def region(text: str) -> tuple[int, int, int, int]:
    """Parse a rectangle that is written as X,Y,WIDTH,HEIGHT."""
    try:
        x, y, width, height = map(int, text.split(","))
    except ValueError:
        raise OptionError(f"{quoted(text)} is not X,Y,W,H, like -20,-10,40,20") from None
    return x, y, width, height


def number(text: str) -> float:
    """Parse a real number, or a percentage such as 30% as the fraction 0.3."""
    try:
        return float(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
    except ValueError:
        raise OptionError(f"{quoted(text)} is not a number like 0.3") from None


def _is_float(value: object) -> bool:
    """Return whether a value is one of Python's or numpy's floats, without importing numpy."""
    return isinstance(value, Real) and not isinstance(value, Rational)


def whole_number(value: Any, what: str, least: int | None = None) -> int:
    """Return a script's argument as an `int`, checking that it is at least `least`.

    numpy's integers and whole floats such as 1e6 are accepted. `what` names the argument in errors.
    """
    try:
        is_whole_float = _is_float(value) and float(value).is_integer()
        number = int(value) if is_whole_float else operator.index(value)
    except TypeError:
        raise OptionError(f"{what} must be a whole number, not {describe_value(value)}") from None
    if least is not None and number < least:
        raise OptionError(f"{what} must be at least {least}, not {describe_value(number)}")
    if abs(number) >= TOO_LARGE:
        raise LimitError(f"{what} can have at most {MAX_DIGITS} digits; give a smaller number")
    return number
