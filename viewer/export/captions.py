"""What is written round the cells in an exported picture: a heading, titles and legends."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from lifescope.engine.rules import Rule
from lifescope.engine.rules.generations import Generations
from lifescope.engine.system.errors import describe_count
from lifescope.viewer.view import ticks
from lifescope.viewer.view.appearance import appearance_of
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.drawable import Drawable
from lifescope.viewer.view.legends import ColourBar, Legend, Swatch, Swatches, Tick
from lifescope.viewer.view.limits import Limits
from lifescope.viewer.view.themes import Theme

_MOST_SWATCHES = 48
"""The most colour swatches in one legend of an exported picture.

If there are more, the legend's last line says how many were left out.
"""

_MOST_UNNAMED_STATES = 10  # A rule with more states than this, and no names, gets a colour bar.
# A tab has one of these names if its data have none. They would say nothing as a heading.
_PLACEHOLDER_NAMES = "array", "film", "layers"


class PanelCaption(NamedTuple):
    """The title and the legends of one panel (a view of cells) in an exported picture."""

    title: str = ""
    legends: tuple[Legend, ...] = ()
    """The colour legends beside one panel of an exported picture.

    They describe the visible arrays that are layered in the panel, from the top layer down.
    """
    has_border: bool = True
    """Whether a rectangle is drawn round the cells in one panel of an exported picture.

    A bounded grid of hexagons gets none, since it has no straight edge.
    """


@dataclass(frozen=True)
class Captions:
    """All the text and legends of one exported frame. It can be sent to another process."""

    panels: tuple[PanelCaption, ...]
    name: str = ""
    moment: str = ""
    """An exported picture's caption that gives the generation, the frame number or the date.

    It is "" for a picture of a single array that has no date.
    """
    is_bare: bool = False
    """Whether an exported picture has no text or legends.

    If so, `panels` still has an empty caption for each view of cells, because the picture's layout
    takes the number of views from the length of `panels`.
    """

    @classmethod
    def of(
        cls,
        drawable: Drawable,
        colours: Colours,
        theme: Theme,
        name: str,
        generation: int,
        length: int | None = None,
    ) -> "Captions":
        """Return the heading, titles and legends for one exported frame of a world or a model.

        `length` is the number of frames if the model plays stored frames, or else None.
        """
        has_border = not (drawable.lattice.hexagonal and drawable.topology.rect)
        if drawable.rule:
            legend = legend_of_states(drawable.rule, colours, theme)
            panels = [PanelCaption("", (legend,) if legend else (), has_border)]
        else:
            panels = [
                PanelCaption(
                    one.title, _legends_of(drawable, one.title or name, one.layers), has_border
                )
                for one in drawable.panels
            ]
        moment = f"generation {describe_count(generation)}"
        if length:
            moment = f"frame {generation % length:,}" if length > 1 else ""
        name = "" if length and name in _PLACEHOLDER_NAMES else name
        return cls(tuple(panels), name, drawable.date or moment)

    @classmethod
    def side_by_side(cls, tabs: Sequence["Captions"]) -> "Captions":
        """Merge the captions of several tabs, for a screenshot that shows the tabs side by side.

        Each tab's name, and its generation or date, go into the titles above that tab's cells.
        """
        if len(tabs) == 1:
            return tabs[0]
        panels = (
            panel._replace(title=", ".join(filter(None, (tab.name, panel.title, tab.moment))))
            for tab in tabs
            for panel in tab.panels
        )
        return cls(tuple(panels))

    def bare(self) -> "Captions":
        """Return a copy of an exported picture's captions with all text and legends removed."""
        return Captions((PanelCaption(),) * len(self.panels), is_bare=True)


def _legends_of(drawable: Drawable, title: str, numbers: tuple[int, ...]) -> tuple[Legend, ...]:
    layers = [drawable.layers[number] for number in reversed(numbers)]
    legends = (
        shortened_legend(one.legend, title) for one in layers if one.legend and one.is_visible
    )
    return tuple(one for one in legends if not isinstance(one, Swatches) or one.swatches)


def shortened_legend(legend: Legend, title_above: str = "") -> Legend:
    """Return a legend shortened for an exported picture, with at most `_MOST_SWATCHES` swatches.

    The legend loses its title if that repeats `title_above`, the title shown over its panel.
    """
    if legend.title == title_above:
        legend = replace(legend, title="")
    if isinstance(legend, Swatches) and len(legend.swatches) > _MOST_SWATCHES:
        kept = legend.swatches[: _MOST_SWATCHES - 1]
        rest = Swatch(math.nan, f"and {len(legend.swatches) - len(kept):,} more", (0, 0, 0, 0))
        return replace(legend, swatches=(*kept, rest))
    return legend


@lru_cache(maxsize=16)
def legend_of_states(rule: Rule, colours: Colours, theme: Theme) -> Legend | None:
    """Return the legend of a world's states, or None if they are only dead and alive."""
    names: Mapping[Any, str] = dict(colours.labels) or appearance_of(rule).names
    if rule.states == 2 and not colours.labels:
        return None
    palette = [(r, g, b, 255) for r, g, b in colours.of_states(theme, rule)[: rule.states].tolist()]
    if not names and rule.states > _MOST_UNNAMED_STATES:
        limits = Limits(0, rule.states - 1)
        marks = (
            Tick((state + 0.5) / rule.states, ticks.text_of(state))
            for state in ticks.linear(limits, True)
        )
        return ColourBar("state", limits, tuple(palette), tuple(marks), "", tuple(limits))
    if not names and isinstance(rule, Generations):
        dying = [f"dying {n}" for n in range(1, rule.states - 1)] if rule.states > 3 else ["dying"]
        names = dict(enumerate(["dead", "alive", *dying]))
    swatches = (
        Swatch(state, names.get(state, f"state {state}"), colour)
        for state, colour in enumerate(palette)
        if state in names or not colours.labels
    )
    legend = Swatches("", tuple(swatches))
    return shortened_legend(legend) if legend.swatches else None
