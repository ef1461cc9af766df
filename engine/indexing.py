"""Works out which cells `world[rows, columns]` and `world[rect]` refer to."""

import operator
from typing import Any

from lifescope.engine.grid.bits import States
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.topology import Topology
from lifescope.engine.system.errors import IndexingError, describe_value
from lifescope.engine.system.numbers import whole_number

_WHOLE_SLICES = slice(None), slice(None, None, 1), slice(None, None, -1)


def locate(key: Any, topology: Topology, extent: Rect | None) -> tuple[Rect, Any]:
    """Return the rectangle that `world[key]` reads, and an index into an array of its cells.

    An axis of finite length is indexed as in numpy, and an endless one by cell coordinate.
    """
    if isinstance(key, Rect):
        return parse_region(key, topology), ...
    if key is None and extent is None:
        # This is `world[world.bounds]` on an empty plane.
        return Rect(0, 0, 0, 0), ...
    keys = key if isinstance(key, tuple) else (key,)
    extent = extent or topology.span(Rect(0, 0, 0, 0))
    plain = all(_is_plain(one) for one in keys)
    if not plain and topology.rect:
        return extent, key
    if not plain or len(keys) > 2:
        raise IndexingError(
            "index this world by a Rect, or by two whole numbers or slices, as in world[-5:5, 0:9]"
        )
    rows, columns = (*keys, slice(None), slice(None))[:2]
    y, height, rows = _locate_on_axis(rows, extent.y, extent.height, finite=bool(topology.height))
    x, width, columns = _locate_on_axis(
        columns, extent.x, extent.width, finite=bool(topology.width)
    )
    return Rect(x, y, width, height), (rows, columns)


def needs_extent(key: Any, topology: Topology) -> bool:
    """Return whether `world[key]` depends on the pattern's bounds.

    For example, `world[:5]` does on an infinite grid.
    """
    if isinstance(key, Rect) or key is None:
        return key is None
    keys = key if isinstance(key, tuple) else (key,)
    rows, columns = (*keys, slice(None), slice(None))[:2]
    return any(
        not side and isinstance(one, slice) and (one.start is None or one.stop is None)
        for one, side in ((rows, topology.height), (columns, topology.width))
    )


def parse_region(given: Any, topology: Topology) -> Rect:
    """Return the user's (x, y, width, height) as a `Rect`, which must lie within the grid."""
    if not isinstance(given, tuple | list) or len(given) != 4:
        raise IndexingError(f"a region must be (x, y, width, height), not {describe_value(given)}")
    rect = Rect(
        whole_number(given[0], "a region's x"),
        whole_number(given[1], "a region's y"),
        whole_number(given[2], "a region's width", least=0),
        whole_number(given[3], "a region's height", least=0),
    )
    if rect.width and rect.height and not topology.holds(rect):
        raise IndexingError(
            f"the region {describe_value(tuple(rect))} reaches outside the grid",
            f"keep within {describe_value(tuple(topology.span(rect)))}",
        )
    return rect


def picked(states: States, key: Any) -> Any:
    """Return `states[key]`, raising `IndexingError` in place of numpy's errors."""
    try:
        return states[key]
    except (IndexError, OverflowError, TypeError, ValueError) as error:
        raise IndexingError(f"cannot index the board by {describe_value(key)}: {error}") from None


def picks_all(key: Any) -> bool:
    """Return whether `array[key]` is certain to be the whole array.

    `key` must come from `locate`, which turns `world[...]` into a rectangle and an index into the
    array of that rectangle's cells.
    """
    keys = key if isinstance(key, tuple) else (key,)
    # `locate` cuts an axis that has a single index down to that cell.
    are_whole = (
        type(one) is int or (isinstance(one, slice) and _is_plain(one) and one in _WHOLE_SLICES)
        for one in keys
    )
    return key is ... or (len(keys) == 2 and all(are_whole))


def _is_plain(key: Any) -> bool:
    """Return whether a key is an integer or a slice of integers, and not a fancy index."""
    if isinstance(key, slice):
        return all(end is None or _is_whole(end) for end in (key.start, key.stop, key.step))
    return _is_whole(key)


def _is_whole(key: Any) -> bool:
    try:
        operator.index(key)
    except TypeError:
        return False
    return not isinstance(key, bool) and not getattr(key, "ndim", 0)


def _locate_on_axis(
    key: Any, start: int, length: int, finite: bool
) -> tuple[int, int, int | slice]:
    """Resolve an integer or Python slice along one axis of a world.

    Return the lowest coordinate that it covers, the number of cells from there to the highest, and
    the index that picks the same cells from an array of just that stretch.
    """
    everything = range(start, start + length)
    if not isinstance(key, slice):
        if finite and not -length <= key < length:
            raise IndexingError(f"index {describe_value(key)} is outside a side of {length} cells")
        return everything[key] if finite else operator.index(key), 1, 0
    if key.step == 0:
        raise IndexingError("a slice's step cannot be 0")
    chosen = everything[key] if finite else everything[:: key.step]
    if not finite:
        first = chosen.start if key.start is None else key.start
        chosen = range(first, chosen.stop if key.stop is None else key.stop, chosen.step)
    if not chosen:
        return start, 0, slice(None)
    return (
        min(chosen[0], chosen[-1]),
        abs(chosen[-1] - chosen[0]) + 1,
        slice(None, None, chosen.step),
    )
