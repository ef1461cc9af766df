"""The compiled search as Python sees it. Importing this loads numba."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, product

import numpy as np

from lifescope.engine.analysis import objects_of, points
from lifescope.engine.analysis.law import Law, law_of
from lifescope.engine.analysis.points import Points
from lifescope.engine.grid.bits import Integers, States
from lifescope.engine.rules import Rule
from lifescope.engine.rules.conversion import live_rule
from lifescope.engine.search.fast import layout as at
from lifescope.engine.search.fast.compiled import sift
from lifescope.engine.search.fast.kernel import kernel_for
from lifescope.engine.search.tally import Tally, first_few, longest

_HEADINGS = (-1, -1), (1, -1), (-1, 1), (1, 1)  # As `ships.py` numbers them.
_REPLICATOR = "zz_REPLICATOR"
_CACHE_LINE = 64
_MOST_PHASE_BYTES = 32 << 20


class Sifter:
    """For one rule and one thread. What it has run before changes its speed, and nothing else."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self._law = law_of(rule)
        circuit = live_rule(rule).circuit
        self._kernels = kernel_for(circuit, 1), kernel_for(circuit, 2)
        self._memory = {name: _aligned_words(size) for name, size in at.BYTES_AT.items()}
        self._pieces = self._memory[at.PIECES_AT].reshape(-1, at.PIECE_WORDS)
        self._objects: list[Counter[str]] = []
        """Of each piece."""
        self._in_other_phase: dict[bytes, tuple[int, Counter[str]]] = {}
        self._phase_bytes = 0
        self._desk = desk = np.zeros(at.DESK_WORDS, np.int64)
        for name, words in self._memory.items():
            desk[name] = words.ctypes.data
        desk[at.ONE_STEP_AT], desk[at.TWO_STEPS_AT] = (kernel.address for kernel in self._kernels)
        for number, heading in enumerate(_HEADINGS):
            desk[at.LIMITED_DIAGONALS] |= has_speed_limit(self._law, *heading) << number

    def run(self, soups: States, first: int, to_beat: int) -> tuple[Tally, list[int]]:
        """Of soups numbered from `first`. Gives the tally, and the numbers of the soups that are
        not in it because they were too hard. Only lifespans over `to_beat` are wanted."""
        desk, soups = self._desk, np.ascontiguousarray(soups, np.uint8)
        desk[at.NEXT_SOUP] = desk[at.ALL_GENERATIONS] = 0
        counted, hard, lives = [], [], Tally()
        while reason := sift(desk.ctypes.data, soups.ctypes.data, *soups.shape, to_beat):
            number = first + int(desk[at.NEXT_SOUP])
            if reason == at.HAS_NEW_PIECES:
                self._name_new_pieces()
            elif reason == at.IS_CROWDED:
                counted.append(self._take_counts(first))
                self._forget_pieces()
            elif reason == at.HAS_REPLICATOR:
                desk[at.ALL_GENERATIONS] += desk[at.GENERATION]
                objects, samples = Counter([_REPLICATOR]), {_REPLICATOR: (number,)}
                counted.append(Tally(unsettled=1, objects=objects, samples=samples))
                desk[at.NEXT_SOUP] += 1
            elif reason == at.IS_HARD:
                hard.append(number)
                desk[at.NEXT_SOUP] += 1
            else:
                new = int(desk[at.LIFESPAN]), number
                lives = Tally(lifespans=longest([*lives.lifespans, new]))
                to_beat = max(to_beat, lives.lifespan_to_beat)
                desk[at.NEXT_SOUP] += 1
        tally = Tally.total([self._take_counts(first), *counted, lives])
        generations = int(desk[at.ALL_GENERATIONS])
        return replace(tally, soups=len(soups) - len(hard), generations=generations), hard

    def _name_new_pieces(self) -> None:
        for piece in self._pieces[len(self._objects) : self._desk[at.PIECE_COUNT]]:
            key = self._memory[at.KEYS_AT][piece[at.KEY_START] :][: piece[at.KEY_LENGTH]]
            piece[at.VERDICT], objects = self._in_other_phase.get(key.tobytes()) or self._judge(key)
            self._objects.append(objects)

    def _judge(self, key: Integers) -> tuple[int, Counter[str]]:
        """A piece's verdict and objects."""
        y, x = np.divmod(key >> 2, at.ROW)
        places, is_alive = points.ROW * y + x, (key & at.ALIVE) != 0
        is_ship = not key[0] & at.IN_ENVELOPE
        phases = [] if is_ship else _phases_within(self._law, places[is_alive], places)
        if not (is_ship or phases):
            return at.LEANS, Counter()
        cells = np.zeros((y.max() + 1, x.max() + 1), np.uint8)
        cells[y, x] = is_alive
        objects = objects_of(cells, self.rule)
        judgement = (at.HAS_NO_NAME, Counter()) if objects is None else (at.STANDS, objects)
        # Naming takes as long as the period, so it must not be done again for each phase.
        for phase in phases[1:] if self._phase_bytes < _MOST_PHASE_BYTES else ():
            other = (key & ~at.ALIVE) + at.ALIVE * points.find(places, phase)[0]
            self._in_other_phase[other.tobytes()] = judgement
            self._phase_bytes += other.nbytes
        return judgement

    def _take_counts(self, first: int) -> Tally:
        objects: Counter[str] = Counter()
        samples: dict[str, list[int]] = defaultdict(list)
        pieces = self._pieces[: len(self._objects)]
        seen = np.flatnonzero(pieces[:, at.COUNT])
        for number, piece in zip(seen.tolist(), pieces[seen].tolist(), strict=True):
            soups = [first + soup for soup in piece[at.SAMPLES :][: piece[at.SAMPLE_COUNT]]]
            for code, count in self._objects[number].items():
                objects[code] += count * piece[at.COUNT]
                samples[code] += soups
        pieces[seen, at.COUNT] = pieces[seen, at.SAMPLE_COUNT] = 0
        return Tally(objects=objects, samples={code: first_few(samples[code]) for code in samples})

    def _forget_pieces(self) -> None:
        self._pieces[: len(self._objects)] = 0
        self._memory[at.SLOTS_AT][:] = 0
        self._desk[at.PIECE_COUNT] = self._desk[at.KEYS_LENGTH] = 0
        self._objects.clear()
        self._in_other_phase.clear()
        self._phase_bytes = 0


def _aligned_words(size: int) -> Integers:
    room = np.zeros((size + _CACHE_LINE) // 8, np.int64)
    return room[(-room.ctypes.data % _CACHE_LINE) // 8 :][: size // 8]


def _phases_within(law: Law, cells: Points, envelope: Points) -> list[Points]:
    """Those of a part of the ash, or none unless it runs the same alone.

    The cells of its envelope have no live neighbours outside it, so they cannot notice that the
    rest has gone until a cell is born outside. Till then they repeat as the ash did.
    """
    phases = [cells]
    while points.find(now := law.step(phases[-1]), envelope)[0].all():
        if np.array_equal(now, cells):
            return phases
        phases.append(now)
    return []


def has_speed_limit(law: Law, dx: int, dy: int) -> bool:
    """Whether no pattern can gain two diagonals on this heading within two generations."""

    def lives_of_origin(cells: Points) -> Iterator[bool]:
        for _ in range(2):
            cells = law.step(cells)
            yield 0 in cells

    around = points.square(2)
    x, y = points.split(around)
    behind = around[dx * x + dy * y <= -2].tolist()
    return not any(
        any(lives_of_origin(np.array(list(compress(behind, chosen)), np.int64)))
        for chosen in product((False, True), repeat=len(behind))
    )
