"""How many pull requests land in their true feature, with no model. Exits 1 on a missed target."""

import os
import runpy
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec

import decided
from harness import HERE

HISTORIES = runpy.run_path(str(HERE.parent / "tests/support/histories.py"))
SEEDS, TARGET = range(100, 110), 0.9
SIZES = ((3, 15), (12, 200))


def share(scratch: str, layout: str, seed: int, features: int, count: int) -> float:
    root = tempfile.mkdtemp(dir=scratch)
    subprocess.run(["git", "init", "--quiet", "--initial-branch", "main", root], check=True)
    truth = HISTORIES["interleave"](
        HISTORIES["History"](root), layout, seed, HISTORIES["NAMES"][:features], count
    )
    decided.build_features(root, use_model=False)
    return HISTORIES["share_placed_rightly"](truth, msgspec.to_builtins(decided.list_features(root).features))


def main() -> int:
    missed = False
    print("| Layout |", *(f"{count} in {features} features |" for features, count in SIZES))
    print("|---|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(HOME=scratch, DECIDED_HOME=str(Path(scratch, "decided")))
        for layout in HISTORIES["LAYOUTS"]:
            results = [[share(scratch, layout, seed, *size) for seed in SEEDS] for size in SIZES]
            missed |= min(map(statistics.mean, results)) < TARGET
            print(f"| {layout} |", *(f"{statistics.mean(each):.2f} ({min(each):.2f}) |" for each in results))
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
