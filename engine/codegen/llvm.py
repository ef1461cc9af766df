"""Builds kernels, the inner loops for one rule, and compiles them to vector instructions.

Writing LLVM's vectors directly keeps every rule vectorised, whatever its size, and compiles in
milliseconds. LLVM comes with numba, as llvmlite.

The Python code that builds a kernel runs once, and each of its operations appends an instruction.
This builds a kernel that XORs one vector in memory into another:

    function = KernelBuilder(2)
    source, target = function.arguments
    function.store(target, function.load(source) ^ function.load(target))
    kernel = Kernel(function)    # numba code can now call `kernel.address`.

Values annotated as `Any` are llvmlite's, and stand for numbers that the kernel will compute.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from llvmlite import ir
from numpy.typing import NDArray

from lifescope.engine.codegen import LANES, cache, machine
from lifescope.engine.rules.circuit import Circuit

WORD = ir.IntType(64)


@dataclass(frozen=True)
class Vector:
    """A Python stand-in for a SIMD vector of 64-bit words in LLVM code that is being generated.

    Each overloaded operator appends an instruction to that code. Each word of the vector is called
    a *lane*.
    """

    builder: Any
    value: Any

    def __and__(self, other: "Vector") -> "Vector":
        return Vector(self.builder, self.builder.and_(self.value, other.value))

    def __or__(self, other: "Vector") -> "Vector":
        return Vector(self.builder, self.builder.or_(self.value, other.value))

    def __xor__(self, other: "Vector") -> "Vector":
        return Vector(self.builder, self.builder.xor(self.value, other.value))

    def __invert__(self) -> "Vector":
        return Vector(self.builder, self.builder.not_(self.value))

    def __lshift__(self, count: int) -> "Vector":
        return Vector(self.builder, self.builder.shl(self.value, self.value.type(count)))

    def __rshift__(self, count: int) -> "Vector":
        return Vector(self.builder, self.builder.lshr(self.value, self.value.type(count)))

    def popcount(self) -> "Vector":
        """Return a vector with the number of set bits in each 16-bit part of this one.

        Processors count bits fastest in narrow integers.
        """
        shorts = ir.VectorType(ir.IntType(16), 4 * self.value.type.count)
        name = f"llvm.ctpop.v{shorts.count}i16"
        counted = self._intrinsic(name, shorts, self.builder.bitcast(self.value, shorts))
        return Vector(self.builder, counted)

    def sum(self) -> Any:
        """Add up a vector of the 16-bit counts that `popcount` gives, into one 64-bit word."""
        wide = ir.VectorType(ir.IntType(32), self.value.type.count)
        name = f"llvm.vector.reduce.add.v{wide.count}i32"
        total = self._intrinsic(name, wide.element, self.builder.zext(self.value, wide))
        return self.builder.zext(total, WORD)

    def _intrinsic(self, name: str, result_type: Any, argument: Any) -> Any:
        module = self.builder.module
        if name not in module.globals:
            ir.Function(module, ir.FunctionType(result_type, [argument.type]), name)
        return self.builder.call(module.globals[name], [argument])

    def lanes(self, chosen: list[int]) -> "Vector":
        """Return a SIMD vector of this vector's elements at the `chosen` indices, in that order."""
        mask = ir.VectorType(ir.IntType(32), len(chosen))(chosen)
        return Vector(self.builder, self.builder.shuffle_vector(self.value, self.value, mask))


class KernelBuilder:
    """A kernel whose LLVM code is being generated. Its arguments, even addresses, are int64s."""

    def __init__(self, arguments: int) -> None:
        self.module = ir.Module()
        signature = ir.FunctionType(ir.VoidType(), [WORD] * arguments)
        function = ir.Function(self.module, signature, "kernel")
        self.arguments = function.args
        self.builder = ir.IRBuilder(function.append_basic_block())
        self.arrays: dict[str, NDArray[Any]] = {}
        """The numpy arrays that a generated kernel reads.

        Each is stored under the name of the LLVM global variable that will hold its address.
        """
        self._addresses: dict[int, Any] = {}

    def address_of(self, array: NDArray[Any]) -> Any:
        """Return the address of a numpy array, for the generated code to read the array.

        The address is not built into the code, since cached code serves other processes too.
        """
        if id(array) not in self._addresses:
            variable = ir.GlobalVariable(self.module, WORD, f"array{len(self.arrays)}")
            variable.initializer = WORD(0)
            self.arrays[variable.name] = array
            with self.builder.goto_entry_block():
                self._addresses[id(array)] = self.builder.load(variable)
        return self._addresses[id(array)]

    def stack_words(self, words: int) -> Any:
        """Reserve `words` 64-bit words on the generated function's stack; return their address."""
        with self.builder.goto_entry_block():
            array = self.builder.alloca(ir.ArrayType(WORD, words))
            array.align = 16
        return self.builder.ptrtoint(array, WORD)

    def offset(self, address: Any, words: Any, times: int = 1) -> Any:
        """Generate code for the address that lies `words * times` 64-bit words after `address`."""
        words = WORD(words) if isinstance(words, int) else words
        return self.builder.add(address, self.builder.mul(words, WORD(8 * times)))

    def load(self, address: Any, lanes: int = LANES, align: int = 8) -> Vector:
        pointer = self.builder.inttoptr(address, ir.VectorType(WORD, lanes).as_pointer())
        return Vector(self.builder, self.builder.load(pointer, align=align))

    def store(self, address: Any, words: Vector) -> None:
        pointer = self.builder.inttoptr(address, words.value.type.as_pointer())
        self.builder.store(words.value, pointer, align=8)

    def load_item(self, address: Any, index: Any, size: int = 1) -> Any:
        """Load item `index` of an array of unsigned `size`-byte integers, as a 64-bit integer."""
        return self.builder.zext(self.builder.load(self._item_pointer(address, index, size)), WORD)

    def store_byte(self, address: Any, index: Any, word: Any) -> None:
        self.builder.store(
            self.builder.trunc(word, ir.IntType(8)), self._item_pointer(address, index, 1)
        )

    def _item_pointer(self, address: Any, index: Any, size: int) -> Any:
        kind = ir.IntType(8 * size)
        start = self.builder.inttoptr(address, kind.as_pointer())
        return self.builder.gep(start, [index], source_etype=kind)

    def constant(self, words: list[int]) -> Vector:
        return Vector(self.builder, ir.VectorType(WORD, len(words))(words))

    def broadcast(self, word: Any, lanes: int = LANES) -> Vector:
        """Return a vector that has `word` in every lane."""
        single = self.builder.bitcast(word, ir.VectorType(word.type, 1))
        return Vector(self.builder, single).lanes([0] * lanes)

    def loop(
        self, start: list[Any], body: Callable[..., tuple[Any, list[Any]]], copies: int = 1
    ) -> list[Any]:
        """Generate a do-while loop, and return the final values of its variables.

        `start` has the variables' first values. `body` takes the variables and generates one
        iteration. It returns a condition for going round again, and the variables' next values. The
        loop is unrolled `copies` times, with the condition tested after each copy.
        """
        builder = self.builder
        before = builder.block
        blocks = [builder.append_basic_block() for _ in range(copies)]
        after = builder.append_basic_block()
        builder.branch(blocks[0])
        builder.position_at_end(after)
        last = [builder.phi(value.type) for value in start]
        builder.position_at_end(blocks[0])
        values = following = [builder.phi(value.type) for value in start]
        for block, next_block in zip(blocks, [*blocks[1:], blocks[0]], strict=True):
            builder.position_at_end(block)
            again, following = body(*following)
            for value, later in zip(last, following, strict=True):
                value.add_incoming(later, builder.block)
            builder.cbranch(again, next_block, after)
        for value, first, later in zip(values, start, following, strict=True):
            value.add_incoming(first, before)
            value.add_incoming(later, builder.block)
        builder.position_at_end(after)
        return last

    def along_row(
        self, circuit: Circuit, read: Callable[[int, int], Vector], *masks: Vector
    ) -> list[Vector]:
        """Generate code for the stage of a rule's `Circuit` that combines horizontal neighbours.

        `read(plane, side)` loads bit `plane` of the cells' states, 64 cells to a word. Side 0 gives
        the words being updated, and -1 or 1 the words to their west or east. `masks` are all ones
        for an odd generation and for an odd row, as `Circuit.along_row` takes them. Return this
        row's partial results, which are the inputs of `Circuit.across_rows`.
        """

        def cells(plane: int, dx: int) -> Vector:
            centre = read(plane, 0)
            if dx < 0:
                return (centre << 1) | (read(plane, -1) >> 63)
            return (centre >> 1) | (read(plane, 1) << 63) if dx else centre

        return circuit.along_row(cells, *masks)


class Kernel:
    """A compiled kernel. Its machine code is at `address` for as long as this object lives."""

    def __init__(self, function: KernelBuilder) -> None:
        function.builder.ret_void()
        self._arrays = function.arrays
        self._source = str(function.module)
        self._code = machine.MachineCode(cache.kernel_code(self._source), "kernel")
        for name, array in self._arrays.items():
            self._code.set_variable(name, array.ctypes.data)
        self.address = self._code.address

    def assembly(self) -> str:
        """Return the kernel's machine code as assembly language, for inspection."""
        return str(machine.target_machine().emit_assembly(machine.parse(self._source)))
