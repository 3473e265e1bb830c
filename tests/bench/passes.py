"""Measures one pass over some checkpoints, and judges it against its target."""
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from clock import MIB, Clock, Timing, evict
from files import Checkpoint
from peers import Peers, Rates, Work
from table import Cells, Failure, figure, milliseconds, verdict

COLUMNS = ("ms", "× floor", "G values/s", "ggml", "PyTorch", "compiled", "MiB", "Met", "Target")


class Measured(NamedTuple):
    floors: float
    rate: float
    peers: Rates


# Whether a result meets the target, which is None if that takes a peer that is absent; and its text.
Target = Callable[[Measured], tuple[bool | None, str]]


def floors(limit: float, times_ggml: float = 0) -> Target:
    def judge(result: Measured) -> tuple[bool, str]:
        return (result.floors <= limit and result.rate >= times_ggml * result.peers.ggml,
                f"{limit} × floor" + (f" and {times_ggml} × ggml" if times_ggml and result.peers.ggml else ""))
    return judge


def ahead_of_peers(result: Measured) -> tuple[bool | None, str]:
    if result.floors <= 1.5:
        return True, "1.5 × floor"
    if not any(result.peers):
        return None, "1.5 × floor, with no peer"
    lead = result.rate / max(result.peers)
    return lead >= 2, f"2 × peer (is {figure(lead)})"


def no_target(_: Measured) -> tuple[None, str]:
    return None, ""


class Pass(NamedTuple):
    command: str
    inputs: Sequence[Checkpoint]
    arguments: Sequence[str | Path] = ()
    target: Target = ahead_of_peers
    work: Work | None = None  # for the peers
    cold: bool = False


def verify(timed: Pass, report: Any) -> None:
    """A command that skipped some of its input would look fast."""
    if timed.command == "stats" and sum(weight["count"] for weight in report["weights"]) != timed.inputs[0].values:
        raise Failure("not every value was counted")
    if timed.command in ("compare", "transcode") and report["verdict"] not in ("lossy", "lossless"):
        raise Failure(f"the verdict is {report['verdict']}")
    if timed.command == "check" and report["bytes_scanned"] < 0.5 * timed.inputs[0].size():
        raise Failure(f"only {report['bytes_scanned']} bytes were scanned")


class Passes:
    def __init__(self, clock: Clock, peers: Peers) -> None:
        self.clock, self.peers = clock, peers

    def time(self, timed: Pass) -> tuple[Timing, Timing]:
        """Of the floor, and of the pass."""
        files = [file for checkpoint in timed.inputs for file in checkpoint.files()]
        source, *references = (checkpoint.path for checkpoint in timed.inputs)
        flag = ["--ref"] if references and timed.command != "compare" else []
        command = self.clock.program(timed.command, source, *flag, *references, *timed.arguments, "--json")
        self.clock.once(self.clock.floor(files))  # which warms the cache
        floor, timing = self.clock.best(self.clock.floor(files), command,
                                        before=lambda: evict(files if timed.cold else []))
        verify(timed, json.loads(self.clock.printed.read_text() or "null"))
        return floor, timing

    def rate(self, timed: Pass) -> float:
        return timed.inputs[0].values / self.time(timed)[1].seconds

    def measure(self, timed: Pass) -> Cells:
        floor, timing = self.time(timed)
        result = Measured(timing.seconds / floor.seconds, timed.inputs[0].values / timing.seconds,
                          self.peers.rates(timed.work) if timed.work else Rates())
        met, target = timed.target(result)
        allowed = self.clock.memory_allowed(sum(checkpoint.tensors for checkpoint in timed.inputs))
        if timing.peak_bytes > allowed:
            met, target = False, f"{allowed // MIB} MiB; {target}"
        return [milliseconds(timing.seconds), figure(result.floors),
                *(figure(rate / 1e9) if rate else "" for rate in (result.rate, *result.peers)),
                figure(timing.peak_bytes / MIB), "" if met is None else verdict(met), target]
