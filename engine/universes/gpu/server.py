"""The child process that has the card. `remote/process.py` starts it, and tells how they talk."""

import os
import pickle
import signal
import threading
import time
from collections.abc import Callable
from queue import SimpleQueue
from typing import IO, Any

from lifescope.engine.cells.bits import Words
from lifescope.engine.cells.blocks import Blocks
from lifescope.engine.cells.raster import Palette, Raster
from lifescope.engine.errors import GpuError
from lifescope.engine.rules import Rule
from lifescope.engine.space.geometry import Rect
from lifescope.engine.space.topology import Topology
from lifescope.engine.universes.gpu.board import GpuBoard
from lifescope.engine.universes.gpu.card import open_card
from lifescope.engine.universes.gpu.self_check import check_driver
from lifescope.engine.universes.remote.process import SHALL_I_STOP, send

_ASK_EVERY_SECONDS = 0.02


class Server:
    """What the parent may ask for. It knows each board by a number."""

    def __init__(self, shall_stop: Callable[[], bool]) -> None:
        self._shall_stop = shall_stop
        self._boards: dict[int, GpuBoard] = {}

    def describe(self) -> tuple[str, bool]:
        card = open_card()
        return card.name, card.is_hardware

    def check(self, rule: Rule, topology: Topology) -> None:
        check_driver(open_card(), rule, topology)

    def make(self, number: int, rule: Rule, topology: Topology) -> int:
        """An empty board. Gives its bytes."""
        self.check(rule, topology)
        self._boards[number] = GpuBoard(open_card(), Blocks.empty(), rule, topology, 0)
        return self._boards[number].nbytes

    def drop(self, number: int) -> None:
        self._boards.pop(number, None)

    def step(self, number: int, generation: int, generations: int) -> int:
        """The parent keeps the count, as it may have skipped some. Gives the generation reached."""
        asked = time.perf_counter()

        def stop() -> bool:
            nonlocal asked
            if time.perf_counter() - asked < _ASK_EVERY_SECONDS:
                return False
            asked = time.perf_counter()
            return self._shall_stop()

        board = self._boards[number]
        board.generation = generation
        board.step(generations, stop)
        return board.generation

    def population(self, number: int) -> int:
        return self._boards[number].population()

    def bounds(self, number: int) -> Rect | None:
        return self._boards[number].bounds()

    def raster(self, number: int, view: Rect, shift: int, palette: Palette | None) -> Raster:
        return self._boards[number].raster(view, shift, palette)

    def read(self, number: int, top: int, bottom: int) -> Words:
        return self._boards[number]._rows(top, bottom)

    def write(self, number: int, top: int, words: Words) -> None:
        self._boards[number]._set_rows(top, words)


def serve() -> None:
    # A parent that is told to end may first want its cells back, to save them.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    from_parent, to_parent = _take_pipes()
    messages: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(from_parent, messages), daemon=True).start()

    def shall_stop() -> bool:
        send(to_parent, SHALL_I_STOP)
        return bool(messages.get())

    server = Server(shall_stop)
    while True:
        send(to_parent, _answer(server, *messages.get()))


def _take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Moves them off the standard streams, which drivers write to."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    return pipes


def _listen(pipe: IO[bytes], messages: SimpleQueue[Any]) -> None:
    """However the parent ends, the pipe closes. That ends us, even if a driver is stuck."""
    try:
        while True:
            messages.put(pickle.load(pipe))
    finally:
        os._exit(0)


def _answer(server: Server, method: str, *arguments: object) -> object:
    try:
        return getattr(server, method)(*arguments)
    except GpuError as error:
        return GpuError(error.cause)
    except Exception as error:  # Whatever it was, the parent can go on without the card.
        return GpuError(f"the graphics card failed ({type(error).__name__}: {error})")
