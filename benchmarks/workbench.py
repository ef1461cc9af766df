"""Times panels, drawing, going back and idling, in the real window."""

from collections.abc import Iterator

import lifescope as ls
from benchmarks.table import Row, duration, median_of, timed
from benchmarks.window import probe
from lifescope.engine.algorithms.auto import Request
from lifescope.engine.world import automaton_of
from lifescope.viewer.document.world_timeline import WorldTimeline

_SLOWER = "× the time"


def rows() -> Iterator[Row]:
    frames = probe("panels")
    bare = frames.pop("none")
    for name, frame in frames.items():
        yield Row(
            f"A frame with {name}",
            duration(frame),
            f"cells alone {duration(bare)}",
            frame / bare,
            _SLOWER,
            most=1.2,
        )

    count, seconds, stored = probe("draw")
    yield Row(
        "A drawn cell shows, 16384² board, worst of 20",
        duration(seconds),
        "",
        count,
        " frames",
        most=2,
    )
    yield Row("Undo's store for each of those cells", "", "", stored / 1000, " kB")
    count, seconds, _ = probe("nudge")
    yield Row(
        "A nudge shows, 1.26 million live cells selected, worst of 20",
        duration(seconds),
        "",
        count,
        " frames",
        most=2,
    )
    count, seconds, stored = probe("back")
    yield Row(
        "A step back shows, 2048² soup, worst of 200",
        duration(seconds),
        "",
        count,
        " frames",
        most=2,
    )
    yield Row("Its history, after 10,000 generations", "", "", stored / 1e6, " MB", most=64)

    def run(with_history: bool) -> float:
        world = ls.soup(2048, seed=1, engine="numba")
        advance = (
            WorldTimeline(automaton_of(world)).advance
            if with_history
            else automaton_of(world).step_towards
        )
        return timed(lambda: advance(Request(10_000, lambda: False)))

    kept, plain = (median_of(lambda flag=flag: run(flag), 5) for flag in (True, False))
    yield Row(
        "That run with history",
        duration(kept),
        f"without {duration(plain)}",
        kept / plain,
        _SLOWER,
        most=1.1,
    )
    yield Row("A paused window", "", "", 100 * probe("idle"), "% of a core", most=1)
