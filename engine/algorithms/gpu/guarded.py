"""The universe for a board on the card, which outlives the card.

The truth is the journal, and the board is only a copy that is quick to step and to look at. Edits
go into the journal, and the board catches up when it is next needed. A board that is in doubt is
thrown away, and another is made from the journal:

    the card failed                              on the CPU, for good, with a notice
    a request was broken off, or we have forked  on the card again

What it takes to make a board again: a checkpoint of its cells, and all that was done since.

    checkpoint      edit   edit       skip            now
        ●────────────○──────○──────────○┄┄┄┄┄┄○────────┤   generations
                         ▲
                  a board that has met one entry

Stepping needs no entry, as each entry has its generation.

What stands in for a board on the card: to check it, and to carry on if the card fails.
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

# A checkpoint is due once the card has worked for this long, and for so many times its cost.
_LEAST_SECONDS = 1.0
_WORK_PER_COST = 30
_LEAST_EDIT_BYTES = 1 << 20
_BYTES_PER_ENTRY = 1024


class _JournalEntry(NamedTuple):
    generation: int
    change: Cells | int
    """Cells to toggle, or generations to skip."""


class Journal:
    def __init__(self, cells: Blocks, generation: int, cost: float = 0.0) -> None:
        self.cells = cells
        self.generation = generation
        self.cost = cost
        """The seconds that it takes to move the cells to or from the card."""
        self.work = 0.0
        """The seconds of stepping since the checkpoint."""
        self._entries: list[_JournalEntry] = []
        self._entry_bytes = 0
        self._met = 0

    @property
    def is_due(self) -> bool:
        """Whether it is time for a new checkpoint."""
        is_long = self.work >= max(_LEAST_SECONDS, _WORK_PER_COST * self.cost)
        return is_long or self._entry_bytes > max(_LEAST_EDIT_BYTES, self.cells.nbytes)

    def add(self, generation: int, change: Cells | int) -> None:
        self._entries.append(_JournalEntry(generation, change))
        self._entry_bytes += _BYTES_PER_ENTRY + (0 if isinstance(change, int) else change.nbytes)

    def rewind(self) -> None:
        """For a new board, which has the cells of the checkpoint."""
        self._met = 0

    def replay(self, board: Universe, goal: int, stop: Stop) -> bool:
        """Takes the board on from wherever it was left. Says whether it got to the end."""
        for generation, change in self._entries[self._met :]:
            if not _step_to(board, generation, stop):
                return False
            if isinstance(change, int):
                board.skip(change)
            else:
                board.toggle(change)
            self._met += 1
        return _step_to(board, goal, stop)


def _step_to(board: Universe, goal: int, stop: Stop) -> bool:
    while board.generation < goal and not stop():
        board.step(goal - board.generation, stop)
    return board.generation == goal


def make_on_cpu(cells: Blocks, rule: Rule, topology: Topology, generation: int) -> Universe:
    """On numpy. No budget holds it back, since the cells have nowhere else to go."""
    if isinstance(rule, LargerThanLife):
        return LargerThanLifeUniverse(cells, rule, topology, generation, UNLIMITED)
    assert topology.rect
    return make_board(cells, rule, topology, topology.rect, generation)


Seen = TypeVar("Seen")


@dataclass
class _Lineage:
    """Shared by the boards that are made from each other's snapshots, as by undo and `copy`."""

    has_lost_card: bool = False


_lineages: WeakKeyDictionary[Cells, _Lineage] = WeakKeyDictionary()


class GuardedBoard(Universe):
    nbytes = 0

    def __init__(self, cells: Blocks, rule: Rule, topology: Topology, generation: int) -> None:
        """New cells are refused if the card cannot take them. A snapshot of such a board never is,
        so that a world's past stays in reach."""
        self.generation = generation
        self.engine = "gpu"
        self._rule = rule
        self._topology = topology
        self._board: Universe | None = None
        self._journal: Journal | None = Journal(cells, generation)
        """None once a board on the CPU has caught up."""
        self._history = _lineages.get(cells, _Lineage())
        if self._history.has_lost_card:
            self.engine = "numba"
        try:
            try:
                self._catch_up(never_stop)
            except GpuLost:
                # It may have been lost long ago, while idle. A new process finds it working.
                self._catch_up(never_stop)
        except GpuError as error:
            if cells not in _lineages:
                raise
            self._leave_card(error)

    # Stepping.

    def step(self, generations: int, stop: Stop) -> None:
        with self._guard():
            if board := self._catch_up(stop):
                started = time.perf_counter()
                try:
                    board.step(generations, stop)
                finally:
                    self.generation = board.generation
                if self._journal:
                    self._journal.work += time.perf_counter() - started
                self._take_checkpoint_if_due(stop)
        # Whoever asked for the step may look at the cells next, and a look cannot be stopped.
        if self._board is None and self.engine != "gpu":
            with self._guard():
                self._catch_up(stop)

    def skip(self, generations: int) -> None:
        if self._journal:
            self._journal.add(self.generation, generations)
        else:
            self._look(lambda board: board.skip(generations))
        self.generation += generations

    # Looking at the cells.

    def population(self) -> int:
        return self._look(lambda board: board.population())

    def bounds(self) -> Rect | None:
        return self._look(lambda board: board.bounds())

    def read(self, rect: Rect) -> States:
        return self._look(lambda board: board.read(rect))

    def raster(self, view: Rect, shift: int, palette: StateColours | None) -> Raster:
        return self._look(lambda board: board.raster(view, shift, palette))

    def extract(self, rect: Rect) -> Cells:
        return self._look(lambda board: board.extract(rect))

    def snapshot(self) -> Cells:
        """It serves as a checkpoint too."""
        return self._look(self._snapshot_of)

    def _snapshot_of(self, board: Universe) -> Cells:
        started = time.perf_counter()
        cells = board.snapshot().blocks(UNLIMITED)
        if self._journal:
            self._journal = Journal(cells, self.generation, time.perf_counter() - started)
        _lineages[cells] = self._history
        return cells

    # Changing them.

    def toggle(self, change: Cells) -> None:
        if self._journal:
            self._journal.add(self.generation, change)
        else:
            self._look(lambda board: board.toggle(change))

    # Keeping a board that is up to date.

    def _look(self, look: Callable[[Universe], Seen]) -> Seen:
        while True:
            with deferred_interrupt() as interrupted, self._guard():
                if board := self._catch_up(interrupted):
                    self._take_checkpoint_if_due(interrupted)
                    return look(board)

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except GpuError as error:
            self._history.has_lost_card = True
            self._leave_card(error)
        except Abandoned:
            self._board = None
        except BaseException:
            if self._journal:
                self._board = None
            raise

    def _leave_card(self, error: GpuError) -> None:
        assert self._journal
        self._board = None
        self.engine = "numba"
        since = describe_count(self._journal.generation)
        notices.tell(f"{error.cause}; carrying on with the CPU, from generation {since}")

    def _catch_up(self, stop: Stop) -> Universe | None:
        """The board, as of this generation and with every edit. None if stopped."""
        journal = self._journal
        if journal is None:
            return self._board
        if self._board is None:
            journal.rewind()
            make = self._make_on_card if self.engine == "gpu" else self._make_on_cpu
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
            self._journal = None
        return board

    def _make_on_card(self, journal: Journal, stop: Stop) -> Universe:
        board = RemoteBoard(self._rule, self._topology, journal.generation, stop)
        started = time.perf_counter()
        board.load(journal.cells)
        journal.cost = time.perf_counter() - started
        return board

    def _make_on_cpu(self, journal: Journal, stop: Stop) -> Universe | None:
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
        if self._journal and self._journal.is_due and isinstance(self._board, RemoteBoard):
            started = time.perf_counter()
            if cells := self._board.snapshot_unless(stop):
                self._journal = Journal(cells, self.generation, time.perf_counter() - started)
