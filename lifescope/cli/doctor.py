"""`lifescope doctor`: prints versions, graphics adapters and each engine's speed."""

import platform
import time
from collections.abc import Iterator
from importlib.metadata import version

import click

from lifescope.cli.options import COMMAND_LINE_ADVICE
from lifescope.engine import create
from lifescope.engine.algorithms import loading
from lifescope.engine.algorithms.auto import Request
from lifescope.engine.algorithms.gpu import backend
from lifescope.engine.system.drivers import DRIVER_ADVICE, quiet_drivers
from lifescope.engine.system.errors import LifescopeError
from lifescope.engine.system.memory import Budget, describe_bytes
from lifescope.engine.system.resources import usable_cores
from lifescope.engine.world import automaton_of

_PACKAGES = "lifescope numpy numba llvmlite wgpu pygfx rendercanvas glfw imgui-bundle pillow"
_TIMED_SECONDS = 0.5
_JUMP_EXPONENT = 24


@click.command()
def doctor() -> None:
    """Show versions, graphics adapters, and each engine's speed on this machine."""
    for title, rows in (("Versions", _versions()), ("Adapters", _adapters()), ("Speed", _speeds())):
        click.echo(f"{title}:")
        for name, text in rows:
            click.echo(f"  {name:14}{text}")


def _versions() -> Iterator[tuple[str, str]]:
    memory = describe_bytes(Budget.of().limit)
    yield (
        "machine",
        f"{platform.system()} {platform.machine()}, {usable_cores()} cores, {memory} for cells",
    )
    yield "python", platform.python_version()
    yield from ((package, version(package)) for package in _PACKAGES.split())


def _adapters() -> Iterator[tuple[str, str]]:
    import wgpu

    from lifescope.engine.system.drivers import is_hardware

    with quiet_drivers():
        adapters = wgpu.gpu.enumerate_adapters_sync()
    for adapter in adapters:
        kind = (
            "hardware"
            if is_hardware(adapter)
            else "software or unknown, so --engine auto never uses it"
        )
        yield adapter.info["backend_type"], f"{adapter.info['device']}, {kind}"
    if not adapters:
        yield "none", DRIVER_ADVICE


def _speeds() -> Iterator[tuple[str, str]]:
    yield "cache", _fill_cache()
    for engine in ("numpy", "numba", "gpu", "hashlife"):
        try:
            yield engine, _jump_speed() if engine == "hashlife" else _soup_speed(engine)
        except LifescopeError as error:
            yield engine, f"unavailable: {error.message_with(COMMAND_LINE_ADVICE)}"


def _fill_cache() -> str:
    """Compile and cache the engines' code, and return a line to print about the cache's folder."""
    try:
        loading.fill_cache()
    except LifescopeError as error:
        return f"unavailable: {error.message_with(COMMAND_LINE_ADVICE)}"
    from lifescope.engine.codegen import cache

    if cache.is_writable():
        return f"{cache.folder()} holds the compiled code of every engine"
    return "its folder cannot be written, so runs compile again; set NUMBA_CACHE_DIR"


def _soup_speed(engine: str) -> str:
    side = 4096
    where = ""
    if engine == "gpu":
        adapter = backend.adapter()
        side = 16384 if adapter.is_hardware else side
        where = f", on {adapter.name}" + (
            "" if adapter.is_hardware else ", which is software, so this is not a GPU's speed"
        )
    world = automaton_of(create.soup(side, seed=1, engine=engine))
    endless = Request(1 << 60, lambda: False)
    world.step_towards(endless, _TIMED_SECONDS / 2)
    before = world.generation
    started = time.perf_counter()
    world.step_towards(endless, _TIMED_SECONDS)
    rate = (world.generation - before) * side**2 / (time.perf_counter() - started)
    return f"{rate:.2e} cell updates a second, {side}×{side} Life soup{where}"


def _jump_speed() -> str:
    world = create.built_in("rabbits", engine="hashlife").step(1 << _JUMP_EXPONENT)
    return f"{automaton_of(world).seconds:.3f} s for 2^{_JUMP_EXPONENT} generations of rabbits"
