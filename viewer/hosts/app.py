"""Wires a host, the timer, the workspace, the scene and the panels together."""

import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from lifescope.engine.system.errors import DisplayError, LifescopeError, printable
from lifescope.engine.world import World
from lifescope.viewer.document.world_content import Script
from lifescope.viewer.hosts.pickers import SystemPicker
from lifescope.viewer.render import Pane, Scene
from lifescope.viewer.ui import controls
from lifescope.viewer.ui.panels import Panels
from lifescope.viewer.workspace import status_text
from lifescope.viewer.workspace.host import Host
from lifescope.viewer.workspace.settings import Settings
from lifescope.viewer.workspace.system_dialogs import SystemDialogs
from lifescope.viewer.workspace.workspace import LaunchOptions, Workspace

# Every wgpu call lets go of the GIL, and by default would wait 5 ms to get it back from the worker.
_SWITCH_SECONDS = 1e-4
_FIRST_RASTER_SECONDS, _EDIT_SECONDS = 0.25, 0.03
_NEW_TAB_SECONDS = 0.06
_TOOLTIP_SECONDS, _CARET_SECONDS, _LOADING_SECONDS = 0.6, 0.4, 0.2
_PICKER_SECONDS = 0.05
_MOST_FAILED_FRAMES = 5
# The canvas looks for input as often as it may draw, so a window at rest looks less often.
_RESTING_AFTER, _RESTING_FPS = 1.0, 15


def _let_through_if_cancelled(error: Exception) -> None:
    """wgpu cancels a frame while the window is hidden or between sizes."""
    if type(error).__name__ == "DrawCancelled":
        raise error


class App:
    _has_offered_recovery = False
    """A later viewer of this process would find only the edits that the script still holds."""

    def __init__(self, host: Host, device: Any, settings: Settings, start: LaunchOptions) -> None:
        self.host = host
        self.canvas = host.canvas
        self.frames = 0
        self.ending: BaseException | None = None
        """Why the window closed, if not at the user's wish."""
        self.on_closing: Callable[[], None] = lambda: None
        self.on_closed: Callable[[], None] = lambda: None
        """Called once the workers have ended."""
        self.on_script_error: Callable[[BaseException], None] | None = None
        """If set, what `on_step` raises goes there, on its thread, and only pauses the world."""
        self._is_seen = True
        self._timers: dict[Callable[[], None], Any] = {}
        self.is_closed = self._cells_failed = False
        self._failed_frames = 0
        self._script_lock = threading.Lock()
        if start.script:
            start = replace(start, script=partial(self._call_script, start.script))
        self.workspace = workspace = Workspace(start, settings, host, host.conventions, self._wake)
        workspace.take_screenshot = self._take_screenshot
        workspace.toggle_full_screen = host.toggle_full_screen
        self._system_dialogs = SystemDialogs(workspace.notices, host.can_pick_files, SystemPicker)
        self._scene = Scene(self.canvas)
        self._panels = Panels(device, self.canvas, workspace)
        self._controls = controls.Controls(workspace, self._panels, host.letter_at)
        host.listen(
            lambda: self._act(workspace.closer.quit),
            lambda paths: self._act(lambda: workspace.opener.open(paths)),
        )
        self.canvas.add_event_handler(self._on_event, *controls.EVENTS)
        self.canvas.request_draw(self._draw)
        if not App._has_offered_recovery:
            App._has_offered_recovery = True
            workspace.offer_recovery()

    def run(self, patience: float | None = None) -> None:
        """Until the window closes. Then waits `patience` seconds at most for the worker."""
        with ExitStack() as undo:
            undo.callback(self.close, patience)
            undo.callback(sys.setswitchinterval, sys.getswitchinterval())
            sys.setswitchinterval(_SWITCH_SECONDS)
            if threading.current_thread() is threading.main_thread():
                self.host.loop.call_soon(self._listen_for_signals, undo)
            self.host.loop.run()
        if self.ending:
            raise self.ending

    def close(self, patience: float | None = None) -> None:
        if not self.is_closed:
            self.is_closed = True
            self.on_closing()
            for timer in self._timers.values():
                timer.cancel()
            self._system_dialogs.close()
            self.canvas.close()
            self.workspace.close(patience)
            self._panels.close()
            self.on_closed()

    def set_seen(self, is_seen: bool) -> None:
        """For a host whose worlds are to wait while nobody can see them."""
        self._is_seen = is_seen
        if not is_seen:
            self.workspace.player.suspend()
        for document in self.workspace.layout.panes:
            document.worker.suspend(not is_seen)
        self.canvas.request_draw()

    def _tick(self) -> None:
        """The timer callback, which advances the world."""
        if self._is_seen:
            self._schedule(self._tick, self.workspace.player.tick(time.perf_counter()))

    def _schedule(self, callback: Callable[[], None], delay: float | None) -> None:
        if pending := self._timers.pop(callback, None):
            pending.cancel()
        if delay is not None and not self.is_closed:
            self._timers[callback] = self.host.loop.call_later(delay, callback)

    def _wake(self) -> None:
        """From any thread. A window that is minimised draws nothing, yet must hear the worker."""
        self.canvas.request_draw()
        if (
            self.frames
            and self.workspace.services.mailbox.has_mail
            and not self.canvas.get_closed()
        ):
            with suppress(RuntimeError):
                self.host.loop.call_soon_threadsafe(self._act, self.workspace.deliver_results)

    def _on_event(self, event: dict[str, Any]) -> None:
        self._act(lambda: self._controls.handle(event))
        self._schedule(self._show_tooltip, None if self.workspace.pointer else _TOOLTIP_SECONDS)

    def _rest(self) -> None:
        if not self.workspace.player.is_moving and not self.workspace.active.worker.pending:
            self.canvas.set_update_mode("ondemand", max_fps=_RESTING_FPS)

    def _show_tooltip(self) -> None:
        self.canvas.request_draw()

    def _act(self, action: Callable[[], object]) -> None:
        if not self.is_closed:
            self.canvas.set_update_mode("ondemand", max_fps=self.host.max_fps)
            try:
                action()
                self._follow_dialog()
            except Exception as error:
                self.workspace.fail(error)
            self._follow_workspace()
            self.canvas.request_draw()

    def _follow_dialog(self) -> None:
        self._system_dialogs.follow()
        if self._system_dialogs.is_open and self._watch_picker not in self._timers:
            self._schedule(self._watch_picker, _PICKER_SECONDS)

    def _watch_picker(self) -> None:
        """Draws nothing until the system's dialog has an answer."""
        self._schedule(
            self._watch_picker, _PICKER_SECONDS if self._system_dialogs.is_open else None
        )
        if self._system_dialogs.has_answer:
            self._act(self._system_dialogs.take_answer)

    def _follow_workspace(self) -> None:
        if self.workspace.closer.has_quit:
            self.host.loop.call_soon(self.canvas.close)
        elif self.frames:
            self._tick()

    def _draw(self) -> None:
        if self.is_closed:
            return
        try:
            self._draw_frame()
            self._failed_frames = 0
        except Exception as error:
            _let_through_if_cancelled(error)
            self._failed_frames += 1
            if self._failed_frames == 1:
                self.workspace.fail(error)
            elif self._failed_frames == _MOST_FAILED_FRAMES:
                self._end(
                    DisplayError(
                        f"drawing keeps failing ({error}); the next launch offers any edits back"
                    )
                )
            # Whatever was open may be the cause, and the save dialog must be able to appear.
            self.workspace.panel, self.workspace.shows_help = "", False
            self.canvas.request_draw()

    def _panes(self, top: int = 0) -> list[Pane]:
        return [
            Pane(document.shown, document.camera.view, rect.x, top + rect.y, document.colours)
            for document, rect in self.workspace.layout.panes.items()
        ]

    def _draw_cells(self, top: int) -> None:
        """If this fails the panels are still drawn, so that the user can be told, and save."""
        workspace = self.workspace
        try:
            self._scene.draw(self._panes(top), workspace.theme, workspace.shows_grid)
            self._cells_failed = False
        except Exception as error:
            _let_through_if_cancelled(error)
            if not self._cells_failed:
                workspace.fail(error)
            self._cells_failed = True

    def _draw_frame(self) -> None:
        workspace, canvas = self.workspace, self.canvas
        workspace.deliver_results()  # First, since a new tab may bring the tab bar with it.
        top, width, height = self._panels.view_area()
        workspace.layout.resize(width, height, canvas.get_pixel_ratio())
        self._wait_for_cells()

        now = time.perf_counter()
        moving = workspace.prepare_frame(now)
        self._follow_dialog()
        self._draw_cells(top)
        changed = self._panels.draw(now) or self._panels.view_area() != (top, width, height)
        self.host.set_title(status_text.title(workspace.report))
        self.frames += 1
        self._schedule(self._rest, _RESTING_AFTER)
        if self._controls.after_frame() or moving or changed:
            canvas.request_draw()
        self._schedule(canvas.request_draw, self._next_frame_in(now))
        self._follow_workspace()

    def _wait_for_cells(self) -> None:
        """Briefly, where a frame without them would be worse than a late one."""
        workspace, worker = self.workspace, self.workspace.active.worker
        if newcomers := [one for one in workspace.layout.panes if not one.has_been_seen]:
            # Open on the cells, not on a blank.
            workspace.layout.prepare_frame(time.perf_counter(), workspace.theme, has_plot=False)
            patience = _NEW_TAB_SECONDS if self.frames else _FIRST_RASTER_SECONDS
            for document in newcomers:
                document.worker.wait_until_idle(patience / len(newcomers))
        elif worker.pending and not (workspace.player.is_moving or workspace.camera.moving):
            # Nothing else is moving, so a frame without the edit would only compete with it.
            worker.wait_until_idle(_EDIT_SECONDS)

    def _next_frame_in(self, now: float) -> float | None:
        """For what changes with time alone."""
        notices = self.workspace.notices
        if self.workspace.loader.is_busy and not notices.dialog:
            return _LOADING_SECONDS
        if self._panels.is_typing:
            return _CARET_SECONDS
        return notices.remark_ends - now if notices.remark else None

    def _take_screenshot(self, path: Path) -> None:
        from lifescope.viewer.export import pipeline

        pipeline.screenshot(path, self._panes(), self.workspace.theme, self.workspace.shows_grid)

    def _call_script(self, script: Script, world: World) -> None:
        """For one world at a time. What it raises is the script's to handle."""
        with self._script_lock:
            try:
                if self.ending is None:
                    script(world)
            except BaseException as error:
                for document in self.workspace.tabs.all:
                    document.worker.abort()
                if not self.on_script_error:
                    self._end(error)
                    return
                self.workspace.player.running = False
                self.on_script_error(error)
                summary = printable(f"{type(error).__name__} in on_step: {error}"[:500])
                raise LifescopeError(summary) from error

    def _listen_for_signals(self, undo: ExitStack) -> None:
        """Both close the window in good order. The loop has just put in a handler for Ctrl-C that
        would only log it, and puts the old one back on stopping."""
        if callable(signal.getsignal(signal.SIGINT)):
            signal.signal(signal.SIGINT, lambda *_: self._end(KeyboardInterrupt()))
        if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
            signal.signal(signal.SIGTERM, lambda number, _: self._end(SystemExit(128 + number)))
            undo.callback(signal.signal, signal.SIGTERM, signal.SIG_DFL)

    def _end(self, reason: BaseException) -> None:
        self.ending, self.workspace.player.running = reason, False
        self.host.loop.call_soon_threadsafe(self.canvas.close)
