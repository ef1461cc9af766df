"""Remembers the results of stepping four rows of a 64×64 tile, for a rule that is slow to compute.

Circuits and self-replicating machines send the same few signals along the same wires, so a kernel
meets the same cells again and again. A *memo* is a hash table from those cells to their next
generation. Each thread has its own, and a new entry replaces whichever one was in its place.

    the key of an entry      for each bit plane, the four rows and the rows above and below them;
                             then a word for each of those rows, with the cells beyond its two ends
    the value of an entry    for each bit plane, the four rows a generation later

An entry holds its whole key, so a result from the memo is always exact.

A chaotic pattern rarely repeats itself, and searching the memo would only slow it down. The memo's
first word is therefore a *debt*, which rises when a search fails and falls when one succeeds. While
the debt is over a limit, searches are skipped, and each skip repays a little of it.
"""

import random
from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import Any

from llvmlite import ir

from lifescope.engine.codegen import LANES
from lifescope.engine.codegen.llvm import WORD, KernelBuilder, Vector
from lifescope.engine.rules.circuit import Circuit

_KEY_ROWS = LANES + 2
_INDEX_BITS = 13
_LEAST_GATES = 300  # A circuit with fewer gates is about as quick to run as a memo is to search.
# How each outcome changes the debt. Searching pays if two searches in five succeed. If all fail,
# only one group of rows in 33 is looked up.
_MISS, _HIT, _SKIP = 32, -48, -1
_MOST_DEBT = 1024 * _MISS
_HALF_WORDS = ir.VectorType(ir.IntType(32), 2 * _KEY_ROWS)


def suits_memo(circuit: Circuit) -> bool:
    """Return whether a world's rule is so slow to compute that caching its results saves time."""
    return circuit.lookup is not None or circuit.gates >= _LEAST_GATES


def _entry_words(planes: int) -> int:
    return (planes + 1) * _KEY_ROWS + planes * LANES


def memo_words(circuit: Circuit) -> int:
    """Return the length, in 64-bit words, of a thread's cache of stepped rows of cells (*memo*).

    It is 0 for a rule that is too cheap to need a cache. A new cache must be all zeros.
    """
    return 1 + (_entry_words(circuit.planes) << _INDEX_BITS) if suits_memo(circuit) else 0


def recall_or_compute(
    function: KernelBuilder,
    memo: Any,
    planes: int,
    read: Callable[[int, int], Vector],
    parities: Any,
    compute: Callable[[], list[Vector]],
) -> list[Vector]:
    """Generate code that steps four rows of cells; return a `Vector` for each new bit plane.

    The code searches the cache of earlier results at the address `memo`. If it finds nothing, it
    runs the code that `compute` generates, and records the result.

    `read(plane, side)` must load at least six rows: the one above, the four, and the one below.
    `side` is 0 for the rows' own 64×64 tile, -1 for the tile to the west, or 1 for that to the
    east. `parities` is a number below 4, with bits that say whether the first row and the
    generation are odd, if the rule depends on that.
    """
    builder = function.builder
    skip, search, hit, miss, computing, done = (builder.append_basic_block() for _ in range(6))
    discarded = function.stack_words(planes * LANES)  # A skipped search records its result here.
    debt_at = builder.inttoptr(memo, WORD.as_pointer())
    debt = builder.load(debt_at)
    builder.cbranch(builder.icmp_signed(">", debt, WORD(_MOST_DEBT)), skip, search)

    builder.position_at_end(skip)
    builder.store(builder.add(debt, WORD(_SKIP)), debt_at)
    builder.branch(computing)

    builder.position_at_end(search)
    key = _key(function, planes, read, parities)
    entry = function.offset(function.offset(memo, 1), _index(function, key), _entry_words(planes))
    places = [function.offset(entry, number * _KEY_ROWS) for number in range(len(key))]
    value = function.offset(entry, len(key) * _KEY_ROWS)
    differs = reduce(
        or_, (function.load(at, _KEY_ROWS) ^ rows for at, rows in zip(places, key, strict=True))
    )
    any_differs = _fold(builder, differs.value, "or")
    builder.cbranch(builder.icmp_unsigned("==", any_differs, WORD(0)), hit, miss)

    builder.position_at_end(hit)
    repaid = builder.add(debt, WORD(_HIT))
    is_negative = builder.icmp_signed("<", repaid, WORD(0))
    builder.store(builder.select(is_negative, WORD(0), repaid), debt_at)
    recalled = [function.load(function.offset(value, plane * LANES)) for plane in range(planes)]
    builder.branch(done)

    builder.position_at_end(miss)
    builder.store(builder.add(debt, WORD(_MISS)), debt_at)
    for at, rows in zip(places, key, strict=True):
        function.store(at, rows)
    builder.branch(computing)

    builder.position_at_end(computing)
    record = _phi(builder, (discarded, skip), (value, miss))
    computed = compute()
    for plane, rows in enumerate(computed):
        function.store(function.offset(record, plane * LANES), rows)
    after_computing = builder.block
    builder.branch(done)

    builder.position_at_end(done)
    return [
        Vector(builder, _phi(builder, (old.value, hit), (new.value, after_computing)))
        for old, new in zip(recalled, computed, strict=True)
    ]


def _key(
    function: KernelBuilder, planes: int, read: Callable[[int, int], Vector], parities: Any
) -> list[Vector]:
    """Generate code that builds the key under which four rows' next generation is cached.

    The key holds everything on which that generation depends.
    """
    rows = list(range(_KEY_ROWS))
    # The bit above the parities is always set, so that no key matches an entry that is still zeros.
    ends = function.broadcast(function.builder.or_(parities, WORD(4)), _KEY_ROWS)
    for plane in range(planes):
        west, east = (read(plane, side).lanes(rows) for side in (-1, 1))
        ends = (ends << 2) | ((west >> 63) << 1) | (east & function.constant([1] * _KEY_ROWS))
    return [*(read(plane, 0).lanes(rows) for plane in range(planes)), ends]


def _index(function: KernelBuilder, key: list[Vector]) -> Any:
    """Generate code that hashes a key to an index into the cache of stepped rows of cells.

    Each half of each word of the key is multiplied by its own odd number, and the index is the top
    bits of the sum. The high bits of a half would affect few bits of the index, so they are first
    XORed into low ones.
    """
    builder, generator = function.builder, random.Random(0)
    products = []
    for rows in key:
        factors = _HALF_WORDS([generator.getrandbits(32) | 1 for _ in range(_HALF_WORDS.count)])
        halves = builder.bitcast((rows ^ (rows >> 16)).value, _HALF_WORDS)
        products.append(builder.mul(halves, factors))
    total = builder.zext(_fold(builder, reduce(builder.add, products), "add"), WORD)
    return builder.lshr(total, WORD(32 - _INDEX_BITS))


def _fold(builder: Any, vector: Any, operation: str) -> Any:
    """Generate code that combines the elements of an LLVM vector with "add" or "or"."""
    kind = vector.type
    name = f"llvm.vector.reduce.{operation}.v{kind.count}{kind.element}"
    signature = ir.FunctionType(kind.element, [kind])
    return builder.call(builder.module.declare_intrinsic(name, fnty=signature), [vector])


def _phi(builder: Any, *sources: tuple[Any, Any]) -> Any:
    """Generate an LLVM phi instruction from pairs of (value, block), and return its result.

    At run time, the result is the value paired with the block from which control came.
    """
    merged = builder.phi(sources[0][0].type)
    for value, block in sources:
        merged.add_incoming(value, block)
    return merged
