"""Run-length encoding, with Golly's extensions: states, position and generation."""

import re
import string
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lifescope.engine.cells.runs import BlocksBuilder, Runs, runs_of
from lifescope.engine.errors import quoted
from lifescope.engine.formats.source import (
    USE_MACROCELL,
    Source,
    note_lines,
)
from lifescope.engine.formats.tokens import CAPITALS, Decoder
from lifescope.engine.pattern import Pattern
from lifescope.engine.space.geometry import Rect
from lifescope.engine.space.topology import Topology
from lifescope.engine.support.memory import Budget

HEADER = re.compile(r"\s*(?:[xy]|rule)\s*=", re.IGNORECASE)
EMBEDDED_HEADER = re.compile(r"\b[xy]\s*=\s*\d+\s*,|\brule\s*=", re.IGNORECASE)
_KEY = re.compile(r"(?:^|[,;\s])\s*(?!map)([a-z]+)\s*=", re.IGNORECASE)
_EXTENSION = re.compile(r"(pos|gen)\s*=\s*(\S+(?:(?<=,)\s*\S+)?)", re.IGNORECASE)
_COMMENT = re.compile(r"^[^\S\n]*(#.*)", re.MULTILINE)
_PREFIXES = "pqrstuvwxy"
_LONE_PREFIX = re.compile(r"[p-y](?![A-X])")
_PROSE = re.compile(r"^(?=[^\d$\n]*+$).*?[ac-np-wz]{2}.*", re.MULTILINE)
_LINE = 70


@dataclass
class _Preamble:
    rule: str | None = None
    rule_line: int = 1
    width: int = 0
    height: int = 0
    position: tuple[int, int] | None = None
    generation: int = 0


def read(source: Source, start: int) -> Pattern:
    preamble, first = _read_preamble(source, start)
    rule, topology = source.rule(preamble.rule, preamble.rule_line)
    states = rule.states
    builder = BlocksBuilder(source.context.budget)
    symbols = {**CAPITALS, ".": 0, "b": 0, "o": 1}
    if states == 2:
        # Syntheses mark live cells with other letters, and a file in capitals has no dots or As.
        symbols = dict.fromkeys(set(string.ascii_lowercase) - set(_PREFIXES), 1) | symbols
        if not re.search(
            "[.A]", _COMMENT.sub("", "\n".join(source.head[first:])).partition("!")[0]
        ):
            symbols |= {"B": 0, "O": 1}
    decoder = Decoder(source, builder, symbols, _PREFIXES, states)
    for line, chunk in source.chunks(first, cuts_lines=True):
        comments = _COMMENT.findall(chunk) if "#" in chunk else []
        data, end, _ = (_COMMENT.sub("", chunk) if comments else chunk).partition("!")
        for comment in comments:
            source.note_hash_line(comment)
        if (
            any(letter in data for letter in "aeiu")
            and (prose := _PROSE.search(data))
            and states == 2
        ):
            source.refuse(
                line + data.count("\n", 0, prose.start()),
                f"{quoted(prose[0].strip())} is not cells; start a comment with #C",
            )
        if any(prefix in data for prefix in _PREFIXES):
            data = _LONE_PREFIX.sub("o", data)
        decoder.feed(line, data)
        if end:
            break
    else:
        decoder.finish()
        if decoder.y + (decoder.x > 0) < preamble.height:
            cause = "the cells end with no ! and too few rows; is the file cut short?"
            source.refuse(line + chunk.rstrip().count("\n"), cause)
    cells = builder.finish().moved(*(preamble.position or _default_position(preamble, topology)))
    return Pattern(cells, rule, topology, preamble.generation, source.notes)


def _read_preamble(source: Source, start: int) -> tuple[_Preamble, int]:
    """Also gives the index of the first line of cells."""
    preamble = _Preamble()
    leading = True
    header = _find_header(source.head, start)
    for index in range(start, len(source.head)):
        line, number = source.head[index].strip(), index + 1
        if line.upper().startswith("#CXRLE"):
            # Golly ignores this line once there has been another comment.
            if leading:
                _read_extension(source, preamble, line, number)
        elif line.startswith("#"):
            leading = False
            if match := re.fullmatch(r"#r\s+(\S*/\S*|[a-z]\S*)", line, re.IGNORECASE):
                preamble.rule, preamble.rule_line = match[1], number
            elif not re.fullmatch(r"#[pr]\s+-?\d+\s+-?\d+", line, re.IGNORECASE):
                source.note_hash_line(line)
        elif HEADER.match(line):
            source.head[index] = _read_header(source, preamble, line, number)
            return preamble, index
        elif line and index < header:
            source.note(line.removeprefix("!"))
        elif line:
            return preamble, index
    return preamble, len(source.head)


def _find_header(lines: list[str], start: int) -> int:
    """Its index, or -1 if cells come first."""
    for index in range(start, len(lines)):
        if HEADER.match(lines[index]):
            return index
        if re.fullmatch(r"[\dbo.A-X$\s]*(\$|[bo\d]!).*", lines[index]):
            break
    return -1


def _read_extension(source: Source, preamble: _Preamble, line: str, number: int) -> None:
    for key, value in _EXTENSION.findall(line):
        if key.lower() == "pos":
            x, _, y = value.partition(",")
            preamble.position = source.integer(x, number), source.integer(y, number)
        else:
            preamble.generation = source.generation(value, number)


def _read_header(source: Source, preamble: _Preamble, line: str, number: int) -> str:
    """Gives the cells that follow on the same line, if any."""
    _, *parts = _KEY.split(line)
    rest = ""
    for key, text in zip(parts[::2], parts[1::2], strict=True):
        value, rest = _split_value(text, is_rule=key.lower() == "rule")
        if key.lower() == "x":
            preamble.width = source.integer(value, number)
        elif key.lower() == "y":
            preamble.height = source.integer(value, number)
        elif key.lower() == "rule":
            if not value:
                source.refuse(number, "the rule is empty; write rule = B3/S23 for Life")
            preamble.rule, preamble.rule_line = value, number
    if re.search(r"rule|/|^[vh]$|^\d+(\s|$)", rest.partition("!")[0], re.IGNORECASE):
        source.refuse(number, f"the header ends in {quoted(rest)}; write a rule like rule = B3/S23")
    return rest if re.search("[$!]", rest) or re.fullmatch(r"[\dbo\s]*", rest) else ""


def _split_value(text: str, is_rule: bool) -> tuple[str, str]:
    """A field's value and what follows it. A rule may hold commas, and its name spaces."""
    if is_rule:
        text = re.sub(
            r"(?<=\S)\s+(?=[/:])|(?<=[/:])\s+(?![^\s]*[$!])|(?<=\d,)\s+(?=\d+\b(?!\S*[$!]))",
            "",
            text,
        )
    words = text.split() if is_rule else text.replace(",", " ").split()
    count = 1
    if is_rule and words and not re.search("[/:]", words[0]):
        count = next(
            (n for n, word in enumerate(words) if n and re.search("[$!#(]", word)), len(words)
        )
    return " ".join(words[:count]).rstrip(",;"), " ".join(words[count:])


def _default_position(preamble: _Preamble, topology: Topology) -> tuple[int, int]:
    """On a grid the header's frame is centred, if it fits; else it starts at the grid's corner."""
    frame = Rect.centred(preamble.width, preamble.height)
    if topology.is_open or min(frame.width, frame.height) <= 0 or not topology.holds(frame):
        frame = Rect.centred(topology.width, topology.height)
    return frame.x, frame.y


def write(pattern: Pattern, budget: Budget) -> Iterator[bytes]:
    cells = pattern.cells.blocks(budget, USE_MACROCELL)
    bounds = cells.bounds or Rect(0, 0, 0, 0)
    generation = f" Gen={pattern.generation}" if pattern.generation else ""
    yield f"#CXRLE Pos={bounds.x},{bounds.y}{generation}\n".encode()
    yield note_lines(pattern.notes, "#N ", "#O ", "#C ")
    yield f"x = {bounds.width}, y = {bounds.height}, rule = {pattern.rule_text}".encode()
    row = 0
    for runs in runs_of(cells):
        yield b"\n" + _encode(runs, row, pattern.rule.states)
        row = int(runs.y[-1])
    yield b"!\n" if cells.bounds else b"\n!\n"


def _encode(runs: Runs, row: int, states: int) -> bytes:
    """Whole rows, following on from the end of row `row`, as lines of text."""
    # Each run takes two tokens, the gap before it and itself; a few take a row break first.
    down = np.diff(runs.y, prepend=row)
    firsts = np.flatnonzero(down)
    counts = np.empty(2 * len(down), np.int64)
    counts[2::2] = runs.x[1:] - runs.x[:-1] - runs.length[:-1]
    counts[0], counts[2 * firsts], counts[1::2] = runs.x[0], runs.x[firsts], runs.length
    symbols = np.empty(len(counts), np.uint8)
    symbols[::2] = ord("b" if states == 2 else ".")
    symbols[1::2] = ord("o") if states == 2 else ord("A") + (runs.state - 1) % 24
    counts, symbols = (
        np.insert(counts, 2 * firsts, down[firsts]),
        np.insert(symbols, 2 * firsts, ord("$")),
    )

    small = np.minimum(counts, 10).astype(np.uint8)
    sizes = (small > 0).view(np.uint8) + (small > 1)
    large = np.flatnonzero(small == 10)
    places = np.searchsorted(10 ** np.arange(1, 19), counts[large], side="right")
    sizes[large] += places.astype(np.uint8)
    wide = np.flatnonzero(runs.state > 24)
    prefixed = 2 * wide + 1 + np.searchsorted(firsts, wide, side="right")
    sizes[prefixed] += 1
    ends = np.cumsum(sizes, dtype=np.int64)

    # Tokens with no digit, or no cells at all, write to a spare last byte.
    text = np.empty(ends[-1] + 1, np.uint8)
    units = ends - 2
    units[prefixed] -= 1
    text[np.where(small > 1, units, -1)] = small + np.uint8(ord("0"))
    for place in range(places.max(initial=-1) + 1):
        chosen = large[places >= place]
        text[units[chosen] - place] = ord("0") + counts[chosen] // 10**place % 10
    text[np.where(small > 0, ends - 1, -1)] = symbols
    text[ends[prefixed] - 2] = ord("o") + (runs.state[wide] - 1) // 24

    width = _LINE - int(sizes.max())
    breaks = ends[np.searchsorted(ends, np.arange(width, ends[-1], width))]
    return np.insert(text[:-1], breaks[breaks < ends[-1]], ord("\n")).tobytes()
