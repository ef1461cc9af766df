"""An epidemic on GridKit's hexagons, with one plot of S, I and R. Needs the extra `gridkit`.

Each cell is a person, who is susceptible, then infected, and then recovered for good.
"""

import numpy as np
from gridkit import BoundedHexGrid

import lifescope as ls

SUSCEPTIBLE, INFECTED, RECOVERED = range(3)
NAMES = ["susceptible", "infected", "recovered"]

town = BoundedHexGrid(np.full((70, 80), SUSCEPTIBLE), shape="pointy")
town.data[34:37, 39:42] = INFECTED
neighbours = town.neighbours(town.indices)


def spread(town, rng, infection, recovery):
    people = town.data
    contacts = np.sum(town.value(neighbours, oob_value=RECOVERED) == INFECTED, axis=-1)
    luck = rng.random(people.shape)
    falls_ill = (people == SUSCEPTIBLE) & (luck < 1 - (1 - infection) ** contacts)
    recovers = (people == INFECTED) & (luck < recovery)
    people[falls_ill] = INFECTED
    people[recovers] = RECOVERED


def count(town):
    return {name: np.sum(town.data == code) for code, name in enumerate(NAMES)}


epidemic = ls.Simulation(
    town,
    spread,
    view=ls.Layer(name="people", colors=["#e9c46a", "crimson", "steelblue"], labels=NAMES),
    parameters={"infection": (0.0, 0.3, 0.06), "recovery": (0.0, 0.3, 0.05)},
    measures={"people": count},  # A measure that returns a dict gets one plot with several lines.
    seed=1,
    name="Epidemic",
)
if __name__ == "__main__":
    ls.show(epidemic, speed=20)
