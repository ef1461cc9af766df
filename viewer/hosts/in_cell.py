"""Opens the viewer in the cell of a notebook."""

import sys
import traceback
from typing import Any

from lifescope.viewer.hosts.unblocked import keep_alive
from lifescope.viewer.workspace.settings import Settings
from lifescope.viewer.workspace.workspace import Start


def show(start: Start, shell: Any) -> None:
    """Returns at once, as the kernel's own loop drives it."""
    from lifescope.viewer.app import App
    from lifescope.viewer.hosts.notebook import Cell
    from lifescope.viewer.scene import open_device

    device, cell = open_device(), Cell()
    # What a timer prints may reach no cell, but an output that is already there can be replaced.
    display = sys.modules["IPython.display"].display

    def report(error: BaseException) -> None:
        text = "".join(traceback.format_exception(error))
        output.update({"text/plain": text}, raw=True)

    keep_alive(lambda start: App(cell, device, Settings.load(), start), start, shell, report)
    display(cell.canvas)
    output = display({"text/plain": ""}, raw=True, display_id=True)
