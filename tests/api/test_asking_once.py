"""One question is known as one, whatever its keys."""

import json

import pytest

from helpers.repo import apply, question

WHY = "--rationale", "It fits"


def before(repo, text, *more):
    reply = repo.ok("open", text, "--key", "new", "--mission", "checkout", *more)
    return [each["decision_id"] for each in reply.get("asked_before", ())]


@pytest.mark.usefixtures("either_layout")
def test_open_names_the_same_question_here_and_in_general(repo):
    deferred, _ = repo.deferred(text="Who pays for the café?")
    general = repo.recorded("The buyer", "--question", "WHO pays for the café", "--mission", "general")
    assert before(repo, "Who pays for the café?") == [deferred, general]
    new = repo.ok("supersede", general, "--answer", "The seller", *WHY)["decision_id"]
    repo.ok("withdraw", deferred, *WHY)
    assert before(repo, "Who pays for the café?") == [new]


def test_of_another_mission_only_the_charter_counts(repo):
    repo.ok("mission", "new", "other")
    charter = repo.answered("C++", "--mission", "other", flow="charter", text="Use C++?")
    repo.answered("Yes", "--mission", "other", text="Use C++?")
    assert (before(repo, "Use C++?", "--dry-run"), before(repo, "Use C?")) == ([charter], [])


def test_a_batch_sees_its_own_questions_and_brief_keeps_what_matters(repo):
    calls = [{"verb": "open", "key": key, "question": "Who pays?"} for key in "ab"]
    first, second = json.loads(repo.run("batch", "--brief", input=json.dumps(calls)).stdout)["results"]
    assert first.keys() == {"decision_id", "idempotent"}
    assert second["asked_before"][0]["decision_id"] == first["decision_id"]


def test_open_and_record_meet_under_one_short_key(repo):
    recorded = repo.recorded("Use SQLite", "--key", "new", "--mission", "checkout")
    assert before(repo, "Which database?") == [recorded]
    assert "REPEATED_QUESTION" in repo.kinds()
    opened = repo.ok("open", "Which queue?", "--key", "queue")["decision_id"]
    assert (
        opened in repo.ok("record", "Redis", *WHY, "--key", "queue", "--mission", "checkout")["warnings"][0]
    )


def test_two_answers_are_a_warning_until_one_replaces_the_other(repo):
    first = repo.recorded("Redis", "--question", "Which queue?")
    assert first in repo.ok("record", "Kafka", *WHY, "--question", "which queue")["warnings"][0]
    [warning] = repo.report()["warnings"]
    assert warning["kind"] == "REPEATED_QUESTION"
    apply(repo, warning)
    assert repo.kinds("--strict") == []


def test_answered_and_waiting_is_a_warning_but_answers_for_other_files_are_not(repo):
    for name in ("web", "api"):
        repo.recorded(f"Own {name}", "--question", "Which cache?", "--file", name)
    repo.answered()
    assert repo.kinds() == []
    repo.ok(*question(flow="specify"))
    [warning] = [each for each in repo.report()["warnings"] if each["kind"] == "REPEATED_QUESTION"]
    apply(repo, warning)
    assert repo.kinds() == []


def test_real_ledgers_ask_nothing_twice(real):
    assert "REPEATED_QUESTION" not in real.kinds()
