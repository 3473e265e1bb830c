"""torch_peer.py THREADS: answers each line `VERB FORMAT` with PyTorch's values a second, eager and compiled.

The answer is an empty line if there is no such work here.
"""
import sys
import timeit
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

SIDE = 4096
E4M3 = torch.float8_e4m3fn
E2M1_SIZES = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6])
E2M1 = torch.cat([E2M1_SIZES, -E2M1_SIZES])

Parts = tuple[Tensor, ...]
Rounding = Callable[[Tensor], Tensor]


def decode_fp4(codes: Tensor, scales: Tensor) -> Tensor:
    elements = E2M1[torch.stack([codes & 15, codes >> 4], -1).int()]
    return (elements.view(SIDE, scales.shape[1], -1) * scales.unsqueeze(-1)).view(SIDE, SIDE)


def fp4_parts(block: int, dtype: torch.dtype) -> Parts:
    return (torch.randint(256, (SIDE, SIDE // 2), dtype=torch.uint8),
            torch.randint(120, 127, (SIDE, SIDE // block)).to(dtype))


def normal(dtype: torch.dtype) -> Parts:
    return (torch.randn(SIDE, SIDE).to(dtype),)


# How to make a format's stored tensors, and how to decode them.
FORMATS: dict[str, tuple[Callable[[], Parts], Callable[..., Tensor]]] = {
    "bf16": (partial(normal, torch.bfloat16), Tensor.float),
    "f16": (partial(normal, torch.float16), Tensor.float),
    "f32": (partial(normal, torch.float32), Tensor.float),
    "fp8": (partial(normal, E4M3), lambda codes: codes.float() * 0.01),
    "mxfp4": (partial(fp4_parts, 32, torch.uint8),
              lambda codes, scales: decode_fp4(codes, (scales.int() << 23).view(torch.float32))),
    "nvfp4": (partial(fp4_parts, 16, E4M3), lambda codes, scales: decode_fp4(codes, scales.float() * 0.01)),
}


def to_e4m3(x: Tensor) -> Tensor:
    return x.clamp(-448, 448).to(E4M3).float()


def to_e2m(unit: float, top: float, x: Tensor) -> Tensor:
    size = x.abs()
    step = torch.where(size < 2, unit, torch.where(size < 4, 2 * unit, 4 * unit))
    return ((x / step).round() * step).clamp(-top, top)


def by_amax(rounding: Rounding, top: float, rows: int, cols: int, x: Tensor) -> Tensor:
    blocks = x.view(SIDE // rows, rows, SIDE // cols, cols)
    scale = blocks.abs().amax((1, 3), keepdim=True) / top
    return (rounding(blocks / scale) * scale).view_as(x)


def by_ocp(rounding: Rounding, top_exponent: int, x: Tensor) -> Tensor:
    blocks = x.view(-1, 32)
    scale = (blocks.abs().amax(1, keepdim=True).log2().floor() - top_exponent).exp2()
    return (rounding(blocks / scale) * scale).view_as(x)


def to_nvfp4(x: Tensor) -> Tensor:
    blocks = x.view(-1, 16)
    amax = blocks.abs().amax(1, keepdim=True)
    tensor_scale = amax.max() / (6 * 448)
    scale = to_e4m3(amax / 6 / tensor_scale) * tensor_scale
    return (to_e2m(0.5, 6, blocks / scale) * scale).view_as(x)


TARGETS: dict[str, Rounding] = {
    "nvfp4": to_nvfp4,
    "mxfp4:ocp": partial(by_ocp, partial(to_e2m, 0.5, 6), 2),
    "mxfp6": partial(by_ocp, partial(to_e2m, 0.125, 7.5), 2),
    "mxfp8": partial(by_ocp, to_e4m3, 8),
    "fp8": partial(by_amax, to_e4m3, 448, SIDE, SIDE),
    "fp8:channel": partial(by_amax, to_e4m3, 448, 1, SIDE),
    "fp8:block": partial(by_amax, to_e4m3, 448, 128, 128),
    "int8": partial(by_amax, torch.round, 127, 1, SIDE),
    "int4": partial(by_amax, torch.round, 7, 1, 128),
    "e4m3": to_e4m3,
    "bf16": lambda x: x.bfloat16().float(),
}


def moments(x: Tensor) -> Parts:
    """With no histogram, which is in PyTorch's favour."""
    return x.amin(1), x.amax(1), x.sum(1), x.square().sum(1), (x == 0).sum(1)


def errors(x: Tensor, reference: Tensor) -> Parts:
    error = x - reference
    return (error.square().sum(1), x.square().sum(1), reference.square().sum(1), error.abs().amax(1),
            (error != 0).sum(1))


def work_for(verb: str, format: str) -> tuple[Callable[..., object], Parts] | None:
    if verb == "trial" and format in TARGETS:
        return lambda halves: errors(TARGETS[format](halves.float()), halves.float()), normal(torch.bfloat16)
    if format not in FORMATS:
        return None
    make, decode = FORMATS[format]
    if verb == "stats":
        return lambda *parts: moments(decode(*parts)), make()
    if verb == "compare":
        return lambda halves, *parts: errors(decode(*parts), halves.float()), normal(torch.bfloat16) + make()
    if verb == "matmul":
        return lambda x, *parts: decode(*parts) @ x, (torch.randn(SIDE), *make())
    return None


def rate(work: Callable[..., object], arguments: Parts) -> float:
    """The best round is never the first, which compiles."""
    return SIDE * SIDE / min(timeit.repeat(lambda: work(*arguments), number=1, repeat=4))


def main() -> None:
    torch.set_num_threads(int(sys.argv[1]))
    for line in sys.stdin:
        rates = []
        if found := work_for(*line.split()):
            work, arguments = found
            torch.compiler.reset()
            rates = [rate(work, arguments), rate(torch.compile(work, fullgraph=True, dynamic=False), arguments)]
        print(*rates, flush=True)


if __name__ == "__main__":
    main()
