"""Describes patterns and worlds with only dicts, lists, text, numbers and numpy arrays.

Pickles and recovery files both hold these descriptions, so neither depends on the names of our
internal classes or modules. A key that has been released must keep its meaning.

The pickle of a world names the public class `lifescope.World`, and holds the dict from
`describe_world`. Releases 0.1.0 and 0.2.0 pickled instances of our internal classes instead, and
`engine/old_pickles.py` keeps the names in those pickles working.
"""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from lifescope.engine.grid.blocks import UNLIMITED
from lifescope.engine.grid.cells import describe_cells, read_cells
from lifescope.engine.grid.georeference import Georeference
from lifescope.engine.grid.soup import Soup
from lifescope.engine.grid.topology import Mask, Topology
from lifescope.engine.pattern_data import Notes, PatternData
from lifescope.engine.rules import Rule, parse_with_grid, spell
from lifescope.engine.rules.notation import parse_stored
from lifescope.engine.system.errors import FileError
from lifescope.engine.system.memory import Budget

Fields = dict[str, Any]

GetArray = Callable[[Any], np.ndarray]
"""A function that takes an entry of the dict describing a saved pattern, and returns an array.

In a pickle the entry is the array itself, but in a crash recovery file it is the array's name.
"""


def describe_pattern(pattern: PatternData) -> Fields:
    """Describe a pattern's cells, rule, grid, generation and notes as plain data."""
    mask = pattern.topology.mask
    return {
        "cells": describe_cells(pattern.cells),
        **describe_rule(pattern.rule, pattern.topology),
        "mask": mask and describe_cells(mask.cells),
        "generation": pattern.generation,
        "notes": asdict(pattern.notes),
    }


def read_pattern(fields: Fields, get_array: GetArray) -> PatternData:
    """Rebuild a pattern from the result of `describe_pattern`."""
    masked = fields.get("mask")
    mask = Mask(read_cells(masked, get_array).blocks(UNLIMITED)) if masked else None
    return PatternData(
        read_cells(fields["cells"], get_array),
        *read_rule(fields, get_array, mask),
        fields["generation"],
        Notes.from_fields(fields["notes"]),
    )


def describe_rule(rule: Rule, topology: Topology) -> Fields:
    """Describe a rule and its grid, leaving out which cells the grid keeps permanently dead."""
    return {
        "rule": spell(rule, topology),
        # The rule's text says whether the outside stays dead for ever only if the rule has B0.
        "truly_dead": topology.truly_dead,
        # A table is stored whole, because its file may have changed or gone when this is read.
        "definition": _as_bytes(rule.definition),
    }


def read_rule(fields: Fields, get_array: GetArray, mask: Mask | None) -> tuple[Rule, Topology]:
    """Rebuild a rule and its grid from the result of `describe_rule`, adding the given mask."""
    stored = fields.get("definition", "")
    definition = get_array(stored).tobytes().decode(errors="surrogatepass") if len(stored) else ""
    rule, topology = parse_stored(fields["rule"], definition, "its rule")
    return rule, replace(topology, truly_dead=fields.get("truly_dead", False), mask=mask)


@lru_cache(maxsize=16)
def _as_bytes(text: str) -> np.ndarray:
    """Encode text as an array of UTF-8 bytes, returning the same array for equal texts.

    A recovery file can then store the text of each rule table only once.
    """
    return np.frombuffer(text.encode(errors="surrogatepass"), np.uint8)


_PICKLE_VERSION = 1


class WorldParts(NamedTuple):
    """The arguments of `World(...)`, from which an equal world can be made."""

    pattern: PatternData
    name: str
    engine: str
    budget: Budget
    soup: Soup | None
    georeference: Georeference | None


def describe_world(parts: WorldParts) -> Fields:
    """Return a `World`'s pattern and settings as a dict of plain data, ready to be pickled."""
    return {
        "version": _PICKLE_VERSION,
        "name": parts.name,
        "engine": parts.engine,
        "memory": parts.budget.limit,
        "soup": parts.soup and asdict(parts.soup),
        "place": parts.georeference and parts.georeference.fields(),
        **describe_pattern(parts.pattern),
    }


def read_world(fields: Fields) -> WorldParts:
    """Turn the plain data from `describe_world` back into the arguments of `World(...)`."""
    if fields["version"] > _PICKLE_VERSION:
        raise FileError(
            "this world was pickled by a newer version of lifescope; upgrade to open it"
        )
    return WorldParts(
        read_pattern(fields, np.asarray),
        fields["name"],
        fields["engine"],
        Budget.of(fields["memory"]),
        fields["soup"] and Soup(**fields["soup"]),
        fields["place"] and Georeference.from_fields(fields["place"]),
    )


def upgrade_old_pattern(pattern: PatternData) -> PatternData:
    """Parse the rule and grid of a pattern from a 0.1.0 pickle, which held them as text."""
    rule: object = pattern.rule
    if isinstance(rule, str):
        return PatternData(pattern.cells, *parse_with_grid(rule), pattern.generation, pattern.notes)
    return pattern
