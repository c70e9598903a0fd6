"""The timeline's first page at 100,000 decisions beside that at 1,000. Exits 1 on a missed target."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

from harness import DECIDED, build, environment, machine

ROUNDS, DECISIONS_EACH, TARGET = 25, 20, 20
SIZES = (1_000, 100_000)
PATHS = {"/api/decisions": TARGET, "/": TARGET, "/?q=webhook+audit": None, "/parts/chart": None}
PAUSE = 0.1
"""Between requests, so that they meet the server's checks of the files as a person's would."""


@contextmanager
def server(folder: Path) -> Iterator[str]:
    command = [DECIDED, "serve", "--port", "0", "--no-open", "--json"]
    settings = environment(folder) | {"DECIDED_TOKEN": "bench"}
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, cwd=folder, env=settings, stdout=subprocess.PIPE, stderr=quiet) as child:
        try:
            yield f"http://{urlsplit(json.loads(child.stdout.readline())['url']).netloc}"
        finally:
            child.terminate()


def timed(url: str) -> tuple[float, bytes]:
    opener, request = build_opener(ProxyHandler({})), Request(url, headers={"Authorization": "Bearer bench"})
    time.sleep(PAUSE)
    started = time.perf_counter()
    with opener.open(request) as response:
        body = response.read()
    return time.perf_counter() - started, body


def main() -> int:
    missed = False
    print(f"{machine()}; medians of {ROUNDS} requests\n")
    print("| Request | 1,000 decisions | 100,000 decisions | Ratio | Target |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name, ExitStack() as running:
        folders = [build(Path(name, str(size)), size // DECISIONS_EACH, DECISIONS_EACH) for size in SIZES]
        bases = [running.enter_context(server(folder)) for folder in folders]
        if tuple(json.loads(timed(f"{base}/api/decisions")[1])["total"] for base in bases) != SIZES:
            sys.exit("A server does not have all of its decisions.")
        for path, target in PATHS.items():
            rounds = [[timed(base + path)[0] for base in bases] for _ in range(ROUNDS + 1)][1:]
            small, large = map(statistics.median, zip(*rounds, strict=True))
            missed |= target is not None and large / small > target
            times = f"{small * 1000:.0f} ms | {large * 1000:.0f} ms"
            print(f"| `{path}` | {times} | {large / small:.2f} | {target or ''} |")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
