"""From a Python function to machine code, by only those of Numba's steps that kernels need.

Numba's own pipeline also serves arrays, closures and reference counts, and it optimises and links
every function on its own. Here only an entry is optimised, once, with all that it calls.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import binding as llvm
from numba.core import compiler, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_machinery import PassManager
from numba.core.registry import cpu_target

_OPTIONS = {
    "nopython": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True,
    "fastmath": False, "forceinline": False, "boundscheck": None,
}  # fmt: skip
_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.IRLegalization,
    typed_passes.AnnotateTypes,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)


def compile_function(
    function: Callable[..., Any], parameters: Sequence[Any], result: Any, *, is_entry: bool,
    **options: Any,
) -> Any:  # fmt: skip
    flags = compiler.Flags()
    cpu_target.options.parse_as_flags(flags, _OPTIONS | options)
    flags.no_compile = flags.no_cpython_wrapper = not is_entry
    typing, target = cpu_target.typing_context, cpu_target.target_context
    library = (_EntryLibrary if is_entry else _KernelLibrary)(target.codegen(), function.__name__)
    library.enable_object_caching()
    return compiler.compile_extra(
        typing, target, function, tuple(parameters), result, flags, {}, library,
        pipeline_class=_Compiler,
    )  # fmt: skip


class _Compiler(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        passes = PassManager("pathplugin")
        for each in _PASSES:
            passes.add_pass(each)
        passes.finalize()
        return [passes]


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    """One function, which is not yet linked with those that it calls."""

    def _optimize_functions(self, module: Any) -> None:
        """Only shrink it, as each entry that calls it takes a copy."""
        module.data_layout = self._codegen._data_layout
        for function in _defined_in(module):
            passes = llvm.create_new_function_pass_manager()
            passes.add_sroa_pass()
            passes.add_simplify_cfg_pass()
            passes.run(function, self._codegen._pass_builder())

    def finalize(self) -> None:
        self._finalized = True


class _EntryLibrary(_KernelLibrary):
    def finalize(self) -> None:
        self._linking_libraries = [*reversed(_callees_first(self, {}))][1:]
        JITCodeLibrary.finalize(self)

    def _optimize_final_module(self) -> None:
        for function in _defined_in(self._final_module):
            if function.linkage == llvm.Linkage.linkonce_odr:  # so LLVM knows all of its callers
                function.linkage = llvm.Linkage.internal
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


def _defined_in(module: Any) -> list[Any]:
    return [function for function in module.functions if not function.is_declaration]


def _callees_first(library: Any, found: dict[Any, None]) -> dict[Any, None]:
    """Linking takes only the functions that something calls by then, so it goes the other way."""
    if library not in found:
        for callee in library._linking_libraries if isinstance(library, _KernelLibrary) else ():
            _callees_first(callee, found)
        found[library] = None
    return found
