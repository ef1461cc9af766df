"""HashLife's base case, made for one rule.

Several squares of 32×32 cells are stepped side by side, so that a vector holds one row of each:

    row 0    │ square 0 │ square 1 │ square 2 │ square 3 │
    row 1    │ square 0 │ square 1 │ square 2 │ square 3 │      and then the rows of the next plane
     ...

A square's rim goes stale by a cell each generation. So it does no harm that neighbours in a row
run into each other, and each generation needs two rows fewer than the one before.

Looking a cell up costs far more than a gate. So a rule that does it gets one more plane, of the
cells that have just changed, and only those near them and clear of the stale rim are looked up.
"""

import platform
from functools import lru_cache, reduce
from typing import Any

from lifescope.engine.kernels.lookup import next_planes
from lifescope.engine.kernels.native import WORD, Function, Kernel, Vector
from lifescope.engine.rules.circuit import Circuit

SIDE_BY_SIDE = 8 if platform.machine().lower() in ("x86_64", "amd64") else 4
"""The squares that fill one register: AVX2's, or else NEON's."""

ROW_WORDS = SIDE_BY_SIDE // 2
PLANE_WORDS = 32 * ROW_WORDS


@lru_cache(maxsize=64)
def leaf_kernel(circuit: Circuit) -> Kernel:
    """`kernel(top, generations, odd)`

    Steps `16 + 2 * generations` rows in place, by 1 to 8 generations. Each generation moves them
    up a row, so the 16 that are left start at `top`.
    """
    function = Function(3)
    builder = function.builder
    top, generations, first_odd = function.arguments
    changes = circuit.planes  # The number of the extra plane.
    if circuit.lookup:
        for row in range(32):
            address = function.offset(top, changes * PLANE_WORDS + row * ROW_WORDS)
            function.store(address, function.constant([-1] * ROW_WORDS))

    def generation(remaining: Any, odd: Any) -> tuple[Any, list[Any]]:
        parity = function.repeated(odd, ROW_WORDS)
        rows = builder.add(WORD(14), builder.mul(remaining, WORD(2)))
        end = function.offset(top, rows, ROW_WORDS)

        fresh = _fresh_columns(function, remaining) if circuit.lookup else None

        def along(row: Any, down: int) -> list[Any]:
            def cells(plane: int, dx: int) -> Vector:
                address = function.offset(row, plane * PLANE_WORDS + down * ROW_WORDS)
                words = function.load(address, ROW_WORDS)
                return words << 1 if dx < 0 else words >> dx

            shared = circuit.along_row(cells, parity)
            if fresh:
                shared.append(cells(changes, -1) | cells(changes, 0) | cells(changes, 1))
            return [vector.value for vector in shared]

        # Two rows at a time leave no values to be moved from register to register.
        def step_two_rows(row: Any, *carried: Any) -> tuple[Any, list[Any]]:
            half = len(carried) // 2
            shared = [carried[:half], carried[half:], along(row, 2), along(row, 3)]
            across(row, shared[:3])
            across(function.offset(row, ROW_WORDS), shared[1:])
            row = function.offset(row, 2 * ROW_WORDS)
            return builder.icmp_unsigned("<", row, end), [row, *shared[2], *shared[3]]

        def across(row: Any, shared: list[Any]) -> None:
            def read(index: int, dy: int) -> Vector:
                return Vector(builder, shared[dy + 1][index])

            awake = fresh and fresh & (read(-1, -1) | read(-1, 0) | read(-1, 1))
            planes = next_planes(function, circuit, read, parity, awake)
            if fresh:
                own = function.offset(row, ROW_WORDS)
                differences = (
                    words ^ function.load(function.offset(own, plane * PLANE_WORDS), ROW_WORDS)
                    for plane, words in enumerate(planes)
                )
                planes.append(reduce(Vector.__or__, differences))
            for plane, words in enumerate(planes):
                function.store(function.offset(row, plane * PLANE_WORDS), words)

        function.loop([top, *along(top, 0), *along(top, 1)], step_two_rows)
        remaining = builder.sub(remaining, WORD(1))
        return builder.icmp_signed(">", remaining, WORD(0)), [remaining, builder.not_(odd)]

    function.loop([generations, first_odd], generation)
    return Kernel(function)


def _fresh_columns(function: Function, remaining: Any) -> Vector:
    """In every square, the columns that the last generation's middle 16 still depend on."""
    builder = function.builder
    beyond = builder.shl(WORD(1 << 23), remaining)
    columns = builder.sub(beyond, builder.lshr(WORD(1 << 9), remaining))
    return function.repeated(builder.mul(columns, WORD((1 << 32) + 1)), ROW_WORDS)
