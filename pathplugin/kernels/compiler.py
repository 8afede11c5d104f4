"""Turns annotated functions into machine code: once, when first needed, and cached on disk.

`@kernel` marks a function that other kernels call, and `@entry` one that Python calls. Each has
exactly the signature of its annotations, so no input can cause a second compilation mid-game.
"""

import contextlib
import functools
import hashlib
import logging
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, ParamSpec, TypeVar, cast

import numba
import numpy as np
from numba.core.registry import CPUDispatcher

from pathplugin.kernels.lowering import numba_type

P = ParamSpec("P")
R = TypeVar("R")

_OPTIONS = {
    "nopython": True,
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "boundscheck": None,
    "fastmath": False,
}
_loaders: dict[str, list[Callable[[], object]]] = defaultdict(list)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A function that is inlined into the kernels that call it."""
    return _callee(function, forceinline=True)


def nan_free_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A kernel that never meets a NaN, so that each `min` and `max` can be one instruction."""
    return _callee(function, forceinline=True, fastmath={"nnan", "nsz"})


def routine(function: Callable[P, R]) -> Callable[P, R]:
    """A kernel that is too large, or too seldom run, to be worth inlining."""
    return _callee(function, forceinline=False)


def entry(function: Callable[P, R]) -> Callable[..., R]:
    """A kernel for Python to call, with positional arguments.

    Calls skip Numba's type dispatch, which would cost more than a short search. An array given
    for a span must be contiguous and of the span's type.
    """
    compiled: Any = None

    def load() -> Any:
        nonlocal compiled
        if compiled is None:
            compiled = _interpret(function) if numba.config.DISABLE_JIT else _compile(function)
            # Callers that reach this through its module now skip `call`.
            setattr(sys.modules[function.__module__], function.__name__, compiled)
        return compiled

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        return (compiled or load())(*args)

    _loaders[function.__module__].append(load)
    return call


def load_entries(*modules: ModuleType) -> None:
    """Compile or load these modules' entries now, so that no frame has to."""
    for module in modules:
        for load in _loaders[module.__name__]:
            load()


class _Callee(CPUDispatcher):  # type: ignore[misc]
    """Compiles its annotated signature, not one for each constant that a caller passes."""

    def get_call_template(self, args: Any, keywords: Any) -> Any:
        if not self.signatures:
            _announce_compilation()
            self.compile(_signature(self.py_func))
            self.disable_compile()
        return super().get_call_template(args, keywords)


def _callee(function: Callable[P, R], **options: Any) -> Callable[P, R]:
    if numba.config.DISABLE_JIT:
        return function
    options = _OPTIONS | {"no_cpython_wrapper": True} | options
    return cast("Callable[P, R]", _Callee(function, targetoptions=options))


def _signature(function: Callable[..., Any]) -> Any:
    *parameters, result = map(numba_type, function.__annotations__.values())
    return result(*parameters)


def _compile(function: Callable[..., Any]) -> Any:
    # Numba's cache watches one file. With every kernel's source in the name, it watches them all.
    function.__qualname__ = f"{function.__name__}_{_source_digest()}"
    # A frozen app's file names are relative, which would give each working folder its own cache.
    code = function.__code__
    function.__code__ = code.replace(co_filename=str(Path(sys.executable, code.co_filename)))
    dispatcher = CPUDispatcher(function, targetoptions=dict(_OPTIONS))
    with contextlib.suppress(RuntimeError):  # nowhere is writable
        dispatcher.enable_caching()
    function.dispatcher = dispatcher  # type: ignore[attr-defined]  # it owns the machine code
    return dispatcher.compile(_signature(function))


def _interpret(function: Callable[..., Any]) -> Callable[..., Any]:
    _warn_of_no_jit()
    return lambda *args: function(
        *(arg.reshape(-1).data if isinstance(arg, np.ndarray) else arg for arg in args)
    )


@functools.cache
def _source_digest() -> str:
    sources = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
    return hashlib.sha256(sources + bytes(bool(numba.config.BOUNDSCHECK))).hexdigest()[:12]


@functools.cache
def _announce_compilation() -> None:
    logging.getLogger("pathplugin").warning(
        "pathplugin is compiling its kernels, which takes about 20 seconds. "
        "Later runs load them from Numba's cache, if it can be written."
    )


@functools.cache
def _warn_of_no_jit() -> None:
    warnings.warn(
        "Numba's JIT is off, so pathplugin runs hundreds of times slower. "
        "Unset NUMBA_DISABLE_JIT; to ship a game, use PyInstaller rather than Nuitka.",
        RuntimeWarning,
        stacklevel=1,
    )
