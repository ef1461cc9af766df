"""Generates the code that steps HashLife's smallest squares, for one rule.

Several squares of 32×32 cells are stepped side by side, so that a vector holds one row of each. The
rows of one bit plane (one bit of every cell's state) come together:

    row 0    │ square 0 │ square 1 │ square 2 │ square 3 │
    row 1    │ square 0 │ square 1 │ square 2 │ square 3 │      and then the next bit plane's rows
     ...

A square's rim lacks its outer neighbours, so wrong values creep in by a cell each generation and
only the middle is kept. It therefore does no harm that neighbouring squares run into each other,
and each generation needs two rows fewer than the one before.
"""

import platform
from functools import lru_cache
from typing import Any

from llvmlite import ir

from lifescope.engine.codegen.llvm import WORD, Kernel, KernelBuilder, Vector
from lifescope.engine.codegen.llvm_lookup import look_up_state
from lifescope.engine.rules.circuit import Circuit
from lifescope.engine.rules.lookup import Lookup

SIDE_BY_SIDE = 8 if platform.machine().lower() in ("x86_64", "amd64") else 4
"""The number of 32×32 squares of cells that HashLife's kernel steps at once.

One row from each of them together fills a vector register: AVX2's, or else NEON's.
"""

ROW_WORDS = SIDE_BY_SIDE // 2
PLANE_WORDS = 32 * ROW_WORDS


@lru_cache(maxsize=64)
def leaf_kernel(circuit: Circuit) -> Kernel:
    """Compile a kernel that steps several 32×32 squares of cells in place, by 1 to 8 generations.

    It is called as `kernel(top, generations, odd)`. The squares lie side by side. Only their middle
    `16 + 2 * generations` rows are read, starting at the address `top`. Each generation loses its
    first and last rows and is written one row higher, so the 16 rows that are left start at `top`.
    `odd` is all ones if the first generation is odd.
    """
    function = KernelBuilder(3)
    builder = function.builder
    top, generations, first_odd = function.arguments

    def generation(remaining: Any, odd: Any) -> tuple[Any, list[Any]]:
        parity = function.broadcast(odd, ROW_WORDS)
        rows = builder.add(WORD(14), builder.mul(remaining, WORD(2)))
        end = function.offset(top, rows, ROW_WORDS)

        def sum_row(row: Any, down: int) -> list[Any]:
            def cells(plane: int, dx: int) -> Vector:
                address = function.offset(row, plane * PLANE_WORDS + down * ROW_WORDS)
                words = function.load(address, ROW_WORDS)
                return words << 1 if dx < 0 else words >> dx

            return [sums.value for sums in circuit.along_row(cells, parity)]

        # Two rows at a time leave no values to be moved from register to register.
        def step_two_rows(row: Any, *carried: Any) -> tuple[Any, list[Any]]:
            half = len(carried) // 2
            sums = [carried[:half], carried[half:], sum_row(row, 2), sum_row(row, 3)]
            write_row(row, sums[:3])
            write_row(function.offset(row, ROW_WORDS), sums[1:])
            row = function.offset(row, 2 * ROW_WORDS)
            return builder.icmp_unsigned("<", row, end), [row, *sums[2], *sums[3]]

        def write_row(row: Any, sums: list[Any]) -> None:
            planes = circuit.across_rows(
                lambda index, dy: Vector(builder, sums[dy + 1][index]), parity
            )
            for plane, words in enumerate(planes):
                function.store(function.offset(row, plane * PLANE_WORDS), words)

        function.loop([top, *sum_row(top, 0), *sum_row(top, 1)], step_two_rows)
        remaining = builder.sub(remaining, WORD(1))
        return builder.icmp_signed(">", remaining, WORD(0)), [remaining, builder.not_(odd)]

    function.loop([generations, first_odd], generation)
    return Kernel(function)


@lru_cache(maxsize=64)
def cells_kernel(lookup: Lookup) -> Kernel:
    """Compile a kernel that steps chosen cells by looking up their neighbourhoods in tables.

        kernel(source, target, chosen, changed)

    `source` is the address of 64 cells, a byte each, in rows of 16 (see `small_leaves.py`). The
    kernel steps those whose bits are set in `chosen`, which must not be 0, and writes their states
    to `target`. It writes a word to `changed`, with a bit set for each cell that changed.
    """
    function = KernelBuilder(4)
    builder = function.builder
    source, target, chosen, changed = function.arguments

    def step_cell(remaining: Any, changes: Any) -> tuple[Any, list[Any]]:
        cell = builder.cttz(remaining, ir.IntType(1)(1))
        own = builder.add(source, cell)
        keys = []
        for offsets in lookup.keys:
            key = WORD(0)
            for dx, dy in offsets:
                state = function.load_item(own, WORD(16 * dy + dx))
                key = builder.add(builder.shl(key, WORD(lookup.planes)), state)
            keys.append(key)
        new = look_up_state(function, lookup, keys)
        differs = builder.icmp_unsigned("!=", new, function.load_item(own, WORD(0)))
        function.store_byte(target, cell, new)
        changes = builder.or_(changes, builder.shl(builder.zext(differs, WORD), cell))
        remaining = builder.and_(remaining, builder.sub(remaining, WORD(1)))
        return builder.icmp_unsigned("!=", remaining, WORD(0)), [remaining, changes]

    _, changes = function.loop([chosen, WORD(0)], step_cell)
    function.store(changed, function.broadcast(changes, 1))
    return Kernel(function)


def kernel_for(circuit: Circuit) -> Kernel:
    """Return the compiled function that steps the cells of HashLife's quadtree leaves.

    It is compiled on first use.
    """
    return cells_kernel(circuit.lookup) if circuit.lookup else leaf_kernel(circuit)
