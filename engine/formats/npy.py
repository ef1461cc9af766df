"""Reads and writes numpy's `.npy`, which holds only the states and their dtype.

Such a file opens as Life with dead edges. This module provides the `ArrayFormat` protocol of
`catalogue.py`, which describes each function.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.formats.array_files import (
    ArrayContents,
    bands_of,
    refuse_mask,
    refuse_offset_rows,
)
from lifescope.engine.formats.origin import content_loss
from lifescope.engine.grid import arrays
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.georeference import Georeference
from lifescope.engine.grid.topology import Surface, Topology
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules import LIFE, Rule, spell
from lifescope.engine.system.errors import FileError
from lifescope.engine.system.memory import Budget

NAME = "numpy"
SUFFIXES: tuple[str, ...] = (".npy",)
# The file is memory-mapped, so a cell takes one byte for its state and one to check its value.
_READING_BYTES = 2


def recognises(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(6) == b"\x93NUMPY"


def mapped(path: Path) -> Any:
    """Return the array in a file as a `numpy.memmap`, which reads only the parts that are used."""
    try:
        return np.load(path, mmap_mode="r", allow_pickle=False)
    except Exception:  # A damaged header raises whatever numpy's parser meets.
        raise FileError(f"{path}: the array is damaged, cut short, or holds objects") from None


def read(path: Path, budget: Budget) -> ArrayContents:
    cells = mapped(path)
    budget.check(_READING_BYTES * cells.size, str(path))
    has_more = cells.offset + cells.nbytes < path.stat().st_size
    loss = content_loss("more after its first array") if has_more else ""
    return ArrayContents(cells, Georeference(cells.shape, cells.dtype), loss=loss)


def left_out(rule: Rule, topology: Topology) -> str:
    if rule == LIFE and topology.rect and topology.surface is Surface.PLANE:
        return ""
    if rule == LIFE and topology.is_open:
        return "the unbounded plane"
    return f"the rule and edges {spell(rule, topology)}"


def check_writable(
    path: Path, rule: Rule, topology: Topology, georeference: Georeference | None
) -> None:
    """Raise `FileError` if saving a world as .npy would lose its rule or the form of its grid.

    A .npy file has only cells, so it loads as Life on a finite grid with dead edges. A world that
    was made from an array may still be saved with any rule and edges. Hexagons in offset rows, and
    a mask of always-dead cells, are refused in every case.
    """
    refuse_offset_rows(path, topology)
    refuse_mask(path, topology)
    if georeference is None and (lost := left_out(rule, topology)):
        raise FileError(f"{path}: an array cannot hold {lost}; save as .rle")


def write(
    file: BinaryIO,
    pattern: PatternData,
    extent: Rect,
    georeference: Georeference | None,
    budget: Budget,
) -> None:
    arrays.check_size(extent, budget, _READING_BYTES)
    dtype = georeference.dtype if georeference else np.dtype(np.uint8)
    write_array(file, dtype, extent, bands_of(pattern, extent, georeference, budget))


def write_array(
    file: IO[bytes], dtype: np.dtype[Any], extent: Rect, bands: Iterable[tuple[slice, NDArray[Any]]]
) -> None:
    """Write an array in .npy format from bands of rows, without holding all of it in memory."""
    header = {
        "descr": np.lib.format.dtype_to_descr(dtype),
        "fortran_order": False,
        "shape": (extent.height, extent.width),
    }
    np.lib.format.write_array_header_1_0(file, header)
    for _, values in bands:
        file.write(values.tobytes())
