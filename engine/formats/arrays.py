"""Arrays from users, and what the two formats that hold one have in common."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lifescope.engine.cells.bits import States
from lifescope.engine.errors import OptionError, describe_count
from lifescope.engine.pattern import Pattern
from lifescope.engine.space.geometry import Rect
from lifescope.engine.space.georeference import Place
from lifescope.engine.support.memory import Budget


@dataclass(frozen=True)
class Held:
    """An array, and what its file or its grid says about it."""

    cells: ArrayLike
    place: Place | None = None
    rule: str | None = None
    generation: int = 0
    is_picture: bool = False
    """Version 1 of our GeoTIFF tags held a B0 rule's picture, and not its true cells."""
    loss: str = ""
    """As `Origin.loss`, for what else the file holds."""


def as_numpy(cells: Any) -> NDArray[Any]:
    """Of bools or real numbers, from whatever converts. A masked array loses its mask."""
    try:
        array = np.asarray(cells.toarray() if is_sparse(cells) else cells)
    except ValueError:
        raise OptionError("the rows of the array differ in length") from None
    except (TypeError, RuntimeError) as error:
        # As from a tensor that is on a graphics card, or of a dtype that numpy lacks.
        raise OptionError(f"numpy cannot read the array: {error}") from None
    if array.dtype == object and all(isinstance(one, Real | np.bool_) for one in array.flat):
        # As from a table whose columns differ in type.
        with suppress(OverflowError):
            array = array.astype(float)
    if array.dtype.kind not in "biuf":
        raise OptionError(f"the array must hold bools or whole numbers, not {array.dtype}")
    return array


def is_sparse(cells: object) -> bool:
    """Whether it is one of scipy's sparse arrays, without importing scipy to find out."""
    scipy_sparse = sys.modules.get("scipy.sparse")
    return bool(scipy_sparse and scipy_sparse.issparse(cells))


def states_of(cells: ArrayLike) -> States:
    array = as_numpy(cells)
    if np.ma.is_masked(cells):
        raise OptionError("the array has masked cells; fill them first, as with .filled(0)")
    with np.errstate(invalid="ignore"):
        states = array.astype(np.uint8, copy=False)
    if array.dtype not in (np.bool_, np.uint8) and (wrong := states != array).any():
        at = np.unravel_index(wrong.argmax(), array.shape)
        raise no_state(array[at], at)
    return states


def no_state(value: object, at: tuple[Any, ...]) -> OptionError:
    return OptionError(
        f"the array holds {value} at {[int(n) for n in at]}, "
        "but a state is a whole number from 0 to 255"
    )


def without_white(states: States, rule_states: int) -> States:
    """Images mark live cells with 255. If that is not a state, and all else is 0, it becomes 1.

    Any other array is given back itself.
    """
    if rule_states > 255 or states.max(initial=0) < 255:
        return states
    is_white = np.asarray(states == 255)
    is_image = np.count_nonzero(is_white) == np.count_nonzero(states)
    return is_white.view(np.uint8) if is_image else states


def check_size(rect: Rect, budget: Budget, cell_bytes: int = 1) -> None:
    what = f"an array of {describe_count(rect.width)}×{describe_count(rect.height)} cells"
    size = max(1, rect.width) * max(1, rect.height) * cell_bytes
    budget.check(size, what, "save the world as .rle or .mc instead")


def bands_of(
    pattern: Pattern, extent: Rect, place: Place | None, budget: Budget
) -> Iterator[tuple[slice, NDArray[Any]]]:
    """The true cells in the array's own dtype, a few rows at a time, so that saving stays small."""
    for rows, states in pattern.true_cells.blocks(budget).state_bands(extent):
        yield rows, place.values(states) if place else states
