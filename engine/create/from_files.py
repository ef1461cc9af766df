"""Worlds from files, streams and text."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, Unpack

from lifescope.engine import formats
from lifescope.engine.create.from_arrays import from_held
from lifescope.engine.create.options import Size, WorldOptions, parse_options
from lifescope.engine.formats import apgcode, catalogue, library
from lifescope.engine.formats.origin import OVERRIDDEN, Origin, in_other_format, stamp_of
from lifescope.engine.formats.reading import read_in_full
from lifescope.engine.overrides import apply_overrides
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules import spell
from lifescope.engine.rules.notation import GivenRule
from lifescope.engine.rules.tables import TableRule
from lifescope.engine.rules.tables.rule_folders import rule_folders_near
from lifescope.engine.search import soups
from lifescope.engine.system import atomic
from lifescope.engine.system.errors import FileError, OptionError
from lifescope.engine.system.memory import Budget
from lifescope.engine.world import World, automaton_of


def load(
    source: str | os.PathLike[str],
    *,
    size: Size = None,
    rule: GivenRule | None = None,
    edges: str | None = None,
    engine: str = "auto",
    memory: int | str | None = None,
) -> World:
    """From a file, else a built-in name, else an apgcode or a search's soup.

    A soup is named by its ID, as in "soup:k_lifescope396" and "soup:D8_1/k_lifescope0".
    Of a zip with several patterns, name one as in "patterns.zip/guns/gosper.rle".

    `size` puts the pattern on a board: one number, or (width, height).
    `rule` is a name such as "HighLife", a spelling such as "B36/S23" or "B3/S23:T80,60", the path
    of a `.rule` file, or what `make_rule` gave.
    `edges` is "dead", "wrap" or "open". Left out, these three are the pattern's own.
    `engine` is "auto", "numpy", "numba", "gpu" or "hashlife".
    `memory` is the most that the cells may take, in bytes or like "500MB". By default it is half
    of RAM, or less in a container.
    """
    options = WorldOptions(rule=rule, edges=edges, engine=engine, memory=memory)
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
            opening = _PatternOpener(text, size, options)
            return opening.world_of(opening.settled(soups.load_soup(text)))
        if not os.path.lexists(path):
            raise FileError(f"{text}: no such file or built-in pattern", library.suggest(text))
    absolute = atomic.absolute(path)
    stamp = stamp_of(path)
    with opened(path) as file:
        if not member and (array_format := catalogue.array_format_in(path)):
            world, loss = _load_array(array_format, path, text, size, options)
        else:
            world, loss = _load_pattern(file, path, member, text, size, options)
    automaton = automaton_of(world)
    automaton.name = Path(member or path).name
    automaton.origin = Origin(absolute, stamp, world.generation, loss)
    return world


def _split_at_zip(path: Path) -> tuple[Path, str | None]:
    """A path may lead through a zip, as in `patterns.zip/guns/gosper.rle`."""
    for parent in path.parents:
        if parent.suffix.lower() == ".zip" and os.path.isfile(parent):  # noqa: PTH113 (never raises)
            return parent, path.relative_to(parent).as_posix()
    return path, None


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}; give a pattern file") from None


def built_in(name: str, *, size: Size = None, **options: Unpack[WorldOptions]) -> World:
    return read(io.BytesIO(library.contents(name)), name, size=size, **options)


def read(
    stream: BinaryIO, name: str, *, size: Size = None, **options: Unpack[WorldOptions]
) -> World:
    opening = _PatternOpener(name, size, options)
    return opening.world_of(opening.settled(formats.read(stream, opening.context)))


def parse(
    text: str,
    *,
    size: Size = None,
    rule: GivenRule | None = None,
    edges: str | None = None,
    engine: str = "auto",
    memory: int | str | None = None,
) -> World:
    """From the text of any format. The keywords are as for `load`."""
    options = WorldOptions(rule=rule, edges=edges, engine=engine, memory=memory)
    if not isinstance(text, str):
        raise OptionError(f"parse takes text, not {type(text).__name__}; use load for a file")
    opening = _PatternOpener("the text", size, options)
    world = opening.world_of(opening.settled(formats.read_text(text, opening.context)))
    automaton = automaton_of(world)
    automaton.name = automaton.notes.name or "pattern"
    return world


class _PatternOpener:
    """The user's options. `folder` is the pattern's, where its rule may lie."""

    def __init__(
        self, name: str, size: Size, options: WorldOptions, folder: Path | None = None
    ) -> None:
        overrides, self._engine, budget = parse_options(options, size)
        nearby = rule_folders_near(folder) if folder else ()
        self._overrides = replace(overrides, nearby=nearby)
        forced = None if overrides.request.rule is None else overrides.request
        self.context = formats.Context(name, budget, forced_rule=forced, nearby=nearby)

    def settled(self, pattern: PatternData) -> PatternData:
        overrides = self._overrides
        if self.context.forced_rule and isinstance(pattern.rule, TableRule):
            # The reader has found the table already, perhaps in a zip.
            overrides = replace(overrides, request=replace(overrides.request, rule=pattern.rule))
        return apply_overrides(pattern, overrides, self.context.name, self.context.budget)

    def world_of(self, settled: PatternData) -> World:
        return World(settled, self.context.name, self._engine, self.context.budget)


def _load_pattern(
    file: BinaryIO, path: Path, member: str | None, name: str, size: Size, options: WorldOptions
) -> tuple[World, str]:
    """Also gives the `Origin.loss`."""
    opening = _PatternOpener(name, size, options, atomic.absolute(path).parent)
    reading = read_in_full(file, replace(opening.context, member=member))
    own = reading.pattern
    settled = opening.settled(own)
    if reading.member:
        loss = in_other_format("zip")
    elif reading.text_format is None:
        loss = in_other_format("a picture")
    elif reading.text_format != catalogue.text_format_for(path):
        loss = in_other_format(reading.text_format.name)
    elif settled.rule_text != own.rule_text or settled.cells.bounds != own.cells.bounds:
        loss = OVERRIDDEN
    else:
        loss = reading.loss
    return opening.world_of(settled), loss


def _load_array(
    array_format: catalogue.ArrayFormat, path: Path, name: str, size: Size, options: WorldOptions
) -> tuple[World, str]:
    """Also gives the `Origin.loss`. A rule or edges change nothing in a file that names none."""
    held = array_format.read(path, Budget.of(options.get("memory")))
    world, loss = from_held(held, name, size, options)
    if array_format != catalogue.array_format_for(path):
        return world, in_other_format(array_format.NAME)
    keeps_shape = held.georeference and held.georeference.fits(automaton_of(world).topology)
    keeps_rule = not held.rule or spell(*held.rule) == world.rule
    return world, (held.loss or loss) if keeps_shape and keeps_rule else OVERRIDDEN
