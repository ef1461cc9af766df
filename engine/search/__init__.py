"""The soup search: apgsearch's soups, run until they settle, and a count of what they leave.

    searching.py   `search`, and `Search`, which a window can run in the background
    saving.py      its file
    processes.py   the usual executor; cluster.py has Dask's
    batches.py     what a worker does. Soups go through fast/, and the hard ones to the census
    tally.py       what a search is of, and what it has found
    soups.py       a soup's cells, from its ID and its symmetry

Only workers load numba. The thread that runs a search adds up their tallies, and otherwise waits.
"""
