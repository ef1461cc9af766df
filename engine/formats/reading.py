"""Turns bytes or text into a pattern, whatever its format.

Bytes are gunzipped or taken out of a zip if need be, and are then either an image or text. Text
goes through the steps of `_read_source`. Array files do not come this way: `load` first asks
`catalogue.recognise_array_format` about them.
"""

import gzip
import io
import re
import zlib
from dataclasses import dataclass, replace
from typing import BinaryIO, cast

from lifescope.engine.formats import archive, images, rules_in_text
from lifescope.engine.formats.archive import MAX_EXPANDED
from lifescope.engine.formats.catalogue import TextFormat
from lifescope.engine.formats.recognise import recognise
from lifescope.engine.formats.source import ReadContext, TextSource
from lifescope.engine.formats.unwrap import unwrap
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.system.errors import FileError, LimitError, quoted

_GZIP = b"\x1f\x8b"
NETCDF_MAGIC = b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF"
"""The first bytes of the three classic formats of NetCDF, and of version 4, which is HDF5."""


@dataclass(frozen=True)
class ReadResult:
    """A pattern, with what was learnt about its file while reading it."""

    pattern: PatternData
    text_format: TextFormat | None
    """The text format, such as RLE, that a pattern was read from, or None for an image file."""
    loss: str = ""
    """A warning that part of a pattern's file was skipped, and so would be lost by a save.

    It is "" if nothing was skipped, and is kept as `Origin.loss`.
    """
    member: str | None = None
    """The pattern's name within its zip, or None if the file was not a zip."""


def read(stream: BinaryIO, context: ReadContext) -> PatternData:
    """Read a pattern from text or an image, perhaps gzipped or in a zip, and close the stream."""
    return read_with_details(stream, context).pattern


def read_with_details(
    stream: BinaryIO, context: ReadContext, is_in_zip: bool = False
) -> ReadResult:
    """Read a pattern and close the stream, as `read` does, but return the file's details too.

    The details are the file's format, what was skipped, and which member of a zip was read.
    `is_in_zip` says that the stream is a zip's member, which may not be another zip.
    """
    raw = io.BufferedReader(cast(io.RawIOBase, stream))
    data = raw
    try:
        if raw.peek(2).startswith(_GZIP):
            data = io.BufferedReader(cast(io.RawIOBase, _gunzipped(raw, context)))
        if data.peek(4).startswith(archive.MAGIC):
            if is_in_zip:
                raise FileError(f"{context.name} is a zip inside a zip; unpack the outer one")
            return _read_zip(data, context)
        if context.member:
            raise FileError(f"{context.name} is not a zip, so it holds no {quoted(context.member)}")
        if data.peek(4).startswith(NETCDF_MAGIC):
            raise FileError(
                f"{context.name} is a NetCDF file, which holds data and no pattern",
                "to see it, give the plain file to `lifescope` or `lifescope render`, with no rule",
            )
        if images.MAGIC.match(data.peek(16)):
            return ReadResult(images.read(data.read(), context), None)
        with io.TextIOWrapper(data, "utf-8-sig", "surrogateescape") as text:
            return _read_source(TextSource(text, context))
    except EOFError:
        raise FileError(f"{context.name}: the gzip data is cut short; fetch it again") from None
    except (gzip.BadGzipFile, zlib.error):
        if is_in_zip and data is raw:
            raise  # The damage is to the zip.
        raise FileError(f"{context.name}: the gzip data is damaged; fetch it again") from None
    finally:
        raw.close()


def _read_zip(stream: BinaryIO, context: ReadContext) -> ReadResult:
    with archive.opened(stream, context.name) as files:
        member = files.choose(context.member)
        nearby = files.rule_folder_for(member), *context.nearby
        inside = replace(context, name=f"{context.name}/{member}", nearby=nearby, member=None)
        reading = read_with_details(cast(BinaryIO, files.open(member)), inside, is_in_zip=True)
    return replace(reading, member=member)


def _gunzipped(packed: BinaryIO, context: ReadContext) -> gzip.GzipFile:
    """Return a stream of the gunzipped data.

    All of it is expanded once first, so that damage or a huge size is found
    before any slow parsing.
    """
    stream = packed if packed.seekable() else io.BytesIO(packed.read())
    start = stream.tell()
    with gzip.GzipFile(fileobj=stream) as file:
        while file.read(1 << 20):
            if file.tell() > MAX_EXPANDED:
                raise LimitError(f"{context.name} expands to more than 256 MB; gunzip it first")
    stream.seek(start)
    return gzip.GzipFile(fileobj=stream)


def read_text(text: str, context: ReadContext) -> PatternData:
    """Read a pattern from a string in any of the text formats."""
    stream = io.StringIO(text.removeprefix("\ufeff"), newline=None)
    return _read_source(TextSource(stream, context)).pattern


def _read_source(source: TextSource) -> ReadResult:
    """Take a pattern out of any surrounding text, recognise its format, and read it."""
    unwrap(source)
    text_format, start = recognise(source)
    for title in filter(None, map(str.strip, source.head[:start])):
        source.notes.add(title)
    pattern = text_format.read(source, start)
    _warn_of_ignored_text(source, pattern)
    return ReadResult(pattern, text_format, source.loss)


_MAX_LINES_SEARCHED = 200  # The most lines of comments that are searched for a rule.
# These match one of LifeViewer's scripts, and the quoted text of a label within a script.
_SCRIPT = re.compile(r"\[\[(?=\s)(.*?)(?:\s\]\]|\Z)", re.DOTALL)
_STRING = re.compile(r'"[^"]*"')
_CHANGES_CELLS = re.compile(r"(?<!\S)(?:PASTE|RANDOMI[ZS]E|KILLGLIDERS)(?!\S)", re.IGNORECASE)


def _warn_of_ignored_text(source: TextSource, pattern: PatternData) -> None:
    """Warn if the text round a pattern suggests that lifescope will not run it as intended.

    The text may mention another rule, or hold a LifeViewer script that would change the cells.
    """
    lines = [*pattern.notes.all_comments, *source.text_after]
    if source.lacks_rule and source.context.forced_rule is None:
        _warn_of_mentioned_rule(source, pattern, [pattern.notes.name, *lines[:_MAX_LINES_SEARCHED]])
    scripts = _STRING.sub("", " ".join(_SCRIPT.findall("\n".join([*source.text_before, *lines]))))
    if commands := dict.fromkeys(map(str.upper, _CHANGES_CELLS.findall(scripts))):
        source.notify(
            f"has a LifeViewer script with {' and '.join(commands)}, which is not run, so the "
            "cells will differ from LifeViewer's"
        )


def _warn_of_mentioned_rule(source: TextSource, pattern: PatternData, comments: list[str]) -> None:
    """Tell the user of a rule named in a file's comments or prose, if its pattern declares none."""
    if mentioned := rules_in_text.rules_mentioned_in(source.text_before):
        is_stated = any(map(rules_in_text.rule_stated_in, source.text_before))
        if not is_stated and pattern.rule != source.context.default_rule:
            source.notify(f"runs in {quoted(mentioned[0])}, which the text before it names")
    elif others := rules_in_text.rules_mentioned_in(comments, other_than=pattern.rule):
        source.notify(
            f"names no rule of its own, so it runs in {pattern.rule.name}, although its text "
            f"mentions {quoted(others[0])}"
        )
