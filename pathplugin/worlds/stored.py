"""The format in which worlds, profiles, goals, results and configs are pickled and copied.

A pickle names the public class, and holds `{"format": FORMAT, "data": ...}`, whose data is made of
built-in types and NumPy arrays. To change what a class stores, raise `FORMAT` and add a step to
`migration.py`.
"""

from typing import Any

from pathplugin.worlds.migration import from_format_1

FORMAT = 2
_WAITING = "waiting for it"  # on a world that is not yet whole


class Stored:
    __slots__ = ()

    def to_data(self) -> dict[str, Any]:
        raise NotImplementedError

    def from_data(self, **data: Any) -> None:
        """Fill in an object that has not been initialised."""
        type(self).__init__(self, **data)

    def __getstate__(self) -> dict[str, Any]:
        return {"format": FORMAT, "data": self.to_data()}

    def __setstate__(self, state: Any) -> None:
        if not (
            isinstance(state, dict) and isinstance(state.get("format"), int) and "data" in state
        ):
            state = {"format": FORMAT, "data": from_format_1(state)}
        if state["format"] > FORMAT:
            raise ValueError(
                f"this {type(self).__name__} was stored in format {state['format']} by a newer "
                f"pathplugin, and this one reads formats up to {FORMAT}: upgrade pathplugin"
            )
        world = state["data"].get("world")
        if isinstance(world, Stored) and not hasattr(world, "views"):  # it holds this object
            vars(world).setdefault(_WAITING, []).append((self, state["data"]))
            return
        waiting = getattr(self, "__dict__", {}).pop(_WAITING, ())
        for stored, data in [(self, state["data"]), *waiting]:
            stored.from_data(**data)
