"""Operator folders, the suite's operators and fused expressions: calls that take arrays and give new ones."""
import json
import os
import re
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .arrays import Array, is_array, is_torch, load_tensor, save_tensor
from .command import PathLike, compiler_words, error_of, in_notebook, option_words, run, spelled
from .profiles import Profile

# Writes an array, given its name for messages, and gives its spelling on the command line.
Spell = Callable[[str, Array], str]


@dataclass(frozen=True)
class Result:
    outputs: dict[str, Array]  # PyTorch tensors if an input was one, and otherwise numpy arrays.
    profile: Profile

    @property
    def output(self) -> Array:
        """The only output."""
        if len(self.outputs) != 1:
            raise ValueError(f"the outputs are {', '.join(self.outputs)}: choose one from .outputs")
        return next(iter(self.outputs.values()))

    def _repr_html_(self) -> str:
        return self.profile._repr_html_()


def read_outputs(folder: Path, as_torch: bool) -> dict[str, Array]:
    outputs: dict[str, Array] = {}
    for entry in json.loads((folder / "outputs.json").read_text())["outputs"]:
        array = load_tensor(folder / f"{entry['name']}.npy", entry["dtype"], as_torch)
        name, is_listed, _ = entry["name"].partition(".")
        outputs[name] = [*outputs.get(name, []), array] if is_listed else array
    return outputs


def call(words_of: Callable[[Spell], list[str]], options: Mapping[str, object], cwd: str | None = None) -> Result:
    inputs: list[Array] = []
    with tempfile.TemporaryDirectory(prefix="aicsim-") as name:
        folder = Path(name)

        def spell(label: str, array: Array) -> str:
            inputs.append(array)
            return save_tensor(array, label, folder / f"input{len(inputs)}")

        subcommand, *words = words_of(spell)
        explains = in_notebook() if options.get("explain") is None else options["explain"]
        extra = {"html": "/dev/null"} if explains else {}
        outcome = run(subcommand, *option_words({**extra, **options, "explain": None}), "--no-report",
                      "--json", folder / "profile.json", "--outputs", folder / "outputs", *words, cwd=cwd)
        if subcommand == "launch":
            sys.stdout.write(outcome.stdout)  # What the kernel printed.
        if not (folder / "profile.json").exists():
            raise error_of(outcome.stderr)
        profile = Profile((folder / "profile.json").read_text(encoding="utf-8"))
        profile.raise_for_errors()
        if outcome.returncode != 0:
            raise error_of(outcome.stderr)
        return Result(read_outputs(folder / "outputs", any(map(is_torch, inputs))), profile)


@dataclass(frozen=True)
class Operator:
    """An operator folder, which aicsim.operator names."""
    words: tuple[str, ...]
    options: Mapping[str, object]
    cwd: str

    def __call__(self, /, **values: Any) -> Result:
        """Arrays, or lists of them, are inputs. Anything else is an attribute, and None leaves a name out."""
        def words_of(spell: Spell) -> list[str]:
            words = ["launch", *self.words]
            for name, value in values.items():
                if is_array(value):
                    words.append(f"{name}={spell(name, value)}")
                elif isinstance(value, (list, tuple)) and value and all(map(is_array, value)):
                    words += [f"{name}[]={spell(name, item)}" for item in value]
                elif value is not None:
                    words += ["--attr", f"{name}={spelled(value.item() if isinstance(value, np.generic) else value)}"]
            return words

        return call(words_of, self.options, self.cwd)


def operator(path: PathLike, chip: PathLike | None = None, defines: Mapping[str, object] | None = None, *,
             flags: Sequence[PathLike] = (), **options: object) -> Operator:
    """Names an operator's folder. It is built when it is called, for the dtypes that it is then given."""
    if not os.path.isdir(path):
        raise error_of(f"{os.fspath(path)} is not a folder; aicsim.load takes a kernel's file")
    return Operator((os.fspath(path), *compiler_words(defines, flags)), {"chip": chip, **options}, os.getcwd())


@dataclass(frozen=True)
class SuiteOperator:
    name: str

    def __call__(self, x: Array, y: Array, **options: object) -> Result:
        """Keywords are the options of aicsim run, such as chip="ascend910b" or variant="baseline"."""
        if isinstance(tile := options.get("tile"), tuple):
            options["tile"] = "x".join(map(str, tile))
        return call(lambda spell: ["run", self.name, spell("x", x), spell("y", y)], options)


div = SuiteOperator("div")
floor_div = SuiteOperator("floor_div")
expand_exp_dif = SuiteOperator("expand_exp_dif")
aicpu_div = SuiteOperator("aicpu_div")
fold_floor_div = SuiteOperator("fold_floor_div")


def fuse(expression: str, /, **values: Any) -> Result:
    """Generates and runs a kernel: fuse("exp(x - m)", x=x, m=m).

    A number that the expression names is a run-time scalar. Other keywords that are not arrays are options.
    """
    tensors = {name: value for name, value in values.items() if is_array(value) or isinstance(value, np.generic)}
    named = re.findall(r"\w+", Path(expression).read_text() if expression.lower().endswith(".json") else expression)
    scalars = {name: value for name, value in values.items() if type(value) in (int, float) and name in named}
    options = {name: value for name, value in values.items() if name not in tensors and name not in scalars}
    words = ["fuse", "--", expression, *(f"{name}={value!r}" for name, value in scalars.items())]
    return call(lambda spell: [*words, *(f"{name}={spell(name, tensor)}" for name, tensor in tensors.items())], options)
