"""Runs a model's compiled step function on the GPU, for the engine "gpu".

Read `model.py` first. A *plan* is the list of passes over the grid that compute a generation.

The model's state stays a structure of ordinary numpy arrays, but their values are on the GPU, and
are copied to the host only when something reads them. All GPU calls are made in the child process
that also steps boards (`engine/algorithms/gpu`), so a lost device cannot end the user's program.

    GpuModel ──► GpuStepper ──► GpuBackEnd ──► DeviceArrays ──► CommandQueue ══ pipes ══► child.py

    model.py            decides when to fetch the state, and moves to the CPU if the GPU fails
    stepper.py          computes one generation, and refuses a step that cannot run on a GPU
    read_only_calls.py  runs a measure, or a layer's function, on the GPU if it can
    self_check.py       compares a test model with numpy, before the GPU runs a user's model
    explanation.py      writes the text of `Simulation.explain`
    back_end.py         turns a plan's passes into dispatches
    pass_shader.py      writes the shader for one pass
    expressions.py      writes one instruction of a formula in WGSL
    arrays.py           records which buffer holds each array, and copies to and from that buffer
    reductions.py       computes `sum`, `max` and the like of a whole array
    commands.py         collects commands for the GPU, and sends them in batches
    child.py            carries out those commands. Only this file imports wgpu

The fixed parts of the shaders are `shaders/model_functions.wgsl` and `shaders/model_cells.wgsl`.
"""
