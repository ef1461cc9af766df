"""The `lifescope` command.

    process.py         the standard streams and the signals
    dispatch.py        picks the subcommand, and turns what it raises into a line and a status
    view.py, run.py, render.py, identify.py, census.py, search.py, listing.py, doctor.py
                       a subcommand each
    world_options.py   the options that make a world; values.py and advice.py word the rest
    progress.py        steps on a second thread, while the main one shows a bar and hears Ctrl-C
    rescue.py          saves a run that cannot end as it was asked to

This file imports next to nothing, since a Ctrl-C before `main` starts would give a traceback.
"""

import os
import sys
from typing import NoReturn


def execute(arguments: list[str]) -> int:
    """Gives the exit status."""
    from lifescope.cli import dispatch

    return dispatch.execute(arguments)


def main() -> NoReturn:
    try:
        from lifescope.cli import process

        process.prepare()
        with process.ctrl_c_exits_at_once():
            from lifescope.cli import dispatch
        status = dispatch.execute(sys.argv[1:])
        process.flush()
    except KeyboardInterrupt:
        status = 130
    # An ordinary exit would wait for numba, which may be compiling and cannot be interrupted.
    os._exit(status)
