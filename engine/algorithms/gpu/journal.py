"""What it takes to make a board again: a checkpoint of its cells, and all that was done since.

    checkpoint      edit   edit       skip            now
        ●────────────○──────○──────────○┄┄┄┄┄┄○────────┤   generations
                         ▲
                  a board that has met one entry

Stepping needs no entry, as each entry has its generation.
"""

from typing import NamedTuple

from lifescope.engine.algorithms.universe import Stop, Universe
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.cells import Cells

# A checkpoint is due once the card has worked for this long, and for so many times its cost.
_LEAST_SECONDS = 1.0
_WORK_PER_COST = 30
_LEAST_EDIT_BYTES = 1 << 20
_BYTES_PER_ENTRY = 1024


class _Entry(NamedTuple):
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
        self._entries: list[_Entry] = []
        self._entry_bytes = 0
        self._met = 0

    @property
    def is_due(self) -> bool:
        """Whether it is time for a new checkpoint."""
        is_long = self.work >= max(_LEAST_SECONDS, _WORK_PER_COST * self.cost)
        return is_long or self._entry_bytes > max(_LEAST_EDIT_BYTES, self.cells.nbytes)

    def add(self, generation: int, change: Cells | int) -> None:
        self._entries.append(_Entry(generation, change))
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
