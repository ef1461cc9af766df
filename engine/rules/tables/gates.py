"""From a diagram to a circuit.

Each node gets a wire, which is set in the cells whose neighbourhoods reach that node. An edge of
the diagram is then an AND, with "this neighbour is in one of these states", and a node is the OR of
the edges into it. Paths that end in 0 cost nothing. Most leave a cell as it is, so a circuit for
the bits that *change* is tried too, with the centre first and with it last. The smallest is kept.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from lifescope.engine.rules.circuit import ONE, ZERO, Wire, any_of, in_order
from lifescope.engine.rules.lookup import Offset
from lifescope.engine.rules.synthesis import Decoder
from lifescope.engine.rules.tables.diagram import C, Diagram

Bits = Callable[[Offset], Sequence[Wire]]
"""Gives the bits of the state at an offset."""

_MOST_ENTRIES = 1 << 20
"""On the way to a circuit. Diagrams that need more are too large for one in any case."""


def wires_of(diagram: Diagram, bits_at: Bits, most_gates: int) -> list[Wire] | None:
    """The next value of each plane. None if that takes more than `most_gates`."""
    # Splitting its nodes by the centre's state multiplies them, unless the centre is first.
    splitting = 1 if diagram.inputs[0] == C else diagram.states
    if diagram.size * splitting > 4 * _MOST_ENTRIES:
        return None
    changes = diagram.changes()
    own = bits_at(C)
    ways = [(changes, own), (changes.with_centre_last(_MOST_ENTRIES), own)]
    ways.append((diagram, [ZERO] * len(own)))
    # An edge takes a gate or two.
    circuits = [
        _wires(one, bits_at, start) for one, start in ways if one and _edges(one) <= most_gates
    ]
    best = min(circuits, key=_gates, default=None)
    return best if best and _gates(best) <= most_gates else None


def _gates(outputs: list[Wire]) -> int:
    return sum(wire.gate is not None for wire in in_order(outputs))


def _edges(diagram: Diagram) -> int:
    """About how many branch off: each node has one that does no more than carry on."""
    return sum(int(np.count_nonzero(np.diff(np.sort(layer)))) for layer in diagram.layers)


def _wires(changes: Diagram, bits_at: Bits, start: Sequence[Wire]) -> list[Wire]:
    """The bits of the diagram's outcome, XORed with `start`."""
    # From the bottom up: which children can lead to any change.
    matter = [np.arange(256) != 0]
    for layer in changes.layers[:0:-1]:
        matter.insert(0, matter[0][layer].any(axis=1))

    reached = {0: ONE}
    for offset, layer, matters in zip(changes.inputs, changes.layers, matter, strict=True):
        decoder = Decoder(bits_at(offset), changes.states)
        # By child, and by the states that lead there, the nodes that they lead from.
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
