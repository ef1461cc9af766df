"""Lets the operating system's own file dialog choose the path for a `FileDialog`.

The `FileDialog` stays open meanwhile, and the path comes back as if it had been typed there. So the
user gets the same prompts before overwriting a file, whichever dialog chose it.
"""

import time
from collections.abc import Callable
from pathlib import Path

from lifescope.viewer.workspace.dialogs import FileDialog, MemberDialog, Notices
from lifescope.viewer.workspace.host import FileRequest, Picker

# A system dialog that fails to start gives the same answer as a cancelled one, only sooner. If it
# ends within this time, our own dialog stays open in its place.
_MIN_CANCEL_SECONDS = 1.5


class SystemDialogs:
    """The link between the window's open `FileDialog` and the operating system's dialog."""

    def __init__(
        self,
        notices: Notices,
        is_available: Callable[[], bool],
        start: Callable[[FileRequest], Picker],
        clock: Callable[[], float] = time.perf_counter,
    ) -> None:
        """Prepare to show the operating system's file dialogs in place of the viewer's own.

        `notices` holds the viewer's open dialog. If that is a `FileDialog` that the operating
        system's can replace, `start` is called to open the replacement.
        """
        self._notices, self._is_available, self._start = notices, is_available, start
        self._clock = clock
        self._open: tuple[FileDialog, Picker] | None = None
        self._opened_at = 0.0

    @property
    def is_open(self) -> bool:
        return self._open is not None

    @property
    def has_answer(self) -> bool:
        return self._open is not None and self._open[1].is_done()

    def follow(self) -> None:
        """Show the operating system's file dialog for as long as the viewer is asking for a path.

        The viewer asks by opening a `FileDialog`, which it can also draw itself. This method opens
        the system's dialog in its place if possible, and closes it once it is no longer wanted.
        """
        dialog = self._notices.dialog
        if self._open and not (dialog is self._open[0] and self._open[0].uses_system_dialog):
            self.close()
        if not isinstance(dialog, FileDialog) or isinstance(dialog, MemberDialog) or self._open:
            return
        if not dialog.has_system_dialog and self._is_available():
            dialog.has_system_dialog = True
            # The system's dialog has no room for a warning or an extra button.
            dialog.uses_system_dialog = not (dialog.text or dialog.error or dialog.answers)
        if dialog.uses_system_dialog:
            dialog.uses_system_dialog = False  # Our own dialog takes over if starting raises.
            self._open = dialog, self._start(_request_for(dialog))
            dialog.uses_system_dialog, self._opened_at = True, self._clock()

    def take_answer(self) -> None:
        """If the system's file dialog has ended, pass its outcome to the viewer's `FileDialog`."""
        self.follow()
        if not (self._open and self.has_answer):
            return
        (dialog, picker), self._open = self._open, None
        dialog.uses_system_dialog = False
        try:
            path = picker.path()
        except UnicodeError:
            dialog.error = "the system's dialog cannot handle that file's name; choose it here"
            return
        if path:
            dialog.take(path)
            self._notices.answer()
        elif self._clock() - self._opened_at > _MIN_CANCEL_SECONDS and not (
            dialog.text or dialog.error or dialog.answers
        ):
            self._notices.cancel()

    def close(self) -> None:
        if self._open:
            (dialog, picker), self._open = self._open, None
            dialog.uses_system_dialog = False
            picker.close()


def _request_for(dialog: FileDialog) -> FileRequest:
    name = Path(dialog.name).name if dialog.suffixes else ""
    kind = "folder" if dialog.wants_folder else "save" if dialog.suffixes else "open"
    return FileRequest(kind, dialog.title, dialog.folder, name, dialog.kinds)
