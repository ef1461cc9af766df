"""Takes a pattern out of whatever it was pasted in, before its format is recognised.

People copy patterns from forums, mail, spreadsheets and code. These wrappings are undone:

    ```  or  [code]  or  <pre>      a block of code, among prose
    Try `bo$2bo$3o!` for a start    code within a line
    > x = 3, y = 3                  a quoted reply
    :glider: The smallest...        an entry of the Life Lexicon, with its picture
    #N Glider x = 3, y = 3 bo$...   an RLE whose line ends were lost
    Try this: x = 3, y = 3          words before a header
    .O. ..O OOO                     a picture whose line ends were lost
    [[0, 1, 0], [0, 0, 1]]          a list of lists
    #.#  or  -x-                    a picture in other symbols

Each step rewrites `source.head`. If it can, it leaves the pattern on the lines where it was, so
that error messages give the right line numbers.
"""

import re
from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

from lifescope.engine.formats import apgcode, number_grid, plaintext, rules_in_text
from lifescope.engine.formats.rle_header import EMBEDDED_HEADER, HEADER
from lifescope.engine.formats.source import TextSource
from lifescope.engine.rules.tables import rule_file

_MAX_LEADING_LINES = 200

_FENCE = re.compile(
    r"^[^\S\n]*(?P<fence>```|~~~)[`~]*[\w +-]*\n(?P<fenced>.*?)(?:(?P=fence)|\Z)"
    r"|(?:\[code\]|(?:<pre\b[^>]*>|<code\b[^>]*>)+)(?P<tagged>.*?)(?:\[/code\]|</code>|</pre>|\Z)"
    r"|`+(?P<inline>[^`]+)`+",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
_OPENS_CODE = re.compile(r"`|^~~~|\[code\]|<pre\b|<code\b", re.IGNORECASE)
_QUOTE = re.compile(r"\s*(?:> ?)+")
_ENTRY = re.compile(r":([^:(]+)")
_WHOLE_HEADER = re.compile(r"\bx\s*=\s*\d+\s*,\s*y\s*=\s*\d+", re.IGNORECASE)
_BEFORE_A_TAG = re.compile(r"\s+(?=#(?:[CNODPRcr]|CXRLE)\s)")
# Two-state or multi-state runs, with a row's end or the pattern's.
_RUNS = re.compile(r"[\dbo.A-X$]*?(?:\$|[boA-X]!)[\dbo.A-X$p-y\s]*(?:!.*)?")
_WHOLE_RUNS = re.compile(r"(?:(?<=[\w:,;]\s)|(?<=[,;]))[\dbo]++(?:\$[\dbo$]*+|(?<=o))!")
# The start of "[[", "array([[" or "cells = [[", and one row of it.
_NESTED_LIST = re.compile(r"\s*(?:\w+\s*=\s*)?(?:[\w.]+\()?\[\s*\[")
_INNER_LIST = re.compile(r"\[([^\[\]]*)\]")
_MARKED_FIELDS = re.compile(r" *[xXoO*#.]?(?:[\t,;][xXoO*#.]?)+ *")
_MARK_IN_FIELD = re.compile(r"[xXoO*#][\t,;]|[,;][xXoO*#]")
# A lexicon's picture may label some cells with letters.
_ENTRY_ROW = re.compile(r"\s*(?:[.O*]+|[A-Za-z]*(?:\.[.O*]|[O*]\.|\.[a-z]\.)[.*A-Za-z]*)\s*")
# Symbols for live cells and for dead ones, besides those of `.cells`.
_LIVE, _DEAD = "#@█■⬛●", "-_·□⬜○"
_OTHER_SYMBOLS = str.maketrans(dict.fromkeys(_LIVE, "O") | dict.fromkeys(_DEAD, "."))
_OTHER_ROW = re.compile(rf"[{re.escape(_LIVE + _DEAD)}.\s]+|[{re.escape(_DEAD)}Oo*Xx\s]+")


class Part(NamedTuple):
    """A stretch of pasted text that may be a pattern, such as a code block or a quotation."""

    start: int
    """The index of this excerpt's first line among the lines of the whole pasted text."""
    lines: list[str]


def unwrap(source: TextSource) -> None:
    """Remove the text that surrounds a pasted pattern, such as a forum post or code fences.

    The lines in `source.head` are rewritten. Removing such text usually loads the whole input into
    memory, but a bare pattern is still streamed.
    """
    for opens, parts_of in (
        (_QUOTE.match, _quotations),
        (_OPENS_CODE.search, _code_blocks),
        (_ENTRY.match, _lexicon_pictures),
    ):
        if _comes_first(opens, source.head):
            _keep_pattern_among(source, parts_of(source.read_all()))
            if parts_of is _lexicon_pictures:
                # The lexicon is of Life, and its prose names other rules only in passing.
                source.text_before, source.text_after = [], source.text_before
    _put_rule_last(source)
    _restore_line_ends(source)
    _cut_leading_words(source)
    _note_titles(source)
    _lay_out_rows(source)
    if _is_in_other_symbols(source.head):
        source.record_loss("symbols of its own for cells")
        source.head[:] = [
            line.translate(_OTHER_SYMBOLS) if _OTHER_ROW.fullmatch(line) else line
            for line in source.read_all()
        ]


def is_only_a_rule(text: str) -> bool:
    """Return whether pasted text is a rule's file with no pattern after it."""
    return rule_file.is_rule(text) and _pattern_after_rule(text.splitlines()) is None


def _comes_first(opens: Callable[[str], object], lines: list[str]) -> bool:
    """Return whether other content, such as a rule file, starts in `lines` before any pattern does.

    `opens(line)` recognises the first line of that content. Lines after a pattern has begun do not
    count, since the pattern's comments may hold anything.
    """
    for line in map(str.strip, lines[:_MAX_LEADING_LINES]):
        if line and not line.startswith(("#", "!")):
            if opens(line):
                return True
            if _shows_a_pattern(line) or line.startswith("@"):
                return False
    return False


def _shows_a_pattern(line: str) -> bool:
    """Return whether a line looks like part of a pattern: a header, cells, or an apgcode."""
    is_row = len(line) > 1 and (plaintext.ROW.fullmatch(line) or number_grid.is_row(line))
    is_header = HEADER.match(line) or line.upper().startswith(("[M2]", "#L "))
    return bool(is_row or is_header or _RUNS.fullmatch(line) or apgcode.is_code(line))


def _quotations(lines: list[str]) -> list[Part]:
    """Split a mail's lines into groups of equal quoting depth, and remove the `>` marks."""
    marks = [_QUOTE.match(line) for line in lines]
    bare = [line[mark.end() :] if mark else line for line, mark in zip(lines, marks, strict=True)]
    depths = [mark[0].count(">") if mark else 0 for mark in marks]
    runs = (list(run) for _, run in groupby(range(len(lines)), depths.__getitem__))
    return [Part(run[0], bare[run[0] : run[-1] + 1]) for run in runs]


def _code_blocks(lines: list[str]) -> list[Part]:
    """Return each piece of code in a forum post: between fences, code tags or backticks."""
    text = "\n".join(lines)
    parts = []
    line = place = 0
    for block in _FENCE.finditer(text):
        kind = block.lastgroup or 0
        line += text.count("\n", place, block.start(kind))
        place = block.start(kind)
        parts.append(Part(line, block[kind].split("\n")))
    return parts


def _lexicon_pictures(lines: list[str]) -> list[Part]:
    """Return the pictures in an entry of the Life Lexicon, each under the entry's name."""
    name = next(filter(None, (_ENTRY.match(line.strip()) for line in lines)))[1].strip()
    is_row = [bool(_ENTRY_ROW.fullmatch(line)) for line in lines]
    runs = (list(run) for row, run in groupby(range(len(lines)), is_row.__getitem__) if row)
    return [Part(run[0] - 1, [f"!Name: {name}", *lines[run[0] : run[-1] + 1]]) for run in runs]


def _keep_pattern_among(source: TextSource, parts: list[Part]) -> None:
    """Cut pasted text down to the first of the excerpts `parts` that holds a pattern.

    Any excerpts that define rules are kept after it. The prose round the pattern goes to
    `source.text_before` and `source.text_after`.
    """
    rules = [part for part in parts if rule_file.is_rule("\n".join(part.lines))]
    patterns = [part for part in parts if _has_a_pattern(part.lines) and part not in rules]
    if patterns:
        source.record_loss("text around its pattern")
        if len(patterns) > 1:
            source.notify(f"holds {len(patterns)} patterns; this is the first")
        start, lines = patterns[0]
        # Inline code shares its first and last lines with the prose.
        opening = source.head[start].partition(lines[0])[0] if lines[0] else ""
        source.text_before += [*source.head[: max(0, start)], opening][-_MAX_LEADING_LINES:]
        if len(patterns) == 1:
            source.text_after += source.head[start + len(lines) - 1 :]
        source.head[:] = [""] * start + lines + [line for rule in rules for line in rule.lines]


def _has_a_pattern(lines: list[str]) -> bool:
    texts = [line.strip() for line in lines[:_MAX_LEADING_LINES] if line.strip()]
    if len(texts) == 1 and not re.search("[$!_]", texts[0]):
        return False  # It is only a rule, a number or a header, mentioned in passing.
    is_drawn = _is_in_other_symbols([text for text in texts if not _OPENS_CODE.match(text)])
    return is_drawn or any(_shows_a_pattern(text) or _WHOLE_HEADER.search(text) for text in texts)


def _put_rule_last(source: TextSource) -> None:
    """Move a rule table that a forum post gives above its pattern to below the pattern.

    That is where lifescope's RLE reader looks for a rule's definition.
    """
    if not rule_file.is_rule("\n".join(source.head)):
        return
    lines = source.read_all()
    if (start := _pattern_after_rule(lines)) is not None:
        source.head[:] = lines[start:] + lines[:start]


def _pattern_after_rule(lines: list[str]) -> int | None:
    """Return the line index at which an RLE starts, in a file that first defines a rule, or None.

    An RLE above the rule's transitions is ignored, since it is only an example in the description
    of the rule.
    """
    has_begun = False
    for index, line in enumerate(lines):
        has_begun = has_begun or rule_file.has_transitions(line)
        if has_begun and _WHOLE_HEADER.match(line.strip()):
            while re.match(r"\s*#(?:[CNO]|CXRLE)\s", lines[index - 1]):
                index -= 1
            return index
    return None


def _restore_line_ends(source: TextSource) -> None:
    """Split up an RLE's `#` comments and header if they were pasted as a single line."""
    lines = source.head
    content = [line for line in lines if line.strip() and not line.lstrip().startswith("#")]
    if content and (any(map(HEADER.match, content)) or not _RUNS.match("".join(content))):
        return
    for index, line in enumerate(lines):
        header = line.lstrip().startswith("#") and _WHOLE_HEADER.search(line)
        # A comment may also just quote a whole pattern.
        if header and not (content and "!" in line[header.end() :]):
            source.record_loss("comments on its header's line")
            comments = _BEFORE_A_TAG.split(line[: header.start()].strip())
            lines[index : index + 1] = [*filter("#".__ne__, comments), line[header.start() :]]
            return


def _cut_leading_words(source: TextSource) -> None:
    """Remove prose that shares a line with the start of an RLE, as in "Try this: x = 3, ..."."""
    has_comments = False
    for index, line in enumerate(map(str.strip, source.head[:_MAX_LEADING_LINES])):
        if line.startswith("#"):
            has_comments = True
            continue
        # After a comment, words are cut only from a line that names a rule, as a ship's row does.
        is_other = has_comments and line and not rules_in_text.rules_mentioned_in([line])
        if is_other or line.startswith(("!", "@")) or (line and _shows_a_pattern(line)):
            return
        if start := EMBEDDED_HEADER.search(line) or _WHOLE_RUNS.search(line):
            source.record_loss("text before its pattern")
            source.text_before.append(line[: start.start()])
            source.head[index] = line[start.start() :]
            return


def _note_titles(source: TextSource) -> None:
    """Collect in `source.text_before` the lines that precede a pattern, which may name a rule.

    A `#` comment is collected only if it is nothing but a rule, and a `!` comment never is. The
    `.cells` format keeps comments on `!` lines, and a Life world saved in it must reopen as Life
    even if its comments mention another rule.
    """
    for index, line in enumerate(map(str.strip, source.head[:_MAX_LEADING_LINES])):
        if line.startswith("#"):
            comment = re.sub(r"^#[CDcd]?\s", "", line)
            source.text_before += filter(rules_in_text.rule_stated_in, [comment])
        elif line.startswith(("!", "@")) or (line and _shows_a_pattern(line)):
            return
        else:
            source.text_before.append(line)
            if rules_in_text.rule_stated_in(line.rstrip(",;")):
                # The line is blanked, since `recognise` would refuse a bare rule as a title.
                source.head[index] = ""


def _lay_out_rows(source: TextSource) -> None:
    """Rewrite a pattern's text as one row of cells per line, if it came in another layout.

    The other layouts are a Python list of lists, rows of dots and Os all on one line, and a
    spreadsheet with marks in some cells.
    """
    lines = [line for line in source.head if line.strip()]
    words = lines[0].split() if len(lines) == 1 else []
    if _NESTED_LIST.match(" ".join(line[:100] for line in lines[:2])):
        rows = [" ".join(row.split()) for row in _INNER_LIST.findall(" ".join(source.read_all()))]
    elif len(words) > 1 and len(words[0]) > 1 and plaintext.ROW.fullmatch(lines[0]):
        rows = words if len(set(map(len, words))) == 1 else lines
    elif all(map(_MARKED_FIELDS.fullmatch, lines)) and any(map(_MARK_IN_FIELD.search, lines)):
        fields = (re.split("[\t,;]", line) for line in source.read_all())
        rows = ["".join(one.strip() or "." for one in row) for row in fields]
    else:
        return
    source.record_loss("rows in a layout of its own")
    source.head[:] = rows or source.head


def _is_in_other_symbols(lines: list[str]) -> bool:
    """Return whether the lines are a picture in symbols that `.cells` lacks, such as # and -.

    The picture may have a title, and comments that start with `!`.
    """
    rows = [line for line in lines if line.strip() and not line.lstrip().startswith("!")]
    if rows and not _OTHER_ROW.fullmatch(rows[0]) and not _shows_a_pattern(rows[0].strip()):
        del rows[0]
    symbols = set("".join(rows)) if all(map(_OTHER_ROW.fullmatch, rows)) else set()
    live = symbols & set(_LIVE + "Oo*Xx")
    return len(live) == 1 and bool(symbols & set(_LIVE + _DEAD)) and "".join(rows).strip() != "#"
