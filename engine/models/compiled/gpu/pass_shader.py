"""Writes the compute shader for one pass over a model's grid, with an invocation for each cell.

A pass is one dispatch, however many loops it has. Each loop writes a *box*, which is a slice of the
pass's outputs. An invocation searches a *table* for the loop whose box holds its cell, and does
that loop's arithmetic. An *access* is one read or write of an array. The table lists the loops from
the largest box to the smallest, with these rows of four integers for each:

    the box's first cell | the number of the loop's case in the shader
    the box's step along each axis
    the box's shape
    for each access:  its stride along each axis | its offset

So moving a point source, or changing a shift, needs a new table but no new shader. Single numbers,
such as sliders' values, come with each dispatch in a uniform buffer, the *job*.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.models.compiled.gpu import expressions
from lifescope.engine.models.compiled.gpu.commands import JOB_WORDS
from lifescope.engine.models.compiled.planning.graph import Graph, NodeKind
from lifescope.engine.models.compiled.planning.index_map import c_strides
from lifescope.engine.models.compiled.planning.loops import Instruction, InstructionKind, Loop
from lifescope.engine.models.compiled.planning.plan import Pass
from lifescope.shaders import load_shader

GROUP_SIZE = 256
_FUNCTIONS = load_shader("model_functions")
_HEADER_ROWS = 3


class Placement(NamedTuple):
    """The offset and strides of an array in its GPU buffer, counted in cells."""

    offset: int
    strides: tuple[int, ...]


class PassShader:
    """The source of the compute shader for one pass over a model's grid, and its bindings.

    The bindings are, in order: a uniform buffer of single numbers (the *job*), `table` (which says
    where each cell's inputs lie), the input `arrays`, the output arrays, and a failure flag, which
    the shader sets if it cannot give numpy's result.
    """

    def __init__(self, graph: Graph, one: Pass, placements: Sequence[Placement | None]) -> None:
        """Write the compute shader for one pass over a model's grid.

        `placements` has an entry for each node of `graph`: an input array's offset and strides in
        its buffer, or else None.
        """
        self._operations, self._pass, self._placements = graph.operations, one, placements
        self.arrays: list[int] = []
        """The arrays that a model's compute shader reads, in the order of its input buffers.

        Each is given by its index in `Graph.operations`, the step function's array operations.
        """
        self.numbers: list[int] = []
        """The scalars, such as sliders' values, that a model's compute shader takes as uniforms.

        Each is given by its index in `Graph.operations`, the step function's array operations. They
        are listed in the order in which the shader expects them.
        """
        self.keys: set[int] = set()
        """The scalar inputs of a model's compute shader that seed its random numbers.

        Each is a 64-bit word of the state of numpy's generator. The GPU has no 64-bit numbers, so
        it is sent only the low 32 bits. The set has the words' indices in `Graph.operations`.
        """
        loops = sorted(one.loops, key=lambda loop: -loop.accesses[-1].cells.size)
        self._rows_per_loop = _HEADER_ROWS + max(len(loop.accesses) for loop in loops)
        self.table = np.zeros((len(loops), self._rows_per_loop, 4), np.int32)
        cases: dict[str, int] = {}
        for loop, rows in zip(loops, self.table, strict=True):
            self._fill(rows, loop)
            if loop is not loops[0]:
                rows[0, 3] = cases.setdefault(self._formula(loop, None), len(cases))
        self.source = self._whole_shader(self._formula(loops[0], self.table[0]), list(cases))

    def _placement(self, node: int) -> Placement:
        return self._placements[node] or Placement(0, c_strides(self._operations[node].shape, 1))

    def _fill(self, rows: NDArray[np.int32], loop: Loop) -> None:
        """Write the integers that tell a compute shader where to read and write for a grid's slice.

        `loop` describes the work on that slice. The table `rows` receives the slice's start, step
        and shape, and then the strides and offset of each read or write of an array.
        """
        # A row has columns for three axes, of which a 1-D or 2-D grid uses the last one or two.
        box, axes = loop.accesses[-1].cells, slice(3 - len(self._pass.shape), 3)
        rows[1:_HEADER_ROWS] = 1
        rows[0, axes] = [axis.start for axis in box.axes]
        rows[1, axes] = [axis.step or 1 for axis in box.axes]
        rows[2, axes] = box.shape
        for row, (node, cells) in zip(rows[_HEADER_ROWS:], loop.accesses, strict=False):
            placement = self._placement(node)
            offset, row[axes] = cells.offset_and_strides(placement.strides)
            row[3] = placement.offset + offset

    def _formula(self, loop: Loop, fixed_rows: NDArray[np.int32] | None) -> str:
        """Return the WGSL statements that compute and store one cell in a slice of a model's grid.

        `loop` describes the work on that slice. If `fixed_rows` is given, the arrays' strides are
        taken from it and written into the code, which is faster than reading them from a buffer.
        That is done only for the largest slice.
        """

        def index_of(access: int) -> str:
            row = _HEADER_ROWS + access
            if fixed_rows is None:
                return f"table[row + {row}u].w + dot(position, table[row + {row}u].xyz)"
            return f"table[{row}].w + dot(position, {_vector(fixed_rows[row, :3])})"

        instructions, lines = loop.formula.instructions, []
        for place, one in enumerate(instructions):
            value = self._expression(loop, one, index_of(one.access) if one.access >= 0 else "")
            lines.append(f"let v{place} = {value};")
        for output, place in enumerate(loop.formula.results):
            word = expressions.to_word(f"v{place}", instructions[place].dtype)
            lines.append(f"output{output}[cell] = {word};")
        return "".join(f"            {line}\n" for line in lines)

    def _expression(self, loop: Loop, instruction: Instruction, index: str) -> str:
        """Return the WGSL for one instruction of a kernel, such as a load or a ufunc.

        `index` is the WGSL for the position of the cell that the instruction reads, if any.
        """
        function, dtype, places, access, _ = instruction
        arguments = [f"v{place}" for place in places]
        inputs = [loop.formula.instructions[place] for place in places]
        node = loop.accesses[access].node
        if function is InstructionKind.LOAD:
            return expressions.from_word(self._word(node, index), dtype)
        if function is InstructionKind.CAST:
            return expressions.cast(arguments[0], inputs[0].dtype, dtype)
        if function is NodeKind.WHERE:
            return "select({2}, {1}, {0})".format(*arguments)
        if function is NodeKind.DRAW:
            self.keys.update(loop.accesses[one.access].node for one in inputs)
            return "uniform_draw(vec2u(u32({0}), u32({1})), {index})".format(
                *arguments, index=index
            )
        if function is NodeKind.GATHER:
            shape, strides = self._operations[node].shape, self._placement(node).strides
            for argument, one, length, stride in zip(
                arguments, inputs, shape, strides, strict=True
            ):
                wide = expressions.cast(argument, one.dtype, np.dtype(np.int64))
                index += f" + checked_index({wide}, {length}) * {stride}"
            return expressions.from_word(self._word(node, index), dtype)
        assert isinstance(function, np.ufunc)
        template = expressions.template_for(function, [one.dtype for one in inputs])
        return expressions.wrapped(template.format(*arguments), dtype)

    def _word(self, node: int, index: str) -> str:
        """Return the WGSL that reads one 32-bit cell of a graph node's array.

        The node is added to the shader's inputs: to `arrays`, or to `numbers` if it is a scalar.
        """
        listed = self.arrays if self._operations[node].shape else self.numbers
        if node not in listed:
            listed.append(node)
        at = listed.index(node)
        return f"input{at}[{index}]" if listed is self.arrays else f"job[{at // 4}][{at % 4}]"

    def _whole_shader(self, largest: str, cases: list[str]) -> str:
        declarations = [
            f"<uniform> job: array<vec4u, {JOB_WORDS // 4}>",
            "<storage, read> table: array<vec4i>",
            *(f"<storage, read> input{at}: array<u32>" for at in range(len(self.arrays))),
            *(
                f"<storage, read_write> output{at}: array<u32>"
                for at in range(len(self._pass.outputs))
            ),
            "<storage, read_write> has_failed: u32",
        ]
        _, height, width = (1, 1, *self._pass.shape)[-3:]
        is_strided = (self.table[:, 1] != 1).any()
        return _MAIN.format(
            functions=_FUNCTIONS,
            bindings="".join(
                f"@group(0) @binding({at}) var{one};\n" for at, one in enumerate(declarations)
            ),
            group_size=GROUP_SIZE,
            size=math.prod(self._pass.shape),
            height=height,
            width=width,
            rows_per_loop=self._rows_per_loop,
            step="table[row + 1u].xyz" if is_strided else "vec3i(1)",
            largest=largest,
            cases="".join(
                f"        case {at}: {{\n{code}        }}\n" for at, code in enumerate(cases)
            ),
        )


def _vector(values: NDArray[np.int32]) -> str:
    return "vec3i({}, {}, {})".format(*values)


_MAIN = """{functions}
{bindings}
// Returns a cell's position in the box whose rows start at `row`, and then 1 if it is in that box.
fn position_in(row: u32, at: vec3i) -> vec4i {{
    let distance = at - table[row].xyz;
    let position = distance / {step};
    let is_in_bounds = all(vec3u(position) < vec3u(table[row + 2u].xyz));
    return vec4i(position, i32(is_in_bounds && all(position * {step} == distance)));
}}

@compute @workgroup_size({group_size})
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {{
    let cell = id.y * groups.x * {group_size}u + id.x;
    if cell >= {size}u {{
        return;
    }}
    let line = cell / {width}u;
    let at = vec3i(vec3u(line / {height}u, line % {height}u, cell % {width}u));
    var found = position_in(0u, at);
    if found.w == 1 {{
        let position = found.xyz;
{largest}    }} else {{
        var row = 0u;
        while found.w == 0 && row + {rows_per_loop}u < arrayLength(&table) {{
            row += {rows_per_loop}u;
            found = position_in(row, at);
        }}
        let position = found.xyz;
        switch table[row].w {{
{cases}        default: {{}}
        }}
    }}
    if needs_cpu {{
        has_failed = 1u;
    }}
}}
"""
