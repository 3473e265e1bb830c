"""Drives the browser through a pseudo-terminal."""
import os
import pty
import re
import select
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from clock import Command
from table import Failure

LINES, COLUMNS = 50, 160
PATIENCE_SECONDS = 30
REPAINT, CLEAR, FOOTER = "\f", b"\x1b[2J", b" quit"


class Terminal:
    """Every request asks for a whole repaint, which tells its frame from one that only shows progress."""

    def __init__(self, command: Command) -> None:
        self.started = time.perf_counter()
        self.process, self.master = pty.fork()
        if self.process == 0:
            termios.tcsetwinsize(0, (LINES, COLUMNS))
            os.execve(str(command[0]), [str(word) for word in command],
                      {**os.environ, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8"})

    def read_until(self, *marks: bytes) -> bytes:
        """What was written from the first mark on, once all have come in order."""
        pattern, written = re.compile(b".*?".join(map(re.escape, marks)), re.DOTALL), b""
        deadline = time.perf_counter() + PATIENCE_SECONDS
        while not (found := pattern.search(written)):
            if not select.select([self.master], [], [], max(deadline - time.perf_counter(), 0))[0]:
                raise Failure(f"the browser never showed {marks[-1]!r}")
            try:
                written += os.read(self.master, 1 << 16)
            except OSError as error:
                raise Failure(f"the browser ended: {written[-200:]!r}") from error
        return written[found.start():]

    def type(self, keys: str) -> None:
        os.write(self.master, keys.encode())

    def frame(self, keys: str = "") -> str:
        self.type(keys + REPAINT)
        return self.read_until(CLEAR, FOOTER).decode(errors="replace")

    def seconds_until(self, is_done: Callable[[str], bool], keys: str = "") -> float:
        start = time.perf_counter()
        while not is_done(self.frame(keys)):
            if time.perf_counter() > start + PATIENCE_SECONDS:
                raise Failure("the browser never showed what was awaited")
            keys = ""
            time.sleep(0.001)
        return time.perf_counter() - start

    def age(self) -> float:
        return time.perf_counter() - self.started

    def workers_rest(self) -> bool:
        """Whether no thread but the first is running or waiting for the disk."""
        for thread in Path(f"/proc/{self.process}/task").iterdir():
            with suppress(FileNotFoundError, ProcessLookupError):
                if int(thread.name) != self.process and re.search(r"State:\s*[RD]", (thread / "status").read_text()):
                    return False
        return True

    def peak_bytes(self) -> int:
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.process}/status").read_text())[0])


@contextmanager
def browsing(command: Command) -> Iterator[Terminal]:
    """Begins at the first frame, and ends by hanging up."""
    terminal = Terminal(command)
    try:
        terminal.read_until(FOOTER)
        yield terminal
    finally:
        os.close(terminal.master)
        os.waitpid(terminal.process, 0)
