"""Progress bars, which appear on a terminal once a job has proved long."""

import threading
from concurrent.futures import wait
from typing import Any

from tqdm import tqdm

from lifescope.engine.universes.auto import Request
from lifescope.engine.universes.loading import in_background
from lifescope.engine.world import World, automaton_of

_MOST_SHOWN = 10**300  # tqdm works in floats.


def progress_bar(total: int, unit: str) -> Any:
    known = total if total < _MOST_SHOWN else None
    return tqdm(total=known, unit=unit, unit_scale=total > 9999, delay=1, leave=False, disable=None)


def step_with_progress(world: World, generations: int) -> None:
    """On another thread, so that Ctrl-C is heard even while compiled code collects garbage."""
    start, given_up = world.generation, threading.Event()
    stepping = in_background(
        lambda: automaton_of(world).step_towards(Request(start + generations, given_up.is_set))
    )
    try:
        with progress_bar(generations, " gen") as bar:
            while not wait([stepping], timeout=0.1).done:
                bar.update(min(world.generation - start, _MOST_SHOWN) - bar.n)
    finally:
        given_up.set()
    stepping.result()
