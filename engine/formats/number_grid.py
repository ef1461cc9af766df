"""Reads a table of numbers, as spreadsheets and `numpy.savetxt` write one. Each is a cell's state.

The numbers run together, or are split by spaces, tabs, commas or semicolons. An empty field is a
dead cell. Titles, a header row and a column of row labels are skipped. A table of just two columns
is a list of live cells, as in Life 1.06: x and then y, unless its header gives the opposite order.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain, dropwhile, islice

import numpy as np

from lifescope.engine.formats import lif
from lifescope.engine.formats.source import TextSource
from lifescope.engine.grid.bits import States
from lifescope.engine.grid.runs import BlocksBuilder, Runs
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.system.errors import quoted

_ROW = re.compile(r"""(?:[\d\s,;.+\-"']|(?<=\d)e|true|false)++""", re.IGNORECASE | re.ASCII)
_VALUE = re.compile(r"\d|true|false", re.IGNORECASE)
# A comment starts with "#", but a spreadsheet's errors, such as #N/A and #DIV/0!, are not comments.
_COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0]+[!?])")
_WITHOUT_QUOTES = str.maketrans("\xa0", " ", "\"'")
_WORDS = {"": 0, "false": 0, "true": 1}
_CELLS_AT_ONCE = 1 << 18
_Y_BEFORE_X = re.compile(r"y x|rows? col(umn)?s?", re.IGNORECASE)
_X_BEFORE_Y = re.compile(r"x y|col(umn)?s? rows?", re.IGNORECASE)
_ROWS_TO_TELL_LABELS = 12

Row = tuple[int, list[str]]
"""A row of a CSV-like table of cells, as its line number and the text of each field."""


def is_row(text: str) -> bool:
    """Return whether a line holds only numbers or true and false, with separators and quotes."""
    return bool(_ROW.fullmatch(text.replace("\xa0", " ")) and _VALUE.search(text))


def recognises(texts: list[str]) -> bool:
    """Return whether a text's first lines, given without comments, are mostly rows of numbers.

    A few rows may be damaged. The reader refuses those, and can name their lines.
    """
    filled = (text for text in texts if text.strip(",;"))
    body = list(dropwhile(lambda text: _is_labels(re.split(r"[\s,;]+", text)), filled))
    return 2 * sum(map(is_row, body)) > len(body)


def _is_labels(fields: list[str]) -> bool:
    """Return whether a row of a CSV-like table is a title or header, rather than Life cells.

    Such a row is all words, or counts up from 0 or 1. A row of cells with a typo is neither.
    """
    named = [field.translate(_WITHOUT_QUOTES).strip() for field in fields]
    values = [_value_of(field) for field in named if field]
    if len(values) > 2 and values[0] in (0, 1) and len(named) - len(values) < 2:
        return values == list(range(values[0], values[0] + len(values)))
    return bool(values) and all(value is None for value in values) and not is_row(" ".join(named))


@lru_cache(maxsize=1024)
def _value_of(field: str) -> int | None:
    """Parse one field of a CSV-like table as a whole number, or return None if it is not one.

    An empty field and "false" are 0, and "true" is 1.
    """
    text = field.strip().lower()
    with suppress(ValueError):
        return _WORDS[text] if text in _WORDS else int(text)
    with suppress(ValueError):
        # Where semicolons split the fields, a comma is the decimal point.
        if (number := float(text.replace(",", "."))).is_integer():
            return int(number)
    return None


def read(source: TextSource, start: int) -> PatternData:
    rule, topology = source.rule()
    sample = [
        line.translate(_WITHOUT_QUOTES).strip() for line in source.head[start:] if is_row(line)
    ]
    # The sample's lines are stripped, so that an indent is not taken for a separator.
    separator = next((one for one in ";,\t " if any(one in line for line in sample)), "")
    header, rows = _split_off_labels(_rows(source, start, separator))
    first = next(rows, None) or source.refuse(start + 1, "the grid has a header and no cells")
    rows = chain([first], rows)
    builder = BlocksBuilder(source.context.budget)
    names = " ".join(_filled(header))
    names_coordinates = _X_BEFORE_Y.fullmatch(names) or _Y_BEFORE_X.fullmatch(names)
    # A spreadsheet may write empty columns after those of the coordinates.
    if separator and (len(first[1]) == 2 or (names_coordinates and not _filled(first[1][2:]))):
        cells = (_coordinates(source, row) for row in rows if _filled(row[1]))
        if _Y_BEFORE_X.fullmatch(names):
            cells = ((x, y) for y, x in cells)
        lif.add_cells(source, builder, cells, True)
        return PatternData(builder.finish(), rule, topology, 0, source.notes.finish())

    width = len(first[1])
    band: list[States] = []
    for y, row in enumerate(chain(rows, [None])):
        if band and (row is None or len(band) * width > _CELLS_AT_ONCE):
            states = np.stack(band)
            ys, xs = np.nonzero(states)
            builder.add(Runs(xs, ys + (y - len(band)), np.ones_like(xs), states[ys, xs]))
            band.clear()
        if row:
            band.append(_states(source, row, width, rule.states))
    return PatternData(builder.finish(), rule, topology, 0, source.notes.finish())


def _rows(source: TextSource, start: int, separator: str) -> Iterator[Row]:
    """Yield the non-blank lines of a CSV-like table of cells, numbered and split into fields.

    Comment lines are added to the pattern's comments in `source.notes`.
    """
    # With tabs, a row of empty fields looks like a blank line, and starts with an indent.
    while separator == "\t" and start and "\t" in source.head[start - 1]:
        start -= 1
    for first, chunk in source.chunks(start):
        for number, line in enumerate(chunk.removesuffix("\n").split("\n"), first):
            text = line.translate(_WITHOUT_QUOTES)
            if _COMMENT.match(line):
                source.notes.add_hash_line(line.strip())
            elif separator == "\t" and "\t" in text:
                yield number, text.split("\t")
            elif text := text.strip():
                yield number, text.split(separator.strip() or None) if separator else [*text]


def _split_off_labels(rows: Iterator[Row]) -> tuple[list[str], Iterator[Row]]:
    """Split a CSV-like table into its header row and the rows of cells below.

    A header row is a title or the columns' names. If there are several, the last is returned. If
    the first column only labels the rows, that column is dropped.
    """
    empty: list[Row] = []
    header: list[str] = []
    for number, fields in rows:
        if _is_labels(fields):
            empty.clear()
            header = fields
        elif not _filled(fields):
            empty.append((number, fields))
        else:
            first_rows = [(number, fields), *islice(rows, _ROWS_TO_TELL_LABELS - 1)]
            # Empty rows under a title are spacing. Under column names they are dead cells.
            if header and len(_filled(header)) < max(len(fields) - 1, 2):
                empty.clear()
            skipped = int(_has_row_labels(header, first_rows))
            return header, ((line, own[skipped:]) for line, own in chain(empty, first_rows, rows))
    return header, iter(empty)


def _has_row_labels(header: list[str], first_rows: list[Row]) -> bool:
    """Return whether a CSV-like table's first column labels the rows, rather than holding cells."""
    if len(header) < 2:
        return False
    if not header[0].strip():
        # One filled field among several empty ones is a centred title.
        return len(_filled(header)) > 1 or len(header) == 2
    # pandas prints no field at all for the corner, so its header is one field short. A title can
    # be so too, but the cells under a title soon repeat a value, and labels do not.
    column = [fields[0].strip() for _, fields in first_rows]
    return len(header) == len(first_rows[0][1]) - 1 and len(set(column)) == len(column)


def _filled(fields: list[str]) -> list[str]:
    """Return the non-blank fields in a row of a CSV-like table, stripped of white space."""
    return [text for field in fields if (text := field.strip())]


def _coordinates(source: TextSource, row: Row) -> tuple[int, int]:
    number, fields = row
    if len(_filled(fields[:2])) != 2 or _filled(fields[2:]):
        source.refuse(number, "with two columns, each row should be two numbers, x and y")
    x, y = (
        source.coordinate(str(_whole_number(source, number, field)), number) for field in fields[:2]
    )
    return x, y


def _whole_number(source: TextSource, line: int, field: str) -> int:
    if (value := _value_of(field)) is None:
        source.refuse(line, f"{quoted(field.strip())} is not a whole number")
    return value


def _states(source: TextSource, row: Row, width: int, states: int) -> States:
    """Parse a row of a CSV-like table into cell states.

    Raise `FileError` unless the row has `width` fields, each a state that the rule has.
    """
    number, fields = row
    if len(fields) != width:
        source.refuse(number, f"a row has {len(fields):,} cells, where the first has {width:,}")
    values = {field: _whole_number(source, number, field) for field in set(fields)}
    if unfit := [value for value in values.values() if not 0 <= value < states]:
        cause = (
            f"a cell has state {quoted(max(unfit))}, but the rule's states are 0 to {states - 1}"
        )
        source.refuse(number, cause)
    return np.frombuffer(bytes(map(values.__getitem__, fields)), np.uint8)
