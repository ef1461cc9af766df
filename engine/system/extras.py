"""Imports optional dependencies, which pip installs as "extras" of lifescope."""

import importlib
import sys
from typing import Any

from lifescope.engine.system.errors import OptionError

_NEWEST_PYTHON_FOR_GRIDKIT = {"linux": (3, 13), "win32": (3, 12)}


def gridkit_has_wheel() -> bool:
    """Return whether the optional package gridkit has a wheel for this Python and system.

    If it has none, installing lifescope's pip extras leaves it out.
    """
    return sys.version_info[:2] <= _NEWEST_PYTHON_FOR_GRIDKIT.get(sys.platform, ())


def require(module: str, extra: str, purpose: str) -> Any:
    """Import and return a module, or raise `OptionError` saying how to install it.

    `extra` is the name of the extra that has the module, and `purpose` names
    the feature, as in "MP4".
    """
    try:
        return importlib.import_module(module)
    except ImportError:
        if module == "gridkit" and not gridkit_has_wheel():
            raise OptionError(
                f"{purpose} needs gridkit, which has no wheel for this Python and system; "
                'to build it, install Rust and run: pip install "gridkit<1"'
            ) from None
        command = f'pip install ".[{extra}]"'
        raise OptionError(
            f"{purpose} needs an extra; in lifescope's folder, run: {command}"
        ) from None
