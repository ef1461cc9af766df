"""Copies of a state, which may be any object.

A step function that works in place often reaches its arrays by a name of its own, such as a global,
or through views of them. So a copy is put back *into* the user's own arrays, as long as the state
still has those: it knows which of its arrays came from which of theirs.
"""

import copy
import gc
import sys
import weakref
from collections.abc import Iterator, Sequence
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from lifescope.engine.simulation.field import is_grid

Home = weakref.ref[Any]
"""One of the user's own arrays, tables or tensors."""


class Copy:
    def __init__(self, state: Any, homes: Sequence[Home] | None = None) -> None:
        """By default, all the state's arrays count as the user's own."""
        memo = _shared(state)
        self._state = copy.deepcopy(state, memo)
        originals = memo.pop(id(memo), [])
        if homes is None:
            homes = [weakref.ref(one) for one in originals if _is_array(one)]
        self.homes = homes
        self._arrays = [(home, memo[id(home())]) for home in homes if id(home()) in memo]
        self.nbytes = sum(map(_bytes_of, memo.values()))

    def is_equal_to(self, array: np.ndarray) -> bool:
        return np.array_equal(self._state, array)

    def into(self, present: Any, is_own: bool) -> Any:
        """A state made of those of the user's arrays that `present` has, and of new ones.

        `is_own` says that `present` is the user's object too, and is to be filled if it can be.
        """
        memo = _shared(self._state)
        in_use = set(map(id, _parts_of(present))) if self._arrays else set()
        for home, saved in self._arrays:
            if id(array := home()) in in_use and _fill(array, saved):
                memo[id(saved)] = array
        if not (is_own and type(present) is type(self._state) and _is_plain(present)):
            return copy.deepcopy(self._state, memo)
        # Whatever inside refers to the whole is to refer to `present`.
        memo[id(self._state)] = present
        if isinstance(present, list):
            present[:] = copy.deepcopy(list(self._state), memo)
        elif isinstance(present, dict):
            contents = copy.deepcopy(dict(self._state), memo)
            present.clear()
            present.update(contents)
        else:
            attributes = copy.deepcopy(_attributes_of(self._state), memo)
            for name in _attributes_of(present):
                object.__delattr__(present, name)
            for name, value in attributes.items():
                object.__setattr__(present, name, value)
        return present


def _parts_of(state: Any) -> Iterator[Any]:
    """Itself, and every object that it holds."""
    seen, waiting = set(), [state]
    while waiting:
        part = waiting.pop()
        if id(part) not in seen and not isinstance(part, type | ModuleType | FunctionType):
            seen.add(id(part))
            yield part
            waiting += gc.get_referents(part)


def _shared(state: Any) -> dict[int, Any]:
    """By id, the geometry of any GridKit grids within, which cannot be copied and never changes."""
    grids = filter(is_grid, _parts_of(state)) if "gridkit" in sys.modules else ()
    return {id(one): one for grid in grids for one in vars(grid).values() if not _is_array(one)}


def _is_array(part: Any) -> bool:
    return isinstance(part, np.ndarray) or any(hasattr(type(part), n) for n in ("iloc", "detach"))


def _fill(array: Any, saved: Any) -> bool:
    """Says whether it could hold the saved values."""
    if array.shape != saved.shape:
        return False
    if hasattr(array, "iloc"):
        if not np.array_equal(np.ravel(array.dtypes), np.ravel(saved.dtypes)):
            return False
        array.iloc[:] = saved
    elif array.dtype != saved.dtype:
        return False
    elif hasattr(array, "detach"):
        array.detach()[...] = saved.detach()
    elif array.flags.writeable and not array.dtype.hasobject:
        array[...] = saved
    else:
        return False
    return True


def _is_plain(state: Any) -> bool:
    """Whether its items or its attributes are all there is to it."""
    kind: Any = type(state)
    is_instance = kind.__new__ is object.__new__ and not hasattr(kind, "__deepcopy__")
    return is_instance or kind in (dict, list, SimpleNamespace)


def _attributes_of(state: Any) -> dict[str, Any]:
    held: Any = object.__getstate__(state)
    in_dict, in_slots = held if isinstance(held, tuple) else (held, None)
    return {**(in_dict or {}), **(in_slots or {})}


def _bytes_of(part: Any) -> int:
    """Tensors keep their numbers where `getsizeof` does not look."""
    nbytes = getattr(part, "nbytes", 0)
    return max(sys.getsizeof(part), nbytes if isinstance(nbytes, int) else 0)
