"""Holds what `stampede validate` estimates against real runs.

Usage: python benches/estimates.py target/release/stampede [FILE ...]
It takes the bundled scenarios and the benchmarks unless files are named, and needs GNU
time. Exits 1 if an estimate is off by more than its factor.
"""

import argparse
import json
import math
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIME_FACTOR, MEMORY_FACTOR = 3.0, 1.5
# Short runs are repeated for this many seconds, so that starting a process counts little.
LEAST_SECONDS = 0.1


def estimates(stampede: Path, file: Path) -> Iterator[tuple[str, float, float]]:
    """Each variant, with the seconds and bytes of one run."""
    command: list[str | Path] = [stampede, "validate", "--json", file]
    printed = subprocess.run(command, capture_output=True, check=True).stdout
    for variant in json.loads(printed)["variants"]:
        estimate = variant["estimate"]
        yield variant["variant"], estimate["run_s"], estimate["memory_bytes"]


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(stampede: Path, file: Path, variant: str, runs: int) -> tuple[float, float]:
    """The processor time of a run, which a busy machine changes least, and the bytes."""
    with tempfile.TemporaryDirectory() as folder:
        # A child of Python would report Python's peak as its own.
        command: list[str | Path] = ["time", "--quiet", "--format=%M", stampede]
        # Unlike `run`, a sweep tries no remedies afterwards.
        command += ["sweep", file, "--vary=seed=1", f"--variant={variant}"]
        command += [f"--runs={runs}", "--jobs=1", "--quiet", f"--out={folder}"]
        before = processor_seconds()
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        seconds = processor_seconds() - before
    # Some scenarios fail their checks on purpose.
    if done.returncode not in (0, 1):
        sys.exit(done.stderr)
    return seconds / runs, int(done.stderr.split()[-1]) * 1024


def is_within(ratio: float, factor: float) -> bool:
    return 1 / factor <= ratio <= factor


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stampede", type=Path, help="the binary")
    parser.add_argument("files", type=Path, nargs="*")
    options = parser.parse_args()
    stampede = options.stampede.resolve()
    folders = [ROOT / "scenarios", ROOT / "benches/scenarios"]
    files = options.files or [it for at in folders for it in sorted(at.rglob("*.toml"))]
    held = []
    for file in files:
        for variant, seconds, size in estimates(stampede, file):
            runs = math.ceil(LEAST_SECONDS / seconds)
            took, peak = measure(stampede, file, variant, 1)
            if runs > 1:
                took, _ = measure(stampede, file, variant, runs)
            time, memory = seconds / took, size / peak
            held.append(
                is_within(time, TIME_FACTOR) and is_within(memory, MEMORY_FACTOR)
            )
            print(
                f"{file.stem + ' ' + variant:48}{took:9.3f} s, estimated {time:5.2f}×"
                f"{peak / 1e6:7.0f} MB, estimated {memory:5.2f}×"
                f"{'' if held[-1] else '  MISSED'}",
                flush=True,
            )
    print(f"{sum(held)} of {len(held)} estimates hold")
    sys.exit(not all(held))


if __name__ == "__main__":
    main()
