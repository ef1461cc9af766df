"""A folder of patterns to choose from, and a stand-in for the system's file dialog on Linux."""

import json
import os
import sys

from helpers.desktop import eventually


def fill_with_patterns(folder):
    for name in ("big gun.rle", "Gun.mc.gz", "gun notes.doc", "ship.rle", "guns/p46.rle"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("x = 3, y = 1\n3o!")


class Zenity:
    """A program named `zenity` that waits for `choose`, and then prints the path or fails."""

    def __init__(self, home):
        self._asked, self._answer = home / "asked", home / "answer"
        (home / "zenity").write_text(
            f"#!{sys.executable} -S\n"
            "import json, os, sys, time\n"
            f"asked, answer = {str(self._asked)!r}, {str(self._answer)!r}\n"
            "with open(asked + '~', 'w') as file: json.dump([os.getpid(), *sys.argv[1:]], file)\n"
            "os.rename(asked + '~', asked)\n"
            "while not os.path.exists(answer): time.sleep(0.01)\n"
            "path = open(answer, 'rb').read()\n"
            "os.remove(answer)\n"
            "os.write(1, path + b'\\n') if path else sys.exit(1)\n"
        )
        (home / "zenity").chmod(0o755)

    def asked(self):
        """Wait until the program has started, and return its process id and arguments."""
        eventually(self._asked.exists)
        return json.loads(self._asked.read_text())

    def choose(self, path):
        """Make the program print `path`, or fail as a cancelled dialog does if `path` is empty."""
        self.asked()
        self._asked.unlink()
        (draft := self._answer.with_name("draft")).write_bytes(os.fsencode(path))
        draft.rename(self._answer)


def install_zenity(home, monkeypatch):
    """Put a `Zenity` in the folder `home`, make the viewer use it, and return it."""
    monkeypatch.setenv("PATH", f"{home}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("LIFESCOPE_OWN_DIALOGS")
    monkeypatch.delenv("XDG_SESSION_DESKTOP", raising=False)
    return Zenity(home)
