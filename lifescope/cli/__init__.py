"""The `lifescope` command. Each subcommand has a file."""

import contextlib
import difflib
import io
import os
import sys
from typing import NoReturn

import click

from lifescope.cli.advice import AS_OPTIONS
from lifescope.cli.doctor import doctor
from lifescope.cli.identify import identify
from lifescope.cli.listing import listing
from lifescope.cli.render import render
from lifescope.cli.run import run
from lifescope.cli.view import view
from lifescope.engine.errors import OUT_OF_MEMORY, LifescopeError, printable

_COMMANDS = {"run": run, "render": render, "identify": identify, "list": listing, "doctor": doctor}


def execute(arguments: list[str]) -> int:
    """Gives the exit status."""
    command, name = view, "lifescope"
    if arguments and arguments[0] in _COMMANDS:
        command, name, arguments = _COMMANDS[arguments[0]], f"{name} {arguments[0]}", arguments[1:]
    try:
        with command.make_context(
            name, list(arguments), help_option_names=["-h", "--help"]
        ) as context:
            command.invoke(context)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.UsageError as error:
        meant = [
            close
            for word in arguments
            for close in difflib.get_close_matches(word, _COMMANDS, 1, 0.65)
        ]
        if command is view and meant:
            return _complain(
                f"{error.format_message().rstrip('.')}; did you mean `lifescope {meant[0]} ...`?", 2
            )
        return _complain(f"{error.format_message().rstrip('.')}; see `{name} --help`", 2)
    except LifescopeError as error:
        return _complain(error.worded(AS_OPTIONS), 1)
    except MemoryError:
        return _complain(OUT_OF_MEMORY, 1)
    except BrokenPipeError:
        return 141
    except OSError as error:
        return _complain(str(error.strerror or error), 1)
    except SystemExit as ending:
        return int(ending.code or 0)
    except KeyboardInterrupt:
        return 130
    return 0


def main() -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    status = execute(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError):
            stream.flush()
    # An ordinary exit would wait for numba, which may be compiling and cannot be interrupted.
    os._exit(status)


def _complain(message: str, status: int) -> int:
    click.echo(f"lifescope: {printable(message)}", err=True)
    return status
