"""Times stampede beside the SimPy model, as whole processes with their files written.

Prints the tables of docs/performance.md, and exits with 1 if a figure misses its aim.
Needs Linux, to pin a process to one core, and `pip install simpy`.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from timing import Timing, timed

BENCHES = Path(__file__).resolve().parent
ROOT = BENCHES.parent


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
        return min(timed(command, self.out, cores) for _ in range(self.repeats))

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


def pages(bench: Bench) -> None:
    fast, slow = (
        bench.run("page", *flags).timing.seconds for flags in ([], ["--every-request"])
    )
    header("Work", "Fast-forward", "`--every-request`", "Gain", "Aim")
    aim = bench.aim("10×", slow / fast >= 10)
    row("`page.toml`", f"{fast:.3g} s", f"{slow:.3g} s", f"{slow / fast:.1f}×", aim)


def fleet(bench: Bench) -> None:
    header("Variant", "Queries", "Time", "Memory", "Times `plain`", "Aim")
    plain = None
    for name, most in [
        ("plain", 1),
        ("sliding", 2),
        ("expire-cost", 2),
        ("full", 6),
        ("local", 5),
        ("deletes", 8),
    ]:
        run = bench.run("fleet", f"--variant={name}")
        plain = plain or run
        times = run.timing.seconds / plain.timing.seconds
        aim = bench.aim(f"{most}×", times <= most and run.timing.megabytes <= 400)
        row(f"`{name}`", *figures(run)[1:], f"{times:.1f}×", aim)


def growth(bench: Bench) -> None:
    def day(*settings: str) -> tuple[Simulated, list[str]]:
        run = bench.run("day", *(f"--set={setting}" for setting in settings))
        return run, [", ".join(f"`{it}`" for it in settings), *figures(run)]

    def follows_queries(run: Simulated) -> bool:
        return (
            run.timing.seconds / run.queries < 1.5 * base.timing.seconds / base.queries
        )

    header("`day.toml` with", "Requests", "Queries", "Time", "Memory", "Aim")
    base, cells = day("duration=4h")
    row(*cells, "")
    run, cells = day("duration=4h", "traffic.rate=1e6")
    row(*cells, bench.aim("Time follows the queries", follows_queries(run)))
    run, cells = day("duration=40h")
    is_flat = run.timing.megabytes < 1.1 * base.timing.megabytes
    row(*cells, bench.aim("That, in the same memory", follows_queries(run) and is_flat))
    run, cells = day("duration=2h", "traffic.keys=1e7")
    row(*cells, bench.aim("Under 100 bytes a key", run.timing.megabytes < 1000))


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
    "pages": pages,
    "fleet": fleet,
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
        bench = Bench(binary.resolve(), Path(out), arguments.repeats)
        for name in [arguments.only] if arguments.only else TABLES:
            TABLES[name](bench)
    sys.exit(int(bench.missed))


if __name__ == "__main__":
    main()
