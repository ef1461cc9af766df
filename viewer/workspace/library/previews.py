"""Reads a pattern file's metadata and thumbnail for the library.

Time and memory are bounded however large the file is. `PreviewProcess` does the reading in a child
process: parsing holds the GIL, and a rule table can take seconds, so a thread would make
the window stutter.
"""

import base64
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

import numpy as np

from lifescope.engine import create, formats
from lifescope.engine.formats import archive
from lifescope.engine.formats.notes import NotesBuilder
from lifescope.engine.formats.reading import read_with_details
from lifescope.engine.pattern_data import Notes, PatternData
from lifescope.engine.rules.tables.rule_folders import RuleFolder, rule_folders_near
from lifescope.engine.system import notices
from lifescope.engine.system.child_process import ChildProcess
from lifescope.engine.system.errors import ChoiceError, LifescopeError, LimitError, describe_count
from lifescope.engine.system.memory import Budget
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.themes import THEMES
from lifescope.viewer.view.thumbnail import thumbnail_rects_with_states
from lifescope.viewer.workspace.library.entries import Metadata
from lifescope.viewer.workspace.library.search import words_of

BUDGET = Budget(32 << 20)
"""The memory limit for reading one pattern to make its preview in the library."""
TOO_LARGE = "Too large for a preview"
_MAX_BYTES = 4 << 20
"""The size of the largest pattern file to parse for a preview.

The preview of a larger file shows the file's comments, but no thumbnail.
"""
_HEAD_BYTES = 1 << 18
"""The number of bytes at the start of a pattern file that are searched for comments."""
_SHOWN_CHARACTERS = 6000
_THUMBNAIL_SIDE = 40
_NICENESS = 10


def describe_file(path: Path) -> Iterator[Metadata]:
    """Yield the metadata of each pattern in a file. A zip may hold several."""
    context = formats.ReadContext(path.name, BUDGET, nearby=rule_folders_near(path.parent))
    try:
        with create.opened(path) as file:
            is_zip = file.read(4).startswith(archive.MAGIC)
            file.seek(0)
            if is_zip:
                with archive.opened(file, path.name) as files:
                    yield from _describe_members(files, context)
            else:
                yield describe(file, context)
    except LifescopeError as error:
        yield _metadata_of_error(error, path.name)


def _describe_members(files: archive.Archive, context: formats.ReadContext) -> Iterator[Metadata]:
    """Yield the metadata of each pattern in a zip. A pattern may use rule files in the same zip."""
    try:
        members = [files.choose(None)]
    except ChoiceError as error:
        members = [choice.relative_to(context.name).as_posix() for choice in error.choices]
    rule_folders: dict[PurePosixPath, RuleFolder] = {}
    for member in members:
        if (folder := PurePosixPath(member).parent) not in rule_folders:
            rule_folders[folder] = files.rule_folder_for(member)
        name = f"{context.name}/{member}"
        inside = replace(context, name=name, nearby=(rule_folders[folder], *context.nearby))
        try:
            with files.open(member) as stream:
                metadata = describe(stream, inside, is_in_zip=True)
        except LifescopeError as error:
            metadata = _metadata_of_error(error, name)
        except KeyError:  # `Path` has normalised a name such as "./a.rle" or "/a.rle".
            metadata = Metadata(problem="this file has an unusual path in the zip; unzip it first")
        yield metadata._replace(member=member if len(members) > 1 else "")


def describe(stream: IO[bytes], context: formats.ReadContext, is_in_zip: bool = False) -> Metadata:
    """Return the metadata of the one pattern in `stream`, which may be gzipped."""
    text = data = stream.read(_MAX_BYTES + 1)
    # Data that is not gzip is left as it is. The head is unpacked first, so that its comments
    # survive if the gzip is damaged or was cut off above.
    with suppress(gzip.BadGzipFile, EOFError, zlib.error):
        text = gzip.GzipFile(fileobj=io.BytesIO(data)).read(_HEAD_BYTES)
        text = gzip.GzipFile(fileobj=io.BytesIO(data)).read(_MAX_BYTES + 1)
    if max(len(data), len(text)) <= _MAX_BYTES:
        # Notices about the file are dropped here, and shown when the user opens it.
        with suppress(LimitError), notices.suppressed():
            pattern = read_with_details(io.BytesIO(data), context, is_in_zip).pattern
            bounds = pattern.cells.bounds
            size = " × ".join(map(describe_count, bounds[2:])) if bounds else "Empty"
            summary = f"{size} · {pattern.rule_text[:60]}"
            return _metadata_of(pattern.notes)._replace(
                summary=summary, thumbnail=encode_thumbnail(pattern)
            )
    return describe_head(text)._replace(summary=TOO_LARGE)


def describe_head(data: bytes) -> Metadata:
    """Return the metadata in the opening comments of a text format, without reading cells."""
    notes = NotesBuilder("", lambda _: None)
    for line in data[:_HEAD_BYTES].decode("utf-8-sig", "replace").splitlines():
        if line.startswith(("#C", "#c", "#D", "#N", "#O")) and not line.startswith("#CXRLE"):
            notes.add_hash_line(line)
        elif line.startswith("!"):
            notes.add(line[1:].strip())
    return _metadata_of(notes.finish())


def _metadata_of(notes: Notes) -> Metadata:
    comments = "\n".join(notes.all_comments).strip()
    words = " ".join(dict.fromkeys(words_of(comments[:_HEAD_BYTES])))
    shown = comments[:_SHOWN_CHARACTERS] + "…" * (len(comments) > _SHOWN_CHARACTERS)
    return Metadata(notes.name[:200], notes.author[:200], shown, words)


def _metadata_of_error(error: LifescopeError, name: str) -> Metadata:
    """Return the `Metadata` of a file that cannot be opened, with `error` as the reason.

    The file's `name` is removed from the start of the error's message.
    """
    return Metadata(problem=str(error).removeprefix(name).lstrip(",: "))


class Thumbnail(NamedTuple):
    """A small picture of a pattern, as horizontal runs of same-coloured pixels.

    Sizes are in the thumbnail's own pixels, each of which may stand for many cells.
    """

    width: int
    height: int
    runs: list[list[int]]
    """The x, y, length and colour index of each horizontal run of pixels in the thumbnail."""
    colours: dict[str, list[int]]
    """The thumbnail's palette in each theme, keyed by the theme's name.

    The background comes first. Each colour is packed in an integer, with red in the lowest byte.
    """


def encode_thumbnail(pattern: PatternData) -> str:
    """Return a pattern's thumbnail as text, or "" if the pattern is empty.

    The text can be cached, and drawn in any theme without the pattern's rule. It is two base64
    strings. The first has four bytes (x, y, length, colour index) for each horizontal run of
    pixels, and the second has each theme's RGB palette.
    """
    rule = pattern.rule
    palettes = [Colours().of_states(theme, rule) for theme in THEMES]
    parts = thumbnail_rects_with_states(pattern.cells, _THUMBNAIL_SIDE, palettes[0][: rule.states])
    if not parts:
        return ""
    left, top = min(rect.x for rect, _ in parts), min(rect.y for rect, _ in parts)
    square = parts[0][0].height
    states = sorted({0, *(state for _, state in parts)})
    runs = bytearray()
    for rect, state in parts:
        runs.extend(cells // square for cells in (rect.x - left, rect.y - top, rect.width))
        runs.append(states.index(state))
    colours = np.array([palette[states] for palette in palettes], np.uint8).tobytes()
    return " ".join(base64.b64encode(data).decode() for data in (runs, colours))


@lru_cache(maxsize=64)
def decode_thumbnail(text: str) -> Thumbnail:
    """Return the thumbnail in a non-empty text from `encode_thumbnail`."""
    first, second = (np.frombuffer(base64.b64decode(part), np.uint8) for part in text.split())
    runs = first.reshape(-1, 4).tolist()
    packed = second.reshape(len(THEMES), -1, 3) @ (1, 1 << 8, 1 << 16) + (255 << 24)
    return Thumbnail(
        max(x + length for x, _, length, _ in runs),
        max(y + 1 for _, y, _, _ in runs),
        runs,
        {theme.name: colours for theme, colours in zip(THEMES, packed.tolist(), strict=True)},
    )


class PreviewProcess:
    """A child process that reads pattern files' metadata, and starts when it is first needed.

    Only one thread may call `read` and `close`. Any thread may call `kill`.
    """

    def __init__(self) -> None:
        self._child: ChildProcess | None = None

    def read(self, file: str) -> list[Metadata]:
        """Return the metadata of each pattern in a file, which is read in a child process.

        Raise `OSError` if that process cannot be started.
        """
        child = self._child = self._child or ChildProcess(quiet=True, niceness=_NICENESS)
        try:
            metadata: list[Metadata] = child.call(_describe_patterns, file)
        except Exception:  # A file that breaks the reader, in any way, costs only its own entry.
            self.close()
            return [Metadata(problem="this file could not be read; open it to find out why")]
        return metadata

    def kill(self) -> None:
        """Kill the child process that reads pattern files, even in mid-file. Do not wait for it."""
        if child := self._child:
            child.kill()

    def close(self) -> None:
        """End the child process that reads pattern files. The next `read` starts another."""
        if child := self._child:
            self._child = None
            child.close()


def _describe_patterns(file: str) -> list[Metadata]:
    return list(describe_file(Path(file)))
