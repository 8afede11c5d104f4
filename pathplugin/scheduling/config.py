"""The scheduler's settings, and their TOML file."""

import dataclasses
import os
import tomllib
from pathlib import Path
from typing import Any, Literal, Self

from pathplugin.runtime import checks
from pathplugin.worlds.stored import Stored

PolicyName = Literal["balanced", "round_robin", "fifo"]
POLICY_NAMES = ("balanced", "round_robin", "fifo")
MOST_WORKERS = 64


@dataclasses.dataclass(frozen=True)
class SchedulerConfig(Stored):
    """To change a running scheduler, assign it `config.replace(node_budget=...)`."""

    node_budget: int = 20_000
    """The work of one tick, in nodes: about the time of one textbook A* expansion each."""
    time_budget_ms: float | None = None
    """Also end a tick after this long. Results then depend on the machine's speed."""
    policy: PolicyName = "balanced"
    """How the budget is shared among the requests that wait."""
    max_searches: int = 64
    """How many searches may hold memory at once."""
    max_results: int = 10_000
    """How many results one tick may deliver."""
    max_pending: int = 100_000
    """How many requests may wait; one more raises `QueueFullError`."""
    workers: int = 0
    """How many threads spend the budget between ticks. With none, the tick spends it itself."""

    def __post_init__(self) -> None:
        vars(self)["workers"] = checks.whole("workers", self.workers, 0)
        if self.workers > MOST_WORKERS:
            raise ValueError(f"workers must be at most {MOST_WORKERS}, not {self.workers}")
        for name in ("node_budget", "max_searches", "max_results", "max_pending"):
            vars(self)[name] = checks.whole(name, getattr(self, name))
        if self.time_budget_ms is not None:
            vars(self)["time_budget_ms"] = checks.positive("time_budget_ms", self.time_budget_ms)
        checks.one_of("policy", self.policy, POLICY_NAMES)

    def to_data(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def replace(self, **changes: object) -> Self:
        """A copy with some settings changed."""
        return dataclasses.replace(self, **changes)  # type: ignore[arg-type]

    @classmethod
    def load(cls, file: str | os.PathLike[str]) -> Self:
        """Read the `[scheduler]` table of a TOML file. Other tables are the game's own.

        Raises `ValueError`, naming the file, if its contents are wrong.
        """
        try:
            return cls._from_document(tomllib.loads(Path(file).read_text("utf-8-sig")))
        except UnicodeDecodeError as error:
            raise ValueError(f"{file}: save it as UTF-8 ({error})") from None
        except (TypeError, ValueError) as error:
            raise ValueError(f"{file}: {error}") from None

    @classmethod
    def _from_document(cls, document: dict[str, object]) -> Self:
        names = [field.name for field in dataclasses.fields(cls)]
        for name in names:
            if name in document:
                raise ValueError(f"{name} is outside the table: put it below the line [scheduler]")
        table = document.get("scheduler")
        if not isinstance(table, dict):
            found = ", ".join(f"[{name}]" for name in document) or "nothing"
            raise ValueError(f"there is no [scheduler] table (found {found})")
        for key, value in table.items():
            if key not in names:
                raise ValueError(checks.unknown("key", key, names))
            if isinstance(value, float) and value.is_integer():  # 2e4
                table[key] = int(value)
        return cls(**table)


class ConfigFile:
    """A config file that may be saved again while the game runs. Call `poll` once a frame."""

    def __init__(self, file: str | os.PathLike[str]) -> None:
        self.path = Path(file).absolute()
        self.error: str | None = None
        """Why the file, as last saved, could not be used."""
        self._stamp = self._read_stamp()
        self.config = SchedulerConfig.load(file)
        """The last good settings."""

    def poll(self) -> SchedulerConfig | None:
        """The new settings, if the file has been saved since the last call and is good."""
        stamp = self._read_stamp()
        if stamp == self._stamp:
            return None
        self._stamp = stamp
        try:
            self.config, self.error = SchedulerConfig.load(self.path), None
        except (OSError, ValueError) as error:
            self.error = str(error)
            return None
        return self.config

    def _read_stamp(self) -> tuple[int, int, int] | None:
        try:
            status = self.path.stat()
        except OSError:  # some editors remove the file for a moment as they save
            return None
        return status.st_mtime_ns, status.st_size, status.st_ino
