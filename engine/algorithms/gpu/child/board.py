"""The universe for a finite grid with dead or wrapping edges, on the card."""

from lifescope.engine.algorithms.dense.board import BoardBase
from lifescope.engine.algorithms.gpu.child.bands import Bands
from lifescope.engine.algorithms.gpu.child.circuit_kernel import TileShape
from lifescope.engine.algorithms.gpu.child.device import DispatchQueue, Gpu
from lifescope.engine.algorithms.gpu.child.larger_than_life_kernel import RangedGpuStepper
from lifescope.engine.algorithms.gpu.child.readback import Readback
from lifescope.engine.algorithms.gpu.child.stepper import GpuStepper
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.grid.bits import Words
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.raster import BLANK, Raster, StateColours
from lifescope.engine.grid.topology import Surface, Topology
from lifescope.engine.rules import Rule
from lifescope.engine.rules.circuit import Circuit, cell
from lifescope.engine.rules.larger_than_life import LargerThanLife

# Inverting the board is a generation of this rule.
_NOT = Circuit([~cell(0, 0).at(0)])


class GpuBoard(BoardBase):
    engine = "gpu"

    def __init__(
        self,
        card: Gpu,
        cells: Blocks,
        rule: Rule,
        topology: Topology,
        generation: int,
        shape: TileShape | None = None,
    ) -> None:
        self.generation = generation
        self._rule = rule
        self.rect = Rect.centred(topology.width, topology.height)
        mask = topology.mask
        self._bands = Bands(card, topology.width, topology.height, rule.planes, mask is not None)
        if mask:
            for top, masked in mask.cells.dense_bands(self.rect):
                self._bands.write_mask(top, masked[0])
        queue = DispatchQueue(card)
        self._readback = Readback(self._bands, queue, rule)
        self._load(cells)
        wrap = topology.surface is Surface.TORUS
        shape = shape or TileShape.default(card, rule.planes)
        self._stepper = (
            RangedGpuStepper(self._bands, queue, rule, wrap)
            if isinstance(rule, LargerThanLife)
            else GpuStepper(self._bands, queue, rule.gates_on(topology), wrap, shape)
        )
        self._steps_true_cells = rule.steps_true_cells(topology)
        if self._steps_true_cells:
            self._inverter = GpuStepper(self._bands, queue, _NOT, wrap, shape)

    @property
    def nbytes(self) -> int:
        return self._bands.nbytes

    def _step_circuit(self, generations: int, stop: Stop) -> None:
        self._readback.forget()
        self.generation += self._stepper.step(self.generation, generations, stop)

    def _invert(self) -> None:
        self._inverter.step(0, 1, lambda: False)

    def population(self) -> int:
        return self._readback.totals().population

    def bounds(self) -> Rect | None:
        local = self._readback.totals().bounds
        return local and local.moved(self.rect.x, self.rect.y)

    def raster(self, view: Rect, shift: int, palette: StateColours | None) -> Raster:
        rect = self.rect
        if (seen := view.overlap(rect)) is None:
            return BLANK
        area = seen.moved(-rect.x, -rect.y).coarsened(shift)
        texels = self._readback.texels(area, shift, palette)
        return Raster(texels, rect.x + (area.x << shift), rect.y + (area.y << shift), shift)

    def _rows(self, top: int, bottom: int) -> Words:
        return self._bands.read(top, bottom)

    def _set_rows(self, top: int, words: Words) -> None:
        self._readback.forget()
        self._bands.write(top, words)
