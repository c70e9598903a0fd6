"""Call for call and file for file with `spec-kitty agent decision` 3.2.7."""

import fcntl
import json
import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

import decided
from decided.core import limits
from helpers import forking
from helpers.repo import (
    PEER,
    PEER_4,
    PROJECT,
    SAMPLES,
    Repo,
    needs_peer,
    needs_samples,
    peer_environment,
    question,
    shell_blocks,
)

pytestmark = pytest.mark.slow

ULID, TIME = r"\b01[0-9A-Z]{24}\b", r"\d{4}-\d\d-\d\dT[\d:.]{15}"


@pytest.fixture
def forked_peer(monkeypatch):
    """Nine tenths of a call of Spec Kitty are its imports, so a test does them once."""
    with ExitStack() as running:
        if PEER:
            imports, python = "from specify_cli import app", Path(PEER).with_name("python")
            program = running.enter_context(forking.program(PEER, imports, peer_environment(), python))
            monkeypatch.setattr("helpers.repo.PEER", program)
        yield


def assert_holds(ours, theirs):
    """Ours has all of theirs, and may have more keys."""
    if isinstance(theirs, dict):
        for key, value in theirs.items():
            assert_holds(ours[key], value)
    elif isinstance(theirs, list):
        for mine, item in zip(ours, theirs, strict=True):
            assert_holds(mine, item)
    else:
        assert ours == theirs


def texts(mission):
    files = (path for path in mission.rglob("*") if path.is_file())
    return sorted(re.sub(f"{ULID}|{TIME}", "", f"{path.name}\n{path.read_text()}") for path in files)


@needs_samples
def test_the_golden_calls_give_the_same_replies_and_files(empty):
    golden = Repo(SAMPLES / "golden", "checkout-01KZ4C7M")
    repo, ids = Repo(empty.root, golden.mission.name), {}
    repo.write(repo.mission / "meta.json", (golden.mission / "meta.json").read_bytes())

    def translated(text):
        return re.sub(ULID, lambda found: ids.get(found[0], found[0]), text).replace(
            "/home/dev/shop", str(repo.root)
        )

    for line in (SAMPLES / "golden/calls.jsonl").read_text().splitlines():
        call = json.loads(line)
        if "write" in call:
            repo.write(call["write"], translated((golden.root / call["write"]).read_text()))
            continue
        done = repo.spawn("agent", "decision", *map(translated, call["args"]))
        ours = {
            "exit": done.returncode,
            "stdout": json.loads(done.stdout or "null"),
            "stderr": json.loads(done.stderr or "null"),
        }
        if call["args"][0] == "open" and call["exit"] == 0:
            ids[call["stdout"]["decision_id"]] = ours["stdout"]["decision_id"]
        assert_holds(ours, {key: json.loads(translated(line))[key] for key in ours})

    assert texts(repo.mission) == texts(golden.mission)


@needs_peer
@pytest.mark.usefixtures("forked_peer")
def test_the_two_programs_take_turns_on_one_mission(repo):
    ours = repo.ask("--tag", "ops", text="Which [database] for café <orders>?\n| a | b |")
    assert repo.peer(*question())[1]["decision_id"] == ours
    theirs = repo.peer(*question("cache"))[1]["decision_id"]
    assert repo.ok(*question("cache"))["decision_id"] == theirs
    repo.ok("record", "Use UTC", "--rationale", "Zones", "--open", "--mission", "checkout")

    marker = repo.ok("defer", ours, "--rationale", "Later")["marker"]
    assert repo.peer("verify")[0] == 1
    repo.write(repo.mission / "plan.md", marker)
    assert repo.peer("verify")[0] == 0
    assert repo.peer("resolve", ours, "--final-answer", "PostgreSQL")[0] == 0
    assert repo.ok("resolve", ours, "--final-answer", "PostgreSQL")["idempotent"]

    repo.ok("resolve", theirs, "--final-answer", "No")
    repo.ok("supersede", theirs, "--final-answer", "Yes", "--rationale", "Slow")
    assert repo.peer("resolve", theirs, "--final-answer", "No")[1]["idempotent"]
    assert repo.peer(*question("last"))[1]["event_lamport"] == len(repo.rows())
    assert repo.ok("show", ours)["tags"] == ["ops"]
    repo.assert_in_step()


@needs_peer
@pytest.mark.usefixtures("forked_peer")
def test_spec_kitty_carries_on_with_a_real_mission(real):
    repo = Repo(real.root, "sync-strict-json-auth-01KWA6KN")
    for other in set(repo.mission.parent.iterdir()) - {repo.mission}:
        shutil.rmtree(other)
    decision_id, marker = repo.deferred()
    assert repo.kinds() == ["DEFERRED_WITHOUT_MARKER"]
    plan = (repo.mission / "plan.md").read_text()
    repo.write(repo.mission / "plan.md", f"{plan}\n{marker}\n")
    assert (repo.kinds(), repo.peer("verify")[0]) == ([], 0)
    repo.ok("resolve", decision_id, "--final-answer", "PostgreSQL")
    repo.write(repo.mission / "plan.md", plan)

    assert repo.peer(*question())[1]["code"] == "DECISION_ALREADY_CLOSED"
    assert repo.peer(*question("next"))[1]["decision_id"] == repo.listed()[0]
    assert repo.peer("verify")[0] == 0


@needs_peer
@pytest.mark.usefixtures("forked_peer")
def test_spec_kitty_reads_every_way_to_end_a_decision(repo):
    why = ("--rationale", "Plans changed")
    withdrawn, reopened, linked, kept = (repo.answered(key=key, text=f"Which {key}?") for key in "abcd")
    repo.ok("withdraw", withdrawn, repo.deferred()[0], *why)
    repo.ok("supersede", linked, "--with", kept, *why)
    repo.ok("amend", kept, "--owner", "Sam", *why)
    asked = repo.ok("reopen", reopened, *why)["decision_id"]

    assert repo.peer("resolve", asked, "--final-answer", "B")[0] == repo.peer("verify")[0] == 0
    assert repo.peer(*question())[1]["details"]["status"] == "canceled"
    assert (repo.listed("--current"), repo.kinds("--strict")) == ([asked, kept], [])


@pytest.mark.usefixtures("forked_peer")
def test_the_manuals_steps_bring_the_real_missions_to_a_clean_gate(real):
    steps = (PROJECT / "docs/moving.md").read_text().partition("### From drift to a clean gate")[2]
    assert real.report()["status"] == "drift"
    done = real.sh("set -e\n" + shell_blocks(steps)[0])
    assert (done.returncode, real.kinds("--strict")) == (0, []), done.stdout + done.stderr
    for meta in real.root.glob("kitty-specs/*/meta.json") if PEER else ():
        mission = Repo(real.root, meta.parent.name)
        if json.loads(meta.read_text()).get("mission_id"):
            assert mission.peer("verify")[0] == 0


def test_rows_that_spec_kittys_merge_discards_are_not_lost(repo):
    repo.edit_json(
        repo.mission / "meta.json", lambda meta: meta.update(topology="coord", mission_id="01AAAAAA")
    )
    log = repo.write(
        ".worktrees/checkout-01AAAAAA-coord/kitty-specs/checkout-01AAAAAA/status.events.jsonl", ""
    )
    decision_id, _ = repo.deferred()
    repo.ok("resolve", decision_id, "--final-answer", "SQLite")
    history = repo.ok("show", decision_id)["history"]
    assert (
        len(history),
        len(log.read_text().splitlines()),
        len(json.loads(repo.index.read_text())["entries"]),
    ) == (3, 3, 1)
    shutil.rmtree(repo.root / ".worktrees")
    assert (repo.ok("show", decision_id)["history"], repo.kinds()) == (history, [])
    repo.ok("repair", "--pack")
    assert len(repo.log.read_text().splitlines()) == 3


@pytest.mark.parametrize("sign", ["kitty-specs/checkout/decisions/index.json.lock", ".kittify/metadata.yaml"])
def test_a_write_waits_for_version_4s_lock_on_the_index(repo, monkeypatch, sign):
    repo.write(sign, "spec_kitty:\n  version: 4.0.0rc7\n")
    repo.ask()
    monkeypatch.setattr(limits, "LOCK_WAIT_SECONDS", 0.05)
    with (repo.decisions / "index.json.lock").open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        repo.fails("DECISION_LOCK_TIMEOUT", *question("next"))


@pytest.mark.skipif(not PEER_4, reason="set DECIDED_PEER_4 to the program of Spec Kitty 4")
def test_a_race_with_version_4_loses_nothing(repo):
    first = repo.peer(*question("first"), program=PEER_4)[1]["decision_id"]
    with ThreadPoolExecutor() as pool:
        theirs = [pool.submit(repo.peer, *question(f"t{n}"), program=PEER_4) for n in range(4)]
        ours = []
        while not all(each.done() for each in theirs):
            ours.append(
                decided.open_decision(repo.root, "checkout", key=f"o{len(ours)}", question="Q").decision_id
            )
            time.sleep(0.02)
    assert {e["decision_id"] for e in repo.entries()} == {
        first,
        *ours,
        *(t.result()[1]["decision_id"] for t in theirs),
    }
    assert repo.peer("resolve", ours[0], "--final-answer", "A", program=PEER_4)[0] == 0
