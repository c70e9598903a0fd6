"""Whole `open` calls beside Spec Kitty's, each adding a new question. Exits 1 if a target is missed."""

import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from harness import DECIDED, Cost, build, in_turns, machine, peer, run

ROUNDS = 15
TARGETS = {10: (12, 20), 1_000: (12, 20), 10_000: (8, 15)}
"""By decisions in the mission: how many times faster at least, and the aim."""
MEMORY_SHARE, MEMORY_UP_TO = 1 / 3, 1_000


def open_one(program: str, folder: Path, number: int) -> Cost:
    key = ["--flow", "plan", "--slot-key", f"plan.new.{number}", "--input-key", "new"]
    question = ["--question", "Which database?", "--options", '["PostgreSQL", "SQLite"]']
    return run([program, "agent", "decision", "open", "--mission", "mission-0", *key, *question], folder)


def main() -> int:
    spec_kitty, missed = peer(), False
    print(f"{machine()}; medians of {ROUNDS} calls\n")
    print("| Decisions | decided | Spec Kitty | Times faster | Target | Aim | Peak memory | Share |")
    print("|--:|--:|--:|--:|--:|--:|--:|--:|")
    for size, (target, aim) in TARGETS.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = build(Path(scratch, "ours"), 1, size)
            copy = shutil.copytree(folder, Path(scratch, "theirs"))
            ours, theirs = in_turns(
                ROUNDS, partial(open_one, DECIDED, folder), partial(open_one, spec_kitty, copy)
            )
        faster, share = theirs.seconds / ours.seconds, ours.mebibytes / theirs.mebibytes
        missed |= faster < target or (size <= MEMORY_UP_TO and share > MEMORY_SHARE)
        print(
            f"| {size:,} | {ours.seconds * 1000:.0f} ms | {theirs.seconds * 1000:,.0f} ms "
            f"| {faster:.1f} | {target} | {aim} "
            f"| {ours.mebibytes:.0f} of {theirs.mebibytes:.0f} MiB | {share:.2f} |",
            flush=True,
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
