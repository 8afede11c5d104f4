"""Functions that only other compiled functions call.

Each is compiled for exactly the signature of its annotations, except that a struct keeps the class
that the caller has. So a kernel that takes a `Topology` is compiled once for each kind of world
that a game uses, with that kind's methods inlined. Numba cannot type `:=` in them.
"""

import functools
import inspect
from collections.abc import Callable, Sequence
from types import MethodType
from typing import Any, ParamSpec, TypeVar, cast

from numba import types
from numba.core.imputils import lower_constant
from numba.core.registry import cpu_target
from numba.extending import models, register_model, typeof_impl

from pathplugin.jit.lowering import StructType, numba_type
from pathplugin.jit.pipeline import compile_function

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A function or method that is inlined into its callers."""
    return cast("Callable[P, R]", Kernel(function, forceinline=True))


def nan_free_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A kernel that never meets a NaN, so that each `min` and `max` can be one instruction."""
    return cast("Callable[P, R]", Kernel(function, forceinline=True, fastmath={"nnan", "nsz"}))


def routine(function: Callable[P, R]) -> Callable[P, R]:
    """A kernel that is too large, or too seldom run, to be worth inlining."""
    return cast("Callable[P, R]", Kernel(function))


def side_routine(function: Callable[P, R]) -> Callable[P, R]:
    """A routine that is never inlined, as a hot loop that seldom calls it would lose registers."""
    return cast("Callable[P, R]", Kernel(function, stays_apart=True))


def variant_of(general: Any) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """A kernel that replaces another where the first argument has its narrower annotation."""

    def register(function: Callable[P, R]) -> Callable[P, R]:
        variant = Kernel(function, general._stays_apart, **general._options)
        general.variants[annotations_of(function)[0]] = variant
        return cast("Callable[P, R]", variant)

    return register


def annotations_of(function: Callable[..., Any]) -> list[Any]:
    """Those of each parameter, with None for `self`, and then that of the result."""
    code, annotations = function.__code__, inspect.get_annotations(function)
    return [*map(annotations.get, code.co_varnames[: code.co_argcount]), annotations["return"]]


class Kernel:
    def __init__(
        self, function: Callable[..., Any], stays_apart: bool = False, **options: Any
    ) -> None:
        self.function, self._stays_apart, self._options = function, stays_apart, options
        self.variants: dict[type, Kernel] = {}
        self._compiled: dict[tuple[Any, ...], Any] = {}
        functools.update_wrapper(self, function)

    def __call__(self, *args: Any) -> Any:
        """Run as plain Python, which is what happens with the JIT off."""
        return self._variant_for(type(args[0])).function(*args)

    def __get__(self, instance: object, owner: type) -> Any:
        return self if instance is None else MethodType(self, instance)

    def bind(self, owner: StructType) -> Any:
        return _MethodType(self, owner)

    def compiled_for(self, given: Sequence[Any]) -> Any:
        chosen = self._variant_for(getattr(given[0], "cls", object))
        parameters = tuple(
            actual if isinstance(actual, StructType) else numba_type(declared)
            for actual, declared in zip(given, annotations_of(chosen.function)[:-1], strict=True)
        )
        if parameters not in self._compiled:
            returned = numba_type(annotations_of(chosen.function)[-1])
            result = compile_function(
                chosen.function, parameters, returned, is_entry=False, **chosen._options
            )
            if self._stays_apart:
                result.library.get_function(result.fndesc.mangled_name).add_function_attribute(
                    "noinline"
                )
            cpu_target.target_context.insert_user_function(self, result.fndesc, [result.library])
            self._compiled[parameters] = result.signature
        return self._compiled[parameters]

    def _variant_for(self, cls: type) -> "Kernel":
        return next((self.variants[base] for base in cls.__mro__ if base in self.variants), self)


class _KernelType(types.Callable, types.Opaque):  # type: ignore[misc]
    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        types.Opaque.__init__(self, f"kernel {kernel.function.__qualname__} at {id(kernel)}")

    def get_call_type(self, context: Any, args: Any, keywords: Any) -> Any:
        return self.kernel.compiled_for(args)

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [], True

    def get_impl_key(self, signature: Any) -> Kernel:
        return self.kernel


class _MethodType(_KernelType, types.BoundFunction):  # type: ignore[misc]
    def __init__(self, kernel: Kernel, this: StructType) -> None:
        super().__init__(kernel)
        self.this, self.typing_key = this, kernel

    @property
    def key(self) -> tuple[Kernel, StructType]:
        return self.kernel, self.this

    def get_call_type(self, context: Any, args: Any, keywords: Any) -> Any:
        signature = self.kernel.compiled_for((self.this, *args))
        return signature.replace(args=signature.args[1:], recvr=self.this)


register_model(_KernelType)(models.OpaqueModel)
register_model(_MethodType)(models.OpaqueModel)
typeof_impl.register(Kernel)(lambda kernel, context: _KernelType(kernel))
lower_constant(_KernelType)(lambda context, builder, kind, kernel: context.get_dummy_value())
