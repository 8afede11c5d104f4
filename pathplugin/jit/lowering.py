"""Teaches Numba the structs and spans of `structs.py`.

A struct is a pointer, and a span a pointer and a length. Every load and store is tagged with its
field, which tells LLVM that writing one field leaves the others as they were, so that it may keep
them in registers. `NUMBA_BOUNDSCHECK=1` checks spans as it does arrays.
"""

import ctypes
import inspect
import operator
from collections.abc import Callable
from typing import Any, get_args, get_origin

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
    unbox,
)

from pathplugin.jit.structs import (
    S,
    at_like,
    call_at,
    count_up,
    drop_gil,
    is_span,
    is_struct,
    lowest_bit,
    prefetch,
    prefetch_item,
    storage,
    take_gil,
)


class StructType(types.Type):  # type: ignore[misc]
    def __init__(self, cls: Any) -> None:
        self.cls = cls
        super().__init__(f"{cls.__module__}.{cls.__name__}")


class SpanType(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        self.element, stored = element, storage(element)
        super().__init__(f"pathplugin.Span[{stored.__module__}.{stored.__name__}]")


register_model(StructType)(models.OpaqueModel)


@register_model(SpanType)
class _SpanModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, span: SpanType) -> None:
        super().__init__(manager, span, [("data", types.voidptr), ("length", types.int64)])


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


def _stored_type(annotation: Any) -> Any:
    if is_span(annotation) or is_struct(annotation):
        return numba_type(annotation)
    return from_dtype(np.dtype(storage(annotation)))


def _tag(builder: Any, access: Any, name: str) -> None:
    node = builder.module.add_metadata
    zero = ir.IntType(64)(0)
    kind = node([name, node(["pathplugin"]), zero])
    access.set_metadata("tbaa", node([kind, kind, zero]))


def _load(context: Any, builder: Any, address: Any, annotation: Any, tag: str) -> Any:
    stored = _stored_type(annotation)
    model = context.data_model_manager[stored]
    data = builder.load(builder.bitcast(address, model.get_data_type().as_pointer()))
    _tag(builder, data, tag)
    return context.cast(builder, model.from_data(builder, data), stored, numba_type(annotation))


def _store(
    context: Any, builder: Any, address: Any, annotation: Any, tag: str, value: Any, given: Any
) -> None:
    stored = _stored_type(annotation)
    data = context.data_model_manager[stored].as_data(
        builder, context.cast(builder, value, given, stored)
    )
    _tag(builder, builder.store(data, builder.bitcast(address, data.type.as_pointer())), tag)


def _field(builder: Any, owner: StructType, pointer: Any, name: str) -> tuple[Any, Any, str]:
    """A field's address, annotation and tag."""
    declarer, stored, annotation = owner.cls.fields[name]
    offset = getattr(declarer, stored).offset
    address = builder.gep(pointer, [ir.IntType(64)(offset)], inbounds=True)
    return address, annotation, f"{declarer.__name__}.{name}"


def _element(context: Any, builder: Any, span: SpanType, value: Any, index: Any) -> Any:
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, index, builder.extract_value(value, 1))
    offset = builder.mul(index, index.type(ctypes.sizeof(storage(span.element))))
    return builder.gep(builder.extract_value(value, 0), [offset], inbounds=True)


@infer_getattr
class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = StructType

    def generic_resolve(self, owner: StructType, name: str) -> Any:
        if name in owner.cls.fields:
            return numba_type(owner.cls.fields[name].annotation)
        member = getattr(owner.cls, name)
        return numba_type(type(member)) if isinstance(member, int | float) else member.bind(owner)


@lower_getattr_generic(StructType)
def _get_attribute(context: Any, builder: Any, owner: StructType, pointer: Any, name: str) -> Any:
    if name in owner.cls.fields:
        return _load(context, builder, *_field(builder, owner, pointer, name))
    constant = getattr(owner.cls, name)
    return context.get_constant(numba_type(type(constant)), constant)


@lower_setattr_generic(StructType)
def _set_field(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    owner, given = signature.args
    _store(context, builder, *_field(builder, owner, args[0], name), args[1], given)


@type_callable(operator.getitem)
def _type_get_item(context: Any) -> Any:
    return lambda span, index: numba_type(span.element) if isinstance(span, SpanType) else None


@lower_builtin(operator.getitem, SpanType, types.Integer)
def _get_item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    span = signature.args[0]
    address = _element(context, builder, span, args[0], args[1])
    if is_struct(span.element):
        return address
    return _load(context, builder, address, span.element, span.name)


@type_callable(operator.setitem)
def _type_set_item(context: Any) -> Any:
    return lambda span, index, value: types.none if isinstance(span, SpanType) else None


@lower_builtin(operator.setitem, SpanType, types.Integer, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    span, _, given = signature.args
    address = _element(context, builder, span, args[0], args[1])
    _store(context, builder, address, span.element, span.name, args[2], given)
    return context.get_dummy_value()


@type_callable(len)
def _type_length(context: Any) -> Any:
    return lambda span: types.int64 if isinstance(span, SpanType) else None


@lower_builtin(len, SpanType)
def _length(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.extract_value(args[0], 1)


@type_callable(lowest_bit)
def _type_lowest_bit(context: Any) -> Any:
    return lambda mask: types.int64


@lower_builtin(lowest_bit, types.Integer)
def _lowest_bit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.cttz(args[0], cgutils.true_bit)


@type_callable(prefetch_item)
def _type_prefetch_item(context: Any) -> Any:
    return lambda span, index: types.none


@lower_builtin(prefetch_item, SpanType, types.Integer)
def _prefetch_item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    size = ctypes.sizeof(storage(signature.args[0].element))
    offset = builder.mul(args[1], args[1].type(size))
    address = builder.gep(builder.extract_value(args[0], 0), [offset])
    return _prefetch(context, builder, signature, [address])


@type_callable(prefetch)
def _type_prefetch(context: Any) -> Any:
    return lambda record: types.none


@lower_builtin(prefetch, StructType)
def _prefetch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    (address,) = args
    to_read, keep_close, as_data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
    kind = ir.FunctionType(ir.VoidType(), [address.type, *3 * [cgutils.int32_t]])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(hint, [address, to_read, keep_close, as_data])
    return context.get_dummy_value()


type_callable(count_up)(lambda context: lambda record: types.int64)


@lower_builtin(count_up, StructType)
def _count_up(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    first = builder.bitcast(args[0], cgutils.intp_t.as_pointer())
    return builder.atomic_rmw("add", first, cgutils.intp_t(1), "monotonic")


type_callable(drop_gil)(lambda context: lambda: types.int64)
type_callable(take_gil)(lambda context: lambda thread: types.none)


@lower_builtin(drop_gil)
def _drop_gil(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.ptrtoint(context.get_python_api(builder).save_thread(), ir.IntType(64))


@lower_builtin(take_gil, types.Integer)
def _take_gil(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    context.get_python_api(builder).restore_thread(builder.inttoptr(args[0], cgutils.voidptr_t))
    return context.get_dummy_value()


type_callable(call_at)(lambda context: lambda address, one, two, three, four: types.int64)


@lower_builtin(call_at, types.Integer, types.VarArg(types.Any))
def _call_at(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    convention, given = context.call_conv, signature.args[1:]
    kind = convention.get_function_type(types.int64, given).as_pointer()
    function = builder.inttoptr(args[0], kind)
    status, result = convention.call_function(builder, function, types.int64, given, args[1:])
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return result


@type_callable(at_like)
def _type_at_like(context: Any) -> Any:
    return lambda example, address: example


@lower_builtin(at_like, StructType, types.Integer)
def _at_address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.inttoptr(args[-1], cgutils.voidptr_t)


def viewer(cls: type[S]) -> Callable[[int], S]:
    """A function, for kernels and Python alike, that gives the struct lying at an address."""

    def view(address: int) -> S:
        return cls.from_address(address)

    type_callable(view)(lambda context: lambda address: StructType(cls))
    lower_builtin(view, types.Integer)(_at_address)
    return view


def _memory_of(exporter: Any, unboxer: Any) -> tuple[Any, Any, Any]:
    """The address and size of an argument's memory, and whether asking for them failed."""
    builder, api = unboxer.builder, unboxer.pyapi
    buffer = api.alloca_buffer()
    failed = cgutils.is_not_null(builder, api.get_buffer(exporter, buffer))
    head = ir.LiteralStructType([cgutils.voidptr_t, api.pyobj, api.py_ssize_t])  # of a Py_buffer
    fields = builder.load(builder.bitcast(buffer, head.as_pointer()), align=1)
    api.release_buffer(buffer)
    return builder.extract_value(fields, 0), builder.extract_value(fields, 2), failed


@unbox(StructType)
def _unbox_struct(owner: StructType, exporter: Any, unboxer: Any) -> Any:
    address, _, failed = _memory_of(exporter, unboxer)
    return NativeValue(address, is_error=failed)


@unbox(SpanType)
def _unbox_span(span: SpanType, exporter: Any, unboxer: Any) -> Any:
    address, size, failed = _memory_of(exporter, unboxer)
    length = unboxer.builder.udiv(size, size.type(ctypes.sizeof(storage(span.element))))
    value = cgutils.make_anonymous_struct(unboxer.builder, [address, length])
    return NativeValue(value, is_error=failed)
