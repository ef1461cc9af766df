"""Makes the same soups as apgsearch, so that an ID means the same cells here as on Catagolue.

The SHA-256 digest of the ID fills a 16×16 square, two bytes to a row with the high bit leftmost.
That square is the soup in the symmetry C1. Most other symmetries put the square at the lower right,
and OR it with its rotations or reflections. The last digit of a symmetry's name says how many cells
touch the centre:

    C2_4        C2_2        C2_1
    SS..        SS..        SS.
    SS..        SSSS        SSS
    ..SS        ..SS        .SS
    ..SS
"""

import hashlib
from collections.abc import Sequence

import numpy as np

from lifescope.engine.grid.bits import States
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.orientations import TRANSPOSE
from lifescope.engine.grid.soup import soup_family
from lifescope.engine.pattern_data import Notes, PatternData
from lifescope.engine.system.errors import OptionError, printable, quoted

PREFIX = "soup:"
_SIDE = 16

# The height and width of each symmetry's soups.
_SHAPES = {
    "C1": (16, 16),
    "C2_1": (31, 31),
    "C2_2": (31, 32),
    "C2_4": (32, 32),
    "C4_1": (31, 31),
    "C4_4": (32, 32),
    "D2_+1": (31, 16),
    "D2_+2": (32, 16),
    "D2_x": (16, 16),
    "D4_+1": (31, 31),
    "D4_+2": (31, 32),
    "D4_+4": (32, 32),
    "D4_x1": (31, 31),
    "D4_x4": (32, 32),
    "D8_1": (31, 31),
    "D8_4": (32, 32),
}
SYMMETRIES = tuple(_SHAPES)


def symmetry_named(name: object) -> str:
    """Return apgsearch's spelling of a soup symmetry's name, such as "D8_1" for "d8_1"."""
    for symmetry in SYMMETRIES:
        if isinstance(name, str) and name.lower() == symmetry.lower():
            return symmetry
    raise OptionError(
        f"a search's soups have no symmetry {quoted(name)}", f"use {', '.join(SYMMETRIES)}"
    )


def soups_of(ids: Sequence[str], symmetry: str = "C1") -> States:
    """Return the cells of the soups with these IDs, indexed `[soup, row, column]`."""
    digests = b"".join(hashlib.sha256(id.encode(errors="surrogatepass")).digest() for id in ids)
    squares = np.unpackbits(np.frombuffer(digests, np.uint8)).reshape(-1, _SIDE, _SIDE)
    transposed = squares.swapaxes(1, 2)
    is_upper = np.tri(_SIDE, dtype=bool).T
    group = soup_family(symmetry)

    cells = np.zeros((len(ids), *_SHAPES[symmetry]), np.uint8)
    lower_right = cells[:, -_SIDE:, -_SIDE:]
    if TRANSPOSE in group.turns:
        lower_right[:] = np.where(is_upper, squares, transposed)
    elif symmetry == "C2_2":
        # apgsearch's IDs that start with l_ are from a version that did not transpose.
        is_older = np.array([id.startswith("l_") for id in ids], bool)
        lower_right[:] = np.where(is_older[:, None, None], squares, transposed)
    else:
        lower_right[:] = squares

    if group.family == "D4_x":
        cells[:, :_SIDE, -_SIDE:] |= np.where(is_upper, transposed, squares)[:, ::-1]
    for turn in group.turns:
        cells |= turn.map_array(cells.transpose(1, 2, 0)).transpose(2, 0, 1)
    return cells


def pattern_name(id: str, symmetry: str = "C1") -> str:
    """Return the name by which `load` and the command line open this soup."""
    return PREFIX + (id if symmetry == "C1" and "/" not in id else f"{symmetry}/{id}")


def is_soup_name(text: str) -> bool:
    return text.startswith(PREFIX)


def load_soup(text: str) -> PatternData:
    """Return the soup named `soup:ID` or `soup:SYMMETRY/ID`, in B3/S23 on an infinite grid."""
    before, slash, after = text.removeprefix(PREFIX).partition("/")
    symmetry, id = (symmetry_named(before), after) if slash else ("C1", before)
    if not id:
        raise OptionError(f"{quoted(text)} has no ID", "write it like soup:k_lifescope396")
    cells = Blocks.from_states(soups_of([id], symmetry)[0])
    return PatternData(cells, notes=Notes(name=printable(pattern_name(id, symmetry))))
