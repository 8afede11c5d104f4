"""From the text of an LLVM module to object code, and from that to a function for Python."""

import ctypes
from collections.abc import Callable
from typing import Any

from llvmlite import binding as llvm
from numba.core.registry import cpu_target

_METH_FASTCALL = 0x80
_new_function = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p
)(("PyCFunction_NewEx", ctypes.pythonapi))


class _MethodDefinition(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p), ("address", ctypes.c_void_p), ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )  # fmt: skip


def codegen() -> Any:
    """Numba's description of this processor, and its engine for loading code."""
    return cpu_target.target_context.codegen()


def object_code(text: str) -> bytes:
    with llvm.parse_assembly(f"{codegen()._create_empty_module('entry')}\n{text}") as module:
        module.verify()
        builder = codegen()._pass_builder()
        builder.getModulePassManager().run(module, builder)
        code: bytes = codegen()._tm.emit_object(module)
    return code


def load(code: bytes, *symbols: str) -> list[int]:
    """The addresses of some functions in object code, which stays in memory for good."""
    engine = codegen()._engine._ee
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return [*map(engine.get_function_address, symbols)]


def python_function(name: str, wrapper: int) -> Callable[..., Any]:
    definition = _MethodDefinition(name.encode(), wrapper, _METH_FASTCALL)
    # As its `self`, the definition lives as long as the function.
    function: Callable[..., Any] = _new_function(ctypes.addressof(definition), definition, None)
    return function
