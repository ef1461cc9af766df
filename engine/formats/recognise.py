"""Tells a text format by its content, never by the file's name.

Only `source.head` is examined: the leading comments and the first lines of cells. `unwrap.py` has
already removed any wrapping, but a few lines of title may still come first. So each line in turn is
tried as the pattern's first, by the surest evidence that it gives:

    [M2] (golly 4.2)                    a macrocell's first line
    #Life 1.06   !Name: x   x = 3, y    a comment or header, which `_by_header` examines
    .O.   0 1   bo$2bo$   xq4_153       bare cells, which `_by_cells` examines

If none of those fits, the text may still be a table of numbers.

Taking prose or a damaged row for a title would silently give wrong cells. So bare cells may follow
one line of title at most, and that line must look like words.

A new format is added to `_SIGNATURES` if it names itself in a `#` comment, and otherwise to
`recognise` itself. `catalogue.py` has the other steps.
"""

import re
from typing import NoReturn

from lifescope.engine.formats import apgcode, catalogue, lif, number_grid, plaintext
from lifescope.engine.formats.catalogue import TextFormat
from lifescope.engine.formats.rle_header import HEADER
from lifescope.engine.formats.source import TextSource
from lifescope.engine.rules.tables import rule_file
from lifescope.engine.system.errors import Advice, FileError, quoted

_MAX_TITLE_LINES = 8

# The comments by which formats name themselves. They are matched at the start of the first lines.
_SIGNATURES = {
    re.compile(r"#\s*life\s*1\.05", re.IGNORECASE): catalogue.LIFE_105,
    lif.SIGNATURE_106: catalogue.LIFE_106,
    re.compile(r"#mcell", re.IGNORECASE): catalogue.MCELL,
}
# "#P 0 0" or "#R 23/3", which among rows of dots can only be Life 1.05.
_LIFE_105_TAG = re.compile(r"#p([-+\d\s]|$)|#r\s+\S*/", re.IGNORECASE)
# Nothing but the characters of RLE, up to any "!".
_ONLY_RUNS = re.compile(r"(?:[\dbo.$A-X\s]|[p-y][A-X]|[xy])*+(?:!.*)?", re.DOTALL)
# One row of RLE: in b and o, the same in capitals, or in states with a count among them.
_ONE_ROW_OF_RUNS = re.compile(r"[\dbo\s]*o[\dbo\s]*|[\dBO]+|[\d.A-X]*\d[.A-X][\d.A-X]*")
# Two-state runs, up to a row's end or the pattern's.
_STARTS_WITH_RUNS = re.compile(r"[\dbo$]*[$!].*", re.IGNORECASE)
# A count before a state, or a state of two letters: "3A", "2." or "pA".
_RUN_OF_STATES = re.compile(r"\d[A-X.]|[p-y][A-X]")
# Two letters, anywhere, that are not b, o or x.
_TWO_LETTERS = re.compile(r"[^\Wbox\d].*[^\Wbox\d]")
# What rows of cells have and words do not: "$", "*", "..", ".O", or a dot at the start.
_ONLY_IN_CELLS = re.compile(r"[$*]|\.[.Oo]|^\.")

Lines = list[tuple[int, str]]
"""The lines of a text that are not blank, each as its index and its stripped text."""


def recognise(source: TextSource) -> tuple[TextFormat, int]:
    """Return a pattern text's format, and the index of the first line after any title.

    That line may be a comment, a header or cells. The index is into `source.head`, the list of the
    text's first lines.
    """
    lines = [(index, line.strip()) for index, line in enumerate(source.head) if line.strip()]
    _check_is_text(source, lines)
    for titles, (index, line) in enumerate(lines[: _MAX_TITLE_LINES + 1]):
        texts = [text for _, text in lines[titles:]]
        if line.upper().startswith("[M2]"):
            return catalogue.MACROCELL, index
        if _is_comment_or_header(line):
            if found := _by_header(texts):
                return found, index
            break
        is_label = titles == 0 and _starts_with_label(texts)
        found = None if is_label else _by_cells(texts)
        # Bare cells follow only a clear title: any other line may be their damaged first row.
        if found and (titles == 0 or (titles == 1 and _is_title(lines[0][1]))):
            return found, index
        if found or _is_cells(line):
            break
    if number_grid.recognises([text for _, text in lines if not text.startswith("#")]):
        return catalogue.NUMBER_GRID, lines[0][0]
    _refuse_as_unknown(source, lines)


def _check_is_text(source: TextSource, lines: Lines) -> None:
    """Refuse a file that is empty, is binary, or holds only a rule."""
    if not lines:
        raise FileError(f"{source.context.name} is empty")
    for index, line in (lines[0], lines[-1]):
        if "\0" in line:
            cause = "this is not UTF-8 text or a picture; save the pattern as UTF-8"
            source.refuse(index + 1, cause)
    if rule_file.is_rule("\n".join(source.head)):
        raise FileError(f"{source.context.name} is a rule, and has no cells", Advice.GIVE_AS_RULE)


def _refuse_as_unknown(source: TextSource, lines: Lines) -> NoReturn:
    if all(line.startswith("#") for _, line in lines):
        raise FileError(f"{source.context.name} has comments but no cells; is it cut short?")
    odd = (pair for pair in lines if not _is_cells(pair[1]) and not _is_comment_or_header(pair[1]))
    index, line = next(odd, lines[0])
    formats = "RLE, macrocell, .cells, Life 1.05 or 1.06, MCell, CSV or an apgcode"
    source.refuse(index + 1, f"{quoted(line)} is not a pattern in {formats}")


def _is_comment_or_header(line: str) -> bool:
    return line.startswith(("#", "!")) or bool(HEADER.match(line))


def _is_title(line: str) -> bool:
    """Return whether a line looks like words, and not like a row of cells with a mistake in it."""
    return bool(_TWO_LETTERS.search(line.lower())) and not _ONLY_IN_CELLS.search(line)


def _is_cells(line: str) -> bool:
    """Return whether a line looks like a row of cells such as `.O.O`, or like two-state RLE."""
    return bool(plaintext.ROW.fullmatch(line) or _STARTS_WITH_RUNS.fullmatch(line))


def _starts_with_label(texts: list[str]) -> bool:
    """Return whether a text's first line is a name above a pattern's cells, such as "LWSS".

    The capitals of such a name could otherwise pass for the states of an RLE.
    """
    if len(texts) < 2 or _RUN_OF_STATES.search(texts[0]):
        return False
    return _is_title(texts[0]) and _is_cells(texts[1])


def _by_header(texts: list[str]) -> TextFormat | None:
    """Return the format of a pattern that opens with a comment or header, or None if unknown."""
    content = [text for text in texts if not text.startswith(("#", "!"))]
    if any(HEADER.match(text) for text in content[:_MAX_TITLE_LINES]):
        return catalogue.RLE
    for signature, signed in _SIGNATURES.items():
        if any(signature.match(text) for text in texts[:_MAX_TITLE_LINES]):
            return signed
    if texts[0].startswith("!"):
        return catalogue.PLAINTEXT
    found = _by_cells(content)
    if found is catalogue.PLAINTEXT and any(_LIFE_105_TAG.match(text) for text in texts):
        return catalogue.LIFE_105
    return found


def _by_cells(texts: list[str]) -> TextFormat | None:
    """Tell a headerless pattern's format from how its cells are written, or return None."""
    if not texts:
        return None
    content = [text for text in texts if not text.startswith("#")]
    if all(plaintext.ROW.fullmatch(text) or text.startswith("!") for text in content):
        return catalogue.PLAINTEXT
    # Pairs with commas or semicolons are left to number_grid.py, which knows spreadsheets' habits.
    if all(lif.COORDINATE_PAIR.fullmatch(text) and not re.search("[,;]", text) for text in content):
        return catalogue.LIFE_106
    if apgcode.is_code(content[0]):
        return catalogue.APGCODE
    joined = "\n".join(content)
    runs = joined.partition("!")[0]
    # Prose in capitals has the letters of RLE, but no row breaks and no counts.
    looks_like_runs = "$" in runs or _ONE_ROW_OF_RUNS.fullmatch(runs)
    return catalogue.RLE if looks_like_runs and _ONLY_RUNS.fullmatch(joined) else None
