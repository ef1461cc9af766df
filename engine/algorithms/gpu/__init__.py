"""A board on the graphics card, kept at arm's length. Nothing here loads wgpu.

When a driver resets or crashes, wgpu aborts the process that was using it. So the card is used by
a child process alone, and this one keeps what it takes to go on without it.

    GuardedBoard ──► RemoteBoard ──► CardProcess ══ pipes ══► gpu/server.py ──► GpuBoard
     │      └──────► Board, once the card has failed
     └─► Journal

    guarded.py   the universe, which moves to the CPU if the card fails
    journal.py   the last known cells, and the edits since
    board.py     stands in for a board that is in the child
    process.py   starts the child, asks it things, and gives up on it
    serving.py   the child's end of the pipes

All worlds share one child. The thread "lifescope-card" alone reads and writes its pipes.
"""

from lifescope.engine.algorithms.gpu.guarded import GuardedBoard
from lifescope.engine.algorithms.gpu.process import stepping_process

__all__ = ["GuardedBoard", "stepping_process"]
