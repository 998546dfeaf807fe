"""The build backend that pip calls: the release build, installed inside the package. It needs nothing from PyPI."""
import base64
import hashlib
import re
import subprocess
import sysconfig
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def project() -> tuple[str, str]:
    """Gives NAME-VERSION and the core metadata."""
    fields = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    version = re.findall(r"project\(aicsim VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]
    lines = ["Metadata-Version: 2.1", f"Name: {fields['name']}", f"Version: {version}",
             f"Summary: {fields['description']}", f"Requires-Python: {fields['requires-python']}",
             *(f"Requires-Dist: {name}" for name in fields["dependencies"])]
    return f"{fields['name']}-{version}", "\n".join(lines) + "\n"


def install(prefix: Path) -> None:
    if not (ROOT / "build/release/build.ninja").exists():
        subprocess.run(["cmake", "--preset", "release"], cwd=ROOT, check=True)
    subprocess.run(["cmake", "--build", "--preset", "release", "--target", "aicsim"], cwd=ROOT, check=True)
    subprocess.run(["cmake", "--install", "build/release", "--strip", "--prefix", prefix], cwd=ROOT, check=True,
                   stdout=subprocess.DEVNULL)


def pack(prefix: Path, wheel_directory: str) -> str:
    """Makes the wheel of an installation."""
    stem, metadata = project()
    tag = "py3-none-" + re.sub(r"\W", "_", sysconfig.get_platform())
    record = ""
    with zipfile.ZipFile(Path(wheel_directory, f"{stem}-{tag}.whl"), "w") as wheel:
        def add(name: str, content: bytes, mode: int = 0o100644) -> None:
            nonlocal record
            entry = zipfile.ZipInfo(name)
            entry.external_attr = mode << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
            record += f"{name},sha256={digest},{len(content)}\n"

        for file in sorted(filter(Path.is_file, prefix.rglob("*"))):
            name = file.relative_to(prefix).as_posix()
            add(name.removeprefix("python/") if name.startswith("python/") else f"aicsim/prefix/{name}",
                file.read_bytes(), file.stat().st_mode)
        info = f"{stem}.dist-info"
        add(f"{info}/METADATA", metadata.encode())
        add(f"{info}/WHEEL", f"Wheel-Version: 1.0\nGenerator: aicsim\nRoot-Is-Purelib: false\nTag: {tag}\n".encode())
        add(f"{info}/entry_points.txt", b"[console_scripts]\naicsim = aicsim.__main__:main\n")
        wheel.writestr(f"{info}/RECORD", f"{record}{info}/RECORD,,\n")
    return f"{stem}-{tag}.whl"


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    with tempfile.TemporaryDirectory() as prefix:
        install(Path(prefix))
        return pack(Path(prefix), wheel_directory)


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    stem, metadata = project()
    tracked = subprocess.run(["git", "ls-files", "-z"], cwd=ROOT, check=True, capture_output=True, text=True).stdout
    with tarfile.open(Path(sdist_directory, f"{stem}.tar.gz"), "w:gz") as archive, tempfile.TemporaryDirectory() as tmp:
        for name in filter(None, tracked.split("\0")):
            archive.add(ROOT / name, f"{stem}/{name}")
        Path(tmp, "PKG-INFO").write_text(metadata)
        archive.add(Path(tmp, "PKG-INFO"), f"{stem}/PKG-INFO")
    return f"{stem}.tar.gz"
