"""A Numba context of our own, with its arithmetic, ranges and tuples, and a plain way to call.

Numba's functions all return a status for the caller to check. Ours return just their value, and
take a bad index or a step of zero never to happen. With `NUMBA_BOUNDSCHECK=1`, such a fault sets a
Python exception, and every function also returns whether it has failed.
"""

from collections.abc import Sequence
from typing import Any, NoReturn

from llvmlite import ir
from numba.core import callconv, cgutils, cpu, imputils

from pathplugin.jit.machine import codegen


class Target(cpu.CPUContext):  # type: ignore[misc]
    def init(self) -> None:
        # Importing these registers them, and only a game that compiles has to wait for that.
        from numba.core import boxing  # noqa: F401
        from numba.cpython import builtins, iterators, mathimpl, numbers, rangeobj, tupleobj  # noqa: F401

        self.install_registry(imputils.builtin_registry)
        self.install_registry(mathimpl.registry)
        self.error_model = callconv.create_error_model("numpy", self)
        self._internal_codegen = codegen()

    def refresh(self) -> None:
        """What the game registers later is none of ours."""

    def add_linking_libs(self, libraries: object) -> None:
        """There are none: a module holds the text of all that it calls."""

    def compile_internal(self, builder: Any, function: Any, *_: Any) -> NoReturn:
        raise NotImplementedError(f"{function.__qualname__} needs a primitive")

    @property
    def call_conv(self) -> "Target":
        """Numba's own operations raise through this."""
        return self

    def function_type(self, result: Any, parameters: Sequence[Any]) -> Any:
        returned = self.get_value_type(result)
        if self.enable_boundscheck:
            returned = ir.LiteralStructType([returned, cgutils.bool_t])
        return ir.FunctionType(returned, map(self.get_value_type, parameters))

    def call(self, builder: Any, function: Any, args: Sequence[Any]) -> Any:
        returned = builder.call(function, args)
        if not self.enable_boundscheck:
            return returned
        with cgutils.if_unlikely(builder, builder.extract_value(returned, 1)):
            self._fail(builder)
        return builder.extract_value(returned, 0)

    def return_value(self, builder: Any, value: Any) -> None:
        if self.enable_boundscheck:
            value = builder.insert_value(builder.function.ftype.return_type(None), value, 0)
        builder.ret(value)

    def return_user_exc(self, builder: Any, error: type, args: Any = (), **_: Any) -> None:
        if not self.enable_boundscheck:
            builder.unreachable()
            return
        api = self.get_python_api(builder)
        state = api.gil_ensure()
        api.err_set_string(f"PyExc_{error.__name__}", "".join(args))
        api.gil_release(state)
        self._fail(builder)

    def _fail(self, builder: Any) -> None:
        kind = builder.function.ftype.return_type
        is_wrapper = not isinstance(kind, ir.LiteralStructType)
        builder.ret(kind(None) if is_wrapper else kind([None, True]))


class Module(ir.Module):  # type: ignore[misc]
    """Its metadata is written in place and not numbered, so the text of several can be joined."""

    def add_metadata(self, operands: Sequence[Any]) -> Any:
        texts = (f'!"{each}"' if isinstance(each, str) else _reference(each) for each in operands)
        return ir.FormattedConstant(ir.MetaDataType(), f"!{{{', '.join(texts)}}}")

    def texts(self) -> tuple[dict[str, str], dict[str, str]]:
        """Its declarations and its definitions, by name."""
        texts: tuple[dict[str, str], dict[str, str]] = {}, {}
        for name, value in self.globals.items():
            texts[bool(getattr(value, "blocks", None))][name] = str(value)
        return texts


def _reference(operand: Any) -> str:
    return str(operand.get_reference() if isinstance(operand.type, ir.MetaDataType) else operand)
