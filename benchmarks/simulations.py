"""Times users' step functions in the real window. `python -m benchmarks.simulations NAME`
runs one.
"""

import math
import resource
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import lifescope as ls
from benchmarks.probes import finish, watch_frames
from benchmarks.table import REPEATS, Row, median_of, timed
from benchmarks.window import probe

_LARGE, _LAYERED, _SMALL = 8192, 4096, 256
_WARM_UP, _MEASURE = 2.0, 6.0
_chance = np.random.default_rng(1)


def rows() -> Iterator[Row]:
    (_, large, peak, history), (_, small, *_) = _in_window("large"), _in_window("small")
    work, ours, theirs = "Frames, 8192² float32", f"{large:.1f} a second", _matplotlib_rate()
    yield Row(work, ours, f"matplotlib {theirs:.2f}", large / theirs, least=30)
    yield Row(work, ours, f"256² {small:.1f}", large / small, least=0.6)
    state = 4 * _LARGE**2 / 1e6
    rest = peak - 2 * state - history
    beside = f"the array and its first state {2 * state:.0f} MB, snapshots {history:.0f} MB"
    yield Row("Its peak memory", f"{peak:,.0f} MB", beside, rest, " MB more", most=300)

    for name, title, cell_bytes in ("numbers", "float32", 4), ("classes", "uint8 classes", 1):
        (_, both, peak, history), (_, alone, *_) = _in_window(f"{name}+fixed"), _in_window(name)
        work, ours = f"Frames, 4096² {title} over a fixed layer", f"{both:.1f} a second"
        yield Row(work, ours, f"without that layer {alone:.1f}", both / alone, least=0.8)
        arrays = (2 * cell_bytes + 4) * _LAYERED**2 / 1e6
        beside = f"the arrays and the first state {arrays:.0f} MB, snapshots {history:.0f} MB"
        rest = peak - arrays - history
        yield Row("Its peak memory", f"{peak:,.0f} MB", beside, rest, " MB more", most=300)

    for name, title in (("fire", "forest fire, 1024²"), ("life", "Life, 2048²")):
        steps, frames, *_ = _in_window(name)
        alone = median_of(partial(probe, f"{name}-alone", "simulations"))
        beside = f"no window {alone:.0f}"
        yield Row(
            f"Steps flat out, {title}", f"{steps:.0f} a second", beside, steps / alone, least=0.7
        )
        yield Row("Frames meanwhile", "", "", frames, " a second", least=10)


def _in_window(name: str) -> list[float]:
    """Return steps and new frames a second, then the peak memory and the snapshots in MB."""
    return np.median([probe(name, "simulations") for _ in range(REPEATS)], axis=0).tolist()


def _rate_alone(name: str) -> float:
    """Return a model's steps a second with no window.

    Run this in a new process, since what a process has freed before changes the cost of arrays.
    """
    simulation = ls.Simulation(*_MODELS[name]()).step(20)
    return 200 / median_of(lambda: timed(lambda: simulation.step(200)))


def _matplotlib_rate() -> float:
    """Return matplotlib's frames a second off screen, which spares it the copy to a window."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    array, step = _noise(_LARGE)
    canvas = FigureCanvasAgg(Figure(figsize=(12.8, 7.2), dpi=100))
    image = canvas.figure.subplots().imshow(array)

    def frame() -> None:
        step(array)
        image.set_data(array)
        canvas.draw()

    return 1 / median_of(lambda: timed(frame))


def _noise(side: int) -> tuple[Any, Callable[[Any], Any]]:
    def step(array: Any) -> None:
        array[_chance.integers(side)] = _chance.random()

    return _chance.random((side, side), np.float32), step


def _layers(has_classes: bool, has_fixed: bool) -> tuple[Any, Callable[[Any], Any], list[ls.Layer]]:
    """Return the state, step and view of a model in which some of the lower layer shows everywhere.

    The step costs almost nothing, so that the time goes on drawing.
    """

    def step(array: Any) -> None:
        array[_chance.integers(_LAYERED)] = array[0]

    shape = _LAYERED, _LAYERED
    state: Any
    if has_classes:
        state, top = (
            _chance.integers(3, size=shape, dtype=np.uint8),
            ls.Layer(colors={1: "r", 2: "k"}),
        )
    else:
        state, top = _chance.random(shape, np.float32), ls.Layer(cmap="magma", opacity=0.6)
    fixed = [ls.Layer(_chance.random(shape, np.float32), cmap="terrain")] if has_fixed else []
    return state, step, [*fixed, top]


def _fire(forest: Any) -> Any:
    fire, luck = np.pad(forest == 2, 1), _chance.random(forest.shape, np.float32)
    is_beside_fire = fire[:-2, 1:-1] | fire[2:, 1:-1] | fire[1:-1, :-2] | fire[1:-1, 2:]
    is_tree = forest == 1
    catches = is_tree & (is_beside_fire | (luck < 1e-5))
    return (is_tree | ((forest == 0) & (luck < 0.01))).view(np.uint8) + catches


def _life(cells: Any) -> Any:
    padded = np.pad(cells, 1, "wrap")
    rows = padded[:-2] + padded[1:-1] + padded[2:]
    count = rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]
    return ((count == 3) | ((count == 4) & (cells == 1))).view(np.uint8)


_MODELS: dict[str, Callable[[], tuple[Any, ...]]] = {
    "numbers": lambda: _layers(has_classes=False, has_fixed=False),
    "numbers+fixed": lambda: _layers(has_classes=False, has_fixed=True),
    "classes": lambda: _layers(has_classes=True, has_fixed=False),
    "classes+fixed": lambda: _layers(has_classes=True, has_fixed=True),
    "large": lambda: _noise(_LARGE),
    "small": lambda: _noise(_SMALL),
    "fire": lambda: (_chance.integers(2, size=(1024, 1024), dtype=np.uint8), _fire),
    "life": lambda: (_chance.integers(2, size=(2048, 2048), dtype=np.uint8), _life),
}


def _measure(name: str) -> None:
    shown: dict[int, float] = {}

    def then(app: Any) -> None:
        now = time.perf_counter()
        shown.setdefault(app.workspace.report.generation, now)
        start = min(shown.values()) + _WARM_UP
        if now > start + _MEASURE:
            first, *_, last = counted = [one for one, at in shown.items() if at > start]
            seconds = shown[last] - shown[first]
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
            finish(
                [
                    (last - first) / seconds,
                    (len(counted) - 1) / seconds,
                    peak,
                    app.workspace.report.nbytes / 1e6,
                ]
            )

    watch_frames(then)
    simulation = ls.Simulation(*_MODELS[name]())
    ls.show(simulation, speed=math.inf if name in ("fire", "life") else 60)


if __name__ == "__main__":
    model, _, is_alone = sys.argv[1].partition("-")
    if is_alone:
        finish(_rate_alone(model))
    _measure(model)
