"""Warm queries beside a small `open`, and `recall` beside agent-decision-log. Exits 1 on a missed target."""

import subprocess
import sys
import tarfile
import tempfile
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from harness import DECIDED, Cost, build, in_turns, machine, run
from open_speed import open_one

ROUNDS = 15
DECISIONS_EACH = 20
TARGETS = {1_000: 1.5, 100_000: 4}
QUERIES = {
    "search, two words": ["search", "webhook", "audit"],
    "search, a word in nearly all": ["search", "order"],
    "why": ["why", "src/cache/order.py", "--passages", "0"],
    "precedent": ["precedent", "Should the webhook worker retry a refund for each tenant?"],
    "recall": ["recall"],
}
PEER, PEER_ENTRIES = "agent-decision-log==0.5.0", 10_000


def committed(folder: Path, decisions: int) -> Path:
    """A repository with three researched decisions in each mission, and one file being changed."""
    build(folder, decisions // DECISIONS_EACH, DECISIONS_EACH)
    for number, mission in enumerate(sorted(folder.glob("kitty-specs/*"))):
        topics = (
            f"## Topic {n}\n\n**Decision**: The webhook worker {number} audits an order\n" for n in range(3)
        )
        (mission / "research.md").write_text("\n".join(topics))
    source = folder / "src/cache/order.py"
    source.parent.mkdir(parents=True)
    for path in (source, folder / "README.md", folder / "pyproject.toml"):
        path.touch()
    git = [
        "git",
        "-C",
        str(folder),
        "-c",
        "user.name=Bench",
        "-c",
        "user.email=bench@example.com",
        "-c",
        "gc.auto=0",
    ]
    subprocess.run([*git, "add", "."], check=True)
    subprocess.run([*git, "commit", "--quiet", "--message", "All"], check=True)
    source.write_text("changed")
    return folder


def query(folder: Path, arguments: list[str], _: int) -> Cost:
    return run([DECIDED, "agent", "decision", *arguments], folder)


def peers_start_up(scratch: Path) -> Path:
    """Its start-up script is only in the source distribution."""
    download = ["download", "--quiet", "--no-deps", "--no-binary", ":all:", "--dest", str(scratch), PEER]
    subprocess.run([sys.executable, "-m", "pip", *download], check=True)
    with tarfile.open(next(scratch.glob("*.tar.gz"))) as archive:
        archive.extractall(scratch, filter="data")
    [script] = scratch.glob("*/start.py")
    times = [
        f"{datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=n):%Y-%m-%d %H:%M}"
        for n in range(PEER_ENTRIES)
    ]
    with script.with_name("decisions.txt").open("w") as log:
        for n, at in enumerate(times):
            state = "OPEN" if n % 5 == 0 else "LOCKED"
            log.write(f"[{at}] DECISION: choice {n}\n  REASON: reason {n}\n  FILES: src/{n % 50}.py\n")
            log.write(f"  STATUS: {state}\n\n")
    return script


def main() -> int:
    missed = False
    print(f"{machine()}; medians of {ROUNDS} calls\n")
    print("| Decisions | Command | Time | Times a small `open` | Target |\n|--:|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        small = build(scratch / "small", 1, 10)
        for size, target in TARGETS.items():
            folder = committed(scratch / str(size), size)
            first = query(folder, ["recall"], 0)
            calls = (partial(query, folder, arguments) for arguments in QUERIES.values())
            opened, *costs = in_turns(ROUNDS, lambda n, size=size: open_one(DECIDED, small, size + n), *calls)
            for label, cost in zip(QUERIES, costs, strict=True):
                ratio = cost.seconds / opened.seconds
                missed |= ratio > target
                print(f"| {size:,} | {label} | {cost.seconds * 1000:.0f} ms | {ratio:.2f} | {target} |")
            print(f"| {size:,} | the first indexing | {first.seconds:.1f} s | | |", flush=True)
        folder, script = committed(scratch / "beside", PEER_ENTRIES), peers_start_up(scratch)
        costs = in_turns(
            3,
            lambda _: run([DECIDED, "recall"], folder),
            lambda _: run([sys.executable, str(script)], script.parent),
        )
    print(f"\n| At {PEER_ENTRIES:,} decisions | Time | Printed |\n|---|--:|--:|")
    for label, cost in zip(("`decided recall`", "agent-decision-log's `start.py`"), costs, strict=True):
        print(f"| {label} | {cost.seconds:.2f} s | {cost.printed:,} bytes |")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
