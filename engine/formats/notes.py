"""Gathers a pattern's notes from its file, and writes them back safely.

The notes are the name, the author, the comments and the trailer, which is any text after an RLE's
`!`. They are written so that no reader can take them for cells, whatever they contain.
"""

from collections.abc import Callable, Iterable

from lifescope.engine.pattern_data import Notes
from lifescope.engine.system.errors import LimitError

MAX_NOTES = 1 << 22
"""The most characters of name, author and comments that a pattern file may hold."""
# Reading goes by chunks, and so may count up to two chunks more than there are.
_MAX_WRITTEN = MAX_NOTES - (1 << 17)
_LINE_OVERHEAD = len("#C \n")
_FIELDS_OVERHEAD = len("!Name: \n!Author: \n#C\n")

_TOO_MUCH = "text past the limit of 4 MB"
_FIELD_OF_TAG = {"N": "name", "O": "author"}


class NotesBuilder:
    """A collector of the name, author and comments that are met in reading one pattern file.

    It calls `record_loss` with a description of anything that it drops, such as excess text.
    """

    def __init__(self, file_name: str, record_loss: Callable[[str], None]) -> None:
        self._file_name = file_name
        self._record_loss = record_loss
        self._fields: dict[str, str] = {}
        self._comments: list[str] = []
        self._trailer: list[str] = []
        self._size = 0

    def add(self, text: str, field: str = "") -> None:
        """Record `text` as a comment on a pattern, or as its "name" or "author" if `field` says so.

        A second name or author becomes a comment.
        """
        if field in self._fields:
            self._record_loss(f"the tag of a second {field}")
        if field and field not in self._fields:
            self._fields[field] = text.strip()
        else:
            self._comments.append(text.rstrip())
        self._size += len(text) + 2
        if self._size > MAX_NOTES:
            raise LimitError(f"{self._file_name} has over 4 MB of comments")

    def add_hash_line(self, line: str) -> None:
        """Record a line of a pattern file that starts with `#`.

        `#N` gives the pattern's name, `#O` its author, and any other such line is a comment.
        """
        tag = line[1:2].upper()
        stands_alone = not line[2:3].strip()
        if (tag in ("N", "O", "D") and stands_alone) or line.startswith(("#C", "#c ")):
            self.add(line[2:].removeprefix(" "), _FIELD_OF_TAG.get(tag, ""))
        else:
            self.add(line[1:].removeprefix(" "))

    def add_trailer(self, text: str) -> None:
        """Add to a pattern's notes the text that follows the closing `!` in its RLE file.

        The text is cut short so that every file format can still save it.
        """
        room = _MAX_WRITTEN - _FIELDS_OVERHEAD - len("".join(self._fields.values()))
        room -= sum(len(line) + _LINE_OVERHEAD for line in _lines_of(self._comments))
        if len(text) > MAX_NOTES:
            self._record_loss(_TOO_MUCH)
            text = text[:MAX_NOTES]
        for line in map(str.rstrip, text.lstrip(" \t").rstrip().splitlines()):
            if line or self._trailer:
                room -= _LINE_OVERHEAD
                if len(line) > room:
                    self._trailer += [line[:room]] if room > 0 else []
                    self._record_loss(_TOO_MUCH)
                    return
                self._trailer.append(line)
                room -= len(line)

    def finish(self) -> Notes:
        name = self._fields.get("name", "")
        author = self._fields.get("author", "")
        if any("\0" in text for text in (name, author, *self._comments, *self._trailer)):
            self._record_loss("NUL characters among its text")
        return Notes(name, author, tuple(self._comments), tuple(self._trailer))


def note_lines(notes: Notes, name: str, author: str, comment: str) -> bytes:
    """Return a pattern's name, author and comments as lines with prefixes such as "#N ".

    Every line gets a prefix, so a line break within a comment cannot start a line of cells.
    """
    text = _as_text(_prefixed(notes, notes.all_comments, name, author, comment))
    _check_size(text)
    return _encoded(text)


def notes_around_rle(notes: Notes) -> tuple[bytes, bytes]:
    """Return a pattern's name, author and comments as the text to write round its RLE.

    The first part goes above the header, and the second after the closing `!`.
    """
    before = _as_text(_prefixed(notes, notes.comments, "#N ", "#O ", "#C "))
    after = _as_text(_lines_of(notes.trailer))
    _check_size(before + after)
    return _encoded(before), _encoded(after)


def _prefixed(
    notes: Notes, comments: Iterable[str], name: str, author: str, comment: str
) -> list[str]:
    fields = (name, notes.name), (author, notes.author)
    lines = [prefix + " ".join(text.splitlines()) for prefix, text in fields if text]
    return lines + [comment + line for line in _lines_of(comments)]


def _lines_of(texts: Iterable[str]) -> list[str]:
    return [line for text in texts for line in text.splitlines() or [""]]


def _as_text(lines: list[str]) -> str:
    return "".join(line.rstrip().replace("\0", " ") + "\n" for line in lines)


def _check_size(text: str) -> None:
    if len(text) > _MAX_WRITTEN:
        raise LimitError("the comments are over 4 MB, too much to open again; remove some")


def _encoded(text: str) -> bytes:
    """Encode text as UTF-8, restoring any bytes that were not UTF-8 when they were read."""
    return text.encode("utf-8", "surrogateescape")
