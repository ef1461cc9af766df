"""The intrinsics that differ between processors compile for each of them."""

import pytest
from llvmlite import binding, ir

from lifescope.engine.codegen import machine
from lifescope.engine.codegen.intrinsics import spin_pause


def module_that_pauses(triple):
    module = ir.Module()
    module.triple = triple
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), []), "wait")
    builder = ir.IRBuilder(function.append_basic_block())
    spin_pause.function(builder)
    builder.ret_void()
    return str(module)


@pytest.mark.parametrize(
    ("triple", "instruction"),
    [
        ("x86_64-unknown-linux-gnu", "pause"),
        ("x86_64-pc-windows-msvc", "pause"),
        ("aarch64-unknown-linux-gnu", "isb"),
        ("arm64-apple-darwin", "isb"),
    ],
)
def test_a_spin_wait_pauses_with_the_instruction_of_its_processor(triple, instruction):
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    module = machine.parse(module_that_pauses(triple))
    module.verify()
    try:
        target = binding.Target.from_triple(triple)
    except RuntimeError:
        pytest.skip(f"this build of LLVM cannot compile for {triple}")
    assert instruction in target.create_target_machine().emit_assembly(module).split()


def test_a_pause_is_left_out_on_other_processors():
    assert "call" not in module_that_pauses("riscv64-unknown-linux-gnu")
