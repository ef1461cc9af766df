"""From text to a `Rule` and its grid, and back. Nothing else looks inside a rule's text."""

import re
from dataclasses import replace
from functools import lru_cache

from lifescope.engine.errors import Advice, RuleError, quoted
from lifescope.engine.rules import generations, lifelike, mapped, names, ranged, wolfram
from lifescope.engine.rules.binary import Binary
from lifescope.engine.rules.history import History
from lifescope.engine.rules.rule import Rule
from lifescope.engine.space.topology import PARITIES, Topology, split_rule

_TABLE_NAME = re.compile(r"(?![bs]\d)[a-z][\w.'&-]*", re.IGNORECASE)


def parse_with_grid(text: str) -> tuple[Rule, Topology]:
    """Of a whole spelling, such as `B3/S23:T30,20`."""
    own, offset_rows, grid = split_rule(text)
    rule = parse_rule(own, on_offset_rows=offset_rows is not None)
    topology = replace(grid or Topology(), offset_rows=offset_rows)
    check_grid(rule, topology)
    return rule, rule.grid_for(topology)


def check_grid(rule: Rule, named: Topology) -> None:
    """Of a grid that was spelled out beside the rule."""
    if named.truly_dead and not rule.has_b0:
        raise RuleError(
            f"grid {quoted(str(named))} is for rules with B0; with {rule.name}, write P for D"
        )


def spell(rule: Rule, topology: Topology) -> str:
    """The canonical text. Without B0, edges that are truly dead are the same as Golly's `:P`."""
    rows = "" if topology.offset_rows is None else f"@{PARITIES[topology.offset_rows]}"
    return f"{rule.name}{rows}{replace(topology, truly_dead=topology.truly_dead and rule.has_b0)}"


@lru_cache(maxsize=256)
def parse_rule(text: str, on_offset_rows: bool = False) -> Rule:
    """Of a rule without its grid."""
    parse = _parse_hexagonal if on_offset_rows else _parse
    try:
        return parse("".join(text.split()))
    except RuleError as error:
        raise RuleError(f"rule {quoted(text)} {error.cause}", error.way_out) from None


def _parse_hexagonal(text: str) -> Rule:
    """On offset rows a count can only be of six neighbours, so the H may be left out."""
    text = names.look_up(text) or text
    rule = _parse_family(text + "H") or _parse(text)
    if not rule.is_hexagonal or isinstance(rule, History):
        raise RuleError("does not count six neighbours, as a hexagonal grid needs; try B2/S34")
    return rule


def _parse(text: str) -> Rule:
    if far_reaching := ranged.parse(names.look_up(text) or text):
        return far_reaching
    if text.lower().endswith("history"):
        base = _parse_family(text[: -len("history")])
        if isinstance(base, Binary):
            return History(base)
        if base:
            raise RuleError("adds History to a rule with more than two states")
    elif rule := _parse_family(text):
        return rule
    if _TABLE_NAME.fullmatch(text):
        raise RuleError("is not built in, and lifescope cannot run .rule tables", Advice.KNOWN_RULE)
    raise RuleError("is not a rule that lifescope can read; write it like B3/S23 or 345/2/4")


def _parse_family(text: str) -> Rule | None:
    text = names.look_up(text) or text
    return (
        lifelike.parse(text) or generations.parse(text) or mapped.parse(text) or wolfram.parse(text)
    )


LIFE = parse_rule("B3/S23")
