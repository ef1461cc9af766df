"""Generates the two inner loops that follow a rule's `SummationPlan`, each along one row.

Other rules' kernels give each cell a bit, but these give it an integer of one, two or four bytes. A
*tap* is one term of a neighbourhood's sum (see `summation.py`). A cell's *value* is what its state
counts for in such a sum. A row's sums are those of the row above, plus the taps.

    states ──► values, and their running totals ──► taps + previous row's sums ──► next states
           └──────────── totals_kernel ──────────┘ └─────────────── sums_kernel ───────────────┘
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial, reduce
from itertools import groupby
from typing import Any

from llvmlite import ir

from lifescope.engine.algorithms.larger_than_life.summation import (
    EAST,
    PLAIN,
    SummationPlan,
    Tap,
    plan_summation,
)
from lifescope.engine.codegen.llvm import WORD, Kernel, KernelBuilder
from lifescope.engine.rules.larger_than_life import LargerThanLife, Spans

_REGISTER_BYTES = 16
_FEW_TAPS = 24  # More taps than this are added in a loop, which wider vectors then repay.
_FEW_SPANS = 24  # With more ranges for birth and survival than this, sums are looked up.


class _RowKernelBuilder(KernelBuilder):
    """A builder of LLVM code that works on `count` cells at once, one in each SIMD lane.

    A lane holds an integer, such as a cell's state or its neighbourhood sum. Where a method takes
    `size`, that is the size of those integers in bytes.
    """

    def __init__(self, arguments: int, count: int) -> None:
        super().__init__(arguments)
        self.count = count

    def numbers(self, size: int) -> Any:
        """Return the LLVM type of a vector of `size`-byte integers."""
        return ir.VectorType(ir.IntType(8 * size), self.count)

    def all_of(self, number: int, size: int = 1) -> Any:
        """Return a constant vector with `number` in every lane."""
        return self.numbers(size)([number % 256**size] * self.count)

    def _pointer(self, row: Any, x: Any, size: int) -> Any:
        start = self.builder.inttoptr(row, ir.IntType(8 * size).as_pointer())
        return self.builder.bitcast(self.builder.gep(start, [x]), self.numbers(size).as_pointer())

    def read(self, row: Any, x: Any, size: int = 1) -> Any:
        return self.builder.load(self._pointer(row, x, size), align=1)

    def write(self, row: Any, x: Any, numbers: Any) -> None:
        size = numbers.type.element.width // 8
        self.builder.store(numbers, self._pointer(row, x, size), align=1)

    def address(self, table: Any, index: Any) -> Any:
        """Load entry `index` of a table of addresses."""
        return self.builder.load(
            self.builder.inttoptr(self.offset(table, index), WORD.as_pointer())
        )

    def widened(self, numbers: Any, size: int) -> Any:
        return self.builder.sext(numbers, self.numbers(size))

    def where(self, comparison: str, numbers: Any, number: int) -> Any:
        """Compare each integer in a vector with `number`, by an operator such as "==" or "<=".

        Return a vector of bytes: 255 where the comparison is true, and 0 elsewhere.
        """
        size = numbers.type.element.width // 8
        holds = self.builder.icmp_unsigned(comparison, numbers, self.all_of(number, size))
        return self.widened(holds, 1)

    def select(self, mask: Any, chosen: Any, other: Any) -> Any:
        builder = self.builder
        return builder.or_(builder.and_(mask, chosen), builder.and_(builder.not_(mask), other))

    def shuffled(self, first: Any, second: Any, lanes: Sequence[int]) -> Any:
        return self.builder.shuffle_vector(first, second, self.numbers(4)(list(lanes)))

    def looked_up(self, table: Any, indices: Any) -> Any:
        """Return a vector with the byte `table[index]` for each index in the vector `indices`."""
        builder = self.builder
        start = builder.inttoptr(table, ir.IntType(8).as_pointer())
        found = self.all_of(0)
        for lane in map(WORD, range(self.count)):
            index = builder.zext(builder.extract_element(indices, lane), WORD)
            found = builder.insert_element(found, builder.load(builder.gep(start, [index])), lane)
        return found

    def along(self, length: Any, body: Callable[..., list[Any]], *start: Any) -> None:
        """Generate a loop along a row of `length` cells, a vector at a time.

        `body` takes the position x and the loop's other variables, and returns the next values of
        those variables. `start` holds the values that they begin with.
        """

        def once(x: Any, *values: Any) -> tuple[Any, list[Any]]:
            following = body(x, *values)
            x = self.builder.add(x, WORD(self.count))
            return self.builder.icmp_signed("<", x, length), [x, *following]

        self.loop([WORD(0), *start], once, copies=2 if self.count <= _REGISTER_BYTES else 1)


def uses_states_as_values(plan: SummationPlan) -> bool:
    """Return whether neighbours can be counted by adding their state bytes, with no conversion."""
    return plan.values == (0, 1) and plan.tap_bytes == 1


@lru_cache(maxsize=64)
def totals_kernel(plan: SummationPlan) -> Kernel:
    """Compile a kernel that writes the prefix sums of cell values, for one row of `length` cells.

    It is called as `kernel(states, length, rows, rows_above)`. The sums run along the row or along
    diagonals, as `plan.directions` lists. `rows` points to an array of output addresses, one for
    each direction. `rows_above` points to the previous row's array, since the diagonal sums carry
    on from that row.
    """
    size = plan.tap_bytes
    function = _RowKernelBuilder(4, _REGISTER_BYTES // size)
    builder, count = function.builder, function.count
    source, length, rows, rows_above = function.arguments
    directions = plan.directions
    targets = [function.address(rows, index) for index in range(len(directions))]
    above = [function.address(rows_above, index) for index in range(len(directions))]
    is_plain_tapped = any(tap.direction == PLAIN for taps in plan.stencils for tap in taps)
    zeros = function.all_of(0, size)

    def values_of(states: Any) -> Any:
        if plan.values == (0, 1):
            return builder.zext(states, function.numbers(size))
        parts = (
            builder.and_(function.where("==", states, state), function.all_of(value))
            for state, value in enumerate(plan.values)
            if value
        )
        return function.widened(reduce(builder.or_, parts, function.all_of(0)), size)

    def body(x: Any, *before: Any) -> list[Any]:
        """Generate code that stores the prefix sums for one SIMD vector of a row's cells.

        The sums are later used to count neighbours. `before` is what this function returned for the
        previous vector in the row: the intermediate values from summing along the row, and then the
        finished sums.
        """
        values = values_of(function.read(source, x))
        rounds = [values]
        for direction, target, earlier in zip(directions, targets, above, strict=True):
            if direction == EAST:
                # A prefix sum: each round doubles the number of cells that a lane has added up.
                for power, last in enumerate(before[:-1]):
                    lanes = range(count - 2**power, 2 * count - 2**power)
                    shifted = function.shuffled(last, rounds[-1], lanes)
                    rounds.append(builder.add(rounds[-1], shifted))
                rounds[-1] = builder.add(rounds[-1], before[-1])
                function.write(target, x, rounds[-1])
            elif direction != PLAIN:
                behind = function.read(earlier, builder.sub(x, WORD(direction[0])), size)
                function.write(target, x, builder.add(values, behind))
            elif is_plain_tapped and not uses_states_as_values(plan):
                function.write(target, x, values)
        return rounds[: len(before)]

    function.along(length, body, *[zeros] * (count.bit_length() if EAST in directions else 0))
    return Kernel(function)


@lru_cache(maxsize=64)
def sums_kernel(rule: LargerThanLife) -> Kernel:
    """Compile a kernel that sums the neighbourhoods of one row's cells, and steps that row.

    It is called as follows, and writes the next states to `target`:

        kernel(taps, length, states, target, may_live, sums, sums_above, apart, odd, outcomes)

    `states` holds the row's `length` cells, and `may_live` is 0 for those that must stay dead.
    `taps` is a table of the addresses of the numbers to add (each a `Tap`) for the row's first
    cell. `sums_above` holds the neighbourhood sums of the row above, and the array `sums` is
    overwritten with this row's. If `SummationPlan.carry` uses the row two above this one, `sums`
    must start with that row's sums. Otherwise `sums` and `sums_above` must be one array.

    On a triangular grid, cells with odd x + y have their own taps, and their sums are `apart` bytes
    after those of the even cells; `odd` is all ones if the first cell is odd. `outcomes` is the
    address of the table that says which sums give births and survivals.
    """
    plan = plan_summation(rule)
    is_unrolled = plan.tap_count <= _FEW_TAPS
    function = _RowKernelBuilder(10, 32 if is_unrolled else 64 // plan.tap_bytes)
    builder = function.builder
    taps, length, source, target, may_live, own, above, apart, odd, outcomes = function.arguments
    size = plan.sum_bytes
    addresses = [function.address(taps, tap) for tap in range(plan.tap_count * is_unrolled)]

    def add_taps(x: Any, numbers: range) -> Any:
        if is_unrolled:
            parts = (function.read(addresses[tap], x, plan.tap_bytes) for tap in numbers)
            return reduce(builder.add, parts)

        def add_one(tap: Any, total: Any) -> tuple[Any, list[Any]]:
            part = function.read(function.address(taps, tap), x, plan.tap_bytes)
            tap = builder.add(tap, WORD(1))
            return builder.icmp_signed("<", tap, WORD(numbers.stop)), [
                tap,
                builder.add(total, part),
            ]

        return function.loop([WORD(numbers.start), function.all_of(0, plan.tap_bytes)], add_one)[1]

    def change_from(x: Any, stencil: Sequence[Tap], first: int) -> Any:
        total = function.all_of(0, plan.tap_bytes)
        for weight, alike in groupby(tap.weight for tap in stencil):
            numbers = range(first, first + len(list(alike)))
            first = numbers.stop
            part = builder.mul(add_taps(x, numbers), function.all_of(weight, plan.tap_bytes))
            total = builder.add(total, part)
        return function.widened(total, size)

    def sums_of(x: Any, stencil: int) -> Any:
        rows = [builder.add(row, apart) if stencil else row for row in (above, own)]
        sums = change_from(x, plan.stencils[stencil], stencil * len(plan.stencils[0]))
        for row, times in zip(rows, plan.carry, strict=True):
            if times:
                carried = builder.mul(function.read(row, x, size), function.all_of(times, size))
                sums = builder.add(sums, carried)
        function.write(rows[1], x, sums)
        return sums

    def body(x: Any) -> list[Any]:
        sums = sums_of(x, 0)
        if len(plan.stencils) == 2:
            first = function.broadcast(builder.trunc(odd, ir.IntType(8)), function.count).value
            is_odd = builder.xor(first, function.numbers(1)([0, 255] * (function.count // 2)))
            sums = function.select(function.widened(is_odd, size), sums_of(x, 1), sums)
        states = _next_states(function, rule, function.read(source, x), sums, outcomes)
        function.write(target, x, builder.and_(states, function.read(may_live, x)))
        return []

    function.along(length, body)
    return Kernel(function)


def _has_few_spans(rule: LargerThanLife) -> bool:
    return len(rule.birth) + len(rule.survival) <= _FEW_SPANS


def sum_offset(rule: LargerThanLife) -> int:
    """Return a constant that the compiled code subtracts from every neighbourhood sum.

    It is the lowest sum that gives a birth, counted from the rule's least possible sum. The test
    for a birth then needs one subtraction fewer. It is 0 if the rule has no births, or has so many
    ranges of sums that they are looked up in a table.
    """
    births = rule.counted_from_least(rule.birth)
    return births[0][0] if births and _has_few_spans(rule) else 0


def _next_states(
    function: _RowKernelBuilder, rule: LargerThanLife, states: Any, sums: Any, outcomes: Any
) -> Any:
    """Generate the code that gives a vector of cells' next states from their neighbourhood sums."""
    builder = function.builder
    if _has_few_spans(rule):
        born, survives = map(partial(_within, function, rule, sums), (rule.birth, rule.survival))
    else:
        # Cells that are past the end of the row may have any sum at all.
        last = function.all_of(len(rule.sums) - 1, sums.type.element.width // 8)
        sums = builder.select(builder.icmp_unsigned("<", sums, last), sums, last)
        flags = function.looked_up(outcomes, sums)
        born, survives = (
            function.where("!=", builder.and_(flags, function.all_of(flag)), 0) for flag in (1, 2)
        )
    if rule.states == 2:
        return function.select(states, survives, born)  # `may_live` keeps only the lowest bit.
    one = function.all_of(1)
    is_dead = function.where("==", states, 0)
    lives = function.select(is_dead, born, builder.and_(survives, function.where("==", states, 1)))
    ends = builder.or_(is_dead, function.where("==", states, rule.last_state))
    return function.select(lives, one, builder.and_(builder.add(states, one), builder.not_(ends)))


def _within(function: _RowKernelBuilder, rule: LargerThanLife, sums: Any, spans: Spans) -> Any:
    """Return a vector of bytes: 255 for each cell whose neighbourhood sum is in `spans`, else 0.

    `spans` are ranges of sums, each as (first, last).
    """
    size = sums.type.element.width // 8
    found = function.all_of(0)
    for first, last in rule.counted_from_least(spans):
        # Sums below the span wrap round, and come out above it.
        beyond = function.builder.sub(sums, function.all_of(first - sum_offset(rule), size))
        found = function.builder.or_(found, function.where("<=", beyond, last - first))
    return found
