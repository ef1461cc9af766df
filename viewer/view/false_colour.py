"""Turns a field (the array that a layer shows) into a raster of colours.

Zoomed out, a texel is the mean of its cells' colours, and not the colour of their mean.
"""

import math
from collections.abc import Generator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.raster import Raster
from lifescope.engine.models.field import Field
from lifescope.engine.system.errors import OptionError
from lifescope.viewer.view.colour_parsing import Rgba, colour_map
from lifescope.viewer.view.colours import Colours, LayerChange
from lifescope.viewer.view.limits import QUICK_CELLS, Limits, bands
from lifescope.viewer.view.themes import Theme, as_bytes

_LEAST_SPAN = 1e-300
_EXACT = 1 << 53  # A float64 holds every integer up to this.
_LONGEST_TABLE = 1 << 16  # Class codes that span more than this are found by binary search.


@dataclass(frozen=True)
class ColourScale:
    """A mapping from numbers to colours."""

    colours: Colours
    limits: Limits
    """The numbers that map to the first and the last colour of the colour scale."""
    opacity: float = 1.0
    is_visible: bool = True

    @classmethod
    def of(
        cls, field: Field, seen: Limits | None, colours: Colours, theme: Theme, is_overlay: bool
    ) -> "ColourScale":
        """Return the colour scale for a layer's array.

        `seen`, the range of the array's values so far, supplies either end of the scale that the
        user did not give. `is_overlay` says whether the layer lies over another.
        """
        if field.is_colour:
            return cls(Colours(), seen or Limits(0, 1))
        classes = colours.classes or (colours.labels and _classes_of_labels(colours))
        if not classes and is_overlay and seen and seen.is_bool and not colours.is_given:
            classes = ((True, (*as_bytes(theme.foreground), 255)),)
        if classes:
            codes = [code for code, _ in classes]
            return cls(
                Colours(classes=classes, labels=colours.labels), Limits(min(codes), max(codes))
            )
        norm = colours.norm
        seen = seen or (Limits(1, 10) if norm and norm.is_log else Limits(0, 1))
        listed = colours.listed
        if seen.is_bool and not (listed or colours.mapped):
            listed = as_bytes(theme.background), as_bytes(theme.foreground)
        low, high = map(int, seen) if seen.is_bool else seen
        if seen.is_whole and listed and not norm and low >= 0 and high < len(listed):
            # The numbers are states, some of which may have yet to appear.
            low, high = 0, len(listed) - 1
        low = low if colours.vmin is None else colours.vmin
        high = high if colours.vmax is None else colours.vmax
        if norm and norm.is_log:
            if low >= high * (1 - 1e-12):
                low, high = (high / 10, high) if colours.vmin is None else (low, low * 10)
        elif Limits(low, high).half_span < _LEAST_SPAN:
            room = max(1, abs(low) / 1000, abs(high) / 1000)
            is_high_fixed = colours.vmax is not None or low + room == math.inf
            low, high = (high - room, high) if is_high_fixed else (low, low + room)
        limits = norm.limits_for(Limits(low, high)) if norm else Limits(low, high)
        if norm and not norm.accepts(limits):
            raise OptionError(
                f"the norm cannot spread colours from {limits.low:g} to {limits.high:g}",
                "give it a vmin and a vmax that suit it",
            )
        return cls(Colours(colours.mapped, listed, norm=norm), limits)

    def changed(self, change: LayerChange) -> "ColourScale":
        """Return a copy of this colour scale with the range, opacity and visibility in `change`.

        The old range is kept if the new one is too narrow, or if the scale's `norm` (such as "log")
        rejects it.
        """
        (low, high), norm = self.limits, self.colours.norm
        limits = Limits(
            low if change.vmin is None else change.vmin,
            high if change.vmax is None else change.vmax,
        )
        is_usable = norm.accepts(limits) if norm else limits.half_span >= _LEAST_SPAN
        return ColourScale(
            self.colours,
            limits if is_usable else self.limits,
            self.opacity if change.opacity is None else change.opacity,
            change.is_visible,
        )

    def colour(self, values: NDArray[Any]) -> NDArray[np.uint32]:
        """Return each number's colour as a uint32, whose bytes are premultiplied RGBA."""
        if values.dtype.itemsize == 1:
            return self._of_every_byte(values.dtype).take(values.view(np.uint8))
        return self._of_numbers(values)

    def _of_every_byte(self, dtype: np.dtype[Any]) -> NDArray[np.uint32]:
        return self._of_numbers(np.arange(256).astype(np.int8 if dtype.kind == "i" else np.uint8))

    def _of_numbers(self, values: NDArray[Any]) -> NDArray[np.uint32]:
        if self.colours.classes:
            return self._of_codes(values)
        (low, high), ramp = self.limits, _packed(self.colours, self.opacity)
        if norm := self.colours.norm:
            places = norm.entries(values, self.limits, len(ramp)).clip(0, len(ramp) - 1)
            with np.errstate(invalid="ignore"):
                colours: NDArray[np.uint32] = ramp.take(places.astype(np.int32), mode="clip")
            colours *= ~np.isnan(places)
            return colours
        # Single precision is quicker, where it can hold the limits and the factor.
        is_single = values.dtype == np.float32 and 1e-30 < high - low < 1e30
        if values.dtype.kind in "iu" and self.limits.is_whole and high - low < _EXACT < abs(low):
            # A float could not tell these integers apart, so they are first counted from `low`.
            values, low = values.clip(low, high) - low, 0
        with np.errstate(all="ignore"):
            positions = np.subtract(
                values, float(low), dtype=np.float32 if is_single else np.float64
            )
            positions *= len(ramp) / 2 / self.limits.half_span
            entries: NDArray[np.int32] = positions.clip(0, len(ramp) - 1, out=positions).astype(
                np.int32
            )
        return ramp.take(entries, mode="clip")  # NaN gives an arbitrary entry.

    def _of_codes(self, values: NDArray[Any]) -> NDArray[np.uint32]:
        """Return each cell's colour in an array of categories, or 0 if its value has none."""
        codes = np.array([code for code, _ in self.colours.classes])
        packed, low = _packed(self.colours, self.opacity), int(codes.min())
        colours: NDArray[np.uint32]
        if codes.dtype.kind in "bi" and int(codes.max()) - low < _LONGEST_TABLE:
            # The table begins and ends with a transparent entry, for all the codes beyond it.
            table = np.zeros(int(codes.max()) - low + 3, np.uint32)
            table[codes - (low - 1)] = packed
            with np.errstate(invalid="ignore"):
                whole = values.astype(np.int64, copy=False)
            colours = table.take(whole - (low - 1), mode="clip")
            if values.dtype.kind == "f" or values.dtype == np.uint64:
                colours *= whole == values
            return colours
        with np.errstate(over="ignore"):
            codes = codes.astype(values.dtype) if values.dtype.kind == "f" else codes
        order = codes.argsort()
        nearest = order.take(np.searchsorted(codes, values, sorter=order), mode="clip")
        return np.asarray(packed[nearest] * (codes[nearest] == values))


@lru_cache(maxsize=16)
def _classes_of_labels(colours: Colours) -> tuple[tuple[float, Rgba], ...]:
    """Choose colours for the cell values that the user named in `labels` without a `colors` dict.

    Return them as (cell value, colour) pairs.
    """
    if colours.norm:
        return classes_of_bands(colours)
    codes, listed = sorted(code for code, _ in colours.labels), colours.listed
    has_limits = (colours.vmin, colours.vmax) != (None, None)
    if listed and not has_limits and set(codes) <= set(range(len(listed))):
        codes = list(range(len(listed)))
    elif not (listed or colours.mapped) and len(codes) <= 20:
        listed = colour_map("tab10" if len(codes) <= 10 else "tab20")[: len(codes)]
    elif has_limits or len(listed) != len(codes):
        low = codes[0] if colours.vmin is None else colours.vmin
        high = codes[-1] if colours.vmax is None else colours.vmax
        limits = Limits(float(low), float(high) if high > low else low + 1.0)
        scale = ColourScale(Colours(colours.mapped, listed), limits)
        listed = scale.colour(np.array(codes, float))[:, None].view(np.uint8)[:, :3].tolist()
    pairs = zip(codes, listed, strict=True)
    return tuple((code, (red, green, blue, 255)) for code, (red, green, blue) in pairs)


def classes_of_bands(colours: Colours) -> tuple[tuple[float, Rgba], ...]:
    """Return a (whole number, colour) pair for each band of a matplotlib `BoundaryNorm`.

    Each band must hold exactly one whole number.
    """
    assert colours.norm
    codes, edges = colours.norm.codes, colours.norm.boundaries
    scale = ColourScale(colours, Limits(edges[0], edges[-1]))
    found = scale.colour(np.array(codes, float))[:, None].view(np.uint8).tolist()
    return tuple(zip(codes, map(tuple, found), strict=True))


@lru_cache(maxsize=32)
def _packed(colours: Colours, opacity: float) -> NDArray[np.uint32]:
    """Return a colour map, or a layer's colours by category, as premultiplied RGBA uint32s."""
    if colours.classes:
        rgba = np.array([colour for _, colour in colours.classes], float)
    else:
        rgba = np.insert(colours.ramp().astype(float), 3, 255, axis=1)
    rgba[:, 3] = np.round(rgba[:, 3] * opacity)
    rgba[:, :3] *= rgba[:, 3:] / 255
    return np.ascontiguousarray(rgba.round(), np.uint8).view(np.uint32).ravel()


def stride_for(area: Rect, shift: int) -> int:
    """Return the stride at which to sample an array's cells, so as to draw them quickly.

    The stride is at most `2**shift`, the number of cells along a texel's side.
    """
    stride = 1
    while stride < 1 << shift and area.width * area.height > QUICK_CELLS * stride**2:
        stride *= 2
    return stride


def area_for(board: Rect, view: Rect, shift: int) -> Rect | None:
    """Return the rectangle of a model's array that is within `view`, or None if none of it is.

    The rectangle is in the array's columns and rows, rounded outwards to whole texels.
    """
    if (seen := view.overlap(board)) is None:
        return None
    texels = seen.moved(-board.x, -board.y).coarsened(shift)
    cells = Rect(*(side << shift for side in texels))
    return cells.overlap(Rect(0, 0, board.width, board.height))


def slices_of(area: Rect, stride: int) -> tuple[slice, slice]:
    """Return the rows and the columns that pick every `stride`-th cell of `area` each way."""
    return slice(area.y, area.bottom, stride), slice(area.x, area.right, stride)


def raster_of(
    field: Field, scale: ColourScale, area: Rect | None, shift: int, stride: int = 1
) -> Raster:
    """Return the raster of an `area` of an array, reading every `stride`-th cell each way."""
    work = raster_in_bands(field, scale, area, shift, stride)
    try:
        while True:
            next(work)
    except StopIteration as end:
        raster: Raster = end.value
        return raster


def raster_in_bands(
    field: Field, scale: ColourScale, area: Rect | None, shift: int, stride: int = 1
) -> Generator[None, None, Raster]:
    """Colour an `area` of a model's array as `raster_of` does, but as a generator.

    It yields None after each band of rows so that the caller can pause, and returns the `Raster`.
    """
    if area is None:
        return Raster(np.zeros((0, 0, 4), np.uint8))
    height, width = area.coarsened(shift).height, area.coarsened(shift).width
    texels = np.empty((height, width, 4), np.uint8)
    sample = field.cropped(*slices_of(area, stride))
    for band in bands(area.height, max(1, area.width // stride**2), 1 << shift):
        rows = slice(band.start // stride, -(-band.stop // stride))
        means = _means(_colours_of(sample, scale, rows), (1 << shift) // stride)
        texels[band.start >> shift :][: len(means)] = means
        yield
    board = field.board
    return Raster(texels, board.x + area.x, board.y + area.y, shift)


def _colours_of(field: Field, scale: ColourScale, rows: slice) -> NDArray[np.uint8]:
    """Return the RGBA colours of some rows of an array. Cells with no data are transparent."""
    values, missing = field.part(rows, slice(None))
    if field.is_colour:
        colours = _premultiplied(values, scale.limits.high)
        if scale.opacity < 1:
            colours = np.round(np.arange(256) * scale.opacity).astype(np.uint8).take(colours)
    else:
        colours = np.ascontiguousarray(scale.colour(values))[..., None].view(np.uint8)
    if missing is not None:
        colours.view(np.uint32)[..., 0] *= ~missing
    return colours


def _premultiplied(values: NDArray[Any], white: float) -> NDArray[np.uint8]:
    """Convert RGB or RGBA values from 0 to `white` into RGBA bytes with premultiplied alpha."""
    if values.dtype != np.uint8:
        with np.errstate(all="ignore"):
            scaled = values.astype(np.float32) * (255 / white) + 0.5
            values = scaled.clip(0, 255).astype(np.uint8)
    return np.array(Image.fromarray(values).convert("RGBA").convert("RGBa"))


def _means(colours: NDArray[np.uint8], side: int) -> NDArray[np.uint8]:
    """Shrink an image by averaging blocks of `side` by `side` pixels, or fewer at its edges."""
    if side == 1:
        return colours
    image = Image.frombuffer("RGBX", colours.shape[1::-1], colours, "raw", "RGBX", 0, 1)
    return np.asarray(image.reduce(side))
