"""Machine code on disk. A file that is missing, stale, damaged or unwritable only costs time.

A file holds a checksum and then object code. The checksum also covers the source of every module
whose kernels, structs or constants the entry could use, so any change to those makes it stale.
"""

import contextlib
import functools
import hashlib
import os
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
from numba.misc.appdirs import user_cache_dir

from pathplugin.jit.machine import codegen

_PACKAGE = Path(__file__).parents[1]
_BUNDLED = _PACKAGE / "jit" / "bundled"  # only a frozen game has this
_CHECKSUM_BYTES = 32


class CacheFile:
    def __init__(self, function: Callable[..., Any], first: type | None) -> None:
        modules = {__name__, "pathplugin.jit.compiler", function.__module__}
        modules |= {base.__module__ for base in first.__mro__} if first else set()
        self._sources = b"".join(map(_fingerprint, sorted(_with_imports(modules))))
        kind = first.__name__ if first else ""
        self.stem = f"{function.__module__}.{function.__name__}-{kind}"
        self._name = f"{self.stem}-{_machine()}.nbc"

    def load(self) -> bytes | None:
        bundled = (_BUNDLED / f"{self.stem}.nbc", b"")
        for file, sources in [
            bundled,
            *((folder / self._name, self._sources) for folder in _folders()),
        ]:
            with contextlib.suppress(OSError):
                data = file.read_bytes()
                checksum, code = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
                if checksum == _checksum(sources, code):
                    return code
        return None

    def save(self, code: bytes) -> None:
        for folder in _folders():
            draft = folder / f"{uuid.uuid4().hex}.tmp"
            try:
                folder.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(_checksum(self._sources, code) + code)
                os.replace(draft, folder / self._name)
                return
            except OSError:
                with contextlib.suppress(OSError):
                    draft.unlink()


def bundle(folder: Path) -> None:
    """Copy this machine's cache, for a frozen game. That has no source to check it against."""
    folder.mkdir(parents=True, exist_ok=True)
    suffix = f"-{_machine()}.nbc"
    for file in _folders()[0].glob(f"*{suffix}"):
        code = file.read_bytes()[_CHECKSUM_BYTES:]
        (folder / file.name.replace(suffix, ".nbc")).write_bytes(_checksum(b"", code) + code)


def _checksum(sources: bytes, code: bytes) -> bytes:
    return hashlib.sha256(sources + code).digest()


def _folders() -> list[Path]:
    """Where the cache may be, best first. A frozen game's own folder may not outlive a launch."""
    is_frozen = getattr(sys, "frozen", False)
    program = _short_hash(sys.executable if is_frozen else _PACKAGE)
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR, f"pathplugin-{program}")]
    users = Path(user_cache_dir("pathplugin", False), program)
    return [users] if is_frozen else [_PACKAGE / "__pycache__", users]


@functools.cache
def _machine() -> str:
    processor, python = codegen().magic_tuple(), sys.implementation.cache_tag
    return _short_hash((processor, python, numba.__version__, bool(numba.config.BOUNDSCHECK)))


def _short_hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]


def _with_imports(names: set[str]) -> set[str]:
    """Those of the modules that are ours, and all of ours that they take anything from."""
    found: set[str] = set()
    while names := {name for name in names - found if name.startswith("pathplugin.")}:
        found |= names
        names = set().union(*map(_imports, names))
    return found


@functools.cache
def _imports(name: str) -> set[str]:
    return {
        value.__name__ if isinstance(value, ModuleType) else str(getattr(value, "__module__", ""))
        for value in vars(sys.modules[name]).values()
        if not hasattr(value, "__path__")  # a package gains members as the game imports more
    }


@functools.cache
def _fingerprint(name: str) -> bytes:
    """A module's code, and its constants, which may come from anywhere."""
    module = sys.modules[name]
    constants = [item for item in vars(module).items() if isinstance(item[1], int | float)]
    if getattr(sys, "frozen", False):
        status = os.stat(sys.executable)
        code = repr((status.st_size, status.st_mtime_ns)).encode()
    else:
        code = module.__loader__.get_data(module.__file__)  # type: ignore[union-attr]
    return hashlib.sha256(code + repr(constants).encode()).digest()
