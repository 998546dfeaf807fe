"""Running the aicsim command, which does all of the package's work."""
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

PathLike = str | os.PathLike[str]


class Error(Exception):
    """A run could not be made: bad input, a compile error, or an API that is not modelled."""


def executable() -> Path:
    package = Path(__file__).absolute().parent
    for prefix in (package / "prefix", package.parent.parent):  # A wheel; a build tree or an installation.
        if (prefix / "bin/aicsim").exists():
            return prefix / "bin/aicsim"
    raise Error(f"{package} has no aicsim command beside it: build the release preset, or install with pip")


def spelled(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, (list, tuple)):
        return ",".join(map(spelled, value))
    return str(value)


def option_words(options: Mapping[str, object]) -> list[str]:
    """Turns max_commands=9 into --max-commands=9. A list or a dict repeats the option, and None leaves it out."""
    words = []
    for name, value in options.items():
        if isinstance(value, Mapping):
            value = [f"{key}={spelled(item)}" for key, item in value.items()]
        values = value if isinstance(value, list) else [] if value is None else [value]
        words += [f"--{name.replace('_', '-')}={spelled(item)}" for item in values]
    return words


def compiler_words(defines: Mapping[str, object] | None, flags: Sequence[PathLike]) -> list[str]:
    if isinstance(flags, str):
        raise TypeError("flags must be a list of words, not one string")
    macros = {name: int(value) if isinstance(value, bool) else value for name, value in (defines or {}).items()}
    return [*map(str, flags), *(f"-D{name}" + ("" if v is None else f"={v}") for name, v in macros.items())]


def in_notebook() -> bool:
    return "ipykernel" in sys.modules


def error_of(log: str) -> Error:
    return Error(log.replace("aicsim: error: ", "").strip())


def run(*words: PathLike, cwd: PathLike | None = None) -> subprocess.CompletedProcess[str]:
    """Gives the outcome if the status is 0 or 1, and otherwise raises Error."""
    with subprocess.Popen([executable(), *words], cwd=cwd, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True, errors="replace") as process:
        try:
            out, log = process.communicate()
        except BaseException:
            process.terminate()  # It then stops its children and removes its files.
            raise
    if process.returncode not in (0, 1):
        raise error_of(log or f"aicsim ended with status {process.returncode}")
    return subprocess.CompletedProcess(process.args, process.returncode, out, log)
