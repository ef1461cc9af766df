"""Reads and writes Golly's macrocell format: a quadtree with a node on each line and the root last.

    [M2] (golly 4.2)
    #R B3/S23
    .*$..*$***$         node 1    a picture of 8×8 cells, which is level 3
    4 0 1 1 0           node 2    level 4, then the nodes in its quarters: NW, NE, SW, SE
    5 2 0 0 2           node 3    the root. 0 is an empty square of any level

A node of level n is a square of side 2**n, and equal squares are written once. With more than two
states there are no pictures, and the tree goes down to level 1, whose quarters are states.

The file numbers its nodes in one sequence. Our `Quadtree` has a table for each level instead, and
leaves of 16×16 cells, which is level 4. Below, a node's "number" is its position in the file, and
its "index" is its row in its level's table.

The reader puts each line into its level's table, with its children's numbers turned into indices.
In the end it expands the levels below 4 into leaves. A large soup has millions of nodes, so all are
kept in flat arrays.

The writer needs the distinct squares of each level, but a `Quadtree` may hold the same square
twice. They are found in two passes, both starting from the leaves:

    levels 5 and up     ▲  once equal children have equal indices, equal nodes are equal rows
    level 4, the leaves ●
    levels 3 to 1       ▼  each distinct square is cut in four, and the quarters are compared

The cells stay packed as bits, and only distinct squares are cut, so this takes a few times the
memory of the cells. All nodes are known before a line is written, so a file that would need too
much memory to open is refused at once.
"""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.formats import rules_in_text
from lifescope.engine.formats.notes import note_lines
from lifescope.engine.formats.rules_in_text import MACROCELL_PREFIX, EmbeddedRule
from lifescope.engine.formats.source import TextSource
from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import States
from lifescope.engine.grid.blocks import SIDE, Blocks
from lifescope.engine.grid.quadtree import LEAF_LEVEL, MAX_LEVEL, Nodes, Quadtree
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules.binary import Binary
from lifescope.engine.rules.tables.rule_file import MAX_LINES
from lifescope.engine.system.errors import quoted
from lifescope.engine.system.memory import Budget

PICTURE_LEVEL = 3
ROW_TEXTS = ["".join(".*"[(byte >> x) & 1] for x in range(8)).rstrip(".") for byte in range(256)]
"""The text, in . and *, of each possible row of eight cells, indexed by the row as a byte.

The byte's lowest bit is the leftmost cell.
"""

# "[M2]", and perhaps the program that wrote the file, as in "[M2] (golly 4.2)".
_FIRST_LINE = re.compile(r"^\[M2\](?:\s*\(\S+(?:\s\S+)?\))?", re.IGNORECASE)
# Up to eight rows of up to eight cells, each ended by a $.
_PICTURE = re.compile(r"(?:[.*]{0,8}\$){1,8}")
# Five numbers: a level and four quarters.
_NODE = re.compile(r"\s+".join(["([0-9]{1,10})"] * 5))
# "#FRAMES 2 1000 2^0": the number of frames, the first one's generation, and the step between them.
_FRAMES = re.compile(r"#FRAMES\s+\d+\s+(\d{1,4000})\s+(\d{1,9})\^(\d{1,3})")
# "#FRAME 0 2": a frame's number, and the number of its root node.
_FRAME = re.compile(r"#FRAME\s+(\d{1,10})\s+(\d{1,10})")

_BYTE_OF_ROW = {
    text.ljust(length, "."): byte for byte, text in enumerate(ROW_TEXTS) for length in range(9)
}
_MIN_ROOT_LEVEL = 7  # A `Quadtree` has no root below this level.
_NODES_AT_ONCE = 4096


def bytes_to_read(nodes: int, leaves: int, planes: int) -> int:
    """Return the bytes of memory needed to read a macrocell file of `nodes` quadtree nodes.

    `leaves` of those are squares of 16×16 cells, and a cell's state takes `planes` bits.
    """
    return (24 * nodes) + (48 + (64 * planes)) * leaves


def read(source: TextSource, start: int) -> PatternData:
    rule_text: str | None = None
    rule_line = start + 1
    generation = 0
    if remark := _FIRST_LINE.sub("", source.head[start].strip()):
        source.record_loss(f"{quoted(remark.strip())} in its first line")
    definition: list[str] = []
    definition_line = 0
    tables = _NodeTables(source)
    for number, line in source.lines(start + 1):
        if not line.startswith("#"):
            if line:
                tables.add(line, number)
        elif line[:3].upper().split() == ["#R"]:
            if rule_text is not None:
                source.record_loss("a second rule")
            rule_text = line[2:].strip()
            rule_line = number
        elif line[:3].upper().split() == ["#G"]:
            if generation:
                source.record_loss("a second generation")
            generation = source.generation(line[2:], number)
        elif line.startswith("#FRAME"):
            source.record_loss("the frames of a timeline")
            tables.timeline.add(line)
        elif line.startswith(MACROCELL_PREFIX if definition else f"{MACROCELL_PREFIX} @RULE "):
            definition_line = definition_line if definition else number
            definition.append(line.removeprefix(MACROCELL_PREFIX))
            if len(definition) > MAX_LINES:
                break  # `source.rule` refuses a definition of this length.
        else:
            source.notes.add_hash_line(line)
    if definition:
        source.embedded_rule = EmbeddedRule("\n".join([*definition, ""]), definition_line)
    rule, topology = source.rule(rule_text, rule_line)
    return PatternData(
        tables.finish(rule.states, generation), rule, topology, generation, source.notes.finish()
    )


class _GollyTimeline:
    """The frames of a Golly recording, which a macrocell file holds as extra quadtree roots."""

    def __init__(self) -> None:
        self.roots: dict[int, int] = {}
        """A map from each frame of a Golly recording to its root's number in a macrocell file."""
        self._first = self._stride = 0

    def add(self, line: str) -> None:
        if frames := _FRAMES.fullmatch(line.replace(",", "")):
            self._first, self._stride = int(frames[1]), int(frames[2]) ** int(frames[3])
        elif frame := _FRAME.fullmatch(line):
            self.roots[int(frame[1])] = int(frame[2])

    def root_at(self, generation: int) -> int | None:
        """Return which of a macrocell file's quadtree nodes is the root for `generation`.

        Return None if Golly recorded no frame of that generation in the file.
        """
        frame, rest = divmod(generation - self._first, self._stride or 1)
        return self.roots.get(frame) if self._stride and not rest else None


class _NodeTables:
    """The quadtree nodes read so far from a macrocell file, in a table for each level.

    Row 0 of each table is the empty node.
    """

    def __init__(self, source: TextSource) -> None:
        self._source = source
        self.timeline = _GollyTimeline()
        # These three are indexed by a node's number in the file.
        self._level_of = array("h", [0])
        self._index_of = array("i", [0])
        self._has_parent = bytearray(1)
        # Each level's table has four indices for each node, or four states at level 1. A picture
        # takes eight bytes, one for each row.
        self._quarters: defaultdict[int, array[int]] = defaultdict(lambda: array("i", [0] * 4))
        self._pictures = bytearray(8)
        self._highest_state = 0
        self._line_of_highest_state = 0
        self._last_line = 0

    def add(self, line: str, line_number: int) -> None:
        """Add the quadtree node that one line of a macrocell file describes.

        `line_number` is used in error messages.
        """
        self._last_line = line_number
        if len(self._level_of) % _NODES_AT_ONCE == 0:
            self._check_memory()
        if _PICTURE.fullmatch(line):
            level = PICTURE_LEVEL
            index = len(self._pictures) // 8
            rows = bytes(map(_BYTE_OF_ROW.__getitem__, line[:-1].split("$")))
            self._pictures += rows.ljust(8, b"\0")
        elif match := _NODE.fullmatch(line):
            level, *quarters = map(int, match.groups())
            index = self._add_node(level, quarters, line_number)
        else:
            cause = f"{quoted(line)} is not a whole node; is the file cut short?"
            self._source.refuse(line_number, cause)
        if len(self._pictures) > 8 and 1 in self._quarters:
            self._source.refuse(
                line_number, "a macrocell file cannot have both 8×8 leaves and nodes of level 1"
            )
        self._level_of.append(level)
        self._index_of.append(index)
        self._has_parent.append(False)

    def _add_node(self, level: int, quarters: list[int], line_number: int) -> int:
        """Add a quadtree node, given by its four quarters, to the table for its level.

        Return its row in that table.
        """
        if not 1 <= level <= MAX_LEVEL:
            self._source.refuse(line_number, f"a node has level {level}, outside 1 to {MAX_LEVEL}")
        table = self._quarters[level]
        if level > 1:
            quarters = [self._adopt(child, level, line_number) for child in quarters]
        elif max(quarters) > self._highest_state:
            self._highest_state = max(quarters)
            self._line_of_highest_state = line_number
        if not any(quarters):
            return 0
        # A state too high for the rule is refused in the end, once the rule is known.
        table.extend(quarters if level > 1 else [min(state, 255) for state in quarters])
        return (len(table) // 4) - 1

    def _adopt(self, child: int, level: int, line_number: int) -> int:
        """Validate a child of a macrocell file's quadtree node, and mark it as having a parent.

        `child` is the child's position among all the file's nodes. Return its index among the nodes
        of its own level.
        """
        if child >= len(self._level_of):
            self._source.refuse(
                line_number, f"a node refers to node {child}, which is not defined above it"
            )
        if child and self._level_of[child] != level - 1:
            cause = f"a node of level {level} has a child of level {self._level_of[child]}"
            self._source.refuse(line_number, cause)
        self._has_parent[child] = True
        return self._index_of[child]

    @property
    def _planes(self) -> int:
        return max(1, min(self._highest_state, 255).bit_length())

    def _check_memory(self) -> None:
        leaves = (len(self._quarters[LEAF_LEVEL]) // 4) - 1
        needed = bytes_to_read(len(self._level_of) - 1, leaves, self._planes)
        self._source.context.budget.check(needed, self._source.context.name)

    def finish(self, states: int, generation: int) -> Quadtree:
        """Build a `Quadtree` from the nodes that have been parsed from a macrocell (.mc) file.

        The root is the file's last node or, if the file holds a Golly recording, the root of the
        frame at `generation`. Refuse the file if a cell's state is `states` or more.
        """
        if self._highest_state >= states:
            cause = (
                f"a cell has state {self._highest_state}, but the rule's last state is {states - 1}"
            )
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
        root = self._index_of[number]
        if root_level < self._lowest_level:
            return Quadtree.of(Blocks.empty())
        if root_level < _MIN_ROOT_LEVEL:
            half = 1 << (root_level - 1)
            (cells,) = self._cells_of(root_level, np.array([root], np.int32))
            return Quadtree.of(Blocks.from_states(cells, -half, 1 - half))

        count = len(self._table(LEAF_LEVEL))
        leaves = np.empty((self._planes, count, 4), np.uint64)
        for first in range(0, count, _NODES_AT_ONCE):
            indices = np.arange(first, min(first + _NODES_AT_ONCE, count), dtype=np.int32)
            cells = self._cells_of(LEAF_LEVEL, indices)
            leaves[:, indices] = bits.pack(cells.reshape(len(indices), -1), self._planes)
        levels = [self._table(level) for level in range(LEAF_LEVEL + 1, root_level + 1)]
        return Quadtree.reachable(leaves, levels, root)

    @property
    def _lowest_level(self) -> int:
        return 1 if 1 in self._quarters else PICTURE_LEVEL

    def _table(self, level: int) -> Nodes:
        return np.frombuffer(self._quarters[level], np.int32).reshape(-1, 4)

    def _cells_of(self, level: int, indices: Nodes) -> States:
        """Expand some quadtree nodes of one level into states, as `[node, row, column]`."""
        if level == 1:
            return self._table(1)[indices].astype(np.uint8).reshape(-1, 2, 2)
        if level == self._lowest_level:
            rows = np.frombuffer(self._pictures, np.uint8).reshape(-1, 8, 1)[indices]
            return np.unpackbits(rows, axis=2, bitorder="little")
        side = 1 << level
        children = self._cells_of(level - 1, self._table(level)[indices].ravel())
        # From [node, south, east, row, column] to [node, south, row, east, column].
        quarters = children.reshape(-1, 2, 2, side // 2, side // 2)
        return quarters.transpose(0, 1, 3, 2, 4).reshape(-1, side, side)


_MEMORY_ADVICE = "save as .rle, or allow more memory"
_TREE_FROM_BLOCKS = 5  # The peak memory of making a tree, as a multiple of the blocks' own.
_ROWS_AT_ONCE = 1 << 14

Squares = NDArray[Any]
"""Square patches of cells packed as bits, indexed `[patch, bit plane, row]`.

Each row is one integer, whose lowest bit is its leftmost cell.
"""


def write(pattern: PatternData, budget: Budget) -> Iterator[bytes]:
    if not pattern.cells.is_compressed:
        block_bytes = 8 * SIDE * pattern.cells.planes * pattern.cells.block_count
        budget.check(_TREE_FROM_BLOCKS * block_bytes, "making a macrocell", _MEMORY_ADVICE)
    tree = Quadtree.of(pattern.cells)
    if not pattern.topology.is_open and not pattern.cells.is_compressed:
        # On a board, these cells will be opened as blocks again, which takes two generations of
        # them.
        _check_opens(2 * 8 * SIDE * tree.planes * tree.block_count, budget)
    # Golly reads no 8×8 pictures for Generations or a rule table, even one with two states.
    has_pictures = isinstance(pattern.rule, Binary)
    tables = _tables_of(tree, PICTURE_LEVEL if has_pictures else 1, budget)

    generation = f"#G {pattern.generation}\n" if pattern.generation else ""
    yield f"[M2] (lifescope)\n#R {pattern.rule_text}\n{generation}".encode()
    yield note_lines(pattern.notes, "#N ", "#O ", "#C ")
    before_children = 0
    written = 0
    for level, table in sorted(tables.items()):
        for first in range(1, len(table), _ROWS_AT_ONCE):
            rows = table[first : first + _ROWS_AT_ONCE]
            if has_pictures and level == PICTURE_LEVEL:
                yield _picture_lines(rows)
            else:
                # A child's number is its index plus the count of nodes at levels below its own.
                yield _node_lines(level, np.where(rows, rows.astype(int) + before_children, 0))
        before_children = written
        written += len(table) - 1
    yield rules_in_text.definition_as_comments(pattern.rule.definition)


def _check_opens(needed: int, budget: Budget) -> None:
    """Refuse to write a file that would need more memory to open than the budget allows."""
    budget.check(needed, "reopening this pattern from a macrocell file", _MEMORY_ADVICE)


def _tables_of(tree: Quadtree, lowest: int, budget: Budget) -> dict[int, NDArray[Any]]:
    """Return a table of a quadtree's distinct nodes for each level from `lowest` up.

    Each table starts with the empty node. A node is four indices into the table of the level below.
    At level `lowest` a node is instead eight rows of eight cells if that level is 3, or four cells'
    states if it is 1.
    """
    tables: dict[int, NDArray[Any]] = {}
    rows_of_leaves = np.ascontiguousarray(tree.leaves).view(np.uint16)
    squares, indices = _distinct(rows_of_leaves.transpose(1, 0, 2))
    leaves = len(squares) - 1
    for level in range(LEAF_LEVEL + 1, tree.level + 1):
        tables[level], indices = _distinct(indices[tree.nodes(level)])

    for level in range(LEAF_LEVEL, lowest - 1, -1):
        nodes = sum(len(table) - 1 for table in tables.values()) + (len(squares) - 1)
        _check_opens(bytes_to_read(nodes, leaves, tree.planes), budget)
        if level > lowest:
            squares, indices = _distinct(_quarters_of(squares))
            tables[level] = indices.reshape(-1, 4)
    tables[lowest] = squares[:, 0] if lowest == PICTURE_LEVEL else _states_of(squares)
    return tables


def _distinct(items: NDArray[Any]) -> tuple[NDArray[Any], Nodes]:
    """Return an array's distinct items, and each original item's index among them.

    An item is a slice along the first axis, such as a quadtree node. The all-zero item comes first.
    `np.unique` would take five times the array's memory.
    """
    size = items[0].nbytes
    as_one_value = f"u{size}" if size in (2, 4, 8) else f"S{size}"
    keys = np.ascontiguousarray(items).reshape(len(items), -1).view(as_one_value).ravel()
    ordered = np.sort(keys)
    ordered = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    indices = np.empty(len(keys), np.int32)
    for first in range(0, len(keys), _ROWS_AT_ONCE):
        part = slice(first, first + _ROWS_AT_ONCE)
        indices[part] = np.searchsorted(ordered, keys[part])
    return ordered.view(items.dtype).reshape(-1, *items.shape[1:]), indices


def _quarters_of(squares: Squares) -> Squares:
    """Cut each square patch of cells into quarters, in the order NW, NE, SW, SE."""
    count, planes, side = squares.shape
    half = side // 2
    quarters = np.empty((count, 2, 2, planes, half), np.uint8)
    for south in (0, 1):
        rows = squares[:, :, south * half : (south + 1) * half]
        quarters[:, south, 0] = rows & ((1 << half) - 1)
        quarters[:, south, 1] = rows >> half
    return quarters.reshape(-1, planes, half)


def _states_of(squares: Squares) -> NDArray[Any]:
    """Unpack bit-packed 2×2 patches of cells into an array of states of shape `(patches, 4)`."""
    cells = _quarters_of(squares)[:, :, 0]
    return np.packbits(cells, axis=1, bitorder="little").reshape(-1, 4)


def _picture_lines(pictures: NDArray[np.uint8]) -> bytes:
    texts = ("$".join([ROW_TEXTS[row] for row in rows]) for rows in pictures.tolist())
    return "".join(text.rstrip("$") + "$\n" for text in texts).encode()


def _node_lines(level: int, quarters: NDArray[Any]) -> bytes:
    return b"".join(b"%d %d %d %d %d\n" % (level, *four) for four in quarters.tolist())
