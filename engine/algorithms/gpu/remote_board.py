"""The main process's proxy for a finite grid that a child process holds and steps on the GPU."""

import itertools
import weakref
from typing import Any

from lifescope.engine.algorithms.dense.board import BoardBase
from lifescope.engine.algorithms.gpu.process import stepping_process
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.grid.bits import Words
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.cells import cells_from_bands
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.raster import Raster, StateColours
from lifescope.engine.grid.topology import Topology
from lifescope.engine.rules import Rule

_numbers = itertools.count()


class _Stopped(Exception):
    pass


class RemoteBoard(BoardBase):
    """A proxy for a finite grid of cells that a child process holds and steps on the GPU.

    The grid starts empty. Each call is forwarded through a pipe to `child/server.py` in that
    process. Cells are sent a few rows at a time, so no call is long and no message is large. Any
    method may raise what `GpuProcess.call` raises.
    """

    engine = "gpu"
    nbytes = 0
    _steps_true_cells = False  # Where a B0 rule needs inverting, the board in the child does it.

    def __init__(self, rule: Rule, topology: Topology, generation: int, stop: Stop) -> None:
        self.generation = generation
        self.rect = Rect.centred(topology.width, topology.height)
        self.stop = stop
        """The callback that says when to stop waiting for an answer from the GPU's process."""
        self._rule = rule
        self._process = stepping_process()
        self._number = next(_numbers)
        weakref.finalize(self, self._process.call_later, "drop_board", self._number)
        self.nbytes = self._call("make_board", rule, topology)

    def load(self, cells: Blocks) -> None:
        """Copy the pattern `cells` into the grid on the GPU, which must be empty."""
        self._load(cells)

    def _call(self, function: str, *arguments: object) -> Any:
        return self._process.call(function, self._number, *arguments, stop=self.stop)

    def _step_circuit(self, generations: int, stop: Stop) -> None:
        self.stop = stop
        self.generation = self._call("step", self.generation, generations)

    def _invert(self) -> None:
        """Do nothing: the child process that drives the GPU inverts cells for B0 rules itself.

        The base class requires this method, but never calls it here (`_steps_true_cells` is false).
        """

    def population(self) -> int:
        population: int = self._call("population")
        return population

    def bounds(self) -> Rect | None:
        bounds: Rect | None = self._call("bounds")
        return bounds

    def raster(self, view: Rect, shift: int, palette: StateColours | None) -> Raster:
        raster: Raster = self._call("raster", view, shift, palette)
        return raster

    def snapshot_unless(self, stop: Stop) -> Blocks | None:
        """Copy all the cells from the GPU, or return None if `stop()` turns true meanwhile."""

        def band(rows: slice) -> Words:
            if stop():
                raise _Stopped
            return self.state_bits(self.rect.rows(rows))

        try:
            return cells_from_bands(self.rect, self._rule.state_bits, band)
        except _Stopped:
            return None

    def _rows(self, top: int, bottom: int) -> Words:
        words: Words = self._call("read_rows", top, bottom)
        return words

    def _set_rows(self, top: int, words: Words) -> None:
        self._call("write_rows", top, words)
