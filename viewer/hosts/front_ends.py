"""Tells whether IPython's front end is a notebook, which shows widgets, or a console.

The same kernel serves both, sometimes at once, and Jupyter's protocol does not name the front end.
So the choice goes by the request that the kernel is handling:

| Front end | The request is made by | It allows `input()` | Host |
|---|---|---|---|
| JupyterLab, Notebook, VS Code, Colab | JavaScript | | notebook |
| nbconvert, Voila, papermill | jupyter_client | no | notebook |
| A Jupyter server that runs the cells itself | jupyter_client, in that server | yes | notebook |
| qtconsole, Spyder, `jupyter console` | jupyter_client | yes | window |

The environment variable LIFESCOPE_HOST overrides the choice.
"""

import os
import re
from typing import Any

import psutil

from lifescope.engine.system.errors import OptionError, describe_value


def is_notebook(shell: Any) -> bool:
    """Return whether to show the viewer in a notebook's output. `shell` is IPython's, or None."""
    # Code that runs as the kernel starts has no request, and so no cell.
    if not hasattr(shell, "kernel") or not (request := shell.get_parent()):
        return False
    if not (host := os.getenv("LIFESCOPE_HOST")):
        return not _is_from_console(request)
    if host not in ("window", "notebook"):
        raise OptionError(
            f"LIFESCOPE_HOST is {describe_value(host)}", 'set it to "window" or "notebook"'
        )
    return host == "notebook"


def _is_from_console(request: dict[str, Any]) -> bool:
    # Only a notebook names a cell. JupyterLab and VS Code use the first key, and Colab the second.
    if any(key in request.get("metadata", {}) for key in ("cellId", "colab")):
        return False
    header = request["header"]
    # jupyter_client makes a message's identifier from its session, its process and a count.
    sender = re.fullmatch(rf"{re.escape(header.get('session', ''))}_(\d+)_\d+", header["msg_id"])
    if not sender or not request["content"].get("allow_stdin", True):
        return False
    return not _is_jupyter_server(int(sender[1]))


def _is_jupyter_server(pid: int) -> bool:
    """Return whether the process `pid` is a Jupyter server that started this kernel."""
    ancestors = (process.pid for process in psutil.Process().parents())
    return "JPY_SESSION_NAME" in os.environ and pid in ancestors
