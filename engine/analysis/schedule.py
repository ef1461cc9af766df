"""Which generations to look at, so that few are and yet no cycle is missed.

A look costs as much as a hundred steps. So the search strides, and then walks for the length of a
stride, looking at every generation:

    ●·····●·····●·····●·····●·····●●●●●●
                 ╰────╯           ╰────╯
                 a period earlier  the walk

Say that the cells have come round by the start of the walk. A period before it lies a stretch of
equal generations. That is as long as a stride, so one of them was looked at, and the walk finds it
again. With strides of about √n, n generations take 2√n looks. These are Shanks's giant steps and
baby steps.

Most cycles show sooner, since a stride is a multiple of the common periods. For the others there is
a walk each time the search has grown 16 times as long.
"""

import math
from collections.abc import Iterator

from lifescope.engine.analysis.history import History

_FIRST_WALK = 40
_GROWTH = 16
_STRIDES = 1, 2, 4, 6, 12, 24, 60, 120


def generations_to_look_at(history: History, limit: int, work: int) -> Iterator[int]:
    """Enough for any cycle that closes within `limit` generations, and within `work` blocks in all.

    The last walk goes a little beyond those.
    """
    start = generation = history.start
    blocks = history.at(start).block_count
    yield start
    length, longest_stride = _FIRST_WALK, 1
    while True:
        end = start + min(length, limit)
        stride = _stride_for(min(end - generation, work // max(1, blocks)))
        longest_stride = max(longest_stride, stride)
        while generation < end and work >= 0:
            steps = min(stride, end - generation)
            generation += steps
            yield generation
            blocks_before, blocks = blocks, history.at(generation).block_count
            work -= steps * min(blocks_before, blocks)

        yield from range(generation + 1, generation + longest_stride)
        if generation >= start + limit or work < 0:
            return
        generation += longest_stride - 1
        work -= blocks * (longest_stride - 1)
        length *= _GROWTH


def _stride_for(generations: int) -> int:
    """A little over their square root, as a stride is more likely to end the search than a walk."""
    most = math.isqrt(max(1, 2 * generations))
    if most > _STRIDES[-1]:
        return most - most % _STRIDES[-1]
    return max(stride for stride in _STRIDES if stride <= most)
