"""Entries: the compiled functions that Python calls, made when first needed and cached on disk."""

import functools
import logging
import os
import warnings
from collections.abc import Callable, Collection
from typing import Any, TypeVar, get_args

import numba
from numba.core.compiler_lock import global_compiler_lock

from pathplugin.jit import cache, machine
from pathplugin.jit.kernels import annotations_of
from pathplugin.jit.lowering import entry_text
from pathplugin.jit.structs import Struct, is_span, is_struct, storage

R = TypeVar("R")

_entries: list["_Entry"] = []

if hasattr(os, "register_at_fork"):  # a child would wait for ever for a thread that was compiling
    _let_go = global_compiler_lock.release
    os.register_at_fork(
        before=global_compiler_lock.acquire, after_in_parent=_let_go, after_in_child=_let_go
    )


def entry(function: Callable[..., R]) -> Callable[..., R]:
    """A kernel for Python to call, with positional arguments.

    It has exactly the signature of its annotations, so no input can cause a second compilation
    mid-game, except that it is compiled for each class of struct that is given as its first
    argument. Calls skip Numba's type dispatch, which would cost more than a short search. An array
    given for a span must be contiguous and of the span's type. It must not return a `NamedTuple`:
    Numba makes that by calling Python, and crashes if Ctrl-C lands there.
    """
    by_class = _Entry(function)
    _entries.append(by_class)

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        return by_class[type(args[0])](*args)

    call.by_class = by_class  # type: ignore[attr-defined]  # for callers that count nanoseconds
    return call


@functools.cache
def address_of(function: Any, first: type) -> int:
    """By which kernels can `call_at` an entry, and so need no copy of their own."""
    by_class = function.by_class
    call = by_class[first]
    if numba.config.DISABLE_JIT:
        return id(call)
    return int(by_class.loaded[first].address)


def load_entries(kind: type, *packages: str, without: Collection[str] = ()) -> None:
    """Compile or load now, so that no frame has to, these packages' entries for a kind of world.

    That leaves out the entries whose first argument is another kind, with a base in common, and
    those of the modules that it is to do `without`.
    """
    bases = tuple(base for base in kind.__mro__ if is_struct(base) and base is not Struct)
    wanted = []
    for each in _entries:
        _, package, *_, module = each.function.__module__.split(".")
        if package in packages and module not in without:
            if not (is_struct(each.first) and issubclass(each.first, bases)):
                wanted.append((each, each.first))
            elif each.first in bases:
                wanted.append((each, kind))
    if not numba.config.DISABLE_JIT:
        _load(wanted)


class _Entry(dict[type, Callable[..., Any]]):
    """An entry's machine code, by the class of its first argument."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.first = annotations_of(function)[0]
        self.loaded: dict[Any, machine.Loaded] = {}

    def __missing__(self, cls: type) -> Callable[..., Any]:
        if numba.config.DISABLE_JIT:
            return self.setdefault(cls, _interpret(self.function))
        first = cls if is_struct(cls) else self.first
        _load([(self, first)])
        return self.setdefault(cls, self.loaded[first].function)


def _load(wanted: list[tuple[_Entry, Any]]) -> None:
    if all(first in each.loaded for each, first in wanted):
        return  # or a frame might wait for another thread's compiling
    with global_compiler_lock:
        missing = []
        for each, first in wanted:
            if first not in each.loaded:
                file = cache.CacheFile(each.function, first if is_struct(first) else None)
                if code := file.load():
                    each.loaded[first] = machine.load(code, file.stem)
                else:
                    missing.append((each, first, file))
        if missing:
            _compile(missing)


def _compile(missing: list[tuple[_Entry, Any, cache.CacheFile]]) -> None:
    _announce_compilation()
    texts = (entry_text(each.function, first, file.stem) for each, first, file in missing)
    with machine.object_codes(texts) as codes:
        for (each, first, file), code in zip(missing, codes, strict=True):
            file.save(code)
            each.loaded[first] = machine.load(code, file.stem)


def _interpret(function: Callable[..., Any]) -> Callable[..., Any]:
    _warn_of_no_jit()
    return lambda *args: function(*map(_as_span, args, annotations_of(function)))


def _as_span(argument: Any, annotation: Any) -> Any:
    if not is_span(annotation):
        return argument
    return (storage(get_args(annotation)[0]) * argument.size).from_address(argument.ctypes.data)


@functools.cache
def _announce_compilation() -> None:
    logging.getLogger("pathplugin").warning(
        "pathplugin is compiling its kernels, which takes about 15 seconds. "
        "Later runs load them from its cache, if that can be written."
    )


@functools.cache
def _warn_of_no_jit() -> None:
    warnings.warn(
        "Numba's JIT is off, so pathplugin runs hundreds of times slower. "
        "Unset NUMBA_DISABLE_JIT; to ship a game, use PyInstaller rather than Nuitka.",
        RuntimeWarning,
        stacklevel=1,
    )
