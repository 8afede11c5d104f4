"""What commands hand back, and how they write files."""

import errno
import os
import shutil
import uuid
from pathlib import Path
from typing import Any, NamedTuple


class Outcome(NamedTuple):
    succeeded: bool
    text: str
    data: dict[str, Any]
    """The same, for `--json`."""


def printable(text: object) -> str:
    """Escape what a terminal would obey instead of showing, line ends included."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(text))


def check_outputs(source: Path, *outputs: Path | None) -> None:
    """Refuse, before any long work, files that could not or must not be written."""
    taken = {source.resolve()}
    for path in filter(None, outputs):
        target = path.resolve()
        if target in taken:
            raise ValueError(f"{path} is given twice, and would be overwritten: use another name")
        taken.add(target)
        if not target.parent.is_dir():
            raise ValueError(f"{path}: its folder does not exist")
        if target.exists() and not target.is_file():
            raise ValueError(f"{path} is not a file")
        if not os.access(target if target.exists() else target.parent, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))


def save(path: Path, contents: bytes) -> None:
    """Replace a file in one step, so that a failure leaves the old one whole."""
    target = path.resolve()  # a link stays a link
    draft = target.with_name(f".pathplugin-{uuid.uuid4().hex}")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
