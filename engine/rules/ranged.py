"""Larger than Life and HROT: rules that add up the cells within a range of up to 500.

    MCell   R5,C0,M1,S34..58,B34..45,NM
    Evans   5,34,45,34,58                    which is written back as MCell's
    HROT    R2,C0,S6-9,11,B7-8,NN

They have no circuit, and run in `universes/ranged/`. With B0 they have no picture either: a finite
grid holds the true cells, and the plane is refused.
"""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.grid.topology import Topology
from lifescope.engine.rules.circuit import Wire
from lifescope.engine.rules.ranged_shapes import Neighbourhood
from lifescope.engine.rules.rule import Rule
from lifescope.engine.system.errors import RuleError, quoted

Spans = tuple[tuple[int, int], ...]
"""Runs of counts, each as its first and last, in order and apart."""

_MOST_CHARACTERS = 10_000
_NUMBER = r"(\d{1,9})"
_LOOKS_RANGED = re.compile(r"R\d+(,|B\d+T\d).*|\d+(,\d+){4}.*", re.ASCII)
_EVANS = re.compile(",".join([_NUMBER] * 5), re.ASCII)
_MCELL = re.compile(
    rf"R{_NUMBER},C{_NUMBER},M([01]),S{_NUMBER}\.\.{_NUMBER},B{_NUMBER}\.\.{_NUMBER},N(.+)",
    re.ASCII,
)
_HROT = re.compile(rf"R{_NUMBER},C{_NUMBER},S([\d,-]*),B([\d,-]*)(?:,N(.+))?", re.ASCII)
_SPAN = re.compile(rf"{_NUMBER}(?:-{_NUMBER})?", re.ASCII)


@dataclass(frozen=True)
class Ranged(Rule):
    """A cell's *sum* adds each weight of the neighbourhood times the value of the state there."""

    spelling: str
    neighbourhood: Neighbourhood
    last_state: int
    birth: Spans
    survival: Spans
    """These are sums, so they include the cell itself at the weight that the middle has."""
    reach: int

    @property
    def name(self) -> str:
        return self.spelling

    @property
    def states(self) -> int:
        return self.last_state + 1

    @property
    def is_hexagonal(self) -> bool:
        return self.neighbourhood.is_hexagonal

    @property
    def values(self) -> tuple[int, ...]:
        """What each state counts as."""
        return self.neighbourhood.state_weights or (0, 1, *[0] * (self.states - 2))

    @cached_property
    def sums(self) -> range:
        """From the least possible to the greatest."""
        weights = self.neighbourhood.weights
        plus, minus = int(weights[weights > 0].sum()), int(weights[weights < 0].sum())
        low, high = min(self.values), max(self.values)
        return range(plus * low + minus * high, plus * high + minus * low + 1)

    @cached_property
    def empty_sum(self) -> int:
        """That of a dead cell among dead ones."""
        return self.values[0] * int(self.neighbourhood.weights.sum())

    @property
    def fills_empty_space(self) -> bool:
        return any(first <= self.empty_sum <= last for first, last in self.birth)

    def counted_from_least(self, spans: Spans) -> Spans:
        """As places in `sums`, without those that no cell can have."""
        least, most = self.sums[0], self.sums[-1]
        possible = ((max(first, least), min(last, most)) for first, last in spans)
        return tuple((first - least, last - least) for first, last in possible if first <= last)

    def outcomes(self) -> NDArray[np.uint8]:
        """For each of `sums`, 1 if it gives a birth, plus 2 if it lets a cell survive."""
        table = np.zeros(len(self.sums), np.uint8)
        for flag, spans in ((1, self.birth), (2, self.survival)):
            for first, last in self.counted_from_least(spans):
                table[first : last + 1] |= flag
        return table

    def grid_for(self, asked: Topology) -> Topology:
        """As in Golly, a side is at least twice the range."""
        if asked.is_twisted or asked.offset_rows is not None:
            raise RuleError(
                f"rule {quoted(self.name)} runs only on the plane, or on ordinary rows with "
                "dead or wrapping edges",
                "use a grid like :P100,100 or :T100,100",
            )
        if asked.is_open:
            return asked
        least = 2 * self.reach
        return replace(asked, width=max(least, asked.width), height=max(least, asked.height))

    def next_planes(self, offset_rows: int | None, true_cells: bool) -> list[Wire]:
        raise TypeError("a circuit sees only a cell's nearest neighbours")

    def __repr__(self) -> str:
        return f"Ranged({self.name!r})"


def is_triangular(rule: Rule) -> bool:
    """Whether a move by an odd number of cells turns its triangles over, and so changes things."""
    return isinstance(rule, Ranged) and rule.neighbourhood.is_triangular


def parse(text: str) -> Ranged | None:
    text = text.upper()
    if not _LOOKS_RANGED.fullmatch(text):
        return None
    if len(text) > _MOST_CHARACTERS:
        raise RuleError(f"has over {_MOST_CHARACTERS:,} characters")
    if match := _EVANS.fullmatch(text):
        text = match.expand(r"R\1,C0,M1,S\4..\5,B\2..\3,NM")
    if match := _MCELL.fullmatch(text):
        radius, states, middle, *ends = map(int, match.groups()[:-1])
        survival, birth = _merged([(ends[0], ends[1])]), _merged([(ends[2], ends[3])])
        counts = "M{},S{}..{},B{}..{}".format(middle, *ends)
        code = match[8]
        tail = f"{counts},N{code}"
    elif match := _HROT.fullmatch(text):
        radius, states, middle = int(match[1]), int(match[2]), 0
        survival, birth = _read_list(match[3]), _read_list(match[4])
        code = match[5] or "M"
        tail = f"S{_spell(survival)},B{_spell(birth)}" + ("" if code == "M" else f",N{code}")
    else:
        raise RuleError(
            "is not a Larger than Life rule that lifescope can read",
            "write it like R5,C0,M1,S34..58,B34..45,NM or R2,C0,S6-9,11,B7-8",
        )
    if states > 256:
        raise RuleError(f"has {states} states, but C goes up to 256")
    spelling = f"R{radius},C{states if states > 2 else 0},{tail}"
    shape = Neighbourhood(radius, code)
    return _checked(spelling, shape, max(2, states), bool(middle), birth, survival)


def _checked(
    spelling: str, shape: Neighbourhood, states: int, middle: bool, birth: Spans, survival: Spans
) -> Ranged:
    shape.check(states)
    # How much a live cell's sum exceeds its count as the rule is written.
    surplus = int(shape.weights[shape.radius, shape.reach]) - shape.weight_of_middle(middle)
    sums = tuple((first + surplus, last + surplus) for first, last in survival)
    rule = Ranged(spelling, shape, states - 1, birth, sums, shape.reach)
    most = rule.sums[-1] - surplus
    if (highest := max((last for _, last in birth + survival), default=0)) > most:
        raise RuleError(f"counts {highest} neighbours, but a cell has {most}")
    return rule


def _read_list(text: str) -> Spans:
    spans = []
    for item in filter(None, text.split(",")):
        if not (match := _SPAN.fullmatch(item)):
            raise RuleError(f"has the count {quoted(item)}", "write counts like 3,6-9")
        spans.append((int(match[1]), int(match[2] or match[1])))
    return _merged(spans)


def _merged(spans: list[tuple[int, int]]) -> Spans:
    merged: list[tuple[int, int]] = []
    for first, last in sorted(spans):
        if first > last:
            raise RuleError(f"counts from {first} down to {last}", "put the smaller first")
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(last, merged[-1][1])
        else:
            merged.append((first, last))
    return tuple(merged)


def _spell(spans: Spans) -> str:
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in spans)
