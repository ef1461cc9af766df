"""Keeps the facts of a folder's files from one launch to the next.

Each folder has a file, with a line for each pattern: a checksum, and then the JSON of its file's
path, that file's stamp and its facts. The checksum also covers the versions, so damage and another
version's lines are both just not there. The file is replaced whole, and a line counts only while
its stamp is true, so it does not matter which of two windows writes last.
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
    stamp: str
    """The file's size and times, from just before it was read."""
    patterns: list[Metadata]


def path_for(root: str) -> Path:
    name = hashlib.sha256(os.fsencode(root)).hexdigest()[:16]
    return platformdirs.user_cache_path("lifescope", appauthor=False) / "library" / f"{name}.jsonl"


def load(root: str) -> dict[str, FileRecord]:
    records: dict[str, FileRecord] = {}
    counts: dict[str, int] = {}
    with suppress(OSError, TypeError, ValueError), path_for(root).open("rb") as lines:
        for line in lines:
            checksum, _, text = line.rstrip().partition(b" ")
            if checksum == _checksum(text):
                file, stamp, count, metadata = json.loads(text)
                records.setdefault(file, FileRecord(stamp, [])).patterns.append(Metadata(*metadata))
                counts[file] = count
    # A zip is read again if any of its lines has been lost.
    return {file: one for file, one in records.items() if len(one.patterns) == counts[file]}


def save(root: str, records: Mapping[str, FileRecord]) -> None:
    with suppress(OSError, FileError):
        path = path_for(root)
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as lines:
            for file, (stamp, patterns) in records.items():
                for metadata in patterns:
                    text = json.dumps([file, stamp, len(patterns), metadata]).encode()
                    lines.write(b"%b %b\n" % (_checksum(text), text))


def _checksum(text: bytes) -> bytes:
    return b"%08x" % zlib.crc32(text, _versions())


@cache
def _versions() -> int:
    """A later release may read more files, or colour them otherwise."""
    themes = [theme.name for theme in THEMES]
    return zlib.crc32(repr((_FORMAT, version("lifescope"), Metadata._fields, themes)).encode())
