"""step.wgsl, made for one rule and one shape of tile."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from lifescope.engine.algorithms.gpu.child.device import ComputeShader, Gpu
from lifescope.engine.codegen.wgsl import rule_functions
from lifescope.engine.rules.circuit import Circuit
from lifescope.engine.system.errors import GpuError
from lifescope.shaders import load_shader

# More would leave room for few workgroups at a time, even where the adapter allows it.
_WORKGROUP_BYTES = 32 * 1024


@dataclass(frozen=True)
class TileShape:
    """docs/performance.md gives the reasons for the defaults."""

    columns: int = 32
    """Threads across, each a word wide."""
    strips: int = 8
    """Threads down."""
    rows: int = 16
    """In a thread's strip."""
    generations: int = 8
    """The most in a dispatch, and so the rows of halo. At most 32, the halo's width in cells."""

    @classmethod
    def default(cls, card: Gpu, planes: int) -> "TileShape":
        """Rules with more planes get lower tiles, and those fewer generations."""
        shape = cls()
        room = min(_WORKGROUP_BYTES, card.limits["max-compute-workgroup-storage-size"])
        while shape.rows > 1 and shape.workgroup_bytes(planes) > room:
            shape = replace(shape, rows=shape.rows // 2)
        return replace(shape, generations=min(shape.generations, shape.strips * shape.rows // 8))

    @property
    def stored_rows(self) -> int:
        return self.strips * self.rows - 2 * self.generations

    def workgroup_bytes(self, planes: int) -> int:
        return 4 * planes * self.columns * self.strips * self.rows

    def fits(self, card: Gpu, planes: int) -> bool:
        """wgpu does not check the workgroup memory itself."""
        limits = card.limits
        return (
            self.workgroup_bytes(planes) <= limits["max-compute-workgroup-storage-size"]
            and self.columns * self.strips <= limits["max-compute-invocations-per-workgroup"]
            and self.stored_rows > 0
            and self.generations <= 32
        )


@lru_cache(maxsize=32)
def step_kernel(
    card: Gpu, circuit: Circuit, shape: TileShape, wrap: bool, has_mask: bool = False
) -> tuple[ComputeShader, Any]:
    if not shape.fits(card, circuit.planes):
        raise GpuError(f"{card.name} has too little workgroup memory for this rule")
    program = ComputeShader(card, step_source(circuit, shape, wrap, has_mask), reads=3, writes=1)
    return program, program.pipeline("main")


def step_source(circuit: Circuit, shape: TileShape, wrap: bool, has_mask: bool = False) -> str:
    constants = {
        "COLUMNS": shape.columns,
        "STRIPS": shape.strips,
        "ROWS": shape.rows,
        "HALO": shape.generations,
        "PLANES": circuit.planes,
        "WRAP": wrap,
        "HAS_MASK": has_mask,
    }
    counts = {"ROW": shape.rows, "PLANE": circuit.planes}
    return filled_in("step", constants, counts, rule_functions(circuit))


def filled_in(
    shader: str, constants: dict[str, int], counts: dict[str, int], functions: str = ""
) -> str:
    """With each line that is marked `each NAME` written out for every value below its count."""

    def written_out(marked: re.Match[str]) -> str:
        line, name = marked.groups()
        return "\n".join(re.sub(rf"\b{name}\b", str(index), line) for index in range(counts[name]))

    header = "".join(f"const {name} = {str(value).lower()};\n" for name, value in constants.items())
    body = re.sub(r"(.*[;}]) // each ([A-Z]+)", written_out, load_shader(shader))
    return header + functions + body
