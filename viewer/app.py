"""Wires a host, the timer, the model, the scene and the panels together."""

import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from lifescope.engine.errors import DisplayError
from lifescope.engine.world import World
from lifescope.viewer import controls
from lifescope.viewer.document.failures import describe_error
from lifescope.viewer.export import pictures
from lifescope.viewer.hosts.protocol import Host
from lifescope.viewer.panels import Panels
from lifescope.viewer.scene import Pane, Scene
from lifescope.viewer.workspace import status_text
from lifescope.viewer.workspace.settings import Settings
from lifescope.viewer.workspace.workspace import Model

# Every wgpu call lets go of the GIL, and by default would wait 5 ms to get it back from the worker.
_SWITCH_SECONDS = 1e-4
_FIRST_RASTER_SECONDS, _EDIT_SECONDS = 0.25, 0.03
_TOOLTIP_SECONDS, _CARET_SECONDS = 0.6, 0.4
_MOST_FAILED_FRAMES = 5
# The canvas looks for input as often as it may draw, so a window at rest looks less often.
_RESTING_AFTER, _RESTING_FPS = 1.0, 15


def _let_through_if_cancelled(error: Exception) -> None:
    """wgpu cancels a frame while the window is hidden or between sizes."""
    if type(error).__name__ == "DrawCancelled":
        raise error


class App:
    def __init__(
        self,
        host: Host,
        device: Any,
        settings: Settings,
        world: World,
        paused: bool,
        speed: float | None,
        on_step: Callable[[World], object] | None = None,
    ) -> None:
        self.host, self.canvas, self.frames = host, host.canvas, 0
        self.ending: BaseException | None = None
        """Why the window closed, if not at the user's wish."""
        self.on_closing: Callable[[], None] = lambda: None
        self._timers: dict[Callable[[], None], Any] = {}
        self._closed = self._cells_failed = False
        self._failed_frames = 0
        self._on_step = on_step
        self.model = Model(
            world, paused, speed, self._wake, host, settings, on_step and self._call_script
        )
        self.model.take_screenshot = self._take_screenshot
        self._scene = Scene(self.canvas)
        self._panels = Panels(device, self.canvas, self.model)
        self._controls = controls.Controls(self.model, self._panels, host.letter_at)
        host.listen(
            lambda: self._act(self.model.quit),
            lambda path: self._act(lambda: self.model.documents.open(path)),
        )
        self.canvas.add_event_handler(self._on_event, *controls.EVENTS)
        self.canvas.request_draw(self._draw)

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
        if not self._closed:
            self._closed = True
            self.on_closing()
            for timer in self._timers.values():
                timer.cancel()
            self.canvas.close()
            self.model.close(patience)
            self._panels.close()

    def _tick(self) -> None:
        """The timer callback, which advances the world."""
        self._schedule(self._tick, self.model.player.tick(time.perf_counter()))

    def _schedule(self, callback: Callable[[], None], delay: float | None) -> None:
        if pending := self._timers.pop(callback, None):
            pending.cancel()
        if delay is not None and not self._closed:
            self._timers[callback] = self.host.loop.call_later(delay, callback)

    def _wake(self) -> None:
        """From any thread. A window that is minimised draws nothing, yet must hear the worker."""
        self.canvas.request_draw()
        if self.frames and self.model.worker.answers and not self.canvas.get_closed():
            with suppress(RuntimeError):
                self.host.loop.call_soon_threadsafe(self._act, self.model.take_answers)

    def _on_event(self, event: dict[str, Any]) -> None:
        self._act(lambda: self._controls.handle(event))
        self._schedule(self._show_tooltip, None if self.model.pointer else _TOOLTIP_SECONDS)

    def _rest(self) -> None:
        if not self.model.player.is_moving and not self.model.worker.pending:
            self.canvas.set_update_mode("ondemand", max_fps=_RESTING_FPS)

    def _show_tooltip(self) -> None:
        self.canvas.request_draw()

    def _act(self, action: Callable[[], object]) -> None:
        if not self._closed:
            self.canvas.set_update_mode("ondemand", max_fps=self.host.max_fps)
            try:
                action()
            except Exception as error:
                self.model.fail(describe_error(error))
            self._follow_model()
            self.canvas.request_draw()

    def _follow_model(self) -> None:
        if self.model.wants_to_quit:
            self.host.loop.call_soon(self.canvas.close)
        elif self.frames:
            self._tick()

    def _draw(self) -> None:
        if self._closed:
            return
        try:
            self._draw_frame()
            self._failed_frames = 0
        except Exception as error:
            _let_through_if_cancelled(error)
            self._failed_frames += 1
            if self._failed_frames == 1:
                self.model.fail(describe_error(error))
            elif self._failed_frames == _MOST_FAILED_FRAMES:
                self._end(
                    DisplayError(
                        f"drawing keeps failing ({error}); the next launch offers any edits back"
                    )
                )
            # Whatever was open may be the cause, and the save dialog must be able to appear.
            self.model.panel, self.model.shows_help = "", False
            self.canvas.request_draw()

    def _draw_cells(self, top: int) -> None:
        """If this fails the panels are still drawn, so that the user can be told, and save."""
        model = self.model
        try:
            pane = Pane(model.shown, model.camera.view, top=top)
            self._scene.draw([pane], model.theme, model.shows_grid)
            self._cells_failed = False
        except Exception as error:
            _let_through_if_cancelled(error)
            if not self._cells_failed:
                model.fail(describe_error(error))
            self._cells_failed = True

    def _draw_frame(self) -> None:
        model, canvas = self.model, self.canvas
        top, width, height = self._panels.view_area()
        model.camera.resize(width, height, canvas.get_pixel_ratio())
        if not self.frames:
            # Open on the cells, not on a blank.
            model.prepare_frame(time.perf_counter())
            model.worker.wait_until_idle(_FIRST_RASTER_SECONDS)
        elif model.worker.pending and not (model.player.is_moving or model.camera.moving):
            # Nothing else is moving, so a frame without the edit would only compete with it.
            model.worker.wait_until_idle(_EDIT_SECONDS)

        now = time.perf_counter()
        moving = model.prepare_frame(now)
        self._draw_cells(top)
        changed = self._panels.draw(now)
        self.host.set_title(status_text.title(model.report))
        self.frames += 1
        self._schedule(self._rest, _RESTING_AFTER)
        if self._controls.after_frame() or moving or changed:
            canvas.request_draw()
        remark = model.notices.remark_ends - now if model.notices.remark else None
        self._schedule(canvas.request_draw, _CARET_SECONDS if self._panels.is_typing else remark)
        self._follow_model()

    def _take_screenshot(self, path: Path) -> None:
        model = self.model
        pane = Pane(model.shown, model.camera.view)
        pictures.screenshot(path, [pane], model.theme, model.shows_grid)

    def _call_script(self, world: World) -> None:
        """What a script's own callback raises is the script's to handle."""
        assert self._on_step
        try:
            self._on_step(world)
        except BaseException as error:
            self.model.worker.halt(steps_too=True)
            if self.ending is None:
                self._end(error)

    def _listen_for_signals(self, undo: ExitStack) -> None:
        """Both close the window in good order. The loop has just put in a handler for Ctrl-C that
        would only log it, and puts the old one back on stopping."""
        if callable(signal.getsignal(signal.SIGINT)):
            signal.signal(signal.SIGINT, lambda *_: self._end(KeyboardInterrupt()))
        if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
            signal.signal(signal.SIGTERM, lambda number, _: self._end(SystemExit(128 + number)))
            undo.callback(signal.signal, signal.SIGTERM, signal.SIG_DFL)

    def _end(self, reason: BaseException) -> None:
        self.ending, self.model.player.running = reason, False
        self.host.loop.call_soon_threadsafe(self.canvas.close)
