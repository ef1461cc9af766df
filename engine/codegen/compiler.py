"""Compiles `@compiled` functions to object code. This is the only module that imports numba.

    Python source ──numba──► LLVM IR ──LLVM──► object code that needs neither numba nor Python

It normally runs in a child process, which `cache.py` starts. numba then takes neither memory nor
the GIL from the user's process, and can be tuned for speed without affecting the user's numba code.
"""

import gc
import importlib
import os
import sys
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import numba
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, codegen, dispatcher

from lifescope.engine.codegen import machine
from lifescope.engine.codegen.fingerprint import fingerprint, is_library, names_in
from lifescope.engine.codegen.functions import ENTRY_SYMBOL, RAISED, EntryPoint, Marked

_OPTIONS = {
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "no_rewrites": True,
}
_OPTIMISATION_LEVEL = 3
_WORD = ir.IntType(64)
_STATUS = ir.IntType(32)
_SUCCESS_STATUSES = 0, -2  # numba's codes for "returned a value" and "returned None".
_INTRINSIC_TYPES = {
    "void": types.void,
    "int64": types.int64,
    **{f"int{bits}*": types.CPointer(types.Integer.from_bitwidth(bits)) for bits in (8, 32, 64)},
}


def compile_in_child(names: list[tuple[str, str]]) -> dict[str, bytes]:
    """Compile the `@compiled` functions given as (module, name), in a process kept for that job.

    Return the object code of each function under the fingerprint of the source that was compiled.
    """
    # The user's settings for numba are meant for the user's own functions, and not for the cache.
    for variable in [name for name in os.environ if name.startswith("NUMBA_")]:
        del os.environ[variable]
    numba.config.reload_config()
    _skip_needless_work()
    wanted = [getattr(importlib.import_module(module), name) for module, name in names]
    return dict(zip(map(fingerprint, wanted), compile_all(wanted), strict=True))


def compile_all(wanted: list[EntryPoint]) -> list[bytes]:
    """Return the object code of each of these `@compiled` functions."""
    versions: dict[Marked, Any] = {}
    return [_object_code(one, _numba_version(one, versions)) for one in wanted]


def _skip_needless_work() -> None:
    """Set up numba, for the whole process, to do no more than translate Python to LLVM IR.

    This halves the time to compile. It uses numba's private names, and if a later numba lacks
    them, `cache.py` compiles without this setup.
    """
    gc.disable()
    # numba would import scipy's linear algebra, only to find out whether it is installed.
    sys.modules["scipy.linalg"] = None  # type: ignore[assignment]

    def do_nothing(*_: object) -> None:
        pass

    # numba would optimise each helper and make machine code for it, and again within each caller.
    library = codegen.JITCodeLibrary
    library._optimize_functions = library._optimize_final_module = do_nothing
    library._finalize_specific = codegen.JITCPUCodegen.set_env = do_nothing

    # numba would also compile a helper once more for each constant that it is called with.
    usual = dispatcher.Dispatcher.get_call_template

    def without_constants(function: Any, arguments: Any, keywords: Any) -> Any:
        if not function.py_func.__module__.startswith("numba."):
            arguments = tuple(_converted(argument, types.unliteral) for argument in arguments)
        return usual(function, arguments, keywords)

    dispatcher.Dispatcher.get_call_template = without_constants


def _converted(numba_type: Any, convert: Callable[[Any], Any]) -> Any:
    """Apply `convert` to a numba type, or to the type of each item if it is that of a tuple."""
    if isinstance(numba_type, types.BaseTuple):
        return types.Tuple([_converted(item, convert) for item in numba_type])
    return convert(numba_type)


def _numba_version(marked: Marked, versions: dict[Marked, Any]) -> Any:
    """Return the numba version of a function that has a decorator such as `@compiled` or `@helper`.

    Those decorators wrap a Python function in a `Marked`, to be compiled later. numba is given a
    copy of the function, in whose globals each `Marked` is replaced by its own numba version, so
    the original's module is left as it is. `versions` caches the numba versions made so far.
    """
    if marked in versions:
        return versions[marked]
    function = marked.function
    if marked.intrinsic_type:
        versions[marked] = _numba_intrinsic(function, _INTRINSIC_TYPES[marked.intrinsic_type])
        return versions[marked]
    names = names_in(function)

    def replaced(scope: dict[str, Any]) -> dict[str, Any]:
        return {name: for_numba(scope[name]) for name in scope.keys() & names}

    def for_numba(value: Any) -> Any:
        if isinstance(value, Marked):
            return _numba_version(value, versions)
        if isinstance(value, ModuleType) and not is_library(value.__name__):
            module = ModuleType(value.__name__)
            vars(module).update(replaced(vars(value)))
            return module
        return value

    scope = {"__name__": function.__module__, "__builtins__": function.__builtins__}
    copy = FunctionType(function.__code__, scope, None, function.__defaults__, function.__closure__)
    # The function is entered in `versions` before its globals are made, since it may call itself.
    versions[marked] = numba.njit(forceinline=marked.is_inlined, **_OPTIONS)(copy)
    scope.update(replaced(function.__globals__))
    return versions[marked]


def _numba_intrinsic(write_instructions: Any, result_type: Any) -> Any:
    """Make a numba intrinsic from a Python function that writes LLVM instructions."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return write_instructions(builder, *cgutils.unpack_tuple(builder, values[0]))

    def define(_typing: Any, *arguments: Any) -> Any:
        widened = [_converted(argument, _widened) for argument in arguments]
        return result_type(types.StarArgTuple.from_types(widened)), generate

    return numba.extending.intrinsic(define)


def _widened(numba_type: Any) -> Any:
    """Return int64 for any of numba's integer types, and any other type unchanged."""
    return types.int64 if isinstance(numba_type, types.Integer) else numba_type


def _object_code(entry_point: EntryPoint, function: Any) -> bytes:
    """Compile `function`, the numba version of `entry_point`, to an optimised object file."""
    function.compile(entry_point.signature)
    result = function.overloads[(types.int64,) * entry_point.arguments]
    module = binding.parse_assembly(result.library.get_llvm_str())
    module.link_in(binding.parse_assembly(str(_wrapper(entry_point, result.fndesc.mangled_name))))
    # LLVM may inline and then drop whatever is internal.
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != ENTRY_SYMBOL:
            value.linkage = "internal"
    target = machine.target_machine(_OPTIMISATION_LEVEL)
    options = binding.create_pipeline_tuning_options(speed_level=_OPTIMISATION_LEVEL)
    passes = binding.create_pass_builder(target, options)
    passes.getModulePassManager().run(module, passes)
    return bytes(target.emit_object(module))


def _wrapper(entry_point: EntryPoint, symbol: str) -> Any:
    """Return an LLVM module with the function that Python calls to run the numba function `symbol`.

    That wrapper is named `ENTRY_SYMBOL`. The numba function takes pointers for its result and for
    an exception, and then its own arguments. It returns a status.
    """
    module, pointer = ir.Module(), ir.PointerType()
    inner_type = ir.FunctionType(_STATUS, [pointer, pointer, *[_WORD] * entry_point.arguments])
    inner = ir.Function(module, inner_type, symbol)
    outer = ir.Function(module, ir.FunctionType(_WORD, [_WORD.as_pointer()]), ENTRY_SYMBOL)
    builder = ir.IRBuilder(outer.append_basic_block())
    arguments = [
        builder.load(builder.gep(outer.args[0], [_WORD(index)]))
        for index in range(entry_point.arguments)
    ]
    result, exception = builder.alloca(_WORD), builder.alloca(_WORD)
    builder.store(_WORD(0), result)
    status = builder.call(inner, [result, exception, *arguments])
    succeeded = builder.or_(
        *(builder.icmp_signed("==", status, _STATUS(code)) for code in _SUCCESS_STATUSES)
    )
    builder.ret(builder.select(succeeded, builder.load(result), _WORD(RAISED)))
    return module
