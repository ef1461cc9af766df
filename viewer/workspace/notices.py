"""What the window is telling or asking the user."""

import os
import time

from lifescope.engine.errors import LifescopeError
from lifescope.viewer.workspace.dialogs import Dialog, FileChoice, Form, Question

_REMARK_SECONDS = 2.5


class Notices:
    def __init__(self) -> None:
        self.remark, self.remark_ends = "", 0.0
        self.failure = ""
        """Stays until it is dismissed, or something else is said."""
        self.dialog: Dialog | None = None

    def say(self, text: str, seconds: float = _REMARK_SECONDS) -> None:
        self.remark, self.remark_ends, self.failure = text, time.perf_counter() + seconds, ""

    def fail(self, message: str) -> None:
        self.failure, self.remark = message, ""

    def ask(self, dialog: Dialog) -> None:
        self.dialog, self.failure = dialog, ""

    def answer(self, choice: str | None = None) -> None:
        """Closes the dialog, unless the answer is refused."""
        dialog, self.dialog = self.dialog, None
        try:
            if isinstance(dialog, Question):
                dialog.answers[choice or next(iter(dialog.answers))]()
            elif isinstance(dialog, Form):
                dialog.accept(dialog.values)
            elif isinstance(dialog, FileChoice):
                self._choose_file(dialog)
        except LifescopeError as error:
            assert dialog
            self.reopen(dialog, str(error))

    def cancel(self) -> None:
        self.dialog = self.dialog and self.dialog.parent

    def reopen(self, dialog: Dialog, error: str) -> None:
        self.dialog, dialog.error = dialog, error

    def _choose_file(self, dialog: FileChoice) -> None:
        if (path := dialog.chosen()) is None:
            self.dialog = dialog
        elif dialog.suffixes and os.path.lexists(path):
            text = f"{path.name} exists already."
            self.ask(
                Question(
                    "Replace the file?",
                    text,
                    {"Replace": lambda: dialog.accept(path)},
                    parent=dialog,
                )
            )
        else:
            dialog.accept(path)
