"""Golly's macrocell format: a quadtree, a node to a line, children first and the root last.

Two-state rules have 8×8 leaves drawn in `.`, `*` and `$`. Other lines are `level nw ne sw se`,
where the quarters are line numbers or, at level 1, states.
"""

import re
from array import array
from collections import defaultdict

import numpy as np

from lifescope.engine.cells import bits
from lifescope.engine.cells.blocks import Blocks
from lifescope.engine.cells.quadtree import LEAF_LEVEL, MAX_LEVEL, Nodes, Quadtree
from lifescope.engine.errors import quoted
from lifescope.engine.formats.source import Source
from lifescope.engine.pattern import Pattern

# "[M2]", and perhaps the program that wrote the file, as in "[M2] (golly 4.2)".
_FIRST_LINE = re.compile(r"^\[M2\](?:\s*\(\S+(?:\s\S+)?\))?", re.IGNORECASE)
_LEAF = re.compile(r"(?:[.*]{0,8}\$){1,8}")
_NODE = re.compile(r"\s+".join(["([0-9]{1,10})"] * 5))
PICTURE_LEVEL, _LEAST_ROOT_LEVEL = 3, 7
_BYTES_PER_NODE = 256  # While reading.


def read(source: Source, start: int) -> Pattern:
    rule_text: str | None = None
    rule_line, generation = start + 1, 0
    if remark := _FIRST_LINE.sub("", source.head[start].strip()):
        source.drop(f"{quoted(remark.strip())} in its first line")
    table = _Table(source)
    for number, line in source.lines(start + 1):
        if not line.startswith("#"):
            if line:
                table.add(line, number)
        elif line[:3].upper().split() == ["#R"]:
            if rule_text is not None:
                source.drop("a second rule")
            rule_text, rule_line = line[2:].strip(), number
        elif line[:3].upper().split() == ["#G"]:
            if generation:
                source.drop("a second generation")
            generation = source.generation(line[2:], number)
        else:
            source.notes.add_hash_line(line)
    rule, topology = source.rule(rule_text, rule_line)
    return Pattern(table.finish(rule.states), rule, topology, generation, source.notes.finish())


class _Table:
    """The nodes read so far, sorted into their levels."""

    def __init__(self, source: Source) -> None:
        self._source = source
        # For each node of the file: its level, its number there, and whether it has a parent.
        self._levels, self._places, self._is_child = array("i", [0]), array("i", [0]), bytearray(1)
        self._quarters: defaultdict[int, array[int]] = defaultdict(lambda: array("i", [0] * 4))
        self._pictures = bytearray(64)
        self._highest_state = 0, 0
        self._last_line = 0

    def add(self, line: str, number: int) -> None:
        source, self._last_line = self._source, number
        if len(self._levels) % 4096 == 0:
            source.context.budget.check(len(self._levels) * _BYTES_PER_NODE, source.context.name)
        if _LEAF.fullmatch(line):
            level, place = PICTURE_LEVEL, len(self._pictures) // 64
            self._pictures += (
                "".join(row.ljust(8) for row in line.split("$")[:-1]).ljust(64).encode()
            )
        elif match := _NODE.fullmatch(line):
            level, *quarters = map(int, match.groups())
            if not 1 <= level <= MAX_LEVEL:
                source.refuse(number, f"a node has level {level}, outside 1 to {MAX_LEVEL}")
            if level == 1:
                self._highest_state = max(self._highest_state, (max(quarters), number))
                quarters = [min(state, 255) for state in quarters]
            else:
                quarters = [self._place(child, level, number) for child in quarters]
            place = len(self._quarters[level]) // 4
            self._quarters[level].extend(quarters)
        else:
            source.refuse(number, f"{quoted(line)} is not a whole node; is the file cut short?")
        if len(self._pictures) > 64 and 1 in self._quarters:
            source.refuse(number, "8×8 leaves and nodes of level 1 do not go in one file")
        self._levels.append(level)
        self._places.append(place)
        self._is_child.append(False)

    def _place(self, child: int, level: int, number: int) -> int:
        if child >= len(self._levels):
            self._source.refuse(number, f"a node refers to node {child}, which has not come yet")
        if child and self._levels[child] != level - 1:
            self._source.refuse(
                number, f"a node of level {level} has a child of level {self._levels[child]}"
            )
        self._is_child[child] = True
        return self._places[child]

    def finish(self, states: int) -> Quadtree:
        state, number = self._highest_state
        if state >= states:
            self._source.refuse(
                number, f"a cell has state {state}, but the rule's last is {states - 1}"
            )
        # Only the root has no parent. Any other such node was a child of a line that is missing.
        if self._is_child.count(False, 1) > 1:
            self._source.refuse(
                self._last_line, "the nodes end before their root; is the file cut short?"
            )
        root_level, root = self._levels[-1], self._places[-1]

        def nodes(level: int) -> Nodes:
            return np.array(self._quarters[level], np.int32).reshape(-1, 4)

        if 1 in self._quarters:
            first, squares = 1, nodes(1).astype(np.uint8).reshape(-1, 2, 2)
        else:
            pictures = np.frombuffer(self._pictures, np.uint8).reshape(-1, 8, 8)
            first, squares = PICTURE_LEVEL, (pictures == ord("*")).view(np.uint8)
        if root_level < first:
            root_level, root = first, 0
        for level in range(
            first + 1, (root_level if root_level < _LEAST_ROOT_LEVEL else LEAF_LEVEL) + 1
        ):
            side = 1 << level
            quarters = squares[nodes(level)].reshape(-1, 2, 2, side // 2, side // 2)
            squares = quarters.transpose(0, 1, 3, 2, 4).reshape(-1, side, side)
        if root_level < _LEAST_ROOT_LEVEL:
            half = 1 << root_level - 1
            return Quadtree.of(Blocks.from_states(squares[root], -half, 1 - half))
        leaves = bits.pack(squares.reshape(len(squares), -1), max(1, state.bit_length()))
        return Quadtree.reachable(
            leaves, [nodes(n) for n in range(LEAF_LEVEL + 1, root_level + 1)], root
        )
