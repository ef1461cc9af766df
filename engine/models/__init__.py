"""Users' own models: any state, with a function that steps it.

    simulation.py   what users hold
    parameters.py   the numbers that they can change while it runs
    snapshot.py     a saved moment, which is put back into the user's own objects
    parts.py        the arrays and containers inside a state
    links.py        the globals and the `self` through which a step function reaches its state
    checks.py       notices about a step that is random, or that leaves its state alone
    field.py        a state's view, as an array that can be drawn
    data_arrays.py  which way up an xarray is drawn, and where it lies on a map
    recording.py    a still array, or a film of them, which plays as a simulation does

It runs on whichever thread calls it.
"""
