"""The Save and Save as commands, and the questions that they ask before anything is written.

No key and no default button ever drops anything from an existing file. The *design* is the world as
the user last edited it, which may be at another generation than the window shows.

    Save ─► unsaved edits at another generation? ── yes ─► the design, or this generation?
                  │ no                                        │                 │
                  ▼                                           │                 │
            would its file lose anything? ◄───────────────────┘                 │
                  │ no              │ yes, or it has none                       │
                  ▼                 ▼                                           │
            write in place      choose a name, a free one by default ◄──────────┘

The writing itself is in `viewer/document/saving.py`. Models are saved by `model_saving.py`.
"""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from lifescope.engine.formats import catalogue, safe_suffixes
from lifescope.engine.formats.origin import stamp_of
from lifescope.engine.system.atomic import free_name
from lifescope.engine.system.errors import describe_count
from lifescope.viewer.document import saving
from lifescope.viewer.document.document import Document
from lifescope.viewer.document.error_messages import describe_error
from lifescope.viewer.document.report import Report
from lifescope.viewer.document.saving import SaveTarget
from lifescope.viewer.workspace.dialogs import Answer, FileDialog, Notices, Question, nearest_folder
from lifescope.viewer.workspace.host import KeyConventions
from lifescope.viewer.workspace.settings import Settings

_KEPT_SUFFIXES = (".rle.gz", ".mc", ".mc.gz", ".npy", ".npz", ".tif", ".tiff")
"""The file suffixes that Save as keeps, rather than suggesting ".rle" in their place.

These formats can hold more than RLE does, or are smaller.
"""
_MAX_STEM_LENGTH = 100

OnSaved = Callable[[], object] | None
"""A function to call once a world has been saved to its file, or None."""


class Saver:
    """The Save and Save as commands for worlds.

    Several methods take a flag `design`, which chooses the generation to write. True means the
    pattern as the user designed it, just after the last edit. False means the generation on screen.
    """

    def __init__(self, notices: Notices, settings: Settings, conventions: KeyConventions) -> None:
        self._notices, self._settings, self._conventions = notices, settings, conventions

    def save(self, document: Document) -> None:
        """Pause a tab's world and save it, asking first about anything that would be lost."""

        def decide() -> None:
            report = document.latest
            is_at_files_generation = report.origin and report.origin.generation == report.generation
            if is_at_files_generation and not report.past.has_unsaved_cells:
                self._save(document, False)
            elif report.past.is_unsaved and report.past.design_generation != report.generation:
                self._ask_which_generation(document)
            else:
                self._save(document, report.past.is_unsaved)

        document.pause_then(decide)

    def save_design(self, document: Document, then: OnSaved = None) -> None:
        """Save a tab's world as it was just after the last edit. It must be paused already."""
        self._save(document, True, then)

    def save_as(self, document: Document) -> None:
        """Pause a tab's world, and ask for a name under which to save the generation on screen."""

        def ask() -> None:
            past = document.latest.past
            is_design = past.is_unsaved and past.design_generation == document.latest.generation
            self._ask_for_name(document, is_design)

        document.pause_then(ask)

    def _ask_which_generation(self, document: Document) -> None:
        report = document.latest
        edited, shown = map(describe_count, (report.past.design_generation, report.generation))
        answers = (
            Answer("Save the design", partial(self.save_design, document), "S"),
            Answer("Save this generation as…", partial(self._ask_for_name, document, False), "G"),
        )
        text = (
            f"Your design is the world as you last edited it, at generation {edited}. "
            f"The window shows generation {shown}."
        )
        self._notices.ask(
            Question("Save the design, or this generation?", text=text, answers=answers)
        )

    def _save(self, document: Document, design: bool, then: OnSaved = None) -> None:
        """Save a world over its own file if that loses nothing, and otherwise ask for a name."""
        report, origin = document.latest, document.latest.origin
        if origin is None:
            self._ask_for_name(document, design, then)
            return
        objection = saving.reason_not_to_overwrite(origin, report, _generation(report, design))
        if objection or self._conventions.always_asks_to_save:
            why = objection or f"This world's file is {report.name}."
            self._ask_for_name(document, design, then, why)
        else:
            self._write(document, design, then, SaveTarget(origin.path, origin.stamp))

    def _ask_for_name(
        self,
        document: Document,
        design: bool,
        then: OnSaved = None,
        why: str = "",
        error: str = "",
    ) -> None:
        """Open the Save as dialog for a tab's world.

        `why` is the reason for not overwriting the world's own file; if it is given, the dialog may
        have a button to overwrite the file all the same. `error` is the message to show if an
        earlier attempt failed.
        """
        report, origin = document.latest, document.latest.origin
        write = partial(self._write, document, design, then)
        answers: tuple[Answer, ...] = ()
        if why and origin and (stamp := stamp_of(origin.path)):
            why += " Saving under a new name leaves that file as it is."
            if saving.can_hold(origin.path, report):
                answers = (
                    Answer("Replace the file", partial(write, SaveTarget(origin.path, stamp))),
                )
        elif report.past.has_unsaved_cells and not design:
            shown, edited = map(describe_count, (report.generation, report.past.design_generation))
            why = f"This saves generation {shown}. Your edits at generation {edited} stay unsaved."
        if design and (draft := report.past.draft):
            edited, earlier = map(describe_count, (report.past.design_generation, draft.generation))
            when = "before the renumbering" if earlier == edited else f"generation {earlier}"
            why += f" This saves generation {edited}. Your edits from {when} go in a second file."
        path = self._suggest_path(report, _generation(report, design))
        dialog = FileDialog(
            "Save as",
            "Save",
            path.parent,
            write,
            path.name,
            catalogue.SAVE_SUFFIXES,
            text=why.strip(),
            answers=answers,
        )
        self._notices.ask(dialog, error)

    def _suggest_path(self, report: Report, generation: int) -> Path:
        """Return an unused path to save the world to, in a format that can hold it."""
        origin, folder = report.origin, folder_for(report)
        if origin and (
            is_in_library(origin.path, self._settings) or not os.access(folder, os.W_OK)
        ):
            folder = nearest_folder(Path())
        stem = stem_for(report)
        own_generation = origin.generation if origin else report.past.design_generation
        is_later = generation != own_generation and (origin or report.past.is_unsaved)
        if is_later:
            stem = saving.stem_with_generation(stem, generation)
        name = origin.path.name.lower() if origin else ""
        kept = [folder / (stem + suffix) for suffix in _KEPT_SUFFIXES if name.endswith(suffix)]
        suitable = (path for path in map(free_name, kept) if saving.can_hold(path, report))
        return next(suitable, None) or free_name(
            folder / (stem + safe_suffixes(report.topology)[0])
        )

    def _write(self, document: Document, design: bool, then: OnSaved, target: SaveTarget) -> None:
        """Save the world to `target` on its `Worker` thread. On failure, ask for another name."""

        def saved(remark: str) -> None:
            self._settings.remember(target.path)
            text = f"Saved {target.path.name}"
            if remark:
                self._notices.say(f"{text}. {remark}", 8)
            else:
                self._notices.say(text)
            if then:
                then()

        def failed(error: Exception) -> None:
            message = describe_error(error)
            document.pause_then(lambda: self._ask_for_name(document, design, then, error=message))

        assert document.file
        document.file.save(target, design, saved, failed)


def _generation(report: Report, design: bool) -> int:
    return report.past.design_generation if design else report.generation


def is_in_library(path: Path, settings: Settings) -> bool:
    """Return whether `path` is inside one of the user's library folders.

    It is tested with links both resolved and unresolved, because the library follows links that
    lead out of its folders.
    """
    return any(
        Path(resolve(path)).is_relative_to(resolve(folder))
        for folder in settings.folders
        for resolve in (os.path.realpath, os.path.abspath)
    )


def folder_for(report: Report) -> Path:
    """Return the folder in which a tab's file dialogs start.

    That is the folder of the tab's own file, or the working folder if it has no file.
    """
    return nearest_folder(report.origin.path.parent if report.origin else Path())


def stem_for(report: Report) -> str:
    """Return a file name, without a suffix, under which to save a tab's world or model."""
    if report.origin:
        # A pattern that was chosen in a zip has its own name.
        is_zip = report.origin.path.suffix.lower() == ".zip"
        name = report.name if is_zip else report.origin.path.name
        return Path(name.removesuffix(".gz")).stem[:_MAX_STEM_LENGTH]
    name = re.sub(r"\.(rle|mc|cells|lif|npy|npz|tif)\b(\.gz)?", "", report.name)
    return as_stem(name) or "pattern"


def as_stem(name: str) -> str:
    """Return the words of `name` joined by hyphens, which is safe as part of a file's name."""
    return "-".join(re.findall(r"[^\W_]+", name))[:_MAX_STEM_LENGTH]
