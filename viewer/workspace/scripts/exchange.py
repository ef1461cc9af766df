"""Worker-thread jobs that copy a world's cells for a script, and replace them with its result."""

from dataclasses import dataclass

from lifescope.engine import editing
from lifescope.engine.automaton import Automaton
from lifescope.engine.editing import FloatingCells, PasteMode
from lifescope.engine.grid import algebra
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.system.errors import OptionError
from lifescope.viewer.document.world_content import WorldContent


@dataclass(frozen=True)
class ScriptInput:
    """The cells that a script is given, with the world's rule, grid and generation at the time."""

    pattern: PatternData
    selection: Rect | None
    """The selected area, or None if the script is given the whole world."""

    @classmethod
    def of(cls, automaton: Automaton, selection: Rect | None) -> "ScriptInput":
        """Copy the selected cells, or raise `OptionError` if a `Pattern` cannot hold them."""
        if automaton.rule.has_b0 or automaton.rule.fills_empty_space:
            raise OptionError(
                f"scripts cannot run in {automaton.rule.name}, which brings empty space to life",
                "use the Edit and Arrange menus",
            )
        if automaton.topology.offset_rows is not None:
            raise OptionError(
                "scripts cannot run on hexagons in offset rows", "use the Edit and Arrange menus"
            )
        cells = automaton.cells_in(selection) if selection else automaton.snapshot().cells
        pattern = PatternData(cells, automaton.rule, automaton.topology, automaton.generation)
        return cls(pattern, selection)

    @property
    def area(self) -> Rect:
        """The area that a script runs on: the selection, else the board, else the cells' bounds."""
        extent = self.pattern.topology.extent(self.pattern.cells.bounds)
        return self.selection or extent or Rect(0, 0, 0, 0)


@dataclass(frozen=True)
class ScriptEdit:
    """A record of how the world's cells and selection changed when a script's result was put in."""

    selection: Rect | None
    """The area to select, which holds all the cells that the script returned.

    It is None if the script ran on the whole world.
    """
    has_changed: bool
    covered: int = 0
    """The number of cells outside the selection that a script's resulting pattern overwrote."""


def put_result(content: WorldContent, given: ScriptInput, result: PatternData) -> ScriptEdit:
    """Replace the cells that a script was given by its result, as one step of undo.

    Raise `OptionError`, and change nothing, if that would lose an edit or part of the result.
    """
    automaton, old, new = content.automaton, given.pattern.cells, result.cells
    _check_result_fits(automaton, given, result)
    if algebra.same(old, new):
        return ScriptEdit(given.selection, has_changed=False)
    content.timeline.begin_undo_step("script")
    if given.selection:
        edit = _replace_selection(content, given.selection, old, new)
    else:
        automaton.apply(algebra.xor(old, new))
        edit = ScriptEdit(None, has_changed=True)
    content.timeline.begin_undo_step()
    return edit


def _replace_selection(
    content: WorldContent, selection: Rect, old: Cells, new: Cells
) -> ScriptEdit:
    """Erase the selected cells `old` from the world, and paste the cells `new` as the same edit."""
    automaton, mover = content.automaton, content.mover
    frame = new.bounds if new.bounds and not selection.contains(new.bounds) else selection
    piece = FloatingCells.of(new.blocks(automaton.budget, editing.SELECT_LESS), frame)
    expected = automaton.stored_population - old.population + new.population
    mover.move(selection, 0, 0)  # The mover records the selection, so that Undo brings it back.
    selection = mover.put_down(piece, PasteMode.ADD, first=old)
    return ScriptEdit(selection, True, covered=expected - automaton.stored_population)


def _check_result_fits(automaton: Automaton, given: ScriptInput, result: PatternData) -> None:
    """Raise `OptionError` if the pattern that a script returned cannot be put into the world.

    The pattern must suit the world's rule and grid, and the cells that the script was `given` must
    not have changed since.
    """
    topology, cells = automaton.topology, result.cells
    is_same_kind = (automaton.rule, topology) == (given.pattern.rule, given.pattern.topology)
    now = is_same_kind and ScriptInput.of(automaton, given.selection)
    if not (now and now.pattern.same_as(given.pattern)):
        raise OptionError("the world changed while the script ran")
    if result.rule != automaton.rule:
        raise OptionError(
            f"the result's rule is {result.rule.name}, but the world's is {automaton.rule.name}"
        )
    if not topology.holds(cells.bounds):
        raise OptionError("some of the result's cells would fall off the board")
    if topology.unmasked(cells).population < cells.population:
        raise OptionError("some of the result's cells would fall under the board's mask")
