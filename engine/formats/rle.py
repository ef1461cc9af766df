"""Reads and writes run-length encoding (RLE), the usual format, with Golly's extensions.

    #CXRLE Pos=-1,-1 Gen=4          the frame's corner, and the generation  ┐
    #N Glider                       comments                                ├ rle_header.py
    x = 3, y = 3, rule = B3/S23     the frame's size, the rule and the grid ┘
    bo$2bo$3o!                      the cells                                 run_decoder.py
    Found in 1970.                  the trailer: whatever follows the !       notes.py
    @RULE Name                      the rule's definition, if it is a table   rules_in_text.py

The frame is the rectangle in which the cells are laid out. The cells are runs: a count, which may
be left out, and a symbol. `b` is dead, `o` alive, `$` ends a row, and `!` ends them all. With more
states `.` is 0, `A` to `X` are 1 to 24, and a prefix from `p` to `y` adds 24, 48 and so on. A
comment may stand among the cells too.

The reader takes the text in chunks. Each is cleaned of its comments and decoded as one array, so
that a file of any size is read in little memory.

The writer also works on whole arrays, since a large soup has many millions of runs. A batch of rows
becomes a count and a symbol for each token. The tokens' sizes are summed to find where each ends,
and then all the digits and all the symbols are put in their places at once.

    counts    0   3   1   12   1        A count of 0 takes no room, and one of 1 no digit.
    symbols   b   o   $   b    o
    ends      0   2   3   6    7        3o$12bo
"""

import re
import string
from collections.abc import Iterator

import numpy as np

from lifescope.engine.formats import rules_in_text
from lifescope.engine.formats.notes import MAX_NOTES, notes_around_rle
from lifescope.engine.formats.rle_header import Preamble, read_preamble
from lifescope.engine.formats.run_decoder import CAPITALS, RunDecoder
from lifescope.engine.formats.source import STATE_PREFIXES, USE_MACROCELL, TextSource
from lifescope.engine.grid.bits import Integers, States
from lifescope.engine.grid.blocks import SIDE, Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.runs import BlocksBuilder, Runs, runs_of
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules.tables.diagram import MAX_STATES
from lifescope.engine.rules.tables.rule_file import MAX_CHARACTERS
from lifescope.engine.system import notices
from lifescope.engine.system.errors import LimitError, RuleError, quoted
from lifescope.engine.system.memory import Budget

# Other letters than o that stand for live cells. Glider syntheses use them to highlight some cells.
_HIGHLIGHT_LETTERS = set(string.ascii_lowercase) - set("bo" + STATE_PREFIXES)

# A line that starts with #, whatever its indent.
_COMMENT = re.compile(r"^[^\S\n]*(#.*)", re.MULTILINE)
# A line that is not a comment, up to its first "!".
_LAST_RUNS = re.compile(r"^(?![^\S\n]*#)[^\n!]*+!", re.MULTILINE)
# A prefix with no capital after it, which is a live cell: syntheses use x and y so.
_LONE_PREFIX = re.compile(r"[p-y](?![A-X])")
# A line with no count and no $, and with two letters together that are not b, o, x or y.
_PROSE = re.compile(r"^(?=[^\d$\n]*+$).*?[ac-np-wz]{2}.*", re.MULTILINE)
_ANOTHER_PATTERN = re.compile(r"^x *= *\d+ *, *y *=|, *[\dbo$]*o[\dbo$]*!$", re.MULTILINE)


def read(source: TextSource, start: int) -> PatternData:
    preamble, first = read_preamble(source, start)
    states, max_states = _expected_states(source, preamble)
    builder = BlocksBuilder(source.context.budget)
    symbols = _symbols(source.head[first:], states)
    decoder = RunDecoder(source, builder, symbols, STATE_PREFIXES, max_states)
    chunks = source.chunks(first, cuts_lines=True)
    for line, chunk in chunks:
        end = _LAST_RUNS.search(chunk) if "!" in chunk else None
        runs = _without_comments(source, chunk[: end.end() - 1] if end else chunk)
        decoder.feed(line, _plain_runs(source, line, runs, states))
        if end:
            tail = _tail(chunk[end.end() :], chunks)
            line += chunk.count("\n", 0, end.end())
            trailer, source.embedded_rule = rules_in_text.split_off_definition(
                tail, line, preamble.rule
            )
            source.notes.add_trailer(trailer)
            if _ANOTHER_PATTERN.search(trailer):
                source.notify("holds more than one pattern; this is the first")
            break
    else:
        decoder.finish()
        rows = decoder.y + (decoder.x > 0)
        if rows < preamble.height:
            cause = "the cells end with no ! and too few rows; is the file cut short?"
            source.refuse(line + chunk.rstrip().count("\n"), cause)
    rule, topology = source.rule(preamble.rule, preamble.rule_line)
    cells = builder.finish().moved(*preamble.corner_on(topology))
    if max_states > rule.states and (state := cells.highest_state()) >= rule.states:
        cause = f"a cell has state {state}, but the last state of {rule.name} is {rule.states - 1}"
        source.refuse(preamble.rule_line, cause)
    return PatternData(cells, rule, topology, preamble.generation, source.notes.finish())


def _expected_states(source: TextSource, preamble: Preamble) -> tuple[int, int]:
    """Return the likely number of states in an RLE file's rule, and the greatest possible number.

    The two differ for a rule that is given by name, since a table after the cells may define that
    rule anew.
    """
    may_be_defined = preamble.rule is not None and not re.match(r"[^:]*[/,]", preamble.rule)
    try:
        with notices.suppressed():  # The rule is asked for again after the cells.
            states = source.rule(preamble.rule, preamble.rule_line)[0].states
    except (RuleError, LimitError):
        if not may_be_defined:
            raise
        states = MAX_STATES
    return states, MAX_STATES if may_be_defined else states


def _tail(first: str, chunks: Iterator[tuple[int, str]]) -> str:
    """Return the text after an RLE's `!`, reading no further once it is too long to keep."""
    parts = [first]
    size = len(first)
    for _, text in chunks:
        if size > MAX_NOTES + MAX_CHARACTERS:
            break
        parts.append(text)
        size += len(text)
    return "".join(parts)


def _symbols(first_lines: list[str], states: int) -> dict[str, int]:
    """Return a dict from each character of an RLE to the cell state that it stands for.

    The first lines of cells show whether B and O are states, or are b and o typed in capitals.
    """
    symbols = {**CAPITALS, ".": 0, "b": 0, "o": 1}
    if states > 2:
        return symbols
    first_runs = _COMMENT.sub("", "\n".join(first_lines)).partition("!")[0]
    # With no dot and no A, any B and O are b and o typed in capitals.
    capitals = {} if "." in first_runs or "A" in first_runs else {"B": 0, "O": 1}
    return dict.fromkeys(_HIGHLIGHT_LETTERS, 1) | symbols | capitals


def _without_comments(source: TextSource, text: str) -> str:
    """Add an RLE's comments to `source.notes`, and return its text with those lines blanked.

    The blank lines keep the line numbers right.
    """
    if "#" not in text:
        return text
    for comment in _COMMENT.findall(text):
        source.notes.add_hash_line(comment)
    return _COMMENT.sub("", text)


def _plain_runs(source: TextSource, line: int, runs: str, states: int) -> str:
    """Clean an RLE's runs for `RunDecoder`, refusing any prose among them.

    A letter from p to y with no capital after it marks a live cell, and becomes `o`. For speed,
    each regular expression here is run only if the text has a letter that it could match.
    """
    has_vowel = any(vowel in runs for vowel in "aeiu")
    if states == 2 and has_vowel and (prose := _PROSE.search(runs)):
        source.refuse(
            line + runs.count("\n", 0, prose.start()),
            f"{quoted(prose[0].strip())} looks like words, not cells; start a comment with #C",
        )
    has_highlights = any(letter in runs for letter in _HIGHLIGHT_LETTERS)
    if any(prefix in runs for prefix in STATE_PREFIXES):
        runs, lone_prefixes = _LONE_PREFIX.subn("o", runs)
        has_highlights |= lone_prefixes > 0
    if has_highlights:
        source.record_loss("letters that mark some cells")
    return runs


_LINE_WIDTH = 70
# The most by which memory can grow when the file is opened again: a block's cells may fall into
# four blocks, each of which needs two generations and some bookkeeping.
_MAX_GROWTH = 10
_POWERS_OF_TEN = 10 ** np.arange(1, 19)


def write(pattern: PatternData, budget: Budget, frame: Rect | None = None) -> Iterator[bytes]:
    """Yield a pattern's RLE text in chunks.

    `frame`, if given, is a rectangle that contains every live cell. The header then gives its
    position and size in place of the pattern's bounding box.
    """
    cells = pattern.cells.blocks(budget, USE_MACROCELL)
    bounds = cells.bounds or Rect(0, 0, 0, 0)
    frame = frame or (_frame_for(cells, bounds, budget) if pattern.topology.is_open else bounds)
    comments, trailer = notes_around_rle(pattern.notes)
    generation = f" Gen={pattern.generation}" if pattern.generation else ""
    yield f"#CXRLE Pos={frame.x},{frame.y}{generation}\n".encode()
    yield comments
    yield f"x = {frame.width}, y = {frame.height}, rule = {pattern.rule_text}".encode()
    column = 0
    row = 0
    for runs in runs_of(cells, whole_rows=False):
        if frame != bounds:
            runs = runs._replace(x=runs.x + (bounds.x - frame.x), y=runs.y + (bounds.y - frame.y))
        yield b"\n" + _encode(runs, column, row, pattern.rule.states)
        column = int(runs.x[-1] + runs.length[-1])
        row = int(runs.y[-1])
    yield b"!\n" if cells.bounds else b"\n!\n"
    yield rules_in_text.trailer_with_definition(trailer, pattern.rule.definition)


def _frame_for(cells: Blocks, bounds: Rect, budget: Budget) -> Rect:
    """Return the rectangle that an RLE's header will declare, usually the cells' bounds.

    Reading the file back stores its cells in 64×64 tiles aligned with that rectangle's corner,
    which may take more tiles than `cells` has now. So if memory is short, the rectangle is extended
    up and left to line up with the tiles of `cells`.
    """
    if _MAX_GROWTH * cells.nbytes <= budget.limit:
        return bounds
    left = bounds.x - ((bounds.x - cells.x) % SIDE)
    top = bounds.y - ((bounds.y - cells.y) % SIDE)
    return Rect.between(left, top, bounds.right, bounds.bottom)


def _encode(runs: Runs, column: int, row: int, states: int) -> bytes:
    """Encode runs of live cells as lines of RLE.

    `column` and `row` are the position in the pattern that the RLE written so far has reached.
    """
    rows_down = np.diff(runs.y, prepend=row)
    row_starts = np.flatnonzero(rows_down)

    # Each run takes two tokens: the gap before it, and itself.
    counts = np.empty(2 * len(rows_down), np.int64)
    counts[0] = runs.x[0] - column
    counts[2::2] = runs.x[1:] - runs.x[:-1] - runs.length[:-1]
    counts[2 * row_starts] = runs.x[row_starts]
    counts[1::2] = runs.length
    symbols = np.empty(len(counts), np.uint8)
    symbols[::2] = ord("b" if states == 2 else ".")
    symbols[1::2] = ord("o") if states == 2 else ord("A") + ((runs.state - 1) % 24)

    # The first run of a row takes a third token before those two: the `$`.
    counts = np.insert(counts, 2 * row_starts, rows_down[row_starts])
    symbols = np.insert(symbols, 2 * row_starts, ord("$"))

    high = np.flatnonzero(runs.state > 24)
    prefixed = (2 * high) + 1 + np.searchsorted(row_starts, high, side="right")
    prefixes = ord("p") + ((runs.state[high] - 25) // 24)
    return _tokens_as_text(counts, symbols, prefixed, prefixes)


def _tokens_as_text(
    counts: Integers, symbols: States, prefixed: Integers, prefixes: States
) -> bytes:
    """Join run counts and their symbols into wrapped lines of RLE, such as `3o$12bo`.

    The symbols at the indices in `prefixed` are states above 24, which take two letters. `prefixes`
    holds the first letter of each.
    """
    # Nearly all counts have one digit, so those are handled as bytes and the rest apart.
    capped = np.minimum(counts, 10).astype(np.uint8)
    large = np.flatnonzero(capped == 10)
    extra_digits = np.searchsorted(_POWERS_OF_TEN, counts[large], side="right")
    sizes = (capped > 0).view(np.uint8) + (capped > 1)
    sizes[large] += extra_digits.astype(np.uint8)
    sizes[prefixed] += 1
    ends = np.cumsum(sizes, dtype=np.int64)

    # Tokens with no digit, or no cells at all, write to a spare last byte.
    text = np.empty(ends[-1] + 1, np.uint8)
    last_digits = ends - 2
    last_digits[prefixed] -= 1
    text[np.where(capped > 1, last_digits, -1)] = capped + np.uint8(ord("0"))
    for place in range(extra_digits.max(initial=-1) + 1):
        chosen = large[extra_digits >= place]
        text[last_digits[chosen] - place] = ord("0") + ((counts[chosen] // 10**place) % 10)
    text[np.where(capped > 0, ends - 1, -1)] = symbols
    text[ends[prefixed] - 2] = prefixes

    # A line ends with the first token to reach a multiple of `width`.
    width = _LINE_WIDTH - int(sizes.max())
    breaks = ends[np.searchsorted(ends, np.arange(width, ends[-1], width))]
    return np.insert(text[:-1], breaks[breaks < ends[-1]], ord("\n")).tobytes()
