"""Looks inside a model's state, which may be any Python object.

Each object in a state is one of three kinds:

    array       a numpy array, a pandas table, a tensor or an array on a GPU
    container   a dict, list, set, ordinary instance or random generator, whose contents can be
                read with `contents_of` and put back with `set_contents`
    opaque      anything else. Only `copy.deepcopy` knows how to copy it, but the arrays and
                random generators inside it are still found
"""

import gc
import random
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from enum import Enum
from functools import cache
from numbers import Number
from types import FunctionType, ModuleType, NoneType, SimpleNamespace
from typing import Any, cast

import numpy as np

from lifescope.engine.models.device_cells import is_mutable, is_on_device, summary_of
from lifescope.engine.models.field import array_of
from lifescope.engine.system.errors import LifescopeError

_CONSTANTS = Number, str, bytes, NoneType, np.generic, Enum, type, ModuleType, FunctionType
_COLLECTIONS = dict, list, set, deque
_RANDOM_GENERATORS = random.Random, np.random.BitGenerator, np.random.RandomState
_COPY_HOOKS = "__reduce__", "__reduce_ex__", "__getstate__", "__setstate__", "__deepcopy__"
# A copy of a figure would open a window, and the geometry of a GridKit grid cannot be copied.
_TYPES_NOT_COPIED = "matplotlib.", "mpl_toolkits.", "builtins.PyO3", "pyproj."
# A deep copy of one of Mesa's grids has cells that are cut off from its property layers.
_MODULES_RESTORED_IN_PLACE = "mesa.discrete_space."
_CELLS_AT_ONCE = 1 << 20


def _by_type(test: Callable[[type], bool]) -> Callable[[type], bool]:
    """Cache a function that tests a type, since a model may hold many objects of one type."""
    return cast(Callable[[type], bool], cache(test))


_is_constant_type = _by_type(lambda kind: issubclass(kind, _CONSTANTS))
_is_value_type = _by_type(lambda kind: issubclass(kind, Number | str | Enum | np.bool_))


def parts_of(roots: Iterable[Any], left_alone: Iterable[Any] = ()) -> Iterator[Any]:
    """Yield each object in `roots`, and every object nested inside them, once each.

    Constants, such as numbers, strings and functions, are skipped. The objects in `left_alone` are
    neither yielded nor looked into.
    """
    seen = set(map(id, left_alone))
    waiting = list(roots)
    inside_opaque: list[Any] = []
    while waiting or inside_opaque:
        is_visible = bool(waiting)
        part = waiting.pop() if is_visible else inside_opaque.pop()
        if id(part) in seen or _is_constant_type(type(part)):
            continue
        seen.add(id(part))
        is_leaf = is_array(part) or is_never_copied(part) or isinstance(part, _RANDOM_GENERATORS)
        if is_visible or is_leaf:
            yield part
        if is_leaf:
            continue
        if is_visible and _has_children(part):
            children = _children_of(part)
            # Most long lists hold numbers alone, which their few types tell quickly.
            if not all(map(_is_constant_type, set(map(type, children)))):
                waiting += children
        else:
            inside_opaque += gc.get_referents(part)


def is_constant(part: Any) -> bool:
    """Return whether this is a number, text, function or the like, which a model cannot change."""
    return _is_constant_type(type(part))


def is_random_generator(part: Any) -> bool:
    """Return whether this is an object that holds the state of a stream of random numbers."""
    return isinstance(part, _RANDOM_GENERATORS)


def _has_children(part: Any) -> bool:
    return isinstance(part, tuple | frozenset) or is_container(part)


def _children_of(part: Any) -> list[Any]:
    items: Iterable[Any] = part.flat if isinstance(part, np.ndarray) else ()
    if isinstance(part, (*_COLLECTIONS, tuple, frozenset)):
        items = [*part, *part.values()] if isinstance(part, dict) else part
    return [*items, *attributes_of(part).values()]


def is_never_copied(part: Any) -> bool:
    """Return whether a model's snapshots must not copy this object, as with a plot's figure."""
    return f"{type(part).__module__}.{type(part).__name__}".startswith(_TYPES_NOT_COPIED)


# Arrays.


def is_array(part: Any) -> bool:
    """Return whether this is a numpy array of plain values, a table, a tensor or a GPU's array."""
    if isinstance(part, np.ndarray):
        return not part.dtype.hasobject
    is_tensor = hasattr(type(part), "detach") and hasattr(part, "dtype")
    return is_tensor or hasattr(type(part), "iloc") or is_on_device(part)


def fill(array: Any, saved: Any) -> bool:
    """Overwrite an array with saved values, and return whether that succeeded.

    On failure, as when the shapes or dtypes differ, the array is left unchanged.
    """
    if array.shape != saved.shape:
        return False
    if hasattr(array, "iloc"):
        has_same_labels = all(a.equals(b) for a, b in zip(array.axes, saved.axes, strict=True))
        if not (has_same_labels and np.array_equal(np.ravel(array.dtypes), np.ravel(saved.dtypes))):
            return False
        array.iloc[:] = saved
    elif array.dtype != saved.dtype:
        return False
    elif hasattr(array, "detach"):
        array.detach()[...] = saved.detach()
    elif is_mutable(array) if is_on_device(array) else array.flags.writeable:
        array[...] = saved
    else:
        # The checksum of an array on a GPU is too weak to prove that two arrays are equal.
        return not is_on_device(array) and checksum(array) == checksum(saved)
    return True


def memory_owner(array: Any) -> Any:
    """Return the array of which this one is a view, or else the array itself."""
    while isinstance(array, np.ndarray) and isinstance(array.base, np.ndarray):
        array = array.base
    return array


def overlap(one: Any, other: Any) -> bool:
    """Return whether two objects are the same one, or are numpy arrays that share memory."""
    if isinstance(one, np.ndarray) and isinstance(other, np.ndarray):
        return np.shares_memory(one, other)
    return one is other


def share_mutable_state(state: Any, other: Any) -> bool:
    """Return whether two models' states are tied, so that stepping one may change the other.

    They are if they are the same mutable object, or if every array in one shares memory with an
    array in the other.
    """
    if state is other and is_container(state):
        return True
    ours, theirs = (list(filter(is_array, parts_of([one]))) for one in (state, other))
    return any(
        inner and all(any(overlap(array, one) for one in outer) for array in inner)
        for inner, outer in ((ours, theirs), (theirs, ours))
    )


# Containers.


def is_container(part: Any) -> bool:
    """Return whether a snapshot can save an object's contents and restore them in place.

    That is so for a dict, a list, a set, an ordinary instance or a random generator.
    """
    if isinstance(part, np.ndarray):
        return bool(part.dtype.hasobject)
    if isinstance(part, (*_COLLECTIONS, *_RANDOM_GENERATORS, SimpleNamespace)):
        return True
    has_attributes = hasattr(part, "__dict__") or hasattr(type(part), "__slots__")
    return has_attributes and _is_copied_by_attributes(type(part)) and not is_never_copied(part)


@_by_type
def _is_copied_by_attributes(kind: type) -> bool:
    is_in_place = any(
        base.__module__.startswith(_MODULES_RESTORED_IN_PLACE) for base in kind.__mro__
    )
    hooks = "__new__", *(() if is_in_place else _COPY_HOOKS)
    return all(getattr(kind, name, None) is getattr(object, name, None) for name in hooks)


def attributes_of(part: Any) -> dict[str, Any]:
    """Return an instance's own attributes, whether they are in its `__dict__` or in slots."""
    try:
        held: Any = object.__getstate__(part)
    except TypeError:  # Python refuses for some built-in types, which have no attributes.
        return {}
    in_dict, in_slots = held if isinstance(held, tuple) else (held, None)
    return {**(in_dict or {}), **(in_slots or {})}


def contents_of(container: Any) -> tuple[Any, dict[str, Any]]:
    """Return a container's items and its attributes, as two new collections of the same objects."""
    items: Any = None
    if isinstance(container, _RANDOM_GENERATORS):
        items = container.__getstate__()
    elif isinstance(container, np.ndarray):
        items = container.copy()
    elif isinstance(container, _COLLECTIONS):
        items = list(container.items() if isinstance(container, dict) else container)
    return items, attributes_of(container)


def set_contents(container: Any, items: Any, attributes: dict[str, Any]) -> None:
    """Refill a container in place with the items and attributes that `contents_of` saved."""
    if isinstance(container, _RANDOM_GENERATORS):
        container.__setstate__(items)  # type: ignore[union-attr]
    elif isinstance(container, np.ndarray):
        container[...] = items
    elif isinstance(container, _COLLECTIONS):
        container.clear()
        if isinstance(container, dict):
            container.update(dict(items))
        elif isinstance(container, set):
            container.update(items)
        else:
            container.extend(items)
    for name in attributes_of(container).keys() - attributes.keys():
        object.__delattr__(container, name)
    for name, value in attributes.items():
        object.__setattr__(container, name, value)


# Telling whether a state has changed.


def checksums(roots: Iterable[Any]) -> frozenset[int]:
    """Return a set with a checksum of the contents of each array or container within `roots`."""
    held = tuple(roots)
    return frozenset(map(checksum, parts_of([held])))


def checksum_in_order(state: Any) -> frozenset[int]:
    """Return a set of checksums, one for each array or container in a model's state.

    The set has one more, which changes if two of those objects swap places. That one ignores the
    order of a Python set's members, since a copy of the set may list them differently.
    """
    held: Any = (state,)
    by_id = {id(one): checksum(one) for one in parts_of([held])}
    of_parts, in_order, waiting = frozenset(by_id.values()), [], [held]
    while waiting:
        if id(part := waiting.pop()) in by_id:
            in_order.append(by_id.pop(id(part)))
            if by_id and _has_children(part) and not isinstance(part, set | frozenset):
                waiting += _children_of(part)
    return of_parts | {hash(tuple(in_order))}


def checksum(part: Any) -> int:
    """Return a checksum of an array, or of a container's top-level numbers and strings."""
    if isinstance(part, _RANDOM_GENERATORS) and not isinstance(part, random.SystemRandom):
        return hash(repr(part.__getstate__()))
    if not is_array(part):
        children = _children_of(part) if _has_children(part) else []
        kinds = {kind for kind in set(map(type, children)) if _is_value_type(kind)}
        # A NaN is left out, as its hash is its address.
        held = [one for one in children if type(one) in kinds and one == one]
        return hash(frozenset(held) if isinstance(part, set | frozenset) else tuple(held))
    if is_on_device(part):
        with suppress(Exception):  # Each library has its own errors, as for a sparse array.
            return zlib.crc32(b"".join(one.tobytes() for one in summary_of(part)))
        return 0
    total = 0
    with suppress(LifescopeError):  # A table of text has no numbers to compare.
        values = np.atleast_1d(part if isinstance(part, np.ndarray) else array_of(part))
        # A view with gaps is copied a band at a time, so that a large one takes little memory.
        for band in np.array_split(np.asarray(values), 1 + values.size // _CELLS_AT_ONCE):
            total = zlib.crc32(band.tobytes(), total)
    return total
