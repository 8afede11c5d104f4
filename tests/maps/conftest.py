import contextlib
import tracemalloc

import pytest


@pytest.fixture
def write(tmp_path):
    """Makes a file, with its line ends as given."""

    def write(name, contents):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    return write


@pytest.fixture
def refused_cheaply():
    @contextlib.contextmanager
    def check(match="too large"):
        tracemalloc.start()
        try:
            with pytest.raises(ValueError, match=match):
                yield
            assert tracemalloc.get_traced_memory()[1] < 20e6
        finally:
            tracemalloc.stop()

    return check
