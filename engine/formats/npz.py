"""Reads and writes our `.npz`, for boards that pattern files cannot hold: masked or hexagonal ones.

The file is a zip of numpy arrays:

    lifescope    JSON with the version, the rule and edges, any rule table's definition, the
                 generation, the notes, and the georeference under the key "place"
    cells        the real states, never inverted for B0, as uint8 `[row, column]`
    mask         bools of the same shape, if any cell is masked

This module provides the `ArrayFormat` protocol of `catalogue.py`, which describes each function.
"""

import json
import operator
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.formats import npy
from lifescope.engine.formats.array_files import ArrayContents
from lifescope.engine.formats.origin import content_loss
from lifescope.engine.grid import arrays
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.georeference import Georeference
from lifescope.engine.grid.topology import Topology
from lifescope.engine.pattern_data import Notes, PatternData
from lifescope.engine.rules import Rule
from lifescope.engine.rules.notation import parse_stored
from lifescope.engine.system.errors import FileError, LifescopeError
from lifescope.engine.system.memory import Budget
from lifescope.engine.system.numbers import TOO_LARGE

if TYPE_CHECKING:
    from zipfile import ZipFile

NAME = "lifescope's .npz"
SUFFIXES: tuple[str, ...] = (".npz",)

_VERSION = 1
_HEADER = "lifescope"
_FIRST_NAME_AT = 30  # The offset of the first member's name in any zip file.
_READING_BYTES = 2  # Reading takes each byte of the arrays, and a copy on its way into the board.


def is_needed_for(topology: Topology) -> bool:
    """Return whether .npz is the only format that is sure to hold a world on this grid."""
    return topology.mask is not None or topology.offset_rows is not None


def recognises(path: Path) -> bool:
    """Return whether the file is a zip whose first entry is `lifescope.npy`, our header.

    Only the file's first bytes are examined, so a file that is cut short is recognised too.
    """
    name = f"{_HEADER}.npy".encode()
    with path.open("rb") as file:
        start = file.read(_FIRST_NAME_AT + len(name))
    return start.startswith(b"PK\3\4") and start[_FIRST_NAME_AT:] == name


def read(path: Path, budget: Budget) -> ArrayContents:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as members:
            size = sum(member.file_size for member in members.zip.infolist())
            budget.check(_READING_BYTES * size, str(path))
            header = json.loads(str(members[_HEADER]))
            if header["version"] != _VERSION:
                raise FileError(
                    f"{path} was saved by a newer version of lifescope; upgrade to open it"
                )
            return _contents_of(path, header, members)
    except LifescopeError:
        raise
    except Exception:  # zipfile, numpy and json each raise their own errors for damage.
        raise FileError(f"{path}: the arrays are damaged or cut short") from None


def _contents_of(path: Path, header: dict[str, Any], members: Any) -> ArrayContents:
    cells = members["cells"]
    generation = operator.index(header["generation"])
    if not 0 <= generation < TOO_LARGE:
        raise ValueError(generation)
    has_others = members.keys() - {_HEADER, "cells", "mask"}
    return ArrayContents(
        cells,
        Georeference.from_fields(header["place"])
        if header["place"]
        else Georeference(cells.shape, cells.dtype),
        parse_stored(str(header["rule"]), header.get("definition", ""), str(path)),
        generation,
        loss=content_loss("other arrays") if has_others else "",
        mask=members["mask"] if header["is_masked"] else None,
        notes=Notes.from_fields(header["notes"]),
        marks_missing=False,
    )


def left_out(rule: Rule, topology: Topology) -> str:
    return ""


def check_writable(
    path: Path, rule: Rule, topology: Topology, georeference: Georeference | None
) -> None:
    if topology.rect is None:
        raise FileError(f"{path}: this format holds only finite boards; save as .rle")


def write(
    file: BinaryIO,
    pattern: PatternData,
    extent: Rect,
    georeference: Georeference | None,
    budget: Budget,
) -> None:
    import zipfile

    topology = pattern.topology
    if not is_needed_for(topology):
        # A masked or hexagonal board cannot be saved as RLE instead, so it is never refused.
        arrays.check_size(extent, budget, _READING_BYTES)
    header = {
        "version": _VERSION,
        "rule": pattern.rule_text,
        "definition": pattern.rule.definition,
        "generation": pattern.generation,
        # A zip's list of members has no checksum, so a mask could go missing unnoticed.
        "is_masked": topology.mask is not None,
        "notes": asdict(pattern.notes),
        "place": georeference.fields() if georeference and georeference.fits(topology) else None,
    }
    text = json.dumps(header, default=lambda numpy_number: numpy_number.item())
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open(f"{_HEADER}.npy", "w") as member:
            np.save(member, np.array(text))
        cells = pattern.true_cells.blocks(budget)
        _write_array(archive, "cells", np.uint8, extent, cells.state_bands(extent))
        if topology.mask:
            _write_array(archive, "mask", np.bool_, extent, topology.mask.cells.state_bands(extent))


def _write_array(
    archive: "ZipFile",
    name: str,
    dtype: type,
    extent: Rect,
    bands: Iterable[tuple[slice, NDArray[Any]]],
) -> None:
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        npy.write_array(member, np.dtype(dtype), extent, bands)
