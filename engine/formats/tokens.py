"""Decodes `[count]symbol` text, an array at a time. RLE, MCell and text pictures all come to it."""

import re
from collections.abc import Mapping
from typing import NoReturn

import numpy as np

from lifescope.engine.cells.bits import Integers, States
from lifescope.engine.cells.blocks import MAX_EXTENT
from lifescope.engine.cells.runs import BlocksBuilder, Runs
from lifescope.engine.errors import quoted
from lifescope.engine.formats.source import Source

_DIGITS = b"0123456789"
_MAX_DIGITS = 18
_BATCH = 1 << 16
_ROW = ord("$")
CAPITALS = {chr(ord("A") + n): 1 + n for n in range(24)}


class Decoder:
    """Adds the cells to `builder`. `x` and `y` are where the next run goes."""

    def __init__(
        self,
        source: Source,
        builder: BlocksBuilder,
        symbols: Mapping[str, int],
        prefixes: str = "",
        states: int = 2,
        stand_in: int | None = None,
    ) -> None:
        """The nth prefix adds 24n to a capital. `stand_in` replaces states from `states` up."""
        self._source, self._builder = source, builder
        self._states, self._stand_in = states, stand_in
        self._prefixes = prefixes.encode()
        self._allowed = "".join(symbols).encode() + self._prefixes + _DIGITS + b"$"
        self._values = np.zeros(256, np.int16)
        self._values[[ord(symbol) for symbol in symbols]] = list(symbols.values())
        self._values[list(self._prefixes)] = 24 * np.arange(1, len(prefixes) + 1)
        self._unfinished = b""
        self.move_to(0, 0)

    def move_to(self, x: int, y: int) -> None:
        self._left, self.x, self.y = x, x, y

    def feed(self, line: int, text: str) -> None:
        """`text` starts on that line. A count may run on into the next call."""
        self._line, self._text = line, text
        data = "".join(text.split()).encode("ascii", "replace")
        self._start = 0
        if strays := data.translate(None, self._allowed):
            self._refuse(data.index(strays[:1]), "{} is not a cell")
        for start in range(0, len(data), _BATCH):
            self._start = start - len(self._unfinished)
            batch = self._unfinished + data[start : start + _BATCH]
            whole = batch.rstrip(_DIGITS + self._prefixes)
            self._unfinished = batch[len(whole) :]
            if len(self._unfinished) > _MAX_DIGITS + 1:
                self._refuse(len(whole), "this count is too large")
            if whole:
                self._decode(whole)

    def finish(self) -> None:
        if self._unfinished:
            line = self._line + self._text.rstrip().count("\n")
            self._source.refuse(
                line, "the cells end in the middle of a run; is the file cut short?"
            )

    def _decode(self, data: bytes) -> None:
        characters = np.frombuffer(data, np.uint8)
        digits = characters - np.uint8(ord("0"))
        is_symbol = digits > 9
        prefixed = self._prefixes and len(data.translate(None, self._prefixes)) < len(data)
        if prefixed:
            is_prefix = np.isin(characters, list(self._prefixes))
            is_symbol &= ~is_prefix
        ends = np.flatnonzero(is_symbol)
        symbols = characters[ends]
        states, starts = self._values.take(symbols), ends
        if prefixed:
            following = characters[1:][is_prefix[:-1]]
            if len(loose := np.flatnonzero((following < ord("A")) | (following > ord("X")))):
                self._refuse(np.flatnonzero(is_prefix)[loose[0]], "{} needs a capital after it")
            # Index -1 is the batch's last character, which is neither a prefix nor a digit.
            starts = ends - is_prefix[ends - 1]
            states += self._values[characters[starts]] * (starts < ends)
        if states.max() >= self._states:
            lacking = states >= self._states
            if self._stand_in is None:
                first = lacking.argmax()
                cause = (
                    f"a cell has state {states[first]}, but the rule's last is {self._states - 1}"
                )
                self._refuse(ends[first], cause)
            states[lacking] = self._stand_in
        counts, ends_row = self._counts(digits, starts), symbols == _ROW
        if self._reach(counts, ends_row) > MAX_EXTENT:
            self._refuse(starts[counts.argmax()], "the pattern spans more than 2^60 cells")
        self._place(counts, ends_row, states.astype(np.uint8))

    def _reach(self, counts: Integers, ends_row: np.ndarray) -> float:
        """At least as far as any cell goes. In floats, which cannot overflow."""
        longest = counts.sum(dtype=float)
        if longest > MAX_EXTENT // 4:
            rows = np.bincount(np.cumsum(ends_row), counts * ~ends_row)
            rows[0] += self.x - self._left
            return float(
                max(abs(self._left) + rows.max(), abs(self.y) + counts[ends_row].sum(dtype=float))
            )
        return float(max(abs(self.x), abs(self.y)) + longest)

    def _counts(self, digits: States, starts: Integers) -> Integers:
        units = digits[starts - 1]
        counted = units <= 9
        counts = np.where(counted, units, np.uint8(1)).astype(np.int64)
        longer = np.flatnonzero(counted & (digits.take(starts - 2, mode="wrap") <= 9))
        for place in range(1, _MAX_DIGITS):
            if not len(longer):
                break
            counts[longer] += digits[starts[longer] - 1 - place].astype(np.int64) * 10**place
            longer = longer[digits[starts[longer] - 2 - place] <= 9]
        if len(longer):
            self._refuse(starts[longer[0]], "this count is too large")
        if not counts.all():
            self._refuse(starts[counts.argmin()], "a run has the count 0; remove it")
        return counts

    def _place(self, counts: Integers, ends_row: np.ndarray, states: States) -> None:
        breaks, live = np.flatnonzero(ends_row), np.flatnonzero(states != 0)
        tops = self.y + np.concatenate([[0], np.cumsum(counts[breaks])])
        reach = np.cumsum(counts)
        lefts = np.concatenate([[self.x], self._left - reach[breaks]])
        per_row = np.diff(np.searchsorted(live, breaks), prepend=0, append=len(live))
        lengths = counts[live]
        x = reach[live] - lengths + np.repeat(lefts, per_row)
        self._builder.add(Runs(x, np.repeat(tops, per_row), lengths, states[live]))
        self.x, self.y = int(reach[-1] + lefts[-1]), int(tops[-1])

    def _refuse(self, offset: int, cause: str) -> NoReturn:
        """`offset` counts the characters of the batch, which has no white space."""
        found = re.finditer(r"\S", self._text)
        wanted = max(0, self._start + offset)
        culprit = next(match for n, match in enumerate(found) if n == wanted)
        line = self._line + self._text.count("\n", 0, culprit.start())
        self._source.refuse(line, cause.format(quoted(culprit[0])))
