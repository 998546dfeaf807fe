"""Runs, checks and times Ascend C kernels from Python.

    kernel = aicsim.load("rms.asc", defines={"BUFFERS": 2})
    profile = kernel[64](x, gamma, y, 4096, 7168, 1e-6)  # y is changed in place
    assert profile.task_us < 80
"""
from .arrays import to_device
from .command import Error
from .kernels import Kernel, load
from .operators import Operator, Result, aicpu_div, div, expand_exp_dif, floor_div, fold_floor_div, fuse, operator
from .profiles import Finding, KernelError, Profile
from .tuning import Ranking, Variant, tune

__all__ = [
    "Error", "Finding", "Kernel", "KernelError", "Operator", "Profile", "Ranking", "Result", "Variant",
    "aicpu_div", "div", "expand_exp_dif", "floor_div", "fold_floor_div", "fuse", "load", "operator", "to_device",
    "tune",
]
