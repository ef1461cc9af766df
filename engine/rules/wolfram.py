"""Wolfram's one-dimensional rules, whose history grows downward as in Golly."""

import re

from lifescope.engine.rules.binary import Binary
from lifescope.engine.rules.table import ALIVE, ALL
from lifescope.engine.system.errors import RuleError


def parse(text: str) -> Binary | None:
    match = re.fullmatch(r"[wW]([0-9]{1,9})", text)
    if not match:
        return None
    number = int(match[1])
    if number % 2 or number > 254:
        raise RuleError("is not a Wolfram rule that can run; use an even number from 0 to 254")
    row_above = ALL >> 6
    is_born = ((number >> row_above) & 1) == 1
    return Binary(f"W{number}", (ALIVE | is_born).tobytes())
