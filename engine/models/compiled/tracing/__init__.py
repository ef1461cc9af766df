"""Calls a step function on traced arrays, and records its operations as a graph.

The graph is compiled to a *plan*: the loops that compute its arrays. Read `traced_call.py` first.
To compile another of numpy's functions, add it to `array_functions.py`, and to the random programs
in `tests/helpers/random_programs.py`.

    traced_call.py      makes one call of the step, from start to end
    traced_state.py     puts traced arrays into a copy of the state, and writes the results back
    traced_function.py  puts traced arrays into a copy of the function's globals
    numpy_module.py     the module that the copied function gets as `np`
    guards.py           records what must stay the same outside the state to repeat a plan
    repetition.py       runs the last plan again without tracing, when that is safe
    traced_array.py     the traced array, with numpy's operators, methods and indexing
    draws.py            the traced `rng`, whose uniform draws are compiled
    dispatch.py         sends an operation to the graph, or else to numpy
    storage.py          the memory that an array shares with its views
    trace.py            keeps all the arrays of one call, and computes them when needed
    array_functions.py  `roll`, `pad`, `sum` and the like, in terms of the basic operations
    operations.py       the basic operations, with numpy's rules for dtypes and shapes
    tables.py           turns a slow function of small integers into a lookup
"""
