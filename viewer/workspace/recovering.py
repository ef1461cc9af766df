"""Offers back the edits that earlier launches never got to ask about."""

from functools import partial

from lifescope.engine.system.errors import FileError
from lifescope.engine.system.memory import Budget
from lifescope.engine.world import World, automaton_of
from lifescope.viewer.document import recovery
from lifescope.viewer.document.edit_log import EditLog
from lifescope.viewer.document.recovery import RecoveryFile
from lifescope.viewer.document.services import Services
from lifescope.viewer.document.world_content import WorldContent
from lifescope.viewer.workspace.dialogs import DISCARD_KEY, Answer, Question
from lifescope.viewer.workspace.loader import Loader, Order
from lifescope.viewer.workspace.notices import Notices
from lifescope.viewer.workspace.tabs import Tabs

_MOST_NAMED = 5


def offer(tabs: Tabs, loader: Loader, notices: Notices, services: Services) -> None:
    """Each in a tab of its own. Cancelling keeps them for the next launch."""
    files = {file: _name_in(file) for file in recovery.claim_abandoned()}
    if not files:
        return

    def restore() -> None:
        # What was named on the command line, or given to `show`, keeps its tab.
        is_wanted = tabs.active.latest.origin or tabs.active.is_from_script or len(tabs.open) > 1
        over = None if is_wanted else tabs.active
        for file, name in files.items():
            loader.order(Order(name, partial(_restored, file, services), over))
            over = None

    def discard() -> None:
        for file in files:
            file.delete()

    def keep() -> None:
        for file in files:
            file.release()

    names = ", ".join(list(files.values())[:_MOST_NAMED])
    if len(files) > _MOST_NAMED:
        names += f" and {len(files) - _MOST_NAMED} more"
    notices.ask(
        Question(
            "Restore your edits?",
            text=f"lifescope ended with unsaved edits to {names}.",
            answers=(Answer("Restore", restore, "R"), Answer("Discard", discard, DISCARD_KEY)),
            on_cancel=keep,
        )
    )


def _name_in(file: RecoveryFile) -> str:
    try:
        return recovery.name_in(file.path)
    except FileError:
        return "a world that cannot be read"


def _restored(file: RecoveryFile, services: Services, budget: Budget) -> WorldContent:
    saved = recovery.read(file.path)
    world = World(saved.log.start, saved.name, "auto", budget, georeference=saved.georeference)
    automaton_of(world).origin = saved.origin
    automaton_of(world).allow(Budget(services.memory.limit))
    content = WorldContent(world, services, unsaved=EditLog(saved.log.start), recovery_file=file)
    content.timeline.replay(saved.log.edits, lambda: False)
    return content
