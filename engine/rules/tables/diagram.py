"""What a rule does, as a decision diagram.

It has a layer for each cell of the neighbourhood. Starting from node 0 of the first layer, that
cell's state picks a node of the next, and the last layer gives the new state. For a rule in which a
cell turns on if its western neighbour is on:

    layer 0, the centre            node 0          state 0 ─► node 0, state 1 ─► node 1
                              ┌──────┴──────┐
    layer 1, the west       node 0        node 1
                            [0, 1]        [1, 1]   the new state, for each state of the west

Nodes that do the same thing are merged, which keeps most rules to a few hundred.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.rules.lookup import Offset

Layer = NDArray[np.int32]
"""`[node, state]`"""
Kinds = Sequence[NDArray[Any]]
"""For each input, the kind of each state. Those of one kind are all alike to the rule."""

MOST_STATES = 256

C, N, E, S, W = (0, 0), (0, -1), (1, 0), (0, 1), (-1, 0)
NE, SE, SW, NW = (1, -1), (1, 1), (-1, 1), (-1, -1)

RINGS = {
    "Moore": (N, NE, E, SE, S, SW, W, NW),
    "vonNeumann": (N, E, S, W),
    "hexagonal": (N, E, SE, S, W, NW),
    "oneDimensional": (W, E),
}
"""Each neighbourhood's cells, in the order that tables list them."""


@dataclass(frozen=True, eq=False)
class Diagram:
    inputs: tuple[Offset, ...]
    """The centre, and each neighbour that makes a difference."""
    layers: tuple[Layer, ...]

    @classmethod
    def reduced(
        cls, inputs: Sequence[Offset], layers: Sequence[Layer], kinds: Kinds | None = None
    ) -> "Diagram":
        """From layers that may have equal nodes, or nodes that are never reached.

        With `kinds`, a layer has a column for each kind of state.
        """
        pruned: list[NDArray[Any]] = []
        reached = np.zeros(1, np.intp)
        for layer in layers[:-1]:
            reached, places = np.unique(layer[reached], return_inverse=True)
            pruned.append(places.reshape(-1, layer.shape[1]))
        pruned.append(layers[-1][reached])

        kept: list[tuple[Offset, Layer]] = []
        numbers: NDArray[Any] = np.arange(MOST_STATES)
        for depth, offset in reversed(list(enumerate(inputs))):
            rows = numbers[pruned[depth]]
            if offset != C and (rows == rows[:, :1]).all():
                numbers = rows[:, 0]
            else:
                nodes, numbers = distinct_rows(rows)
                kept.insert(0, (offset, nodes.take(kinds[depth], axis=1) if kinds else nodes))
        return cls(*map(tuple, zip(*kept, strict=True)))

    @classmethod
    def of_outcomes(
        cls,
        inputs: Sequence[Offset],
        outcomes: NDArray[np.uint8],
        kinds: Kinds | None = None,
    ) -> "Diagram":
        """From the new state in every case, with an axis for each input."""
        layers: list[Layer] = []
        numbers: NDArray[Any] = outcomes
        for axis in reversed(range(len(inputs))):
            nodes, numbers = distinct_rows(numbers.reshape(-1, outcomes.shape[axis]))
            layers.insert(0, nodes)
        return cls.reduced(inputs, layers, kinds)

    @property
    def states(self) -> int:
        return int(self.layers[0].shape[1])

    @property
    def size(self) -> int:
        """Its entries."""
        return sum(layer.size for layer in self.layers)

    def outcome(self, neighbourhood: dict[Offset, Any]) -> Any:
        """Given the state at each offset, or an array of states."""
        node: Any = 0
        for offset, layer in zip(self.inputs, self.layers, strict=True):
            node = layer[node, neighbourhood[offset]]
        return node

    def changes(self) -> "Diagram":
        """The XOR of the new state and the old one, with the centre first."""
        states = self.states
        centres = np.arange(states)
        nodes: NDArray[Any] = np.zeros(states, np.intp)
        # Each node here is a pair: a state of the centre, and a node of this diagram.
        layers = [centres[None]]
        for offset, layer in zip(self.inputs, self.layers, strict=True):
            if offset == C:
                nodes = layer[nodes, centres]
            else:
                pairs, places = np.unique(
                    layer[nodes] * np.int64(states) + centres[:, None], return_inverse=True
                )
                layers.append(places.reshape(-1, states))
                nodes, centres = np.divmod(pairs, states)
        layers[-1] = (nodes ^ centres)[layers[-1]]
        inputs = [C, *(offset for offset in self.inputs if offset != C)]
        return Diagram.reduced(inputs, [layer.astype(np.int32) for layer in layers])

    def with_centre_last(self, most_entries: int) -> "Diagram | None":
        """Of one that has it first. None if a layer would outgrow `most_entries` on the way."""
        # Each node here is a list: a node of this diagram for each state of the centre.
        lists: Layer = self.layers[0]
        layers: list[Layer] = []
        for layer in self.layers[1:]:
            if lists.size * self.states > most_entries:
                return None
            lists, places = distinct_rows(layer[lists].swapaxes(1, 2).reshape(-1, self.states))
            layers.append(places.reshape(-1, self.states))
        return Diagram.reduced([*self.inputs[1:], C], [*layers, lists])


def distinct_rows(rows: NDArray[Any]) -> tuple[Layer, Layer]:
    """The distinct rows, and each row's number among them."""
    as_one_value = np.ascontiguousarray(rows).view(f"V{rows[0].nbytes}").ravel()
    _, firsts, numbers = np.unique(as_one_value, return_index=True, return_inverse=True)
    return rows[firsts].astype(np.int32), numbers.astype(np.int32)
