"""A sample of heavy-tailed weights, and its encodings. Large inputs repeat its rows."""
import math
import random
import struct
from bisect import bisect
from collections.abc import Sequence
from functools import cache
from statistics import NormalDist
from typing import TypeVar

ROWS, COLS = 256, 4096

Item = TypeVar("Item")


def minifloat(exponent_bits: int, mantissa_bits: int, count: int) -> dict[float, int]:
    """The code of each value of a format with `count` magnitudes."""
    unit, bias = 1 << mantissa_bits, (1 << exponent_bits - 1) - 1
    sizes = [(code % unit + unit * (code >= unit)) / unit * 2.0 ** (max(code // unit, 1) - bias)
             for code in range(count)]
    sign = 1 << exponent_bits + mantissa_bits
    return {-size: code | sign for code, size in enumerate(sizes) if code} | {
        size: code for code, size in enumerate(sizes)}


def offset_binary(bits: int) -> dict[float, int]:
    return {code - (1 << bits - 1): code for code in range(1 << bits)}


ELEMENTS: dict[str, dict[float, int]] = {
    "e2m1": minifloat(2, 1, 8),
    "e2m3": minifloat(2, 3, 32),
    "e4m3": minifloat(4, 3, 127),
    "int8": {level: level & 255 for level in range(-127, 128)},
    "normal": {NormalDist(0, 0.53).inv_cdf((code + 0.5) / 16): code for code in range(16)},
    **{f"uint{bits}": offset_binary(bits) for bits in (2, 3, 4, 8)},
}


@cache
def values() -> list[float]:
    """Student's t with 6 degrees of freedom, under a gain for each row and each column."""
    draw = random.Random(1)
    col_gains = [draw.lognormvariate(0, 0.2) for _ in range(COLS)]
    row_gains = [0.016 * draw.lognormvariate(0, 0.2) for _ in range(ROWS)]
    return [row * col * draw.gauss(0, 1) / math.sqrt(draw.gammavariate(3, 1 / 3))
            for row in row_gains for col in col_gains]


def nearest(element: str, numbers: Sequence[float]) -> list[float]:
    levels = sorted(ELEMENTS[element])
    middles = [(low + high) / 2 for low, high in zip(levels, levels[1:])]
    return [levels[bisect(middles, number)] for number in numbers]


def codes_of(element: str, numbers: Sequence[float]) -> bytes:
    return bytes(ELEMENTS[element][level] for level in nearest(element, numbers))


@cache
def encoded(element: str, group: int, power_of_two: bool = False) -> tuple[bytes, list[float]]:
    """A code for each value, and a scale for each `group` values that clips none of them."""
    sample, top = values(), max(ELEMENTS[element])
    scales = [max(map(abs, sample[i:i + group])) / top for i in range(0, len(sample), group)]
    if power_of_two:
        scales = [2.0 ** math.ceil(math.log2(scale)) for scale in scales]
    return codes_of(element, [value / scales[i // group] for i, value in enumerate(sample)]), scales


def packed(codes: Sequence[int], bits: int) -> bytes:
    """As one little-endian bit string."""
    eights = zip(*[iter(codes)] * 8)
    return b"".join(sum(code << bits * i for i, code in enumerate(eight)).to_bytes(bits, "little")
                    for eight in eights)


def transposed(items: Sequence[Item]) -> list[Item]:
    cols = len(items) // ROWS
    return [item for col in range(cols) for item in items[col::cols]]


def floats(dtype: str, numbers: Sequence[float]) -> bytes:
    if dtype == "BF16":
        return memoryview(floats("F32", numbers)).cast("H")[1::2].tobytes()
    if dtype == "F8_E8M0":
        return bytes(127 + round(math.log2(number)) for number in numbers)
    if dtype == "F8_E4M3":
        return codes_of("e4m3", numbers)
    return struct.pack(f"<{len(numbers)}{dict(F16='e', F32='f', I32='i', I64='q')[dtype]}", *numbers)
