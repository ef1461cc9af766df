"""Reads and writes `.cells`: a picture in dots and Os, with comments on lines that start with `!`.

    !Name: Glider
    .O.
    ..O
    OOO

A blank line is an empty row. The format has no rule and no position.
"""

import re
from collections.abc import Iterator

import numpy as np

from lifescope.engine.formats.notes import note_lines
from lifescope.engine.formats.run_decoder import RunDecoder
from lifescope.engine.formats.source import USE_MACROCELL, TextSource
from lifescope.engine.grid.bits import Integers
from lifescope.engine.grid.runs import BlocksBuilder, runs_of
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.system.errors import quoted
from lifescope.engine.system.memory import Budget

_ALIVE = "Oo*Xx"
SYMBOLS = {".": 0} | dict.fromkeys(_ALIVE, 1)
# Nothing but cells and white space.
ROW = re.compile(rf"[.{_ALIVE}\s]*")
# A row drawn with # for its live cells, which would otherwise pass for a comment.
_HASHED_ROW = re.compile(r"\s*#(?:[#.O*]*[.*][#.O*]*|#{1,8}|[#O]{2,}+(?<=O)|#*O[#O]+)\s*")
# "Name: Glider" or "Author: Richard Guy".
_FIELD = re.compile(r"\s*(name|author)\s*:(.*)", re.IGNORECASE)


def read(source: TextSource, start: int) -> PatternData:
    builder = BlocksBuilder(source.context.budget)
    decoder = RunDecoder(source, builder, SYMBOLS)
    # In a picture with no dots, the spaces beyond the common indent are the dead cells.
    rows = [row.expandtabs() for row in source.head[start:] if row.strip() and ROW.fullmatch(row)]
    spaces_are_dead = not any("." in row for row in rows)
    indent = min((len(row) - len(row.lstrip()) for row in rows), default=0)

    marks: set[str] = set()
    for first, chunk in source.chunks(start):
        picture = []
        for number, line in enumerate(chunk.removesuffix("\n").split("\n"), first):
            if _HASHED_ROW.fullmatch(line):
                source.refuse(
                    number, '"#" is not a cell; write dead cells as . and live cells as O'
                )
            elif line.lstrip().startswith(("!", "#")):
                _read_comment(source, line.lstrip()[1:])
                picture.append("")
            elif not ROW.fullmatch(line):
                stray = ROW.sub("", line)[0]
                source.refuse(
                    number,
                    f"{quoted(stray)} is not a cell; write dead cells as . and live cells as O",
                )
            elif spaces_are_dead:
                picture.append(line.expandtabs()[indent:].rstrip().replace(" ", ".") + "$")
            else:
                picture.append(line + "$")
        text = "\n".join(picture)
        marks.update(symbol for symbol in _ALIVE if symbol in text)
        decoder.feed(first, text)
    cells = builder.finish()
    # A bare picture in two letters, such as "oxo", may mean one of them as dead. In a file that
    # starts with "!", every letter is a live cell.
    is_bare = not source.head[start].lstrip().startswith("!")
    if (
        len(marks) > 1
        and is_bare
        and spaces_are_dead
        and not any(" " in row.strip() for row in rows)
    ):
        one, other, *_ = sorted(marks)
        source.refuse(
            start + 1,
            f"either {one} or {other} could stand for dead cells; write dead cells as dots",
        )
    if len(marks) > 1:
        source.record_loss("letters that mark some cells")
    if cells.bounds and (cells.bounds.x or cells.bounds.y):
        source.record_loss("empty rows or columns that place its cells")
    return PatternData(cells, *source.rule(), 0, source.notes.finish())


def _read_comment(source: TextSource, text: str) -> None:
    if field := _FIELD.match(text):
        source.notes.add(field[2], field[1].lower())
    else:
        source.notes.add(text.removeprefix(" "))


def write(pattern: PatternData, budget: Budget) -> Iterator[bytes]:
    cells = pattern.cells.blocks(budget, USE_MACROCELL)
    # Golly knows the format by a first line that starts with "!".
    yield note_lines(pattern.notes, "!Name: ", "!Author: ", "! ") or b"!\n"
    if (bounds := cells.bounds) is None:
        return
    empty_row = (b"." * bounds.width) + b"\n"
    rows_done = 0
    for runs in runs_of(cells):
        rows, row_starts = np.unique(runs.y, return_index=True)
        lefts = np.split(runs.x, row_starts[1:])
        lengths = np.split(runs.length, row_starts[1:])
        for y, left, length in zip(rows.tolist(), lefts, lengths, strict=True):
            yield from (empty_row for _ in range(y - rows_done))
            yield _row(left, length, bounds.width)
            rows_done = y + 1


def _row(left: Integers, length: Integers, width: int) -> bytes:
    """Return one row of a `.cells` file, given the start and length of each run of live cells."""
    edges = np.column_stack([left, left + length]).ravel()
    # Spans of dots and of Os alternate. The first and last are dots, and may be empty.
    spans = np.diff(edges, prepend=0, append=width)
    symbols = np.resize(np.frombuffer(b".O", np.uint8), len(spans))
    return symbols.repeat(spans).tobytes() + b"\n"
