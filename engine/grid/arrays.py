"""Arrays from users, and what the formats that hold one have in common."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lifescope.engine.grid.bits import States
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.georeference import Georeference
from lifescope.engine.grid.topology import Topology
from lifescope.engine.pattern_data import Notes, PatternData
from lifescope.engine.rules import Rule
from lifescope.engine.system.errors import FileError, LimitError, OptionError, describe_count
from lifescope.engine.system.memory import Budget


@dataclass(frozen=True)
class ArrayContents:
    """An array, and what its file or its grid says about it."""

    cells: ArrayLike
    georeference: Georeference | None = None
    rule: tuple[Rule, Topology] | None = None
    generation: int = 0
    holds_stored_cells: bool = False
    """Version 1 of our GeoTIFF tags held a B0 rule's picture, and not its true cells."""
    loss: str = ""
    """As `Origin.loss`, for what else the file holds."""
    mask: ArrayLike | None = None
    """Besides the cells that the array itself masks, or that its place says have no data."""
    notes: Notes = field(default_factory=Notes)
    marks_missing: bool = True
    """Whether the place's nodata value stands for no data in these cells, and not for a state."""


def to_numbers(cells: Any, what: str = "the array") -> NDArray[Any]:
    """Of bools or real numbers, from whatever converts. A masked array loses its mask."""
    try:
        array = np.asarray(cells.toarray() if is_sparse(cells) else cells)
    except MemoryError:
        raise LimitError(f"{what} is too large for this machine's memory") from None
    except ValueError:
        raise OptionError(f"the rows of {what} differ in length") from None
    except (TypeError, RuntimeError) as error:
        # As from a tensor that is on a graphics card, or of a dtype that numpy lacks.
        raise OptionError(f"numpy cannot read {what}: {error}") from None
    if array.dtype == object and all(isinstance(one, Real | np.bool_) for one in array.flat):
        # As from a table whose columns differ in type.
        with suppress(OverflowError):
            array = array.astype(float)
    if array.dtype.kind not in "biuf":
        raise OptionError(f"{what} must hold bools or whole numbers, not {array.dtype}")
    return array


def with_masks(cells: Any) -> Any:
    """Return a masked array if `np.asarray` would drop a mask, and otherwise `cells` itself.

    numpy drops the masks of a dask array, and of masked arrays in a list.
    """
    if hasattr(cells, "__dask_graph__") and not hasattr(cells, "dims"):
        return cells.compute()
    if isinstance(cells, list | tuple) and cells and not np.isscalar(cells[0]):
        items = [with_masks(item) for item in cells]
        if any(map(np.ma.isMaskedArray, items)) and len(set(map(np.shape, items))) == 1:
            return np.ma.stack(items)
    return cells


def rows_and_columns(shape: tuple[int, ...], what: str = "the array") -> tuple[int, ...]:
    """Rasters come as (1, rows, columns), and grey images as (rows, columns, 1)."""
    sides = shape
    if len(shape) == 3 and 1 in (shape[0], shape[2]):
        sides = shape[1:] if shape[0] == 1 else shape[:2]
    if len(sides) != 2 or not all(sides):
        raise OptionError(f"{what} must have rows and columns, but its shape is {shape}")
    return tuple(map(int, sides))


def is_sparse(cells: object) -> bool:
    """Whether it is one of scipy's sparse arrays, without importing scipy to find out."""
    scipy_sparse = sys.modules.get("scipy.sparse")
    return bool(scipy_sparse and scipy_sparse.issparse(cells))


def to_states(cells: ArrayLike) -> States:
    array = to_numbers(cells)
    if np.ma.is_masked(cells):
        raise OptionError("the array has masked cells; fill them first, as with .filled(0)")
    with np.errstate(invalid="ignore"):
        states = array.astype(np.uint8, copy=False)
    if array.dtype not in (np.bool_, np.uint8) and (wrong := states != array).any():
        at = np.unravel_index(wrong.argmax(), array.shape)
        raise bad_state_error(array[at], at)
    return states


def bad_state_error(value: object, at: tuple[Any, ...]) -> OptionError:
    return OptionError(
        f"the array holds {value} at {[int(n) for n in at]}, "
        "but a state is a whole number from 0 to 255"
    )


def white_as_alive(states: States, rule_states: int) -> States:
    """Images mark live cells with 255. If that is not a state, and all else is 0, it becomes 1.

    Any other array is given back itself.
    """
    if rule_states > 255 or states.max(initial=0) < 255:
        return states
    is_white = np.asarray(states == 255)
    is_image = np.count_nonzero(is_white) == np.count_nonzero(states)
    return is_white.view(np.uint8) if is_image else states


def check_size(
    rect: Rect,
    budget: Budget,
    cell_bytes: int = 1,
    way_out: str = "save the world as .rle or .mc instead",
) -> None:
    what = f"an array of {describe_count(rect.width)}×{describe_count(rect.height)} cells"
    size = max(1, rect.width) * max(1, rect.height) * cell_bytes
    budget.check(size, what, way_out)


def bands_of(
    pattern: PatternData, extent: Rect, georeference: Georeference | None, budget: Budget
) -> Iterator[tuple[slice, NDArray[Any]]]:
    """The true cells in the array's own dtype, a few rows at a time, so that saving stays small."""
    mask = pattern.topology.mask if georeference and georeference.can_mark_missing else None
    for rows, states in pattern.true_cells.blocks(budget).state_bands(extent):
        masked = mask.read(extent.rows(rows)) if mask else None
        yield rows, georeference.values(states, masked) if georeference else states


def refuse_offset_rows(path: Path, topology: Topology) -> None:
    if topology.offset_rows is not None:
        raise FileError(
            f"{path}: this format cannot hold hexagons in offset rows",
            "save as .npz, or use to_grid()",
        )


def refuse_mask(path: Path, topology: Topology) -> None:
    if topology.mask:
        raise FileError(f"{path}: this format cannot hold a mask", "save as .npz")
