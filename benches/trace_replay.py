"""Replays CSV traces through LRU in stampede and in libCacheSim, and compares them.

Usage: python benches/trace_replay.py target/release/stampede [--cores N]
Needs `pip install libcachesim`. Exits 1 unless the two count the same misses and
stampede is the faster. Each is timed as a whole process, from the file to the answer; the
best repeat counts.
"""

import argparse
import csv
import random
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import accumulate, product
from pathlib import Path

from timing import timed

ROWS_PER_SECOND = 10_000
ZIPF_EXPONENT = 1.0
# Keys, and the capacity: one case fits a core's own cache, and the other waits for memory.
SIZES = [(100_000, 10_000), (1_000_000, 100_000)]
# libCacheSim is fastest on keys that it may read as numbers.
KEY_PREFIXES = {"numbers": "", "text": "product:"}

SCENARIO = """
runs = 1
traffic.trace = {{ file = "trace.csv", format = "csv" }}
cache = {{ ttl = "never", capacity = {capacity}, eviction = "lru" }}
db = {{ pool = 1, latency = 0 }}
"""

# Its table is sized to the capacity, which is faster than its default of 2^24 buckets.
LIBCACHESIM = """
import sys
import libcachesim as lcs

capacity, numeric = int(sys.argv[1]), sys.argv[2] == "numbers"
layout = lcs.ReaderInitParam(
    has_header=True, has_header_set=True, delimiter=",", ignore_obj_size=True,
    obj_id_is_num=numeric, obj_id_is_num_set=True,
)
layout.time_field, layout.obj_id_field = 1, 2
reader = lcs.TraceReader("trace.csv", lcs.TraceType.CSV_TRACE, layout)
cache = lcs.LRU(capacity, hashpower=capacity.bit_length() + 1)
print(cache.process_trace(reader)[0])
"""


def write_trace(path: Path, rows: int, keys: int, prefix: str) -> None:
    rng = random.Random(1)
    names = [f"{prefix}{number}" for number in rng.sample(range(1, 10 * keys), keys)]
    weights = list(accumulate(rank**-ZIPF_EXPONENT for rank in range(1, keys + 1)))
    with path.open("w") as file:
        file.write("time,key\n")
        for second, done in enumerate(range(0, rows, ROWS_PER_SECOND)):
            count = min(ROWS_PER_SECOND, rows - done)
            asked = rng.choices(names, cum_weights=weights, k=count)
            file.write("".join([f"{second},{key}\n" for key in asked]))


def compare(
    options: argparse.Namespace, keys: int, capacity: int, kind: str, folder: Path
) -> list[str]:
    """Prints a row for each program, and returns what is amiss."""
    # In a process of its own, since a child's peak memory starts from its parent's.
    with ProcessPoolExecutor(1) as writer:
        shape = (options.rows, keys, KEY_PREFIXES[kind])
        writer.submit(write_trace, folder / "trace.csv", *shape).result()
    (folder / "replay.toml").write_text(SCENARIO.format(capacity=capacity))

    commands = [
        [str(options.stampede.resolve()), "run", "replay.toml", "--quiet"],
        [sys.executable, "-c", LIBCACHESIM, str(capacity), kind],
    ]
    repeats = [
        [timed(it, folder, options.cores) for it in commands]
        for _ in range(options.repeats)
    ]
    ours, theirs = map(min, zip(*repeats, strict=True))

    with (folder / "output/replay/runs.csv").open() as file:
        [run] = csv.DictReader(file)
    our_misses = int(run["requests"]) - int(run["hits"])
    their_misses: int = round(float(theirs.output) * options.rows)
    for name, misses, timing in [
        ("stampede", our_misses, ours),
        ("libCacheSim", their_misses, theirs),
    ]:
        print(
            f"{keys:9,} {kind:8}{name:12}{misses:12,} misses"
            f"{timing.seconds:7.2f} s{timing.megabytes:6.0f} MB"
        )
    aims = {
        "the miss counts differ": our_misses == their_misses,
        "libCacheSim is the faster": options.keys or ours.seconds < theirs.seconds,
    }
    return [
        f"{keys:,} keys as {kind}: {it}" for it, is_met in aims.items() if not is_met
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stampede", type=Path, help="the binary")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument(
        "--keys", type=int, help="one case instead, with no aim of speed"
    )
    parser.add_argument("--capacity", type=int, default=100_000, help="with --keys")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cores", type=int, default=2)
    options = parser.parse_args()
    sizes = [(options.keys, options.capacity)] if options.keys else SIZES
    amiss = []
    with tempfile.TemporaryDirectory() as folder:
        for (keys, capacity), kind in product(sizes, KEY_PREFIXES):
            amiss += compare(options, keys, capacity, kind, Path(folder))
    if amiss:
        sys.exit("\n".join(amiss))


if __name__ == "__main__":
    main()
