"""Users' own models: any state, with a function that steps it.

    simulation.py   what users hold
    parameters.py   the numbers that they can change while it runs
    copies.py       copies of a state, and how to put one back
    aliases.py      a global variable in which the step function keeps the state
    field.py        a state's view, as an array that can be drawn
    recording.py    a still array, or a film of them, which plays as a simulation does

It runs on whichever thread calls it.
"""

from lifescope.engine.simulation.simulation import Simulation

__all__ = ["Simulation"]
