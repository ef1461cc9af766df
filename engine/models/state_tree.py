"""Turns a model's state into JSON and a list of arrays for a saved run, and back again.

None, bools, text, floats and most integers stand for themselves. Any other object becomes a *node*,
a dict with a "kind":

    {"u": u, "waves": 3}   ─►   {"kind": "container", "type": "dict", "id": 0, "attributes": {},
                                 "items": [["u", {"kind": "array", "array": 0, ...}], ["waves", 3]]}

An object that occurs twice is written once, and arrays that share memory still do on reading.

The file names classes, but reading imports nothing and calls no `__init__`. It makes only objects
of the classes that the model already has. It walks the model's present state alongside the nodes,
and where it finds one of the user's own objects, it arranges to refill that object, for the reasons
that `snapshot.py` gives. Nothing is changed until the resulting `SavedState` is restored.
"""

import copy
import sys
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import is_dataclass
from enum import Enum
from numbers import Number
from types import FunctionType, ModuleType, NoneType, SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.grid.arrays import is_grid
from lifescope.engine.models import parts
from lifescope.engine.models.shared_memory import offset_in, shared_buffers
from lifescope.engine.models.snapshot import SavedState
from lifescope.engine.system.errors import FileError, OptionError

Node = Any
Outline = dict[str, str]
"""A description of each part of a state, by its path, as in {"state[0]": "a number"}."""
Contents = Iterable[tuple[Any, tuple[Any, dict[str, Any]]]]
"""Pairs of a container in a model's state, and the (items, attributes) to fill it with."""

_PLAIN = NoneType, bool, str, float
_STANDARD_CLASSES = tuple, list, dict, SimpleNamespace
_BIT_GENERATORS = "PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64"
_MISSING: Any = object()


class MismatchError(FileError):
    """The error when a saved run does not match the model that is loading it."""


def _label(part: Any) -> str:
    """Return the name by which a saved run refers to an object's class.

    The name for a GridKit grid includes its bounds and its CRS.
    """
    if is_grid(part):
        bounds = ", ".join(f"{edge:.10g}" for edge in part.bounds)
        return f"{type(part).__name__} over ({bounds})" + (
            f" in {part.crs.name}" if part.crs else ""
        )
    return part.__name__ if _is_code(part) else type(part).__name__


def _is_code(part: Any) -> bool:
    return isinstance(part, type | FunctionType | ModuleType)


def _is_xarray(part: Any) -> bool:
    xarray = sys.modules.get("xarray")
    return bool(xarray and type(part) in (xarray.DataArray, xarray.Dataset))


def _is_container(part: Any) -> bool:
    """Return whether `part` is a container whose items and attributes a saved run can hold.

    That is a list, a deque, a dict, a dataclass, or an instance of a class that does not customise
    how it is created, copied or pickled.
    """
    if isinstance(part, list | deque | dict) or is_dataclass(type(part)):
        return True
    is_other = isinstance(part, set | np.ndarray) or parts.is_constant(part)
    return not is_other and parts.is_container(part) and parts.contents_of(part)[0] is None


def _as_dict(labelled: Any) -> dict[str, Any]:
    """Return a DataArray or Dataset as xarray's own dict, with copies of the coordinates."""
    fields: dict[str, Any] = labelled.to_dict(data="array")
    for coordinate in fields["coords"].values():
        coordinate["data"] = np.array(coordinate["data"])
    for variable in fields.get("data_vars", {"": fields}).values():
        variable["data"] = np.asarray(variable["data"])
    return fields


def _shared_buffers_in(roots: Iterable[Any]) -> set[int]:
    """Return the ids of contiguous numpy arrays whose memory several arrays in `roots` share."""
    return shared_buffers(filter(parts.is_array, parts.parts_of(roots)))


def _position_in_owner(view: NDArray[Any]) -> dict[str, Any]:
    """Return a view's shape, offset and strides within the array that owns its memory."""
    offset = offset_in(parts.memory_owner(view), view)
    return {"shape": list(view.shape), "offset": offset, "strides": list(view.strides)}


def _axes_of(array: NDArray[Any]) -> list[int]:
    """Return an array's axes in their order in memory, on which the rounding of a sum depends."""
    return sorted(range(array.ndim), key=lambda axis: -abs(array.strides[axis]))


class TreeWriter:
    """Converts the objects in one model's state into JSON values and arrays, for a saved run."""

    def __init__(self, roots: Iterable[Any], arrays: list[NDArray[Any]]) -> None:
        """Prepare to convert the objects in `roots` to JSON. Their arrays are added to `arrays`."""
        self._arrays = arrays
        self.left_out: list[str] | None = None
        """The paths, such as "model.log", of a model's objects that were skipped as unsaveable.

        If this is None, such an object raises `OptionError` instead of being skipped.
        """
        self._shared_buffers = _shared_buffers_in(roots)
        self._seen: dict[int, tuple[int, Any]] = {}
        """A (serial number, object) pair for each object converted to JSON so far, by its id.

        Holding the object stops Python from reusing its id.
        """

    def node(self, part: Any, path: str) -> Node:
        """Return the JSON form of `part`, an object in a model's state.

        If it cannot be saved, the `OptionError` names it by `path`, such as "state.grid".
        """
        if type(part) in _PLAIN or (type(part) is int and abs(part) < 2**53):
            return part
        if value := self._value(part):
            return value
        if id(part) in self._seen:
            return {"kind": "same", "as": self._seen[id(part)][0]}
        number = len(self._seen)
        self._seen[id(part)] = number, part
        if fields := self._object(part, path):
            return {"id": number, **fields}
        if self.left_out is None:
            raise OptionError(
                f"{path} is of the type {_label(part)}, which a saved run cannot hold",
                "keep arrays and numbers in tuples, lists, dicts and dataclasses",
            )
        self.left_out.append(path)
        return {"id": number, "kind": "left out"}

    def _value(self, part: Any) -> dict[str, Any] | None:
        """Return the JSON form of a constant in a model's state, such as a number or enum member.

        Functions, classes and objects that are never copied, such as figures, also count as
        constants. Return None for any other object.
        """
        if isinstance(part, Enum):
            return {"kind": "enum", "type": _label(part), "name": part.name}
        if isinstance(part, np.generic) and not isinstance(part, np.void):
            array = np.array(part)
            return {"kind": "scalar", "dtype": array.dtype.str, "hex": array.tobytes().hex()}
        if type(part) is int:
            return {"kind": "int", "hex": hex(part)}
        if type(part) is complex:
            return {"kind": "complex", "parts": [part.real, part.imag]}
        if _is_code(part) or parts.is_never_copied(part):
            return {"kind": "kept", "type": _label(part)}
        return None

    def _object(self, part: Any, path: str) -> dict[str, Any] | None:
        if type(part) is np.ma.MaskedArray:
            names = "data", "mask", "fill_value", "hardmask"
            return {"kind": "masked"} | {one: self.node(getattr(part, one), path) for one in names}
        if type(part) in (np.ndarray, np.memmap):
            return self._array(part, path)
        if _is_xarray(part):
            fields = self.node(_as_dict(part), path)
            return {"kind": "xarray", "type": _label(part), "fields": fields}
        if type(part) is np.random.Generator:
            return {"kind": "generator", "state": self.node(part.bit_generator.state, path)}
        if isinstance(part, tuple):
            return {"kind": "tuple", "type": _label(part), "items": self._items(part, path)}
        if not _is_container(part):
            return None
        items, attributes = parts.contents_of(part)
        if isinstance(part, dict):
            items = [
                [self.node(key, path), self.node(one, f"{path}[{key!r}]")] for key, one in items
            ]
        elif items:
            items = self._items(items, path)
        named = {name: self.node(one, f"{path}.{name}") for name, one in attributes.items()}
        return {"kind": "container", "type": _label(part), "items": items, "attributes": named}

    def _items(self, items: Iterable[Any], path: str) -> list[Node]:
        return [self.node(one, f"{path}[{index}]") for index, one in enumerate(items)]

    def _array(self, array: NDArray[Any], path: str) -> dict[str, Any] | None:
        if array.dtype.hasobject:
            # xarray keeps the text of a coordinate as objects.
            is_text = array.ndim == 1 and set(map(type, array)) == {str}
            return {"kind": "texts", "items": array.tolist()} if is_text else None
        owner = parts.memory_owner(array)
        is_view = owner is not array and id(owner) in self._shared_buffers
        if is_view and array.dtype == owner.dtype and 0 < array.size <= owner.size:
            return {
                "kind": "view",
                "of": self.node(owner, path),
                "place": _position_in_owner(array),
            }
        self._arrays.append(array)
        is_shared = id(array) in self._shared_buffers
        number = len(self._arrays) - 1
        return {"kind": "array", "array": number, "axes": _axes_of(array), "is_shared": is_shared}


class TreeReader:
    """Converts the JSON values (nodes) in a saved run back into the objects of a model's state.

    A malformed node may raise any exception.
    """

    def __init__(
        self,
        arrays: Sequence[NDArray[Any]],
        roots: Iterable[Any],
        first: SavedState | None,
        classes: Iterable[type],
    ) -> None:
        """Prepare to load a saved run into an existing model.

        `roots` holds the model's present state, and the variables and objects that refer to it.
        `first` is its snapshot of generation 0, and `classes` are the classes that its functions
        name. Loading can make objects only of built-in types and of classes found in those three.
        """
        present = list(parts.parts_of(roots))
        self._arrays = dict(enumerate(arrays))
        self._shared_buffers = _shared_buffers_in(present)
        own = [one for one, _ in (*first.arrays, *first.containers)] if first else present
        self._unfilled = {id(one) for one in (*own, *map(parts.memory_owner, own))}
        """The ids of a model's arrays and containers that are still free to take loaded data.

        Loading a saved run overwrites the model's own objects in place where it can. An id is
        removed once its object is chosen for that, so that no object is overwritten twice.
        """
        earlier = parts.parts_of([first.values, first.containers] if first else [])
        self._examples = {_label(one): one for one in (*earlier, *present)}
        """A dict from a class's name in a saved run to an instance of it in the model's state."""
        held = (
            one for part in self._examples.values() for one in parts.attributes_of(part).values()
        )
        enums = (type(one) for one in held if isinstance(one, Enum))
        self._classes = {one.__name__: one for one in (*classes, *enums, *_STANDARD_CLASSES)}
        self._by_number: dict[int, Any] = {}
        self._built: list[Any] = []
        self._fills: list[tuple[Any, Any]] = []
        self.refills: list[tuple[Any, Any]] = []
        """Pairs of a container in a model's state, and the contents from a file to put in it."""

    def snapshot(self, roots: Any) -> SavedState:
        """Return a snapshot that, when restored, gives a model the objects read from a saved run.

        `roots` holds those objects: the state, and the variables through which `step` reaches it.
        """
        return SavedState(roots, self._fills, self.refills, [roots, *self._built], nbytes=0)

    def part(self, node: Node, present: Any = _MISSING) -> Any:
        """Return the object that `node`, a JSON value in a saved run, stands for.

        `present` is the object that the model now has at the same place in its state.
        """
        if type(node) in (*_PLAIN, int):
            return node
        part = self._read(node, present)
        if "id" in node:
            self._by_number[node["id"]] = part
        self._built.append(part)
        return part

    def _read(self, node: Node, present: Any) -> Any:
        match node["kind"]:
            case "same":
                return self._by_number[node["as"]]
            case "int":
                return int(node["hex"], 16)
            case "complex":
                return complex(*node["parts"])
            case "scalar":
                (scalar,) = np.frombuffer(bytes.fromhex(node["hex"]), node["dtype"])
                return scalar
            case "enum":
                return self._class_of(node, present).__members__[node["name"]]  # type: ignore[attr-defined]
            case "kept":
                return present if _label(present) == node["type"] else self._example_of(node)
            case "left out":
                return None if present is _MISSING else present
            case "texts":
                return np.array(list(map(str, node["items"])), object)
            case "array":
                return self._array(node, present)
            case "view":
                return self._view(node, present)
            case "masked":
                return self._masked(node, present)
            case "xarray":
                fields = self.part(node["fields"], _as_dict(present) if _is_xarray(present) else {})
                return self._class_of(node, present).from_dict(fields)  # type: ignore[attr-defined]
            case "generator":
                return self._generator(self.part(node["state"]), present)
            case "tuple":
                items = self._items(node["items"], present)
                return tuple.__new__(self._class_of(node, present), items)
            case "container":
                return self._container(node, present)
        raise ValueError(node["kind"])

    def _example_of(self, node: Node) -> Any:
        if node["type"] not in self._examples:
            raise MismatchError(f"it holds a {str(node['type'])[:80]}, and the model has none")
        return self._examples[node["type"]]

    def _class_of(self, node: Node, present: Any) -> type:
        if _label(present) == node["type"]:
            return type(present)
        return self._classes.get(node["type"]) or type(self._example_of(node))

    def _claim(self, present: Any) -> bool:
        """Return whether data from a saved run may overwrite the object `present` in place.

        Only an object that the model started with qualifies, and only on the first call for it.
        """
        is_own = id(present) in self._unfilled
        self._unfilled.discard(id(present))
        return is_own

    def _array(self, node: Node, present: Any) -> Any:
        axes = node["axes"]
        array = self._arrays.pop(node["array"]).transpose(axes)
        array = np.asarray(array, order="C").transpose(np.argsort(axes))
        if not isinstance(present, np.ndarray) or np.ma.isMaskedArray(present):
            return array
        owner = parts.memory_owner(present)
        is_alike = (present.shape, present.dtype) == (array.shape, array.dtype)
        is_alike = is_alike and _axes_of(present) == axes
        # Filling one of several arrays that share memory would overwrite the others.
        is_whole = present is owner and node["is_shared"]
        if not is_alike or (id(owner) in self._shared_buffers and not is_whole):
            return array
        if not present.flags.writeable:
            return present if present.tobytes() == array.tobytes() else array
        if (node["is_shared"] and not is_whole) or not self._claim(owner):
            return array
        self._fills.append((present, array))
        return present

    def _view(self, node: Node, present: Any) -> Any:
        present_owner = parts.memory_owner(present)
        owner, place = self.part(node["of"], present_owner), node["place"]
        is_plain = type(present) is np.ndarray and owner is present_owner
        if is_plain and present.dtype == owner.dtype and _position_in_owner(present) == place:
            return present
        if owner.dtype.hasobject or not 0 < np.prod(place["shape"], dtype=float) <= owner.size:
            raise ValueError("place")
        # numpy refuses a view that reaches outside the owner's memory.
        return np.ndarray(place["shape"], owner.dtype, owner, place["offset"], place["strides"])

    def _masked(self, node: Node, present: Any) -> Any:
        present_data = present.data if np.ma.isMaskedArray(present) else _MISSING
        data = self.part(node["data"], present_data)
        mask, fill_value, is_hard = (
            self.part(node[one]) for one in ("mask", "fill_value", "hardmask")
        )
        if fill_value == np.ma.default_fill_value(data):
            fill_value = None  # numpy refuses its own default if the dtype is too small for it.
        masked = np.ma.MaskedArray(data, mask, fill_value=fill_value, hard_mask=is_hard)
        if data is not present_data or present.hardmask or not data.flags.writeable:
            return masked
        self._fills.append((present, masked))
        return present

    def _generator(self, state: dict[str, Any], present: Any) -> Any:
        # numpy does not check these two positions, and would read outside its buffers.
        is_inside = (
            0 <= state["state"].get("pos", 0) <= 624 and 0 <= state.get("buffer_pos", 0) <= 4
        )
        if not is_inside or state["bit_generator"] not in _BIT_GENERATORS:
            raise ValueError("generator")
        bits = getattr(np.random, state["bit_generator"])(0)
        bits.state = state
        present_bits = getattr(present, "bit_generator", None)
        if type(present_bits) is not type(bits) or not self._claim(present_bits):
            return np.random.Generator(bits)
        self.refills.append((present_bits, parts.contents_of(bits)))
        return present

    def _items(self, nodes: list[Node], present: Any) -> list[Any]:
        held = dict(enumerate(present)) if isinstance(present, tuple | list | deque) else {}
        return [self.part(node, held.get(index, _MISSING)) for index, node in enumerate(nodes)]

    def _container(self, node: Node, present: Any) -> Any:
        is_alike = _label(present) == node["type"]
        if not is_alike and (kind := self._classes.get(node["type"])):
            blank, present = kind.__new__(kind), _MISSING  # type: ignore[call-overload]
        else:
            present = present if is_alike else _MISSING
            blank = copy.copy(present if is_alike else self._example_of(node))
        if not _is_container(blank) or any(name[:2] == "__" for name in node["attributes"]):
            raise ValueError("container")
        container = self._by_number[node["id"]] = present if self._claim(present) else blank
        items: Any = None
        if isinstance(blank, dict):
            held = present if is_alike else {}
            pairs = ((self.part(key), one) for key, one in node["items"])
            items = [(key, self.part(one, held.get(key, _MISSING))) for key, one in pairs]
        elif isinstance(blank, list | deque):
            items = self._items(node["items"], present)
        attributes = {}
        held = parts.attributes_of(blank)
        for name, one in node["attributes"].items():
            # The attributes of an example belong elsewhere in the state, and are never refilled.
            is_kept = isinstance(one, dict) and one["kind"] == "kept"
            attributes[name] = self.part(
                one, held.get(name, _MISSING) if is_alike or is_kept else _MISSING
            )
        # `blank` is filled first, so that any error comes before the user's own object is changed.
        parts.set_contents(blank, items, attributes)
        if container is present:
            self.refills.append((present, (items, attributes)))
        return container


def outline_of(state: Any, contents: Contents = ()) -> Outline:
    """Describe the structure of a state: its containers, and the shapes and dtypes of its arrays.

    A container that is in `contents` is described as if it had the contents given there.
    """
    replaced = {id(container): held for container, held in contents}
    outline: Outline = {}
    described: dict[int, str] = {}
    waiting = deque([("state", state)])
    while waiting:
        path, part = waiting.popleft()
        # A container is opened only once, since it may contain itself.
        if id(part) not in described:
            described[id(part)], children = _describe(part, replaced)
            waiting += ((path + step, child) for step, child in children)
        outline[path] = described[id(part)]
    return outline


def _describe(part: Any, replaced: Mapping[int, Any]) -> tuple[str, list[tuple[str, Any]]]:
    """Return a phrase for an object's type and structure, and a list of the objects inside it.

    Each of those comes with the text that selects it, such as "[0]" or ".grid".
    """
    if isinstance(part, Number | np.generic):
        return "a number", []
    if isinstance(part, np.ndarray):
        masked = "masked " if np.ma.isMaskedArray(part) else ""
        return f"a {masked}{part.dtype} array of shape {part.shape}", []
    if _is_xarray(part):
        arrays = part.data_vars.values() if hasattr(part, "data_vars") else [part]
        shapes = ", ".join(f"{one.dtype} {dict(one.sizes)}" for one in arrays)
        ends = (
            f"{name} from {one[0]} to {one[-1]}" for name, one in part.indexes.items() if len(one)
        )
        return ", ".join([f"a {_label(part)} of {shapes}", *sorted(ends)]), []
    if not (isinstance(part, tuple) or _is_container(part)):
        return "None" if part is None else f"a {type(part).__name__}", []
    items, attributes = replaced.get(id(part)) or parts.contents_of(part)
    items = part if isinstance(part, tuple) else items
    text = f"a {_label(part)}"
    children = [(f".{name}", attributes[name]) for name in sorted(attributes)]
    if is_grid(part):
        return text, [(".data", attributes["_data"])]
    if isinstance(part, dict):
        by_key = {repr(key) if _has_fixed_repr(key) else "…": one for key, one in items}
        text += f" with the keys {', '.join(sorted(by_key))}" if by_key else " with no keys"
        children += [(f"[{key}]", by_key[key]) for key in sorted(by_key)]
    elif items is not None:
        text += f" of length {len(items)}"
        if not all(map(parts.is_constant, items)):
            children += [(f"[{index}]", one) for index, one in enumerate(items)]
    elif attributes:
        text += f" with {', '.join(sorted(attributes))}"
    return text, children


def _has_fixed_repr(key: Any) -> bool:
    """Return whether a dict's key is written the same in every process, with no address in it."""
    return " at 0x" not in repr(key)
