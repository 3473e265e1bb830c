"""How soon the browser answers."""
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import cycle
from statistics import quantiles

from clock import MIB, Clock, Timing, evict
from files import Checkpoint
from inputs import ENGRAM_ROWS, Inputs
from table import Cells, Failure, Row, Section, figure, milliseconds, verdict
from terminal import Terminal, browsing

KEYS_TIMED = 300
SECONDS_BETWEEN_KEYS = 0.003
FIRST_FRAME, KEY_TO_FRAME, CANCEL = 0.05, 0.016, 0.1


def is_busy(frame: str) -> bool:
    return "Esc cancels" in frame


@contextmanager
def opened(clock: Clock, checkpoint: Checkpoint) -> Iterator[Terminal]:
    with browsing(clock.program(checkpoint.path)) as terminal:
        terminal.seconds_until(lambda frame: "parameters" in frame)
        yield terminal


def time_to_tree(clock: Clock, checkpoint: Checkpoint) -> Timing:
    with opened(clock, checkpoint) as terminal:
        return Timing(terminal.age(), terminal.peak_bytes())


class BrowserRows:
    def __init__(self, inputs: Inputs, clock: Clock) -> None:
        self.inputs, self.clock = inputs, clock

    def first_frame(self, checkpoint: Checkpoint) -> Timing:
        with browsing(self.clock.program(checkpoint.path)) as terminal:
            return Timing(terminal.age(), terminal.peak_bytes())

    def answer(self, before: str, keys: str, shown: str, checkpoint: Checkpoint) -> Timing:
        with opened(self.clock, checkpoint) as terminal:
            terminal.frame(before)
            return Timing(terminal.seconds_until(lambda frame: shown in frame, keys), terminal.peak_bytes())

    @contextmanager
    def in_pass(self, start: str, checkpoint: Checkpoint) -> Iterator[Terminal]:
        with opened(self.clock, checkpoint) as terminal:
            terminal.seconds_until(is_busy, start)
            yield terminal
        if checkpoint.is_sparse():
            evict(checkpoint.files())  # since holes that were read fill the cache like any data

    def key_to_frame(self, start: str, keys: str, checkpoint: Checkpoint) -> Timing:
        """Only frames that show the pass running count, so it is started as often as that takes."""
        delays: list[float] = []
        for _ in range(KEYS_TIMED // 10):
            with self.in_pass(start, checkpoint) as terminal:
                for key in cycle(keys):
                    time.sleep(SECONDS_BETWEEN_KEYS)
                    pressed = time.perf_counter()
                    if not is_busy(terminal.frame(key)):
                        break
                    delays.append(time.perf_counter() - pressed)
                    if len(delays) == KEYS_TIMED:
                        return Timing(quantiles(delays, n=100)[-1], terminal.peak_bytes())
        raise Failure("the pass ends too soon: raise --size")

    def cancel(self, start: str, checkpoint: Checkpoint) -> Timing:
        """From Esc until the workers are at rest."""
        with self.in_pass(start, checkpoint) as terminal:
            time.sleep(0.02)
            pressed = time.perf_counter()
            terminal.type("\x1b")
            terminal.read_until(b"cancelled")
            terminal.seconds_until(lambda frame: not is_busy(frame) and terminal.workers_rest())
            return Timing(time.perf_counter() - pressed, terminal.peak_bytes())

    def row(self, name: str, make: Callable[[], Checkpoint], measure: Callable[[Checkpoint], Timing],
            limit: float | None) -> Row:
        def cells() -> Cells:
            checkpoint = make()
            seconds, peak = sorted(measure(checkpoint) for _ in range(3))[1]
            allowed = self.clock.memory_allowed(checkpoint.tensors)
            met = peak <= allowed and (limit is None or seconds <= limit)
            return [milliseconds(seconds), figure(peak / MIB), verdict(met),
                    (f"{1000 * limit:g} ms, " if limit else "") + f"{allowed // MIB} MiB"]
        return Row(name, cells)

    def section(self) -> Section:
        dense, deepseek = partial(self.inputs.huge, "bf16"), self.inputs.deepseek
        last_block = f":layers.14.engram.embed.weight[{ENGRAM_ROWS - 1},255]\r"
        return Section("browser", "The median of three runs, each to the end of a whole repaint at 160 × 50.",
                       ("ms", "MiB", "Met", "Target"), [
            self.row("first frame", dense, self.first_frame, FIRST_FRAME),
            self.row("tree", dense, partial(time_to_tree, self.clock), FIRST_FRAME),
            self.row("key to frame in a trial, p99", dense, partial(self.key_to_frame, "t", "jk"), KEY_TO_FRAME),
            self.row("cancel a trial", dense, partial(self.cancel, "t"), CANCEL),
            self.row("deepseek: first frame", deepseek, self.first_frame, FIRST_FRAME),
            self.row("deepseek: folded tree", deepseek, partial(time_to_tree, self.clock), None),
            self.row("deepseek: flat list", deepseek, partial(self.answer, "", "fG", "norm"), None),
            self.row("deepseek: filter", deepseek, partial(self.answer, "", "/engram\r", f"{ENGRAM_ROWS}"), None),
            self.row("deepseek: last block", deepseek, partial(self.answer, "", last_block,
                                                               f"[{ENGRAM_ROWS - 1},255]"), None),
            self.row("deepseek: key to frame in a check, p99", deepseek, partial(self.key_to_frame, "!1", "jjjkkk"),
                     KEY_TO_FRAME),
            self.row("deepseek: cancel a check", deepseek, partial(self.cancel, "!"), CANCEL),
        ])
