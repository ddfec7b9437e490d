"""The tables that the docs hold between `<!-- table: NAME -->` and `<!-- end -->`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum

from .lab import Lab

# Measures, asserts what its words rest on, and returns Markdown lines.
Part = Callable[[Lab], list[str]]


class Verdict(Enum):
    HOLDS = "Holds"
    PARTLY = "Partly right"
    WRONG = "Wrong"
    OPEN = "Not settled"


@dataclass(frozen=True)
class Row:
    claim: str
    measured: str
    verdict: Verdict
    why: str


@dataclass
class Claims:
    """A table with a row for each function that `row` decorates, in their order."""

    subject: str = "Claim"
    measures: list[Callable[[Lab], Row]] = field(default_factory=list)

    def row(self, measure: Callable[[Lab], Row]) -> None:
        self.measures.append(measure)

    def parts(self) -> list[Part]:
        def part(measure: Callable[[Lab], Row]) -> Part:
            return lambda lab: [render(measure(lab), lab.commands)]

        titles = header([self.subject, "Measured", "Verdict", "Command"])
        return [lambda _: titles, *map(part, self.measures)]


def render(row: Row, commands: list[str]) -> str:
    verdict = f"**{row.verdict.value}.** {row.why}".strip()
    return line([row.claim, row.measured, verdict, "<br>".join(f"`{it}`" for it in commands)])


def header(titles: list[str]) -> list[str]:
    return [line(titles), "|" + "---|" * len(titles)]


def line(cells: Iterable[object]) -> str:
    return "".join(f"| {cell} " for cell in cells) + "|"
