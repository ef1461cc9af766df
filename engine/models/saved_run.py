"""Saves a model's run to a file, and resumes it from there.

`formats/run_file.py` stores a JSON header and some arrays in a zip. A *node* is the JSON form of an
object, as `state_tree.py` defines it. The header holds:

    generation     a number
    run            a node: the seed, the parameters' values, and the run's history (`RunRecord`)
    measures       the names of the user's statistics functions
    state          a node
    aliases        a node for each variable or object through which `step` reaches the state
    first_outline  the structure of the model's first state, or null if that was not kept
    outline        the structure of the saved state

A state may change its structure as it runs: a list grows, or integers become floats. So a file fits
a model if their *first* states have the same structure, or else if their present states do.
"""

import operator
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.formats import run_file
from lifescope.engine.models import layer_file, parts
from lifescope.engine.models.parameters import check_values
from lifescope.engine.models.python_model import PythonModel
from lifescope.engine.models.run_record import RunRecord
from lifescope.engine.models.snapshot import SavedState
from lifescope.engine.models.state_tree import (
    MismatchError,
    Outline,
    TreeReader,
    TreeWriter,
    outline_of,
)
from lifescope.engine.system import notices, variables
from lifescope.engine.system.errors import (
    FileError,
    OptionError,
    printable,
    quoted,
    reporting_damage,
)
from lifescope.engine.system.interrupt import deferred_interrupt
from lifescope.engine.system.memory import Budget

_LONGEST_PHRASE = 120
_TABLE_SUFFIXES = ".csv", ".tsv", ".xlsx", ".parquet"


def save_run_or_layer(model: PythonModel, path: Path, layer: object) -> None:
    """Save a model's whole run to `path`, or only the array of one of its layers.

    A layer is saved if `layer` is given, or if the suffix of `path` is that of a GeoTIFF or `.npy`.
    """
    if layer is not None:
        layer_file.save(model, model.view.number_of(layer), path)
    elif path.suffix.lower() not in layer_file.SUFFIXES:
        save(model, path)
    elif len(model.view.layers) == 1:
        layer_file.save(model, 0, path)
    else:
        names = ", ".join(map(quoted, model.view.names))
        raise OptionError(f"{path} can hold only one layer", f"pass layer= as one of {names}")


def save(model: PythonModel, path: Path) -> None:
    if (suffix := path.suffix.lower()) != run_file.SUFFIX:
        raise FileError(
            f"{path}: a run is saved as .npz, and a layer as .tif or .npy",
            "for a table of the measures, save pandas.DataFrame(simulation.measured)"
            if suffix in _TABLE_SUFFIXES
            else "end the name in one of those",
        )
    roots = model.aliases.roots(model.state)
    arrays: list[NDArray[Any]] = []
    writer = TreeWriter(roots, arrays)
    run = {"seed": model.seed, "values": dict(model.values), "record": model.record.describe()}
    try:
        state = writer.node(model.state, "state")
        header = {
            "generation": model.generation,
            "run": TreeWriter((), arrays).node(run, "run"),
            "state": state,
        }
        writer.left_out = []
        aliases = {name: writer.node(one, name) for name, one in _aliases_in(roots).items()}
    except RecursionError:
        raise OptionError("the state is nested too deeply for a saved run") from None
    header |= {
        "aliases": aliases,
        "measures": model.measure_names,
        "first_outline": _first_outline(model),
        "outline": outline_of(model.state),
    }
    run_file.write(path, header, arrays)
    model.mark_saved()
    model.outside_state.warn_of_inexact_resume()
    if writer.left_out:
        notices.tell(
            printable(f"{path.name} leaves out {writer.left_out[0]}, which it cannot hold")
        )


def _aliases_in(roots: tuple[Any, ...]) -> dict[str, Any]:
    """Return, by name, the references that a user's `step` function has to the model's state.

    They are its globals and nonlocals that refer to the state, and objects that hold it, such as
    `self`. An object is named by its class and a number. `roots` is the result of
    `StateAliases.roots`.
    """
    _, by_name, *objects = roots
    numbered = enumerate(objects)
    return dict(by_name) | {
        f"<{type(one).__name__} {n}>": one for n, one in numbered if one is not None
    }


def _first_outline(model: PythonModel) -> Outline | None:
    first = model.first
    return outline_of(first.values[0], first.containers) if first else None


def restore(model: PythonModel, path: Path) -> None:
    """Resume the run in a file. If this raises an exception, the model is as it was."""
    # A small memory= limits the window's snapshots, and must not stop a model from being restored.
    held = sum(one.nbytes for one in parts.parts_of([model.state]) if isinstance(one, np.ndarray))
    header, arrays = run_file.read(path, Budget(max(model.budget.limit, 4 * held, 1 << 24)))
    with _reporting_bad_file(path):
        generation = operator.index(header["generation"])
        run = TreeReader(arrays, (), None, ()).part(header["run"])
        seed, values = operator.index(run["seed"]), dict(run["values"])
        record = RunRecord.from_description(run["record"])
        if not (0 <= generation < 2**63 and min(seed, record.setup_seed) >= 0):
            raise ValueError("generation or seed")
        _check_same("parameters", values, model.parameters)
        _check_same("parameters of setup", record.setup_values, model.record.setup_values)
        _check_same("measures", header["measures"], model.measure_names)
        check_values(model.parameters, values)
        check_values(model.parameters, record.setup_values)
    outlines = [_first_outline(model)]
    with _undone_on_error(model) as can_undo:
        if model.has_setup and can_undo:
            # The shapes of the first state may depend on the seed and the parameters. So call
            # `setup` with the saved run's seed and parameters, before comparing shapes.
            model.values |= values | record.setup_values
            model.seed = record.setup_seed
            model.reset_discarding_edits()
            outlines.append(_first_outline(model))
        if record.measures.names:
            model.measure()
        with _reporting_bad_file(path):
            if record.measures.names:
                _check_same("measures", record.measures.names, model.record.measures.names)
            _check_outlines(header, outlines, outline_of(model.state))
            snapshot = _snapshot_from(header, arrays, model)
        with deferred_interrupt():
            model.resume(snapshot, generation, seed, values, record)


@contextmanager
def _reporting_bad_file(path: Path) -> Iterator[None]:
    """Turn errors in the `with` block, which reads a saved run, into a `FileError`.

    Its message says either that the file is damaged, or that it does not match the model.
    """
    try:
        with reporting_damage(path, "saved run"):
            yield
    except (MismatchError, OptionError) as error:
        raise FileError(
            f"{path} does not fit this model: {error.cause}",
            "restore it to the model that saved it",
        ) from None


@contextmanager
def _undone_on_error(model: PythonModel) -> Iterator[bool]:
    """Restore the model if the `with` block fails. Yield whether its state can be restored."""
    go_back, seed, values = model.bookmark(), model.seed, dict(model.values)
    try:
        yield go_back is not None
    except BaseException:
        model.seed = seed
        model.values |= values
        if go_back:
            go_back()
        raise


def _check_same(what: str, saved: Any, own: Any) -> None:
    if set(saved) != set(own):
        theirs, ours = (_short(", ".join(map(quoted, one))) or "none" for one in (saved, own))
        raise MismatchError(f"its {what} are {theirs}, and the model's are {ours}")


def _check_outlines(header: dict[str, Any], firsts: list[Outline | None], present: Outline) -> None:
    """Raise `MismatchError` unless a saved run's state has the same structure as the model's.

    It is enough for either their starting states or their latest states to match.
    """
    saved_first, saved = header["first_outline"], header["outline"]
    if saved == present or (saved_first and saved_first in firsts):
        return
    theirs, ours = (saved_first, firsts[-1]) if saved_first and firsts[-1] else (saved, present)
    path = next(path for path in ours if theirs[path] != ours[path])
    raise MismatchError(
        f"its {_short(path)} is {_short(theirs[path])}, and the model's is {_short(ours[path])}"
    )


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_PHRASE else text[:_LONGEST_PHRASE] + "…"


def _snapshot_from(
    header: dict[str, Any], arrays: list[NDArray[Any]], model: PythonModel
) -> SavedState:
    """Return a snapshot of the state in a saved run's file, ready to restore into `model`.

    The model is not changed until then.
    """
    roots = model.aliases.roots(model.state)
    named = (one.value for function in model.functions for one in variables.variables_of(function))
    reader = TreeReader(arrays, roots, model.first, [one for one in named if isinstance(one, type)])
    state = reader.part(header["state"], model.state)
    own, saved = _aliases_in(roots), header["aliases"]
    aliases = {name: reader.part(saved[name], own[name]) for name in saved if name in own}
    if outline_of(state, reader.refills) != header["outline"]:
        raise ValueError("the arrays are not those that the header describes")
    return reader.snapshot((state, tuple(aliases.items())))
