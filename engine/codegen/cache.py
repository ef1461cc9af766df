"""Keeps the object code of `@compiled` functions on disk, so that it loads without numba.

    load ──► is there a whole entry for this function? ──yes──► install its object code
                          │ no                                      ▲
                          └──► compile it in a child process ──► write the entry

An entry is one file. Its name holds a hash of all that the code depends on: the processor, the
versions of the compilers, and the function's source. So an entry is never out of date; a change
leads to another name. The file starts with a checksum of its name and its code, and is ignored if
that does not match. It is written under a temporary name and then renamed, so any number of
processes may fill the cache at once. If it cannot be written, the code is used all the same.
"""

import hashlib
import importlib.util
import os
import sys
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

import llvmlite
import platformdirs

from lifescope.engine.codegen import machine
from lifescope.engine.codegen.fingerprint import fingerprint
from lifescope.engine.codegen.functions import EntryPoint

_CHECKSUM_BYTES = 32
_COMPILE_IN_CHILD = "lifescope.engine.codegen.compiler:compile_in_child"
# The user's settings for numba are meant for the user's own functions.
_CHILD_ENVIRONMENT = {"NUMBA_DISABLE_JIT": "0", "NUMBA_OPT": "0", "OPENBLAS_NUM_THREADS": "1"}


def folder() -> Path:
    """Return the folder that holds the cache of compiled code."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(chosen, "lifescope")
    return platformdirs.user_cache_path("lifescope", appauthor=False) / "compiled"


def is_writable() -> bool:
    """Make the cache's folder if it is missing, and return whether files can be written in it."""
    with suppress(OSError):
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    return os.access(folder(), os.W_OK)


def load_cached(wanted: list[EntryPoint]) -> list[EntryPoint]:
    """Install the code of those `@compiled` functions that are in the cache; return the others."""
    for entry_point in wanted:
        if not entry_point.is_installed and (object_code := _read(_name_of(entry_point))):
            entry_point.install(object_code)
    return [entry_point for entry_point in wanted if not entry_point.is_installed]


def load(wanted: list[EntryPoint]) -> None:
    """Install the code of these `@compiled` functions, and compile any that the cache lacks."""
    if missing := load_cached(wanted):
        for entry_point, object_code in zip(missing, _compile(missing), strict=True):
            _write(_name_of(entry_point), object_code)
            entry_point.install(object_code)


def _compile(wanted: list[EntryPoint]) -> list[bytes]:
    """Return the object code of these `@compiled` functions, made by a child process if it can."""
    from lifescope.engine.system.child_process import ChildLost, ChildProcess

    names = [(one.function.__module__, one.function.__name__) for one in wanted]
    # There may be no Python to start, or the child may be killed. If the source files have changed
    # since this process imported them, the child's results lack the fingerprints that are wanted.
    with (
        suppress(OSError, ChildLost, KeyError),
        closing(ChildProcess(quiet=True, environment=_CHILD_ENVIRONMENT)) as child,
    ):
        results = child.call(_COMPILE_IN_CHILD, names)
        return [results[fingerprint(one)] for one in wanted]
    from lifescope.engine.codegen.compiler import compile_all

    return compile_all(wanted)


@cache
def _name_of(entry_point: EntryPoint) -> str:
    """Return the name of the cache's file for a `@compiled` function."""
    digest = hashlib.blake2b(_toolchain() + fingerprint(entry_point).encode(), digest_size=16)
    return f"{entry_point.function.__name__}-{digest.hexdigest()}.bin"


@cache
def _toolchain() -> bytes:
    """Describe the processor and the compilers: all that object code depends on but its source."""
    description = repr((machine.processor(), sys.version, llvmlite.__version__)).encode()
    # Importing numba to ask for its version would take longer than all the rest of a short job.
    numba = importlib.util.find_spec("numba")
    version_file = Path(str(numba and numba.origin)).with_name("_version.py")
    for path in version_file, Path(__file__).with_name("compiler.py"), Path(machine.__file__):
        with suppress(OSError):
            description += path.read_bytes()
    return description


def _checksum(name: str, object_code: bytes) -> bytes:
    return hashlib.blake2b(name.encode() + object_code, digest_size=_CHECKSUM_BYTES).digest()


def _read(name: str) -> bytes | None:
    """Return the object code in the cache's file of that name, or None if it is absent or bad."""
    try:
        data = (folder() / name).read_bytes()
    except OSError:
        return None
    checksum, object_code = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
    return object_code if checksum == _checksum(name, object_code) else None


def _write(name: str, object_code: bytes) -> None:
    """Store object code in the cache's file of that name, unless the folder cannot be written."""
    from lifescope.engine.system import atomic

    if is_writable():
        with suppress(atomic.WriteError), atomic.replacing(folder() / name) as file:
            file.write(_checksum(name, object_code) + object_code)
