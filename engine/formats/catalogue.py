"""The formats, and what each can hold.

To add a text format, give it a file with `read` and perhaps `write`, a row here, and a sign in
`recognise.py`. One that holds an array is a module like `npy.py`, listed in `_ARRAY_FORMATS`.
"""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Protocol

from lifescope.engine.formats import (
    apgcode,
    geotiff,
    lif,
    macrocell,
    mcell,
    npy,
    npz,
    number_grid,
    plaintext,
    rle,
)
from lifescope.engine.formats.array_files import ArrayContents
from lifescope.engine.formats.source import MAX_COORDINATE, MAX_LINE, TextSource
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.georeference import Georeference
from lifescope.engine.grid.topology import Topology
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules import Rule
from lifescope.engine.system.memory import Budget
from lifescope.engine.system.numbers import TOO_LARGE

_MAX_PLAINTEXT_CELLS = 1 << 32


@dataclass(frozen=True)
class TextFormat:
    name: str
    read: Callable[[TextSource, int], PatternData]
    """Takes the index of the pattern's first line; those above are its title."""


@dataclass(frozen=True)
class WritableFormat(TextFormat):
    write: Callable[[PatternData, Budget], Iterator[bytes]]
    suffixes: tuple[str, ...]
    reaches: Callable[[Rect], bool]
    """Whether cells with these bounds can be written, and read again."""
    holds_rule: bool = False
    """And with it the states, the edges and the generation."""


class ArrayFormat(Protocol):
    NAME: str
    SUFFIXES: tuple[str, ...]

    def is_in(self, path: Path) -> bool:
        """Whether the file's content is in this format."""

    def read(self, path: Path, budget: Budget) -> ArrayContents: ...

    def left_out(self, rule: Rule, topology: Topology) -> str:
        """What the file would not hold of such a world, if anything."""

    def check_writable(
        self, path: Path, rule: Rule, topology: Topology, georeference: Georeference | None
    ) -> None: ...

    def write(
        self,
        file: BinaryIO,
        pattern: PatternData,
        extent: Rect,
        georeference: Georeference | None,
        budget: Budget,
    ) -> None: ...


def _rle_reaches(bounds: Rect) -> bool:
    longest_side = max(bounds.width, bounds.height)
    return longest_side <= MAX_COORDINATE and max(abs(bounds.x), abs(bounds.y)) < TOO_LARGE


def _plaintext_reaches(bounds: Rect) -> bool:
    return bounds.width < MAX_LINE and bounds.width * bounds.height <= _MAX_PLAINTEXT_CELLS


def _life_106_reaches(bounds: Rect) -> bool:
    return Rect(0, 0, 1, 1).grown(MAX_COORDINATE, MAX_COORDINATE).contains(bounds)


RLE = WritableFormat("RLE", rle.read, rle.write, (".rle",), _rle_reaches, holds_rule=True)
MACROCELL = WritableFormat(
    "macrocell", macrocell.read, macrocell.write, (".mc",), lambda _: True, holds_rule=True
)
PLAINTEXT = WritableFormat(
    "plaintext", plaintext.read, plaintext.write, (".cells",), _plaintext_reaches
)
LIFE_106 = WritableFormat(
    "Life 1.06", lif.read_106, lif.write_106, (".lif", ".life"), _life_106_reaches
)
LIFE_105 = TextFormat("Life 1.05", lif.read_105)
MCELL = TextFormat("MCell", mcell.read)
NUMBER_GRID = TextFormat("CSV", number_grid.read)
APGCODE = TextFormat("apgcode", apgcode.read)

_WRITABLE = RLE, MACROCELL, PLAINTEXT, LIFE_106
_ARRAY_FORMATS: tuple[ArrayFormat, ...] = npy, npz, geotiff


def text_format_for(path: Path) -> WritableFormat | None:
    """The format that a file of this name is saved in, gzipped or not."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    return next((one for one in _WRITABLE if suffix in one.suffixes), None)


def array_format_for(path: Path) -> ArrayFormat | None:
    """The one that a file of this name is saved in."""
    return next((one for one in _ARRAY_FORMATS if path.suffix.lower() in one.SUFFIXES), None)


def recognise_array_format(path: Path) -> ArrayFormat | None:
    """The one that the file's content is in. A pipe can be read only once, so it is in none."""
    if not os.path.isfile(path):  # noqa: PTH113 (never raises)
        return None
    return next((one for one in _ARRAY_FORMATS if one.is_in(path)), None)
