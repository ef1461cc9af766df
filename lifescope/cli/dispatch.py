"""Picks the subcommand, and turns whatever it raises into one line and an exit status."""

import errno
import importlib
from pathlib import Path

import click

from lifescope.cli import process
from lifescope.cli.options import COMMAND_LINE_ADVICE
from lifescope.engine.system.errors import OUT_OF_MEMORY, LifescopeError, is_closed_pipe, printable

_COMMANDS = {
    "run": "run",
    "render": "render",
    "identify": "identify",
    "census": "census",
    "search": "search",
    "list": "listing",
    "doctor": "doctor",
}
"""The module of each subcommand. Only the one that is used gets imported."""
_CLOSED_PIPE = 141  # The exit status of a process that SIGPIPE ended.


def execute(arguments: list[str]) -> int:
    """Run the subcommand that the arguments name, and return the exit status."""
    module, name = "view", "lifescope"
    if arguments[:1] == ["help"] and not Path("help").is_file():
        arguments = [*arguments[1:], "--help"]
    if arguments and arguments[0] in _COMMANDS:
        module = _COMMANDS[arguments[0]]
        name += f" {arguments[0]}"
        arguments = arguments[1:]
    command = _import_command(module)
    try:
        help_names = ["-h", "--help"]
        with command.make_context(name, list(arguments), help_option_names=help_names) as context:
            command.invoke(context)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.UsageError as error:
        meant = _command_meant(arguments) if module == "view" else None
        way_out = f"did you mean `lifescope {meant} ...`?" if meant else f"see `{name} --help`"
        return _print_error(f"{error.format_message().rstrip('.')}; {way_out}", 2)
    except SystemExit as ending:
        return int(ending.code or 0)
    except BaseException as error:
        if is_closed_pipe(error):
            return _CLOSED_PIPE
        if _caused_by_ctrl_c(error):
            return process.INTERRUPTED
        if line := _message_for(error):
            return _print_error(line, 1)
        raise
    return 0


def _import_command(module: str) -> click.Command:
    """Import `lifescope.cli.<module>`, and return its click command of the same name."""
    with process.importing():
        command: click.Command = getattr(importlib.import_module(f"lifescope.cli.{module}"), module)
    return command


def _command_meant(arguments: list[str]) -> str | None:
    """Return the subcommand that a command-line argument may be a misspelling of, or None."""
    import difflib

    for word in arguments:
        if close := difflib.get_close_matches(word, _COMMANDS, 1, cutoff=0.65):
            return close[0]
    return None


def _caused_by_ctrl_c(error: BaseException | None) -> bool:
    """Return whether an error follows from Ctrl-C, which a library may have turned into another."""
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__ or error.__context__
    return error is not None


def _message_for(error: BaseException) -> str | None:
    """Return the line to print for an expected error, or None if the error is a bug."""
    if isinstance(error, LifescopeError):
        return error.message_with(COMMAND_LINE_ADVICE)
    if isinstance(error, MemoryError):
        return OUT_OF_MEMORY
    if isinstance(error, OSError):
        # Errors in the files that we write are `FileError`s, so this can only be standard output.
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) and not error.filename
        place = "cannot write to standard output: " if is_full else ""
        return f"{place}{error.strerror or error}"
    return None


def _print_error(message: str, status: int) -> int:
    process.tell(printable(message))
    return status
