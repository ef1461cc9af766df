"""The example notebook in a real JupyterLab, on loopback, in Chromium."""

import io
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import desktop
import numpy as np
from desktop import eventually
from PIL import Image
from playwright.sync_api import sync_playwright

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_a_world_is_a_picture_the_viewer_advances_and_a_key_pauses_it(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "examples" / "notebook.ipynb", tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    environment = os.environ | {name: str(tmp_path / name) for name in folders}
    environment.pop("DISPLAY", None)
    command = [
        sys.executable,
        "-m",
        "jupyterlab",
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--port={port}",
    ]
    command += [
        "--IdentityProvider.token=test",
        "--expose-app-in-browser",
        "--LabApp.news_url=None",
    ]
    command += [
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    with (
        desktop.running(
            command, cwd=tmp_path, env=environment, stderr=subprocess.DEVNULL
        ) as server,
        sync_playwright() as playwright,
    ):
        try:
            eventually(lambda: listening(port))
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium") or "chromium", args=QUIET
            )
            page = browser.new_page(viewport={"width": 1400, "height": 2200})
            page.set_default_timeout(90_000)
            page.goto(f"http://127.0.0.1:{port}/lab/tree/notebook.ipynb?token=test")
            page.wait_for_function(
                "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status"
                " == 'idle'"
            )
            page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
            page.locator(".jp-RenderedImage img").wait_for()
            live = page.locator(".jp-Cell").nth(2).locator(".jp-OutputArea img").first

            def picture():
                return np.asarray(Image.open(io.BytesIO(live.screenshot())).convert("L"), int)

            def changes():
                before = picture()
                time.sleep(1.5)
                after = picture()
                return (
                    before.shape == after.shape
                    and after.std() > 5
                    and np.abs(after - before).max() > 128
                )

            eventually(changes)
            live.click()
            page.keyboard.press("Enter")
            eventually(lambda: not changes())
            assert not changes()
            page.keyboard.press("p")
            eventually(changes)
            page.screenshot(path=tmp_path / "page.png")
            assert "Traceback" not in page.inner_text(".jp-Notebook")

            # A simulation runs too, and an error in its step shows under it.
            live = page.locator(".jp-Cell").nth(3).locator(".jp-OutputArea img").first
            eventually(changes)
            page.evaluate(
                "void jupyterapp.shell.currentWidget.sessionContext.session.kernel"
                ".requestExecute({code: 'np = None'})"
            )
            eventually(lambda: "AttributeError" in page.locator(".jp-Cell").nth(3).inner_text())
        finally:
            server.terminate()
            server.wait(30)
