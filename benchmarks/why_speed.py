"""What `why` costs, first and later, beside `git log --name-status`. Exits 1 on a missed target.

    why_speed.py SPEC_KITTY

The argument is a clone of Priivacy-ai/spec-kitty. The second table is for a generated history of ten times as
many commits.
"""

import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import DECIDED, environment, in_turns, machine, run

TARGET, COMMITS, FILES, LINES = 5, 90_000, 2000, 40
WORDS = [f"{start}{end}" for start in ("pay", "cart", "tax", "ship", "user", "mail") for end in range(500)]


def generate(folder: Path) -> None:
    """Each commit rewrites one line of one file, and has a message with a reason."""
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", folder], check=True)
    chance = random.Random(0)

    def said() -> str:
        return f"{' '.join(chance.sample(WORDS, 6))} because {' '.join(chance.sample(WORDS, 20))}"

    files = [[f"# {said()}\n", *(f"value_{n} = {file}\n" for n in range(LINES))] for file in range(FILES)]
    with subprocess.Popen(
        ["git", "fast-import", "--quiet"], cwd=folder, stdin=subprocess.PIPE, text=True
    ) as git:
        for n in range(COMMITS):
            file, line = n % FILES, chance.randrange(LINES)
            files[file][line + 1] = f"value_{line} = compute({n})\n"
            message, text = said().replace(" because", "\n\nIt is so because"), "".join(files[file])
            git.stdin.write(
                f"commit refs/heads/main\ncommitter A <a@example.com> {1_500_000_000 + 600 * n} +0000\n"
                f"data {len(message)}\n{message}\nM 644 inline src/part{file % 50}/file{file}.py\n"
                f"data {len(text)}\n{text}\n"
            )
    subprocess.run(["git", "reset", "--quiet", "--hard"], cwd=folder, check=True)
    record = [DECIDED, "record", "Use UTC", "--rationale", "Zones", "--file", "src/part7"]
    run(record, folder)


def measured(clone: Path, scratch: Path, path: str, question: str) -> float:
    """Print a table, and return the ratio of the first `why PATH` to git's log."""

    def why(asked: str, *more: str, afresh: bool = False):
        def call(_: int):
            if afresh:
                shutil.rmtree(Path(environment(scratch)["DECIDED_HOME"], "cache"), ignore_errors=True)
            return run([DECIDED, "why", asked, *more, "--root", str(clone), "--json"], scratch)

        return call

    log = ["git", "-C", str(clone), "log", "--name-status", "--full-history", "--", ".", ":!docs/reports"]
    calls = {
        "`git log --name-status`": lambda _: run(log, scratch),
        "the first `why PATH`": why(path, afresh=True),
        "`why PATH`": why(path),
        "`why PATH --passages 0`": why(path, "--passages", "0"),
        "`why PATH:LINE`": why(f"{path}:20"),
        "the first question": why(question),
        "the second question": why(question),
    }
    costs = in_turns(2, *calls.values())
    print("| Call | Time | Ratio | Memory |\n|---|--:|--:|--:|")
    for name, cost in zip(calls, costs, strict=True):
        ratio = cost.seconds / costs[0].seconds
        print(f"| {name} | {cost.seconds:.2f} s | {ratio:.1f} | {cost.mebibytes:.0f} MiB |")
    return costs[1].seconds / costs[0].seconds


if __name__ == "__main__":
    print(machine())
    with tempfile.TemporaryDirectory() as top:
        (scratch := Path(top, "scratch")).mkdir()
        real = "src/specify_cli/decisions/service.py", "Why is the event log append-only?"
        ratio = measured(Path(sys.argv[1]).resolve(), scratch, *real)
        generate(large := Path(top, "large"))
        measured(large, scratch, "src/part7/file7.py", "Why does pay7 need tax12?")
    sys.exit(ratio > TARGET)
