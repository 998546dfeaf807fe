"""The package as pip installs it, away from the checkout."""
import os
import subprocess
import sys
from pathlib import Path

from conftest import KERNELS

import aicsim

SCRIPT = f"""
import aicsim, numpy
assert "site" in aicsim.__file__
x = numpy.ones(256, "float32")
aicsim.load({str(KERNELS)!r}, "scale<float>")[1](x, x, 256, 3, 256)
print(x.sum())
"""


def test_a_wheel_holds_all_that_a_launch_needs(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(KERNELS.parents[3] / "tools/python")
    from wheel_backend import pack

    def run(*words, **options):
        return subprocess.run(words, cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True, **options).stdout

    run("cmake", "--install", Path(aicsim.command.executable()).parents[1], "--prefix", "prefix")
    wheel = pack(tmp_path / "prefix", str(tmp_path))
    run(sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-deps", "--target", "site", wheel)
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    assert run(sys.executable, "-c", SCRIPT, env=environment) == "768.0\n"
    assert run("site/bin/aicsim", "--version", env=environment).startswith("aicsim ")
