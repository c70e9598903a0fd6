"""What people do to a conflict when no merge driver runs, and what the gate and `repair` make of it."""

import itertools
import os
import random
from contextlib import suppress

import pytest

import decided
from helpers.merging import CHOICES, settle
from helpers.repo import question

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("forked")]

ROUNDS = int(os.environ.get("MERGE_ROUNDS", 2))
ASKED = ("question", "options", "input_key", "slot_key", "created_at")


def random_work(repo, rng, words, steps, *, logged):
    """Every text is different, so that one on the wrong decision shows."""
    where = repo.root, "checkout"
    for _ in range(steps):
        known = rng.choice(
            [each.decision_id for each in decided.list_decisions(*where).decisions] or ["0" * 26]
        )
        text, why = next(words), rng.choice([next(words), None])
        asking = {"origin_flow": "charter", "slot_key": text, "input_key": text, "question": f"{text}?"}
        verb, args, options = rng.choice(
            [
                (decided.open_decision, (), asking),
                (decided.open_decision, (), asking | {"options": [next(words), next(words)]}),
                (decided.record_decision, (text,), {"rationale": next(words)}),
                (decided.resolve_decision, (known,), {"final_answer": text, "rationale": why}),
                (decided.defer_decision, (known,), {"rationale": text}),
                (decided.cancel_decision, (known,), {"rationale": text}),
                (decided.supersede_decision, (known,), {"final_answer": text, "rationale": next(words)}),
            ]
        )
        with suppress(decided.DecisionError):
            verb(*where, *args, **options)
    if not logged:  # Most of Spec Kitty's own decisions have no events.
        repo.log.unlink(missing_ok=True)


def told(repo):
    """By id: how each question was asked, and its outcomes."""
    found = {}
    for each in decided.list_decisions(repo.root).decisions:
        history = decided.show_decision(repo.root, "checkout", each.decision_id).history[1:]
        outcomes = {(step.status, step.at, step.final_answer, step.rationale) for step in history}
        found[each.decision_id] = [getattr(each, field) for field in ASKED], outcomes
    return found


def is_whole(now, ours, theirs, chosen):
    for decision_id, (asked, outcomes) in (*ours.items(), *theirs.items()):
        ever = ours.get(decision_id, ((), set()))[1] | theirs.get(decision_id, ((), set()))[1]
        needed = latest(ever) & outcomes if decision_id not in chosen else set()
        if decision_id not in now or now[decision_id][0] != asked:
            return False
        if decision_id not in chosen and not (now[decision_id][1] <= ever and needed <= now[decision_id][1]):
            return False
    return set(now) == set(ours) | set(theirs)


def latest(outcomes):
    return {each for each in outcomes if each[0].final} or outcomes


@pytest.mark.parametrize("choice", CHOICES)
@pytest.mark.parametrize("layout", ["logged", "unlogged", "loose"])
@pytest.mark.parametrize("seed", range(ROUNDS))
def test_whatever_is_kept_of_a_conflict_the_gate_notices_and_repair_is_exact(repo, seed, layout, choice):
    rng = random.Random(f"{seed} {layout} {choice}")
    words, sides = (f"word{number}" for number in itertools.count()), []
    if layout == "loose":
        repo.write("decided.toml", 'loose_missions = ["*"]')
    repo.ask(flow="charter")
    for name in ("main", "a", "b"):
        if name != "main":
            repo.git("switch", "--quiet", "--create", name, "main")
        random_work(repo, rng, words, rng.randint(2, 6), logged=layout != "unlogged")
        repo.commit(name)
        sides.append(told(repo))
    base, ours, theirs = sides
    verb, moment = rng.choice(["merge", "merge", "rebase"]), rng.choice(["at once", "added", "committed"])
    repo.git(verb, "a", check=False)
    settle(repo, choice)
    if moment != "at once":
        repo.git("add", "--all")
    if moment == "committed":
        repo.git("-c", "core.editor=true", verb, "--continue", check=False)
    # A finished rebase has rewritten the branch, so no commit has what was left out of its own work.
    both_changed = {each for each in base if base[each] not in (ours[each], theirs[each])}
    rewritten = (verb, moment) == ("rebase", "committed") and choice.startswith("our")
    chosen = both_changed if rewritten else set()

    if {"LOST_DECISION", "LEDGER_UNREADABLE"}.isdisjoint(repo.kinds()):
        assert is_whole(told(repo), ours, theirs, chosen), "the gate noticed nothing"

    notes = repo.ok("repair")["changes"]

    assert is_whole(told(repo), ours, theirs, chosen), (verb, moment, notes)
    assert not repo.ok("repair")["changed"]
    report = repo.report("--strict")["findings"]
    left = {each["kind"] for each in report if each["decision_id_or_ref"] not in chosen}
    assert left <= {"OPEN_DECISION", "CONFLICTING_OUTCOMES", "DUPLICATE_KEY"}


@pytest.mark.usefixtures("either_layout")
@pytest.mark.parametrize("committed", [True, False])
@pytest.mark.parametrize("lost", ["the decision", "its answer"])
def test_what_only_a_page_holds_is_restored_from_git_or_else_from_the_page(repo, committed, lost):
    repo.answered(key="first", text="What first?")
    decision_id = repo.ask("--option", "A", "--option", "B", "--tag", "t") if lost == "its answer" else None
    before = repo.snapshot()
    decision_id = decision_id or repo.ask("--option", "A", "--option", "B", "--tag", "t")
    repo.ok("resolve", decision_id, "--final-answer", "# <A>", "--rationale", "Why\n\nnot")
    whole, rows = repo.ok("show", decision_id), repo.rows()
    if committed:
        repo.commit()
    for path in (repo.index, repo.log, repo.details_file(decision_id)):
        old = before.get(path.relative_to(repo.root))
        path.write_bytes(old) if old else path.unlink(missing_ok=True)
    if committed:
        repo.commit()

    [finding] = repo.ok("verify", exit_code=1)["findings"]
    assert (finding["kind"], finding["decision_id_or_ref"]) == ("LOST_DECISION", decision_id)
    done = repo.sh(finding["fix"])

    assert ("from git's history" if committed else "check its wording") in done.stdout
    assert repo.ok("show", decision_id) | {"history": 0} == whole | {"history": 0}
    assert repo.kinds("--strict") == []
    assert not committed or repo.rows() == rows
    assert repo.index.exists() != repo.all_loose


@pytest.mark.usefixtures("either_layout")
@pytest.mark.parametrize("typed", ["It's PostgreSQL", "_(none)_\n\nIt's PostgreSQL"])
def test_an_answer_typed_into_a_waiting_page_is_for_resolve_and_not_for_repair(repo, typed):
    decision_id, _ = repo.deferred(flow="charter")
    page = repo.page(decision_id)
    page.write_text(page.read_text().replace("answer\n\n_(none)_", f"answer\n\n{typed}"))

    [finding] = repo.report()["findings"]
    reply = repo.ok("repair")
    assert (finding["kind"], reply["changed"]) == ("LOST_DECISION", False)
    assert finding["fix"] in reply["left_alone"][0]["what"]
    assert repo.sh(finding["fix"]).returncode == 0

    assert (repo.ok("show", decision_id)["final_answer"], repo.kinds("--strict")) == ("It's PostgreSQL", [])
    assert "## Final answer\n\nIt's PostgreSQL\n\n## Rationale" in page.read_text()


def test_a_decision_that_was_removed_and_put_back_is_not_taken_for_reverted(repo):
    repo.commit()
    decision_id = repo.answered()
    repo.commit()
    for _ in ("removed", "put back"):
        repo.git("revert", "--no-edit", "HEAD")
    repo.git("rm", repo.page(decision_id))
    assert repo.kinds() == ["LEDGER_OUT_OF_STEP"]
    repo.ok("repair")
    repo.assert_in_step()


def test_notes_and_files_that_are_no_decision_are_no_loss(repo):
    page = repo.page(repo.ask(flow="charter"))
    page.write_text(
        page.read_text().replace("## Rationale", "<!-- ask ops -->\n\n## Notes\n\nPG?\n\n## Rationale")
    )
    repo.write(repo.page("0" * 26), "Only my notes.\n")
    assert repo.kinds() == ["OPEN_DECISION"]


def test_a_reworded_page_does_not_make_a_shared_text_look_misplaced(repo):
    for key in "ab":
        repo.ok("cancel", decision_id := repo.ask(key=key), "--rationale", "Out of scope")
    repo.log.unlink()
    page = repo.page(decision_id)
    page.write_text(page.read_text().replace("Out of scope", "Not for this release"))
    assert (repo.kinds("--strict"), repo.ok("repair")["changed"]) == ([], False)


def test_a_question_that_is_corrected_in_the_index_stays_and_one_that_is_swapped_does_not(repo):
    repo.ask(key="a", text="Wich queue?"), repo.ask(key="b", text="Which region?")
    repo.index.write_text(repo.index.read_text().replace("Wich", "Which"))
    assert not repo.ok("repair")["changed"]

    repo.index.write_text(repo.index.read_text().replace("Which region?", "Wich queue?"))
    assert "another decision's text" in repo.report()["findings"][0]["detail"]
    repo.ok("repair")
    assert repo.entries()[1]["question"] == "Which region?"


@pytest.mark.parametrize("name", ["decisions/index.json", "status.events.jsonl", "meta.json", "page"])
def test_a_write_does_not_start_afresh_over_a_tracked_file_that_was_deleted(repo, name):
    call = "record", "Use UTC", "--rationale", "Zones"
    general = type(repo)(repo.root, "general")
    page = general.page(repo.ok(*call)["decision_id"])
    page.write_text(page.read_text() + "\nA note.\n")
    repo.commit()
    (page if name == "page" else general.mission / name).unlink()

    assert "git tracks it" in repo.fails("LEDGER_UNREADABLE", *call)["error"]

    repo.ok("repair")
    assert (repo.git("status", "--porcelain"), repo.ok(*call)["idempotent"]) == ("", True)


@pytest.mark.usefixtures("either_layout")
def test_no_write_makes_a_mission_that_a_sparse_checkout_leaves_out(repo):
    repo.recorded("Old")
    repo.commit()
    repo.git("sparse-checkout", "set", "src")
    for call in (
        ("record", "New", "--rationale", "Why"),
        ("mission", "new", "checkout"),
        (*question(), "--mission", "checkout"),
    ):
        assert "git sparse-checkout add kitty-specs/" in repo.fails("LEDGER_UNREADABLE", *call)["error"]
