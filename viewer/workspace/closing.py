"""Closing a tab and quitting, neither of which gives up an edit unasked."""

from collections.abc import Callable
from functools import partial

from lifescope.engine.pattern_data import Notes
from lifescope.engine.system.errors import describe_count
from lifescope.viewer.document.document import Document
from lifescope.viewer.document.edit_log import Design
from lifescope.viewer.workspace.dialogs import DISCARD_KEY, Answer, Notices, Question
from lifescope.viewer.workspace.saving import Saver
from lifescope.viewer.workspace.tabs import Tabs

GivenUp = dict[Document, tuple[Design, Notes]]
"""The designs that the user chose to discard. Cancelling later on keeps them after all."""


class Closer:
    def __init__(
        self, tabs: Tabs, notices: Notices, saver: Saver, make_blank: Callable[[], Document]
    ) -> None:
        self.has_quit = False
        self._tabs, self._notices, self._saver, self._make_blank = tabs, notices, saver, make_blank

    def close(self, document: Document) -> None:
        def proceed() -> None:
            if self._tabs.open == [document]:
                self._tabs.replace(document, self._make_blank())
            elif document in self._tabs.open:
                self._tabs.close(document)

        self._settle(lambda: [one for one in self._worlds() if one is document], {}, proceed)

    def quit(self) -> None:
        def proceed() -> None:
            self.has_quit = True

        self._notices.cancel_all()
        self._settle(self._worlds, {}, proceed)

    def _worlds(self) -> list[Document]:
        """A simulation's state stays with its script, so there is nothing to wait for or ask."""
        return [one for one in self._tabs.open if one.file]

    def _settle(
        self,
        documents: Callable[[], list[Document]],
        given_up: GivenUp,
        proceed: Callable[[], None],
    ) -> None:
        """Proceeds at a moment when all are still, and none has edits that would be lost.

        The user may go on working while a save is written, so every answer leads back here.
        """
        again = partial(self._settle, documents, given_up, proceed)
        waiting = set(documents())
        if not waiting:
            proceed()

        def stood_still(document: Document) -> None:
            waiting.remove(document)
            if waiting or self._notices.dialog:
                return  # An open dialog, such as that of a failed save, comes first.
            if not all(one.is_still for one in documents()):
                again()
                return
            for one in documents():
                past = one.latest.past
                is_given_up = given_up.get(one) == (past.design, past.notes)
                if past.is_unsaved and not is_given_up:
                    self._ask(one, given_up, again)
                    return
            proceed()

        for document in documents():
            document.pause_then(partial(stood_still, document))

    def _ask(self, document: Document, given_up: GivenUp, again: Callable[[], None]) -> None:
        report = document.latest

        def discard() -> None:
            given_up[document] = report.past.design, report.past.notes
            again()

        text = f"Your edits to {report.name} are not saved."
        if report.past.design_generation != report.generation:
            edited = describe_count(report.past.design_generation)
            text += f" Save keeps it as you last edited it, at generation {edited}."
        answers = (
            Answer("Save", partial(self._saver.save_design, document, again), "S"),
            Answer("Discard", discard, DISCARD_KEY),
        )
        self._tabs.activate(document)
        self._notices.ask(Question("Save your edits?", text=text, answers=answers))
