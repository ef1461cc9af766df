"""Life 1.05: small pictures, each placed by a `#P x y` line."""

from lifescope.engine.formats import plaintext
from lifescope.engine.formats.source import Source
from lifescope.engine.formats.tokens import Decoder
from lifescope.engine.grid.runs import BlocksBuilder
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules import LIFE
from lifescope.engine.system.errors import quoted

_ROWS_AT_ONCE = 256


def read(source: Source, start: int) -> PatternData:
    builder = BlocksBuilder(source.context.budget)
    decoder = Decoder(source, builder, plaintext.SYMBOLS)
    rule: str | None = None
    rule_line = 1
    rows: list[str] = []

    def place_rows() -> None:
        decoder.feed(1, "".join(rows))
        rows.clear()

    for number, line in source.lines(start):
        tag = line[:2].upper()
        rest = line[2:].strip()
        if tag == "#P":
            place_rows()
            corner = rest.replace(",", " ").split() or ["0", "0"]
            if len(corner) != 2:
                source.refuse(number, "#P takes two numbers, x and y")
            decoder.move_to(*(source.coordinate(text, number) for text in corner))
        elif tag == "#R":
            rule = rest
            rule_line = number
        elif tag == "#N" and not rest:
            # On its own it means "normal rules", and not a name.
            rule = LIFE.name
        elif tag in ("#D", "#C", "#N"):
            source.notes.add(line[2:].removeprefix(" "), "name" if tag == "#N" else "")
        elif line and not line.startswith("#"):
            if stray := plaintext.ROW.sub("", line):
                source.refuse(number, f"{quoted(stray[0])} is not a cell; a picture has . and *")
            rows.append(line + "$")
            if len(rows) >= _ROWS_AT_ONCE:
                place_rows()
    place_rows()
    return PatternData(builder.finish(), *source.rule(rule, rule_line), 0, source.notes.finish())
