"""Every pass that is timed: by format, by target and by shape."""
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from files import Checkpoint
from inputs import LAYER_ROWS, Inputs, linear
from passes import COLUMNS, Measured, Pass, Passes, Target, ahead_of_peers, floors, no_target
from peers import Work
from table import Row, Section, figure

# A name, and how to make the inputs of its pass.
Entries = Iterator[tuple[str, Callable[[], Pass]]]

# The layers of the main formats that come to --size, and of any other format.
MAIN = {"bf16": 32, "fp8": 64, "mxfp4": 128, "nvfp4": 128}
SOME = 8
MAIN_TARGETS = {"nvfp4": floors(4, times_ggml=20), "mxfp4:ocp": floors(4, times_ggml=20), "fp8": floors(4)}
OTHER_TARGETS = ("nvfp4:four-over-six", "nvfp4:no-global", "mxfp4:mse", "mxfp4:noclip", "fp8:channel", "fp8:block",
                 "mxfp8", "mxfp6", "int8", "int4", "nf4", "e4m3", "bf16")
# How the formats begin that have 4 or 8 bits an element.
FOUR_OR_EIGHT = ("fp8", "mxfp4", "mxfp8", "nvfp4", "int", "gptq4", "gptq8", "awq", "mlx4", "bnb",
                 "gguf-q4", "gguf-q8", "gguf-iq4", "gguf-mxfp4", "gguf-nvfp4")


class PassRows:
    def __init__(self, inputs: Inputs, passes: Passes) -> None:
        self.inputs, self.passes = inputs, passes
        self.others = [format for format in inputs.formats if format not in MAIN]

    def stats(self, format: str) -> Pass:
        return Pass("stats", [self.inputs.model(format, MAIN.get(format, SOME))],
                    target=floors(4) if format in MAIN else ahead_of_peers, work=Work("stats", format))

    def compare(self, format: str) -> Pass:
        layers = MAIN["bf16"] if format in MAIN else SOME
        return Pass("compare", [self.inputs.model(format, layers), self.inputs.model("bf16", layers)],
                    target=floors(2.5) if format.startswith(FOUR_OR_EIGHT) else ahead_of_peers,
                    work=Work("compare", format))

    def exact(self) -> Pass:
        return Pass("compare", [self.inputs.model(format, 64) for format in ("nvfp4-of-mxfp4", "mxfp4")],
                    ["--exact"], floors(1.5))

    def trellis(self, format: str) -> Pass:
        def judge(result: Measured) -> tuple[bool, str]:
            cost = self.passes.rate(self.trial("nvfp4")) / result.rate
            return cost <= 3, f"3 × the nvfp4 trial (is {figure(cost)})"
        return Pass("compare", [self.inputs.model(name, SOME) for name in (format, "fp8-block")], target=judge)

    def trial(self, target: str) -> Pass:
        return Pass("transcode", [self.inputs.model("bf16", MAIN["bf16"] if target in MAIN_TARGETS else SOME)],
                    ["--to", target], MAIN_TARGETS.get(target, ahead_of_peers), Work("trial", target))

    def requantise(self, formats: list[str], targets: str, *arguments: str | Path) -> Pass:
        return Pass("transcode", [self.inputs.model(format, SOME) for format in formats], ["--to", targets, *arguments])

    def check(self, format: str) -> Pass:
        return Pass("check", [self.inputs.model(format, MAIN.get(format, SOME))], target=floors(3))

    def of_weight(self, command: str, format: str, *arguments: str | Path) -> Pass:
        return Pass(command, [self.inputs.one_layer(format, self.inputs.scaled(SOME) * LAYER_ROWS)],
                    [f"{linear(0)}.weight", *arguments], work=Work(command, format))

    def main(self) -> Entries:
        yield from ((f"stats {format}", partial(self.stats, format)) for format in MAIN)
        yield from ((f"compare {format}", partial(self.compare, format)) for format in MAIN if format != "bf16")
        yield "compare --exact nvfp4 with mxfp4", self.exact
        yield from ((f"compare {format} with fp8", partial(self.trellis, format))
                    for format in self.others if format.startswith("trellis"))
        yield from ((f"transcode to {target}", partial(self.trial, target)) for target in MAIN_TARGETS)
        yield from ((f"check {format}", partial(self.check, format)) for format in MAIN)

    def formats(self, gguf: bool) -> Entries:
        for command in (self.stats, self.compare, self.check):
            yield from ((f"{command.__name__} {format}", partial(command, format))
                        for format in self.others if format.startswith("gguf") == gguf)

    def transcode(self) -> Entries:
        yield from ((f"to {target}", partial(self.trial, target)) for target in OTHER_TARGETS)
        yield "to nvfp4, mxfp4 and fp8 at once", partial(self.requantise, ["bf16"], "nvfp4,mxfp4,fp8")
        for format, target in (("mxfp4", "nvfp4"), ("nvfp4", "mxfp4"), ("fp8-block", "nvfp4"), ("trellis2", "e4m3")):
            yield f"{format} to {target}", partial(self.requantise, [format], target)
        yield "fp8 to nvfp4 with --ref", partial(self.requantise, ["fp8", "bf16"], "nvfp4")
        for format, target in (("bf16", "nvfp4"), ("bf16", "mxfp4"), ("bf16", "fp8"), ("mxfp4", "nvfp4")):
            yield f"write {format} as {target}", partial(self.requantise, [format], target,
                                                         "-o", self.passes.clock.written)

    def weights(self) -> Entries:
        for format in (*MAIN, "gptq4", "trellis2"):
            yield f"matmul {format}", partial(self.of_weight, "matmul", format, "--input", "gaussian")
        yield "matmul nvfp4 by nvfp4", partial(self.of_weight, "matmul", "nvfp4", "--input", "gaussian",
                                               "--activations", "nvfp4")
        for format in ("bf16", "nvfp4"):
            yield f"dump {format}", partial(self.of_weight, "dump", format, "-o", self.passes.clock.written)

    def shape(self, name: str, make: Callable[[str], Checkpoint], format: str = "nvfp4",
              limit: Callable[[float], Target] = floors, cold: bool = False) -> Entries:
        yield f"stats {name}", lambda: Pass("stats", [make(format)], (), limit(4), cold=cold)
        yield f"compare {name}", lambda: Pass("compare", [make(format), make("bf16")], (), limit(2.5), cold=cold)
        yield f"transcode {name}", lambda: Pass("transcode", [make("bf16")], ["--to", "nvfp4"], limit(4), cold=cold)
        yield f"check {name}", lambda: Pass("check", [make(format)], (), limit(3), cold=cold)

    def shapes(self) -> Entries:
        inputs = self.inputs
        yield from self.shape("one huge tensor", inputs.huge)
        yield from self.shape("rows of 256", inputs.narrow, "mxfp8")
        yield from self.shape("ragged", inputs.ragged, "fp8-block")
        yield from self.shape("tiny tensors", partial(inputs.tiny, weights=100_000, rows=32, cols=160))
        yield from self.shape("a small file", partial(inputs.one_layer, rows=256), limit=lambda _: no_target)
        yield "compare transposed experts", lambda: Pass(
            "compare", [inputs.experts("gpt-oss"), inputs.experts("transposed")], target=floors(2.5))
        yield "compare separate with stacked experts", lambda: Pass(
            "compare", [inputs.experts("separate"), inputs.experts("stacked")], target=floors(2.5))

    def cold(self) -> Entries:
        yield from self.shape("nvfp4 and bf16", partial(self.inputs.model, layers=MAIN["bf16"]),
                              limit=lambda _: no_target, cold=True)

    def model(self, path: Path, reference: Path) -> Entries:
        real = self.inputs.real
        yield f"stats {path.name}", lambda: Pass("stats", [real(path)], target=floors(4))
        yield f"check {path.name}", lambda: Pass("check", [real(path)], target=floors(3))
        if path == reference:
            yield f"transcode {path.name}", lambda: Pass(
                "transcode", [real(path)], ["--to", "nvfp4", "--match", "*"], floors(4))
        else:
            yield f"compare {path.name}", lambda: Pass("compare", [real(path), real(reference)], target=floors(2.5))

    def models(self) -> Entries:
        for path in self.inputs.options.models:
            yield from self.model(path, self.inputs.options.models[0])

    def section(self, name: str, summary: str, entries: Entries) -> Section:
        def row(title: str, make: Callable[[], Pass]) -> Row:
            return Row(title, lambda: self.passes.measure(make()))
        return Section(name, summary, COLUMNS, [row(*entry) for entry in entries])

    def sections(self) -> list[Section]:
        return [
            self.section("main", "`compare` is against BF16 and `transcode` from it, unless a row says otherwise.",
                         self.main()),
            self.section("layouts", "Beside each is ggml on its most similar type.", self.formats(gguf=False)),
            self.section("gguf", "Encoded by ggml if it is there, and otherwise random. It is lent our sums and\n"
                         "histogram, and does not count codes.", self.formats(gguf=True)),
            self.section("transcode", "The floor of a row that writes is still only reading.", self.transcode()),
            self.section("weights", "The commands that take one weight.", self.weights()),
            self.section("shapes", "Held to the targets of the main rows.", self.shapes()),
            self.section("cold", "The files leave the page cache before each run, the floor's too.", self.cold()),
            self.section("models", "Those given with `--model`. In a Hugging Face cache, `check` also hashes each\n"
                         "file, which its target leaves out.", self.models()),
        ]
