"""The settings that are remembered from one launch to the next, in `settings.json`.

No problem with that file may stop the window from opening. Several windows share the file, so each
writes only the fields that it has changed, over whatever the file holds at the time.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import filelock
import platformdirs

from lifescope.engine.system import notices
from lifescope.engine.system.atomic import expanded, replacing
from lifescope.engine.system.errors import FileError, printable

_MAX_RECENT = 10
_LARGEST_SIDE = 1 << 14
_LOCK_SECONDS = 1.0

SavedSettings = dict[str, Any]


@dataclass
class Settings:
    """The user's settings. Change them through the methods, which also write them to disk."""

    theme: str = "light"
    width: int = 1280
    height: int = 720
    recent: list[str] = field(default_factory=list)
    """The paths of recently opened or saved files, with the latest first."""
    folders: list[str] = field(default_factory=list)
    """The paths of the folders that the user has added to the library."""
    exports_legends: bool = True
    """Whether exported screenshots and videos have a heading and legends."""
    text_size: int = 100
    """The size of the text, as a percentage of the normal size."""
    shows_welcome: bool = True
    """Whether `lifescope` with no arguments opens the Welcome panel."""

    @classmethod
    def load(cls) -> "Settings":
        return cls._from_saved(_read())

    @classmethod
    def _from_saved(cls, saved: SavedSettings) -> "Settings":
        """Return the settings in `saved`, with the default for each missing or damaged field."""
        settings = cls()
        for name, default in asdict(settings).items():
            if type(saved.get(name)) is type(default):
                setattr(settings, name, saved[name])
        settings.recent = [name for name in settings.recent if isinstance(name, str)][:_MAX_RECENT]
        if "folders" not in saved:
            settings.folders = [saved.get("folder", "")]  # Version 0.1.0 kept a single folder.
        settings.folders = list(dict.fromkeys(filter(_can_be_a_folder, settings.folders)))
        if not (0 < settings.width < _LARGEST_SIDE and 0 < settings.height < _LARGEST_SIDE):
            settings.width, settings.height = cls.width, cls.height
        return settings

    def change(self, **fields: Any) -> None:
        self._update(lambda _: fields)

    def remember(self, path: Path) -> None:
        """Put the absolute `path` first among the recent files."""

        def put_first(settings: Settings) -> SavedSettings:
            others = [name for name in settings.recent if name != str(path)]
            return {"recent": [str(path), *others][:_MAX_RECENT]}

        self._update(put_first)

    def add_folder(self, path: Path) -> None:
        self._update(lambda saved: {"folders": list(dict.fromkeys([*saved.folders, str(path)]))})

    def remove_folder(self, path: Path) -> None:
        self._update(lambda saved: {"folders": [one for one in saved.folders if Path(one) != path]})

    def _update(self, changes_to: Callable[["Settings"], SavedSettings]) -> None:
        """Change some settings, both in the settings file and in this object.

        `changes_to` takes the settings that are in the file, which other windows may have changed,
        and returns the fields to change. If the file cannot be written, the changes last only as
        long as this window.
        """
        changes = changes_to(self)
        with suppress(OSError, FileError):
            settings_path().parent.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(settings_path().with_suffix(".lock"), _LOCK_SECONDS):
                saved = _read()
                changes = changes_to(self._from_saved(saved))
                with replacing(settings_path()) as file:
                    file.write(json.dumps(saved | changes, indent=2).encode())
        vars(self).update(changes)


def _can_be_a_folder(name: object) -> bool:
    with suppress(FileError):
        return isinstance(name, str) and name != "" and bool(expanded(name))
    return False


def settings_path() -> Path:
    return platformdirs.user_config_path("lifescope", appauthor=False) / "settings.json"


def _read() -> SavedSettings:
    """Return the contents of the settings file, or {} if it is missing or damaged."""
    with suppress(OSError):
        try:
            saved = json.loads(settings_path().read_bytes() or "{}")
        except (ValueError, RecursionError) as error:
            _set_aside(str(error))
        else:
            return saved if isinstance(saved, dict) else {}
    return {}


def _set_aside(cause: str) -> None:
    """Rename a damaged settings file, and tell the user.

    The damage may be a mere typing slip, and the next change would overwrite the whole file.
    """
    kept = settings_path().replace(settings_path().with_suffix(".damaged.json"))
    notices.tell(printable(f"the settings are not JSON ({cause}); they have been moved to {kept}"))
