"""Saving what a simulation shows, as numbers. Its state as a whole is the script's to save."""

from functools import partial

import numpy as np

from lifescope.engine.formats.origin import is_unchanged
from lifescope.engine.system import atomic
from lifescope.engine.system.errors import FileError
from lifescope.viewer.document.error_messages import describe_error
from lifescope.viewer.document.model_content import ModelContent
from lifescope.viewer.document.saving import SaveTarget, stem_with_generation
from lifescope.viewer.document.simulation_document import SimulationDocument
from lifescope.viewer.workspace.dialogs import FileChoice
from lifescope.viewer.workspace.notices import Notices
from lifescope.viewer.workspace.saving import folder_for, stem_for


def ask_and_save(document: SimulationDocument, notices: Notices) -> None:
    def accept(target: SaveTarget) -> None:
        if target.path.suffix.lower() != ".npy":
            raise FileError(f"{target.path.name}: an array is saved as .npy; end the name in that")
        document.saves_under_way += 1
        document.worker.submit(partial(_write, target), saved, failed)

    def saved(name: str) -> None:
        document.saves_under_way -= 1
        notices.say(f"Saved {name}")

    def failed(error: Exception) -> None:
        document.saves_under_way -= 1
        notices.fail(describe_error(error))

    def ask() -> None:
        report = document.latest
        name = stem_with_generation(stem_for(report), report.position) + ".npy"
        path = atomic.free_name(folder_for(report) / name)
        notices.ask(FileChoice("Save the array", "Save", path.parent, accept, path.name, (".npy",)))

    document.pause_then(ask)


def _write(target: SaveTarget, content: ModelContent) -> str:
    """The format has no masks, so masked cells become NaN."""
    values = content.field.values
    if np.ma.is_masked(values):
        values = np.where(np.ma.getmask(values), np.nan, np.ma.getdata(values))
    if not is_unchanged(target.path, target.stamp):
        raise FileError(f"{target.path.name} has just been changed on disk; choose another name")
    with atomic.replacing(target.path) as file:
        np.save(file, np.ma.getdata(values))
    return target.path.name
