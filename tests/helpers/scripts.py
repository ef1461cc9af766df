"""Runs Python text in a new process."""

import subprocess
import sys


def python(script, **options):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, **options)
