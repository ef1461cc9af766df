"""The `App`, which joins a host, the workspace, the scene and the panels, and draws each frame.

A *host* is a desktop window or a notebook cell. The *workspace* holds the open documents and the
interface's state. The *scene* draws the cells, and the *panels* are the widgets round them.

    host ── input ──► controls ──► workspace ◄── results ── workers
                                      │
    host ◄── frame ── scene and panels

Frames are drawn only on demand: after input, when a worker has a result, while something moves, or
when a timer asks. A separate timer, `App._tick`, tells the `Player` to advance the world.

Unless a method says otherwise, it runs on the window's thread, which runs the host's event loop. An
error in an action or a frame is shown to the user and leaves the window open, so that edits can
still be saved.
"""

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
from lifescope.viewer.workspace import exporting, status_text
from lifescope.viewer.workspace.host import Host
from lifescope.viewer.workspace.settings import Settings
from lifescope.viewer.workspace.system_dialogs import SystemDialogs
from lifescope.viewer.workspace.workspace import LaunchOptions, Workspace

# Python's thread switch interval while the window is open. Every wgpu call releases the GIL, and by
# default would wait 5 ms to get it back from the worker.
_GIL_SWITCH_SECONDS = 1e-4
# The longest that a frame waits for a worker: at launch, for a new tab, and after an edit.
_FIRST_RASTER_SECONDS, _NEW_TAB_SECONDS, _EDIT_SECONDS = 0.25, 0.06, 0.03
# The delays before a frame that shows a tooltip, blinks the caret, or shows progress.
_TOOLTIP_SECONDS, _CARET_SECONDS, _PROGRESS_SECONDS = 0.6, 0.4, 0.2
_PICKER_POLL_SECONDS = 0.05
_MAX_FAILED_FRAMES = 5  # The window closes when this many fail in a row.
# The canvas polls for input at its maximum frame rate, so an idle window lowers that rate.
_IDLE_AFTER_SECONDS, _IDLE_FPS = 1.0, 15


def _reraise_if_cancelled(error: Exception) -> None:
    """Raise `error` again if it only means that wgpu has cancelled the frame.

    wgpu does so while the window is hidden or is being resized, and the canvas handles it.
    """
    if type(error).__name__ == "DrawCancelled":
        raise error


class App:
    """One open viewer, which draws its tabs in a desktop window or a notebook and handles input."""

    _has_offered_recovery = False
    """Whether a viewer in this process has already offered to restore unsaved edits.

    Only the first viewer makes the offer. A later one would find only the edits of worlds that the
    user's program still holds in memory.
    """

    def __init__(self, host: Host, device: Any, settings: Settings, options: LaunchOptions) -> None:
        """Build the viewer in `host`, a window or a notebook cell, and ask for its first frame.

        `device` is a wgpu device.
        """
        self.host = host
        self.canvas = host.canvas
        self.frames = 0
        """The number of frames that the viewer has drawn so far."""
        self.exit_reason: BaseException | None = None
        """The exception that made the window close, if the user did not close it."""
        self.on_closing: Callable[[], None] = lambda: None
        """A callback that `close` calls first, before it waits for the viewer's worker threads."""
        self.on_closed: Callable[[], None] = lambda: None
        """A callback that `close` calls last, once the viewer's worker threads have ended."""
        self.on_script_error: Callable[[BaseException], None] | None = None
        """A callback that gets any error from the user's `on_step`, on the worker's thread.

        If it is set, such an error only pauses the world. Otherwise the error closes the window.
        """
        self._deferred_signal: Callable[[], object] | None = None
        """A deferred call to the user's own handler of the signal that closed the window."""
        self._is_visible = True
        self._timers: dict[Callable[[], None], Any] = {}
        self.is_closed = self._cells_failed = False
        self._failed_frames = 0
        self._script_lock = threading.Lock()
        if options.script:
            options = replace(options, script=partial(self._call_script, options.script))
        self.workspace = workspace = Workspace(
            options, settings, host, host.conventions, self._wake
        )
        workspace.take_screenshot = self._take_screenshot
        workspace.toggle_full_screen = host.toggle_full_screen
        self._system_dialogs = SystemDialogs(workspace.notices, host.can_pick_files, SystemPicker)
        self._scene = Scene(self.canvas)
        self._panels = Panels(device, self.canvas, workspace)
        self._controls = controls.Controls(workspace, self._panels, host.letter_at)
        host.listen(
            lambda: self._handle(workspace.closer.quit),
            lambda paths: self._handle(lambda: workspace.opener.open(paths)),
        )
        self.canvas.add_event_handler(self._on_event, *controls.EVENTS)
        self.canvas.request_draw(self._draw)
        if not App._has_offered_recovery:
            App._has_offered_recovery = True
            workspace.offer_recovery()

    def run(self, timeout: float | None = None) -> None:
        """Run the event loop until the window closes, and then raise `exit_reason` if there is one.

        `timeout` is passed on to `close`.
        """
        with ExitStack() as on_exit:
            on_exit.callback(self.close, timeout)
            on_exit.callback(sys.setswitchinterval, sys.getswitchinterval())
            sys.setswitchinterval(_GIL_SWITCH_SECONDS)
            if threading.current_thread() is threading.main_thread():
                self._install_signal_handlers(on_exit)
            self.host.loop.run_until(self.canvas.get_closed)
        if self._deferred_signal:
            self._deferred_signal()
        if self.exit_reason:
            raise self.exit_reason

    def close(self, timeout: float | None = None) -> None:
        """Close the window and all its tabs, unless they are closed already.

        Wait at most `timeout` seconds for each tab's worker thread, unless it is saving a file.
        """
        if not self.is_closed:
            self.is_closed = True
            self.on_closing()
            for timer in self._timers.values():
                timer.cancel()
            self._system_dialogs.close()
            self.canvas.close()
            self.workspace.close(timeout)
            self._panels.close()
            self.on_closed()

    def set_visible(self, is_visible: bool) -> None:
        """Stop stepping the worlds while the viewer is out of sight, or resume stepping them.

        Only a viewer in a notebook is told whether it can be seen.
        """
        self._is_visible = is_visible
        if not is_visible:
            self.workspace.player.suspend()
        for document in self.workspace.layout.panes:
            document.worker.suspend(not is_visible)
        self.canvas.request_draw()

    def _tick(self) -> None:
        """Advance the running world if that is due, and set a timer to call this method again."""
        if self._is_visible:
            self._schedule(self._tick, self.workspace.player.tick(time.perf_counter()))

    def _schedule(self, callback: Callable[[], None], delay: float | None) -> None:
        """Call `callback` in `delay` seconds, in place of any call to it that is pending.

        A `delay` of None only cancels the pending call.
        """
        if pending := self._timers.pop(callback, None):
            pending.cancel()
        if delay is not None and not self.is_closed:
            self._timers[callback] = self.host.loop.call_later(delay, callback)

    def _wake(self) -> None:
        """Ask for a redraw, and for worker threads' results to be handed to the window's thread.

        Any thread may call this. The results are scheduled apart from the redraw, because a
        minimised window draws nothing.
        """
        self.canvas.request_draw()
        if (
            self.frames
            and self.workspace.services.mailbox.has_mail
            and not self.canvas.get_closed()
        ):
            with suppress(RuntimeError):
                self.host.loop.call_soon_threadsafe(self._handle, self.workspace.deliver_results)

    def _on_event(self, event: dict[str, Any]) -> None:
        self._handle(lambda: self._controls.handle(event))
        self._schedule(self._show_tooltip, None if self.workspace.pointer else _TOOLTIP_SECONDS)

    def _slow_down_if_idle(self) -> None:
        """Poll for input less often if nothing on screen moves. Input restores the full rate."""
        if not self.workspace.player.is_moving and not self.workspace.active.worker.pending:
            self.canvas.set_update_mode("ondemand", max_fps=_IDLE_FPS)

    def _show_tooltip(self) -> None:
        """Redraw the window once the pointer has rested on a panel, so imgui can show a tooltip."""
        self.canvas.request_draw()

    def _handle(self, action: Callable[[], object]) -> None:
        """Run `action` in response to an event, show the user any error, and request a redraw."""
        if not self.is_closed:
            self.canvas.set_update_mode("ondemand", max_fps=self.host.max_fps)
            try:
                action()
                self._sync_system_dialog()
            except Exception as error:
                self.workspace.fail(error)
            self._quit_or_tick()
            self.canvas.request_draw()

    def _sync_system_dialog(self) -> None:
        """Open or close the system's file dialog as the viewer needs, and poll it while open."""
        self._system_dialogs.follow()
        if self._system_dialogs.is_open and self._poll_picker not in self._timers:
            self._schedule(self._poll_picker, _PICKER_POLL_SECONDS)

    def _poll_picker(self) -> None:
        """Check whether the system's file dialog has an answer; only then redraw the window."""
        self._schedule(
            self._poll_picker, _PICKER_POLL_SECONDS if self._system_dialogs.is_open else None
        )
        if self._system_dialogs.has_answer:
            self._handle(self._system_dialogs.take_answer)

    def _quit_or_tick(self) -> None:
        """Close the window if the user has quit, and otherwise let the running world advance.

        No world advances before the first frame is drawn.
        """
        if self.workspace.closer.has_quit:
            self.host.loop.call_soon(self.canvas.close)
        elif self.frames:
            self._tick()

    def _draw(self) -> None:
        """Draw a frame for the canvas, and close the window if drawing fails again and again."""
        if self.is_closed:
            return
        try:
            self._draw_frame()
            self._failed_frames = 0
        except Exception as error:
            _reraise_if_cancelled(error)
            self._failed_frames += 1
            if self._failed_frames == 1:
                self.workspace.fail(error)
            elif self._failed_frames == _MAX_FAILED_FRAMES:
                self._close_and_raise(
                    DisplayError(
                        f"drawing keeps failing ({error}); "
                        "start lifescope again to restore any unsaved edits"
                    )
                )
            # Close the panel and the help: either may be the cause, and a dialog must be drawable.
            self.workspace.panel, self.workspace.shows_help = "", False
            self.canvas.request_draw()

    def _panes(self, top: int = 0) -> list[Pane]:
        """Return a `Pane`, the cells to draw and where, for each world or model image on screen.

        Each is moved `top` pixels down, below the toolbars.
        """
        return [
            Pane(one.shown.split()[panel], one.camera.view, rect.x, top + rect.y, one.colours)
            for one, panel, rect in self.workspace.layout.slots
        ]

    def _draw_cells(self, top: int) -> None:
        """Draw the cells of each visible world or model. If that keeps failing, report it once.

        The error is not raised, so that the interface can still show it and let the user save.
        """
        workspace = self.workspace
        try:
            self._scene.draw(self._panes(top), workspace.theme, workspace.shows_grid)
            self._cells_failed = False
        except Exception as error:
            _reraise_if_cancelled(error)
            if not self._cells_failed:
                workspace.fail(error)
            self._cells_failed = True

    def _draw_frame(self) -> None:
        workspace, canvas = self.workspace, self.canvas
        workspace.deliver_results()  # First, since a new tab may bring the tab bar with it.
        workspace.text_size.resize(*canvas.get_logical_size())
        top, width, height = self._panels.view_area()
        workspace.layout.resize(width, height, self._panels.ratio, self._panels.legend_width())
        self._wait_for_cells()

        now = time.perf_counter()
        moving = workspace.prepare_frame(now)
        self._sync_system_dialog()
        self._draw_cells(top)
        changed = self._panels.draw(now) or self._panels.view_area() != (top, width, height)
        self.host.set_title(status_text.title(workspace.report))
        self.frames += 1
        self._schedule(self._slow_down_if_idle, _IDLE_AFTER_SECONDS)
        if self._controls.after_frame() or moving or changed:
            canvas.request_draw()
        self._schedule(canvas.request_draw, self._seconds_to_timed_frame(now))
        self._quit_or_tick()

    def _wait_for_cells(self) -> None:
        """Delay a frame briefly, if it would lack a new tab's cells or the user's latest edit.

        Both come from the documents' `Worker` threads.
        """
        workspace, worker = self.workspace, self.workspace.active.worker
        if unseen := [one for one in workspace.layout.panes if not one.has_been_seen]:
            # A new tab's first frame should show its cells, and not a blank pane.
            workspace.layout.prepare_frame(time.perf_counter(), workspace.theme, has_plot=False)
            timeout = _NEW_TAB_SECONDS if self.frames else _FIRST_RASTER_SECONDS
            for document in unseen:
                document.worker.wait_until_idle(timeout / len(unseen))
        elif worker.pending and not (workspace.player.is_moving or workspace.camera.moving):
            # Nothing else is moving, so a frame drawn before the edit is done would only delay it.
            worker.wait_until_idle(_EDIT_SECONDS)

    def _seconds_to_timed_frame(self, now: float) -> float | None:
        """Return the seconds until the window must be redrawn without any input, or None.

        Such a frame shows the progress of a load or a jump, blinks the caret, or removes a message.
        """
        workspace, notices = self.workspace, self.workspace.notices
        if (workspace.loader.is_busy and not notices.dialog) or workspace.player.is_jumping:
            return _PROGRESS_SECONDS
        if self._panels.is_typing:
            return _CARET_SECONDS
        return notices.seconds_to_expiry(now)

    def _take_screenshot(self, path: Path) -> None:
        from lifescope.viewer.export import pipeline

        workspace = self.workspace
        captions = exporting.screenshot_captions(workspace)
        pipeline.screenshot(path, self._panes(), workspace.theme, workspace.shows_grid, captions)

    def _call_script(self, script: Script, world: World) -> None:
        """Call the user's `on_step` function `script` on the thread that steps `world`.

        A lock keeps calls for different worlds from overlapping. If `script` raises, all worlds
        stop stepping, and the error goes to `on_script_error`. If that callback is not set, the
        window closes and `run` raises the error again.
        """
        with self._script_lock:
            try:
                if self.exit_reason is None:
                    script(world)
            except BaseException as error:
                for document in self.workspace.tabs.all:
                    document.worker.abort()
                if not self.on_script_error:
                    self._close_and_raise(error)
                    return
                self.workspace.player.running = False
                self.on_script_error(error)
                summary = printable(f"{type(error).__name__} in on_step: {error}"[:500])
                raise LifescopeError(summary) from error

    def _install_signal_handlers(self, on_exit: ExitStack) -> None:
        """Make Ctrl-C and SIGTERM close the window cleanly, until `on_exit` unwinds.

        `run` then passes the signal to the handler that was there before, such as marimo's.
        """

        def close(handler: Any, number: int, _: object) -> None:
            if callable(handler):
                self._deferred_signal = partial(handler, number, None)
            if number == signal.SIGINT:
                self._close_and_raise(KeyboardInterrupt())
            else:
                self._close_and_raise(None if callable(handler) else SystemExit(128 + number))

        for number in (signal.SIGINT, signal.SIGTERM):
            handler = signal.getsignal(number)
            if callable(handler) or (number, handler) == (signal.SIGTERM, signal.SIG_DFL):
                signal.signal(number, partial(close, handler))
                on_exit.callback(signal.signal, number, handler)

    def _close_and_raise(self, reason: BaseException | None) -> None:
        """Close the window soon, and have `run` raise the exception `reason` if there is one.

        Any thread may call this.
        """
        self.exit_reason, self.workspace.player.running = reason, False
        self.host.loop.call_soon_threadsafe(self.canvas.close)
