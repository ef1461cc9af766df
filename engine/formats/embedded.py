"""A rule's definition inside a pattern file, so that the file opens wherever it goes.

In RLE it follows the `!`, from a line `@RULE Name`, where Golly 5 looks for it too. A macrocell has
no such place, so there each of its lines is a comment that starts with `#|`.
"""

from typing import NamedTuple

from lifescope.engine.rules.tables import rule_file

MACROCELL_PREFIX = "#|"


class Embedded(NamedTuple):
    text: str
    line: int
    """Where it starts."""


def split(tail: str, line: int, rule_text: str | None) -> tuple[str, Embedded | None]:
    """What follows an RLE's cells, from that line, without the definition of the rule it names."""
    name = (rule_text or "").partition(":")[0].strip().lower().replace("/", "_")
    headings = list(rule_file.FIRST_LINE.finditer(tail))
    for heading, following in zip(headings, [*headings[1:], None], strict=False):
        start, end = heading.start(), following.start() if following else len(tail)
        # One that only gives a rule colours is left as the text that it is.
        if heading[1].lower() == name and rule_file.has_transitions(tail[start:end]):
            embedded = Embedded(tail[start:end], line + tail.count("\n", 0, start))
            return tail[:start] + tail[end:], embedded
    return tail, None


def joined(trailer: bytes, definition: str) -> bytes:
    """Golly takes the first `@RULE`, so the definition goes before any that the trailer has."""
    if not definition:
        return trailer
    text = trailer.decode(errors="surrogateescape")
    other = rule_file.FIRST_LINE.search(text)
    place = other.start() if other else len(text)
    return f"{text[:place]}{definition}{text[place:]}".encode(errors="surrogateescape")


def as_comments(definition: str) -> bytes:
    lines = definition.removesuffix("\n").split("\n") if definition else []
    text = "".join(f"{MACROCELL_PREFIX} {line}".rstrip() + "\n" for line in lines)
    return text.encode(errors="surrogateescape")
