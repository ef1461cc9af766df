"""Gray and Scott's reaction and diffusion. Move the sliders for spots, stripes or waves."""

import numpy as np

import lifescope as ls


def spread(field):
    return sum(np.roll(field, by, axis) for by in (-1, 1) for axis in (0, 1)) - 4 * field


def gray_scott(state, feed, kill):
    u, v = state
    for _ in range(20):
        reaction = u * v * v
        u = u + 0.16 * spread(u) - reaction + feed * (1 - u)
        v = v + 0.08 * spread(v) + reaction - (feed + kill) * v
    return u, v


seeds = np.kron(np.random.default_rng(1).random((32, 32)) < 0.02, np.ones((8, 8), np.float32))
simulation = ls.Simulation(
    (1 - seeds / 2, seeds / 4),
    gray_scott,
    view=lambda state: state[1],
    parameters={"feed": (0.01, 0.08, 0.037), "kill": (0.04, 0.07, 0.06)},
    measures={"mean v": lambda state: state[1].mean()},
)
ls.show(simulation, cmap="magma")
