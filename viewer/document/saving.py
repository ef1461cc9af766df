"""When a document may write over its file unasked, and the job that writes."""

import threading
from dataclasses import dataclass
from pathlib import Path

from lifescope.engine import formats
from lifescope.engine.errors import FileError, LifescopeError, describe_count
from lifescope.engine.formats.origin import Origin, Stamp, stamp_of
from lifescope.engine.universes.protocol import Stop
from lifescope.viewer.document.live_world import LiveWorld
from lifescope.viewer.document.report import Report

_one_at_a_time = threading.Lock()
"""Two tabs may have been given the same new name, and the second must find it taken."""


@dataclass(frozen=True)
class Target:
    path: Path
    stamp: Stamp | None = None
    """Of the file that may be replaced, if any. Whatever else is there is left alone."""


def holds(path: Path, report: Report) -> bool:
    """Whether a file of this name can be written, with the world's states, rule and edges."""
    try:
        formats.check_savable(path, report.rule, report.topology, report.place)
    except LifescopeError:
        return False
    return not formats.left_out(path, report.rule, report.topology)


def objection(origin: Origin, report: Report, generation: int) -> str:
    """Why writing this generation over the document's file would drop something, if it would."""
    stamp = stamp_of(origin.path)
    if stamp is None:
        cause = "is no longer there"
    elif stamp != origin.stamp:
        cause = "has been changed on disk meanwhile"
    elif origin.generation != generation:
        held, saved = describe_count(origin.generation), describe_count(generation)
        cause = f"holds generation {held}, and this is generation {saved}"
    elif origin.loss:
        cause = origin.loss
    elif not holds(origin.path, report):
        cause = f"is read-only, or its format cannot hold {report.rule_text}"
    else:
        return ""
    return f"{origin.path.name} {cause}."


def write(live: LiveWorld, target: Target, design: bool, stop: Stop) -> str:
    """The design, or else the generation that the world is at. Gives any remark for the user.

    The file becomes the document's own, unless it leaves out something that is still unsaved.
    """
    automaton, timeline, path = live.automaton, live.timeline, target.path
    automaton.allow(live.own_budget)  # Other tabs must not stand in the way of a save.
    pattern = timeline.design_pattern(stop) if design else automaton.snapshot()
    if pattern is None:
        raise FileError(f"{path.name} was not saved, as going back to the design was stopped")
    with _one_at_a_time:
        if stamp_of(path) != target.stamp:
            raise FileError(f"{path.name} has just been changed on disk; choose another name")
        formats.save(path, pattern, automaton.place, live.own_budget)
        stamp = stamp_of(path)

    still_unsaved = " Your edits are still unsaved." if timeline.is_unsaved else ""
    if lost := formats.left_out(path, pattern.rule, pattern.topology):
        return f"It leaves out {lost}.{still_unsaved}"
    if timeline.is_unsaved and not design:
        return f"It holds generation {describe_count(pattern.generation)}.{still_unsaved}"
    timeline.mark_saved()
    automaton.name = path.name
    automaton.origin = Origin(path, stamp, pattern.generation)
    return formats.caveat(path, pattern.rule, pattern.topology)
