"""Times the real window, each measurement in its own process. With no display it uses Xvfb."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from typing import Any

import lifescope as ls
from benchmarks.peers import Gather
from benchmarks.table import REPEATS, Row, duration, median_of, timed


def rows() -> Iterator[Row]:
    # The two are measured in turn, so that noise affects both alike.
    pairs = [(probe("shown"), probe("bare")) for _ in range(REPEATS)]
    shown, bare = (statistics.median(rates) for rates in zip(*pairs, strict=True))
    animation = _matplotlib_rate()
    work, ours = "Generations shown, 2048² soup", f"{shown:.1f} a second"
    yield Row(work, ours, f"matplotlib {animation:.1f}", shown / animation, least=6)
    yield Row(work, ours, f"a bare pygfx window's {bare:.1f} frames", shown / bare, least=0.8)

    small, paused, running = (probe(f"pan-{name}") for name in ("small", "paused", "running"))
    for state, frame, most in (("paused", paused, 1.5), ("flat out", running, 3)):
        work, beside = (
            f"A frame while panning a 16384² soup, {state}",
            f"17×17 board {duration(small)}",
        )
        yield Row(work, duration(frame), beside, frame / small, "× the time", most=most)

    delay, frame = probe("pause")
    beside = f"a frame {duration(frame)}"
    yield Row(
        "Key press to pause, the same soup",
        duration(delay),
        beside,
        delay / frame,
        " frames",
        most=3,
    )

    first, bare = (median_of(lambda name=name: probe(name)) for name in ("first", "first-bare"))
    beside = f"bare pygfx with imgui {duration(bare)}"
    yield Row(
        "First frame, empty kernel cache",
        duration(first),
        beside,
        first / bare,
        "× the time",
        most=1.5,
    )


def probe(name: str, module: str = "probes") -> Any:
    display = [] if "DISPLAY" in os.environ else ["xvfb-run", "-a", "-s", "-screen 0 1600x1000x24"]
    script = f'exec "{sys.executable}" -m benchmarks.{module} {name} "$(date +%s.%N)"'
    with tempfile.TemporaryDirectory() as empty:
        folders = {"NUMBA_CACHE_DIR": empty} if name == "first" else {}
        # The user's own settings are neither used nor changed.
        folders |= {"XDG_CONFIG_HOME": empty, "XDG_STATE_HOME": empty}
        done = subprocess.run(
            [*display, "sh", "-c", script], env=os.environ | folders, capture_output=True
        )
    if done.returncode:
        raise SystemExit(f"{name}: {done.stderr.decode()}")
    return json.loads(done.stdout)


def _matplotlib_rate() -> float:
    """Return the frames a second of GridKit's example in matplotlib, drawn off screen."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    peer = Gather(ls.soup(2048, seed=1).to_array())
    canvas = FigureCanvasAgg(Figure(figsize=(12.8, 7.2), dpi=100))
    axes = canvas.figure.subplots()
    image = axes.imshow(peer.cells, cmap="binary")

    def frame() -> None:
        peer.step()
        image.set_data(peer.cells)
        axes.set_title(str(time.perf_counter_ns()))
        canvas.draw()

    frame()
    return 1 / median_of(lambda: timed(frame))
