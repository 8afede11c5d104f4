"""Plain records that Python and the kernels share, declared once by their annotations.

A `Struct` is a ctypes structure. A field is a number, another struct (held by address) or a
`Span` (the address and length of a NumPy array). Python keeps alive whatever it assigns, so a
kernel takes one pointer for a whole world or search and counts no references. Numbers of any
width read as `int` or `float`.
"""

import ctypes
from typing import Annotated, Any, ClassVar, NoReturn, Protocol, Self, TypeVar, get_args, get_origin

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


class Struct(ctypes.Structure):
    """Base of the classes that `@struct` lays out."""

    dtype: ClassVar[np.dtype[Any]]

    def array(self, field: str) -> NDArray[Any]:
        """The NumPy array behind a span."""
        array: NDArray[Any] = self.__dict__[field]
        return array

    @classmethod
    def zeros(cls, count: int) -> NDArray[Any]:
        """An array of these structs, to assign to a span."""
        return np.zeros(count, cls.dtype)

    def __reduce__(self) -> NoReturn:
        raise TypeError("searches and tables hold addresses, and cannot be copied or pickled")

    def __deepcopy__(self, memo: object) -> Self:
        self.__reduce__()


S = TypeVar("S", bound=Struct)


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
    """Lay out a `Struct` in the order of its annotations."""
    fields: list[tuple[str, Any]] = []
    for name, annotation in cls.__annotations__.items():
        if is_span(annotation):
            fields += [(f"{name}_address", ctypes.c_int64), (f"{name}_length", ctypes.c_int64)]
            setattr(cls, name, _span_field(name, storage(get_args(annotation)[0])))
        elif is_struct(annotation):
            fields.append((f"{name}_address", ctypes.c_int64))
            setattr(cls, name, _struct_field(name, annotation))
        else:
            fields.append((name, storage(annotation)))
    cls._fields_ = fields
    cls.dtype = np.dtype(cls)
    return cls


def _span_field(name: str, element: Any) -> property:
    address, length, dtype = f"{name}_address", f"{name}_length", np.dtype(element)

    def read(owner: Struct) -> Any:
        return (element * getattr(owner, length)).from_address(getattr(owner, address))

    def write(owner: Struct, array: NDArray[Any]) -> None:
        if array.dtype != dtype or not array.flags.c_contiguous:
            raise TypeError(f"{name} must be a contiguous array of {dtype}, not {array.dtype}")
        setattr(owner, address, array.ctypes.data)
        setattr(owner, length, array.size)
        owner.__dict__[name] = array

    return property(read, write)


def _struct_field(name: str, cls: type[Struct]) -> property:
    address = f"{name}_address"

    def read(owner: Struct) -> Struct:
        return cls.from_address(getattr(owner, address))

    def write(owner: Struct, value: Struct | None) -> None:
        setattr(owner, address, 0 if value is None else ctypes.addressof(value))
        owner.__dict__[name] = value

    return property(read, write)


def prefetch(record: Struct) -> None:
    """Start fetching a struct that will soon be read. Any address is safe."""


def prefetch_item(span: Span[Any], index: int) -> None:
    """The same for an element of a span, at any index."""


def lowest_bit(mask: int) -> int:
    """The index of the lowest set bit of a mask that is not zero."""
    return (mask & -mask).bit_length() - 1
