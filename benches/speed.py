"""Times stampede beside the SimPy model, as whole processes with their files written.

Prints the tables of docs/performance.md, and exits with 1 if a figure misses its aim.
Needs Linux, to pin a process to one core, and `pip install simpy`.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

BENCHES = Path(__file__).resolve().parent
ROOT = BENCHES.parent


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    output: str


@dataclass(frozen=True)
class Simulated:
    timing: Timing
    requests: int
    queries: int


class Bench:
    def __init__(self, binary: Path, out: Path, repeats: int) -> None:
        self.binary = binary
        self.out = out
        self.repeats = repeats
        self.missed = False

    def time(self, command: Sequence[str | Path], cores: int = 1) -> Timing:
        """The fastest of the repeats, since noise only ever adds time."""
        timings = (time_once(command, cores) for _ in range(self.repeats))
        return min(timings, key=lambda timing: timing.seconds)

    def run(self, name: str, *flags: str) -> Simulated:
        scenario = BENCHES / "scenarios" / f"{name}.toml"
        timing = self.time(
            [self.binary, "run", scenario, "--out", self.out, "--quiet", *flags]
        )
        with (self.out / name / "runs.csv").open(newline="") as file:
            (row,) = csv.DictReader(file)
        return Simulated(timing, int(row["requests"]), int(row["db_queries"]))

    def aim(self, text: str, met: bool) -> str:
        self.missed |= not met
        return text if met else f"{text}: **missed**"


def time_once(command: Sequence[str | Path], cores: int) -> Timing:
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[-cores:]))
    pinned = ["taskset", "--cpu-list", allowed, *command]
    start = time.perf_counter()
    with subprocess.Popen(pinned, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return Timing(seconds, usage.ru_maxrss * 1024 / 1e6, output)


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def figures(run: Simulated) -> list[str]:
    timing = run.timing
    return [
        f"{run.requests:,}",
        f"{run.queries:,}",
        f"{timing.seconds:.3g} s",
        f"{timing.megabytes:.0f} MB",
    ]


def speed(bench: Bench) -> None:
    timing = bench.time([sys.executable, BENCHES / "simpy_minutes.py"])
    counts = json.loads(timing.output)
    simpy = Simulated(timing, counts["requests"], counts["db_queries"])
    header("Work", "Requests", "Queries", "Time", "Memory", "Times SimPy", "Aim")
    row("`simpy_minutes.py`", *figures(simpy), "1×", "")
    for name, flags, least in [
        ("minutes", [], 100),
        ("minutes", ["--every-request"], 30),
        ("flash-sale", [], 30_000),
        ("day", [], 1_500),
        ("instances", [], 10),
    ]:
        run = bench.run(name, *flags)
        times = run.requests / run.timing.seconds / (simpy.requests / timing.seconds)
        met = times >= least and run.timing.megabytes < 200
        label = " ".join([f"{name}.toml", *flags])
        aim = bench.aim(f"{least:,}×", met)
        row(f"`{label}`", *figures(run), f"{times:,.0f}×", aim)


def growth(bench: Bench) -> None:
    header("`day.toml` with", "Requests", "Queries", "Time", "Memory", "Time a query")
    for settings in [
        ["duration=4h"],
        ["duration=4h", "traffic.rate=1e6"],
        ["duration=40h"],
        ["duration=2h", "traffic.keys=1e7"],
    ]:
        run = bench.run("day", *(f"--set={setting}" for setting in settings))
        label = ", ".join(f"`{setting}`" for setting in settings)
        row(label, *figures(run), f"{run.timing.seconds / run.queries * 1e9:.0f} ns")


def jobs(bench: Bench) -> None:
    scenario = ROOT / "scenarios" / "jitter-sweep.toml"
    sweep: list[str | Path] = [bench.binary, "sweep", scenario, "--out", bench.out]
    sweep += ["--vary=cache.jitter=0%:50%:5%", "--require=any", "--quiet"]
    one, two = (bench.time([*sweep, f"--jobs={n}"], cores=n).seconds for n in (1, 2))
    header("Sweep", "One job", "Two jobs", "Gain", "Aim")
    aim = bench.aim("1.7×", one / two >= 1.7)
    row(
        "11 jitters, 5 runs each",
        f"{one:.3g} s",
        f"{two:.3g} s",
        f"{one / two:.2f}×",
        aim,
    )


TABLES: dict[str, Callable[[Bench], None]] = {
    "speed": speed,
    "growth": growth,
    "jobs": jobs,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=TABLES, help="print this table alone")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--binary", type=Path, help="time this, and build nothing")
    arguments = parser.parse_args()
    if not arguments.binary:
        subprocess.run(["cargo", "build", "--release"], cwd=ROOT, check=True)
    binary = arguments.binary or ROOT / "target" / "release" / "stampede"
    with tempfile.TemporaryDirectory() as out:
        bench = Bench(binary, Path(out), arguments.repeats)
        for name in [arguments.only] if arguments.only else TABLES:
            TABLES[name](bench)
    sys.exit(int(bench.missed))


if __name__ == "__main__":
    main()
