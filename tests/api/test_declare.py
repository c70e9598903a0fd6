"""Recording choices and superseding them."""

import json
import re

import pytest

from helpers.repo import Repo

pytestmark = pytest.mark.usefixtures("either_layout")

UTC = ("record", "Store times in UTC", "--rationale", "Shops span zones")


def supersede(decision_id, answer="SQLite"):
    return "supersede", decision_id, "--final-answer", answer, "--rationale", "One node is enough"


def test_record_makes_a_resolved_decision_in_general_and_can_be_repeated(empty):
    first, again = (empty.ok(*UTC, "--rejected", "Local time") for _ in range(2))

    assert (first["status"], first["origin"], first["mission_slug"]) == ("resolved", "recorded", "general")
    assert first["question"] == first["final_answer"] == "Store times in UTC"
    assert first["options"] == ["Store times in UTC", "Local time"]
    assert first["slot_key"] == "record.store-times-in-utc-" + first["input_key"][-10:]
    assert again == first | {"idempotent": True}
    Repo(empty.root, "general").assert_in_step()


def test_a_repeat_says_when_it_does_not_store_a_new_alternative(empty):
    empty.ok(*UTC, "--rejected", "Local time")
    assert "other alternatives" in empty.run(*UTC, "--rejected", "Both").stderr


def test_the_key_of_a_statement_never_changes(empty):
    assert empty.ok("record", "Use UTC", "--rationale", "Zones")["input_key"] == "use-utc-3f257fef8e"


def test_statements_that_differ_only_at_the_end_are_two_decisions(empty):
    ids = {empty.ok("record", "word " * 50 + end, "--rationale", "Why")["decision_id"] for end in "ab"}
    assert len(ids) == 2


def test_general_has_the_same_bytes_in_every_repository(empty, tmp_path):
    other = Repo.create(tmp_path / "other")
    empty.ok(*UTC)
    other.ok("mission", "new", "general")
    made = [(repo.root / "kitty-specs/general/meta.json").read_bytes() for repo in (empty, other)]
    assert made[0] == made[1]


def test_making_general_in_a_spec_kitty_project_warns_once(empty):
    (empty.root / ".kittify").mkdir()
    first = empty.run(*UTC, "--json")
    assert "--mission" in first.stderr
    assert json.loads(first.stdout)["status"] == "resolved"
    assert empty.run(*UTC, "--json").stderr == ""


@pytest.mark.parametrize(
    "other", [("Use local time", "--rationale", "Why"), ("Use UTC", "--rationale", "No")]
)
def test_another_choice_on_a_key_is_a_conflict(empty, other):
    first = empty.ok("record", "Use UTC", "--rationale", "Why", "--key", "zone")["decision_id"]
    error = empty.fails("DECISION_TERMINAL_CONFLICT", "record", *other, "--key", "zone")
    assert f"decided supersede {first}" in error["error"]


def test_one_statement_for_another_question_is_not_taken_for_a_repeat(empty):
    empty.ok("record", "Yes", "--rationale", "Cheap", "--question", "Cache orders?")
    error = empty.fails(
        "DECISION_TERMINAL_CONFLICT", "record", "Yes", "--rationale", "Cheap", "--question", "Log?"
    )
    assert "--key" in error["error"]


def test_repeating_a_record_that_was_superseded_names_the_current_decision(empty):
    new = empty.ok(*supersede(empty.ok(*UTC)["decision_id"]))["decision_id"]
    assert empty.fails("DECISION_TERMINAL_CONFLICT", *UTC)["details"]["current"]["decision_id"] == new


def test_a_proposal_stays_open_and_keeps_its_reason_when_it_is_accepted(empty):
    proposal = empty.ok(*UTC, "--open")
    assert (proposal["status"], proposal["rationale"]) == ("open", "Shops span zones")
    assert empty.ok(*UTC, "--open")["idempotent"]

    for repeat in (False, True):
        assert empty.ok("resolve", proposal["decision_id"], "--final-answer", UTC[1])["idempotent"] is repeat

    assert empty.ok("show", proposal["decision_id"])["rationale"] == "Shops span zones"
    Repo(empty.root, "general").assert_in_step()


def test_supersede_adds_a_linked_decision_and_leaves_the_old_one_alone(repo):
    old = repo.answered("PostgreSQL", "--tag", "storage", "--file", "src/db.py")
    old_entry, old_page = repo.entries()[0], repo.page(old).read_bytes()

    new = repo.ok(*supersede(old), "--tag", "cost")

    assert (new["question"], new["files"], new["tags"]) == (
        "Which database?",
        ["src/db.py"],
        ["storage", "cost"],
    )
    assert (new["slot_key"], new["input_key"], new["supersedes"]) == (f"supersedes.{old}", "db", old)
    without_notice = re.sub(rb"> \*\*No longer current.*\n\n", b"", repo.page(old).read_bytes())
    assert (repo.entries()[0], without_notice) == (old_entry, old_page)
    assert repo.ok("show", old)["superseded_by"] == new["decision_id"]
    for either in (old, new["decision_id"]):
        assert [link["decision_id"] for link in repo.ok("show", either)["chain"]] == [old, new["decision_id"]]
    assert repo.listed("--current") == [new["decision_id"]]
    repo.assert_in_step()


def test_superseding_twice_is_a_repeat_or_names_the_end_of_the_chain(repo):
    first = repo.answered()
    second = repo.ok(*supersede(first))["decision_id"]
    third = repo.ok(*supersede(second, "DuckDB"))["decision_id"]

    again = repo.ok(*supersede(first))
    error = repo.fails("DECISION_TERMINAL_CONFLICT", *supersede(first, "MySQL"))

    assert (again["decision_id"], again["idempotent"]) == (second, True)
    assert error["details"]["current"]["decision_id"] == third
    assert third in error["error"]


def test_a_chain_follows_links_and_not_dates(repo):
    old = repo.answered()
    new = repo.ok(*supersede(old))["decision_id"]
    repo.ok("repair", "--pack")
    repo.edit_json(repo.index, lambda index: index["entries"][1].update(created_at="2001-01-01T00:00:00Z"))
    assert [link["decision_id"] for link in repo.ok("show", old)["chain"]] == [old, new]


def test_only_a_finished_decision_can_be_superseded(repo):
    canceled = repo.ask(key="gone")
    repo.ok("cancel", canceled, "--rationale", "Out of scope")
    assert repo.ok(*supersede(canceled))["status"] == "resolved"
    for waiting in (repo.ask(key="open"), repo.deferred(key="later")[0]):
        assert "decided resolve" in repo.fails("DECISION_TERMINAL_CONFLICT", *supersede(waiting))["error"]


def test_an_open_question_can_be_overdue_and_an_empty_value_removes_its_owner_and_date(repo):
    decision_id = repo.ask()
    repo.ok("amend", decision_id, "--owner", "Finance", "--due", "2020-01-01")
    assert "OVERDUE_DEFERRAL" in repo.kinds()
    assert repo.ok("amend", decision_id, "--due", "")["owner"] == "Finance"
    assert [repo.ok("amend", decision_id, "--owner", " ")["idempotent"] for _ in range(2)] == [False, True]
    repo.ok("repair")
    shown = repo.ok("show", decision_id)
    assert (shown["owner"], shown["due"], repo.kinds()) == (None, None, ["OPEN_DECISION"])
    assert "Finance" not in repo.page(decision_id).read_text()
