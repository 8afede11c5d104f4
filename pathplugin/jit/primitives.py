"""The operations on structs and spans, and the built-ins that Numba would compile from Python.

Every load and store is tagged with its field, which tells LLVM that writing one field leaves the
others as they were, so that it may keep them in registers. `NUMBA_BOUNDSCHECK=1` checks spans as
it does arrays.
"""

import ctypes
import functools
import math
import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils

from pathplugin.jit import structs
from pathplugin.jit.datatypes import SpanType, StructType, numba_type, stored_type

_Lower = Callable[[Any, Any, Any, Any], Any]  # of a context, a builder, a signature and arguments
_NUMBER, _KNOWN = types.Number | types.Boolean, types.IntegerLiteral
_INT = ir.IntType(64)


class Primitive(NamedTuple):
    parameters: tuple[Any, ...]  # classes of types; any further arguments are free
    result: Callable[..., Any]  # of a typing context and the arguments' types
    lower: _Lower


_primitives: dict[Any, list[Primitive]] = {}


def primitive(function: Any, *parameters: Any, result: Any = types.none) -> Callable[[_Lower], Any]:
    """Say how to lower a function. Its `result` is a type, or a function as in `Primitive`."""
    typer = (lambda *_: result) if isinstance(result, types.Type) else result

    def register(lower: _Lower) -> _Lower:
        _primitives.setdefault(function, []).append(Primitive(parameters, typer, lower))
        return lower

    return register


def has(function: Any) -> bool:
    return function in _primitives


def find(function: Any, given: Sequence[Any]) -> Primitive | None:
    candidates = _primitives.get(function, ())
    return next((each for each in candidates if all(map(isinstance, given, each.parameters))), None)


def call_c(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [each.type for each in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


class Place(NamedTuple):
    """A field or an element."""

    address: Any
    annotation: Any
    tag: str

    def load(self, context: Any, builder: Any) -> Any:
        stored = stored_type(self.annotation)
        data = builder.load(self.address, typ=context.get_value_type(stored))
        self._mark(builder, data)
        return context.cast(builder, data, stored, numba_type(self.annotation))

    def store(self, context: Any, builder: Any, given: Any, value: Any) -> None:
        if self.annotation is bool:
            given, value = types.boolean, context.cast(builder, value, given, types.boolean)
        data = context.cast(builder, value, given, stored_type(self.annotation))
        address = builder.bitcast(self.address, data.type.as_pointer())
        self._mark(builder, builder.store(data, address))

    def _mark(self, builder: Any, access: Any) -> None:
        node = builder.module.add_metadata
        kind = node([self.tag, node(["pathplugin"]), _INT(0)])
        access.set_metadata("tbaa", node([kind, kind, _INT(0)]))


def field(builder: Any, owner: StructType, pointer: Any, name: str) -> Place:
    declarer, stored, annotation = owner.cls.fields[name]
    address = builder.gep(pointer, [_INT(getattr(declarer, stored).offset)], inbounds=True)
    return Place(address, annotation, f"{declarer.__name__}.{name}")


def element_size(span: SpanType) -> Any:
    return _INT(ctypes.sizeof(structs.storage(span.element)))


def _element(context: Any, builder: Any, signature: Any, args: Any, is_real: bool = True) -> Place:
    span, index = signature.args[0], context.cast(builder, args[1], signature.args[1], types.int64)
    if is_real and context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, index, builder.extract_value(args[0], 1))
    offset = builder.mul(index, element_size(span))
    address = builder.gep(builder.extract_value(args[0], 0), [offset], inbounds=is_real)
    return Place(address, span.element, span.name)


@primitive(operator.getitem, SpanType, result=lambda _, span, index: numba_type(span.element))
def _get_item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    place = _element(context, builder, signature, args)
    return place.address if structs.is_struct(place.annotation) else place.load(context, builder)


@primitive(operator.setitem, SpanType)
def _set_item(context: Any, builder: Any, signature: Any, args: Any) -> None:
    _element(context, builder, signature, args).store(context, builder, signature.args[2], args[2])


@primitive(len, SpanType, result=types.int64)
def _length(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.extract_value(args[0], 1)


@primitive(structs.prefetch_item, SpanType, types.Integer)
def _prefetch_item(context: Any, builder: Any, signature: Any, args: Any) -> None:
    place = _element(context, builder, signature, args, is_real=False)
    _prefetch(context, builder, signature, [place.address])


@primitive(structs.prefetch, StructType)
def _prefetch(context: Any, builder: Any, signature: Any, args: Any) -> None:
    to_read, keep_close, as_data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
    call_c(builder, "llvm.prefetch.p0", ir.VoidType(), args[0], to_read, keep_close, as_data)


@primitive(structs.at_like, StructType, types.Integer, result=lambda _, example, address: example)
def _at_address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.inttoptr(args[-1], cgutils.voidptr_t)


def viewer(cls: type[structs.S]) -> Callable[[int], structs.S]:
    """A function, for kernels and Python alike, that gives the struct lying at an address."""

    def view(address: int) -> structs.S:
        return cls.from_address(address)

    primitive(view, types.Integer, result=StructType(cls))(_at_address)
    return view


@primitive(structs.lowest_bit, types.Integer, result=types.int64)
def _lowest_bit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.cttz(args[0], cgutils.true_bit)


@primitive(structs.count_up, StructType, result=types.int64)
def _count_up(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    first = builder.bitcast(args[0], _INT.as_pointer())
    return builder.atomic_rmw("add", first, _INT(1), "monotonic")


@primitive(structs.drop_gil, result=types.int64)
def _drop_gil(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.ptrtoint(context.get_python_api(builder).save_thread(), _INT)


@primitive(structs.take_gil, types.Integer)
def _take_gil(context: Any, builder: Any, signature: Any, args: Any) -> None:
    context.get_python_api(builder).restore_thread(builder.inttoptr(args[0], cgutils.voidptr_t))


@primitive(structs.call_at, types.Integer, result=types.int64)
def _call_at(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind = context.function_type(types.int64, signature.args[1:]).as_pointer()
    return context.call(builder, builder.inttoptr(args[0], kind), args[1:])


def _common_type(typing: Any, *numbers: Any) -> Any:
    return typing.unify_types(*map(types.unliteral, numbers))


def _cast_all(context: Any, builder: Any, args: Any, given: Any, kind: Any) -> list[Any]:
    return [context.cast(builder, *pair, kind) for pair in zip(args, given, strict=True)]


def _choose(beats: Any, context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """As in Python, the first wins a tie, or a comparison with NaN."""
    kinds, kind = signature.args, signature.return_type
    if len(args) == 1:
        kinds, args = kinds[0], cgutils.unpack_tuple(builder, args[0])
    compare = context.get_function(beats, types.boolean(kind, kind))
    best, *others = _cast_all(context, builder, args, kinds, kind)
    for other in others:
        best = builder.select(compare(builder, (other, best)), other, best)
    return best


for _function, _beats in (min, operator.lt), (max, operator.gt):
    _lower = functools.partial(_choose, _beats)
    primitive(_function, _NUMBER, result=_common_type)(_lower)
    primitive(_function, types.BaseTuple, result=lambda t, items: _common_type(t, *items))(_lower)


@primitive(int, _NUMBER, result=types.int64)
def _truncate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return context.cast(builder, args[0], signature.args[0], types.int64)


@primitive(operator.pow, _NUMBER, _KNOWN, result=_common_type)
def _power(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    (given, exponent), kind = signature.args, signature.return_type
    factors = [context.cast(builder, args[0], given, kind)] * exponent.literal_value
    return functools.reduce(builder.fmul if kind == types.float64 else builder.mul, factors)


@primitive(math.hypot, _NUMBER, _NUMBER, result=types.float64)
def _hypot(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    x, y = _cast_all(context, builder, args, signature.args, types.float64)
    return call_c(builder, "_hypot" if sys.platform == "win32" else "hypot", x.type, x, y)


@primitive(operator.getitem, types.BaseTuple, _KNOWN, result=lambda _, of, at: of[at.literal_value])
def _get_known_item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    items, index = signature.args
    return builder.extract_value(args[0], index.literal_value % len(items))
