"""Life 1.06: the x and y of each live cell, a line for each."""

import re
from collections.abc import Iterator

from lifescope.engine.cells.runs import BlocksBuilder, Runs, runs_of
from lifescope.engine.errors import quoted
from lifescope.engine.formats.source import USE_MACROCELL, Source
from lifescope.engine.pattern import Notes, Pattern
from lifescope.engine.support.memory import Budget

# Two whole numbers, with spaces, a comma or a semicolon between them.
CELL = re.compile(r"([-+]?[0-9]+)[\s,;]+([-+]?[0-9]+)")
SIGNATURE = re.compile(r"#\s*life\s*1\.06", re.IGNORECASE)
_BATCH = 1 << 16


def read(source: Source, start: int) -> Pattern:
    builder = BlocksBuilder(source.context.budget)
    rule, topology = source.rule()
    coordinates: list[tuple[int, int]] = []

    def place_cells() -> None:
        builder.add(Runs.of_cells(coordinates))
        coordinates.clear()

    for number, line in source.lines(start):
        if match := CELL.fullmatch(line):
            x, y = (source.coordinate(text, number) for text in match.groups())
            coordinates.append((x, y))
            if len(coordinates) >= _BATCH:
                place_cells()
        elif line[:2].upper() == "#R":
            source.drop("a rule")
            rule, topology = source.rule(line[2:].strip(), number)
        elif line[:2].upper() in ("#D", "#C"):
            source.notes.add(line[2:].removeprefix(" "))
        elif line.startswith("#"):
            if SIGNATURE.sub("", line).strip("# "):
                source.drop("comments")
        elif line:
            source.refuse(number, f"{quoted(line)} should be two whole numbers, x and y")
    place_cells()
    if (notes := source.notes.finish()) != Notes():
        source.drop("comments")
    return Pattern(builder.finish(), rule, topology, 0, notes)


def write(pattern: Pattern, budget: Budget) -> Iterator[bytes]:
    cells = pattern.cells.blocks(budget, USE_MACROCELL)
    yield b"#Life 1.06\n"
    if (bounds := cells.bounds) is None:
        return
    for runs in runs_of(cells):
        rows = zip(runs.x.tolist(), runs.y.tolist(), runs.length.tolist(), strict=True)
        cells_of_runs = ((x, y) for left, y, length in rows for x in range(left, left + length))
        yield "".join(f"{bounds.x + x} {bounds.y + y}\n" for x, y in cells_of_runs).encode()
