"""Larger than Life and HROT: rules that add up the cells within a range of up to 500.

There are four notations:

    MCell       R5,C0,M1,S34..58,B34..45,NM
    Evans       5,34,45,34,58                    lifescope writes this in MCell's notation
    Catagolue   r5b34t45s34t58                   and this too; a prefix of g4 gives four states
    HROT        R2,C0,S6-9,11,B7-8,NN

R is the range, C the number of states, M whether the middle cell counts, S and B the counts for
survival and birth, and N the shape of the neighbourhood.

Unlike other rules, these are not compiled to bitwise logic; `algorithms/larger_than_life/` steps
them. With B0 (birth on no neighbours), a finite grid holds the cells as they are. The plane takes
such a rule only if it has two states, and stores the cells inverted: see `InvertedLargerThanLife`.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.grid.topology import Topology
from lifescope.engine.rules.circuit import Wire
from lifescope.engine.rules.rule import Rule
from lifescope.engine.system.errors import RuleError, quoted

Weights = NDArray[np.int32]
"""The weight of each cell of a neighbourhood, as `[dy, dx]` with the cell itself in the middle."""

_SHAPES: dict[str, Callable[[Any, Any, int], Any]] = {
    "M": lambda x, y, r: np.maximum(abs(x), abs(y)) <= r,
    "N": lambda x, y, r: abs(x) + abs(y) <= r,
    "C": lambda x, y, r: x * x + y * y <= r * r + r,
    "2": lambda x, y, r: x * x + y * y <= r * r,
    "B": lambda x, y, r: (x + y) % 2 == 1,
    "D": lambda x, y, r: (x + y) % 2 == 0,
    "+": lambda x, y, r: x * y == 0,
    "X": lambda x, y, r: abs(x) == abs(y),
    "*": lambda x, y, r: (x * y == 0) | (abs(x) == abs(y)),
    "#": lambda x, y, r: (abs(x) == 1) | (abs(y) == 1),
    "H": lambda x, y, r: abs(x - y) <= r,
    "A": lambda x, y, r: (x * y == 0) | (x == y),
    "3": lambda x, y, r: ((x * y == 0) & (x + y < 0)) | ((x == y) & (x >= 0)),
    "G": lambda x, y, r: (r + 1 - abs(x)) * (r + 1 - abs(y)),
    "L": lambda x, y, r: abs(x) <= np.where(y < 0, 2 * r + 1 + y, 2 * r - y),
}
"""The neighbourhood shapes of Larger than Life, by the letter after N in a rule's text.

Each is a function that gives the weight of the cell at (x, y), for the range r.
"""
_MAX_RADIUS = {"L": 250, "G": 50}
# A neighbourhood that is listed in hex digits: its cells ("@B97DAC"), its weights ("W1913203A1"),
# or its weights and those of the states ("W1913203A1,013"). H or L may follow, for hexagons or
# triangles.
_SPELLED_OUT = re.compile(r"(?:@(?P<cells>[\dA-F]+)|W(?P<weights>[\dA-F]+)(,[\dA-F]+)?)[HL]?")


@dataclass(frozen=True)
class WeightedNeighbourhood:
    """The neighbourhood of a Larger than Life rule: a weight for each cell within range."""

    radius: int
    code: str
    """The text after the N in a Larger than Life rule, in capitals, such as "M" for Moore."""

    def check(self, states: int) -> None:
        """Raise `RuleError` unless this Larger than Life neighbourhood's range and shape are valid.

        If it gives a weight to each cell state, there must be exactly `states` such weights.
        """
        most = _MAX_RADIUS.get(self.code, 500)
        if not 1 <= self.radius <= most:
            raise RuleError(f"has the range {self.radius}, but R goes from 1 to {most}")
        if self.code in _SHAPES:
            return
        if not (match := _SPELLED_OUT.fullmatch(self.code)):
            raise RuleError(
                f"has no neighbourhood {quoted('N' + self.code, 12)}",
                f"follow N with one of {''.join(_SHAPES)}, or with @ or W and hex digits",
            )
        cells = (2 * self.radius + 1) ** 2
        if match["cells"] and len(match["cells"]) != cells // 4:
            raise RuleError(f"needs {cells // 4} hex digits after N@")
        if match["weights"] and len(match["weights"]) not in (cells, 2 * cells):
            raise RuleError(f"needs {cells} or {2 * cells} hex digits after NW")
        if self.state_weights and len(self.state_weights) != states:
            raise RuleError(f"needs a weight for each of its {states} states, after those of NW")

    @property
    def is_hexagonal(self) -> bool:
        return self.code in ("A", "3") or self.code.endswith("H")

    @property
    def is_triangular(self) -> bool:
        """Whether cells are triangles, whose neighbourhood is upside down where x + y is odd."""
        return self.code.endswith("L")

    @property
    def reach(self) -> int:
        """The distance in cells that the neighbourhood extends to the left and to the right.

        This is `radius`, or twice that for the shape "L", whose cells are triangles.
        """
        return self.radius * (2 if self.code == "L" else 1)

    @property
    def state_weights(self) -> tuple[int, ...]:
        """How much a neighbour in each state counts, or () if, as usual, only state 1 counts."""
        return tuple(int(digit, 16) for digit in self.code.partition(",")[2].rstrip("HL"))

    @property
    def weights(self) -> Weights:
        """The weight of each cell of the neighbourhood when neighbours are counted.

        The middle cell is weighted by the same formula as the others, even if the rule does not
        count it, since a region with no hole is quickest to sum. The counts in
        `LargerThanLife.survival` are adjusted to make up for that.
        """
        return _weights(self)

    def weight_of_middle(self, is_counted: bool) -> int:
        """Return how much a live cell adds to its own neighbour count, as the rule is written.

        `is_counted` says whether the rule has M1, which includes the middle cell in the count.
        """
        own = int(self.weights[self.radius, self.reach])
        if self.code.startswith("W"):
            return own
        return is_counted + (own if self.code == "G" else 0)


@lru_cache(maxsize=8)
def _weights(shape: WeightedNeighbourhood) -> Weights:
    radius = shape.radius
    side = 2 * radius + 1
    if not (match := _SPELLED_OUT.fullmatch(shape.code)):
        y, x = np.ogrid[-radius : radius + 1, -shape.reach : shape.reach + 1]
        return np.array(_SHAPES[shape.code](x, y, radius), np.int32)
    if match["cells"]:
        flags = [int(bit) for digit in match["cells"] for bit in f"{int(digit, 16):04b}"]
        flags.insert(len(flags) // 2, 0)
        return np.array(flags, np.int32).reshape(side, side)
    digits = match["weights"]
    each = len(digits) // side**2
    numbers = np.array([int(digits[at : at + each], 16) for at in range(0, len(digits), each)])
    # The top bit is the sign, and the others are the magnitude.
    sign = 1 << (4 * each - 1)
    return np.where(numbers & sign, sign - numbers, numbers).astype(np.int32).reshape(side, side)


Spans = tuple[tuple[int, int], ...]
"""Sorted ranges of neighbour counts, each as (first, last), that neither overlap nor touch."""

_MAX_CHARACTERS = 10_000
_NUMBER = r"(\d{1,9})"
_LOOKS_LARGER_THAN_LIFE = re.compile(r"R\d+,.*|(G\d+)?R\d+B\d+T\d.*|\d+(,\d+){4}.*", re.ASCII)
_EVANS = re.compile(",".join([_NUMBER] * 5), re.ASCII)
_CATAGOLUE = re.compile(
    rf"(?:G{_NUMBER})?R{_NUMBER}B{_NUMBER}T{_NUMBER}S{_NUMBER}T{_NUMBER}", re.ASCII
)
_MCELL = re.compile(
    rf"R{_NUMBER},C{_NUMBER},M([01]),S{_NUMBER}\.\.{_NUMBER},B{_NUMBER}\.\.{_NUMBER},N(.+)",
    re.ASCII,
)
_HROT = re.compile(rf"R{_NUMBER},C{_NUMBER},S([\d,-]*),B([\d,-]*)(?:,N(.+))?", re.ASCII)
_SPAN = re.compile(rf"{_NUMBER}(?:-{_NUMBER})?", re.ASCII)


@dataclass(frozen=True)
class LargerThanLife(Rule):
    """A Larger than Life rule, in which a cell's *sum* decides birth and survival.

    The sum adds up, over the neighbourhood, the weight of each position times the amount that the
    state there counts for. A cell that fails to survive passes through the higher states, as in a
    Generations rule.
    """

    spelling: str
    neighbourhood: WeightedNeighbourhood
    last_state: int
    birth: Spans
    survival: Spans
    """The neighbourhood sums at which a cell survives.

    Unlike the counts in the rule's spelling, they include the cell itself. Its weight is the one in
    the middle of `neighbourhood.weights`.
    """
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
        """How much a neighbour in each state counts, before it is weighted by its position."""
        return self.neighbourhood.state_weights or (0, 1, *[0] * (self.states - 2))

    @cached_property
    def sums(self) -> range:
        """Every value that a cell's weighted neighbour count can take, from least to greatest."""
        weights = self.neighbourhood.weights
        plus, minus = int(weights[weights > 0].sum()), int(weights[weights < 0].sum())
        low, high = min(self.values), max(self.values)
        return range(plus * low + minus * high, plus * high + minus * low + 1)

    @cached_property
    def empty_sum(self) -> int:
        """The weighted neighbour count of a dead cell whose neighbours are all dead."""
        return self.values[0] * int(self.neighbourhood.weights.sum())

    @property
    def fills_empty_space(self) -> bool:
        return _includes(self.birth, self.empty_sum)

    @property
    def stored_rules(self) -> tuple["LargerThanLife", ...]:
        """The Larger than Life rules that are actually applied to the cells in memory.

        Usually there is just the rule itself. But under B0 the cells may be stored with live and
        dead swapped, and they then need an adapted rule, or one each for even and odd generations.
        """
        return (self,)

    @property
    def depends_on_parity(self) -> bool:
        return len(self.stored_rules) > 1

    def on_grid(self, grid: Topology) -> "LargerThanLife":
        is_inverted = grid.is_open and self.states == 2 and _includes(self.birth, self.empty_sum)
        kind = InvertedLargerThanLife if is_inverted else LargerThanLife
        return self if type(self) is kind else self._as(kind, self.birth, self.survival)

    def _as(self, kind: type["LargerThanLife"], birth: Spans, survival: Spans) -> "LargerThanLife":
        """Return a copy of this rule, of class `kind`, with other counts for birth and survival.

        `birth` and `survival` are ranges of neighbour counts, each as (first, last).
        """
        return kind(self.spelling, self.neighbourhood, self.last_state, birth, survival, self.reach)

    def _with_result_inverted(self) -> "LargerThanLife":
        """Return the two-state rule that gives a live cell just where this one gives a dead one."""
        birth, survival = _others(self.birth, self.sums), _others(self.survival, self.sums)
        return self._as(LargerThanLife, birth, survival)

    def counted_from_least(self, spans: Spans) -> Spans:
        """Subtract the least possible neighbour count from (first, last) ranges of counts.

        Counts that cannot occur are dropped first. So the results are ranges of indices into
        `sums`, the sequence of all possible counts.
        """
        least, most = self.sums[0], self.sums[-1]
        possible = ((max(first, least), min(last, most)) for first, last in spans)
        return tuple((first - least, last - least) for first, last in possible if first <= last)

    def outcomes(self) -> NDArray[np.uint8]:
        """Return a byte of flags for each possible neighbour count, starting from the least.

        A byte is 1 if that count gives a birth, plus 2 if it lets a live cell survive.
        """
        table = np.zeros(len(self.sums), np.uint8)
        for flag, spans in ((1, self.birth), (2, self.survival)):
            for first, last in self.counted_from_least(spans):
                table[first : last + 1] |= flag
        return table

    def grid_for(self, asked: Topology) -> Topology:
        """Return the grid enlarged, as in Golly, to at least twice the neighbourhood's radius.

        Raises `RuleError` if the grid has twisted edges, or hexagonal rows offset by half a cell.
        """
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
        return f"LargerThanLife({self.name!r})"


class InvertedLargerThanLife(LargerThanLife):
    """A two-state Larger than Life rule with B0, in the form that runs on the unbounded plane.

    Its cells are stored inverted whenever the background is alive, as `binary.py` explains. The
    stored cells then follow rules that have no B0, which are in `stored_rules`.
    """

    @property
    def has_b0(self) -> bool:
        return True

    @property
    def fills_empty_space(self) -> bool:
        return False

    @cached_property
    def full_sum(self) -> int:
        """The weighted neighbour count of a live cell whose neighbours are all alive."""
        return self.values[1] * int(self.neighbourhood.weights.sum())

    @cached_property
    def alternates(self) -> bool:
        return not _includes(self.survival, self.full_sum)

    @cached_property
    def stored_rules(self) -> tuple[LargerThanLife, ...]:
        from_odd = self._for_inverted_cells()
        if not self.alternates:
            return (from_odd._with_result_inverted(),)
        from_even = self._with_result_inverted()
        is_same = np.array_equal(from_even.outcomes(), from_odd.outcomes())
        return (from_even,) if is_same else (from_even, from_odd)

    def _for_inverted_cells(self) -> LargerThanLife:
        """Return a version of this B0 rule that reads its input with live and dead swapped.

        Given the inverse of a pattern, it produces that pattern's next generation, not inverted.
        """
        # A neighbourhood's sum and the sum of its inverse always add up to `total`.
        total = self.empty_sum + self.full_sum
        birth, survival = (
            tuple((total - last, total - first) for first, last in reversed(spans))
            for spans in (self.survival, self.birth)
        )
        return self._as(LargerThanLife, birth, survival)


def is_triangular(rule: Rule) -> bool:
    """Return whether the rule's cells are triangles.

    If so, a pattern behaves differently once it is moved by an odd number of cells.
    """
    return isinstance(rule, LargerThanLife) and rule.neighbourhood.is_triangular


def parse_larger_than_life(text: str) -> LargerThanLife | None:
    """Parse a rule in MCell's, Evans's, Catagolue's or HROT notation, or else return None."""
    text = text.upper()
    if not _LOOKS_LARGER_THAN_LIFE.fullmatch(text):
        return None
    if len(text) > _MAX_CHARACTERS:
        raise RuleError(f"has over {_MAX_CHARACTERS:,} characters")
    if match := _EVANS.fullmatch(text):
        text = match.expand(r"R\1,C0,M1,S\4..\5,B\2..\3,NM")
    elif match := _CATAGOLUE.fullmatch(text):
        # Catagolue counts the middle cell, as Evans does.
        text = match.expand(rf"R\2,C{match[1] or 0},M1,S\5..\6,B\3..\4,NM")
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
    shape = WeightedNeighbourhood(radius, code)
    return _checked(spelling, shape, max(2, states), bool(middle), birth, survival)


def _checked(
    spelling: str,
    shape: WeightedNeighbourhood,
    states: int,
    middle: bool,
    birth: Spans,
    survival: Spans,
) -> LargerThanLife:
    """Make a Larger than Life rule from the ranges of neighbour counts in its spelling.

    Raise `RuleError` if a count is higher than the neighbourhood allows.
    """
    shape.check(states)
    # How much a live cell's sum exceeds its count as the rule is written.
    surplus = int(shape.weights[shape.radius, shape.reach]) - shape.weight_of_middle(middle)
    sums = tuple((first + surplus, last + surplus) for first, last in survival)
    rule = LargerThanLife(spelling, shape, states - 1, birth, sums, shape.reach)
    most = rule.sums[-1] - surplus
    if (highest := max((last for _, last in birth + survival), default=0)) > most:
        raise RuleError(f"counts {highest} neighbours, but a cell has {most}")
    return rule


def _read_list(text: str) -> Spans:
    """Parse an HROT list of counts, such as `6-9,11`."""
    spans = []
    for item in filter(None, text.split(",")):
        if not (match := _SPAN.fullmatch(item)):
            raise RuleError(f"has the count {quoted(item)}", "write counts like 3,6-9")
        spans.append((int(match[1]), int(match[2] or match[1])))
    return _merged(spans)


def _merged(spans: list[tuple[int, int]]) -> Spans:
    """Sort (first, last) ranges of neighbour counts, and join those that overlap or touch."""
    merged: list[tuple[int, int]] = []
    for first, last in sorted(spans):
        if first > last:
            raise RuleError(f"counts from {first} down to {last}", "put the smaller first")
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(last, merged[-1][1])
        else:
            merged.append((first, last))
    return tuple(merged)


def _includes(spans: Spans, count: int) -> bool:
    return any(first <= count <= last for first, last in spans)


def _others(spans: Spans, counts: range) -> Spans:
    """Return the neighbour `counts` that no range in `spans` includes, as (first, last) ranges."""
    firsts = counts[0], *(max(last + 1, counts[0]) for _, last in spans)
    lasts = *(min(first - 1, counts[-1]) for first, _ in spans), counts[-1]
    return tuple((first, last) for first, last in zip(firsts, lasts, strict=True) if first <= last)


def _spell(spans: Spans) -> str:
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in spans)
