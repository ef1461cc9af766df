"""From bytes or text to a pattern, whatever its format."""

import gzip
import io
import zlib
from dataclasses import dataclass, replace
from typing import BinaryIO, cast

from lifescope.engine.formats import archive, cautions, picture
from lifescope.engine.formats.archive import MAX_EXPANDED
from lifescope.engine.formats.catalogue import TextFormat
from lifescope.engine.formats.recognise import recognise
from lifescope.engine.formats.source import Context, Source
from lifescope.engine.formats.unwrap import unwrap
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.system.errors import FileError, LimitError, quoted

_GZIP = b"\x1f\x8b"


@dataclass(frozen=True)
class Reading:
    pattern: PatternData
    text_format: TextFormat | None
    """None for a picture."""
    loss: str = ""
    """As `Origin.loss`, for what the reader passed over."""
    member: str | None = None
    """Its name in a zip."""


def read(stream: BinaryIO, context: Context) -> PatternData:
    """Closes the stream."""
    return read_in_full(stream, context).pattern


def read_in_full(stream: BinaryIO, context: Context, is_in_zip: bool = False) -> Reading:
    raw = io.BufferedReader(cast(io.RawIOBase, stream))
    data = raw
    try:
        if raw.peek(2).startswith(_GZIP):
            data = io.BufferedReader(cast(io.RawIOBase, _expanded(raw, context)))
        if data.peek(4).startswith(archive.MAGIC):
            if is_in_zip:
                raise FileError(f"{context.name} is a zip inside a zip; unpack the outer one")
            return _read_zip(data, context)
        if context.member:
            raise FileError(f"{context.name} is not a zip, so it holds no {quoted(context.member)}")
        if picture.MAGIC.match(data.peek(16)):
            return Reading(picture.read(data.read(), context), None)
        with io.TextIOWrapper(data, "utf-8-sig", "surrogateescape") as text:
            return _read_source(Source(text, context))
    except EOFError:
        raise FileError(f"{context.name}: the gzip data is cut short; fetch it again") from None
    except (gzip.BadGzipFile, zlib.error):
        if is_in_zip and data is raw:
            raise  # The damage is to the zip.
        raise FileError(f"{context.name}: the gzip data is damaged; fetch it again") from None
    finally:
        raw.close()


def _read_zip(stream: BinaryIO, context: Context) -> Reading:
    with archive.opened(stream, context.name) as files:
        member = files.choose(context.member)
        nearby = files.rule_folder_for(member), *context.nearby
        inside = replace(context, name=f"{context.name}/{member}", nearby=nearby, member=None)
        reading = read_in_full(cast(BinaryIO, files.open(member)), inside, is_in_zip=True)
    return replace(reading, member=member)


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


def read_text(text: str, context: Context) -> PatternData:
    stream = io.StringIO(text.removeprefix("\ufeff"), newline=None)
    return _read_source(Source(stream, context)).pattern


def _read_source(source: Source) -> Reading:
    unwrap(source)
    text_format, start = recognise(source)
    for title in filter(None, map(str.strip, source.head[:start])):
        source.notes.add(title)
    pattern = text_format.read(source, start)
    cautions.warn_of_ignored_text(source, pattern)
    return Reading(pattern, text_format, source.loss)
