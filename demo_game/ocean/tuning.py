"""The scheduler's settings, as the player changes them."""

import math

from pathplugin import PathScheduler

_NO_LIMIT = 10**12


class Tuning:
    """All state is in `scheduler.config`, so saving the TOML file moves the controls too."""

    def __init__(self, scheduler: PathScheduler) -> None:
        self._scheduler = scheduler
        self._limited = scheduler.config

    @property
    def unlimited(self) -> bool:
        return self._scheduler.config.node_budget >= _NO_LIMIT

    def budget(self) -> float:
        return math.inf if self.unlimited else self._scheduler.config.node_budget

    def set_budget(self, nodes: int) -> None:
        if self.unlimited:
            self.toggle_limit()
        self._change(node_budget=nodes)

    def policy(self) -> str:
        return self._scheduler.config.policy

    def set_policy(self, policy: str) -> None:
        self._change(policy=policy)

    def workers(self) -> str:
        return str(self._scheduler.config.workers)

    def set_workers(self, count: str) -> None:
        self._change(workers=int(count))

    def toggle_limit(self) -> None:
        if self.unlimited:
            before = self._limited
            self._change(node_budget=before.node_budget, time_budget_ms=before.time_budget_ms)
        else:
            self._limited = self._scheduler.config
            self._change(node_budget=_NO_LIMIT, time_budget_ms=None)

    def _change(self, **settings: object) -> None:
        self._scheduler.config = self._scheduler.config.replace(**settings)
