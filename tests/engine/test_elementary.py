"""Wolfram's one-dimensional rules."""

import numpy as np
import pytest

import lifescope as ls


@pytest.mark.parametrize("edges", ["wrap", "dead"])
@pytest.mark.parametrize("width", [1, 2, 67])
def test_every_elementary_rule_follows_its_number(edges, width):
    first = np.random.default_rng(width).integers(0, 2, width)
    for number in range(256):
        rows = ls.elementary(number, first, 5, edges=edges)
        padded = np.pad(rows[:-1], [(0, 0), (1, 1)], "wrap" if edges == "wrap" else "constant")
        spelled = 4 * padded[:, :-2] + 2 * padded[:, 1:-1] + padded[:, 2:]
        assert rows.shape == (6, width) and np.array_equal(rows[0], first)
        assert np.array_equal(rows[1:], (number >> spelled) & 1)


def test_rule_30_has_its_known_middle_column():
    rows = ls.elementary(30, np.arange(41) == 20, 15)
    assert "".join(map(str, rows[:, 20])) == "1101110011000101"
