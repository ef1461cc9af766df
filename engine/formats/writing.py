"""Saves a pattern in the format that the file's name ends in, and says what a save would lose.

There are three degrees of loss. `check_savable` refuses a format that would change how the world
runs. `left_out` and `caveat` describe what an allowed save still omits. `sidecar_loss` describes
the other files that a save would remove.
"""

import gzip
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from lifescope.engine.formats import catalogue, geotiff, npz
from lifescope.engine.formats.archive import MAX_EXPANDED
from lifescope.engine.formats.array_files import refuse_mask, refuse_offset_rows
from lifescope.engine.formats.catalogue import WritableFormat
from lifescope.engine.grid.georeference import Georeference
from lifescope.engine.grid.topology import Topology
from lifescope.engine.pattern_data import Notes, PatternData
from lifescope.engine.rules import LIFE, Rule
from lifescope.engine.rules.binary import has_hexagonal_letters
from lifescope.engine.rules.larger_than_life import LargerThanLife
from lifescope.engine.system import atomic
from lifescope.engine.system.errors import FileError, LimitError
from lifescope.engine.system.memory import Budget


def check_savable(
    path: Path, rule: Rule, topology: Topology, georeference: Georeference | None
) -> None:
    """Raise `FileError` if a world with this rule and grid cannot be saved at `path`.

    That is so if the file name gives no format, if the destination cannot be written, or if the
    format would lose the states, the rule, how the grid's edges behave or which cells are
    permanently dead. No cells are needed, so a caller can ask before a long run. `georeference` is
    that of the array that the world came from, if any.
    """
    if array_format := catalogue.array_format_for(path):
        array_format.check_writable(path, rule, topology, georeference)
    else:
        check_text_holds(path, rule, topology)
    atomic.check_destination(path)


def check_text_holds(path: Path, rule: Rule, topology: Topology) -> None:
    """Raise `FileError` if the text format named by `path`'s suffix would lose the rule or grid."""
    refuse_offset_rows(path, topology)
    refuse_mask(path, topology)
    if not _text_format_for(path).holds_rule and (rule != LIFE or not topology.is_open):
        if rule.states > 2:
            lost = f"{rule.states} states"
        else:
            lost = "edges" if rule == LIFE else f"the rule {rule.name}"
        raise FileError(f"{path}: this format cannot hold {lost}; save as .rle")


def safe_suffixes(topology: Topology) -> list[str]:
    """Return the suffixes of the formats that can save a world on this grid without loss.

    The commonest format comes first.
    """
    return [".npz"] if npz.is_needed_for(topology) else [".rle", ".mc"]


def left_out(path: Path, rule: Rule, topology: Topology) -> str:
    """Return words for the part of a rule or grid that a file saved at `path` would omit, or "".

    `check_savable` allows such a loss only for files that hold an array, such as .npy.
    """
    array_format = catalogue.array_format_for(path)
    return array_format.left_out(rule, topology) if array_format else ""


def sidecar_loss(path: Path) -> str:
    """Return a warning that names the sidecar files that saving to `path` would remove, or "".

    Only a GeoTIFF has sidecar files. The warning is worded to follow the file's name, as
    `Origin.loss` is.
    """
    return geotiff.sidecar_loss(path) if catalogue.array_format_for(path) is geotiff else ""


def caveat(path: Path, rule: Rule, topology: Topology, notes: Notes) -> str:
    """Return a warning to show after saving a pattern, such as that Golly cannot open it, or ""."""
    if catalogue.array_format_for(path):
        lost = left_out(path, rule, topology)
        return lost and f"{path.name} holds only the cells, as an array cannot hold {lost}"
    if rule.steps_true_cells(topology):
        return f"Golly cannot open {path.name}, as it has no truly dead edges (:D) for B0 rules"
    if has_hexagonal_letters(rule):
        return f"Golly cannot open {path.name}, as it has no isotropic rules on hexagons"
    if _text_format_for(path) is catalogue.MACROCELL and isinstance(rule, LargerThanLife):
        return f"Golly cannot open {path.name}, as it has no macrocells for Larger than Life"
    if _text_format_for(path) is catalogue.LIFE_106 and notes != Notes():
        return f"{path.name} holds only the cells, as its format holds no name or comments"
    return ""


def save(
    path: Path, pattern: PatternData, georeference: Georeference | None, budget: Budget
) -> None:
    """Save a pattern in the format that `path` ends in. A failure leaves any old file intact."""
    check_savable(path, pattern.rule, pattern.topology, georeference)
    bounds = pattern.cells.bounds
    if array_format := catalogue.array_format_for(path):
        if (extent := pattern.topology.extent(bounds)) is None:
            raise FileError(f"{path}: there are no cells to make an array of", "save as .rle")
        with atomic.replacing(path) as file:
            array_format.write(file, pattern, extent, georeference, budget)
        if array_format is geotiff:
            geotiff.remove_sidecars(path)
        return
    text_format = _text_format_for(path)
    if bounds and not text_format.fits(bounds):
        better = ".rle" if catalogue.RLE.fits(bounds) else ".mc"
        raise FileError(f"{path}: the pattern reaches too far for this format", f"save as {better}")
    with atomic.replacing(path) as file:
        parts = text_format.write(pattern, budget)
        if path.suffix.lower() == ".gz":
            _write_gzipped(file, parts, path)
        else:
            file.writelines(parts)


def as_rle(pattern: PatternData, budget: Budget) -> str:
    """Return the text of the RLE file that `save` would write for a pattern."""
    return b"".join(rle_parts(pattern, budget)).decode(errors="replace")


def rle_parts(pattern: PatternData, budget: Budget) -> Iterator[bytes]:
    """Return a pattern's RLE as chunks of bytes, or raise `LimitError` if RLE cannot hold it."""
    if pattern.cells.bounds and not catalogue.RLE.fits(pattern.cells.bounds):
        raise LimitError("the pattern reaches too far for RLE", "save as .mc")
    return catalogue.RLE.write(pattern, budget)


def _write_gzipped(file: BinaryIO, parts: Iterator[bytes], path: Path) -> None:
    """Gzip chunks of bytes into a file.

    Raise `LimitError` if their uncompressed total is too large for lifescope to reopen the file.
    """
    with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as packed:
        for part in parts:
            packed.write(part)
            if packed.tell() > MAX_EXPANDED:
                raise LimitError(
                    f"{path} would expand past 256 MB and not open again", "drop the .gz"
                )


def _text_format_for(path: Path) -> WritableFormat:
    if text_format := catalogue.text_format_for(path):
        return text_format
    endings = ", ".join(catalogue.SAVE_SUFFIXES)
    raise FileError(
        f"{path}: the file's name does not say which format to save in; end it in one of {endings}"
    )
