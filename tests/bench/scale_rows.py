"""Whether cost follows the number of tensors, and ignores their size."""
from collections.abc import Callable
from functools import partial

from browser_rows import time_to_tree
from clock import MIB, Clock, Timing
from files import Checkpoint
from inputs import ENGRAM_ROWS, Inputs
from table import Cells, Row, Section, figure, milliseconds, verdict

NOISE = 1.2  # two times that are within this factor count as the same
TENFOLD = "10 × a tenth of the tensors"


class ScaleRows:
    def __init__(self, inputs: Inputs, clock: Clock) -> None:
        self.inputs, self.clock = inputs, clock

    def cells(self, timing: Timing, base: Timing, limit: float, tensors: int, target: str) -> Cells:
        ratio, allowed = timing.seconds / base.seconds, self.clock.memory_allowed(tensors)
        return [milliseconds(timing.seconds), milliseconds(base.seconds), figure(ratio),
                figure(timing.peak_bytes / MIB), figure(base.peak_bytes / MIB),
                verdict(ratio <= limit and timing.peak_bytes <= allowed), f"{target}, {allowed // MIB} MiB"]

    def ls(self, *arguments: str) -> Cells:
        model = self.inputs.deepseek()
        base, timing = self.clock.best(self.clock.tool("headers", *model.files()),
                                       self.clock.program("ls", model.path, *arguments))
        return self.cells(timing, base, 1.5, model.tensors, "1.5 × cJSON alone")

    def last_block(self) -> Cells:
        block = partial(self.clock.program, "block", self.inputs.deepseek().path)
        base, timing = self.clock.best(block("layers.0.attn.wq_a.weight", "--at", "0,0"),
                                       block("layers.14.engram.embed.weight", "--at", f"{ENGRAM_ROWS - 1},255"))
        return self.cells(timing, base, NOISE, self.inputs.deepseek().tensors, "the same as a small tensor's")

    def tenfold(self, time: Callable[[Checkpoint], Timing]) -> Cells:
        small, large = self.inputs.deepseek(), self.inputs.deepseek(10)
        return self.cells(time(large), time(small), 10 * NOISE, large.tensors, TENFOLD)

    def tenfold_specks(self, command: str, formats: list[str], *arguments: str) -> Cells:
        """For commands that read data: with weights so small that their values cost next to nothing."""
        sizes = [[self.inputs.tiny(format, weights, rows=1, cols=32) for format in formats]
                 for weights in (50_000, 500_000)]
        base, timing = self.clock.best(*(self.clock.program(command, *(model.path for model in models), *arguments)
                                         for models in sizes))
        return self.cells(timing, base, 10 * NOISE, sum(model.tensors for model in sizes[1]), TENFOLD)

    def section(self) -> Section:
        def listing(model: Checkpoint) -> Timing:
            return self.clock.best(self.clock.program("ls", model.path))[0]

        def tree(model: Checkpoint) -> Timing:
            return min(time_to_tree(self.clock, model) for _ in range(2))

        return Section("scale", "Sparse files shaped like DeepSeek V4.1, or tiny weights for commands that read data.\n"
                       f"A ratio of the program to itself is allowed {NOISE - 1:.0%} for noise.",
                       ("ms", "base ms", "× base", "MiB", "base MiB", "Met", "Target"), [
            Row("ls", self.ls),
            Row("ls --json", partial(self.ls, "--json")),
            Row("the last block of 98 GB", self.last_block),
            Row("tenfold ls", partial(self.tenfold, listing)),
            Row("tenfold check --quick", partial(self.tenfold_specks, "check", ["mxfp4"], "--quick")),
            Row("tenfold pairing", partial(self.tenfold_specks, "compare", ["mxfp4", "bf16"])),
            Row("tenfold tree", partial(self.tenfold, tree)),
        ])
