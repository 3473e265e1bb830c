"""How fast ggml and PyTorch do a row's work, with their data already in memory."""
import subprocess
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from clock import Clock
from inputs import LAYER_ROWS, Inputs
from sample import COLS
from table import Cells, Failure, Row, Section, figure

GGML_VERBS = ("own-decode", "decode", "stats", "compare", "trial")
# The ggml type that is most like each format or target which ggml lacks.
GGML_KIN = {
    "q2_k": ("gptq2",),
    "q3_k": ("gptq3", "mlx3"),
    "q4_0": ("int4", "gptq4", "gptq4-act-order", "awq"),
    "q4_1": ("mlx4",),
    "q6_k": ("mxfp6",),
    "q8_0": ("int8", "gptq8", "bnb-int8", "fp8-block", "fp8-channel", "mxfp8"),
    "iq4_nl": ("nf4", "bnb-nf4"),
    "mxfp4": ("mxfp4", "mxfp4:ocp", "mxfp4:mse", "mxfp4:noclip"),
    "nvfp4": ("nvfp4", "nvfp4-comfyui", "nvfp4:four-over-six", "nvfp4:no-global"),
}


class Work(NamedTuple):
    verb: str
    format: str


class Rates(NamedTuple):
    """In values a second, or 0 where a peer is absent or has no such work."""
    ggml: float = 0
    eager: float = 0
    compiled: float = 0


class Peers:
    def __init__(self, inputs: Inputs, clock: Clock) -> None:
        self.inputs, self.clock, self.options = inputs, clock, inputs.options
        self.known: dict[Work, Rates] = {}

    def rates(self, work: Work) -> Rates:
        if work not in self.known:
            self.known[work] = Rates(self.ggml_rate(work), *self.torch_rates(work))
        return self.known[work]

    def ggml_rate(self, work: Work) -> float:
        format = next((f"gguf-{name}" for name, kin in GGML_KIN.items() if work.format in kin), work.format)
        if not (self.options.ggml and work.verb in GGML_VERBS and self.inputs.ggml_knows(format)):
            return 0
        blocks, (halves,) = self.inputs.gguf(format, 1).path, self.inputs.one_layer("bf16").files()
        self.clock.once(self.clock.tool("ggml_peer", self.options.ggml, work.verb, self.inputs.block_types[format].id,
                                        self.options.threads, LAYER_ROWS, blocks, halves))
        return LAYER_ROWS * COLS / float(self.clock.printed.read_text())

    def decoder(self, format: str) -> Cells:
        own, ggml = (self.ggml_rate(Work(verb, format)) for verb in ("own-decode", "decode"))
        return [figure(own / 1e9), figure(ggml / 1e9), figure(own / ggml)]

    def section(self) -> Section:
        return Section("decoders", "Only decoding, from memory, beside ggml's own decoder.",
                       ("G values/s", "ggml", "× ggml"),
                       [Row(format, partial(self.decoder, format))
                        for format in self.inputs.block_types if self.inputs.ggml_knows(format)])

    @cached_property
    def torch(self) -> "subprocess.Popen[str]":
        """One process serves every row, since PyTorch is slow to start. It ends when we do."""
        command = [self.options.torch, Path(__file__).with_name("torch_peer.py"), self.options.threads]
        return subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                text=True)

    def torch_rates(self, work: Work) -> list[float]:
        if not self.options.torch:
            return []
        assert self.torch.stdin and self.torch.stdout
        if self.torch.poll() is None:
            print(*work, file=self.torch.stdin, flush=True)
        answer = self.torch.stdout.readline()
        if not answer:
            raise Failure("PyTorch stopped; --torch '' leaves it out")
        return [float(rate) for rate in answer.split()]
