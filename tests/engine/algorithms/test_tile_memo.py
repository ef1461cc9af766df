"""Tiles that reuse earlier results give the same cells as tiles that compute every row."""

import random

import pytest
from helpers.reference import cells_of, world_of
from helpers.rule_samples import random_table

import lifescope as ls
from lifescope.engine.algorithms.tiles import kernel, memo, numba_stepper
from lifescope.engine.algorithms.tiles.tuner import ThreadTuner
from lifescope.engine.rules.tables import TableRule


@pytest.fixture(params=[1, 13], ids=["two entries", "many entries"])
def memo_for_every_rule(request, monkeypatch):
    monkeypatch.setattr(memo, "_INDEX_BITS", request.param)
    monkeypatch.setattr(memo, "_LEAST_GATES", 0)
    # These kernels must stay out of the cache, since they need memos of another size.
    monkeypatch.setattr(numba_stepper, "tile_kernel", kernel.tile_kernel.__wrapped__)


def check_scattered_cells(rule, states):
    """Step a few cells near the sides of tiles, so that many sets of rows are equal or nearly."""
    draw = random.Random(rule)
    cells = {
        (64 * draw.randint(-2, 2) + draw.randint(-2, 1), draw.randint(-250, 250)): state
        for state in draw.choices(range(1, states), k=1500)
    }
    slow, fast = (world_of(cells, rule, engine=name) for name in ("numpy", "numba"))
    for stride in (1, 1, 12):
        assert cells_of(fast.step(stride)) == cells_of(slow.step(stride))


@pytest.mark.parametrize(
    "rule", ["B3/S23", "B013/S2", "B2/S34@odd:T300,520", "345/2/256", "WireWorld"]
)
def test_a_memo_tells_apart_all_that_a_step_depends_on(memo_for_every_rule, sparse, rule):
    check_scattered_cells(rule, {"345/2/256": 256, "WireWorld": 4}.get(rule, 2))


@pytest.mark.parametrize("threads", [1, 2])
def test_a_rule_that_is_looked_up_has_a_memo_on_each_thread(monkeypatch, tmp_path, threads):
    monkeypatch.setattr(numba_stepper, "cores", lambda: threads)
    monkeypatch.setattr(ThreadTuner, "thread_count", lambda *_: threads)
    _, text = random_table(random.Random(5), "Moore", "rotate4")
    (path := tmp_path / "Random.rule").write_text(text)
    assert TableRule.of(text, "a test").circuit.lookup
    slow, fast = (
        ls.soup(200, seed=1, rule=path, edges="open", engine=name).step(30)
        for name in ("numpy", "numba")
    )
    assert cells_of(fast) == cells_of(slow) != {}
