"""Parallel calls, from processes and from threads."""

import fcntl
import multiprocessing
import os
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import pytest

import decided
from decided.core import limits
from helpers.repo import Repo, question

pytestmark = pytest.mark.slow

WORKERS = 8


@pytest.fixture(params=["processes", "threads"])
def pool(request):
    processes = partial(ProcessPoolExecutor, mp_context=multiprocessing.get_context("spawn"))
    with (processes if request.param == "processes" else ThreadPoolExecutor)(WORKERS) as executor:
        yield executor


def opening(pool, repo, key):
    asked = {"origin_flow": "plan", "slot_key": key, "input_key": key, "question": "Which?"}
    return pool.submit(decided.open_decision, repo.root, "checkout", **asked)


@pytest.mark.usefixtures("either_layout")
def test_two_hundred_parallel_questions_are_all_kept(repo, pool):
    replies = [future.result() for future in [opening(pool, repo, f"key{n}") for n in range(200)]]

    assert {reply.event_lamport for reply in replies} == set(map(repo.lamport, range(1, 201)))
    assert len(repo.entries()) == 200
    repo.assert_in_step()


@pytest.mark.usefixtures("either_layout")
def test_racing_opens_get_one_id_and_racing_closes_one_winner(repo, pool):
    for key in map(str, range(10)):
        replies = [future.result() for future in [opening(pool, repo, key) for _ in range(WORKERS)]]
        [decision_id] = {reply.decision_id for reply in replies}
        assert [reply.idempotent for reply in replies].count(False) == 1

        close = partial(pool.submit, decided.resolve_decision, repo.root, None, decision_id)
        errors = [future.exception() for future in [close(final_answer=str(n)) for n in range(WORKERS)]]
        assert [error.code for error in errors if error] == ["DECISION_TERMINAL_CONFLICT"] * (WORKERS - 1)
        assert repo.entries()[-1]["final_answer"] == str(errors.index(None))
    repo.assert_in_step()


@pytest.mark.usefixtures("either_layout")
def test_eight_commands_at_once_in_an_empty_repository_make_one_mission(empty):
    commands = [["decided", "record", f"Choice {n}", "--rationale", "Why"] for n in range(WORKERS)]
    children = [subprocess.Popen(command, cwd=empty.root, stdout=subprocess.DEVNULL) for command in commands]

    assert [child.wait() for child in children] == [0] * WORKERS
    general = Repo(empty.root, "general")
    assert len(general.entries()) == WORKERS
    general.assert_in_step()


@pytest.mark.parametrize("held", ["kitty-specs/checkout", ".git/spec-kitty-locks/checkout.status.lock"])
def test_a_lock_that_stays_taken_times_out_and_blocks_no_reader(repo, monkeypatch, held):
    monkeypatch.setattr(limits, "LOCK_WAIT_SECONDS", 0.1)
    descriptor = os.open(repo.root / held, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_EX)

    repo.fails("DECISION_LOCK_TIMEOUT", *question())
    assert repo.ok("list")["count"] == 0

    os.close(descriptor)
    assert repo.ok(*question())["event_lamport"] == 1


def test_a_log_that_spec_kitty_replaces_under_its_lock_loses_no_event(repo):
    repo.log.write_text("")
    with ThreadPoolExecutor() as threads:
        with open(repo.root / ".git/spec-kitty-locks/checkout.status.lock") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            waiting = opening(threads, repo, "key")
            time.sleep(0.2)
            repo.write("new.jsonl", '{"wp_id": "WP01"}\n').rename(repo.log)
        assert waiting.result().event_lamport == 2
    assert len(repo.rows()) == 2


def test_spec_kittys_lock_is_taken_where_only_a_writable_descriptor_can_lock(repo, monkeypatch):
    path, real_flock = repo.root / ".git/spec-kitty-locks/checkout.status.lock", fcntl.flock

    def as_on_nfs(descriptor, operation):
        read_only = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY
        if read_only and os.path.samestat(os.fstat(descriptor), path.stat()):
            raise OSError(9, "Bad file descriptor")
        real_flock(descriptor, operation)

    monkeypatch.setattr(limits, "LOCK_WAIT_SECONDS", 0.1)
    monkeypatch.setattr(fcntl, "flock", as_on_nfs)
    with path.open("w") as held:
        real_flock(held, fcntl.LOCK_EX)
        repo.fails("DECISION_LOCK_TIMEOUT", *question())


@pytest.mark.usefixtures("either_layout")
def test_locking_leaves_nothing_for_git_to_show(repo):
    decision_id = repo.ask()
    repo.commit()
    repo.ok(*question())
    repo.fails("DECISION_INVALID_INPUT", "resolve", decision_id, "--final-answer", "")
    assert repo.git("status", "--porcelain", "--ignored") == ""
