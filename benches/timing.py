"""Times a whole process."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, order=True)
class Timing:
    seconds: float
    # A child's peak starts from its parent's, so it is never below Python's own.
    megabytes: float
    output: str


def timed(command: Sequence[str | Path], folder: Path, cores: int = 1) -> Timing:
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[-cores:]))
    pinned = ["taskset", "--cpu-list", allowed, *command]
    start = time.perf_counter()
    with subprocess.Popen(pinned, cwd=folder, stdout=subprocess.PIPE, text=True) as run:
        output = run.stdout.read() if run.stdout else ""
        _, status, usage = os.wait4(run.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return Timing(seconds, usage.ru_maxrss * 1024 / 1e6, output)
