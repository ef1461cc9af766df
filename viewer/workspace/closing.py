"""Closing a tab and quitting, both of which first ask whether to save any unsaved edits."""

from collections.abc import Callable
from functools import partial

from lifescope.engine.system.errors import describe_count
from lifescope.viewer.document.document import Document
from lifescope.viewer.document.timeline import Past
from lifescope.viewer.workspace.dialogs import DISCARD_KEY, Answer, Notices, Question
from lifescope.viewer.workspace.model_saving import ModelSaver
from lifescope.viewer.workspace.saving import Saver
from lifescope.viewer.workspace.tabs import Tabs

Discarded = dict[Document, object]
"""For each tab, the edits, comments and brush strokes that the user has agreed to discard.

Nothing is lost until the tab or window closes, so cancelling a later dialog keeps every edit.
"""


class Closer:
    """The commands that close a tab or quit."""

    def __init__(
        self, tabs: Tabs, notices: Notices, saver: Saver, make_blank: Callable[[], Document]
    ) -> None:
        self.has_quit = False
        """Whether the user has quit and dealt with all unsaved edits, so the window may close."""
        self._tabs, self._notices, self._saver, self._make_blank = tabs, notices, saver, make_blank

    def close(self, document: Document) -> None:
        """Close a tab once its edits are saved or discarded.

        If it is the only tab, an empty world takes its place.
        """

        def proceed() -> None:
            if self._tabs.open == [document]:
                self._tabs.replace(document, self._make_blank())
            elif document in self._tabs.open:
                self._tabs.close(document)

        self._confirm(lambda: [one for one in self._savable() if one is document], {}, proceed)

    def quit(self) -> None:
        """Quit the viewer by setting `has_quit`, once every tab's edits are saved or discarded."""

        def proceed() -> None:
            self.has_quit = True

        self._notices.cancel_all()
        self._confirm(self._savable, {}, proceed)

    def _savable(self) -> list[Document]:
        """Return the open tabs that can have unsaved edits.

        A model that the user has never painted in is left out, because pausing it to check for
        edits would mean waiting for its current step to finish.
        """
        return [
            one
            for one in self._tabs.open
            if one.file or one.latest.past.is_unsaved or (one.painter and one.painter.is_used)
        ]

    def _confirm(
        self,
        documents: Callable[[], list[Document]],
        discarded: Discarded,
        proceed: Callable[[], None],
    ) -> None:
        """Pause the tabs that `documents` returns, and call `proceed` once they are safe to close.

        The user is asked whether to save or discard each tab's unsaved edits. They may go on
        editing while a file is written, so every tab is checked again after each answer.
        """
        again = partial(self._confirm, documents, discarded, proceed)
        waiting = set(documents())
        if not waiting:
            proceed()

        def on_paused(document: Document) -> None:
            waiting.remove(document)
            if waiting or self._notices.dialog:
                return  # An open dialog, such as that of a failed save, comes first.
            if not all(one.is_still for one in documents()):
                again()
                return
            for one in documents():
                past = one.latest.past
                is_discarded = discarded.get(one) == _edits_in(past)
                if past.is_unsaved and not is_discarded:
                    self._ask(one, discarded, again)
                    return
            proceed()

        for document in documents():
            document.pause_then(partial(on_paused, document))

    def _ask(self, document: Document, discarded: Discarded, again: Callable[[], None]) -> None:
        """Ask whether to save or discard one tab's edits, and call `again` once that is done."""
        report = document.latest

        def discard() -> None:
            discarded[document] = _edits_in(report.past)
            again()

        if document.file:
            title, text = "Save your edits?", f"Your edits to {report.name} are not saved."
            if report.past.design_generation != report.generation:
                edited = describe_count(report.past.design_generation)
                text += f" Save writes the world as you last edited it, at generation {edited}."
            save = Answer("Save", partial(self._saver.save_design, document, again), "S")
        else:
            title, text = "Save the run?", f"What you painted in {report.name} is not saved."
            if report.past.has_reset_paint:
                text += " To save the paint that Reset removed, cancel and undo the Reset first."
            elif (paint := report.past.unsaved_paint) and paint[0] > report.generation:
                text += f" To save all of it, cancel and go on to generation {paint[0]:,} first."
            saver = ModelSaver(document, self._notices)
            save = Answer("Save the run…", partial(saver.ask_for_run, again), "S")
        answers = save, Answer("Discard", discard, DISCARD_KEY)
        self._tabs.activate(document)
        self._notices.ask(Question(title, text=text, answers=answers))


def _edits_in(past: Past) -> object:
    """Return a value that changes whenever the user edits a world or paints on a model.

    An edit to a world's comments counts too.
    """
    return past.design, past.notes, past.unsaved_paint
