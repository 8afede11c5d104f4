import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from pathplugin.pyinstaller import compile_all

os.environ.setdefault("ARCADE_HEADLESS", "1")

# PATHPLUGIN_EXAMPLES=5000 turns the property tests into a long hunt.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("PATHPLUGIN_EXAMPLES", 120)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    """Before the whole suite, or each of its processes would compile the same kernels."""
    if config.args_source == config.ArgsSource.TESTPATHS and not hasattr(config, "workerinput"):
        compile_all(os.environ)


@pytest.fixture(scope="session")
def data():
    """The folder of public maps, which are not ours to ship."""
    if "PATHPLUGIN_TEST_DATA" not in os.environ:
        pytest.skip("PATHPLUGIN_TEST_DATA is not set")
    return Path(os.environ["PATHPLUGIN_TEST_DATA"])
