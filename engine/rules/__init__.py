"""From a rule's text to a `Rule`. Each family has a file."""

import re
from functools import lru_cache

from lifescope.engine.errors import RuleError, quoted
from lifescope.engine.rules import generations, lifelike, mapped, names, offset, wolfram
from lifescope.engine.rules.binary import Binary
from lifescope.engine.rules.history import History
from lifescope.engine.rules.rule import Rule

__all__ = ["Rule", "parse_rule", "portable"]

_LARGER_THAN_LIFE = re.compile(r"r\d+(,|b\d+t\d).*|\d+(,\d+){4}", re.IGNORECASE)
_TABLE_NAME = re.compile(r"(?![bs]\d)[a-z][\w.'&-]*", re.IGNORECASE)


def portable(text: str) -> str:
    """A rule without what belongs to one world's grid: its edges, and any offset rows."""
    return text.partition(":")[0].partition("@")[0]


@lru_cache(maxsize=256)
def parse_rule(text: str) -> Rule:
    """Of a rule without its grid."""
    try:
        return _parse("".join(text.split()))
    except RuleError as error:
        raise RuleError(f"rule {quoted(text)} {error}") from None


def _parse(text: str) -> Rule:
    own, _, parity = text.partition("@")
    if parity in offset.PARITIES:
        # On such a grid a count can only be of six neighbours, so the H may be left out.
        own = names.look_up(own) or own
        return offset.on_offset_rows(_parse_family(own + "H") or _parse(own), parity)
    if text.lower().endswith("history"):
        base = _parse_family(text[: -len("history")])
        if isinstance(base, Binary):
            return History(base)
        if base:
            raise RuleError("adds History to a rule with more than two states")
    elif rule := _parse_family(text):
        return rule
    if _LARGER_THAN_LIFE.fullmatch(text):
        raise RuleError("is a Larger than Life rule, which lifescope cannot run; Golly can")
    if _TABLE_NAME.fullmatch(text):
        raise RuleError(
            "is not built in, and lifescope cannot run .rule tables; "
            "`lifescope list` shows the names it knows"
        )
    raise RuleError("is not a rule that lifescope can read; write it like B3/S23 or 345/2/4")


def _parse_family(text: str) -> Rule | None:
    text = names.look_up(text) or text
    return (
        lifelike.parse(text) or generations.parse(text) or mapped.parse(text) or wolfram.parse(text)
    )
