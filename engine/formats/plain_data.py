"""Describes a pattern with dicts, lists, text, numbers and numpy arrays alone, and reads it back.

Pickles and recovery files both hold these descriptions, so neither depends on the names of our
classes or modules. A key that has been released must keep its meaning.
"""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import lru_cache
from typing import Any

import numpy as np

from lifescope.engine.grid.blocks import UNLIMITED
from lifescope.engine.grid.cells import describe_cells, read_cells
from lifescope.engine.grid.topology import Mask, Topology
from lifescope.engine.pattern_data import Notes, PatternData
from lifescope.engine.rules import Rule, spell
from lifescope.engine.rules.notation import parse_stored

Fields = dict[str, Any]

GetArray = Callable[[Any], np.ndarray]
"""Returns the array for a value in a description. A recovery file has a name in its place."""


def describe_pattern(pattern: PatternData) -> Fields:
    mask = pattern.topology.mask
    return {
        "cells": describe_cells(pattern.cells),
        **describe_rule(pattern.rule, pattern.topology),
        "mask": mask and describe_cells(mask.cells),
        "generation": pattern.generation,
        "notes": asdict(pattern.notes),
    }


def read_pattern(fields: Fields, get_array: GetArray) -> PatternData:
    masked = fields.get("mask")
    mask = Mask(read_cells(masked, get_array).blocks(UNLIMITED)) if masked else None
    return PatternData(
        read_cells(fields["cells"], get_array),
        *read_rule(fields, get_array, mask),
        fields["generation"],
        Notes.from_fields(fields["notes"]),
    )


def describe_rule(rule: Rule, topology: Topology) -> Fields:
    """Describe a rule and its grid, without the grid's mask."""
    return {
        "rule": spell(rule, topology),
        # The spelling tells whether edges are truly dead only if the rule has B0.
        "truly_dead": topology.truly_dead,
        # A table is stored whole, because its file may have changed or gone when this is read.
        "definition": _as_bytes(rule.definition),
    }


def read_rule(fields: Fields, get_array: GetArray, mask: Mask | None) -> tuple[Rule, Topology]:
    stored = fields.get("definition", "")
    definition = get_array(stored).tobytes().decode(errors="surrogatepass") if len(stored) else ""
    rule, topology = parse_stored(fields["rule"], definition, "its rule")
    return rule, replace(topology, truly_dead=fields.get("truly_dead", False), mask=mask)


@lru_cache(maxsize=16)
def _as_bytes(text: str) -> np.ndarray:
    """Encode text as an array. Equal texts share an array, so a file stores each table once."""
    return np.frombuffer(text.encode(errors="surrogatepass"), np.uint8)
