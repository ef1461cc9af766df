"""Finds the numpy arrays that share memory, so that their copies can share it too.

numpy copies and pickles each view as a separate array. A model whose state is a view of a padded
array would then stop seeing its own steps. Snapshots, pickles, sweeps and saved runs avoid that.
"""

import copy
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lifescope.engine.models import parts


def shared_owners(arrays: Iterable[Any]) -> dict[int, Any]:
    """Return, by id, each array whose memory is used by more than one of the given arrays."""
    owners = list(map(parts.memory_owner, arrays))
    users = Counter(map(id, owners))
    return {id(owner): owner for owner in owners if users[id(owner)] > 1}


def shared_buffers(arrays: Iterable[Any]) -> set[int]:
    """Return the ids of the contiguous numpy arrays whose memory several of `arrays` share.

    numpy can rebuild a view of such an array from a byte offset.
    """
    owners = shared_owners(arrays).items()
    return {key for key, owner in owners if type(owner) is np.ndarray and owner.flags.forc}


def offset_in(memory: np.ndarray, view: np.ndarray) -> int:
    """Return the byte offset of the numpy array `view` within its base array, `memory`."""
    return view.ctypes.data - memory.ctypes.data


def reduced_view(view: np.ndarray, memory: np.ndarray) -> tuple[Any, ...]:
    """Return a `__reduce__` value that pickles `view` as a view of its base array, `memory`."""
    return np.ndarray, (view.shape, view.dtype, memory, offset_in(memory, view), view.strides)


def with_views_kept(values: Any) -> Any:
    """Copy `values` for pickling, so that numpy arrays which share memory still do on loading."""
    found = list(parts.parts_of([values]))
    arrays = [one for one in found if type(one) is np.ndarray]
    memory = {key: owner.ravel("K") for key, owner in shared_owners(arrays).items()}
    memo = {id(one): one for one in (*arrays, *filter(parts.is_never_copied, found))}
    for array in arrays:
        flat = memory.get(id(parts.memory_owner(array)))
        if flat is not None and np.may_share_memory(array, flat):
            memo[id(array)] = _PickledView(array, flat)
    return copy.deepcopy(values, memo)


@dataclass
class _PickledView:
    """A numpy view that pickles as a view into its base array, and not as a separate copy."""

    view: np.ndarray
    memory: np.ndarray
    """The base array that a numpy view looks into, flattened."""

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced_view(self.view, self.memory)
