"""Opens a file as a world if it is a pattern, and otherwise as data.

A file is tried as a pattern first, so an array of 0s and 1s is a world of Life. If that fails and
the file is in a format for data, it opens as data. But if it was clearly meant as a pattern, the
first failure is reported, since a picture of it would hide the fault.
"""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Unpack

from lifescope.engine import create
from lifescope.engine.data_files import geotiff, images, netcdf, npy
from lifescope.engine.data_files.quantity import Quantity
from lifescope.engine.formats import run_file
from lifescope.engine.formats.origin import Origin
from lifescope.engine.models.frame_series import FrameSeries
from lifescope.engine.models.recording import Recording
from lifescope.engine.system import atomic, notices
from lifescope.engine.system.errors import Advice, FileError, LifescopeError
from lifescope.engine.system.memory import Budget
from lifescope.engine.world import World

_Reader = Callable[[Budget], dict[str, Quantity]]
"""A function that reads a data file, such as NetCDF, within a memory budget.

It returns each variable in the file, such as a temperature, as a `Quantity` under its name.
"""


def open_world_or_data(
    source: str | Path, **options: Unpack[create.WorldOptions]
) -> World | Recording:
    """Open whatever `load` takes as a world, or else a data file as a picture or a film."""
    try:
        return create.load(source, **options)
    except LifescopeError as error:
        failure = error.with_traceback(None)  # The traceback would keep a large array alive.
    path, member = _split_at_netcdf(atomic.expanded(source))
    if not (read := _reader_for(path, member)):
        raise failure
    budget = Budget.of(options.get("memory"))
    told: list[str] = []
    with notices.redirected_to(told.append):
        quantities = read(budget)
    if any(one.is_pattern for one in quantities.values()):
        raise failure
    for notice in told:
        notices.tell(notice)
    return _recording_of(quantities, path, member, budget)


def open_data(source: str | Path, memory: int | str | None = None) -> Recording:
    """Open a file as a picture or a film, even if it could be a pattern."""
    path, member = _split_at_netcdf(atomic.expanded(source))
    if not (read := _reader_for(path, member)):
        with create.opened(path, "give a file of data"):
            run_file.refuse_saved_run(path)
            raise FileError(
                f"{source} is not a GeoTIFF, a NetCDF file, a .npy file or an image",
                Advice.OPEN_AS_PATTERN,
            )
    budget = Budget.of(memory)
    return _recording_of(read(budget), path, member, budget)


def _split_at_netcdf(path: Path) -> tuple[Path, str | None]:
    """Split a path like `era5.nc/t2m` into the NetCDF file and the name of its variable, if any."""
    for parent in path.parents:
        if netcdf.recognises(parent):
            return parent, path.relative_to(parent).as_posix()
    return path, None


def _reader_for(path: Path, member: str | None) -> _Reader | None:
    """Return the function that reads a file as data, or None if it is in no format for data."""
    if netcdf.recognises(path):
        return partial(netcdf.read, path, member)
    if os.path.isfile(path) and os.access(path, os.R_OK):  # noqa: PTH113 (never raises)
        for module in (npy, geotiff, images):
            if module.recognises(path):
                return lambda budget: {"": module.read(path, budget)}
    return None


def _recording_of(
    quantities: dict[str, Quantity], path: Path, member: str | None, budget: Budget
) -> Recording:
    """Return a `Recording` that shows a data file's quantities side by side, as a film or a still.

    A quantity that has only one frame stays unchanged while the others play.
    """
    films = {title: one.frames for title, one in quantities.items() if one.frames.length > 1}
    panels = {
        title if len(quantities) > 1 else "": replace(
            one.layer, values=title if title in films else one.frames.read(0)
        )
        for title, one in quantities.items()
    }
    version = _version_of(path)

    @lru_cache(1)
    def read(number: int) -> dict[str, Any]:
        if films and _version_of(path) != version:
            raise FileError(f"{path} has been changed or removed on disk", "open it again")
        return {title: film.read(number) for title, film in films.items()}

    length = max(one.frames.length for one in quantities.values())
    frames = FrameSeries(length, read, sum(film.bytes_per_read for film in films.values()))
    recording = Recording(frames, None, panels)
    recording.name = f"{path.name}/{member}" if member else path.name
    recording.origin, recording.budget = Origin(atomic.absolute(path), None, 0), budget
    return recording


def _version_of(path: Path) -> tuple[int, int] | None:
    """Return a file's size and the time of its last change, or None if it is missing."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
