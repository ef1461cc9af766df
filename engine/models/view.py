"""What a model shows: titled panels, each a stack of layers, all on one grid.

    view={"fire": [terrain, fire], "fuel": [terrain, fuel]}

    layers   0 terrain, 1 fire, 2 fuel         A layer is known by its number in `View.layers`.
    panels   "fire": (0, 1), "fuel": (0, 2)    A layer that is in two panels is listed once.

A plain array, or a function that returns one, is a view of one layer in one panel with no title.
A *bare* array is one with no coordinates. In a `Layer`, it takes the geographic position and the
orientation of the GridKit grids and DataArrays in the view or the state. If `view=` is just a
function, its array is not reoriented.
"""

import math
import operator
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from enum import Enum
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.models import data_arrays, parts
from lifescope.engine.models.device_cells import DeviceCells, allocation_of, is_on_device
from lifescope.engine.models.field import Field, FieldLayout, has_layout
from lifescope.engine.models.layer import Layer, holds_layers
from lifescope.engine.models.state_lookup import (
    KEYS,
    cells_of,
    is_same_view,
    items_of,
    memory_of,
    pick,
)
from lifescope.engine.models.state_slice import StateSlice
from lifescope.engine.system import notices
from lifescope.engine.system.errors import OptionError, describe_value, quoted

Index = tuple[NDArray[np.intp], NDArray[np.intp]]
"""The rows and the columns of some cells, which index an array as `values[index]`."""

_PICKLED_SLICE = "slice of the state"  # A pickle holds a `StateSlice` as a dict with this one key.


class Panel(NamedTuple):
    """One stack of a model's layers, drawn in its own rectangle of the window or a picture."""

    title: str
    layers: tuple[int, ...]
    """The indices in `View.layers` of the layers that are drawn in one panel, bottom first."""


class View:
    """A model's panels and layers, with the means to find each layer's array in a state."""

    def __init__(
        self, given: Any, state: Any, roots: Callable[[Any], Iterable[Any]] = lambda one: [one]
    ) -> None:
        """Work out a model's panels and layers from the user's `view=` argument, `given`.

        `state` is the model's first state, and `roots` returns the objects that make up a state.
        None of the user's functions is called.
        """
        stacks = _stacks_of(given, state)
        self.given = given if given is None or callable(given) else stacks
        """The user's `view=` argument, in a form that can be used again after a model is reset.

        Where possible, a layer that was given an array of the state has its key or slice instead.
        """
        self._roots = roots
        self.call: Callable[[Callable[[Any], Any], Any], Any] = operator.call
        """A hook, `call(function, state)`, that runs the function which gets a layer's array.

        By default it is just `function(state)`. A model on the GPU sets a hook that runs the
        function there if it can.
        """
        self.layers = tuple(dict.fromkeys(layer for stack in stacks.values() for layer in stack))
        self.panels = tuple(
            Panel(title, tuple(map(self.layers.index, stack))) for title, stack in stacks.items()
        )
        self._sources = [layer.values for layer in self.layers]
        self.fixed = tuple(
            _is_array(source) and not self._is_in(state, source) for source in self._sources
        )
        """For each layer, whether it shows a constant array, such as a backdrop of terrain.

        An array counts as constant if it is no part of the model's state. Such an array is cached.
        """
        self._unfollowed = {
            number
            for number, source in enumerate(self._sources)
            if _is_array(source) and not self.fixed[number]
        }
        """The indices of the layers that show part of a model's state, but cannot look it up again.

        Each keeps the array that the user gave it, since no lookup such as `state["f"][0]` was
        found for that array. So the layer stops changing if a step puts a new array in the state.
        """
        # A step may replace a grid with a bare array, so the layouts are noted before any step.
        self._layouts = [_first_layout(source, state) for source in self._sources]
        self._state_layouts = [
            layout for one in (state, *items_of(state).values()) if (layout := _layout_of(one))
        ]
        self._is_laid_out = False
        self._fixed_fields: dict[int, Field] = {}
        self.names = self._names()
        """The name of each of a model's layers. It is "" only for a sole layer that has no name."""

    def _names(self) -> tuple[str, ...]:
        return tuple(
            self._name_of(number) or (f"layer {number + 1}" if len(self.layers) > 1 else "")
            for number in range(len(self.layers))
        )

    def _name_of(self, number: int) -> str:
        layer, source, layout = self.layers[number], self._sources[number], self._layouts[number]
        key = source.name if isinstance(source, Enum) else source
        title = next((one.title for one in self.panels if one.layers == (number,)), "")
        function = getattr(source, "__name__", "") if source is not self.given else ""
        names = (
            layer.name,
            key if isinstance(key, str) else "",
            layout.name if layout else "",
            title,
            function if function.isidentifier() else "",
            describe_value(operator.index(key)) if isinstance(key, int | np.integer) else "",
        )
        return next(filter(None, names), "")

    def caption_of(self, number: int) -> str:
        """Return a layer's caption for legends, which is its name or its panel's title.

        The title is used if the layer picks its array from the model's state by a key, was given no
        name, and is alone in its only panel.
        """
        panel, *others = (one for one in self.panels if number in one.layers)
        is_keyed = isinstance(self._sources[number], KEYS) and not self.layers[number].name
        is_alone = not others and panel.layers == (number,)
        return panel.title if is_keyed and is_alone and panel.title else self.names[number]

    def number_of(self, name: object) -> int:
        """Return the number of the layer that has this name or key, or raise `OptionError`."""
        titles = {one.title: one.layers[0] for one in self.panels if len(one.layers) == 1}
        keys = [one if isinstance(one, KEYS) else None for one in self._sources]
        if isinstance(name, KEYS):
            for known in (self.names, keys):
                if name in known:
                    return known.index(name)
            if isinstance(name, str) and name in titles:
                return titles[name]
        names = ", ".join(map(quoted, filter(None, self.names)))
        way_out = f"choose from {names}" if names else "the only layer has no name"
        raise OptionError(f"there is no layer {describe_value(name)}; {way_out}")

    # Pickling.

    def describe(self) -> dict[str, Any]:
        """Return a model's `view=` argument and its layers' geographic positions, for a pickle.

        The layers' orientations, names and units are included. The dict contains none of
        lifescope's private classes.
        """
        given = self.given
        if holds_layers(given):
            plain = {
                one: replace(one, values={_PICKLED_SLICE: one.values.describe()})
                for one in self.layers
                if isinstance(one.values, StateSlice)
            }
            given = {title: [plain.get(one, one) for one in given[title]] for title in given}
        layouts = {
            "layers": [one and one.describe() for one in self._layouts],
            "state": [one.describe() for one in self._state_layouts],
            "are_settled": self._is_laid_out,
        }
        return {"view": given, "layouts": layouts}

    def restore_layouts(self, layouts: dict[str, Any] | None) -> None:
        """Restore the geographic position, orientation, name and units of layers from a pickle.

        They cannot be worked out again, since a step may have replaced a georeferenced array with a
        plain one. `layouts` is None for an old pickle, which has none.
        """
        if layouts:
            self._layouts = [one and FieldLayout.from_description(one) for one in layouts["layers"]]
            self._state_layouts = list(map(FieldLayout.from_description, layouts["state"]))
            self._is_laid_out = layouts["are_settled"]
            self.names = self._names()

    # Reading a state.

    def fields(self, state: Any) -> list[Field]:
        """Return each layer's array in a model's `state`, or raise unless their cells align."""
        self._warn_of_stale_layers(state)
        if self._is_laid_out:
            return [self.field(state, number) for number in range(len(self.layers))]
        arrays = [self._pick(number, state) for number in range(len(self.layers))]
        self._lay_out(arrays, state)
        return [self._field_of(number, array) for number, array in enumerate(arrays)]

    def field(self, state: Any, number: int) -> Field:
        """Return the array that one layer shows for a model's `state`."""
        if not self._is_laid_out:
            return self.fields(state)[number]
        return self._field_of(number, self._pick(number, state))

    def _pick(self, number: int, state: Any) -> Any:
        source = self._sources[number]
        return source if self.fixed[number] else self.call(partial(pick, source), state)

    def _warn_of_stale_layers(self, state: Any) -> None:
        """Warn, once for each layer, if its array has stopped being part of the model's state."""
        for number in sorted(self._unfollowed):
            if not self._is_in(state, self._sources[number]):
                self._unfollowed.remove(number)
                name = quoted(self.names[number] or "layer 1")
                notices.tell(
                    f"the layer {name} has stopped changing, because step replaced its array; "
                    "give the layer a function of the state"
                )

    def _field_of(self, number: int, array: Any) -> Field:
        field = self._fixed_fields.get(number) or self._read(number, array, self._layouts[number])
        if self.fixed[number]:
            self._fixed_fields[number] = field
        return field

    def _read(self, number: int, array: Any, layout: FieldLayout | None) -> Field:
        """Wrap a layer's `array` as a `Field` for drawing, and name the layer in any error."""
        try:
            return Field.of(array, layout)
        except OptionError as error:
            if not (holds_layers(self.given) and self.names[number]):
                raise
            raise type(error)(f"the layer {quoted(self.names[number])}: {error}") from None

    def _lay_out(self, arrays: list[Any], state: Any) -> None:
        """Settle each layer's geographic position and orientation for the model's whole run.

        Raise `OptionError` if the layers' cells do not align.
        """
        own = list(map(self._read, range(len(arrays)), arrays, self._layouts))
        if callable(self.given) and not own[0].layout.has_coordinates:
            self._layouts, self._is_laid_out = [self._layout_as_given(own[0], state)], True
            return
        known = [
            earlier or (field.layout if has_layout(array) else _layout_in(state, field))
            for earlier, field, array in zip(self._layouts, own, arrays, strict=True)
        ]
        with_coordinates = [
            one for one in (*known, *self._state_layouts) if one and one.has_coordinates
        ]
        layouts = [
            (layout or field.layout).oriented_like(with_coordinates).placed_like(with_coordinates)
            for layout, field in zip(known, own, strict=True)
        ]
        for number, layout in enumerate(layouts):
            for earlier in range(number):
                if difference := layouts[earlier].difference_from(layout):
                    names = " and ".join(quoted(self.names[one]) for one in (earlier, number))
                    raise OptionError(
                        f"the layers {names} have different {difference}",
                        "crop or resample them to one grid",
                    )
        self._layouts, self._is_laid_out = list(layouts), True

    def _layout_as_given(self, field: Field, state: Any) -> FieldLayout:
        """Return a `FieldLayout` that draws a plain array, `field`, with no flip or transpose.

        The array borrows the geographic position of the first GridKit grid or DataArray in the
        model's state that lines up with it on screen. That needs square cells, the same shape, and
        rows and columns that run the same way.
        """
        arrays = map(cells_of, (state, *items_of(state).values()))
        shared = [one for one in arrays if _may_share_memory(one, field)]
        for layout in self._state_layouts:
            on_map, orientation = layout.georeference, layout.orientation
            is_square = not on_map.hexagons and math.isclose(on_map.cell_aspect, 1, rel_tol=1e-4)
            if not (
                layout.has_coordinates and is_square and on_map.shape == field.values.shape[:2]
            ):
                continue
            stored_shape = on_map.shape[:: -1 if orientation.is_transposed else 1]
            drawn = [orientation.applied_to(one) for one in shared if one.shape == stored_shape]
            is_view = any(is_same_view(one, field.values) for one in drawn)
            # If `field` is not a view of the state, assume that its rows and columns run as those
            # of the state's arrays are stored.
            if is_view or (orientation.changes_nothing and not drawn):
                unchanged = data_arrays.Orientation(axes=orientation.axes)
                return field.layout.placed_like([layout])._replace(orientation=unchanged)
        return field.layout

    # Painting.

    def can_paint(self, state: Any, number: int, field: Field) -> bool:
        """Return whether `field`, the array that a layer shows, lies in the memory of `state`.

        It does not if the layer shows a computed copy, or an array from outside the model's state.
        """
        source = self._sources[number]
        if isinstance(field.values, DeviceCells):
            return field.values.is_writable and self._is_in(state, field.values)
        if source is None or isinstance(source, KEYS):
            # A copy, such as a property's result, has new memory each time.
            return _may_share_memory(field.values, self.field(state, number))
        return not self.fixed[number] and self._is_in(state, field.values)

    def paint(self, state: Any, number: int, cells: Index, values: Any) -> NDArray[Any]:
        """Set some cells of a layer in `state`, and return their old values."""
        field = self.field(state, number)
        if not self.can_paint(state, number, field):
            name = self.names[number]
            kind = f"{'read-only, or ' * field.is_on_device}a copy that is made to be drawn"
            raise OptionError(
                f"the pen cannot paint in {f'the layer {quoted(name)}' if name else 'this array'}, "
                f"which is {'fixed' if self.fixed[number] else kind}",
                "have view= show an array of numpy, torch or CuPy that is part of the state",
            )
        if isinstance(field.values, np.ndarray) and not field.values.flags.writeable:
            raise OptionError("the state's array is read-only, so the pen cannot paint in it")
        old: NDArray[Any] = field.values[cells].copy()
        field.values[cells] = values
        return old

    def _is_in(self, state: Any, array: Any) -> bool:
        """Return whether an array-like is part of `state`, or shares memory with a part of it."""
        held = parts.parts_of(self._roots(state))
        if isinstance(array, DeviceCells):
            return array.is_writable if array.source is None else self._is_in(state, array.source)
        if is_on_device(array):
            return allocation_of(array) in map(allocation_of, filter(is_on_device, held))
        own = _memories_in([array])
        return any(
            part is array or any(parts.overlap(one, memory_of(part)) for one in own)
            for part in held
        )


def _may_share_memory(array: Any, field: Field) -> bool:
    """Return whether a layer's values, `field`, may lie in the memory of a numpy array."""
    return not field.is_on_device and bool(np.may_share_memory(array, field.values))


def _memories_in(things: Iterable[Any]) -> list[Any]:
    """Return the numpy arrays that hold the cells of some array-likes, without coordinates."""
    found = map(memory_of, parts.parts_of(things))
    return [one for one in found if np.ndim(one) > 1]


def _stacks_of(given: Any, state: Any) -> dict[str, list[Layer]]:
    """Return the layers of each panel of a `view=` argument, by the panel's title."""
    if given is None or callable(given):
        return {"": [Layer(given)]}
    panels = given if isinstance(given, Mapping) else {"": given}
    listed = {key: one if isinstance(one, list | tuple) else [one] for key, one in panels.items()}
    made: dict[int, Layer] = {}  # A function or key that is in two panels makes one layer.

    def as_layer(item: Any) -> Any:
        is_source = callable(item) or isinstance(item, KEYS)
        return made.setdefault(id(item), Layer(item)) if is_source else item

    stacks = {title: list(map(as_layer, stack)) for title, stack in listed.items()}
    if not holds_layers(stacks):
        raise OptionError(
            "view must be a function of the state, a Layer or a key, or a list or dict of those, "
            f"not {describe_value(given)}",
            "to show an array, put it in a Layer",
        )
    keyed = {layer: _following(layer, state) for stack in stacks.values() for layer in stack}
    return {str(title): [keyed[layer] for layer in stack] for title, stack in stacks.items()}


def _is_array(source: Any) -> bool:
    return not (source is None or isinstance(source, KEYS) or callable(source))


def _following(layer: Layer, state: Any) -> Layer:
    """Return `layer` with its array replaced by the key or slice that picks it from `state`.

    The layer then follows the model's state even if a step replaces the array. If there is no such
    key or slice, the layer is returned unchanged.
    """
    if not _is_array(layer.values):
        return layer
    if isinstance(layer.values, dict) and _PICKLED_SLICE in layer.values:
        return replace(layer, values=StateSlice.from_description(layer.values[_PICKLED_SLICE]))
    items = {None: state} | items_of(state)
    if keys := [key for key, item in items.items() if item is layer.values]:
        return replace(layer, values=keys[0])
    if found := StateSlice.find(layer.values, state):
        return replace(layer, values=replace(found, layout=_layout_of(layer.values)))
    return layer


def _layout_of(array: Any) -> FieldLayout | None:
    """Return the geographic position, orientation, name and units of a GridKit grid or DataArray.

    Return None for anything else, and for one that cannot be drawn.
    """
    if data_arrays.is_data_array(array):
        # The values are not read, since they may be lazy and larger than memory.
        array = array.copy(deep=False, data=np.broadcast_to(np.zeros((), array.dtype), array.shape))
    with suppress(OptionError):
        return Field.of(array).layout if has_layout(array) else None
    return None


def _first_layout(source: Any, state: Any) -> FieldLayout | None:
    """Return the geographic position, orientation, name and units of a layer's array in `state`.

    Return None unless it is a GridKit grid or DataArray that can be found without calling a
    function of the user's.
    """
    if isinstance(source, KEYS):
        return _layout_of(items_of(state).get(source))
    if isinstance(source, StateSlice):
        with suppress(OptionError):
            array, given = source(state), source.layout
            fits = given and sorted(given.georeference.shape) == sorted(array.shape[:2])
            return _layout_of(array) or (given if fits else None)
    return _layout_of(state if source is None else source)


def _layout_in(state: Any, field: Field) -> FieldLayout | None:
    """Return the geographic position, orientation, name and units that a plain array inherits.

    They are those of the GridKit grid or DataArray in a model's `state` whose data `field` holds.
    Return None if there is none.
    """
    for one in filter(has_layout, (state, *items_of(state).values())):
        values = cells_of(one)
        if np.shape(values) == field.values.shape and _may_share_memory(values, field):
            return _layout_of(one)
    return None
