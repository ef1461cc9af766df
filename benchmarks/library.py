"""Times the library on 10,000 small pattern files, whose comments are varied from Golly's."""

import gc
import os
import random
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from benchmarks.table import Row, duration, timed
from lifescope.engine.formats import library as built_in
from lifescope.engine.rules.tables import rule_folders
from lifescope.viewer.document.services import Mailbox
from lifescope.viewer.workspace.library import Library
from lifescope.viewer.workspace.library.previews import describe_head

_FILES = 10_000
_FRAME = 1 / 60
_QUERIES = (
    "glider",
    "Kok's galaxy",
    "p46 gun",
    "the of a and is in to",
    "stable herschel conduit found by dave greene",
    "e",
)


def rows() -> Iterator[Row]:
    sys.setswitchinterval(1e-4)  # The window sets this too.
    with (
        tempfile.TemporaryDirectory() as scratch,
        mock.patch.dict(os.environ, XDG_CACHE_HOME=scratch),
    ):
        folder = Path(scratch, "patterns")
        _make_files(folder)
        for occasion in ("for the first time", "from the cache"):
            library = Library(Mailbox(lambda: None))
            gc.collect()  # Free the previous library before timing this one.
            seconds, delay = _index(library, folder)
            work = f"Indexing {_FILES:,} files {occasion}"
            beside = f"the window's thread waits {duration(delay)} at worst"
            yield Row(work, duration(seconds), beside, delay / _FRAME, " frames")

        presses = []
        for query in _QUERIES:
            for length in (*range(1, len(query) + 1), 0):
                library.query = query[:length]
                presses.append(timed(library.update))
        yield Row(
            f"A key press searches them, worst of {len(presses)}",
            duration(max(presses)),
            f"median {duration(statistics.median(presses))}",
            max(presses) / _FRAME,
            " frames",
            most=1,
        )


def _index(library: Library, folder: Path) -> tuple[float, float]:
    """Index a folder, and return the time taken and the longest delay to this thread."""
    started, delay = time.perf_counter(), 0.0
    library.scan([str(folder)])
    while library.is_indexing:
        delay = max(delay, timed(lambda: (time.sleep(0.002), library.update())) - 0.002)
    library.update()
    return time.perf_counter() - started, delay


def _make_files(folder: Path) -> None:
    draw, collection = random.Random(1), rule_folders.golly_installations()[0] / "Patterns"
    paths = sorted(collection.rglob("*.rle"))
    comments = [describe_head(path.read_bytes()).comments for path in paths]
    patterns = [built_in.contents(name).decode() for name in built_in.names()]
    for number in range(_FILES):
        like = draw.randrange(len(paths))
        # Each file gets new numbers and a few new words, so that the vocabulary grows as a real one
        # would.
        text = re.sub(r"\d+", lambda _: str(draw.randrange(5000)), comments[like])
        coined = ["".join(draw.choices("etaoinshrdlucmgp", k=7)) for _ in range(5)]
        lines = [f"#C {line}\n" for line in (*text.splitlines(), " ".join(coined))]
        path = folder / f"{paths[like].parent.name}/{paths[like].stem}-{coined[0]}{number}.rle"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(lines) + draw.choice(patterns), "utf-8")
