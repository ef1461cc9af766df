"""From a pattern to a file, in the format that the file's name ends in."""

import gzip
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from lifescope.engine.errors import FileError, LimitError
from lifescope.engine.formats import arrays, life106, macrocell, plaintext, rle
from lifescope.engine.formats.reading import MAX_EXPANDED
from lifescope.engine.formats.source import MAX_COORDINATE, MAX_LINE
from lifescope.engine.pattern import Pattern
from lifescope.engine.rules import LIFE, Rule
from lifescope.engine.space.geometry import Rect
from lifescope.engine.space.georeference import Place
from lifescope.engine.space.topology import Topology
from lifescope.engine.support import atomic
from lifescope.engine.support.memory import Budget
from lifescope.engine.support.numbers import TOO_LARGE

_MAX_PICTURE_CELLS = 1 << 32


@dataclass(frozen=True)
class _Writer:
    encode: Callable[[Pattern, Budget], Iterator[bytes]]
    holds_rule: bool = False
    holds: Callable[[Rect], bool] = lambda bounds: True


_LIFE_106 = _Writer(
    life106.write,
    holds=Rect(0, 0, 1, 1).grown(MAX_COORDINATE, MAX_COORDINATE).contains,
)
_WRITERS = {
    ".rle": _Writer(
        rle.write,
        holds_rule=True,
        holds=lambda box: (
            max(box[2:]) <= MAX_COORDINATE and max(abs(box.x), abs(box.y)) < TOO_LARGE
        ),
    ),
    ".mc": _Writer(macrocell.write, holds_rule=True),
    ".cells": _Writer(
        plaintext.write,
        holds=lambda box: box.width < MAX_LINE and box.width * box.height <= _MAX_PICTURE_CELLS,
    ),
    ".lif": _LIFE_106,
    ".life": _LIFE_106,
}


def check_savable(path: Path, rule: Rule, topology: Topology, place: Place | None) -> None:
    """Refuses, before a long run, a name that gives no format or one that would lose the states,
    the rule or the edges. `place` is that of the array that the world came from, if any."""
    if topology.offset_rows is not None:
        raise FileError(f"{path}: no file format holds hexagons in offset rows; use to_grid()")
    if arrays.is_named(path):
        arrays.check_writable(path, rule, topology, place)
    elif not _writer(path).holds_rule and (rule != LIFE or not topology.is_open):
        if rule.states > 2:
            lost = f"{rule.states} states"
        else:
            lost = "edges" if rule == LIFE else f"the rule {rule.name}"
        raise FileError(f"{path}: this format cannot hold {lost}; save as .rle")
    atomic.check_destination(path)


def left_out(path: Path, rule: Rule, topology: Topology) -> str:
    """What a save that `check_savable` allows would still leave out of the world, if anything."""
    return arrays.left_out(path, rule, topology) if arrays.is_named(path) else ""


def caveat(path: Path, rule: Rule, topology: Topology) -> str:
    """What the user should be told on saving, if anything."""
    if rule.steps_true_cells(topology) and not arrays.is_named(path):
        return f"Golly cannot open {path.name}, as it has no truly dead edges (:D) for B0 rules"
    return ""


def save(path: Path, pattern: Pattern, place: Place | None, budget: Budget) -> None:
    """Atomically."""
    check_savable(path, pattern.rule, pattern.topology, place)
    if arrays.is_named(path):
        arrays.write(path, pattern, place, budget)
        return
    writer = _writer(path)
    if pattern.cells.bounds and not writer.holds(pattern.cells.bounds):
        better = ".rle" if _WRITERS[".rle"].holds(pattern.cells.bounds) else ".mc"
        raise FileError(f"{path}: the pattern reaches too far for this format; save as {better}")
    with atomic.replacing(path) as file:
        parts = writer.encode(pattern, budget)
        if path.suffix.lower() == ".gz":
            with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as packed:
                for part in parts:
                    packed.write(part)
                    if packed.tell() > MAX_EXPANDED:
                        raise LimitError(
                            f"{path} would expand past 256 MB and not open again; drop the .gz"
                        )
        else:
            file.writelines(parts)


def as_rle(pattern: Pattern, budget: Budget) -> str:
    return b"".join(rle.write(pattern, budget)).decode(errors="replace")


def _writer(path: Path) -> _Writer:
    writer = _WRITERS.get(Path(path.name.lower().removesuffix(".gz")).suffix)
    if writer is None:
        raise FileError(
            f"{path}: the name gives no format; end it in .rle, .mc, .cells, .lif or .npy"
        )
    return writer
