"""The program itself: its two spellings, its help, its output and its start-up."""

import json
import os
import pty
import re
import runpy
import shlex
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

import decided
from decided.cli import app, decision_app
from helpers.repo import PROJECT, question

GENERATE = runpy.run_path(str(PROJECT / "scripts" / "generate.py"))
COMMANDS = list(GENERATE["commands"](typer.Context(typer.main.get_command(app), info_name="decided")))


def at_a_terminal(repo, *args, **environment):
    leader, follower = pty.openpty()
    repo.spawn(*args, capture_output=False, stdout=follower, env=os.environ | {"TERM": "xterm"} | environment)
    output = os.read(leader, 65536).decode()
    os.close(leader)
    os.close(follower)
    return output


def test_agents_get_json_and_people_text_unless_they_ask(repo):
    decision_id = json.loads(repo.run("agent", "decision", *question()).stdout)["decision_id"]
    assert repo.run(*question()).stdout == f"Already opened {decision_id} in checkout\n"
    assert repo.run("agent", "decision", *question(), "--no-json").stdout == repo.run(*question()).stdout


def test_a_usage_error_exits_2(repo):
    assert repo.spawn("agent", "decision", "open", "--flow", "plan").returncode == 2
    assert b"Did you mean 'resolve'" in repo.spawn("reslove").stderr


def test_a_bug_exits_3_and_puts_its_traceback_in_a_file(repo, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("decided.recall.queries.list_decisions", lambda *args, **filters: 1 / 0)
    result = repo.run("list", "--json")
    error = json.loads(result.stderr)
    assert (result.exit_code, error["code"]) == (3, "INTERNAL_ERROR")
    assert "Traceback" in (tmp_path / error["details"]["log"]).read_text()


@pytest.mark.slow
def test_a_terminal_gets_colour_unless_no_color_and_a_pipe_gets_tabs(repo):
    decision_id = repo.ask(text="Which \x1b[2J[red]database?")
    assert "\x1b[33mopen" in at_a_terminal(repo, "list")
    assert "\x1b[2J" not in at_a_terminal(repo, "list")
    assert "\x1b[33m" not in at_a_terminal(repo, "list", NO_COLOR="1")
    cells = repo.spawn("list").stdout.decode().split("\t")
    assert (cells[0], cells[2], cells[4]) == (decision_id, "open", "Which \\x1b[2J[red]database?")


def test_a_narrow_encoding_or_a_closed_pipe_is_no_crash(repo):
    for number in range(3):
        repo.ask(key=f"k{number}", text="🎉" * 16_000)
    assert repo.spawn("list", env=os.environ | {"PYTHONIOENCODING": "ascii"}).returncode == 0
    assert repo.sh("decided list | head -c 1 >/dev/null").stderr == ""


def test_version_and_completion(repo):
    assert subprocess.check_output([sys.executable, "-m", "decided", "--version"], text=True) == (
        f"decided {decided.__version__}\n"
    )
    asking = {
        "_DECIDED_COMPLETE": "complete_bash",
        "COMP_WORDS": "decided agent decision su",
        "COMP_CWORD": "3",
    }
    assert repo.spawn(env=os.environ | asking).stdout.split() == [b"supersede"]


def test_another_program_can_mount_the_subgroup(repo, monkeypatch):
    host = typer.Typer()
    host.add_typer(decision_app, name="decision")
    monkeypatch.chdir(repo.root)

    opened = CliRunner().invoke(host, ["decision", *question()])
    refused = CliRunner().invoke(decision_app, question(flow="tasks"))

    assert json.loads(opened.stdout)["event_lamport"] == 1
    assert (refused.exit_code, json.loads(refused.stderr)["code"]) == (1, "DECISION_INVALID_INPUT")


def test_open_imports_only_what_it_needs(repo):
    listing = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); "
    bare, loaded = (
        set(
            subprocess.check_output(
                [sys.executable, "-c", listing + code, *question()], cwd=repo.root
            ).split()
        )
        for code in ("import typer", "from decided.__main__ import main; main()")
    )
    modules = {name.decode() for name in loaded - bare if re.fullmatch(rb"[a-z][\w.]+", name)} & {
        name for name in map(bytes.decode, loaded) if name.partition(".")[0] not in sys.stdlib_module_names
    }
    packages = {name.partition(".")[0] for name in modules} - {"in", "checkout"}
    assert packages <= {"decided", "msgspec", "typer", "typing_extensions", "ulid"}
    assert {name.split(".")[1] for name in modules if name.startswith("decided.")} == {
        "__main__",
        "api",
        "cli",
        "core",
        "ledger",
        "support",
    }
    assert loaded.isdisjoint({b"pydantic", b"rich", b"logging", b"sqlite3", b"tomllib", b"hashlib"})


@pytest.mark.parametrize("context", COMMANDS, ids=lambda context: context.command_path)
def test_every_command_has_help_and_examples_that_parse(context):
    examples = re.findall(r"(?m)^decided .*", context.command.help)
    assert examples
    for words in map(shlex.split, examples):
        path = context.command_path.split()
        assert words[: len(path)] == path
        context.command.make_context(path[-1], words[len(path) :])
    assert all(parameter.help for parameter in context.command.params)


def test_only_commands_that_have_no_one_repository_refuse_a_root(repo):
    without = [each.command_path for each in COMMANDS if "root" not in [p.name for p in each.command.params]]
    assert without == ["decided project list", "decided dismiss", "decided merge-driver"]
    refused = repo.run("--root", ".", "project", "list")
    assert (refused.exit_code, "takes no --root" in refused.stderr) == (2, True)


def test_generated_files_are_fresh():
    stale = [path.name for path, text in GENERATE["generated"]().items() if path.read_text() != text]
    assert not stale, "run scripts/generate.py"


def test_a_newcomers_guess_and_each_first_step_lead_on(empty):
    assert "decided mission new" in empty.run("new", "checkout").stderr
    assert "Next: write kitty-specs/checkout/spec.md" in empty.run("mission", "new", "checkout").stderr
    assert "Next: decided resolve 0" in empty.run(*question()).stderr
    assert "--slot-key" in empty.run("open", "--flow", "plan", "--input-key", "a", "--question", "A?").stderr


def test_a_question_that_is_deferred_as_it_is_opened_can_be_due(repo):
    assert repo.ok("show", repo.ask("--defer", "Later", "--due", "2020-01-31"))["due"] == "2020-01-31"
