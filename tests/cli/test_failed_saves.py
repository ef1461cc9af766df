"""A save that fails half way leaves the old file whole."""

import tempfile
from pathlib import Path

import pytest
from helpers.scripts import python

SAVE_FAULTS = {
    "full disk": "resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))",
    "read-only folder": "os.chmod('.', 0o555); os.getuid() or os.setuid(65534)",
    "kill": "os.fsync = lambda _: os.kill(os.getpid(), 9)",
    "ctrl-c": "os.fsync = lambda _: os.kill(os.getpid(), 2) or time.sleep(9)",
}


@pytest.mark.parametrize("fault", SAVE_FAULTS)
def test_a_fault_in_mid_save_leaves_the_old_file_whole(fault):
    # Somewhere that another user can reach.
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "a.rle")).write_text("3o!")
        script = f"""
import os, resource, sys, time
from lifescope.cli import execute
execute(["run", "--soup", "0.5", "-g", "0"])
{SAVE_FAULTS[fault]}
sys.exit(execute(["run", "--soup", "0.5", "-g", "0", "-o", "a.rle"]))
"""
        done = python(script, cwd=folder)
        Path(folder).chmod(0o700)
        assert (
            done.returncode == {"kill": -9, "ctrl-c": 130}.get(fault, 1)
            and path.read_text() == "3o!"
        )
        assert (
            done.stderr.count("cannot write") == done.stderr.count("\n") == (done.returncode == 1)
        )
        assert fault == "kill" or list(Path(folder).iterdir()) == [path]
