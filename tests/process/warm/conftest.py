import platform
import sys

import pytest


@pytest.fixture(scope="session")
def require_warm_start_support():
    if sys.platform != "linux" or platform.machine() != "x86_64":
        pytest.skip("warm starts need Linux on x86-64")
