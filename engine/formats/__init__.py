"""Patterns from bytes and back. Each format has a file."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast

from lifescope.engine.errors import FileError, LimitError
from lifescope.engine.formats import life106, macrocell, picture, plaintext, rle
from lifescope.engine.formats.recognise import recognise
from lifescope.engine.formats.source import MAX_COORDINATE, MAX_LINE, Context, Source
from lifescope.engine.pattern import LIFE, TOO_LARGE, Pattern
from lifescope.engine.space.geometry import Rect
from lifescope.engine.space.topology import split_rule
from lifescope.engine.support.atomic import replacing
from lifescope.engine.support.memory import Budget

__all__ = ["Context", "as_rle", "check_writable", "read", "read_text", "write"]

MAX_EXPANDED = 256_000_000
_MAX_PICTURE_CELLS = 1 << 32


def read(stream: BinaryIO, context: Context) -> Pattern:
    """Closes the stream."""
    data = io.BufferedReader(cast(io.RawIOBase, stream))
    raw = data
    try:
        if raw.peek(2).startswith(b"\x1f\x8b"):
            data = io.BufferedReader(cast(io.RawIOBase, _expanded(raw, context)))
        if data.peek(4).startswith(b"PK\3\4"):
            raise FileError(f"{context.name} is a zip archive; unpack it and open a pattern inside")
        if picture.MAGIC.match(data.peek(16)):
            return picture.read(data.read(), context)
        with io.TextIOWrapper(data, "utf-8-sig", "surrogateescape") as text:
            return _read_source(Source(text, context))
    except EOFError:
        raise FileError(f"{context.name}: the gzip data is cut short; fetch it again") from None
    except (gzip.BadGzipFile, zlib.error):
        raise FileError(f"{context.name}: the gzip data is damaged; fetch it again") from None
    finally:
        raw.close()


def _expanded(packed: BinaryIO, context: Context) -> gzip.GzipFile:
    """It is run through once first, so that a bomb or damage is found before any slow parsing."""
    source = packed if packed.seekable() else io.BytesIO(packed.read())
    start = source.tell()
    with gzip.GzipFile(fileobj=source) as file:
        while file.read(1 << 20):
            if file.tell() > MAX_EXPANDED:
                raise LimitError(f"{context.name} expands to more than 256 MB; gunzip it first")
    source.seek(start)
    return gzip.GzipFile(fileobj=source)


def read_text(text: str, context: Context) -> Pattern:
    return _read_source(Source(io.StringIO(text.removeprefix("\ufeff"), newline=None), context))


def _read_source(source: Source) -> Pattern:
    reader, start = recognise(source)
    for title in filter(None, map(str.strip, source.head[:start])):
        source.note(title)
    return reader(source, start)


@dataclass(frozen=True)
class _Writer:
    encode: Callable[[Pattern, int, Budget], Iterator[bytes]]
    holds_rule: bool = False
    holds: Callable[[Rect], bool] = lambda bounds: True


_LIFE_106 = _Writer(
    life106.write,
    holds=Rect(0, 0, 1, 1).grown(MAX_COORDINATE, MAX_COORDINATE).contains,
)
_WRITERS = {
    ".rle": _Writer(
        rle.write,
        holds_rule=True,
        holds=lambda box: (
            max(box[2:]) <= MAX_COORDINATE and max(abs(box.x), abs(box.y)) < TOO_LARGE
        ),
    ),
    ".mc": _Writer(macrocell.write, holds_rule=True),
    ".cells": _Writer(
        plaintext.write,
        holds=lambda box: box.width < MAX_LINE and box.width * box.height <= _MAX_PICTURE_CELLS,
    ),
    ".lif": _LIFE_106,
    ".life": _LIFE_106,
}


def check_writable(path: Path, rule: str, states: int) -> None:
    """Refuses a name that gives no format, or one that would lose the states, rule or edges."""
    if _writer(path).holds_rule:
        return
    own, grid = split_rule(rule)
    if own != LIFE or grid:
        lost = f"{states} states" if states > 2 else f"the rule {own}" if own != LIFE else "edges"
        raise FileError(f"{path}: this format cannot hold {lost}; save as .rle")


def write(path: Path, pattern: Pattern, states: int, budget: Budget) -> None:
    check_writable(path, pattern.rule, states)
    writer = _writer(path)
    if pattern.cells.bounds and not writer.holds(pattern.cells.bounds):
        better = ".rle" if _WRITERS[".rle"].holds(pattern.cells.bounds) else ".mc"
        raise FileError(f"{path}: the pattern reaches too far for this format; save as {better}")
    with replacing(path) as file:
        parts = writer.encode(pattern, states, budget)
        if path.suffix.lower() == ".gz":
            with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as packed:
                for part in parts:
                    packed.write(part)
                    if packed.tell() > MAX_EXPANDED:
                        raise LimitError(
                            f"{path} would expand past 256 MB and not open again; drop the .gz"
                        )
        else:
            file.writelines(parts)


def as_rle(pattern: Pattern, states: int, budget: Budget) -> str:
    return b"".join(rle.write(pattern, states, budget)).decode(errors="replace")


def _writer(path: Path) -> _Writer:
    writer = _WRITERS.get(Path(path.name.lower().removesuffix(".gz")).suffix)
    if writer is None:
        raise FileError(
            f"{path}: the name gives no format; end it in .rle, .mc, .cells, .lif or .npy"
        )
    return writer
