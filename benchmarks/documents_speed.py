"""A repeated query beside a small `open`, and `diff A..B` beside git's log. Exits 1 on a missed target.

    documents_speed.py CLONE

CLONE is a clone of Priivacy-ai/spec-kitty, whose documents hold 2,000 decisions. It is only read.
"""

import sys
import tempfile
from pathlib import Path

from harness import DECIDED, build, in_turns, machine, run

TARGET = 3
# Snapshots of the repository may lack the large files of this folder.
LOG = ["log", "--name-status", "--full-history", "--", ".", ":!docs/reports"]


def main(clone: str, small: Path) -> int:
    def ours(*arguments: str) -> list[str]:
        return [DECIDED, *arguments, "--root", clone]

    pairs = {
        "precedent": in_turns(
            9,
            lambda _: run(ours("precedent", "Where is the status of a work package stored?"), small),
            lambda n: run([DECIDED, "open", f"Question {n}?", "--key", f"k{n}", "--json"], small),
        ),
        **{
            f"diff {refs}": in_turns(
                3,
                lambda _, refs=refs: run(ours("diff", refs), small),
                lambda _: run(["git", "-C", clone, *LOG], small),
            )
            for refs in ("HEAD~3..HEAD", "HEAD~30..HEAD")
        },
    }
    for name, (own, peer) in pairs.items():
        print(f"{name}: {own.seconds:.2f} s, {own.seconds / peer.seconds:.1f} times {peer.seconds:.2f} s")
    return int(any(own.seconds > TARGET * peer.seconds for own, peer in pairs.values()))


if __name__ == "__main__":
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(str(Path(sys.argv[1]).resolve()), build(Path(scratch, "small"), 1, 10)))
