"""`decided` with no command, and its help."""

import os
import shlex
from pathlib import Path

from decided.cli.program import _LEDGER_COMMANDS, _OTHER_COMMANDS
from helpers.documents import adr, log
from helpers.repo import Repo


def test_it_says_where_decisions_are_and_what_waits_for_whom_and_writes_nothing(repo):
    for number in (1, 2):
        adr(repo, number, f"Queue {number}", f"Broker {number}")
    log(repo, {"Mail": "A relay"})
    for number in range(30):
        waiting = repo.ask(key=f"k{number}", text=f"Question {number}?")
    repo.ok("defer", waiting, "--rationale", "Later", "--owner", "Finance", "--due", "2999-01-31")
    before = repo.snapshot(), list(Path(os.environ["DECIDED_HOME"]).rglob("*"))

    lines = repo.run().stdout.splitlines()

    assert [" ".join(line.split()) for line in lines[:4]] == [
        "33 decisions, 3 in force:",
        "30 kitty-specs/ (the ledger)",
        "2 docs/adr/",
        "1 DECISIONS.md",
    ]
    assert lines[6] == f"  {waiting[-8:]}  Question 29?  (deferred, for Finance, due 2999-01-31)"
    assert len(lines) <= 24
    assert (repo.snapshot(), list(Path(os.environ["DECIDED_HOME"]).rglob("*"))) == before


def test_the_commands_that_it_offers_run(empty):
    empty.write("src/a.py", "")
    empty.commit()
    offered = [
        line.split("  ")[1] for line in empty.run().stdout.splitlines() if line.startswith("  decided")
    ]
    assert offered[0] == "decided why src/"
    assert [empty.run(*shlex.split(each)[1:]).exit_code for each in offered] == [0, 0]


def test_it_works_in_an_empty_folder_and_beside_a_damaged_mission(repo, tmp_path):
    (tmp_path / "nothing").mkdir()
    done = Repo(tmp_path / "nothing").run()
    assert (done.exit_code, "No decisions" in done.stdout, os.listdir(tmp_path / "nothing")) == (0, True, [])
    repo.ask()
    repo.index.write_text("{")
    done = repo.run()
    assert (done.exit_code, "Left out: kitty-specs/checkout" in done.stdout) == (0, True)


def test_the_help_names_every_command_within_45_lines(empty):
    text = empty.run("--help").stdout
    assert len(text.splitlines()) <= 45
    assert {each.name for each in _LEDGER_COMMANDS + _OTHER_COMMANDS} <= set(text.replace(",", " ").split())


def test_a_withdrawal_is_not_counted_as_a_decision(repo):
    repo.ok("withdraw", repo.recorded("Use UTC"), "--rationale", "Gone")
    assert repo.run().stdout.startswith("1 decision, 0 in force")
