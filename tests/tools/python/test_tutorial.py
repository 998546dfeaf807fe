"""Runs docs/tutorial-python.md. A command that ends in "# Prints: TEXT" must print that, and any other must succeed."""
import os
import re
import subprocess
import sys
from pathlib import Path

from conftest import KERNELS

import aicsim

ROOT = KERNELS.parents[3]


def test_every_step_does_what_the_page_says(tmp_path):
    path = [str(aicsim.command.executable().parent), str(Path(sys.executable).parent), os.environ["PATH"]]
    environment = {**os.environ, "ROOT": str(ROOT), "PATH": os.pathsep.join(path)}
    checked = 0
    for language, code in re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/tutorial-python.md").read_text(), re.S):
        if language == "python":
            (tmp_path / code.splitlines()[0].removeprefix("# ")).write_text(code)
            continue
        for command, _, words in (line.partition("# Prints: ") for line in code.splitlines()):
            run = subprocess.run(command, shell=True, cwd=tmp_path, env=environment, text=True,
                                 stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            assert words in run.stdout and (words or run.returncode == 0), f"{command}\n{run.stdout}"
            checked += bool(words)
    assert checked == 9
