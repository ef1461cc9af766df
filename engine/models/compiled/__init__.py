"""Compiles a user's step function, which is ordinary numpy code, for the engines "cpu" and "gpu".

The step is called on *traced* arrays, which compute nothing and only record each operation in a
graph. The graph becomes a *plan* of a few passes over the cells, and the passes are compiled. Plans
and machine code are cached by the graph's form (its operations, shapes and dtypes, without any
values). So the step can be traced again in every generation, and Python's own `if` and `while`
work as usual.

    step ──► tracing/ ──► Graph ──► planning/ ──► Plan ──► cpu/ or gpu/ ──► the next state
                └─► numpy, for any operation that the graph lacks

Read `stepper.py` first, and then the package `planning`.

    stepper.py       steps a model whose engine is "cpu", in compiled code or in numpy
    tracer.py        computes one generation, by tracing the step or repeating its last plan
    speed_choice.py  chooses between compiled code and numpy by their times
    purity.py        refuses a step that is not a function of its arguments
    explanation.py   writes the text of `Simulation.explain`
    user_code.py     finds the line of the user's code that a message should name
"""
