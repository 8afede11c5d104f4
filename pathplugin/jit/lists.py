"""Reading Python's own lists from a kernel that holds the GIL."""

import ctypes
import operator
from typing import Any

from numba import types
from numba.core import cgutils

from pathplugin.jit.primitives import primitive

_ROW = types.UniTuple(types.int64, 3)


def read_row(listed: int, index: int, length: int) -> tuple[int, int, int]:
    """An item of the list with that `id`: two or three integers, padded with 0.

    If it is anything else, at least one of them is -1.
    """
    try:
        row = [*map(operator.index, ctypes.cast(listed, ctypes.py_object).value[index])]
    except TypeError:
        row = []
    return (row[0], row[1], sum(row[2:])) if len(row) == length else (-1, 0, 0)


@primitive(read_row, types.Integer, types.Integer, types.Integer, result=_ROW)
def _read_row(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    (listed, index, length), api, number = args, context.get_python_api(builder), cgutils.intp_t
    values = [cgutils.alloca_once_value(builder, number(value)) for value in (-1, 0, 0)]
    row = api.sequence_tuple(api.list_getitem(builder.inttoptr(listed, api.pyobj), index))
    with builder.if_then(cgutils.is_not_null(builder, row)):
        fits = builder.icmp_signed("==", api.tuple_size(row), length)
        for place, value in enumerate(values):
            is_there = builder.and_(fits, builder.icmp_signed("<", number(place), length))
            with builder.if_then(is_there):
                read = api.long_as_longlong(api.tuple_getitem(row, place))
                builder.store(read, value)
        api.decref(row)
    x, y, z = map(builder.load, values)
    with cgutils.if_unlikely(
        builder, cgutils.is_neg_int(builder, builder.or_(x, builder.or_(y, z)))
    ):
        api.err_clear()
    return context.make_tuple(builder, _ROW, (x, y, z))
