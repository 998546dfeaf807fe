"""The process in which a kernel runs. sim/host/kernel_server.h describes the other end."""
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import weakref
from pathlib import Path
from typing import IO, Any

from .command import error_of
from .profiles import KernelError, Profile


def drain(file: IO[bytes]) -> str:
    if file.tell() == 0:
        return ""
    file.seek(0)
    text = file.read().decode(errors="replace")
    file.seek(0)
    file.truncate()
    return text


def stop(process: "subprocess.Popen[bytes]", files: list[Any], owner: int) -> None:
    if os.getpid() == owner:  # A forked copy of the interpreter leaves it alone.
        process.kill()
        process.wait()
    for file in files:
        file.close()


class Server:
    def __init__(self, program: Path, environment: dict[str, str], cwd: str) -> None:
        self.owner = os.getpid()
        ours, theirs = socket.socketpair()
        with ours, theirs:
            self._socket = ours.dup()
            self._answers = self._socket.makefile("rb")
            self._out, self._log, self._report = (tempfile.NamedTemporaryFile(buffering=0, prefix="aicsim-")
                                                  for _ in range(3))
            # In a session of its own, so that Ctrl-C at an idle prompt leaves it running.
            self._process = subprocess.Popen(
                [program, str(theirs.fileno())], pass_fds=[theirs.fileno()], cwd=cwd, start_new_session=True,
                env={**os.environ, **environment, "AICSIM_JSON": self._report.name, "AICSIM_REPORT": "off"},
                stdin=subprocess.DEVNULL, stdout=self._out, stderr=self._log)
        files = [self._answers, self._socket, self._out, self._log, self._report]
        self.stop = weakref.finalize(self, stop, self._process, files, self.owner)
        signature = self._receive()
        if signature is None:
            self._process.wait()
            raise error_of(drain(self._log) or "the kernel's program ended before it could launch anything")
        self.signature: dict[str, Any] = json.loads(signature)

    @property
    def usable(self) -> bool:
        return self.owner == os.getpid() and self._process.poll() is None

    def launch(self, request: dict[str, Any]) -> Profile:
        text = json.dumps(request).encode()
        try:
            self._socket.sendall(b"%d\n%s" % (len(text), text))
            answer = self._receive()
            if answer is None:
                self._process.wait()
            sys.stdout.write(drain(self._out))
            log = drain(self._log)
            return self._last_words(log) if answer is None else Profile(answer)
        except BaseException:  # Also Ctrl-C, which so stops the kernel.
            self.stop()
            raise

    def _receive(self) -> str | None:
        length = self._answers.readline()
        return self._answers.read(int(length)).decode() if length else None

    def _last_words(self, log: str) -> Profile:
        """What a process that has ended left behind."""
        status, text = self._process.returncode, Path(self._report.name).read_text(encoding="utf-8")
        if status == 2 and "aicsim: error: " in log:
            raise error_of(log)
        if text and (profile := Profile(text)).launches + profile.data["findings"]:
            return profile
        how = f"was killed: {signal.strsignal(-status)}" if status < 0 else f"exited with status {status}"
        finding = {"kind": "crash", "severity": "error", "file": "", "line": 0, "fix": "",
                   "message": f"the kernel's process {how}"}
        raise KernelError(f"{log}{finding['message']}",
                          Profile(json.dumps({"format": 1, "launches": [], "findings": [finding]})))
