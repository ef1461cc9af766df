"""A board's rows are shared so that slow cores do not hold back fast ones, on a pretend clock."""

import numpy as np
import pytest

import lifescope as ls
from lifescope.engine.algorithms.dense import numba_stepper, shares, sizes
from lifescope.engine.algorithms.dense.sizes import plan_threads


class PretendChip:
    """Cores that sweep a square board in pretend time. Core n takes `slowness[n]` over a row."""

    def __init__(self, monkeypatch, side, slowness):
        self.side, self.slowness, self.now = side, slowness, 0
        self.sharer = shares.RowSharer(side)
        monkeypatch.setattr(shares, "perf_counter", lambda: self.now)
        monkeypatch.setattr(shares, "share_bands", self.share_bands)

    def share_bands(self, step_band, bands, threads, _stop):
        free_at = [0] * threads
        for band in bands:
            # Of the cores that come free together, the slowest takes the share.
            thread = min(range(threads), key=lambda core: (free_at[core], -self.slowness[core]))
            self.now = free_at[thread]
            step_band(thread, band)
            free_at[thread] = self.now
        self.now = max(free_at)
        return True

    def sweep(self):
        """Sweep the board once, and return how many times as fast that was as on one fast core."""
        row_words = self.side // 64 + 2
        threads, depth, _ = plan_threads(self.side, row_words, len(self.slowness))
        self.shares = []

        def step_share(thread, top, bottom):
            self.shares.append(range(top, bottom))
            extra_rows = depth - 1
            self.now += (bottom - top + extra_rows) * self.slowness[thread]

        self.sharer.sweep(step_share, depth * self.side * row_words, threads, lambda: False)
        assert [row for share in self.shares for row in share] == list(range(self.side))
        return self.side / self.now


@pytest.mark.parametrize("side", [3000, 4096, 8192])
@pytest.mark.parametrize(("fast", "slow"), [(6, 2), (4, 4), (8, 2), (2, 6), (1, 1)])
def test_slow_cores_leave_most_of_the_rows_to_fast_ones(monkeypatch, side, fast, slow):
    chip = PretendChip(monkeypatch, side, [1] * fast + [3] * slow)
    chip.sweep()
    for _ in range(3):
        assert chip.sweep() > 0.6 * (fast + slow / 3)


def test_cores_that_become_equal_go_back_to_one_share_each(monkeypatch):
    chip = PretendChip(monkeypatch, 4096, [1, 1, 1, 3])
    chip.sweep()
    chip.slowness = [1, 1, 1, 1]
    chip.sweep()
    assert len(chip.shares) == 16
    chip.sweep()
    assert len(chip.shares) == 4


def test_shares_are_never_too_small_to_be_worth_handing_over(monkeypatch):
    chip = PretendChip(monkeypatch, 768, [1, 3])
    chip.sweep()
    chip.sweep()
    assert len(chip.shares) == 2


@pytest.mark.parametrize("grid", ["T1100,403", "P300,403"])
def test_smaller_shares_give_the_same_cells_and_counts(monkeypatch, grid):
    monkeypatch.setattr(numba_stepper, "cores", lambda: 3)
    monkeypatch.setattr(sizes, "_THREAD_WORDS", 1)
    monkeypatch.setattr(shares, "_UNEVEN", 0)
    slow, fast = (ls.soup(seed=1, rule=f"B3/S23:{grid}", engine=e) for e in ("numpy", "numba"))
    assert np.array_equal(slow.populations(30), fast.populations(30))
    assert np.array_equal(slow, fast)
