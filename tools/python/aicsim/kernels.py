"""Kernels, launched as in Triton: kernel[blocks](*arguments)."""
import json
import operator
import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from .arguments import Parameter, Staging
from .command import PathLike, compiler_words, in_notebook, option_words, run
from .profiles import Profile
from .server import Server


def remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


def extents(size: Any) -> list[int]:
    """A number, or a tuple of up to three, as a dim3."""
    given = [operator.index(extent) for extent in (size if isinstance(size, tuple) else (size,))]
    if not 1 <= len(given) <= 3 or min(given) < 1:
        raise ValueError(f"a grid or a block has one to three extents of at least 1, not {size!r}")
    return [*given, 1, 1][:3]


class Kernel:
    """A compiled kernel, which aicsim.load makes. It can be pickled, and is then built again where it is loaded."""

    def __init__(self, words: Sequence[str], explain: bool, cwd: str) -> None:
        self.recipe = (tuple(words), explain, cwd)
        self._explain, self._cwd = explain, cwd
        self._program = Path(tempfile.mkdtemp(prefix="aicsim-"), "kernel")
        weakref.finalize(self, remove, self._program.parent, os.getpid())
        entries = json.loads(run("bind", *words, "-o", self._program, cwd=cwd).stdout)
        self._environment: dict[str, str] = dict(entry.split("=", 1) for entry in entries)
        if explain:
            self._environment |= {"AICSIM_EXPLAIN": "on", "AICSIM_TIMELINE": "on"}
        self._lock = threading.Lock()
        self._start()
        self.name: str = self._server.signature["name"]
        self._parameters = [Parameter(**fields) for fields in self._server.signature["parameters"]]

    @property
    def parameters(self) -> list[str]:
        return [parameter.name for parameter in self._parameters]

    def __getitem__(self, grid: int | tuple[Any, ...]) -> Callable[..., Profile]:
        """Takes the number of blocks, and optionally the bytes of dynamic UB, as <<<blocks, ub_bytes>>> does.

        A pure SIMT kernel takes [grid, threads] or [grid, threads, ub_bytes].
        """
        given = grid if isinstance(grid, tuple) else (grid,)
        if self._server.signature["is_pure_simt"]:
            if len(given) not in (2, 3):
                raise TypeError(f"launch {self.name} with [grid, threads] or [grid, threads, ub_bytes], not [{grid!r}]")
            return partial(self._launch, {"grid": extents(given[0]), "threads": extents(given[1]),
                                          "ub_bytes": operator.index((*given, 0)[2])})
        try:
            blocks, ub_bytes = map(operator.index, (*given, 0) if len(given) == 1 else given)
        except (TypeError, ValueError):
            raise TypeError(f"launch {self.name} with [blocks] or [blocks, ub_bytes], not [{grid!r}]") from None
        if blocks < 1 or ub_bytes < 0:
            raise ValueError(f"blocks must be at least 1 and ub_bytes at least 0, not {blocks} and {ub_bytes}")
        return partial(self._launch, {"blocks": blocks, "ub_bytes": ub_bytes})

    def __call__(self, *arguments: Any, **named: Any) -> Profile:
        raise TypeError(f"give the number of blocks first, as in {self.name}[8](...)")

    def bind(self, arguments: Sequence[Any], named: Mapping[str, Any]) -> list[Any]:
        """Puts positional and named arguments in the parameters' order."""
        names = self.parameters
        rest = names[len(arguments):]
        problems = [f"it has no parameter {name}" if name not in names else f"{name} is given twice"
                    for name in named if name not in rest]
        problems += [f"{name} has no value" for name in rest if name not in named]
        if len(arguments) > len(names):
            problems = [f"it takes {len(names)} arguments, not {len(arguments)}"]
        if problems:
            raise TypeError(f"{self.name}({', '.join(names)}): {problems[0]}")
        return [*arguments, *(named[name] for name in rest)]

    def _start(self) -> None:
        self._server = Server(self._program, self._environment, self._cwd)
        self._staging = Staging()

    def _launch(self, configuration: dict[str, Any], /, *arguments: Any, **named: Any) -> Profile:
        values = [parameter.pack(value) for parameter, value in zip(self._parameters, self.bind(arguments, named))]
        with self._lock:
            if not self._server.usable:
                self._start()
            request = self._staging.send(self._parameters, values)
            request |= {**configuration, "is_last": int(self._explain)}
            profile = self._server.launch(request)
            if any(finding.severity == "error" for finding in profile.findings):
                self._server.stop()  # A faulty kernel may have damaged its process.
            self._staging.receive()
        profile.raise_for_errors()
        return profile

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, self.recipe

    def __repr__(self) -> str:
        return f"<Kernel {self.name}({', '.join(self.parameters)})>"


def load(path: PathLike, entry: str | None = None, chip: PathLike | None = None,
         defines: Mapping[str, object] | None = None, *, flags: Sequence[PathLike] = (), explain: bool | None = None,
         **options: object) -> Kernel:
    """Compiles a kernel's file, which may also have a main().

    `entry` chooses among several kernels, and carries any template arguments: "add<half>". `flags` are the compiler's.
    `explain` adds the timeline and the advice to each profile; it is slower, and the default only in a notebook.
    Other keywords are the command line's simulation options, such as cores=8, check=False or trap="nonfinite".
    """
    words = [os.fspath(path), *compiler_words(defines, flags), *option_words({"entry": entry, "chip": chip, **options})]
    return Kernel(words, in_notebook() if explain is None else explain, os.getcwd())
