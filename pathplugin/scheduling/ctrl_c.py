"""Putting Ctrl-C off, as asyncio loses a task that is interrupted between two of its steps."""

import _signal as signal  # type: ignore[import-not-found]  # its wrappers take 20 µs a frame
import threading
from collections.abc import Callable
from types import FrameType
from typing import TypeVar

T = TypeVar("T")


def finish_despite_ctrl_c(work: Callable[[], T]) -> T:
    """Do `work`, and then handle any Ctrl-C. A second press acts at once, in case it is stuck."""
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        return work()
    holding, pressed = True, False

    def hold(number: int, frame: FrameType | None) -> None:
        nonlocal pressed
        pressed = holding and not pressed
        if not pressed:
            handler(number, frame)

    try:
        signal.signal(signal.SIGINT, hold)
        return work()
    finally:
        try:
            if signal.getsignal(signal.SIGINT) is hold:  # unless `work` has set its own
                signal.signal(signal.SIGINT, handler)
        finally:
            holding = False  # whoever still has `hold` now reaches the handler at once
        if pressed:
            handler(signal.SIGINT, None)
