"""Finds a layer's array in a model's state."""

from collections.abc import Mapping
from contextlib import nullcontext, suppress
from enum import Enum
from operator import attrgetter
from typing import Any

import numpy as np

from lifescope.engine.models import parts
from lifescope.engine.models.device_cells import is_on_device
from lifescope.engine.models.field import array_of, has_layout
from lifescope.engine.system.errors import OptionError, describe_value

KEYS = str, int, np.integer, Enum
_MOST_ITEMS = 64  # A longer list in a state holds agents or rows, and not a model's arrays.


def items_of(state: Any) -> dict[Any, Any]:
    """Return the objects directly inside a model's state, by key, index or attribute name."""
    if isinstance(state, Mapping | list | tuple) and len(state) > _MOST_ITEMS:
        return {}
    if isinstance(state, Mapping):
        return {key: state[key] for key in state if isinstance(key, KEYS)}
    if isinstance(state, list | tuple):
        return dict(zip(getattr(state, "_fields", range(len(state))), state, strict=True))
    return {} if parts.is_constant(state) else dict(parts.attributes_of(state))


def pick(source: Any, state: Any) -> Any:
    """Return the array-like that a layer shows for a model's `state`.

    `source` is what the user gave the layer: a key or attribute of the state, a function of the
    state, a fixed array, or None for the state itself.
    """
    if source is None:
        return state
    if not isinstance(source, KEYS):
        return source(state) if callable(source) else source
    has_key = isinstance(state, Mapping) and source in state
    if has_key or not isinstance(state, Mapping):
        with suppress(LookupError, TypeError, ValueError):
            return state[source]
    if isinstance(source, str) and not isinstance(state, Mapping):
        # An AttributeError from inside one of the user's properties is a bug, so is not hidden.
        with nullcontext() if hasattr(type(state), source) else suppress(AttributeError):
            return attrgetter(source)(state)
    keys = [one for one in items_of(state) if not str(one).startswith("_")]
    raise OptionError(
        f"the state has no {describe_value(source)} for a layer to show",
        f"choose from {', '.join(map(describe_value, keys[:8]))}"
        if keys
        else "give the layer an array, or a function of the state",
    )


def memory_of(part: Any) -> Any:
    """Return a numpy array over the host memory of an array, table or tensor, or else `()`."""
    if isinstance(part, np.ndarray):
        return part
    with suppress(OptionError):
        return array_of(part) if parts.is_array(part) and not is_on_device(part) else ()
    return ()


def cells_of(thing: Any) -> Any:
    """Return the numpy array of a GridKit grid, DataArray, table or tensor, or else `()`."""
    return memory_of(getattr(thing, "data", None) if has_layout(thing) else thing)


def is_same_view(one: Any, other: Any) -> bool:
    """Return whether two numpy arrays have the same cells of memory, in the same order."""
    if (one.shape, one.dtype, one.ctypes.data) != (other.shape, other.dtype, other.ctypes.data):
        return False
    sides = zip(one.shape, one.strides, other.strides, strict=True)
    return all(length == 1 or ours == theirs for length, ours, theirs in sides)
