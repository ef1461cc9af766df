"""The format of a recovery file: a numpy `.npz` with a JSON `header`, and the arrays that it names.

Version 1 spelled each rule as the user typed it, and did not say which file the world came from.
Version 2 had no masks, and version 3 no rule tables. In every version, cells are the picture that
the window showed.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from lifescope.engine.automaton import RuleChange
from lifescope.engine.cells.blocks import UNLIMITED, Blocks
from lifescope.engine.cells.quadtree import Cells, Quadtree
from lifescope.engine.cells.ribbon import Ribbon
from lifescope.engine.errors import FileError
from lifescope.engine.formats.origin import Origin
from lifescope.engine.pattern import Notes, Pattern
from lifescope.engine.rules import Rule, parse_with_grid, spell
from lifescope.engine.rules.notation import with_definition
from lifescope.engine.space.geometry import Rect
from lifescope.engine.space.georeference import Place
from lifescope.engine.space.mask import Mask
from lifescope.engine.space.placement import Overrides
from lifescope.engine.space.topology import Topology
from lifescope.engine.support.atomic import replacing
from lifescope.viewer.history.changes import CellEdit, Edit, EditLog, RuleEdit

_VERSION = 4

Fields = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Autosave:
    name: str
    place: Place | None
    origin: Origin | None
    log: EditLog


def write(path: Path, autosave: Autosave) -> None:
    arrays: dict[str, Any] = {}

    def store(array: np.ndarray) -> str:
        name = f"array{len(arrays)}"
        arrays[name] = array
        return name

    def describe_cells(cells: Cells) -> Fields:
        if isinstance(cells, Ribbon):
            return {"lines": store(cells.lines), "rect": cells.rect}
        if isinstance(cells, Quadtree):
            return {"leaves": store(cells.leaves), "levels": list(map(store, cells.levels))}
        return {
            "keys": store(cells.keys),
            "words": store(cells.words),
            "corner": [cells.x, cells.y],
        }

    @cache
    def store_text(text: str) -> str:
        return store(np.frombuffer(text.encode(errors="surrogatepass"), np.uint8))

    def describe_rule(rule: Rule, topology: Topology) -> Fields:
        return {
            "rule": spell(rule, topology),
            # The spelling tells whether edges are truly dead only if the rule has B0.
            "truly_dead": topology.truly_dead,
            # By the next launch its file may have changed or gone.
            "definition": rule.definition and store_text(rule.definition),
        }

    def describe_edit(edit: Edit) -> Fields:
        if isinstance(edit, CellEdit):
            return {"generation": edit.generation, "cells": describe_cells(edit.cells)}
        return {
            "generation": edit.generation,
            **describe_rule(edit.change.rule, edit.change.topology),
            "keeps_true_cells": edit.change.keeps_true_cells,
        }

    start, origin = autosave.log.start, autosave.origin
    header = {
        "version": _VERSION,
        "name": autosave.name,
        "place": autosave.place and autosave.place.fields(),
        "origin": origin and asdict(origin) | {"path": str(origin.path)},
        "cells": describe_cells(start.cells),
        **describe_rule(start.rule, start.topology),
        "mask": start.topology.mask and describe_cells(start.topology.mask.cells),
        "generation": start.generation,
        "notes": asdict(start.notes),
        "edits": list(map(describe_edit, autosave.log.edits)),
    }
    text = json.dumps(header, default=lambda numpy_number: numpy_number.item())
    with replacing(path) as file:
        np.savez(file, header=np.array(text), **arrays)


def name_in(path: Path) -> str:
    """Of the world, without reading its cells."""
    with _opened(path) as (header, _):
        return str(header["name"])


def read(path: Path) -> Autosave:
    with _opened(path) as (header, arrays):
        notes = Notes.from_fields(header["notes"])
        cells = _cells(header["cells"], arrays)
        mask = (
            Mask(_cells(header["mask"], arrays).blocks(UNLIMITED)) if header.get("mask") else None
        )
        start = Pattern(cells, *_rule(header, arrays, mask), header["generation"], notes)
        if header["version"] == 1:
            edits = tuple(_edits_of_version_1(header["deeds"], start, arrays))
        else:
            edits = tuple(_edit(fields, arrays, mask) for fields in header["edits"])
        place, origin = header["place"], header.get("origin")
        return Autosave(
            header["name"],
            place and Place.from_fields(place),
            origin and _origin(**_with_tuples(origin)),
            EditLog(start, edits),
        )


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Fields, Mapping[str, Any]]]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            header = json.loads(str(arrays["header"]))
            if header["version"] > _VERSION:
                raise FileError(f"{path} is from a later lifescope; restore it with that")
            yield header, arrays
    except (FileError, MemoryError):
        raise
    except Exception:  # zipfile, numpy and json each have their own ways to say so.
        raise FileError(f"{path} is damaged, so its edits cannot be restored") from None


def _origin(path: str, **fields: Any) -> Origin:
    return Origin(Path(path), **fields)


def _cells(fields: Fields, arrays: Mapping[str, Any]) -> Cells:
    if "lines" in fields:
        return Ribbon(Rect(*fields["rect"]), arrays[fields["lines"]])
    if "leaves" in fields:
        return Quadtree(arrays[fields["leaves"]], tuple(arrays[name] for name in fields["levels"]))
    return Blocks(arrays[fields["keys"]], arrays[fields["words"]], *fields["corner"])


def _rule(fields: Fields, arrays: Mapping[str, Any], mask: Mask | None) -> tuple[Rule, Topology]:
    """No edit changes the mask, so it is stored once."""
    stored = fields.get("definition")
    definition = arrays[stored].tobytes().decode(errors="surrogatepass") if stored else ""
    rule, topology = parse_with_grid(with_definition(fields["rule"], definition, "its rule"))
    return rule, replace(topology, truly_dead=fields.get("truly_dead", False), mask=mask)


def _edit(fields: Fields, arrays: Mapping[str, Any], mask: Mask | None) -> Edit:
    if "cells" in fields:
        return CellEdit(fields["generation"], _cells(fields["cells"], arrays))
    change = RuleChange(*_rule(fields, arrays, mask), fields.get("keeps_true_cells", False))
    return RuleEdit(fields["generation"], change)


def _edits_of_version_1(
    entries: list[Any], start: Pattern, arrays: Mapping[str, Any]
) -> Iterator[Edit]:
    rule, topology = start.rule, start.topology
    for generation, cells, typed in entries:
        if cells:
            yield CellEdit(generation, _cells(cells, arrays))
        else:
            rule, topology = Overrides(rule=typed).apply_to(rule, topology)
            yield RuleEdit(generation, RuleChange(rule, topology))


def _with_tuples(fields: Fields) -> Fields:
    return {
        name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()
    }
