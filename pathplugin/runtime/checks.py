"""Checks of callers' arguments, with errors that show the value and the remedy."""

import difflib
import math
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Sums and ratios of costs within these bounds stay finite.
LOWEST_COST, HIGHEST_COST = 1e-100, 1e100


def whole(name: str, value: Any, least: int = 1) -> int:
    if type(value) is not int and (isinstance(value, bool) or not isinstance(value, Integral)):
        error = ValueError if isinstance(value, float) else TypeError
        raise error(f"{name} must be a whole number of at least {least}, not {value!r}")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value!r}")
    return int(value)


def at_least(name: str, value: Any, least: float) -> float:
    number = _number(name, value)
    if not least <= number < math.inf:
        raise ValueError(f"{name} must be a finite number of at least {least:g}, not {value!r}")
    return number


def finite(name: str, value: Any) -> float:
    number = _number(name, value)
    if not math.isfinite(number):
        raise ValueError(f"{name} must be finite, not {value!r}")
    return number


def positive(name: str, value: Any) -> float:
    number = _number(name, value)
    if not LOWEST_COST <= number < math.inf:
        raise ValueError(f"{name} must be a finite, positive number, not {value!r}")
    return number


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(unknown(name, value, choices))
    return value


def unknown(kind: str, value: object, choices: Iterable[object]) -> str:
    """The message for a name that is not among the choices."""
    names = list(choices)
    folded = {str(name).lower(): name for name in names}
    nearest = difflib.get_close_matches(str(value).lower(), folded, 1)
    hint = f" Did you mean {folded[nearest[0]]!r}?" if nearest else ""
    listed = ", ".join(map(repr, names[:40])) or "none"
    return f"unknown {kind} {value!r}.{hint} The choices are: {listed}."


def array(name: str, values: ArrayLike) -> NDArray[Any]:
    try:
        return np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} is ragged: give every row the same length") from None


def numbers(name: str, values: ArrayLike) -> NDArray[Any]:
    converted = array(name, values)
    if converted.dtype.kind not in "biuf":
        shown = repr(values) if converted.size <= 4 else f"values of type {converted.dtype}"
        raise TypeError(f"{name} must hold numbers, not {shown}")
    return converted


def points(name: str, values: ArrayLike, axes: int = 2) -> NDArray[np.float64]:
    """One finite point, or an array of them."""
    converted = new_floats(name, values)
    if converted.shape == (0,):
        return converted.reshape(0, axes)
    if converted.shape[-1:] != (axes,):
        raise ValueError(f"{name} must have {axes} coordinates, not the shape {converted.shape}")
    if not np.isfinite(converted).all():
        finite = np.isfinite(converted).all(axis=-1)
        raise ValueError(f"{name} must be finite, not {tuple(converted[~finite][0].tolist())}")
    return converted


def new_floats(name: str, values: ArrayLike) -> NDArray[np.float64]:
    return numbers(name, values).astype(np.float64, order="C")


def _number(name: str, value: Any) -> float:
    if type(value) not in (int, float) and (isinstance(value, bool) or not isinstance(value, Real)):
        raise TypeError(f"{name} must be a number, not {value!r}")
    number = float(value)
    if HIGHEST_COST < abs(number) < math.inf:  # kernels would overflow
        raise ValueError(f"{name} is too large: {value} is beyond {HIGHEST_COST}")
    return number
