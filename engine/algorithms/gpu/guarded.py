"""Holds and steps a finite grid, a *board*, on the GPU, and carries on if the GPU fails.

The master copy of the cells is a *journal* in this process: a checkpoint, and every edit and skip
since. A *skip* passes over generations without stepping them, when the cells are known to repeat.
Stepping needs no entry, as each entry has its generation.

    checkpoint      edit   edit       skip            now
        ●────────────○──────○──────────○┄┄┄┄┄┄○────────┤   generations
                         ▲
            a board that has replayed one entry

The board is only a copy that is quick to step and to read. Edits go into the journal, and the board
catches up when it is next needed. A board whose state is in doubt is thrown away, and another is
made from the journal:

    what happened                                  where the new board is
    the GPU failed                                 on the CPU, for good, with a notice
    a call was abandoned, or the program forked    on the GPU again
"""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from lifescope.engine.algorithms import loading
from lifescope.engine.algorithms.dense import make_board
from lifescope.engine.algorithms.gpu.process import Abandoned, GpuLost, never_stop
from lifescope.engine.algorithms.gpu.remote_board import RemoteBoard
from lifescope.engine.algorithms.larger_than_life import LargerThanLifeUniverse
from lifescope.engine.algorithms.universe import Stop, Universe
from lifescope.engine.grid.bits import States
from lifescope.engine.grid.blocks import UNLIMITED, Blocks
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.raster import Raster, StateColours
from lifescope.engine.grid.topology import Topology
from lifescope.engine.rules import Rule
from lifescope.engine.rules.larger_than_life import LargerThanLife
from lifescope.engine.system import notices
from lifescope.engine.system.errors import GpuError, describe_count
from lifescope.engine.system.interrupt import deferred_interrupt

# A checkpoint is due once the GPU has stepped for `_LEAST_SECONDS` and for `_WORK_PER_COST` times
# as long as a checkpoint takes. It is also due once the entries outweigh both `_LEAST_EDIT_BYTES`
# and the checkpoint.
_LEAST_SECONDS = 1.0
_WORK_PER_COST = 30
_LEAST_EDIT_BYTES = 1 << 20
_BYTES_PER_ENTRY = 1024


class _JournalEntry(NamedTuple):
    generation: int
    change: Cells | int
    """One logged change to a grid: the cells to toggle, or a jump in the generation count.

    A jump is a number of generations that need no computing, because the pattern repeats.
    """


class Journal:
    """A saved copy of a grid's cells at `generation`, and a log of the changes made since.

    A change is an edit, or a number of generations that were skipped without stepping.
    """

    def __init__(self, cells: Blocks, generation: int, copy_seconds: float = 0.0) -> None:
        self.cells = cells
        self.generation = generation
        self.copy_seconds = copy_seconds
        """The seconds that it takes to move the cells to or from the GPU."""
        self.stepping_seconds = 0.0
        """The seconds spent stepping on the GPU since the cells were last copied to the CPU."""
        self.entries: list[_JournalEntry] = []
        self._entry_bytes = 0
        self._replayed = 0

    @property
    def is_checkpoint_due(self) -> bool:
        is_long = self.stepping_seconds >= max(_LEAST_SECONDS, _WORK_PER_COST * self.copy_seconds)
        return is_long or self._entry_bytes > max(_LEAST_EDIT_BYTES, self.cells.nbytes)

    def add(self, generation: int, change: Cells | int) -> None:
        """Log a change to the cells, so that it can be replayed if the GPU fails.

        `change` is either cells to toggle, or a number of generations skipped without stepping.
        """
        self.entries.append(_JournalEntry(generation, change))
        self._entry_bytes += _BYTES_PER_ENTRY + (0 if isinstance(change, int) else change.nbytes)

    def rewind(self) -> None:
        """Go back to the start of the log of edits to a grid, so that `replay` makes them all."""
        self._replayed = 0

    def replay(self, board: Universe, goal: int, stop: Stop) -> bool:
        """Step the grid `board` to generation `goal`, making each logged change not yet made.

        A change is an edit, or a jump over generations that need no computing. Return whether
        `board` got there, with all of them made, before `stop()` turned true.
        """
        for generation, change in self.entries[self._replayed :]:
            if not _step_to(board, generation, stop):
                return False
            if isinstance(change, int):
                board.skip(change)
            else:
                board.toggle(change)
            self._replayed += 1
        return _step_to(board, goal, stop)


def _step_to(board: Universe, goal: int, stop: Stop) -> bool:
    """Step a grid to generation `goal`; return whether it got there before `stop()` turned true."""
    while board.generation < goal and not stop():
        board.step(goal - board.generation, stop)
    return board.generation == goal


def make_on_cpu(cells: Blocks, rule: Rule, topology: Topology, generation: int) -> Universe:
    """Make a grid that numpy steps, to replace a failed GPU or to check a GPU's results.

    No memory budget limits the grid, since the cells have nowhere else to go.
    """
    if isinstance(rule, LargerThanLife):
        return LargerThanLifeUniverse(cells, rule, topology, generation, UNLIMITED)
    assert topology.rect
    return make_board(cells, rule, topology, topology.rect, generation)


Result = TypeVar("Result")


@dataclass
class _Lineage:
    """A record of whether the GPU has failed, shared by a grid and all copies made from it.

    Undoing an edit or copying a world makes such a copy. After one has met a GPU failure, later
    ones start on the CPU, without warning the user again.
    """

    has_gpu_failed: bool = False


_lineages: WeakKeyDictionary[Cells, _Lineage] = WeakKeyDictionary()
"""A map from each snapshot of a grid that began on the GPU to a flag for whether the GPU failed.

A grid shares one flag with all its snapshots, and with the grids that are made from them.
"""


class GuardedBoard(Universe):
    """A finite grid that steps on the GPU for as long as that works, and then on the CPU."""

    nbytes = 0

    def __init__(self, cells: Blocks, rule: Rule, topology: Topology, generation: int) -> None:
        """Put the cells on the GPU, or raise `GpuError` if it cannot take them.

        If `cells` is a snapshot of a grid that began on the GPU, fall back on the CPU instead of
        raising, so that undo and returning to an earlier generation always work.
        """
        self.generation = generation
        self.engine = "gpu"
        self._rule = rule
        self._topology = topology
        self._board: Universe | None = None
        self.journal: Journal | None = Journal(cells, generation)
        """A saved copy of the cells and a log of later edits, for recovery if the GPU fails.

        This attribute becomes None once stepping has moved to the CPU.
        """
        self._lineage = _lineages.get(cells, _Lineage())
        if self._lineage.has_gpu_failed:
            self.engine = "numba"
        try:
            try:
                self._catch_up(never_stop)
            except GpuLost:
                # The GPU may have been reset long ago, while idle, and work in a new process.
                self._catch_up(never_stop)
        except GpuError as error:
            if cells not in _lineages:
                raise
            self._leave_gpu(error)

    # Stepping.

    def step(self, generations: int, stop: Stop) -> None:
        with self._guard():
            if board := self._catch_up(stop):
                started = time.perf_counter()
                try:
                    board.step(generations, stop)
                finally:
                    self.generation = board.generation
                if self.journal:
                    self.journal.stepping_seconds += time.perf_counter() - started
                self._take_checkpoint_if_due(stop)
        # If the GPU has just failed, replay now, while `stop` can break it off. The caller may read
        # the cells next, and a read takes no `stop`.
        if self._board is None and self.engine != "gpu":
            with self._guard():
                self._catch_up(stop)

    def skip(self, generations: int) -> None:
        if self.journal:
            self.journal.add(self.generation, generations)
        else:
            self._with_board(lambda board: board.skip(generations))
        self.generation += generations

    # Reading the cells.

    def population(self) -> int:
        return self._with_board(lambda board: board.population())

    def bounds(self) -> Rect | None:
        return self._with_board(lambda board: board.bounds())

    def read(self, rect: Rect) -> States:
        return self._with_board(lambda board: board.read(rect))

    def raster(self, view: Rect, shift: int, palette: StateColours | None) -> Raster:
        return self._with_board(lambda board: board.raster(view, shift, palette))

    def extract(self, rect: Rect) -> Cells:
        return self._with_board(lambda board: board.extract(rect))

    def snapshot(self) -> Cells:
        """Return all the cells, and also keep them as a backup in case the GPU fails."""
        return self._with_board(self._snapshot_of)

    def _snapshot_of(self, board: Universe) -> Cells:
        started = time.perf_counter()
        cells = board.snapshot().blocks(UNLIMITED)
        if self.journal:
            self.journal = Journal(cells, self.generation, time.perf_counter() - started)
        _lineages[cells] = self._lineage
        return cells

    # Changing the cells.

    def toggle(self, change: Cells) -> None:
        if self.journal:
            self.journal.add(self.generation, change)
        else:
            self._with_board(lambda board: board.toggle(change))

    # Keeping a board that is up to date.

    def _with_board(self, action: Callable[[Universe], Result]) -> Result:
        """Call `action` on the grid, once every pending step and edit has been applied to it.

        If the GPU fails meanwhile, rebuild the grid and call `action` again.
        """
        while True:
            with deferred_interrupt() as interrupted, self._guard():
                if board := self._catch_up(interrupted):
                    self._take_checkpoint_if_due(interrupted)
                    return action(board)

    @contextmanager
    def _guard(self) -> Iterator[None]:
        """If the `with` block fails, discard the working copy of the grid that the GPU steps.

        That copy is rebuilt from a checkpoint and a log of edits when next needed. `GpuError` and
        `Abandoned` (a wait for the GPU was given up) are swallowed, and other exceptions propagate.
        """
        try:
            yield
        except GpuError as error:
            self._lineage.has_gpu_failed = True
            self._leave_gpu(error)
        except Abandoned:
            self._board = None
        except BaseException:
            if self.journal:
                self._board = None
            raise

    def _leave_gpu(self, error: GpuError) -> None:
        """Give up on the GPU, so that the grid is rebuilt on the CPU, and tell the user why."""
        assert self.journal
        self._board = None
        self.engine = "numba"
        since = describe_count(self.journal.generation)
        notices.tell(f"{error.cause}; carrying on with the CPU, from generation {since}")

    def _catch_up(self, stop: Stop) -> Universe | None:
        """Return the working copy of the grid, stepped to `self.generation` with every edit made.

        Return None if `stop()` turns true first. If there is no working copy, as at the start or
        after a GPU failure, build one from the cells saved in `self.journal`.
        """
        journal = self.journal
        if journal is None:
            return self._board
        if self._board is None:
            journal.rewind()
            make = self._make_on_gpu if self.engine == "gpu" else self._make_on_cpu
            self._board = make(journal, stop)
        board = self._board
        if board is None:
            return None
        self.engine = board.engine
        self.nbytes = board.nbytes
        if isinstance(board, RemoteBoard):
            board.stop = stop
        if not journal.replay(board, self.generation, stop):
            return None
        if self.engine != "gpu":
            self.journal = None
        return board

    def _make_on_gpu(self, journal: Journal, stop: Stop) -> Universe:
        board = RemoteBoard(self._rule, self._topology, journal.generation, stop)
        started = time.perf_counter()
        board.load(journal.cells)
        journal.copy_seconds = time.perf_counter() - started
        return board

    def _make_on_cpu(self, journal: Journal, stop: Stop) -> Universe | None:
        """Rebuild the grid on the CPU, from the last copy of the GPU's cells that `journal` holds.

        First wait for the CPU's stepping code to load, and return None if `stop()` turns true.
        """
        numba = loading.load(
            loading.LARGER_THAN_LIFE if isinstance(self._rule, LargerThanLife) else loading.BOARD
        )
        while not wait([numba], timeout=0.02).done:
            if stop():
                return None
        board = make_on_cpu(journal.cells, self._rule, self._topology, journal.generation)
        if failure := numba.exception():
            loading.warn_of(failure)
        else:
            board.use_numba()
        return board

    def _take_checkpoint_if_due(self, stop: Stop) -> None:
        if self.journal and self.journal.is_checkpoint_due and isinstance(self._board, RemoteBoard):
            started = time.perf_counter()
            if cells := self._board.snapshot_unless(stop):
                self.journal = Journal(cells, self.generation, time.perf_counter() - started)
