"""What the pickle of a world holds.

It names the public class `lifescope.World`, and holds a dict of plain data with a version number.
Releases 0.1.0 and 0.2.0 pickled the arguments of `World(...)` instead, which were instances of our
internal classes. `engine/old_pickles.py` keeps the names in those pickles working.
"""

from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from lifescope.engine.formats import plain_data
from lifescope.engine.formats.plain_data import Fields
from lifescope.engine.grid.georeference import Georeference
from lifescope.engine.grid.soup import Soup
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules import parse_with_grid
from lifescope.engine.system.errors import FileError
from lifescope.engine.system.memory import Budget

_VERSION = 1


class WorldParts(NamedTuple):
    """The arguments of `World(...)`, from which an equal world can be made."""

    pattern: PatternData
    name: str
    engine: str
    budget: Budget
    soup: Soup | None
    georeference: Georeference | None


def describe(parts: WorldParts) -> Fields:
    return {
        "version": _VERSION,
        "name": parts.name,
        "engine": parts.engine,
        "memory": parts.budget.limit,
        "soup": parts.soup and asdict(parts.soup),
        "place": parts.georeference and parts.georeference.fields(),
        **plain_data.describe_pattern(parts.pattern),
    }


def read(fields: Fields) -> WorldParts:
    if fields["version"] > _VERSION:
        raise FileError("this world was pickled by a later lifescope; open it with that")
    return WorldParts(
        plain_data.read_pattern(fields, np.asarray),
        fields["name"],
        fields["engine"],
        Budget.of(fields["memory"]),
        fields["soup"] and Soup(**fields["soup"]),
        fields["place"] and Georeference.from_fields(fields["place"]),
    )


def upgraded(pattern: PatternData) -> PatternData:
    """Parse the rule and grid of a pattern from a 0.1.0 pickle, which held them as text."""
    rule: object = pattern.rule
    if isinstance(rule, str):
        return PatternData(pattern.cells, *parse_with_grid(rule), pattern.generation, pattern.notes)
    return pattern
