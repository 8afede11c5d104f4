"""Records that Python and machine code share, and the decorators that compile functions of them.

This is the only package that knows Numba's insides.
"""

from pathplugin.jit.cache import bundle
from pathplugin.jit.compiler import address_of, entry, load_entries
from pathplugin.jit.kernels import kernel, nan_free_kernel, routine, side_routine, variant_of
from pathplugin.jit.lists import read_row
from pathplugin.jit.primitives import viewer
from pathplugin.jit.structs import (
    Byte,
    Int16,
    Int32,
    Span,
    Struct,
    at_like,
    call_at,
    count_up,
    drop_gil,
    lowest_bit,
    prefetch,
    prefetch_item,
    struct,
    take_gil,
)

__all__ = [
    "Byte", "Int16", "Int32", "Span", "Struct", "address_of", "at_like", "bundle", "call_at",
    "count_up", "drop_gil", "entry", "kernel", "load_entries", "lowest_bit", "nan_free_kernel",
    "prefetch", "prefetch_item", "read_row", "routine", "side_routine", "struct", "take_gil",
    "variant_of", "viewer",
]  # fmt: skip
