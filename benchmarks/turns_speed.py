"""A batch beside one `open`, an interview beside Spec Kitty's, and the hook. Exits 1 on a missed target."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import DECIDED, Cost, build, environment, in_turns, machine, peer, run

MISSION, ROUNDS = "mission-0", 15


def timed(command: list[str], folder: Path, given: object = None) -> tuple[Cost, dict]:
    started = time.perf_counter()
    settings = {"cwd": folder, "env": environment(folder), "capture_output": True, "check": True}
    printed = subprocess.run(command, input=json.dumps(given).encode(), **settings).stdout
    return Cost(time.perf_counter() - started, 0, len(printed)), json.loads(printed or "{}")


def batch(folder: Path, calls: list[dict]) -> tuple[Cost, dict]:
    return timed([DECIDED, "batch", "--mission", MISSION], folder, calls)


def opening(key: str) -> dict:
    return {"verb": "open", "key": key, "question": f"Which {key}?"}


def open_arguments(key: str) -> list[str]:
    keys = ["--flow", "plan", "--slot-key", key, "--input-key", key]
    return ["agent", "decision", "open", "--mission", MISSION, *keys, "--question", f"Which {key}?"]


def our_interview(folder: Path, number: int) -> Cost:
    seconds, waiting = 0.0, []
    for turn in range(4):
        answers = [{"verb": "resolve", "decision_id": each, "final_answer": "Yes"} for each in waiting]
        questions = [opening(f"k{number}-{turn}-{n}") for n in range(4 if turn < 3 else 0)]
        cost, reply = batch(folder, answers + questions)
        seconds, waiting = (
            seconds + cost.seconds,
            [each["decision_id"] for each in reply["results"][len(answers) :]],
        )
    return Cost(seconds, 0, 0)


def their_interview(program: str, folder: Path, number: int) -> Cost:
    seconds = 0.0
    for n in range(12):
        cost, reply = timed([program, *open_arguments(f"k{number}-{n}")], folder)
        answer = ["resolve", reply["decision_id"], "--mission", MISSION, "--final-answer", "Yes"]
        seconds += cost.seconds + run([program, "agent", "decision", *answer], folder).seconds
    return Cost(seconds, 0, 0)


def main(scratch: Path) -> int:
    print(machine())
    folders = [build(scratch / str(number), 1, 10) for number in range(ROUNDS + 1)]
    event = {"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": {"file_path": "a.py"}}
    quiet, ours, theirs = (build(scratch / name, 1, 10) for name in ("quiet", "ours", "theirs"))
    one, twenty, hook = in_turns(
        ROUNDS,
        lambda n: timed([DECIDED, *open_arguments("single")], folders[n])[0],
        lambda n: batch(folders[n], [opening(f"k{each}") for each in range(20)])[0],
        lambda n: timed([DECIDED, "hook"], quiet, event | {"session_id": str(n)})[0],
    )
    program = peer()
    mine, peers = in_turns(1, lambda n: our_interview(ours, n), lambda n: their_interview(program, theirs, n))
    print(f"open: {one.seconds * 1000:.0f} ms")
    print(f"a batch of 20: {twenty.seconds / one.seconds:.2f} times that, target 2")
    print(f"the hook with nothing to say: {hook.seconds * 1000:.0f} ms")
    print(f"12 questions: {mine.seconds:.2f} s")
    print(f"Spec Kitty: {peers.seconds / mine.seconds:.0f} times that, target 60")
    return int(twenty.seconds > 2 * one.seconds or peers.seconds < 60 * mine.seconds)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder)))
