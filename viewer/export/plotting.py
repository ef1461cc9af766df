"""Draws a world or a model on matplotlib's axes, for `lifescope.plot`. No GPU is used.

Each array that a model shows becomes one artist with its own colour map and norm: an image, a mesh
or a set of hexagons. The colours and limits come from the same `ColourScale` that the window uses.
A world is drawn as one array with a colour for each state, or as an image of mean colours if it is
too large to draw cell by cell.
"""

import copy
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colors as mpl_colours
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.patches import Patch
from numpy.typing import NDArray
from PIL import Image

from lifescope.engine.automaton import Automaton
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.raster import Raster
from lifescope.engine.models.field import Field
from lifescope.engine.models.model import Model
from lifescope.engine.subjects import Subject
from lifescope.engine.system.errors import OptionError, describe_count, describe_value
from lifescope.engine.world import World, automaton_of
from lifescope.viewer.export.captions import legend_of_states, shortened_legend
from lifescope.viewer.export.film import Film
from lifescope.viewer.export.plot_grids import CellGrid, CoordinateMesh
from lifescope.viewer.view import false_colour
from lifescope.viewer.view.compositor import Compositor
from lifescope.viewer.view.false_colour import ColourScale
from lifescope.viewer.view.lattice import Lattice
from lifescope.viewer.view.legends import ColourBar, Legend, Swatches
from lifescope.viewer.view.themes import theme_named

_MOST_TEXELS = 1024  # The longest side of the image of a world, or of an array on a device.
_FARTHEST = 1 << 40  # Floats can place cells up to this many picture widths from the origin.
_LARGEST = 1 << 1000  # A wider picture, in cells, could overflow matplotlib's floats.
_MARGIN = 2  # The number of empty cells that are shown round a pattern.
_PANELS_IN_A_ROW, _CLASSES_IN_A_ROW, _CLASSES_IN_A_COLUMN = 3, 4, 16

_Drawn = list[tuple[Any, Legend]]
"""A list of the matplotlib artists that have been drawn, each paired with its legend."""


def plot(subject: Subject, ax: Any, film: Film) -> Any:
    """Draw a world or a model on the matplotlib axes `ax`, or on new axes, and return the axes.

    `film` holds the user's options, such as the colours.
    """
    if isinstance(subject, World):
        film.colours.check_suits(automaton_of(subject).rule)
        return _plot_world(automaton_of(subject), ax, film)
    return _plot_model(subject, ax, film)


def _axes_for(ax: Any, count: int, aspect: float = 1) -> tuple[Any, list[Axes]]:
    """Return matplotlib axes for `count` panels, both as `plot` returns them and as a flat list.

    If `ax` is None, a new figure is made, with wide panels stacked and tall ones side by side.
    `aspect` is a panel's width over its height.
    """
    if ax is None:
        from matplotlib import pyplot

        in_a_row = max(1, round(_PANELS_IN_A_ROW / aspect), math.isqrt(int(count / aspect)))
        rows = math.ceil(count / in_a_row)
        columns = math.ceil(count / rows)
        width, height = pyplot.rcParams["figure.figsize"]
        if count > 1:
            width *= min(max(2 * aspect, 0.5), 1)
            height *= min(max(2 / aspect, 0.5), 1)
        size = width * (1 + 0.6 * (columns - 1)), height * (1 + 0.6 * (rows - 1))
        figure = pyplot.figure(figsize=size, layout="compressed")
        made = [figure.add_subplot(rows, columns, 1)]
        made += [
            figure.add_subplot(rows, columns, number + 1, sharex=made[0], sharey=made[0])
            for number in range(1, count)
        ]
        return np.array(made) if count > 1 else made[0], made
    given = list(np.ravel(np.array(ax, object))) if isinstance(ax, Sequence | np.ndarray) else [ax]
    if not all(isinstance(one, Axes) for one in given):
        raise OptionError(f"ax must be matplotlib's axes, not {describe_value(ax)}")
    if len(given) != count:
        raise OptionError(
            f"there {'is 1 panel' if count == 1 else f'are {count} panels'} to draw, but ax has "
            f"{len(given)} axes; give one for each panel, or leave out ax"
        )
    return ax, given


# Worlds and models.


def _plot_model(model: Model, ax: Any, film: Film) -> Any:
    fields, theme = model.fields(), theme_named(film.theme)
    compositor = Compositor(model, film.colours)
    scales = compositor.scales(fields, film.colours, theme)
    drawable = compositor.draw(fields, film.colours, theme, None, 0)
    first = fields[0]
    whole = Rect(0, 0, *first.georeference.shape[::-1])
    if not (area := Rect(*film.region).overlap(whole) if film.region else whole):
        raise OptionError(f"the region lies outside the array, whose shape is {whole[:1:-1]}")
    grid: CellGrid | CoordinateMesh
    aspect = area.width / area.height
    if first.georeference.bounds:
        left, bottom, right, top = first.georeference.bounds
        aspect *= (right - left) / whole.width / ((top - bottom) / whole.height)
        grid = CellGrid.of_map(first.georeference, area)
    elif first.orientation.is_from_coordinates:
        grid, aspect = CoordinateMesh(first.orientation.axes, area), 1
    else:
        grid = CellGrid.of_lattice(Lattice(), area, film.colours.is_origin_lower)

    result, all_axes = _axes_for(ax, len(drawable.panels), aspect)
    for axes, panel in zip(all_axes, drawable.panels, strict=True):
        drawn: _Drawn = []
        for number in panel.layers:
            artist = _draw_layer(axes, grid, fields[number], scales[number], area)
            if legend := drawable.layers[number].legend:
                drawn.append((artist, shortened_legend(legend, panel.title)))
        if panel.title:
            axes.set_title(panel.title, parse_math=False)
        if film.legend:
            _add_legends(axes, drawn[::-1])
    return result


def _draw_layer(
    axes: Axes, grid: CellGrid | CoordinateMesh, field: Field, scale: ColourScale, area: Rect
) -> Any:
    stride = -(-max(area.width, area.height) // _MOST_TEXELS) if field.is_on_device else 1
    field = field.cropped(*false_colour.slices_of(area, stride))
    if field.is_colour:
        whole = Rect(0, 0, *field.values.shape[1::-1])
        return grid.draw(
            axes, _unpremultiplied(false_colour.raster_of(field, scale, whole, 0).texels)
        )
    values, missing = field.part(slice(None), slice(None))
    if classes := sorted(scale.colours.classes):
        unlisted = scale.colour(values) == 0
        masked = np.ma.array(values, mask=unlisted if missing is None else unlisted | missing)
        rgba = np.array([colour for _, colour in classes]) / 255 * (1, 1, 1, scale.opacity)
        return grid.draw(axes, masked, **_by_class([code for code, _ in classes], rgba))
    own = scale.colours.norm
    if own and own.original:
        norm = copy.deepcopy(own.original)
        norm.vmin, norm.vmax = scale.limits
    else:
        norm = (mpl_colours.LogNorm if own else mpl_colours.Normalize)(*scale.limits)
    cmap = mpl_colours.ListedColormap(scale.colours.ramp() / 255)
    alpha = None if scale.opacity == 1 else scale.opacity
    masked = np.ma.array(values, mask=missing is not None and missing)
    return grid.draw(axes, masked, cmap=cmap, norm=norm, alpha=alpha)


def _by_class(codes: Sequence[float], colours: NDArray[np.floating]) -> dict[str, Any]:
    """Return a matplotlib `cmap` and `norm` that give each value in `codes` its own colour.

    `codes` must be sorted.
    """
    middles = np.array(codes, float)
    edges = [middles[0] - 0.5, *(middles[:-1] + middles[1:]) / 2, middles[-1] + 0.5]
    norm = mpl_colours.BoundaryNorm(edges, len(codes))
    return {"cmap": mpl_colours.ListedColormap(colours), "norm": norm}


def _unpremultiplied(texels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Convert RGBA pixels with premultiplied alpha to the straight alpha that matplotlib takes."""
    return np.asarray(
        Image.frombytes("RGBa", texels.shape[1::-1], texels.tobytes()).convert("RGBA")
    )


def _plot_world(world: Automaton, ax: Any, film: Film) -> Any:
    theme, board, georeference = theme_named(film.theme), world.topology.rect, world.georeference
    pattern = (world.extent or Rect(0, 0, 1, 1)).grown(_MARGIN, _MARGIN)
    area = Rect(*film.region) if film.region else board or pattern
    if (side := max(area.width, area.height)) > _LARGEST:
        raise OptionError("the pattern is too wide for matplotlib's numbers; give a region")
    shift = ((side - 1) // _MOST_TEXELS).bit_length()
    palette = film.colours.of_states(theme, world.rule)
    result, (axes,) = _axes_for(ax, 1)

    # Floats cannot tell cells apart far from the origin, so there the axes count from a corner.
    left, top = area[:2] if max(map(abs, area[:2])) > _FARTHEST * side else (0, 0)
    for name, start, set_label in ("x", left, axes.set_xlabel), ("y", top, axes.set_ylabel):
        if start:
            set_label(f"{name} {'−' if start > 0 else '+'} {describe_count(abs(start), 10**40)}")

    def draw(cells: Rect, texels: NDArray[Any], **style: Any) -> Any:
        if board and georeference and georeference.bounds and georeference.fits(world.topology):
            grid = CellGrid.of_map(georeference, cells.moved(-board.x, -board.y))
        else:
            grid = CellGrid.of_lattice(Lattice.of(world), cells.moved(-left, -top))
        return grid.draw(axes, texels, **style)

    cells, texels = _padded(world.raster(area, shift, palette), area, shift)
    states = _by_class(range(world.rule.states), palette[: world.rule.states] / 255)
    if shift:
        # The texels are premultiplied colours, which go over the colour of state 0.
        texels = texels if texels.ndim == 3 else np.zeros((*texels.shape, 4), np.uint8)
        draw(cells, (texels[..., :3] + palette[0] * (1 - texels[..., 3:] / 255)).astype(np.uint8))
    else:
        draw(cells, texels, **states)
    if mask := world.mask_raster(area, shift):
        cells, shares = _padded(mask, area, shift)
        rgba = np.full((*shares.shape, 4), (*theme.grid, 1.0))
        rgba[..., 3] = shares / 255 if shift else shares
        draw(cells, rgba)
    if film.legend and (legend := legend_of_states(world.rule, film.colours, theme)):
        evenly = mpl_colours.Normalize(-0.5, world.rule.states - 0.5)
        _add_legends(axes, [(ScalarMappable(evenly, states["cmap"]), legend)])
    return result


def _padded(raster: Raster, area: Rect, shift: int) -> tuple[Rect, NDArray[np.uint8]]:
    """Pad an image of a world's cells with zeros, so that it covers the rectangle `area`.

    Return the rectangle of cells that the padded image covers, and its texels.
    """
    x, y = (raster.x, raster.y) if raster.texels.size else area[:2]
    coarse = area.moved(-x, -y).coarsened(shift)
    texels = np.zeros((coarse.height, coarse.width, *raster.texels.shape[2:]), np.uint8)
    height, width = raster.texels.shape[:2]
    texels[-coarse.y :, -coarse.x :][:height, :width] = raster.texels
    return Rect(*(side << shift for side in coarse)).moved(x, y), texels


# Legends. `parse_math=False` stops matplotlib from reading text between `$` signs as a formula.


def _add_legends(axes: Any, drawn: _Drawn) -> None:
    bars = [(artist, legend) for artist, legend in drawn if isinstance(legend, ColourBar)]
    for artist, bar in bars:
        axes.figure.colorbar(artist, ax=axes).set_label(bar.title, parse_math=False)
    lists = [legend for _, legend in drawn if isinstance(legend, Swatches)]
    if not (swatches := [swatch for one in lists for swatch in one.swatches]):
        return
    # Only a layout engine makes room for a legend outside the axes.
    place: dict[str, Any] = {"ncols": math.ceil(len(swatches) / _CLASSES_IN_A_COLUMN)}
    if not axes.figure.figure.get_layout_engine():
        place |= {"loc": "upper right"}
    elif bars and len(swatches) <= 2 * _CLASSES_IN_A_ROW:
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 3}
        place |= {"ncols": _CLASSES_IN_A_ROW, "frameon": False}
    else:
        place |= {"loc": "upper left", "bbox_to_anchor": (1.02, 1), "borderaxespad": 0}
        place |= {"frameon": False, "alignment": "left"}
    handles = [
        Patch(facecolor="#" + bytes(one.colour).hex(), edgecolor="0.6" if one.colour[3] else "none")
        for one in swatches
    ]
    title = lists[0].title if len(lists) == 1 else None
    # The labels are set afterwards, as matplotlib leaves out one that starts with "_".
    legend = axes.legend(
        handles, [" "] * len(handles), title=title, handlelength=1, handleheight=1, **place
    )
    legend.get_title().set_parse_math(False)
    for text, swatch in zip(legend.get_texts(), swatches, strict=True):
        text.set(text=swatch.label, parse_math=False)
