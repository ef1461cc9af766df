"""Reads run-length encoding, the usual format, with Golly's extensions.

    #CXRLE Pos=-1,-1 Gen=4          the frame's corner, and the generation  ┐
    #N Glider                       comments                                ├ rle_header.py
    x = 3, y = 3, rule = B3/S23     the frame's size, the rule and the grid ┘
    bo$2bo$3o!                      the cells                                 tokens.py
    Found in 1970.                  the trailer: whatever follows the !       notes.py
    @RULE Name                      the rule's definition, if it is a table   embedded.py

The cells are runs: a count, which may be left out, and a symbol. `b` is dead, `o` alive, `$` ends a
row, and `!` ends them all. With more states `.` is 0, `A` to `X` are 1 to 24, and a prefix from `p`
to `y` adds 24, 48 and so on. A comment may stand among the cells too.

The text comes in chunks, and each is cleaned of its comments and decoded as one array, so that a
file of any size is read in little memory.
"""

import re
import string
from collections.abc import Iterator

from lifescope.engine.formats import embedded
from lifescope.engine.formats.notes import MAX_NOTES
from lifescope.engine.formats.rle_header import Preamble, read_preamble
from lifescope.engine.formats.source import STATE_PREFIXES, Source
from lifescope.engine.formats.tokens import CAPITALS, Decoder
from lifescope.engine.grid.runs import BlocksBuilder
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules.tables.diagram import MAX_STATES
from lifescope.engine.rules.tables.rule_file import MAX_CHARACTERS
from lifescope.engine.system import notices
from lifescope.engine.system.errors import LimitError, RuleError, quoted

# Syntheses mark some live cells with other letters than o.
_MARKS = set(string.ascii_lowercase) - set("bo" + STATE_PREFIXES)

# A line that starts with #, whatever its indent.
_COMMENT = re.compile(r"^[^\S\n]*(#.*)", re.MULTILINE)
# A line that is no comment, up to its first "!".
_LAST_RUNS = re.compile(r"^(?![^\S\n]*#)[^\n!]*+!", re.MULTILINE)
# A prefix with no capital after it, which is a live cell: syntheses use x and y so.
_LONE_PREFIX = re.compile(r"[p-y](?![A-X])")
# A line with no count and no $, and with two letters together that are not b, o, x or y.
_PROSE = re.compile(r"^(?=[^\d$\n]*+$).*?[ac-np-wz]{2}.*", re.MULTILINE)
_ANOTHER_PATTERN = re.compile(r"^x *= *\d+ *, *y *=|, *[\dbo$]*o[\dbo$]*!$", re.MULTILINE)


def read(source: Source, start: int) -> PatternData:
    preamble, first = read_preamble(source, start)
    states, most_states = _expected_states(source, preamble)
    builder = BlocksBuilder(source.context.budget)
    symbols = _symbols(source.head[first:], states)
    decoder = Decoder(source, builder, symbols, STATE_PREFIXES, most_states)
    chunks = source.chunks(first, cuts_lines=True)
    for line, chunk in chunks:
        end = _LAST_RUNS.search(chunk) if "!" in chunk else None
        runs = _without_comments(source, chunk[: end.end() - 1] if end else chunk)
        decoder.feed(line, _plain_runs(source, line, runs, states))
        if end:
            tail = _tail(chunk[end.end() :], chunks)
            line += chunk.count("\n", 0, end.end())
            trailer, source.embedded = embedded.split(tail, line, preamble.rule)
            source.notes.add_trailer(trailer)
            if _ANOTHER_PATTERN.search(trailer):
                source.tell("holds more than one pattern; this is the first")
            break
    else:
        decoder.finish()
        rows = decoder.y + (decoder.x > 0)
        if rows < preamble.height:
            cause = "the cells end with no ! and too few rows; is the file cut short?"
            source.refuse(line + chunk.rstrip().count("\n"), cause)
    rule, topology = source.rule(preamble.rule, preamble.rule_line)
    cells = builder.finish().moved(*preamble.corner_on(topology))
    if most_states > rule.states and (state := cells.highest_state()) >= rule.states:
        cause = f"a cell has state {state}, but the last of {rule.name} is {rule.states - 1}"
        source.refuse(preamble.rule_line, cause)
    return PatternData(cells, rule, topology, preamble.generation, source.notes.finish())


def _expected_states(source: Source, preamble: Preamble) -> tuple[int, int]:
    """How many the rule seems to have, and how many it may have.

    A rule that is given by a name may turn out to be defined after the cells.
    """
    may_be_defined = preamble.rule is not None and not re.match(r"[^:]*[/,]", preamble.rule)
    try:
        with notices.unheard():  # The rule is asked for again after the cells.
            states = source.rule(preamble.rule, preamble.rule_line)[0].states
    except (RuleError, LimitError):
        if not may_be_defined:
            raise
        states = MAX_STATES
    return states, MAX_STATES if may_be_defined else states


def _tail(first: str, chunks: Iterator[tuple[int, str]]) -> str:
    """All that follows the cells, or a little more than could be kept."""
    parts = [first]
    size = len(first)
    for _, text in chunks:
        if size > MAX_NOTES + MAX_CHARACTERS:
            break
        parts.append(text)
        size += len(text)
    return "".join(parts)


def _symbols(first_lines: list[str], states: int) -> dict[str, int]:
    """The state that each character stands for."""
    symbols = {**CAPITALS, ".": 0, "b": 0, "o": 1}
    if states > 2:
        return symbols
    first_runs = _COMMENT.sub("", "\n".join(first_lines)).partition("!")[0]
    # With no dot and no A, any B and O are b and o typed in capitals.
    capitals = {} if "." in first_runs or "A" in first_runs else {"B": 0, "O": 1}
    return dict.fromkeys(_MARKS, 1) | symbols | capitals


def _without_comments(source: Source, text: str) -> str:
    """They become notes, and leave blank lines so that the others keep their numbers."""
    if "#" not in text:
        return text
    for comment in _COMMENT.findall(text):
        source.notes.add_hash_line(comment)
    return _COMMENT.sub("", text)


def _plain_runs(source: Source, line: int, runs: str, states: int) -> str:
    """Ready for the decoder. Looking for single letters first spares most files the expressions."""
    has_vowel = any(vowel in runs for vowel in "aeiu")
    if states == 2 and has_vowel and (prose := _PROSE.search(runs)):
        source.refuse(
            line + runs.count("\n", 0, prose.start()),
            f"{quoted(prose[0].strip())} is not cells; start a comment with #C",
        )
    is_marked = any(letter in runs for letter in _MARKS)
    if any(prefix in runs for prefix in STATE_PREFIXES):
        runs, lone_prefixes = _LONE_PREFIX.subn("o", runs)
        is_marked |= lone_prefixes > 0
    if is_marked:
        source.drop("letters that mark some cells")
    return runs
