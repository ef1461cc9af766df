"""Lets the system's own dialog name the file for a `FileDialog`.

The choice stays open meanwhile, and the name comes back as if it had been typed there. So the
same questions guard a file, whichever dialog named it.
"""

import time
from collections.abc import Callable
from pathlib import Path

from lifescope.viewer.workspace.dialogs import FileDialog, Notices, ZipMemberDialog
from lifescope.viewer.workspace.host import FileRequest, Picker

# A dialog that fails to start answers as one that is cancelled does, only sooner.
_LEAST_SECONDS = 1.5


class SystemDialogs:
    def __init__(
        self,
        notices: Notices,
        is_available: Callable[[], bool],
        start: Callable[[FileRequest], Picker],
    ) -> None:
        self._notices, self._is_available, self._start = notices, is_available, start
        self._open: tuple[FileDialog, Picker] | None = None
        self._opened_at = 0.0

    @property
    def is_open(self) -> bool:
        return self._open is not None

    @property
    def has_answer(self) -> bool:
        return self._open is not None and self._open[1].is_done()

    def follow(self) -> None:
        """Opens or closes the system's dialog, to suit the window's."""
        choice = self._notices.dialog
        if self._open and not (choice is self._open[0] and self._open[0].uses_system_dialog):
            self.close()
        if not isinstance(choice, FileDialog) or isinstance(choice, ZipMemberDialog) or self._open:
            return
        if not choice.has_system_dialog and self._is_available():
            choice.has_system_dialog = True
            # The system's dialog has no room for a warning, or for another answer.
            choice.uses_system_dialog = not (choice.text or choice.error or choice.answers)
        if choice.uses_system_dialog:
            choice.uses_system_dialog = False  # Ours takes over if this raises.
            self._open = choice, self._start(_request_for(choice))
            choice.uses_system_dialog, self._opened_at = True, time.perf_counter()

    def take_answer(self) -> None:
        self.follow()
        if not (self._open and self.has_answer):
            return
        (choice, picker), self._open = self._open, None
        choice.uses_system_dialog = False
        try:
            path = picker.path()
        except UnicodeError:
            choice.error = "the system's dialog cannot pass on that name; choose it here"
            return
        if path:
            choice.take(path)
            self._notices.answer()
        elif time.perf_counter() - self._opened_at > _LEAST_SECONDS and not (
            choice.text or choice.error or choice.answers
        ):
            self._notices.cancel()

    def close(self) -> None:
        if self._open:
            (choice, picker), self._open = self._open, None
            choice.uses_system_dialog = False
            picker.close()


def _request_for(choice: FileDialog) -> FileRequest:
    name = Path(choice.name).name if choice.suffixes else ""
    kind = "folder" if choice.wants_folder else "save" if choice.suffixes else "open"
    return FileRequest(kind, choice.title, choice.folder, name, choice.kinds)
