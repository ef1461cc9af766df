"""Runs a batch of soups in compiled code, and counts their objects.

The compiled loop, `run_soups`, returns to Python only when it needs something: a new piece of ash
identified, its cache cleared, or an unusual soup recorded. `SoupCounter` does that and calls it
again. Load the loop with `loading.load(loading.SEARCH)` before making a `SoupCounter`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, product
from typing import Any

import numpy as np

from lifescope.engine.analysis import objects_of, points
from lifescope.engine.analysis.ash import commonest_first
from lifescope.engine.analysis.points import Points
from lifescope.engine.analysis.rule_table import RuleTable, rule_table_of
from lifescope.engine.codegen.functions import compiled, helper
from lifescope.engine.codegen.intrinsics import words_at
from lifescope.engine.grid.bits import Integers, States
from lifescope.engine.rules import Rule
from lifescope.engine.rules.conversion import live_rule
from lifescope.engine.search.fast import layout, pieces, settling
from lifescope.engine.search.fast.kernel import kernel_for
from lifescope.engine.search.findings import SoupTotals, first_samples, longest_lifespans

_HEADINGS = (-1, -1), (1, -1), (-1, 1), (1, 1)  # In the order that `ships.py` uses.
_REPLICATOR = "zz_REPLICATOR"
_CACHE_LINE = 64
_MOST_PHASE_BYTES = 32 << 20
_UNBEATABLE = 1 << 62  # No soup lives this long, so no lifespan is measured.


@helper
def _count_pieces(state: Any, total: int, soup: int) -> bool:
    """Add one to the tally of each cluster of cells in a soup's ash, and return True.

    The buffer `layout.FOUND_AT` lists the `total` clusters, as indices into a cache of all those
    seen so far. If any cluster's objects are unidentified, or it would evolve differently without
    the rest of the ash, tally none and return False.
    """
    found = words_at(state[layout.FOUND_AT])
    for index in range(total):
        if pieces.piece_record(state, found[index])[layout.STATUS] != layout.INDEPENDENT:
            return False
    for index in range(total):
        piece = pieces.piece_record(state, found[index])
        piece[layout.COUNT] += 1
        samples = piece[layout.SAMPLE_COUNT]
        if samples < layout.MOST_SAMPLES and not (
            samples and piece[layout.SAMPLES + samples - 1] == soup
        ):
            piece[layout.SAMPLES + samples] = soup
            piece[layout.SAMPLE_COUNT] += 1
    return True


@compiled()
def run_soups(
    state_at: int, soups_at: int, count: int, height: int, width: int, to_beat: int
) -> int:
    """Run soups and count their objects in compiled code, until the Python caller has to step in.

    Return a code from `layout.py` that says why, such as `FINISHED` or `CACHE_IS_FULL`. The first
    soup is number `state[layout.NEXT_SOUP]`. The soup at which the run stops has been counted only
    if the code is `IS_LONG_LIVED`, which means that the soup outlived `to_beat` generations.
    """
    state = words_at(state_at)
    while state[layout.NEXT_SOUP] < count:
        known = state[layout.PIECE_COUNT]
        if known > layout.MOST_CACHED_PIECES or state[layout.KEYS_LENGTH] > layout.MOST_CACHED_KEYS:
            return layout.CACHE_IS_FULL
        soup_at = soups_at + height * width * state[layout.NEXT_SOUP]
        settling.load_soup(state, soup_at, height, width)
        envelope = settling.settle(state)
        if envelope < 0:
            return int(-envelope)
        state[layout.FOUND_COUNT] = total = pieces.split_ash(state, envelope)
        if state[layout.PIECE_COUNT] > known:
            return layout.HAS_NEW_PIECES
        if not _count_pieces(state, total, state[layout.NEXT_SOUP]):
            return layout.IS_HARD
        state[layout.ALL_GENERATIONS] += state[layout.GENERATION]
        if state[layout.GENERATION] > to_beat:
            state[layout.LIFESPAN] = settling.find_lifespan(state, soup_at, height, width, to_beat)
            if state[layout.LIFESPAN] > to_beat:
                return layout.IS_LONG_LIVED
        state[layout.NEXT_SOUP] += 1
    return layout.FINISHED


class SoupCounter:
    """Runs soups in numba-compiled code and counts their ash.

    An instance serves one rule and one thread, and owns the memory that the compiled code works in.
    It also caches which objects each group of ash cells holds. The cache affects only speed.
    """

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self._rule_table = rule_table_of(rule)
        circuit = live_rule(rule).circuit
        self._kernels = kernel_for(circuit, 1), kernel_for(circuit, 2)
        self._memory = {name: _aligned_words(size) for name, size in layout.BYTES_AT.items()}
        self._pieces = self._memory[layout.PIECES_AT].reshape(-1, layout.PIECE_WORDS)
        self._objects: list[Counter[str]] = []
        """A list with an item for each distinct cluster of ash cells that soups have left so far.

        Each item counts the cluster's objects by apgcode. The indices match those of the cache of
        clusters in `pieces.py`.
        """
        self._in_other_phase: dict[bytes, tuple[int, Counter[str]]] = {}
        """A cache that saves identifying an oscillator again when it turns up in another phase.

        Each key is the bytes of the list of cells in one later phase of a cluster of ash. Each
        value is the status and object counts that `_identify_piece` gave for that cluster.
        """
        self._phase_bytes = 0
        self.state = state = np.zeros(layout.STATE_WORDS, np.int64)
        """The array of counters and addresses that the soup search's numba functions share.

        The constants in `layout.py` are indices into it.
        """
        for name, words in self._memory.items():
            state[name] = words.ctypes.data
        state[layout.ONE_STEP_AT], state[layout.TWO_STEPS_AT] = (
            kernel.address for kernel in self._kernels
        )
        for number, heading in enumerate(_HEADINGS):
            state[layout.LIMITED_DIAGONALS] |= has_speed_limit(self._rule_table, *heading) << number

    def run(self, soups: States, first: int, to_beat: int) -> tuple[SoupTotals, list[int]]:
        """Run soups numbered from `first`, and count the objects that they leave.

        Return a `SoupTotals`, and the numbers of the soups that the compiled code could not finish,
        which are not in the totals. The totals record a soup's lifespan only if it is over
        `to_beat` generations.
        """
        state, soups = self.state, np.ascontiguousarray(soups, np.uint8)
        state[layout.NEXT_SOUP] = state[layout.ALL_GENERATIONS] = 0
        counted, hard, longest = [], [], SoupTotals()
        while reason := run_soups(state.ctypes.data, soups.ctypes.data, *soups.shape, to_beat):
            number = first + int(state[layout.NEXT_SOUP])
            if reason == layout.HAS_NEW_PIECES:
                self._identify_new_pieces()
            elif reason == layout.CACHE_IS_FULL:
                counted.append(self._take_counts(first))
                self.clear_cache()
            elif reason == layout.HAS_REPLICATOR:
                state[layout.ALL_GENERATIONS] += state[layout.GENERATION]
                objects, samples = Counter([_REPLICATOR]), {_REPLICATOR: (number,)}
                counted.append(SoupTotals(unsettled=1, objects=objects, samples=samples))
                state[layout.NEXT_SOUP] += 1
            elif reason == layout.IS_HARD:
                hard.append(number)
                state[layout.NEXT_SOUP] += 1
            else:
                new = int(state[layout.LIFESPAN]), number
                longest = SoupTotals(lifespans=longest_lifespans([*longest.lifespans, new]))
                to_beat = max(to_beat, longest.lifespan_to_beat)
                state[layout.NEXT_SOUP] += 1
        totals = SoupTotals.combine([self._take_counts(first), *counted, longest])
        generations = int(state[layout.ALL_GENERATIONS])
        return replace(totals, soups=len(soups) - len(hard), generations=generations), hard

    def count_one(self, cells: States) -> Counter[str] | None:
        """Count the objects that a pattern of 0s and 1s settles into, with the commonest first.

        Return None unless the compiled code proves that it settles. The array must fit well inside
        the fixed grid on which soups run, and have fewer than `layout.MOST_CELLS` live cells.
        """
        state, cells = self.state, np.ascontiguousarray(cells, np.uint8)
        state[layout.NEXT_SOUP] = 0
        arguments = state.ctypes.data, cells.ctypes.data, 1, *cells.shape, _UNBEATABLE
        while reason := run_soups(*arguments):
            if reason == layout.HAS_NEW_PIECES:
                self._identify_new_pieces()
            elif reason == layout.CACHE_IS_FULL:
                self.clear_cache()
            else:
                return None
        objects: Counter[str] = Counter()
        for number in self._memory[layout.FOUND_AT][: state[layout.FOUND_COUNT]].tolist():
            objects.update(self._objects[number])
            # Otherwise the next call of `run` would add these pieces to its totals.
            self._pieces[number, layout.COUNT] = self._pieces[number, layout.SAMPLE_COUNT] = 0
        return commonest_first(objects)

    def _identify_new_pieces(self) -> None:
        for piece in self._pieces[len(self._objects) : self.state[layout.PIECE_COUNT]]:
            start, length = piece[layout.KEY_START], piece[layout.KEY_LENGTH]
            key = self._memory[layout.KEYS_AT][start : start + length]
            known = self._in_other_phase.get(key.tobytes())
            piece[layout.STATUS], objects = known or self._identify_piece(key)
            self._objects.append(objects)

    def _identify_piece(self, key: Integers) -> tuple[int, Counter[str]]:
        """Identify the objects in one cluster of nearby ash cells. `key` lists the cluster's cells.

        Return a status, and the count of each object by apgcode. The status is `layout.INDEPENDENT`
        on success, `DEPENDENT` if the cluster would evolve differently without the rest of the ash,
        or else `UNIDENTIFIED`.
        """
        y, x = np.divmod(key >> 2, layout.ROW)
        positions, is_alive = points.ROW * y + x, (key & layout.ALIVE) != 0
        is_ship = not key[0] & layout.IN_ENVELOPE
        phases = [] if is_ship else _phases_within(self._rule_table, positions[is_alive], positions)
        if not (is_ship or phases):
            return layout.DEPENDENT, Counter()
        cells = np.zeros((y.max() + 1, x.max() + 1), np.uint8)
        cells[y, x] = is_alive
        objects = objects_of(cells, self.rule)
        result = (
            (layout.UNIDENTIFIED, Counter()) if objects is None else (layout.INDEPENDENT, objects)
        )
        # Identifying a piece steps a whole period, so remember the result for its other phases.
        for phase in phases[1:] if self._phase_bytes < _MOST_PHASE_BYTES else ():
            other = (key & ~layout.ALIVE) + layout.ALIVE * points.find(positions, phase)[0]
            self._in_other_phase[other.tobytes()] = result
            self._phase_bytes += other.nbytes
        return result

    def _take_counts(self, first: int) -> SoupTotals:
        """Return the counts of ash objects found since the last call, and reset the counters."""
        objects: Counter[str] = Counter()
        samples: dict[str, list[int]] = defaultdict(list)
        pieces = self._pieces[: len(self._objects)]
        seen = np.flatnonzero(pieces[:, layout.COUNT])
        for number, piece in zip(seen.tolist(), pieces[seen].tolist(), strict=True):
            soups = [first + soup for soup in piece[layout.SAMPLES :][: piece[layout.SAMPLE_COUNT]]]
            for code, count in self._objects[number].items():
                objects[code] += count * piece[layout.COUNT]
                samples[code] += soups
        pieces[seen, layout.COUNT] = pieces[seen, layout.SAMPLE_COUNT] = 0
        return SoupTotals(
            objects=objects, samples={code: first_samples(samples[code]) for code in samples}
        )

    def clear_cache(self) -> None:
        """Empty the cache of identified clusters of ash cells.

        Any counts of those clusters that `_take_counts` has not yet read are lost too.
        """
        self._pieces[: len(self._objects)] = 0
        self._memory[layout.SLOTS_AT][:] = 0
        self.state[layout.PIECE_COUNT] = self.state[layout.KEYS_LENGTH] = 0
        self._objects.clear()
        self._in_other_phase.clear()
        self._phase_bytes = 0


def _aligned_words(size: int) -> Integers:
    room = np.zeros((size + _CACHE_LINE) // 8, np.int64)
    return room[(-room.ctypes.data % _CACHE_LINE) // 8 :][: size // 8]


def _phases_within(rule_table: RuleTable, cells: Points, envelope: Points) -> list[Points]:
    """Return the phases of part of a soup's ash, or [] if it evolves differently in isolation.

    `envelope` is every cell that the part ever occupies in the ash, and no other part of the ash
    touches it. So in isolation the part either repeats as it did in the ash, or has a birth outside
    `envelope`. Stepping it until one of those happens therefore always ends.
    """
    phases = [cells]
    while points.find(now := rule_table.step(phases[-1]), envelope)[0].all():
        if np.array_equal(now, cells):
            return phases
        phases.append(now)
    return []


def has_speed_limit(rule_table: RuleTable, dx: int, dy: int) -> bool:
    """Return whether no pattern in this rule can spread faster than c/4 towards (dx, dy).

    The direction is diagonal, so the limit means that the greatest `dx * x + dy * y` of any live
    cell grows by at most 1 in two generations. The test tries every pattern in the 5×5 square round
    (0, 0) whose cells all have `dx * x + dy * y <= -2`, and checks that the cell (0, 0) stays dead
    for two generations.
    """

    def lives_of_origin(cells: Points) -> Iterator[bool]:
        for _ in range(2):
            cells = rule_table.step(cells)
            yield 0 in cells

    around = points.square(2)
    x, y = points.split(around)
    behind = around[dx * x + dy * y <= -2].tolist()
    return not any(
        any(lives_of_origin(np.array(list(compress(behind, chosen)), np.int64)))
        for chosen in product((False, True), repeat=len(behind))
    )
