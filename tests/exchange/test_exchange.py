"""`import` and `export`."""

import csv
import io
import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from helpers.repo import SAMPLES, Repo, needs_samples
from helpers.transcripts import Claude

LOG = """\
# [2026-01-01 00:00] DECISION: an example in a comment
[2026-03-01 09:00] DECISION: parse with a regex
  REASON: the file is small,
    and it is quick
  FILES: src/parse.py,
         tests/
  STATUS: LOCKED.

[2026-03-01 10:00] DECISION: sign in by café token
  REASON: one client
  STATUS: OPEN

  [YYYY-MM-DD HH:MM] DECISION: <what you chose>
    STATUS: LOCKED
[2026-02-01 08:00] DECISION: parse with a grammar
  REASON: it grew
  SUPERSEDES: 2026-03-01 09:00
  STATUS: REVISED
"""


@pytest.fixture
def repo(empty):
    return Repo(empty.root, "general")


def by_question(repo):
    return {decision["question"]: decision for decision in repo.ok("list")["decisions"]}


def adr(repo, number, top="", status=None, end=""):
    sections = f"## Status\n\n{status}\n\n" if status else ""
    text = f"# {number}. R{number}\n\n{top}\n\n{sections}"
    text += f"## Context\n\nWhy {number}.\n\n## Decision\n\nDo {number}.\n{end}"
    return repo.write(f"doc/adr/{number:04}-r{number}.md", text)


def chains(repo):
    """For each record, the record that replaces it."""
    decisions = by_question(repo)
    names = {decision["decision_id"]: question for question, decision in decisions.items()}
    return {question: names[d["superseded_by"]] for question, d in decisions.items() if d["superseded_by"]}


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.encode("cp1252"),
    ],
)
def test_a_decision_log_keeps_its_dates_reasons_files_and_links(repo, saved):
    path = repo.write("decisions.txt", saved(LOG))
    before = repo.snapshot()
    assert (repo.ok("import", path, "--dry-run")["imported"], repo.snapshot()) == (3, before)

    assert repo.ok("import", path)["problems"] == []

    first = by_question(repo)["parse with a regex"]
    assert (first["created_at"], first["rationale"]) == (
        "2026-03-01T09:00:00.000000Z",
        "the file is small, and it is quick",
    )
    assert (first["files"], first["origin"]) == (["src/parse.py", "tests"], "recorded")
    assert by_question(repo)["sign in by café token"]["status"] == "open"
    assert chains(repo) == {"parse with a regex": "parse with a grammar"}
    repo.assert_in_step()


def test_a_repeat_takes_only_what_is_new_and_an_open_entry_is_canceled_by_its_successor(repo):
    path = repo.write("decisions.txt", LOG)
    repo.ok("import", path)
    repo.ok(
        "supersede",
        by_question(repo)["parse with a grammar"]["decision_id"],
        "--final-answer",
        "By hand",
        "--rationale",
        "x",
    )
    before = repo.snapshot()
    again = repo.ok("import", path)
    assert (again["unchanged"], again["problems"], repo.snapshot()) == (3, [], before)

    path.write_text(LOG + "[2026-03-02 09:00] DECISION: sign in by key\n  SUPERSEDES: 2026-03-01 10:00\n")

    assert repo.ok("import", path)["imported"] == 1
    assert (by_question(repo)["sign in by café token"]["status"], repo.kinds("--strict")) == ("canceled", [])
    repo.assert_in_step()


def test_what_cannot_be_read_is_reported_by_line_and_the_rest_is_taken(repo):
    entries = [
        "[2026-03-01 09:00] DECISION: good",
        "[2026-03-01 09:00] DECISION: the same minute",
        "[01/02/2026] DECISION: unclear day",
        "[2026-03-02 09:00] DECISION: odd\n  STATUS: MAYBE",
        "[2026-03-03 09:00 DECISION: no bracket",
        "[2026-03-04 09:00] DECISION:",
        "[2026-03-05 09:00] DECISION: lost link\n  SUPERSEDES: 2020-01-01 00:00\n  FILES: ../out",
        "[2026-03-06 09:00] DECISION: itself\n  SUPERSEDES: 2026-03-06 09:00",
    ]
    reply = repo.ok("import", repo.write("decisions.txt", "\n".join(entries)).name)
    assert [(problem["path"], problem["line"]) for problem in reply["problems"]] == [
        ("decisions.txt", n) for n in (3, 4, 6, 7, 8, 8, 11)
    ]
    assert set(by_question(repo)) == {"good", "the same minute", "lost link", "itself"}


@pytest.mark.parametrize("path", ["missing", "notes.md", "."])
def test_a_path_with_no_decisions_is_refused(repo, path):
    repo.write("notes.md", "# Notes\n\nJust words.\n")
    repo.fails("DECISION_INVALID_INPUT", "import", path)


@pytest.mark.parametrize(
    "form",
    [
        "---\nstatus: {}\ndate: 2024-03-05\n---\n# Title\n",
        "#\u00a0Title\n\n*\u00a0Status:\u00a0{}\n* Date: 5 March 2024\n",
        "# Title\n\n**Status:** {}  \n**Date**: 2024/3/5\n",
        "# ADR-007: Title\n\n| Status | {} |\n|---|---|\n| Date | March 5th, 2024 |\n",
        "# Title\n\n| Date | Status | Author |\n|---|---|---|\n| 2024-03-05 | {} | Sam |\n",
        "Title\n=====\n\nDate: 2024-03-05\n\n## Status\n\n{}\n",
        "# Title\n\nDate: 2024-03-05\n\n## Status: {}\n",
    ],
)
@pytest.mark.parametrize(
    ("word", "status"), [("Accepted", "resolved"), ("PROPOSED", "open"), ("rejected", "canceled")]
)
def test_status_and_date_are_read_wherever_a_template_puts_them(repo, form, word, status):
    repo.write(
        "adr/0007-title.md", form.format(word) + "\n## Decision\n\nDo it.\n\n```\n## Status\n\nDraft\n```\n"
    )
    assert repo.ok("import", "adr")["problems"] == []
    decision = by_question(repo)["Title"]
    assert (decision["status"], decision["created_at"][:10]) == (status, "2024-03-05")


def test_madr_gives_options_answer_and_reason_and_no_status_or_date_means_accepted_at_the_first_commit(repo):
    madr = "# Queue\n\n## Considered Options\n\n* Redis\n* Kafka\n\n"
    madr += '## Decision Outcome\n\nChosen option: "Redis", because we run it.\n'
    path = repo.write("docs/decisions/0001-queue.md", madr)
    for name in ("index.md", "README.md", "adr-template.md", "0000-template.md"):
        repo.write(path.with_name(name), madr)
    repo.git("add", ".")
    repo.git("commit", "--message", "Add", "--date", "2023-05-06T10:00:00+02:00")
    path.write_text(madr + "\n")
    repo.commit()

    assert repo.ok("import", "docs/decisions")["imported"] == 1

    [d] = by_question(repo).values()
    assert (d["status"], d["options"], d["final_answer"], d["rationale"]) == (
        "resolved",
        ["Redis", "Kafka"],
        "Redis",
        "we run it.",
    )
    assert d["created_at"] == "2023-05-06T08:00:00.000000Z"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"status": "Superceded by [2. R2](0002-r2.md)"}, {}),
        ({"status": "Superseded by\nADR-0002"}, {}),
        ({"top": "* Status: superseeded by ADR 2 on 2024-01-01"}, {}),
        ({"top": "Superseded-by: 0002"}, {}),
        (
            {},
            {"status": "Accepted\n\nSupercedes [1. It replaces 3](0001-r1.md)\n\nAmends [3. R3](0003-r3.md)"},
        ),
        ({}, {"top": "**Supersedes:** ADR-1"}),
        ({}, {"status": "Accepted\n\nSupersedes:\n\n- [1. R1](0001-r1.md)"}),
        ({}, {"top": "* Supersedes:\n  * [1. R1](0001-r1.md)"}),
        ({}, {"end": "\nThis ADR supersedes [ADR-0001](0001-r1.md).\n"}),
        ({"status": "Superseded on 2024-01-01 by [2. R2](0002-r2.md)"}, {}),
        ({}, {"end": "\n## Links\n\n- Supersedes [R1](../adr/0001-r1.md)\n- Relates to [R3](0003-r3.md)\n"}),
        ({"status": "Superseded by ADR-2"}, {"status": "Accepted, supersedes ADR-1"}),
    ],
)
def test_a_chain_is_there_whichever_record_states_it_and_however_it_is_spelled(repo, old, new):
    adr(repo, 1, **old), adr(repo, 2, **new), adr(repo, 3)
    assert repo.ok("import", "doc/adr")["problems"] == []
    assert (chains(repo), repo.kinds("--strict")) == ({"R1": "R2"}, [])
    assert by_question(repo)["R1"]["final_answer"] == "Do 1."


def test_a_record_that_supersedes_two_settles_the_second(repo):
    adr(repo, 1), adr(repo, 2), adr(repo, 3, status="Accepted. Supersedes ADR-1 and ADR-2")
    repo.ok("import", "doc/adr")
    one, two, three = (by_question(repo)[f"R{n}"] for n in (1, 2, 3))
    settles = json.loads(repo.page(three["decision_id"]).with_suffix(".json").read_text())["settles"]
    assert (three["supersedes"], [each["decision_id"] for each in settles]) == (
        one["decision_id"],
        [two["decision_id"]],
    )
    assert (repo.listed("--current"), repo.kinds("--strict")) == ([three["decision_id"]], [])


def test_a_proposal_supersedes_nothing_until_it_is_accepted(repo):
    adr(repo, 1), adr(repo, 2, status="Proposed\n\nSupersedes ADR-1")
    repo.ok("import", "doc/adr")
    assert (chains(repo), by_question(repo)["R2"]["status"]) == ({}, "open")

    adr(repo, 2, status="Accepted\n\nSupersedes ADR-1")

    assert repo.ok("import", "doc/adr")["updated"] == 1
    assert repo.ok("stats")["most_reversed"][0]["subject"] == "R1"
    assert (chains(repo), repo.kinds("--strict")) == ({"R1": "R2"}, [])


def test_a_record_that_was_edited_since_is_shown_as_it_is_now_and_its_copy_is_not_rewritten(repo):
    path = adr(repo, 1)
    repo.ok("import", path)
    path.write_text(path.read_text().replace("Do 1", "Do not"))
    assert "decided supersede" in repo.ok("import", path)["problems"][0]["detail"]
    assert by_question(repo)["R1"]["final_answer"] == "Do not."
    path.unlink()
    assert by_question(repo)["R1"]["final_answer"] == "Do 1."


def test_a_spec_kit_specs_clarifications_are_imported(repo):
    spec = """# Spec\n\n## Clarifications\n\n### Session 2026-02-03\n
- Q: May a guest pay? → A: Yes, by card
- **Q:** How long are carts
  kept? -> **A:** A day
- just a note\n\n### Session 2026-02-09\n
- Q: May a guest pay?
  - A: No\n\n## Requirements\n\n- Q: Not here? → A: No\n"""
    repo.write("specs/001-cart/spec.md", spec)
    repo.write("specs/001-cart/plan.md", "# Plan\n")

    reply = repo.ok("import", "specs")

    assert [problem["line"] for problem in reply["problems"]] == [10]
    current = {
        (d["question"], d["final_answer"], d["created_at"][:10])
        for d in repo.ok("list", "--current")["decisions"]
    }
    assert current == {
        ("May a guest pay?", "No", "2026-02-09"),
        ("How long are carts kept?", "A day", "2026-02-03"),
    }
    assert repo.ok("import", "specs/001-cart/spec.md")["unchanged"] == 3


def test_each_missions_decisions_go_into_that_mission_unless_one_is_named(repo):
    for name in ("001-cart", "002-jobs"):
        repo.write(f"specs/{name}/spec.md", "# Spec\n")
        repo.write(f"specs/{name}/research.md", f"## Store of {name}\n\n**Decision**: SQLite\n")
    repo.write("specs/001-cart/checklists/ready.md", "# Ready\n\n**Status**: Approved\n\n## Decision\n\nGo\n")
    before = repo.snapshot()
    assert (repo.ok("import", "specs", "--dry-run")["imported"], repo.snapshot()) == (2, before)

    repo.ok("import", "specs/002-jobs", "--mission", "general")
    reply = repo.ok("import", "specs")

    assert (reply["missions"], reply["imported"], reply["problems"]) == (["001-cart", "general"], 1, [])
    assert by_question(repo)["Store of 001-cart"]["mission_slug"] == "001-cart"


@pytest.mark.parametrize(
    ("name", "title"), [("0001-other.md", "R1"), ("0009-r1.md", "R1"), ("0001-new.md", "New")]
)
def test_a_renamed_record_is_the_same_decision_and_can_be_superseded(repo, name, title):
    path = adr(repo, 1)
    repo.ok("import", "doc/adr")
    path.rename(path.with_name(name)).write_text(f"# {title}\n\n## Decision\n\nDo 1.\n")
    adr(repo, 2, status=f"Accepted. Supersedes [it]({name})")
    reply = repo.ok("import", "doc/adr")
    assert (reply["imported"], reply["problems"], chains(repo)) == (1, [], {"R1": "R2"})


def test_an_answer_past_the_limit_is_cut_and_that_is_reported(repo):
    path = adr(repo, 1, end="é" * 40_000)
    assert "cut to the limit" in repo.ok("import", "doc/adr")["problems"][0]["detail"]
    path.unlink()
    assert by_question(repo)["R1"]["final_answer"].endswith("é…")


@needs_samples
def test_the_shared_samples(repo):
    log, madr = (repo.ok("import", SAMPLES / "import" / name) for name in ("decisions.txt", "madr"))
    assert (log["imported"], madr["imported"], log["problems"] + madr["problems"]) == (48, 7, [])
    assert (len(chains(repo)), repo.kinds()) == (9, ["OPEN_DECISION"])


def story(repo):
    decisions = repo.ok("list")["decisions"]
    answers = {d["decision_id"]: d["final_answer"] for d in decisions} | {None: None}
    kept = (
        "question",
        "status",
        "final_answer",
        "rationale",
        "options",
        "created_at",
        "resolved_at",
        "tags",
        "files",
    )
    return [
        (*(d[key] for key in kept), answers[d["supersedes"]], answers[d["superseded_by"]]) for d in decisions
    ]


@pytest.fixture
def varied(empty):
    repo, awkward = Repo(empty.root), '=SUM(A1) "café"\n---\n## Status\n\nrejected <b> \x1b '
    repo.ok("mission", "new", "checkout")
    first = repo.answered(awkward, "--tag", "+t", "--file", "src", "--option", "3.10", text=awkward)
    second = repo.ok("supersede", first, "--final-answer", "no", "--rationale", "-1")["decision_id"]
    repo.ok("supersede", second, "--final-answer", "null", "--rationale", " @x")
    repo.ok("cancel", repo.ask(key="gone", text="Template"), "--rationale", "\tOut")
    repo.ask(key="open"), repo.deferred(key="later")
    return repo


def test_our_madr_export_imports_as_the_same_decisions(varied, tmp_path):
    out, other = tmp_path / "out", Repo.create(tmp_path / "other")
    theirs = varied.write(out / "0001-index.md", "Not ours")
    files = varied.ok("export", "--format", "madr", "--out", out)["files"]
    assert varied.ok("export", "--format", "madr", "--out", out)["files"] == files
    assert theirs.read_text() == "Not ours"
    theirs.unlink()

    assert other.ok("import", out)["problems"] == []

    assert story(other) == story(varied)
    assert [each.ok("import", out)["unchanged"] for each in (other, varied)] == [6, 6]


def test_no_csv_cell_is_a_formula(varied):
    rows = list(csv.DictReader(io.StringIO(varied.run("export", "--format", "csv").stdout)))
    assert (len(rows), rows[0]["question"][:9], rows[1]["rationale"]) == (6, "'=SUM(A1)", "'-1")
    assert [
        cell for row in rows for cell in row.values() if cell.lstrip(" ").startswith(tuple("=+-@\t\r"))
    ] == []


def test_json_is_exact_and_markdown_is_only_text(varied):
    exported = json.loads(varied.run("export", "--format", "json").stdout)
    assert exported["decisions"] == varied.ok("list")["decisions"][::-1]
    html = MarkdownIt().render(varied.run("export", "--format", "markdown").stdout)
    assert (html.count("<h2>"), html.count("<h3>"), "<b>" in html) == (1, 6, False)
    varied.fails("DECISION_INVALID_INPUT", "export", "--format", "madr")


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("# T\n\n**Date:** 2023-03-04 | **Status:** Rejected | **Author:** Bo", "canceled"),
        ("# T\n\n📌 **Status:** Rejected", "canceled"),
        ("# T\n\n## Current status\n\n~~Accepted~~ Deprecated", "canceled"),
        ("# T\n\n## Status\n\nAccepted\n\nDeprecated 2024-01-01", "canceled"),
        ('+++\nstatus = "rejected"\n+++\n# T', "canceled"),
        ("# T\n\n## Status\n\n- [ ] Proposed\n- [x] Accepted\n- [ ] Rejected", "resolved"),
        ("# T\n\n## Status\n\n却下", "canceled"),
        ("---\ndecided: 2021-03-04\n---\n# Architecture Decision Record\n\n## Title\n\nT", "resolved"),
    ],
)
def test_the_ways_in_which_teams_write_a_status(repo, text, status):
    repo.write("adr/0001-t/README.md", f"{text}\n\n## Decision and Rationale\n\nDo it.\n")
    repo.ok("import", "adr")
    assert by_question(repo)["T"]["status"] == status


@pytest.mark.parametrize(
    "status",
    ["Accepted. It does not supersede ADR-1.", "Partially supersedes ADR-1", "Supersedes None (see ADR-1)"],
)
def test_a_link_that_is_denied_or_partial_retires_nothing(repo, status):
    adr(repo, 1), adr(repo, 2, status=status)
    repo.ok("import", "doc/adr")
    assert chains(repo) == {}


def test_records_of_one_name_in_different_folders_stay_apart_however_the_tree_grows(repo):
    def write(path, title, status):
        repo.write(f"svc/{path}.md", f"# {title}\n\nStatus: {status}\n\n## Decision\n\n{title} it is.\n")

    write("b/0001-db", "B", "Proposed")
    repo.ok("import", "svc/b")
    write("a/0001-db", "A", "Accepted")
    write("b/0002-q", "[API] Q [v2]", "Accepted, supersedes [A](../a/0001-db.md)")

    assert [repo.ok("import", path)["imported"] for path in ("svc", repo.root / "svc", "svc/a")] == [2, 0, 0]
    assert (by_question(repo)["B"]["status"], chains(repo)) == ("open", {"A": "[API] Q [v2]"})


def test_a_link_reaches_an_earlier_import_which_a_repeat_joins_from_any_branch(repo):
    repo.ok("import", adr(repo, 1))
    repo.ok("mission", "new", "search")
    repo.ok("import", adr(repo, 2, status="Accepted, supersedes ADR-0001"))
    repo.git("switch", "--create", "search")
    assert (repo.ok("import", "doc/adr")["unchanged"], chains(repo)) == (2, {"R1": "R2"})


def test_a_record_that_is_split_in_two_starts_no_dispute(repo):
    adr(repo, 1), adr(repo, 2, status="Supersedes ADR-1"), adr(repo, 3, status="Supersedes ADR-1")
    assert (len(repo.ok("import", "doc/adr")["problems"]), repo.kinds()) == (1, [])


def test_a_reason_may_wrap_in_any_way(repo):
    entry = "[2026-04-01 11:00] DECISION: B\n  REASON: one\ntwo\n\n  three\n"
    entry += "  FILES: b.py\n  STATUS: OPEN\n\nProse."
    repo.ok("import", repo.write("decisions.txt", entry))
    assert [by_question(repo)["B"][key] for key in ("rationale", "files", "status")] == [
        "one two three",
        ["b.py"],
        "open",
    ]


def test_the_latest_session_wins_wherever_it_stands(repo):
    older = "### Session 2025-01-02\n\n**Q: Plan A: basic or B: pro?**\nA: Basic\n"
    newer = "### Session 2025-03-02\n\n- Q: Plan A: basic or B: pro? → A: Pro\n"
    for sessions in (older, newer + older):
        repo.ok("import", repo.write("specs/001-a/spec.md", f"## Clarifications\n\n{sessions}"))
    assert [(d["final_answer"], d["superseded_by"] is None) for d in repo.ok("list")["decisions"]] == [
        ("Pro", True),
        ("Basic", False),
    ]


def test_a_static_site_holds_the_ledger_and_nothing_private(repo, tmp_path):
    site = tmp_path / "site"
    repo.ok("mission", "new", "checkout")
    kept, dropped = repo.recorded("PostgreSQL", "--mission", "checkout"), repo.recorded("Use UTC")
    repo.ok("project", "add")
    Claude(repo.root).answered("A private answer", "A private question?")
    repo.ok("capture")
    assert repo.ok("export", "--format", "html", "--out", site)["count"] == 2
    assert (site / f"decisions/{dropped}.html").exists()
    own = repo.write(site / "decisions/own.html", "Mine")

    written = repo.ok("export", "--format", "html", "--out", site, "--mission", "checkout")["files"]

    assert {path for path in site.rglob("*") if path.is_file()} == {own, *map(Path, written)}
    assert sorted(site.glob("decisions/*")) == [site / f"decisions/{kept}.html", own]
    text = "".join(Path(path).read_text() for path in written)
    assert [word for word in ("PostgreSQL", "private", str(tmp_path), "/api/") if word in text] == [
        "PostgreSQL"
    ]


def test_a_static_site_needs_a_folder_with_no_other_index(repo):
    repo.write("site/index.html", "Mine")
    for out in (["--out", "site"], []):
        assert (
            repo.fails("DECISION_INVALID_INPUT", "export", "--format", "html", *out)["details"]["field"]
            == "out"
        )


def test_an_export_replaces_no_missions_file_and_no_folder(repo):
    repo.recorded("Use UTC")
    repo.write("kitty-specs/general/spec.md", "Mine")
    for out, cause in (("kitty-specs/general/spec.md", "own file"), ("kitty-specs", "is a folder")):
        assert (
            cause in repo.fails("DECISION_INVALID_INPUT", "export", "--format", "csv", "--out", out)["error"]
        )


@pytest.mark.parametrize(
    ("form", "out", "theirs"),
    [
        ("html", "site", "site/static/style.css"),
        ("html", "site", "site/index.html"),
        ("html", "site", "site/decisions/{id}.html"),
        *((form, "DECISIONS.md", "DECISIONS.md") for form in ("markdown", "json", "csv")),
    ],
)
@pytest.mark.slow
def test_an_export_replaces_its_own_files_and_no_others(repo, form, out, theirs):
    theirs, call = theirs.format(id=repo.recorded("Use UTC")), ("export", "--format", form, "--out", out)
    for _ in range(2):
        repo.ok(*call)
    repo.write(theirs, "# Decisions\n\nMine.\n")
    assert theirs in repo.fails("DECISION_INVALID_INPUT", *call)["error"]
