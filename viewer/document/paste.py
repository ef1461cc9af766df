"""A *paste*: cells that follow the pointer until the user places them in the world.

A paste is made and changed on the tab's background thread.
"""

from dataclasses import dataclass, replace
from functools import cached_property

from lifescope.engine import editing
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.automaton import Automaton
from lifescope.engine.editing import FloatingCells, PasteMode, Transform
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.orientations import Position
from lifescope.engine.grid.raster import StateColours
from lifescope.engine.grid.topology import PLANE
from lifescope.engine.overrides import check_state
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules import Rule, conversion
from lifescope.engine.rules.extended import History, Super
from lifescope.engine.system.errors import OptionError, describe_count
from lifescope.engine.system.memory import Budget
from lifescope.viewer.document.world_content import WorldContent
from lifescope.viewer.view.lattice import Lattice
from lifescope.viewer.view.paste_preview import PastePreview

_PREVIEW_GRAIN = 4  # A preview's area is rounded out to 2^4 texels, so that small moves reuse it.


@dataclass(frozen=True)
class PasteResult:
    """The outcome of a paste: the area that it covers, to select, and a message to show."""

    selection: Rect
    remark: str
    """A message for the user about pasted cells that were changed or lost, or else empty."""


@dataclass(frozen=True)
class Paste:
    """A pattern that is waiting to be pasted, with its rule.

    It is immutable, so the window's thread and the worker thread can share it.
    """

    piece: FloatingCells
    """The cells to paste, with (0, 0) under the pointer.

    Hexagonal cells are always held in Golly's layout, where each row is shifted half a cell more
    than the last, even for a grid that shifts only every other row.
    """
    rule: Rule
    remark: str = ""
    """A message for the user if the pasted pattern's rule differs from the world's, or else empty.

    It may say, for example, that the world takes the pattern's rule.
    """

    @classmethod
    def of(cls, pattern: PatternData, budget: Budget, frame: Rect | None = None) -> "Paste":
        """Return a `Paste` that holds this pattern centred on the pointer, ready to be placed.

        If the rectangle `frame` contains the whole pattern, the empty margin within it is kept.
        """
        cells = pattern.cells.blocks(budget, "open it instead")
        if (bounds := cells.bounds) is None:
            raise OptionError("that pattern has no cells to paste")
        frame = frame if frame and frame.contains(bounds) else bounds
        centred = Rect.centred(frame.width, frame.height)
        piece = FloatingCells.of(cells.moved(centred.x - frame.x, centred.y - frame.y), centred)
        return cls(piece, pattern.rule)

    def preview(self, visible: Rect, shift: int, palette: StateColours) -> PastePreview:
        """Return a picture of the cells being pasted that lie in the rectangle `visible`.

        A texel covers `2**shift` cells each way, and `palette` has the colour of each state. Only
        the window's thread may call this.
        """
        cells, grain = self.piece.cells, shift + _PREVIEW_GRAIN
        area = Rect(*(number << grain for number in visible.coarsened(grain)))
        area = area.overlap(cells.bounds or area) or area
        if (key := (area, shift, palette.tobytes())) not in self._last_preview:
            self._last_preview.clear()
            self._last_preview[key] = PastePreview.of(cells, area, shift, palette)
        return self._last_preview[key]

    @cached_property
    def _last_preview(self) -> dict[object, PastePreview]:
        """A cache of the last picture of the cells being pasted, by area, zoom and colours."""
        return {}

    def adapted_to(self, automaton: Automaton) -> "Paste":
        """Return this `Paste` converted for a world whose rule may differ from the pattern's.

        History and Super rules have extra states that only annotate cells, and these annotations
        are dropped if the world's rule has no states for them. Any other state that the world's
        rule lacks is an error.
        """
        own, theirs = self.rule, automaton.rule
        if own == theirs:
            return self
        if self._brings_rule(automaton):
            return replace(self, remark=f"The world takes the pattern's rule, {own.name}.")
        cells = conversion.without_marks(self.piece.cells, own, theirs).blocks(automaton.budget)
        remarks = []
        if cells.highest_state() >= theirs.states:
            raise OptionError(
                f"that pattern is from {own.name}, and has states that {theirs.name} lacks",
                "paste it into a new tab, which takes its rule",
            )
        if own.name == theirs.name:
            remarks.append(
                f"The pattern is from another version of {own.name}; this world keeps its version."
            )
        elif _unmarked(own) != _unmarked(theirs):
            remarks.append(f"The pattern's rule is {own.name}, but this world's is {theirs.name}.")
        if cells is not self.piece.cells:
            remarks.append(f"Only live cells are pasted, without the marks from {own.name}.")
        piece = replace(self._with_cells(cells).piece, frame=self.piece.frame)
        return Paste(piece, theirs, remark=" ".join(remarks))

    def _brings_rule(self, automaton: Automaton) -> bool:
        """Return whether pasting this pattern would make the world adopt the pattern's rule.

        An empty world adopts the rule, unless the world's rule is a History or Super form of that
        rule. Any world adopts a rule table if the pasted cells have states that the world's own
        rule lacks.
        """
        theirs = automaton.rule
        if self.rule.definition and self.piece.cells.highest_state() >= theirs.states:
            return True
        return automaton.stored_bounds is None and _unmarked(theirs) != self.rule

    def moved(self, dx: int, dy: int, automaton: Automaton) -> "Paste":
        return replace(self, piece=self.piece.moved(dx, dy, automaton.budget))

    def turned(self, turn: Transform, automaton: Automaton) -> "Paste":
        is_hexagonal = self.rule.is_hexagonal or Lattice.of(automaton).shifted is not None
        return replace(self, piece=self.piece.turned(turn, is_hexagonal, automaton.budget))

    def advanced(self, automaton: Automaton, stop: Stop) -> "Paste":
        """Return a `Paste` whose cells have been stepped once, alone on an empty infinite grid."""
        rule, budget = self.rule, automaton.budget
        if rule.fills_empty_space:
            raise OptionError(
                f"cannot step a paste in {rule.name}, which brings empty space to life; "
                "place the paste first"
            )
        check_state(self.piece.cells.highest_state(), rule)
        alone = PatternData(self.piece.cells, rule, rule.grid_for(PLANE), automaton.generation)
        return self._with_cells(editing.advanced(alone, budget, stop).blocks(budget))

    def _with_cells(self, cells: Blocks) -> "Paste":
        if cells.bounds is None:
            raise OptionError("the paste was not changed, because it would have no live cells left")
        return replace(self, piece=replace(self.piece, cells=cells, frame=cells.bounds))

    def overhang(self, automaton: Automaton, cell: Position) -> int:
        """Return how many pasted cells would fall off a finite grid but fit on an infinite one.

        The result is always 0 if this world's grid cannot be made infinite.
        """
        topology = automaton.topology
        is_tied_to_its_board = (
            topology.mask
            or topology.offset_rows is not None
            or automaton.rule.fills_empty_space
            or automaton.wanted_engine == "gpu"
        )
        if topology.is_open or is_tied_to_its_board:
            return 0
        piece = self.adapted_to(automaton).piece.put_at(cell, None, automaton.budget)
        return piece.cells.population - piece.cells.cropped(topology.span(piece.frame)).population

    def put_down(
        self, content: WorldContent, cell: Position, mode: PasteMode, opens_plane: bool
    ) -> PasteResult:
        """Paste the pattern at `cell`. With `opens_plane`, first make the world's grid infinite."""
        automaton = content.automaton
        paste = self.adapted_to(automaton)
        check_state(paste.piece.cells.highest_state(), paste.rule)
        if opens_plane:
            content.set_rule(":")
        if paste.rule != automaton.rule:
            content.set_rule(paste.rule)
        topology, budget = automaton.topology, automaton.budget
        piece = paste.piece.put_at(cell, Lattice.of(automaton).shifted, budget)
        kept = topology.unmasked(piece.cells.cropped(topology.span(piece.frame))).blocks(budget)
        selection = content.mover.put_down(replace(piece, cells=kept), mode)
        remark = paste.remark
        if lost := piece.cells.population - kept.population:
            where = "off the board or under its mask" if topology.mask else "off the board"
            remark += f" {describe_count(lost)} of its cells fell {where}."
        return PasteResult(selection, remark.strip())


def _unmarked(rule: Rule) -> Rule:
    """Return the rule that a History or Super rule is built on, or any other rule as it is."""
    return rule.base if isinstance(rule, History | Super) else rule
