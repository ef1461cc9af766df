"""Opens the worlds that version 0.1.0 pickled."""

import sys

from lifescope.engine.pattern import Pattern
from lifescope.engine.rules import parse_with_grid
from lifescope.engine.space import geometry, georeference
from lifescope.engine.support import memory


def accept_old_names() -> None:
    """A pickle names `World` first, so importing that is soon enough to call this."""
    for name, module in {"geometry": geometry, "grids": georeference, "memory": memory}.items():
        sys.modules[f"lifescope.engine.{name}"] = module


def upgraded(pattern: Pattern) -> Pattern:
    """Its patterns had text for their rule and grid."""
    rule: object = pattern.rule
    if isinstance(rule, str):
        return Pattern(pattern.cells, *parse_with_grid(rule), pattern.generation, pattern.notes)
    return pattern
