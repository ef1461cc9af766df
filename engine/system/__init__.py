"""Plumbing that knows nothing of cells: files, memory, signals and typed numbers.

    atomic.py      writes a file whole or not at all, finds free names, and sweeps old drafts
    memory.py      the budget for cells
    resources.py   the memory and cores that the process may use; cgroups.py reads a container's
    numbers.py     counts, sizes and shares as people type them
    interrupt.py   holds Ctrl-C back until the cells are whole
    breaking.py    stops a function of the user's that will not end, on any thread
    pipes.py       knows a pipe that has closed, on any system
    drivers.py     keeps graphics drivers quiet
    extras.py      imports an optional dependency, or says how to install it

Any thread may call these. Only the main one hears Ctrl-C.
"""
