"""The state of the Welcome panel: the examples to open, their thumbnails, and the recent files.

To offer another example, add it to `EXAMPLES`.
"""

import os
import weakref
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Unpack

from lifescope.engine import create
from lifescope.engine.system.memory import Budget
from lifescope.engine.world import World, automaton_of
from lifescope.viewer.document.document import Document
from lifescope.viewer.document.services import Mailbox
from lifescope.viewer.document.tasks import Task
from lifescope.viewer.document.world_content import WorldContent
from lifescope.viewer.workspace.library.previews import encode_thumbnail
from lifescope.viewer.workspace.loader import Loader, LoadRequest
from lifescope.viewer.workspace.opening import Opener
from lifescope.viewer.workspace.settings import Settings

_RECENT_FILES_SHOWN = 3
_THUMBNAIL_SIDE = 39  # The side of a soup's board in its thumbnail, where each cell must show.


@dataclass(frozen=True)
class Example:
    """A built-in pattern or a random soup that is worth watching."""

    name: str
    description: str
    speed: float
    """The speed at which this example world starts to run, in generations a second."""
    thumbnail_generation: int
    pattern: str = ""
    """The name of the built-in pattern that the Welcome panel offers as this example.

    It is "" if the example is a random soup, made from `rule`, `size`, `density` and so on.
    """
    rule: str = "Life"
    size: tuple[int, int] = 220, 140
    density: float = 0.3
    symmetry: str = "C1"
    seed: int = 1

    def make(self, size: tuple[int, int], **options: Unpack[create.WorldOptions]) -> World:
        """Make one of the Welcome panel's example worlds. `size` is a soup's width and height."""
        if self.pattern:
            return create.built_in(self.pattern, **options)
        options["rule"] = self.rule
        world = create.soup(*size, self.density, self.seed, symmetry=self.symmetry, **options)
        automaton_of(world).name = self.name
        return world

    def thumbnail(self) -> str:
        """Return a small picture of this example world, as text from `encode_thumbnail`."""
        # The numpy engine has nothing to compile.
        world = self.make((_THUMBNAIL_SIDE, _THUMBNAIL_SIDE), engine="numpy")
        return encode_thumbnail(automaton_of(world.step(self.thumbnail_generation)).snapshot())


EXAMPLES = (
    Example(
        "Glider gun",
        "Gosper's gun fires a glider every 30 generations",
        30,
        90,
        "gosper-glider-gun",
    ),
    Example("Acorn", "Seven cells that take 5,206 generations to settle", 120, 180, "acorn"),
    Example("Big soup", "Half a million random cells, in Conway's Life", 60, 20, size=(900, 560)),
    Example(
        "Brian's Brain",
        "A rule in which nearly everything moves",
        30,
        12,
        rule="Brian's Brain",
        density=0.2,
    ),
    Example(
        "Fireworks",
        "A soup in a rule whose cells fade slowly",
        20,
        30,
        rule="Fireworks",
        density=0.1,
    ),
    Example(
        "Kaleidoscope",
        "A symmetric soup in the rule Xtasy",
        15,
        60,
        rule="Xtasy",
        size=(181, 181),
        symmetry="D8",
    ),
)


class Welcome:
    """What the Welcome panel shows. Nothing is read or stepped until the panel first opens."""

    def __init__(
        self, loader: Loader, opener: Opener, settings: Settings, mailbox: Mailbox
    ) -> None:
        self.thumbnails: dict[Example, str] = {}
        """The thumbnail of each example world; empty until a background task has made them."""
        self.recent: list[Path] = []
        """The few most recently opened or saved files that still exist."""
        self._loader, self._opener = loader, opener
        self._settings, self._mailbox = settings, mailbox
        self._document: weakref.ref[Document] | None = None
        """The tab that the Welcome panel is shown with, held weakly so that closing can free it."""

    def is_beside(self, document: Document) -> bool:
        """Return whether the Welcome panel is attached to the tab `document`.

        The panel is attached to the tab that it was last opened in, and is hidden in other tabs.
        """
        return self._document is not None and self._document() is document

    def open_beside(self, document: Document) -> None:
        """Attach the Welcome panel to the tab `document`, and bring the panel up to date."""
        if self._document is None:
            Task("welcome", self._mailbox).start(_thumbnails, self.thumbnails.update)
        self._document = weakref.ref(document)
        # Looking for a file on a network drive can be slow.
        find = partial(_existing, list(self._settings.recent))
        Task("welcome", self._mailbox).start(find, partial(setattr, self, "recent"))

    def open_example(self, example: Example, replaces: Document) -> None:
        """Open and run an example world in the tab `replaces`, or in a new tab if that has edits.

        The Welcome panel stays open beside it, so that the user can try the other examples.
        """

        def make(budget: Budget) -> WorldContent:
            return self._opener.make_content(example.make(example.size, memory=budget.limit))

        def prepare(document: Document) -> None:
            document.player.set_speed(example.speed)
            document.player.running = True
            self._document = weakref.ref(document)

        self._loader.load(LoadRequest(example.name, make, replaces, prepare))


def _thumbnails() -> dict[Example, str]:
    return {example: example.thumbnail() for example in EXAMPLES}


def _existing(recent: list[str]) -> list[Path]:
    """Return the first few recent files that still exist, from the saved settings and `recent`.

    A path may lead into a file, as `all.zip/gun.rle` does, or as the path of a NetCDF variable
    does. Such a path is kept if the enclosing file exists.
    """
    paths = map(Path, dict.fromkeys([*Settings.load().recent, *recent]))
    found = (path for path in paths if any(map(os.path.isfile, (path, *path.parents))))
    return list(islice(found, _RECENT_FILES_SHOWN))
