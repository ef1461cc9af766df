"""Finding out what a pattern is.

    identify.py   steps it until a generation comes round again
    schedule.py   the few that need looking at
    likeness.py   whether two are alike
    shapes.py     a generation in a form that is the same wherever it has moved to
    torus.py      that form on a torus, where a pattern has no corner to measure from
    codes.py      the apgcode of what was found

It works on a snapshot, in universes of its own, so any thread may run it.
"""
