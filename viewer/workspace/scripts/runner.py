"""Runs the script that the user chose, and deals with what it returns.

    the window's thread      the tab's worker      a child process
    ask for the parameters
    pause                 ─► copy the cells     ─► run(selection, ...)
    wait for any dialog   ◄────────────────────────┘
                          ─► put the result in

The window stays in use meanwhile, so the world may have changed by the time that there is a result.
A result that cannot take the old cells' place is offered as a new tab or a paste, and so neither
the user's edits nor the script's work are lost.
"""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lifescope.engine.grid.topology import PLANE
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.system.child_process import ChildLost, ChildProcess
from lifescope.engine.system.errors import OptionError, describe_count
from lifescope.engine.system.memory import Budget
from lifescope.engine.world import World
from lifescope.viewer.document import needs
from lifescope.viewer.document.document import Document
from lifescope.viewer.document.edit_log import EditLog
from lifescope.viewer.document.error_messages import describe_error
from lifescope.viewer.document.services import Services
from lifescope.viewer.document.tasks import Task
from lifescope.viewer.document.world_content import WorldContent
from lifescope.viewer.workspace.dialogs import Answer, Form, Notices, Question
from lifescope.viewer.workspace.loader import Loader, LoadRequest
from lifescope.viewer.workspace.scripts.exchange import ScriptEdit, ScriptInput, put_result
from lifescope.viewer.workspace.scripts.parameters import PatternArgument, ScriptParameter
from lifescope.viewer.workspace.scripts.reading import ScriptFile, read_script
from lifescope.viewer.workspace.tabs import Tabs

_RUN_SCRIPT = "lifescope.viewer.workspace.scripts.child:run_script"
_LONGEST_REMARK = 100  # A returned text with more characters is shown in a dialog.
_MOST_LINES, _MOST_CHARACTERS = 16, 1000  # That dialog shows no more of the text than this.


@dataclass(eq=False)
class _Run:
    """One run of a script, from the user's choice until its result is dealt with."""

    script: ScriptFile
    document: Document
    task: Task
    child: ChildProcess | None = None
    finish: Callable[[], object] | None = None
    """The function that applies or shows the script's result, or None until the script returns."""


class ScriptRunner:
    """Runs one script at a time, on the selected cells of the active tab."""

    def __init__(self, tabs: Tabs, loader: Loader, notices: Notices, services: Services) -> None:
        self._tabs, self._loader, self._notices, self._services = tabs, loader, notices, services
        self._run: _Run | None = None
        self._typed: dict[Path, tuple[tuple[ScriptParameter, ...], dict[str, str]]] = {}
        """Each script's parameters and the text that the user last entered for them, by path."""

    @property
    def is_busy(self) -> bool:
        return self._run is not None

    @property
    def progress(self) -> str:
        """The message to show while a script runs, or else ""."""
        return f'Running "{self._run.script.name}"… Esc stops it' if self._run else ""

    def choose(self, script: ScriptFile) -> None:
        """Ask for a script's parameters, if it has any, and run it on the active tab's world."""
        script, document = read_script(script.path), self._tabs.active
        self._notices.user_acted()  # This dismisses the error of an earlier run.
        if self._run:
            self._notices.say(f'"{self._run.script.name}" is still running; Esc stops it')
        elif not document.editor:
            self._notices.say(needs.WORLD.refusal(script.name, document), 4)
        elif document.editor.paste:  # Nothing is selected, so the script would get the whole world.
            self._notices.say(f'Place the paste before you run "{script.name}", or press Esc', 4)
        elif script.error:
            self._notices.fail(script.error)
        elif script.parameters:
            self._notices.ask(self._form_for(script, document))
        else:
            self._start(script, document, {}, "")

    def stop(self) -> None:
        """Stop the running script, if there is one."""
        run, self._run = self._run, None
        if run:
            run.task.cancel()
            if run.child:
                run.child.kill()
            self._notices.say(f'"{run.script.name}" was stopped, and changed nothing')

    def finish(self, input_is_waiting: bool) -> None:
        """Apply or show a finished script's result, unless the user is busy.

        The user is busy while a dialog is open, a drag is under way, or keys or clicks are queued.
        """
        if self._run and self._run.finish and not (self._notices.dialog or input_is_waiting):
            finish, self._run = self._run.finish, None
            finish()

    # Starting a script.

    def _form_for(self, script: ScriptFile, document: Document) -> Form:
        parameters = script.parameters
        earlier_parameters, values = self._typed.get(script.path, ((), {}))
        if earlier_parameters != parameters:
            values = {one.label: one.first_text for one in parameters}
            self._typed[script.path] = parameters, values

        def accept(values: dict[str, str]) -> None:
            arguments: dict[str, object] = {}
            for parameter in parameters:
                arguments |= parameter.keyword(values[parameter.label])
            start = partial(self._start, script, document, arguments)
            if PatternArgument("") in arguments.values():
                self._services.read_clipboard(start)
            else:
                start("")

        hints = {one.label: one.hint for one in parameters}
        choices = {one.label: tuple(one.choices) for one in parameters if one.choices}
        return Form(script.name, "Run", values, accept, hints, choices, text=script.hint)

    def _start(
        self, script: ScriptFile, document: Document, arguments: dict[str, object], clipboard: str
    ) -> None:
        """Pause the world, copy its selected cells, and run `script` on them in a child process."""
        self.stop()  # A second script can have started while a browser fetched the clipboard.
        run = self._run = _Run(script, document, Task("script", self._services.mailbox))
        selection = document.tools.selection

        def copy(content: WorldContent) -> ScriptInput:
            return ScriptInput.of(content.automaton, selection)

        def call(child: ChildProcess, given: ScriptInput) -> PatternData | str:
            with closing(child):
                result: PatternData | str = child.call(
                    _RUN_SCRIPT, script.path, given.pattern, given.area, arguments, clipboard
                )
                return result

        def copied(given: ScriptInput) -> None:
            if run is not self._run:
                return
            try:
                run.child = ChildProcess()
            except OSError as error:
                failed(OptionError(f"cannot start a process for {script.path.name}: {error}"))
            else:
                run.task.start(partial(call, run.child, given), partial(returned, given), failed)

        def returned(given: ScriptInput, result: PatternData | str) -> None:
            if isinstance(result, str):
                run.finish = partial(self._show_text, script, result)
            else:
                run.finish = partial(self._put, run, given, result)

        def failed(error: Exception) -> None:
            if isinstance(error, ChildLost):
                error = OptionError(f"{script.path.name}: its process ended before run returned")
            if run is self._run:
                self._run = None
                self._notices.fail(describe_error(error))

        self._notices.say("")
        document.player.pause()
        document.worker.submit_holding_input(copy, copied, failed)

    # Dealing with the result.

    def _show_text(self, script: ScriptFile, text: str) -> None:
        """Show a short text as a brief message, and a long one in a dialog that can copy it."""
        lines = text.strip("\n")[:_MOST_CHARACTERS].splitlines()
        if len(text) <= _LONGEST_REMARK and len(lines) <= 1:
            self._notices.say(text.strip() or f'"{script.name}" changed nothing', 10)
            return
        if len(lines) > _MOST_LINES or len(text) > _MOST_CHARACTERS:
            lines[_MOST_LINES:] = ["… Copy the text to read the rest."]
        copy = partial(setattr, self._services.clipboard, "text", text)
        answers = Answer("Close", lambda: None), Answer("Copy", copy, "C")
        self._notices.ask(Question(script.name, text="\n".join(lines), answers=answers))

    def _put(self, run: _Run, given: ScriptInput, result: PatternData) -> None:
        """Replace the cells that a script was given by the pattern that it returned.

        If that fails, offer to open the pattern in a new tab or to paste it.
        """
        document, name = run.document, run.script.name

        def done(edit: ScriptEdit) -> None:
            if not edit.has_changed:
                self._notices.say(f'"{name}" changed nothing', 4)
                return
            if document.editor and document.editor.selection is given.selection:
                document.editor.select_placed(edit.selection)
            where = "" if document is self._tabs.active else f" in {document.latest.name}"
            covered = f", and covered {describe_count(edit.covered)} of the other cells"
            self._notices.say(
                f'Ran "{name}"{where}{covered if edit.covered else ""}; Undo reverses this', 4
            )

        def refused(error: Exception) -> None:
            self._offer(run.script, result, describe_error(error))

        if document in self._tabs.open:
            job = partial(put_result, given=given, result=result)
            document.worker.submit_holding_input(job, done, refused)
        else:
            self._offer(run.script, result, "the world's tab was closed while the script ran")

    def _offer(self, script: ScriptFile, result: PatternData, cause: str) -> None:
        """Tell the user that a script's `result` could not be applied to the world that it ran on.

        `cause` says why, as when that world's tab has been closed. Unless the resulting pattern is
        empty, offer to open it in a new tab, or to let the user paste it into the active world.
        """
        title = f'"{script.name}" has not changed the world'
        if not result.cells.bounds:
            self._notices.fail(f"{title}, because {cause}")
            return
        on_plane = PatternData(result.cells, result.rule, result.rule.grid_for(PLANE))

        def make(budget: Budget) -> WorldContent:
            world = World(on_plane, script.path.stem, "auto", budget)
            return WorldContent(world, self._services, unsaved=EditLog(on_plane))

        request = LoadRequest("the script's result", make, takes_input=True)
        answers = [Answer("Open in a new tab", partial(self._loader.load, request), "O")]
        if editor := self._tabs.active.editor:
            paste = partial(editor.start_paste, lambda _budget, _rule: on_plane)
            answers.append(Answer("Paste by hand", paste, "P"))
        text = f"{cause[0].upper()}{cause[1:]}. Cancel discards the script's result."
        self._notices.ask(Question(title, text=text, answers=tuple(answers)))
