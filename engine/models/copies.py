"""Pickles a model so that each unpickling gives a copy that shares nothing with any other.

cloudpickle copies lambdas, and the functions of a script or notebook, together with the globals
that they use. This module adds what a model needs besides:

    modules    The user's own modules are copied too. Otherwise all the copies in a process would
               share their globals, and a worker on another machine could not import them.
    classes    Each copy has its own classes. cloudpickle would give all the copies in a process
               the same class, and would replace the methods of the original.
    views      Arrays that share memory still do so within a copy.
    grids      GridKit's grids cannot be pickled as they are.
"""

import io
import site
import sys
import sysconfig
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np

from lifescope.engine.models import parts
from lifescope.engine.models.shared_memory import reduced_view, shared_buffers
from lifescope.engine.system import notices, variables
from lifescope.engine.system.errors import OptionError, printable
from lifescope.engine.system.extras import require

_registering = threading.Lock()
"""A lock that lets one thread at a time change which modules cloudpickle pickles by value.

cloudpickle has a single registry of such modules for the whole process.
"""


def pickled(value: Any, functions: Iterable[Any]) -> bytes:
    """Pickle `value`, putting the user's own modules into the pickle by value and not by name.

    A module counts as the user's if it is not installed, and lies in or below the folder of a file
    that defines one of `functions`.
    """
    try:
        with _copying(_own_modules(functions)):
            return _dumps(value)
    except MemoryError:
        raise
    except Exception as error:  # Locks, open files and the like raise many kinds.
        cause = str(error)
    try:
        data = _dumps(value)
    except Exception as error:
        raise OptionError(
            f"the model cannot be copied for each run ({error})",
            "keep such objects out of its state, and out of the globals that its functions use",
        ) from None
    shared = f"the model's modules cannot be copied ({cause}), so the runs share their globals"
    notices.tell(printable(shared))
    return data


def _dumps(value: Any) -> bytes:
    finder = _ArrayFinder(io.BytesIO())
    finder.dump(value)
    pickler = _Pickler(file := io.BytesIO())
    pickler.shared_buffers = shared_buffers(finder.arrays)
    pickler.dump(value)
    return file.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """A cloudpickle pickler that copies classes, and the grids of the GridKit library.

    numpy arrays that share memory still do so when unpickled.
    """

    shared_buffers: set[int]
    """The ids of the base arrays whose memory is shared by several of the arrays being pickled."""

    def reducer_override(self, part: Any) -> Any:
        if type(part) is np.ndarray and not part.dtype.hasobject:
            return self._reduce_array(part)
        if (gridkit := sys.modules.get("gridkit")) and isinstance(part, gridkit.base_grid.BaseGrid):
            return object.__new__, (type(part),), vars(part) | {"_grid": _GridGeometry(part)}
        reduced = super().reducer_override(part)
        if isinstance(part, type) and reduced is not NotImplemented and len(reduced) > 2:
            # The last argument but one is the id by which cloudpickle finds the original class.
            make, (*arguments, _, extra), *rest = reduced
            return make, (*arguments, None, extra), *rest
        return reduced

    def _reduce_array(self, array: np.ndarray) -> Any:
        owner = parts.memory_owner(array)
        is_view = owner is not array and id(owner) in self.shared_buffers and array.size
        return reduced_view(array, owner) if is_view else NotImplemented


class _ArrayFinder(_Pickler):
    """A pickler that lists the numpy arrays in a value, and writes none of their data."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.arrays: list[np.ndarray] = []

    def _reduce_array(self, array: np.ndarray) -> Any:
        self.arrays.append(array)
        return list, ()


class _GridGeometry:
    """A picklable stand-in for the native object in which GridKit keeps a map grid's geometry.

    It unpickles as that object.
    """

    def __init__(self, grid: Any) -> None:
        self._grid = grid

    def __reduce__(self) -> tuple[Any, ...]:
        grid, geometry = self._grid, self._grid._grid
        kind = type(geometry).__name__
        sizes = (geometry.dx(), geometry.dy()) if kind == "PyO3RectGrid" else (grid.size,)
        return _grid_geometry, (kind, *sizes, tuple(geometry.offset()), grid._rotation)


def _grid_geometry(kind: str, *arguments: Any) -> Any:
    return getattr(require("gridkit.gridkit_rs", "gridkit", "a GridKit grid"), kind)(*arguments)


def _own_modules(functions: Iterable[Any]) -> list[ModuleType]:
    """List the imported modules, other than installed ones, in the folders of these functions.

    The folder of a function from a notebook is the working folder.
    """
    installed = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    folders = set()
    for function in functions:
        name = getattr(variables.as_method(function), "__module__", "")
        if file := getattr(sys.modules.get(name), "__file__", None):
            folders.add(Path(file).absolute().parent)
        elif name == "__main__":
            folders.add(Path.cwd())

    def is_own(name: str, module: Any) -> bool:
        # `getattr` would make a lazy module load.
        file = vars(module).get("__file__") if type(module) is ModuleType else None
        if not (isinstance(file, str) and file.endswith(".py") and module.__name__ == name):
            return False
        if name.partition(".")[0] == "lifescope" or file.startswith(tuple(installed)):
            return False
        return any(map(Path(file).is_relative_to, folders))

    return [module for name, module in list(sys.modules.items()) if is_own(name, module)]


@contextmanager
def _copying(modules: list[ModuleType]) -> Iterator[None]:
    """Have cloudpickle pickle these modules by value, and not by name, inside the `with` block."""
    with _registering, ExitStack() as cleanup:
        for module in modules:
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                cleanup.callback(cloudpickle.unregister_pickle_by_value, module)
        yield
