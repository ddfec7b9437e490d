"""Check the measured tables in the docs against the simulator, or rewrite them.

Each row asserts what its verdict rests on. If an assertion fails, nothing is written: the row's
words need another look.
"""

import argparse
import difflib
import re
import sys
import traceback
from pathlib import Path

from . import chapter, expiry, freshness, incidents, layers
from .lab import ROOT, Lab, Unfit
from .table import Part

PAGES = [ROOT / "docs/claims.md", ROOT / "docs/layers.md"]
BLOCK = re.compile(r"(?P<start><!-- table: (?P<name>\S+) -->\n).*?(?=<!-- end -->)", re.DOTALL)
TABLES: dict[str, list[Part]] = {
    "chapter": chapter.CLAIMS.parts(),
    "formulas": chapter.FORMULAS.parts(),
    "expiry": expiry.CLAIMS.parts(),
    "traps": expiry.TRAPS.parts(),
    "freshness": freshness.CLAIMS.parts(),
    "invalidation": freshness.INVALIDATION.parts(),
    "layers": layers.CLAIMS.parts(),
    "incidents": incidents.CLAIMS.parts(),
    "example": [layers.example],
    "eviction": [layers.eviction],
    "expiry-cycle": [layers.expiry_cycle],
}


def measure(binary: Path, seed: int | None) -> dict[str, str]:
    """Every table's Markdown. Exits after naming all the rows that no longer hold."""
    tables, broken = dict.fromkeys(TABLES, ""), 0
    for name, parts in TABLES.items():
        for part in parts:
            try:
                tables[name] += "".join(f"{line}\n" for line in part(Lab(binary, seed)))
            except (AssertionError, Unfit):
                traceback.print_exc(limit=-1)
                broken += 1
    if broken:
        sys.exit(f"Rows that the measurements no longer support: {broken}")
    return tables


def refresh(path: Path, tables: dict[str, str], write: bool) -> bool:
    """Whether the page is now up to date. Takes the tables that it holds out of `tables`."""
    page = path.read_text(encoding="utf-8")
    fresh = BLOCK.sub(lambda block: f"{block['start']}\n{tables.pop(block['name'])}\n", page)
    if write:
        path.write_text(fresh, encoding="utf-8")
        return True
    old, new = page.splitlines(keepends=True), fresh.splitlines(keepends=True)
    sys.stdout.writelines(difflib.unified_diff(old, new, str(path), "measured", n=0))
    return fresh == page


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m scripts.figures", description=__doc__)
    parser.add_argument(
        "--stampede",
        type=Path,
        default=ROOT / "target/release/stampede",
        help="the binary to run (default: the release build)",
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--write", action="store_true", help="rewrite the tables")
    mode.add_argument("--seed", type=int, help="only check that the verdicts hold for this seed")
    arguments = parser.parse_args()
    if not arguments.stampede.is_file():
        parser.error(f"{arguments.stampede} does not exist: run `cargo build --release`")

    tables = measure(arguments.stampede.resolve(), arguments.seed)
    if arguments.seed is not None:
        return
    current = [refresh(path, tables, arguments.write) for path in PAGES]
    if tables:
        sys.exit(f"No page has a place for these tables: {', '.join(tables)}")
    if not all(current):
        sys.exit("The figures are out of date: run `python3 -m scripts.figures --write`.")


if __name__ == "__main__":
    main()
