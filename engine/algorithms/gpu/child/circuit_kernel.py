"""The GPU kernel for a rule's logic circuit: `step.wgsl`, made for one rule and one shape of tile.

A *tile* is the rectangle of cells that one workgroup steps. The workgroup takes it through several
generations, and then stores all but its *halo*, the rim that has gone stale meanwhile. The shader's
opening comment gives the idea.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from lifescope.engine.algorithms.gpu.child.bands import Band, Bands
from lifescope.engine.algorithms.gpu.child.device import ComputeShader, Gpu
from lifescope.engine.algorithms.gpu.child.kernel import GpuKernel, Sweep, fill_template
from lifescope.engine.codegen.wgsl import rule_functions
from lifescope.engine.grid.bits import divided_up
from lifescope.engine.rules.circuit import Circuit
from lifescope.engine.system.errors import GpuError

# The most memory for a tile. More would let few workgroups run at once, even where it is allowed.
_WORKGROUP_BYTES = 32 * 1024
_LOAD_AND_STORE_COST = 3  # Moving a tile in and out costs about as much as this many generations.


@dataclass(frozen=True)
class TileShape:
    """The size, in threads and rows, of the rectangle of cells that one GPU workgroup steps.

    docs/performance.md explains the defaults.
    """

    columns: int = 32
    """The width of a GPU workgroup, in threads. Each thread steps a column 32 cells wide."""
    strips: int = 8
    """The number of GPU threads down the rectangle of cells that one workgroup steps."""
    rows: int = 16
    """The number of rows of cells that each GPU thread steps."""
    generations: int = 8
    """The maximum number of generations that one GPU dispatch may step.

    Each workgroup reads this many extra rows above and below the cells that it updates. The number
    cannot exceed 32, since only 32 extra columns are read at each side.
    """

    @classmethod
    def default(cls, gpu: Gpu, planes: int) -> "TileShape":
        """Choose the size of the rectangle of cells that each GPU workgroup steps.

        It must fit the workgroup's memory. So a rule that stores more bits per cell (`planes`) gets
        fewer rows, and is stepped by fewer generations in each dispatch.
        """
        shape = cls()
        room = min(_WORKGROUP_BYTES, gpu.limits["max-compute-workgroup-storage-size"])
        while shape.rows > 1 and shape.workgroup_bytes(planes) > room:
            shape = replace(shape, rows=shape.rows // 2)
        return replace(shape, generations=min(shape.generations, shape.strips * shape.rows // 8))

    @property
    def stored_rows(self) -> int:
        """The number of rows of cells that one GPU workgroup writes to the output buffer.

        This excludes the extra rows above and below, which it reads only as neighbours.
        """
        return self.strips * self.rows - 2 * self.generations

    def workgroup_bytes(self, planes: int) -> int:
        return 4 * planes * self.columns * self.strips * self.rows

    def fits(self, gpu: Gpu, planes: int) -> bool:
        """Return whether a workgroup that steps this size of rectangle is within the GPU's limits.

        wgpu itself does not check the limit on workgroup memory.
        """
        limits = gpu.limits
        return (
            self.workgroup_bytes(planes) <= limits["max-compute-workgroup-storage-size"]
            and self.columns * self.strips <= limits["max-compute-invocations-per-workgroup"]
            and self.stored_rows > 0
            and self.generations <= 32
        )


class CircuitKernel(GpuKernel):
    """The GPU kernel for a rule that is expressed as a circuit of logic gates.

    Each GPU workgroup steps one rectangular tile of cells. The kernel's work can be split between
    dispatches in units of one row of such tiles.
    """

    def __init__(self, bands: Bands, circuit: Circuit, wrap: bool, shape: TileShape) -> None:
        self.shader, self.pipeline = compile_step(bands.gpu, circuit, shape, wrap, bands.has_mask)
        self.most_generations = shape.generations
        # A halo reaches only into the next band. A lone band is its own neighbour, over and over.
        if len(bands.all) > 1:
            self.most_generations = min(shape.generations, *(band.rows for band in bands.all))
        self._stored_rows = shape.stored_rows
        self._tiles_across = divided_up(bands.width, 32 * (shape.columns - 2))

    def sweeps(self, band: Band, generation: int, generations: int) -> list[Sweep]:
        tiles_down = divided_up(band.rows, self._stored_rows)
        row_cost = self._tiles_across * (generations + _LOAD_AND_STORE_COST)
        return [Sweep(tiles_down, row_cost, (generations, generation & 1))]

    def workgroups(self, units: int) -> tuple[int, int]:
        return self._tiles_across, units


@lru_cache(maxsize=32)
def compile_step(
    gpu: Gpu, circuit: Circuit, shape: TileShape, wrap: bool, has_mask: bool = False
) -> tuple[ComputeShader, Any]:
    """Compile `step.wgsl` for a rule's logic circuit, and return the shader and its pipeline."""
    if not shape.fits(gpu, circuit.planes):
        raise GpuError(f"{gpu.name} has too little workgroup memory for this rule")
    shader = ComputeShader(gpu, step_source(circuit, shape, wrap, has_mask), reads=3, writes=1)
    return shader, shader.pipeline("main")


def step_source(circuit: Circuit, shape: TileShape, wrap: bool, has_mask: bool = False) -> str:
    """Return the WGSL source of the shader that steps a rule, from the rule's logic circuit."""
    constants = {
        "COLUMNS": shape.columns,
        "STRIPS": shape.strips,
        "ROWS": shape.rows,
        "HALO": shape.generations,
        "PLANES": circuit.planes,
        "WRAP": wrap,
        "HAS_MASK": has_mask,
    }
    loop_counts = {"ROW": shape.rows, "PLANE": circuit.planes}
    return fill_template("step", constants, loop_counts, rule_functions(circuit))
