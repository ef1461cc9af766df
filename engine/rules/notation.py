"""Parses text into a `Rule` and its grid, and spells them back as text.

Inside lifescope a rule is passed round as a value. Its text is handled in three places:

    RuleRequest.of      what a user passes as `rule=`, or types
    RuleRequest.parse   the rule that a pattern file names
    spell               the canonical text, for files and for display

A name is looked up late, by `RuleRequest.resolve`, because it may name a `.rule` file that lies
beside the pattern.
"""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import SupportsIndex

from lifescope.engine.grid.topology import PARITIES, PLANE, Topology, split_rule
from lifescope.engine.rules import names, unsupported
from lifescope.engine.rules.binary import Binary, parse_lifelike, parse_map, parse_wolfram
from lifescope.engine.rules.extended import Extended, History, Investigator, Super
from lifescope.engine.rules.generations import parse_generations
from lifescope.engine.rules.larger_than_life import parse_larger_than_life
from lifescope.engine.rules.rule import Rule
from lifescope.engine.rules.tables import TableRule, rule_file, rule_folders, von_neumann
from lifescope.engine.rules.tables.rule_folders import RuleFolder
from lifescope.engine.rules.tables.table_rule import made_rules
from lifescope.engine.system import atomic, notices
from lifescope.engine.system.errors import OptionError, RuleError, quoted

_PARSERS: tuple[Callable[[str], Rule | None], ...] = (
    parse_lifelike,
    parse_generations,
    parse_map,
    parse_wolfram,
)
"""The parser of each family of 3×3 rules, in the order that they are tried. Add a new one here."""

_TABLE_NAME = re.compile(r"(?![bs]\d|\d+$)\w[\w.'&+-]*", re.IGNORECASE)
_EXTENSIONS: dict[str, type[Extended]] = {
    "history": History,
    "super": Super,
    "investigator": Investigator,
}
"""The suffixes that add states to a two-state rule, as in LifeHistory."""
_EXTENDED = re.compile(rf"(.*?)(?:(?<=\w)[-_])?({'|'.join(_EXTENSIONS)})", re.IGNORECASE | re.ASCII)
# The path of a rule's file, and perhaps a grid after it.
_RULE_FILE = re.compile(r"(.*\.(?:rule|table|tree))((?:@odd|@even)?(?::[^:/\\]*)?)", re.IGNORECASE)


@dataclass(frozen=True)
class RuleRequest:
    """A rule and a grid that a user or a file has asked for. A part that was not given is None."""

    rule: Rule | str | None = None
    """The rule that a user or a pattern file asked for, as a `Rule` or as text.

    `resolve` looks text up later, since it may name a `.rule` file beside the pattern file.
    """
    offset_rows: int | None = None
    """Which rows of a hexagonal grid sit half a cell to the right: 0 for even, or 1 for odd.

    A rulestring asks for them with `@even` or `@odd`.
    """
    grid: Topology | None = None
    made_rule: TableRule | None = None
    """A rule that a script made with `make_rule`, if the user asked for that rule by its name.

    It takes precedence over any `.rule` file of the same name.
    """

    @classmethod
    def parse(cls, text: str) -> "RuleRequest":
        """Split a rulestring like `B3/S23:T30,20` into rule and grid. `:T30,20` has no rule."""
        name, offset_rows, grid = split_rule(text)
        return cls(None if text.startswith(":") else name, offset_rows, grid)

    @classmethod
    def of(cls, given: "GivenRule | None") -> "RuleRequest":
        """Make a `RuleRequest` from any value that a user may pass as `rule=`.

        If the value is the path of a rule's file, that is read at once.
        """
        if isinstance(given, RuleRequest):
            return given
        if isinstance(given, Rule | None):
            return cls(given)
        if isinstance(given, os.PathLike):
            return cls(rule_folders.read_rule(atomic.expanded(given)))
        if not isinstance(given, str):
            raise OptionError(
                'a rule must be text like "B3/S23" or "W30", a .rule file, or the result of '
                "make_rule, "
                f"not {quoted(given)}"
            )
        if isinstance(given, Spelling):
            return cls.parse(given).preferring(given.rule)
        if rule_file.is_rule(given):
            return cls(TableRule.of(given))
        if file := _RULE_FILE.fullmatch(given.strip()):
            return replace(
                cls.parse(file[2]), rule=rule_folders.read_rule(atomic.expanded(file[1]))
            )
        request = cls.parse(given)
        return replace(request, made_rule=made_rules.get(str(request.rule)))

    def preferring(self, *rules: Rule) -> "RuleRequest":
        """Return this request for a rule by name, resolved to a rule table from `rules`.

        The request is returned unchanged if `rules` has no `TableRule` of that name.
        """
        table = self._table_among(rules)
        return replace(self, rule=table) if table else self

    def _table_among(self, rules: Sequence[Rule]) -> TableRule | None:
        name = self.rule.lower() if isinstance(self.rule, str) else None
        tables = (one for one in rules if isinstance(one, TableRule))
        return next((table for table in tables if table.name.lower() == name), None)

    def resolve(
        self,
        nearby: Sequence[RuleFolder] = (),
        held: Sequence[Rule] = (),
        on_offset_rows: bool = False,
    ) -> Rule:
        """Return the `Rule` that a user or a pattern file asked for, or raise `RuleError`.

        `nearby` are the folders near the pattern file, which are searched first for `.rule` files.
        `held` are the rules that the world has, or has had. A bare name like "WireWorld" makes the
        rule's file be read again, since it may have been edited. A name with a grid suffix, like
        "WireWorld:T64,64", is taken as a change of grid only, so a rule of that name in `held` is
        preferred to the file. With `on_offset_rows`, the rule must be hexagonal.
        """
        on_offset_rows |= self.offset_rows is not None
        rule, same = self.rule or "", self._table_among(held)
        if isinstance(rule, str):
            known = same if same and self.grid else self.made_rule
            rule = known or _look_up(rule, on_offset_rows, nearby, same)
        elif on_offset_rows and not isinstance(rule, TableRule):
            rule = _look_up(rule.name, on_offset_rows, (), None)
        if on_offset_rows and (not rule.is_hexagonal or isinstance(rule, Extended)):
            raise RuleError(
                f"rule {quoted(rule.name)} does not count six neighbours, as a hexagonal grid "
                "needs; try B2/S34"
            )
        return rule

    def with_grid(self, nearby: Sequence[RuleFolder] = ()) -> tuple[Rule, Topology]:
        """Return the requested rule and grid. If no grid was requested, the grid is infinite."""
        rule = self.resolve(nearby)
        topology = replace(self.grid or PLANE, offset_rows=self.offset_rows)
        check_grid(rule, topology)
        return rule.on_grid(topology), fitted_grid(rule, topology)


GivenRule = str | os.PathLike[str] | Rule | RuleRequest
"""The values that `rule=` takes. A user's `Rule` comes from `make_rule`."""


class Spelling(str):
    """The name of a rule from a rule table, as a string that also carries the `TableRule` itself.

    `world.rule` returns one, so that passing it to another `rule=` works even if no file has the
    table. The results of `replace` and `+` carry the rule too, so that a grid suffix like ":T64,64"
    can be added or edited.
    """

    rule: TableRule

    def replace(self, old: str, new: str, count: SupportsIndex = -1) -> str:
        return _with_table(super().replace(old, new, count), self.rule)

    def __add__(self, suffix: str) -> str:
        return _with_table(super().__add__(suffix), self.rule)


def _with_table(text: str, table: TableRule) -> Spelling:
    spelling = Spelling(text)
    spelling.rule = table
    return spelling


def spell_for_user(rule: Rule, topology: Topology = PLANE) -> str:
    """Return the canonical text of a rule and its grid, in a form that `rule=` always accepts.

    For a `TableRule` that is a `Spelling`, a string that carries the rule in case no file has it.
    """
    text = spell(rule, topology)
    return _with_table(text, rule) if isinstance(rule, TableRule) else text


def spell(rule: Rule, topology: Topology) -> str:
    """Return the canonical text of a rule and its grid, such as `B3/S23:T30,20`.

    A finite grid whose outside always stays dead gets the suffix `:D` only if the rule has B0.
    Without B0 such a grid behaves as Golly's bounded plane does, and gets the suffix `:P`.
    """
    rows = "" if topology.offset_rows is None else f"@{PARITIES[topology.offset_rows]}"
    return f"{rule.name}{rows}{replace(topology, truly_dead=topology.truly_dead and rule.has_b0)}"


def parse_rule(text: str) -> Rule:
    """Return the rule that a string such as "B3/S23" names.

    Any suffix that gives a bounded grid, such as ":T30,20" for a torus, is ignored.
    """
    return RuleRequest.parse(text).resolve()


def parse_with_grid(text: str) -> tuple[Rule, Topology]:
    """Parse text like `B3/S23:T30,20` into a rule and a grid. The default grid is infinite."""
    return RuleRequest.parse(text).with_grid()


def parse_stored(text: str, definition: str, location: str) -> tuple[Rule, Topology]:
    """Return the rule and grid from a saved rulestring and the `.rule` text saved with it, if any.

    `location` names the saved file in error messages.
    """
    request = RuleRequest.parse(text)
    if definition:
        request = replace(request, rule=TableRule.of(definition, location))
    elif built_in := von_neumann.canonical(str(request.rule)):
        request = replace(request, rule=TableRule.built_in(built_in))
    return request.with_grid()


def check_grid(rule: Rule, named: Topology) -> None:
    """Raise `RuleError` if the user asked for a `:D` grid with a rule that lacks B0.

    `:D` keeps the cells outside the grid dead, which makes a difference only under B0.
    """
    if named.truly_dead and not rule.on_grid(named).has_b0:
        raise RuleError(
            f"grid {quoted(str(named))} is for rules with B0 that are not Larger than Life; with "
            f"{rule.name}, write P in place of D"
        )


def fitted_grid(rule: Rule, asked: Topology) -> Topology:
    """Return the grid `asked`, enlarged, with a notice to the user, if too small for `rule`."""
    grid = rule.grid_for(asked)
    if (grid.width, grid.height) != (asked.width, asked.height):
        notices.tell(
            f"the board is {grid.width}×{grid.height} and not {asked.width}×{asked.height}, since "
            f"rule {quoted(rule.name)} needs sides of at least {2 * rule.reach}"
        )
    return grid


def _look_up(
    name: str, on_offset_rows: bool, nearby: Sequence[RuleFolder], held: Rule | None
) -> Rule:
    """Return the rule that `name` spells, like B3/S23, or names, like Life, or raise `RuleError`.

    `.rule` files are searched even if the name looks like rule notation with a mistake in it, since
    a file may have any name. If no file is found, `held` is used: a `TableRule` of the same name
    that the world has run before.
    """
    family = refusal = None
    try:
        family = family_of(name, on_offset_rows)
    except RuleError as error:
        refusal = RuleError(f"rule {quoted(name)} {error.cause}", error.way_out)
    # A file may override a name such as Coral, but never a full spelling, which saved patterns use.
    if family and (re.search("[/,]", name) or name.lower() == family.name.lower()):
        return family
    table = rule_folders.find_rule(
        name.removesuffix(".rule"), nearby, only_users=family is not None
    )
    if rule := table or held or family:
        return rule
    if refusal:
        raise refusal
    if _TABLE_NAME.fullmatch("".join(name.split())):
        raise rule_folders.not_found_error(name, nearby, names.NAMES)
    raise RuleError(
        f"rule {quoted(name)} is not a rule that lifescope can read",
        "write it like B3/S23 or 345/2/4",
    )


@lru_cache(maxsize=256)
def family_of(name: str, on_offset_rows: bool = False) -> Rule | None:
    """Return the rule that text spells, like B3/S23, or gives a built-in name for, or else None.

    No file is read. Raises `RuleError` if the text is in a known rule notation but is invalid, or
    is of a family that lifescope does not run.
    """
    text = "".join(name.split())
    text = names.look_up(text) or text
    extended = _EXTENDED.fullmatch(text)
    unsupported.check(extended[1] if extended else text)
    # On offset rows a count can only be of six neighbours, so the H may be left out.
    if on_offset_rows and (hexagonal := _parse_family(text + "H")):
        return hexagonal
    if larger_than_life := parse_larger_than_life(text):
        return larger_than_life
    if not extended:
        return _parse_family(text)
    extension = _EXTENSIONS[extended[2].lower()]
    base = _parse_family(extended[1] or "Life")
    if base and not isinstance(base, Binary):
        what = "with more than two states" if base.states > 2 else "of a family that cannot take it"
        raise RuleError(f"adds {extension.__name__} to a rule {what}")
    return extension(base) if isinstance(base, Binary) else None


def _parse_family(text: str) -> Rule | None:
    """Parse a rule's name or rulestring with each parser in `_PARSERS`; return None if all fail."""
    text = names.look_up(text) or text
    return next((rule for parse in _PARSERS if (rule := parse(text))), None)


LIFE = parse_rule("B3/S23")
