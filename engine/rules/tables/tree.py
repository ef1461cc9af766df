"""Reads and writes `@TREE`, the section of a `.rule` file that lists a decision diagram.

Each line is a node, and children come before their parents. For example:

    num_states=2
    num_neighbors=4
    num_nodes=5
    1 0 1         node 0 has depth 1, and so lists new states
    2 0 0         node 1 has depth 2, and so lists nodes of depth 1
    ...           the last node is the root
"""

import re

import numpy as np

from lifescope.engine.rules.tables.diagram import (
    MAX_STATES,
    NE,
    NW,
    SE,
    SW,
    C,
    Diagram,
    E,
    N,
    S,
    W,
)
from lifescope.engine.rules.tables.rule_file import Section
from lifescope.engine.system.errors import quoted

ORDERS = {4: (N, W, E, S, C), 8: (NW, NE, SW, SE, N, W, E, S, C)}
"""The order in which a rule's `@TREE` reads cells, from its root down, for 4 or 8 neighbours."""

_SIZE = re.compile(r"num_(states|neighbors|nodes)\s*[=:]\s*([0-9]{1,9})", re.IGNORECASE)
_NUMBERS = re.compile(r"[0-9]{1,9}+(?:[ \t]++[0-9]{1,9}+)*+")


def read(section: Section) -> Diagram:
    """Parse a `@TREE` section, or raise `RuleError` with the line that is wrong."""
    sizes: dict[str, int] = {}
    numbers, texts = [], []
    for number, line in section.lines:
        line = line.partition("#")[0].rstrip()
        if _NUMBERS.fullmatch(line):
            numbers.append(number)
            texts.append(line)
        elif size := _SIZE.fullmatch(line.lower().replace("bours", "bors")):
            sizes[size[1]] = int(size[2])
        elif line:
            section.refuse(number, f"{quoted(line)} is not a node, which is a line of numbers")
    states, neighbours = _check_sizes(section, sizes, len(texts))
    for number, line in zip(numbers, texts, strict=True):
        if (count := len(line.split()) - 1) != states:
            section.refuse(number, f"a node has {count} entries, but there are {states} states")

    nodes = np.fromstring(" ".join(texts), np.int32, sep=" ").reshape(len(texts), -1)
    depths, entries = nodes[:, 0], nodes[:, 1:]

    def refuse_any(is_wrong: np.ndarray, cause: str) -> None:
        if is_wrong.any():
            section.refuse(numbers[np.argwhere(is_wrong)[0][0]], cause)

    is_leaf = depths[:, None] == 1
    refuse_any(
        (depths < 1) | (depths > neighbours + 1),
        f"a node's depth must be from 1 to {neighbours + 1}",
    )
    refuse_any(
        is_leaf & (entries >= states), f"a new state is too high, as the last state is {states - 1}"
    )
    is_later = entries >= np.arange(len(nodes))[:, None]
    refuse_any(~is_leaf & is_later, "a node refers to one that is not defined above it")
    children = np.where(is_leaf, 0, entries)
    is_misplaced = depths[children] != depths[:, None] - 1
    refuse_any(
        ~is_leaf & is_misplaced, "a node refers to one whose depth is not 1 less than its own"
    )
    if depths[-1] != neighbours + 1:
        section.refuse(numbers[-1], f"the last node is the root, and needs depth {neighbours + 1}")

    places = np.zeros(len(nodes), np.int32)
    layers = [entries[depths == 1]]
    for depth in range(2, neighbours + 2):
        places[depths == depth - 1] = np.arange(len(layers[0]))
        layers.insert(0, places[entries[depths == depth]])
    return Diagram.reduced(ORDERS[neighbours], [layers[0][-1:], *layers[1:]])


def _check_sizes(section: Section, sizes: dict[str, int], nodes: int) -> tuple[int, int]:
    """Check the sizes that a rule's `@TREE` declares. Return (states, neighbours)."""
    line = section.heading
    for name in ("states", "neighbors", "nodes"):
        if name not in sizes:
            section.refuse(line, f"the tree has no num_{name}= line")
    if not 2 <= sizes["states"] <= MAX_STATES:
        section.refuse(line, f"num_states is {sizes['states']}, outside 2 to {MAX_STATES}")
    if sizes["neighbors"] not in ORDERS:
        section.refuse(line, f"num_neighbors is {sizes['neighbors']}, but must be 4 or 8")
    if sizes["nodes"] != nodes or not nodes:
        section.refuse(
            line, f"num_nodes is {sizes['nodes']}, but there are {nodes}; is the file cut short?"
        )
    return sizes["states"], sizes["neighbors"]


def write(diagram: Diagram) -> str:
    """Return a rule's decision diagram as the text of a `.rule` file's `@TREE` section.

    The diagram must read its cells in Golly's order (`ORDERS`), but may leave some out.
    """
    order = ORDERS[4 if set(diagram.inputs) <= set(ORDERS[4]) else 8]
    layers = dict(zip(diagram.inputs, diagram.layers, strict=True))
    lines: list[str] = []
    first_child = 0
    for depth, offset in enumerate(reversed(order), 1):
        # A cell that the diagram leaves out gets a node for each node below, which leads to that
        # node whatever the state.
        below = np.arange(len(lines) - first_child)[:, None]
        layer = layers[offset] if offset in layers else below.repeat(diagram.states, axis=1)
        rows = (layer + first_child).tolist()
        first_child = len(lines)
        lines += (" ".join(map(str, (depth, *row))) for row in rows)
    sizes = f"num_states={diagram.states}\nnum_neighbors={len(order) - 1}\nnum_nodes={len(lines)}"
    return "\n".join(["@TREE", sizes, *lines, ""])
