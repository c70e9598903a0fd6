"""Kills, failed writes, full disks and read-only folders."""

import itertools
import json
import os
import random
import re
import resource
import shutil
import signal
import subprocess
import time
from functools import partial

import pytest

from helpers import forking
from helpers.repo import PROJECT, Repo, question

pytestmark = pytest.mark.slow

DETAILS = ("--tag", "ops", "--file", "src/db.py", "--by", "human", "--actor", "dana")


def first_open(repo):
    return *question(), "--step-id", "step", "--option", "A", *DETAILS


def defer(repo):
    return "defer", repo.ask(), "--rationale", "Later", "--due", "2099-01-01", *DETAILS


def resolve(repo):
    return (
        "resolve",
        repo.deferred()[0],
        "--final-answer",
        "B",
        "--other-answer",
        "--resolved-by",
        "sam",
        *DETAILS,
    )


def record(repo):
    repo.answered()
    return "record", "Use UTC", "--rationale", "Zones", "--mission", "checkout", *DETAILS


def supersede(repo):
    return (
        "supersede",
        repo.answered("A", "--tag", "old"),
        "--final-answer",
        "B",
        "--rationale",
        "Why",
        *DETAILS,
    )


def reopen(repo):
    return "reopen", repo.answered("A", "--tag", "old"), "--rationale", "Why", "--owner", "sam", *DETAILS


def withdraw(repo):
    return "withdraw", repo.answered(), repo.deferred(key="cache")[0], "--rationale", "Why"


def withdraw_waiting(repo):
    repo.deferred()
    repo.ask(key="cache")
    return "withdraw", "--mission", "checkout", "--waiting", "--rationale", "Why"


def link(repo):
    return "supersede", repo.answered(), "--with", repo.recorded("Use SQLite"), "--rationale", "Why"


def amend(repo):
    return "amend", repo.answered("A", "--tag", "old"), "--drop-tag", "old", "--rationale", "Why"


def pack(repo):
    repo.write("decided.toml", 'loose_missions = ["checkout"]')
    repo.answered()
    repo.ok(*question("other"), "--tag", "t")
    return "repair", "--pack"


def story(repo):
    """Every file's text, without the ids and times that differ between runs."""
    texts = (data.decode() for data in repo.snapshot().values() if data)
    return sorted(re.sub(r"\b[0-9A-Z]{26}\b|\d{4}-\d\d-\d\dT[\d:.]+", "", text) for text in texts)


def copy(repo, name):
    return Repo(shutil.copytree(repo.root, repo.root.with_name(name)))


@pytest.fixture(scope="module")
def faults():
    with forking.program(PROJECT / "tests/helpers/faulty.py", forking.DECIDED_IMPORTS, {}) as program:
        yield partial(each_fault, program)


def each_fault(program, repo, args, fault):
    """For each write, flush and rename in turn: a copy of the repository where it went wrong."""
    for nth in itertools.count(1):
        trial, note = copy(repo, f"trial{nth}"), repo.root.with_name(f"fault{nth}")
        command = [program, str(nth), fault, *args, "--json"]
        done = subprocess.run(
            command, cwd=trial.root, capture_output=True, env=os.environ | {"FAULT_FILE": str(note)}
        )
        if not note.exists():
            assert done.returncode == 0
            assert nth > 12
            return
        yield trial, done, note.read_text()


@pytest.mark.parametrize(
    "prepare",
    [first_open, defer, resolve, record, supersede, reopen, withdraw, withdraw_waiting, link, amend],
)
@pytest.mark.usefixtures("either_layout")
def test_after_a_kill_at_any_step_a_repeat_gives_the_files_of_an_unbroken_call(repo, faults, prepare):
    args, unbroken = prepare(repo), copy(repo, "unbroken")
    unbroken.ok(*args)
    for trial, done, _ in faults(repo, args, "kill"):
        assert done.returncode == -signal.SIGKILL
        assert ".decided" not in trial.git("status", "--porcelain", "--untracked-files=all")
        trial.ok("list")
        trial.ok(*args)
        assert story(trial) == story(unbroken)
        trial.assert_in_step()


@pytest.mark.parametrize("prepare", [first_open, resolve, supersede])
@pytest.mark.usefixtures("either_layout")
def test_a_write_that_fails_at_any_step_changes_no_file(repo, faults, prepare):
    args, before = prepare(repo), repo.snapshot()
    for trial, done, call in faults(repo, args, "fail"):
        if done.returncode == 0:
            assert call in ("link", "unlink", "rmdir", "mkdir")  # Each has a fallback, or only tidies up.
        else:
            assert json.loads(done.stderr)["code"] == "LEDGER_WRITE_FAILED"
            assert trial.snapshot() == before
        trial.ok(*args)
        trial.assert_in_step()


@pytest.mark.parametrize("fault", ["kill", "fail"])
def test_packing_that_stops_at_any_step_loses_nothing_and_is_finished_by_a_repeat(repo, faults, fault):
    args, before, listed = pack(repo), repo.snapshot(), repo.ok("list")
    for trial, done, _ in faults(repo, args, fault):
        assert trial.ok("list") == listed
        assert done.returncode != 1 or trial.snapshot() == before
        trial.ok(*args)
        assert (trial.ok("list"), trial.loose(), len(trial.rows())) == (listed, [], 3)


def test_a_killed_write_leaves_no_mission_on_a_branch_that_lacks_it(repo):
    repo.write("kitty-specs/ghost/decisions/.decided-staging/.gitignore", "*")
    assert [mission["mission_slug"] for mission in repo.ok("mission", "list")["missions"]] == ["checkout"]


@pytest.mark.usefixtures("either_layout")
def test_a_charter_interview_killed_at_any_step_is_finished_by_the_next_run(repo, faults):
    repo.ok("charter", "interview", "--mission", "checkout", "--defaults")
    given = repo.write("given.yaml", "risk_boundaries: Ask first")
    args = "charter", "interview", "--answers", str(given)
    for trial, _, _ in faults(repo, args, "kill"):
        assert trial.run(*args).exit_code == 0
        assert [entry["final_answer"] for entry in trial.entries()[7:]] == ["Ask first"]
        assert [path.name for path in (trial.root / ".kittify/charter/interview").iterdir()] == [
            "answers.yaml"
        ]
        trial.assert_in_step()


@pytest.mark.usefixtures("either_layout")
def test_random_kills_lose_nothing(repo):
    rng, started = random.Random(1), time.monotonic()
    repo.spawn(*question("warm"))
    usual = time.monotonic() - started
    for number in range(25):
        args = (*question(f"key{number}"), *DETAILS)
        with subprocess.Popen(["decided", *args], cwd=repo.root, stdout=subprocess.DEVNULL) as child:
            time.sleep(usual * rng.uniform(0.7, 1.1))
            child.kill()
        assert repo.ok("show", repo.ok(*args)["decision_id"])["tags"] == ["ops"]
    assert len(repo.entries()) == 26
    repo.assert_in_step()


def test_nothing_is_published_before_it_is_flushed_and_all_is_flushed_before_the_reply(repo, monkeypatch):
    decision_id, flushed, dirty = repo.ask(), set(), set()
    real_sync, real_replace = os.fsync, os.replace

    def sync(descriptor):
        flushed.add(os.fstat(descriptor).st_ino)
        dirty.discard(os.fstat(descriptor).st_ino)
        real_sync(descriptor)

    def replace(source, target):
        assert os.stat(source).st_ino in flushed
        assert not dirty
        dirty.add(os.stat(target.parent).st_ino)
        real_replace(source, target)

    monkeypatch.setattr(os, "fsync", sync)
    monkeypatch.setattr(os, "replace", replace)
    for _ in ("call", "repeat"):
        flushed.clear()
        repo.ok("resolve", decision_id, "--final-answer", "Yes", "--tag", "t")
        assert {repo.log.stat().st_ino, repo.decisions.stat().st_ino} <= flushed
        assert not dirty


@pytest.mark.parametrize("held", ["index.json", ".md"])
def test_a_file_that_cannot_be_replaced_takes_the_whole_call_back(repo, monkeypatch, held):
    """Windows refuses every rename onto a file that another program has open, that of the undo too."""
    decision_id, real_replace = repo.ask(), os.replace

    def replace(source, target):
        if str(target).endswith(held):
            raise PermissionError(13, "Access is denied")
        real_replace(source, target)

    monkeypatch.setattr(os, "replace", replace)
    repo.fails("LEDGER_WRITE_FAILED", "resolve", decision_id, "--final-answer", "Yes", "--tag", "t")


def test_a_log_that_cannot_grow_takes_the_whole_call_back(repo):
    repo.ask()
    with repo.log.open("a") as log:
        log.write(json.dumps({"blob": "x" * 20_000}) + "\n")
    before, size = repo.snapshot(), repo.log.stat().st_size + 100

    done = repo.spawn(
        *question("new"), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    )

    assert b"LEDGER_WRITE_FAILED" in done.stderr
    assert repo.snapshot() == before


def in_own_mounts(repo, script):
    """Run a shell script where it may mount, unseen by any other process."""
    unshare = ["unshare", "--map-root-user", "--mount", "bash", "-ec"]
    probe = "mount -t tmpfs none . && mount --bind . ."
    if not shutil.which("unshare") or subprocess.run([*unshare, probe], capture_output=True).returncode:
        pytest.skip("mount namespaces are not available")
    return subprocess.run([*unshare, script], cwd=repo.root, capture_output=True, text=True)


@pytest.mark.usefixtures("either_layout")
def test_a_really_full_disk_harms_nothing(repo):
    done = in_own_mounts(
        repo,
        """mount -t tmpfs -o size=256k none kitty-specs
        decided record One --rationale Why
        cp -r kitty-specs before
        cat /dev/zero >kitty-specs/filler || true
        decided record Two --rationale Why --json && exit 9
        rm kitty-specs/filler
        diff -r before kitty-specs
        decided record Two --rationale Why""",
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "LEDGER_WRITE_FAILED" in done.stderr


@pytest.mark.usefixtures("either_layout")
def test_writes_work_with_a_read_only_git_and_home_and_reads_in_a_read_only_checkout(repo):
    shutil.rmtree(repo.root / ".git/spec-kitty-locks")
    done = in_own_mounts(
        repo,
        """freeze() { mount --bind "$1" "$1" && mount -o remount,bind,ro "$1"; }
        freeze .git; freeze "$HOME"
        decided record One --rationale Why --mission checkout
        freeze kitty-specs
        decided list && decided verify
        decided record Two --rationale Why --mission checkout --dry-run && exit 9
        decided record Two --rationale Why --mission checkout && exit 9
        true""",
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stderr.count("LEDGER_WRITE_FAILED") == 2
    repo.assert_in_step()
