"""From the text of an LLVM module to object code, and from that to a function for Python."""

import contextlib
import ctypes
import functools
import operator
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from llvmlite import binding as llvm
from numba.core.registry import cpu_target

WRAPPER = ".wrapper"  # added to an entry's symbol
_METH_FASTCALL = 0x80
_new_function = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p
)(("PyCFunction_NewEx", ctypes.pythonapi))


class Loaded(NamedTuple):
    function: Callable[..., Any]  # for Python
    address: int  # for kernels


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


@contextlib.contextmanager
def object_codes(texts: Iterable[str]) -> Iterator[Iterator[bytes]]:
    """LLVM needs no GIL, so it works on another thread while this one makes the later texts."""
    thread, interval = ThreadPoolExecutor(1, "pathplugin-compiler"), sys.getswitchinterval()

    def start(text: str) -> Callable[[], bytes]:
        try:
            return thread.submit(object_code, text).result
        except RuntimeError:  # no thread may start, as when the main one has ended
            return functools.partial(object_code, text)

    try:
        _let_go_of_llvm()
        sys.setswitchinterval(min(interval, 2e-4))  # it waits that long after each call of LLVM
        yield map(operator.call, [*map(start, texts)])
    finally:
        sys.setswitchinterval(interval)
        _let_go_of_llvm()
        thread.shutdown(cancel_futures=True)


def _let_go_of_llvm() -> None:
    """Ctrl-C can leave llvmlite's lock with this thread, and the other would wait for ever."""
    with contextlib.suppress(RuntimeError):  # once this thread does not hold it
        while True:
            llvm.ffi.lib._lock._lock.release()


def load(code: bytes, symbol: str) -> Loaded:
    """The code stays in memory for good."""
    engine = codegen()._engine._ee
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    wrapper = engine.get_function_address(symbol + WRAPPER)
    definition = _MethodDefinition(symbol.encode(), wrapper, _METH_FASTCALL)
    # The function reads this even as it is freed, which at exit may be after all that Python holds.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(definition))
    function = _new_function(ctypes.addressof(definition), None, None)
    return Loaded(function, engine.get_function_address(symbol))
