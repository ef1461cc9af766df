"""The system's file dialogs, through portable-file-dialogs. No call waits for the user."""

import os
import shutil
import sys
from pathlib import Path

from lifescope.viewer.workspace.host import FileRequest

# Elsewhere than on Windows and macOS it runs one of these. With none, it would answer nonsense.
_HELPERS = "zenity", "matedialog", "qarma", "kdialog"


def are_available() -> bool:
    if os.environ.get("LIFESCOPE_OWN_DIALOGS"):
        return False
    if sys.platform in ("win32", "darwin"):
        return True
    return bool(shutil.which("which")) and any(map(shutil.which, _HELPERS))


class SystemPicker:
    def __init__(self, request: FileRequest) -> None:
        # Not before `libraries.load`, since this brings a GLFW library of its own.
        from imgui_bundle import portable_file_dialogs as dialogs

        # A folder ends in a separator, or zenity would start in its parent.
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
            # The window asks about a name that is taken, once it has added any suffix.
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
        # Once it has ended, its process's number may be another's.
        if not self.is_done():
            self._dialog.kill()
