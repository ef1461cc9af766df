"""The loop over soups. Importing this compiles it, or reads it from the disk.

The compiled search as Python sees it. Importing this loads numba.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, product
from typing import Any

import numpy as np
from numba import njit

from lifescope.engine.analysis import objects_of, points
from lifescope.engine.analysis.points import Points
from lifescope.engine.analysis.rule_table import RuleTable, rule_table_of
from lifescope.engine.codegen.cache import compiled
from lifescope.engine.codegen.intrinsics import words_at
from lifescope.engine.grid.bits import Integers, States
from lifescope.engine.rules import Rule
from lifescope.engine.rules.conversion import live_rule
from lifescope.engine.search.fast import layout, pieces, settling
from lifescope.engine.search.fast.kernel import kernel_for
from lifescope.engine.search.findings import SoupTotals, first_samples, longest_lifespans

# mypy: allow-untyped-decorators


@njit
def _count_pieces(state: Any, total: int, soup: int) -> bool:
    """Counts the pieces that were found, unless one has no name."""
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


@compiled(6)
def run_soups(
    state_at: int, soups_at: int, count: int, height: int, width: int, to_beat: int
) -> int:
    """Runs soups from the desk's next one, and says why it stopped.

    The soup that it stops at has been counted only if it outlived `to_beat` generations.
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
        total = pieces.split_ash(state, envelope)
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


_HEADINGS = (-1, -1), (1, -1), (-1, 1), (1, 1)  # As `ships.py` numbers them.
_REPLICATOR = "zz_REPLICATOR"
_CACHE_LINE = 64
_MOST_PHASE_BYTES = 32 << 20


class SoupCounter:
    """For one rule and one thread. What it has run before changes its speed, and nothing else."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self._rule_table = rule_table_of(rule)
        circuit = live_rule(rule).circuit
        self._kernels = kernel_for(circuit, 1), kernel_for(circuit, 2)
        self._memory = {name: _aligned_words(size) for name, size in layout.BYTES_AT.items()}
        self._pieces = self._memory[layout.PIECES_AT].reshape(-1, layout.PIECE_WORDS)
        self._objects: list[Counter[str]] = []
        """Of each piece."""
        self._in_other_phase: dict[bytes, tuple[int, Counter[str]]] = {}
        self._phase_bytes = 0
        self._state = state = np.zeros(layout.STATE_WORDS, np.int64)
        for name, words in self._memory.items():
            state[name] = words.ctypes.data
        state[layout.ONE_STEP_AT], state[layout.TWO_STEPS_AT] = (
            kernel.address for kernel in self._kernels
        )
        for number, heading in enumerate(_HEADINGS):
            state[layout.LIMITED_DIAGONALS] |= has_speed_limit(self._rule_table, *heading) << number

    def run(self, soups: States, first: int, to_beat: int) -> tuple[SoupTotals, list[int]]:
        """Of soups numbered from `first`. Gives the tally, and the numbers of the soups that are
        not in it because they were too hard. Only lifespans over `to_beat` are wanted."""
        state, soups = self._state, np.ascontiguousarray(soups, np.uint8)
        state[layout.NEXT_SOUP] = state[layout.ALL_GENERATIONS] = 0
        counted, hard, longest = [], [], SoupTotals()
        while reason := run_soups(state.ctypes.data, soups.ctypes.data, *soups.shape, to_beat):
            number = first + int(state[layout.NEXT_SOUP])
            if reason == layout.HAS_NEW_PIECES:
                self._identify_new_pieces()
            elif reason == layout.CACHE_IS_FULL:
                counted.append(self._take_counts(first))
                self._clear_piece_cache()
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

    def _identify_new_pieces(self) -> None:
        for piece in self._pieces[len(self._objects) : self._state[layout.PIECE_COUNT]]:
            key = self._memory[layout.KEYS_AT][piece[layout.KEY_START] :][
                : piece[layout.KEY_LENGTH]
            ]
            piece[layout.STATUS], objects = self._in_other_phase.get(
                key.tobytes()
            ) or self._identify_piece(key)
            self._objects.append(objects)

    def _identify_piece(self, key: Integers) -> tuple[int, Counter[str]]:
        """A piece's verdict and objects."""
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
        # Naming takes as long as the period, so it must not be done again for each phase.
        for phase in phases[1:] if self._phase_bytes < _MOST_PHASE_BYTES else ():
            other = (key & ~layout.ALIVE) + layout.ALIVE * points.find(positions, phase)[0]
            self._in_other_phase[other.tobytes()] = result
            self._phase_bytes += other.nbytes
        return result

    def _take_counts(self, first: int) -> SoupTotals:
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

    def _clear_piece_cache(self) -> None:
        self._pieces[: len(self._objects)] = 0
        self._memory[layout.SLOTS_AT][:] = 0
        self._state[layout.PIECE_COUNT] = self._state[layout.KEYS_LENGTH] = 0
        self._objects.clear()
        self._in_other_phase.clear()
        self._phase_bytes = 0


def _aligned_words(size: int) -> Integers:
    room = np.zeros((size + _CACHE_LINE) // 8, np.int64)
    return room[(-room.ctypes.data % _CACHE_LINE) // 8 :][: size // 8]


def _phases_within(rule_table: RuleTable, cells: Points, envelope: Points) -> list[Points]:
    """Those of a part of the ash, or none unless it runs the same alone.

    The cells of its envelope have no live neighbours outside it, so they cannot notice that the
    rest has gone until a cell is born outside. Till then they repeat as the ash did.
    """
    phases = [cells]
    while points.find(now := rule_table.step(phases[-1]), envelope)[0].all():
        if np.array_equal(now, cells):
            return phases
        phases.append(now)
    return []


def has_speed_limit(rule_table: RuleTable, dx: int, dy: int) -> bool:
    """Whether no pattern can gain two diagonals on this heading within two generations."""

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
