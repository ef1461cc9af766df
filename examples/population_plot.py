"""How much of a soup is left, by the density that it started with. Needs matplotlib."""

from matplotlib.figure import Figure

import lifescope as ls

SIDE, GENERATIONS = 512, range(0, 1001, 10)

figure = Figure(layout="constrained")
axes = figure.add_subplot(xlabel="generation", ylabel="share of cells alive", yscale="log")
for density in (0.05, 0.1, 0.37, 0.7):
    world = ls.soup(SIDE, density=density, seed=1)
    shares = [world.step(goal - world.generation).population / SIDE**2 for goal in GENERATIONS]
    axes.plot(GENERATIONS, shares, label=f"density {density}")
    print(f"density {density}: {shares[-1]:.2%} alive at generation {world.generation}")
axes.legend()
figure.savefig("population.png")
