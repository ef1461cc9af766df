"""How a board's rows are shared among threads, and how many generations each takes at a time."""

from typing import NamedTuple

_BAND_WORDS = 40_000  # Two generations of a band fit a second-level cache.
_MAX_DEPTH = 32
_THREAD_WORDS = 100_000  # Word updates that repay a hand-off to another thread.


class Plan(NamedTuple):
    threads: int
    depth: int
    """Generations between one meeting of the threads and the next."""
    band_rows: int


def plan_for(height: int, row_words: int, most_threads: int, most_depth: int = _MAX_DEPTH) -> Plan:
    """As many threads as have enough to do, each as deep as its share of the rows affords."""
    band_rows = min(height, max(32, _BAND_WORDS // row_words))

    def depth_for(threads: int) -> int:
        # Bands overlap by their depth, so low ones cannot afford many generations.
        return max(1, min(_MAX_DEPTH, most_depth, band_rows // 8, height // (16 * threads)))

    threads = min(most_threads, height)
    while threads > 1 and depth_for(threads) * height * row_words < threads * _THREAD_WORDS:
        threads -= 1
    return Plan(threads, depth_for(threads), band_rows)
