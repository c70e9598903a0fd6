"""Timing whole commands, ours and the peer's in turns.

This process stays small and never imports `decided`: a child's peak memory includes its parent's.
"""

import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
DECIDED = str(Path(sys.executable).with_name("decided"))


class Cost(NamedTuple):
    seconds: float
    mebibytes: float
    printed: int


def peer() -> str:
    script = HERE.parent / "scripts" / "install-peer"
    return os.environ.get("DECIDED_PEER") or subprocess.check_output([script], text=True).strip()


def build(folder: Path, *arguments: object) -> Path:
    folder.mkdir()
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    subprocess.run([sys.executable, HERE / "corpus.py", folder, *map(str, arguments)], check=True)
    os.sync()
    return folder


def environment(folder: Path) -> dict[str, str]:
    home = folder.parent / "home"
    home.mkdir(exist_ok=True)
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "DECIDED_HOME": str(home / "decided"),
        "SPEC_KITTY_NO_UPGRADE_CHECK": "1",
    }


def run(command: Sequence[str], folder: Path, exit_code: int = 0) -> Cost:
    settings = environment(folder)
    home = Path(settings["HOME"])
    started = time.perf_counter()
    with (home / "output").open("wb") as output:
        child = subprocess.Popen(command, cwd=folder, env=settings, stdout=output)
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - started
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != exit_code:
        sys.exit(f"{' '.join(command)} exited {child.returncode}")
    mebibytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(seconds, mebibytes, (home / "output").stat().st_size)


def in_turns(rounds: int, *calls: Callable[[int], Cost]) -> list[Cost]:
    """Each call's median time and highest memory, after one round to warm up."""
    results = [[call(number) for call in calls] for number in range(rounds + 1)][1:]
    return [
        Cost(
            statistics.median(cost.seconds for cost in costs),
            max(cost.mebibytes for cost in costs),
            costs[-1].printed,
        )
        for costs in zip(*results, strict=True)
    ]


def machine() -> str:
    system = f"{platform.system()} {platform.machine()}"
    return f"{system}, {os.cpu_count()} cores, Python {platform.python_version()}"
