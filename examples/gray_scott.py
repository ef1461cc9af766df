"""Gray and Scott's reaction and diffusion, in which the chemical v feeds on the chemical u.

Move the sliders for spots, stripes or waves. Drag with the right button to paint either chemical.
"""

import numpy as np

import lifescope as ls


def laplacian(field):
    return sum(np.roll(field, by, axis) for by in (-1, 1) for axis in (0, 1)) - 4 * field


def scatter_drops(rng):
    drops = np.kron(rng.random((24, 24)) < 0.03, np.ones((8, 8), np.float32))
    return {"u": 1 - drops / 2, "v": drops / 4}


def react(state, feed, kill):
    u, v = state["u"], state["v"]
    for _ in range(20):
        reaction = u * v * v
        u += 0.16 * laplacian(u) - reaction + feed * (1 - u)
        v += 0.08 * laplacian(v) + reaction - (feed + kill) * v


gray_scott = ls.Simulation(
    setup=scatter_drops,
    step=react,
    view={
        "u, the food": ls.Layer("u", cmap="viridis", vmin=0.2, vmax=1),
        "v, which feeds on it": ls.Layer("v", cmap="magma", vmin=0, vmax=0.4),
    },
    parameters={"feed": (0.01, 0.08, 0.037), "kill": (0.04, 0.07, 0.06)},
    measures={"means": lambda state: {name: field.mean() for name, field in state.items()}},
    seed=1,
    name="Gray-Scott",
)
if __name__ == "__main__":
    ls.show(gray_scott)
