"""Building cells from runs of equal states, as the file readers do."""

import numpy as np
import pytest

from lifescope import Rect
from lifescope.engine.grid import ribbon, runs
from lifescope.engine.system.memory import Budget


@pytest.mark.parametrize("size", [(30_000, 3), (3, 30_000), (30_000, 140)])
def test_runs_that_are_gathered_into_ribbons_give_the_same_cells(monkeypatch, size):
    monkeypatch.setattr(ribbon, "LONG", 200)
    monkeypatch.setattr(runs, "_BLOCKS_PER_RIBBON", 100)
    states = np.random.default_rng(1).integers(0, 300, size[::-1]).clip(296) - 296
    builder = runs.BlocksBuilder(Budget(10**8))
    y, x = np.nonzero(states)
    for part in np.array_split(np.arange(len(x)), 200):
        lengths, chosen = np.ones(len(part), int), states[y[part], x[part]].astype(np.uint8)
        builder.add(runs.Runs(x[part] - 77, y[part] - 5, lengths, chosen))
    cells = builder.finish()
    assert isinstance(cells, ribbon.Ribbon) == (min(size) == 3)
    assert np.array_equal(cells.states(Rect(-77, -5, *size)), states)
