"""The public `Layer`: one array to draw, with its colours."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any

from lifescope.engine.system.errors import OptionError, describe_value


@dataclass(frozen=True, eq=False, repr=False)
class Layer:
    """One array to draw, with its own colours, limits and opacity.

    A list of layers is a stack, with the first at the bottom. A dict of layers or stacks makes a
    titled panel for each item. Give either as a simulation's `view`, or to `show`, `render` or
    `plot` as a still picture.

    Parameters
    ----------
    values : array_like, str, int or callable, optional
        A fixed array, GridKit grid or DataArray; a key, index or attribute name in the state; or a
        function of the state. An array of the state, or a slice of one, follows the state. By
        default the layer shows the state itself.
    name : str, optional
        The name in legends. By default it is the layer's key.
    cmap : str or Colormap, optional
        A matplotlib colour map or its name, spread from `vmin` to `vmax`.
    colors : dict or sequence of colours, optional
        ``{code: colour}`` makes classes, and a code that is not listed is transparent. A sequence
        spreads evenly from `vmin` to `vmax`.
    labels : dict or sequence of str, optional
        ``{code: name}`` names the classes. A sequence names the codes from 0.
    vmin, vmax : float, optional
        The values that get the first and the last colour. One that is not given widens with the
        data.
    norm : "log" or matplotlib.colors.Normalize, optional
        How the values between the limits are spread over the colours. By default, evenly.
    opacity : float, default 1.0
        From 0, which is invisible, to 1, which hides the layers below.

    Examples
    --------
    >>> import numpy as np
    >>> import lifescope as ls
    >>> terrain = ls.Layer(np.arange(12.0).reshape(3, 4), name="height (m)", cmap="terrain")
    >>> fire = ls.Layer(np.eye(3, 4), colors={1: "red"}, labels={1: "burning"})
    >>> ls.render([terrain, fire], cell_size=1)[0, 0].tolist()
    [255, 0, 0]
    """

    # Pickles name the class by this module, which stays the same when the source moves.
    __module__ = "lifescope"

    values: Any = None
    _: KW_ONLY
    name: str | None = None
    cmap: Any = None
    colors: Any = None
    labels: Any = None
    vmin: float | None = None
    vmax: float | None = None
    norm: Any = None
    opacity: float = 1.0

    def __post_init__(self) -> None:
        if not isinstance(self.name, str | None):
            raise OptionError(f"a layer's name must be text, not {describe_value(self.name)}")
        if not (isinstance(self.opacity, Real) and 0 <= float(self.opacity) <= 1):
            raise OptionError(
                f"opacity must be a number from 0 to 1, not {describe_value(self.opacity)}"
            )

    def __repr__(self) -> str:
        name = self.name or self.values
        return f"<Layer {name!r}>" if isinstance(name, str | int) else "<Layer>"


def holds_layers(thing: object) -> bool:
    """Return whether `thing` is a `Layer`, a list of only layers, or a dict of either."""
    if isinstance(thing, Mapping):
        return bool(thing) and all(map(_is_stack, thing.values()))
    return _is_stack(thing)


def _is_stack(thing: object) -> bool:
    layers = thing if isinstance(thing, list | tuple) else [thing]
    return bool(layers) and all(isinstance(one, Layer) for one in layers)
