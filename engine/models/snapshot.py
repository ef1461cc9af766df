"""A saved moment of a model, which can be put back into the user's own objects.

A step function often reaches its state through aliases: a global, a numpy view, `self`. If we gave
it a fresh copy, those would still point at the old objects. So a snapshot does not copy the user's
objects. It saves what is *in* each of them, and restoring writes that back, which every alias sees.

Objects that the step function made after generation 0 have no such aliases, and the user may have
kept them as results. Those are deep-copied, on saving and again on restoring.

    model ──► .grid ──► array          own objects: their contents are saved, and written back
          └─► .agents ─► list ─┬► agent
                               └► agent born in step 3       copied
"""

import copy
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from lifescope.engine.models import parts
from lifescope.engine.models.shared_memory import shared_owners


@dataclass(eq=False)
class SavedState:
    """A Python model's snapshot: the saved contents of each array and container in its state."""

    values: Any
    """A model's state as it was when the snapshot was taken. `restore` returns a copy of it.

    This saved value holds references to the user's own arrays and containers, whose contents are
    saved separately, and deep copies of everything else.
    """
    arrays: list[tuple[Any, Any]]
    """A pair (array, copy of its values) for each of a model's arrays that a snapshot saved.

    Restoring the snapshot writes each copy back into its array.
    """
    containers: list[tuple[Any, Any]]
    """A pair (container, copy of its contents) for each dict, list or object in a snapshot.

    Restoring the snapshot puts the copied contents back into the model's own container.
    """
    shared: list[Any]
    """The objects in a model's state that a snapshot neither copies nor restores."""
    nbytes: int
    _released: set[int] = field(default_factory=set)
    """The ids of arrays that a model has stopped using since this snapshot saved their values.

    `restore` does not overwrite those arrays.
    """

    @classmethod
    def take(
        cls,
        values: Any,
        instances: Collection[Any] = (),
        left_alone: Collection[Any] = (),
        first: "SavedState | None" = None,
    ) -> "SavedState":
        """Take a snapshot of a model's state, `values`, including every object nested in it.

        Restoring the snapshot will write the saved contents back into each object that was also in
        the earlier snapshot `first`, and will replace newer objects with copies. With no `first`,
        every object is written back into. The objects in `instances` always are, even if their
        class has its own way to be copied. Objects in `left_alone` are not saved.

        Raises whatever `copy.deepcopy` raises.
        """
        attributes = [value for one in instances for value in parts.attributes_of(one).values()]
        found = list(parts.parts_of([values, *instances, *attributes], left_alone))
        own = first._own_ids() if first else set(map(id, found))
        arrays = _arrays_to_keep(list(filter(parts.is_array, found)), own)
        forced = set(map(id, instances))
        containers = [
            one
            for one in found
            if id(one) in forced or (id(one) in own and parts.is_container(one))
        ]
        # A set or a dict is restored last, since the hashes of its items may follow their contents.
        containers.sort(key=lambda one: isinstance(one, set | dict))
        shared = [*left_alone, *filter(parts.is_never_copied, found)]

        saved_arrays = [(array, copy.deepcopy(array)) for array in arrays]
        memo = {id(one): one for one in (*arrays, *containers, *shared)}
        not_copied = set(memo)
        saved_containers = [
            (one, copy.deepcopy(parts.contents_of(one), memo)) for one in containers
        ]
        saved_values = copy.deepcopy(values, memo)
        held = [one for key, one in memo.items() if key not in not_copied]
        held += [saved for _, saved in saved_arrays]
        held += [array for array in arrays if id(parts.memory_owner(array)) not in own]
        return cls(saved_values, saved_arrays, saved_containers, shared, sum(map(_bytes_of, held)))

    def describe(self) -> dict[str, Any]:
        """Return the constructor arguments that rebuild this snapshot of a model, for a pickle."""
        names = "values", "arrays", "containers", "shared", "nbytes"
        return {name: getattr(self, name) for name in names}

    def _own_ids(self) -> set[int]:
        owners = (parts.memory_owner(array) for array, _ in self.arrays)
        return {id(one) for one, _ in (*self.arrays, *self.containers)} | set(map(id, owners))

    def restore(self) -> Any:
        """Put a model's arrays and containers back as they were when this snapshot was taken.

        Return the model's state at that time, as a fresh copy of the `values` passed to `take`.
        """
        memo = {id(one): one for one in (*self.shared, *(one for one, _ in self.containers))}
        for array, saved in self.arrays:
            is_filled = id(array) not in self._released and parts.fill(array, saved)
            memo[id(array)] = array if is_filled else copy.deepcopy(saved)
        for container, contents in self.containers:
            parts.set_contents(container, *copy.deepcopy(contents, memo))
        return copy.deepcopy(self.values, memo)

    def release_unused_arrays(self, in_use: Iterable[Any]) -> None:
        """Make this snapshot leave alone the arrays that a model no longer uses.

        Restoring a snapshot normally writes the saved values back into the original arrays. But if
        a step has replaced an array with a new one, and left its values unchanged, the user may put
        the old array to another use. So restoring gives the model a copy instead.
        """
        used = {id(parts.memory_owner(one)) for one in parts.parts_of(in_use, self.shared)}
        self._released |= {
            id(array)
            for array, saved in self.arrays
            if id(parts.memory_owner(array)) not in used
            and parts.checksum(array) == parts.checksum(saved)
        }


@contextmanager
def undone(state: Any) -> Iterator[None]:
    """Put a state's arrays and containers back as they were, on leaving the `with` block."""
    snapshot = SavedState.take(state)
    try:
        yield
    finally:
        snapshot.restore()


def _arrays_to_keep(arrays: list[Any], own: set[int]) -> list[Any]:
    """Return the arrays that restoring a snapshot must overwrite, and not replace with copies.

    An array qualifies if the model started with it (its id is in `own`), if it is a view of such an
    array, or if it shares memory with another of `arrays`.
    """
    shared = shared_owners(arrays)
    owners = ((array, id(parts.memory_owner(array))) for array in arrays)
    return [array for array, owner in owners if id(array) in own or owner in own or owner in shared]


def _bytes_of(part: Any) -> int:
    """Estimate one object's memory. A tensor keeps its numbers where `getsizeof` does not look."""
    nbytes = getattr(part, "nbytes", 0)
    return max(sys.getsizeof(part), nbytes if isinstance(nbytes, int) else 0)
