"""Keeps the object code of `@compiled` functions and of kernels on disk, so each is compiled once.

    load ──► is there a valid file for this function? ──yes──► install its object code
                          │ no                                     ▲
                          └──► compile it in a child process ──► write the file

Each piece of code has one file, and a *key*: a hash of all that the code depends on, which is the
processor, the versions of the compilers and the source. The file starts with a checksum of the key
and the code, so a stale or damaged file is ignored. It is written under a temporary name and then
renamed, so any number of processes may fill the cache at once. If it cannot be written, the code is
used all the same.
"""

import hashlib
import importlib.util
import os
import sys
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import llvmlite
import numpy as np
import platformdirs

from lifescope.engine.codegen import machine
from lifescope.engine.codegen.fingerprint import fingerprint
from lifescope.engine.codegen.functions import EntryPoint
from lifescope.engine.system import atomic

_HASH_BYTES = 16
_KERNEL_FILES = 1000  # A script may try millions of rules, so their kernels share this many files.
_COMPILER_FILES = "compiler.py", "functions.py", "machine.py"
_COMPILE_IN_CHILD = "lifescope.engine.codegen.compiler:compile_in_child"


def folder() -> Path:
    """Return the folder for the cache of compiled code; raise `OSError` if there is none."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(chosen, "lifescope")
    try:
        return platformdirs.user_cache_path("lifescope", appauthor=False) / "compiled"
    except RuntimeError as error:  # A job in a container may have no home folder.
        raise OSError(error) from error


def is_writable() -> bool:
    """Make the cache's folder if it is missing, and return whether files can be written in it."""
    with suppress(OSError):
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        return os.access(folder(), os.W_OK)
    return False


def load_cached(wanted: list[EntryPoint]) -> list[EntryPoint]:
    """Install the code of those `@compiled` functions that are in the cache; return the others."""
    for entry_point in wanted:
        if not entry_point.is_installed and (object_code := _cache_file_for(entry_point).read()):
            entry_point.install(object_code)
    return [entry_point for entry_point in wanted if not entry_point.is_installed]


def load(wanted: list[EntryPoint]) -> None:
    """Install the code of these `@compiled` functions, and compile any that the cache lacks."""
    if missing := load_cached(wanted):
        for entry_point, object_code in zip(missing, _compile(missing), strict=True):
            _cache_file_for(entry_point).write(object_code)
            entry_point.install(object_code)


def kernel_code(source: str) -> bytes:
    """Return the object code for the LLVM IR of a rule's kernel, from the cache if it is there."""
    key = _key_for(source)
    cache_file = _CacheFile(f"kernel-{int.from_bytes(key) % _KERNEL_FILES}.bin", key)
    if not (object_code := cache_file.read()):
        object_code = bytes(machine.target_machine().emit_object(machine.parse(source)))
        cache_file.write(object_code)
    return object_code


def _compile(wanted: list[EntryPoint]) -> list[bytes]:
    """Compile these `@compiled` functions, in a child process if possible; return object code."""
    from lifescope.engine.system.child_process import ONE_NUMPY_THREAD, ChildProcess

    names = [(one.function.__module__, one.function.__name__) for one in wanted]
    # If the child fails, this process compiles instead. There may be no Python to start, a later
    # numba may lack the private names that the child uses, or the source files may have changed
    # since this process imported them, so that the child's fingerprints differ.
    with (
        suppress(Exception),
        closing(ChildProcess(quiet=True, environment=ONE_NUMPY_THREAD)) as child,
    ):
        results = child.call(_COMPILE_IN_CHILD, names)
        return [results[fingerprint(one)] for one in wanted]
    from lifescope.engine.codegen.compiler import compile_all

    return compile_all(wanted)


class _CacheFile(NamedTuple):
    """The cache file for one piece of object code.

    `key` is a hash of all that the code depends on, by which a stale file is recognised.
    """

    name: str
    key: bytes

    def read(self) -> bytes | None:
        """Return the object code in this cache file, or None if it is absent, stale or damaged."""
        try:
            data = (folder() / self.name).read_bytes()
        except OSError:
            return None
        checksum, object_code = data[:_HASH_BYTES], data[_HASH_BYTES:]
        return object_code if checksum == _hash(self.key + object_code) else None

    def write(self, object_code: bytes) -> None:
        """Store object code in this cache file, unless the file cannot be written."""
        if is_writable():
            # The checksum would show up a file that a power cut had left incomplete.
            replacing = atomic.replacing(folder() / self.name, waits_for_disk=False)
            with suppress(atomic.WriteError), replacing as file:
                file.write(_hash(self.key + object_code) + object_code)


@cache
def _cache_file_for(entry_point: EntryPoint) -> _CacheFile:
    key = _key_for(fingerprint(entry_point))
    return _CacheFile(f"{entry_point.function.__name__}-{key.hex()}.bin", key)


def _key_for(source: str) -> bytes:
    return _hash(_toolchain() + source.encode())


@cache
def _toolchain() -> bytes:
    """Describe the processor and the compilers, on which all object code depends."""
    versions = sys.version, llvmlite.__version__, np.__version__
    description = repr((machine.processor(), versions)).encode()
    # Importing numba to ask for its version would take longer than all the rest of a short job.
    numba = importlib.util.find_spec("numba")
    version_file = Path(str(numba and numba.origin)).with_name("_version.py")
    our_files = (Path(__file__).with_name(name) for name in _COMPILER_FILES)
    for path in version_file, *our_files:
        with suppress(OSError):
            description += path.read_bytes()
    return description


def _hash(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=_HASH_BYTES).digest()
