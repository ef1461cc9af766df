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
from lifescope.engine.analysis.law import law_of
from lifescope.engine.analysis.names import name_in, name_of
from lifescope.engine.analysis.separation import LONGEST_PERIOD
from lifescope.engine.grid.blocks import UNLIMITED
from lifescope.engine.rules import LIFE, Rule, RuleRequest
from lifescope.engine.rules.notation import GivenRule, spell_for_user
from lifescope.engine.search import soups as soup_ids
from lifescope.engine.search.fast.layout import MOST_SAMPLES
from lifescope.engine.system.errors import OptionError, RuleError, quoted

LONGEST_LIVED = 10
_LONGEST_ROOT = 200


@dataclass(frozen=True)
class Terms:
    """All that decides what soup number n leaves."""

    root: str
    rule: Rule
    symmetry: str

    @classmethod
    def of(cls, root: str | None, rule: GivenRule, symmetry: str) -> "Terms":
        """From what a user gave. With no root, it makes one up."""
        parsed, grid = RuleRequest.of(rule).with_grid()
        if not grid.is_open:
            raise RuleError("a search runs on the plane", f"give the rule as {parsed.name}")
        law_of(parsed)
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
        return soup_ids.name_of(self.id_of(number), self.symmetry)


@dataclass(frozen=True)
class Tally:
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
    def total(cls, tallies: Iterable["Tally"]) -> "Tally":
        """Of tallies that share no soup. Their order makes no difference."""
        first, *others = every = list(tallies)
        objects, samples = first.objects.copy(), dict(first.samples)
        for tally in others:
            objects.update(tally.objects)
            for code, numbers in tally.samples.items():
                samples[code] = first_few([*samples.get(code, ()), *numbers])
        return cls(
            sum(tally.soups for tally in every),
            sum(tally.unsettled for tally in every),
            sum(tally.generations for tally in every),
            objects,
            samples,
            longest(pair for tally in every for pair in tally.lifespans),
        )

    @property
    def lifespan_to_beat(self) -> int:
        """For a later soup to be listed."""
        return self.lifespans[-1][0] if len(self.lifespans) == LONGEST_LIVED else -1


def first_few(numbers: Iterable[int]) -> tuple[int, ...]:
    return tuple(sorted(set(numbers))[:MOST_SAMPLES])


def longest(lifespans: Iterable[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    return tuple(sorted(lifespans, key=lambda pair: (-pair[0], pair[1]))[:LONGEST_LIVED])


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
    def of(cls, terms: Terms, tally: Tally) -> "Findings":
        objects = dict(sorted(tally.objects.items(), key=lambda item: (item[1], item[0])))
        return cls(
            terms.root,
            spell_for_user(terms.rule),
            terms.symmetry,
            tally.soups,
            tally.unsettled,
            tally.generations,
            Counter(objects),
            {code: name for code in objects if name_of(code) and (name := _name(code, terms.rule))},
            {code: list(map(terms.name_of, tally.samples[code])) for code in objects},
            [LongLived(terms.name_of(number), lifespan) for lifespan, number in tally.lifespans],
        )

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"longest_lived": [one._asdict() for one in self.longest_lived]}


@lru_cache(maxsize=1024)
def _name(code: str, rule: Rule) -> str | None:
    """Of an object that has a name in Life. In another rule the same cells may do otherwise."""
    law, cycle = law_of(rule), None
    if rule != LIFE and code.startswith("x"):
        cells = formats.read_text(code, formats.Context(code, UNLIMITED)).cells.blocks(UNLIMITED)
        assert cells.bounds
        cycle = Cycle.of(law, points.from_states(cells.states(cells.bounds)), LONGEST_PERIOD)
    return name_in(law, code, cycle)
