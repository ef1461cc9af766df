"""A sweep that finds the critical temperature of the Ising model, which is exactly 2.269...

Binder's cumulant of the magnetisation falls from 2/3 to 0 as a magnet warms. It falls more steeply
on a larger lattice, and the curves for all sizes cross at the critical temperature.
"""

import numpy as np

import lifescope as ls


def magnetise(size):
    """Return 64 independent lattices, stacked on the last axis so that numpy steps all at once."""
    return {"spins": np.ones((size, size, 64), np.int8), "magnetisations": [np.ones(64)]}


def metropolis(state, rng, temperature):
    spins = state["spins"]
    heat = temperature * rng.standard_exponential(spins.shape, np.float32)
    is_black = np.indices((*spins.shape[:2], 1)).sum(axis=0) % 2 == 0
    for squares in is_black, ~is_black:  # On a chessboard, no two neighbours flip together.
        around = sum(np.roll(spins, by, axis) for by in (-1, 1) for axis in (0, 1))
        flips = squares & (2 * spins * around < heat)
        spins -= 2 * spins * flips
    state["magnetisations"].append(spins.mean(axis=(0, 1)))


def cumulant(state):
    history = np.array(state["magnetisations"])
    settled = history[len(history) // 5 :]
    return 1 - np.mean(settled**4) / (3 * np.mean(settled**2) ** 2)


ising = ls.Simulation(
    setup=magnetise,
    step=metropolis,
    parameters={"size": (4, 64, 16), "temperature": (1.0, 4.0, 2.0)},
    measures={"cumulant": cumulant},
    seed=1,
)
temperatures = np.linspace(2.15, 2.4, 6)
table = ls.sweep(ising, {"size": [8, 16], "temperature": temperatures}, generations=1500)
small, large = (table["cumulant"][table["size"] == size] for size in (8, 16))

print("temperature    8x8  16x16")
for row in zip(temperatures, small, large, strict=True):
    print("{:11.2f}  {:.3f}  {:.3f}".format(*row))
critical = np.interp(0, small - large, temperatures)
print(f"The curves cross at a temperature of {critical:.2f}.")
