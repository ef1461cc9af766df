"""Turns a traced graph of array operations into a *plan*: passes of plain loops over the grid.

A *back end* runs a plan on the CPU or the GPU. Read `index_map.py` first, and the rest in order.

    index_map.py  describes a view as index arithmetic
    graph.py      defines nodes and their operations
    plan.py       decides which nodes are stored in memory, and in which pass
    loops.py      cuts a pass into loops in which every read has a fixed offset
    protocol.py   defines the interface of a back end, which runs plans
    ufuncs.py     says which ufuncs are a few instructions, and finds numpy's loops for the others
"""
