"""Functions that only other compiled functions call.

Each is compiled for exactly the signature of its annotations, except that a struct keeps the class
that the caller has. So a kernel that takes a `Topology` is compiled once for each kind of world
that a game uses, with that kind's methods inlined. They may use numbers, tuples,
structs and spans, but not `:=`, keywords, `raise`, or a power other than a constant natural number.
"""

import functools
import inspect
from collections.abc import Callable
from types import MethodType
from typing import Any, ParamSpec, TypeVar, cast

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A function or method that is inlined into its callers."""
    return cast("Callable[P, R]", Kernel(function, "alwaysinline"))


def nan_free_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A kernel that never meets a NaN, so that each `min` and `max` can be one instruction."""
    return cast("Callable[P, R]", Kernel(function, "alwaysinline", is_nan_free=True))


def routine(function: Callable[P, R]) -> Callable[P, R]:
    """A kernel that is too large, or too seldom run, to be worth inlining."""
    return cast("Callable[P, R]", Kernel(function))


def side_routine(function: Callable[P, R]) -> Callable[P, R]:
    """A routine that is never inlined, as a hot loop that seldom calls it would lose registers."""
    return cast("Callable[P, R]", Kernel(function, "noinline", "cold"))


def variant_of(general: Any) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """A kernel that replaces another where the first argument has its narrower annotation."""

    def register(function: Callable[P, R]) -> Callable[P, R]:
        variant = Kernel(function, *general.attributes, is_nan_free=general.is_nan_free)
        general.variants[annotations_of(function)[0]] = variant
        return cast("Callable[P, R]", variant)

    return register


def annotations_of(function: Callable[..., Any]) -> list[Any]:
    """Those of each parameter, with None for `self`, and then that of the result."""
    code, annotations = function.__code__, inspect.get_annotations(function)
    return [*map(annotations.get, code.co_varnames[: code.co_argcount]), annotations["return"]]


class Kernel:
    def __init__(
        self, function: Callable[..., Any], *attributes: str, is_nan_free: bool = False
    ) -> None:
        self.function, self.is_nan_free = function, is_nan_free
        self.attributes = attributes  # LLVM's
        self.variants: dict[type, Kernel] = {}
        functools.update_wrapper(self, function)

    def __call__(self, *args: Any) -> Any:
        """Run as plain Python, which is what happens with the JIT off."""
        return self.variant_for(type(args[0])).function(*args)

    def __get__(self, instance: object, owner: type) -> Any:
        return self if instance is None else MethodType(self, instance)

    def variant_for(self, cls: type) -> "Kernel":
        return next((self.variants[base] for base in cls.__mro__ if base in self.variants), self)
