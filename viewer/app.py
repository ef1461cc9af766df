"""Wires the window, the timer, the model, the scene and the panels together."""

import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

# The window comes before imgui, which brings a GLFW library of its own.
from lifescope.viewer.window import Window, loop

# isort: split
from lifescope.engine.errors import DisplayError
from lifescope.engine.world import World
from lifescope.viewer import controls
from lifescope.viewer.model import words
from lifescope.viewer.model.model import Model
from lifescope.viewer.model.player import check_speed
from lifescope.viewer.panels import Panels
from lifescope.viewer.scene import Scene, open_device

# Every wgpu call lets go of the GIL, and by default would wait 5 ms to get it back from the worker.
_SWITCH_SECONDS = 1e-4
_FIRST_RASTER_SECONDS = 0.25


class App:
    def __init__(self, world: World, paused: bool = False, speed: float | None = None) -> None:
        check_speed(speed)
        Window.check_display()
        device = open_device(for_window=True)
        self.model = Model(world, paused, speed, lambda: self.window.canvas.request_draw())
        self.window = Window()
        canvas = self.window.canvas
        self._scene = Scene(canvas)
        self._panels = Panels(device, canvas, self.model)
        self._controls = controls.Controls(self.model, self.window.letter_at)
        self._timers: dict[Callable[[], None], Any] = {}
        self._ending: BaseException | None = None
        self.frames = 0
        canvas.add_event_handler(self._on_event, *controls.EVENTS)
        canvas.request_draw(self._draw)

    def run(self, patience: float | None = None) -> None:
        """Until the window closes. Then waits `patience` seconds at most for the worker."""
        interval = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_SECONDS)
        try:
            loop.call_soon(self._listen_for_ctrl_c)
            loop.run()
        finally:
            sys.setswitchinterval(interval)
            self.model.worker.close(patience)
            self.window.canvas.close()
            self._panels.close()
        if self._ending:
            raise self._ending

    def _tick(self) -> None:
        """The timer callback, which advances the world."""
        self._schedule(self._tick, self.model.player.tick(time.perf_counter()))

    def _schedule(self, callback: Callable[[], None], delay: float | None) -> None:
        if pending := self._timers.pop(callback, None):
            pending.cancel()
        if delay is not None:
            self._timers[callback] = loop.call_later(delay, callback)

    def _on_event(self, event: dict[str, Any]) -> None:
        if not self._controls.handle(event):
            return
        if self.model.wants_to_quit:
            loop.call_soon(self.window.canvas.close)
        if self.frames:
            self._tick()
        self.window.canvas.request_draw()

    def _draw(self) -> None:
        try:
            self._draw_frame()
        except Exception as error:
            # wgpu cancels a frame while the window is hidden or between sizes.
            if type(error).__name__ == "DrawCancelled":
                raise
            failure = DisplayError(f"drawing failed ({error}); try another graphics driver")
            failure.__cause__ = error
            self._end(failure)

    def _draw_frame(self) -> None:
        model, canvas = self.model, self.window.canvas
        (width, height), ratio = canvas.get_physical_size(), canvas.get_pixel_ratio()
        bar = round(self._panels.status_bar.height(width / ratio) * ratio)
        model.camera.resize(width, max(1, height - bar), ratio)
        if not self.frames:
            # Open on the cells, not on a blank.
            model.prepare_frame(time.perf_counter())
            model.worker.wait_until_idle(_FIRST_RASTER_SECONDS)

        now = time.perf_counter()
        if model.prepare_frame(now):
            canvas.request_draw()
        self._schedule(canvas.request_draw, model.notice_ends - now if model.notice else None)
        self._scene.draw(model.report, model.camera.view, model.theme, model.shows_grid)
        self._panels.draw()
        self.window.set_title(words.title(model.report))
        if not self.frames:
            self._tick()
        self.frames += 1

    def _listen_for_ctrl_c(self) -> None:
        """The loop's own handler, which it undoes on stopping, logs a warning and carries on."""
        on_main_thread = threading.current_thread() is threading.main_thread()
        if on_main_thread and callable(signal.getsignal(signal.SIGINT)):
            signal.signal(signal.SIGINT, lambda *_: self._end(KeyboardInterrupt()))

    def _end(self, reason: BaseException) -> None:
        self._ending = reason
        loop.call_soon_threadsafe(self.window.canvas.close)
