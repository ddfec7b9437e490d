"""Runs the bundled scenarios and reads their result files."""

import csv
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from statistics import fmean

from .figure import Figure

ROOT = Path(__file__).resolve().parents[2]

Record = dict[str, str]


class Unfit(Exception):
    """Results that no figure should be taken from."""


@dataclass(frozen=True)
class Variant:
    """One variant's results. Each metric is an attribute: its mean over the runs."""

    runs: list[Record]
    groups: list[Record] = field(default_factory=list)
    timeline: list[Record] = field(default_factory=list)

    def __getattr__(self, metric: str) -> float:
        if any(run[metric] == "" for run in self.runs):
            raise Unfit(f"`{metric}` is empty in a run of `{self.runs[0]['variant']}`")
        return Figure(fmean(float(run[metric]) for run in self.runs), metric)

    def group(self, name: str) -> "Variant":
        return Variant(having(self.groups, "group", name))

    def recovers(self) -> bool:
        """Whether the trouble ended before the run did, in every run."""
        return all(run["recovery_s"] for run in self.runs)

    def never_recovers(self) -> bool:
        return not any(run["recovery_s"] for run in self.runs)

    def series(self, column: str, start: float = 0, end: float = float("inf")) -> list[float]:
        """The first run's timeline, over the intervals that begin in [start, end) seconds."""
        rows = (row for row in self.timeline if start <= float(row["time_s"]) < end)
        return [Figure(float(row[column])) for row in rows]

    def rate(self, column: str, start: float, end: float) -> float:
        """A timeline count per second. Both times must lie on the timeline's grid."""
        return Figure(sum(self.series(column, start, end)) / (end - start))

    def expiry_window(self) -> tuple[float, float]:
        """From the start of the first interval with an expiry to the end of the last."""
        times = self.series("time_s")
        busy = [time for time, count in zip(times, self.series("expiries"), strict=True) if count]
        return busy[0], busy[-1] + times[1] - times[0]


@dataclass(frozen=True)
class Results:
    """A command's variants: by name, or unpacked in the file's order."""

    variants: dict[str, Variant]

    def __getitem__(self, name: str) -> Variant:
        return self.variants[name]

    def __iter__(self) -> Iterator[Variant]:
        return iter(self.variants.values())


@dataclass
class Lab:
    """Measures for one row, and keeps the commands that it took, for the row to show."""

    binary: Path
    seed: int | None
    commands: list[str] = field(default_factory=list)

    def run(self, scenario: str, flags: str = "", *, warns: bool = False) -> Results:
        command = f"run scenarios/{scenario}.toml {flags}".strip()
        self.commands.append(f"stampede {command}")
        seed = "" if self.seed is None else f" --seed {self.seed}"
        return execute(self.binary, command + seed, warns)


@cache
def execute(binary: Path, command: str, warns: bool) -> Results:
    with tempfile.TemporaryDirectory() as out:
        done = subprocess.run(
            [str(binary), *shlex.split(command), "--quiet", "--out", out],
            cwd=ROOT,
            capture_output=True,
            text=True,
            check=False,
        )
        # A bundled scenario passes its own checks, and warns only where that is its point.
        if done.returncode or (done.stderr and not warns):
            raise Unfit(f"stampede {command}\n{done.stderr}")
        [folder] = Path(out).iterdir()
        tables = [read(folder / f"{name}.csv") for name in ("runs", "groups", "timeline")]
    if unfinished := {run["status"] for run in tables[0]} - {"ok"}:
        raise Unfit(f"stampede {command}\nhas a run that is {unfinished.pop()}")
    names = dict.fromkeys(run["variant"] for run in tables[0])
    return Results(
        {name: Variant(*(having(table, "variant", name) for table in tables)) for name in names}
    )


def read(path: Path) -> list[Record]:
    if not path.exists():
        return []
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def having(records: list[Record], column: str, value: str) -> list[Record]:
    return [record for record in records if record[column] == value]
