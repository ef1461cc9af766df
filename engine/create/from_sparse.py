"""Cells from scipy's sparse arrays, whose zeros are never written out."""

from typing import Any

import numpy as np

from lifescope.engine.formats import arrays
from lifescope.engine.grid import bits
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.runs import BlocksBuilder, Runs
from lifescope.engine.rules import Rule
from lifescope.engine.system.memory import Budget


def cells_of_sparse(sparse: Any, rule: Rule, budget: Budget) -> Blocks:
    """With row 0 and column 0 at the origin."""
    entries = sparse.tocoo(copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    rows, columns = entries.row.astype(np.int64), entries.col.astype(np.int64)
    values = arrays.as_numpy(entries.data)
    if (wrong := ~np.isin(values, np.arange(256))).any():
        first = wrong.argmax()
        raise arrays.no_state(values[first], (rows[first], columns[first]))
    states = arrays.without_white(values.astype(np.uint8), rule.states)
    builder = BlocksBuilder(budget)
    for part in bits.pieces(len(states), 1):
        builder.add(Runs(columns[part], rows[part], np.ones_like(rows[part]), states[part]))
    return builder.finish()
