"""From a function's bytecode to Numba's typed SSA form, by only the steps that kernels need."""

import functools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from numba import types
from numba.core import bytecode, interpreter, ssa, transforms, typing
from numba.core.typed_passes import type_inference_stage
from numba.core.typing import builtins, collections, mathdecl, templates

from pathplugin.jit import primitives
from pathplugin.jit.datatypes import FunctionType, StructType, numba_type
from pathplugin.jit.kernels import Kernel, annotations_of
from pathplugin.jit.target import Target


class Instance(NamedTuple):
    """A kernel, for the classes of the structs that it is given."""

    kernel: Kernel
    parameters: tuple[Any, ...]
    result: Any


@functools.cache
def instance_of(general: Kernel, given: tuple[Any, ...]) -> Instance:
    kernel = general.variant_for(getattr(given[0], "cls", object))
    *declared, result = annotations_of(kernel.function)
    parameters = tuple(
        actual if isinstance(actual, StructType) else numba_type(annotation)
        for actual, annotation in zip(given, declared, strict=True)
    )
    return Instance(kernel, parameters, numba_type(result))


def infer(instance: Instance) -> tuple[dict[int, Any], Any, Any]:
    """Its blocks, the type of each variable, and the signature of each operation."""
    identity = bytecode.FunctionIdentity.from_function(instance.kernel.function)
    code = interpreter.Interpreter(identity).interpret(bytecode.ByteCode(identity))
    code.blocks = transforms.canonicalize_cfg(code.blocks)
    code, context = ssa.reconstruct_ssa(code), target()
    typed = type_inference_stage(
        context.typing_context, context, code, instance.parameters, instance.result
    )
    return code.blocks, typed.typemap, typed.calltypes


@functools.cache
def target() -> Target:
    return Target(_Typing(), "cpu")


class _Typing(typing.BaseContext):  # type: ignore[misc]
    """Knows our own types, and remembers its answers, which Numba takes long to find."""

    def init(self) -> None:
        self._signature = functools.cache(self._find_signature)
        self.resolve_getattr = functools.cache(self._find_attribute)
        # Numba's other attributes would have it import its support for all of NumPy.
        registry, known = templates.Registry(), templates.builtin_registry
        registry.functions, registry.globals = known.functions, known.globals
        registry.attributes = [
            builtins.NumberClassAttribute,
            collections.NamedTupleAttribute,
            collections.NamedTupleClassAttribute,
        ]
        self.install_registry(registry)
        self.install_registry(mathdecl.registry)

    def resolve_value_type(self, value: Any) -> Any:
        is_ours = isinstance(value, Kernel) or (callable(value) and primitives.has(value))
        return FunctionType(value) if is_ours else super().resolve_value_type(value)

    def resolve_function_type(self, function: Any, args: Any, keywords: Any) -> Any:
        return None if keywords else self._signature(function, tuple(args))

    def resolve_setitem(self, span: Any, index: Any, value: Any) -> Any:
        return self._signature(operator.setitem, (span, index, value))

    def resolve_setattr(self, owner: StructType, name: str, value: Any) -> Any:
        return typing.signature(types.none, owner, self.resolve_getattr(owner, name))

    def _find_signature(self, function: Any, args: tuple[Any, ...]) -> Any:
        key: Callable[..., Any] = getattr(function, "typing_key", function)
        if isinstance(key, Kernel):
            instance = instance_of(key, (*function.bound, *args))
            return typing.signature(instance.result, *instance.parameters[len(function.bound) :])
        if primitive := primitives.find(key, args):
            return typing.signature(primitive.result(self, *args), *args)
        is_ours = isinstance(function, FunctionType)
        return super().resolve_function_type(key if is_ours else function, args, {})

    def _find_attribute(self, owner: Any, name: str) -> Any:
        if not isinstance(owner, StructType):
            return super().resolve_getattr(owner, name)
        if name in owner.cls.fields:
            return numba_type(owner.cls.fields[name].annotation)
        member = getattr(owner.cls, name)
        return FunctionType(member, owner) if callable(member) else self.resolve_value_type(member)
