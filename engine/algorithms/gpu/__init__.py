"""The "gpu" engine: a finite grid (a *board*) that stays on the GPU. Read `guarded.py` first.

When a driver resets or crashes, wgpu aborts the process that was using it. So only a child process
uses the GPU, and the parent keeps what it needs to go on without it. Only `child/` imports wgpu.

    GuardedBoard ──► RemoteBoard ──► GpuProcess ══ pipes ══► child/server.py ──► GpuBoard
     │      └──────► a board on the CPU, once the GPU has failed
     └─► Journal

    backend.py        what the rest of the engine calls: make a grid, or ask what the GPU can do
    guarded.py        keeps a journal of edits, to rebuild the grid on the CPU if the GPU fails
    remote_board.py   the stand-in for a board that is in the child
    process.py        calls functions in the child, and gives up on a child that hangs
    child/            the boards, kernels and device, which live in the child

All worlds share one child, which starts when it is first needed.
"""
