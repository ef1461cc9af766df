"""`.cells`: a picture in dots and Os, with comments behind `!`."""

import re
from collections.abc import Iterator

import numpy as np

from lifescope.engine.cells.runs import BlocksBuilder, runs_of
from lifescope.engine.errors import quoted
from lifescope.engine.formats.source import USE_MACROCELL, Source, note_lines
from lifescope.engine.formats.tokens import Decoder
from lifescope.engine.pattern import Pattern
from lifescope.engine.support.memory import Budget

ROW = re.compile(r"[.Oo*Xx\s]*")
SYMBOLS = {".": 0} | dict.fromkeys("Oo*Xx", 1)
_HASHED_ROW = re.compile(r"\s*#(?:[#.O*]*[.*][#.O*]*|#{1,8})\s*")
_FIELD = re.compile(r"\s*(name|author)\s*:(.*)", re.IGNORECASE)


def read(source: Source, start: int) -> Pattern:
    builder = BlocksBuilder(source.context.budget)
    decoder = Decoder(source, builder, SYMBOLS)
    # In a picture with no dots, the spaces beyond the common indent are the dead cells.
    rows = [row.expandtabs() for row in source.head[start:] if row.strip() and ROW.fullmatch(row)]
    spaces_are_dead = not any("." in row for row in rows)
    indent = min((len(row) - len(row.lstrip()) for row in rows), default=0)

    for first, chunk in source.chunks(start):
        picture = []
        for number, line in enumerate(chunk.removesuffix("\n").split("\n"), first):
            if _HASHED_ROW.fullmatch(line):
                source.refuse(number, '"#" is not a cell; a picture has . and O')
            elif line.lstrip().startswith(("!", "#")):
                comment = line.lstrip()[1:]
                field = _FIELD.match(comment)
                source.note(*(field[2], field[1].lower()) if field else [comment.removeprefix(" ")])
                picture.append("")
            elif not ROW.fullmatch(line):
                stray = ROW.sub("", line)[0]
                source.refuse(number, f"{quoted(stray)} is not a cell; a picture has . and O")
            elif spaces_are_dead:
                picture.append(line.expandtabs()[indent:].rstrip().replace(" ", ".") + "$")
            else:
                picture.append(line + "$")
        decoder.feed(first, "\n".join(picture))
    return Pattern(builder.finish(), *source.rule(), 0, source.notes)


def write(pattern: Pattern, budget: Budget) -> Iterator[bytes]:
    cells = pattern.cells.blocks(budget, USE_MACROCELL)
    # Golly knows the format by a first line that starts with "!".
    yield note_lines(pattern.notes, "!Name: ", "!Author: ", "! ") or b"!\n"
    if (bounds := cells.bounds) is None:
        return
    done, blank = 0, b"." * bounds.width + b"\n"
    for runs in runs_of(cells):
        rows, firsts = np.unique(runs.y, return_index=True)
        for y, x, length in zip(
            rows.tolist(),
            np.split(runs.x, firsts[1:]),
            np.split(runs.length, firsts[1:]),
            strict=True,
        ):
            yield from (blank for _ in range(y - done))
            spans = np.diff(
                np.column_stack([x, x + length]).ravel(), prepend=0, append=bounds.width
            )
            yield (
                np.resize(np.frombuffer(b".O", np.uint8), len(spans)).repeat(spans).tobytes()
                + b"\n"
            )
            done = y + 1
