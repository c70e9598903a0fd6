"""A first `features build` of 10,000 commits beside `git log --name-only`. Exits 1 on a missed target."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import DECIDED, HERE, Cost, in_turns, machine, run

ROUNDS, COMMITS, TARGET = 9, 10_000, 3
HISTORIES = {"200 folders": ("folders", 200), "12 folders, a small tree": ("folders", 12)}


def write(folder: Path, layout: str, features: int) -> Path:
    """In another process, so that this one stays small."""
    subprocess.run(["git", "init", "--quiet", "--initial-branch", "main", folder], check=True)
    names = [f"area{number}" for number in range(features)]
    call = f"interleave(History({str(folder)!r}), {layout!r}, 1, {names}, {COMMITS})"
    code = f"from helpers.histories import *; {call}"
    subprocess.run([sys.executable, "-c", code], cwd=HERE.parent / "tests", check=True)
    # The generator adds chores to the count, and a clone is packed by git itself.
    subprocess.run(
        ["git", "update-ref", "HEAD", f"HEAD~{count_in(folder) - COMMITS}"], cwd=folder, check=True
    )
    subprocess.run(["git", "repack", "-adq"], cwd=folder, check=True)
    return folder


def count_in(folder: Path) -> int:
    return int(subprocess.check_output(["git", "rev-list", "--count", "HEAD"], cwd=folder))


def first_build(folder: Path) -> Cost:
    shutil.rmtree(folder.parent / "home", ignore_errors=True)
    return run([DECIDED, "features", "build", "--no-llm"], folder)


def main() -> int:
    missed = False
    print(f"{machine()}; medians of {ROUNDS} calls\n")
    print(
        "| History | `git log` | Start-up | First build | Less start-up, times `git log` | Target | Memory |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    for label, shape in HISTORIES.items():
        with tempfile.TemporaryDirectory() as name:
            folder, empty = write(Path(name, "repository"), *shape), Path(name, "empty")
            subprocess.run(["git", "init", "--quiet", empty], check=True)
            log, start_up, build = in_turns(
                ROUNDS,
                lambda _, folder=folder: run(["git", "log", "--name-only"], folder),
                lambda _, empty=empty: first_build(empty),
                lambda _, folder=folder: first_build(folder),
            )
        ratio = (build.seconds - start_up.seconds) / log.seconds
        missed |= ratio > TARGET
        times = " | ".join(f"{cost.seconds:.2f} s" for cost in (log, start_up, build))
        print(f"| {label} | {times} | {ratio:.2f} | {TARGET} | {build.mebibytes:.0f} MiB |")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
