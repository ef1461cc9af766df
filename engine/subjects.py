"""Turns the arguments of `show` and `render` into the worlds and models that the viewer runs."""

import os
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from lifescope.engine.create import load
from lifescope.engine.models.layer import Layer, holds_layers
from lifescope.engine.models.model import Model
from lifescope.engine.models.python_model import Function
from lifescope.engine.models.recording import Recording
from lifescope.engine.models.view import View
from lifescope.engine.patterns.pattern import Pattern
from lifescope.engine.simulation import Simulation, model_of
from lifescope.engine.system.errors import OptionError, describe_value, quoted
from lifescope.engine.world import World

Subject = World | Model
"""Anything that the viewer can show."""


def subject_of(
    thing: object, step: Function | None, is_film: bool | None, engine: str | None = None
) -> Subject:
    """Return a `World` unchanged, or wrap a `Simulation`, an array or layers in a `Model`.

    A `Pattern` becomes a new world. The user's `view` and `measures` functions are called once
    here, so that any error in them is raised before a window opens.
    """
    if is_film is not None and not isinstance(is_film, bool | np.bool_):
        raise OptionError(f"film must be True or False, not {describe_value(is_film)}")
    if isinstance(thing, Pattern):
        thing = load(thing)
    if isinstance(thing, str | os.PathLike):
        name = quoted(str(thing))
        raise OptionError(f"{name} is a name, not a world; pass ls.load({name}) instead")
    if engine is not None and step is None:
        raise OptionError(
            "engine= is for an array that is given with step=",
            "a world or a simulation takes engine= when it is made",
        )
    if holds_layers(thing):
        return _picture_of(thing, step, is_film)
    if isinstance(thing, list | tuple) and any(isinstance(one, Layer) for one in thing):
        raise OptionError("a stack must hold only layers; wrap each array in ls.Layer")
    if step is not None:
        if isinstance(thing, World | Simulation):
            kind = type(thing).__name__
            raise OptionError(
                f"a {kind} has its own way to step; leave out step=, or pass an array"
            )
        thing = Simulation(thing, step, engine="numpy" if engine is None else engine)
    if isinstance(thing, World):
        return thing
    model = model_of(thing) if isinstance(thing, Simulation) else Recording(thing, is_film)
    model.fields()
    model.measure()
    return model


def _picture_of(layers: object, step: Function | None, is_film: bool | None) -> Model:
    """Return a model that never changes, and shows `layers` as one still picture.

    `layers` is a `Layer` (an array with its colours), a list of them to draw on top of each other,
    or a dict of those to draw as separate panels.
    """
    view = View(layers, None)
    if step or is_film or not all(view.fixed):
        raise OptionError(
            "layers alone make a still picture, so each needs an array of its own",
            "to show a state that changes, pass them to Simulation as view=",
        )
    # The picture's one frame goes unused, since every layer is fixed.
    model = Recording(np.zeros((1, 1)), False, layers)
    model.fields()
    model.name = view.names[-1] if len(view.layers) == 1 and view.names[0] else "layers"
    return model


def subjects_of(
    thing: object, step: Function | None, is_film: bool | None, engine: str | None = None
) -> list[Subject]:
    """Return the worlds and models to show for one argument of `show`, which may be a list.

    A list of rows of numbers counts as one array, and a list of layers as one picture.
    """
    is_list = isinstance(thing, Sequence) and not isinstance(thing, str | bytes) and step is None
    things = list(thing) if isinstance(thing, Sequence) and is_list else [thing]
    if not things:
        raise OptionError("the list is empty; give at least one world, simulation or array")
    is_rows = _is_row(things[0]) and not holds_layers(things[0])
    if is_list and (is_rows or all(isinstance(one, Layer) for one in things)):
        things = [thing]
    subjects = [subject_of(one, step, is_film, engine) for one in things]
    if len(set(map(id, subjects))) < len(subjects):
        raise OptionError("a world can be in only one tab; pass world.copy() for the second tab")
    for one, other in combinations([one for one in subjects if isinstance(one, Model)], 2):
        if one.shares_state_with(other):
            raise OptionError(
                f"the simulations {quoted(one.name)} and {quoted(other.name)} have the same state, "
                "so each would step the other",
                "give the second a copy of the state",
            )
    return subjects


def _is_row(thing: object) -> bool:
    return isinstance(thing, list | tuple | range) or getattr(thing, "ndim", 2) < 2
