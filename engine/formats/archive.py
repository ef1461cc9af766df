"""A zip of patterns and their rules, read where it lies. Nothing is unpacked, and no script run."""

import io
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, BinaryIO

from lifescope.engine.rules.tables import rule_file, rule_folders
from lifescope.engine.rules.tables.rule_folders import RuleFile, RuleFolder
from lifescope.engine.system.errors import ChoiceError, FileError, LimitError, quoted

MAGIC = b"PK\3\4", b"PK\5\6"
MOST_MEMBERS = 10_000
MAX_EXPANDED = 256_000_000

_MOST_DIRECTORY_BYTES = 4_000_000
_END_RECORD = struct.Struct("<10xHI")  # The number of members, and the size of their directory.
_END_RECORD_REACH = 22 + (1 << 16)
_TEXT = ".txt", ".doc", ".md", ".htm", ".html"
_NEVER_PATTERNS = *rule_folders.SUFFIXES, ".colors", ".icons", ".lua", ".py", ".pl", ".npy", ".zip"
_SURELY_PATTERNS = ".rle", ".mc", ".gz", ".cells", ".lif", ".life", ".mcl"
_PICTURES = ".png", ".gif", ".bmp", ".jpg", ".jpeg", ".tif", ".tiff"
_LISTED = 5


class Archive:
    def __init__(self, archive: zipfile.ZipFile, name: str) -> None:
        self._archive = archive
        self._name = name
        self._members = {
            member.filename.replace("\\", "/"): member
            for member in archive.infolist()
            if not _is_clutter(member.filename.replace("\\", "/"))
        }

    def rule_folder_for(self, pattern: str) -> RuleFolder:
        """Its rules at any depth. Of two with one name, the one beside the pattern counts."""
        folder = PurePosixPath(pattern).parent
        rules = [name for name in self._members if _suffix(name) in rule_folders.SUFFIXES]
        rules.sort(key=lambda name: PurePosixPath(name).parent == folder)
        files = {
            PurePosixPath(name).name: RuleFile(f"{self._name}/{name}", partial(self.open, name))
            for name in rules
        }
        return RuleFolder(self._name, lambda: files)

    def choose(self, wanted: str | None) -> str:
        """The member that is asked for, or else the only pattern."""
        if wanted in self._members:
            return wanted
        patterns = self._patterns()
        if not patterns and any(_suffix(name) in rule_folders.SUFFIXES for name in self._members):
            raise FileError(f"{self._name} holds a rule but no pattern; unzip it to use the rule")
        if not patterns:
            raise FileError(f"{self._name} holds no pattern, and scripts in a zip are never run")
        if wanted is None and len(patterns) == 1:
            return patterns[0]
        cause = f"has no {quoted(wanted)}" if wanted else f"holds {len(patterns):,} patterns"
        more = ", …" * (len(patterns) > _LISTED)
        error = ChoiceError(
            f"{self._name} {cause} ({', '.join(patterns[:_LISTED])}{more})",
            f"open one as {self._name}/{patterns[0]}",
        )
        error.choices = tuple(Path(f"{self._name}/{pattern}") for pattern in patterns)
        raise error

    def open(self, name: str) -> IO[bytes]:
        member = self._members[name]
        place = f"{self._name}/{name}"
        if member.file_size > MAX_EXPANDED:
            raise LimitError(f"{place} expands to more than 256 MB; unzip it first")
        # Python expands the other methods whole, however large that comes out.
        is_plain = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if member.flag_bits & 1 or not is_plain:
            raise FileError(f"{place} is encrypted or packed in a rare way; unzip it first")
        if member.header_offset < 0:
            raise zipfile.BadZipFile
        return self._archive.open(member)

    def _patterns(self) -> list[str]:
        """Text and pictures mostly explain the patterns, so they count only on their own."""
        files = [name for name in sorted(self._members) if _suffix(name) not in _NEVER_PATTERNS]
        files = [name for name in files if "readme" not in PurePosixPath(name).name.lower()]
        likely = [name for name in files if _suffix(name) not in (*_TEXT, *_PICTURES)]
        others = [name for name in files if _suffix(name) in (".txt", *_PICTURES)]
        return [name for name in likely if not self._is_misnamed_rule(name)] or others

    def _is_misnamed_rule(self, name: str) -> bool:
        if _suffix(name) in _SURELY_PATTERNS:
            return False
        with self.open(name) as member:
            start = member.read(1000).decode(errors="replace")
        # The sources that tools make rules from have such sections too.
        return start.lstrip().startswith("@") or rule_file.is_rule(start)


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _is_clutter(path: str) -> bool:
    """A folder, or what an operating system has left in one."""
    *folders, name = path.split("/")
    return "__MACOSX" in folders or name.startswith(".") or name in ("", "Thumbs.db")


@contextmanager
def opened(stream: BinaryIO, name: str) -> Iterator[Archive]:
    """Damage that shows while a member is being read is reported too."""
    file = stream if stream.seekable() else io.BytesIO(stream.read())
    _check_directory(file, name)
    try:
        with zipfile.ZipFile(file) as archive:
            yield Archive(archive, name)
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        NotImplementedError,
        UnicodeDecodeError,
        OverflowError,
    ):
        raise FileError(f"{name}: the zip is damaged or cut short; fetch it again") from None


def _check_directory(file: BinaryIO, name: str) -> None:
    """Before zipfile reads it, which takes ten seconds for a million members."""
    file.seek(max(0, file.seek(0, io.SEEK_END) - _END_RECORD_REACH))
    tail = file.read()
    start = tail.rfind(MAGIC[1])
    if 0 <= start <= len(tail) - _END_RECORD.size:
        members, size = _END_RECORD.unpack_from(tail, start)
        if members > MOST_MEMBERS or size > _MOST_DIRECTORY_BYTES:
            raise LimitError(f"{name} holds over {MOST_MEMBERS:,} files; unzip it first")
