"""The benchmark's command line."""
import os
import re
import sys
from argparse import ArgumentParser
from ctypes.util import find_library
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

FULL_SIZE = 1024


@dataclass(frozen=True)
class Options:
    build: Path
    patterns: list[re.Pattern[str]]
    list_only: bool
    size: int
    folder: Path
    threads: int
    rounds: int
    models: list[Path]
    ggml: str | None
    torch: str | None

    def selects(self, row: str) -> bool:
        return not self.patterns or any(pattern.search(row) for pattern in self.patterns)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def expression(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise ValueError(text) from error


def parse(build: Path, arguments: list[str]) -> Options:
    parser = ArgumentParser(
        prog="./dev bench",
        description="Times quantscope as whole processes, beside the read floor and its peers.",
        epilog="QUANTSCOPE_KERNELS=avx2 in the environment times another instruction set.")
    add = parser.add_argument
    add("patterns", metavar="PATTERN", nargs="*", type=expression,
        help="run the rows whose 'section/name' has a match of any of these regular expressions")
    add("--list", dest="list_only", action="store_true", help="only name the rows")
    add("--size", metavar="MIB", type=positive, default=FULL_SIZE,
        help="what a main row reads, with all other inputs in proportion (default: %(default)s)")
    add("--folder", type=Path, default=build / "bench/inputs",
        help="where inputs are made and kept: some 20 times --size, for all rows (default: %(default)s)")
    add("--threads", metavar="N", type=positive, default=len(os.sched_getaffinity(0)),
        help="for the program, the floor and the peers alike (default: %(default)s)")
    add("--rounds", metavar="N", type=positive, default=5,
        help="a time is the best of this many, or of fewer if they are slow (default: %(default)s)")
    add("--model", dest="models", metavar="PATH", type=Path, action="append", default=[],
        help="a real checkpoint to time too; any after the first is also compared with the first")
    add("--ggml", metavar="LIBRARY", default=find_library("ggml-base"),
        help="libggml-base.so, or '' for none (default: the system's, if any)")
    add("--torch", metavar="PYTHON", default=sys.executable if find_spec("torch") else None,
        help="an interpreter that has PyTorch, or '' for none (default: this one, if it has)")
    return Options(build=build, **vars(parser.parse_intermixed_args(arguments)))
