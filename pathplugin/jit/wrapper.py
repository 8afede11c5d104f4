"""The function through which Python calls an entry. It takes its arguments as `METH_FASTCALL`."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from pathplugin.jit.datatypes import SpanType, StructType
from pathplugin.jit.inference import Instance
from pathplugin.jit.machine import WRAPPER
from pathplugin.jit.primitives import call_c, element_size
from pathplugin.jit.target import Target

_OBJECT, _SIZE = cgutils.voidptr_t, cgutils.intp_t
_BUFFER = ir.LiteralStructType([_OBJECT, _OBJECT, _SIZE, ir.ArrayType(_SIZE, 7)])  # a Py_buffer
_ANY_STRIDES = cgutils.int32_t(0x18)


def add_wrapper(context: Target, entry: Any, instance: Instance) -> None:
    kind = ir.FunctionType(_OBJECT, [_OBJECT, _OBJECT.as_pointer(), _SIZE])
    wrapper = ir.Function(entry.module, kind, entry.name + WRAPPER)
    builder = ir.IRBuilder(wrapper.append_basic_block())
    api, buffer = context.get_python_api(builder), builder.alloca(_BUFFER)
    (_, objects, count), expected, args = wrapper.args, len(instance.parameters), []
    with cgutils.if_unlikely(builder, builder.icmp_signed("!=", count, _SIZE(expected))):
        name = instance.kernel.function.__name__
        api.err_set_string("PyExc_TypeError", f"{name} takes {expected} arguments")
        builder.ret(_OBJECT(None))
    for index, parameter in enumerate(instance.parameters):
        given = builder.load(builder.gep(objects, [_SIZE(index)]))
        if isinstance(parameter, StructType | SpanType):
            args.append(_read_memory(builder, parameter, given, buffer))
        else:
            number = api.to_native_value(parameter, given)
            _give_up_if(builder, number.is_error)
            args.append(number.value)
    builder.ret(api.from_native_value(instance.result, context.call(builder, entry, args)))


def _read_memory(builder: Any, kind: Any, exporter: Any, buffer: Any) -> Any:
    """A struct or a span. The caller keeps its memory alive."""
    status = call_c(builder, "PyObject_GetBuffer", cgutils.int32_t, exporter, buffer, _ANY_STRIDES)
    _give_up_if(builder, cgutils.is_not_null(builder, status))
    address, size = (builder.load(cgutils.gep_inbounds(builder, buffer, 0, i)) for i in (0, 2))
    call_c(builder, "PyBuffer_Release", ir.VoidType(), buffer)
    if isinstance(kind, StructType):
        return address
    return cgutils.make_anonymous_struct(builder, [address, builder.udiv(size, element_size(kind))])


def _give_up_if(builder: Any, has_failed: Any) -> None:
    with cgutils.if_unlikely(builder, has_failed):
        builder.ret(_OBJECT(None))
