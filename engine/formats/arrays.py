"""Arrays from users, and the files that hold one: `.npy` and GeoTIFF."""

import os
import re
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from lifescope.engine.cells import bits
from lifescope.engine.cells.bits import States
from lifescope.engine.errors import FileError, OptionError, describe_count
from lifescope.engine.pattern import Pattern
from lifescope.engine.rules import LIFE, Rule, spell
from lifescope.engine.space.geometry import Rect
from lifescope.engine.space.georeference import Place
from lifescope.engine.space.topology import Surface, Topology
from lifescope.engine.support.atomic import replacing
from lifescope.engine.support.extras import require
from lifescope.engine.support.memory import Budget

SUFFIXES = (".npy", ".tif", ".tiff")
_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_GEO_TAGS = {33550, 33922, 34264, 34735}
_RULE_TAG, _VERSION_TAG, _GENERATION_TAG = (
    "LIFESCOPE_RULE",
    "LIFESCOPE_VERSION",
    "LIFESCOPE_GENERATION",
)
_VERSION = "2"


@dataclass(frozen=True)
class Held:
    """An array, and what its file or its grid says about it."""

    cells: ArrayLike
    place: Place | None = None
    rule: str | None = None
    generation: int = 0
    is_picture: bool = False
    """Version 1 of our GeoTIFF tags held a B0 rule's picture, and not its true cells."""


def states_of(cells: ArrayLike) -> States:
    try:
        array = np.asarray(cells)
    except ValueError:
        raise OptionError("the rows of the array differ in length") from None
    if array.dtype.kind not in "biuf":
        raise OptionError(f"the array must hold bools or whole numbers, not {array.dtype}")
    if np.ma.is_masked(cells):
        raise OptionError("the array has masked cells; fill them first, as with .filled(0)")
    with np.errstate(invalid="ignore"):
        states = array.astype(np.uint8, copy=False)
    if array.dtype.char not in "?B" and (wrong := states != array).any():
        at = np.unravel_index(wrong.argmax(), array.shape)
        raise OptionError(
            f"the array holds {array[at]} at {[int(n) for n in at]}, "
            "but a state is a whole number from 0 to 255"
        )
    return states


def read(path: Path, budget: Budget) -> Held | None:
    """None unless the file's content is of either kind."""
    if not os.path.isfile(path):  # noqa: PTH113 (never raises)
        return None
    with path.open("rb") as file:
        start = file.read(16)
    if start.startswith(b"\x93NUMPY"):
        try:
            cells = np.load(path, mmap_mode="r", allow_pickle=False)
        except Exception:  # A damaged header raises whatever numpy's parser meets.
            raise FileError(f"{path}: the array is damaged, cut short, or holds objects") from None
        budget.check(2 * cells.size, str(path))
        return Held(cells, Place(cells.shape, cells.dtype))
    return _read_geotiff(path, budget) if start.startswith(_TIFF) and _is_geotiff(path) else None


def _is_geotiff(path: Path) -> bool:
    from PIL.TiffImagePlugin import ImageFileDirectory_v2

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        header = file.read(16)
        try:
            tags = ImageFileDirectory_v2(header if b"+" in header[2:4] else header[:8])
            file.seek(tags.next)
            tags.load(file)
        except Exception:  # The picture reader says what is wrong with it.
            return False
    return not _GEO_TAGS.isdisjoint(tags)


def _read_geotiff(path: Path, budget: Budget) -> Held:
    rasterio = require("rasterio", "gridkit", "GeoTIFF")
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            rasterio.open(path.absolute(), driver="GTiff") as file,
        ):
            if file.count != 1:
                raise FileError(f"{path} has {file.count} bands; save the one with the cells alone")
            if file.transform.b or file.transform.d:
                raise FileError(f"{path} is rotated; warp it to be north-up first")
            budget.check(file.width * file.height * np.dtype(file.dtypes[0]).itemsize, str(path))
            # A mask band marks missing cells as a nodata value does.
            cells = file.read(1, masked=file.nodata is None)
            place = Place(cells.shape, cells.dtype, tuple(file.bounds), file.crs, file.nodata)
            tags = file.tags()
    except rasterio.errors.RasterioError:
        raise FileError(f"{path}: the GeoTIFF is damaged or cut short") from None
    generation = tags.get(_GENERATION_TAG, "0")
    if tags.get(_VERSION_TAG, _VERSION) != _VERSION or not re.fullmatch(
        "[0-9]{1,4000}", generation
    ):
        raise FileError(f"{path} has tags that this version of lifescope cannot read; upgrade it")
    is_picture = _RULE_TAG in tags and _VERSION_TAG not in tags
    return Held(cells, place, tags.get(_RULE_TAG), int(generation), is_picture)


def _tags_for(pattern: Pattern) -> dict[str, str]:
    tags = {_RULE_TAG: pattern.rule_text, _VERSION_TAG: _VERSION}
    if pattern.rule.alternates:
        # Which generations are inverted, and so what lies outside `:P`, depends on it.
        tags[_GENERATION_TAG] = str(pattern.generation)
    return tags


def is_named(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def left_out(path: Path, rule: Rule, topology: Topology) -> str:
    """A `.npy` file opens as Life with dead edges, so it holds only a world that is that."""
    has_dead_edges = topology.rect and topology.surface is Surface.PLANE
    if path.suffix.lower() != ".npy" or (rule == LIFE and has_dead_edges):
        return ""
    if rule == LIFE and topology.is_open:
        return "the unbounded plane"
    return f"the rule and edges {spell(rule, topology)}"


def check_writable(path: Path, rule: Rule, topology: Topology, place: Place | None) -> None:
    """Data that came as an array can go back as one, whatever was done with it."""
    if path.suffix.lower() != ".npy":
        if not (place and place.bounds and place.fits(topology)):
            raise FileError(f"{path}: this world has no place on a map; save as .rle")
        require("rasterio", "gridkit", "GeoTIFF")
    elif place is None and (lost := left_out(path, rule, topology)):
        raise FileError(f"{path}: an array cannot hold {lost}; save as .rle")


def check_size(rect: Rect, budget: Budget) -> None:
    what = f"an array of {describe_count(rect.width)}×{describe_count(rect.height)} cells"
    size = max(1, rect.width) * max(1, rect.height)
    budget.check(size, what, "save the world as .rle or .mc instead")


def write(path: Path, pattern: Pattern, place: Place | None, budget: Budget) -> None:
    if (extent := pattern.topology.extent(pattern.cells.bounds)) is None:
        raise FileError(f"{path}: there are no cells to make an array of; save as .rle")
    check_size(extent, budget)
    states = bits.unpack(pattern.true_cells.blocks(budget).dense(extent), extent.width)
    values = place.values(states) if place else states
    with replacing(path) as file:
        if path.suffix.lower() == ".npy":
            np.save(file, values)
            return
        assert place and place.bounds
        rasterio = require("rasterio", "gridkit", "GeoTIFF")
        height, width = values.shape
        profile = {
            "driver": "GTiff",
            "width": width,
            "height": height,
            "count": 1,
            "dtype": np.uint8 if values.dtype == bool else values.dtype,
            "crs": place.crs,
            "nodata": place.nodata,
            "transform": rasterio.transform.from_bounds(*place.bounds, width, height),
            "compress": "deflate",
        }
        with warnings.catch_warnings(action="ignore"), rasterio.MemoryFile() as memory:
            with memory.open(**profile) as raster:
                raster.write(values.astype(profile["dtype"], copy=False), 1)
                raster.update_tags(**_tags_for(pattern))
            file.write(memory.getbuffer())
