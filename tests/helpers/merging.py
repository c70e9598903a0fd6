"""What people do to a conflict when no merge driver runs."""

import re
from itertools import cycle

CONFLICT = re.compile(r"(?ms)^<<<<<<< .*?\n(.*?)^=======\n(.*?)^>>>>>>> .*?\n")
CHOICES = ["our file", "their file", "our lines", "their lines", "both lines", "the markers"]
MIXED = {"our first hunk": [1, 2, 2, 2], "their first hunk": [2, 1, 1, 1], "hunks by turns": [1, 2]}


def settle(repo, choice):
    for name in repo.git("diff", "--name-only", "--diff-filter=U").split():
        path, kept = repo.root / name, {"our lines": r"\1", "their lines": r"\2", "both lines": r"\1\2"}
        if choice.endswith("file"):
            repo.git("checkout", "--ours" if choice == "our file" else "--theirs", name)
        elif choice in kept:
            path.write_text(CONFLICT.sub(kept[choice], path.read_text()))
        elif choice in MIXED:
            sides = cycle(MIXED[choice])
            path.write_text(CONFLICT.sub(lambda hunk: hunk[next(sides)], path.read_text()))  # noqa: B023
