"""From a file to its facts, in a time and a memory that do not grow with a huge file."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO

from lifescope.engine import create, formats
from lifescope.engine.formats import archive
from lifescope.engine.formats.notes import NoteTaker
from lifescope.engine.formats.reading import read_in_full
from lifescope.engine.pattern_data import Notes
from lifescope.engine.rules.tables.rule_folders import RuleFolder, rule_folders_near
from lifescope.engine.system import notices
from lifescope.engine.system.errors import ChoiceError, LifescopeError, LimitError, describe_count
from lifescope.engine.system.memory import Budget
from lifescope.viewer.workspace.library import miniature
from lifescope.viewer.workspace.library.entries import Facts
from lifescope.viewer.workspace.library.search import words_of

BUDGET = Budget(32 << 20)
TOO_LARGE = "Too large for a preview"
_MOST_BYTES = 4 << 20
"""Of a longer file, only the comments at the start are taken."""
_HEAD_BYTES = 1 << 18
_SHOWN_CHARACTERS = 6000


def describe_file(path: Path) -> Iterator[Facts]:
    """Once for each pattern in it."""
    context = formats.Context(path.name, BUDGET, nearby=rule_folders_near(path.parent))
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
        yield _refused(error, path.name)


def _describe_members(files: archive.Archive, context: formats.Context) -> Iterator[Facts]:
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
                facts = describe(stream, inside, is_in_zip=True)
        except LifescopeError as error:
            facts = _refused(error, name)
        except KeyError:  # A path tidies a name such as "./a.rle" or "/a.rle".
            facts = Facts(problem="its name in the zip is no plain path; unzip it first")
        yield facts._replace(member=member if len(members) > 1 else "")


def describe(stream: IO[bytes], context: formats.Context, is_in_zip: bool = False) -> Facts:
    text = data = stream.read(_MOST_BYTES + 1)
    # What is not gzip, or is damaged, is left as it is for the reader to judge.
    with suppress(gzip.BadGzipFile, EOFError, zlib.error):
        text = gzip.GzipFile(fileobj=io.BytesIO(data)).read(_HEAD_BYTES)
        text = gzip.GzipFile(fileobj=io.BytesIO(data)).read(_MOST_BYTES + 1)
    if max(len(data), len(text)) <= _MOST_BYTES:
        # A reader's notices are for whoever opens the file.
        with suppress(LimitError), notices.unheard():
            pattern = read_in_full(io.BytesIO(data), context, is_in_zip).pattern
            bounds = pattern.cells.bounds
            size = " × ".join(map(describe_count, bounds[2:])) if bounds else "Empty"
            summary = f"{size} · {pattern.rule_text[:60]}"
            return _of(pattern.notes)._replace(summary=summary, miniature=miniature.encode(pattern))
    return describe_head(text)._replace(summary=TOO_LARGE)


def describe_head(data: bytes) -> Facts:
    """From the comments at the start of an RLE, a macrocell or their like. No cell is read."""
    notes = NoteTaker("", lambda _: None)
    for line in data[:_HEAD_BYTES].decode("utf-8-sig", "replace").splitlines():
        if line.startswith(("#C", "#c", "#D", "#N", "#O")) and not line.startswith("#CXRLE"):
            notes.add_hash_line(line)
        elif line.startswith("!"):
            notes.add(line[1:].strip())
    return _of(notes.finish())


def _of(notes: Notes) -> Facts:
    comments = "\n".join(notes.all_comments).strip()
    words = " ".join(dict.fromkeys(words_of(comments[:_HEAD_BYTES])))
    shown = comments[:_SHOWN_CHARACTERS] + "…" * (len(comments) > _SHOWN_CHARACTERS)
    return Facts(notes.name[:200], notes.author[:200], shown, words)


def _refused(error: LifescopeError, name: str) -> Facts:
    return Facts(problem=str(error).removeprefix(name).lstrip(",: "))
