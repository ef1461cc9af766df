"""The commands that save a screenshot, or export a film, of what the window shows.

A film is drawn and encoded by a child process (see `viewer/export/`), because pygfx draws on one
thread only. A world is sent to the child whole, and stepped there. A model's functions cannot be
sent, so its worker steps it here and sends each frame.
"""

from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.system import numbers
from lifescope.engine.system.atomic import free_name
from lifescope.engine.system.child_process import ChildLost, ChildProcess
from lifescope.viewer.document.document import Document
from lifescope.viewer.document.edit_log import Edit
from lifescope.viewer.document.error_messages import describe_error
from lifescope.viewer.document.model_content import ModelContent
from lifescope.viewer.document.tasks import Task
from lifescope.viewer.document.world_content import WorldContent
from lifescope.viewer.export.film import Film
from lifescope.viewer.export.model_frames import ModelShots
from lifescope.viewer.export.transfer import MAKE_FILM, Order, StreamOrder, WorldOrder
from lifescope.viewer.export.world_frames import DEFAULT_FRAME_COUNT
from lifescope.viewer.view.viewport import MAX_SCALE, Viewport
from lifescope.viewer.workspace.dialogs import FileDialog, Form
from lifescope.viewer.workspace.saving import folder_for, stem_for
from lifescope.viewer.workspace.workspace import Workspace

_AS_SEEN, _WHOLE, _FOLLOWING = _VIEWS = (
    "as in the window",
    "the whole pattern",
    "following the pattern",
)
_SELECTION, _WHOLE_ARRAY = "the selection", "the whole array"
_PROGRESS_SECONDS = 60


def screenshot(workspace: Workspace) -> None:
    """Ask for a file name, and save the panes that are visible as a PNG."""

    def save(path: Path) -> None:
        workspace.take_screenshot(path)
        workspace.notices.say(f"Saved {path.name}")

    _ask_where(workspace, "Save a screenshot", save, (".png",))


def film(workspace: Workspace) -> None:
    """Ask for a film's options and then for its file name, and export the active tab."""
    document, selection = workspace.active, workspace.tools.selection
    defaults = Film(
        theme=workspace.theme.name,
        grid=None if workspace.shows_grid else False,
        colours=document.colours,
    )

    def accept(values: dict[str, str]) -> None:
        pixels = numbers.size(values["Size"]) if values["Size"].strip() else None
        is_cropped = values["View"] == _SELECTION
        options = replace(
            defaults,
            frames=numbers.count(values["Frames"]) if values["Frames"].strip() else None,
            every=numbers.count(values["Generations a frame"]),
            fps=numbers.number(values["Frames a second"]),
            follow=values["View"] == _FOLLOWING,
            pixels=pixels,
            region=selection if is_cropped else None,
            is_cropped=is_cropped,
        )
        if values["View"] == _AS_SEEN:
            view = document.camera.view
            ship_track = document.ship_track
            options = replace(
                options, view=_resized(view, pixels) if pixels else view, ship_track=ship_track
            )
        start = partial(_start_film, workspace, document, options)
        _ask_where(workspace, "Export as GIF or MP4", start, (".gif", ".mp4"))

    views: tuple[str, ...] = (_AS_SEEN, _WHOLE_ARRAY) if document.array_view else _VIEWS
    if selection:
        views = (_SELECTION, *views)
    values = {"Frames": "", "Generations a frame": "1"}
    values |= {"Frames a second": "10", "View": views[0], "Size": ""}
    is_recording = document.report.frames
    usual = (
        f"one period, or {DEFAULT_FRAME_COUNT} if there is none"
        if document.report.rule
        else str(DEFAULT_FRAME_COUNT)
    )
    hints = {
        "Frames": "all" if is_recording else usual,
        "Size": "automatic, or pixels such as 640x480",
    }
    workspace.notices.ask(Form("Export a film", "Next", values, accept, hints, {"View": views}))


def _resized(view: Viewport, pixels: tuple[int, int]) -> Viewport:
    """Return `view` at a size of `pixels`, scaled so that it shows at least the same cells."""
    scale = view.scale * min(pixels[0] / view.width, pixels[1] / view.height)
    # A whole number of pixels makes all cells the same size.
    scale = float(min(int(scale), MAX_SCALE)) if scale >= 2 else scale
    return replace(view, width=pixels[0], height=pixels[1], scale=scale)


def _ask_where(
    workspace: Workspace, title: str, accept: Callable[[Path], None], suffixes: tuple[str, ...]
) -> None:
    """Ask for the path to export to, suggesting a free name with the first of `suffixes`."""
    report = workspace.report
    path = free_name(folder_for(report) / (stem_for(report) + suffixes[0]))
    workspace.notices.ask(
        FileDialog(
            title, "Save", path.parent, lambda target: accept(target.path), path.name, suffixes
        )
    )


def _start_film(workspace: Workspace, document: Document, options: Film, path: Path) -> None:
    """Check a film's options, and queue the job that makes it on the document's worker."""
    options.check(path)
    given = workspace, options, path, document.worker.stop_check(on_closing=False)
    if document.array_view:
        # The film borrows the model, and the window afterwards goes on from where it was.
        document.player.pause()
        document.submit_save(partial(_film_model, *given))
    else:
        document.submit_save(partial(_film_world, *given))
    workspace.notices.say(f"Exporting {path.name}…", _PROGRESS_SECONDS)


def _film_world(
    workspace: Workspace, options: Film, path: Path, stop: Stop, content: WorldContent
) -> None:
    """Send a snapshot of the world to a new film process. This runs on the world's worker.

    The child cannot run an `on_step` script, so the script's edits are recorded here and sent too.
    """
    pattern = content.automaton.snapshot()
    edits: tuple[Edit, ...] = ()
    if content.script:
        options = replace(options, frames=options.frames or DEFAULT_FRAME_COUNT)
        edits = content.timeline.record_script_edits(
            options.every * ((options.frames or 1) - 1), stop
        )
    order = WorldOrder(
        options, path, content.own_budget, pattern, content.automaton.georeference, edits
    )
    process = _FilmProcess(workspace, path)
    # Sending blocks until the child has started, which must not hold up the worker.
    Task("film", workspace.services.mailbox, delays_exit=True).start(partial(process.send, order))


def _film_model(
    workspace: Workspace, options: Film, path: Path, stop: Stop, content: ModelContent
) -> None:
    """Step the model and send each frame to a new film process. This runs on the model's worker."""
    model = content.model
    shots = ModelShots(model, options, True, path.suffix.lower() == ".mp4", content.seen, stop)
    order = StreamOrder(options, path, model.budget, shots.count, shots.view)
    with content.lent(), closing(shots.taken(trails=False)) as taken:
        _FilmProcess(workspace, path).send(order, taken)


class _FilmProcess:
    """The child process that makes one film, and the messages that tell of its progress.

    Once the child has been sent everything, it finishes the film even if the window closes.
    """

    def __init__(self, workspace: Workspace, path: Path) -> None:
        self._notices = workspace.notices
        self._name = path.name
        self._has_sender_failed = False
        self._child = ChildProcess(detached=True)
        self._task = Task("film", workspace.services.mailbox)
        self._task.start(self._watch, self._show_success, self._show_failure)

    def send(self, order: Order, frames: Iterable[object] = ()) -> None:
        """Send the order and then any frames, each as soon as the child is ready to take it."""
        try:
            self._child.begin_call(MAKE_FILM, order)
            for frame in frames:
                self._child.send(frame)
        except ChildLost:
            pass  # The child has stopped by itself, and `_show_failure` says why.
        except Exception:
            self._has_sender_failed = True
            raise
        finally:
            self._child.close_input()

    def _watch(self) -> None:
        with closing(self._child):
            self._child.finish_call(self._show_progress)

    def _show_success(self, _: None) -> None:
        self._notices.say(f"Saved {self._name}")

    def _show_failure(self, error: Exception) -> None:
        if self._has_sender_failed:  # The sender's own error is shown, and gives the cause.
            self._notices.say(f"{self._name} is not saved")
        elif isinstance(error, ChildLost):
            self._notices.fail(f"{self._name} is not saved, because the export stopped early")
        else:
            self._notices.fail(describe_error(error))

    def _show_progress(self, progress: tuple[int, int]) -> None:
        done, count = progress
        text = f"Exporting {self._name}: frame {done} of {count}"
        self._task.post(partial(self._notices.say, text, _PROGRESS_SECONDS))
