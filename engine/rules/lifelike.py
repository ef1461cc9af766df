"""Birth and survival by count of neighbours, with Hensel's letters and the V and H suffixes."""

import re

import numpy as np

from lifescope.engine.rules import hensel
from lifescope.engine.rules.binary import Binary
from lifescope.engine.rules.table import ALIVE, ALL, CENTRE, Neighbourhood, Table
from lifescope.engine.system.errors import RuleError

_TERMS = r"((?:\d-?[aceijknqrtwyz]*+)*+)"
_SPELLING = re.compile(rf"([bs]?){_TERMS}(?:([/_]?)([bs]?){_TERMS})([vh]?)", re.ASCII)
_TERM = re.compile(r"(\d)(-?)([a-z]*)")


def parse(text: str) -> Binary | None:
    match = _SPELLING.fullmatch(text.lower())
    if not match:
        return None
    first_letter, first, divider, second_letter, second, suffix = match.groups()
    if first_letter == second_letter and (first_letter or not divider):
        return None
    if divider == "_" and not re.search("[a-z]", first + second):
        return None
    # With no letters the order is survival/birth.
    birth_first = first_letter == "b" or second_letter == "s"
    birth, survival = (first, second) if birth_first else (second, first)
    neighbourhood = next(kind for kind in Neighbourhood if kind.suffix == suffix.upper())
    table = np.where(ALIVE, _meets(survival, neighbourhood), _meets(birth, neighbourhood))
    birth, survival = spell(table, neighbourhood)
    return Binary(f"B{birth}/S{survival}{neighbourhood.suffix}", table.tobytes(), neighbourhood)


def spell(table: Table, neighbourhood: Neighbourhood) -> tuple[str, str]:
    """The canonical birth and survival conditions."""

    def term(count: int, centre: int) -> str:
        outcomes = table[(neighbourhood.counts == count) & (centre == (ALL & CENTRE))]
        if outcomes.all() or not outcomes.any():
            return str(count) if outcomes.any() else ""
        letters = hensel.letters(count)
        present = [one for one in letters if table[min(hensel.arrangements(count, one)) | centre]]
        absent = [one for one in letters if one not in present]
        return str(count) + min("".join(present), "-" + "".join(absent), key=len)

    counts = range(neighbourhood.size + 1)
    birth = "".join(term(count, 0) for count in counts)
    survival = "".join(term(count, CENTRE) for count in counts)
    return birth, survival


def _meets(conditions: str, neighbourhood: Neighbourhood) -> Table:
    """Which neighbourhoods meet conditions such as `2-i34q`, whatever their centre."""
    met = np.zeros(512, bool)
    signs: dict[int, str] = {}
    for digit, minus, letters in dict.fromkeys(_TERM.findall(conditions)):
        count = int(digit)
        if count > neighbourhood.size:
            raise RuleError(f"counts {count} neighbours, but a cell has {neighbourhood.size}")
        if letters and neighbourhood is not Neighbourhood.MOORE:
            raise RuleError(f"has letters, which do not go with {neighbourhood.suffix}")
        if unknown := [letter for letter in letters if letter not in hensel.letters(count)]:
            allowed = hensel.letters(count) or "no letters"
            raise RuleError(f"has {count}{unknown[0]}, but {count} takes {allowed}")
        if letters and signs.setdefault(count, minus) != minus:
            raise RuleError(f"gives {count} letters both with and without a minus; use one form")
        shapes = [shape for letter in set(letters) for shape in hensel.arrangements(count, letter)]
        named = np.isin(ALL & ~CENTRE, shapes)
        met |= (neighbourhood.counts == count) & (named if letters and not minus else ~named)
    return met
