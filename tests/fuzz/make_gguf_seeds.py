"""Writes the seeds in corpus/gguf with the gguf package: headers only, as the target adds data."""
from pathlib import Path

import numpy as np
from gguf import GGML_QUANT_SIZES, GGMLQuantizationType, GGUFWriter

ROLES = ["attn_q", "attn_k", "ffn_gate_exps", "ffn_down"]


def write(types: list[GGMLQuantizationType]) -> None:
    writer = GGUFWriter(Path(__file__).parent / "corpus/gguf" / types[0].name.lower(), "llama")
    writer.add_head_count(2)
    if types[0] == GGMLQuantizationType.F32:
        writer.add_custom_alignment(8)
        writer.add_array("tokenizer.ggml.tokens", ["a", "b"])
        writer.add_array("comfy.gguf.orig_shape.blk.0.ffn_down.weight", [2, 64])
        writer.add_uint16("split.count", 1)
        writer.add_float64("x", 0.5)
    for role, kind in zip(ROLES, types):
        length, size = GGML_QUANT_SIZES[kind]
        rows = (2, 3) if role.endswith("exps") else (4,)
        writer.add_tensor_info(f"blk.0.{role}.weight", (*rows, length), np.dtype("f4"),
                               int(np.prod(rows)) * size, kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    writer.close()


ALL = list(GGML_QUANT_SIZES)
for first in range(0, len(ALL), len(ROLES)):
    write(ALL[first:first + len(ROLES)])
