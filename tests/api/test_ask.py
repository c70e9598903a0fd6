"""Opening and closing questions."""

import json

import pytest

from helpers.repo import UNKNOWN_ID, question

pytestmark = pytest.mark.usefixtures("either_layout")

CLOSES = {
    "resolve": ("--final-answer", "PostgreSQL"),
    "defer": ("--rationale", "Needs figures"),
    "cancel": ("--rationale", "Out of scope"),
}
STATUS = {"resolve": "resolved", "defer": "deferred", "cancel": "canceled"}


def test_open_writes_the_entry_the_event_and_the_page(repo):
    reply = repo.ok(*question(), "--options", '["PostgreSQL", "SQLite"]', "--actor", "dana")

    assert (reply["idempotent"], reply["event_lamport"]) == (False, repo.lamport(1))
    assert reply["artifact_path"] == str(repo.page(reply["decision_id"]))
    [entry] = repo.entries()
    assert (entry["options"], entry["opened_by"], entry["step_id"]) == (
        ["PostgreSQL", "SQLite"],
        "dana",
        None,
    )
    assert repo.rows()[0]["payload"]["step_id"] == "plan.db"
    assert len(list(repo.decisions.iterdir())) == 2
    repo.assert_in_step()


def test_the_same_key_gives_the_same_id_whichever_flag_and_words_carry_it(repo):
    first = repo.ask()
    before = repo.snapshot()

    again = repo.ok(
        "open", "--flow", "plan", "--step-id", "plan.db", "--input-key", "db", "--question", "Eh?"
    )

    assert (again["decision_id"], again["idempotent"], again["event_lamport"]) == (first, True, None)
    assert repo.snapshot() == before


def test_another_flow_is_another_question(repo):
    assert repo.ask("--slot-key", "s", flow="plan") != repo.ask("--slot-key", "s", flow="specify")


@pytest.mark.parametrize("second", CLOSES)
@pytest.mark.parametrize("first", CLOSES)
def test_a_closed_decision_repeats_or_conflicts_except_that_a_deferral_resolves(repo, first, second):
    decision_id = repo.ask()
    assert repo.ok(first, decision_id, *CLOSES[first])["event_lamport"] == repo.lamport(2)

    if first == second:
        reply = repo.ok(second, decision_id, *CLOSES[second])
        assert (reply["idempotent"], reply["event_lamport"]) == (True, None)
    elif (first, second) == ("defer", "resolve"):
        assert repo.ok(second, decision_id, *CLOSES[second])["status"] == "resolved"
    else:
        details = repo.fails("DECISION_TERMINAL_CONFLICT", second, decision_id, *CLOSES[second])["details"]
        assert (details["existing_status"], details["requested_status"]) == (STATUS[first], STATUS[second])
    repo.assert_in_step()


@pytest.mark.parametrize(
    "change", [("--final-answer", "SQLite"), ("--other-answer",), ("--rationale", "New")]
)
def test_a_second_answer_that_differs_at_all_is_a_conflict(repo, change):
    decision_id = repo.answered("PostgreSQL")
    error = repo.fails("DECISION_TERMINAL_CONFLICT", "resolve", decision_id, *CLOSES["resolve"], *change)
    assert f"decided supersede {decision_id}" in error["details"]["hint"]


def test_a_deferral_is_not_repeated_once_it_is_answered(repo):
    decision_id, _ = repo.deferred()
    repo.ok("resolve", decision_id, *CLOSES["resolve"])
    repo.fails("DECISION_TERMINAL_CONFLICT", "defer", decision_id, *CLOSES["defer"])


def test_opening_a_closed_question_gives_the_answer_in_force(repo):
    old = repo.answered("PostgreSQL")
    assert repo.fails("DECISION_ALREADY_CLOSED", *question())["details"]["current"] is None
    new = repo.ok("supersede", old, "--final-answer", "SQLite", "--rationale", "Small")["decision_id"]

    details = repo.fails("DECISION_ALREADY_CLOSED", *question())["details"]

    assert (details["decision_id"], details["final_answer"]) == (old, "SQLite")
    assert (details["current"]["decision_id"], details["current"]["final_answer"]) == (new, "SQLite")


def test_open_can_defer_in_the_same_step(repo):
    first, again = (repo.ok(*question(), "--defer", "Later") for _ in range(2))

    assert (first["idempotent"], again["idempotent"]) == (False, True)
    assert first["marker"] == again["marker"]
    assert repo.entries()[0]["status"] == "deferred"
    repo.fails("DECISION_ALREADY_CLOSED", *question(), "--defer", "For another reason")
    repo.assert_in_step()


def test_details_given_again_are_added_and_unknown_keys_kept(repo):
    decision_id = repo.ask("--tag", "storage", "--file", "src/db.py", "--by", "agent")
    path = repo.decisions / f"DM-{decision_id}.json"
    repo.edit_json(path, lambda details: details.update(colour="red"))

    repo.ok(
        "defer", decision_id, "--rationale", "Later", "--due", "2027-1-31", "--tag", "ops", "--by", "human"
    )

    stored = json.loads(path.read_text())
    assert {key: value for key, value in stored.items() if key not in ("entry", "history")} == {
        "version": 2 if repo.all_loose else 1,
        "colour": "red",
        "decided_by": "human",
        "due": "2027-01-31",
        "files": ["src/db.py"],
        "tags": ["storage", "ops"],
    }
    assert repo.rows()[0]["payload"]["actor_type"] == "llm"
    assert "- **Tags:** `storage`, `ops`\n" in repo.page(decision_id).read_text()


def test_a_dry_run_gives_the_real_verdict_and_writes_nothing(repo):
    decision_id, done = repo.ask(), repo.answered(key="done")
    before = repo.snapshot()

    assert repo.ok(*question("new"), "--dry-run")["decision_id"] == "DRY_RUN"
    assert repo.ok(*question(), "--dry-run")["decision_id"] == decision_id
    assert repo.ok("resolve", decision_id, *CLOSES["resolve"], "--dry-run")["event_lamport"] is None
    assert repo.ok("record", "Use UTC", "--rationale", "Zones", "--dry-run")["mission_slug"] == "general"
    assert (
        repo.ok("supersede", done, *CLOSES["resolve"], "--rationale", "x", "--dry-run")["supersedes"] == done
    )
    repo.fails("DECISION_ALREADY_CLOSED", *question("done"), "--dry-run")
    repo.fails("DECISION_NOT_FOUND", "resolve", UNKNOWN_ID, *CLOSES["resolve"], "--dry-run")
    assert repo.snapshot() == before


@pytest.mark.parametrize(
    "spell", [str.lower, "DM-{}.md".format, lambda whole: whole[-6:], lambda whole: whole[:20]]
)
def test_an_id_may_be_written_in_several_ways_and_finds_its_mission(repo, spell):
    decision_id = repo.ask()
    repo.ok("mission", "new", "other")
    assert repo.ok("cancel", spell(decision_id), *CLOSES["cancel"])["decision_id"] == decision_id


def test_a_prefix_that_fits_two_decisions_names_them(repo):
    ids = [repo.ask(key="a"), repo.ask(key="b")]
    twin = ids[0][:-1] + ("0" if ids[0][-1] != "0" else "1")
    repo.ok("repair", "--pack")
    repo.index.write_text(repo.index.read_text().replace(ids[1], twin))
    error = repo.fails("DECISION_INVALID_INPUT", "show", ids[0][:25])
    assert sorted(error["details"]["candidates"]) == sorted([ids[0], twin])
