"""Recognises the families of rules that other programs run and lifescope lacks.

A rule of such a family is not mistyped, so its refusal names the family, and says what runs
instead. To add a family, add a row to `_FAMILIES`.
"""

import re
from typing import NamedTuple

from lifescope.engine.rules import names
from lifescope.engine.rules.larger_than_life import parse_larger_than_life
from lifescope.engine.system.errors import RuleError


class _Family(NamedTuple):
    spelling: str
    """A regular expression for an unsupported family of rules, in lower case with no spaces."""
    description: str
    way_out: str


_USE_LIFEVIEWER = "LifeViewer runs it"
_USE_A_TABLE = "give a .rule file for it instead"
_COUNTS = r"[\daceijknqrtwyz-]*+"
_FAMILIES = (
    _Family(
        r"m(s,?d?)?\d+([,;]\d+){15}",
        "a Margolus rule",
        "give a .rule file that emulates it, such as Golly's BBM-Margolus-emulated",
    ),
    _Family(r"2pca4(,\d+){16}", "a partitioned cellular automaton (PCA)", _USE_LIFEVIEWER),
    _Family(r"b\d*/?s\d*/?f\d*/?k\d*/?l\d*", "a BSFKL rule", _USE_A_TABLE),
    _Family(
        rf"[bs]?{_COUNTS}/[bs]?{_COUNTS}/[dg]?\d+(-\d+)+[hv]?",
        "an Extended Generations rule",
        _USE_A_TABLE,
    ),
    _Family(r"r\d+/t\d+/c\d+/n[mn](/gh)?", "one of MCell's cyclic rules", _USE_A_TABLE),
    _Family(
        r"nw-?\d+,nn-?\d+,.*",
        "one of MCell's Weighted Life rules",
        "write its weights after NW in an HROT rule, like R1,C2,S2-3,B3,NW111101111",
    ),
    _Family(
        r"[bs]?\d*/[bs]?\d*(/[cg]?\d+)?ht",
        "a hexagonal tripod rule in LifeViewer's notation",
        "write it in HROT notation with N3, like R1,C2,S1-2,B1,N3",
    ),
    _Family(r"3d[\d,.]*/[\d,.]*[fceh]?", "a three-dimensional rule", "Golly's 3D.lua runs it"),
)
_CATAGOLUE_HROT = re.compile(r"(g\d+)?r\d+b[\da-f]+s[\da-f]+z?", re.ASCII)

# LifeViewer's triangular rules, as in B456/S34L, 34/456/3L and g3b456s34l. A letter after the L
# chooses fewer neighbours than all 12.
_TRIANGULAR = [
    re.compile(rf"{spelling}l(?P<subset>[eviobr]?)", re.ASCII)
    for spelling in (
        r"b(?P<birth>[\dxyz]*)/?s(?P<survival>[\dxyz]*)(?:/[cg]?(?P<states>\d{1,3}))?",
        r"s?(?P<survival>[\dxyz]*)/b?(?P<birth>[\dxyz]*)(?:/[cg]?(?P<states>\d{1,3}))?",
        r"g(?P<states>\d{1,3})b(?P<birth>[\dxyz]*)s(?P<survival>[\dxyz]*)",
    )
]
_TRIANGULAR_COUNTS = "0123456789xyz"


def check(text: str) -> None:
    """Raise `RuleError` if `text`, without spaces, is a rule of a family that lifescope lacks."""
    text = text.lower()
    if _is_alternating(text):
        raise RuleError("is an alternating rule, which lifescope cannot run", _USE_LIFEVIEWER)
    for family in _FAMILIES:
        if re.fullmatch(family.spelling, text, re.ASCII):
            raise RuleError(f"is {family.description}, which lifescope cannot run", family.way_out)
    if _CATAGOLUE_HROT.fullmatch(text):
        raise RuleError(
            "is in Catagolue's hexadecimal notation for HROT, which lifescope cannot read",
            "list its counts, like R2,C2,S6-9,11,B7-8",
        )
    if match := next(filter(None, (spelling.fullmatch(text) for spelling in _TRIANGULAR)), None):
        if match["subset"]:
            raise RuleError(
                "is a triangular rule with fewer than 12 neighbours, which lifescope cannot read",
                _USE_LIFEVIEWER,
            )
        raise RuleError(
            "is a triangular rule in a notation that lifescope cannot read",
            f"write it as {_as_hrot(match)}",
        )


def _is_alternating(text: str) -> bool:
    """Return whether the text is two rules with a bar between them, as in `B13/S012|B/S15`."""
    halves = text.split("|")
    return len(halves) == 2 and all(
        re.search(r"[/,]|^[bw]\d|^map", half) or names.look_up(half) for half in halves
    )


def _as_hrot(triangular: re.Match[str]) -> str:
    """Respell a rule for triangular cells, such as B4/S345L, in Larger than Life's HROT notation.

    `triangular` is a match of one of the regular expressions in `_TRIANGULAR`. The result ends in
    NL, which means a triangular neighbourhood.
    """
    survival, birth = (
        ",".join(str(_TRIANGULAR_COUNTS.index(count)) for count in sorted(set(triangular[part])))
        for part in ("survival", "birth")
    )
    rule = parse_larger_than_life(f"R1,C{triangular['states'] or 2},S{survival},B{birth},NL")
    assert rule
    return rule.name
