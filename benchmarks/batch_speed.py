"""Time and memory as a batch gets longer, and as the servers go on. Exits 1 on a missed target.

The servers' memory is read from `/proc`, so this needs Linux.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

from harness import DECIDED, build, environment, machine

SIZES, MOST_IN_A_BATCH, SOURCE_FILES = (250, 1000, 4000), 1000, 200
TIME_TARGET, MEMORY_TARGET, SERVER_TARGET = 1.5, 2, 1.2
"""The most growth: in a call's time and in a batch's memory, and in a server's after its first calls."""
FIRST_CALLS, ALL_CALLS, SERVED_DECISIONS = 40, 200, 1000
Call = dict[str, Any]


def opening(n: int) -> Call:
    return {"verb": "open", "key": f"k{n}", "question": f"Which library for part {n}?"}


def recording(n: int) -> Call:
    return {"verb": "record", "statement": f"Use library {n} for part {n}", "rationale": "It fits"}


def resolving(n: int) -> Call:
    return {"verb": "resolve", "final_answer": f"Library {n}"}


def forbidding(call: Callable[[int], Call]) -> Callable[[int], Call]:
    return lambda n: call(n) | {"forbid": [f"import old{n}$"], "files": ["src/*.py"]}


KINDS: dict[str, Callable[[int], Call]] = {
    "record": recording,
    "record, with forbid and files": forbidding(recording),
    "open": opening,
    "resolve": resolving,
    "resolve, with forbid and files": forbidding(resolving),
}


@contextmanager
def repository() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name, "repository") / "src").mkdir(parents=True)
        for n in range(SOURCE_FILES):
            (folder / f"part{n}.py").write_text(f"import old{n}\n" + "value = 1\n" * 100)
        for command in (["init", "--quiet"], ["add", "."]):
            subprocess.run(["git", *command], cwd=folder.parent, check=True)
        yield folder.parent


def batches(folder: Path, calls: list[Call]) -> tuple[float, float, list[str]]:
    """The processor time of these calls in one mission, their peak memory, and their decisions' ids."""
    seconds, mebibytes, ids = 0.0, 0.0, []
    command, pipe = [DECIDED, "batch", "--mission", "general"], subprocess.PIPE
    for start in range(0, len(calls), MOST_IN_A_BATCH):
        with subprocess.Popen(command, cwd=folder, env=environment(folder), stdin=pipe, stdout=pipe) as child:
            child.stdin.write(json.dumps(calls[start : start + MOST_IN_A_BATCH]).encode())
            child.stdin.close()
            ids += [result["decision_id"] for result in json.load(child.stdout)["results"]]
            _, _, usage = os.wait4(child.pid, 0)
        seconds += usage.ru_utime + usage.ru_stime
        mebibytes = max(mebibytes, usage.ru_maxrss / 2**10)
    return seconds, mebibytes, ids


def cost(kind: Callable[[int], Call], size: int) -> tuple[float, float]:
    calls = list(map(kind, range(size)))
    with repository() as folder:
        if calls[0]["verb"] == "resolve":
            _, _, ids = batches(folder, list(map(opening, range(size))))
            calls = [call | {"decision_id": each} for call, each in zip(calls, ids, strict=True)]
        return batches(folder, calls)[:2]


def mcp_calls(child: subprocess.Popen[bytes]) -> Callable[[int], object]:
    def send(**message: object) -> None:
        child.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        child.stdin.flush()

    def call(n: int) -> object:
        send(
            id=n,
            method="tools/call",
            params={"name": "open", "arguments": {"key": f"k{n}", "question": "Q?"}},
        )
        return json.loads(child.stdout.readline())["result"]["structuredContent"]

    client = {"capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}
    send(id="first", method="initialize", params={"protocolVersion": "2025-06-18", **client})
    child.stdout.readline()
    send(method="notifications/initialized")
    return call


def http_calls(child: subprocess.Popen[bytes]) -> Callable[[int], object]:
    base = f"http://{urlsplit(json.loads(child.stdout.readline())['url']).netloc}"

    def fetch(path: str, body: bytes | None = None) -> bytes:
        request = Request(base + path, body, {"Authorization": "Bearer bench"})
        with build_opener(ProxyHandler({})).open(request) as response:
            return response.read()

    [decision] = json.loads(fetch("/api/decisions?limit=1"))["decisions"]
    path = f"/decisions/{decision['decision_id']}"
    return lambda n: fetch(path) if n % 10 else fetch(f"/api{path}/amend", b'{"owner": "o%d"}' % n)


SERVERS = {"mcp": mcp_calls, "serve --port 0 --no-open --json": http_calls}


def server_peaks(command: str) -> tuple[float, float]:
    """Its peak memory after the first calls, and after all."""
    with tempfile.TemporaryDirectory() as name:
        folder, pipe, peaks = build(Path(name, "repository"), 1, SERVED_DECISIONS), subprocess.PIPE, []
        settings = environment(folder) | {"DECIDED_TOKEN": "bench"}
        with subprocess.Popen(
            [DECIDED, *command.split()], cwd=folder, env=settings, stdin=pipe, stdout=pipe
        ) as child:
            try:
                call = SERVERS[command](child)
                for n in range(ALL_CALLS):
                    call(n)
                    status = Path(f"/proc/{child.pid}/status").read_text()
                    peaks.append(int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 2**10)
            finally:
                child.terminate()
    return peaks[FIRST_CALLS - 1], peaks[-1]


def main() -> int:
    missed = False
    print(f"{machine()}; processor time and peak memory of one run\n")
    print(f"| Calls | {' | '.join(f'{size:,}' for size in SIZES)} | Time of a call, last over first |")
    print("|---|--:|--:|--:|--:|")
    for label, kind in KINDS.items():
        times, peaks = zip(*(cost(kind, size) for size in SIZES), strict=True)
        growth = (times[-1] / SIZES[-1]) / (times[0] / SIZES[0])
        missed |= growth > TIME_TARGET or peaks[-1] / peaks[0] > MEMORY_TARGET
        cells = " | ".join(f"{time:.1f} s, {peak:.0f} MiB" for time, peak in zip(times, peaks, strict=True))
        print(f"| {label} | {cells} | {growth:.2f} |", flush=True)
    print(f"\n| Server | After {FIRST_CALLS} calls | After {ALL_CALLS} |\n|---|--:|--:|")
    for command in SERVERS:
        early, late = server_peaks(command)
        missed |= late / early > SERVER_TARGET
        print(f"| `{command.split()[0]}` | {early:.0f} MiB | {late:.0f} MiB |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
