"""Writing a world to a file, and deciding when its own file may be overwritten without asking.

The questions that saving asks the user are in `workspace/saving.py`.
"""

import os
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from lifescope.engine import formats
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.formats.origin import Origin, Stamp, is_unchanged, stamp_of
from lifescope.engine.formats.writing import sidecar_loss
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.system import atomic
from lifescope.engine.system.errors import FileError, LifescopeError, describe_count
from lifescope.engine.world import World
from lifescope.viewer.document.edit_log import Design
from lifescope.viewer.document.report import Report
from lifescope.viewer.document.world_content import WorldContent

if TYPE_CHECKING:
    from lifescope.viewer.document.document import Document

_LONGEST_IN_A_NAME = 10**20  # A generation this large is left out of a file's name.

_one_at_a_time = threading.Lock()
"""The lock held while saving, so two tabs cannot both take the same unused file name."""


@dataclass(frozen=True)
class SaveTarget:
    """A path to save to, with the version of the file there that the user agreed to replace."""

    path: Path
    stamp: Stamp | None = None
    """The size, times and hash of the existing file that the user agreed to overwrite, if any.

    Saving fails if any other file, or another version of that one, is at `path`.
    """

    def check_unchanged(self) -> None:
        """Raise `FileError` if `path` holds a file that the user has not agreed to replace."""
        if not is_unchanged(self.path, self.stamp):
            raise FileError(f"{self.path.name} has just been changed on disk; choose another name")


class WorldFile:
    """The object that saves the world in one tab to a file. A tab that shows a model has none."""

    def __init__(self, document: "Document", content: WorldContent) -> None:
        self._document, self._content = document, content

    def save(
        self,
        target: SaveTarget,
        design: bool,
        then: Callable[[str], object],
        otherwise: Callable[[Exception], object],
    ) -> None:
        """Have the tab's worker thread write the world to the file `target`.

        If `design` is true, write the world as it was just after the last edit; if not, as it is
        now. The callback `then` is given a message for the user, which may be empty. If saving
        fails, the callback `otherwise` is given the error.
        """
        job = partial(_write, target=target, design=design, stop=self._document.worker.stop_check())
        self._document.submit_save(job, then, otherwise)

    def unsaved_world(self) -> World | None:
        """Return the tab's world if that world has unsaved edits, or else None.

        Call this only after closing the tab's `Document`.
        """
        return self._content.world if self._content.timeline.is_unsaved else None


def can_hold(path: Path, report: Report) -> bool:
    """Return whether a world can be saved to `path` with its cell states, rule and grid edges."""
    assert report.rule, "only a world is saved as a pattern"
    try:
        formats.check_savable(path, report.rule, report.topology, report.georeference)
    except LifescopeError:
        return False
    return not formats.left_out(path, report.rule, report.topology)


def reason_not_to_overwrite(origin: Origin, report: Report, generation: int) -> str:
    """Return a sentence that says what saving `generation` over the world's file would lose.

    Return an empty string if it would lose nothing.
    """
    if not os.path.exists(origin.path):  # noqa: PTH110 (never raises)
        cause = "is no longer there"
    elif not is_unchanged(origin.path, origin.stamp):
        cause = "has been changed on disk since you opened or saved it"
    elif origin.generation != generation:
        held, saved = describe_count(origin.generation), describe_count(generation)
        cause = f"holds generation {held}, and this is generation {saved}"
    elif draft := report.past.draft:
        cause = f"is from before your edits at generation {describe_count(draft.generation)}"
    elif origin.loss:
        cause = origin.loss
    elif not can_hold(origin.path, report):
        cause = f"is read-only, or its format cannot hold {report.rule_text}"
    elif loss := sidecar_loss(origin.path):
        cause = loss
    else:
        return ""
    return f"{origin.path.name} {cause}."


def _write(content: WorldContent, target: SaveTarget, design: bool, stop: Stop) -> str:
    """Save the world to `target`, and return a message for the user, which may be empty.

    With `design`, write the world as it was just after the last edit, and otherwise as it is now.
    Later Save commands write to the same file, provided that the file holds both the whole world
    and all the unsaved edits.
    """
    automaton, timeline, path = content.automaton, content.timeline, target.path
    automaton.allow(content.own_budget)  # Other tabs must not stand in the way of a save.
    pattern = _rebuilt(content, timeline.design, stop) if design else automaton.snapshot()
    with _one_at_a_time:
        target.check_unchanged()
        formats.save(path, pattern, automaton.georeference, content.own_budget)
        stamp = stamp_of(path)

    still_unsaved = " Your edits are still unsaved." if timeline.is_unsaved else ""
    if lost := formats.left_out(path, pattern.rule, pattern.topology):
        return f"The file leaves out {lost}.{still_unsaved}"
    if timeline.has_unsaved_cells and not design:
        return f"The file holds generation {describe_count(pattern.generation)}.{still_unsaved}"
    remarks = [formats.caveat(path, pattern.rule, pattern.topology, pattern.notes)]
    if draft := timeline.past().draft:
        beside = _write_draft(content, _rebuilt(content, draft, stop), path)
        remarks.append(f"Your earlier edits are in {beside.name}")
    timeline.mark_saved()
    automaton.name = path.name
    automaton.origin = Origin(path, stamp, pattern.generation)
    return ". ".join(filter(None, remarks))


def _rebuilt(content: WorldContent, design: Design, stop: Stop) -> PatternData:
    if pattern := content.timeline.rebuild(design, stop):
        return pattern
    raise FileError("the save was stopped, so your edits are not saved; save again")


def _write_draft(content: WorldContent, draft: PatternData, beside: Path) -> Path:
    """Save `draft`, a past state of the world, to a new file, and return the file's path.

    That state holds unsaved edits that the user made before running the world on and editing it
    again. The file gets an unused name in the same folder as `beside`.
    """
    stem = stem_with_generation(
        beside.name.removesuffix(atomic.full_suffix(beside)), draft.generation
    )
    suffix = ".mc" if draft.cells.is_compressed else formats.safe_suffixes(draft.topology)[0]
    with _one_at_a_time:
        path = atomic.free_name(beside.with_name(stem + suffix))
        formats.save(path, draft, content.automaton.georeference, content.own_budget)
    return path


def stem_with_generation(stem: str, generation: int) -> str:
    """Return a file's stem with the suffix `-gen<generation>`, replacing any such suffix."""
    if generation >= _LONGEST_IN_A_NAME:
        return stem
    return re.sub(r"-gen\d+(-\d+)?$", "", stem) + f"-gen{generation}"
