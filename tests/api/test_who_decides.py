"""A call that says `by agent` leaves a person's decision alone."""

import json

import pytest

from decided import DecisionError, mcp

WHY, AGENT, HUMAN = ("--rationale", "Less code"), ("--by", "agent"), ("--by", "human")
RULE = "--file", "src", "--file", "lib", "--forbid", "pickle"
CHANGES = [
    ("supersede", "--answer", "Anyone", *WHY),
    ("supersede", "--with", "OTHER", *WHY),
    ("withdraw", *WHY),
    ("amend", "--drop-rule", "pickle"),
    ("amend", "--drop-forbid", "pickle"),
    ("amend", "--drop-file", "lib"),
    ("amend", "--file", "!src/a.py"),
]


def refused(repo, *call):
    return repo.fails("DECISION_TERMINAL_CONFLICT", *call, *AGENT)["error"]


@pytest.mark.parametrize("change", CHANGES, ids=" ".join)
@pytest.mark.parametrize("by", [HUMAN, (), AGENT], ids=str)
def test_an_agent_ends_or_weakens_only_an_agents_decision(repo, change, by):
    its_id, other = repo.recorded("Staff only", *RULE, *by), repo.recorded("Anyone may", *AGENT)
    call = change[0], its_id, *(other if each == "OTHER" else each for each in change[1:])
    if by != AGENT:
        assert f"decided reopen {its_id}" in refused(repo, *call)
    repo.ok(*call, *(AGENT if by == AGENT else HUMAN))
    repo.ok(*call, *AGENT)  # A repeat changes nothing.


def test_an_agent_may_strengthen_and_reopen_but_not_narrow(repo):
    everywhere = repo.recorded("No pickle", "--forbid", "pickle", *HUMAN)
    refused(repo, "amend", everywhere, "--file", "src")
    its_id = repo.recorded("Staff only", *RULE, "--file", "!lib/a", *HUMAN)
    more = "--file", "app", "--forbid", "eval", "--drop-file", "!lib/a"
    assert repo.ok("amend", its_id, *more, *AGENT)["decided_by"] == "human"
    again = repo.ok("reopen", its_id, *WHY, *AGENT)["decision_id"]
    repo.ok("resolve", again, "--answer", "Staff and admins")
    assert repo.ok("show", again)["decided_by"] == "human"


def test_no_repeat_or_link_takes_a_decision_from_a_person(repo):
    its_id = repo.recorded("Staff only", *RULE, *HUMAN)
    assert repo.recorded("Staff only", *AGENT) == its_id
    assert repo.ok("show", its_id)["decided_by"] == "human"
    refused(repo, "record", "Staff only", "--rationale", "It is simple", "--file", "!src")
    own = repo.recorded("Mine", "--forbid", "x", "--file", "!src", *AGENT)
    refused(repo, "supersede", own, "--with", its_id, *WHY)


def test_a_deferral_is_guarded_and_an_open_question_is_not(repo):
    assert "its owner" in refused(repo, "withdraw", repo.deferred()[0], *WHY)
    repo.ok("withdraw", repo.ask(key="other"), *WHY, *AGENT)


def test_a_batch_is_guarded_and_an_unnamed_mcp_record_is_the_agents(repo):
    mine = json.dumps([{"verb": "record", "statement": "Mine", "rationale": "Why", "actor": "mcp"}])
    own, persons = repo.ok("batch", input=mine)["results"][0]["decision_id"], repo.answered()
    call = {"verb": "supersede", "answer": "New", "rationale": "Why", "by": "agent"}
    calls = json.dumps([call | {"decision_id": each} for each in (own, persons)])
    done, error = repo.ok("batch", input=calls, exit_code=1)["results"]
    assert (done["final_answer"], f"reopen {persons}" in error["error"]) == ("New", True)


@pytest.mark.parametrize(
    ("state", "verb", "works"),
    [("deferred", "cancel", "withdraw"), ("resolved", "cancel", "withdraw"), ("resolved", "defer", "reopen")],
)
def test_an_error_names_the_verb_that_would_work(repo, state, verb, works):
    its_id = repo.deferred()[0] if state == "deferred" else repo.answered()
    hint = repo.fails("DECISION_TERMINAL_CONFLICT", verb, its_id, *WHY)["details"]["hint"]
    assert f"decided {works} {its_id}" in hint
    repo.ok(works, its_id, *WHY)


def test_only_a_person_closes_a_question_that_reopened_a_persons_decision(repo):
    asked, own = (
        repo.ok("reopen", repo.recorded(f"Staff {by[1]}", *by), *WHY, *AGENT)["decision_id"]
        for by in (HUMAN, AGENT)
    )
    for verb, *more in (("cancel",), ("withdraw",), ("resolve", "--answer", "Anyone")):
        assert "--by human" in refused(repo, verb, asked, *more, *WHY)
    repo.ok("defer", asked, *WHY, *AGENT)
    refused(repo, "resolve", asked, "--answer", "Anyone")
    repo.ok("resolve", asked, "--answer", "Anyone", *HUMAN)
    repo.ok("resolve", own, "--answer", "Anyone", *AGENT)


def test_a_persons_deferral_is_for_its_owner(repo):
    repo.ok("defer", its_id := repo.ask(), *WHY, "--owner", "dana", *HUMAN)
    refused(repo, "resolve", its_id, "--answer", "Mine")
    refused(repo, "defer", its_id, *WHY, "--owner", "me")
    for change in (("--owner", ""), ("--due", "2099-01-01")):
        refused(repo, "amend", its_id, *change)
    repo.ok("resolve", its_id, "--answer", "Hers")


def test_an_mcp_call_that_names_nobody_is_an_agents(repo):
    call = {"decision_id": repo.answered(), "final_answer": "New", "rationale": "Why"}
    with pytest.raises(DecisionError, match='by: "human"'):
        mcp._run(repo.root, "supersede", call, print)
    calls = [call | {"verb": "supersede"} | more for more in ({}, {"resolved_by": "Dana"})]
    error, done = mcp._run(repo.root, "batch", {"calls": calls}, print)["results"]
    assert (error["code"], done["final_answer"]) == ("DECISION_TERMINAL_CONFLICT", "New")


@pytest.mark.parametrize(("by", "verb"), [(HUMAN, "reopen"), (AGENT, "supersede")], ids=str)
def test_what_is_offered_to_an_agent_overrules_no_person(repo, by, verb):
    first = repo.recorded("Staff only", "--question", "Who may?", *by)
    error = repo.fails("DECISION_TERMINAL_CONFLICT", "resolve", first, "--answer", "Anyone", *AGENT)
    second = repo.ok("record", "Anyone", "--question", "Who may?", *WHY, *AGENT)
    for hint in (error["details"]["hint"], second["warnings"][0]):
        assert f"decided {verb} {first}" in hint
        assert hint.endswith("--by agent")
    [warning] = repo.report()["warnings"]
    assert "'Anyone' by an agent" in warning["detail"]
    assert f"--with {first if by == HUMAN else second['decision_id']}" in warning["fix"]
