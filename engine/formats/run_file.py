"""Reads and writes the file of a saved run, which is a zip that numpy can open as an `.npz`.

    lifescope-run.json    the header, with the format's version. It is the zip's first member
    0.npy, 1.npy, ...     the arrays, to which the header refers by number

This module knows only the container; `models/saved_run.py` gives the header its meaning. Nothing
is unpickled, and no memory is taken for a member until its size has been checked.
"""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.formats import npz
from lifescope.engine.system import atomic
from lifescope.engine.system.errors import FileError, reporting_damage
from lifescope.engine.system.memory import Budget

if TYPE_CHECKING:
    from zipfile import ZipFile

SUFFIX = ".npz"

_VERSION = 1
_HEADER = "lifescope-run.json"
_FIRST_NAME_AT = 30  # The offset of the first member's name in any zip file.
_PARSED_BYTES = 32  # The most memory that a byte of JSON takes once it has been parsed.


def _is_run(path: Path) -> bool:
    """Return whether a file starts like the zip of a model's saved run, even if it is cut short."""
    with path.open("rb") as file:
        start = file.read(_FIRST_NAME_AT + len(_HEADER))
    return start.startswith(b"PK\3\4") and start[_FIRST_NAME_AT:] == _HEADER.encode()


def refuse_saved_run(path: Path) -> None:
    """Raise `FileError` if a file is a model's saved run, which only that model can open."""
    if path.is_file() and _is_run(path):
        raise FileError(
            f"{path} is a saved run of a model, and holds no code to step it",
            "make the Simulation in Python, and pass this file to its restore method",
        )


def write(path: Path, header: dict[str, Any], arrays: Sequence[NDArray[Any]]) -> None:
    import zipfile

    text = json.dumps({"version": _VERSION, **header}, separators=(",", ":"))
    with (
        atomic.replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_HEADER, text)
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read(path: Path, budget: Budget) -> tuple[dict[str, Any], list[NDArray[Any]]]:
    """Return the JSON header and the arrays of a model's saved run, or raise `LifescopeError`."""
    import zipfile

    _check_is_run(path)
    with reporting_damage(path, "saved run"), zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        # Only with these compression methods does zipfile stop at a member's declared size.
        if {one.compress_type for one in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
            raise ValueError("compression")
        header_bytes = archive.getinfo(_HEADER).file_size
        size = _PARSED_BYTES * header_bytes + sum(one.file_size for one in members)
        budget.check(size, str(path), "pass a larger memory= to Simulation")
        with archive.open(_HEADER) as member:
            header = json.loads(member.read(header_bytes))
        if header["version"] > _VERSION:
            raise FileError(f"{path} was saved by a newer version of lifescope; upgrade to open it")
        if header["version"] != _VERSION:
            raise ValueError("version")
        names = (f"{number}.npy" for number in range(len(members) - 1))
        return header, [_read_array(archive, name) for name in names]


def _check_is_run(path: Path) -> None:
    try:
        if not path.is_file():
            raise FileError(f"{path}: {'not a plain file' if path.exists() else 'no such file'}")
        if _is_run(path):
            return
        if npz.recognises(path):
            raise FileError(f"{path} holds a world, and not a saved run", "open it with load")
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}") from None
    raise FileError(
        f"{path} is not a saved run, or its start is damaged",
        "give a file that Simulation.save wrote",
    )


def _read_array(archive: "ZipFile", name: str) -> NDArray[Any]:
    """Read a .npy member of a zip, raising `ValueError` if its shape and byte size disagree."""
    with archive.open(name) as member:
        # Only a dtype with thousands of fields, or with names beyond Latin-1, needs a later format.
        is_first_format = np.lib.format.read_magic(member) == (1, 0)
        read_header = (
            np.lib.format.read_array_header_1_0
            if is_first_format
            else np.lib.format.read_array_header_2_0
        )
        shape, _, dtype = read_header(member)
        size = member.tell() + math.prod(shape) * dtype.itemsize
        if size != archive.getinfo(name).file_size or not dtype.itemsize:
            raise ValueError("size")
        member.seek(0)
        # zipfile compares the member's checksum on reaching its last byte.
        return np.lib.format.read_array(member, allow_pickle=False)
