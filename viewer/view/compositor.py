"""Turns the arrays of a model's layers into a raster for each panel, for the window and for films.

    layer 0: field ──colour──► raster ─┐
    layer 1: field ──colour──► raster ─┴─ one over the other ──► the panel's raster

Each layer is coloured at the size of the view, as matplotlib does, so the work and the memory
follow the screen and not the arrays. A layer's raster is kept until its array, its colours or the
view change. So a fixed layer is coloured once, and a panel of fixed layers keeps one `Raster`,
which the renderer does not upload again.
"""

import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from PIL import Image

from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.raster import Raster
from lifescope.engine.models.field import Field
from lifescope.engine.models.model import Model
from lifescope.engine.models.view import View
from lifescope.engine.system.errors import OptionError, quoted
from lifescope.viewer.view import false_colour, legends, limits
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.drawable import Drawable, PanelImage
from lifescope.viewer.view.false_colour import ColourScale
from lifescope.viewer.view.lattice import Lattice
from lifescope.viewer.view.legends import ShownLayer
from lifescope.viewer.view.limits import Limits
from lifescope.viewer.view.themes import Theme

_SAMPLE_FRAMES = 32
_EMPTY = Raster(np.zeros((0, 0, 4), np.uint8))


class _RasterInputs(NamedTuple):
    """Everything that the coloured image of a model's layer depends on, besides its array."""

    scale: ColourScale
    area: Rect | None
    shift: int


@dataclass
class _Coloured:
    """A cached image of one of a model's layers, with the array and settings it was made from."""

    field: weakref.ref[Field]
    """The array that a layer's cached image was made from, held weakly so a step can free it."""
    inputs: _RasterInputs
    raster: Raster
    is_exact: bool
    """Whether a layer's cached image was made from every cell, and not from a quick sample.

    An array on a device is only ever sampled, so its image always counts as exact.
    """


class Compositor:
    """Colours a model's layers and stacks them into images, tracking each one's range of values.

    One thread at a time may use it. Each `fields` argument is the list of the layers' arrays that
    `Model.fields` has returned.
    """

    def __init__(
        self, model: Model, colours: Colours, seen: Sequence[Limits | None] | None = None
    ) -> None:
        """Find the lowest and highest value in each of a model's layers, unless `seen` gives them.

        `colours` are those passed to `show` or `render`. Other methods must be given the same
        `colours`, apart from the user's adjustments in the window (`Colours.changes`).
        """
        self.view, fields = model.view, model.fields()
        self._given, self._colours = colours, colours_of_layers(model.view, colours)
        self._paintable = [model.can_paint(*one) for one in enumerate(fields)]
        self._coloured: dict[int, _Coloured] = {}
        self._stacked: dict[int, tuple[list[Raster], Raster]] = {}
        """A cache, by panel number, of the visible layers' rasters and their composite."""
        self.seen = list(seen or [None] * len(fields))
        """The lowest and highest number found so far in each layer."""
        if seen is None:
            self.refit(model, fields, range(len(fields)))

    # Limits.

    def refit(self, model: Model, fields: list[Field], numbers: Sequence[int]) -> None:
        """Reset some layers' colour ranges to fit their present values, forgetting past extremes.

        If the model plays stored frames, the ranges cover several of those, so that the colours
        hardly change during playback.
        """
        for number in numbers:
            self.seen[number] = limits.widened(fields[number], None, True, self._is_log(number))
        for others in model.sample_fields(_SAMPLE_FRAMES) if self._changing() else ():
            self.widen(others, exactly=False)

    def widen(self, fields: list[Field], exactly: bool = True) -> None:
        """Widen the layers' colour ranges to cover the values in their arrays, `fields`.

        Unless `exactly` is true, a large array is only sampled.
        """
        for number in self._changing():
            seen = self.seen[number]
            self.seen[number] = limits.widened(fields[number], seen, exactly, self._is_log(number))

    def widen_in_bands(self, fields: list[Field]) -> Iterator[None]:
        """Widen the layers' colour ranges to cover every value in their arrays, `fields`.

        Yield None often, so that the caller can pause the work.
        """
        for number in self._changing():
            found = None
            for found in limits.widen_in_bands(fields[number], None, self._is_log(number)):  # noqa: B007
                yield
            self.seen[number] = limits.widest(self.seen[number], found)

    def needs_limits(self, fields: list[Field], colours: Colours) -> bool:
        """Return whether any layer's colour range is left open, so later frames could widen it."""
        for number in self._changing():
            own, change, field = self._colours[number], colours.change_to(number), fields[number]
            is_open = (own.vmin, change.vmin) == (None,) * 2 or (own.vmax, change.vmax) == (
                None,
            ) * 2
            if field.values.dtype != np.uint8 if field.is_colour else is_open:
                return True
        return False

    def _changing(self) -> list[int]:
        """Return the indices of the layers whose colour range follows their changing values."""
        return [
            number
            for number, colours in enumerate(self._colours)
            if not (self.view.fixed[number] or colours.classes or colours.labels)
        ]

    def _is_log(self, number: int) -> bool:
        norm = self._colours[number].norm
        return bool(norm and norm.is_log)

    def scales(self, fields: list[Field], colours: Colours, theme: Theme) -> list[ColourScale]:
        """Return each layer's colour scale, including the user's changes in the window."""
        overlays = {number for panel in self.view.panels for number in panel.layers[1:]}
        scales = []
        for number, (layer, field) in enumerate(zip(self.view.layers, fields, strict=True)):
            scale = ColourScale.of(
                field, self.seen[number], self._colours[number], theme, number in overlays
            )
            scale = replace(scale, opacity=float(layer.opacity))
            scales.append(scale.changed(colours.change_to(number)))
        return scales

    # Rasters.

    def draw(
        self,
        fields: list[Field],
        colours: Colours,
        theme: Theme,
        cells: Rect | None,
        shift: int,
        is_quick: bool = False,
    ) -> Drawable:
        """Return an image of `cells` for each of a model's panels, with each layer's legend.

        A texel covers `2**shift` cells each way. If `is_quick`, only a sample of a large area is
        read, and `refine` can make the images exact later. An array on a device is always sampled.
        """
        first, scales = fields[0], self.scales(fields, colours, theme)
        area = cells and false_colour.area_for(first.board, cells, shift)
        quick_stride = false_colour.stride_for(area, shift) if area else 1
        for number, (field, scale) in enumerate(zip(fields, scales, strict=True)):
            if scale.is_visible:
                stride = quick_stride if is_quick or field.is_on_device else 1
                self._colour(number, field, _RasterInputs(scale, area, shift), stride)
            else:
                self._coloured.pop(number, None)
        panels = tuple(
            PanelImage(panel.title, panel.layers, self._stack(number, panel.layers))
            for number, panel in enumerate(self.view.panels)
        )
        # A fixed layer's date is not the running model's, so it counts only if all are fixed.
        is_still = all(self.view.fixed)
        dates = (one.date for n, one in enumerate(fields) if is_still or not self.view.fixed[n])
        return Drawable(
            topology=first.topology,
            lattice=Lattice.of_board(first.topology, first.georeference),
            raster=panels[0].raster,
            panels=panels,
            layers=tuple(map(self._describe, range(len(fields)), fields, scales)),
            date=next(filter(None, dates), ""),
        )

    def _colour(self, number: int, field: Field, inputs: _RasterInputs, stride: int) -> None:
        """Colour a layer's array and cache the raster, unless the cached raster is still valid."""
        kept = self._coloured.get(number)
        is_same = kept and (self.view.fixed[number] or kept.field() is field)
        if not (kept and is_same and kept.inputs == inputs and (kept.is_exact or stride > 1)):
            raster = false_colour.raster_of(upright(field, self._given), *inputs, stride)
            is_exact = stride == 1 or field.is_on_device
            self._coloured[number] = _Coloured(weakref.ref(field), inputs, raster, is_exact)

    def _stack(self, panel: int, numbers: Sequence[int]) -> Raster:
        """Composite the coloured images of a model's layers into one RGBA image, and return it.

        `numbers` lists the layers from the bottom up, and hidden ones are skipped. The result is
        cached under `panel`, the index of the view that shows these layers.
        """
        rasters = [self._coloured[number].raster for number in numbers if number in self._coloured]
        kept = self._stacked.get(panel)
        if not kept or list(map(id, kept[0])) != list(map(id, rasters)):
            kept = self._stacked[panel] = rasters, _stacked(rasters)
        return kept[1]

    def with_bands_as_classes(self, number: int, field: Field, scale: ColourScale) -> ColourScale:
        """Return a layer's colour scale, converted to one colour per category where possible.

        It is converted if the layer has held only whole numbers, and each band of its matplotlib
        `BoundaryNorm` holds exactly one. A float array also needs the first band to start at a
        number that is not whole.
        """
        seen = self.seen[number]
        if seen and seen.is_whole and _has_a_band_for_each_class(scale.colours, field):
            classes = false_colour.classes_of_bands(scale.colours)
            return replace(scale, colours=Colours(classes=classes))
        return scale

    def _describe(self, number: int, field: Field, scale: ColourScale) -> ShownLayer:
        name, seen = self.view.caption_of(number) or field.name, self.seen[number]
        title = legends.title_of(name, field.units)
        kind = (seen.is_whole, seen.is_bool) if seen else (False, False)
        scale = self.with_bands_as_classes(number, field, scale)
        return ShownLayer(
            name=name,
            units=field.units,
            legend=None if field.is_colour else legends.legend_of(title, scale, *kind),
            opacity=scale.opacity,
            is_visible=scale.is_visible,
            dtype=field.values.dtype,
            seen=seen,
            limits=scale.limits,
            can_be_painted=self._paintable[number],
        )

    @property
    def is_exact(self) -> bool:
        """Whether the layers' latest images were all made from every cell, not a quick sample."""
        return all(one.is_exact for one in self._coloured.values())

    def refine(self, fields: list[Field]) -> Iterator[None]:
        """Replace each layer's quick, sampled image with an exact one made from every cell.

        Yield None often, so that the caller can pause the work.
        """
        for number, kept in list(self._coloured.items()):
            if not kept.is_exact:
                field = upright(fields[number], self._given)
                kept.raster = yield from false_colour.raster_in_bands(field, *kept.inputs)
                kept.is_exact = True

    def label_of(self, number: int, value: object) -> str:
        """Return the name that the user's `labels` give to a cell value in a layer, or else ""."""
        return next((label for code, label in self._colours[number].labels if code == value), "")


def colours_of_layers(view: View, given: Colours) -> list[Colours]:
    """Return each layer's colours: its own, with those given to `show` for whatever it leaves out.

    Raise `OptionError` if a layer's own colour settings are not valid.
    """
    found = []
    for name, one in zip(view.names, view.layers, strict=True):
        try:
            own = Colours.of(one.cmap, one.colors, one.vmin, one.vmax, one.labels, one.norm)
            found.append(own.filled_from(given))
        except OptionError as error:
            raise OptionError(f"the layer {quoted(name)}: {error}") if name else error from None
    return found


def _has_a_band_for_each_class(colours: Colours, field: Field) -> bool:
    """Return whether a layer's legend should be a swatch for each band of its `BoundaryNorm`.

    Otherwise it is a colour bar. The caller has checked that the layer has held only whole numbers.
    Each band must hold exactly one whole number. A float array keeps its colour bar if the first
    band starts at a whole number, since the array may yet hold fractions.
    """
    if not (colours.norm and colours.norm.codes):
        return False
    return field.values.dtype.kind != "f" or not colours.norm.boundaries[0].is_integer()


def upright(field: Field, colours: Colours) -> Field:
    """Return an array with its rows as they are drawn: reversed if `origin` is "lower".

    An array that has coordinates is returned unchanged, since those say which way is up.
    """
    if colours.is_origin_lower and not field.layout.has_coordinates:
        return replace(field, values=field.values[::-1])
    return field


def _stacked(rasters: list[Raster]) -> Raster:
    """Lay rasters of one area over each other, the first at the bottom."""
    if len(rasters) < 2 or not rasters[0].texels.size:
        return rasters[0] if rasters else _EMPTY
    size = rasters[0].texels.shape[1::-1]
    bottom, *others = (Image.frombuffer("RGBa", size, one.texels) for one in rasters)
    for image in others:
        # With premultiplied alpha as its mask, pasting is the "over" of compositing.
        bottom.paste(image, mask=image)
    return replace(rasters[0], texels=np.asarray(bottom))
