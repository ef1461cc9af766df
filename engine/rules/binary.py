"""Two-state rules on the 3×3 neighbourhood, and the three notations for them.

    Life-like   B3/S23, 23/3, B2-a/S12, B2o/S34H   birth and survival by the number of neighbours
    MAP         MAPARYXfhZofugWaH7oaIDogBZo...     the whole truth table, in base64
    Wolfram     W30                                one dimension, growing downward as in Golly

Each is parsed into a truth table of 512 entries (see `neighbourhoods.py`).

A rule with B0 brings the whole background to life, which no sparse universe could hold. So, as in
Golly, the *stored cells* are the complement of the *true cells* in every generation whose
background is alive. The stored cells are what is stepped, drawn and saved in pattern files, and
their background is always dead.

    generation     0      1      2
    true cells     ..O..  OO.OO  .O.O.
    stored cells   ..O..  ..O..  .O.O.

The odd generations are inverted. But if a live cell whose neighbours are all alive survives (as
with S8), the background stays alive, so every generation is inverted. For rules without B0, stored
and true cells are the same.
"""

import base64
import re
from dataclasses import dataclass

import numpy as np

from lifescope.engine.rules import neighbourhoods
from lifescope.engine.rules.circuit import ODD_GENERATION, ODD_ROW, Wire
from lifescope.engine.rules.neighbourhoods import ALIVE, ALL, CENTRE, Neighbourhood, TruthTable
from lifescope.engine.rules.rule import Rule
from lifescope.engine.rules.synthesis import synthesise
from lifescope.engine.system.errors import RuleError


@dataclass(frozen=True)
class Binary(Rule):
    """A two-state rule, defined by its truth table."""

    spelling: str
    outcomes: bytes
    """A two-state rule's next state, as a byte for each of the 512 neighbourhoods of 3×3 cells."""
    neighbourhood: Neighbourhood = Neighbourhood.MOORE

    @property
    def name(self) -> str:
        return self.spelling

    @property
    def states(self) -> int:
        return 2

    @property
    def table(self) -> TruthTable:
        return np.frombuffer(self.outcomes, bool)

    @property
    def is_hexagonal(self) -> bool:
        return self.neighbourhood is Neighbourhood.HEXAGONAL

    @property
    def has_b0(self) -> bool:
        return bool(self.outcomes[0])

    @property
    def alternates(self) -> bool:
        return self.has_b0 and not self.outcomes[-1]

    def next_planes(self, offset_rows: int | None, true_cells: bool) -> list[Wire]:
        shifted = {None: None, 0: ~ODD_ROW, 1: ODD_ROW}[offset_rows]
        if true_cells:
            return [synthesise(self.table, shifted=shifted)]
        if self.alternates:
            # From an odd generation the inputs are inverted, and from an even one the output.
            return [synthesise(~self.table, ODD_GENERATION, shifted) ^ ODD_GENERATION]
        return [synthesise(self.stored_table, shifted=shifted)]

    @property
    def stored_table(self) -> TruthTable:
        """The truth table for the cells as they are stored, which under B0 may be inverted.

        The rule must not be one that `alternates`.
        """
        # Reversing the table inverts its inputs.
        return ~self.table[::-1] if self.has_b0 else self.table

    def __repr__(self) -> str:
        return f"Binary({self.name!r})"


_TERMS = r"((?:\d-?[aceijkmnopqrtwyz]*+)*+)"
_LIFELIKE = re.compile(rf"([bs]?){_TERMS}(?:([/_]?)([bs]?){_TERMS})([vh]?)", re.ASCII)
_TERM = re.compile(r"(\d)(-?)([a-z]*)")


def parse_lifelike(text: str) -> Binary | None:
    """Parse B/S notation, with any Hensel letters and V or H suffix. Return None for other text."""
    match = _LIFELIKE.fullmatch(text.lower())
    if not match:
        return None
    first_letter, first, divider, second_letter, second, suffix = match.groups()
    if first_letter == second_letter and (first_letter or not divider):
        return None
    if divider == "_" and not re.search("[a-z]", first + second):
        return None
    # Without a B or an S, the order is survival/birth.
    birth_first = first_letter == "b" or second_letter == "s"
    birth, survival = (first, second) if birth_first else (second, first)
    neighbourhood = next(kind for kind in Neighbourhood if kind.suffix == suffix.upper())
    table = np.where(ALIVE, _meets(survival, neighbourhood), _meets(birth, neighbourhood))
    birth, survival = spell_conditions(table, neighbourhood)
    return Binary(f"B{birth}/S{survival}{neighbourhood.suffix}", table.tobytes(), neighbourhood)


def spell_conditions(table: TruthTable, neighbourhood: Neighbourhood) -> tuple[str, str]:
    """Return a truth table's canonical birth and survival conditions, such as "3" and "23".

    The table must be one that B/S notation can express.
    """

    def term(count: int, centre: int) -> str:
        outcomes = table[(neighbourhood.counts == count) & (centre == (ALL & CENTRE))]
        if outcomes.all() or not outcomes.any():
            return str(count) if outcomes.any() else ""
        letters = neighbourhoods.hensel_letters(count, neighbourhood)
        present = [
            one
            for one in letters
            if table[min(neighbourhoods.hensel_arrangements(count, one, neighbourhood)) | centre]
        ]
        absent = [one for one in letters if one not in present]
        spellings = ["".join(present), "-" + "".join(absent)]
        if neighbourhood is Neighbourhood.HEXAGONAL:
            spellings.reverse()  # `min` takes the first of a tie, and people write 2-o, not 2mp.
        return str(count) + min(spellings, key=len)

    counts = range(neighbourhood.size + 1)
    birth = "".join(term(count, 0) for count in counts)
    survival = "".join(term(count, CENTRE) for count in counts)
    return birth, survival


def _meets(conditions: str, neighbourhood: Neighbourhood) -> TruthTable:
    """Return which of the 512 3×3 neighbourhoods meet birth or survival conditions like `2-i34q`.

    The state of the centre cell is ignored.
    """
    met = np.zeros(512, bool)
    signs: dict[int, str] = {}
    for digit, minus, letters in dict.fromkeys(_TERM.findall(conditions)):
        count = int(digit)
        if count > neighbourhood.size:
            raise RuleError(f"counts {count} neighbours, but a cell has {neighbourhood.size}")
        _check_letters(count, letters, neighbourhood)
        if letters and signs.setdefault(count, minus) != minus:
            raise RuleError(f"gives {count} letters both with and without a minus; use one form")
        shapes = [
            shape
            for letter in set(letters)
            for shape in neighbourhoods.hensel_arrangements(count, letter, neighbourhood)
        ]
        named = np.isin(ALL & neighbourhood.mask, shapes)
        met |= (neighbourhood.counts == count) & (named if letters and not minus else ~named)
    return met


def _check_letters(count: int, letters: str, neighbourhood: Neighbourhood) -> None:
    """Raise `RuleError` unless each letter names an arrangement of `count` live neighbours.

    The letters are those of Hensel's notation, such as the "a" in B2a/S12.
    """
    if letters and neighbourhood is Neighbourhood.VON_NEUMANN:
        raise RuleError("has letters, which cannot be used with V")
    allowed = neighbourhoods.hensel_letters(count, neighbourhood)
    unknown = next((letter for letter in letters if letter not in allowed), None)
    if unknown is None:
        return
    if neighbourhood is Neighbourhood.HEXAGONAL:
        takes = f"the letters {allowed}" if allowed else "no letters"
        raise RuleError(f"has {count}{unknown}, but on hexagons {count} takes {takes}")
    raise RuleError(
        f"has {count}{unknown}, but {count} takes {allowed or 'no letters'}",
        "end the rule with H if it is hexagonal" if unknown in "omp" else "",
    )


def has_hexagonal_letters(rule: Rule) -> bool:
    """Return whether a rule names arrangements of hexagonal neighbours, as B2o/S2m34H does.

    The letters for them are o, m and p, which Golly cannot read.
    """
    base = getattr(rule, "base", rule)  # Generations and History rules have a two-state base.
    return isinstance(base, Binary) and bool(re.match(r"B.*[omp]", base.name))


_MAP = re.compile(r"(?i:map)([A-Za-z0-9+/]*)=*")
_MAP_LENGTHS = {86: Neighbourhood.MOORE, 22: Neighbourhood.HEXAGONAL, 6: Neighbourhood.VON_NEUMANN}
"""The neighbourhood of a MAP rule, by its number of base64 characters."""


def parse_map(text: str) -> Binary | None:
    """Parse a MAP rule. Return None for other text."""
    match = _MAP.fullmatch(text)
    if not match:
        return None
    neighbourhood = _MAP_LENGTHS.get(len(match[1]))
    if neighbourhood is None:
        raise RuleError(f"has {len(match[1])} characters after MAP, but needs 86, 22 or 6")
    data = base64.b64decode(match[1] + "==")
    entries = np.unpackbits(np.frombuffer(data, np.uint8)).astype(bool)
    # The entries are in order of neighbourhood number, leaving out the cells that do not count.
    _, entry = np.unique(ALL & (neighbourhood.mask | CENTRE), return_inverse=True)
    name = "MAP" + base64.b64encode(data).decode().rstrip("=")
    return Binary(name, entries[entry].tobytes(), neighbourhood)


def parse_wolfram(text: str) -> Binary | None:
    """Parse a Wolfram rule such as W30. Return None for other text.

    Live cells stay alive, and a cell is born according to the three cells above it. So each
    generation adds a row.
    """
    match = re.fullmatch(r"[wW]([0-9]{1,9})", text)
    if not match:
        return None
    number = int(match[1])
    if number % 2 or number > 254:
        raise RuleError("is not a Wolfram rule that can run; use an even number from 0 to 254")
    row_above = ALL >> 6
    is_born = ((number >> row_above) & 1) == 1
    return Binary(f"W{number}", (ALIVE | is_born).tobytes())
