"""The contents of the Scripts menu, and the keys that its scripts have.

Scripts are listed from two folders only: lifescope's own, and the user's. No pattern, zip, dropped
file or setting can add a script or a folder.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

from lifescope.viewer.document.services import Messages
from lifescope.viewer.workspace.scripts.reading import ScriptFile, read_script
from lifescope.viewer.workspace.settings import settings_path

SHIPPED_FOLDER = Path(__file__).with_name("shipped")


def user_folder() -> Path:
    return settings_path().with_name("scripts")


class ScriptMenu:
    """The scripts that the user can choose, as the last `refresh` found them."""

    def __init__(self, messages: Messages) -> None:
        self.shipped: list[ScriptFile] = []
        self.own: list[ScriptFile] = []
        """The scripts that the user has added, as opposed to those that come with lifescope."""
        self.by_key: dict[str, ScriptFile] = {}
        self._messages = messages
        self._reported: set[str] = set()
        """The errors about scripts' keyboard shortcuts that have been shown, and still apply."""

    def refresh(self, command_with: Callable[[str], str]) -> None:
        """Read the user's scripts again, and report any unusable shortcut that is new.

        `command_with` returns the label of the built-in command that has a key, or else "".
        """
        self.by_key = {}
        self.shipped = [self._bind_key(one, command_with) for one in _shipped_scripts()]
        self.own = [self._bind_key(one, command_with) for one in _scripts_in(user_folder())]
        errors = [one.key_error for one in self.own if one.key_error]
        if new_errors := [error for error in errors if error not in self._reported]:
            more = f" (and {len(new_errors) - 1} more in the Scripts menu)" * (len(new_errors) > 1)
            self._messages.fail(new_errors[0] + more)
        self._reported = set(errors)

    def show_folder(self) -> None:
        """Make the folder for the user's scripts if it is missing, and show the user its path."""
        folder = user_folder()
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            self._messages.fail(f"cannot make {folder}: {error.strerror}")
        else:
            text = f"Put your scripts in {folder}. There are examples in {SHIPPED_FOLDER}"
            self._messages.say(text, 20)

    def _bind_key(self, script: ScriptFile, command_with: Callable[[str], str]) -> ScriptFile:
        """Bind a script's keyboard shortcut, and return the script.

        If the shortcut is taken, return a copy that has a `key_error` message instead.
        """
        if not script.key:
            return script
        rival = self.by_key.get(script.key)
        if owner := rival.name if rival else command_with(script.key):
            error = f'{script.path.name}: {script.key} is the key of "{owner}"; choose another KEY'
            return replace(script, key="", key_error=error)
        self.by_key[script.key] = script
        return script


@cache
def _shipped_scripts() -> list[ScriptFile]:
    return _scripts_in(SHIPPED_FOLDER)


def _scripts_in(folder: Path) -> list[ScriptFile]:
    """Parse each Python file in `folder` as a script, unless its name starts with "_" or "."."""
    try:
        paths = [path for path in folder.glob("[!_.]*.[pP][yY]") if path.is_file()]
    except OSError:
        return []
    return [read_script(path) for path in sorted(paths, key=lambda path: path.name.casefold())]
