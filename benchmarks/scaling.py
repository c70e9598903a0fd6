"""Ten times the input beside one, for each of our parsers. Exits 1 if one grows much faster."""

import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import decided
from decided.ledger.merge.driver import merge_file
from harness import machine

ROUNDS, TARGET = 3, 15
MISSION = "kitty-specs/shop"
Job = Callable[[], object]


def write(root: Path, name: str, text: str) -> Path:
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    (root / name).write_text(text)
    return root / name


def index(
    count: int, first: int = 0, key: Callable[[int], dict[str, str]] = lambda n: {"slot_key": f"k{n}"}
) -> str:
    fixed = {
        "origin_flow": "plan",
        "input_key": "k",
        "status": "resolved",
        "created_at": "2026-01-01T00:00:00Z",
    }
    numbers = range(first, first + count)
    entries = [
        fixed | {"decision_id": f"{n:026}", "question": "Q", "final_answer": f"A{n}"} | key(n)
        for n in numbers
    ]
    return json.dumps({"entries": entries}, indent=2)


def document(unit: str, count: int) -> Callable[[Path, int], Job]:
    def prepare(root: Path, scale: int) -> Job:
        write(root, f"{MISSION}/spec.md", unit * count * scale)
        return lambda: decided.verify(root)

    return prepare


def listing(key: Callable[[int], dict[str, str]]) -> Callable[[Path, int], Job]:
    def prepare(root: Path, scale: int) -> Job:
        write(root, f"{MISSION}/decisions/index.json", index(500 * scale, key=key))
        return lambda: (decided.list_decisions(root), decided.stats(root))

    return prepare


def log(root: Path, scale: int) -> Job:
    write(root, f"{MISSION}/status.events.jsonl", '{"to_lane": "done"}\n{"torn\n' * 5000 * scale)
    return lambda: decided.list_decisions(root)


def conflict(root: Path, scale: int) -> Job:
    sides = index(200 * scale), index(200 * scale, 100 * scale)
    write(root, f"{MISSION}/decisions/index.json", "<<<<<<< a\n{}\n=======\n{}\n>>>>>>> b\n".format(*sides))
    return lambda: decided.repair(root, dry_run=True)


def merge(root: Path, scale: int) -> Job:
    sides = [write(root, name, index(500 * scale, 100 * scale * n)) for n, name in enumerate("abc")]
    return lambda: merge_file(*sides, f"{MISSION}/decisions/index.json")


def importing(name: str, unit: Callable[[int], str], head: str = "") -> Callable[[Path, int], Job]:
    def prepare(root: Path, scale: int) -> Job:
        path = write(root, name, head + "".join(map(unit, range(300 * scale))))
        return lambda: decided.import_decisions(root, path, dry_run=True)

    return prepare


def transcript(root: Path, scale: int) -> Job:
    asked = {"type": "tool_use", "name": "AskUserQuestion", "input": {"questions": [{"question": "Q?"}]}}
    rows = []
    for n in range(500 * scale):
        rows.append(
            {"type": "assistant", "cwd": str(root), "message": {"content": [asked | {"id": f"t{n}"}]}}
        )
        result = {"content": [{"type": "tool_result", "tool_use_id": f"t{n}"}]}
        rows.append({"type": "user", "message": result, "toolUseResult": {"answers": {"Q?": "A"}}})
    write(root.parent, ".claude/projects/a/b.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    decided.add_project(root)
    return decided.capture_conversations


def message(root: Path, scale: int) -> Job:
    path = write(root, "message", "A\n\n" + "Decision: 01ABCDEF (AREA: (a\n" * 500 * scale)
    return lambda: decided.check_commit(root, path)


CASES: dict[str, Callable[[Path, int], Job]] = {
    "markers": document(
        "[NEEDS CLARIFICATION: who?] <!-- decision_id: 01KZ4C7M3N8Q2R5T6V9W0X1Y30 -->\n", 1000
    ),
    "one line of unclosed markers": document("[NEEDS CLARIFICATION: a <!-- ~~ ` ", 1000),
    "an index": listing(lambda n: {"slot_key": f"k{n}"}),
    "an index that is one chain": listing(lambda n: {"slot_key": f"supersedes.{n - 1:026}"}),
    "a log with torn lines": log,
    "conflict markers": conflict,
    "the merge driver": merge,
    "a decision log": importing(
        "decisions.txt", lambda n: f"[{1000 + n}-01-01 10:00] DECISION: d\n  REASON: r\n"
    ),
    "clarifications": importing("spec.md", lambda n: f"- Q: q{n}? -> A: a\n", "## Clarifications\n\n"),
    "researched decisions": importing("research.md", lambda n: f"**Decision**: d{n}\n", "## Topic\n\n"),
    "an ADR": importing(
        "0001-a.md",
        lambda n: f"## Notes\n\nSee [{n}](a.md), not superseded by\n" * 5,
        "# A\n\nStatus: accepted\n",
    ),
    "a transcript": transcript,
    "a commit message": message,
}


def seconds(prepare: Callable[[Path, int], Job], home: Path, scale: int) -> float:
    shutil.rmtree(home, ignore_errors=True)
    (root := home / "repository").mkdir(parents=True)
    decided.new_mission(root, "shop")
    job, started = prepare(root, scale), time.process_time()
    job()
    return time.process_time() - started


def main() -> int:
    missed = False
    print(f"{machine()}; the least processor time of {ROUNDS} calls\n")
    print("| Input | Once | Ten times | Ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        home = Path(name, "home")
        os.environ.update(
            HOME=str(home), DECIDED_HOME=str(home / "decided"), CLAUDE_CONFIG_DIR="", CODEX_HOME=""
        )
        for label, prepare in CASES.items():
            small, large = (min(seconds(prepare, home, scale) for _ in range(ROUNDS)) for scale in (1, 10))
            missed |= large / small > TARGET
            print(
                f"| {label} | {small * 1000:.0f} ms | {large * 1000:.0f} ms | {large / small:.1f} |",
                flush=True,
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
