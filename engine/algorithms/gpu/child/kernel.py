"""The interface of a kernel, a GPU shader that steps cells, and how to fill in a shader's source.

There are two kernels: `circuit_kernel.py` for every rule that looks at a 3×3 square, and
`larger_than_life_kernel.py`. A kernel describes its work, and `stepper.py` cuts that into batches.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from lifescope.engine.algorithms.gpu.child.bands import Band
from lifescope.engine.algorithms.gpu.child.device import ComputeShader
from lifescope.shaders import load_shader


class Sweep(NamedTuple):
    """One pass of a GPU kernel over one `Band` of a grid's rows.

    The pass is cut into `units` equal pieces, each a workgroup or a row of workgroups, so that it
    can be split between several dispatches.
    """

    units: int
    unit_cost: int
    """The estimated GPU time for one of the equal pieces into which a shader's pass is cut.

    A value of 1 is the time that one workgroup takes to step Life by one generation.
    """
    job: tuple[int, int]
    """The last two arguments of the GPU shader that steps the cells.

    For Larger than Life, they are the start and end of the range of rows that each thread works
    through. For other rules, they are the number of generations to step and the first one's parity.
    """


class GpuKernel(ABC):
    """A compiled shader that steps a finite grid on the GPU, one `Band` of rows at a time.

    Its arguments are in the uniform struct `Job`, which has ten fields. The first seven give the
    sizes and position of the grid and band. The eighth says where this dispatch starts, since a
    band's work is cut into equal numbered pieces. The last two (`Sweep.job`) depend on the kind of
    rule, and say which generations or rows to step.

    Its bindings are that struct, the band above, the band itself, the band below, `extra_inputs`,
    the buffer for the band's next cells, and `extra_outputs`.
    """

    shader: ComputeShader
    pipeline: Any
    most_generations = 1
    """The most generations that the GPU kernel can advance in one pass over the grid."""
    extra_inputs: Sequence[Any] = ()
    extra_outputs: Sequence[Any] = ()

    @abstractmethod
    def sweeps(self, band: Band, generation: int, generations: int) -> list[Sweep]:
        """List, in order, the shader's passes that step a `Band` of grid rows by `generations`.

        The band's cells start at generation `generation`.
        """

    @abstractmethod
    def workgroups(self, units: int) -> tuple[int, int]:
        """Return how many GPU workgroups to dispatch across and down for `units` units of work.

        Each subclass chooses its unit: a single workgroup, or a row of them across the grid.
        """


def fill_template(
    shader: str, constants: dict[str, int], loop_counts: dict[str, int], functions: str = ""
) -> str:
    """Return the source of the shader of that name, after the given constants and WGSL functions.

    A line that ends in `// each NAME` is unrolled: it is repeated `loop_counts[NAME]` times, with
    NAME replaced by 0, 1, 2 and so on.
    """

    def unrolled(marked: re.Match[str]) -> str:
        line, name = marked.groups()
        copies = (re.sub(rf"\b{name}\b", str(index), line) for index in range(loop_counts[name]))
        return "\n".join(copies)

    header = "".join(f"const {name} = {str(value).lower()};\n" for name, value in constants.items())
    body = re.sub(r"(.*[;}]) // each ([A-Z]+)", unrolled, load_shader(shader))
    return header + functions + body
