import gc
import itertools
import sys


def interrupt(action, call, error):
    """Raise `error` at that Python call of `action`. Returns whether it made so many."""
    calls, raised, tracer = itertools.count(1), [], sys.gettrace()

    def trace(frame, event, argument):
        if next(calls) == call:
            raised.append(True)
            raise error

    gc.disable()  # or finalizers would be among the calls
    try:
        sys.settrace(trace)
        action()
    except error:
        pass
    finally:
        sys.settrace(tracer)
        gc.enable()
    return bool(raised)
