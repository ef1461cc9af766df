"""One measurement in a real window: `python -m benchmarks.probes NAME START_TIME`."""

import json
import math
import os
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, NoReturn

_WARM_UP, _MEASURE = 1.5, 5.0


def finish(result: object) -> NoReturn:
    print(json.dumps(result), flush=True)
    os._exit(0)


def after_each_frame(canvas: Any, draw: Callable[[], None], then: Callable[[], None]) -> None:
    """`then` runs once the frame has been presented."""
    from rendercanvas.glfw import loop

    def frame() -> None:
        draw()
        loop.call_soon(then)

    canvas.request_draw(frame)


class Meter:
    """Counts after a warm-up, and finishes with a figure made from the rate."""

    def __init__(self, figure: Callable[[float], float]) -> None:
        self._figure = figure
        self._times: list[float] = []

    def count(self) -> None:
        self._times.append(time.perf_counter())
        if self._times[-1] - self._times[0] > _WARM_UP + _MEASURE:
            counted = [moment for moment in self._times if moment > self._times[0] + _WARM_UP]
            finish(self._figure((len(counted) - 1) / (counted[-1] - counted[0])))


def bare_window(with_imgui: bool, then: Callable[[], None]) -> None:
    """Nothing but a background, with the same fast settings as our renderer."""
    from rendercanvas.glfw import RenderCanvas, loop

    # isort: split
    import pygfx as gfx

    canvas = RenderCanvas(size=(1280, 720), update_mode="continuous", max_fps=60)
    renderer = gfx.WgpuRenderer(canvas, pixel_scale=1, ppaa="none", pixel_filter="nearest")
    scene, camera = gfx.Scene().add(gfx.Background.from_color("#fff")), gfx.NDCCamera()
    if with_imgui:
        from imgui_bundle import imgui
        from wgpu.utils.imgui import ImguiRenderer

        panels = ImguiRenderer(renderer.device, canvas)
        imgui.get_io().set_ini_filename("")
        panels.set_gui(lambda: imgui.text("bare"))

    def draw() -> None:
        renderer.render(scene, camera)
        if with_imgui:
            panels.render()

    after_each_frame(canvas, draw, then)
    loop.run()


def viewer(arguments: str, then: Callable[[Any], None]) -> None:
    """The command itself, with `then(app)` after each frame."""
    from lifescope.cli import execute
    from lifescope.viewer.app import App

    run = App.run

    def watched(app: App, *options: Any) -> None:
        after_each_frame(app.window.canvas, app._draw, lambda: then(app))
        run(app, *options)

    App.run = watched
    sys.exit(execute(arguments.split()))


def generations_shown() -> None:
    meter, seen = Meter(lambda rate: rate), set()

    def then(app: Any) -> None:
        if (generation := app.model.report.generation) not in seen:
            seen.add(generation)
            meter.count()

    viewer("--soup 0.3 --size 2048 --speed 60", then)


def _at_full_speed(app: Any) -> bool:
    return not app.model.player.running or app.model.report.engine == "numba"


def frame_while_panning(arguments: str) -> None:
    meter = Meter(lambda rate: 1 / rate)

    def then(app: Any) -> None:
        x, y = 640 + 200 * math.sin(app.frames / 9), 340 + 60 * math.sin(app.frames / 5)
        kind = "pointer_down" if app.frames == 1 else "pointer_move"
        app.window.canvas.submit_event({"event_type": kind, "x": x, "y": y, "button": 1})
        app.window.canvas.request_draw()
        if _at_full_speed(app):
            meter.count()

    viewer(arguments, then)


def key_to_pause() -> None:
    """From starting xdotool until the last frame that changes anything is on screen."""
    frames: list[tuple[float, bool, int]] = []

    def press_keys() -> None:
        subprocess.run(["xdotool", "mousemove", "400", "300"], check=True)
        delays, intervals = [], []
        for _ in range(9):
            frames.clear()
            time.sleep(1.5)
            intervals.append((frames[-1][0] - frames[0][0]) / (len(frames) - 1))
            pressed = time.perf_counter()
            subprocess.run(["xdotool", "key", "Return"], check=True)
            time.sleep(1)
            delays.append(
                next(at for at, *state in frames if state == [False, frames[-1][2]]) - pressed
            )
            subprocess.run(["xdotool", "key", "Return"], check=True)
        finish([statistics.median(delays), statistics.median(intervals)])

    presser = threading.Thread(target=press_keys, daemon=True)

    def then(app: Any) -> None:
        frames.append((time.perf_counter(), app.model.player.running, app.model.report.generation))
        if _at_full_speed(app) and presser.ident is None:
            presser.start()

    viewer(f"{_BIG} --speed inf", then)


def _since_start(*_: object) -> None:
    finish(time.time() - float(sys.argv[2]))


_BIG = "--soup 0.3 --size 16384"
_PROBES: dict[str, Callable[[], None]] = {
    "bare": lambda: bare_window(False, Meter(lambda rate: rate).count),
    "shown": generations_shown,
    "pan-small": lambda: frame_while_panning("--paused"),
    "pan-paused": lambda: frame_while_panning(f"{_BIG} --paused"),
    "pan-running": lambda: frame_while_panning(f"{_BIG} --speed inf"),
    "pause": key_to_pause,
    "first": lambda: viewer("", _since_start),
    "first-bare": lambda: bare_window(True, _since_start),
}

if __name__ == "__main__":
    _PROBES[sys.argv[1]]()
