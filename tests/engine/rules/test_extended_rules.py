"""Super and Investigator rules behave as they do in Golly 5."""

import json
import re

import numpy as np
from helpers.paths import CASES

import lifescope as ls


def test_super_and_investigator_give_what_golly_5_gave():
    cases = json.loads((CASES / "golly5.json").read_text())
    cases = [case for case in cases if re.search("Super|Investigator", case["rule"])]
    assert len(cases) == 20
    for case in cases:
        world = ls.parse(case["start"], engine="numpy").step(case["generations"])
        counts = np.bincount(world.to_array().ravel(), minlength=1 + len(case["states"]))
        assert (world.rule, world.population) == (case["rule"], case["population"])
        assert counts[1:].tolist() == case["states"]
        assert [world.bounds.width, world.bounds.height] == case["size"]
