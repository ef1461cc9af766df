"""The command that saves a model's *measures* (numbers computed from each generation) as CSV."""

import csv
import io
import math
from collections.abc import Mapping
from functools import partial
from typing import Any, BinaryIO

from numpy.typing import NDArray

from lifescope.engine.system import atomic
from lifescope.engine.system.errors import FileError, printable
from lifescope.viewer.document.error_messages import describe_error
from lifescope.viewer.document.model_content import ModelContent
from lifescope.viewer.document.saving import SaveTarget
from lifescope.viewer.workspace.dialogs import FileDialog
from lifescope.viewer.workspace.saving import folder_for, stem_for
from lifescope.viewer.workspace.workspace import Workspace

_FORMULA_STARTS = tuple("=+-@")
_ROWS_AT_ONCE = 1 << 14


def save(workspace: Workspace) -> None:
    """Pause the active model, ask for a file name, and save its measured values there as CSV."""
    document, notices = workspace.active, workspace.notices

    def accept(target: SaveTarget) -> None:
        name = target.path.name
        if target.path.suffix.lower() != ".csv":
            raise FileError(f"{name}: measures are saved as CSV; end the name in .csv")
        atomic.check_destination(target.path)
        document.submit_save(
            partial(_save_to, target),
            lambda _: notices.say(f"Saved {name}"),
            lambda error: notices.fail(describe_error(error)),
        )

    def ask() -> None:
        report = document.latest
        path = atomic.free_name(folder_for(report) / f"{stem_for(report)}-measures.csv")
        title = "Save the measures"
        notices.ask(FileDialog(title, "Save", path.parent, accept, path.name, (".csv",)))

    document.pause_then(ask)


def _save_to(target: SaveTarget, content: ModelContent) -> None:
    columns = content.model.measured()
    target.check_unchanged()
    with atomic.replacing(target.path) as file:
        write(columns, file)


def write(columns: Mapping[str, NDArray[Any]], file: BinaryIO) -> None:
    """Write a table as CSV, with enough digits to give back every number. A NaN is left blank."""
    names = [_as_text(name) for name in columns]
    # Excel reads UTF-8 only after a byte order mark, which would get in the way of other readers.
    encoding = "utf-8" if all(map(str.isascii, names)) else "utf-8-sig"
    text = io.TextIOWrapper(file, encoding, newline="")
    # Names are quoted, since spreadsheets in many countries also split a line at a semicolon.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerow(names)
    for start in range(0, len(columns["generation"]), _ROWS_AT_ONCE):
        parts = (column[start : start + _ROWS_AT_ONCE].tolist() for column in columns.values())
        csv.writer(text).writerows(
            ["" if math.isnan(number) else number for number in row]
            for row in zip(*parts, strict=True)
        )
    text.detach()


def _as_text(name: str) -> str:
    """Return a column's name, after an apostrophe if a spreadsheet would run it as a formula."""
    name = printable(name)
    return "'" + name if name.lstrip().startswith(_FORMULA_STARTS) else name
