"""`record` among loose decisions, beside a small `open`. Exits 1 if the target is missed."""

import sys
import tempfile
from functools import partial
from pathlib import Path

from harness import DECIDED, Cost, build, in_turns, machine, run
from open_speed import open_one

ROUNDS = 15
SIZES = 10, 1_000, 10_000
TARGET = 4
"""At most this many times a small `open`, at the largest size."""


def record_one(folder: Path, number: int) -> Cost:
    return run(
        [DECIDED, "record", f"Choice {number}", "--rationale", "Why", "--mission", "mission-0"], folder
    )


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        small = build(Path(scratch, "small"), 1, 10)
        folders = [build(Path(scratch, str(size)), 1, size, "--loose") for size in SIZES]
        opening, *records = in_turns(
            ROUNDS, partial(open_one, DECIDED, small), *(partial(record_one, folder) for folder in folders)
        )
    print(f"{machine()}; medians of {ROUNDS} calls; a small open takes {opening.seconds * 1000:.0f} ms\n")
    print("| Loose decisions | `record` | Times a small `open` | Peak memory |\n|--:|--:|--:|--:|")
    for size, cost in zip(SIZES, records, strict=True):
        ratio = cost.seconds / opening.seconds
        print(f"| {size:,} | {cost.seconds * 1000:.0f} ms | {ratio:.2f} | {cost.mebibytes:.0f} MiB |")
    return int(records[-1].seconds > TARGET * opening.seconds)


if __name__ == "__main__":
    sys.exit(main())
