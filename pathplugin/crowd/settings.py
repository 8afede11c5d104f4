"""A unit's settings, and their checks."""

import functools
import math
from collections.abc import Callable
from numbers import Integral
from typing import Any, NamedTuple

from pathplugin.runtime import checks
from pathplugin.worlds.profile import Profile

Label = int | str


class Settings(NamedTuple):
    """As `Crowd.add` takes them."""

    speed: float
    radius: float = 0.0
    clearance: float | None = None
    acceleration: float | None = None
    turn_rate: float | None = None
    mass: float | None = None
    team: Label = 0
    layer: Label = 0
    driven: bool = False
    profile: Profile | None = None
    priority: float = 1.0

    def kept_clearance(self) -> float:
        if self.clearance is not None:
            return self.clearance
        return max(self.radius, self.profile.clearance if self.profile else 0.0)

    def kept_mass(self, side: float) -> float:
        """By default, the area in cells."""
        return max(math.pi * (self.radius / side) ** 2, 1e-12) if self.mass is None else self.mass


def check_setting(name: str, value: Any) -> Any:
    if name not in _CHECKS:
        raise TypeError(checks.unknown("setting", name, _CHECKS))
    return None if value is None and name in _OPTIONAL else _CHECKS[name](name, value)


def check_settings(values: dict[str, Any]) -> Settings:
    return Settings(**{name: check_setting(name, value) for name, value in values.items()})


def _label(name: str, value: Any) -> Label:
    if not isinstance(value, Integral | str):
        raise TypeError(f"{name} must be a whole number or a string, not {value!r}")
    return value if isinstance(value, str) else int(value)


def _profile(name: str, value: Any) -> Profile:
    if not isinstance(value, Profile):
        raise TypeError(f"{name} must be a Profile, not {value!r}")
    return value


_length = functools.partial(checks.at_least, least=0)
_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "speed": checks.positive,
    "radius": _length,
    "clearance": _length,
    "acceleration": checks.positive,
    "turn_rate": checks.positive,
    "mass": checks.positive,
    "team": _label,
    "layer": _label,
    "driven": checks.flag,
    "profile": _profile,
    "priority": checks.positive,
}
_OPTIONAL = {name for name, default in Settings._field_defaults.items() if default is None}
