"""The real agent programs, against a scripted model. Opt-in: see docs/development.md."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from decided.capture.overview import overview
from helpers.repo import PROJECT, Repo

PROGRAMS = os.environ.get("DECIDED_AGENT_PROGRAMS")


pytestmark = pytest.mark.skipif(not PROGRAMS, reason="set DECIDED_AGENT_PROGRAMS to run the real agents")
every_agent = pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "opencode", "copilot"])


def drive(repo, agent, script):
    # Copilot runs Claude Code's hooks as well as its own.
    repo.ok("init", "--agent", agent, "--agent", "claude" if agent == "copilot" else agent, "--capture")
    repo.commit()
    isolated_run(repo, agent, Path(PROGRAMS, agent), script, Repo.PROGRAMS)


def isolated_run(repo, agent, program, script, *on_path):
    tools = {str(Path(shutil.which(tool)).parent): None for tool in ("node", "ip", "git")}
    environment = [f"PATH={os.pathsep.join([*on_path, *tools, '/bin'])}", "SHELL=/bin/bash"]
    environment += [f"{name}={os.environ[name]}" for name in ("HOME", "DECIDED_HOME")]
    isolated = ["env", "-i", *environment, "unshare", "-n", *(["--map-root-user"] if os.geteuid() else [])]
    command = [
        sys.executable,
        PROJECT / "tests/helpers/agents/drive.py",
        agent,
        program,
        script,
    ]
    done = subprocess.run([*isolated, *command], cwd=repo.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr[-4000:]
    return done.stdout


@every_agent
def test_the_agent_is_briefed_is_told_before_an_edit_and_reaches_the_server(empty, agent):
    empty.ok("record", "Store amounts in cents", "--rationale", "Floats round", "--file", "money.py")
    drive(empty, agent, "recall")
    assert (empty.root / "money.py").exists()
    if agent == "opencode":  # It has no hook that starts a capture.
        empty.ok("capture", "--no-llm")
    deadline = time.monotonic() + 60
    while not overview(None).conversations:
        assert time.monotonic() < deadline
        time.sleep(0.1)


@every_agent
def test_the_agent_finds_the_skills_and_ends_with_documents_that_pass_the_gate(empty, agent):
    drive(empty, agent, "skills")
    report = empty.ok("verify", "--strict")
    assert (report["deferred_count"], report["marker_count"]) == (2, 2)
    assert [entry["status"] for entry in empty.entries()] == [
        "resolved",
        "deferred",
        "canceled",
        "canceled",
    ] * 2
    empty.assert_in_step()


# Gemini CLI and OpenCode have their question tools only in a terminal.
@pytest.mark.parametrize("agent", ["claude", "codex", "copilot"])
def test_a_question_that_has_an_answer_is_refused_once(empty, agent):
    empty.ok("record", "Euro", "--rationale", "Shops", "--question", "What currency do we charge in?")
    drive(empty, agent, "question")


@every_agent
def test_a_call_from_spec_kittys_prompts_reaches_the_ledger(repo, agent):
    repo.write(".kittify/config.yaml", "")
    drive(repo, agent, "kitty")
    assert len(repo.entries()) == 1


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_the_program_finds_the_decision_in_its_own_real_transcript(empty, agent):
    empty.ok("project", "add", "--llm")
    drive(empty, agent, "mining")
    [item] = empty.ok("inbox")["items"]
    [attempt] = empty.ok("costs")["attempts"]
    assert (item["citations"], attempt["backend"], attempt["state"]) == (
        [{"turn": 2, "quote": "amounts in cents", "speaker": "agent"}],
        agent,
        "succeeded",
    )
    assert (attempt["cost_usd"] is None, empty.ok("capture", "--no-llm")["conversations"]) == (
        agent == "codex",
        1,
    )


def test_our_call_of_codex_reaches_neither_the_users_notify_program_nor_their_servers(empty):
    drive(empty, "codex", "own_call")


@pytest.mark.parametrize("set_up", ["alone", "beside init", "without the program"])
def test_the_plugin_says_each_thing_once_and_blocks_nobody(empty, set_up):
    empty.ok("record", "Store amounts in cents", "--rationale", "Floats round", "--file", "money.py")
    if set_up == "beside init":
        empty.ok("init", "--agent", "claude")
    on_path = [] if set_up == "without the program" else [Repo.PROGRAMS]
    printed = isolated_run(empty, "plugin", Path(PROGRAMS, "claude"), "plugin", *on_path)
    assert (empty.root / "money.py").exists()
    replies = [line for line in printed.splitlines() if '"hook_response"' in line]
    assert sum("pipx install" in line for line in replies) == (not on_path)
