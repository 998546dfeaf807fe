"""Pure SIMT kernels."""
from pathlib import Path

import numpy as np
import pytest

import aicsim

HISTOGRAM = Path(__file__).parents[3] / "examples/histogram.asc"


def test_a_pure_kernel_takes_a_grid_and_threads():
    histogram = aicsim.load(HISTOGRAM, flags=["--enable-simt"])
    values = np.random.default_rng(0).integers(0, 256, 1 << 20, dtype=np.uint8)
    counts = np.zeros(256, np.uint32)
    assert histogram[8, (512, 1)](values, counts).findings == []
    np.testing.assert_array_equal(counts, np.bincount(values))
    with pytest.raises(TypeError, match=r"\[grid, threads\]"):
        histogram[8](values, counts)
    with pytest.raises(aicsim.KernelError, match="launch-limit"):
        histogram[1, 2048](values, counts)
