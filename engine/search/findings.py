"""What a search is of, and what it has found so far."""

import secrets
import string
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from lifescope.engine import formats
from lifescope.engine.analysis import points
from lifescope.engine.analysis.cycles import Cycle
from lifescope.engine.analysis.names import name_in, name_of
from lifescope.engine.analysis.rule_table import rule_table_of
from lifescope.engine.analysis.separation import LONGEST_PERIOD
from lifescope.engine.grid.blocks import UNLIMITED
from lifescope.engine.rules import LIFE, Rule, RuleRequest
from lifescope.engine.rules.notation import GivenRule, spell_for_user
from lifescope.engine.search import soups as soup_ids
from lifescope.engine.search.fast.layout import MOST_SAMPLES
from lifescope.engine.system.errors import OptionError, RuleError, quoted

MOST_LIFESPANS = 10
_LONGEST_ROOT = 200


@dataclass(frozen=True)
class SearchSpec:
    """All that decides what soup number n leaves."""

    root: str
    rule: Rule
    symmetry: str

    @classmethod
    def of(cls, root: str | None, rule: GivenRule, symmetry: str) -> "SearchSpec":
        """From what a user gave. With no root, it makes one up."""
        parsed, grid = RuleRequest.of(rule).with_grid()
        if not grid.is_open:
            raise RuleError("a search runs on the plane", f"give the rule as {parsed.name}")
        rule_table_of(parsed)
        if root is None:
            letters = string.ascii_letters + string.digits
            # It ends in a letter, so that the soup's number can be told from it.
            root = "k_" + "".join(secrets.choice(letters) for _ in range(11)) + "x"
        if not isinstance(root, str) or not root.isprintable() or len(root) > _LONGEST_ROOT:
            raise OptionError(
                f"a root is up to {_LONGEST_ROOT} printable characters, like k_lifescope, "
                f"not {quoted(root)}"
            )
        return cls(root, parsed, soup_ids.symmetry_named(symmetry))

    def id_of(self, number: int) -> str:
        return f"{self.root}{number}"

    def name_of(self, number: int) -> str:
        return soup_ids.pattern_name(self.id_of(number), self.symmetry)


@dataclass(frozen=True)
class SoupTotals:
    """Of some soups, by their numbers. Nothing in it is ever changed, so any thread may read it."""

    soups: int = 0
    unsettled: int = 0
    generations: int = 0
    objects: Counter[str] = field(default_factory=Counter)
    samples: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    """The first few soups that left each object."""
    lifespans: tuple[tuple[int, int], ...] = ()
    """The longest, each with its soup. Of equals, the earlier soup comes first."""

    @classmethod
    def combine(cls, parts: Iterable["SoupTotals"]) -> "SoupTotals":
        """Of tallies that share no soup. Their order makes no difference."""
        first, *others = every = list(parts)
        objects, samples = first.objects.copy(), dict(first.samples)
        for totals in others:
            objects.update(totals.objects)
            for code, numbers in totals.samples.items():
                samples[code] = first_samples([*samples.get(code, ()), *numbers])
        return cls(
            sum(totals.soups for totals in every),
            sum(totals.unsettled for totals in every),
            sum(totals.generations for totals in every),
            objects,
            samples,
            longest_lifespans(pair for totals in every for pair in totals.lifespans),
        )

    @property
    def lifespan_to_beat(self) -> int:
        """For a later soup to be listed."""
        return self.lifespans[-1][0] if len(self.lifespans) == MOST_LIFESPANS else -1


def first_samples(numbers: Iterable[int]) -> tuple[int, ...]:
    return tuple(sorted(set(numbers))[:MOST_SAMPLES])


def longest_lifespans(lifespans: Iterable[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    return tuple(sorted(lifespans, key=lambda pair: (-pair[0], pair[1]))[:MOST_LIFESPANS])


class LongLived(NamedTuple):
    soup: str
    lifespan: int


@dataclass(frozen=True)
class Findings:
    """What the soups from `root + "0"` to `root + str(soups - 1)` left."""

    root: str
    rule: str
    symmetry: str
    soups: int
    unsettled: int
    """Soups that grew, or would not settle. Each has a code for that among the objects."""
    generations: int
    """How many were run, in all."""
    objects: Counter[str] = field(repr=False)
    """By apgcode, the rarest first."""
    names: dict[str, str] = field(repr=False)
    """Of those objects that have one."""
    samples: dict[str, list[str]] = field(repr=False)
    """For each object, the first ten soups that left it, as `load` takes them."""
    longest_lived: list[LongLived] = field(repr=False)
    """The ten soups that took longest to settle."""

    @classmethod
    def of(cls, spec: SearchSpec, totals: SoupTotals) -> "Findings":
        objects = dict(sorted(totals.objects.items(), key=lambda item: (item[1], item[0])))
        return cls(
            spec.root,
            spell_for_user(spec.rule),
            spec.symmetry,
            totals.soups,
            totals.unsettled,
            totals.generations,
            Counter(objects),
            {
                code: name
                for code in objects
                if name_of(code) and (name := _name_in_rule(code, spec.rule))
            },
            {code: list(map(spec.name_of, totals.samples[code])) for code in objects},
            [LongLived(spec.name_of(number), lifespan) for lifespan, number in totals.lifespans],
        )

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"longest_lived": [one._asdict() for one in self.longest_lived]}


@lru_cache(maxsize=1024)
def _name_in_rule(code: str, rule: Rule) -> str | None:
    """Of an object that has a name in Life. In another rule the same cells may do otherwise."""
    rule_table, cycle = rule_table_of(rule), None
    if rule != LIFE and code.startswith("x"):
        cells = formats.read_text(code, formats.ReadContext(code, UNLIMITED)).cells.blocks(
            UNLIMITED
        )
        assert cells.bounds
        cycle = Cycle.of(rule_table, points.from_states(cells.states(cells.bounds)), LONGEST_PERIOD)
    return name_in(rule_table, code, cycle)
