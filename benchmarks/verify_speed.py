"""`verify` on a whole repository, beside Spec Kitty's on one mission. Exits 1 if a target is missed."""

import sys
import tempfile
from pathlib import Path

from harness import DECIDED, build, in_turns, machine, peer, run

ROUNDS = 7
DECISIONS_EACH = 5
GROWTH = 11


def main() -> int:
    spec_kitty = peer()
    with tempfile.TemporaryDirectory() as scratch:
        one, some, many = (
            build(Path(scratch, str(n)), n, DECISIONS_EACH, "--documents") for n in (1, 400, 4000)
        )
        theirs, small, large = in_turns(
            ROUNDS,
            lambda _: run([spec_kitty, "agent", "decision", "verify", "--mission", "mission-0"], one),
            lambda _: run([DECIDED, "verify"], some),
            lambda _: run([DECIDED, "verify"], many),
        )
    share, growth = small.seconds / theirs.seconds, large.seconds / small.seconds
    print(f"{machine()}; medians of {ROUNDS} calls\n")
    print("| Program | Missions | Time | Ratio | Target |\n|---|--:|--:|---|---|")
    print(f"| Spec Kitty | 1 | {theirs.seconds:.2f} s | | |")
    print(f"| decided | 400 | {small.seconds:.2f} s | {share:.2f} of Spec Kitty's one | under 1 |")
    print(f"| decided | 4,000 | {large.seconds:.2f} s | {growth:.1f} times its own 400 | at most {GROWTH} |")
    return int(share >= 1 or growth > GROWTH)


if __name__ == "__main__":
    sys.exit(main())
