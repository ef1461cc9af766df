"""`TextSource`, which gives a reader the text of a pattern, and the services that all readers need.

A file may be very large, so its text is streamed. Only the start, which is called the head, is
held in memory, where `unwrap.py` may rewrite it and `recognise.py` examines it.

    #N Glider           ┐ head: the leading comments, and at least a dozen lines of cells
    x = 3, y = 3        │ (all of a small file)
    bo$2bo$...          ┘
    ...                 the rest, which `lines` or `chunks` reads once, after the head

An index into the head counts from 0. A line number, which is for messages, counts from 1.
"""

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
"""The farthest from the origin that a text format may list a cell."""
MAX_LINE = 1 << 22
"""The most characters allowed in one line of a pattern file, in every format but RLE."""
USE_MACROCELL = "save as .mc, which stores repeated parts only once"
"""The advice given when a pattern is too large to be written out cell by cell."""
STATE_PREFIXES = "pqrstuvwxy"
"""The letters that start a two-letter state in RLE, for the states above 24."""

_CHUNK = 1 << 16
_MAX_UNWRAPPED = 16 << 20
_LINES_TO_RECOGNISE = 12
# The start of a line that is neither blank nor a comment. #L and #P lines hold cells or positions.
_CONTENT_LINE = re.compile(r"^[^\S\n]*(?:[^#!\s]|#L |#P )", re.MULTILINE)


@dataclass(frozen=True)
class ReadContext:
    """The settings for reading one pattern, such as its file's name and which rule to use."""

    name: str
    """The name of the file or text in messages, such as "gun.rle" or "the clipboard"."""
    budget: Budget
    default_rule: Rule = LIFE
    """The rule for a pattern that names none."""
    forced_rule: RuleRequest | None = None
    """The rule that the user chose. It replaces the pattern's rule, even an unrecognised one."""
    nearby: tuple[RuleFolder, ...] = ()
    """The folders that are searched first for a rule's file, such as the pattern's own."""
    member: str | None = None
    """The name of the pattern to read, if the file is a zip."""


class TextSource:
    """The text of one pattern as it is read, with its comments and what saving it would lose.

    A format's reader takes the text from `lines` or `chunks`, gets its rule from `rule`, and
    reports problems with `refuse`, `record_loss` and `notify`.
    """

    def __init__(self, stream: TextIO, context: ReadContext) -> None:
        self.context = context
        self.notes = NotesBuilder(context.name, self.record_loss)
        self.loss = ""
        """A warning that a pattern file has content which saving over it would drop, or "".

        An example is "has a second rule, which saving would drop". Only the first such warning is
        kept, and it becomes `Origin.loss`.
        """
        self.embedded_rule: EmbeddedRule | None = None
        """The rule table that a pattern's file defines, if any.

        The reader for the file's format must set this before it calls `TextSource.rule`.
        """
        self.text_before: list[str] = []
        """The lines of prose above the pattern in a file.

        If the pattern names no rule, a rule named in this prose is used.
        """
        self.text_after: list[str] = []
        """The prose that followed the pattern, if it was cut out of a forum post or the like."""
        self.lacks_rule = False
        """Whether the pattern's text has no rule in the place where its format gives one."""
        self._stream = stream
        self._has_cut_a_line = False
        self.head = self._read_head()
        """The first lines of the pattern's text, without line ends. The rest is still unread."""

    def chunks(self, start: int = 0, cuts_lines: bool = False) -> Iterator[tuple[int, str]]:
        """Yield a pattern's text in chunks, each as (its first line's number, its text).

        The first `start` lines are skipped. A chunk is whole lines. A line longer than `MAX_LINE`
        is refused, unless `cuts_lines` allows it to be split between chunks.
        """
        number = start + 1
        text = "".join(line + "\n" for line in self.head[start:])
        while True:
            if self._has_cut_a_line and not cuts_lines:
                self.refuse(number + text.count("\n") - 1, "a line has over 4 million characters")
            yield number, text
            number += text.count("\n")
            if not (text := self._read()):
                return

    def read_all(self) -> list[str]:
        """Read the rest of the pattern's text into the list of lines `self.head`, and return it.

        Raise `LimitError` if the text is very long.
        """
        chunks = []
        while chunk := self._read():
            chunks.append(chunk)
            if len(chunks) > _MAX_UNWRAPPED // _CHUNK or self._has_cut_a_line:
                raise LimitError(
                    f"{self.context.name} is too long to be taken out of the text around it",
                    "save the pattern alone, as RLE",
                )
        if chunks:
            self.head += "".join(chunks).removesuffix("\n").split("\n")
        return self.head

    def lines(self, start: int = 0) -> Iterator[tuple[int, str]]:
        """Yield (line number, stripped text) for each line of a pattern, skipping `start` lines."""
        for first, text in self.chunks(start):
            yield from enumerate(map(str.strip, text.removesuffix("\n").split("\n")), first)

    def rule(self, text: str | None = None, line: int = 1) -> tuple[Rule, Topology]:
        """Return the rule and grid to read the cells in, given the file's own spelling of them.

        `text` is that spelling, from line `line`, or None if the file names no rule. The rule then
        comes from the prose above the pattern, or is the default. A rule that the user forces
        replaces any of these, but the file's grid is kept.
        """
        self.lacks_rule = text is None
        asked = self.context.forced_rule
        if asked is None:
            return self._own_rule(text, line)
        own = None
        with suppress(RuleError, LimitError), notices.suppressed():
            own = self._own_rule(text, line)[0]
        forced = asked.resolve(self.context.nearby, held=[own] if own else [])
        # A rule may have a different form on each grid, so both are compared on the plane.
        if own is None or forced.on_grid(Topology()) != own.on_grid(Topology()):
            self.loss = self.loss or OVERRIDE_LOSS
        with self._errors_at_line(line):
            named = RuleRequest.parse(text or "")
        # The extra states of History and Super rules are read as they are. They are turned into
        # live and dead cells later, when the forced rule is applied.
        if isinstance(own, History | Super) and own.states > forced.states:
            forced = own
        return forced, replace(named.grid or Topology(), offset_rows=named.offset_rows)

    def _own_rule(self, text: str | None, line: int) -> tuple[Rule, Topology]:
        """Return the rule and grid that a pattern would have if the user did not override them."""
        text = self._mentioned_rule() if text is None else text
        if text is None:
            return self.context.default_rule, Topology()
        table = None
        if self.embedded_rule:
            table = TableRule.of(
                self.embedded_rule.text, self.context.name, self.embedded_rule.line
            )
            if other := rule_folders.other_version(table, self.context.nearby):
                self.notify(f"uses its own {table.name}, which differs from {other}")
        with self._errors_at_line(line):
            # A paste may name the table of the world that it goes into, which is in no folder.
            request = RuleRequest.parse(text).preferring(self.context.default_rule)
            request = replace(request, rule=table or request.rule)
            return request.with_grid(self.context.nearby)

    def _mentioned_rule(self) -> str | None:
        """Return the rule that the prose above the pattern names, or None.

        Raise `RuleError` if it names more than one.
        """
        mentioned = rules_in_text.rules_mentioned_in(self.text_before)
        if len(mentioned) > 1:
            raise RuleError(
                f"{self.context.name} has no rule of its own, and the text before it names both "
                f"{quoted(mentioned[0])} and {quoted(mentioned[1])}",
                "give the rule yourself, or remove one of the two from the text",
            )
        return mentioned[0] if mentioned else None

    @contextmanager
    def _errors_at_line(self, line: int) -> Iterator[None]:
        """Prefix any `RuleError` in the `with` block with the pattern file's name and `line`."""
        try:
            yield
        except RuleError as error:
            raise RuleError(
                f"{self.context.name}, line {line}: {error.cause}", error.way_out
            ) from None

    def record_loss(self, what: str) -> None:
        """Note that the file has something which the reader skips and a save would not put back.

        `what` is a noun phrase, such as "a second rule". The window then asks before it overwrites
        the file. Only the first loss is kept.
        """
        self.loss = self.loss or content_loss(what)

    def notify(self, notice: str) -> None:
        """Tell the user how a file was interpreted, such as which rule was assumed.

        The message is the file's name followed by `notice`.
        """
        notices.tell(printable(f"{self.context.name} {notice}"))

    def integer(self, text: str, line: int) -> int:
        """Parse a whole number that was found on the given line, or refuse the file."""
        with suppress(ValueError):
            if abs(value := int(text)) < TOO_LARGE:
                return value
        self.refuse(
            line, f"{quoted(text)} should be a whole number, of at most {MAX_DIGITS} digits"
        )

    def generation(self, text: str, line: int) -> int:
        """Parse a generation number, which may contain commas, or raise `FileError`."""
        if (value := self.integer(text.replace(",", ""), line)) < 0:
            self.refuse(line, "the generation is negative")
        return value

    def coordinate(self, text: str, line: int) -> int:
        """Parse a cell's x or y, or refuse the file if it is beyond `MAX_COORDINATE`."""
        if abs(value := self.integer(text, line)) > MAX_COORDINATE:
            self.refuse(line, f"{quoted(text)} lies beyond 2^59, the limit of this format")
        return value

    def refuse(self, line: int, cause: str) -> NoReturn:
        """Raise a `FileError` that names the file, the line and the cause."""
        raise FileError(f"{self.context.name}, line {line}: {cause}")

    def _read_head(self) -> list[str]:
        """Read and return a pattern file's first lines, enough of them to recognise its format."""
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
        """Read the next chunk of the pattern's text, up to a line's end, or "" if none is left."""
        text = self._stream.read(_CHUNK)
        rest = self._stream.readline(MAX_LINE)
        if len(rest) == MAX_LINE and not rest.endswith("\n"):
            # RLE may be cut anywhere but between the two letters of a state.
            if rest[-1] in STATE_PREFIXES:
                rest += self._stream.read(1)
            self._has_cut_a_line = True
        return text + rest
