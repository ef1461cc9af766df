"""Screenshots and films of what the window shows."""

import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from lifescope.engine.support import numbers
from lifescope.engine.support.atomic import free_name
from lifescope.viewer.document.document import Document
from lifescope.viewer.document.live_world import LiveWorld
from lifescope.viewer.export.film import Film
from lifescope.viewer.workspace.dialogs import FileChoice, Form
from lifescope.viewer.workspace.saving import folder_for, stem_for
from lifescope.viewer.workspace.workspace import Workspace

_AS_SEEN, _WHOLE, _FOLLOWING = _VIEWS = "as in the window", "the whole pattern", "following it"
_PROGRESS_SECONDS = 60


def screenshot(workspace: Workspace) -> None:
    def save(path: Path) -> None:
        workspace.take_screenshot(path)
        workspace.notices.say(f"Saved {path.name}")

    _ask_where(workspace, "Save a screenshot", save, (".png",))


def film(workspace: Workspace) -> None:
    """Of the active world."""
    document = workspace.active
    seen = Film(
        theme=workspace.theme.name,
        view=document.camera.view,
        grid=None if workspace.shows_grid else False,
        colours=document.colours,
    )

    def accept(values: dict[str, str]) -> None:
        chosen = replace(
            seen,
            frames=numbers.count(values["Frames"]) if values["Frames"].strip() else None,
            every=numbers.count(values["Generations a frame"]),
            fps=numbers.number(values["Frames a second"]),
            follow=values["View"] == _FOLLOWING,
            view=seen.view if values["View"] == _AS_SEEN else None,
        )
        start = partial(_start, workspace, document, chosen)
        _ask_where(workspace, "Export as GIF or MP4", start, (".gif", ".mp4"))

    values = {"Frames": "", "Generations a frame": "1", "Frames a second": "10", "View": _AS_SEEN}
    hints = {"Frames": "one period, or else 60"}
    workspace.notices.ask(Form("Export a film", "Next", values, accept, hints, {"View": _VIEWS}))


def _ask_where(
    workspace: Workspace, title: str, accept: Callable[[Path], None], suffixes: tuple[str, ...]
) -> None:
    report = workspace.report
    path = free_name(folder_for(report) / (stem_for(report) + suffixes[0]))
    workspace.notices.ask(
        FileChoice(
            title, "Save", path.parent, lambda target: accept(target.path), path.name, suffixes
        )
    )


def _start(workspace: Workspace, document: Document, chosen: Film, path: Path) -> None:
    def hand_over(live: LiveWorld) -> None:
        automaton = live.automaton
        order = pickle.dumps((automaton.snapshot(), live.own_budget, automaton.place, chosen, path))
        threading.Thread(
            target=_watch, args=(workspace, order, path), name="lifescope-film", daemon=True
        ).start()

    chosen.check(path)
    workspace.notices.say(f"Exporting {path.name}…", _PROGRESS_SECONDS)
    document.worker.submit(hand_over)


def _watch(workspace: Workspace, order: bytes, path: Path) -> None:
    """pygfx draws on one thread only, so the film is made by a process of its own. It goes on if
    the window closes."""
    notices, post = workspace.notices, workspace.services.mailbox.post
    last = "the export stopped early"
    command = [sys.executable, "-P", "-X", "utf8", "-m", "lifescope.viewer.export"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError), process.stdin:
            process.stdin.write(order)
        for line in process.stdout:
            last = line.decode(errors="replace").strip()
            post(partial(notices.say, f"Exporting {path.name}: {last}", _PROGRESS_SECONDS))
    if process.returncode:
        post(partial(notices.fail, last))
    else:
        post(partial(notices.say, f"Saved {path.name}"))
