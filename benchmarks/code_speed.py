"""Rules beside `git grep`, and a warm `why` beside a small `open`. Exits 1 on a missed target.

    code_speed.py CLONE

CLONE is a clone of Priivacy-ai/spec-kitty, which has 9,000 commits. It is only read.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from harness import DECIDED, HERE, build, in_turns, machine, run

FILES, TARGET = 10_000, 3
SHAPES = (
    r"legacy_call_{}\(",
    r"import +banned{}",
    r"[A-Z]+_SECRET_{} *=",
    r"(foo|bar){}\.now\(\)",
    r"^ *print{}[ (]",
)
PATTERNS = [shape.format(number) for number in range(10) for shape in SHAPES]
REQUIRED = [rf"^\s*(def|class|import|from) \w|never_{number}" for number in range(15)]
MIXED = [
    *(
        [f"--forbid={pattern}", "--file=**/*.py", f"--file=!src/{n}"]
        for n, pattern in enumerate(PATTERNS[:20])
    ),
    *([f"--require={pattern}", "--file=src", f"--file=!**/{n}.py"] for n, pattern in enumerate(REQUIRED)),
    *([f"--forbid-path=**/*.old{number}"] for number in range(10)),
    *([f"--checked-by=tests/test_rules.py::test_{number}"] for number in range(5)),
]
"""Each decision has files of its own, and each pattern applies to nearly every file."""


def forbidding(clone: Path, folder: Path) -> float:
    return beside_grep(clone, folder, [[f"--forbid={pattern}"] for pattern in PATTERNS], PATTERNS)


def mixed_rules(clone: Path, folder: Path) -> float:
    """`git grep` gets only the 20 forbidden patterns, and so does less of the work."""
    return beside_grep(clone, folder, MIXED, PATTERNS[:20])


def beside_grep(clone: Path, folder: Path, rules: list[list[str]], patterns: list[str]) -> float:
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    for number, source in enumerate(islice(cycle(sorted(clone.glob("src/**/*.py"))), FILES)):
        (folder / f"src/{number // 100}").mkdir(parents=True, exist_ok=True)
        shutil.copy(source, folder / f"src/{number // 100}/{number}.py")
    (folder / "tests").mkdir()
    (folder / "tests/test_rules.py").write_text("".join(f"def test_{n}(): ...\n" for n in range(5)))
    subprocess.run(["git", "add", "."], cwd=folder, check=True)
    for number, flags in enumerate(rules):
        run([DECIDED, "record", f"Rule {number}", "--rationale", "It is simple", *flags], folder)
    grep = ["git", "grep", "-nE", *(f"-e{pattern}" for pattern in patterns)]
    ours, extended, perl = in_turns(
        3,
        lambda _: run([DECIDED, "verify", "--no-fail-on-stale"], folder),
        lambda _: run(grep, folder, exit_code=1),
        lambda _: run(["git", "grep", "-nP", "|".join(patterns)], folder, exit_code=1),
    )
    print(f"verify {ours.seconds:.2f} s; git grep -E {extended.seconds:.2f} s, -P {perl.seconds:.2f} s")
    return ours.seconds / min(extended.seconds, perl.seconds)


def asking_why(clone: Path, folder: Path) -> float:
    small = build(folder, 1, 10)
    labelled = json.loads((HERE / "why_labels.json").read_text(encoding="utf-8"))["spec-kitty held-out"]
    paths = list(labelled)
    for path in paths:
        run([DECIDED, "why", path, "--root", str(clone), "--passages", "0", "--json"], small)
    why, opened = in_turns(
        len(paths) - 1,
        lambda n: run([DECIDED, "why", paths[n], "--root", str(clone), "--passages", "0", "--json"], small),
        lambda n: run([DECIDED, "open", f"Question {n}?", "--key", f"k{n}", "--json"], small),
    )
    print(f"why {why.seconds * 1000:.0f} ms; open {opened.seconds * 1000:.0f} ms")
    return why.seconds / opened.seconds


if __name__ == "__main__":
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        measures = (forbidding, mixed_rules, asking_why)
        ratios = {
            each.__name__: each(Path(sys.argv[1]).resolve(), Path(scratch, each.__name__))
            for each in measures
        }
    print("\n".join(f"{name}: {ratio:.2f} times, target {TARGET}" for name, ratio in ratios.items()))
    sys.exit(int(max(ratios.values()) > TARGET))
