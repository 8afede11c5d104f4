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
    except ValueError as wrapper:  # NumPy does this to what interrupts its reading of a buffer
        if not isinstance(wrapper.__cause__, error):
            raise
    finally:
        sys.settrace(tracer)
        gc.enable()
    return bool(raised)
