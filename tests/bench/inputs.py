"""The checkpoints that the benchmark reads. Each is made when a row first asks for it."""
import ctypes
import json
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import layouts
import sample
from files import Checkpoint, Tensors, cached, modules, write_gguf, write_safetensors
from layouts import LAYOUTS, Config, Layout, Part
from options import FULL_SIZE, Options
from sample import COLS, ROWS
from table import Failure

SHARDS = 48
LAYER_ROWS = 4096
ENGRAM_ROWS = 384_006_168


class BlockType(NamedTuple):
    id: int
    name: str
    length: int
    size: int


def linear(layer: int) -> str:
    return f"model.layers.{layer}.mlp.up_proj"


class Inputs:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.folder = options.folder
        listed = map(str.split, self.blocks().decode().splitlines())
        self.block_types = {f"gguf-{name}": BlockType(int(id), name, int(length), int(size))
                            for id, name, length, size in listed}
        self.formats = [*LAYOUTS, *self.block_types]

    def blocks(self, *arguments: int) -> bytes:
        return subprocess.check_output([self.options.build / "bench/blocks", *map(str, arguments)])

    def ggml_knows(self, format: str) -> bool:
        if not self.options.ggml or format not in self.block_types:
            return False
        name = self.block_types[format].name.replace("_k", "_K")
        return hasattr(ctypes.CDLL(self.options.ggml), f"dequantize_row_{name}")

    def block_pattern(self, format: str) -> bytes:
        """The sample as ggml encodes it, or else random blocks."""
        kind = self.block_types[format]
        count = ROWS * COLS // kind.length
        if not self.ggml_knows(format) or kind.name == "q8_k":  # which ggml keeps for activations
            return self.blocks(kind.id, count)
        blocks, number = ctypes.create_string_buffer(count * kind.size), ctypes.c_int64
        ctypes.CDLL(self.options.ggml).ggml_quantize_chunk(
            kind.id, sample.floats("F32", sample.values()), blocks, number(0), number(ROWS),
            number(COLS), sample.floats("F32", [1] * COLS))
        return blocks.raw

    def gguf(self, format: str, layers: int) -> Checkpoint:
        kind = self.block_types[format]
        size = LAYER_ROWS * COLS // kind.length * kind.size

        def write(folder: Path) -> Checkpoint:
            pattern = self.block_pattern(format) if layers == 1 else self.gguf(format, 1).path.read_bytes()[-size:]
            return write_gguf(folder, kind.id, pattern, size, layers, LAYER_ROWS, COLS)

        origin = "ggml" if self.ggml_knows(format) else "random"
        return cached(self.folder / f"{format}-{origin}-{layers}", write)

    def made(self, name: str, tensors: Callable[[], Tensors], values: int, config: Config = {},
             shards: int = 1) -> Checkpoint:
        return cached(self.folder / name,
                      lambda folder: write_safetensors(folder, tensors(), values, config, shards))

    def repeated(self, name: str, layout: Layout, layers: int, rows: int, cols: int) -> Checkpoint:
        return self.made(f"{name}-{layers}x{rows}x{cols}",
                         lambda: modules(map(linear, range(layers)), layout.parts(rows, cols)),
                         layers * rows * cols, layout.config)

    def scaled(self, count: int) -> int:
        """What `count`, at full size, comes to under --size."""
        return max(count * self.options.size // FULL_SIZE, 1)

    def model(self, format: str, layers: int) -> Checkpoint:
        """A layer has 2^24 values, so 32 of them are 1 GiB in BF16."""
        if format in self.block_types:
            return self.gguf(format, self.scaled(layers))
        layout = Layout(layouts.nvfp4_of_mxfp4) if format == "nvfp4-of-mxfp4" else LAYOUTS[format]
        return self.repeated(format, layout, self.scaled(layers), LAYER_ROWS, COLS)

    def one_layer(self, format: str, rows: int = LAYER_ROWS) -> Checkpoint:
        return self.repeated(format, LAYOUTS[format], 1, rows, COLS)

    def huge(self, format: str) -> Checkpoint:
        return self.one_layer(format, self.scaled(32) * LAYER_ROWS)

    def narrow(self, format: str) -> Checkpoint:
        """One table with rows of 256, as an Engram's."""
        return self.repeated(format, LAYOUTS[format], 1, self.scaled(32) * LAYER_ROWS * 16, 256)

    def ragged(self, format: str) -> Checkpoint:
        return self.repeated(format, LAYOUTS[format], self.scaled(36), LAYER_ROWS - 95, 3787)

    def tiny(self, format: str, weights: int, rows: int, cols: int) -> Checkpoint:
        """Experts, 500 to a layer, in 48 shards."""
        count = self.scaled(weights)
        names = (f"model.layers.{i // 500}.mlp.experts.{i % 500}.down_proj" for i in range(count))
        return self.made(f"tiny-{format}-{count}x{rows}x{cols}",
                         lambda: modules(names, LAYOUTS[format].parts(rows, cols)), count * rows * cols, shards=SHARDS)

    def experts(self, kind: str) -> Checkpoint:
        """One layer of experts: as gpt-oss stores them, as its BF16 release, stacked or separate."""
        count, rows, stack = self.scaled(32), LAYER_ROWS, "model.layers.0.mlp.experts."

        def gpt_oss() -> Tensors:
            codes, scales = LAYOUTS["mxfp4"].parts(rows, COLS)
            shape = (count, rows, COLS // 32)
            return modules([stack + "down_proj"], [codes._replace(suffix="_blocks", shape=(*shape, 16)),
                                                   scales._replace(suffix="_scales", shape=shape)])

        def transposed() -> Tensors:
            lines = sample.floats("BF16", sample.transposed(sample.values()))
            return [(stack + "down_proj", Part("", "BF16", (count, COLS, rows), lines * count, count * COLS))]

        def stacked() -> Tensors:
            (part,) = LAYOUTS["bf16"].parts(rows, COLS)
            return [(stack + "gate_up_proj", part._replace(suffix="", shape=(count, rows, COLS)))]

        def separate() -> Tensors:
            names = [f"{stack}{expert}.{role}_proj" for expert in range(count) for role in ("gate", "up")]
            return modules(names, LAYOUTS["nvfp4"].parts(rows // 2, COLS))

        tensors, family = {"gpt-oss": (gpt_oss, "gpt_oss"), "transposed": (transposed, "gpt_oss"),
                           "stacked": (stacked, "qwen3_moe"), "separate": (separate, "qwen3_moe")}[kind]
        return self.made(f"experts-{kind}-{count}", tensors, count * rows * COLS, {"model_type": family})

    def deepseek(self, times: int = 1) -> Checkpoint:
        """Sparse files with the 96,085 tensors of DeepSeek V4.1, or with `times` as many experts."""
        layers, experts = 40, self.scaled(400) * times

        def holes(dtype: str, rows: int, cols: int, block_rows: int = 1) -> list[Part]:
            return [Part(".weight", dtype, (rows, cols // 2 if dtype == "I8" else cols), b""),
                    Part(".scale", "F8_E8M0", (rows // block_rows, cols // 32), b"")]

        def tensors() -> Tensors:
            expert = dict(w1=holes("I8", 2304, 5120), w2=holes("I8", 5120, 2304), w3=holes("I8", 2304, 5120))
            found = [("norm", Part(".weight", "BF16", (5120,), b""))]
            for layer in range(layers):
                found += modules([f"layers.{layer}.attn.wq_a"], holes("F8_E4M3", 1280, 5120, 32))
                for role, parts in expert.items():
                    found += modules((f"layers.{layer}.ffn.experts.{i}.{role}" for i in range(experts)), parts)
            tables = (f"layers.{layer}.engram.embed" for layer in (1, 14))
            return found + modules(tables, holes("F8_E4M3", ENGRAM_ROWS, 256))

        values = 5120 + layers * (1280 + experts * 3 * 2304) * 5120 + 2 * ENGRAM_ROWS * 256
        config = layouts.declared("fp8", weight_block_size=[32, 32], scale_fmt="ue8m0", expert_dtype="fp4")
        return self.made(f"deepseek-{experts}", tensors, values, config, SHARDS)

    def real(self, path: Path) -> Checkpoint:
        listing = subprocess.run([self.options.build / "quantscope", "ls", path, "--json"], capture_output=True,
                                 text=True, check=False)
        if listing.returncode != 0 or not path.exists():
            raise Failure(f"{path} is not the path of a sound checkpoint")
        report = json.loads(listing.stdout)
        return Checkpoint(path, report["parameters"], sum(len(weight["tensors"]) for weight in report["weights"]))
