"""The text of a pattern as the readers see it, and what they all do with it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import NoReturn, TextIO

from lifescope.engine.formats import rules_in_text
from lifescope.engine.formats.notes import MAX_NOTES, NotesBuilder
from lifescope.engine.formats.origin import OVERRIDE_LOSS, content_loss
from lifescope.engine.formats.rules_in_text import EmbeddedRule
from lifescope.engine.grid.blocks import MAX_EXTENT
from lifescope.engine.grid.topology import Topology
from lifescope.engine.rules import LIFE, Rule, RuleRequest
from lifescope.engine.rules.extended import History, Super
from lifescope.engine.rules.tables import TableRule, rule_folders
from lifescope.engine.rules.tables.rule_folders import RuleFolder
from lifescope.engine.system import notices
from lifescope.engine.system.errors import FileError, LimitError, RuleError, printable, quoted
from lifescope.engine.system.memory import Budget
from lifescope.engine.system.numbers import MAX_DIGITS, TOO_LARGE

MAX_COORDINATE = MAX_EXTENT // 2
MAX_LINE = 1 << 22
USE_MACROCELL = "save as .mc, which shares repeated cells"
STATE_PREFIXES = "pqrstuvwxy"
"""In RLE, the first letters of the states above 24."""

_CHUNK = 1 << 16
_MOST_UNWRAPPED = 16 << 20
_LINES_TO_RECOGNISE = 12
# The start of a line that is neither blank nor a comment. #L and #P lines carry cells or places.
_CONTENT_LINE = re.compile(r"^[^\S\n]*(?:[^#!\s]|#L |#P )", re.MULTILINE)


@dataclass(frozen=True)
class ReadContext:
    name: str
    """For messages."""
    budget: Budget
    default_rule: Rule = LIFE
    """For a pattern that names none."""
    forced_rule: RuleRequest | None = None
    """Replaces the pattern's own, which then need not be one that we can run."""
    nearby: tuple[RuleFolder, ...] = ()
    """Where a rule's file is sought first."""
    member: str | None = None
    """The pattern to take, if this is a zip."""


class TextSource:
    """`head` holds the leading comments and the first lines of cells; the rest is streamed."""

    def __init__(self, stream: TextIO, context: ReadContext) -> None:
        self.context = context
        self.notes = NotesBuilder(context.name, self.drop)
        self.loss = ""
        """As `Origin.loss`: the first thing met that the pattern does not keep."""
        self.embedded: EmbeddedRule | None = None
        """The definition of its rule. A reader that finds one sets this before it asks `rule`."""
        self.text_before: list[str] = []
        """The prose above the pattern. A rule that it names counts if the pattern names none."""
        self.text_after: list[str] = []
        """The prose below a pattern that was taken out of a post."""
        self.lacks_rule = False
        """Whether the pattern itself named no rule."""
        self._stream = stream
        self._has_cut_a_line = False
        self.head = self._read_head()

    def chunks(self, start: int = 0, cuts_lines: bool = False) -> Iterator[tuple[int, str]]:
        """From `head[start]` to the end, in whole lines, each after its first line's number."""
        number = start + 1
        text = "".join(line + "\n" for line in self.head[start:])
        while True:
            if self._has_cut_a_line and not cuts_lines:
                self.refuse(number + text.count("\n") - 1, "a line has over 4 million characters")
            yield number, text
            number += text.count("\n")
            if not (text := self._read()):
                return

    def whole(self) -> list[str]:
        """Reads all the rest into `head`."""
        chunks = []
        while chunk := self._read():
            chunks.append(chunk)
            if len(chunks) > _MOST_UNWRAPPED // _CHUNK or self._has_cut_a_line:
                raise LimitError(
                    f"{self.context.name} is too long to be taken out of the text around it",
                    "save the pattern alone, as RLE",
                )
        if chunks:
            self.head += "".join(chunks).removesuffix("\n").split("\n")
        return self.head

    def lines(self, start: int = 0) -> Iterator[tuple[int, str]]:
        """Numbered and stripped."""
        for first, text in self.chunks(start):
            yield from enumerate(map(str.strip, text.removesuffix("\n").split("\n")), first)

    def rule(self, text: str | None = None, line: int = 1) -> tuple[Rule, Topology]:
        """The rule and the grid that `text` spells, or those of a pattern that names none."""
        self.lacks_rule = text is None
        asked = self.context.forced_rule
        if asked is None:
            return self._own_rule(text, line)
        own = None
        with suppress(RuleError, LimitError), notices.suppressed():
            own = self._own_rule(text, line)[0]
        forced = asked.resolve(self.context.nearby, held=[own] if own else [])
        if forced != own:
            self.loss = self.loss or OVERRIDE_LOSS
        with self._blaming(line):
            named = RuleRequest.parse(text or "")
        # Their marks are read as they are, and turned into live and dead cells afterwards.
        if isinstance(own, History | Super) and own.states > forced.states:
            forced = own
        return forced, replace(named.grid or Topology(), offset_rows=named.offset_rows)

    def _own_rule(self, text: str | None, line: int) -> tuple[Rule, Topology]:
        text = self._mentioned_rule() if text is None else text
        if text is None:
            return self.context.default_rule, Topology()
        table = None
        if self.embedded:
            table = TableRule.of(self.embedded.text, self.context.name, self.embedded.line)
            if other := rule_folders.other_version(table, self.context.nearby):
                self.tell(f"uses its own {table.name}, which differs from {other}")
        with self._blaming(line):
            # A paste may name the table of the world that it goes into, which is in no folder.
            request = RuleRequest.parse(text).preferring(self.context.default_rule)
            request = replace(request, rule=table or request.rule)
            return request.with_grid(self.context.nearby)

    def _mentioned_rule(self) -> str | None:
        mentioned = rules_in_text.rules_mentioned_in(self.text_before)
        if len(mentioned) > 1:
            raise RuleError(
                f"{self.context.name} has no rule of its own, and the text before it names both "
                f"{quoted(mentioned[0])} and {quoted(mentioned[1])}",
                "give the rule, or the pattern with just one of them",
            )
        return mentioned[0] if mentioned else None

    @contextmanager
    def _blaming(self, line: int) -> Iterator[None]:
        try:
            yield
        except RuleError as error:
            raise RuleError(
                f"{self.context.name}, line {line}: {error.cause}", error.way_out
            ) from None

    def drop(self, what: str) -> None:
        """A reader calls this for whatever it passes over that its writer would not put back."""
        self.loss = self.loss or content_loss(what)

    def tell(self, notice: str) -> None:
        """Of a guess that the user should know about, worded to follow the name."""
        notices.tell(printable(f"{self.context.name} {notice}"))

    def integer(self, text: str, line: int) -> int:
        with suppress(ValueError):
            if abs(value := int(text)) < TOO_LARGE:
                return value
        self.refuse(
            line, f"{quoted(text)} should be a whole number, of at most {MAX_DIGITS} digits"
        )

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

    def _read_head(self) -> list[str]:
        chunks = []
        content_lines = 0
        while content_lines < _LINES_TO_RECOGNISE and (chunk := self._read()):
            chunks.append(chunk)
            content_lines += len(list(islice(_CONTENT_LINE.finditer(chunk), _LINES_TO_RECOGNISE)))
            if self._has_cut_a_line:
                break
            if len(chunks) > MAX_NOTES // _CHUNK:
                raise LimitError(f"{self.context.name} has over 4 MB of comments or blank lines")
        return "".join(chunks).removesuffix("\n").split("\n")

    def _read(self) -> str:
        """A chunk, and the rest of its last line."""
        text = self._stream.read(_CHUNK)
        rest = self._stream.readline(MAX_LINE)
        if len(rest) == MAX_LINE and not rest.endswith("\n"):
            # RLE can do with any cut but one after a state's first letter.
            if rest[-1] in STATE_PREFIXES:
                rest += self._stream.read(1)
            self._has_cut_a_line = True
        return text + rest
