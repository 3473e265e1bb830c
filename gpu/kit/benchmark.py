"""Times a card's passes: resident beside torch.compile, and from a file beside its two floors.

    benchmark.py PROGRAM DEVICE resident|files
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from torch import Tensor

ROWS, COLS = 32768, 4096  # as `devices --test` keeps resident
SHARDS, SHARD_WEIGHTS = 16, 4  # of that shape in BF16, so 16 GiB
WEIGHT_BYTES = 2 * ROWS * COLS
THREADS = len(os.sched_getaffinity(0))
PROGRAM, DEVICE, PART = sys.argv[1:]


def best_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return min(times)


def quantscope(*arguments: object) -> str:
    command = [PROGRAM, *map(str, arguments), "--json"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


# The same figures as the program's, in float32 throughout, written as fusion likes them.


def row_errors(values: Tensor, references: Tensor) -> tuple[Tensor, ...]:
    difference = values - references
    products = (values * values, references * references, values * references, difference**2)
    sums = [product.sum(1) for product in products]
    return *sums, difference.abs().amax(1), (difference != 0).sum(1)


def moments(values: Tensor) -> tuple[Tensor, ...]:
    return values.amin(), values.amax(), *torch.var_mean(values), (values == 0).sum()


def statistics(values: Tensor) -> tuple[Tensor, ...]:
    keys = (values.view(torch.int32) >> 16 & 0xFFFF).flatten()
    counts = torch.zeros(65536, dtype=torch.int32, device=values.device)
    return *moments(values), counts.index_add(0, keys, torch.ones_like(keys))


def from_fp4(codes: Tensor, scales: Tensor) -> Tensor:
    shifts = torch.arange(0, 8, 4, device=codes.device)
    nibbles = (codes.unsqueeze(-1).int() >> shifts.int() & 15).view(ROWS, scales.shape[1], -1)
    elements = ((nibbles & 8) << 28 | (nibbles & 7) << 22).view(torch.float32)
    small = torch.where(nibbles & 8 != 0, -0.5, 0.5) * (nibbles & 1)
    elements = torch.where(nibbles & 6 != 0, elements * 2.0**126, small)
    return (elements * scales.float().unsqueeze(-1)).view(ROWS, COLS)


def from_block_fp8(codes: Tensor, scales: Tensor) -> Tensor:
    tiles = codes.float().view(ROWS // 128, 128, COLS // 128, 128)
    return (tiles * scales[:, None, :, None]).view(ROWS, COLS)


def to_e2m1(blocks: Tensor, divisors: Tensor) -> Tensor:
    scaled = (blocks / divisors).clamp(-6, 6)
    step = torch.where(scaled.abs() < 2, 0.5, torch.where(scaled.abs() < 4, 1.0, 2.0))
    return (scaled / step).round() * step * divisors


def try_fp8(weight: Tensor, scale: Tensor) -> tuple[Tensor, ...]:
    values = weight.float()
    rounded = (values / scale).clamp(-448, 448).to(torch.float8_e4m3fn).float()
    return row_errors(rounded * scale, values)


def try_nvfp4(weight: Tensor, overall: Tensor) -> tuple[Tensor, ...]:
    blocks = weight.float().view(ROWS, -1, 16)
    ideal = (blocks.abs().amax(2, keepdim=True) / (6 * overall)).clamp(2.0**-9, 448)
    divisors = ideal.to(torch.float8_e4m3fn).float() * overall
    return row_errors(to_e2m1(blocks, divisors).view(ROWS, COLS), weight.float())


def try_mxfp4(weight: Tensor, search: bool) -> tuple[Tensor, ...]:
    blocks = weight.float().view(ROWS, -1, 32)
    amax = blocks.abs().amax(2, keepdim=True)
    scales = (amax.view(torch.int32) & 0x7F800000).view(torch.float32) / 4
    if search:
        roomy = torch.where(scales * 6 < amax, scales * 2, scales)
        errors = [((to_e2m1(blocks, s) - blocks) ** 2).sum(2, True) for s in (roomy, roomy / 2)]
        scales = torch.where(errors[1] < errors[0], roomy / 2, roomy)
    return row_errors(to_e2m1(blocks, scales).view(ROWS, COLS), weight.float())


def baselines() -> dict[str, Callable[[], object]]:
    weight = (torch.randn(ROWS, COLS, device="cuda") * 0.02).bfloat16()
    fp8 = (weight.float() * 4000).clamp(-448, 448).to(torch.float8_e4m3fn)
    fp8_scales = torch.rand(ROWS // 128, COLS // 128, device="cuda") * 0.02 + 0.01
    fp4 = torch.randint(256, (ROWS, COLS // 2), dtype=torch.uint8, device="cuda")
    fp4_scales = (torch.rand(ROWS, COLS // 16, device="cuda") * 400).to(torch.float8_e4m3fn)
    amax = weight.abs().max().float()
    return {
        "stats bf16": lambda: statistics(weight.float()),
        "stats bf16, with no histogram in torch": lambda: moments(weight.float()),
        "stats nvfp4": lambda: statistics(from_fp4(fp4, fp4_scales)),
        "compare fp8 with bf16": lambda: row_errors(from_block_fp8(fp8, fp8_scales), weight.float()),
        "compare nvfp4 with bf16": lambda: row_errors(from_fp4(fp4, fp4_scales), weight.float()),
        "try bf16 as fp8": lambda: try_fp8(weight, amax / 448),
        "try bf16 as nvfp4": lambda: try_nvfp4(weight, amax / (6 * 448)),
        "try bf16 as mxfp4:ocp": lambda: try_mxfp4(weight, False),
        "try bf16 as mxfp4:mse": lambda: try_mxfp4(weight, True),
    }


def compare_resident() -> None:
    works = baselines()
    matches = [word for name in works for word in ("--match", name)]
    devices = json.loads(quantscope("devices", "--test", "--device", DEVICE, *matches))["devices"]
    rates = next(device["rates"] for device in devices if "rates" in device)
    ours = {rate["name"]: rate["resident_values_per_second"] for rate in rates}
    print(f"{'resident, G values/s':40}{'quantscope':>11}{'torch.compile':>15}{'ratio':>7}")
    for name, work in works.items():
        compiled = torch.compile(work)
        compiled()
        theirs = 4 * ROWS * COLS / best_seconds(lambda: [compiled() for _ in range(4)], 7)
        rate = ours[name.split(",")[0]]
        print(f"{name:40}{rate / 1e9:11.0f}{theirs / 1e9:15.0f}{rate / theirs:7.1f}", flush=True)


def write_model(folder: Path, parts: dict[str, Tensor]) -> None:
    """Every weight is made of the same tensors."""
    names = {torch.bfloat16: "BF16", torch.float16: "F16", torch.int16: "I16"}
    contents = [part.view(torch.uint8).cpu().numpy().data for part in parts.values()]

    def write_shard(shard: int) -> None:
        header, end = {}, 0
        for layer in range(shard * SHARD_WEIGHTS, (shard + 1) * SHARD_WEIGHTS):
            for suffix, part in parts.items():
                header[f"model.layers.{layer}.mlp.up_proj.{suffix}"] = {
                    "dtype": names[part.dtype],
                    "shape": part.shape,
                    "data_offsets": [end, end := end + part.nbytes],
                }
        text = json.dumps(header).encode().ljust(4088)
        with (folder / f"model-{shard + 1:05}-of-{SHARDS:05}.safetensors").open("wb") as file:
            file.write(len(text).to_bytes(8, "little") + text)
            file.writelines(contents * SHARD_WEIGHTS)

    folder.mkdir()
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(write_shard, range(SHARDS)))


def write_models(plain: Path, trellis: Path) -> None:
    write_model(plain, {"weight": (torch.randn(ROWS, COLS, device="cuda") * 0.02).bfloat16()})
    write_model(trellis, {
        "trellis": torch.randint(-(2**15), 2**15, (COLS // 16, ROWS // 16, 64), dtype=torch.int16),
        "suh": torch.full((COLS,), 0.02, dtype=torch.float16),
        "svh": torch.ones(ROWS, dtype=torch.float16),
    })


def read_rate(folder: Path) -> float:
    def read_shard(path: Path) -> None:
        buffer = bytearray(1 << 20)
        with path.open("rb", buffering=0) as file:
            while file.readinto(buffer):
                pass

    with ThreadPoolExecutor(THREADS) as pool:
        seconds = best_seconds(lambda: list(pool.map(read_shard, folder.iterdir())), 3)
    return SHARDS * SHARD_WEIGHTS * WEIGHT_BYTES / seconds


def copy_rate() -> float:
    pinned = torch.ones(256 << 20, dtype=torch.uint8).pin_memory()
    on_card = pinned.cuda()
    return pinned.numel() / best_seconds(lambda: on_card.copy_(pinned, non_blocking=True), 5)


def compare_from_file(plain: Path, trellis: Path) -> None:
    """A run over one weight takes the start-up; the rest of a whole run is the steady rate."""
    reading, copying = read_rate(plain), copy_rate()
    print(f"reading on {THREADS} threads {reading / 1e9:.1f} GB/s; pinned copy {copying / 1e9:.1f}")
    print(f"{'from the file':24}{'device':>7}{'seconds':>9}{'one weight':>12}{'GB/s':>7}{'floor':>7}")
    passes = [  # with the bytes that each reads, as a multiple of the plain model's
        ("stats bf16", 1, ["stats", plain]),
        ("compare bf16 with bf16", 2, ["compare", plain, plain]),
        ("compare trellis", 1.25, ["compare", trellis, plain]),
        ("transcode nvfp4", 2, ["transcode", plain, "--to", "nvfp4"]),
        ("transcode mxfp4:mse", 1, ["transcode", plain, "--to", "mxfp4:mse"]),
        ("transcode all", 2, ["transcode", plain, "--to", "all"]),
    ]
    for name, reads, arguments in passes:
        for device in ("cpu", DEVICE, "auto"):
            command = [*arguments, "--device", device]
            whole = best_seconds(lambda: quantscope(*command), 2)
            line = f"{name:24}{device:>7}{whole:9.2f}"
            if device != "auto":
                one = best_seconds(lambda: quantscope(*command, "--match", "*.0.*"), 2)
                rate = reads * (SHARDS * SHARD_WEIGHTS - 1) * WEIGHT_BYTES / (whole - one)
                line += f"{one:12.2f}{rate / 1e9:7.1f}{rate / min(reading, copying):7.0%}"
            print(line, flush=True)


def main() -> None:
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    if PART == "resident":
        compare_resident()
        return
    with tempfile.TemporaryDirectory() as folder:
        models = Path(folder, "plain"), Path(folder, "trellis")
        write_models(*models)
        compare_from_file(*models)


if __name__ == "__main__":
    main()
