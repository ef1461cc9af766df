"""`lifescope run`: steps a world with no window, saves it, and prints a summary.

A long run is never thrown away. If it stops early, or its file cannot be written, the generation
that it reached is saved under a new name beside the target. The target itself is left as it was, so
that no script takes half a run for the whole.

    command                           what went wrong     saved instead
    run acorn -g "2**72" -o far.rle   too wide for RLE    far.mc
    run acorn -g 1e9 -o out.rle       Ctrl-C at 1234      out-gen1234.rle
"""

import json
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from lifescope.cli import process
from lifescope.cli.opening import open_world
from lifescope.cli.options import COMMAND_LINE_ADVICE, count_type, world_options
from lifescope.cli.progress import BackgroundStepper
from lifescope.engine import formats
from lifescope.engine.automaton import Automaton
from lifescope.engine.formats import catalogue
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.system import atomic
from lifescope.engine.system.atomic import expanded
from lifescope.engine.system.errors import (
    OUT_OF_MEMORY,
    LifescopeError,
    LimitError,
    describe_count,
    is_closed_pipe,
    printable,
)
from lifescope.engine.system.memory import Budget
from lifescope.engine.world import World, automaton_of

_PIPED_NAME = Path("output.rle")
"""The file name that stands for standard output when `lifescope run` writes a pattern there.

It appears in messages, and is the basis for the name of the file that is saved if the run fails.
"""


@click.command()
@world_options
@click.option(
    "-g",
    "--generations",
    type=count_type,
    required=True,
    metavar="N",
    help='Step N generations. N may be written like 1000, 1e9 or "2**100".',
)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="Save the result as FILE, whose ending sets the format: "
    f"{', '.join(catalogue.SAVE_SUFFIXES)}. With -, write RLE to standard output, and the "
    "summary to standard error.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the summary as one JSON object.")
def run(generations: int, output: str | None, as_json: bool, **options: Any) -> None:
    """Step PATTERN with no window, and print a summary."""
    world = open_world(**options)
    is_piped = output == "-"
    if output is None:
        BackgroundStepper(world, generations).run()
    else:
        own = automaton_of(world)
        if is_piped:
            target = _PIPED_NAME
            formats.check_text_holds(target, own.rule, own.topology)
        else:
            target = expanded(output)
            formats.check_savable(target, own.rule, own.topology, own.georeference)
        with process.stop_signals_raise():
            step_and_save(world, generations, target, is_piped)
        if caveat := formats.caveat(target, own.rule, own.topology, own.notes):
            process.tell(printable(caveat))
    summary = _summary(world)
    click.echo(json.dumps(summary) if as_json else _as_line(summary), err=is_piped)


def _summary(world: World) -> dict[str, Any]:
    summary = {
        "generation": world.generation,
        "population": world.population,
        "bounds": world.bounds,
        "rule": world.rule,
        "engine": world.engine,
        "seconds": round(automaton_of(world).seconds, 6),
    }
    return summary | {"seed": world.soup.seed} if world.soup else summary


def _as_line(summary: dict[str, Any]) -> str:
    box = summary["bounds"]
    parts = [
        "generation {generation:,} · population {population:,}",
        f"{box.width}×{box.height} at ({box.x}, {box.y})" if box else "empty",
        "{rule} · seed {seed}" if "seed" in summary else "{rule}",
        "{seconds:.4f} s on {engine}",
    ]
    return " · ".join(parts).format(**summary)


_LONGEST_STEM = 50  # This many characters leave room in a file's name for the generation.
_LARGEST_IN_A_NAME = 10**30


def step_and_save(world: World, generations: int, target: Path, is_piped: bool = False) -> None:
    """Step a world and save it as `target`, or if `is_piped` write it to standard output.

    If stepping or saving fails, save the latest generation under another name.
    """
    own = automaton_of(world)
    start = own.generation
    stepping = BackgroundStepper(world, generations)
    has_finished = False
    try:
        stepping.run()
        has_finished = True
        if is_piped:
            sys.stdout.buffer.writelines(formats.rle_parts(own.snapshot(), own.budget))
            sys.stdout.buffer.flush()
        else:
            formats.save(target, own.snapshot(), own.georeference, own.budget)
    except BaseException as failure:
        stepping.stop()
        if is_closed_pipe(failure):  # The reader, such as `head`, has all that it wants.
            raise
        reached = _snapshot_if_possible(own)
        if reached is None or (reached.generation == start and not has_finished):
            raise
        stem = _stem_for(target, reached.generation, start + generations)
        suffixes = _suffixes_for(target, reached, failure, has_finished)
        outcome = _save_anywhere(own, reached, target.parent, stem, suffixes)
        process.tell(printable(f"{_cause_of(failure, has_finished)}; {outcome}"))
        raise SystemExit(_status_of(failure)) from None


def _snapshot_if_possible(world: Automaton) -> PatternData | None:
    try:
        return world.snapshot()
    except MemoryError:
        return None


def _stem_for(target: Path, generation: int, goal: int) -> str:
    """Return a file name, with no extension, for saving the cells after `lifescope run` fails.

    The name includes the generation reached, if that is short of `goal`, the one asked for.
    """
    stem = target.name.removesuffix(atomic.full_suffix(target))[:_LONGEST_STEM]
    if generation == goal:
        return stem
    return f"{stem}-gen{generation}" if generation < _LARGEST_IN_A_NAME else f"{stem}-stopped"


def _suffixes_for(
    target: Path, reached: PatternData, failure: BaseException, has_finished: bool
) -> list[str]:
    """Return the file extensions, best first, for saving the cells after `lifescope run` fails."""
    text_format = catalogue.text_format_for(target)
    holds_generation = text_format is None or text_format.holds_rule
    is_bad_input = isinstance(failure, LifescopeError)
    was_refused = has_finished and is_bad_input and not isinstance(failure, atomic.WriteError)
    asked_for = [atomic.full_suffix(target)] if holds_generation and not was_refused else []
    if isinstance(failure, LimitError) and reached.cells.is_compressed:
        # Written out cell by cell, a tree would need more memory than it had.
        return list(dict.fromkeys([".mc", *asked_for, ".rle"]))
    return list(dict.fromkeys([*asked_for, *formats.safe_suffixes(reached.topology)]))


def _save_anywhere(
    world: Automaton, pattern: PatternData, beside: Path, stem: str, suffixes: list[str]
) -> str:
    """Save a world's cells somewhere else, after `lifescope run` failed to step or save it.

    Try the folder `beside` and then some standard ones, with each file extension in `suffixes`.
    Return a message that tells the user where the cells went, or that they could not be saved.
    """
    generation = f"generation {describe_count(pattern.generation, _LARGEST_IN_A_NAME)}"
    attempts = [(budget, suffix) for budget in (world.budget, Budget.of()) for suffix in suffixes]
    for folder in _folders(beside):
        for budget, suffix in attempts:
            try:
                with atomic.reserved(folder / (stem + suffix)) as path:
                    formats.save(path, pattern, world.georeference, budget)
            except atomic.WriteError:
                break
            except (LifescopeError, MemoryError):
                continue
            needs_more = "" if budget is world.budget else ", which needs a larger --memory to open"
            return f"saved {generation} as {path} instead{needs_more}"
    return f"{generation} could not be saved anywhere else"


def _folders(beside: Path) -> Iterator[Path]:
    """Yield the folders in which to try saving a world, best first.

    First comes `beside`, the folder that the user chose. The current, home and temporary
    directories follow.
    """
    import tempfile

    seen = []
    finders: list[Callable[[], Path | str]]
    finders = [lambda: beside, Path.cwd, Path.home, tempfile.gettempdir]
    for find in finders:
        # The working folder may be gone, and an account may have no home.
        with suppress(OSError, RuntimeError):
            folder = Path(find())
            if folder.resolve() not in seen:
                seen.append(folder.resolve())
                yield folder


def _cause_of(failure: BaseException, has_finished: bool) -> str:
    if isinstance(failure, KeyboardInterrupt):
        return "interrupted"
    if isinstance(failure, SystemExit):
        return f"stopped by {signal.Signals(_status_of(failure) - 128).name}"
    if isinstance(failure, LifescopeError):
        # Advice on how to save is of no use once it has been followed.
        return failure.cause if has_finished else failure.message_with(COMMAND_LINE_ADVICE)
    if isinstance(failure, MemoryError):
        return OUT_OF_MEMORY
    return f"{type(failure).__name__}: {failure}"


def _status_of(failure: BaseException) -> int:
    if isinstance(failure, SystemExit):
        return int(failure.code or 1)
    return process.INTERRUPTED if isinstance(failure, KeyboardInterrupt) else 1
