"""Times the WGSL kernel. `python -m benchmarks.gpu [SIDE]` tries its tile shapes for the best."""

import itertools
import time
from collections.abc import Iterator

import click
import numpy as np

import lifescope as ls
from benchmarks.table import Row, gcups
from lifescope.engine.algorithms.gpu.child import GpuBoard, open_gpu
from lifescope.engine.algorithms.gpu.child.circuit_kernel import TileShape
from lifescope.engine.rules import parse_rule
from lifescope.engine.world import automaton_of

_CHECKED, _SECONDS = 37, 1.0
_PUBLISHED_H100 = 6.5e12


class Trial:
    """A Life torus to step on the GPU, with the CPU's result to check it against."""

    def __init__(self, side: int | None = None) -> None:
        self.gpu = open_gpu()
        self.side = side or (32768 if self.gpu.is_hardware else 2048)
        self.adapter = self.gpu.name + ("" if self.gpu.is_hardware else ", a software adapter")
        world = ls.soup(self.side, seed=1, engine="numba")
        self._start, self._topology = (
            automaton_of(world).snapshot().cells,
            automaton_of(world).topology,
        )
        self._expected = automaton_of(world.step(_CHECKED)).snapshot().cells
        self.cpu_rate = _CHECKED * self.side**2 / automaton_of(world).seconds

    def rate(self, shape: TileShape | None = None) -> float:
        """Check that the GPU gives the right cells, and return its cell updates a second."""
        board = GpuBoard(self.gpu, self._start, parse_rule("Life"), self._topology, 0, shape)
        while board.generation < _CHECKED:
            board.step(_CHECKED - board.generation, lambda: False)
        if not np.array_equal(board.snapshot().words, self._expected.words):
            raise SystemExit(f"{shape} gives wrong cells on {self.adapter}")
        # The first part lets the submissions grow to their full size.
        for seconds in (_SECONDS / 4, _SECONDS):
            self.gpu.wait()
            before, started = board.generation, time.perf_counter()
            while time.perf_counter() - started < seconds:
                board.step(1 << 40, lambda: False)
        self.gpu.wait()
        return (board.generation - before) * self.side**2 / (time.perf_counter() - started)


def rows() -> Iterator[Row]:
    trial = Trial()
    rate, work = trial.rate(), f"{trial.side}² torus on {trial.adapter}"
    yield Row(work, gcups(rate, 1), f"numba {gcups(trial.cpu_rate, 1)}", rate / trial.cpu_rate)
    if "H100" in trial.adapter:
        yield Row(work, gcups(rate, 1), "published, 6,500 Gcups", rate / _PUBLISHED_H100, least=1)


@click.command()
@click.argument("side", type=int, required=False)
def sweep(side: int | None) -> None:
    trial, rates = Trial(side), {}
    click.echo(f"{trial.side}² Life torus on {trial.adapter}")
    for numbers in itertools.product((32, 64), (4, 8, 16), (8, 16, 32), (4, 8, 16)):
        if (shape := TileShape(*numbers)).fits(trial.gpu, planes=1):
            rates[shape] = trial.rate(shape)
            click.echo(f"{shape}: {rates[shape]:.2e} cell updates a second")
    best = max(rates, key=rates.__getitem__)
    click.echo(f"Best: {best} at {rates[best]:.2e}; the default has {rates[TileShape()]:.2e}")


if __name__ == "__main__":
    sweep()
