"""What a run found out."""
import html
import json
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from .command import Error, PathLike, run


@dataclass(frozen=True)
class Finding:
    kind: str
    severity: str  # "error", "warning", "advice" or "allowed".
    file: str
    line: int
    message: str
    fix: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.severity}: {self.message} [{self.kind}]"


class Profile:
    """The JSON profile of a run. Printing it gives the terminal's report, and a notebook shows its page."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def data(self) -> dict[str, Any]:
        """The whole profile, as --json writes it."""
        return dict(json.loads(self._text))

    @property
    def launches(self) -> list[dict[str, Any]]:
        return list(self.data["launches"])

    @property
    def task_us(self) -> float:
        """The simulated time, launch included. Like the next two, it is summed over the launches."""
        return float(sum(launch["task_us"] for launch in self.launches))

    @property
    def bound_us(self) -> float:
        return float(sum(launch["bound_us"] for launch in self.launches))

    @property
    def cycles(self) -> int:
        return int(sum(launch["cycles"] for launch in self.launches))

    @property
    def findings(self) -> list[Finding]:
        return [Finding(f["kind"], f["severity"], f["file"], f["line"], f["message"], f["fix"])
                for f in self.data["findings"]]

    def save(self, path: PathLike) -> None:
        """Writes the page if the name ends in .html, and otherwise JSON, which aicsim diff reads."""
        Path(path).write_text(self.html() if Path(path).suffix == ".html" else self._text, encoding="utf-8")

    def html(self) -> str:
        with tempfile.TemporaryDirectory(prefix="aicsim-") as folder:
            page = Path(folder, "page.html")
            self._report("--html", page)
            return page.read_text(encoding="utf-8")

    def raise_for_errors(self) -> None:
        if any(finding.severity == "error" for finding in self.findings):
            raise KernelError(self._report("--no-report").strip(), self)

    def _report(self, *options: PathLike) -> str:
        with tempfile.NamedTemporaryFile(prefix="aicsim-", suffix=".json") as file:
            self.save(file.name)
            return run("report", file.name, *options).stdout

    def _repr_html_(self) -> str:
        return (f'<iframe sandbox="allow-scripts" style="width: 100%; height: 720px; border: 0" '
                f'srcdoc="{html.escape(self.html())}"></iframe>')

    def __str__(self) -> str:
        return self._report()

    def __repr__(self) -> str:
        return f"<Profile: {self.task_us:.2f} us, {self.cycles:,} cycles, {len(self.findings)} findings>"


class KernelError(Error):
    """The sanitizer found an error, or the kernel crashed or never ended."""

    def __init__(self, message: str, profile: Profile) -> None:
        super().__init__(message, profile)
        self.profile = profile
        self.findings = sorted(profile.findings, key=lambda finding: finding.severity != "error")

    def __str__(self) -> str:
        return str(self.args[0])
