"""The text of a pattern as the readers see it, and what they all do with it."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NoReturn, TextIO

from lifescope.engine.cells.blocks import MAX_EXTENT
from lifescope.engine.errors import FileError, RuleError, quoted
from lifescope.engine.memory import Budget
from lifescope.engine.pattern import LIFE, Notes
from lifescope.engine.topology import Topology, split_rule

MAX_COORDINATE = MAX_EXTENT // 2
USE_MACROCELL = "save as .mc, which shares repeated cells"

_CHUNK = 1 << 16
_CONTENT_LINE = re.compile(r"^[^\S\n]*(?:[^#!\s]|#L |#P )", re.MULTILINE)
_LINES_TO_RECOGNISE = 12


@dataclass(frozen=True)
class Context:
    name: str
    """For messages."""
    budget: Budget
    count_states: Callable[[str], int]
    """How many states the cells may have, given the file's rule. May raise `RuleError`."""
    default_rule: str = LIFE


class Source:
    """`head` holds the leading comments and the first lines of cells; the rest is streamed."""

    def __init__(self, stream: TextIO, context: Context) -> None:
        self._stream, self.context = stream, context
        parts, content = [], 0
        while content < _LINES_TO_RECOGNISE and (chunk := self._read()):
            parts.append(chunk)
            content += len(_CONTENT_LINE.findall(chunk))
        self.head = "".join(parts).removesuffix("\n").split("\n")

    def titles(self, start: int) -> list[tuple[str, str]]:
        """The lines above the pattern, as notes."""
        return [("", line.strip()) for line in self.head[:start] if line.strip()]

    def chunks(self, start: int = 0) -> Iterator[tuple[int, str]]:
        """From `head[start]` to the end, in whole lines, each after its first line's number."""
        number, text = start + 1, "".join(line + "\n" for line in self.head[start:])
        while True:
            yield number, text
            number += text.count("\n")
            if not (text := self._read()):
                return

    def lines(self, start: int = 0) -> Iterator[tuple[int, str]]:
        """Numbered and stripped."""
        for first, text in self.chunks(start):
            yield from enumerate(map(str.strip, text.removesuffix("\n").split("\n")), first)

    def rule(self, text: str, line: int) -> tuple[int, Topology]:
        """The states that the cells may have, and the rule's grid."""
        try:
            own, topology = split_rule(text)
            return self.context.count_states(own), topology or Topology()
        except RuleError as error:
            raise RuleError(f"{self.context.name}, line {line}: {error}") from None

    def integer(self, text: str, line: int) -> int:
        try:
            return int(text)
        except ValueError:
            self.refuse(line, f"{quoted(text)} should be a whole number, of at most 4300 digits")

    def generation(self, text: str, line: int) -> int:
        if (value := self.integer(text.replace(",", ""), line)) < 0:
            self.refuse(line, "the generation is negative")
        return value

    def coordinate(self, text: str, line: int) -> int:
        if abs(value := self.integer(text, line)) > MAX_COORDINATE:
            self.refuse(line, f"{quoted(text)} lies beyond 2^59, the limit of this format")
        return value

    def refuse(self, line: int, cause: str) -> NoReturn:
        raise FileError(f"{self.context.name}, line {line}: {cause}")

    def _read(self) -> str:
        return self._stream.read(_CHUNK) + self._stream.readline()


def tagged_note(line: str) -> tuple[str, str]:
    """Of a `#` line: `#N` gives the name and `#O` the author."""
    tag = line[1:2].upper()
    spaced = not line[2:3].strip()
    if (tag in ("N", "O", "D") and spaced) or line.startswith(("#C", "#c ")):
        return {"N": "name", "O": "author"}.get(tag, ""), line[2:].removeprefix(" ")
    return "", line[1:].removeprefix(" ")


def notes_from(tagged: Iterable[tuple[str, str]]) -> Notes:
    """From lines tagged "name", "author" or anything else. The first name and author count."""
    fields: dict[str, str] = {}
    comments = []
    for tag, text in tagged:
        if tag in ("name", "author") and tag not in fields:
            fields[tag] = text.strip()
        else:
            comments.append(text.rstrip())
    return Notes(fields.get("name", ""), fields.get("author", ""), tuple(comments))


def note_lines(notes: Notes, name: str, author: str, comment: str) -> bytes:
    """The notes behind these prefixes, with no way for their text to start a line of its own."""
    lines = [
        prefix + " ".join(text.splitlines())
        for prefix, text in ((name, notes.name), (author, notes.author))
        if text
    ]
    lines += [comment + line for text in notes.comments for line in text.splitlines() or [""]]
    text = "".join(line.rstrip().replace("\0", " ") + "\n" for line in lines)
    return text.encode("utf-8", "surrogateescape")
