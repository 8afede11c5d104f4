"""Hearing of a window's frames and of its end, whatever its handlers do.

An event handler would not do: a view's `on_update` can swallow the event, a headless
`arcade.run()` dispatches none, and `window.close()` announces nothing. So this wraps three methods
of the window, once, and leaves them wrapped.
"""

import contextlib
import time
from typing import Any, Protocol


class Listener(Protocol):
    def update(self, dt: float) -> object: ...
    def close(self) -> None: ...


class WindowHooks:
    def __init__(self, window: Any) -> None:
        self.listeners: list[Listener] = []
        self.updated = False
        """Whether the frame being drawn has had its update."""
        self._window, self._flipped_at = window, time.perf_counter() - 1 / 60
        self._dispatch, self._flip, self._close = window.dispatch_event, window.flip, window.close
        window.dispatch_event, window.close = self._on_dispatch, self._on_close
        if window.headless:
            window.flip = self._on_flip

    def _on_dispatch(self, event: str, *args: Any) -> Any:
        if event == "on_update":
            self._update(args[0])
            if self._window.closed:
                return None
        handled = self._dispatch(event, *args)
        if event == "on_close" and self._window.has_exit:
            self._close_listeners()
        return handled

    def _on_flip(self) -> None:
        self._flip()
        before, self._flipped_at = self._flipped_at, time.perf_counter()
        if not self.updated:
            self._update(self._flipped_at - before)
        self.updated = False

    def _on_close(self) -> None:
        try:
            self._close_listeners()
        finally:
            self._close()

    def _update(self, dt: float) -> None:
        for listener in list(self.listeners):
            if listener in self.listeners:  # an earlier one may have closed it
                listener.update(dt)

    def _close_listeners(self) -> None:
        with contextlib.ExitStack() as stack:  # one that raises does not keep the rest open
            for listener in reversed(self.listeners):
                stack.callback(listener.close)


def hooks_of(window: Any) -> WindowHooks:
    if not hasattr(window, "_pathplugin_hooks"):
        window._pathplugin_hooks = WindowHooks(window)
    hooks: WindowHooks = window._pathplugin_hooks
    return hooks
