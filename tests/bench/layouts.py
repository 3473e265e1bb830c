"""The sample as each producer would store it: a function from a matrix's size to its tensors."""
import json
import math
import random
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from sample import COLS, ELEMENTS, ROWS, encoded, floats, nearest, packed, transposed, values

Config = Mapping[str, object]


class Part(NamedTuple):
    suffix: str
    dtype: str
    shape: tuple[int, ...]
    pattern: bytes  # repeated until it fills the tensor; if empty, the tensor is a hole
    lines: int = 1  # the pattern and the tensor are each cut into this many, and filled apart


class Layout(NamedTuple):
    parts: Callable[[int, int], list[Part]]
    config: Config = {}


def scalar(suffix: str, value: float) -> Part:
    return Part(suffix, "F32", (), floats("F32", [value]))


def text(suffix: str, **fields: object) -> Part:
    data = json.dumps(fields).encode()
    return Part(suffix, "U8", (len(data),), data)


def plain(dtype: str, n: int, k: int) -> list[Part]:
    return [Part(".weight", dtype, (n, k), floats(dtype, values()))]


def fp8(n: int, k: int) -> list[Part]:
    codes, (scale,) = encoded("e4m3", ROWS * COLS)
    return [Part(".weight", "F8_E4M3", (n, k), codes), scalar(".weight_scale", scale)]


def fp8_block(n: int, k: int) -> list[Part]:
    codes, scales = encoded("e4m3", 128 * COLS)
    return [Part(".weight", "F8_E4M3", (n, k), codes),
            Part(".weight_scale_inv", "F32", (math.ceil(n / 128), math.ceil(k / 128)),
                 floats("F32", [scale for scale in scales for _ in range(COLS // 128)]))]


def by_row(element: str, dtype: str, n: int, k: int) -> list[Part]:
    codes, scales = encoded(element, COLS)
    return [Part(".weight", dtype, (n, k), codes),
            Part(".weight_scale", "F32", (n, 1), floats("F32", scales))]


def mx(element: str, bits: int, n: int, k: int) -> list[Part]:
    codes, scales = encoded(element, 32, True)
    return [Part(".weight", "F8_E4M3" if bits == 8 else "U8", (n, k * bits // 8), packed(codes, bits)),
            Part(".weight_scale", "U8", (n, k // 32), floats("F8_E8M0", scales))]


def nv_parts(codes: bytes, scales: list[float], tensor_scale: float, n: int, k: int) -> list[Part]:
    return [Part(".weight", "U8", (n, k // 2), packed(codes, 4)),
            Part(".weight_scale", "F8_E4M3", (n, k // 16),
                 floats("F8_E4M3", [scale / tensor_scale for scale in scales])),
            scalar(".weight_scale_2", tensor_scale)]


def nvfp4(n: int, k: int) -> list[Part]:
    codes, scales = encoded("e2m1", 16)
    return nv_parts(codes, scales, max(scales) / 448, n, k)


def nvfp4_of_mxfp4(n: int, k: int) -> list[Part]:
    codes, scales = encoded("e2m1", 32, True)
    return nv_parts(codes, [scale for scale in scales for _ in range(2)], max(scales) / 256, n, k)


def high_first(nibbles: bytes) -> bytes:
    return nibbles.translate(bytes(byte >> 4 | byte << 4 & 255 for byte in range(256)))


def comfy_nvfp4(n: int, k: int) -> list[Part]:
    codes, scales, tensor_scale = nvfp4(n, k)
    across = COLS // 16
    swizzled = bytes(scales.pattern[(band + row + quarter) * across + col + i]
                     for band in range(0, ROWS, 128) for col in range(0, across, 4)
                     for row in range(32) for quarter in range(0, 128, 32) for i in range(4))
    return [codes._replace(pattern=high_first(codes.pattern)), scales._replace(pattern=swizzled),
            tensor_scale, text(".comfy_quant", format="nvfp4")]


def pack_quantized(bits: int, n: int, k: int) -> list[Part]:
    codes, scales = encoded(f"uint{bits}", 128)
    return [Part(".weight_packed", "I32", (n, k * bits // 32), packed(codes, bits)),
            Part(".weight_scale", "BF16", (n, k // 128), floats("BF16", scales)),
            Part(".weight_shape", "I64", (2,), floats("I64", [n, k]))]


def group_parts(bits: int, zero: int, n: int, k: int) -> list[Part]:
    """The scales and zero points that GPTQ and AWQ share."""
    scales = transposed(encoded(f"uint{bits}", 128)[1])
    return [Part(".scales", "F16", (k // 128, n), floats("F16", scales), k // 128),
            Part(".qzeros", "I32", (k // 128, n * bits // 32), packed([zero] * 32, bits))]


def gptq(bits: int, shuffled: bool, n: int, k: int) -> list[Part]:
    words = memoryview(packed(encoded(f"uint{bits}", 128)[0], bits)).cast("i")
    groups = [col // 128 for col in range(k)]
    if shuffled:
        random.Random(1).shuffle(groups)
    lines = k * bits // 32
    return [Part(".qweight", "I32", (lines, n), floats("I32", transposed(words)), lines),
            Part(".g_idx", "I32", (k,), floats("I32", groups)),
            *group_parts(bits, (1 << bits - 1) - 1, n, k)]


def awq(n: int, k: int) -> list[Part]:
    codes = transposed(encoded("uint4", 128)[0])
    ordered = [codes[word + i] for word in range(0, len(codes), 8) for i in (0, 2, 4, 6, 1, 3, 5, 7)]
    return [Part(".qweight", "I32", (k, n // 8), packed(ordered, 4), k), *group_parts(4, 8, n, k)]


def mlx_affine(bits: int, n: int, k: int) -> list[Part]:
    codes, scales = encoded(f"uint{bits}", 64)
    biases = [-scale * (1 << bits - 1) for scale in scales]
    return [Part(".weight", "U32", (n, k * bits // 32), packed(codes, bits)),
            Part(".scales", "F16", (n, k // 64), floats("F16", scales)),
            Part(".biases", "F16", (n, k // 64), floats("F16", biases))]


def bitsandbytes_nf4(n: int, k: int) -> list[Part]:
    codes, scales = encoded("normal", 64)
    top, blocks = max(scales), n * k // 64
    nested = bytes(int(level) for level in nearest("int8", [127 * scale / top for scale in scales]))
    return [Part(".weight", "U8", (n * k // 2, 1), high_first(packed(codes, 4))),
            Part(".weight.absmax", "U8", (blocks,), nested),
            Part(".weight.quant_map", "F32", (16,), floats("F32", list(ELEMENTS["normal"]))),
            Part(".weight.nested_absmax", "F32", (blocks // 256,), floats("F32", [top])),
            Part(".weight.nested_quant_map", "F32", (256,), floats("F32", [i / 127 for i in range(256)])),
            text(".weight.quant_state.bitsandbytes__nf4", quant_type="nf4", blocksize=64,
                 dtype="bfloat16", shape=[n, k], nested_blocksize=256, nested_dtype="float32",
                 nested_offset=0.0)]


def bitsandbytes_int8(n: int, k: int) -> list[Part]:
    codes, scales = encoded("int8", COLS)
    return [Part(".weight", "I8", (n, k), codes),
            Part(".SCB", "F32", (n,), floats("F32", [127 * scale for scale in scales]))]


def trellis(rate: float, codebook: str, n: int, k: int) -> list[Part]:
    """A trellis encoder's output looks random, so random bits stand in for it."""
    draw = random.Random(1)
    signs = [draw.choice((-1, 1)) for _ in range(COLS)]
    multiplier = {"mcg": 0xCBAC1FED, "mul1": 0x83DCD12D}[codebook]
    return [Part(".trellis", "I16", (k // 16, n // 16, int(16 * rate)), draw.randbytes(1 << 20)),
            Part(".suh", "F16", (k,), floats("F16", [0.02 * sign for sign in signs])),
            Part(".svh", "F16", (n,), floats("F16", signs)),
            Part(f".{codebook}", "I32", (), multiplier.to_bytes(4, "little"))]


def declared(method: str, **fields: object) -> Config:
    return {"quantization_config": {"quant_method": method, **fields}}


def packed_config(bits: int) -> Config:
    weights = dict(num_bits=bits, type="int", symmetric=True, strategy="group", group_size=128)
    return declared("compressed-tensors", format="pack-quantized",
                    config_groups={"group_0": {"targets": ["Linear"], "weights": weights}})


def gptq_layout(bits: int, shuffled: bool = False) -> Layout:
    return Layout(partial(gptq, bits, shuffled),
                  declared("gptq", bits=bits, group_size=128, sym=True, desc_act=shuffled))


LAYOUTS: dict[str, Layout] = {
    **{dtype.lower(): Layout(partial(plain, dtype)) for dtype in ("BF16", "F16", "F32")},
    "fp8": Layout(fp8),
    "fp8-block": Layout(fp8_block, declared("fp8", weight_block_size=[128, 128])),
    "fp8-channel": Layout(partial(by_row, "e4m3", "F8_E4M3")),
    "mxfp4": Layout(partial(mx, "e2m1", 4)),
    "mxfp6": Layout(partial(mx, "e2m3", 6), declared("quark", global_quant_config={
        "weight": dict(dtype="fp6_e2m3", qscheme="per_group", group_size=32, scale_format="e8m0")})),
    "mxfp8": Layout(partial(mx, "e4m3", 8)),
    "nvfp4": Layout(nvfp4),
    "nvfp4-comfyui": Layout(comfy_nvfp4),
    "int8": Layout(partial(by_row, "int8", "I8")),
    "int4": Layout(partial(pack_quantized, 4), packed_config(4)),
    **{f"gptq{bits}": gptq_layout(bits) for bits in (2, 3, 4, 8)},
    "gptq4-act-order": gptq_layout(4, shuffled=True),
    "awq": Layout(awq, declared("awq", bits=4, group_size=128, zero_point=True, version="gemm")),
    **{f"mlx{bits}": Layout(partial(mlx_affine, bits), {"quantization": dict(group_size=64, bits=bits)})
       for bits in (3, 4)},
    "bnb-nf4": Layout(bitsandbytes_nf4),
    "bnb-int8": Layout(bitsandbytes_int8),
    **{f"trellis{rate}": Layout(partial(trellis, rate, codebook), declared("exl3"))
       for rate, codebook in ((2, "mcg"), (2.5, "mul1"), (4, "mul1"))},
}
