"""Tells a text format by its content, never by the file's name."""

import re
from collections.abc import Callable

from lifescope.engine.errors import FileError, quoted
from lifescope.engine.formats import apgcode, life105, life106, macrocell, mcell, plaintext, rle
from lifescope.engine.formats.source import Source
from lifescope.engine.pattern import Pattern

Reader = Callable[[Source, int], Pattern]
"""Takes the index of the pattern's first line; those above are its title."""

_MOST_TITLE_LINES = 8
_SIGNATURES: dict[str, Reader] = {
    r"#\s*life\s*1\.05": life105.read,
    r"#\s*life\s*1\.06": life106.read,
    r"#mcell": mcell.read,
}
_RUNS = re.compile(r"(?:[\dbo.$A-X\s]|[p-y][A-X]|[xy])*+(?:!.*)?", re.DOTALL)


def recognise(source: Source) -> tuple[Reader, int]:
    lines = [(index, line.strip()) for index, line in enumerate(source.head) if line.strip()]
    if not lines:
        raise FileError(f"{source.context.name} is empty")
    first, opening = lines[0]
    if "\0" in opening or "\0" in lines[-1][1]:
        source.refuse(first + 1, "this is not UTF-8 text or a picture; save the pattern as UTF-8")
    if opening.startswith("@RULE"):
        source.refuse(first + 1, "this is a .rule table, which lifescope cannot run")

    for titles, (index, line) in enumerate(lines[: _MOST_TITLE_LINES + 1]):
        texts = [text for _, text in lines[titles:]]
        if line.upper().startswith("[M2]"):
            return macrocell.read, index
        if not _is_marked(line) and (header := rle.EMBEDDED_HEADER.search(line)):
            # As pasted from a post: "[code]x = 3, ...", "> x = 3, ..." or "Try this: x = 3, ...".
            source.head[index] = line[header.start() :]
            return rle.read, index
        if _is_marked(line):
            if reader := _by_marks(texts):
                return reader, index
            break
        is_label = (
            not titles
            and len(texts) > 1
            and _is_title(line)
            and _is_cells(texts[1])
            and not re.search(r"\d[A-X.]|[p-y][A-X]", line)
        )
        if not is_label and (reader := _by_cells(texts)):
            # With nothing to mark where it starts, the pattern may have lost a damaged first row.
            if not titles or (titles == 1 and _is_title(opening)):
                return reader, index
            break
        if _is_cells(line):
            break
    if all(line.startswith("#") for _, line in lines):
        raise FileError(f"{source.context.name} has comments but no cells; is it cut short?")
    index, line = next(
        (pair for pair in lines if not _is_cells(pair[1]) and not _is_marked(pair[1])), lines[0]
    )
    formats = "RLE, macrocell, .cells, Life 1.05 or 1.06, MCell or an apgcode"
    source.refuse(index + 1, f"{quoted(line)} is not a pattern in {formats}")


def _is_marked(line: str) -> bool:
    return line.startswith(("#", "!")) or bool(rle.HEADER.match(line))


def _is_title(line: str) -> bool:
    """Words, and not a row of cells with a slip in it."""
    return bool(
        re.search(r"[^\Wbox\d].*[^\Wbox\d]", line.lower())
        and not re.search(r"[$*]|\.[.Oo]|^\.", line)
    )


def _is_cells(line: str) -> bool:
    return bool(
        plaintext.ROW.fullmatch(line) or re.fullmatch(r"[\dbo$]*[$!].*", line, re.IGNORECASE)
    )


def _by_marks(texts: list[str]) -> Reader | None:
    """For text that starts with a comment or a header."""
    content = [text for text in texts if not text.startswith(("#", "!"))]
    for text in content[:_MOST_TITLE_LINES]:
        if rle.HEADER.match(text):
            return rle.read
    for signature, reader in _SIGNATURES.items():
        if any(re.match(signature, text, re.IGNORECASE) for text in texts[:_MOST_TITLE_LINES]):
            return reader
    if texts[0].startswith("!"):
        return plaintext.read
    placed = any(re.match(r"#p(\s|$)|#r\s+\S*/", text, re.IGNORECASE) for text in texts)
    reader_of_cells = _by_cells(content)
    return life105.read if placed and reader_of_cells is plaintext.read else reader_of_cells


def _by_cells(texts: list[str]) -> Reader | None:
    """For cells with no header."""
    if not texts:
        return None
    content = [text for text in texts if not text.startswith("#")]
    if all(plaintext.ROW.fullmatch(text) or text.startswith("!") for text in content):
        return plaintext.read
    if all(life106.CELL.fullmatch(text) for text in content):
        return life106.read
    if apgcode.is_code(content[0]):
        return apgcode.read
    joined = "\n".join(content)
    data = joined.partition("!")[0]
    # Prose in capitals has the letters of RLE, but no row breaks and no runs.
    is_runs = "$" in data or re.fullmatch(
        r"[\dbo\s]*o[\dbo\s]*|[\dBO]+|[\d.A-X]*\d[.A-X][\d.A-X]*", data
    )
    return rle.read if is_runs and _RUNS.fullmatch(joined) else None
