"""Times whole processes."""
import os
import shutil
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from options import Options
from table import Failure

Command = Sequence[str | int | Path]
MIB = 1 << 20
PATIENCE_SECONDS = 2  # once a row's rounds have taken this long, two of them are enough


class Timing(NamedTuple):
    seconds: float
    peak_bytes: int


def evict(files: Sequence[Path]) -> None:
    """Drops these files from the page cache, and no others."""
    for path in files:
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


class Clock:
    def __init__(self, options: Options, scratch: Path) -> None:
        self.options = options
        self.printed = scratch / "printed"  # by the latest command
        self.written = scratch / "written"  # a free name, for a command that writes

    def tool(self, name: str, *arguments: str | int | Path) -> Command:
        return [self.options.build / "bench" / name, *arguments]

    def program(self, *arguments: str | int | Path) -> Command:
        return [self.options.build / "quantscope", *arguments, "--device", "cpu", "--threads", self.options.threads]

    def floor(self, files: Sequence[Path]) -> Command:
        return self.tool("floor", self.options.threads, *files)

    def once(self, command: Command) -> Timing:
        run = subprocess.run([str(word) for word in self.tool("stopwatch", self.printed, *command)],
                             capture_output=True, text=True, check=False)
        if self.written.is_dir():
            shutil.rmtree(self.written)
        self.written.unlink(missing_ok=True)
        report = run.stdout.split()
        if report[:1] != ["0"]:
            raise Failure(f"exit status {report[0] if report else run.returncode}: {run.stderr.strip()[:200]}")
        return Timing(float(report[1]), 1024 * int(report[2]))

    def best(self, *commands: Command, before: Callable[[], None] = lambda: None) -> list[Timing]:
        """The commands take turns, so that a change in the machine's load falls on all of them."""
        runs: list[list[Timing]] = [[] for _ in commands]
        for done in range(self.options.rounds):
            if done >= 2 and sum(timing.seconds for timings in runs for timing in timings) > PATIENCE_SECONDS:
                break
            for command, timings in zip(commands, runs):
                before()
                timings.append(self.once(command))
        return [Timing(min(timing.seconds for timing in timings), max(timing.peak_bytes for timing in timings))
                for timings in runs]

    def memory_allowed(self, tensors: int) -> int:
        return (64 + 16 * self.options.threads) * MIB + 1024 * tensors
