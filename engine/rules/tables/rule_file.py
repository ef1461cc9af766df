"""Splits a `.rule` file into sections. Each runs from a heading such as `@TABLE` to the next."""

import re
from typing import NamedTuple, NoReturn

from lifescope.engine.system.errors import LimitError, RuleError

MAX_CHARACTERS = 8_000_000
MAX_LINES = 200_000

FIRST_LINE = re.compile(r"^[^\S\n]*@RULE\b[^\S\n]*(\S*).*", re.MULTILINE | re.IGNORECASE)
"""Matches the `@RULE` line. Its group is the rule's name."""

_HEADING = re.compile(r"@(\w*)")
_TRANSITIONS = re.compile(r"^[^\S\n]*@(TABLE|TREE)\b", re.MULTILINE | re.IGNORECASE)
# Matches the start of a `.table` or `.tree` file, which has no headings.
_BARE = re.compile(
    r"(?:[^\S\n]*+(?:#.*)?\n)*+\s*(?:(n_states|neighbou?rhood)\s*[:=]|num_states\s*=)",
    re.IGNORECASE,
)


class Section(NamedTuple):
    """The lines under one heading of a `.rule` file."""

    location: str
    """The name of the rule file that this section is in, for error messages."""
    heading: int
    """The line number, in its `.rule` file, of the section's heading, such as `@TABLE`."""
    lines: tuple[tuple[int, str], ...]
    """The lines of a `.rule` file's section, each as its line number and its stripped text."""

    def refuse(self, line: int, cause: str) -> NoReturn:
        """Raise a `RuleError` that gives a `.rule` file's name, the faulty line and the `cause`."""
        raise RuleError(f"{self.location}, line {line}: {cause}")

    def text(self, name: str) -> str:
        """Return this section of a `.rule` file as text, headed by `@` and `name`."""
        return "\n".join([f"@{name}", *(line for _, line in self.lines)]).rstrip() + "\n"


def is_rule(text: str) -> bool:
    """Return whether text is a rule file by itself, as opposed to a pattern or a rule's name."""
    return text.lstrip("\ufeff \t\r\n").upper().startswith(("@RULE", "@TABLE", "@TREE")) or bool(
        _BARE.match(text)
    )


def is_too_long(text: str) -> bool:
    return len(text) > MAX_CHARACTERS or text.count("\n") > MAX_LINES


def has_transitions(text: str) -> bool:
    """Return whether text has a `@TABLE` or `@TREE` heading."""
    return bool(_TRANSITIONS.search(text))


def sections(text: str, location: str = "the rule", first_line: int = 1) -> dict[str, Section]:
    """Return a Golly `.rule` file's sections by their names in capitals, in the file's order.

    "RULE" holds the prose at the top. If two sections have the same name, the first is used.
    """
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if is_too_long(text):
        raise LimitError(f"{location} is too long: a rule has at most 8 MB and {MAX_LINES:,} lines")
    bare = _BARE.match(text)
    opening = "RULE" if not bare else "TABLE" if bare[1] else "TREE"
    lines: list[tuple[int, str]] = []
    found = {opening: (first_line, lines)}
    for number, line in enumerate(map(str.strip, text.split("\n")), first_line):
        if heading := line.startswith("@") and _HEADING.match(line):
            name = heading[1].upper()
            lines = found[name][1] if name == opening == "RULE" and len(found) == 1 else []
            found.setdefault(name, (number, lines))
        else:
            lines.append((number, line))
    return {name: Section(location, start, tuple(own)) for name, (start, own) in found.items()}


def join_sections(name: str, parts: dict[str, Section]) -> str:
    """Return the text of a rule file, without the stray spaces that Golly cannot read."""
    prose = parts.get("RULE", Section("", 0, ())).text(f"RULE {name}")
    return "\n".join([prose, *(part.text(key) for key, part in parts.items() if key != "RULE")])
