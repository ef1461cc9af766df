"""Generates the code that steps one 64×64 tile under one rule, four rows to a vector."""

from functools import lru_cache
from typing import Any

import numpy as np
from llvmlite import ir

from lifescope.engine.algorithms.tiles.memo import recall_or_compute, suits_memo
from lifescope.engine.algorithms.tiles.store import TILE_WORDS
from lifescope.engine.codegen import LANES
from lifescope.engine.codegen.llvm import WORD, Kernel, KernelBuilder, Vector
from lifescope.engine.codegen.llvm_lookup import next_planes
from lifescope.engine.rules.circuit import Circuit

_ROW_BITS = np.uint64(1) << np.arange(64, dtype=np.uint64)


@lru_cache(maxsize=64)
def tile_kernel(circuit: Circuit, has_mask: bool = False) -> Kernel:
    """Compile a kernel that steps chosen rows of a 64×64 tile by one generation.

        kernel(west, centre, east, target, dirty, odd, changes, mask, memo)

    `centre` is the address of the tile's current cells, `west` and `east` are those of its
    neighbours', and the next generation is written to `target`. The kernel steps the rows whose
    bits are set in `dirty`, which must not be 0, a vector of rows at a time. `odd` is all ones when
    stepping from an odd generation.

    It writes three masks to `changes`, of the rows that differ from what `target` held: anywhere,
    in the first column, and in the last. With `has_mask`, the cells that are set in the 64 words at
    `mask` stay dead. `memo` is the address of the thread's cache of stepped rows (see `memo.py`).
    """
    function = KernelBuilder(9)
    builder = function.builder
    *tiles, target, dirty, odd_word, changes, masked, memo = function.arguments
    odd = function.broadcast(odd_word)
    wide_odd = function.broadcast(odd_word, 2 * LANES)
    nothing = function.constant([0] * LANES).value
    first_column = function.constant([1] * LANES)

    def step_rows(dirty: Any, *found: Any) -> tuple[Any, list[Any]]:
        # Start at the first dirty row, unless a vector from there would run off the tile.
        first = builder.cttz(dirty, ir.IntType(1)(1))
        last_start = WORD(64 - LANES)
        first = builder.select(builder.icmp_unsigned("<", first, last_start), first, last_start)

        def read(plane: int, side: int) -> Vector:
            address = function.offset(function.offset(tiles[side + 1], first), TILE_WORDS, plane)
            return function.load(address, 2 * LANES)

        row_parity = builder.and_(first, WORD(1))

        def compute() -> list[Vector]:
            # A vector of twice the length holds these rows and those around them. Three runs of
            # its lanes give the rows above, the rows themselves, and the rows below.
            odd_first = function.broadcast(builder.neg(row_parity), 2 * LANES)
            odd_row = odd_first ^ function.constant([-1, 0] * LANES)
            sums = function.along_row(circuit, read, wide_odd, odd_row)
            return next_planes(
                function,
                circuit,
                lambda index, dy: sums[index].lanes([dy + 1 + lane for lane in range(LANES)]),
                odd,
            )

        if suits_memo(circuit):
            parities = builder.or_(
                row_parity if circuit.has_offset_rows else WORD(0),
                builder.and_(odd_word, WORD(2 if circuit.alternates else 0)),
            )
            planes = recall_or_compute(function, memo, circuit.planes, read, parities, compute)
        else:
            planes = compute()
        if has_mask:
            may_live = ~function.load(function.offset(masked, first))
            planes = [plane & may_live for plane in planes]
        differs = Vector(builder, nothing)
        for plane, vector in enumerate(planes):
            address = function.offset(function.offset(target, first), plane * TILE_WORDS + 1)
            differs |= function.load(address) ^ vector
            function.store(address, vector)

        # Each lane has the bit of its row, which goes into a mask if that part of the row differs.
        # No lane has the same row twice, so XOR will do, and NEON makes that one instruction.
        row_bits = function.load(function.offset(function.address_of(_ROW_BITS), first))
        same = [
            builder.icmp_unsigned("==", differs.value, nothing),
            builder.icmp_unsigned("==", (differs & first_column).value, nothing),
            builder.icmp_signed(">=", differs.value, nothing),  # The last column is the sign bit.
        ]
        masks = []
        for mask, is_same in zip(found, same, strict=True):
            changed = ~Vector(builder, builder.sext(is_same, nothing.type))
            masks.append((Vector(builder, mask) ^ (row_bits & changed)).value)
        dirty = builder.and_(dirty, builder.shl(WORD(-1 << LANES), first))
        return builder.icmp_unsigned("!=", dirty, WORD(0)), [dirty, *masks]

    _, *masks = function.loop([dirty, nothing, nothing, nothing], step_rows)
    for index, mask in enumerate(masks):
        # OR the lanes together, halving their number each time.
        merged = Vector(builder, mask)
        lanes = LANES
        while lanes := lanes // 2:
            merged = merged.lanes(list(range(lanes))) | merged.lanes(list(range(lanes, 2 * lanes)))
        function.store(function.offset(changes, index), merged)
    return Kernel(function)
