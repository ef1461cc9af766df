"""The disk cache of compiled code can only save time."""

import os
import subprocess
import sys

from helpers.scripts import python

import lifescope as ls


def test_a_shared_corrupt_or_read_only_kernel_cache_costs_only_a_recompile(tmp_path):
    script = "import lifescope as ls; print(ls.soup(99, seed=1, engine='numba').step(9).population)"
    expected = f"{ls.soup(99, seed=1, engine='numpy').step(9).population}\n"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    together = [
        subprocess.Popen(
            [sys.executable, "-c", script], env=environment, stdout=subprocess.PIPE, text=True
        )
        for _ in range(2)
    ]
    assert [process.communicate()[0] for process in together] == [expected] * 2

    for suffix in ("nbc", "nbi"):
        (path,) = tmp_path.rglob(f"*.{suffix}")
        path.write_bytes(damaged := path.read_bytes()[:100])
        assert python(script, env=environment).stdout == expected and path.read_bytes() != damaged
    # Root may write anywhere, so the refusal is staged where numba meets it.
    read_only = """
import tempfile
def refuse(*_, **__): raise PermissionError(30, "Read-only file system")
tempfile.TemporaryFile = refuse
"""
    assert python(read_only + script, env=environment).stdout == expected
