"""`diff`: what a branch decided."""

import json
import re
import subprocess

import pytest
from markdown_it import MarkdownIt

from decided.gate.summary import NOTHING
from helpers.documents import adr, log
from helpers.repo import Repo

WHY = "--rationale", "Plans changed"
LISTS = "decided", "reversed", "waiting", "removed", "amended", "touched", "leads", "findings"


def fork(repo):
    repo.commit()
    repo.git("switch", "--quiet", "--create", "topic")


def ids(decisions):
    return [each["decision_id"] for each in decisions]


def pairs(changes):
    return [(each["old"]["decision_id"], each["new"] and each["new"]["decision_id"]) for each in changes]


def markdown(repo, *refs):
    done = repo.run("diff", *refs, "--format", "markdown")
    assert done.exit_code == 0, done.stderr
    return done.stdout


@pytest.fixture(params=["the work tree", "two refs"])
def diff(request, repo):
    """Both ways must say the same. With two refs, the work tree is elsewhere and in disarray."""

    def of_refs():
        repo.commit()
        repo.git("switch", "--quiet", "main")
        repo.recorded("Main has moved on")
        repo.commit()
        repo.write(repo.index, "damaged")
        return repo.ok("diff", "main..topic")

    return of_refs if request.param == "two refs" else lambda: repo.ok("diff")


def test_a_branch_with_nothing_to_say_is_one_line(repo):
    repo.answered()
    repo.deferred(key="old")
    fork(repo)
    repo.write("src/a.py", "x\n")
    assert [repo.ok("diff")[key] for key in LISTS] == [[]] * len(LISTS)
    assert markdown(repo) == repo.run("diff").stdout == f"{NOTHING}\n"


def test_answers_reversals_and_questions(repo, diff):
    asked, dead = repo.ask(key="asked"), repo.ask(key="dead")
    replaced, withdrawn, reopened, linked = (repo.answered(key=key) for key in "abcd")
    fork(repo)
    repo.ok("resolve", asked, "--final-answer", "Yes")
    between = repo.ok("supersede", replaced, "--final-answer", "MySQL", *WHY)["decision_id"]
    last = repo.ok("supersede", between, "--final-answer", "SQLite", *WHY)["decision_id"]
    repo.ok("withdraw", withdrawn, dead, *WHY)
    again = repo.ok("reopen", reopened, *WHY, "--owner", "Sam")["decision_id"]
    recorded = repo.recorded("Use one database")
    repo.ok("supersede", linked, "--with", recorded, *WHY)
    found = diff()
    assert ids(found["decided"]) == [asked, last, recorded]
    assert pairs(found["reversed"]) == [
        (dead, None),
        (replaced, last),
        (withdrawn, None),
        (reopened, again),
        (linked, recorded),
    ]
    assert [(each["decision_id"], each["owner"]) for each in found["waiting"]] == [(again, "Sam")]
    assert found["removed"] == found["findings"] == []


def test_touched_files_violations_and_leads(repo, diff):
    repo.write("src/clock.py", "old = now()\n")
    repo.commit()
    clock = repo.recorded("Use UTC", "--file", "src/*.py", "--forbid", r"now\(\)")
    named = repo.recorded("Only lib/pay.py may charge")
    repo.recorded("Untouched")
    fork(repo)
    repo.write("src/clock.py", "old = now()\nnew = now()\n")
    repo.write("lib/pay.py", "x\n")
    found = diff()
    assert [(each["decision"]["decision_id"], each["files"]) for each in found["touched"]] == [
        (clock, ["src/clock.py"])
    ]
    assert [(each["decision_id"], each["files"]) for each in found["leads"]] == [(named, ["lib/pay.py"])]
    assert [(each["kind"], each["line"]) for each in found["findings"]] == [("DECISION_VIOLATED", 2)]


def test_a_deleted_mission_is_removed_and_a_moved_one_is_not(repo, diff):
    repo.answered()
    gone = repo.recorded("Use UTC", "--mission", "general")
    fork(repo)
    repo.git("rm", "-rq", "kitty-specs/general")
    repo.git("mv", "kitty-specs/checkout", "kitty-specs/till")
    found = diff()
    assert (ids(found["removed"]), found["decided"]) == ([gone], [])


def test_a_dropped_pattern_and_an_answer_edited_by_hand_are_shown(repo, diff):
    edited, weakened = repo.answered("Stripe"), repo.recorded("Use UTC", "--forbid", "now")
    fork(repo)
    repo.ok("amend", weakened, "--drop-forbid", "now")
    for path in (repo.index, repo.log, repo.page(edited)):
        path.write_text(path.read_text().replace("Stripe", "Adyen"))
    found = diff()
    assert (pairs(found["amended"]), pairs(found["reversed"])) == ([(weakened, weakened)], [(edited, edited)])


def test_a_mission_behind_a_link_is_compared(repo, diff):
    old = repo.answered()
    (repo.root / "docs").mkdir()
    repo.mission.rename(repo.root / "docs/checkout")
    repo.mission.symlink_to("../docs/checkout")
    fork(repo)
    new = repo.ok("supersede", old, "--final-answer", "SQLite", *WHY)["decision_id"]
    found = diff()
    assert (pairs(found["reversed"]), found["findings"]) == ([(old, new)], [])


def test_a_damaged_ledger_is_a_finding_and_not_a_removal(repo):
    repo.answered()
    fork(repo)
    repo.write(repo.index, "{")
    done = repo.run("diff")
    assert (done.exit_code, "Failing the gate" in done.stdout, "Removed" in done.stdout) == (0, True, False)
    assert "were not compared" in done.stderr


def test_before_the_first_commit_everything_is_new(repo):
    assert [repo.answered()] == ids(repo.ok("diff")["decided"])


@pytest.mark.parametrize("refs", ["nowhere", "main..nowhere", "--output=x", "main..--output=x"])
def test_an_unknown_ref_is_named(repo, refs):
    repo.commit()
    done = repo.run("diff", "--", refs)
    assert (done.exit_code, refs.rpartition("..")[2] in done.stderr) == (1, True)


def test_a_crafted_tree_writes_nothing_outside_the_scratch_folder(repo, tmp_path):
    def stored(*command, given):
        return subprocess.run(
            ["git", *command], cwd=repo.root, input=given, text=True, capture_output=True
        ).stdout.strip()

    repo.commit()
    (outside := tmp_path / "outside").mkdir()
    link = stored("hash-object", "-w", "--stdin", given=str(outside))
    inner = stored("mktree", given=f"100644 blob {link}\tspec.md\n")
    tree = stored("mktree", given=f"120000 blob {link}\tspecs\n040000 tree {inner}\tspecs\n")
    commit = repo.git("commit-tree", tree, "-p", "HEAD", "-m", "Crafted").strip()
    assert "behind a link" in repo.run("diff", f"main..{commit}").stderr
    assert list(outside.iterdir()) == []


def test_the_markdown_leads_with_reversals_and_violations(repo):
    old = repo.answered("PostgreSQL")
    repo.recorded("Use UTC", "--forbid", "now")
    fork(repo)
    repo.recorded("Charge in cents")
    new = repo.ok("supersede", old, "--final-answer", "SQLite", *WHY)
    repo.write("a.py", "now\n")
    repo.git("add", "a.py")
    text = markdown(repo)
    assert re.findall(r"### (\w+)", text) == ["Reversed", "Violated", "Decided", "Violations"]
    assert f"Which database? ~~PostgreSQL~~ → **SQLite** ([checkout]({new['path']}))" in text
    assert "[a.py\\:1](a.py#L1)" in text


def test_stored_text_stays_text_and_mentions_nobody(repo):
    said = "@octocat fixes #12 <img src=x> ![a](http://x.test) **b** `c` _d_ | ~~e~~ www.x.test &amp; \\ <!--"
    fork(repo)
    decision_id = repo.ask("--owner", said, text=f"{said}\n# Title")
    repo.ok("defer", decision_id, "--rationale", said)
    repo.ok("record", said, "--rationale", said, "--resolved-by", "@octocat")
    tokens = MarkdownIt().enable("strikethrough").parse(markdown(repo))
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type.rpartition("_")[0] or child.type for child in inline} == {"text", "link", "strong"}
    assert all(
        child.attrs["href"].startswith("kitty-specs/") for child in inline if child.type == "link_open"
    )
    shown = "".join(child.content for child in inline)
    assert not re.search(r"@\w|#\d", shown)
    assert said in shown.replace("\u200b", "")


def test_a_huge_change_fits_in_a_comment_and_keeps_each_section(repo):
    fork(repo)
    entry = {"origin_flow": "plan", "question": "<@字>" * 200, "created_at": "2026-01-01T00:00:00Z"}
    answer = {"status": "resolved", "final_answer": "&" * 999, "resolved_at": "2026-01-02T00:00:00Z"}
    entries = [
        entry
        | {"decision_id": f"{n:026}", "slot_key": f"k{n}", "input_key": "k", "status": "open"}
        | (answer if n % 2 else {})
        for n in range(600)
    ]
    repo.write(repo.index, json.dumps({"entries": entries}))
    text = markdown(repo)
    assert len(text.encode()) < 65_000
    assert re.findall(r"### (.*)", text) == ["Decided (300)", "Waiting for an answer (300)"]


def test_a_folder_without_git_is_told_so(tmp_path):
    (tmp_path / "plain").mkdir()
    assert "in a git repository" in Repo(tmp_path / "plain").fails("DECISION_INVALID_INPUT", "diff")["error"]


def test_a_team_that_only_writes_records_gets_a_summary(repo, diff):
    adr(repo, 1, "Queue", "Use Kafka")
    adr(repo, 2, "Clock", "Times are in UTC", front="files: [src/clock.py]")
    adr(repo, 3, "Mail", "Use a relay. It costs little.")
    adr(repo, 4, "Cache", "Use Redis")
    moved, gone = adr(repo, 5, "Logs", "As JSON"), adr(repo, 6, "Fonts", "Inter")
    adr(repo, 7, "Hosting", "One machine")
    log(repo, {"Refunds": "Thirty days"})
    fork(repo)
    adr(repo, 8, "Transport", "Use SQS", "Accepted. Supersedes ADR-1")
    adr(repo, 3, "Mail", "Use a relay. It costs nothing.")
    adr(repo, 4, "Cache", "Use Redis", "Deprecated")
    adr(repo, 7, "Hosting", "Two machines")
    adr(repo, 9, "Search", "Use Solr", "Proposed")
    moved.rename(moved.with_name("0010-logs.md")), gone.unlink()
    log(repo, {"Invoices": "Numbered by shop", "Refunds": "Thirty days"})
    repo.write("src/clock.py", "now = 1")

    found = diff()

    def titles(decisions):
        return sorted(each["title"] for each in decisions)

    assert titles(found["decided"]) == ["Hosting", "Invoices", "Transport"]
    assert {(e["old"]["final_answer"], e["new"] and e["new"]["final_answer"]) for e in found["reversed"]} == {
        ("Use Kafka", "Use SQS"),
        ("Use Redis", None),
        ("One machine", "Two machines"),
    }
    assert (titles(found["waiting"]), titles(found["removed"])) == (["Search"], ["Fonts"])
    assert titles(each["new"] for each in found["amended"]) == ["Mail"]
    assert titles(each["decision"] for each in found["touched"]) == ["Clock"]
    assert found["findings"] == found["weakened"] == []


def test_a_rule_for_a_record_is_an_amendment(repo, diff):
    adr(repo, 1, "Clock", "Times are in UTC")
    fork(repo)
    repo.ok("amend", repo.ok("list")["decisions"][0]["decision_id"], "--forbid", "localtime")
    found = diff()
    assert (found["decided"], [each["new"]["forbid"] for each in found["amended"]]) == ([], [["localtime"]])


def test_ending_a_rule_by_editing_its_record_is_shown_first(repo, diff):
    adr(repo, 1, "Clock", "Times are in UTC")
    repo.ok("amend", repo.ok("list")["decisions"][0]["decision_id"], "--forbid", "localtime")
    fork(repo)
    adr(repo, 1, "Clock", "Times are in UTC", "Deprecated")
    assert [each["detail"] for each in diff()["weakened"]] == ["'Clock' no longer forbids localtime"]


def test_accepting_a_record_shows_the_old_lines_that_its_rule_forbids(repo):
    adr(repo, 1, "Clock", "Times are in UTC", "Proposed")
    repo.ok("amend", repo.ok("list")["decisions"][0]["decision_id"], "--forbid", "localtime")
    repo.write("src/a.py", "localtime()")
    fork(repo)
    adr(repo, 1, "Clock", "Times are in UTC")
    assert [each["path"] for each in repo.ok("diff")["warnings"]] == ["src/a.py"]


def test_another_missions_research_is_a_lead_for_a_file_that_it_names(repo, diff):
    repo.write("kitty-specs/checkout/research.md", "## Queue\n\n**Decision**: Use SQS, in `src/jobs.py`\n")
    repo.write("src/jobs.py", "")
    fork(repo)
    repo.write("src/jobs.py", "import sqs\n")
    assert [(each["question"], each["files"]) for each in diff()["leads"]] == [("Queue", ["src/jobs.py"])]


def test_the_place_to_answer_is_on_the_forks_branch_where_it_can_be_edited(repo, tmp_path, monkeypatch):
    fork(repo)
    repo.ask()
    event = {"pull_request": {"number": 1, "head": {"repo": {"full_name": "fork/shop"}}}}
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(repo.write(tmp_path / "event.json", json.dumps(event))))
    monkeypatch.setenv("GITHUB_REPOSITORY", "shop/shop")
    monkeypatch.setenv("GITHUB_HEAD_REF", "pay/now")
    assert (
        "(https://github.com/fork/shop/blob/pay/now/kitty-specs/" in markdown(repo).partition("Write the")[2]
    )


def test_what_an_uncommitted_merge_brings_from_the_base_is_not_the_branchs(repo):
    repo.commit()
    repo.git("branch", "work")
    repo.recorded("From the base")
    repo.commit()
    repo.git("switch", "--quiet", "work")
    repo.git("merge", "--no-ff", "--no-commit", "main")
    own = repo.recorded("From the branch")
    assert [each["decision_id"] for each in repo.ok("diff")["decided"]] == [own]
