from pathlib import Path

import pytest

import aicsim

KERNELS = Path(__file__).with_name("kernels.asc")


@pytest.fixture(scope="session")
def scale():
    return aicsim.load(KERNELS, "scale<float>", defines={"BUFFERS": 2})


@pytest.fixture(scope="session")
def misbehave():
    return aicsim.load(KERNELS, "misbehave", max_silent_seconds=1)
