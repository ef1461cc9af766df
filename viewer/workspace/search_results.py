"""What the Search panel works out from an apgcode: the object's kind, and a spaceship's speed."""

import re
from collections.abc import Mapping
from functools import lru_cache

from lifescope.engine import formats
from lifescope.engine.analysis import points
from lifescope.engine.analysis.cycles import Cycle
from lifescope.engine.analysis.identity import speed_of
from lifescope.engine.analysis.rule_table import rule_table_of
from lifescope.engine.grid.blocks import UNLIMITED
from lifescope.engine.rules import Rule
from lifescope.engine.system.errors import LifescopeError

_KINDS_BY_PREFIX = {"xs": "Still lifes", "xp": "Oscillators", "xq": "Spaceships"}
KINDS = "All kinds", *_KINDS_BY_PREFIX.values(), "Growing and other"
"""The options of the drop-down that filters a soup search's results by kind of object."""

_LONGEST_PERIOD = 4096  # Running a ship for longer would hold up the window.


def of_kind(counts: Mapping[str, int], kind: str) -> Mapping[str, int]:
    """Return the items of `{apgcode: count}` whose objects are of one `kind`, in the same order.

    `kind` is one of `KINDS`, such as "Spaceships".
    """
    if kind == KINDS[0]:
        return counts
    return {code: count for code, count in counts.items() if _kind_of(code) == kind}


def _kind_of(code: str) -> str:
    return _KINDS_BY_PREFIX.get(code.replace("ov_", "x")[:2], KINDS[-1])


@lru_cache(maxsize=1024)
def ship_speed(code: str, rule: Rule) -> str:
    """Return a spaceship's speed, such as "c/4 diagonal", or "" if `code` spells out no ship."""
    if not (found := re.match(r"xq(\d{1,9})_", code)):
        return ""
    try:
        cells = formats.read_text(code, formats.ReadContext(code, UNLIMITED)).cells
    except LifescopeError:  # The code may come from a search's file that was edited by hand.
        return ""
    if cells.bounds is None:
        return ""
    listed = points.from_states(cells.blocks(UNLIMITED).states(cells.bounds))
    cycle = Cycle.of(rule_table_of(rule), listed, min(int(found[1]), _LONGEST_PERIOD))
    return (cycle and speed_of(cycle.displacement, cycle.period, rule.is_hexagonal)) or ""
