"""Keeps the metadata of the library's files from one launch to the next.

Each library folder has a cache file, with one line for each pattern:

    checksum [file's path, file's stamp, number of patterns in the file, metadata]

The checksum also covers lifescope's version, so a damaged line and a line from another version are
both ignored. The cache file is replaced whole, and a line is used only while its stamp matches the
pattern file, so it does not matter which of two windows writes last.
"""

import hashlib
import json
import os
import zlib
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import platformdirs

from lifescope.engine.system.atomic import replacing
from lifescope.engine.system.errors import FileError
from lifescope.viewer.view.themes import THEMES
from lifescope.viewer.workspace.library.entries import Metadata

_FORMAT = 1


class FileRecord(NamedTuple):
    """The cached metadata of all the patterns in one file."""

    stamp: str
    """The pattern file's size and timestamps just before it was read, to detect a later change."""
    patterns: list[Metadata]


def path_for(root: str) -> Path:
    """Return the path of the cache file for the library folder `root`."""
    name = hashlib.sha256(os.fsencode(root)).hexdigest()[:16]
    return platformdirs.user_cache_path("lifescope", appauthor=False) / "library" / f"{name}.jsonl"


def load(root: str) -> dict[str, FileRecord]:
    """Return the cached metadata of the files in the library folder `root`, keyed by file path.

    Files whose cache lines are damaged or missing are left out.
    """
    records: dict[str, FileRecord] = {}
    counts: dict[str, int] = {}
    versions = _versions()
    with suppress(OSError, TypeError, ValueError), path_for(root).open("rb") as lines:
        for line in lines:
            checksum, _, text = line.rstrip().partition(b" ")
            if checksum == _checksum(text, versions):
                file, stamp, count, metadata = json.loads(text)
                records.setdefault(file, FileRecord(stamp, [])).patterns.append(Metadata(*metadata))
                counts[file] = count
    # A zip is read again if any of its lines has been lost.
    return {file: one for file, one in records.items() if len(one.patterns) == counts[file]}


def save(root: str, records: Mapping[str, FileRecord]) -> None:
    """Rewrite the metadata cache of the library folder `root`. A failure to write is ignored."""
    versions = _versions()
    with suppress(OSError, FileError):
        path = path_for(root)
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as lines:
            for file, (stamp, patterns) in records.items():
                for metadata in patterns:
                    text = json.dumps([file, stamp, len(patterns), metadata]).encode()
                    lines.write(b"%b %b\n" % (_checksum(text, versions), text))


def _checksum(text: bytes, versions: int) -> bytes:
    return b"%08x" % zlib.crc32(text, versions)


@cache
def _release() -> str:
    return version("lifescope")


def _versions() -> int:
    """Return a checksum that changes whenever the pattern library's cache must be rebuilt.

    It covers the cache's format, the themes' names and lifescope's version, but not the pattern
    files. Another version may be able to read more files, or may colour thumbnails differently.
    """
    themes = [theme.name for theme in THEMES]
    return zlib.crc32(repr((_FORMAT, _release(), Metadata._fields, themes)).encode())
