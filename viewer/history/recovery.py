"""Unsaved edits on disk, for the next launch to offer back if this one never gets to ask.

A recovery file is a numpy `.npz`: a JSON `header`, and the arrays of the cells that it names.
"""

import json
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
import psutil

from lifescope.engine.cells.blocks import Blocks
from lifescope.engine.cells.quadtree import Cells, Quadtree
from lifescope.engine.errors import FileError
from lifescope.engine.pattern import Notes, Pattern
from lifescope.engine.rules import parse_with_grid
from lifescope.engine.space.georeference import Place
from lifescope.engine.support.atomic import replacing
from lifescope.viewer.history.timeline import Edit, EditLog

_VERSION = 1
_REST = 4  # Times as long as a write took, before the next.


@dataclass(frozen=True)
class Autosave:
    name: str
    place: Place | None
    story: EditLog


def _folder() -> Path:
    return platformdirs.user_state_path("lifescope", appauthor=False) / "recovery"


def _owner(process: psutil.Process) -> str:
    """A process number alone may be used again."""
    return f"{process.pid}-{round(process.create_time())}"


def abandoned() -> Path | None:
    """The newest file whose viewer is no longer running."""

    def is_abandoned(path: Path) -> bool:
        try:
            process = psutil.Process(int(path.name.partition("-")[0]))
            return (
                not path.name.startswith(_owner(process))
                or process.status() == psutil.STATUS_ZOMBIE
            )
        except (psutil.Error, ValueError):
            return True

    with suppress(OSError):
        return max(
            filter(is_abandoned, _folder().glob("*.npz")), key=os.path.getmtime, default=None
        )
    return None


class Autosaver:
    """Writes on a thread of its own. A draft is immutable and needs no world, so it can be written
    while the worker is busy, or after the graphics card has gone."""

    def __init__(self, on_failure: Callable[[str], None]) -> None:
        self._path = _folder() / f"{_owner(psutil.Process())}-{id(self)}.npz"
        self._on_failure = on_failure
        self._wanted: Autosave | None = None
        self._written: Autosave | None = None
        self._changed, self._closed = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._serve, name="lifescope-recovery", daemon=True)
        self._thread.start()

    def keep(self, draft: Autosave | None) -> None:
        """None says that nothing is unsaved."""
        self._wanted = draft
        self._changed.set()

    def adopt(self, path: Path, draft: Autosave) -> None:
        """Takes over an abandoned file, which holds this draft."""
        with suppress(OSError):
            path.replace(self._path)
            self._written = draft

    def close(self) -> None:
        self._closed.set()
        self._changed.set()
        self._thread.join()

    def _serve(self) -> None:
        has_complained = False
        while True:
            self._changed.wait()
            self._changed.clear()
            closing, draft, started = self._closed.is_set(), self._wanted, time.perf_counter()
            try:
                if draft is None:
                    self._path.unlink(missing_ok=True)
                elif draft is not self._written:
                    write(self._path, draft)
                self._written = draft
            except (OSError, FileError) as error:
                if draft and not has_complained:
                    has_complained = True
                    self._on_failure(f"edits will not survive a crash, so save often: {error}")
            if closing:
                return
            self._closed.wait(_REST * (time.perf_counter() - started))


def write(path: Path, draft: Autosave) -> None:
    arrays: dict[str, Any] = {}

    def held(array: np.ndarray) -> str:
        arrays[name := f"array{len(arrays)}"] = array
        return name

    def describe(cells: Cells | None) -> dict[str, Any] | None:
        if isinstance(cells, Quadtree):
            return {"leaves": held(cells.leaves), "levels": [held(nodes) for nodes in cells.levels]}
        if cells is None:
            return None
        return {"keys": held(cells.keys), "words": held(cells.words), "corner": [cells.x, cells.y]}

    start, place = draft.story.start, draft.place
    header = {
        "version": _VERSION,
        "name": draft.name,
        "place": place
        and vars(place) | {"dtype": place.dtype.str, "crs": place.crs and str(place.crs)},
        "cells": describe(start.cells),
        "rule": start.rule_text,
        "generation": start.generation,
        "notes": asdict(start.notes),
        "deeds": [[deed.generation, describe(deed.cells), deed.rule] for deed in draft.story.deeds],
    }
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(path) as file:
        np.savez(
            file,
            header=np.array(json.dumps(header, default=lambda number: number.item())),
            **arrays,
        )


def read(path: Path) -> Autosave:
    try:
        with np.load(path, allow_pickle=False) as file:
            return _draft_from(json.loads(str(file["header"])), file)
    except Exception:  # zipfile, numpy and json each have their own ways to say so.
        raise FileError(f"{path} is damaged, so its edits cannot be restored") from None


def _draft_from(header: dict[str, Any], file: Any) -> Autosave:
    def cells(parts: dict[str, Any]) -> Cells:
        if "leaves" in parts:
            return Quadtree(file[parts["leaves"]], tuple(file[name] for name in parts["levels"]))
        return Blocks(file[parts["keys"]], file[parts["words"]], *parts["corner"])

    def with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
        return {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in fields.items()
        }

    start = Pattern(
        cells(header["cells"]),
        *parse_with_grid(header["rule"]),
        header["generation"],
        Notes(**with_tuples(header["notes"])),
    )
    deeds = tuple(
        Edit(generation, parts and cells(parts), rule)
        for generation, parts, rule in header["deeds"]
    )
    place = header["place"] and Place(
        **with_tuples(header["place"]) | {"dtype": np.dtype(header["place"]["dtype"])}
    )
    return Autosave(header["name"], place, EditLog(start, deeds))
