"""The operating system's file dialogs, through the portable-file-dialogs library.

No call here waits for the user: the app polls an open dialog until it is done.
"""

import os
import shutil
import sys
from pathlib import Path

from lifescope.viewer.workspace.host import FileRequest

# Except on Windows and macOS, the library runs one of these programs, which it finds with `which`.
# If none is installed, its answers are nonsense.
_DIALOG_PROGRAMS = "zenity", "matedialog", "qarma", "kdialog"


def are_available() -> bool:
    """Return whether the system has file dialogs, and the user has not turned them off."""
    if os.environ.get("LIFESCOPE_OWN_DIALOGS"):
        return False
    if sys.platform in ("win32", "darwin"):
        return True
    return bool(shutil.which("which")) and any(map(shutil.which, _DIALOG_PROGRAMS))


class SystemPicker:
    """One of the system's file dialogs, which opens as soon as this object is made."""

    def __init__(self, request: FileRequest) -> None:
        # This import loads a GLFW library, so it must not happen before `gui_libraries.load`.
        from imgui_bundle import portable_file_dialogs as dialogs

        # A folder's path must end in a separator, or zenity would start in its parent.
        start = os.path.join(request.folder, request.name)  # noqa: PTH118
        if sys.platform == "darwin" and request.name:
            start = request.name  # AppleScript is given a folder or a name, never both.
        start, title = (text.encode(errors="replace").decode() for text in (start, request.title))
        patterns = " ".join(f"*{suffix}" for suffix in request.suffixes)
        filters = [*(("Suitable files", patterns) if patterns else ()), "All files", "*"]
        self._dialog: dialogs.open_file | dialogs.save_file | dialogs.select_folder
        if request.kind == "folder":
            self._dialog = dialogs.select_folder(title, start)
        elif request.kind == "save":
            # The viewer itself asks before overwriting a file, once it has added any suffix.
            self._dialog = dialogs.save_file(title, start, filters, dialogs.opt.force_overwrite)
        else:
            self._dialog = dialogs.open_file(title, start, filters)

    def is_done(self) -> bool:
        return self._dialog.ready(0)

    def path(self) -> Path | None:
        answer = self._dialog.result()
        name = "".join(answer[:1]) if isinstance(answer, list) else answer
        return Path(name) if Path(name).is_absolute() else None

    def close(self) -> None:
        # Once the dialog's process has ended, its process ID may belong to another program.
        if not self.is_done():
            self._dialog.kill()
