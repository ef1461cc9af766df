"""Worlds from files, streams and text."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Unpack

from lifescope.engine import formats, library
from lifescope.engine.create.from_arrays import from_held
from lifescope.engine.create.options import Options, Size, unpack
from lifescope.engine.errors import FileError, OptionError
from lifescope.engine.formats import apgcode, catalogue
from lifescope.engine.formats.origin import Origin, stamp_of
from lifescope.engine.pattern import Pattern
from lifescope.engine.space.placement import settle
from lifescope.engine.space.topology import Topology
from lifescope.engine.support.atomic import expanded
from lifescope.engine.support.memory import Budget
from lifescope.engine.world import World, automaton_of


def load(source: str | os.PathLike[str], *, size: Size = None, **options: Unpack[Options]) -> World:
    """From a file, else a built-in name, else an apgcode."""
    path, text = expanded(source), os.fspath(source)
    if not os.path.exists(path) or os.path.isdir(path):  # noqa: PTH110, PTH112 (never raise)
        if name := library.find(text):
            return built_in(name, size=size, **options)
        if apgcode.is_code(text):
            return read(io.BytesIO(text.encode()), text, size=size, **options)
        if not os.path.lexists(path):
            raise FileError(f"{text}: no such file or built-in pattern; {library.suggest(text)}")
    stamp = stamp_of(path)
    with opened(path) as file:
        if array_format := catalogue.array_format_in(path):
            held = array_format.read(path, Budget.of(options.get("memory")))
            world = from_held(held, text, size, options)
        else:
            world = read(file, text, size=size, **options)
    if size or options.get("rule") or options.get("edges"):
        loss = "was opened with another rule or grid than its own"
    elif not path.name.lower().removesuffix(".gz").endswith((".rle", ".mc", ".cells", ".npy")):
        loss = "is in a format that lifescope cannot write in full"
    else:
        loss = ""
    automaton = automaton_of(world)
    automaton.name = path.name
    automaton.origin = Origin(path.absolute(), stamp, world.generation, loss)
    return world


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}; give a pattern file") from None


def built_in(name: str, *, size: Size = None, **options: Unpack[Options]) -> World:
    return read(io.BytesIO(library.contents(name)), name, size=size, **options)


def read(stream: BinaryIO, name: str, *, size: Size = None, **options: Unpack[Options]) -> World:
    return _open(lambda context: formats.read(stream, context), name, size, options)


def parse(text: str, *, size: Size = None, **options: Unpack[Options]) -> World:
    """From the text of any format."""
    if not isinstance(text, str):
        raise OptionError(f"parse takes text, not {type(text).__name__}; use load for a file")
    world = _open(lambda context: formats.read_text(text, context), "the text", size, options)
    automaton = automaton_of(world)
    automaton.name = automaton.notes.name or "pattern"
    return world


def _open(
    reader: Callable[[formats.Context], Pattern], name: str, size: Size, options: Options
) -> World:
    overrides, engine, budget = unpack(options, size)
    pattern = reader(formats.Context(name, budget, forced_rule=overrides.rule_on(Topology())))
    return World(settle(pattern, overrides, name, budget), name, engine, budget)
