"""Makes worlds from files, streams, text and the names of built-in patterns."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, Unpack

from lifescope.engine import formats
from lifescope.engine.create.from_arrays import from_contents
from lifescope.engine.create.options import Size, WorldOptions, parse_options
from lifescope.engine.formats import apgcode, catalogue, library
from lifescope.engine.formats.origin import OVERRIDE_LOSS, Origin, format_loss, stamp_of
from lifescope.engine.formats.reading import read_with_details
from lifescope.engine.overrides import apply_overrides
from lifescope.engine.pattern_data import PatternData, PatternValue
from lifescope.engine.rules import spell
from lifescope.engine.rules.notation import GivenRule
from lifescope.engine.rules.tables import TableRule
from lifescope.engine.rules.tables.rule_folders import rule_folders_near
from lifescope.engine.search import soups
from lifescope.engine.system import atomic
from lifescope.engine.system.errors import FileError, LifescopeError, OptionError
from lifescope.engine.system.memory import Budget
from lifescope.engine.world import World, automaton_of


def load(
    source: str | os.PathLike[str] | PatternValue,
    *,
    size: Size = None,
    rule: GivenRule | None = None,
    edges: str | None = None,
    engine: str = "auto",
    memory: int | str | None = None,
) -> World:
    """Make a world from a file, a built-in pattern, an apgcode, a soup's ID or a `Pattern`.

    Parameters
    ----------
    source : str, path-like or Pattern
        A string is tried as a file, then as a built-in name such as "acorn", then as an apgcode
        such as "xq4_153" or a soup's ID such as "soup:k_lifescope396". One pattern in a zip is
        named as in "patterns.zip/guns/gosper.rle".
    size : int or (int, int), optional
        The width and height of a board to centre the pattern on.
    rule : str, path-like or rule, optional
        A name such as "HighLife", a spelling such as "B36/S23" or "B3/S23:T80,60", the path of a
        .rule file, or the result of `make_rule`. By default it is the pattern's own.
    edges : {"dead", "wrap", "open"}, optional
        What lies beyond the board. "open" is the unbounded plane. By default the pattern's own
        edges are kept, and a new board has dead ones.
    engine : {"auto", "numpy", "numba", "gpu", "hashlife"}, default "auto"
        What steps the cells. All give the same result, and "auto" moves to the fastest.
    memory : int or str, optional
        The most that the cells may take, in bytes or like "500MB". By default it is half of RAM, or
        less in a container.

    Returns
    -------
    World

    Raises
    ------
    FileError
        If the source cannot be found or read.

    Examples
    --------
    >>> import lifescope as ls
    >>> ls.load("gosper-glider-gun").population
    36
    >>> ls.load("glider", size=(40, 30), edges="wrap").rule
    'B3/S23:T40,30'
    """
    options = WorldOptions(rule=rule, edges=edges, engine=engine, memory=memory)
    if isinstance(source, PatternValue):
        overrides, engine, budget = parse_options(options, size)
        data = apply_overrides(source._data(), overrides, "the pattern", budget)
        return World(data, "pattern", engine, budget)
    path = atomic.expanded(source)
    text = os.fspath(source)
    path, member = _split_at_zip(path)
    if member:
        text = str(path)
    elif not os.path.exists(path) or os.path.isdir(path):  # noqa: PTH110, PTH112 (never raise)
        if name := library.find(text):
            return built_in(name, size=size, **options)
        if apgcode.is_code(text):
            return read(io.BytesIO(text.encode()), text, size=size, **options)
        if soups.is_soup_name(text):
            opener = _PatternOpener(text, size, options)
            return opener.world_of(opener.with_overrides(soups.load_soup(text)))
        if not os.path.lexists(path):
            raise FileError(f"{text}: no such file or built-in pattern", library.suggest(text))
    absolute = atomic.absolute(path)
    stamp = stamp_of(path)
    with opened(path) as file:
        if not member and (array_format := catalogue.recognise_array_format(path)):
            world, loss = _load_array(array_format, path, text, size, options)
        else:
            world, loss = _load_pattern(file, path, member, text, size, options)
    automaton = automaton_of(world)
    automaton.name = Path(member or path).name
    automaton.origin = Origin(absolute, stamp, world.generation, loss)
    return world


def can_load(text: str) -> bool:
    """Return whether some text names a file, a built-in pattern, an apgcode or a soup."""
    with suppress(LifescopeError):  # A pattern's text need not be a valid path.
        path, member = _split_at_zip(atomic.expanded(text))
        if member or (os.path.lexists(path) and not os.path.isdir(path)):  # noqa: PTH112
            return True
    return bool(library.find(text)) or apgcode.is_code(text) or soups.is_soup_name(text)


def _split_at_zip(path: Path) -> tuple[Path, str | None]:
    """Split a path like `patterns.zip/guns/gosper.rle` into the zip and its member, if any."""
    for parent in path.parents:
        if parent.suffix.lower() == ".zip" and os.path.isfile(parent):  # noqa: PTH113 (never raises)
            return parent, path.relative_to(parent).as_posix()
    return path, None


@contextmanager
def opened(path: Path, way_out: str = "give a pattern file") -> Iterator[BinaryIO]:
    """Open a file for reading, and turn any `OSError` into a `FileError`."""
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}; {way_out}") from None


def built_in(name: str, *, size: Size = None, **options: Unpack[WorldOptions]) -> World:
    return read(io.BytesIO(library.contents(name)), name, size=size, **options)


def read(
    stream: BinaryIO, name: str, *, size: Size = None, **options: Unpack[WorldOptions]
) -> World:
    opener = _PatternOpener(name, size, options)
    return opener.world_of(opener.with_overrides(formats.read(stream, opener.context)))


def parse(
    text: str,
    *,
    size: Size = None,
    rule: GivenRule | None = None,
    edges: str | None = None,
    engine: str = "auto",
    memory: int | str | None = None,
) -> World:
    """Make a world from the text of a pattern, in any of the text formats.

    Parameters
    ----------
    text : str
        The pattern, such as RLE or a picture in dots and Os. The format is recognised.
    size, rule, edges, engine, memory : optional
        The board, the rule, its edges, the engine and the memory limit, as for `load`.

    Returns
    -------
    World

    Examples
    --------
    >>> import lifescope as ls
    >>> ls.parse("bo$2bo$3o!").population
    5
    """
    options = WorldOptions(rule=rule, edges=edges, engine=engine, memory=memory)
    if not isinstance(text, str):
        raise OptionError(f"parse takes text, not {type(text).__name__}; use load for a file")
    opener = _PatternOpener("the text", size, options)
    world = opener.world_of(opener.with_overrides(formats.read_text(text, opener.context)))
    automaton = automaton_of(world)
    automaton.name = automaton.notes.name or "pattern"
    return world


class _PatternOpener:
    """Applies the user's options while one pattern is read and made into a world.

    `folder` holds the pattern's file, and is the first place searched for a .rule file.
    """

    def __init__(
        self, name: str, size: Size, options: WorldOptions, folder: Path | None = None
    ) -> None:
        overrides, self._engine, budget = parse_options(options, size)
        nearby = rule_folders_near(folder) if folder else ()
        self._overrides = replace(overrides, nearby=nearby)
        forced = None if overrides.request.rule is None else overrides.request
        self.context = formats.ReadContext(name, budget, forced_rule=forced, nearby=nearby)

    def with_overrides(self, pattern: PatternData) -> PatternData:
        overrides = self._overrides
        if self.context.forced_rule and isinstance(pattern.rule, TableRule):
            # The reader has found the table already, perhaps in a zip.
            overrides = replace(overrides, request=replace(overrides.request, rule=pattern.rule))
        return apply_overrides(pattern, overrides, self.context.name, self.context.budget)

    def world_of(self, overridden: PatternData) -> World:
        return World(overridden, self.context.name, self._engine, self.context.budget)


def _load_pattern(
    file: BinaryIO, path: Path, member: str | None, name: str, size: Size, options: WorldOptions
) -> tuple[World, str]:
    """Load a world from a text, image or zip file.

    Also return a warning of what saving over the file would lose (`Origin.loss`), or "".
    """
    opener = _PatternOpener(name, size, options, atomic.absolute(path).parent)
    reading = read_with_details(file, replace(opener.context, member=member))
    own = reading.pattern
    overridden = opener.with_overrides(own)
    if reading.member:
        loss = format_loss("zip")
    elif reading.text_format is None:
        loss = format_loss("a picture")
    elif reading.text_format != catalogue.text_format_for(path):
        loss = format_loss(reading.text_format.name)
    elif overridden.rule_text != own.rule_text or overridden.cells.bounds != own.cells.bounds:
        loss = OVERRIDE_LOSS
    else:
        loss = reading.loss
    return opener.world_of(overridden), loss


def _load_array(
    array_format: catalogue.ArrayFormat, path: Path, name: str, size: Size, options: WorldOptions
) -> tuple[World, str]:
    """Load a world from a file in an array format, such as .npy.

    Also return a warning of what saving over the file would lose (`Origin.loss`), or "". Overriding
    the rule or the grid's edges counts as a loss only if the file specifies its own.
    """
    contents = array_format.read(path, Budget.of(options.get("memory")))
    world, loss = from_contents(contents, name, size, options)
    if array_format != catalogue.array_format_for(path):
        return world, format_loss(array_format.NAME)
    keeps_shape = contents.georeference and contents.georeference.fits(automaton_of(world).topology)
    keeps_rule = not contents.rule or spell(*contents.rule) == world.rule
    return world, (contents.loss or loss) if keeps_shape and keeps_rule else OVERRIDE_LOSS
