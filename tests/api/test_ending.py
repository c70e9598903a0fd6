"""Withdrawing, reopening and linking decisions."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

import decided
from helpers.repo import UNKNOWN_ID, Repo, apply, question

pytestmark = pytest.mark.usefixtures("either_layout")

WHY = ("--rationale", "Plans changed")
CONFLICT, INVALID = "DECISION_TERMINAL_CONFLICT", "DECISION_INVALID_INPUT"


def cite(repo, decision_id):
    repo.write(repo.mission / "spec.md", f"We use PostgreSQL <!-- decision_id: {decision_id} -->\n")


def on_two_branches(repo, *ours, theirs):
    """Run calls on each of two branches, and merge them. Loose decisions must merge with no driver."""
    if not repo.all_loose:
        repo.ok("init")
    repo.commit()
    repo.git("branch", "other")
    for branch, calls in (("other", [theirs]), ("main", ours)):
        repo.git("switch", "--quiet", branch)
        for call in calls:
            repo.ok(*call)
        repo.commit()
        repo.ok("search", "use")  # The cache must not hide what the merge brings.
    repo.git("merge", "other")


def test_a_waiting_question_is_withdrawn_under_its_own_id(repo):
    asked, (deferred, _) = repo.ask(), repo.deferred(key="cache")
    assert repo.kinds() == ["DEFERRED_WITHOUT_MARKER", "OPEN_DECISION"]

    reply = repo.ok("withdraw", asked, deferred[-8:], asked, *WHY)

    assert [(d["decision_id"], d["status"], d["rationale"], d["withdrawn"]) for d in reply["decisions"]] == [
        (asked, "canceled", "Plans changed", True),
        (deferred, "canceled", "Plans changed", True),
    ]
    assert [change["status"] for change in repo.ok("show", deferred)["history"]] == [
        "open",
        "deferred",
        "canceled",
    ]
    assert (repo.kinds("--strict"), reply["idempotent"]) == ([], False)
    repo.assert_in_step()


def test_a_withdrawn_answer_stays_in_the_history_and_leaves_nothing_in_force(repo):
    repo.write("db.py", "")
    old = repo.answered("PostgreSQL", "--file", "db.py")
    cite(repo, old)

    [shown] = repo.ok("withdraw", old, *WHY)["decisions"]

    assert (shown["final_answer"], shown["withdrawn"], shown["ended_because"]) == (
        "PostgreSQL",
        True,
        "Plans changed",
    )
    assert [line["line"] for line in shown["outdated_lines"]] == [1]
    assert repo.listed("--current") == repo.ok("why", "db.py")["decisions"] == []
    assert repo.ok("search", "database", "--current")["count"] == 0
    assert "PostgreSQL" not in repo.ok("recall")["briefing"] + str(repo.ok("precedent", "Which database?"))
    [finding] = repo.report()["findings"]
    assert (finding["kind"], "withdrawn" in finding["detail"]) == ("SUPERSEDED_ANCHOR", True)
    closed = repo.fails("DECISION_ALREADY_CLOSED", *question())["details"]
    assert (closed["final_answer"], closed["rationale"], closed["withdrawn"]) == (None, None, True)
    assert ("reopen" in closed["hint"], "Do not ask" in closed["hint"]) == (True, False)
    repo.assert_in_step()


def test_open_gives_the_answer_in_force_and_none_while_that_is_disputed(repo):
    first = repo.answered("MySQL")
    second = repo.ok("supersede", first, "--final-answer", "SQLite", *WHY)["decision_id"]
    repo.ok("supersede", second, "--with", repo.recorded("Use DuckDB"), *WHY)
    closed = repo.fails("DECISION_ALREADY_CLOSED", *question())["details"]
    assert (closed["final_answer"], closed["rationale"]) == ("Use DuckDB", "It is simple")

    repo.disputed()
    closed = repo.fails("DECISION_ALREADY_CLOSED", *question("provider"))["details"]
    assert (closed["final_answer"], len(closed["rivals"])) == (None, 2)


def test_withdrawing_everything_that_waits_leaves_answers_and_other_missions_alone(repo):
    answered, waiting = repo.answered(), [repo.ask(key="a"), repo.deferred(key="b")[0]]
    elsewhere = repo.ask("--mission", "general")

    reply = repo.ok("withdraw", "--mission", "checkout", "--waiting", *WHY)

    assert [each["decision_id"] for each in reply["decisions"]] == waiting
    assert repo.listed("--current") == [elsewhere, answered]
    assert repo.ok("withdraw", "--mission", "checkout", "--waiting", *WHY)["count"] == 0


def test_nothing_is_withdrawn_unless_all_can_be(repo):
    asked, old = repo.ask("--mission", "general"), repo.answered()
    repo.ok("supersede", old, "--final-answer", "SQLite", *WHY)
    repo.fails(CONFLICT, "withdraw", asked, old, *WHY)
    repo.fails("DECISION_NOT_FOUND", "withdraw", asked, UNKNOWN_ID, *WHY)
    for unclear in ([], ["--waiting"], [asked, "--waiting", "--mission", "general"]):
        repo.fails(INVALID, "withdraw", *unclear, *WHY)


def test_a_finding_about_a_waiting_question_names_its_owner_and_offers_withdrawal(repo):
    repo.ask("--owner", "Sam")
    repo.ok("defer", repo.ask(key="cache"), "--rationale", "Later", "--due", "2001-01-01", "--owner", "Sam")
    findings = repo.report("--strict")["findings"]
    assert [finding["owner"] for finding in findings] == ["Sam"] * 3
    assert repo.run("verify").stdout.count("(owner: Sam)") == 3
    assert "decided withdraw" in repo.run("verify", "--format", "github").stdout
    for finding in findings:
        assert repo.sh(finding["alternative"]).returncode == 0
    assert repo.kinds("--strict") == []


def test_the_fix_for_the_marker_of_a_withdrawn_question_leaves_the_gate_clean(repo):
    decision_id, marker = repo.deferred()
    repo.write(repo.mission / "plan.md", f"{marker}\n")
    assert repo.ok("withdraw", decision_id, *WHY)["decisions"][0]["outdated_lines"]
    apply(repo, repo.report()["findings"][0])
    assert repo.kinds("--strict") == []


def test_a_reopened_question_is_asked_again_under_its_original_key(repo):
    old = repo.answered("PostgreSQL", "--option", "PostgreSQL", "--option", "SQLite", "--tag", "db")
    cite(repo, old)

    new = repo.ok("reopen", old, *WHY, "--owner", "Sam")

    assert (new["status"], new["question"], new["options"]) == (
        "open",
        "Which database?",
        ["PostgreSQL", "SQLite"],
    )
    assert (new["supersedes"], new["tags"], new["owner"]) == (old, ["db"], "Sam")
    assert repo.listed("--current") == [new["decision_id"]]
    assert "reopened" in repo.report()["findings"][0]["detail"]
    again = repo.ok(*question())
    assert (again["decision_id"], again["recovery"]["idempotency_key"]["slot_key"]) == (
        new["decision_id"],
        "plan.db",
    )

    marker = repo.ok(*question(), "--defer", "Later")["marker"]
    assert repo.fails("DECISION_ALREADY_CLOSED", *question())["details"]["marker"] == marker
    repo.ok("resolve", new["decision_id"], "--final-answer", "SQLite")
    assert (
        repo.fails("DECISION_ALREADY_CLOSED", *question())["details"]["current"]["final_answer"] == "SQLite"
    )
    assert repo.ok("show", new["decision_id"])["history"][0]["rationale"] == "Plans changed"
    assert repo.ok("reopen", old, *WHY)["idempotent"]
    assert repo.listed("--disputed") == []
    repo.assert_in_step()


def test_only_what_has_ended_can_be_reopened_and_a_withdrawal_can(repo):
    repo.fails(CONFLICT, "reopen", repo.ask(key="open"), *WHY)
    old = repo.answered()
    repo.ok("withdraw", old, *WHY)
    new = repo.ok("reopen", old, *WHY)["decision_id"]
    assert repo.ok("reopen", old, *WHY)["decision_id"] == repo.ok(*question())["decision_id"] == new
    repo.fails(CONFLICT, "reopen", old, "--rationale", "Another reason")


@pytest.mark.parametrize("mission", ["checkout", "general"])
@pytest.mark.parametrize("backwards", [False, True])
def test_a_link_lets_a_decision_that_exists_replace_another(repo, mission, backwards):
    new = backwards and repo.recorded("Use SQLite as the database", "--mission", mission)
    old = repo.answered()
    new = new or repo.recorded("Use SQLite as the database", "--mission", mission)
    cite(repo, old)

    reply = repo.ok("supersede", old, "--with", new[-8:], *WHY, "--tag", "db")

    assert (reply["decision_id"], reply["supersedes"], reply["tags"]) == (new, old, ["db"])
    shown = repo.ok("show", old)
    assert (shown["superseded_by"], shown["ended_because"]) == (new, "Plans changed")
    for either in (old, new):
        assert [each["decision_id"] for each in repo.ok("show", either)["chain"]] == [old, new]
    assert (set(repo.listed()), repo.listed("--current")) == ({old, new}, [new])
    assert [each["decision_id"] for each in repo.ok("search", "database")["decisions"]] == [new, old]
    newest = repo.ok("supersede", new, "--final-answer", "DuckDB", *WHY)["decision_id"]
    assert repo.fails("DECISION_ALREADY_CLOSED", *question())["details"]["current"]["decision_id"] == newest
    apply(repo, repo.report()["findings"][0])
    assert newest in (repo.mission / "spec.md").read_text()
    assert repo.ok("supersede", old, "--with", new, *WHY)["idempotent"]
    assert repo.kinds("--strict") == []
    repo.assert_in_step()


def test_a_link_needs_an_answer_in_force_and_never_closes_a_circle(repo):
    first, second, third = repo.answered(), repo.recorded("B"), repo.answered(key="c")
    repo.ok("supersede", first, "--with", second, *WHY)
    repo.ok("supersede", second, "--with", third, *WHY)
    assert (
        repo.fails(CONFLICT, "supersede", third, "--with", first, *WHY)["details"]["current"]["decision_id"]
        == third
    )
    repo.fails(CONFLICT, "supersede", third, "--with", repo.ask(key="open"), *WHY)
    repo.fails(INVALID, "supersede", third, "--with", third, *WHY)
    repo.fails(INVALID, "supersede", third, "--with", second, "--final-answer", "X", *WHY)
    repo.fails("DECISION_NOT_FOUND", "supersede", third, "--with", UNKNOWN_ID, *WHY)
    assert repo.run("supersede", third, *WHY).exit_code == 2


def test_of_two_opposite_links_that_race_one_is_made(repo):
    def link(pair):
        try:
            return decided.supersede_decision(repo.root, None, pair[0], with_id=pair[1], rationale="Why")
        except decided.DecisionError:
            return None

    for number in range(5):
        pair = repo.answered(key=f"k{number}"), repo.recorded(f"Choice {number}")
        with ThreadPoolExecutor() as pool:
            assert len(list(filter(None, pool.map(link, (pair, pair[::-1]))))) == 1


@pytest.mark.parametrize("mission", ["checkout", "general"])
@pytest.mark.usefixtures("forked")
def test_opposite_links_on_two_branches_merge_into_a_dispute_and_not_a_circle(repo, mission):
    older, newer = (
        repo.recorded("Use A", "--mission", "checkout"),
        repo.recorded("Use B", "--mission", mission),
    )

    on_two_branches(
        repo, ("supersede", newer, "--with", older, *WHY), theirs=("supersede", older, "--with", newer, *WHY)
    )

    for verb in (["list"], ["search", "use"]):
        shown = {each["decision_id"]: each for each in repo.ok(*verb)["decisions"]}
        assert (shown[older]["superseded_by"], shown[older]["supersedes"]) == (newer, None)
        assert (shown[newer]["superseded_by"], shown[newer]["disputed"]) == (None, True)
    [finding] = repo.report("--strict")["findings"]
    assert finding["kind"] == "CONFLICTING_OUTCOMES"
    apply(repo, finding)
    assert (repo.kinds("--strict"), len(repo.listed("--current"))) == ([], 1)


def test_a_circle_through_a_mission_that_the_merge_leaves_alone_is_seen(repo):
    repo.ok("mission", "new", "billing")
    a, b, c = (repo.recorded(f"Use {name}", "--mission", name) for name in ("checkout", "general", "billing"))
    ours = [("supersede", b, "--with", c, *WHY), ("supersede", c, "--with", a, *WHY)]
    on_two_branches(repo, *ours, theirs=("supersede", a, "--with", b, *WHY))
    assert c in [each["decision_id"] for each in repo.ok("search", "use", "--disputed")["decisions"]]


WAYS = ["supersede", "link", "withdraw", "reopen"]


@pytest.mark.slow
@pytest.mark.parametrize(("ours", "theirs"), list(itertools.combinations_with_replacement(WAYS, 2)))
@pytest.mark.usefixtures("forked")
def test_two_branches_that_end_one_decision_merge_and_the_gates_fixes_settle_it(repo, ours, theirs):
    old = repo.answered()

    def call(way, side):
        if way == "link":
            return "supersede", old, "--with", repo.recorded(side, "--mission", "checkout"), *WHY
        return (way, old, *WHY, *(("--final-answer", side) if way == "supersede" else ()))

    on_two_branches(repo, call(ours, "Ours"), theirs=call(theirs, "Theirs"))

    assert old not in repo.listed("--current")
    assert ("CONFLICTING_OUTCOMES" in repo.kinds()) == ("reopen" not in (ours, theirs) and ours != "withdraw")
    while findings := repo.report("--strict")["findings"]:
        apply(repo, findings[-1])
    assert repo.ok("repair")["changed"] is False


@pytest.mark.parametrize("way", WAYS)
def test_each_is_safe_to_repeat_and_a_dry_run_writes_nothing(repo, way):
    old, new = repo.answered(), repo.recorded("Use SQLite")
    more = {"supersede": ["--final-answer", "SQLite"], "link": ["--with", new]}.get(way, [])
    call, before = (way.replace("link", "supersede"), old, *more, *WHY), repo.snapshot()
    assert (repo.ok(*call, "--dry-run")["idempotent"], repo.snapshot()) == (False, before)
    assert repo.run(*call).exit_code == 0
    after = repo.snapshot()
    assert (repo.ok(*call)["idempotent"], repo.snapshot()) == (True, after)

    page = repo.page(old).read_text()
    assert page.split("\n\n")[1].startswith("> **No longer current.**")
    target = page.partition("](")[2].partition(")")[0]
    assert (repo.decisions / target).exists()
    assert repo.all_loose or repo.ok("show", old)["superseded_by"] in target
    repo.page(old).unlink()
    repo.ok("repair")
    assert repo.page(old).read_text() == page


def test_a_superseded_statement_never_heads_the_decision_that_replaced_it(repo):
    old = repo.recorded("Use UTC", "--key", "zone")
    for answer in ("Use local time", "Use both"):
        new = repo.ok("supersede", old, "--final-answer", answer, *WHY)
        assert new["question"] == new["title"] == answer
        old = new["decision_id"]
    assert repo.ok("reopen", old, *WHY)["question"] == 'What should replace "Use both"?'


def test_an_old_statement_that_an_earlier_release_copied_is_not_shown_as_a_title(empty):
    repo = Repo(empty.root, "general")
    old = repo.recorded("Use UTC", "--key", "zone")
    for answer in ("Use local time", "Use both"):
        old = repo.ok("supersede", old, "--final-answer", answer, *WHY)["decision_id"]
    repo.ok("repair", "--pack")
    repo.edit_json(repo.index, lambda index: [entry.update(question="Use UTC") for entry in index["entries"]])
    assert repo.ok("show", old)["title"] == "Use both"
    for call in (["list", "--current"], ["recall"], ["export", "--format", "markdown", "--current"]):
        assert "Use UTC" not in repo.run(*call).stdout.partition("Options")[0]


def test_endings_survive_an_export_and_an_import(repo, tmp_path):
    withdrawn, reopened, linked, kept = (repo.answered(key, key=key) for key in "abcd")
    repo.ok("withdraw", withdrawn, *WHY)
    repo.ok("reopen", reopened, *WHY)
    repo.ok("supersede", linked, "--with", kept, *WHY)
    repo.ok("export", "--format", "madr", "--out", tmp_path / "adr")
    repo.ok("export", "--format", "html", "--out", tmp_path / "site")
    other = Repo.create(tmp_path / "other")
    other.ok("import", tmp_path / "adr")
    assert [each["final_answer"] for each in other.ok("list", "--current")["decisions"]] == [None, "d"]


def test_a_reopened_question_keeps_its_owner(repo):
    asked = repo.ask("--owner", "Finance", "--due", "2999-01-01")
    repo.ok("withdraw", asked, *WHY)
    assert repo.ok("reopen", asked, *WHY)["owner"] == "Finance"
