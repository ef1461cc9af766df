"""The list of file formats, and what each must provide.

A file is always read by its content, and saved in the format that its name ends in.

To add a text format (`plaintext.py` and `lif.py` are small examples):

1. Write a module with `read(source: TextSource, start: int) -> PatternData`. It should:
   - take the text from `source.lines(start)`, and split it with `str.split()`, since pasted text
     may have no-break spaces;
   - parse numbers with `source.coordinate` and `source.generation`;
   - add cells to a `BlocksBuilder(source.context.budget)`: `Runs.of_cells(xy_pairs)` for two
     states, or else `Runs(x, y, length, state)`, which must not overlap. The caller checks the
     states against the rule, and the cells against the grid;
   - call `rule, topology = source.rule(text, line)`, or `source.rule()` if the file names no rule,
     so that the user's own choice of rule is honoured;
   - pass names and comments to `source.notes.add`, or `#N`, `#O` and `#C` lines to `add_hash_line`;
   - call `source.refuse(line, cause)` for anything malformed;
   - call `source.record_loss(what)` for anything that its writer would not put back;
   - return `PatternData(builder.finish(), rule, topology, generation, source.notes.finish())`.
2. If the format can be saved, add `write(pattern, budget)`, which yields the file's bytes in
   pieces. `runs_of(pattern.cells.blocks(budget))` gives the live cells, counted from the corner of
   `pattern.cells.bounds`, and `notes.note_lines` gives the comments. `writing.py` does the gzipping
   and makes the save atomic. A format with `holds_rule` must write each cell's state,
   `pattern.rule_text`, the generation and
   `rules_in_text.definition_as_comments(pattern.rule.definition)`, and its reader must set
   `source.embedded_rule`, as `macrocell.py` does. If the format cannot hold some worlds, such as
   those of many states, refuse them in `writing.check_text_holds`. If it loses only something like
   comments, say so in `writing.caveat`.
3. Define a `TextFormat` below, or a `WritableFormat`, which also goes in `WRITABLE_FORMATS`.
4. Make `recognise.py` return it. If the format names itself in a `#` comment, add one entry to
   `_SIGNATURES` there. Otherwise test its first line in `recognise`, beside the macrocell's. Add
   its name to the message in `_refuse_as_unknown`.
5. Add a sample to `tests/helpers/pattern_samples.py`. The tests then read it gzipped, quoted,
   indented, in either letter case and damaged. A writer is tested as soon as it is listed.
   Run `scripts/test tests/engine/formats`.

To add an array format (`npy.py` is the smallest):

1. Write a module whose top-level names are the members of the `ArrayFormat` protocol below.
2. List the module in `_ARRAY_FORMATS`. That is all: `load` asks each module's `recognises` before
   it tries images and text, and `save` looks at each module's `SUFFIXES`.

Either kind then opens and saves everywhere, and the dialogs, the library and the command's help
list its ending. Add it to the list of files in `__init__.py`, to `docs/files.md` and to the
docstring of `World.save`. Save As suggests RLE, unless the file's ending is in `_KEPT_SUFFIXES` in
`viewer/workspace/saving.py`.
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
    run_file,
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
    """A text file format for patterns, such as RLE, with the function that reads it."""

    name: str
    """The format's name in messages, as in "is in RLE format"."""
    read: Callable[[TextSource, int], PatternData]
    """The function that reads a pattern in this format, called as `read(source, start)`.

    `source` is a `TextSource`, and `start` is the index of the pattern's first line in it. Any
    lines above that are a title, which has been added to the pattern's comments already.
    """


@dataclass(frozen=True)
class WritableFormat(TextFormat):
    """A text format that can be both read and written."""

    write: Callable[[PatternData, Budget], Iterator[bytes]]
    """The function that writes a pattern in this format, yielding the file's bytes in pieces."""
    suffixes: tuple[str, ...]
    """The file endings that choose this format on saving, in lower case, with the dot."""
    fits: Callable[[Rect], bool]
    """A function that says whether this file format can hold a pattern with the given bounds.

    The function returns False for a pattern that could be written but not read back.
    """
    holds_rule: bool = False
    """Whether the format stores the rule, multi-state cells, grid topology and generation.

    If False, only Life patterns on an infinite grid may be saved in the format.
    """


class ArrayFormat(Protocol):
    """The constants and functions that a module provides for an array file format, such as .npy.

    The module's functions take the same arguments as this protocol's methods, without `self`.
    """

    NAME: str
    """The format's name in messages, as in "is in GeoTIFF format"."""
    SUFFIXES: tuple[str, ...]
    """The file endings that choose this array format on saving, in lower case, with the dot.

    The format's module must annotate this constant as `tuple[str, ...]` for mypy to accept it.
    """

    def recognises(self, path: Path) -> bool:
        """Return whether the file's content is in this format, whatever its name.

        This is called for files of any format, so it should read only a few bytes, and must not
        need an optional library.
        """

    def read(self, path: Path, budget: Budget) -> ArrayContents:
        """Read a file's array of cells, and any metadata that the file holds.

        Call `budget.check` before allocating the array, and raise `FileError` if the file is
        damaged. Always record the array's shape and dtype in the result, as a `Georeference`.
        Without one, the viewer assumes that the user changed the grid, and asks before saving over
        the file.
        """

    def left_out(self, rule: Rule, topology: Topology) -> str:
        """Say what this array format omits when saving a world with this rule and grid.

        The words complete the notice "an array cannot hold ...". Return "" if nothing is omitted.
        """

    def check_writable(
        self, path: Path, rule: Rule, topology: Topology, georeference: Georeference | None
    ) -> None:
        """Raise `FileError` if this file format cannot hold a world with the given rule and grid.

        `georeference` is None unless the world came from an array. `array_files.py` has ready-made
        checks that reject grids with always-dead cells or with hexagons in offset rows.
        """

    def write(
        self,
        file: BinaryIO,
        pattern: PatternData,
        extent: Rect,
        georeference: Georeference | None,
        budget: Budget,
    ) -> None:
        """Write the cells in `extent` to an open file, after `check_writable` has passed.

        `extent` is the whole grid if that is finite, or else the pattern's bounding box.
        `array_files.bands_of` yields the array values to write. The caller makes the save atomic.
        """


def _fits_rle(bounds: Rect) -> bool:
    longest_side = max(bounds.width, bounds.height)
    return longest_side <= MAX_COORDINATE and max(abs(bounds.x), abs(bounds.y)) < TOO_LARGE


def _fits_plaintext(bounds: Rect) -> bool:
    return bounds.width < MAX_LINE and bounds.width * bounds.height <= _MAX_PLAINTEXT_CELLS


def _fits_life_106(bounds: Rect) -> bool:
    return Rect(0, 0, 1, 1).grown(MAX_COORDINATE, MAX_COORDINATE).contains(bounds)


RLE = WritableFormat("RLE", rle.read, rle.write, (".rle",), _fits_rle, holds_rule=True)
MACROCELL = WritableFormat(
    "macrocell", macrocell.read, macrocell.write, (".mc",), lambda _: True, holds_rule=True
)
PLAINTEXT = WritableFormat(
    "plaintext", plaintext.read, plaintext.write, (".cells",), _fits_plaintext
)
LIFE_106 = WritableFormat(
    "Life 1.06", lif.read_106, lif.write_106, (".lif", ".life"), _fits_life_106
)
LIFE_105 = TextFormat("Life 1.05", lif.read_105)
MCELL = TextFormat("MCell", mcell.read)
NUMBER_GRID = TextFormat("CSV", number_grid.read)
APGCODE = TextFormat("apgcode", apgcode.read)

WRITABLE_FORMATS = RLE, MACROCELL, PLAINTEXT, LIFE_106
_ARRAY_FORMATS: tuple[ArrayFormat, ...] = npy, npz, geotiff

SAVE_SUFFIXES = (
    *(text_format.suffixes[0] for text_format in WRITABLE_FORMATS),
    *(array_format.SUFFIXES[0] for array_format in _ARRAY_FORMATS),
)
"""The usual file extension of each format that can be saved, for dialogs and messages."""
TEXT_SUFFIXES = (*(suffix for one in WRITABLE_FORMATS for suffix in one.suffixes), ".mcl")
"""The file extensions of the text formats for patterns.

Those of writable formats are collected automatically; a read-only format's must be added here.
"""
ARRAY_SUFFIXES = tuple(suffix for one in _ARRAY_FORMATS for suffix in one.SUFFIXES)


def text_format_for(path: Path) -> WritableFormat | None:
    """Return the text format that a file of this name is saved in, ignoring any .gz."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    return next((one for one in WRITABLE_FORMATS if suffix in one.suffixes), None)


def array_format_for(path: Path) -> ArrayFormat | None:
    """Return the array format that a file of this name is saved in, if there is one."""
    return next((one for one in _ARRAY_FORMATS if path.suffix.lower() in one.SUFFIXES), None)


def recognise_array_format(path: Path) -> ArrayFormat | None:
    """Return the array format that the file's content is in, if there is one.

    A pipe can be read only once, so it is never examined and gives None. A model's saved run
    raises `FileError`.
    """
    if not os.path.isfile(path):  # noqa: PTH113 (never raises)
        return None
    run_file.refuse_saved_run(path)
    return next((one for one in _ARRAY_FORMATS if one.recognises(path)), None)
