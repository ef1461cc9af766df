"""The `lifescope` command. Read `dispatch.py` first, and then any one subcommand.

    dispatch.py    picks the subcommand, and turns its errors into one line and an exit status
    view.py        `lifescope` with no subcommand, which opens the window
    run.py, render.py, identify.py, census.py, search.py, listing.py, doctor.py
                   one subcommand each
    options.py     the options that several subcommands share
    opening.py     makes the worlds that those options ask for
    progress.py    steps on a second thread while a progress bar is shown
    process.py     the standard streams, the signals and the settings for a quick start

This file imports almost nothing, since a Ctrl-C before `main` starts would give a traceback.
"""

import os
import sys
from typing import NoReturn


def execute(arguments: list[str]) -> int:
    """Run the command line in this process, and return the exit status."""
    from lifescope.cli import dispatch

    return dispatch.execute(arguments)


def main() -> NoReturn:
    """Run the command line in `sys.argv`, and end the process."""
    try:
        from lifescope.cli import process

        process.prepare()
        with process.importing():
            from lifescope.cli import dispatch
        status = dispatch.execute(sys.argv[1:])
        process.flush()
    except KeyboardInterrupt:
        status = 130
    # An ordinary exit would wait for any code that is still being compiled.
    os._exit(status)
