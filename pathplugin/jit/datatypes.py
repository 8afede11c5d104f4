"""What Numba takes structs, spans and kernels to be.

A struct is a pointer, and a span a pointer and a length. A method is the pointer to its struct.
"""

import functools
import inspect
from typing import Any, get_args, get_origin

import numpy as np
from numba import from_dtype, types
from numba.extending import models, register_model

from pathplugin.jit.structs import is_span, is_struct, storage


class StructType(types.Type):  # type: ignore[misc]
    def __init__(self, cls: Any) -> None:
        self.cls = cls
        super().__init__(f"{cls.__module__}.{cls.__name__}")


class SpanType(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        self.element, stored = element, storage(element)
        super().__init__(f"pathplugin.Span[{stored.__module__}.{stored.__name__}]")


class FunctionType(types.Dummy):  # type: ignore[misc]
    """A kernel or a primitive. If it is a method, `bound` holds the type of its struct."""

    def __init__(self, function: Any, *bound: StructType) -> None:
        self.typing_key, self.bound = function, bound
        super().__init__(function.__qualname__)

    @property
    def key(self) -> tuple[Any, ...]:
        return self.typing_key, self.bound


register_model(StructType)(models.OpaqueModel)
register_model(FunctionType)(models.OpaqueModel)


@register_model(SpanType)
class _SpanModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, span: SpanType) -> None:
        super().__init__(manager, span, [("data", types.voidptr), ("length", types.int64)])


@functools.cache
def numba_type(annotation: Any) -> Any:
    """The type that a kernel sees for an annotation."""
    if annotation is None:
        return types.none
    if is_span(annotation):
        return SpanType(get_args(annotation)[0])
    if is_struct(annotation):
        return StructType(annotation)
    if get_origin(annotation) is tuple:
        return types.Tuple([numba_type(item) for item in get_args(annotation)])
    if hasattr(annotation, "_fields"):  # a NamedTuple
        items = [*map(numba_type, inspect.get_annotations(annotation).values())]
        return types.BaseTuple.from_types(items, annotation)
    widened = {"b": types.boolean, "f": types.float64}
    return widened.get(np.dtype(storage(annotation)).kind, types.int64)


@functools.cache
def stored_type(annotation: Any) -> Any:
    """The type in which a field or an element lies in memory."""
    if is_span(annotation) or is_struct(annotation):
        return numba_type(annotation)
    return types.uint8 if annotation is bool else from_dtype(np.dtype(storage(annotation)))
