"""MCell's `.mcl`: tagged lines, with the cells in runs behind `#L`."""

import re

from lifescope.engine.cells.runs import BlocksBuilder
from lifescope.engine.errors import quoted
from lifescope.engine.formats.source import Source
from lifescope.engine.formats.tokens import CAPITALS, Decoder
from lifescope.engine.pattern import Pattern

# The rules of other games are spelled in ways that could pass for one of ours.
_GAMES = ("life", "generations", "larger than life")


def read(source: Source, start: int) -> Pattern:
    fields: dict[str, tuple[int, str]] = {}
    data: list[tuple[int, str]] = []
    for number, line in source.lines(start):
        tag, _, text = re.sub(r"\s", " ", line).partition(" ")
        if tag.upper() == "#L":
            data.append((number, text))
        elif tag.upper() == "#D":
            source.note(text)
        elif tag.startswith("#"):
            fields[tag[1:].upper()] = number, text.strip()
        elif line:
            source.refuse(number, f"{quoted(line)} has no tag; MCell's cells follow #L")

    number, game = fields.get("GAME", (1, "Life"))
    if "GOLLY" not in fields and game.lower() not in _GAMES:
        source.refuse(number, f"lifescope cannot run MCell's {quoted(game)} rules")
    default = 1, source.context.default_rule.name
    number, rule_text = fields.get("GOLLY") or fields.get("RULE") or default
    if "BOARD" in fields:
        size = re.fullmatch(r"(\d+)\s*x\s*(\d+)", fields["BOARD"][1], re.IGNORECASE)
        if not size:
            source.refuse(fields["BOARD"][0], "#BOARD takes a size, like 100x80")
        wraps = fields.get("WRAP", (0, "0"))[1] == "1"
        rule_text += f":{'T' if wraps else 'P'}{size[1]},{size[2]}"
    rule, grid = source.rule(rule_text, number)

    builder = BlocksBuilder(source.context.budget)
    # A file in lower case has no capitals for its letters to be prefixes of.
    lower_case = not any(re.search("[A-X]", text) for _, text in data)
    decoder = Decoder(source, builder, {".": 0, **CAPITALS}, "abcdefghij", rule.states, stand_in=1)
    for number, text in data:
        decoder.feed(number, text.upper() if lower_case else text)
    decoder.finish()
    cells = builder.finish()
    if (board := grid.rect) and (box := cells.bounds):
        spare_x, spare_y = board.width - box.width, board.height - box.height
        cells = cells.moved(board.x + (spare_x + 1) // 2, board.y + (spare_y + 1) // 2)
    return Pattern(cells, rule, grid, 0, source.notes)
