"""The Save command for a model's tab, which writes the whole run or one layer.

    Save ─► "Save the run" ── Save a layer… ─► which layer, if there are several ─► "Save the layer"

A *run* is what a simulation needs in order to resume, such as its state and parameters. A *layer*
is one of the arrays shown. A tab that shows only an array or a stack of frames has no run, so its
Save starts at the choice of a layer.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from lifescope.engine.formats import geotiff, npy, run_file
from lifescope.engine.models import layer_file, saved_run
from lifescope.engine.models.python_model import PythonModel
from lifescope.engine.system import atomic
from lifescope.engine.system.errors import FileError, LifescopeError, printable
from lifescope.viewer.document.document import Document
from lifescope.viewer.document.error_messages import describe_error
from lifescope.viewer.document.model_content import ModelContent
from lifescope.viewer.document.report import Report
from lifescope.viewer.document.saving import SaveTarget, stem_with_generation
from lifescope.viewer.workspace.dialogs import Answer, FileDialog, Form, Notices
from lifescope.viewer.workspace.saving import OnSaved, as_stem, folder_for, stem_for


class ModelSaver:
    """The dialogs that save the model in one tab, either whole for resuming or as one array."""

    def __init__(self, document: Document, notices: Notices) -> None:
        self._document, self._notices = document, notices

    def save(self) -> None:
        """Pause the model, and ask what to save and under which name."""
        is_simulation = self._document.latest.frames is None
        self._document.pause_then(self.ask_for_run if is_simulation else self._ask_which_layer)

    def ask_for_run(self, then: OnSaved = None, error: str = "") -> None:
        """Ask where to save all that the paused model needs in order to resume (its *run*).

        `then` is called once the file is written.
        """

        def accept(target: SaveTarget) -> None:
            if target.path.suffix.lower() not in layer_file.SUFFIXES:
                self._submit(_write_run, target, partial(self.ask_for_run, then), then)
            elif len(self._document.latest.layers) == 1:
                self._save_layer(0, target)
            else:
                raise FileError("a run is saved as .npz", 'for one layer, press "Save a layer…"')

        path = _suggest_path(self._document.latest, "", run_file.SUFFIX)
        dialog = FileDialog(
            "Save the run",
            "Save",
            path.parent,
            accept,
            path.name,
            (run_file.SUFFIX,),
            text="The file holds the state, the parameters, your paint and the measures. "
            "To resume the run, pass the file to the simulation's restore method in Python.",
            answers=(Answer("Save a layer…", self._ask_which_layer),),
        )
        self._notices.ask(dialog, error)

    def _ask_which_layer(self) -> None:
        names = [printable(layer.name) for layer in self._document.latest.layers]
        if len(names) == 1:
            self._ask_for_layer(0)
            return
        options = tuple(
            f"{name} ({number + 1})" if names.count(name) > 1 else name
            for number, name in enumerate(names)
        )

        def accept(values: dict[str, str]) -> None:
            self._ask_for_layer(options.index(values["Layer"]))

        chosen = {"Layer": options[-1]}
        self._notices.ask(Form("Save a layer", "Next…", chosen, accept, choices={"Layer": options}))

    def _ask_for_layer(self, number: int, error: str = "") -> None:
        report = self._document.latest
        name, place = report.layers[number].name, report.map_georeference
        has_map = bool(place and not place.hexagons)
        suffixes = layer_file.SUFFIXES if has_map else npy.SUFFIXES
        if not place:
            suffixes = (*npy.SUFFIXES, *geotiff.SUFFIXES)
        path = _suggest_path(report, name if len(report.layers) > 1 else "", suffixes[0])
        dialog = FileDialog(
            "Save the layer",
            "Save",
            path.parent,
            partial(self._save_layer, number),
            path.name,
            suffixes,
            text="A GeoTIFF keeps the map, and .npy keeps only the numbers." if has_map else "",
        )
        self._notices.ask(dialog, error)

    def _save_layer(self, number: int, target: SaveTarget) -> None:
        def write(content: ModelContent, path: Path) -> None:
            layer_file.save(content.model, number, path)

        self._submit(write, target, partial(self._ask_for_layer, number))

    def _submit(
        self,
        write: Callable[[ModelContent, Path], None],
        target: SaveTarget,
        ask_again: Callable[[str], None],
        then: OnSaved = None,
    ) -> None:
        """Save a model to `target` by calling `write` on its tab's worker thread.

        If the file cannot be written, `ask_again` gets the error message.
        """
        path = target.path

        def job(content: ModelContent) -> None:
            target.check_unchanged()
            write(content, path)

        def saved(_: None) -> None:
            self._notices.say(f"Saved {path.name}")
            if then:
                then()

        def failed(error: Exception) -> None:
            if isinstance(error, LifescopeError | MemoryError):
                ask_again(describe_error(error))
            else:
                self._document.fail(error)  # The user's own function for a layer has failed.

        self._document.submit_save(job, saved, failed)


def _write_run(content: ModelContent, path: Path) -> None:
    assert isinstance(content.model, PythonModel), "only a simulation has a run"
    saved_run.save(content.model, path)


def _suggest_path(report: Report, layer: str, suffix: str) -> Path:
    """Return an unused file path for saving either a whole model or one of its layers.

    `layer` is the layer's name, or "" for the whole model. The file is named after the model, the
    layer, and the present generation or frame number.
    """
    stem = "-".join(filter(None, [stem_for(report), as_stem(layer)]))
    return atomic.free_name(
        folder_for(report) / (stem_with_generation(stem, report.position) + suffix)
    )
