"""Finds the variables and class attributes outside a model's state that its step can reach."""

import random
import sys
from collections import deque
from collections.abc import Iterator
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from lifescope.engine.system import variables
from lifescope.engine.system.variables import Variable

GENERATORS = np.random.Generator, np.random.RandomState, random.Random
_PLAIN_TYPES = int, float, complex, str, np.generic, tuple, list, dict, set, deque, SimpleNamespace


def is_data(value: Any) -> bool:
    """Return whether a value is plain data, a random generator, or of a user's own class."""
    return isinstance(value, (*_PLAIN_TYPES, *GENERATORS)) or is_users(type(value)) or value is None


def named_values(step: Any, classes: set[type]) -> Iterator[tuple[str, Any, Variable | None]]:
    """Yield the variables that `step` uses, and the attributes of the user's classes that it uses.

    Each comes as its name, its value, and its `Variable`, which is None for a class attribute.
    `classes` are the types of the objects in the state. Their methods count as part of `step`.
    """
    waiting, seen = [step, *sorted(classes, key=lambda kind: kind.__name__)], set()
    while waiting:
        if id(one := waiting.pop()) in seen:
            continue
        seen.add(id(one))
        if not isinstance(one, type):
            for used in variables.variables_of(one):
                waiting.append(used.value if isinstance(used.value, type) else type(used.value))
                yield used.name, used.value, used
        elif is_users(one):
            waiting += one.__bases__
            for name, value in list(vars(one).items()):
                if callable(function := getattr(value, "__func__", value)):
                    waiting.append(function)
                elif not name.endswith("_"):
                    yield f"{one.__name__}.{name}", value, None


def is_users(value: Any) -> bool:
    """Return whether a value is a class or a module of the user's own, and not an installed one."""
    if not isinstance(value, type | ModuleType):
        return False
    module = str(value.__module__ if isinstance(value, type) else value.__name__)
    if module.partition(".")[0] in (*sys.builtin_module_names, "lifescope"):
        return False
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return module == "__main__" or not variables.is_library_file(file)
