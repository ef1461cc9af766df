"""Reads all that comes before an RLE's cells: comments, `#CXRLE`, and the header `x = 3, y = 3`.

People type headers in many ways, and a rule may hold commas (`:T10,8`) and spaces (`Day & Night`).
So the header is split at its keys, never at its commas:

    x = 3, y = 3, rule = B3/S23:T10, 8  bo$2bo$3o!
    └key└value    └key   └value         └what follows the last value may be the first cells
"""

import re
from dataclasses import dataclass, field

from lifescope.engine.formats.source import TextSource
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.topology import Topology
from lifescope.engine.system.errors import quoted

# A line that starts with "x =", "y =" or "rule =".
HEADER = re.compile(r"\s*(?:[xy]|rule)\s*=", re.IGNORECASE)
# "x = 3," or "rule =" anywhere in a line.
EMBEDDED_HEADER = re.compile(r"\b[xy]\s*=\s*\d+\s*,|\brule\s*=", re.IGNORECASE)

# A word and its "=". A MAP rule may end in "=" too, but is not a key.
_KEY = re.compile(r"(?:^|[,;\s])\s*(?!map)([a-z]+)\s*=", re.IGNORECASE)
# This matches any comments other than #CXRLE, and then a header's `x = width, y = height`.
_PLAIN_HEADER = re.compile(r"(?:\s*#(?!CXRLE).*)*+\s*x *= *(\d{1,18}) *, *y *= *(\d{1,18})\b", re.I)
# "Pos=1,2", "Pos = 1, 2" or "Gen=3".
_EXTENSION = re.compile(r"(pos|gen)\s*=\s*(\S+(?:(?<=,)\s*\S+)?)", re.IGNORECASE)
# "#r 23/36" or "#r HighLife", as XLife wrote a rule.
_RULE_LINE = re.compile(r"#r\s+(\S*/\S*|[a-z]\S*)", re.IGNORECASE)
# "#P 10 20" or "#R 10 20", a position that Golly ignores.
_POSITION_LINE = re.compile(r"#[pr]\s+-?\d+\s+-?\d+", re.IGNORECASE)
# A line of runs, up to a row's end or the pattern's.
_LINE_OF_RUNS = re.compile(r"[\dbo.A-X$\s]*(\$|[bo\d]!).*")
# Runs on the header's line: any with a $ or a !, or else nothing but counts, b and o.
_FIRST_RUNS = re.compile(r".*[$!].*|[\dbo\s]*")
# The end of the runs on a header's line. A "!" elsewhere in it is a typing mistake, and ends
# nothing.
_LAST_RUN = re.compile(r"[bo$A-X]\s*!")
# A piece of a mistyped rule: "rule B36/S23" with no "=", or the end of "B2/S34 H".
_PIECE_OF_A_RULE = re.compile(r"rule|/|^[vh]$|^\d+(\s|$)", re.IGNORECASE)
_SPACE_INSIDE_A_RULE = re.compile(
    r"""
    (?<=\S) \s+ (?=[/:])                        # before a slash or a colon,
    | (?<=[/:]) \s+ (?!\S*[$!])                 # after one, unless runs follow,
    | (?<=\d,) \s+ (?=\d+\b (?!\S*[$!]))        # or between the sides of a grid
    """,
    re.VERBOSE,
)
# The characters that show a word to be runs or a remark, and not part of a rule's name.
_NOT_IN_A_NAME = re.compile(r"[$!#(]")


@dataclass
class Preamble:
    """What the lines above an RLE's cells say: the rule, size, position and generation."""

    rule: str | None = None
    rule_line: int = 1
    """The number of the line in the RLE file that gave the rule, for error messages."""
    width: int = 0
    height: int = 0
    position: tuple[int, int] | None = None
    """The (x, y) of the pattern's top left corner, if a `#CXRLE` line gives it."""
    generation: int = 0
    keys: set[str] = field(default_factory=set)
    """The keys read so far in an RLE's header, such as "x" and "pos", to notice a repeat."""

    def corner_on(self, topology: Topology) -> tuple[int, int]:
        """Return where an RLE's top left corner goes on the given grid, as Golly places it.

        If the file gives no position, a pattern whose declared size fits a bounded grid is centred
        on it. Any other pattern goes at the grid's corner, or at (0, 0) on the infinite grid.
        """
        if self.position:
            return self.position
        frame = Rect.centred(self.width, self.height)
        if topology.is_open or min(frame.width, frame.height) <= 0 or not topology.holds(frame):
            frame = Rect.centred(topology.width, topology.height)
        return frame.x, frame.y


def declared_frame(text: str, topology: Topology) -> Rect | None:
    """Return the rectangle that an RLE's header declares, at the position where it is loaded.

    Programs declare a copied selection in this way, with its empty margin. Return None unless
    `text` is RLE with an ordinary header and no position. `topology` is the RLE's own grid.
    """
    if not (found := _PLAIN_HEADER.match(text)):
        return None
    preamble = Preamble(width=int(found[1]), height=int(found[2]))
    return Rect(*preamble.corner_on(topology), preamble.width, preamble.height)


def read_preamble(source: TextSource, start: int) -> tuple[Preamble, int]:
    """Parse an RLE's comments and header into a `Preamble`, and find where its cells start.

    Return the preamble, and the index in `source.head` of the first line of cells. Cells may follow
    the header on the same line, so the header's text is removed from `source.head`.
    """
    preamble = Preamble()
    header_index = _find_header(source.head, start)
    after_a_comment = False
    for index in range(start, len(source.head)):
        line = source.head[index].strip()
        number = index + 1
        if line.upper().startswith("#CXRLE"):
            # Golly ignores this line once there has been another comment.
            if after_a_comment:
                source.record_loss("a #CXRLE line after its comments")
            else:
                _read_extension(source, preamble, line, number)
        elif line.startswith("#"):
            after_a_comment = True
            _read_hash_line(source, preamble, line, number)
        elif HEADER.match(line):
            source.head[index] = _read_header(source, preamble, line, number)
            # Text that was edited by hand may have a second header, which counts.
            if source.head[index] or _find_header(source.head[: index + 3], index + 1) < 0:
                return preamble, index
        elif line and index < header_index:
            source.notes.add(line.removeprefix("!"))
        elif line:
            return preamble, index
    return preamble, len(source.head)


def _find_header(lines: list[str], start: int) -> int:
    """Return the index of the first RLE header line from `start` on, or -1 if there is none.

    A header that comes after a line of cells does not count.
    """
    for index in range(start, len(lines)):
        if HEADER.match(lines[index]):
            return index
        if _LINE_OF_RUNS.fullmatch(lines[index]):
            break
    return -1


def _read_hash_line(source: TextSource, preamble: Preamble, line: str, number: int) -> None:
    if match := _RULE_LINE.fullmatch(line):
        _set_rule(source, preamble, match[1], number)
    elif _POSITION_LINE.fullmatch(line):
        source.record_loss(f"the position {quoted(line)}")
    else:
        source.notes.add_hash_line(line)


def _set_rule(source: TextSource, preamble: Preamble, text: str, number: int) -> None:
    if not text:
        source.refuse(number, "the rule is empty; write rule = B3/S23 for Life")
    if preamble.rule not in (None, text):
        source.record_loss(f"a second rule, {quoted(preamble.rule)}")
    preamble.rule = text
    preamble.rule_line = number


def _read_extension(source: TextSource, preamble: Preamble, line: str, number: int) -> None:
    """Read the position and the generation from a `#CXRLE` line."""
    if unknown := _EXTENSION.sub("", line[len("#CXRLE") :]).strip():
        source.record_loss(f"{quoted(unknown)} in its #CXRLE line")
    for key, value in _EXTENSION.findall(line):
        _note_key(source, preamble, key.lower())
        if key.lower() == "pos":
            x, _, y = value.partition(",")
            preamble.position = source.integer(x, number), source.integer(y, number)
        else:
            preamble.generation = source.generation(value, number)


def _note_key(source: TextSource, preamble: Preamble, key: str) -> None:
    if key in preamble.keys:
        source.record_loss(f"a second value for {quoted(key)}")
    preamble.keys.add(key)


def _read_header(source: TextSource, preamble: Preamble, line: str, number: int) -> str:
    """Parse an RLE's `x = ...` line into `preamble`, and return any cells that end the line."""
    end = last_run.end() if (last_run := _LAST_RUN.search(line)) else len(line)
    trailer = line[end:]
    _, *parts = _KEY.split(line[:end])
    keys = [key.lower() for key in parts[::2]]
    rest = ""
    for key, text in zip(keys, parts[1::2], strict=True):
        _skip_text(source, rest)
        _note_key(source, preamble, key)
        value, rest = _split_rule(text) if key == "rule" else _split_number(text)
        if key == "x":
            preamble.width = source.integer(value, number)
        elif key == "y":
            preamble.height = source.integer(value, number)
        elif key == "rule":
            _set_rule(source, preamble, value, number)
        else:
            source.record_loss(f"the field {quoted(key)} in its header")
    if _PIECE_OF_A_RULE.search(rest.partition("!")[0]):
        source.refuse(number, f"the header ends in {quoted(rest)}; write a rule like rule = B3/S23")
    if _FIRST_RUNS.fullmatch(rest):
        return rest + trailer
    _skip_text(source, rest + trailer)
    return ""


def _skip_text(source: TextSource, text: str) -> None:
    """Record that saving would drop this stray text of an RLE's header, unless it is blank."""
    if text.strip(",; "):
        source.record_loss(f"{quoted(text)} in its header")


def _split_number(text: str) -> tuple[str, str]:
    """Split what follows a key such as `x =` in an RLE's header into one word and the rest."""
    return _split_after(text.replace(",", " ").split(), 1)


def _split_rule(text: str) -> tuple[str, str]:
    """Split the text after `rule =` in an RLE header into the rule and the rest.

    A rule such as B3/S23 is one word. A rule's name, such as "Day & Night", runs on until a word
    that contains `$`, `!`, `#` or `(`.
    """
    words = _SPACE_INSIDE_A_RULE.sub("", text).split()
    count = 1
    if words and "/" not in words[0] and ":" not in words[0]:
        while count < len(words) and not _NOT_IN_A_NAME.search(words[count]):
            count += 1
    return _split_after(words, count)


def _split_after(words: list[str], count: int) -> tuple[str, str]:
    return " ".join(words[:count]).rstrip(",;"), " ".join(words[count:])
