"""Larger than Life and HROT, against their definition and against Golly."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
import ranged_reference
from reference import cells_of, world_of

import lifescope as ls
from lifescope import Rect
from lifescope.engine.universes.ranged import numba_stepper, numpy_stepper

CASES = Path(__file__).parent / "cases"
BOSCO = "R5,C0,M1,S34..58,B34..45,NM"


def soup_for(draw, rule, area):
    places = [(x, y) for x in range(area.x, area.right) for y in range(area.y, area.bottom)]
    states = [1, 1, 1, 1, rule.states - 1, min(2, rule.states - 1)]
    return {at: draw.choice(states) for at in places if draw.random() < 0.5}


@pytest.mark.parametrize("shape", ranged_reference.SHAPES)
@pytest.mark.parametrize("edges", ["", "T", "P"])
def test_random_rules_follow_their_definition(shape, edges, monkeypatch):
    draw = random.Random(shape + edges)
    if draw.random() < 0.5:
        # Several threads and bands, with a break after each row.
        monkeypatch.setattr(numba_stepper, "cores", lambda: 3)
        monkeypatch.setattr(numba_stepper, "_THREAD_WORK", 1)
        monkeypatch.setattr(numba_stepper, "_CALL_WORK", 1)
        monkeypatch.setattr(numpy_stepper, "_BAND_CELLS", 1)
    rule = ranged_reference.random_rule(draw, shape, draw.randint(1, 4), may_fill_space=edges)
    board = Rect.centred(draw.choice([16, 33, 70]), draw.randint(16, 19)) if edges else None
    cells = soup_for(draw, rule, board or Rect(draw.randrange(9), -7, 9, 8))
    expected = ranged_reference.step(cells, rule, 3, board, edges == "T")
    text = rule.text + (f":{edges}{board.width},{board.height}" if board else "")
    is_for_card = board and not rule.is_triangular and "," not in rule.text.partition("N")[2]
    for engine in ["numpy", "numba"] + ["gpu"] * bool(is_for_card and shape in "MNC3G@W"):
        assert cells_of(world_of(cells, text, engine=engine).step(3)) == expected, engine


def test_golly_5_gave_the_same_cells_and_spellings(engine):
    cases = json.loads((CASES / "golly5.json").read_text())
    cases = [case for case in cases if case["rule"].startswith("R")]
    assert len(cases) == 60
    for case in cases:
        world = ls.parse(case["start"], engine=engine).step(case["generations"])
        counts = np.bincount(world.to_array().ravel(), minlength=len(case["states"]) + 1)
        seen = world.rule, counts[1:].tolist(), list(world.bounds[2:])
        assert seen == (case["rule"], case["states"], case["size"])
