"""Decides exactly whether a rule table is unchanged by a rotation or a reflection.

A rule tree declares no symmetry, and a table may have more than it declares, so the test is made on
the rule's decision diagram (see `rules/tables/diagram.py`). Turning the rule only renames the cell
that each layer reads. Adjacent layers are then swapped until the cells are read in the original
order, and the two diagrams are compared.
"""

import numpy as np

from lifescope.engine.grid import bits
from lifescope.engine.grid.orientations import Symmetry
from lifescope.engine.rules.tables import TableRule, rule_file, transitions
from lifescope.engine.rules.tables.diagram import NEIGHBOUR_OFFSETS, Diagram, Layer, distinct_rows

_MOST_ENTRIES = 1 << 24
"""The most array items that a symmetry test may make when it reorders a rule's decision diagram."""


def is_unchanged(rule: TableRule, symmetry: Symmetry) -> bool:
    """Return whether a rule table makes rotated or reflected patterns evolve as the originals do.

    `symmetry` moves the cells, but does not change their states. If the table is too large to test,
    only the symmetry that its `@TABLE` section declares counts.
    """
    diagram = rule.diagram
    if isinstance(diagram, Diagram):
        images = [symmetry.map(*offset) for offset in diagram.inputs]
        if set(images) != set(diagram.inputs):
            return False
        if layers := _sorted_layers(diagram, [diagram.inputs.index(one) for one in images]):
            return _are_equivalent(list(diagram.layers), layers)
    return _is_declared(rule, symmetry)


def _sorted_layers(diagram: Diagram, ranks: list[int]) -> list[Layer] | None:
    """Reorder the layers of a rule's decision diagram, so that layer n comes at `ranks[n]`.

    Each layer reads one cell of the neighbourhood. Return None if reordering takes too much memory.
    """
    layers, states = list(diagram.layers), diagram.states
    for end in reversed(range(len(ranks))):
        for upper, lower in zip(range(end), range(1, end + 1), strict=True):
            if ranks[upper] > ranks[lower]:
                if layers[upper].size * states > _MOST_ENTRIES:
                    return None
                swapped = layers[lower][layers[upper]].swapaxes(1, 2)
                layers[lower], numbers = distinct_rows(swapped.reshape(-1, states))
                layers[upper] = numbers.reshape(-1, states)
                ranks[upper], ranks[lower] = ranks[lower], ranks[upper]
    return layers


def _are_equivalent(first: list[Layer], second: list[Layer]) -> bool:
    """Return whether two rules' decision diagrams always give a cell the same next state.

    Both must read the neighbours in the same order. Neither has duplicate nodes, so in equal
    diagrams each node has exactly one counterpart.
    """
    pairs = np.zeros((1, 2), np.int64)
    for one, other in zip(first, second, strict=True):
        if len(pairs) > len(one):
            return False
        reached = np.column_stack([one[pairs[:, 0]].ravel(), other[pairs[:, 1]].ravel()])
        pairs, _ = bits.distinct_pairs(reached.astype(np.int64))
    return np.array_equal(pairs[:, 0], pairs[:, 1])


def _is_declared(rule: TableRule, symmetry: Symmetry) -> bool:
    sections = rule_file.sections(rule.text)
    if next((key for key in sections if key in ("TABLE", "TREE")), None) != "TABLE":
        return False
    table = transitions.read(sections["TABLE"], transitions.WorkLimit(rule.name))
    ring = NEIGHBOUR_OFFSETS[table.neighbourhood]
    images = [symmetry.map(*offset) for offset in ring]
    if set(images) != set(ring):
        return False
    order = [0, *(1 + ring.index(image) for image in images)]
    return table.symmetry == "permute" or order in transitions.symmetric_orders(table).tolist()
