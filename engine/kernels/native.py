"""Compiles a rule's inner loops to vector instructions, with numba's own code generator.

Writing LLVM's vectors directly keeps every rule vectorised, whatever its size, and takes so
little time that nothing is cached on disk. The numba code that calls these loops is the same for
all rules and gets them by address.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from llvmlite import binding, ir

from lifescope.engine.kernels.layout import LANES, LEAF_WORDS, TILE_WORDS
from lifescope.engine.rules.circuit import Circuit

_WORD = ir.IntType(64)


@dataclass(frozen=True)
class _Vector:
    """Words whose operators write instructions."""

    builder: Any
    value: Any

    def __and__(self, other: "_Vector") -> "_Vector":
        return _Vector(self.builder, self.builder.and_(self.value, other.value))

    def __or__(self, other: "_Vector") -> "_Vector":
        return _Vector(self.builder, self.builder.or_(self.value, other.value))

    def __xor__(self, other: "_Vector") -> "_Vector":
        return _Vector(self.builder, self.builder.xor(self.value, other.value))

    def __invert__(self) -> "_Vector":
        return _Vector(self.builder, self.builder.not_(self.value))

    def __lshift__(self, count: int) -> "_Vector":
        return _Vector(self.builder, self.builder.shl(self.value, self.value.type(count)))

    def __rshift__(self, count: int) -> "_Vector":
        return _Vector(self.builder, self.builder.lshr(self.value, self.value.type(count)))

    def lanes(self, chosen: list[int]) -> "_Vector":
        mask = ir.VectorType(ir.IntType(32), len(chosen))(chosen)
        return _Vector(self.builder, self.builder.shuffle_vector(self.value, self.value, mask))


class _Function:
    """A function under construction. Its arguments are all words, addresses included."""

    def __init__(self, arguments: int) -> None:
        self.module = ir.Module()
        signature = ir.FunctionType(ir.VoidType(), [_WORD] * arguments)
        function = ir.Function(self.module, signature, "kernel")
        self.arguments = function.args
        self.builder = ir.IRBuilder(function.append_basic_block())

    def offset(self, address: Any, words: Any, times: int = 1) -> Any:
        words = _WORD(words) if isinstance(words, int) else words
        return self.builder.add(address, self.builder.mul(words, _WORD(8 * times)))

    def load(self, address: Any, lanes: int = LANES) -> _Vector:
        pointer = self.builder.inttoptr(address, ir.VectorType(_WORD, lanes).as_pointer())
        return _Vector(self.builder, self.builder.load(pointer, align=8))

    def store(self, address: Any, words: _Vector) -> None:
        pointer = self.builder.inttoptr(address, words.value.type.as_pointer())
        self.builder.store(words.value, pointer, align=8)

    def constant(self, words: list[int]) -> _Vector:
        return _Vector(self.builder, ir.VectorType(_WORD, len(words))(words))

    def repeated(self, word: Any, lanes: int = LANES) -> _Vector:
        single = self.builder.bitcast(word, ir.VectorType(word.type, 1))
        return _Vector(self.builder, single).lanes([0] * lanes)

    def loop(self, start: list[Any], body: Callable[..., tuple[Any, list[Any]]]) -> list[Any]:
        """Runs `body` at least once. It takes the loop's values, and gives whether to go round
        again and the next values. Returns the last ones."""
        builder = self.builder
        before, top = builder.block, builder.append_basic_block()
        builder.branch(top)
        builder.position_at_end(top)
        values = [builder.phi(value.type) for value in start]
        again, following = body(*values)
        for value, first, later in zip(values, start, following, strict=True):
            value.add_incoming(first, before)
            value.add_incoming(later, builder.block)
        after = builder.append_basic_block()
        builder.cbranch(again, top, after)
        builder.position_at_end(after)
        return following

    def along_row(
        self, circuit: Circuit, read: Callable[[int, int], _Vector], *masks: _Vector
    ) -> list[_Vector]:
        """The circuit's first stage, where `read(plane, side)` loads whole words."""

        def cells(plane: int, dx: int) -> _Vector:
            centre = read(plane, 0)
            if dx < 0:
                return centre << 1 | read(plane, -1) >> 63
            return centre >> 1 | read(plane, 1) << 63 if dx else centre

        return circuit.along_row(cells, *masks)


class Kernel:
    """Machine code at `address`, valid for as long as this object lives."""

    def __init__(self, function: _Function) -> None:
        function.builder.ret_void()
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        self._machine = binding.Target.from_triple(
            binding.get_process_triple()
        ).create_target_machine(
            cpu=binding.get_host_cpu_name(),
            features=binding.get_host_cpu_features().flatten(),
            jit=True,
        )
        self._source = str(function.module)
        self._engine = binding.create_mcjit_compiler(self._parse(), self._machine)
        self._engine.finalize_object()
        self.address: int = self._engine.get_function_address("kernel")

    def assembly(self) -> str:
        return str(self._machine.emit_assembly(self._parse()))

    def _parse(self) -> Any:
        # A context of its own, since numba may be compiling on another thread.
        return binding.parse_assembly(self._source, binding.create_context())


@lru_cache(maxsize=64)
def rows_kernel(circuit: Circuit) -> Kernel:
    """`kernel(source, source_plane, target, target_plane, stride, rows, words, odd, odd_row)`

    Steps `rows` rows of `words` words, rounded up to whole vectors, reading one word beyond on
    every side. Rows lie `stride` words apart, and planes `source_plane` or `target_plane`. It
    runs down a strip one vector wide, with the sums of the two rows before kept in registers.
    """
    function = _Function(9)
    builder = function.builder
    source, source_plane, target, target_plane, stride, rows, words, odd_word, first_row = (
        function.arguments
    )
    odd = function.repeated(odd_word)

    def first_stage(row: Any, odd_row: Any) -> list[Any]:
        def read(plane: int, side: int) -> _Vector:
            return function.load(function.offset(function.offset(row, source_plane, plane), side))

        shared = function.along_row(circuit, read, odd, function.repeated(odd_row))
        return [vector.value for vector in shared]

    def step_row(
        left: Any, row: Any, odd_row: Any, out: Any, *earlier: Any
    ) -> tuple[Any, list[Any]]:
        below, odd_below = function.offset(row, stride), builder.not_(odd_row)
        count = len(earlier) // 2
        shared = [earlier[:count], earlier[count:], first_stage(below, odd_below)]
        planes = circuit.across_rows(lambda n, dy: _Vector(builder, shared[dy + 1][n]), odd)
        for plane, vector in enumerate(planes):
            function.store(function.offset(out, target_plane, plane), vector)
        left = builder.sub(left, _WORD(1))
        following = [left, below, odd_below, function.offset(out, stride), *shared[1], *shared[2]]
        return builder.icmp_signed(">", left, _WORD(0)), following

    def step_strip(word: Any) -> tuple[Any, list[Any]]:
        row, out = function.offset(source, word), function.offset(target, word)
        above = first_stage(function.offset(row, stride, -1), builder.not_(first_row))
        function.loop([rows, row, first_row, out, *above, *first_stage(row, first_row)], step_row)
        word = builder.add(word, _WORD(LANES))
        return builder.icmp_signed("<", word, words), [word]

    function.loop([_WORD(0)], step_strip)
    return Kernel(function)


@lru_cache(maxsize=64)
def tile_kernel(circuit: Circuit) -> Kernel:
    """`kernel(west, centre, east, target, dirty, odd, changes)`

    Steps the rows of a tile that are set in `dirty`, which is not 0, a vector of rows at a time.
    Writes three masks of rows to `changes`: those that differ from what `target` held anywhere,
    in the first column, and in the last.
    """
    function = _Function(7)
    builder = function.builder
    *tiles, target, dirty, odd_word, changes = function.arguments
    odd, wide_odd = function.repeated(odd_word), function.repeated(odd_word, 2 * LANES)
    nothing = function.constant([0] * LANES).value

    def step_rows(dirty: Any, *found: Any) -> tuple[Any, list[Any]]:
        first, last_start = builder.cttz(dirty, ir.IntType(1)(1)), _WORD(64 - LANES)
        first = builder.select(builder.icmp_unsigned("<", first, last_start), first, last_start)

        def read(plane: int, side: int) -> _Vector:
            address = function.offset(function.offset(tiles[side + 1], first), TILE_WORDS, plane)
            return function.load(address, 2 * LANES)

        shared = function.along_row(circuit, read, wide_odd)
        planes = circuit.across_rows(
            lambda n, dy: shared[n].lanes([dy + 1 + lane for lane in range(LANES)]), odd
        )
        differs = _Vector(builder, nothing)
        for plane, vector in enumerate(planes):
            address = function.offset(function.offset(target, first), plane * TILE_WORDS + 1)
            differs |= function.load(address) ^ vector
            function.store(address, vector)

        row_bits = function.repeated(builder.shl(_WORD(1), first)).value
        row_bits = _Vector(
            builder, builder.shl(row_bits, function.constant(list(range(LANES))).value)
        )
        masks = []
        for mask, part in zip(found, (differs, differs << 63, differs >> 63), strict=True):
            changed = builder.sext(builder.icmp_unsigned("!=", part.value, nothing), nothing.type)
            masks.append(builder.or_(mask, builder.and_(changed, row_bits.value)))
        dirty = builder.and_(dirty, builder.shl(_WORD(-1 << LANES), first))
        return builder.icmp_unsigned("!=", dirty, _WORD(0)), [dirty, *masks]

    _, *masks = function.loop([dirty, nothing, nothing, nothing], step_rows)
    for n, mask in enumerate(masks):
        merged, lanes = _Vector(builder, mask), LANES
        while lanes := lanes // 2:
            merged = merged.lanes(list(range(lanes))) | merged.lanes(list(range(lanes, 2 * lanes)))
        function.store(function.offset(changes, n), merged)
    return Kernel(function)


@lru_cache(maxsize=64)
def leaf_kernel(circuit: Circuit) -> Kernel:
    """`kernel(north_west, north_east, south_west, south_east, target, generations, odd)`

    Writes the 16×16 middle of four leaves, 0 to 8 generations on. The square is held as 32 rows of
    32 bits, and its rim goes stale by a cell each generation.
    """
    function = _Function(7)
    builder = function.builder
    *leaves, target, generations, odd_word = function.arguments
    half, row = ir.VectorType(ir.IntType(16), 16), ir.VectorType(ir.IntType(32), 32)

    def joined(first: Any, second: Any, chosen: list[int]) -> Any:
        return builder.shuffle_vector(
            first, second, ir.VectorType(ir.IntType(32), len(chosen))(chosen)
        )

    def square(plane: int) -> _Vector:
        parts = [
            function.load(function.offset(leaf, LEAF_WORDS, plane), LEAF_WORDS) for leaf in leaves
        ]
        parts = [builder.bitcast(part.value, half) for part in parts]
        side_by_side = [n // 2 + 16 * (n % 2) for n in range(32)]
        north, south = (joined(parts[n], parts[n + 1], side_by_side) for n in (0, 2))
        return _Vector(builder, builder.bitcast(joined(north, south, list(range(64))), row))

    def step(left: Any, odd: Any, *values: Any) -> tuple[Any, list[Any]]:
        planes = [_Vector(builder, value) for value in values]
        parity = function.repeated(odd, 32)
        shared = circuit.along_row(
            lambda plane, dx: planes[plane] << 1 if dx < 0 else planes[plane] >> dx, parity
        )
        planes = circuit.across_rows(
            lambda n, dy: shared[n].lanes([(lane + dy) % 32 for lane in range(32)]), parity
        )
        left = builder.sub(left, _WORD(1))
        following = [left, builder.not_(odd), *(plane.value for plane in planes)]
        return builder.icmp_signed(">", left, _WORD(0)), following

    def store_middle(values: list[Any]) -> None:
        for plane, value in enumerate(values):
            middle = _Vector(builder, value).lanes(list(range(8, 24))) >> 8
            narrow = _Vector(builder, builder.trunc(middle.value, half))
            function.store(function.offset(target, LEAF_WORDS, plane), narrow)

    start = [square(plane).value for plane in range(circuit.planes)]
    with builder.if_else(builder.icmp_signed("==", generations, _WORD(0))) as (at_once, later):
        with at_once:
            store_middle(start)
        with later:
            odd = builder.trunc(odd_word, ir.IntType(32))
            store_middle(function.loop([generations, odd, *start], step)[2:])
    return Kernel(function)
