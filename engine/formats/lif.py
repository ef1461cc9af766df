"""The two formats that use the suffix `.lif`. Both are read, but only Life 1.06 is written.

Life 1.05 has small pictures, each placed by a `#P x y` line. Life 1.06 has a line with the x and y
of each live cell.

    #Life 1.05          #Life 1.06
    #P -1 -1            0 -1
    .*.                 1 0
    ..*                 -1 1
    ***                 0 1
                        1 1
"""

import re
from collections.abc import Iterator
from itertools import islice

from lifescope.engine.formats import plaintext
from lifescope.engine.formats.run_decoder import RunDecoder
from lifescope.engine.formats.source import USE_MACROCELL, TextSource
from lifescope.engine.grid.runs import BlocksBuilder, Runs, runs_of
from lifescope.engine.pattern_data import Notes, PatternData
from lifescope.engine.rules import LIFE
from lifescope.engine.system.errors import quoted
from lifescope.engine.system.memory import Budget

_ROWS_AT_ONCE = 256


def read_105(source: TextSource, start: int) -> PatternData:
    builder = BlocksBuilder(source.context.budget)
    decoder = RunDecoder(source, builder, plaintext.SYMBOLS)
    rule: str | None = None
    rule_line = 1
    rows: list[str] = []

    def place_rows() -> None:
        decoder.feed(1, "".join(rows))
        rows.clear()

    for number, line in source.lines(start):
        tag = line[:2].upper()
        rest = line[2:].strip()
        if tag == "#P":
            place_rows()
            corner = rest.replace(",", " ").split() or ["0", "0"]
            if len(corner) != 2:
                source.refuse(number, "#P takes two numbers, x and y")
            decoder.move_to(*(source.coordinate(text, number) for text in corner))
        elif tag == "#R":
            rule = rest
            rule_line = number
        elif tag == "#N" and not rest:
            # A bare #N means "normal rules", and not a name.
            rule = LIFE.name
        elif tag in ("#D", "#C", "#N"):
            source.notes.add(line[2:].removeprefix(" "), "name" if tag == "#N" else "")
        elif line and not line.startswith("#"):
            if stray := plaintext.ROW.sub("", line):
                source.refuse(
                    number,
                    f"{quoted(stray[0])} is not a cell; write dead cells as . and live cells as *",
                )
            rows.append(line + "$")
            if len(rows) >= _ROWS_AT_ONCE:
                place_rows()
    place_rows()
    return PatternData(builder.finish(), *source.rule(rule, rule_line), 0, source.notes.finish())


# Two whole numbers, with spaces, a comma or a semicolon between them.
COORDINATE_PAIR = re.compile(r"([-+]?[0-9]+)[\s,;]+([-+]?[0-9]+)")
SIGNATURE_106 = re.compile(r"#\s*life\s*1\.06", re.IGNORECASE)
_CELLS_AT_ONCE = 1 << 16


def read_106(source: TextSource, start: int) -> PatternData:
    builder = BlocksBuilder(source.context.budget)
    rule, topology = source.rule()

    def cells() -> Iterator[tuple[int, int]]:
        nonlocal rule, topology
        for number, line in source.lines(start):
            if match := COORDINATE_PAIR.fullmatch(line):
                yield source.coordinate(match[1], number), source.coordinate(match[2], number)
            elif line[:2].upper() == "#R":
                source.record_loss("a rule")
                rule, topology = source.rule(line[2:].strip(), number)
            elif line[:2].upper() in ("#D", "#C"):
                source.notes.add(line[2:].removeprefix(" "))
            elif line.startswith("#"):
                if SIGNATURE_106.sub("", line).strip("# "):
                    source.record_loss("comments")
            elif line:
                source.refuse(number, f"{quoted(line)} should be two whole numbers, x and y")

    add_cells(source, builder, cells(), not any(map(SIGNATURE_106.search, source.head)))
    if (notes := source.notes.finish()) != Notes():
        source.record_loss("comments")
    return PatternData(builder.finish(), rule, topology, 0, notes)


def add_cells(
    source: TextSource, builder: BlocksBuilder, cells: Iterator[tuple[int, int]], may_be_grid: bool
) -> None:
    """Add live cells, read from a file as (x, y) pairs, to a `BlocksBuilder`.

    If `may_be_grid` is set and every number is 0 or 1, the user may have meant a grid two cells
    wide, and is told that the numbers were read as coordinates.
    """
    while batch := list(islice(cells, _CELLS_AT_ONCE)):
        builder.add(Runs.of_cells(batch))
        may_be_grid = may_be_grid and all(x in (0, 1) and y in (0, 1) for x, y in batch)
    if may_be_grid:
        source.notify(
            "has two columns of 0s and 1s, which were read as each live cell's x and y; "
            "for a grid, add a third column of 0s"
        )


def write_106(pattern: PatternData, budget: Budget) -> Iterator[bytes]:
    cells = pattern.cells.blocks(budget, USE_MACROCELL)
    yield b"#Life 1.06\n"
    if (bounds := cells.bounds) is None:
        return
    for runs in runs_of(cells):
        rows = zip(runs.x.tolist(), runs.y.tolist(), runs.length.tolist(), strict=True)
        cells_of_runs = ((x, y) for left, y, length in rows for x in range(left, left + length))
        yield "".join(f"{bounds.x + x} {bounds.y + y}\n" for x, y in cells_of_runs).encode()
