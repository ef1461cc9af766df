"""Screenshots and films of what the window shows."""

import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from lifescope.engine.automaton import Automaton
from lifescope.engine.support import numbers
from lifescope.viewer.document.worker import Worker
from lifescope.viewer.export.film import Film
from lifescope.viewer.workspace.dialogs import FileChoice, Form
from lifescope.viewer.workspace.notices import Notices
from lifescope.viewer.workspace.opening import Documents

_VIEWS = "as in the window", "the whole pattern", "following it"


class Exports:
    def __init__(self, worker: Worker, notices: Notices, documents: Documents) -> None:
        self._worker, self._notices, self._documents = worker, notices, documents

    def screenshot(self, take: Callable[[Path], None]) -> None:
        def save(path: Path) -> None:
            take(path)
            self._notices.say(f"Saved {path.name}")

        self._ask_where("Save a screenshot", save, (".png",))

    def film(self, seen: Film) -> None:
        """`seen` has the window's view and theme."""

        def accept(values: dict[str, str]) -> None:
            film = replace(
                seen,
                frames=numbers.count(values["Frames"]) if values["Frames"].strip() else None,
                every=numbers.count(values["Generations a frame"]),
                fps=numbers.number(values["Frames a second"]),
                follow=values["View"] == _VIEWS[2],
                view=seen.view if values["View"] == _VIEWS[0] else None,
            )
            self._ask_where(
                "Export as GIF or MP4", lambda path: self._start(film, path), (".gif", ".mp4")
            )

        values = {
            "Frames": "",
            "Generations a frame": "1",
            "Frames a second": "10",
            "View": _VIEWS[0],
        }
        hints = {"Frames": "one period, or else 60"}
        self._notices.ask(Form("Export a film", "Next", values, accept, hints, {"View": _VIEWS}))

    def _ask_where(
        self, title: str, accept: Callable[[Path], None], suffixes: tuple[str, ...]
    ) -> None:
        name = self._documents.stem + suffixes[0]
        self._notices.ask(FileChoice(title, "Save", self._documents.folder, accept, name, suffixes))

    def _start(self, film: Film, path: Path) -> None:
        def hand_over(world: Automaton) -> None:
            order = pickle.dumps((world.snapshot(), world.budget, world.place, film, path))
            threading.Thread(target=self._watch, args=(order, path), daemon=True).start()

        film.check(path)
        self._notices.say(f"Exporting {path.name}…", 60)
        self._worker.submit(hand_over)

    def _watch(self, order: bytes, path: Path) -> None:
        """pygfx draws on one thread only, so the film is made by a process of its own. It goes on
        if the window closes."""
        say, last = self._notices.say, "the export stopped early"
        command = [sys.executable, "-P", "-X", "utf8", "-m", "lifescope.viewer.export"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            assert process.stdin and process.stdout
            with process.stdin:
                process.stdin.write(order)
            for line in process.stdout:
                last = line.decode(errors="replace").strip()
                self._worker.answer(partial(say, f"Exporting {path.name}: {last}", 60))
        done = (
            partial(self._notices.fail, last)
            if process.returncode
            else partial(say, f"Saved {path.name}")
        )
        self._worker.answer(done)
