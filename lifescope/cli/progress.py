"""Progress bars, which appear on a terminal once a job has proved long."""

from typing import Any

from tqdm import tqdm

from lifescope.engine.interrupt import deferred_interrupt
from lifescope.engine.world import World


def progress_bar(total: int, unit: str) -> Any:
    # tqdm works in floats.
    known = total if total < 1e30 else None
    return tqdm(total=known, unit=unit, unit_scale=total > 9999, delay=1, leave=False, disable=None)


def step_with_progress(world: World, generations: int) -> None:
    goal = world.generation + generations
    with progress_bar(generations, " gen") as bar:
        while (before := world.generation) < goal:
            with deferred_interrupt() as interrupted:
                world.step_towards(goal, interrupted, seconds=0.1)
            if world.generation < goal:
                bar.update(world.generation - before)
