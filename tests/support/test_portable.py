"""What differs between systems: locks, renames, paths, the console, and starting programs."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import decided
from decided.core import limits
from decided.harnesses import own_calls
from helpers.repo import Repo, question
from helpers.serving import Server
from helpers.transcripts import Claude

COMMAND = [sys.executable, "-m", "decided"]
TEXT = "Café 日本 %PATH% *.py?"


@pytest.fixture
def repo(tmp_path):
    (tmp_path / "a shöp").mkdir()
    decided.new_mission(tmp_path / "a shöp", "checkout")
    return Repo(tmp_path / "a shöp")


def run(repo, *arguments, given=b""):
    done = subprocess.run([*COMMAND, *arguments], cwd=repo.root, input=given, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def test_text_and_paths_pass_through_the_console_whole(repo):
    run(repo, "record", TEXT, "--rationale", "-", "--file", "src\\db", given=f"\ufeff{TEXT}\r\n".encode())
    [decision] = json.loads(run(repo, "why", str(repo.root / "src/db/a.py"), "--json"))["decisions"]
    assert (decision["final_answer"], decision["rationale"], decision["files"]) == (TEXT, TEXT, ["src/db"])
    assert TEXT in run(repo, "search", "cafe")
    assert b"\r" not in (repo.root / decision["path"]).read_bytes()


def test_racing_processes_lose_nothing_and_share_one_id(repo):
    with ThreadPoolExecutor(6) as pool:
        replies = pool.map(lambda key: run(repo, *question(key), "--json"), "aaabcd")
    assert len({json.loads(reply)["decision_id"] for reply in replies}) == len(repo.entries()) == 4
    assert repo.kinds() == ["OPEN_DECISION"] * 4


def test_a_write_waits_for_a_reader_that_has_the_index_open(repo):
    decision_id = repo.ask()
    with repo.index.open("rb") as reader:
        threading.Timer(0.3, reader.close).start()
        repo.ok("resolve", decision_id, "--final-answer", "SQLite")
    assert repo.ok("search", "sqlite")["count"] == 1


def test_the_charter_init_and_repair_replace_files(repo):
    before = repo.snapshot()
    repo.ok("init", "--agent", "all")
    repo.ok("init", "--uninstall")
    assert repo.snapshot() == before
    run(repo, "charter", "interview", "--mission", "checkout", given=b"Sell things\r\n" * 7)
    repo.index.unlink()
    assert repo.ok("repair")["changed"]
    assert [entry["final_answer"] for entry in repo.entries()] == ["Sell things"] * 7


def test_hooks_tell_of_a_file_and_capture_in_the_background(repo):
    repo.recorded(TEXT, "--file", "src/db")
    event = {"cwd": str(repo.root), "session_id": "one", "tool_name": "Edit"}
    edit = event | {
        "hook_event_name": "PreToolUse",
        "tool_input": {"file_path": str(repo.root / "src/db/a.py")},
    }
    told = json.loads(run(repo, "hook", given=json.dumps(edit).encode()))
    assert TEXT in told["hookSpecificOutput"]["additionalContext"]
    decided.add_project(repo.root)
    Claude(repo.root).answered(TEXT)
    run(repo, "hook", given=json.dumps(event | {"hook_event_name": "Stop"}).encode())
    deadline = time.monotonic() + 60
    while not decided.inbox().count:
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert (
        repo.ok("promote", "--yes", decided.inbox().items[0].id, "--root", repo.root)["final_answer"] == TEXT
    )


@pytest.mark.slow
def test_a_timeout_ends_the_program_behind_an_agents_launcher(tmp_path, monkeypatch):
    """The program never reads its input, and holds a connection for as long as it lives."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        code = f"import socket; socket.create_connection({listener.getsockname()}).recv(1)"
        launcher = tmp_path / ("agent.cmd" if sys.platform == "win32" else "agent")
        start = "@" if sys.platform == "win32" else "#!/bin/sh\n"
        launcher.write_text(f'{start}"{sys.executable}" -S -c "{code}"\nexit\n')
        launcher.chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
        monkeypatch.setattr(limits, "MODEL_SECONDS", 2)
        assert own_calls.run("agent", [], "x" * 200_000, str(tmp_path)) == (b"", "it took over 2 s")
        listener.settimeout(30)
        with listener.accept()[0] as connection, suppress(ConnectionResetError):
            connection.settimeout(30)
            assert connection.recv(1) == b""


@pytest.mark.slow
def test_the_server_serves_and_knows_a_port_in_use(repo):
    repo.recorded(TEXT)
    command = [*COMMAND, "serve", "--port", "0", "--no-open", "--json"]
    with subprocess.Popen(
        command, cwd=repo.root, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    ) as process:
        try:
            server = Server(json.loads(process.stdout.readline())["url"])
            assert TEXT in server.get("/")
            assert (
                server.request("GET", "/static/live.js").headers["content-type"].startswith("text/javascript")
            )
            assert "in use" in repo.fails("DECISION_INVALID_INPUT", "serve", "--port", server.port)["error"]
        finally:
            process.terminate()


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
@pytest.mark.slow
def test_git_runs_the_merge_driver_and_gives_the_history(repo):
    repo.git("init")
    repo.git("config", "core.autocrlf", "true")
    assert repo.ok("show", repo.disputed())["disputed"]
    assert [feature["mission_slug"] for feature in repo.built()] == ["checkout"]
