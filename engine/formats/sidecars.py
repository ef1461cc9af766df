"""The files beside a GeoTIFF that GDAL reads as part of it, and that a save makes stale.

    a.tif.ovr           overviews, which a GIS draws in place of the cells when zoomed out
    a.tif.msk           a mask, which can have overviews of its own in a.tif.msk.ovr
    a.tif.aux.xml       statistics, and perhaps a legend, tags or an overriding georeference
    a.aux, a.tif.aux    any of those in Erdas's format, which names the raster that it is for

GDAL's own list of a dataset's files is not used. That list can hold other datasets' files, such as
the metadata that all bands of a Landsat scene share. World files and .prj files are left alone,
since the georeference inside the GeoTIFF takes precedence over them.
"""

import os
import re
import warnings
from contextlib import suppress
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from lifescope.engine.system import atomic, notices
from lifescope.engine.system.errors import printable
from lifescope.engine.system.extras import require

_SUFFIXES = r"(?:\.ovr|\.msk)+|(?:\.ovr|\.msk)*\.aux\.xml"


def loss(path: Path) -> str:
    """Name the sidecars that hold more than statistics, which a GIS recomputes by itself."""
    missed = [sidecar.name for sidecar in _find(path) if not _has_only_statistics(sidecar)]
    return f"has {', '.join(missed)} beside it, which saving would drop" if missed else ""


def remove(path: Path) -> None:
    """Remove the sidecars of a GeoTIFF that has just been written.

    One that may hold the user's own work, such as a legend, is renamed to end in .bak instead.
    """
    for sidecar in _find(path):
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


def _find(path: Path) -> list[Path]:
    """GDAL looks beside the name that it opens, so both a link and its target can have sidecars."""
    names = {Path(os.path.realpath(path.parent), path.name), Path(os.path.realpath(path))}
    return sorted({sidecar for name in names for sidecar in _beside(name)})


def _beside(raster: Path) -> list[Path]:
    name, stem = re.escape(raster.name), re.escape(raster.stem)
    # GDAL matches these names in either case, on every system.
    pattern = re.compile(rf"({name})(?:{_SUFFIXES})|(?:{name}|{stem})\.aux", re.IGNORECASE)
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
    try:
        dataset = ElementTree.parse(sidecar).getroot()
    except (OSError, ElementTree.ParseError, LookupError, ValueError):
        return False
    return all(map(_is_statistics, dataset))


def _is_statistics(element: ElementTree.Element) -> bool:
    if element.tag in ("PAMRasterBand", "Metadata"):
        return all(map(_is_statistics, element))
    return element.tag == "Histograms" or element.get("key", "").startswith("STATISTICS_")
