"""numba's disk cache, as something that can only save time."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache


def compiled(arguments: int, answer: str = "int64") -> Callable[[Callable[..., Any]], Any]:
    """Compiles a function of int64s at once, to run without the GIL or reference counts."""
    signature = f"{answer}({', '.join(['int64'] * arguments)})"

    def compile_now(function: Callable[..., Any]) -> Any:
        # A damaged cache is emptied and written anew, and one that cannot be is done without.
        for _ in range(2):
            with suppress(Exception):
                return njit(signature, nogil=True, _nrt=False, cache=True)(function)
            with suppress(Exception):
                FunctionCache(function).flush()
        return njit(signature, nogil=True, _nrt=False)(function)

    return compile_now
