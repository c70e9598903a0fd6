"""Branches that write to one mission, joined by the merge driver or by `repair`."""

import itertools
import random
import subprocess

import pytest

import decided
from helpers.repo import Repo, question

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("forked")]

NEW_ANSWER = ("--final-answer", "DuckDB", "--rationale", "Settled")


def branch(repo, name, work, start="main"):
    repo.git("switch", "--quiet", "--create", name, start)
    made = work()
    repo.commit(name)
    return made


def join(repo, how, onto, other, name="joined"):
    """`how` is a git command that the driver finishes, or the moment at which `repair` meets the conflict."""
    repo.git("switch", "--quiet", "--force-create", name, onto)
    if how in ("merge", "rebase", "cherry-pick"):
        repo.git(how, other)
    else:
        style = "diff3" if how == "repair added" else "merge"
        repo.git("-c", f"merge.conflictStyle={style}", "merge", other, check=False)
        if how == "repair committed":
            repo.commit()
        elif how == "repair added":  # Git then has no record of the two sides.
            repo.git("add", "--all")
        repo.ok("repair")
        repo.commit()
    assert repo.git("status", "--porcelain") == ""
    assert not repo.ok("repair")["changed"]


JOINS = ["merge", "rebase", "cherry-pick", "repair", "repair added", "repair committed"]


@pytest.fixture(params=[*JOINS, "merge, loose", "repair committed, loose"])
def both_ways(request, repo):
    """Joins branches a and b in both orders, which must give the same decisions."""
    how, _, loose = request.param.partition(", ")
    repo.write("decided.toml", 'loose_missions = ["*"]' if loose else "loose_missions = []")
    if not how.startswith("repair"):
        repo.ok("init")

    def run(work_a, work_b):
        repo.commit("base")
        made = branch(repo, "a", work_a), branch(repo, "b", work_b)
        lists = []
        for onto, other in ("ab", "ba"):
            join(repo, how, onto, other, name=onto + other)
            lists.append(repo.ok("list"))
        assert lists[0] == lists[1]
        return made

    return run


def resolver(repo, decision_id, answer, *more):
    return lambda: repo.ok("resolve", decision_id, "--final-answer", answer, *more)["decision_id"]


def superseder(repo, decision_id, answer):
    return lambda: repo.ok("supersede", decision_id, "--final-answer", answer, "--rationale", "Why")[
        "decision_id"
    ]


def rivals(repo):
    disputed = [decision for decision in repo.ok("list")["decisions"] if decision["disputed"]]
    return {rival["final_answer"] for decision in disputed for rival in decision["rivals"]}


def assert_any_rival_settles(repo, answers):
    assert rivals(repo) == answers
    [finding] = repo.ok("verify", exit_code=1)["findings"]
    assert finding["kind"] == "CONFLICTING_OUTCOMES"
    assert all((answer or "canceled") in finding["detail"] for answer in answers)
    assert "disputed" in repo.run("list").stdout
    holders = [decision["decision_id"] for decision in repo.ok("list")["decisions"] if decision["disputed"]]
    for command in (
        finding["fix"],
        *(f"decided supersede {holder} {' '.join(NEW_ANSWER)}" for holder in holders),
    ):
        assert repo.sh(command).returncode == 0
        assert (repo.kinds("--strict"), rivals(repo), len(repo.listed("--current"))) == ([], set(), 1)
        repo.git("stash", "--include-untracked")


def test_different_questions_other_rows_details_and_notes_all_survive(repo, both_ways):
    shared = repo.ask("--tag", "base", flow="charter")

    def work(name, close):
        repo.answered(key=name, text=f"Which {name}?")
        repo.ok(*close, "--tag", name)
        for path, text in (
            (repo.log, f'{{"wp_id": "{name}"}}\n'),
            (repo.page(shared), f"\nNote of {name}.\n"),
        ):
            with path.open("a") as file:
                file.write(text)

    defer, resolve = ("defer", shared, "--rationale", "Later"), ("resolve", shared, "--final-answer", "Yes")
    both_ways(lambda: work("a", defer), lambda: work("b", resolve))

    shown, page = repo.ok("show", shared), repo.page(shared).read_text()
    assert (shown["status"], shown["rationale"], shown["tags"]) == ("resolved", None, ["a", "b", "base"])
    assert (len(repo.entries()), repo.kinds("--strict")) == (3, [])
    assert sorted(row["wp_id"] for row in repo.rows() if "wp_id" in row) == ["a", "b"]
    for expected in (
        "Note of a.",
        "Note of b.",
        "**Status:**",
        "`resolved`",
        "`a`, `b`, `base`",
        "answer\n\nYes\n",
    ):
        assert page.count(expected) == 1, page


def test_two_answers_under_one_id_are_rivals(repo, both_ways):
    asked = repo.ask()
    both_ways(resolver(repo, asked, "MySQL", "--other-answer"), resolver(repo, asked, "SQLite"))

    assert [(entry["final_answer"], entry["other_answer"]) for entry in repo.entries()] == [("MySQL", True)]
    assert len(repo.fails("DECISION_ALREADY_CLOSED", *question())["details"]["rivals"]) == 2
    assert_any_rival_settles(repo, {"MySQL", "SQLite"})


def test_an_answer_and_a_cancellation_are_rivals(repo, both_ways):
    asked = repo.ask()
    both_ways(lambda: repo.ok("cancel", asked, "--rationale", "Gone"), resolver(repo, asked, "SQLite"))
    assert "answer\n\n_(none)_\n" in repo.page(asked).read_text()
    assert_any_rival_settles(repo, {None, "SQLite"})


def test_two_answers_under_two_ids_are_rivals(repo, both_ways):
    oldest, _ = both_ways(lambda: repo.answered("MySQL"), lambda: repo.answered("SQLite"))
    assert repo.fails("DECISION_ALREADY_CLOSED", *question())["details"]["decision_id"] == oldest
    assert_any_rival_settles(repo, {"MySQL", "SQLite"})


def test_two_supersessions_of_one_decision_are_rivals(repo, both_ways):
    old = repo.answered("Oracle")
    both_ways(superseder(repo, old, "MySQL"), superseder(repo, old, "SQLite"))
    assert_any_rival_settles(repo, {"MySQL", "SQLite"})


@pytest.mark.parametrize("superseded_first", [True, False])
def test_a_supersession_hides_only_the_answer_that_it_saw(repo, both_ways, superseded_first):
    asked = repo.ask()
    works = [
        lambda: superseder(repo, resolver(repo, asked, "Oracle")(), "MySQL")(),
        resolver(repo, asked, "SQLite"),
    ]
    both_ways(*(works if superseded_first else reversed(works)))
    assert_any_rival_settles(repo, {"MySQL", "SQLite"})


def test_an_answer_that_arrives_after_a_settlement_is_a_rival_again(repo):
    repo.ok("init")
    asked = repo.ask()
    repo.commit()
    for name in "cab":
        branch(repo, name, resolver(repo, asked, name))
    join(repo, "merge", "a", "b")
    repo.ok("supersede", asked, *NEW_ANSWER)
    repo.commit()
    repo.git("merge", "c")
    assert_any_rival_settles(repo, {"DuckDB", "c"})


def test_the_same_answer_on_both_branches_is_no_dispute(repo, both_ways):
    asked = repo.ask()
    both_ways(
        resolver(repo, asked, "Yes", "--rationale", "One"), resolver(repo, asked, "Yes", "--rationale", "Two")
    )
    assert repo.kinds("--strict") == []


@pytest.mark.parametrize(
    "states", ["open open", "deferred open", "deferred deferred", "resolved deferred", "resolved resolved"]
)
def test_two_ids_that_do_not_disagree_are_a_warning_with_a_fix(repo, states):
    makers = {"open": repo.ask, "deferred": repo.deferred, "resolved": repo.answered}
    repo.ok("init")
    repo.commit()
    for name, state in zip("ab", states.split(), strict=True):
        branch(repo, name, lambda: makers[state](flow="charter"))  # noqa: B023
    join(repo, "merge", "a", "b")
    [finding] = [each for each in repo.ok("verify")["warnings"] if each["kind"] == "DUPLICATE_KEY"]

    assert repo.sh(finding["fix"]).returncode == 0

    if states == "open open":
        repo.answered(flow="charter")
    assert repo.kinds("--strict") == []


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_a_rival_with_no_row_is_left_as_a_conflict_for_repair(repo, how):
    repo.ok("init")
    asked = repo.ask()
    repo.commit()
    branch(repo, "a", resolver(repo, asked, "MySQL"))
    branch(repo, "b", lambda: (resolver(repo, asked, "SQLite")(), repo.git("restore", repo.log)))
    repo.git(how, "a", check=False)
    assert repo.kinds() == ["LEDGER_UNREADABLE"]

    assert repo.ok("repair")["disputed"] == [asked]

    assert (rivals(repo), len(repo.entries()), len(repo.rows())) == ({"MySQL", "SQLite"}, 1, 3)


def test_an_unfinished_merge_is_said_once_and_blocks_writes_until_repair(repo):
    repo.answered(key="base")
    repo.commit()
    for name in "ab":
        branch(repo, name, lambda: repo.answered(key=name, text=name))  # noqa: B023
    repo.git("merge", "a", check=False)

    [finding] = repo.report()["findings"]
    assert "unfinished merge" in finding["detail"]
    assert "unfinished merge" in repo.fails("LEDGER_UNREADABLE", *question())["error"]
    assert repo.sh(finding["fix"]).returncode == 0

    assert (repo.kinds("--strict"), len(repo.listed())) == ([], 3)
    repo.assert_in_step()


@pytest.mark.parametrize("mission", ["general", "search"])
def test_both_branches_can_make_the_same_mission(repo, both_ways, mission):
    def work(statement):
        repo.ok("mission", "new", mission)
        repo.ok("record", statement, "--rationale", "Why", "--mission", mission)

    both_ways(lambda: work("One"), lambda: work("Two"))

    made = Repo(repo.root, mission)
    repo.ok("repair", "--pack")
    assert {entry["mission_id"] for entry in made.entries()} == {
        repo.ok("list", "--mission", mission)["mission_id"]
    }
    assert (len(made.entries()), repo.kinds("--strict")) == (2, [])


def test_a_cherry_pick_brings_only_its_own_decisions(repo):
    repo.ok("init")
    base = repo.answered(key="base")
    repo.commit()
    branch(repo, "first", lambda: repo.answered(key="skipped"))
    picked = branch(repo, "second", lambda: repo.answered(key="picked"), start="first")
    join(repo, "cherry-pick", "main", "second")
    assert repo.listed() == [picked, base]
    repo.assert_in_step()


def test_a_cherry_picked_supersession_does_not_hide_an_answer_that_it_never_saw(repo):
    repo.ok("init")
    asked = repo.ask()
    repo.commit()
    branch(repo, "first", resolver(repo, asked, "Oracle"))
    branch(repo, "second", superseder(repo, asked, "MySQL"), start="first")
    branch(repo, "other", resolver(repo, asked, "SQLite"))
    join(repo, "cherry-pick", "other", "second")
    assert rivals(repo) == {"MySQL", "SQLite"}


def test_a_page_that_git_takes_for_a_rename_of_another_is_not_mixed_with_it(repo):
    repo.ok("init")
    repo.ask(key="a")
    repo.commit()
    picked = branch(repo, "first", lambda: repo.ask(key="b"))
    branch(repo, "second", resolver(repo, picked, "Yes"), start="first")
    page = repo.page(branch(repo, "other", lambda: repo.ask(key="c")))
    before = page.read_text()
    repo.git("cherry-pick", "second")
    assert page.read_text() == before


def test_peoples_edits_to_a_page_merge_as_edits_and_repeated_lines_survive(repo, both_ways):
    asked = repo.ask()
    page, code = repo.page(asked), "\n```\n{}\n\nreturn 1\n```\n"
    review = "## Review\n\n- **Status:** `approved`\n\n## Question"
    page.write_text(
        page.read_text().replace("## Question", review)
        + "\n- [ ] legal\n- [ ] ops\n\nWrong.\n\nDana:\n\nOK.\n"
    )

    def edit():
        text = page.read_text().replace("[ ] legal", "[x] legal").replace("\nWrong.\n", "")
        page.write_text(text + "\nBob:\n\nOK.\n" + code.format("a"))

    both_ways(
        edit, lambda: (resolver(repo, asked, "Yes")(), page.write_text(page.read_text() + code.format("b")))
    )

    text = page.read_text()
    assert all(part in text for part in (review, "Bob:\n\nOK.\n", code.format("a"), code.format("b")))
    assert (text.count("legal"), "[x] legal" in text, "Wrong" in text) == (1, True, False)


@pytest.mark.parametrize("then", ["", "defer", "resolve"])
def test_a_reverted_answer_stays_reverted(repo, both_ways, then):
    asked = repo.ask(flow="charter")
    repo.commit()
    repo.ok("resolve", asked, "--final-answer", "Wrong", "--tag", "wrong")

    def revert():
        repo.git("revert", "--no-commit", "HEAD")
        if then:
            repo.ok(then, asked, "--rationale", "Anew", *(("--final-answer", "Right") * (then == "resolve")))

    def unrelated():
        repo.answered(key="other", text="What else?")
        repo.page(asked).write_text(repo.page(asked).read_text() + "\nA note.\n")

    both_ways(revert, unrelated)

    shown, page = repo.ok("show", asked), repo.page(asked).read_text()
    assert (shown["final_answer"], shown["tags"]) == ("Right" if then == "resolve" else None, [])
    assert ("Wrong" in page + str(shown), "A note." in page) == (False, True)
    assert repo.kinds("--strict") == ([] if then else ["OPEN_DECISION"])


def test_a_correction_on_one_side_survives_an_answer_on_the_other(repo, both_ways):
    asked = repo.ask("--tag", "tpyo", "--tag", "kept", text="Wich database?")

    def correct():
        for path in repo.decisions.iterdir():
            path.write_text(path.read_text().replace("Wich", "Which").replace("tpyo", "typo"))

    both_ways(correct, resolver(repo, asked, "Yes", "--tag", "new"))

    shown = repo.ok("show", asked)
    assert (shown["question"], shown["final_answer"]) == ("Which database?", "Yes")
    assert (sorted(shown["tags"]), repo.kinds("--strict")) == (["kept", "new", "typo"], [])


@pytest.mark.parametrize("how", ["merge", "rebase"])
@pytest.mark.parametrize("reverted", ["answer", "record"])
def test_a_reverted_row_that_another_driver_keeps_is_named_and_taken_out(repo, how, reverted):
    repo.write(".gitattributes", "*.jsonl merge=union\n")
    repo.ok("init")
    asked = repo.ask()
    repo.commit()
    resolver(repo, asked, "Wrong")() if reverted == "answer" else repo.recorded(
        "Wrong", "--mission", "checkout"
    )
    repo.commit()
    branch(repo, "other", lambda: repo.answered(key="other", text="What else?"))
    branch(repo, "reverting", lambda: repo.git("revert", "--no-commit", "HEAD"))
    repo.git("switch", "other")
    repo.git(how, "reverting")

    [finding] = repo.report()["findings"]
    assert all(word in finding["detail"] for word in ("reverted", "'Wrong'", "union"))
    assert repo.sh(finding["fix"]).returncode == 0

    assert ("Wrong" in str(repo.ok("list")), repo.kinds()) == (False, ["OPEN_DECISION"])


def test_a_file_that_is_no_decision_is_merged_as_git_would(repo):
    repo.ok("init")
    notes = repo.write(repo.decisions / "DM-notes.md", "one\n\ntwo\n\nthree\n")
    repo.commit()
    branch(repo, "a", lambda: notes.write_text("ONE\n\ntwo\n\nthree\n"))
    branch(repo, "b", lambda: notes.write_text("one\n\ntwo\n\nTHREE\n"))
    join(repo, "merge", "a", "b")
    assert notes.read_text() == "ONE\n\ntwo\n\nTHREE\n"


def test_git_finds_the_driver_when_decided_is_not_on_the_path(repo):
    repo.ok("init")
    repo.commit()
    for name in "ab":
        branch(repo, name, lambda: repo.answered(key=name, text=name))  # noqa: B023
    subprocess.run(
        ["bash", "-c", f'PATH="${{PATH//"{Repo.PROGRAMS}:"/}}" git merge --no-edit a'],
        cwd=repo.root,
        check=True,
    )
    repo.assert_in_step()


def random_work(repo, rng, steps):
    where = repo.root, "checkout"
    for _ in range(steps):
        key, text, tags = (
            rng.choice("abcde"),
            rng.choice(["yes", "no", "maybe"]),
            rng.sample("xyz", rng.randrange(2)),
        )
        known = rng.choice(decided.list_decisions(*where).decisions).decision_id
        verb, args, options = rng.choice(
            [
                (
                    decided.open_decision,
                    (),
                    {"origin_flow": "plan", "slot_key": key, "input_key": key, "question": key},
                ),
                (decided.resolve_decision, (known,), {"final_answer": text, "other_answer": text == "maybe"}),
                (decided.resolve_decision, (known,), {"final_answer": text, "rationale": key}),
                (
                    decided.defer_decision,
                    (known,),
                    {"rationale": text, "due": f"2099-01-0{rng.randint(1, 9)}"},
                ),
                (decided.cancel_decision, (known,), {"rationale": text}),
                (decided.supersede_decision, (known,), {"final_answer": text, "rationale": key}),
                (decided.record_decision, (text,), {"rationale": "why", "key": key}),
            ]
        )
        try:
            verb(*where, *args, **options, tags=tags)
        except decided.DecisionError as error:
            assert error.code in ("DECISION_ALREADY_CLOSED", "DECISION_TERMINAL_CONFLICT")  # noqa: PT017
        page = repo.page(known)
        page.write_text(f"{page.read_text()}\nNote {rng.random()}.\n")


def everything(repo):
    """Each fact that a merge must keep."""
    facts = set(map(str, repo.rows()))
    for decision_id in repo.listed():
        shown = decided.show_decision(repo.root, None, decision_id)
        facts |= {(decision_id, change.at, change.status, change.final_answer) for change in shown.history}
        facts |= {(decision_id, tag) for tag in shown.tags}
        facts |= {line for line in repo.page(decision_id).read_text().splitlines() if line.startswith("Note")}
    return facts


@pytest.mark.parametrize("how", ["merge", "repair", "repair added", "repair committed"])
@pytest.mark.parametrize("seed", range(3))
def test_three_random_branches_merge_alike_in_every_order_and_lose_nothing(repo, seed, how):
    rng, facts, results = random.Random(seed), set(), []
    if seed % 3 == 2:
        repo.write("decided.toml", 'loose_missions = ["*"]')
    if how == "merge":
        repo.ok("init")
    for key in "abc":
        repo.ok("open", "--flow", "plan", "--slot-key", key, "--input-key", key, "--question", key)
    repo.commit()
    for name in "abc":
        branch(repo, name, lambda: random_work(repo, rng, 10))
        facts |= everything(repo)

    for first, second, third in itertools.permutations("abc"):
        join(repo, how, first, second, name="two")
        join(repo, how, "two", third, name="three")
        assert everything(repo) == facts
        results.append((repo.ok("list"), repo.report("--strict")))

    assert all(result == results[0] for result in results)
    assert {finding["kind"] for finding in results[0][1]["findings"]}.isdisjoint(
        {"LEDGER_UNREADABLE", "LEDGER_OUT_OF_STEP"}
    )


def test_no_fix_writes_one_side_of_a_dispute_into_the_spec(repo):
    decision_id = repo.disputed()
    repo.write(repo.mission / "spec.md", f"[NEEDS CLARIFICATION: Which?] <!-- decision_id: {decision_id} -->")
    assert repo.kinds() == ["CONFLICTING_OUTCOMES"]


def test_a_conflict_in_the_charters_answers_names_its_way_out(repo):
    def interview(answer):
        return lambda: repo.run("charter", "interview", input=f"{answer}\n" * 7)

    repo.ok("init")
    repo.commit()
    branch(repo, "a", interview("Ours"))
    branch(repo, "b", interview("Theirs"))
    repo.git("merge", "a", check=False)
    error = repo.fails("LEDGER_UNREADABLE", "charter", "interview")["error"]
    assert repo.sh(error.split("`")[1]).returncode == 0
    assert repo.run("charter", "interview", "--revise", "review_policy", input="Both\n").exit_code == 0
    assert repo.ok("list", "--current", "--limit", 1)["decisions"][0]["final_answer"] == "Both"
