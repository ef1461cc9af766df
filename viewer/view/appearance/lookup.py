"""Finds a rule's appearance: the one in its Golly rule file, or else a built-in one.

Three sections of the file matter. A line or block that makes no sense is skipped, and is never an
error, since the rule runs just as well without it.

    @COLORS
    1 255 0 0        a state, and its red, green and blue
    @NAMES
    1 electron head  a state, and its name
    @ICONS           one word for a built-in shape, such as `circles`, or blocks like this:
    XPM
    "7 14 2 1"       width, height, colours, and characters to a pixel
    ". c #000000"    a line for each colour
    "A c #FFFFFF"
    "...A..."        and one for each row: the icon of state 1, then of state 2, and so on
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from lifescope.engine.rules import Rule
from lifescope.engine.rules.extended import History, Investigator, Super
from lifescope.engine.rules.tables import TableRule, rule_file
from lifescope.engine.system.errors import printable
from lifescope.viewer.view.appearance import built_in, shapes
from lifescope.viewer.view.appearance.values import Appearance, Icons, IconStack, Rgb

# The most lines that are read from a section. All three sizes of 255 icons, with as many colours as
# XPM can name, take 40,000.
_MOST_LINES = 50_000


@lru_cache(maxsize=64)
def appearance_of(rule: Rule) -> Appearance:
    if isinstance(rule, TableRule):
        return _of_table(rule)
    if isinstance(rule, Super):
        return built_in.for_super()
    if isinstance(rule, Investigator):
        return built_in.for_investigator()
    return built_in.for_history() if isinstance(rule, History) else Appearance()


def read_appearance(definition: str, states: int, is_hexagonal: bool) -> Appearance:
    """Return the cell states' colours, names and icons, parsed from the text of a rule file."""
    sections = rule_file.sections(definition)

    def lines_of(title: str) -> list[str]:
        lines = sections[title].lines if title in sections else []
        # Text from a web page may have no-break spaces.
        return [text.replace("\xa0", " ") for _, text in lines[:_MOST_LINES]]

    return Appearance(
        read_colours(lines_of("COLORS"), states),
        read_names(lines_of("NAMES"), states),
        read_icons(lines_of("ICONS"), states, is_hexagonal),
    )


def _of_table(rule: TableRule) -> Appearance:
    """Return the colours, names and icons that a rule table's file gives to the cell states.

    What the file lacks is taken from lifescope's built-in `Appearance` for that rule.
    """
    own = read_appearance(rule.definition, rule.states, rule.is_hexagonal)
    ours = built_in.for_table(rule.name, rule.states)
    # The WireWorld that comes with Golly 3 calls its heads tails.
    is_misnamed = rule.name == "WireWorld" and "tail" in own.names.get(1, "")
    names = ours.names if is_misnamed or not own.names else own.names
    # Colours and icons are designed together, so both come from the same source.
    drawn = own if own.colours or own.icons else ours
    return Appearance(drawn.colours, names, drawn.icons)


# @COLORS and @NAMES.

_NUMBERS = re.compile(r"(?:(?:color|gradient) *=)?((?:[\s,]*\d{1,9}(?!\d)){4,6})", re.ASCII)
_NAMED = re.compile(r"(\d{1,3})\s+(\S.*)", re.ASCII)
_LONGEST_LINE = 200
_LONGEST_NAME = 60


def read_colours(lines: Iterable[str], states: int) -> dict[int, Rgb]:
    """Parse a rule file's @COLORS section into RGB colours by state.

    A line holds either `state r g b`, or two colours for a gradient from state 1 to the last.
    """
    colours: dict[int, Rgb] = {}
    gradient = None
    for line in lines:
        match = _NUMBERS.match(line[:_LONGEST_LINE])
        numbers = [int(digits) for digits in re.findall(r"\d+", match[1])] if match else []
        if len(numbers) == 6:
            if max(numbers) < 256:
                gradient = numbers
                colours = {0: colours[0]} if 0 in colours else {}
        elif numbers and numbers[0] < states and max(numbers[1:4]) < 256:
            colours[numbers[0]] = numbers[1], numbers[2], numbers[3]
    if gradient is None:
        return colours
    steps = np.floor(np.linspace(gradient[:3], gradient[3:], states - 1) + 0.5).astype(int)
    return {state: tuple(step) for state, step in enumerate(steps.tolist(), 1)} | colours


def read_names(lines: Iterable[str], states: int) -> dict[int, str]:
    """Parse a rule file's @NAMES section into names by state, shortening any long name."""
    names = {}
    for line in lines:
        match = _NAMED.match(line[:_LONGEST_LINE])
        if match and int(match[1]) < states:
            name = printable(match[2])
            is_long = len(name) > _LONGEST_NAME
            names[int(match[1])] = name[: _LONGEST_NAME - 1] + "…" if is_long else name
    return names


# @ICONS.

_SIDES = 7, 15, 31
_LONGEST_XPM_LINE = 200
_HEADER = re.compile(r"\s*(\d{1,9})\s+(\d{1,9})\s+(\d{1,9})\s+([12])\b", re.ASCII)
_COLOUR = re.compile(r"\sc\s+#([0-9a-f]{12}|[0-9a-f]{6})\b", re.ASCII | re.IGNORECASE)
_BLACK = bytes(3)


def read_icons(lines: Iterable[str], states: int, is_hexagonal: bool) -> Icons | None:
    """Return the icons in a Golly rule file's @ICONS section, or None if it has none.

    An XPM image that is cut short still gives its complete icons.
    """
    blocks: list[list[str]] = []
    for line in lines:
        if line in shapes.WORDS:
            # These shapes imitate other lattices on square cells, which real hexagons do not need.
            return None if is_hexagonal else shapes.for_word(line, states)
        if line == "XPM":
            blocks.append([])
        elif blocks and line.startswith('"'):
            blocks[-1].append(line[1:_LONGEST_XPM_LINE].partition('"')[0])

    by_side: dict[int, IconStack] = {}
    for block in blocks:
        header = _HEADER.match(block[0]) if block else None
        if header and (side := int(header[1])) in _SIDES and side not in by_side:
            height, colours, letters = map(int, header.groups()[1:])
            rows = block[1 + colours :][: min(height, side * (states - 1))]
            if len(rows) >= side:
                by_side[side] = _xpm_icons(
                    rows, side, letters, _xpm_colours(block[1 : 1 + colours], letters)
                )
    stacks = tuple(by_side[side] for side in sorted(by_side))
    if not any(stack.any() for stack in stacks):
        return None
    return Icons(stacks, is_grey=all((stack == stack[..., :1]).all() for stack in stacks))


def _xpm_colours(lines: Sequence[str], letters: int) -> dict[str, bytes]:
    """Parse an XPM image's colour table into RGB bytes by pixel code, of `letters` characters."""
    key = {}
    for line in lines:
        if match := _COLOUR.search(line, letters):
            channels = bytes.fromhex(match[1])
            # With two bytes to a channel, the first is enough.
            key[line[:letters]] = channels[:: len(channels) // 3]
    return key


def _xpm_icons(rows: Sequence[str], side: int, letters: int, key: dict[str, bytes]) -> IconStack:
    """Decode the pixel rows of an XPM image into square icons, dropping an incomplete last one."""
    pixels = b"".join(
        key.get(row[at : at + letters], _BLACK)
        for row in rows[: len(rows) - len(rows) % side]
        for at in range(0, side * letters, letters)
    )
    return np.frombuffer(pixels, np.uint8).reshape(-1, side, side, 3)
