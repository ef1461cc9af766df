"""Reads Golly's macrocell format: a quadtree, a node to a line, children first and the root last.

    [M2] (golly 4.2)
    #R B3/S23
    .*$..*$***$         node 1    a picture of 8×8 cells, which is level 3
    4 0 1 1 0           node 2    level 4, then the nodes in its quarters: NW, NE, SW, SE
    5 2 0 0 2           node 3    the root. 0 is an empty square of any level

A node of level n is a square of side 2**n, and equal squares are written once. With more than two
states there are no pictures, and the tree goes down to level 1, whose quarters are states.

A `Quadtree` has a table for each level, and leaves of 16×16 cells, which is level 4. So each line
goes into its level's table, with its children renumbered to match, and in the end the levels
below 4 are drawn out into leaves. A large soup has millions of nodes, so all are in flat arrays.
"""

import re
from array import array
from collections import defaultdict

import numpy as np

from lifescope.engine.formats.embedded import MACROCELL_PREFIX, Embedded
from lifescope.engine.formats.source import Source
from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import States
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.quadtree import LEAF_LEVEL, MAX_LEVEL, Nodes, Quadtree
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules.tables.rule_file import MAX_LINES
from lifescope.engine.system.errors import quoted

PICTURE_LEVEL = 3
ROW_TEXTS = ["".join(".*"[(byte >> x) & 1] for x in range(8)).rstrip(".") for byte in range(256)]
"""A picture's row for each byte, whose lowest bit is the cell at the left."""

# "[M2]", and perhaps the program that wrote the file, as in "[M2] (golly 4.2)".
_FIRST_LINE = re.compile(r"^\[M2\](?:\s*\(\S+(?:\s\S+)?\))?", re.IGNORECASE)
# Up to eight rows of up to eight cells, each ended by a $.
_PICTURE = re.compile(r"(?:[.*]{0,8}\$){1,8}")
# Five numbers: a level and four quarters.
_NODE = re.compile(r"\s+".join(["([0-9]{1,10})"] * 5))
# "#FRAMES 2 1000 2^0": how many, the generation of the first, and those between two.
_FRAMES = re.compile(r"#FRAMES\s+\d+\s+(\d{1,4000})\s+(\d{1,9})\^(\d{1,3})")
# "#FRAME 0 2": a frame's number, and its root's.
_FRAME = re.compile(r"#FRAME\s+(\d{1,10})\s+(\d{1,10})")

_BYTE_OF_ROW = {
    text.ljust(length, "."): byte for byte, text in enumerate(ROW_TEXTS) for length in range(9)
}
_LEAST_ROOT_LEVEL = 7  # Of a `Quadtree`.
_NODES_AT_ONCE = 4096


def bytes_to_read(nodes: int, leaves: int, planes: int) -> int:
    """The memory that reading takes, for this many lines, of which `leaves` are of level 4."""
    return (24 * nodes) + (48 + (64 * planes)) * leaves


def read(source: Source, start: int) -> PatternData:
    rule_text: str | None = None
    rule_line = start + 1
    generation = 0
    if remark := _FIRST_LINE.sub("", source.head[start].strip()):
        source.drop(f"{quoted(remark.strip())} in its first line")
    definition: list[str] = []
    definition_line = 0
    tables = _Tables(source)
    for number, line in source.lines(start + 1):
        if not line.startswith("#"):
            if line:
                tables.add(line, number)
        elif line[:3].upper().split() == ["#R"]:
            if rule_text is not None:
                source.drop("a second rule")
            rule_text = line[2:].strip()
            rule_line = number
        elif line[:3].upper().split() == ["#G"]:
            if generation:
                source.drop("a second generation")
            generation = source.generation(line[2:], number)
        elif line.startswith("#FRAME"):
            source.drop("the frames of a timeline")
            tables.timeline.add(line)
        elif line.startswith(MACROCELL_PREFIX if definition else f"{MACROCELL_PREFIX} @RULE "):
            definition_line = definition_line if definition else number
            definition.append(line.removeprefix(MACROCELL_PREFIX))
            if len(definition) > MAX_LINES:
                break  # It is refused below.
        else:
            source.notes.add_hash_line(line)
    if definition:
        source.embedded = Embedded("\n".join([*definition, ""]), definition_line)
    rule, topology = source.rule(rule_text, rule_line)
    return PatternData(
        tables.finish(rule.states, generation), rule, topology, generation, source.notes.finish()
    )


class _Timeline:
    """Golly saves the frames of a recording as more roots among the nodes."""

    def __init__(self) -> None:
        self.roots: dict[int, int] = {}
        """By the frame's number."""
        self._first = self._stride = 0

    def add(self, line: str) -> None:
        if frames := _FRAMES.fullmatch(line.replace(",", "")):
            self._first, self._stride = int(frames[1]), int(frames[2]) ** int(frames[3])
        elif frame := _FRAME.fullmatch(line):
            self.roots[int(frame[1])] = int(frame[2])

    def root_at(self, generation: int) -> int | None:
        frame, rest = divmod(generation - self._first, self._stride or 1)
        return self.roots.get(frame) if self._stride and not rest else None


class _Tables:
    """The nodes read so far. A node's place is its row in its level's table; row 0 is empty."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.timeline = _Timeline()
        # By a node's number in the file.
        self._level_of = array("h", [0])
        self._place_of = array("i", [0])
        self._has_parent = bytearray(1)
        # By level, four places or states for each node. A picture is a byte for each row.
        self._quarters: defaultdict[int, array[int]] = defaultdict(lambda: array("i", [0] * 4))
        self._pictures = bytearray(8)
        self._highest_state = 0
        self._line_of_highest_state = 0
        self._last_line = 0

    def add(self, line: str, number: int) -> None:
        self._last_line = number
        if len(self._level_of) % _NODES_AT_ONCE == 0:
            self._check_memory()
        if _PICTURE.fullmatch(line):
            level = PICTURE_LEVEL
            place = len(self._pictures) // 8
            rows = bytes(map(_BYTE_OF_ROW.__getitem__, line[:-1].split("$")))
            self._pictures += rows.ljust(8, b"\0")
        elif match := _NODE.fullmatch(line):
            level, *quarters = map(int, match.groups())
            place = self._add_node(level, quarters, number)
        else:
            cause = f"{quoted(line)} is not a whole node; is the file cut short?"
            self._source.refuse(number, cause)
        if len(self._pictures) > 8 and 1 in self._quarters:
            self._source.refuse(number, "8×8 leaves and nodes of level 1 do not go in one file")
        self._level_of.append(level)
        self._place_of.append(place)
        self._has_parent.append(False)

    def _add_node(self, level: int, quarters: list[int], number: int) -> int:
        """Gives its place."""
        if not 1 <= level <= MAX_LEVEL:
            self._source.refuse(number, f"a node has level {level}, outside 1 to {MAX_LEVEL}")
        table = self._quarters[level]
        if level > 1:
            quarters = [self._adopt(child, level, number) for child in quarters]
        elif max(quarters) > self._highest_state:
            self._highest_state = max(quarters)
            self._line_of_highest_state = number
        if not any(quarters):
            return 0
        # A state too high for the rule is refused in the end, once the rule is known.
        table.extend(quarters if level > 1 else [min(state, 255) for state in quarters])
        return (len(table) // 4) - 1

    def _adopt(self, child: int, level: int, number: int) -> int:
        """Gives the child's place."""
        if child >= len(self._level_of):
            self._source.refuse(number, f"a node refers to node {child}, which has not come yet")
        if child and self._level_of[child] != level - 1:
            cause = f"a node of level {level} has a child of level {self._level_of[child]}"
            self._source.refuse(number, cause)
        self._has_parent[child] = True
        return self._place_of[child]

    @property
    def _planes(self) -> int:
        return max(1, min(self._highest_state, 255).bit_length())

    def _check_memory(self) -> None:
        leaves = (len(self._quarters[LEAF_LEVEL]) // 4) - 1
        needed = bytes_to_read(len(self._level_of) - 1, leaves, self._planes)
        self._source.context.budget.check(needed, self._source.context.name)

    def finish(self, states: int, generation: int) -> Quadtree:
        if self._highest_state >= states:
            cause = f"a cell has state {self._highest_state}, but the rule's last is {states - 1}"
            self._source.refuse(self._line_of_highest_state, cause)
        # Only a root has no parent. Any other such node was a child of a line that is missing.
        last = len(self._level_of) - 1
        for frame in self.timeline.roots.values():
            self._has_parent[min(frame, last)] = True
        number = self.timeline.root_at(generation)
        number = last if number is None else number
        if self._has_parent.count(False, 1, last) or number > last:
            cause = "the nodes end before their root; is the file cut short?"
            self._source.refuse(self._last_line, cause)
        root_level = self._level_of[number]
        root = self._place_of[number]
        if root_level < self._lowest_level:
            return Quadtree.of(Blocks.empty())
        if root_level < _LEAST_ROOT_LEVEL:
            half = 1 << (root_level - 1)
            (cells,) = self._drawn(root_level, np.array([root], np.int32))
            return Quadtree.of(Blocks.from_states(cells, -half, 1 - half))

        count = len(self._table(LEAF_LEVEL))
        leaves = np.empty((self._planes, count, 4), np.uint64)
        for first in range(0, count, _NODES_AT_ONCE):
            places = np.arange(first, min(first + _NODES_AT_ONCE, count), dtype=np.int32)
            cells = self._drawn(LEAF_LEVEL, places)
            leaves[:, places] = bits.pack(cells.reshape(len(places), -1), self._planes)
        levels = [self._table(level) for level in range(LEAF_LEVEL + 1, root_level + 1)]
        return Quadtree.reachable(leaves, levels, root)

    @property
    def _lowest_level(self) -> int:
        return 1 if 1 in self._quarters else PICTURE_LEVEL

    def _table(self, level: int) -> Nodes:
        return np.frombuffer(self._quarters[level], np.int32).reshape(-1, 4)

    def _drawn(self, level: int, places: Nodes) -> States:
        """The cells of these nodes, as `[node, row, column]`."""
        if level == 1:
            return self._table(1)[places].astype(np.uint8).reshape(-1, 2, 2)
        if level == self._lowest_level:
            rows = np.frombuffer(self._pictures, np.uint8).reshape(-1, 8, 1)[places]
            return np.unpackbits(rows, axis=2, bitorder="little")
        side = 1 << level
        children = self._drawn(level - 1, self._table(level)[places].ravel())
        # From [node, south, east, row, column] to [node, south, row, east, column].
        quarters = children.reshape(-1, 2, 2, side // 2, side // 2)
        return quarters.transpose(0, 1, 3, 2, 4).reshape(-1, side, side)
