"""Setting the budget in a TOML file that holds other things too."""

import codecs
import re
import tempfile
import tomllib
from pathlib import Path

import tomlkit
from tomlkit.items import Table

from pathplugin.cli.output import save
from pathplugin.maps.sheet import located
from pathplugin.scheduling.config import SchedulerConfig


def other_settings(path: Path) -> SchedulerConfig:
    """What the file will say, but for the budget, once that is written."""
    with located(str(path)), tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "draft.toml")
        draft.write_bytes(_with_settings(path, {"node_budget": 1}))
        try:
            return SchedulerConfig.load(draft)
        except ValueError as error:
            raise ValueError(str(error).removeprefix(f"{draft}: ")) from None


def write_settings(path: Path, settings: dict[str, int]) -> None:
    with located(str(path)):
        save(path, _with_settings(path, settings))


def _with_settings(path: Path, settings: dict[str, int]) -> bytes:
    before = path.read_bytes() if path.exists() else b""
    try:
        text = before.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"save it as UTF-8 ({error})") from None
    if not isinstance(tomllib.loads(text).get("scheduler", {}), dict):
        raise ValueError("scheduler must be a table, written [scheduler]")
    document = tomlkit.parse(text)
    table = document.setdefault("scheduler", tomlkit.table())
    # tomlkit counts the comments above the next table as the end of this one.
    body, tail = table.value.body if isinstance(table, Table) else [], []
    while body and body[-1][0] is None:
        tail.append(body.pop())
    table.update(settings)
    body += reversed(tail)
    after = tomlkit.dumps(document)
    if text.count("\r\n") == text.count("\n") > 0:  # tomlkit ends the lines that it adds with \n
        after = re.sub(r"(?<!\r)\n", "\r\n", after)
    return after.encode("utf-8-sig" if before.startswith(codecs.BOM_UTF8) else "utf-8")
