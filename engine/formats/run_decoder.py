"""Decodes runs of cells such as `3o$2bo`. The readers of RLE, MCell and text pictures all use it.

A token is any digits, perhaps a prefix letter, and then a symbol. So the symbols mark where the
tokens end, and each count can be read backwards from its token's letters. A running sum of the
counts then gives every token's x, once the sum at the last `$` is taken off.

    text      b o $ 2b o $ 12o
    counts    1 1 1 2  1 1 12
    sums      1 2 3 5  6 7 19
    x         0 1   0  2   0        the sum before the token, less that at the last $

Every step is a numpy operation on a whole batch of text. Python loops over characters only to find
the line of an error.
"""

import re
from collections.abc import Mapping
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.formats.source import TextSource
from lifescope.engine.grid.bits import Integers, States
from lifescope.engine.grid.blocks import MAX_EXTENT
from lifescope.engine.grid.runs import BlocksBuilder, Runs
from lifescope.engine.system.errors import quoted

CAPITALS = {chr(ord("A") + n): 1 + n for n in range(24)}
"""The states 1 to 24, by the capitals A to X that stand for them."""

_DIGITS = b"0123456789"
_MAX_DIGITS = 18
_BATCH = 1 << 16
_NOT_SPACE = re.compile(r"\S")

Flags = NDArray[np.bool_]


class RunDecoder:
    """A decoder of RLE-style text such as `3o$2bo`, which adds its cells to a `BlocksBuilder`.

    The text is fed in pieces. `symbols` gives the state for each character. A state above 24 takes
    two letters: the nth letter of `prefixes` adds 24n to the state of the capital after it. A cell
    whose state is `states` or more gets the state `stand_in`, or is refused if that is None. The
    attributes `x` and `y` say where the next run of cells will go.
    """

    def __init__(
        self,
        source: TextSource,
        builder: BlocksBuilder,
        symbols: Mapping[str, int],
        prefixes: str = "",
        states: int = 2,
        stand_in: int | None = None,
    ) -> None:
        self._source = source
        self._builder = builder
        self._states = states
        self._stand_in = stand_in
        self._prefixes = prefixes.encode()
        self._allowed = "".join(symbols).encode() + self._prefixes + _DIGITS + b"$"
        self._value_of = np.zeros(256, np.int16)
        self._value_of[[ord(symbol) for symbol in symbols]] = list(symbols.values())
        self._value_of[list(self._prefixes)] = 24 * np.arange(1, len(prefixes) + 1)
        self._unfinished = b""
        self.move_to(0, 0)

    def move_to(self, x: int, y: int) -> None:
        """Put the next cell decoded from RLE-style text at (x, y), and start later rows at `x`."""
        self._left = x
        self.x = x
        self.y = y

    def feed(self, line: int, text: str) -> None:
        """Decode the next piece of RLE-style text, which starts on line `line` of the file.

        The piece may end in the middle of a run, such as `12o`, which the next call completes.
        """
        self._line = line
        self._text = text
        self._batch_start = 0
        data = "".join(text.split()).encode("ascii", "replace")
        if strays := data.translate(None, self._allowed):
            self._refuse(data.index(strays[:1]), "{} is not a cell")
        for start in range(0, len(data), _BATCH):
            self._batch_start = start - len(self._unfinished)
            batch = self._unfinished + data[start : start + _BATCH]
            whole = batch.rstrip(_DIGITS + self._prefixes)
            self._unfinished = batch[len(whole) :]
            if len(self._unfinished) > _MAX_DIGITS + 1:
                self._refuse(len(whole), "this count is too large")
            if whole:
                self._decode(whole)

    def finish(self) -> None:
        """Refuse the file if its text ended in the middle of a run, as after the 12 of `12o`."""
        if self._unfinished:
            line = self._line + self._text.rstrip().count("\n")
            self._source.refuse(
                line, "the cells end in the middle of a run; is the file cut short?"
            )

    def _decode(self, batch: bytes) -> None:
        """Decode RLE-style text of complete runs, with no white space, and add its cells."""
        # `starts` and `ends` will be the indices of each token's first and last letters.
        characters = np.frombuffer(batch, np.uint8)
        # Every character but a digit wraps round to more than 9.
        digits = characters - np.uint8(ord("0"))
        if self._prefixes and len(batch.translate(None, self._prefixes)) < len(batch):
            is_prefix = self._find_prefixes(characters)
            ends = np.flatnonzero((digits > 9) & ~is_prefix)
            # Index -1 is the batch's last character, which is neither a prefix nor a digit.
            starts = ends - is_prefix[ends - 1]
            symbols = characters[ends]
            added = self._value_of[characters[starts]] * (starts < ends)
            states = self._value_of.take(symbols) + added
        else:
            starts = ends = np.flatnonzero(digits > 9)
            symbols = characters[ends]
            states = self._value_of.take(symbols)
        if states.max() >= self._states:
            self._replace_missing_states(states, ends)

        counts = self._counts(digits, starts)
        ends_row = symbols == ord("$")
        if self._reach(counts, ends_row) > MAX_EXTENT:
            self._refuse(starts[counts.argmax()], "the pattern spans more than 2^60 cells")
        self._place(counts, ends_row, states.astype(np.uint8))

    def _find_prefixes(self, characters: States) -> Flags:
        """Flag the characters of multi-state RLE text that begin a two-letter state, as p in `pA`.

        Raise an error if one of them is not followed by a capital from A to X.
        """
        is_prefix = np.isin(characters, list(self._prefixes))
        following = characters[1:][is_prefix[:-1]]
        loose = np.flatnonzero((following < ord("A")) | (following > ord("X")))
        if len(loose):
            self._refuse(
                np.flatnonzero(is_prefix)[loose[0]],
                "{} needs a capital letter from A to X after it",
            )
        return is_prefix

    def _replace_missing_states(self, states: NDArray[np.int16], ends: Integers) -> None:
        """Replace each state in RLE-style text that the rule lacks with the substitute `stand_in`.

        If no substitute was given, refuse the file instead.
        """
        missing = states >= self._states
        if self._stand_in is None:
            first = missing.argmax()
            cause = (
                f"a cell has state {states[first]}, but the rule's last state is {self._states - 1}"
            )
            self._refuse(ends[first], cause)
        states[missing] = self._stand_in

    def _counts(self, digits: States, starts: Integers) -> Integers:
        """Return the count before each RLE symbol, such as 12 for `12o`, or 1 if it has none.

        The units digit of every count is read first, then the tens of the few that have them, and
        so on for the higher places.
        """
        units = digits[starts - 1]
        counted = units <= 9
        counts = np.where(counted, units, np.uint8(1)).astype(np.int64)
        longer = np.flatnonzero(counted & (digits.take(starts - 2, mode="wrap") <= 9))
        for place in range(1, _MAX_DIGITS):
            if not len(longer):
                break
            at = starts[longer] - (1 + place)
            counts[longer] += digits[at].astype(np.int64) * 10**place
            longer = longer[digits[at - 1] <= 9]
        if len(longer):
            self._refuse(starts[longer[0]], "this count is too large")
        if not counts.all():
            self._refuse(starts[counts.argmin()], "a run has the count 0; remove it")
        return counts

    def _reach(self, counts: Integers, ends_row: Flags) -> float:
        """Return an upper bound on how many cells from the origin these RLE runs reach.

        The counts are added as floats, which cannot overflow.
        """
        total = counts.sum(dtype=float)
        if total <= MAX_EXTENT // 4:
            return float(max(abs(self.x), abs(self.y)) + total)
        row_lengths = np.bincount(np.cumsum(ends_row), counts * ~ends_row)
        row_lengths[0] += self.x - self._left
        across = abs(self._left) + row_lengths.max()
        down = abs(self.y) + counts[ends_row].sum(dtype=float)
        return float(max(across, down))

    def _place(self, counts: Integers, ends_row: Flags, states: States) -> None:
        """Work out where each run of live cells in some RLE lies, and add the run to the pattern.

        `self.x` and `self.y` move on to where the next run will start.
        """
        breaks = np.flatnonzero(ends_row)
        live = np.flatnonzero(states != 0)
        sums = np.cumsum(counts)
        # For each row: its y, what turns a sum into an x there, and how many live runs it has.
        row_y = self.y + np.concatenate([[0], np.cumsum(counts[breaks])])
        row_offset = np.concatenate([[self.x], self._left - sums[breaks]])
        row_runs = np.diff(np.searchsorted(live, breaks), prepend=0, append=len(live))

        lengths = counts[live]
        x = (sums[live] - lengths) + np.repeat(row_offset, row_runs)
        self._builder.add(Runs(x, np.repeat(row_y, row_runs), lengths, states[live]))
        self.x = int(sums[-1] + row_offset[-1])
        self.y = int(row_y[-1])

    def _refuse(self, offset: int, cause: str) -> NoReturn:
        """Raise `FileError`, naming the line of one character of the text being decoded.

        `offset` counts from the start of the current batch of that text, leaving out white space.
        Any `{}` in `cause` is replaced by the character.
        """
        wanted = max(0, self._batch_start + offset)
        characters = enumerate(_NOT_SPACE.finditer(self._text))
        culprit = next(match for number, match in characters if number == wanted)
        line = self._line + self._text.count("\n", 0, culprit.start())
        self._source.refuse(line, cause.format(quoted(culprit[0])))
