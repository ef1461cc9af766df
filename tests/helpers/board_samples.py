"""Rules and random boards for tests that compare whole runs with the reference."""

import numpy as np

from helpers import reference

BRAIN = reference.Rule(frozenset({2}), frozenset(), states=3)
BLINKING = reference.Rule(frozenset({0, 1, 3}), frozenset({2}))
ANTI_LIFE = reference.Rule(frozenset(range(9)) - {5, 6}, frozenset(range(9)) - {5})


def counts(frames):
    return np.count_nonzero(frames, axis=(1, 2)).tolist()


def soup_of(shape, rule):
    return np.random.default_rng(1).integers(0, rule.states, shape, np.uint8)
