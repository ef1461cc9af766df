"""The settings of a soup search, its running totals, and the findings that users see."""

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
    """The settings of a soup search.

    These settings and a soup's serial number determine the soup's cells and its ash.
    """

    root: str
    rule: Rule
    symmetry: str

    @classmethod
    def of(cls, root: str | None, rule: GivenRule, symmetry: str) -> "SearchSpec":
        """Check and parse the settings that a user gave for a soup search.

        `root` is the text that every soup's ID starts with. If it is None, a random root is made.
        """
        parsed, grid = RuleRequest.of(rule).with_grid()
        if not grid.is_open:
            raise RuleError(
                "a search runs only on the unbounded plane", f"give the rule as {parsed.name}"
            )
        rule_table_of(parsed)
        if root is None:
            letters = string.ascii_letters + string.digits
            # The root ends in a letter, so that it is clear where the soup's number starts.
            root = "k_" + "".join(secrets.choice(letters) for _ in range(11)) + "x"
        if not isinstance(root, str) or not root.isprintable() or len(root) > _LONGEST_ROOT:
            raise OptionError(
                f"a root must be at most {_LONGEST_ROOT} printable characters, like k_lifescope, "
                f"not {quoted(root)}"
            )
        return cls(root, parsed, soup_ids.symmetry_named(symmetry))

    def id_of(self, number: int) -> str:
        return f"{self.root}{number}"

    def name_of(self, number: int) -> str:
        """Return the name by which `load` opens one soup of a search, given its serial number."""
        return soup_ids.pattern_name(self.id_of(number), self.symmetry)


@dataclass(frozen=True)
class SoupTotals:
    """An immutable tally of the objects and lifespans found in a set of soups.

    Soups are identified by serial number. Any thread may read it. `Findings` explains the fields.
    """

    soups: int = 0
    unsettled: int = 0
    generations: int = 0
    objects: Counter[str] = field(default_factory=Counter)
    samples: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    """For each apgcode, the serial numbers of the first few soups whose ash held that object."""
    lifespans: tuple[tuple[int, int], ...] = ()
    """The pairs (lifespan, soup number) of the longest-lived soups, with ties in soup order."""

    @classmethod
    def combine(cls, parts: Iterable["SoupTotals"]) -> "SoupTotals":
        """Add up the totals from several batches of soups, in any order.

        No soup may be in more than one batch.
        """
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
        """The lifespan, in generations, that a soup must exceed to rank among the longest-lived."""
        return self.lifespans[-1][0] if len(self.lifespans) == MOST_LIFESPANS else -1


def first_samples(numbers: Iterable[int]) -> tuple[int, ...]:
    """Return the lowest `MOST_SAMPLES` of `numbers`, in order and without repeats.

    They are the serial numbers of soups that produced some object, and are kept as examples.
    """
    return tuple(sorted(set(numbers))[:MOST_SAMPLES])


def longest_lifespans(lifespans: Iterable[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    """Return the top `MOST_LIFESPANS` of these (lifespan, soup number) pairs, longest first."""
    return tuple(sorted(lifespans, key=lambda pair: (-pair[0], pair[1]))[:MOST_LIFESPANS])


class LongLived(NamedTuple):
    """A soup's name, as `load` takes it, and the generation in which it settled."""

    soup: str
    lifespan: int


@dataclass(frozen=True)
class Findings:
    """The results of a soup search, as returned by `search`.

    Attributes
    ----------
    root : str
        The text that the soups' IDs start with. Each ID ends in a number from 0 to `soups - 1`.
    rule : str
        The rule in which the soups ran.
    symmetry : str
        The symmetry of the soups, such as "C1".
    soups : int
        The number of soups counted.
    unsettled : int
        The number of soups that grew or did not settle. Each has a code for that in `objects`.
    generations : int
        The total number of generations run.
    objects : collections.Counter
        The number of each object, by apgcode, with the rarest first.
    names : dict
        The common names of the objects that have one, by apgcode.
    samples : dict
        The first ten soups that left each object, by apgcode, as names that `load` takes.
    longest_lived : list
        The ten soups that took longest to settle, as named tuples of `soup` and `lifespan`.

    Examples
    --------
    >>> import lifescope as ls
    >>> found = ls.search(20, root="k_lifescope", workers=1)
    >>> found.soups, found.names["xq4_153"]
    (20, 'glider')
    >>> "xq4_153" in ls.load(found.samples["xq4_153"][0]).census()
    True
    """

    root: str
    rule: str
    symmetry: str
    soups: int
    unsettled: int
    generations: int
    objects: Counter[str] = field(repr=False)
    names: dict[str, str] = field(repr=False)
    samples: dict[str, list[str]] = field(repr=False)
    longest_lived: list[LongLived] = field(repr=False)

    @classmethod
    def of(cls, spec: SearchSpec, totals: SoupTotals) -> "Findings":
        """Make the `Findings` that a user sees, from a soup search's settings and totals."""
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
        """Return the results of a soup search in a form that `json.dumps` accepts.

        Returns
        -------
        dict
            A key for each attribute, as in the search's results file.

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.search(0, root="k_lifescope").as_json()["rule"]
        'B3/S23'
        """
        return vars(self) | {"longest_lived": [one._asdict() for one in self.longest_lived]}


@lru_cache(maxsize=1024)
def _name_in_rule(code: str, rule: Rule) -> str | None:
    """Return an object's common name in Life if it evolves in `rule` as in Life, or else None."""
    rule_table, cycle = rule_table_of(rule), None
    if rule != LIFE and code.startswith("x"):
        cells = formats.read_text(code, formats.ReadContext(code, UNLIMITED)).cells.blocks(
            UNLIMITED
        )
        assert cells.bounds
        cycle = Cycle.of(rule_table, points.from_states(cells.states(cells.bounds)), LONGEST_PERIOD)
    return name_in(rule_table, code, cycle)
