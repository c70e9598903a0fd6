"""How people are shown withdrawn and reopened decisions. Programs get every stored entry."""

import re


def rows(repo, *command):
    return [tuple(row.split("\t")[2:5:2]) for row in repo.run(*command).stdout.splitlines()]


def test_the_terminal_shows_a_withdrawal_on_its_decision_and_json_keeps_its_entry(repo):
    answer, question = repo.recorded("Use UTC"), repo.ask()
    repo.ok("withdraw", answer, question, "--rationale", "Obsolete", "--resolved-by", "Bo")
    repo.ok("cancel", repo.ask(key="queue", text="Which queue?"), "--rationale", "Moot")
    withdrawn = [("withdrawn", "Which database?"), ("withdrawn", "Use UTC")]
    assert rows(repo, "list", "--limit", "3") == [("canceled", "Which queue?"), *withdrawn]
    assert rows(repo, "list", "--status", "canceled") == [("canceled", "Which queue?")]
    assert rows(repo, "list", "--status", "withdrawn") == withdrawn
    assert sorted(rows(repo, "search", "obsolete", "--leads", "0")) == sorted(withdrawn)
    stored = repo.ok("list")["decisions"]
    assert sorted(each["status"] for each in stored) == ["canceled", "canceled", "canceled", "resolved"]
    assert len(repo.listed("--status", "canceled")) == 3
    entry = repo.ok("show", answer)["superseded_by"]
    shown = repo.run("show", answer).stdout
    assert shown == repo.run("show", entry).stdout
    assert "withdrawn by Bo: Obsolete" in shown
    assert not re.search(f"canceled|What should|{entry}", shown + repo.run("show", question).stdout)


def test_a_reopened_question_that_is_withdrawn_was_really_asked(repo):
    old = repo.answered()
    repo.ok("withdraw", old, "--rationale", "Moot")
    asked = repo.ok("reopen", old, "--rationale", "Back in scope")["decision_id"]
    assert re.search(f"Reopened as +{asked}", repo.run("show", old).stdout)
    assert re.search(f"Supersedes +{old}", repo.run("show", asked).stdout)
    repo.ok("withdraw", asked, "--rationale", "Moot again")
    assert [state for state, _ in rows(repo, "list")] == ["withdrawn", "reopened"]
    assert repo.listed("--status", "reopened")[-1] == old


def test_counts_stories_and_the_markdown_export_leave_a_withdrawals_entry_out(repo):
    repo.ok("withdraw", repo.answered(), "--rationale", "Moot")
    repo.commit()
    assert repo.run("mission", "list").stdout.split()[-2:] == ["1", "0"]
    story = repo.ok("features", "show", repo.built()[0]["feature_id"])["story"]
    assert [step["state"] for step in story if step["kind"] == "decision"] == ["withdrawn"]
    assert "canceled" not in repo.run("export", "--format", "markdown").stdout
