"""Writes the part of a kernel that looks cells up in tables, for a rule too large for gates.

The circuit of such a rule only gathers each cell's neighbourhood into *keys* of up to 8 bits (see
`rules/lookup.py`). A key arrives as up to eight vectors, with a bit for each cell, but a table is
indexed by bytes. Transposing each 8×8 square of bits converts them with shifts and masks alone:

    before    vector p, byte k, bit j    is    bit p of the key of cell 8k + j
    after     vector j, byte k           is    the key of cell 8k + j

So the cells come in groups of eight, which are looked up side by side, and a group in which no cell
may change is skipped. The same transposition turns the new states back into bit planes.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir

from lifescope.engine.codegen.llvm import WORD, KernelBuilder, Vector
from lifescope.engine.rules.circuit import Circuit
from lifescope.engine.rules.lookup import ChainLookup, Lookup, ScanLookup

_BYTE = ir.IntType(8)
# A transposition swaps blocks of 4, 2 and 1 bits. These masks pick the lower block of each pair.
_LOWER_BITS = {4: 0x0F0F0F0F0F0F0F0F, 2: 0x3333333333333333, 1: 0x5555555555555555}


def next_planes(
    function: KernelBuilder,
    circuit: Circuit,
    read: Callable[[int, int], Vector],
    odd: Vector,
) -> list[Vector]:
    """Generate code that combines three rows of cells into the middle row's next generation.

    Return the `Vector`s that will hold the new states, one for each bit of a state. `read` and
    `odd` are passed to `Circuit.across_rows`. If the rule is too large for logic gates, the code
    ends by looking the cells up in tables.
    """
    outputs = circuit.across_rows(read, odd)
    if not (lookup := circuit.lookup):
        return outputs
    may_change, old_planes, keys = lookup.split_inputs(outputs)
    builder = function.builder
    lanes = may_change.value.type.count
    new_states = function.stack_words(8 * lanes)
    as_bytes = builder.bitcast(may_change.value, ir.VectorType(_BYTE, 8 * lanes))
    flags = builder.icmp_unsigned("!=", as_bytes, as_bytes.type(None))
    groups = builder.zext(builder.bitcast(flags, ir.IntType(8 * lanes)), WORD)

    def store(address: Any, vectors: list[Vector]) -> None:
        for index, vector in enumerate(vectors):
            function.store(function.offset(address, index * lanes), vector)

    def load(address: Any, count: int) -> list[Vector]:
        return [function.load(function.offset(address, n * lanes), lanes) for n in range(count)]

    with builder.if_then(builder.icmp_unsigned("!=", groups, WORD(0))):
        key_addresses = [function.stack_words(8 * lanes) for _ in keys]
        for address, key in zip(key_addresses, keys, strict=True):
            store(address, _transposed(function, key))
        _look_up_groups(function, lookup, groups, key_addresses, new_states, 8 * lanes)
        store(new_states, _transposed(function, load(new_states, 8))[: lookup.planes])
    looked_up = load(new_states, lookup.planes)
    return [
        old ^ ((old ^ new) & may_change) for old, new in zip(old_planes, looked_up, strict=True)
    ]


def _transposed(function: KernelBuilder, given: list[Vector]) -> list[Vector]:
    """Transpose, for each k, the 8×8 matrix of bits whose row i is byte k of `given[i]`.

    If fewer than eight vectors are given, the rest are taken as zeros.
    """
    lanes = given[0].value.type.count
    vectors = given + [function.constant([0] * lanes)] * (8 - len(given))
    for distance, bits in _LOWER_BITS.items():
        lower = function.constant([bits] * lanes)
        upper = function.constant([~bits] * lanes)
        for index in range(8):
            if not index & distance:
                first, second = vectors[index], vectors[index + distance]
                vectors[index] = (first & lower) | ((second << distance) & upper)
                vectors[index + distance] = ((first >> distance) & lower) | (second & upper)
    return vectors


def _look_up_groups(
    function: KernelBuilder,
    lookup: Lookup,
    groups: Any,
    keys: list[Any],
    new_states: Any,
    stride: int,
) -> None:
    """Generate a loop that looks up cells' next states in a rule's tables, eight cells at a time.

    `groups` has a bit set for each group of eight to look up, and must not be 0. A cell's
    neighbourhood is encoded as a few bytes, and `keys[i]` is the address of an array of every
    cell's i-th byte. The results go to the address `new_states`. In all of these arrays, the cells
    of a group lie `stride` bytes apart.
    """
    builder = function.builder

    def look_up_group(remaining: Any) -> tuple[Any, list[Any]]:
        group = builder.cttz(remaining, ir.IntType(1)(1))
        *columns, target = (builder.add(address, group) for address in (*keys, new_states))
        for cell in (WORD(stride * number) for number in range(8)):
            values = [function.load_item(column, cell) for column in columns]
            found.append((cell, look_up_state(function, lookup, values)))
        for cell, answer in found:
            function.store_byte(target, cell, answer)
        remaining = builder.and_(remaining, builder.sub(remaining, WORD(1)))
        return builder.icmp_unsigned("!=", remaining, WORD(0)), [remaining]

    # The eight new states are stored together at the end, so that their lookups can overlap.
    found: list[tuple[Any, Any]] = []
    function.loop([groups], look_up_group)


def look_up_state(function: KernelBuilder, lookup: Lookup, keys: list[Any]) -> Any:
    """Generate code that looks up one cell's next state in a rule's tables.

    `keys` are the numbers that together encode the cell's neighbourhood. Return the LLVM value that
    will hold the state.
    """
    if isinstance(lookup, ScanLookup):
        return _scan(function, lookup, keys)
    return _follow_chain(function, cast(ChainLookup, lookup), keys)


def _follow_chain(function: KernelBuilder, chain: ChainLookup, keys: list[Any]) -> Any:
    """Generate code that finds a cell's next state by going through a series of lookup tables.

    `keys` together encode the cell's neighbourhood. The first two index the first table, and each
    later table is indexed by the previous table's answer and the next key.
    """
    builder = function.builder
    answer = keys[0]
    for key, width, table in zip(keys[1:], chain.widths[1:], chain.tables, strict=True):
        index = builder.add(builder.shl(answer, WORD(width)), key)
        answer = function.load_item(function.address_of(table), index, table.itemsize)
    return answer


def _scan(function: KernelBuilder, scan: ScanLookup, keys: list[Any]) -> Any:
    """Generate code that finds a cell's next state by searching a rule's list of transitions.

    `keys` together encode the cell's neighbourhood, and the first transition that matches all of
    them wins. The code tests 64 transitions at a time, with a bit for each.
    """
    builder = function.builder
    word_bytes, key_bytes, _ = scan.accepted.strides

    def try_word(masks: Any, outputs: Any, _: Any) -> tuple[Any, list[Any]]:
        matches = WORD(-1)
        for number, key in enumerate(keys):
            row = builder.add(masks, WORD(number * key_bytes))
            matches = builder.and_(matches, function.load_item(row, key, 8))
        following = [builder.add(masks, WORD(word_bytes)), builder.add(outputs, WORD(64)), matches]
        return builder.icmp_unsigned("==", matches, WORD(0)), following

    before_outputs = builder.sub(function.address_of(scan.outputs), WORD(64))
    start = [function.address_of(scan.accepted), before_outputs, WORD(0)]
    _, outputs, matches = function.loop(start, try_word)
    return function.load_item(outputs, builder.cttz(matches, ir.IntType(1)(1)))
