"""Sections of rows, each measured when it is printed as a line of Markdown."""
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

Cells = list[str]


class Failure(Exception):
    """A row could not run, or did not do the work that it was to time."""


class Row(NamedTuple):
    name: str
    measure: Callable[[], Cells]


class Section(NamedTuple):
    name: str
    summary: str
    columns: Sequence[str]
    rows: Sequence[Row]


def figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:#.3g}".rstrip(".")


def milliseconds(seconds: float) -> str:
    return figure(1000 * seconds)


def verdict(met: bool) -> str:
    return "yes" if met else "**no**"


def print_line(cells: Iterable[str], widths: Sequence[int]) -> None:
    print("|", " | ".join(cell.ljust(width) for cell, width in zip(cells, widths)), "|", flush=True)


def print_section(section: Section) -> int:
    """Returns the number of rows that failed."""
    widths = [max(len(row.name) for row in section.rows), *(max(len(title), 6) for title in section.columns)]
    print(f"\n## {section.name.capitalize()}\n\n{section.summary}\n")
    print_line(["Row", *section.columns], widths)
    print_line(("-" * width for width in widths), widths)
    failures = 0
    for row in section.rows:
        try:
            cells = row.measure()
        except Failure as failure:
            cells = [f"**failed**: {failure}"]
            failures += 1
        print_line([row.name, *cells], widths)
    return failures
