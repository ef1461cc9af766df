"""Tracks the aliases of a model's state: names by which the step function reaches it directly.

Functions that were written for an animation often take no state, or ignore it, like these:

    def update():                   def update():                   def step(self):
        global U, V                     Z[1:-1, 1:-1] = ...             self.a = life(self.a)
        U, V = react(U, V)              return Z[1:-1, 1:-1]

`U`, `V`, `Z` and `self` have to be restored with the state, or the model would run on after a
reset. So does any other object or dict through which the function reaches the state, as `model` in
`lambda: model.step()`. Other variables, such as a counter or a list of results, are left alone.

There are two kinds of alias:

    variable   a global or nonlocal of the step function, such as `U`
    holder     an object or dict outside the state that has part of the state in it, such as `self`

They are used in three ways. A snapshot saves them with the state. When the user sets a new state,
they are pointed at it. When a step returns nothing but assigns to an alias, the state follows it.
"""

from typing import Any

import numpy as np

from lifescope.engine.models import parts
from lifescope.engine.models.snapshot import SavedState
from lifescope.engine.system import variables
from lifescope.engine.system.variables import Variable

_SMALL_CELLS = 1 << 20
"""The size limit, in cells, for saving an array whose memory overlaps a model's state.

Snapshots of the model include such an array up to this size. A larger one is taken for input data
that the state was sliced from, and is left out. The limit rises to four times the size of the
state's largest array, if that is more.
"""
_MOST_GHOST_CELLS = 8
"""The widest border, in cells, that is recognised as padding round a simulation's state array.

A `step` function may keep a global `Z` with such a border, and return `Z[1:-1, 1:-1]` as the state.
"""


Binding = Variable | tuple[int, Any]
"""A name that may refer to part of a model's state.

It is either a `Variable` (a global or nonlocal of the model's `step` function), or a pair (index,
name). The index picks a dict or object from `StateAliases._holders`, and the name is one of its
keys or attributes.
"""


class StateAliases:
    """The variables, objects and dicts through which a model's `step` function reaches the state.

    Examples are a global array or a method's `self`. The function's state argument is not included.
    """

    def __init__(self, step: Any, state: Any, ignores_argument: bool) -> None:
        in_state = list(parts.parts_of([state]))
        arrays = [one for one in in_state if isinstance(one, np.ndarray)]
        ids = set(map(id, in_state))
        # A far larger array is input data, even if the state began as a slice of it.
        most_cells = max([_SMALL_CELLS, *(4 * array.size for array in arrays)])
        self._ignores_argument = ignores_argument
        """Whether the model's `step` function is not given the state, or never reads it."""

        def is_in_state(value: Any) -> bool:
            if not isinstance(value, np.ndarray) or id(value) in ids:
                return id(value) in ids
            return value.size <= most_cells and any(parts.overlap(value, one) for one in arrays)

        def is_alias(value: Any) -> bool:
            # A function that ignores its argument may have been given a copy of its own array.
            is_original = self._ignores_argument and any(_is_cut_from(one, value) for one in arrays)
            return is_original or is_in_state(value)

        used, arguments = variables.variables_of(step), variables.bound_arguments(step)
        self._variables = [one for one in used if is_alias(one.value)]
        others = [
            one
            for one in used
            if parts.is_array(one.value)
            and _cells_in(one.value) <= most_cells
            and not is_in_state(one.value)
        ]
        if any(one.is_assigned for one in self._variables):
            # Such a function may swap the state with a spare array, as in `Z, new = new, Z`.
            self._variables += [o for o in others if o.is_assigned and o not in self._variables]
        self._last_held = {one: one.value for one in self._variables}
        """The expected value of each global or nonlocal that refers to a model's state.

        An example is `Z` in a step function that says `global Z`. The expected value is the
        variable's first, or the last that lifescope assigned to it. Any other value means that the
        user's code has reassigned the variable.
        """
        self.outside = others
        """The step function's globals and nonlocals that hold arrays outside the model's state."""
        self._arguments = list(filter(is_alias, arguments))

        self._owner = variables.owner_of(step)
        self._holders = [
            value
            for value in (self._owner, *(one.value for one in used), *arguments)
            if value is not None
            and id(value) not in ids
            and (value is self._owner or any(map(is_in_state, _named_in(value).values())))
        ]
        """The objects and dicts that contain a model's state, and that its `step` function uses.

        An example is `model` in `lambda: model.step()`, if the state is `model.cells`. Containing a
        part of the state is enough, but objects within the state are left out. If `step` is a
        method, its `self` counts too.
        """
        self._uncopied: list[Any] = []
        """The uncopyable values, such as open files, in objects that contain the model's state.

        Snapshots leave them as they are.
        """
        self._last_seen = self._bindings()
        self._first_checksums: frozenset[int] | None = None
        self._works_in_place = False
        """Whether the step function changed the model's state in place on its first step."""

    def roots(self, state: Any) -> tuple[Any, ...]:
        """Return all that a snapshot of a simulation must save, starting with its state.

        The rest is the globals, nonlocals and objects through which `step` reaches that state.
        """
        values = tuple((one.name, one.value) for one in self._variables)
        return state, values, self._owner, *self._holders, *self._arguments

    @property
    def variable_with_state(self) -> str | None:
        """The name of a global or nonlocal in which the step function keeps its state, or None."""
        needed = (one for one in self._variables if one.is_assigned or self._ignores_argument)
        return next((one.name for one in needed), None)

    # Going back.

    def first_snapshot(self, state: Any) -> SavedState:
        """Take the snapshot of a model's generation 0.

        The snapshot includes objects that refer to the state, such as the `self` of a `step`
        method. Any uncopyable value in those, such as an open file, is left out of this and all
        later snapshots.
        """
        try:
            return self.snapshot(state)
        except MemoryError:
            raise
        except Exception:  # Locks, open files and the like raise many kinds.
            if not self._holders:
                raise
        held = (value for holder in self._holders for value in _named_in(holder).values())
        self._uncopied = [one for one in held if one is not state and not _can_be_copied(one)]
        return self.snapshot(state)

    def snapshot(self, state: Any, first: SavedState | None = None) -> SavedState:
        instances = [] if self._owner is None else [self._owner]
        return SavedState.take(self.roots(state), instances, self._uncopied, first)

    def restore(self, snapshot: SavedState) -> Any:
        """Rewind a simulation to a snapshot, and return the restored state.

        The globals and nonlocals through which its `step` function reaches the state are reset too.
        """
        state, saved, *_ = snapshot.restore()
        values = dict(saved)
        for variable in self._variables:
            # A variable that the user has since assigned another value to is left alone.
            if variable.is_assigned or variable.value is self._last_held[variable]:
                self._assign(variable, values.get(variable.name, variable.value))
        self._last_seen = self._bindings()
        return state

    def _assign(self, variable: Variable, value: Any) -> None:
        variable.value = self._last_held[variable] = value

    # Keeping the state and the variables the same.

    def replace(self, old_state: Any, new_state: Any) -> None:
        """Point the variables and attributes that held a model's old state at its new one.

        This is for when the user assigns to `Simulation.state`.
        """
        old_items, new_items = _items_of(old_state), _items_of(new_state)
        replacing = {id(old_items[key]): new_items[key] for key in old_items.keys() & new_items}
        replacing[id(old_state)] = new_state
        for binding, value in self._bindings().items():
            if id(value) not in replacing or parts.is_constant(value):
                continue
            if isinstance(binding, Variable):
                if binding.is_assigned or self._ignores_argument:
                    self._assign(binding, replacing[id(value)])
            elif isinstance(holder := self._holders[binding[0]], dict):
                holder[binding[1]] = replacing[id(value)]
            else:
                setattr(holder, binding[1], replacing[id(value)])
        self._last_seen = self._bindings()

    def before_first_step(self, state: Any) -> None:
        """Checksum a model's state, so that `state_after_step` can see a change made in place."""
        self._first_checksums = parts.checksums([state]) if self._last_seen else None

    def state_after_step(self, state: Any, returned: Any) -> Any:
        """Return a model's new state, which is whatever its `step` function returned.

        If `step` returned None, return the old state, updated with what `step` assigned to any
        global, nonlocal or attribute that used to hold part of the state.
        """
        before, self._last_seen = self._last_seen, self._bindings()
        first_checksums, self._first_checksums = self._first_checksums, None
        if returned is not None:
            return returned
        if first_checksums is not None:
            is_kept = any(old is state is self._last_seen.get(name) for name, old in before.items())
            can_reach_state = is_kept or not self._ignores_argument
            self._works_in_place = can_reach_state and parts.checksums([state]) != first_checksums
        # A step that works in place may also assign `self.previous = state.copy()`, which is
        # not the next state. Only a variable that holds the whole state is followed then.
        rebound = {
            id(old): new
            for name, old in before.items()
            if (new := self._last_seen.get(name, old)) is not old
            and not parts.is_constant(old)
            and (not self._works_in_place or (isinstance(name, Variable) and old is state))
        }
        if not rebound:
            return state
        if id(state) in rebound:
            return rebound[id(state)]
        if isinstance(state, tuple):
            make = getattr(state, "_make", tuple)  # A named tuple has its own way to be made.
            return make(rebound.get(id(item), item) for item in state)
        for key, item in _items_of(state).items():
            state[key] = rebound.get(id(item), item)
        return state

    def _bindings(self) -> dict[Binding, Any]:
        """Return the value of each variable, key or attribute that may hold a model's state."""
        bindings: dict[Binding, Any] = {one: one.value for one in self._variables}
        for number, holder in enumerate(self._holders):
            bindings |= {(number, name): value for name, value in _named_in(holder).items()}
        return bindings


def _named_in(holder: Any) -> dict[Any, Any]:
    """Return an object's attributes as a dict, or `holder` itself if it is already a dict.

    The result is empty for a function, a module, or an object for which `is_never_copied` is true.
    """
    if isinstance(holder, dict):
        return holder
    is_model = not (parts.is_constant(holder) or parts.is_never_copied(holder))
    return parts.attributes_of(holder) if is_model else {}


def _items_of(state: Any) -> dict[Any, Any]:
    """Return a tuple, list or plain dict as a dict by index or key. Anything else gives {}."""
    if isinstance(state, tuple | list):
        return dict(enumerate(state))
    return dict(state) if type(state) is dict else {}


def _is_cut_from(array: np.ndarray, other: Any) -> bool:
    """Return whether `array` equals `other`, or `other` minus a border of up to 8 cells."""
    if not (isinstance(other, np.ndarray) and other.ndim == array.ndim):
        return False
    margins = [(outer - inner) // 2 for inner, outer in zip(array.shape, other.shape, strict=True)]
    middle = tuple(slice(at, at + side) for at, side in zip(margins, array.shape, strict=True))
    fits = all(0 <= margin <= _MOST_GHOST_CELLS for margin in margins)
    return fits and parts.checksum(array) == parts.checksum(other[middle])


def _cells_in(value: Any) -> int:
    return value.size if isinstance(value, np.ndarray) else 0


def _can_be_copied(value: Any) -> bool:
    try:
        SavedState.take(value)
    except Exception:
        return False
    return True
