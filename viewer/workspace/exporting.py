"""The commands that save a screenshot, or export a film (a video), of what the window shows.

A film is drawn and encoded by a child process; see `viewer/export/transfer.py`.
"""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from lifescope.engine.system import numbers
from lifescope.engine.system.atomic import free_name
from lifescope.engine.system.child_process import ChildLost, ChildProcess
from lifescope.viewer.document.content import Content
from lifescope.viewer.document.document import Document
from lifescope.viewer.document.error_messages import describe_error
from lifescope.viewer.document.tasks import Task
from lifescope.viewer.export.captions import Captions
from lifescope.viewer.export.film import DEFAULT_FRAME_COUNT, Film
from lifescope.viewer.export.transfer import MAKE_FILM, FilmTransfer, transfer_of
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


def screenshot_captions(workspace: Workspace) -> Captions | None:
    """Return the text and legends to draw on a screenshot, or None if the user turned them off."""
    if not workspace.settings.exports_legends:
        return None
    tabs = [
        Captions.of(report, colours, workspace.theme, report.name, report.generation, report.frames)
        for report, colours in ((one.report, one.colours) for one in workspace.layout.panes)
    ]
    return Captions.side_by_side(tabs)


def toggle_legends(workspace: Workspace) -> None:
    """Turn the legends of exported screenshots and videos on or off, and remember the choice."""
    is_on = not workspace.settings.exports_legends
    workspace.settings.change(exports_legends=is_on)
    workspace.notices.say(f"Screenshots and films {'include' if is_on else 'leave out'} legends")


def film(workspace: Workspace) -> None:
    """Ask for a video's options and file name, and then export the active tab as that video."""
    document, selection = workspace.active, workspace.tools.selection
    has_frames = document.report.frames
    every = "Keep one frame in" if has_frames else "Generations a frame"
    defaults = Film(
        theme=workspace.theme.name,
        grid=None if workspace.shows_grid else False,
        colours=document.colours,
        legend=workspace.settings.exports_legends,
    )

    def accept(values: dict[str, str]) -> None:
        pixels = numbers.size(values["Size"]) if values["Size"].strip() else None
        is_cropped = values["View"] == _SELECTION
        options = replace(
            defaults,
            frames=numbers.count(values["Frames"]) if values["Frames"].strip() else None,
            every=numbers.count(values[every]),
            fps=numbers.number(values["Frames a second"]),
            follow=values["View"] == _FOLLOWING,
            pixels=pixels,
            region=selection if is_cropped else None,
            is_cropped=is_cropped,
        )
        if values["View"] == _AS_SEEN:
            options = replace(options, view=document.camera.view, ship_track=document.ship_track)
        start = partial(_start_film, workspace, document, options)
        _ask_where(workspace, "Export as GIF or MP4", start, (".gif", ".mp4"))

    views: tuple[str, ...] = (_AS_SEEN, _WHOLE_ARRAY) if document.array_view else _VIEWS
    if selection:
        views = (_SELECTION, *views)
    values = {"Frames": "", every: "1"}
    values |= {"Frames a second": "10", "View": views[0], "Size": ""}
    usual = (
        f"one period, or {DEFAULT_FRAME_COUNT} if there is none"
        if document.report.rule
        else str(DEFAULT_FRAME_COUNT)
    )
    hints = {
        "Frames": "all" if has_frames else usual,
        "Size": "automatic, or pixels such as 640x480",
    }
    workspace.notices.ask(Form("Export a film", "Next", values, accept, hints, {"View": views}))


def _ask_where(
    workspace: Workspace, title: str, accept: Callable[[Path], None], suffixes: tuple[str, ...]
) -> None:
    """Ask where to save a screenshot or video, suggesting a free name ending in `suffixes[0]`."""
    report = workspace.report
    path = free_name(folder_for(report) / (stem_for(report) + suffixes[0]))
    workspace.notices.ask(
        FileDialog(
            title, "Save", path.parent, lambda target: accept(target.path), path.name, suffixes
        )
    )


def _start_film(workspace: Workspace, document: Document, options: Film, path: Path) -> None:
    """Check that a video can be written to `path`, and queue its export on the `Worker` thread."""
    options.check_destination(path)
    stop = document.worker.stop_check(on_closing=False)

    def send(content: Content) -> None:
        with transfer_of(content, options, path, stop) as transfer:
            _FilmProcess(workspace, path).send(transfer)

    if document.array_view:
        # Making the film steps the model itself, and then restores its present generation.
        document.player.pause()
    document.submit_save(send)
    workspace.notices.say(f"Exporting {path.name}…", _PROGRESS_SECONDS)


class _FilmProcess:
    """The child process that exports one video, and the messages that tell of its progress.

    Once the child has been sent all its input, it finishes the video even if the window closes.
    """

    def __init__(self, workspace: Workspace, path: Path) -> None:
        self._notices = workspace.notices
        self._mailbox = workspace.services.mailbox
        self._name = path.name
        self._has_sender_failed = False
        self._child = ChildProcess(detached=True)
        self._task = Task("film", self._mailbox)
        self._task.start(self._watch, self._show_success, self._show_failure)

    def send(self, transfer: FilmTransfer) -> None:
        """Send the video-exporting process its options, and a whole world or a model's frames.

        This method runs on the `Worker` thread of the tab that is being filmed.
        """
        if transfer.frames:
            self._write(transfer)  # Only the worker may step the model that makes the frames.
        else:
            # Writing blocks until the child has started, which need not hold up the worker.
            Task("film", self._mailbox, delays_exit=True).start(partial(self._write, transfer))

    def _write(self, transfer: FilmTransfer) -> None:
        """Send the video-exporting process its arguments, followed by `transfer.frames`, if set.

        Only a model (a simulation of arrays) is sent frame by frame. Each write blocks until the
        child process is ready to take it.
        """
        try:
            self._child.begin_call(MAKE_FILM, transfer.request, transfer.open_source)
            for frame in transfer.frames or ():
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
