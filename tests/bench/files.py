"""Writes checkpoints, each once, into the benchmark's folder."""
import json
import math
import os
import shutil
import struct
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import BinaryIO, NamedTuple

from layouts import Config, Part

Tensors = list[tuple[str, Part]]  # a module's name, and one of its parts


class Checkpoint(NamedTuple):
    path: Path
    values: int
    tensors: int

    def files(self) -> list[Path]:
        if self.path.is_file():
            return [self.path]
        return sorted([*self.path.glob("*.safetensors"), *self.path.glob("*.gguf")])

    def size(self) -> int:
        return sum(file.stat().st_size for file in self.files())

    def is_sparse(self) -> bool:
        return 512 * sum(file.stat().st_blocks for file in self.files()) < self.size() // 2


def cached(folder: Path, write: Callable[[Path], Checkpoint]) -> Checkpoint:
    """The counts are written last, so an interrupted checkpoint is made again."""
    counts = folder.with_name(folder.name + ".counts")
    if not (counts.exists() and folder.exists()):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        made = write(folder)
        counts.write_text(json.dumps([made.path.relative_to(folder).as_posix(), *made[1:]]))
    name, values, tensors = json.loads(counts.read_text())
    return Checkpoint(folder / name, values, tensors)


def fill(file: BinaryIO, pattern: bytes, size: int, lines: int = 1) -> None:
    if not pattern:
        file.seek(size, os.SEEK_CUR)
        return
    step, length = len(pattern) // lines, size // lines
    for line in range(lines):
        piece = memoryview(pattern)[line * step:(line + 1) * step]
        if step < 4096:
            piece = memoryview(bytes(piece) * math.ceil(min(length, 1 << 20) / step))
        for start in range(0, length, len(piece)):
            file.write(piece[:length - start])


def finish(file: BinaryIO) -> None:
    """Waits for the disk, so that writing back does not disturb the timings that follow."""
    file.truncate()
    os.fsync(file.fileno())


def size_of(part: Part) -> int:
    bits = int(part.dtype.lstrip("BFIU").partition("_")[0])
    return math.prod(part.shape) * bits // 8


def write_shard(path: Path, tensors: Tensors) -> None:
    header, end = {}, 0
    for module, part in tensors:
        start, end = end, end + size_of(part)
        header[module + part.suffix] = dict(dtype=part.dtype, shape=part.shape, data_offsets=(start, end))
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    with path.open("wb") as file:
        file.write(struct.pack("<Q", len(text)) + text)
        for _, part in tensors:
            fill(file, part.pattern, size_of(part), part.lines)
        finish(file)


def modules(names: Iterable[str], parts: list[Part]) -> Tensors:
    return [(name, part) for name in names for part in parts]


def write_safetensors(folder: Path, tensors: Tensors, values: int, config: Config, shards: int = 1) -> Checkpoint:
    if config:
        (folder / "config.json").write_text(json.dumps(config))
    places: dict[str, str] = {}
    for index in range(shards):
        name = f"model-{index + 1:05}-of-{shards:05}.safetensors"
        share = tensors[index * len(tensors) // shards:(index + 1) * len(tensors) // shards]
        write_shard(folder / name, share)
        places |= {module + part.suffix: name for module, part in share}
    if shards > 1:
        (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
    return Checkpoint(folder, values, len(tensors))


def write_gguf(folder: Path, type_id: int, pattern: bytes, size: int, layers: int, rows: int, cols: int) -> Checkpoint:
    """`size`, the bytes of one layer, is a multiple of 32."""
    def string(text: str) -> bytes:
        return struct.pack("<Q", len(text)) + text.encode()

    header = b"GGUF" + struct.pack("<IQQ", 3, layers, 1)
    header += string("general.architecture") + struct.pack("<I", 8) + string("llama")
    for layer in range(layers):
        header += string(f"blk.{layer}.ffn_up.weight") + struct.pack("<IQQIQ", 2, cols, rows, type_id, layer * size)
    with (folder / "model.gguf").open("wb") as file:
        file.write(header + bytes(-len(header) % 32))
        fill(file, pattern, layers * size)
        finish(file)
    return Checkpoint(folder / "model.gguf", layers * rows * cols, layers)
