"""A pattern's name, author and comments: gathered from a file, and written so as to stay text."""

from lifescope.engine.errors import LimitError
from lifescope.engine.pattern import Notes

MAX_NOTES = 1 << 22
"""Characters."""
# Reading goes by chunks, and so may count up to two chunks more than there are.
_MAX_WRITTEN = MAX_NOTES - (1 << 17)

_FIELD_OF_TAG = {"N": "name", "O": "author"}


class NoteTaker:
    def __init__(self, file_name: str) -> None:
        self._file_name = file_name
        self._fields: dict[str, str] = {}
        self._comments: list[str] = []
        self._size = 0

    def add(self, text: str, field: str = "") -> None:
        """The first "name" and the first "author" are those fields. All else is comment."""
        if field and field not in self._fields:
            self._fields[field] = text.strip()
        else:
            self._comments.append(text.rstrip())
        self._size += len(text) + 2
        if self._size > MAX_NOTES:
            raise LimitError(f"{self._file_name} has over 4 MB of comments")

    def add_hash_line(self, line: str) -> None:
        """`#N` gives the name, `#O` the author, and `#C`, `#D` or a bare `#` a comment."""
        tag = line[1:2].upper()
        stands_alone = not line[2:3].strip()
        if (tag in ("N", "O", "D") and stands_alone) or line.startswith(("#C", "#c ")):
            self.add(line[2:].removeprefix(" "), _FIELD_OF_TAG.get(tag, ""))
        else:
            self.add(line[1:].removeprefix(" "))

    def finish(self) -> Notes:
        name = self._fields.get("name", "")
        author = self._fields.get("author", "")
        return Notes(name, author, tuple(self._comments))


def note_lines(notes: Notes, name: str, author: str, comment: str) -> bytes:
    """The notes behind these prefixes, with no way for their text to start a line of its own."""
    fields = (name, notes.name), (author, notes.author)
    lines = [prefix + " ".join(text.splitlines()) for prefix, text in fields if text]
    lines += [comment + line for text in notes.comments for line in text.splitlines() or [""]]
    text = "".join(line.rstrip().replace("\0", " ") + "\n" for line in lines)
    if len(text) > _MAX_WRITTEN:
        raise LimitError("the comments are over 4 MB, too much to open again; remove some")
    return text.encode("utf-8", "surrogateescape")
