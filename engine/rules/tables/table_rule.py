"""`TableRule`: a rule defined by a Golly rule table, a Golly rule tree or a Python function.

This module also turns such a rule into the bitwise logic that computes each cell's next state.
"""

import hashlib
import math
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product
from typing import TYPE_CHECKING, Any

from lifescope.engine.grid.topology import Topology
from lifescope.engine.rules.circuit import (
    ODD_ROW,
    ONE,
    Circuit,
    Wire,
    any_of,
    cell,
    choose,
    transposed,
)
from lifescope.engine.rules.lookup import ChainLookup, Lookup, Offset
from lifescope.engine.rules.neighbourhoods import SQUARES
from lifescope.engine.rules.rule import Rule
from lifescope.engine.rules.synthesis import synthesise
from lifescope.engine.rules.tables import rule_file, von_neumann
from lifescope.engine.rules.tables.diagram import NE, NW, SE, SW, C, Diagram, N, S, wires_of
from lifescope.engine.rules.tables.rule_file import Section
from lifescope.engine.system import atomic
from lifescope.engine.system.errors import FileError, GpuError, LimitError, RuleError

if TYPE_CHECKING:
    from lifescope.engine.rules.tables.transitions import TransitionList

# With more gates than these, looking each cell up is faster than a circuit. On boards and tiles the
# limit grows with the number of lookup keys. HashLife's leaves have a fixed limit.
_GATES_PER_KEY = 180
_GATES_IN_LEAVES = 100
MAX_GATES_ON_GPU = 2_500
"""The most logic gates in a rule compiled for a GPU. Drivers take many seconds to compile more."""


@dataclass(frozen=True)
class TableRule(Rule):
    """A rule from a `.rule` file or from `make_rule`. Rules are compared by name and text."""

    spelling: str
    text: str = field(repr=False)
    """The text of the rule's `.rule` file. It is empty for von Neumann's rules, which have none."""
    diagram: "Diagram | TransitionList" = field(repr=False, compare=False)
    """The decision diagram that gives a cell's next state.

    A rule table that is too complex to become one is held as a list of its transitions instead.
    """
    on_hexagons: bool = field(default=False, repr=False)

    @classmethod
    def of(cls, text: str, location: str = "the rule", first_line: int = 1) -> "TableRule":
        """Parse the text of a `.rule` file.

        For error messages, the text starts on line `first_line` of the file `location`. Pickles
        call this method and `built_in` by name, so neither may be renamed.
        """
        named = rule_file.FIRST_LINE.search(text)
        name = named[1] if named and named[1] else "Unnamed"
        return cls.of_sections(name, rule_file.sections(text, location, first_line), location)

    @classmethod
    def of_sections(cls, name: str, sections: dict[str, Section], location: str) -> "TableRule":
        """Make a rule from a `.rule` file's sections. The first `@TABLE` or `@TREE` defines it."""
        kind = next((key for key in sections if key in ("TABLE", "TREE")), None)
        if kind is None:
            raise RuleError(f"{location} has no @TABLE or @TREE, so it does not say what cells do")
        diagram, on_hexagons = _read(kind, sections[kind])
        if kind == "TREE" and "ICONS" in sections:
            # A tree has no hexagonal neighbourhood, so only its icons can show that it is meant for
            # hexagons.
            has_hexagon_icons = any(line == "hexagons" for _, line in sections["ICONS"].lines)
            on_hexagons = has_hexagon_icons and not {NE, SW} & set(diagram.inputs)
        name = _as_one_word(name)
        return cls(name, rule_file.join_sections(name, sections), diagram, on_hexagons)

    @classmethod
    def built_in(cls, name: str) -> "TableRule":
        """Make von Neumann's rule "JvN29", or its extension "Nobili32" or "Hutton32"."""
        return cls(name, "", von_neumann.diagram_of(name))

    def __reduce__(self) -> tuple[Callable[..., "TableRule"], tuple[Any, ...]]:
        """Pickle the rule as its text, which every later version can read."""
        if self.text:
            return TableRule.of, (self.text,)
        return TableRule.built_in, (self.name,)

    def __str__(self) -> str:
        """Return a name that selects this rule when it is passed as `rule=`.

        If `make_rule` has made a different rule of the same name, a hash is added to the name.
        """
        is_reused = any(other.name == self.name and other != self for other in made_rules.values())
        return self._unique_name if is_reused and self._unique_name in made_rules else self.name

    @property
    def _unique_name(self) -> str:
        return f"{self.name}~{digest_of(self.text)}"

    def register(self) -> None:
        """Make this rule usable by name, as in `rule="Fire:T64,64"`, until the program ends."""
        made_rules[self.name] = made_rules[self._unique_name] = self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rule as a `.rule` file, which Golly can run too.

        Parameters
        ----------
        path : str or path
            A file whose name ends in `.rule`, or a folder in which to write `<name>.rule`. Golly
            finds a rule by its file's name, so the saved rule takes that name.
        """
        target = atomic.expanded(path)
        if target.is_dir():
            target /= f"{self.name}.rule"
        if target.suffix != ".rule":
            raise FileError(
                f"{target}: the name of a rule's file must end in .rule, like {self.name}.rule"
            )
        atomic.check_destination(target)
        text = rule_file.join_sections(_as_one_word(target.stem), rule_file.sections(self.text))
        with atomic.replacing(target) as file:
            file.write(text.encode(errors="surrogateescape"))

    @property
    def name(self) -> str:
        return self.spelling

    @property
    def definition(self) -> str:
        return self.text

    @property
    def states(self) -> int:
        return self.diagram.states

    @property
    def is_hexagonal(self) -> bool:
        return self.on_hexagons

    @property
    def fills_empty_space(self) -> bool:
        return bool(self.diagram.outcome(dict.fromkeys(self.diagram.inputs, 0)))

    def next_planes(self, offset_rows: int | None, true_cells: bool) -> list[Wire]:
        if wires := _wires(self, offset_rows, MAX_GATES_ON_GPU):
            return wires
        raise GpuError(
            f"{self.name} is too large for the GPU, as it needs over {MAX_GATES_ON_GPU:,} gates"
        )

    @property
    def circuit(self) -> Circuit:
        return _circuit(self, None, False, _GATES_IN_LEAVES)

    def circuit_on(self, topology: Topology, is_transposed: bool = False) -> Circuit:
        keys = math.ceil(len(self.diagram.inputs) / (8 // self.planes))
        return _circuit(self, topology.offset_rows, is_transposed, keys * _GATES_PER_KEY)


made_rules: dict[str, TableRule] = {}
"""The rules that `make_rule` has made, by name.

Each is stored under its plain name, which a later rule may take over, and also under `name~hash`,
which is unique.
"""


def digest_of(text: str) -> str:
    """Return eight hex digits that identify a rule's text."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:8]


def _as_one_word(name: str) -> str:
    """Replace with "_" each character that is unsafe in a rule's name.

    The name must work in a pattern file's header, as a file name, and before a suffix like `:T9,9`.
    """
    return "".join(
        letter if letter.isprintable() and letter not in " /\\:=$!#(,;@" else "_" for letter in name
    )


@lru_cache(maxsize=16)
def _read(kind: str, section: Section) -> tuple["Diagram | TransitionList", bool]:
    """Parse the `@TABLE` or `@TREE` section of a `.rule` file.

    Return the `Diagram` or `TransitionList` that gives a cell's next state, and whether the section
    declares a hexagonal neighbourhood.
    """
    from lifescope.engine.rules.tables import matching, transitions, tree

    if kind == "TREE":
        return tree.read(section), False
    work = transitions.WorkLimit(section.location)
    table = transitions.read(section, work)
    is_hexagonal = table.neighbourhood == "hexagonal"
    try:
        return matching.diagram_of(table, work), is_hexagonal
    except LimitError:
        if transitions.count_written_out(table) > transitions.MAX_TRANSITIONS:
            raise
    return transitions.TransitionList.of(table), is_hexagonal


def _bits_at(planes: int, offset_rows: int | None) -> dict[Offset, list[Wire]]:
    """Return the inputs of a rule's logic circuit, for each (dx, dy) of the 3×3 neighbourhood.

    Each of those cells has one input signal for each bit of its state.
    """
    bits = {
        (dx, dy): [cell(plane, dx).at(dy) for plane in range(planes)]
        for dx, dy in product((-1, 0, 1), repeat=2)
    }
    if offset_rows is not None:
        # On offset rows a cell touches two cells in the row above and two in the row below. Which
        # two depends on whether those rows are shifted.
        shifted = ODD_ROW if offset_rows else ~ODD_ROW
        left, right = (
            [choose(shifted, cell(plane, dx - 1), cell(plane, dx)) for plane in range(planes)]
            for dx in (0, 1)
        )
        for offset, side in ((NW, left), (N, right), (S, left), (SE, right)):
            bits[offset] = [wire.at(offset[1]) for wire in side]
    return bits


def _wires(rule: TableRule, offset_rows: int | None, max_gates: int) -> list[Wire] | None:
    """Build a rule's logic gates, and return a signal for each bit of a cell's next state.

    Return None if that takes over `max_gates` gates, unless the rule has only two states.
    """
    diagram = rule.diagram
    if rule.states == 2:
        cells = {(dx, dy): SQUARES[dy + 1, dx + 1].astype(int) for dx, dy in diagram.inputs}
        shifted = {None: None, 0: ~ODD_ROW, 1: ODD_ROW}[offset_rows]
        return [synthesise(diagram.outcome(cells) == 1, shifted=shifted)]
    if not isinstance(diagram, Diagram):
        return None
    # A lookup needs at least two inputs, and a rule with a single input never needs many gates.
    most = max_gates if len(diagram.inputs) > 1 else MAX_GATES_ON_GPU
    return wires_of(diagram, _bits_at(rule.planes, offset_rows).__getitem__, most)


@lru_cache(maxsize=64)
def _circuit(
    rule: TableRule, offset_rows: int | None, is_transposed: bool, max_gates: int
) -> Circuit:
    """Build a rule's `Circuit`, using lookup tables if gates alone would exceed `max_gates`."""
    lookup: Lookup | None = None
    wires = _wires(rule, offset_rows, max_gates)
    if wires is None:
        own = rule.diagram
        lookup = (
            ChainLookup.of(own.inputs, own.layers, rule.planes)
            if isinstance(own, Diagram)
            else own.scan
        )
        wires = _lookup_inputs(rule, lookup, offset_rows)
    return Circuit(transposed(wires) if is_transposed else wires, lookup)


def _lookup_inputs(rule: TableRule, lookup: Lookup, offset_rows: int | None) -> list[Wire]:
    """Build the logic circuit that gathers the bits needed to look up a cell's next state.

    Return its output wires, in the order that `Lookup.split_inputs` expects: whether the cell may
    change, the bits of its own state, and the bits of each index into the rule's lookup tables.
    """
    bits = _bits_at(rule.planes, offset_rows)
    is_near_a_cell = any_of(bit for offset in rule.diagram.inputs for bit in bits[offset])
    keys = [bit for key in lookup.keys for offset in reversed(key) for bit in bits[offset]]
    return [ONE if rule.fills_empty_space else is_near_a_cell, *bits[C], *keys]
