"""Reads and writes GeoTIFF: one band of states, a position on a map, and our own tags for the rule.

    LIFESCOPE_RULE          the rule and the edges
    LIFESCOPE_DEFINITION    for a rule table, the text of its `.rule` file as a JSON string
    LIFESCOPE_VERSION       2, meaning that the band holds real states. Version 1 lacked this tag,
                            and held a B0 rule's stored cells
    LIFESCOPE_GENERATION    written only if the rule's background blinks, since what lies outside
                            a `:P` board then depends on the generation

This module provides the `ArrayFormat` protocol of `catalogue.py`. It also deals with sidecars, the
files beside a GeoTIFF that GDAL reads as part of it, and that a save makes stale:

    a.tif.ovr           overviews, which a GIS draws in place of the cells when zoomed out
    a.tif.msk           a mask, which can have overviews of its own in a.tif.msk.ovr
    a.tif.aux.xml       statistics, and perhaps a legend, tags or an overriding georeference
    a.aux, a.tif.aux    any of those in Erdas's format, which names the raster that it is for

GDAL's own list of a dataset's files is not used. That list can hold other datasets' files, such as
the metadata that all bands of a Landsat scene share. World files (.tfw) and .prj files are left
alone, since the georeference inside the GeoTIFF takes precedence over them.
"""

import json
import os
import re
import warnings
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from lifescope.engine.formats.array_files import ArrayContents, bands_of, refuse_offset_rows
from lifescope.engine.formats.origin import content_loss
from lifescope.engine.grid import arrays
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.georeference import Georeference
from lifescope.engine.grid.topology import Topology
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules import Rule
from lifescope.engine.rules.notation import parse_stored
from lifescope.engine.system import atomic, notices
from lifescope.engine.system.errors import FileError, printable, reporting_damage
from lifescope.engine.system.extras import require
from lifescope.engine.system.memory import Budget
from lifescope.engine.system.numbers import MAX_DIGITS

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

NAME = "GeoTIFF"
SUFFIXES: tuple[str, ...] = (".tif", ".tiff")

_TIFF = (b"II*\0", b"MM\0*")
_BIG_TIFF = (b"II+\0", b"MM\0+")
# The TIFF fields for a pixel's size, tie points, a transformation, and the keys of a CRS.
_MAP_FIELDS = {33550, 33922, 34264, 34735}
# All the fields that a save writes anew, or has no need of.
_KEPT_FIELDS = {
    *(256, 257, 258, 259, 262, 277, 284, 317, 339),  # The size, dtype and compression.
    *(273, 278, 279, 322, 323, 324, 325),  # Strips or tiles.
    *_MAP_FIELDS,
    *(34736, 34737),  # The rest of a CRS.
    *(42112, 42113),  # GDAL's tags, and its nodata value.
}
_GDAL_TAGS_FIELD = 42112
# The name of each tag in that field, which is XML. A band's description and units are tags too.
_TAG_NAME = re.compile(r'<Item name="([^"]*)"')

RULE_TAG = "LIFESCOPE_RULE"
_DEFINITION_TAG = "LIFESCOPE_DEFINITION"
_VERSION_TAG = "LIFESCOPE_VERSION"
_GENERATION_TAG = "LIFESCOPE_GENERATION"
_VERSION = "2"
_GENERATION = re.compile(rf"[0-9]{{1,{MAX_DIGITS}}}")


def recognises(path: Path) -> bool:
    """Return whether the file is a TIFF with a position on a map.

    Any other TIFF is read as an image, which needs no rasterio.
    """
    return not _MAP_FIELDS.isdisjoint(first_directory(path) or ())


def first_directory(path: Path) -> Any:
    """Return the fields of a TIFF's first image, or None if they cannot be read."""
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        header = file.read(16)
        if not header.startswith(_TIFF + _BIG_TIFF):
            return None
        from PIL.TiffImagePlugin import ImageFileDirectory_v2

        try:
            # Pillow recognises only a little-endian BigTIFF header, so `prefix` gives byte order.
            is_big = header.startswith(_BIG_TIFF)
            start = _BIG_TIFF[0] + header[4:] if is_big else header[:8]
            fields = ImageFileDirectory_v2(start, prefix=header[:2])
            file.seek(fields.next)
            fields.load(file)
        except Exception:  # images.py will say what is wrong with the file.
            return None
    return fields


def _rasterio() -> Any:
    return require("rasterio", "gridkit", "GeoTIFF")


def read(path: Path, budget: Budget) -> ArrayContents:
    rasterio = _rasterio()
    with (
        reporting_damage(path, "GeoTIFF"),
        warnings.catch_warnings(action="ignore"),
        rasterio.open(path.absolute(), driver="GTiff") as file,
    ):
        if file.count != 1:
            raise FileError(f"{path} has {file.count} bands; save the one with the cells alone")
        if file.transform.b or file.transform.d:
            raise FileError(f"{path} is rotated; warp it to be north-up first")
        budget.check(file.width * file.height * np.dtype(file.dtypes[0]).itemsize, str(path))
        # A mask band marks missing cells as a nodata value does.
        has_mask_band = rasterio.enums.MaskFlags.per_dataset in file.mask_flag_enums[0]
        has_only_mask = has_mask_band and not (file.overviews(1) or file.subdatasets)
        cells = file.read(1, masked=has_mask_band)
        georeference = Georeference(
            cells.shape, cells.dtype, tuple(file.bounds), file.crs, file.nodata
        )
        tags = file.tags()
        has_control_points = bool(file.gcps[0])
    generation = tags.get(_GENERATION_TAG, "0")
    if tags.get(_VERSION_TAG, _VERSION) != _VERSION or not _GENERATION.fullmatch(generation):
        raise FileError(f"{path} has tags that this version of lifescope cannot read; upgrade it")
    holds_stored_cells = RULE_TAG in tags and _VERSION_TAG not in tags
    extra = "control points" if has_control_points else _extra_in(path, tags, has_only_mask)
    loss = content_loss(extra) if extra else ""
    return ArrayContents(
        cells, georeference, _rule_in(path, tags), int(generation), holds_stored_cells, loss
    )


def _rule_in(path: Path, tags: dict[str, str]) -> tuple[Rule, Topology] | None:
    try:
        definition = str(json.loads(tags.get(_DEFINITION_TAG, '""')))
    except (ValueError, RecursionError):
        raise FileError(f"{path}: the definition of its rule is damaged") from None
    return parse_stored(tags[RULE_TAG], definition, str(path)) if RULE_TAG in tags else None


def _extra_in(path: Path, tags: dict[str, str], has_only_mask: bool) -> str:
    """Name something in a GeoTIFF that saving over it would drop, or return "" if nothing."""
    fields = first_directory(path)
    # A mask band is a second image in the file, which `write` puts back.
    if fields is None or (fields.next and not has_only_mask):
        return "overviews or more images"
    with warnings.catch_warnings(action="ignore"):
        names = set(_TAG_NAME.findall(str(fields.get(_GDAL_TAGS_FIELD, ""))))
    ours = {RULE_TAG, _DEFINITION_TAG, _VERSION_TAG, _GENERATION_TAG}
    has_others = names - ours or set(fields) - _KEPT_FIELDS
    if has_others or tags.get("AREA_OR_POINT", "Area") != "Area":
        return "other programs' tags"
    return ""


def left_out(rule: Rule, topology: Topology) -> str:
    return ""


def check_writable(
    path: Path, rule: Rule, topology: Topology, georeference: Georeference | None
) -> None:
    refuse_offset_rows(path, topology)
    if not (georeference and georeference.bounds and georeference.fits(topology)):
        better = ".npz" if topology.mask else ".rle"
        raise FileError(
            f"{path}: this world has no map coordinates, which a GeoTIFF needs; save as {better}"
        )
    _rasterio()


def write(
    file: BinaryIO,
    pattern: PatternData,
    extent: Rect,
    georeference: Georeference | None,
    budget: Budget,
) -> None:
    assert georeference and georeference.bounds
    rasterio = _rasterio()
    dtype = np.dtype(np.uint8) if georeference.dtype == bool else georeference.dtype
    arrays.check_size(extent, budget, dtype.itemsize)
    profile = {
        "driver": "GTiff",
        "width": extent.width,
        "height": extent.height,
        "count": 1,
        "dtype": dtype,
        "crs": georeference.crs,
        "nodata": georeference.nodata,
        "transform": rasterio.transform.from_bounds(
            *georeference.bounds, extent.width, extent.height
        ),
        "compress": "deflate",
    }
    # With no nodata value to mark them, masked cells go into a mask band within the file.
    band_mask = None if georeference.can_mark_missing else pattern.topology.mask
    with (
        warnings.catch_warnings(action="ignore"),
        rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True),
        rasterio.MemoryFile() as memory,
    ):
        with memory.open(**profile) as raster:
            for rows, values in bands_of(pattern, extent, georeference, budget):
                window = (rows.start, rows.stop), (0, extent.width)
                raster.write(values.astype(dtype, copy=False), 1, window=window)
                if band_mask:
                    raster.write_mask(~band_mask.read(extent.rows(rows)), window=window)
            raster.update_tags(**_tags_for(pattern))
        file.write(memory.getbuffer())


def _tags_for(pattern: PatternData) -> dict[str, str]:
    tags = {RULE_TAG: pattern.rule_text, _VERSION_TAG: _VERSION}
    if pattern.rule.definition:
        tags[_DEFINITION_TAG] = json.dumps(pattern.rule.definition)
    if pattern.rule.alternates:
        tags[_GENERATION_TAG] = str(pattern.generation)
    return tags


_SIDECAR_SUFFIXES = r"(?:\.ovr|\.msk)+|(?:\.ovr|\.msk)*\.aux\.xml"


def sidecar_loss(path: Path) -> str:
    """Return a warning that names the files that saving over a GeoTIFF would remove, or "".

    These are its sidecars, the files beside it that GDAL reads as part of it. Those with nothing
    but statistics do not count, since a GIS recomputes them. The warning is worded to follow the
    file's name, as `Origin.loss` is.
    """
    missed = [sidecar.name for sidecar in _find_sidecars(path) if not _has_only_statistics(sidecar)]
    return f"has {', '.join(missed)} beside it, which saving would drop" if missed else ""


def remove_sidecars(path: Path) -> None:
    """Remove the sidecars of a GeoTIFF that has just been written.

    One that may hold the user's own work, such as a legend, is renamed to end in .bak instead.
    """
    for sidecar in _find_sidecars(path):
        try:
            if sidecar.suffix.lower() in (".ovr", ".msk") or _has_only_statistics(sidecar):
                atomic.retry_while_in_use(partial(sidecar.unlink, missing_ok=True))
                continue
            backup = atomic.free_name(sidecar.with_name(sidecar.name + ".bak"))
            atomic.retry_while_in_use(partial(sidecar.rename, backup))
            outcome = f"is now {backup.name}"
        except OSError as error:
            outcome = f"cannot be removed ({error.strerror}); delete it, or a GIS will use it"
        notices.tell(printable(f"{sidecar.name} was for the old {path.name}, and {outcome}"))


def _find_sidecars(path: Path) -> list[Path]:
    """List a GeoTIFF's sidecars, the files beside it that GDAL reads as part of it.

    GDAL looks beside the name that it opens, so both a link and its target can have sidecars.
    """
    names = {Path(os.path.realpath(path.parent), path.name), Path(os.path.realpath(path))}
    return sorted({sidecar for name in names for sidecar in _sidecars_beside(name)})


def _sidecars_beside(raster: Path) -> list[Path]:
    name, stem = re.escape(raster.name), re.escape(raster.stem)
    # GDAL matches these names in either case, on every system.
    pattern = re.compile(rf"({name})(?:{_SIDECAR_SUFFIXES})|(?:{name}|{stem})\.aux", re.IGNORECASE)
    found = []
    with suppress(OSError):
        for file in raster.parent.iterdir():
            if (match := pattern.fullmatch(file.name)) and file.is_file():
                owner = match[1] or _raster_named_in(file)
                if owner and not _is_another_file(raster.parent / owner, raster):
                    found.append(file)
    return found


def _is_another_file(owner: Path, raster: Path) -> bool:
    return owner.exists() and not owner.samefile(raster)


def _raster_named_in(aux: Path) -> str | None:
    """Return the name of the raster that an Erdas .aux file is for, or None for any other file."""
    rasterio = require("rasterio", "gridkit", "GeoTIFF")
    with (
        suppress(rasterio.errors.RasterioError),
        warnings.catch_warnings(action="ignore"),
        rasterio.open(aux, driver="HFA") as file,
    ):
        return str(file.tags(ns="HFA").get("HFA_DEPENDENT_FILE", ""))
    return None


def _has_only_statistics(sidecar: Path) -> bool:
    from xml.etree import ElementTree

    try:
        dataset = ElementTree.parse(sidecar).getroot()
    except (OSError, ElementTree.ParseError, LookupError, ValueError):
        return False
    return all(map(_is_statistics, dataset))


def _is_statistics(element: "Element") -> bool:
    if element.tag in ("PAMRasterBand", "Metadata"):
        return all(map(_is_statistics, element))
    return element.tag == "Histograms" or element.get("key", "").startswith("STATISTICS_")
