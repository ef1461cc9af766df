"""Describes a `PythonModel` as a dict, from which another model can be made.

A *recipe* holds the user's own functions and a first state, and starts a new run, as in a parameter
sweep. A *description* is what a pickle holds: a recipe with the present state, and the run so far.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from lifescope.engine.models import random_streams
from lifescope.engine.models.calls import Inputs
from lifescope.engine.models.parameters import as_given
from lifescope.engine.models.python_model import PythonModel
from lifescope.engine.models.run_record import RunRecord
from lifescope.engine.models.shared_memory import with_views_kept
from lifescope.engine.models.snapshot import SavedState
from lifescope.engine.system.choices import MODEL_ENGINES
from lifescope.engine.system.errors import FileError, OptionError, quoted
from lifescope.engine.system.memory import Budget

_PICKLE_VERSION = 2
_CONSTRUCTOR_FIELDS = "state", "step", "view", "parameters", "measures", "name"


def model_class(engine: object) -> type[PythonModel]:
    """Return the Python class that runs a model on this `engine`, or raise `OptionError`."""
    if not isinstance(engine, str) or engine not in MODEL_ENGINES:
        raise OptionError(
            f'a simulation\'s engine must be "numpy", "cpu" or "gpu", not {quoted(engine)}'
        )
    if engine != "gpu":
        return PythonModel
    from lifescope.engine.models.compiled.gpu.model import GpuModel

    return GpuModel


@contextmanager
def recipe_of(model: PythonModel) -> Iterator[dict[str, Any]]:
    """Yield a dict of a model's functions, state and settings, for starting another run.

    `from_recipe` starts that run, from the state that a reset in the window would give. Copy or
    pickle the dict inside the `with` block: it holds the user's own objects, and on leaving the
    block the model returns to its present state.
    """
    model.record_outside_changes()
    if model.setup:
        recipe = _present_recipe(model) | {"state": None}
        if patches := model.record.paint.get(0):
            recipe |= {"paint": patches, "view": model.view.given}  # Paint needs its layer.
        yield recipe
        return
    go_back = model.first and model.bookmark()
    if not go_back:
        raise OptionError(
            "the state cannot be copied, so no other run can start from it",
            "give the simulation setup= in place of the state",
        )
    try:
        model.reset_keeping_edits()
        yield _present_recipe(model)
    finally:
        go_back()


def _present_recipe(model: PythonModel) -> dict[str, Any]:
    """Return a dict of a model's functions, settings and present state, for making a new model.

    The user's `view=` argument may be large, and no step needs it, so a placeholder stands for it.
    """
    return {
        "state": model.state,
        "step": model.step_function,
        "view": None if model.is_own_view else np.asarray,
        "parameters": as_given(model.parameters),
        "measures": model.measures.given,
        "name": model.name,
        "memory": model.budget.limit,
        "setup": model.setup and model.setup.function,
        "values": dict(model.values),
        "engine": model.engine,
    }


def from_recipe(recipe: dict[str, Any], values: Mapping[str, Any], seed: int | None) -> PythonModel:
    """Make a model from `recipe`, a copied dict of another model's functions, state and settings.

    `values` override those of some parameters.
    """
    state, step, view, parameters, measures, name = (recipe[key] for key in _CONSTRUCTOR_FIELDS)
    budget, setup = Budget.of(recipe["memory"]), recipe.get("setup")
    values = recipe["values"] | dict(values)
    engine = recipe.get("engine", "numpy")
    model = model_class(engine)(
        state, step, view, parameters, measures, name, budget, setup, seed, values, engine
    )
    model.repaint(recipe.get("paint", []))
    return model


def describe(model: PythonModel) -> dict[str, Any]:
    """Return a model as a dict to pickle, which holds none of lifescope's private classes.

    Its values are plain data, or objects that the user supplied.
    """
    if name := model.aliases.variable_with_state:
        raise OptionError(
            f"step keeps the state in the variable {name}, which a pickle cannot hold",
            "have step take the state as its argument, and return the next state",
        )
    model.record_outside_changes()
    fields = _present_recipe(model) | {
        "version": _PICKLE_VERSION,
        **model.view.describe(),
        "seed": model.seed,
        "generation": model.generation,
        "record": model.record.describe(),
        "first": model.first and model.first.describe(),
        "origin": model.run_start and model.run_start.describe(),
    }
    described: dict[str, Any] = with_views_kept(fields)
    return described


def from_description(fields: dict[str, Any]) -> PythonModel:
    """Make a model from a dict that `describe` returned in this or an older lifescope."""
    if fields["version"] > _PICKLE_VERSION:
        raise FileError(
            "this simulation was pickled by a newer version of lifescope; upgrade to open it"
        )
    if fields["version"] == 1:
        fields = _upgraded_from_version_1(fields)
    model = from_recipe(fields, {}, fields["seed"])
    model.view.restore_layouts(fields.get("layouts"))
    first, start = (fields[key] and SavedState(**fields[key]) for key in ("first", "origin"))
    model.adopt_run(
        fields["generation"], RunRecord.from_description(fields["record"]), first, start
    )
    model.watch_state()
    return model


def _upgraded_from_version_1(fields: dict[str, Any]) -> dict[str, Any]:
    """Convert a pickled model's dict from format version 1 to the present format.

    Version 1 has a log of the parameters, but no seed, painted cells or table of statistics.
    """
    seed, generation = random_streams.seed_from(None), fields["generation"]
    inputs = [(at, Inputs(values, seed)) for at, values in fields["parameter_log"]]
    record = RunRecord(end=generation, inputs=inputs).describe()
    return fields | {
        "seed": seed,
        "record": record,
        "origin": fields["first"] if generation else None,
    }
