"""The appearances of the built-in rules. Their colours are chosen for a dark background."""

from collections.abc import Callable, Sequence

from lifescope.viewer.view.appearance import shapes
from lifescope.viewer.view.appearance.shapes import EAST, NORTH, SOUTH, WEST, IconMask
from lifescope.viewer.view.appearance.values import Appearance, Rgb

_COMPASS = {EAST: "east", NORTH: "north", WEST: "west", SOUTH: "south"}
_HISTORY = (
    "dead",
    "alive",
    "once alive",
    "marked alive",
    "marked dead",
    "alive from the start",
    "wall",
)

_StateStyle = tuple[str, int, IconMask]
"""A state's name, its colour as 0xRRGGBB, and its icon."""


def for_table(name: str, states: int) -> Appearance:
    """Return the appearance of the built-in rule table with this name and number of states.

    If there is no such table, the appearance is empty.
    """
    makers: dict[tuple[str, int], Callable[[], Appearance]] = {
        ("WireWorld", 4): _wireworld,
        ("Langtons-Ant", 10): _ant,
        ("JvN29", 29): _von_neumann,
        ("Nobili32", 32): _von_neumann,
        ("Hutton32", 32): _von_neumann,
    }
    return makers.get((name, states), Appearance)()


def _rgb(code: int) -> Rgb:
    return code >> 16, (code >> 8) & 255, code & 255


def _from_styles(background: str, states: Sequence[_StateStyle]) -> Appearance:
    """Return the `Appearance` of a rule, given the name, colour and icon of each state from 1.

    `background` is the name of state 0.
    """
    names, codes, icons = zip(*states, strict=True)
    colours = dict(enumerate(map(_rgb, codes), 1))
    return Appearance(colours, dict(enumerate((background, *names))), shapes.icons_of(icons))


def _wireworld() -> Appearance:
    names = "empty", "electron head", "electron tail", "wire"
    colours = {1: _rgb(0xD8F1FF), 2: _rgb(0x2E8CF0), 3: _rgb(0xD07A1E)}
    return Appearance(colours, dict(enumerate(names)))


def _ant() -> Appearance:
    facings = NORTH, EAST, SOUTH, WEST
    return _from_styles(
        "unmarked",
        [
            ("marked", 0xD9E0EA, shapes.SQUARE),
            *(
                (f"ant facing {_COMPASS[direction]}", 0xFF4D2E, shapes.dart(direction))
                for direction in facings
            ),
            *(
                (f"ant on a mark, facing {_COMPASS[direction]}", 0xF2700F, ~shapes.dart(direction))
                for direction in facings
            ),
        ],
    )


def _von_neumann() -> Appearance:
    """Return the appearance of von Neumann's 29-state rule and its 32-state variants.

    The states that carry a signal are brighter, and their icons fill the cell.
    """

    def arrows(kind: str, colour: int, icon: Callable[[int], IconMask]) -> list[_StateStyle]:
        return [
            (f"{kind} arrow {word}", colour, icon(direction))
            for direction, word in _COMPASS.items()
        ]

    received_bits = "", "0", "1", "00", "01", "10", "11", "000"
    shades = 0xFFE14A, 0xF5B02E, 0xF0902E, 0xF06A1E, 0xC9A13A, 0xC27A2E, 0xB85A2A, 0x94802E
    ring = shapes.diamond(0.95) & ~shapes.diamond(0.45)
    across, down = shapes.BAR, shapes.BAR.T
    return _from_styles(
        "ground",
        [
            *(
                (f"sensitised {bits}".strip(), shade, shapes.disc(0.7))
                for bits, shade in zip(received_bits, shades, strict=True)
            ),
            *arrows("ordinary", 0x4A7FD6, shapes.arrow),
            *arrows("excited ordinary", 0x3CE8D8, lambda direction: ~shapes.arrow(direction)),
            *arrows("special", 0xC8485A, shapes.dart),
            *arrows("excited special", 0xFF6AD5, lambda direction: ~shapes.dart(direction)),
            ("confluent", 0x45A85A, ring),
            ("confluent, excited next", 0x8FD24A, shapes.diamond(0.95)),
            ("confluent, excited now", 0xC4E838, ~ring),
            ("confluent, excited now and next", 0xEEF5A0, ~shapes.diamond(0.95)),
            ("crossing, excited east-west", 0xA98BFF, ~across),
            ("crossing, excited north-south", 0x8F6BE8, ~down),
            ("crossing, excited both ways", 0xD9CCFF, ~(across | down)),
        ],
    )


def for_history() -> Appearance:
    """Return the names of a History rule's states. Each theme has its own colours for them."""
    return Appearance(names=dict(enumerate(_HISTORY)))


def for_super() -> Appearance:
    """Return the appearance of Golly's Super rules: live (odd) states bright, dead ones dim."""
    later = [
        ("alive, marked for good", 0xFF9E4A),
        ("dead, marked for good", 0x7A4A22),
        ("alive, first colour", 0xFF7AD9),
        ("once alive, first colour", 0x6E2F60),
        ("alive, second colour", 0x4FDDF0),
        ("once alive, second colour", 0x1F5C68),
        ("alive, leaving no trace", 0xB9C2FF),
        ("dead, about to clear", 0x565A78),
        ("alive, third colour", 0xC2F04A),
        ("dead, cleared by a touch", 0x55662A),
        ("alive, fourth colour", 0xB388FF),
        ("dead, cycling, first", 0x8A3C9E),
        ("alive, fifth colour", 0xFF6B6B),
        ("dead, cycling, second", 0x4B3A9E),
        ("alive, sixth colour", 0x4A9BFF),
        ("dead, cycling, third", 0x2A7A5E),
        ("alive, seventh colour", 0x2ED9A8),
        ("dead, cycling once touched", 0x857A3A),
        ("alive, eighth colour", 0xFFE0B8),
    ]
    names, codes = zip(*later, strict=True)
    colours = dict(enumerate(map(_rgb, codes), len(_HISTORY)))
    return Appearance(colours, dict(enumerate(_HISTORY + names)))


def for_investigator() -> Appearance:
    """Return the appearance of Golly's Investigator rules.

    States that kill their neighbours are red, and those that cause births are green.
    """
    later = [
        ("on, kills", 0xFF5A5A),
        ("off, kills", 0x9C3434),
        ("on", 0xAEB8C8),
        ("off", 0x59616E),
        ("blinking on, kills", 0xFF9A4A),
        ("blinking off, kills", 0x96582A),
        ("on, gives birth", 0x5AE07A),
        ("off, gives birth", 0x2A7F40),
        ("blinking on", 0x7AB0FF),
        ("blinking off", 0x34568F),
        ("blinking on, gives birth", 0x4FE0D8),
        ("blinking off, gives birth", 0x22787A),
        ("off, kills and gives birth", 0xE0C93A),
        ("on, gives no birth alone", 0xB99AFF),
        ("on, kills, gives no birth alone", 0xFF7AD9),
        ("on for births", 0xB4E04A),
        ("on for survival", 0x8A5AE0),
        ("blinking, on for births", 0x7F8F2A),
        ("blinking, on for survival", 0x8F3A7F),
    ]
    names, codes = zip(*later, strict=True)
    return Appearance(
        dict(enumerate(map(_rgb, codes), 2)), dict(enumerate(("dead", "alive", *names)))
    )
