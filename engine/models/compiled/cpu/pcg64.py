"""Makes numpy's uniform random numbers inside a kernel, at any place in a generator's stream.

PCG64 has a 128-bit state, and each word that it gives is a hash of the next state:

    state = state * MULTIPLIER + increment

After n steps, the state is `first + (1 + M + … + M**(n - 1)) * (second - first)`, where M is the
multiplier and `first` and `second` are the first two states. The sum does not depend on the seed,
and is put together from three small tables. So each vector of cells finds its own place in the
stream, and threads need not take turns.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from lifescope.engine.codegen.llvm import WORD
from lifescope.engine.models.compiled.cpu.vectors import Vectors
from lifescope.engine.models.compiled.planning.graph import DType

_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645
_STATE = ir.IntType(128)
_DIGITS, _DIGIT_BITS = 3, 11  # Three 11-bit digits can hold any jump below `draws.MOST_DRAWS`.
_UINT32, _UINT64 = np.dtype(np.uint32), np.dtype(np.uint64)


@cache
def _jump_table() -> NDArray[np.uint8]:
    """Return the 128-bit numbers `M**n` and `1 + … + M**(n-1)`, where M is PCG64's multiplier.

    There is a pair for each n that has at most one nonzero digit in base `2**_DIGIT_BITS`.
    """
    entries: list[bytes] = []
    unit_power, unit_sum = _MULTIPLIER, 1
    for _ in range(_DIGITS):
        power, total = 1, 0
        for _ in range(1 << _DIGIT_BITS):
            entries += power.to_bytes(16, "little"), total.to_bytes(16, "little")
            power, total = power * unit_power % 2**128, (total * unit_power + unit_sum) % 2**128
        unit_power, unit_sum = power, total
    return np.frombuffer(b"".join(entries), np.uint8)


def uniform(vectors: Vectors, generator: Sequence[Any], place: Any, dtype: DType) -> Any:
    """Generate the code for a SIMD vector of successive uniform random numbers.

    `place` is the index of the first of them in the whole random array. `generator` has the high
    and low words of a PCG64 generator's state and of its increment.
    """
    builder, lanes = vectors.builder, vectors.lanes
    state, increment = (_joined(vectors, *generator[at : at + 2]) for at in (0, 2))
    double_increment = _advanced(builder, increment, _MULTIPLIER, increment)

    def words_from(first: Any, count: int) -> list[Any]:
        states = [_jumped(vectors, state, increment, first)]
        states.append(_advanced(builder, states[0], _MULTIPLIER, increment))
        words = [_scrambled(builder, states[1])]
        while len(words) < count:
            # Each state comes from the last but one, so the processor can work on two at once.
            states.append(_advanced(builder, states[-2], _MULTIPLIER**2, double_increment))
            words.append(_scrambled(builder, states[-1]))
        return words

    raw = _UINT64 if dtype == np.float64 else _UINT32
    if raw == _UINT64:
        bits = vectors.join(words_from(place, lanes))
    else:
        # Two float32 draws share a word, with the low half first.
        words = vectors.on_stack(words_from(builder.lshr(place, WORD(1)), lanes // 2 + 1))
        skipped_bytes = builder.mul(builder.and_(place, WORD(1)), WORD(4))
        bits = vectors.load(builder.add(words, skipped_bytes), raw, raw.itemsize)
    precision = np.finfo(dtype).nmant + 1
    top_bits = builder.lshr(bits, vectors.constant(8 * raw.itemsize - precision, raw))
    whole = builder.sitofp(top_bits, vectors.type_of(dtype))
    return builder.fmul(whole, vectors.constant(2.0**-precision, dtype))


def _joined(vectors: Vectors, high: Any, low: Any) -> Any:
    builder = vectors.builder
    high, low = (builder.zext(vectors.first(half), _STATE) for half in (high, low))
    return builder.or_(builder.shl(high, _STATE(64)), low)


def _advanced(builder: Any, state: Any, multiplier: int, increment: Any) -> Any:
    return builder.add(builder.mul(state, _STATE(multiplier % 2**128)), increment)


def _jumped(vectors: Vectors, state: Any, increment: Any, steps: Any) -> Any:
    """Generate the code for a PCG64 random generator's state after `steps` more advances."""
    builder, table = vectors.builder, vectors.function.address_of(_jump_table())
    total = _STATE(0)
    for digit in range(_DIGITS):
        value = builder.lshr(steps, WORD(digit * _DIGIT_BITS))
        value = builder.and_(value, WORD((1 << _DIGIT_BITS) - 1))
        entry = vectors.function.offset(table, builder.add(value, WORD(digit << _DIGIT_BITS)), 4)
        addresses = entry, builder.add(entry, WORD(16))
        power, own_sum = (
            builder.load(builder.inttoptr(at, _STATE.as_pointer()), align=1) for at in addresses
        )
        total = builder.add(builder.mul(total, power), own_sum)
    difference = _advanced(builder, state, _MULTIPLIER - 1, increment)
    return builder.add(state, builder.mul(total, difference))


def _scrambled(builder: Any, state: Any) -> Any:
    """Return PCG64's output: the XOR of the state's halves, rotated right by its top six bits."""
    high = builder.trunc(builder.lshr(state, _STATE(64)), WORD)
    folded, turn = builder.xor(high, builder.trunc(state, WORD)), builder.lshr(high, WORD(58))
    back = builder.and_(builder.neg(turn), WORD(63))
    return builder.or_(builder.lshr(folded, turn), builder.shl(folded, back))
