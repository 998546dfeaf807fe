"""Sweeps. The command chooses the variants and judges them; here they are run, on any executor."""
import copy
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from .arrays import Array, View, is_array
from .command import Error, compiler_words, error_of, executable, option_words, spelled
from .kernels import Kernel
from .operators import Operator
from .profiles import KernelError, Profile


@dataclass(frozen=True)
class Variant:
    values: dict[str, Any]
    profile: Profile | None
    dropped: str = ""  # Why; empty for one that is ranked.


@dataclass(frozen=True)
class Ranking:
    """Printing it gives the table of aicsim tune."""
    variants: list[Variant]  # The fastest first.
    dropped: list[Variant]
    text: str

    @property
    def best(self) -> dict[str, Any]:
        """The winner's values."""
        return self.variants[0].values

    @property
    def profile(self) -> Profile:
        """The winner's profile."""
        assert self.variants[0].profile is not None
        return self.variants[0].profile

    def __repr__(self) -> str:
        return self.text


@dataclass
class Outcome:
    """What comes back from a worker."""
    profile: Profile | None = None
    failure: str = ""
    outputs: dict[str, tuple[str, Any]] = field(default_factory=dict)  # The dtype's name, and a numpy array.

    def keep(self, name: str, array: Array) -> None:
        view = View.of(array, name, may_copy=True)
        raw = np.frombuffer(view.bytes(), np.uint8).copy()
        if view.dtype.startswith("void"):
            self.outputs[name] = ("uint8", raw)
        elif view.size:
            is_numpys = view.dtype in np.sctypeDict and np.dtype(view.dtype).isbuiltin == 1
            stand_in = f"u{view.size // int(np.prod(view.shape))}"
            self.outputs[name] = (view.dtype, raw.view(view.dtype if is_numpys else stand_in).reshape(view.shape))

    def write(self, folder: Path) -> None:
        if self.profile is not None:
            self.profile.save(folder / "profile.json")
        if self.failure:
            (folder / "failure").write_text(self.failure, encoding="utf-8")
        (folder / "outputs").mkdir()
        for name, (_, array) in self.outputs.items():
            np.save(folder / f"outputs/{name}.npy", array)
        entries = [{"name": name, "dtype": dtype} for name, (dtype, _) in self.outputs.items()]
        (folder / "outputs/outputs.json").write_text(json.dumps({"outputs": entries}))


cached_kernel = lru_cache(8)(Kernel)


def launch_kernel(recipe: tuple[Any, ...], given: dict[str, Any], values: dict[str, Any], outcome: Outcome) -> None:
    words, _, cwd = recipe
    macros = {name: value for name, value in values.items() if name not in given}
    arguments = copy.deepcopy({**given, **{name: values[name] for name in given if name in values}})
    blocks = arguments.pop("blocks")
    outcome.profile = cached_kernel((*words, *compiler_words(macros, ())), False, cwd)[blocks](**arguments)
    for name, after in arguments.items():
        if is_array(after) and name not in values and "workspace" not in name.lower():
            old, new = (np.frombuffer(View.of(array, name).bytes(), np.uint8) for array in (given[name], after))
            if not np.array_equal(old, new):
                outcome.keep(name, after)


def call_operator(operator: Operator, given: dict[str, Any], values: dict[str, Any], outcome: Outcome) -> None:
    words = [f"--with={name}={spelled(value)}" for name, value in values.items() if name not in given]
    variant = replace(operator, words=(*operator.words, *words), options={**operator.options, "explain": False})
    result = variant(**{**given, **{name: values[name] for name in given if name in values}})
    outcome.profile = result.profile
    for name, output in result.outputs.items():
        for index, array in enumerate(output if isinstance(output, list) else [output]):
            outcome.keep(f"{name}.{index}" if isinstance(output, list) else name, array)


def run_variant(run: Callable[..., None], target: object, given: dict[str, Any], values: dict[str, Any]) -> Outcome:
    outcome = Outcome()
    try:
        run(target, given, values, outcome)
    except KernelError as error:
        outcome.profile, outcome.failure = error.profile, str(error)
    except (Error, ValueError) as error:
        outcome.failure = str(error)
    return outcome


def show_progress(text: str) -> None:
    if sys.stderr.isatty() or "ipykernel" in sys.modules:
        print(f"\r{text:<40}", end="" if text else "\r", file=sys.stderr, flush=True)


def tune(target: Kernel | Operator, /, *arguments: Any, sweep: Mapping[str, Iterable[Any]], blocks: int | None = None,
         budget: int | None = None, executor: Executor | None = None, rtol: float | None = None,
         atol: float | None = None, compare: bool = True, **named: Any) -> Ranking:
    """Runs a kernel or an operator on copies of the arguments, for each combination of the values in `sweep`.

    A name in `sweep` is a macro, unless it is "blocks", a parameter, an attribute or a tiling field. Variants that have
    errors, or whose outputs differ, are dropped. With `budget`, only so many are tried. The executor's workers need
    this package, and the source files under the same paths.
    """
    axes = {name: list(values) for name, values in sweep.items()}
    run: Callable[..., None]
    if isinstance(target, Kernel):
        if blocks is None and "blocks" not in axes:
            raise TypeError("give blocks, or sweep it")
        missing = [name for name in target.parameters[len(arguments):] if name in axes and name not in named]
        values = target.bind(arguments, {**named, **dict.fromkeys(missing)})
        run, given = launch_kernel, {**dict(zip(target.parameters, values)), "blocks": blocks}
        is_whole = blocks is not None and not missing
    else:
        if arguments:
            raise TypeError("an operator takes its inputs and attributes by name")
        run, given, is_whole = call_operator, named, True
        target = replace(target, options={**target.options, "blocks": blocks})
    portable = target.recipe if isinstance(target, Kernel) else target

    def values_at(point: Sequence[int]) -> dict[str, Any]:
        return {name: axes[name][index] for name, index in zip(axes, point)}

    labels = {name: ",".join(spelled(value).replace(",", " ") for value in values) for name, values in axes.items()}
    words = option_words({"sweep": labels, "budget": budget, "rtol": rtol, "atol": atol, "compare": compare,
                          "as_given": is_whole})
    profiles: dict[tuple[int, ...], Profile | None] = {}
    pipe, command = subprocess.PIPE, [str(executable()), "search", *words]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads, \
            subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as tuner:
        pool = executor or threads
        assert tuner.stdin and tuner.stdout and tuner.stderr
        while "runs" in (message := json.loads(tuner.stdout.readline() or "{}")):
            futures = [pool.submit(run_variant, run, portable, given, values_at(r["point"])) for r in message["runs"]]
            try:
                for request in message["runs"]:
                    outcome = futures[0].result()
                    del futures[0]
                    outcome.write(Path(request["folder"]))
                    profiles[tuple(request["point"])] = outcome.profile
                    show_progress(f"aicsim.tune: {len(profiles)} of {message['total']} runs")
            finally:
                for future in futures:
                    future.cancel()
            print(file=tuner.stdin, flush=True)
        show_progress("")
        if not message:
            raise error_of(tuner.stderr.read())

    variants = [Variant(values_at(row["point"]), profiles[tuple(row["point"])], row.get("dropped", ""))
                for row in message["ranking"]]
    if variants[0].dropped:
        raise Error(message["text"])
    return Ranking([v for v in variants if not v.dropped], [v for v in variants if v.dropped], message["text"])
