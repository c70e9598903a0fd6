"""Call for call and file for file with `spec-kitty agent decision` 3.2.7."""

import json
import re
import shutil

import pytest

from support.repo import PROJECT, SAMPLES, Repo, needs_peer, needs_samples, question, shell_blocks

pytestmark = pytest.mark.slow

ULID, TIME = r"\b01[0-9A-Z]{24}\b", r"\d{4}-\d\d-\d\dT[\d:.]{15}"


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
def test_spec_kitty_reads_every_way_to_end_a_decision(repo):
    why = ("--rationale", "Plans changed")
    withdrawn, reopened, linked, kept = (repo.answered(key=key) for key in "abcd")
    repo.ok("withdraw", withdrawn, repo.deferred()[0], *why)
    repo.ok("supersede", linked, "--with", kept, *why)
    repo.ok("amend", kept, "--owner", "Sam", *why)
    asked = repo.ok("reopen", reopened, *why)["decision_id"]

    assert repo.peer("resolve", asked, "--final-answer", "B")[0] == repo.peer("verify")[0] == 0
    assert repo.peer(*question())[1]["details"]["status"] == "canceled"
    assert (repo.listed("--current"), repo.kinds("--strict")) == ([asked, kept], [])


def test_the_manuals_steps_bring_the_real_missions_to_a_clean_gate(real):
    steps = (PROJECT / "docs/moving.md").read_text().partition("### From drift to a clean gate")[2]
    assert real.report()["status"] == "drift"
    done = real.sh("set -e\n" + shell_blocks(steps)[0])
    assert (done.returncode, real.kinds("--strict")) == (0, []), done.stdout + done.stderr
