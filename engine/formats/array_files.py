"""Code shared by the file formats that hold an array of cells: .npy, .npz and GeoTIFF.

Reading such a file gives `ArrayContents`, which is just the array and its metadata.
`create/from_arrays.py` turns that into a world, as it does an array that a script passes.

Under a B0 rule, lifescope keeps live and dead swapped in memory while the background is alive. The
swap is undone on saving, so 0 in the file means dead.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike, NDArray

from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.georeference import Georeference
from lifescope.engine.grid.topology import Topology
from lifescope.engine.pattern_data import Notes, PatternData
from lifescope.engine.rules import Rule
from lifescope.engine.system.errors import FileError
from lifescope.engine.system.memory import Budget


@dataclass(frozen=True)
class ArrayContents:
    """An array of cells and its metadata, such as its rule, from a file or a GridKit grid."""

    cells: ArrayLike
    georeference: Georeference | None = None
    """The shape, dtype and nodata value of a loaded array of cells, and any position on a map."""
    rule: tuple[Rule, Topology] | None = None
    """The rule and grid edges that an array's file names. None means Life with dead edges."""
    generation: int = 0
    holds_stored_cells: bool = False
    """Whether a loaded array has live and dead swapped when a B0 rule's background is alive.

    This is True only for GeoTIFFs that early releases saved. In every other array 0 means dead.
    """
    loss: str = ""
    """A warning of what saving a world over the array file it came from would lose, or "".

    It is kept as `Origin.loss`.
    """
    mask: ArrayLike | None = None
    """The cells that must stay dead, besides any that a loaded array masks or marks as nodata."""
    notes: Notes = field(default_factory=Notes)
    marks_missing: bool = True
    """Whether a loaded raster's nodata value marks a missing cell, and not an ordinary state."""


def bands_of(
    pattern: PatternData, extent: Rect, georeference: Georeference | None, budget: Budget
) -> Iterator[tuple[slice, NDArray[Any]]]:
    """Yield the cells in `extent` a few rows at a time, so that saving takes little memory.

    Each item is a slice of rows and an array of their states, with any inversion by a B0 rule
    undone. `georeference` describes the array that the world came from, if any, and gives the
    values their dtype. If `georeference.can_mark_missing`, the grid's always-dead cells are marked
    as missing data.
    """
    mask = pattern.topology.mask if georeference and georeference.can_mark_missing else None
    for rows, states in pattern.true_cells.blocks(budget).state_bands(extent):
        masked = mask.read(extent.rows(rows)) if mask else None
        yield rows, georeference.values(states, masked) if georeference else states


def refuse_offset_rows(path: Path, topology: Topology) -> None:
    """Raise `FileError` for a board of hexagons in offset rows, which only .npz can hold."""
    if topology.offset_rows is not None:
        raise FileError(
            f"{path}: this format cannot hold hexagons in offset rows",
            "save as .npz, or use to_grid()",
        )


def refuse_mask(path: Path, topology: Topology) -> None:
    """Raise `FileError` if the grid has a mask of always-dead cells, which the format lacks."""
    if topology.mask:
        raise FileError(f"{path}: this format cannot hold a mask", "save as .npz")
