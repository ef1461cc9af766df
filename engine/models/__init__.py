"""Runs users' own step functions, and shows arrays as pictures or films. Both are called *models*.

Life and the other cellular automata that lifescope steps by a rule are not in this package.

Read `model.py` first. The public `Simulation` is in `engine/simulation.py`.

    model.py          the `Model` protocol, which is all that the viewer knows
    python_model.py   the model that calls a user's step function
    recording.py      the model that shows an array or a data file, as a picture or a film
    frame_series.py   reads the frames of a film one at a time
    calls.py          passes the state, parameters, generation and rng to `setup` and `step`
    compiled/         compiles `step`, for the engines "cpu" and "gpu"
    convolution.py    the public `convolve`
    random_streams.py the random generator of each generation
    parameters.py     the values that users can change while a model runs
    measures.py       the user's statistics of the state, and the table of their values
    run_record.py     one run's parameters, painted cells and statistics, for replaying it
    outside_changes.py  notices what the user's code changes between steps
    outside_state.py  finds what a step changes outside the state, such as a global clock
    outside_values.py finds the variables outside the state that a step can reach
    layer.py          the public `Layer`: one array to draw, with its colours
    view.py           a model's panels and layers, and how each layer is found in a state
    state_lookup.py   finds a layer's array in a state
    state_slice.py    follows a slice of a state's array, when a step replaces that array
    field.py          the 2-D array that is drawn for one layer
    device_cells.py   an array on a GPU, of which only small parts are copied out
    data_arrays.py    which way up an xarray is drawn, and where it lies on a map
    snapshot.py       saves a Python state, and restores it into the user's own objects
    aliases.py        the globals and the `self` through which a step function reaches its state
    parts.py          finds the arrays and containers inside a state
    shared_memory.py  finds the arrays that share memory, so that their copies share it too
    checks.py         notices about a step that is random, or that leaves its state alone
    saved_run.py      saves a run to a file, and resumes it
    state_tree.py     turns a state into JSON and arrays for a saved run, and back
    layer_file.py     saves one layer as a GeoTIFF or .npy
    recipes.py        describes a model as a dict, for a pickle or for the runs of a sweep
    copies.py         pickles a model so that the runs of a sweep share nothing

A model runs on whichever thread calls it.
"""
