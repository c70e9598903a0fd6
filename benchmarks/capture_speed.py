"""People's answers from 200 MB of transcripts, beside Tesserae. Exits 1 if a target is missed."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from harness import DECIDED, Cost, in_turns, machine, run

ROUNDS = 7
TOTAL, FILES, ANSWERS_EACH = 200_000_000, 100, 3
FASTER, MEBIBYTES = 4, 100
PEER = "tesserae==0.41.8"
ASK = ["--since", "2026-01-01", "--no-llm", "--json"]


def write_conversation(path: Path, project: Path, size: int) -> None:
    """Tool calls whose results average 4 KB, with answered questions spread among them."""
    chance, asked = random.Random(path.stem), 0
    at = datetime(2026, 3, 2, tzinfo=UTC)
    with path.open("w") as file:
        while (written := file.tell()) < size:
            call, at = f"toolu_{chance.getrandbits(96):024x}", at + timedelta(seconds=5)
            output = "    total = price * count\n" * int(chance.expovariate(1 / 150))
            name, given, result = "Read", {"file_path": f"{project}/src/order.py"}, {"stdout": output}
            if written > size * asked / ANSWERS_EACH:
                question, asked = f"Which store for {call}?", asked + 1
                options = [{"label": "SQLite"}, {"label": "Redis"}]
                name = "AskUserQuestion"
                given = {"questions": [{"question": question, "header": "Storage", "options": options}]}
                result = given | {"answers": {question: "SQLite"}}
                output = f'User has answered your questions: "{question}"="SQLite". You can now continue.'
            use = {"type": "tool_use", "id": call, "name": name, "input": given}
            back = {"type": "tool_result", "tool_use_id": call, "content": output}
            common = {
                "cwd": str(project),
                "sessionId": path.stem,
                "timestamp": f"{at:%Y-%m-%dT%H:%M:%S}.000Z",
            }
            for role, block, more in (("assistant", use, {}), ("user", back, {"toolUseResult": result})):
                row = {"type": role, "message": {"role": role, "content": [block]}}
                file.write(json.dumps(row | common | more, separators=(",", ":")) + "\n")


def project_with(scratch: Path, files: int) -> Path:
    project = scratch / "shop"
    subprocess.run(["git", "init", "--quiet", project], check=True)
    folder = scratch / "home/.claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project))
    folder.mkdir(parents=True)
    for number in range(files):
        write_conversation(folder / f"conversation-{number}.jsonl", project, TOTAL // files)
    os.sync()
    return project


def printed(project: Path):
    return json.loads((project.parent / "home/output").read_text())


def all_found(command: list[str], project: Path, files: int = FILES) -> Cost:
    cost = run([*command, *ASK], project)
    if len(printed(project)) != files * ANSWERS_EACH:
        sys.exit(f"{command[0]} found {len(printed(project))} answers of {files * ANSWERS_EACH}")
    return cost


def from_nothing(project: Path, files: int = FILES) -> Cost:
    shutil.rmtree(project.parent / "home/decided", ignore_errors=True)
    run([DECIDED, "project", "add"], project)
    return all_found([DECIDED, "journal"], project, files)


def tesserae(scratch: Path) -> str:
    if given := os.environ.get("DECIDED_TESSERAE"):
        return given
    subprocess.run([sys.executable, "-m", "venv", scratch / "peer"], check=True)
    subprocess.run([scratch / "peer/bin/pip", "install", "--quiet", PEER], check=True)
    return str(scratch / "peer/bin/tesserae")


def main() -> int:
    # A random name may hold an underscore, and then Tesserae finds none of the project's transcripts.
    scratch = Path(tempfile.gettempdir(), f"capture-speed-{os.getpid()}").resolve()
    scratch.mkdir(mode=0o700)
    try:
        peer, project = tesserae(scratch), project_with(scratch / "many", FILES)
        run([peer, "projects", "register", str(project)], project)
        theirs, first, second = in_turns(
            ROUNDS,
            lambda _: all_found([peer, "decisions"], project),
            lambda _: from_nothing(project),
            lambda _: all_found([DECIDED, "journal"], project),
        )
        with next(scratch.glob("many/home/.claude/projects/*/*.jsonl")).open("a") as file:
            appended = file.write('{"type":"mode"}\n')
        run([DECIDED, "capture", "--json"], project)
        read = printed(project)["bytes_read"]
        project = project_with(scratch / "one", 1)
        [whole] = in_turns(ROUNDS, lambda _: from_nothing(project, 1))
    finally:
        shutil.rmtree(scratch)
    print(f"{machine()}; medians of {ROUNDS} calls\n")
    print("| Run | Time | Times faster | Peak memory |\n|---|--:|--:|--:|")
    runs = {"Tesserae": theirs, "first run": first, "second run": second, "first run, all in one file": whole}
    for label, cost in runs.items():
        faster = f"{theirs.seconds / cost.seconds:.1f}" if cost in (first, second) else ""
        print(f"| {label} | {cost.seconds:.2f} s | {faster} | {cost.mebibytes:.0f} MiB |")
    print(f"\nAfter {appended} bytes were appended, it read {read}.")
    slow, large = theirs.seconds / first.seconds < FASTER, max(first.mebibytes, whole.mebibytes) >= MEBIBYTES
    return int(slow or large or read != appended)


if __name__ == "__main__":
    sys.exit(main())
