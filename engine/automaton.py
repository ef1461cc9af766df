"""The internals of a `World`: stepping, snapshots, edits and rasters.

The viewer and the commands use an `Automaton` directly, so that `World` need have only the
documented names.

Its cells have two forms, which differ only for a B0 rule on a finite board. Populations, bounds and
arrays give the true cells, meaning their real states. Snapshots, edits and rasters give the stored
cells, which are inverted in the generations whose background is alive; see `rules/binary.py`.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

import numpy as np

from lifescope.engine.algorithms import auto
from lifescope.engine.algorithms.dense import Board
from lifescope.engine.algorithms.factory import UniverseFactory, check_engine
from lifescope.engine.algorithms.universe import Universe
from lifescope.engine.algorithms.write_buffer import WriteBuffer
from lifescope.engine.formats.origin import Origin
from lifescope.engine.grid import algebra, arrays
from lifescope.engine.grid.bits import States
from lifescope.engine.grid.blocks import UNLIMITED
from lifescope.engine.grid.cells import Cells, cells_from_states
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.georeference import Georeference
from lifescope.engine.grid.raster import Raster, StateColours, of_cells
from lifescope.engine.grid.soup import Soup
from lifescope.engine.grid.topology import Surface, Topology
from lifescope.engine.indexing import locate, needs_extent, picked, picks_all
from lifescope.engine.overrides import Overrides, centred_on, check_state
from lifescope.engine.pattern_data import PatternData, inverted_area
from lifescope.engine.rules import Rule, RuleRequest, conversion, spell
from lifescope.engine.rules.tables.rule_folders import rule_folders_near
from lifescope.engine.system.errors import (
    Advice,
    LimitError,
    OptionError,
    RuleError,
    describe_count,
)
from lifescope.engine.system.interrupt import deferred_interrupt
from lifescope.engine.system.memory import Budget
from lifescope.engine.system.numbers import MAX_DIGITS, TOO_LARGE


@dataclass(frozen=True)
class RuleChange:
    """An edit that gives a world a new rule and grid."""

    rule: Rule
    topology: Topology
    keeps_true_cells: bool = False
    """Whether switching a world to a new rule keeps each cell alive or dead, as a script expects.

    This matters only if the old or new rule has B0, since such a rule's cells are held inverted in
    some generations. If False, the bits in memory stay the same instead, and so the window's
    picture does too.
    """


class Automaton:
    """A world's cells, rule and generation. One thread at a time may use it."""

    def __init__(
        self,
        pattern: PatternData,
        name: str,
        engine: str,
        budget: Budget,
        soup: Soup | None = None,
        georeference: Georeference | None = None,
    ) -> None:
        check_engine(engine)
        self.name = name
        self.wanted_engine = engine
        self.budget = budget
        """The highest memory budget that the world has had.

        Exporting or copying the world's cells is refused if it would need more memory than this.
        """
        self.soup = soup
        """The settings that generated the world's first cells, if it began as a soup."""
        self.georeference = georeference
        """The shape, dtype and geographic position of any array that the world was made from."""
        self.origin: Origin | None = None
        """The file that the world was loaded from, if any."""
        self.on_edit: Callable[[Cells | RuleChange], None] | None = None
        """A callback for each edit of the world.

        It receives the XOR of the old and new cells, or a `RuleChange` if the rule or grid changed.
        """
        self._snapshots: WeakKeyDictionary[Cells, tuple[Rule, Topology]] = WeakKeyDictionary()
        self._sparse_snapshots: WeakSet[Cells] = WeakSet()
        self._former_tables: dict[str, Rule] = {}
        """The rules from .rule files that a world has had, by name, in case the files are gone."""
        self._start_from(pattern, budget)

    def _start_from(self, pattern: PatternData, budget: Budget) -> None:
        factory = UniverseFactory(pattern.rule, pattern.topology, budget)
        if pattern.cells in self._sparse_snapshots and self._is_own(pattern):
            # The snapshot came from a sparse universe; a dense one could be many times slower.
            factory = replace(factory, is_sparse=True)
        self.selector = auto.start(factory, self.wanted_engine, pattern.cells, pattern.generation)
        self._writes = WriteBuffer(self.selector)
        self.rule = pattern.rule
        if self.rule.definition:
            self._former_tables[self.rule.name] = self.rule
        self.topology = pattern.topology
        if not self.rule.has_b0 and self.topology.rect and self.topology.surface is Surface.PLANE:
            # Without B0 the outside is dead however it was spelled, and a new rule keeps it so.
            self.topology = replace(self.topology, truly_dead=True)
        self.notes = pattern.notes

    def restore(self, pattern: PatternData) -> None:
        """Replace the world's cells, rule and generation with those of `pattern`.

        After an error the world is unchanged. A `pattern` that came from this world's `snapshot` is
        never refused for lack of memory, so the world can always return to an earlier state.
        """
        allowance = self.factory.budget
        try:
            self._start_from(pattern, allowance)
        except LimitError:
            if not self._is_own(pattern):
                raise
            self._start_from(pattern, UNLIMITED)
            self.allow(allowance)
            self.trim()

    def _is_own(self, pattern: PatternData) -> bool:
        """Return whether `pattern` is a snapshot that this world took."""
        return self._snapshots.get(pattern.cells) == (pattern.rule, pattern.topology)

    def set_rule(self, request: RuleRequest, keeps_true_cells: bool = False) -> str:
        """Change the world to the rule, and any grid, that the user named.

        Return a notice for the user if any cells had to be cleared, or else "".
        """
        nearby = rule_folders_near(self.origin.path.parent) if self.origin else ()
        overrides = Overrides(request, nearby=nearby, former=tuple(self._former_tables.values()))
        rule, topology = overrides.apply_to(self.rule, self.topology)
        if spell(rule, topology) == self.rule_text and rule.definition == self.rule.definition:
            return ""
        return self.change_rule(RuleChange(rule, topology, keeps_true_cells))

    def change_rule(self, change: RuleChange) -> str:
        """Change the rule and grid, and return a notice if any cells had to be cleared.

        Cells in states that the new rule lacks are cleared. If the new grid would cut cells off,
        the pattern is moved to its middle.
        """
        old = self.snapshot()
        # An endless live background cannot be held as true cells.
        can_be_true = change.topology.rect or not change.rule.has_b0
        keeps_true_cells = change.keeps_true_cells and can_be_true
        old_board = self.inverted_area
        new_board = inverted_area(change.rule, change.topology, old.generation)
        # Inverting takes a whole board's memory, and inverting the same board twice does nothing.
        if old_board == new_board:
            keeps_true_cells = False
        if keeps_true_cells and old_board:
            self._check_can_invert(old_board, old.rule)
        cells = old.true_cells if keeps_true_cells else old.cells
        # A Larger than Life rule with B0 stores inverted cells on the plane, but never on a board.
        must_invert = change.rule.name == old.rule.name and (
            change.rule.is_inverted(old.generation) != old.rule.is_inverted(old.generation)
        )
        if must_invert and (board := old.topology.rect):
            self._check_can_invert(board, old.rule)
            cells = algebra.inverted(cells, board)
        unmarked = conversion.without_marks(cells, old.rule, change.rule)
        cells = conversion.without_invalid_states(unmarked, change.rule)
        cleared = 0 if cells is unmarked else unmarked.population - cells.population
        if not change.topology.holds(cells.bounds):
            cells = centred_on(cells, change.topology, "the pattern", self.budget)
        if must_invert and (board := change.topology.rect):
            self._check_can_invert(board, change.rule)
            cells = algebra.inverted(cells, board)
        new = replace(old, cells=cells, rule=change.rule, topology=change.topology)
        if keeps_true_cells and new_board:
            self._check_can_invert(new_board, new.rule)
            new = new.with_true_cells(cells)
        with deferred_interrupt():
            self.restore(new)
            if self.on_edit:
                self.on_edit(change)
        return _notice_of_clearing(cleared, change.rule) if cleared else ""

    def _check_can_invert(self, board: Rect, rule: Rule) -> None:
        Board.check_fits(board.width, board.height, rule, self.budget, Advice.MORE_MEMORY)

    def snapshot(self) -> PatternData:
        """Return the world's cells, rule and generation as an immutable value for any thread."""
        cells = self._universe.snapshot()
        self._snapshots[cells] = (self.rule, self.topology)
        if self.factory.is_sparse:
            self._sparse_snapshots.add(cells)
        return PatternData(cells, self.rule, self.topology, self.generation, self.notes)

    @property
    def factory(self) -> UniverseFactory:
        """The `UniverseFactory` that made the `Universe` which holds the world's cells.

        The factory's `budget` is the most memory that the cells may now take.
        """
        return self.selector.factory

    @property
    def _universe(self) -> Universe:
        """The `Universe` object that stores and steps the cells, with all pending edits applied."""
        return self._writes.up_to_date()

    @property
    def rule_text(self) -> str:
        return spell(self.rule, self.topology)

    @property
    def engine(self) -> str:
        """The name of the engine that is stepping the cells now."""
        return self.selector.lead.universe.engine

    @property
    def generation(self) -> int:
        return self.selector.lead.universe.generation

    @property
    def seconds(self) -> float:
        """The seconds spent stepping the world so far, not counting loading or compiling."""
        return self.selector.seconds

    @property
    def nbytes(self) -> int:
        """The bytes that the world's cells take.

        This includes any second copy that "auto" mode holds while it times another engine.
        """
        return self.selector.nbytes

    def allow(self, budget: Budget) -> None:
        """Set how much memory the cells may take, as when several worlds share one budget.

        Cells that are already held stay, and can be read, drawn and saved as before.
        """
        if budget.limit > self.budget.limit:
            self.budget = budget
        self.selector.allow(budget)

    def trim(self) -> None:
        """Free the memory that only makes stepping faster, such as HashLife's results."""
        self.selector.trim()

    def step_towards(self, request: auto.Request, seconds: float = math.inf) -> None:
        """Step until the world reaches `request.goal`, or `request.stop()` returns true.

        Stepping also ends after about `seconds`.
        """
        if request.goal >= TOO_LARGE:
            raise LimitError(
                f"a generation number can have at most {MAX_DIGITS} digits; ask for fewer "
                "generations"
            )
        self._writes.flush()
        deadline = time.perf_counter() + seconds
        while self.generation < request.goal and not request.stop():
            self.selector.advance(request)
            if time.perf_counter() >= deadline:
                return

    def run(self, generations: int, record: auto.PopulationRecord | None = None) -> None:
        """Advance by `generations`. Ctrl-C takes effect only between short bursts of stepping."""
        goal = self.generation + generations
        self._writes.flush()
        # One generation of a small board is too quick to need stopping.
        if generations == 1 and goal < TOO_LARGE and not record and self.selector.step_at_once():
            return
        while self.generation < goal:
            with deferred_interrupt() as interrupted:
                self.step_towards(auto.Request(goal, interrupted, record=record))

    # The stored cells.

    @property
    def stored_population(self) -> int:
        return self._universe.population()

    @property
    def stored_bounds(self) -> Rect | None:
        return self._universe.bounds()

    @property
    def extent(self) -> Rect | None:
        """The grid's rectangle, cut down to the live cells' bounds wherever the grid is endless."""
        return self.topology.rect or self.topology.extent(self.stored_bounds)

    def raster(self, view: Rect, shift: int, palette: StateColours | None = None) -> Raster:
        """Return a raster of the cells in `view`, with `2**shift` cells to a texel's side.

        A texel of several cells holds their density, or their mean colour if `palette` is given.
        """
        return self._universe.raster(view, shift, palette)

    def mask_raster(self, view: Rect, shift: int) -> Raster | None:
        """Return an image of the cells that the grid's mask keeps dead, or None with no mask.

        Any thread may call this.
        """
        mask = self.topology.mask
        return of_cells(mask.cells, view, shift) if mask else None

    def cells_in(self, rect: Rect) -> Cells:
        return self._universe.extract(rect)

    def apply(self, change: Cells) -> None:
        """Edit the world by XORing each cell's state with its state in `change`.

        Applying the same change again undoes it. Under a B0 rule the XOR acts on the cells as they
        are stored, which may be inverted. Cells that are beyond the grid, or that its mask keeps
        dead, are left out, so they never reach the `Universe` that steps the world.
        """
        if change.bounds and not self.topology.holds(change.bounds):
            change = algebra.cropped(change, self.topology.span(change.bounds))
        change = self.topology.unmasked(change)
        if change.bounds:
            self._writes.toggle(change)
            if self.on_edit:
                self.on_edit(change)

    def paste(self, pattern: PatternData) -> None:
        """Lay a pattern over the world's cells; raise an error if it does not suit the world.

        The pattern must have the world's rule, and lie within its grid.
        """
        if self.rule.has_b0 or self.rule.fills_empty_space or self.topology.offset_rows is not None:
            raise RuleError(
                f"a Pattern cannot be pasted in {self.rule_text}, which has B0 or offset rows",
                "set the cells with world[rows, columns] = pattern.to_array()",
            )
        if pattern.rule != self.rule:
            raise RuleError(
                f"a pattern in {pattern.rule.name} cannot be pasted into a world in "
                f"{self.rule.name}",
                "paste ls.Pattern(pattern, rule=world.rule)",
            )
        if (bounds := pattern.cells.bounds) is None:
            return
        if not self.topology.holds(bounds):
            raise OptionError(
                f"the pattern, {bounds.width}×{bounds.height} at ({bounds.x}, {bounds.y}), reaches "
                f"beyond the grid {self.topology}",
                "shift it towards (0, 0), which is the middle of the grid",
            )
        old = self.cells_in(bounds)
        try:
            self.apply(algebra.xor(old, algebra.overlaid(old, pattern.cells)))
        except LimitError as error:
            if pattern.cells.is_compressed and self.topology.is_open and self.engine != "hashlife":
                raise LimitError(error.cause, "use ls.load(ls.Pattern(world) + pattern)") from None
            raise

    # The true cells.

    @property
    def inverted_area(self) -> Rect | None:
        """The finite grid's rectangle if the cells are now stored inverted, or else None.

        Cells are stored inverted only under a B0 rule.
        """
        return inverted_area(self.rule, self.topology, self.generation)

    @property
    def population(self) -> int:
        counted = self.stored_population
        return self.topology.cell_count - counted if self.inverted_area else counted

    @property
    def bounds(self) -> Rect | None:
        board = self.inverted_area
        return algebra.bounds_of_inverted(self._dead_in, board) if board else self.stored_bounds

    def _dead_in(self, rect: Rect) -> Cells:
        """Return a pattern that has a 1 for each dead cell in `rect`, and 0 for each live cell.

        Cells that the grid's mask keeps dead get a 1 too. Call this only in a generation in which a
        B0 rule has the cells stored inverted.
        """
        cells, mask = self.cells_in(rect), self.topology.mask
        return algebra.xor(cells, mask.cells.cropped(rect)) if mask else cells

    def _inverted(self, states: States, rect: Rect) -> States:
        """Convert the stored cells in `rect` to their real states, or back again.

        The two differ only while a B0 rule inverts the stored cells. Any cells that the grid keeps
        permanently dead are 0 in both.
        """
        if not self.inverted_area:
            return states
        mask = self.topology.mask
        return states ^ (~mask.read(rect) if mask else np.uint8(1))

    def locate(self, key: Any) -> tuple[Rect, Any]:
        """Return the rectangle that `world[key]` reads, and a numpy index into its cell states."""
        # On the plane, finding the extent takes a look at every cell.
        extent = self.extent if needs_extent(key, self.topology) else None
        return locate(key, self.topology, extent)

    def read(self, rect: Rect) -> States:
        """Return an array of the states in `rect`, undoing any inversion by a B0 rule.

        `rect` must lie within the grid.
        """
        arrays.check_size(rect, self.budget)
        if rect.width and rect.height and self._writes.is_small(rect):
            return self._inverted(self._writes.read(rect), rect)
        extent = self.extent
        part = extent and rect.overlap(extent)
        if part == rect:
            states = self._universe.read(rect)
        else:
            states = np.zeros((rect.height, rect.width), np.uint8)
            if part:
                local = part.moved(-rect.x, -rect.y)
                states[local.y : local.bottom, local.x : local.right] = self._universe.read(part)
        return self._inverted(states, rect)

    def write(self, rect: Rect, key: Any, states: States) -> None:
        """Set cells as `array[key] = states` would, if `array` were the cells in `rect`.

        In `states` 0 always means dead, even while a B0 rule has the cells inverted in memory.
        """
        check_state(int(states.max(initial=0)), self.rule)
        background = 1 if self.inverted_area else 0
        is_large = not self._writes.is_small(rect)
        if is_large and states.ndim == 0 and states == background and picks_all(key):
            # This only clears the stored cells in the rectangle, which needs no array.
            if part := self.extent and rect.overlap(self.extent):
                self.apply(self.cells_in(part))
            return
        arrays.check_size(rect, self.budget, way_out="set a smaller region")
        old = self.read(rect)
        shape = picked(old, key).shape
        new = old.copy()
        try:
            new[key] = states
        except ValueError:
            raise OptionError(
                f"cells of shape {states.shape} do not fit a region of {shape}"
            ) from None
        flips = new ^ old
        if self.topology.mask:
            flips[self.topology.mask.read(rect)] = 0
        if flips.any():
            self._writes.write(rect, flips)
            if self.on_edit:
                self.on_edit(cells_from_states(flips, rect.x, rect.y))

    def fill(self, states: States) -> None:
        """Give a new finite grid its first cells, as an array of states.

        The array must be 0 at any cells that the grid keeps permanently dead.
        """
        check_state(int(states.max(initial=0)), self.rule)
        assert self.topology.rect
        self.selector.fill(self.topology.rect, self._inverted(states, self.topology.rect))


def _notice_of_clearing(count: int, rule: Rule) -> str:
    cells = (
        "1 cell in a higher state was"
        if count == 1
        else f"{describe_count(count)} cells in higher states were"
    )
    return f"the last state of {rule.name} is {rule.states - 1}, so {cells} cleared"
