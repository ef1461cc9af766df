"""A rule as a decision diagram, and how a diagram becomes a circuit.

A diagram has a layer for each cell of the neighbourhood. Starting from node 0 of the first layer,
that cell's state picks a node of the next layer, and the last layer gives the new state. For a rule
in which a cell turns on, for good, if its western neighbour is on:

    layer 0, the centre            node 0          state 0 ─► node 0, state 1 ─► node 1
                              ┌──────┴──────┐
    layer 1, the west       node 0        node 1
                            [0, 1]        [1, 1]   the new state, for each state of the west

Nodes that do the same thing are merged, which keeps most rules to a few hundred.

In the circuit each node gets a wire, which is set in the cells whose neighbourhoods reach that
node. An edge of the diagram is an AND with "this neighbour is in one of these states", and a node
is the OR of the edges into it.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.rules.circuit import ONE, ZERO, Wire, any_of, in_order
from lifescope.engine.rules.lookup import Offset
from lifescope.engine.rules.synthesis import StateDecoder

Layer = NDArray[np.int32]
"""One layer of a decision diagram, as an array indexed `[node, state]`.

Each entry is a node of the next layer or, in the last layer, the cell's new state.
"""
Kinds = Sequence[NDArray[Any]]
"""For each cell of a rule's neighbourhood, an array that gives each state a group number.

The rule treats all the states of one group, or *kind*, alike in that cell. So a next state need
only be computed for one state of each group.
"""

MAX_STATES = 256

C, N, E, S, W = (0, 0), (0, -1), (1, 0), (0, 1), (-1, 0)
NE, SE, SW, NW = (1, -1), (1, 1), (-1, 1), (-1, -1)

NEIGHBOUR_OFFSETS = {
    "Moore": (N, NE, E, SE, S, SW, W, NW),
    "vonNeumann": (N, E, S, W),
    "hexagonal": (N, E, SE, S, W, NW),
    "oneDimensional": (W, E),
}
"""The neighbours in each of Golly's neighbourhoods, in the order that `@TABLE` lists them."""


@dataclass(frozen=True, eq=False)
class Diagram:
    """A decision diagram that maps the states of a neighbourhood to the centre's new state."""

    inputs: tuple[Offset, ...]
    """The (dx, dy) of each cell that a rule's decision diagram branches on, in order.

    These cells are the centre, and each neighbour that affects the centre's next state.
    """
    layers: tuple[Layer, ...]

    @classmethod
    def reduced(
        cls, inputs: Sequence[Offset], layers: Sequence[Layer], kinds: Kinds | None = None
    ) -> "Diagram":
        """Make a rule's decision diagram from `layers`, leaving out the parts that are not needed.

        The diagram finds a cell's next state by branching on each cell of its neighbourhood in
        turn. `inputs` gives those cells as (dx, dy), and `layers` has a `[node, state]` array of
        branches for each. Duplicate and unreachable nodes are dropped, and so are neighbours that
        never affect the result.

        `kinds`, if given, sorts each of those cells' states into groups that the rule treats alike.
        The arrays in `layers` are then `[node, group]`.
        """
        pruned: list[NDArray[Any]] = []
        reached = np.zeros(1, np.intp)
        for layer in layers[:-1]:
            reached, places = np.unique(layer[reached], return_inverse=True)
            pruned.append(places.reshape(-1, layer.shape[1]))
        pruned.append(layers[-1][reached])

        kept: list[tuple[Offset, Layer]] = []
        numbers: NDArray[Any] = np.arange(MAX_STATES)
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
        """Make a rule's decision diagram from an array of the centre cell's new states.

        The array has an axis for each cell of the neighbourhood in `inputs`.
        """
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
        """The size of a rule's decision diagram: the total number of entries in its arrays."""
        return sum(layer.size for layer in self.layers)

    def outcome(self, neighbourhood: dict[Offset, Any]) -> Any:
        """Return a cell's next state, given the state at each (dx, dy) of its neighbourhood.

        The states may be arrays, to step many cells at once.
        """
        node: Any = 0
        for offset, layer in zip(self.inputs, self.layers, strict=True):
            node = layer[node, neighbourhood[offset]]
        return node

    def changes(self) -> "Diagram":
        """Return a decision diagram that gives a cell's new state XOR its old one.

        The new diagram branches on the centre cell's state first.
        """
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

    def with_centre_last(self, max_entries: int) -> "Diagram | None":
        """Return an equivalent decision diagram that reads the centre cell last instead of first.

        Return None if a layer would grow beyond `max_entries` in the process.
        """
        # Each node here is a list: a node of this diagram for each state of the centre.
        lists: Layer = self.layers[0]
        layers: list[Layer] = []
        for layer in self.layers[1:]:
            if lists.size * self.states > max_entries:
                return None
            lists, places = distinct_rows(layer[lists].swapaxes(1, 2).reshape(-1, self.states))
            layers.append(places.reshape(-1, self.states))
        return Diagram.reduced([*self.inputs[1:], C], [*layers, lists])


def distinct_rows(rows: NDArray[Any]) -> tuple[Layer, Layer]:
    """Return the distinct rows of an array, and the index of each original row among them."""
    as_one_value = np.ascontiguousarray(rows).view(f"V{rows[0].nbytes}").ravel()
    _, firsts, numbers = np.unique(as_one_value, return_index=True, return_inverse=True)
    return rows[firsts].astype(np.int32), numbers.astype(np.int32)


BitsAt = Callable[[Offset], Sequence[Wire]]
"""A function from a neighbour's (dx, dy) to the bits of its state, as a logic circuit's wires."""

_MAX_ENTRIES = 1 << 20
"""The most entries in a layer of a decision diagram that is being turned into logic gates.

A larger diagram would need too many gates anyway.
"""


def wires_of(diagram: Diagram, bits_at: BitsAt, max_gates: int) -> list[Wire] | None:
    """Turn a decision diagram into logic gates, and return a `Wire` for each bit of the new state.

    Return None if that takes more than `max_gates` gates. Paths through the diagram that end in 0
    cost no gates, and most paths leave a cell as it is. So two diagrams of the new state XOR the
    old are tried too: one branches on the centre cell first, and the other last. The smallest of
    the three circuits is kept.
    """
    # `changes` may split every node by the centre's state, unless the centre is the first input.
    splitting = 1 if diagram.inputs[0] == C else diagram.states
    if diagram.size * splitting > 4 * _MAX_ENTRIES:
        return None
    changes = diagram.changes()
    own = bits_at(C)
    ways = [(changes, own), (changes.with_centre_last(_MAX_ENTRIES), own)]
    ways.append((diagram, [ZERO] * len(own)))
    # An edge takes a gate or two.
    circuits = [
        _wires(one, bits_at, start) for one, start in ways if one and _edges(one) <= max_gates
    ]
    best = min(circuits, key=_gates, default=None)
    return best if best and _gates(best) <= max_gates else None


def _gates(outputs: list[Wire]) -> int:
    return sum(wire.gate is not None for wire in in_order(outputs))


def _edges(diagram: Diagram) -> int:
    """Count a decision diagram's edges, to estimate how many logic gates it would take.

    Each node adds one less than its number of distinct children.
    """
    return sum(int(np.count_nonzero(np.diff(np.sort(layer)))) for layer in diagram.layers)


def _wires(changes: Diagram, bits_at: BitsAt, start: Sequence[Wire]) -> list[Wire]:
    """Build logic gates for `start ^ n`, where n is the number that a decision diagram gives.

    `start` and the result each have a logic signal (`Wire`) for each bit, lowest first.
    """
    # For each layer, find which of its children can lead to an outcome other than 0.
    matter = [np.arange(256) != 0]
    for layer in changes.layers[:0:-1]:
        matter.insert(0, matter[0][layer].any(axis=1))

    reached = {0: ONE}
    for offset, layer, matters in zip(changes.inputs, changes.layers, matter, strict=True):
        decoder = StateDecoder(bits_at(offset), changes.states)
        # edges[child][states] lists the wires of the nodes from which those states lead there.
        edges: dict[int, dict[frozenset[int], list[Wire]]] = defaultdict(lambda: defaultdict(list))
        for node, wire in reached.items():
            states_to = defaultdict(list)
            for state in np.flatnonzero(matters[layer[node]]).tolist():
                states_to[int(layer[node, state])].append(state)
            for child, states in states_to.items():
                edges[child][frozenset(states)].append(wire)
        reached = {
            child: any_of(any_of(nodes) & decoder.is_in(states) for states, nodes in ways.items())
            for child, ways in edges.items()
        }
    return [
        bit ^ any_of(wire if (change >> plane) & 1 else ZERO for change, wire in reached.items())
        for plane, bit in enumerate(start)
    ]
