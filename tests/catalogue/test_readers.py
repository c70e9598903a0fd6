"""Decisions as teams write them down. No test here needs a file."""
# ruff: noqa: E501 - each sample document is one line

import pytest

from decided.catalogue import registry, vocabulary
from decided.catalogue.fields import state_of
from decided.catalogue.reader import SourceFile
from decided.catalogue.vocabulary import Term
from decided.catalogue.written import ImportProblem, WrittenDecision


def read(text, path="adr/0007-job-queue.md"):
    folder = path.split("/")[-2]
    found = list(registry.read([SourceFile(path, text, folder, is_in_a_folder_of_records=folder == "adr")]))
    problems = [each.detail for each in found if isinstance(each, ImportProblem)]
    return [each for each in found if isinstance(each, WrittenDecision)], problems


def record(text, path="adr/0007-job-queue.md"):
    [item], problems = read(text, path)
    assert problems == []
    return item


def test_no_word_has_two_meanings():
    words = [
        (vocabulary.plain(word), term)
        for term, listed in vocabulary._WORDS.items()
        for word in listed.split(",")
    ]
    assert [word for word, term in words if dict(words)[word] is not term] == []


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (
            "0007-q.rst",
            "#####\nQueue\n#####\n\n:Date: 2024-03-05\n\nStatus\n******\n\n**Draft**\n\nDecision\n********\n\nUse SQS.\n",
        ),
        (
            "0007-q.rst",
            "Queue\n=====\n\n.. list-table::\n\n   * - Status\n     - Draft\n   * - Date\n     - 2024-03-05\n\nDecision\n--------\n\nUse SQS.\n\n.. A comment\n",
        ),
        (
            "0007-q.adoc",
            "= 7. Queue\n:status: draft\n:date: 2024-03-05\n\n// A comment\n[[it]]\n== Decision\n\nUse SQS.\n",
        ),
        (
            "0007-q.adoc",
            "= Queue\n\n|===\n|Status |Draft\n|Date |2024-03-05\n|===\n\n== Decision\n\nUse SQS.\n",
        ),
        (
            "0007-queue.md",
            "| Status | Date |\n|-|-|\n| Draft | 2024-03-05 |\n\n## Context\n\nJobs.\n\n## Decision\n\nUse SQS.",
        ),
        ("0007-queue.md", "# Status\n\nDraft (2024-03-05)\n\n# Context\n\nJobs.\n\n# Decision\n\nUse SQS."),
        (
            "0007-q.md",
            "status: {draft}\ndate: {2024-03-05}\n---\n\n## Queue\n\n## Preferred option\n\nUse SQS.",
        ),
        (
            "0007-q.md",
            "# Queue\n\n**Date** 2024-03-05\n\n**Status** Draft\n\n## 2. Decision and rationale\n\nUse SQS.",
        ),
        ("0007-q.md", "# Queue\n\nDatum: 05.03.2024\n\n## Status\n\nEntwurf\n\n## Entscheidung\n\nUse SQS."),
        ("0007-q.md", "# Queue\n\n- 日付: 2024年3月5日\n- 状態: 提案中\n\n## 決定\n\nUse SQS."),
        (
            "0007-q.md",
            "# Queue\n\n## Changelog\n\n- 2024-04-01: More\n- 2024-03-05: First\n\n## Status: Draft\n\n## Decision: Use SQS.",
        ),
    ],
)
def test_one_record_in_many_forms(path, text):
    item = record(text, f"adr/{path}")
    assert (item.question, item.answer, item.status, f"{item.at:%F}") == (
        "Queue",
        "Use SQS.",
        "open",
        "2024-03-05",
    )


@pytest.mark.parametrize(
    ("written", "state"),
    [
        ("Accepted in May, after the other design was\nrejected by the team.", Term.ACCEPTED),
        ("Proposed. It binds once it is\napproved by the board.", Term.PROPOSED),
        ("2024-05-01 Accepted\n2024-03-01 Proposed", Term.ACCEPTED),
        ("- Proposed\n- Accepted\n- Deprecated in 2025", Term.REJECTED),
        ("Accepted\n\nRejected options are listed below.", Term.ACCEPTED),
        ("Proposed\n\nFinal wording follows the next meeting.", Term.PROPOSED),
        ("Partly superseded", Term.ACCEPTED),
        ("This record was accepted in May", Term.ACCEPTED),
        ("It will be accepted in May", None),
        ("Not yet accepted", Term.PROPOSED),
        ("Proposal", Term.PROPOSED),
        ("![badge](https://example.org/adr-approved-green)", Term.ACCEPTED),
        ("Percolating", None),
    ],
)
def test_what_a_status_says(written, state):
    assert state_of(written) is state


@pytest.mark.parametrize(
    ("outcome", "answer"),
    [
        ('Chosen option: _"SQS"_, because it is managed.', "SQS"),
        ("Chosen option: **SQS** with retries, because it is managed.", "**SQS** with retries"),
        ("We will follow option *B*.", "We will follow option *B*: SQS"),
    ],
)
def test_the_chosen_option_is_whole_and_named(outcome, answer):
    text = f"# Queue\n\n## Options\n\n### A: Kafka\n\n### B: SQS\n\n## Decision Outcome\n\n{outcome}"
    assert record(text).answer == answer


def test_an_options_own_status_or_decision_is_not_the_records():
    text = "# Queue\n\n## Options\n\n### Kafka\n\n#### Status\n\nRejected\n\n#### Decision\n\nNo.\n\n"
    item = record(text + "## Status\n\nAccepted\n\n## Decision\n\nUse SQS.")
    assert (item.status, item.answer) == ("resolved", "Use SQS.")


@pytest.mark.parametrize(
    ("sections", "answer"), [("## Labels\n\nUse two.", "Labels\n\nUse two."), ("", "Queue")]
)
def test_an_answer_that_is_only_a_guess_is_reported(sections, answer):
    [item], [problem] = read(f"# Queue\n\n## Status\n\nAccepted\n\n## Context\n\nJobs.\n\n{sections}")
    assert (item.answer, "No section is named for the decision" in problem) == (answer, True)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("docs/release.md", "# Release checklist\n\nStatus: Approved\n\n## Decision\n\nShip."),
        (
            "phases/01-PLAN.md",
            "---\nstatus: draft\n---\n# Plan\n\n## Context\n\nJobs.\n\n## Summary\n\nDo it.",
        ),
        ("adr/guide.md", "# How to write one\n\n## Tips\n\nBe short."),
        ("adr/ODH-ADR-0000-template.md", "# Title\n\n## Decision\n\nSay what."),
    ],
)
def test_a_checklist_a_report_or_a_template_is_no_decision_and_no_problem(path, text):
    assert read(text, path) == ([], [])


@pytest.mark.parametrize(
    "text",
    [
        "## 1. Queue\n\n**Decision**: Use SQS\n\n**Rationale**: Managed\n\n**Alternatives considered**:\n- Kafka\n",
        "## R-1 — Queue\n\n- **Decision:** Use SQS\n- **Rationale:** Managed\n- **Alternatives:** Kafka\n- **Owner:** Ops",
        "## Decision 2: Queue\n\n**Decision.** Use SQS\n\n**Why.** Managed\n\n**Rejected alternatives.** Kafka\n\n---\n",
        "## Queue\n\n### Decision\n\nUse SQS\n\n### Rationale\n\nManaged\n\n### Alternatives Considered\n\n- Kafka",
        "## Decision 3: Queue\n\n### Decision: **Use SQS**\n\n**Rationale**: Managed\n\n**Alternatives**: Kafka",
        "## D1 — Queue\n\nUse SQS\n\nRationale: Managed\n\nAlternatives considered: Kafka",
        "## Queue\n\n**Décision** : Use SQS\n\n**Justification** : Managed\n\n**Alternatives envisagées** : Kafka",
        "## Decisions\n\n| Topic | Decision | Rationale | Alternatives |\n|-|-|-|-|\n| Queue | Use SQS | Managed | Kafka |\n",
    ],
)
def test_one_researched_decision_in_many_forms(text):
    example = "\n\n## Notes\n\n```\n**Decision**: Only an example\n```\n"
    item = record(f"# Research\n\n{text}{example}", "001-jobs/research.md")
    assert (item.question, item.answer, item.rationale, item.options) == (
        "Queue",
        "Use SQS",
        "Managed",
        ["Kafka"],
    )


def test_a_researched_decision_that_is_open_withdrawn_or_revised_says_so():
    text = """# Research
## Cache
**Decision**: TBD
## Broker (superseded)
**Decision**: RabbitMQ
## Queue
**Decision**: Kafka
- **Size**: small

**Revised decision**: SQS
"""
    (cache, broker, first, revised), _ = read(text, "001-jobs/research.md")
    assert (cache.status, broker.status, revised.supersedes) == ("open", "canceled", [first.key])
    assert first.answer == "Kafka\n- **Size**: small"


@pytest.mark.parametrize(
    "text",
    [
        "## Aclaraciones\n\n- P: Who pays? → R: The shop",
        "## Clarifications Resolved\n\n1. Q1 - Who pays?: The shop",
        "## Clarifications\n\n- **Q: Who pays?** **A: The shop**\n\n```\n- Q: Example? → A: Yes\n```",
        "## Clarifications *(optional)*\n\n### Q1: Who pays?\n\n**Answer**: The shop",
        "## 澄清\n\n- 问\uff1aWho pays? → 答\uff1aThe shop",
    ],
)
def test_one_clarification_in_many_forms(text):
    item = record(f"# Spec\n\n{text}\n", "001-jobs/spec.md")
    assert (item.question, item.answer) == ("Who pays?", "The shop")


@pytest.mark.parametrize("word", ["choice", "decision", "status", "options"])
def test_a_word_that_wrapping_put_at_the_start_of_a_line_is_no_label(word):
    reason = (
        f"Nobody here wants to run a broker at night, which leaves just the one\n{word}: a managed queue."
    )
    item = record(f"## Queue\n\n**Decision**: SQS\n\n**Rationale**: {reason}\n", "001-jobs/research.md")
    assert (item.question, item.answer, item.rationale) == ("Queue", "SQS", reason)


def test_labels_that_are_all_in_lower_case_may_follow_a_long_line():
    answer = "Use SQS for every job that the shop runs in the background"
    item = record(f"## Queue\n\ndecision: {answer}\nrationale: Managed\n", "001-jobs/research.md")
    assert (item.answer, item.rationale) == (answer, "Managed")


def test_a_list_of_key_design_decisions_is_read():
    item = record("# Research\n\n## Key Design Decisions\n\n1. Load the model once\n", "001-jobs/research.md")
    assert item.answer == "Load the model once"


def test_research_in_which_no_decision_is_found_is_reported():
    items, [problem] = read("# Research\n\n## Queues\n\nSQS looks best.\n", "001-jobs/research.md")
    assert (items, "Not imported" in problem) == ([], True)


def test_numbered_headings_below_key_decisions_are_decisions():
    text = "# Research\n\n## Key Decisions\n\n### 1. Queue\nUse SQS\n\n## Risks\n\n### 1. Cost\nIt may grow\n"
    item = record(text, "001-jobs/research.md")
    assert (item.question, item.answer) == ("Queue", "Use SQS")
