"""Plain records that Python and the kernels share, declared once by their annotations.

A `Struct` is a ctypes structure. A field is a number, another struct (held by address) or a
`Span` (the address and length of a NumPy array). Python keeps alive whatever it assigns, so a
kernel takes one pointer for a whole world or search and counts no references. Numbers of any
width read as `int` or `float`.

A struct may extend another, have kernels as methods, and have `ClassVar` constants. Methods and
constants are chosen when a kernel is compiled, so using them costs nothing.
"""

import ctypes
import inspect
import struct as packing
from collections.abc import Callable
from typing import (
    Annotated,
    Any,
    ClassVar,
    NamedTuple,
    NoReturn,
    Protocol,
    Self,
    TypeVar,
    get_args,
    get_origin,
)

import numpy as np
from numpy.typing import NDArray

Byte = Annotated[int, ctypes.c_uint8]
Int16 = Annotated[int, ctypes.c_int16]
Int32 = Annotated[int, ctypes.c_int32]

T = TypeVar("T")


class Span(Protocol[T]):
    """A contiguous array, seen flat. Negative indices do not wrap."""

    def __getitem__(self, index: int, /) -> T: ...
    def __setitem__(self, index: int, value: T, /) -> None: ...
    def __len__(self) -> int: ...


class Field(NamedTuple):
    owner: type  # the class that declares it
    stored: str  # its name for ctypes
    annotation: Any


class Struct(ctypes.Structure):
    """Base of the classes that `@struct` lays out."""

    fields: ClassVar[dict[str, Field]] = {}

    def array(self, field: str) -> NDArray[Any]:
        """The NumPy array behind a span."""
        array: NDArray[Any] = self.__dict__[field]
        return array

    def arrays(self) -> dict[str, NDArray[Any]]:
        """All that have been assigned to its spans."""
        held = self.__dict__.items()
        return {name: a for name, a in held if name in self.fields and isinstance(a, np.ndarray)}

    def take_numbers(self, other: Self) -> None:
        """Copy every field that is neither a span nor a struct."""
        for name, field in self.fields.items():
            if field.stored == name:
                setattr(self, name, getattr(other, name))

    @classmethod
    def zeros(cls, count: int) -> NDArray[Any]:
        """An array of these structs, to assign to a span."""
        return np.zeros(count, _dtypes[cls])

    @classmethod
    def reader(cls, *names: str) -> Callable[..., tuple[Any, ...]]:
        """A function that reads several numbers at once. Name them in their order."""
        layout, end = "", 0
        for name in names:
            field, kind = getattr(cls, name), cls.fields[name].annotation
            layout += f"{field.offset - end}x{storage(kind)._type_}"
            end = field.offset + field.size
        return packing.Struct(layout).unpack_from

    def grow(self, field: str, length: int, allocate: Callable[..., Any] = np.empty) -> None:
        """Lengthen a span, and keep what it holds."""
        array = self.array(field)
        grown = allocate(length, array.dtype)
        grown.view(np.uint8)[: array.nbytes] = array.view(np.uint8)
        setattr(self, field, grown)

    def clone(self) -> Self:
        """A struct with the same numbers, which shares this one's arrays and structs."""
        clone = type(self).from_buffer_copy(self)
        clone.__dict__.update(self.__dict__)
        return clone

    def __reduce__(self) -> NoReturn:
        raise TypeError("searches and tables hold addresses, and cannot be copied or pickled")

    def __deepcopy__(self, memo: object) -> Self:
        self.__reduce__()


S = TypeVar("S", bound=Struct)
_number_at, _write_span = ctypes.c_int64.from_address, packing.Struct("qq").pack_into
_DATA = object.__basicsize__  # where an array has its address; `.ctypes` takes ten times as long
_dtypes: dict[type, Any] = {}


def is_struct(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Struct)


def is_span(annotation: Any) -> bool:
    return get_origin(annotation) is Span


def storage(annotation: Any) -> Any:
    """The ctypes type in which a number or a struct is stored."""
    if get_origin(annotation) is Annotated:
        return get_args(annotation)[1]
    numbers = {int: ctypes.c_int64, float: ctypes.c_double, bool: ctypes.c_bool}
    return numbers.get(annotation, annotation)


def struct(cls: type[S]) -> type[S]:
    """Lay out a `Struct` in the order of its annotations, after the fields of its base."""
    fields: list[tuple[str, Any]] = []
    cls.fields = dict(cls.fields)
    for name, annotation in inspect.get_annotations(cls).items():
        origin: Any = get_origin(annotation)
        if origin is ClassVar:
            continue
        stored, ctype = name, storage(annotation)
        if is_span(annotation):
            stored, ctype = f"_{name}", ctypes.c_int64 * 2
        elif is_struct(annotation):
            stored, ctype = f"_{name}", ctypes.c_int64
        fields.append((stored, ctype))
        cls.fields[name] = Field(cls, stored, annotation)
    cls._fields_ = fields
    for name, (owner, stored, annotation) in cls.fields.items():
        if owner is cls and is_span(annotation):
            element, offset = storage(get_args(annotation)[0]), getattr(cls, stored).offset
            setattr(cls, name, _span_field(name, element, offset))
        elif owner is cls and is_struct(annotation):
            setattr(cls, name, _struct_field(name, annotation))
    _dtypes[cls] = np.dtype(cls)
    return cls


def _span_field(name: str, element: Any, offset: int) -> property:
    stored, dtype = f"_{name}", _dtypes.get(element, np.dtype(element))

    def read(owner: Struct) -> Any:
        address, length = getattr(owner, stored)
        return (element * length).from_address(address)

    def write(owner: Struct, array: Any) -> None:
        if not isinstance(array, np.ndarray):  # a kernel is running as plain Python
            array = np.frombuffer(memoryview(array), dtype)
        if (array.dtype is not dtype and array.dtype != dtype) or not array.flags.c_contiguous:
            raise TypeError(f"{name} must be a contiguous array of {dtype}, not {array.dtype}")
        try:
            _write_span(owner, offset, _number_at(id(array) + _DATA).value, array.size)
        finally:  # even Ctrl-C must not leave an address whose memory nothing keeps
            owner.__dict__[name] = array

    return property(read, write)


def _struct_field(name: str, cls: type[Struct]) -> property:
    stored = f"_{name}"

    def read(owner: Struct) -> Struct:
        address, held = getattr(owner, stored), owner.__dict__.get(name)
        is_held = held is not None and ctypes.addressof(held) == address
        return held if is_held else cls.from_address(address)  # type: ignore[return-value]

    def write(owner: Struct, value: Struct | None) -> None:
        try:
            setattr(owner, stored, 0 if value is None else ctypes.addressof(value))
        finally:
            owner.__dict__[name] = value

    return property(read, write)


def at_like(example: S, address: int) -> S:
    """The struct at an address, taken to be of the same class as another."""
    return type(example).from_address(address)


def prefetch(record: Struct) -> None:
    """Start fetching a struct that will soon be read. Any address is safe."""


def prefetch_item(span: Span[Any], index: int) -> None:
    """The same for an element of a span, at any index."""


def count_up(record: Struct) -> int:
    """Add 1 to a struct's first field, which threads may share, and return what it was."""
    counter = _number_at(ctypes.addressof(record))
    counter.value += 1
    return counter.value - 1


def call_at(address: int, one: Any, two: Any, three: Any, four: Any) -> int:
    """Call the entry that has this `address_of`. It must return an integer."""
    result: int = ctypes.cast(address, ctypes.py_object).value(one, two, three, four)
    return result


def drop_gil() -> int:
    """Let other threads run Python, until `take_gil` is given what this returns."""
    return 0


def take_gil(thread: int) -> None:
    pass


def lowest_bit(mask: int) -> int:
    """The index of the lowest set bit of a mask that is not zero."""
    return (mask & -mask).bit_length() - 1
