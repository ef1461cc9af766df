"""A real qtconsole, which runs in another process and is given its input through a pipe."""

import json
import subprocess
import sys
from contextlib import contextmanager

from helpers import desktop

FOLDERS = ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")

# Each line on stdin is code to enter at the prompt, or null to interrupt the kernel. Each line on
# stdout is the text that the console showed in answer to some code. Both are JSON.
_CONSOLE_SCRIPT = """
import json, sys
from qtconsole.qtconsoleapp import JupyterQtConsoleApp
from qtpy.QtCore import QSocketNotifier

app = JupyterQtConsoleApp.instance()
app.initialize(sys.argv[1:])
widget, request = app.widget, None

def on_input():
    global request
    if not (line := sys.stdin.readline()):
        notifier.setEnabled(False)
        app.kernel_manager.shutdown_kernel(now=True)
        app.app.exit()
    elif (code := json.loads(line)) is None:
        widget.interrupt_kernel()
    else:
        widget.clear()
        widget.execute(code)
        request = list(widget._request_info["execute"])[-1]

def on_output(message):
    is_idle = message["content"].get("execution_state") == "idle"
    if is_idle and message["parent_header"].get("msg_id") == request:
        widget._flush_pending_stream()
        print(json.dumps(widget._control.toPlainText()), flush=True)

def on_reply(message):
    # The console takes input once its first request, which is for a prompt, is answered.
    if message["msg_type"] == "execute_reply" and request is None:
        notifier.setEnabled(True)

notifier = QSocketNotifier(0, QSocketNotifier.Type.Read, activated=on_input)
notifier.setEnabled(False)
app.kernel_client.shell_channel.message_received.connect(on_reply)
app.kernel_client.iopub_channel.message_received.connect(on_output)
app.start()
"""


class QtConsole:
    def __init__(self, process):
        self.process = process

    def start(self, code):
        """Enter code at the prompt, without waiting for it to end."""
        print(json.dumps(code), file=self.process.stdin, flush=True)

    def interrupt(self):
        self.start(None)

    def answer(self):
        """Wait for the code to end, and return the console's text, with a newline before each line.

        Output that reaches the console after the kernel's reply can be put on the first line.
        """
        return "\n" + json.loads(self.process.stdout.readline())

    def run(self, code):
        self.start(code)
        return self.answer()


@contextmanager
def opened(environment, folder, *arguments):
    """Start qtconsole with command-line `arguments`, and yield a `QtConsole`.

    Qt draws off screen, which needs few system libraries. The kernel has the real display.
    """
    environment = environment | {name: str(folder / name) for name in FOLDERS}
    environment["QT_QPA_PLATFORM"] = "offscreen"
    command = [sys.executable, "-c", _CONSOLE_SCRIPT, *arguments]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with desktop.running(command, env=environment, cwd=folder, **pipes) as process:
        try:
            yield QtConsole(process)
        finally:
            process.stdin.close()
            process.wait(30)
