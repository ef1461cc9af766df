"""Optional dependencies."""

import importlib
from typing import Any

from lifescope.engine.errors import OptionError


def require(module: str, extra: str, purpose: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        command = f'pip install ".[{extra}]"'
        raise OptionError(
            f"{purpose} needs an extra; in lifescope's folder, run: {command}"
        ) from None
