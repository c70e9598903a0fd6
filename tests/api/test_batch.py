"""`batch` and `--brief`."""

import json

import pytest

import decided
from decided.core import limits
from helpers.repo import UNKNOWN_ID


def opening(key, **more):
    return {"verb": "open", "key": key, "question": f"Which {key}?", **more}


def recording(statement, **more):
    return {"verb": "record", "statement": statement, "rationale": "It fits", "mission": "checkout", **more}


def batch(repo, *calls, exit_code=0):
    return repo.ok("batch", input=json.dumps(calls), exit_code=exit_code)["results"]


@pytest.mark.usefixtures("either_layout")
def test_a_round_is_closed_and_the_next_opened_and_a_repeat_changes_nothing(repo):
    first = batch(repo, *map(opening, "abc"))
    a, b, c = (each["decision_id"] for each in first)
    assert [each["event_lamport"] for each in first] == [repo.lamport(n) for n in (1, 2, 3)]
    calls = [
        {"verb": "resolve", "decision_id": a, "final_answer": "A"},
        {"verb": "defer", "decision_id": b, "rationale": "Later", "owner": "Sam", "due": "2031-01-31"},
        {"verb": "cancel", "decision_id": c, "rationale": "No"},
        opening("d"),
        opening("a"),
    ]
    results = batch(repo, *calls)
    assert [each.get("status") for each in results[:3]] == ["resolved", "deferred", "canceled"]
    assert results[4]["details"]["final_answer"] == "A"
    assert repo.listed() == [results[3]["decision_id"], c, b, a]
    before = repo.snapshot()
    assert [each.get("idempotent") for each in batch(repo, *calls)] == [True] * 4 + [None]
    assert repo.snapshot() == before
    assert repo.ok("show", b)["opened_by"] == "cli"
    repo.assert_in_step()


def test_one_failure_stops_no_other_call(repo):
    bad = [
        {"verb": "resolve", "decision_id": UNKNOWN_ID, "final_answer": "A"},
        {"verb": "verify"},
        opening("x", colour="red"),
        opening("y", mission="nowhere"),
        "open",
    ]
    results = batch(repo, opening("a"), *bad, opening("b"), exit_code=1)
    assert ["code" in each for each in results] == [False, *[True] * 5, False]
    assert len(repo.listed()) == 2


def test_calls_on_one_decision_and_in_several_missions_take_effect_in_order(repo):
    asked = repo.ask()
    results = batch(
        repo,
        opening("a", mission="general"),
        {"verb": "defer", "decision_id": asked, "rationale": "Later"},
        {"verb": "resolve", "decision_id": asked, "final_answer": "A"},
        {"verb": "supersede", "decision_id": asked, "final_answer": "B", "rationale": "Better"},
        {"verb": "record", "statement": "Use UTC", "rationale": "Zones"},
        opening("database", mission="checkout", precedents=True),
    )
    assert [change["status"] for change in repo.ok("show", asked)["history"]] == [
        "open",
        "deferred",
        "resolved",
    ]
    assert [each["decision_id"] for each in results[5]["precedents"]] == [results[3]["decision_id"]]
    repo.assert_in_step()


@pytest.mark.usefixtures("either_layout")
def test_a_long_batch_of_records_gives_each_its_own_counts_and_warnings(repo):
    repo.write("src/a.py", "import pickle\nimport yaml\nimport yaml\n")
    repo.write("docs/b.md", "import yaml\n")
    repo.commit()
    kinds = [
        ({"forbid": ["yaml"]}, 3, 0),
        ({"forbid": ["yaml", "import"], "files": ["src/*.py"]}, 3, 0),
        ({"forbid": ["pickle"], "files": ["docs", "gone/*"]}, 0, 1),
        ({"files": ["gone.py"]}, None, 1),
        ({}, None, 0),
    ] * 22
    calls = [recording(f"Use part {n}", **details) for n, (details, _, _) in enumerate(kinds)]
    results = batch(repo, *calls)
    assert [(r["already_matching"], len(r["warnings"])) for r in results] == [kind[1:] for kind in kinds]
    assert repo.listed() == [each["decision_id"] for each in reversed(results)]
    before = repo.snapshot()
    assert all(each["idempotent"] for each in batch(repo, *calls))
    assert repo.snapshot() == before
    repo.assert_in_step()


@pytest.mark.usefixtures("either_layout")
def test_only_a_real_repeat_is_called_one_and_each_amendment_is_kept(repo):
    repo.write("a.py", "one\ntwo\ntwo\n")
    repo.commit()
    amend = {"verb": "amend", "decision_id": repo.answered()}
    first, second = recording("Store times in UTC", mission="general"), recording("Store all times in UTC")
    results = batch(repo, first, second, second, amend | {"forbid": ["one"]}, amend | {"forbid": ["two"]})
    assert [each["idempotent"] for each in results] == [False, False, True, False, False]
    assert [each["decision_id"] for each in results[0]["similar"]] == [results[1]["decision_id"]]
    assert [each["already_matching"] for each in results[3:]] == [1, 2]
    assert repo.ok("show", amend["decision_id"])["forbid"] == ["one", "two"]
    repo.assert_in_step()


def test_a_call_that_cannot_be_stored_does_not_take_the_others_with_it(repo, monkeypatch):
    monkeypatch.setattr(limits, "LOG_ROW_BYTES", 5000)
    results = batch(repo, opening("a"), opening("b", question="?" * 6000), opening("c"), exit_code=1)
    assert [each.get("code") for each in results] == [None, "LEDGER_WRITE_FAILED", None]
    repo.assert_in_step()


@pytest.mark.parametrize("given", ["", "{}", "[{", json.dumps([{}] * (limits.BATCH_CALLS + 1))])
def test_input_that_is_no_batch_is_refused(repo, given):
    repo.fails("DECISION_INVALID_INPUT", "batch", input=given)


def test_python_gives_replies_and_errors(repo):
    done = decided.run_batch(repo.root, [opening("a"), {"verb": "nothing"}])
    assert (type(done.results[0]), done.results[1]["details"]["field"], done.failed) == (
        decided.OpenReply,
        "verb",
        True,
    )


@pytest.mark.parametrize("text", ["long words ", "字", 'a "b\\ '])
def test_a_brief_search_of_ten_hits_with_leads_is_under_4_kb(repo, text):
    for n in range(10):
        repo.answered(text * 300, key=f"k{n}", text=f"Queue size {n} {text * 300}")
    sections = (f"## Queue number {n} {text * 50}\n\n**Decision**: {text * 300}\n\n" for n in range(6))
    repo.write(f"kitty-specs/{'a-long-name-' * 4}01AAAAAA/research.md", "".join(sections))
    repo.write(f"kitty-specs/{'a-long-name-' * 4}01AAAAAA/spec.md", "# Spec\n")
    printed = repo.run("search", "queue size", "--brief", "--json").stdout
    found = json.loads(printed)
    assert (len(found["decisions"]), len(found["leads"]), len(printed) < 4000) == (10, 5, True)
    assert set(found["decisions"][0]) == {"decision_id", "state", "question", "answer"}


def test_a_brief_reply_keeps_what_is_not_the_decisions(repo):
    old = repo.answered()
    new = json.loads(
        repo.run(
            "agent", "decision", "supersede", old, "--final-answer", "B", "--rationale", "W", "--brief"
        ).stdout
    )
    assert (new["answer"], new["idempotent"], "rationale" in new) == ("B", False, False)
    assert repo.run("show", old, "--brief").stdout == f"{old}\tsuperseded\tWhich database?\tPostgreSQL\n"
