"""Converts whatever a user passes as an array into a numpy array, and checks its values.

Worlds and models both go through `to_numpy`, so a new kind of array is added there alone. A world
then needs states (`to_states`), whereas a model may show any real numbers. No optional library is
imported here: an object of one can exist only if the user has imported that library already.
"""

import math
import sys
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lifescope.engine.grid.bits import States
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.system.errors import LimitError, OptionError, describe_count
from lifescope.engine.system.memory import Budget

NUMBER_KINDS = "biuf"
"""numpy's codes for the dtypes of bools, integers and floats, as found in `dtype.kind`."""


def to_numpy(thing: Any, what: str = "the array", keeps_mask: bool = False) -> NDArray[Any]:
    """Convert any kind of array to a numpy array, with no copy if possible.

    Besides all that numpy converts, this takes GridKit grids, scipy's sparse arrays, tensors and
    pandas tables. The result may have any dtype. It is a masked array only if `keeps_mask` is set
    and `thing` has a mask. `what` names the array in error messages.
    """
    try:
        plain = _without_container(thing)
        plain = with_masks(plain) if keeps_mask else plain
        array = plain if keeps_mask and np.ma.isMaskedArray(plain) else np.asarray(plain)
    except LimitError:  # It is a ValueError too, and must not be reworded below.
        raise
    except MemoryError:
        raise LimitError(f"{what} is too large for this machine's memory") from None
    except (TypeError, ValueError, RuntimeError) as error:
        is_ragged = isinstance(error, ValueError) and isinstance(thing, list | tuple)
        cause = "its rows differ in length" if is_ragged else error
        raise OptionError(f"numpy cannot read {what}: {cause}") from None
    if array.dtype.type.__module__ == "ml_dtypes":  # JAX's bfloat16 and its other narrow types.
        array = array.astype(np.float32)
    if array.dtype == object and all(isinstance(one, Real | np.bool_) for one in array.flat):
        # Numbers of mixed types arrive as objects. An integer too large for a float stays one.
        with suppress(OverflowError):
            array = array.astype(float)
    return array


def _without_container(thing: Any) -> Any:
    """Take the array out of a GridKit grid, sparse array, tensor, CuPy array or pandas table.

    numpy would refuse or misread those. Anything else is returned unchanged.
    """
    if is_grid(thing):
        return thing.data
    if is_sparse(thing):
        size = math.prod(thing.shape) * thing.dtype.itemsize
        Budget.of().check(size, "this array, made dense,", "use a part of it")
        return thing.toarray()
    if is_tensor(thing):
        # A tensor may be on a GPU, keep gradients, or hold a kind of float that numpy lacks.
        tensor = thing.detach().cpu()
        is_narrow = str(getattr(tensor, "dtype", "")).startswith(("torch.bfloat", "torch.float8"))
        return tensor.float() if is_narrow else tensor
    if is_cupy_array(thing):
        return thing.get()
    if hasattr(thing, "iloc") and all(one.kind in NUMBER_KINDS for one in np.ravel(thing.dtypes)):
        # A table's columns may differ in type, or have missing values of their own.
        values = thing.to_numpy()
        return thing.to_numpy(float, na_value=np.nan) if values.dtype == object else values
    return thing


def to_numbers(cells: Any, what: str = "the array") -> NDArray[Any]:
    """Convert a world's cells or mask to an unmasked numpy array of bools or real numbers."""
    array = to_numpy(cells, what)
    if array.dtype.kind not in NUMBER_KINDS:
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
    """Return the (rows, columns) of an array's shape, or refuse a shape that is not 2-D.

    An axis of length 1 is dropped, since geographic rasters come as (1, rows, columns) and grey
    images as (rows, columns, 1).
    """
    sides = shape
    if len(shape) == 3 and 1 in (shape[0], shape[2]):
        sides = shape[1:] if shape[0] == 1 else shape[:2]
    if len(sides) != 2 or not all(sides):
        raise OptionError(f"{what} must have rows and columns, but its shape is {shape}")
    return tuple(map(int, sides))


def is_tensor(thing: object) -> bool:
    return hasattr(thing, "detach") and hasattr(thing, "cpu")


def is_cupy_array(thing: object) -> bool:
    return hasattr(type(thing), "__cuda_array_interface__") and hasattr(thing, "get")


def is_sparse(cells: object) -> bool:
    """Return whether an object is one of scipy's sparse arrays, without importing scipy."""
    scipy_sparse = sys.modules.get("scipy.sparse")
    return bool(scipy_sparse and scipy_sparse.issparse(cells))


def is_grid(thing: object) -> bool:
    """Return whether an object is one of GridKit's bounded grids, without importing GridKit."""
    gridkit = sys.modules.get("gridkit")
    return bool(gridkit and isinstance(thing, gridkit.BoundedRectGrid | gridkit.BoundedHexGrid))


def to_states(cells: ArrayLike) -> States:
    """Convert cells to uint8, refusing masked cells and any value that is not 0 to 255."""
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
    """Return the error to raise for an array whose `value` at the index `at` is not a state."""
    return OptionError(
        f"the array holds {value} at {[int(n) for n in at]}, "
        "but a state is a whole number from 0 to 255"
    )


def white_as_alive(states: States, rule_states: int) -> States:
    """Turn an image of 0 and 255 into 0 and 1, unless the rule has a state 255.

    Any other array is returned as the same object, so a caller can tell whether it changed.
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
    """Raise `LimitError` if an array that covers `rect` would exceed the memory budget.

    Each cell takes `cell_bytes` bytes.
    """
    what = f"an array of {describe_count(rect.width)}×{describe_count(rect.height)} cells"
    size = max(1, rect.width) * max(1, rect.height) * cell_bytes
    budget.check(size, what, way_out)
