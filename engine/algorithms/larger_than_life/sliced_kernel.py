"""An inner loop for short ranges, which adds up 64 cells to a word as a circuit would.

A sum is a list of bit planes. Going down a strip one vector wide, each row is summed once for each
distinct row of the neighbourhood, and those sums are kept for as long as the row is in reach:

    row y - 2    sums, from four rows ago ─┐
      ...                                  ├─► row y of the next generation
    row y + 2    loaded and summed now   ──┘
"""

from functools import lru_cache
from itertools import zip_longest
from typing import Any

import numpy as np

from lifescope.engine.codegen.native import WORD, Function, Kernel, Vector
from lifescope.engine.rules.circuit import Circuit, cell
from lifescope.engine.rules.larger_than_life import LargerThanLife
from lifescope.engine.rules.synthesis import of_number

Number = list[Vector]
"""From its lowest bit."""

STRIP_WORDS = 2  # With wider vectors, the sums would not stay in registers.

_MOST_RADIUS = 3


def can_be_sliced(rule: LargerThanLife) -> bool:
    """Whether this kernel takes the rule, and is the quicker for it."""
    shape = rule.neighbourhood
    return (
        shape.radius <= _MOST_RADIUS
        and rule.values == (0, 1)
        and not shape.is_triangular
        and set(shape.weights.flat) in ({0, 1}, {1})
    )


def _total(numbers: list[Number], most: int) -> Number:
    """Each adder takes three bits of one place, and leaves one there and one in the next."""
    places = [[bit for bit in bits if bit] for bits in zip_longest(*numbers)]
    places += [[] for _ in range(len(places), most.bit_length() + 1)]
    for place, bits in enumerate(places[: most.bit_length()]):
        while len(bits) > 2:
            first, second, third = bits.pop(0), bits.pop(0), bits.pop(0)
            differ = first ^ second
            bits.append(differ ^ third)
            places[place + 1].append((differ & third) | (~differ & first))
        if len(bits) == 2:
            places[place + 1].append(bits[0] & bits[1])
            bits[:] = [bits[0] ^ bits[1]]
    return [bits[0] for bits in places[: most.bit_length()]]


def _decision(rule: LargerThanLife) -> Circuit:
    """The next state, from plane 0 for the cell and the planes above it for its sum."""
    planes = [cell(plane, 0).at(0) for plane in range(1 + rule.sums[-1].bit_length())]
    outcomes = [bool(flags & flag) for flags in rule.outcomes() for flag in (1, 2)]
    return Circuit([of_number(planes, outcomes)])


@lru_cache(maxsize=64)
def sliced_kernel(rule: LargerThanLife) -> Kernel:
    """`kernel(source, target, may_live, stride, rows, words)`

    Reads `rows` rows of `words` words, and one word to either side. For each it writes the row that
    is a radius higher, so the first `2 * radius` that it writes are wrong.
    """
    radius, weights = rule.neighbourhood.radius, rule.neighbourhood.weights
    lines = [tuple((np.flatnonzero(line) - radius).tolist()) for line in weights]
    # Each distinct line's sums are kept from the bottom row up to the highest that has that line.
    kept_rows = {line: 2 * radius - lines.index(line) for line in lines if line}
    # Where all lines are alike, the total is kept too: it gains the new row and loses the oldest.
    is_running = radius > 1 and len(set(lines)) == 1
    if is_running:
        kept_rows[lines[0]] += 1
    total_bits = rule.sums[-1].bit_length() * is_running
    decision = _decision(rule)
    function = Function(6)
    builder = function.builder
    source, target, may_live, stride, rows, words = function.arguments
    nothing = function.constant([0] * STRIP_WORDS)

    def load(address: Any, words: Any = 0, times: int = 1) -> Vector:
        return function.load(function.offset(address, words, times), STRIP_WORDS)

    def step_row(rows_left: Any, row: Any, *kept: Any) -> tuple[Any, list[Any]]:
        west, centre, east = (load(row, side) for side in (-1, 0, 1))
        cells = {0: centre}
        for dx in range(1, radius + 1):
            cells[-dx] = (centre << dx) | (west >> (64 - dx))
            cells[dx] = (centre >> dx) | (east << (64 - dx))
        earlier = (Vector(builder, value) for value in kept)
        # `sums[line][n]` is of the row that is n above this one.
        sums = {
            line: [
                _total([[cells[dx]] for dx in line], len(line)),
                *([next(earlier) for _ in range(len(line).bit_length())] for _ in range(count)),
            ]
            for line, count in kept_rows.items()
        }
        if is_running:
            new, *_, oldest = sums[lines[0]]
            # Adding to the complement subtracts.
            rest = [~bit for bit in _total([[~bit for bit in earlier], oldest], rule.sums[-1])]
            parts = [rest, new]
        else:
            parts = [sums[line][2 * radius - dy] for dy, line in enumerate(lines) if line]
        total = _total(parts, rule.sums[-1])

        middle = function.offset(row, stride, -radius)
        place = builder.sub(middle, source)
        inputs = [load(middle), *total]
        shared = decision.along_row(lambda plane, _: inputs[plane], nothing)
        (lives,) = decision.across_rows(lambda index, _: shared[index], nothing)
        function.store(builder.add(target, place), lives & load(builder.add(may_live, place)))
        rows_left = builder.sub(rows_left, WORD(1))
        keep = [bit.value for numbers in sums.values() for number in numbers[:-1] for bit in number]
        keep += [bit.value for bit in total[:total_bits]]
        again = builder.icmp_signed(">", rows_left, WORD(0))
        return again, [rows_left, function.offset(row, stride), *keep]

    def step_strip(word: Any) -> tuple[Any, list[Any]]:
        kept = sum(count * len(line).bit_length() for line, count in kept_rows.items())
        start = [rows, function.offset(source, word), *[nothing.value] * (kept + total_bits)]
        # With a copy of the loop for each row in reach, no sum has to move to another register.
        function.loop(start, step_row, 2 * radius + 1 if radius <= 2 else 1)
        word = builder.add(word, WORD(STRIP_WORDS))
        return builder.icmp_signed("<", word, words), [word]

    function.loop([WORD(0)], step_strip)
    return Kernel(function)
