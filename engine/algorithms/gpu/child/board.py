"""The universe for a finite grid with dead or wrapping edges, whose cells stay on the GPU."""

from lifescope.engine.algorithms.dense.board import BoardBase
from lifescope.engine.algorithms.gpu.child.bands import Bands
from lifescope.engine.algorithms.gpu.child.circuit_kernel import CircuitKernel, TileShape
from lifescope.engine.algorithms.gpu.child.device import DispatchQueue, Gpu
from lifescope.engine.algorithms.gpu.child.larger_than_life_kernel import LargerThanLifeKernel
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

# One generation of this rule inverts the board, as a B0 rule may need before and after a step.
_NOT = Circuit([~cell(0, 0).at(0)])


class GpuBoard(BoardBase):
    engine = "gpu"

    def __init__(
        self,
        gpu: Gpu,
        cells: Blocks,
        rule: Rule,
        topology: Topology,
        generation: int,
        shape: TileShape | None = None,
    ) -> None:
        """Copy the cells to the GPU and compile the rule.

        `shape` overrides the size of the rectangle of cells that each GPU workgroup steps. Only
        benchmarks pass it.
        """
        self.generation = generation
        self._rule = rule
        self.rect = Rect.centred(topology.width, topology.height)
        mask = topology.mask
        self.bands = Bands(gpu, topology.width, topology.height, rule.planes, mask is not None)
        if mask:
            for top, masked in mask.cells.dense_bands(self.rect):
                self.bands.write_mask(top, masked[0])
        queue = DispatchQueue(gpu)
        self._readback = Readback(self.bands, queue, rule)
        self._load(cells)
        wrap = topology.surface is Surface.TORUS
        shape = shape or TileShape.default(gpu, rule.planes)
        kernel = (
            LargerThanLifeKernel(self.bands, rule, wrap)
            if isinstance(rule, LargerThanLife)
            else CircuitKernel(self.bands, rule.gates_on(topology), wrap, shape)
        )
        self._stepper = GpuStepper(self.bands, queue, kernel)
        self._steps_true_cells = rule.steps_true_cells(topology)
        if self._steps_true_cells:
            inverting = CircuitKernel(self.bands, _NOT, wrap, shape)
            self._inverter = GpuStepper(self.bands, queue, inverting)

    @property
    def nbytes(self) -> int:
        return self.bands.nbytes

    def _step_circuit(self, generations: int, stop: Stop) -> None:
        self._readback.invalidate()
        self.generation += self._stepper.step(self.generation, generations, stop)

    def _invert(self) -> None:
        self._inverter.step(0, 1, lambda: False)

    def population(self) -> int:
        return self._readback.measurement().population

    def bounds(self) -> Rect | None:
        local = self._readback.measurement().bounds
        return local and local.moved(self.rect.x, self.rect.y)

    def raster(self, view: Rect, shift: int, palette: StateColours | None) -> Raster:
        rect = self.rect
        if (seen := view.overlap(rect)) is None:
            return BLANK
        area = seen.moved(-rect.x, -rect.y).coarsened(shift)
        texels = self._readback.texels(area, shift, palette)
        return Raster(texels, rect.x + (area.x << shift), rect.y + (area.y << shift), shift)

    def _rows(self, top: int, bottom: int) -> Words:
        return self.bands.read(top, bottom)

    def _set_rows(self, top: int, words: Words) -> None:
        self._readback.invalidate()
        self.bands.write(top, words)
