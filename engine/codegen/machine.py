"""Compiles LLVM's intermediate representation (IR) for this processor, and loads the result."""

import ctypes
from functools import cache
from typing import Any

from llvmlite import binding


@cache
def processor() -> tuple[str, str, str]:
    """Return LLVM's names for this machine: its target triple, its CPU and the CPU's features."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    features = binding.get_host_cpu_features().flatten()
    return binding.get_process_triple(), binding.get_host_cpu_name(), features


def target_machine(level: int = 2) -> Any:
    """Make an LLVM code generator for this processor, at an optimisation level from 0 to 3."""
    triple, cpu, features = processor()
    target = binding.Target.from_triple(triple)
    return target.create_target_machine(cpu=cpu, features=features, opt=level, jit=True)


def parse(source: str) -> Any:
    """Parse LLVM IR into a module that has its own context, so that any thread may use it."""
    return binding.parse_assembly(source, binding.create_context())


class MachineCode:
    """A function in executable memory, which is at `address` for as long as this object lives."""

    def __init__(self, object_code: bytes, symbol: str) -> None:
        """Load the contents of an object file, and look up the function that is named `symbol`."""
        # An engine cannot be made without a module, and compiling even an empty one takes longer
        # than loading the object file.
        empty = parse("")
        self._engine = binding.create_mcjit_compiler(empty, target_machine())
        self._engine.remove_module(empty)
        self._engine.add_object_file(binding.ObjectFileRef.from_data(object_code))
        self._engine.finalize_object()
        self.address: int = self._engine.get_function_address(symbol)

    def set_variable(self, name: str, value: int) -> None:
        """Set the int64 global variable `name` in a loaded piece of compiled code."""
        ctypes.c_int64.from_address(self._engine.get_global_value_address(name)).value = value
