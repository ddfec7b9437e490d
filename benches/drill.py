"""Times `stampede drill` on the web-app scenario, headroom included, on two cores.

Prints the table of docs/performance.md, and exits with 1 if it takes a minute or more.
Needs Linux, to pin the process to its cores.
"""

import argparse
import csv
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import timed

ROOT = Path(__file__).resolve().parent.parent
AIM_SECONDS = 60


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(binary: Path, out: Path, *flags: str) -> float:
    """Prints a row of the table, and returns its time."""
    scenario = ROOT / "scenarios" / "web-app.toml"
    before = cpu_seconds()
    timing = timed([binary, "drill", scenario, "--quiet", *flags], out, cores=2)
    cpu = cpu_seconds() - before
    with (out / "output" / "web-app" / "drill.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    limits = sum(1 for row in rows if row["holds_up_to"] and row["recovers_up_to"])
    cells = [
        f"`{' '.join(['drill', scenario.name, *flags])}`",
        f"{len(rows)}",
        f"{limits}",
        f"{timing.seconds:.3g} s",
        f"{cpu:.3g} s",
        f"{timing.megabytes:.0f} MB",
    ]
    print("| " + " | ".join(cells) + " |", flush=True)
    return timing.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, help="time this, and build nothing")
    arguments = parser.parse_args()
    if not arguments.binary:
        subprocess.run(["cargo", "build", "--release"], cwd=ROOT, check=True)
    binary = (arguments.binary or ROOT / "target" / "release" / "stampede").resolve()
    print("| Command | Drills | With headroom | Time | CPU time | Memory |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as out:
        measure(binary, Path(out), "--no-headroom")
        seconds = measure(binary, Path(out))
    if seconds >= AIM_SECONDS:
        sys.exit(f"missed: the aim is under {AIM_SECONDS} s")


if __name__ == "__main__":
    main()
