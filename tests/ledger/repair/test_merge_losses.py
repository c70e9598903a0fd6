"""Two branches change one decision. Nothing that either had is lost in silence, and nothing is made up."""

import itertools
import os
import random
from functools import partial

import pytest

import decided
from helpers.merging import CHOICES, MIXED, settle
from helpers.repo import Repo

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("forked")]

CLOSINGS = {
    "answered": lambda side: ("resolve", "--final-answer", f"Answer {side}", "--rationale", f"Says {side}"),
    "answered bare": lambda side: ("resolve", "--final-answer", f"Answer {side}"),
    "canceled": lambda side: ("cancel", "--rationale", f"Gone, says {side}"),
    "deferred": lambda side: ("defer", "--rationale", f"Later, says {side}"),
}
WAYS = ["merge", "unfinished merge", "squash", "shallow clone"]
ODD_SETTINGS = {
    "log.follow": "true",
    "log.showRoot": "false",
    "log.diffMerges": "off",
    "color.ui": "always",
    "diff.renames": "copies",
    "i18n.logOutputEncoding": "UTF-16",
}
PAIRS = CLOSINGS, CLOSINGS, ["logged", "unlogged", "loose"]
# Only a merge's parents can tell a mixture of hunks from what someone meant to write.
EVERY = [*itertools.product(*PAIRS, CHOICES, WAYS), *itertools.product(*PAIRS, MIXED, WAYS[:2])]
SOME = random.Random(0).sample(EVERY, min(len(EVERY), 12 * int(os.environ.get("MERGE_ROUNDS", 2))))


def outcomes(repo, decision_id):
    shown = decided.show_decision(repo.root, "checkout", decision_id)
    steps = {(step.status, step.at, step.final_answer, step.rationale) for step in shown.history[1:]}
    return steps | (
        {(shown.status, shown.resolved_at, shown.final_answer, shown.rationale)} if steps else set()
    )


def verdicts(some):
    return {(status, answer) for status, _, answer, _ in some}


def fork(repo, on_theirs, on_ours):
    """Leaves the branch `ours` checked out, beside `theirs`."""
    repo.commit("Base")
    results = []
    for name, work in (("theirs", on_theirs), ("ours", on_ours)):
        repo.git("switch", "--quiet", "--create", name, "main")
        results.append(work())
        repo.commit(name)
    return results


def merge_keeping_ours(repo):
    repo.git("merge", "theirs", check=False)
    settle(repo, "our file")
    repo.commit("Merge")


def losses(repo, *arguments):
    return [each for each in repo.report(*arguments)["findings"] if each["kind"] == "LOST_DECISION"]


def close_on_both(repo, layout, theirs, ours):
    """The id of a question that two branches then close, and every outcome that either has."""
    if layout == "loose":
        repo.write("decided.toml", 'loose_missions = ["*"]')
    decision_id = repo.ask(flow="charter")

    def close(how, side):
        verb, *options = CLOSINGS[how](side)
        repo.ok(verb, decision_id, *options)
        if layout == "unlogged":
            repo.log.unlink()
        return outcomes(repo, decision_id)

    if layout == "unlogged":
        repo.log.unlink()
    return decision_id, set().union(*fork(repo, partial(close, theirs, "A"), partial(close, ours, "B")))


@pytest.mark.parametrize(("theirs", "ours", "layout", "choice", "way"), SOME)
def test_repair_leaves_only_outcomes_that_a_side_had(repo, tmp_path, theirs, ours, layout, choice, way):
    decision_id, ever = close_on_both(repo, layout, theirs, ours)
    needed = verdicts(each for each in ever if each[0].final)
    repo.git("merge", *(["--squash"] if way == "squash" else []), "theirs", check=False)
    settle(repo, choice)
    if way != "unfinished merge":
        repo.commit("Merge")
    if way == "shallow clone":
        repo.git("clone", "--quiet", "--depth=1", repo.root.as_uri(), tmp_path / "shallow")
        repo = Repo(tmp_path / "shallow")
    for setting in ODD_SETTINGS.items():
        repo.git("config", *setting)
    has_both_parents = way in ("merge", "unfinished merge")

    if {"LOST_DECISION", "LEDGER_UNREADABLE"}.isdisjoint(repo.kinds()) and has_both_parents:
        assert needed <= verdicts(outcomes(repo, decision_id)), "the gate noticed nothing"
        assert outcomes(repo, decision_id) <= ever, "the gate noticed nothing"

    before, result = repo.snapshot(), repo.run("repair")
    if result.exit_code and way == "shallow clone":
        assert "git fetch --unshallow" in result.stderr
        assert repo.snapshot() == before
        repo.git("fetch", "--quiet", "--unshallow")
        result, has_both_parents = repo.run("repair"), True

    assert result.exit_code == 0, result.stderr
    if has_both_parents or choice in ("both lines", "the markers") or result.stdout.count("kitty-specs"):
        assert outcomes(repo, decision_id) <= ever, result.stdout
    if has_both_parents or choice in ("both lines", "the markers"):
        assert needed <= verdicts(outcomes(repo, decision_id)), result.stdout
    assert not repo.ok("repair")["changed"]
    left = {
        each["fix"].split()[1] for each in repo.report(*([] if choice in MIXED else ["--strict"]))["findings"]
    }
    assert left <= ({"supersede"} if has_both_parents else {"supersede", "resolve"})


@pytest.mark.usefixtures("either_layout")
def test_an_answer_that_a_merge_dropped_fails_every_form_of_the_gate_until_it_is_settled(repo):
    decision_id = repo.ask()
    fork(repo, *(partial(repo.ok, "resolve", decision_id, "--final-answer", each) for each in "AB"))
    merge_keeping_ours(repo)
    repo.commit("Later work")

    [finding] = losses(repo)
    assert "dropped the outcome 'A'" in finding["detail"]
    assert losses(repo, "--changed", "theirs") == losses(repo, "--mission", "checkout") == [finding]
    assert repo.ok("diff", "theirs..ours")["findings"] == [finding]
    assert losses(repo, "--changed", "HEAD") == []

    repo.sh(finding["fix"])
    assert {each["final_answer"] for each in repo.ok("show", decision_id)["rivals"]} == {"A", "B"}
    repo.ok("supersede", decision_id, "--final-answer", "B", "--rationale", "Agreed")
    assert repo.kinds("--strict") == []


def test_superseding_the_answer_that_was_kept_ends_the_other_only_if_it_came_after_the_merge(repo):
    decision_id = repo.ask()

    def answer_and_supersede():
        repo.ok("resolve", decision_id, "--final-answer", "B")
        return repo.ok("supersede", decision_id, "--final-answer", "C", "--rationale", "Why")["decision_id"]

    fork(repo, lambda: repo.ok("resolve", decision_id, "--final-answer", "A"), answer_and_supersede)
    merge_keeping_ours(repo)
    assert len(losses(repo)) == 1

    repo.git("reset", "--hard", "main")
    repo.ok("resolve", decision_id, "--final-answer", "B")
    repo.commit()
    merge_keeping_ours(repo)
    repo.ok("supersede", decision_id, "--final-answer", "C", "--rationale", "Why")
    assert (repo.kinds("--strict"), repo.ok("repair")["changed"]) == ([], False)


@pytest.mark.usefixtures("either_layout")
@pytest.mark.parametrize("way", ["merge", "rebase"])
def test_a_rule_that_was_dropped_comes_back_and_only_amend_ends_it(repo, way):
    decision_id = repo.recorded("No calls", "--mission", "checkout", "--file", "src/")
    amend = partial(repo.ok, "amend", decision_id)
    fork(
        repo,
        partial(amend, "--forbid", "alpha", "--file", "lib/"),
        partial(amend, "--forbid", "beta", "--file", "app/"),
    )
    repo.git(way, "theirs", check=False)
    settle(repo, "our file" if way == "merge" else "their file")
    repo.git("add", "--all")
    assert len(losses(repo)) == 1
    repo.git("-c", "core.editor=true", way, "--continue")

    [finding] = losses(repo)
    assert "forbids alpha and the guarded path 'lib" in finding["detail"]
    repo.ok("repair")
    shown = repo.ok("show", decision_id)
    assert (set(shown["forbid"]), len(shown["files"]), losses(repo)) == ({"alpha", "beta"}, 3, [])

    amend("--drop-forbid", "alpha")
    assert (losses(repo), repo.ok("repair")["changed"]) == ([], False)
    repo.commit()
    assert losses(repo) == []


@pytest.mark.usefixtures("either_layout")
@pytest.mark.parametrize("first", ["A", "B"])
def test_a_squash_that_overwrites_an_answer_loses_it_whatever_its_message(repo, first):
    decision_id = repo.ask()
    fork(repo, *(partial(repo.ok, "resolve", decision_id, "--final-answer", each) for each in "AB"))
    onto, squashed = ("theirs", "ours") if first == "A" else ("ours", "theirs")
    repo.git("switch", "--quiet", onto)
    repo.git("merge", "--squash", squashed, check=False)
    settle(repo, "their file")
    assert len(losses(repo, "--changed", "HEAD")) == 1
    repo.commit("Add a revert button")

    [finding] = losses(repo)
    assert f"'{first}'" in finding["detail"]


@pytest.mark.usefixtures("either_layout")
def test_a_revert_and_a_new_answer_are_no_loss_when_squashed(repo):
    decision_id = repo.ask()
    repo.commit()
    repo.ok("resolve", decision_id, "--final-answer", "A")
    fork(repo, partial(repo.git, "revert", "--no-edit", "HEAD"), lambda: None)
    repo.git("switch", "--quiet", "theirs")
    repo.ok("resolve", decision_id, "--final-answer", "B")
    repo.commit()
    repo.git("switch", "--quiet", "main")
    repo.git("merge", "--squash", "theirs")
    assert losses(repo) == []
    repo.commit("Use B")
    assert losses(repo) == []


@pytest.mark.usefixtures("either_layout")
def test_a_dropped_answer_is_restored_after_its_mission_is_renamed(repo):
    decision_id = repo.ask()
    fork(repo, *(partial(repo.ok, "resolve", decision_id, "--final-answer", each) for each in "AB"))
    merge_keeping_ours(repo)
    repo.git("mv", "kitty-specs/checkout", "kitty-specs/paying")
    repo.commit()

    repo.ok("repair")

    assert {each["final_answer"] for each in repo.ok("show", decision_id)["rivals"]} == {"A", "B"}


@pytest.mark.parametrize("mission", ["checkout", "general"])
def test_a_merge_that_takes_nothing_from_a_branch_loses_its_decisions_and_missions(repo, mission):
    decision_id, _ = fork(repo, partial(repo.recorded, "Use UTC", "--mission", mission), lambda: None)
    repo.git("switch", "--quiet", "theirs")
    whole = repo.ok("show", decision_id)
    repo.git("switch", "--quiet", "ours")
    repo.git("merge", "--strategy=ours", "theirs")

    [finding] = losses(repo)
    assert repo.sh(finding["fix"]).returncode == 0

    assert (repo.ok("show", decision_id), repo.kinds("--strict")) == (whole, [])


@pytest.mark.usefixtures("either_layout")
@pytest.mark.parametrize("ending", ["revert", "checkout", "amend", "move", "remove", "archive"])
def test_what_one_side_ended_on_purpose_is_no_loss_in_a_merge(repo, tmp_path, ending):
    decision_id = repo.ask()
    repo.commit()
    repo.ok("resolve", decision_id, "--final-answer", "A", "--forbid", "alpha")
    (repo.root / "old").mkdir()
    end = {
        "revert": lambda: repo.git("revert", "--no-edit", "HEAD"),
        "checkout": lambda: repo.git("restore", "--source=HEAD^", "--staged", "--worktree", "kitty-specs"),
        "amend": lambda: repo.ok("amend", decision_id, "--drop-forbid", "alpha"),
        "move": lambda: repo.git("mv", "kitty-specs/checkout", "kitty-specs/paying"),
        "remove": lambda: repo.git("rm", "-r", "kitty-specs/checkout"),
        "archive": lambda: repo.git("mv", "kitty-specs/checkout", "old/checkout"),
    }
    fork(repo, end[ending], lambda: repo.write("code.py", "pass"))
    repo.git("merge", "--no-commit", "theirs")
    assert losses(repo, "--allow-empty") == []
    repo.commit("Merge")

    assert losses(repo, "--allow-empty") == losses(repo, "--allow-empty", "--changed", "theirs") == []
    assert not repo.ok("repair")["changed"]
    repo.git("clone", "--quiet", "--depth=2", repo.root.as_uri(), tmp_path / "shallow")
    assert losses(Repo(tmp_path / "shallow"), "--allow-empty") == []


@pytest.mark.usefixtures("either_layout")
@pytest.mark.parametrize("seed", range(2 * int(os.environ.get("MERGE_ROUNDS", 2))))
def test_however_branches_are_merged_or_picked_a_clean_gate_means_one_answer(repo, seed):
    rng, words = random.Random(seed), (f"word{number}" for number in itertools.count())
    repo.ok("init")
    repo.answered(next(words), flow="charter")
    repo.commit()
    commits = []
    for name in ("a", "b"):
        repo.git("switch", "--quiet", "--create", name, "main")
        for _ in range(3):
            latest = decided.list_decisions(repo.root).decisions
            latest = max(latest, key=lambda each: each.created_at)
            verb = (
                rng.choice(["supersede", "supersede", "reopen", "withdraw"]) if latest.in_force else "reopen"
            )
            verb = verb if latest.status.final else "resolve"
            answer = ["--final-answer", next(words)] if verb in ("supersede", "resolve") else []
            repo.ok(verb, latest.decision_id, "--rationale", next(words), *answer)
            repo.commit()
            commits.append(repo.git("rev-parse", "HEAD").strip())
    repo.git("switch", "--quiet", rng.choice(["main", "main", "a"]))

    for commit in rng.sample(commits, 4):
        repo.git(rng.choice(["cherry-pick", "cherry-pick", "merge"]), "--no-edit", commit, check=False)
        repo.commit()
        repo.run("repair")
        repo.commit()
        if repo.report()["status"] == "clean":
            answers = {
                each.final_answer for each in decided.list_decisions(repo.root).decisions if each.in_force
            }
            assert len(answers) <= 1


@pytest.mark.usefixtures("either_layout")
def test_a_supersession_that_is_picked_without_the_one_before_is_a_rival_of_the_first_answer(repo):
    repo.ok("init")
    ids = [repo.answered("A")]
    repo.commit()
    repo.git("switch", "--quiet", "--create", "other")
    for answer in "BC":
        ids.append(
            repo.ok("supersede", ids[-1], "--final-answer", answer, "--rationale", "Why")["decision_id"]
        )
        repo.commit()
    repo.git("switch", "--quiet", "main")
    repo.git("cherry-pick", "other", check=False)
    repo.git("rm", "--force", "--ignore-unmatch", repo.page(ids[1]))
    repo.commit()

    assert "CONFLICTING_OUTCOMES" in repo.kinds()
    repo.ok("supersede", ids[0], "--final-answer", "C", "--rationale", "Settled")
    assert [each.final_answer for each in decided.list_decisions(repo.root).decisions if each.in_force] == [
        "C"
    ]
    assert repo.report()["status"] == "clean"
