"""From text to a `Rule` and its grid, and back. Nothing else looks inside a rule's text."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from lifescope.engine.errors import OptionError, RuleError, quoted
from lifescope.engine.rules import generations, lifelike, mapped, names, ranged, wolfram
from lifescope.engine.rules.binary import Binary
from lifescope.engine.rules.history import History
from lifescope.engine.rules.investigator import Investigator
from lifescope.engine.rules.marked import Extended, Super
from lifescope.engine.rules.rule import Rule
from lifescope.engine.rules.tabulated import TableRule, finding, rule_file
from lifescope.engine.rules.tabulated.finding import Shelf
from lifescope.engine.space.topology import PARITIES, Topology, split_rule
from lifescope.engine.support import atomic

_TABLE_NAME = re.compile(r"(?![bs]\d|\d+$)\w[\w.'&+-]*", re.IGNORECASE)
_EXTENSIONS: dict[str, type[History | Extended]] = {
    "history": History,
    "super": Super,
    "investigator": Investigator,
}
_EXTENDED = re.compile(rf"(.*)({'|'.join(_EXTENSIONS)})", re.IGNORECASE | re.ASCII)
# A path, and perhaps a grid after it.
_RULE_FILE = re.compile(r"(.*\.(?:rule|table|tree))((?:@odd|@even)?(?::[^:/\\]*)?)", re.IGNORECASE)

GivenRule = str | os.PathLike[str] | TableRule
"""What `rule=` takes."""


class Spelling(str):
    """The text of a table's name and grid. It carries the table, which no file may have."""

    rule: TableRule

    @classmethod
    def of(cls, rule: TableRule, grid: str = "") -> "Spelling":
        spelling = cls(rule.name + grid)
        spelling.rule = rule
        return spelling


def carrying(rule: TableRule, text: str) -> str:
    """The spelling of this rule on the grid that `text` names."""
    return Spelling.of(rule, text.lstrip()[len(split_rule(text)[0]) :])


def with_definition(text: str, definition: str, place: str) -> str:
    """A spelling and a `Rule.definition` that were stored side by side, as one."""
    return carrying(TableRule.of(definition, place), text) if definition else text


def as_text(given: GivenRule) -> str:
    """Of whatever a user gives as a rule. A file is read now."""
    if isinstance(given, TableRule):
        return Spelling.of(given)
    if isinstance(given, os.PathLike):
        return Spelling.of(finding.read_rule(atomic.expanded(given)))
    if not isinstance(given, str):
        raise OptionError(
            f'a rule is text, like "B3/S23" or "W30", a .rule file, or from make_rule, '
            f"not {quoted(given)}"
        )
    if isinstance(given, Spelling):
        return given
    if rule_file.is_rule(given):
        return Spelling.of(TableRule.of(given))
    if file := _RULE_FILE.fullmatch(given.strip()):
        return Spelling.of(finding.read_rule(atomic.expanded(file[1])), file[2])
    # What a program has made is what it means, even by a name such as "Seeds".
    made = finding.made.get(split_rule(given)[0])
    return carrying(made, given) if made else given


def parse_with_grid(text: str, nearby: Sequence[Shelf] = ()) -> tuple[Rule, Topology]:
    """Of a whole spelling, such as `B3/S23:T30,20`."""
    _, offset_rows, grid = split_rule(text)
    rule = parse_rule(text, nearby=nearby)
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
    grid = f"{rows}{replace(topology, truly_dead=topology.truly_dead and rule.has_b0)}"
    return Spelling.of(rule, grid) if isinstance(rule, TableRule) else rule.name + grid


def spelling_of(rule: Rule) -> str:
    """Its name, as text that gives this very rule again."""
    return spell(rule, Topology())


def parse_rule(
    text: str,
    on_offset_rows: bool = False,
    nearby: Sequence[Shelf] = (),
    held: Sequence[Rule] = (),
) -> Rule:
    """Any grid in the text is left aside. `held` are the rules that the world has, or has had.

    A name alone asks for its file anew, which may have been edited. With a grid, it is the grid
    that is wanted, so a table that is held comes first.
    """
    name, offset_rows, grid = split_rule(text)
    on_offset_rows |= offset_rows is not None
    tables = (one for one in held if isinstance(one, TableRule))
    same = next((table for table in tables if table.name.lower() == name.lower()), None)
    if isinstance(text, Spelling):
        rule: Rule = text.rule
    elif same and grid:
        rule = same
    else:
        rule = _family_or_file(name, on_offset_rows, nearby, same)
    if on_offset_rows and (not rule.is_hexagonal or isinstance(rule, History | Extended)):
        raise RuleError(
            f"rule {quoted(name)} does not count six neighbours, as a hexagonal grid needs; "
            "try B2/S34"
        )
    return rule


def _family_or_file(
    name: str, on_offset_rows: bool, nearby: Sequence[Shelf], held: Rule | None
) -> Rule:
    """A file may have any name, even one that looks like a family's spelling gone wrong."""
    refusal = None
    try:
        if rule := family_of(name, on_offset_rows):
            return rule
    except RuleError as error:
        refusal = RuleError(f"rule {quoted(name)} {error.cause}", error.way_out)
    if table := finding.find(name.removesuffix(".rule"), nearby) or held:
        return table
    if refusal:
        raise refusal
    if _TABLE_NAME.fullmatch("".join(name.split())):
        raise finding.missing(name, nearby, names.NAMES)
    raise RuleError(
        f"rule {quoted(name)} is not a rule that lifescope can read",
        "write it like B3/S23 or 345/2/4",
    )


@lru_cache(maxsize=256)
def family_of(name: str, on_offset_rows: bool = False) -> Rule | None:
    """The rule that the text itself spells, with no file."""
    text = "".join(name.split())
    text = names.look_up(text) or text
    # On offset rows a count can only be of six neighbours, so the H may be left out.
    if on_offset_rows and (hexagonal := _parse_family(text + "H")):
        return hexagonal
    if far_reaching := ranged.parse(text):
        return far_reaching
    if not (extended := _EXTENDED.fullmatch(text)):
        return _parse_family(text)
    extension = _EXTENSIONS[extended[2].lower()]
    base = _parse_family(extended[1] or "Life")
    if base and not isinstance(base, Binary):
        raise RuleError(f"adds {extension.__name__} to a rule with more than two states")
    return extension(base) if isinstance(base, Binary) else None


def _parse_family(text: str) -> Rule | None:
    text = names.look_up(text) or text
    return (
        lifelike.parse(text) or generations.parse(text) or mapped.parse(text) or wolfram.parse(text)
    )


LIFE = parse_rule("B3/S23")
