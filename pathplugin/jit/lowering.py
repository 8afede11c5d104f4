"""From Numba's typed SSA form to the text of LLVM's.

Numba's own lowering also serves arrays, exceptions and reference counts, so it is slow and gives
LLVM much to throw away. Here each kernel is lowered once, and an entry's module is the text of all
those that it reaches. LLVM optimises that as a whole.
"""

import functools
import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import analysis, cpu_options, fastmathpass
from numba.core import ir as typed

from pathplugin.jit import primitives
from pathplugin.jit.datatypes import StructType, numba_type
from pathplugin.jit.inference import Instance, infer, instance_of, target
from pathplugin.jit.kernels import Kernel, annotations_of
from pathplugin.jit.target import Module
from pathplugin.jit.wrapper import add_wrapper

_NAN_FREE = cpu_options.FastMathOptions({"nnan", "nsz"})
_numbers = itertools.count()


def entry_text(function: Callable[..., Any], first: Any, symbol: str) -> str:
    """A module that exports an entry, and the wrapper through which Python calls it."""
    given = tuple(map(numba_type, (first, *annotations_of(function)[1:-1])))
    instance = instance_of(Kernel(function, "noinline"), given)
    entry = _Lowering(instance, symbol)
    add_wrapper(target(), entry.function, instance)
    parts, seen = [entry.text()], set()
    for part in parts:
        parts += [_kernel_text(callee) for callee in part.callees if callee not in seen]
        seen.update(part.callees)
    texts: dict[str, str] = {}
    for some in [part.declared for part in parts] + [part.defined for part in parts]:
        texts |= some
    return "\n".join(texts.values())


class _Text(NamedTuple):
    declared: dict[str, str]
    defined: dict[str, str]
    callees: list[Instance]


@functools.cache
def _kernel_text(instance: Instance) -> _Text:
    lowering = _Lowering(instance, _symbol(instance))
    lowering.function.linkage = "internal"  # so LLVM knows all of its callers
    return lowering.text()


@functools.cache
def _symbol(instance: Instance) -> str:
    return f"{instance.kernel.function.__qualname__}.{next(_numbers)}"


class _Lowering:
    """One function, in a module of its own."""

    def __init__(self, instance: Instance, symbol: str) -> None:
        self.context, self.module = target(), Module()
        self.function = self._declare(instance, symbol)
        self.parameters = instance.parameters
        self.callees: dict[Instance, Any] = {}
        self.values: dict[str, Any] = {}
        blocks, self.types, self.signatures = infer(instance)
        self._lower(blocks)
        for attribute in instance.kernel.attributes:
            self.function.attributes.add(attribute)
        if instance.kernel.is_nan_free:
            fastmathpass.rewrite_module(self.module, _NAN_FREE)

    def text(self) -> _Text:
        return _Text(*self.module.texts(), [*self.callees])

    def _declare(self, instance: Instance, symbol: str) -> Any:
        kind = self.context.function_type(instance.result, instance.parameters)
        return ir.Function(self.module, kind, symbol)

    def _lower(self, blocks: dict[int, Any]) -> None:
        self.builder = builder = ir.IRBuilder(self.function.append_basic_block("entry"))
        self.starts = {label: builder.append_basic_block(f"B{label}") for label in sorted(blocks)}
        builder.branch(self.starts[min(blocks)])
        ends, phis = {}, []  # a phi's sources may come after it, so they are filled in last
        for label in analysis.compute_cfg_from_blocks(blocks).topo_order():
            builder.position_at_end(self.starts[label])
            for statement in blocks[label].body:
                if getattr(getattr(statement, "value", None), "op", None) == "phi":
                    kind = self.types[statement.target.name]
                    phi = builder.phi(self.context.get_value_type(kind))
                    self.values[statement.target.name] = phi
                    phis.append((phi, kind, statement.value))
                else:
                    self._run(statement)
            ends[label] = builder.block
        for phi, kind, sources in phis:
            for label, source in zip(sources.incoming_blocks, sources.incoming_values, strict=True):
                builder.position_before(ends[label].terminator)
                value = phi.type(None) if source is typed.UNDEFINED else self._read(source, kind)
                phi.add_incoming(value, ends[label])

    def _run(self, statement: Any) -> None:
        match statement:
            case typed.Assign(target=variable, value=value):
                self.values[variable.name] = self._evaluate(value, self.types[variable.name])
            case typed.Jump(target=label):
                self.builder.branch(self.starts[label])
            case typed.Branch(cond=condition, truebr=then, falsebr=otherwise):
                holds = self._read(condition, types.boolean)
                self.builder.cbranch(holds, self.starts[then], self.starts[otherwise])
            case typed.Return(value=value):
                self.context.return_value(self.builder, self.values[value.name])
            case typed.SetItem(target=span, index=index, value=value):
                self._apply(operator.setitem, self.signatures[statement], (span, index, value))
            case typed.SetAttr(target=owner, attr=name, value=value):
                field = primitives.field(self.builder, *self._typed(owner), name)
                field.store(self.context, self.builder, *self._typed(value))
            case typed.PopBlock():
                pass
            case _:
                raise NotImplementedError(f"a kernel cannot {statement}: {statement.loc}")

    def _evaluate(self, value: Any, kind: Any) -> Any:
        """The right side of an assignment, cast to the type of the left."""
        if isinstance(value, typed.Var):
            return self._read(value, kind)
        if isinstance(value, typed.Arg):
            argument, given = self.function.args[value.index], self.parameters[value.index]
            return self.context.cast(self.builder, argument, given, kind)
        if not isinstance(value, typed.Expr):
            return self._constant(value.value, kind)
        match value.op:
            case "cast" | "exhaust_iter":
                return self._read(value.value, kind)
            case "build_tuple":
                items = map(self._read, value.items, kind)
                return self.context.make_tuple(self.builder, kind, items)
            case "getattr":
                return self._attribute(*self._typed(value.value), value.attr, kind)
            case "static_getitem":
                return self._item(*self._typed(value.value), value.index, kind)
            case "pair_first" | "pair_second":
                pair, item = self._typed(value.value)
                return getattr(self.context, value.op)(self.builder, item, pair)
        signature = self.signatures[value]
        result = self._operate(value, signature)
        return self.context.cast(self.builder, result, signature.return_type, kind)

    def _operate(self, operation: Any, signature: Any) -> Any:
        match operation.op:
            case "binop" | "inplace_binop":
                function = operation.fn if operation.op == "binop" else operation.immutable_fn
                return self._apply(function, signature, (operation.lhs, operation.rhs))
            case "unary":
                return self._apply(operation.fn, signature, (operation.value,))
            case "getitem":
                return self._apply(operator.getitem, signature, (operation.value, operation.index))
            case "getiter" | "iternext":
                return self._apply(operation.op, signature, (operation.value,))
            case "call" if not operation.vararg:
                return self._call(operation.func, signature, operation.args)
        raise NotImplementedError(f"a kernel cannot {operation}: {operation.loc}")

    def _call(self, callee: Any, signature: Any, operands: Sequence[Any]) -> Any:
        kind = self.types[callee.name]
        function = getattr(kind, "typing_key", kind)
        if not isinstance(function, Kernel):
            return self._apply(function, signature, operands)
        instance = instance_of(function, (*kind.bound, *signature.args))
        if instance not in self.callees:
            self.callees[instance] = self._declare(instance, _symbol(instance))
        args = [self.values[callee.name]] if kind.bound else []
        args += map(self._read, operands, signature.args)
        return self.context.call(self.builder, self.callees[instance], args)

    def _apply(self, function: Any, signature: Any, operands: Sequence[Any]) -> Any:
        args = [*map(self._read, operands, signature.args)]
        result = _implementation(function, signature)(self.builder, args)
        return self.context.get_dummy_value() if result is None else result

    def _attribute(self, owner: Any, value: Any, name: str, kind: Any) -> Any:
        if isinstance(owner, types.BaseNamedTuple):
            return self._item(owner, value, owner.fields.index(name), kind)
        if not isinstance(owner, StructType):
            return self._constant(getattr(owner.pymod, name), kind)
        if name in owner.cls.fields:
            field = primitives.field(self.builder, owner, value, name)
            return field.load(self.context, self.builder)
        member = getattr(owner.cls, name)
        return value if callable(member) else self._constant(member, kind)

    def _item(self, owner: Any, value: Any, index: int, kind: Any) -> Any:
        item = self.builder.extract_value(value, index)
        return self.context.cast(self.builder, item, owner[index], kind)

    def _constant(self, value: Any, kind: Any) -> Any:
        if isinstance(kind, types.Dummy | types.Callable):
            return self.context.get_dummy_value()
        return self.context.get_constant_generic(self.builder, kind, value)

    def _typed(self, variable: Any) -> tuple[Any, Any]:
        return self.types[variable.name], self.values[variable.name]

    def _read(self, variable: Any, kind: Any) -> Any:
        given, value = self._typed(variable)
        return self.context.cast(self.builder, value, given, kind)


@functools.cache
def _implementation(function: Any, signature: Any) -> Any:
    context, primitive = target(), primitives.find(function, signature.args)
    if primitive:
        return lambda builder, args: primitive.lower(context, builder, signature, args)
    return context.get_function(function, signature)
