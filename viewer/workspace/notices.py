"""What the window is telling or asking the user."""

import os
import time
from collections import deque
from pathlib import Path

from lifescope.engine.formats.origin import stamp_of
from lifescope.engine.system.atomic import free_name
from lifescope.engine.system.errors import LifescopeError
from lifescope.viewer.document.error_messages import describe_error
from lifescope.viewer.document.saving import SaveTarget
from lifescope.viewer.workspace.dialogs import Answer, Dialog, FileChoice, Form, Question

_REMARK_SECONDS = 2.5
_LEAST_FAILURE_SECONDS = 3.0


class Notices:
    def __init__(self) -> None:
        self.remark = ""
        self.remark_ends = 0.0
        self.failure = ""
        """No remark takes its place. It stays until the user has had time to read it, and acts."""
        self.dialog: Dialog | None = None
        self._failed_at = 0.0
        self._waiting: deque[Dialog] = deque()

    def say(self, text: str, seconds: float = _REMARK_SECONDS) -> None:
        self.remark = text
        self.remark_ends = time.perf_counter() + seconds

    def fail(self, message: str) -> None:
        self.failure = message
        self.remark = ""
        self._failed_at = time.perf_counter()

    def user_acted(self) -> None:
        if time.perf_counter() - self._failed_at > _LEAST_FAILURE_SECONDS:
            self.failure = ""

    def ask(self, dialog: Dialog, error: str = "") -> None:
        """Once any that is open has been dealt with."""
        dialog.error = error or dialog.error
        if self.dialog:
            self._waiting.append(dialog)
        else:
            self.dialog = dialog

    def answer(self, answer: Answer | None = None) -> None:
        """None is what Enter gives. Closes the dialog, unless the answer is refused."""
        dialog, self.dialog = self.dialog, None
        assert dialog
        try:
            if answer or isinstance(dialog, Question):
                (answer or dialog.answers[0]).act()
            elif isinstance(dialog, Form):
                dialog.accept(dialog.values)
            elif isinstance(dialog, FileChoice):
                self._choose_file(dialog)
        except LifescopeError as error:
            self.ask(dialog, describe_error(error))
        finally:
            self._take_next()

    def cancel(self) -> None:
        if dialog := self.dialog:
            self.dialog = dialog.parent
            dialog.on_cancel()
        self._take_next()

    def cancel_all(self) -> None:
        while self.dialog:
            self.cancel()

    def _take_next(self) -> None:
        if self.dialog is None and self._waiting:
            self.dialog = self._waiting.popleft()

    def _choose_file(self, choice: FileChoice) -> None:
        path = choice.chosen()
        if path is None:
            self.dialog = choice
        elif choice.suffixes and os.path.lexists(path):
            self.dialog = _name_is_taken(choice, path)
        else:
            choice.accept(SaveTarget(path))


def _name_is_taken(choice: FileChoice, path: Path) -> Question:
    beside, over = SaveTarget(free_name(path)), SaveTarget(path, stamp_of(path))
    return Question(
        f"{path.name} exists already",
        text=f"To keep both, this is saved as {beside.path.name}.",
        answers=(
            Answer("Keep both", lambda: choice.accept(beside), "K"),
            Answer("Replace", lambda: choice.accept(over)),
        ),
        parent=choice,
    )
