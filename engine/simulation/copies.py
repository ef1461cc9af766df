"""Copies of a state, which may be any object.

A step function that works in place often reaches its arrays by a name of its own, such as a global,
and not through its argument. So a copy can be put back *into* the user's own objects: it knows
which of its arrays came from which of theirs.
"""

import copy
import gc
import sys
import weakref
from collections.abc import Sequence
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.simulation.field import is_grid

Home = weakref.ref[NDArray[Any]]
"""One of the user's own arrays."""


class Copy:
    def __init__(self, state: Any, homes: Sequence[Home] | None = None) -> None:
        """By default, all the state's arrays count as the user's own."""
        memo = _shared(state)
        self._state = copy.deepcopy(state, memo)
        originals = memo.pop(id(memo), [])
        if homes is None:
            homes = [weakref.ref(one) for one in originals if isinstance(one, np.ndarray)]
        self.homes = homes
        self._arrays = [(home, memo[id(home())]) for home in homes if id(home()) in memo]
        self.nbytes = sum(map(_bytes_of, memo.values()))

    def afresh(self) -> Any:
        """A state that shares nothing with any other."""
        return copy.deepcopy(self._state, _shared(self._state))

    def into(self, own: Any) -> Any:
        """A state made of `own` and the user's arrays, as far as they can hold it."""
        memo = _shared(self._state)
        for home, saved in self._arrays:
            array = home()
            if array is not None and _can_hold(array, saved):
                array[...] = saved
                memo[id(saved)] = array
        contents = _contents_of(own) if type(own) is type(self._state) else None
        if contents is None:
            return copy.deepcopy(self._state, memo)
        # Whatever inside refers to the whole is to refer to `own`.
        memo[id(self._state)] = own
        restored = copy.deepcopy(copy.copy(_contents_of(self._state)), memo)
        contents.clear()
        (contents.extend if isinstance(contents, list) else contents.update)(restored)
        return own


def _shared(state: Any) -> dict[int, Any]:
    """By id, the geometry of any GridKit grids within, which cannot be copied and never changes."""
    shared: dict[int, Any] = {}
    seen, parts = set(), [state] if "gridkit" in sys.modules else []
    while parts:
        part = parts.pop()
        if is_grid(part):
            shared |= {id(one): one for one in vars(part).values() if not hasattr(one, "dtype")}
        elif id(part) not in seen and not isinstance(part, type | ModuleType | FunctionType):
            seen.add(id(part))
            parts += gc.get_referents(part)
    return shared


def _can_hold(array: NDArray[Any], saved: NDArray[Any]) -> bool:
    is_alike = (array.shape, array.dtype) == (saved.shape, saved.dtype)
    return is_alike and array.flags.writeable and not array.dtype.hasobject


def _contents_of(state: Any) -> Any:
    """The list or dict that is all there is to it, if there is one."""
    kind: Any = type(state)
    if kind in (dict, list):
        return state
    is_plain = kind.__new__ is object.__new__ or kind is SimpleNamespace
    hides_more = hasattr(state, "__deepcopy__") or any(
        vars(base).get("__slots__") for base in kind.__mro__
    )
    return getattr(state, "__dict__", None) if is_plain and not hides_more else None


def _bytes_of(part: Any) -> int:
    """Tensors keep their numbers where `getsizeof` does not look."""
    nbytes = getattr(part, "nbytes", 0)
    return max(sys.getsizeof(part), nbytes if isinstance(nbytes, int) else 0)
