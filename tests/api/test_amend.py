"""Amending a decision, its owner, and who decided it."""

import json

import pytest

import decided
from helpers.repo import question

pytestmark = pytest.mark.usefixtures("either_layout")


def test_amend_changes_details_and_neither_the_entry_nor_the_log(repo):
    repo.write("src/db.py", "")
    decision_id = repo.ask("--file", "old.py", "--tag", "Old", "--tag", "kept")
    before = repo.entries(), repo.rows()
    call = ["amend", decision_id, "--file", "src/*.py", "--drop-file", "old.py", "--tag", "new"]
    call += ["--drop-tag", "OLD", "--owner", "Sam", "--due", "2099-01-31"]

    amended = repo.ok(*call)

    assert [amended[key] for key in ("files", "tags", "owner", "due", "warnings", "idempotent")] == [
        ["src/*.py"], ["kept", "new"], "Sam", "2099-01-31", [], False,
    ]  # fmt: skip
    assert (repo.entries(), repo.rows()) == before
    page = repo.page(decision_id).read_text()
    assert ("old.py" in page, "- **Owner:** `Sam`" in page) == (False, True)
    assert repo.ok(*call)["idempotent"]
    assert (repo.ok("why", "src/db.py")["count"], repo.ok("why", "old.py")["count"]) == (1, 0)
    assert (repo.ok("repair")["changed"], repo.ok("show", decision_id)["files"]) == (False, ["src/*.py"])
    repo.fails("DECISION_INVALID_INPUT", "amend", decision_id)
    repo.assert_in_step()


def test_a_rationale_can_be_added_once(repo):
    decision_id = repo.answered()
    assert repo.ok("amend", decision_id, "--rationale", "We run it")["rationale"] == "We run it"
    assert "## Rationale\n\nWe run it\n\n## Change log" in repo.page(decision_id).read_text()
    assert repo.ok("search", "run")["count"] == 1
    assert repo.ok("amend", decision_id, "--rationale", "We run it")["idempotent"]
    assert repo.ok("resolve", decision_id, "--final-answer", "PostgreSQL")["idempotent"]
    assert repo.page(decision_id).read_text().count("We run it") == 1
    for has_one in (decision_id, repo.recorded("Use UTC")):
        repo.fails("DECISION_TERMINAL_CONFLICT", "amend", has_one, "--rationale", "Another", "--tag", "t")


def test_an_answers_own_rationale_replaces_one_that_was_added_to_the_question(repo):
    decision_id = repo.ask()
    repo.ok("amend", decision_id, "--rationale", "Sales asked")
    repo.ok("resolve", decision_id, "--final-answer", "A", "--rationale", "It is cheap")
    assert repo.ok("show", decision_id)["rationale"] == "It is cheap"
    assert "Sales asked" not in repo.page(decision_id).read_text()


def test_amendments_on_two_branches_merge(repo):
    repo.ok("init")
    decision_id = repo.answered("A", "--tag", "a", "--tag", "b")
    repo.commit()
    repo.git("branch", "other")
    for branch, more in (("other", ["--drop-tag", "a"]), ("main", ["--tag", "c", "--owner", "Sam"])):
        repo.git("switch", "--quiet", branch)
        repo.ok("amend", decision_id, *more, "--rationale", f"Says {branch}")
        repo.commit()
    repo.git("merge", "other")
    shown = repo.ok("show", decision_id)
    assert (shown["tags"], shown["owner"], shown["rationale"]) == (
        ["b", "c"],
        "Sam",
        "Says main\n\nSays other",
    )
    assert repo.kinds("--strict") == []


def test_every_write_warns_of_a_file_that_matches_nothing(repo):
    repo.write("src/app/[id].tsx", "")
    there = [
        word for each in ("src", "*.tsx", "src/**/*.tsx", "src/app/[id].tsx") for word in ("--file", each)
    ]
    why, answered = ("--rationale", "Why"), [repo.answered(key=key) for key in "xyz"]
    calls = [
        question(),
        ("resolve", repo.ask(key="a"), "--final-answer", "A"),
        ("defer", repo.ask(key="b"), *why),
        ("cancel", repo.ask(key="c"), *why),
        ("record", "Use UTC", *why),
        ("supersede", answered[0], "--final-answer", "B", *why),
        ("reopen", answered[1], *why),
        ("amend", answered[2]),
    ]
    for call in calls:
        warnings = repo.ok(*call, *there, "--file", "scr/app", "--file", "src/*.py")["warnings"]
        assert [each.split("'")[1] for each in warnings] == ["scr/app", "src/*.py"]


def test_one_persons_questions_can_be_listed_briefed_and_exported(repo, tmp_path):
    asked = repo.ask("--owner", "Sam Lee", text="Which region?")
    deferred = repo.ok("defer", repo.ask(key="b"), "--rationale", "Later", "--owner", "sam lee")[
        "decision_id"
    ]
    repo.ask("--owner", "Dana", key="c", text="Which secret?")
    assert repo.listed("--owner", "SAM LEE") == [deferred, asked]
    assert repo.ok("search", "which", "--owner", "Dana")["count"] == 1
    assert 'for "Sam Lee" to answer' in repo.ok("recall")["briefing"]
    wanted = ("--owner", "Sam Lee", "--status", "open")
    for form in ("markdown", "csv", "json"):
        text = repo.run("export", "--format", form, *wanted).stdout
        assert ("Which region?" in text, "Sam Lee" in text, "secret" in text, deferred in text) == (
            True,
            True,
            False,
            False,
        )
    for form in ("html", "madr"):
        assert repo.ok("export", "--format", form, "--out", tmp_path / form, *wanted)["count"] == 1
        assert not any(b"Which secret" in path.read_bytes() for path in (tmp_path / form).rglob("*.*"))


@pytest.mark.parametrize(
    ("spelling", "more", "name"),
    [
        ([], [], "Test"),
        ([], ["--resolved-by", "Sam"], "Sam"),
        ([], ["--actor", "sam"], None),
        ([], ["--by", "agent"], None),
        (["agent", "decision"], [], None),
        (["agent", "decision"], ["--by", "human"], "Test"),
    ],
)
def test_a_person_who_gives_no_name_is_gits_user(repo, spelling, more, name):
    decision_id = repo.ask()
    assert repo.run(*spelling, "resolve", decision_id, "--final-answer", "A", *more).exit_code == 0
    recorded = repo.run(*spelling, "record", "Use UTC", "--rationale", "Zones", *more, "--json")
    assert repo.ok("show", decision_id)["resolved_by"] == json.loads(recorded.stdout)["resolved_by"] == name


def test_python_names_gits_user_only_for_a_human_and_does_without_one(repo, monkeypatch):
    def resolver(statement, **more):
        return decided.record_decision(repo.root, None, statement, rationale="Why", **more).resolved_by

    assert (resolver("A"), resolver("B", by="human")) == (None, "Test")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(repo.root / "none"))
    assert resolver("C", by="human") is None


def test_rival_answers_show_who_gave_each(repo):
    decision_id = repo.disputed()
    for call in (["verify"], ["show", decision_id], ["recall"]):
        assert repo.run(*call).stdout.replace('"', "").count("by Test") >= 2


def test_a_person_asks_with_only_a_question_and_a_key(empty):
    opened = empty.ok("open", "Which database?", "--key", "db")
    assert opened["recovery"]["idempotency_key"]["mission_slug"] == "general"
    for same in (
        ("open", "--question", "Which store?", "--key", "db"),
        (*question(), "--mission", "general"),
    ):
        assert empty.ok(*same)["decision_id"] == opened["decision_id"]
    for unclear in (["Which?"], ["--key", "db"], ["Which", "--question", "Which?", "--key", "db"]):
        assert empty.run("open", *unclear).exit_code == 2
