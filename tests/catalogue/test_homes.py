"""Finding the homes of decisions in real folders, and reading each kind."""
# ruff: noqa: E501 - each sample document is one line

import random

import pytest

from decided.catalogue import locations, registry
from decided.catalogue.written import WrittenDecision

LABELLED = "## Decisions\n\n### Queue\n\n**Decision**: Use SQS\n"


def adr(title, status="Accepted", decision="Use it.", more=""):
    return f"# {title}\n\n## Status\n\n{status}\n\n{more}## Decision\n\n{decision}\n"


def put(root, documents):
    for path, text in documents.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


def decisions(found):
    return [each for each in found if isinstance(each, WrittenDecision)]


@pytest.fixture
def read(tmp_path):
    def read(documents, *, tracked=True, named=None):
        put(tmp_path, documents)
        homes = locations.homes(tmp_path, locations.places_among(documents if tracked else ()), named)
        return decisions(each for home in homes for each in registry.read_home(tmp_path, home))

    return read


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("DECISIONS.md", "log"),
        ("docs/.decision-log.md", "log"),
        ("docs/adr/decision-log.md", "log"),
        ("docs/ARCHITECTURE.md", "log"),
        ("openspec/changes/archive/2026-01-02-add-tests/design.md", "openspec"),
        (".kiro/specs/_archived/jobs/design.md", "kiro"),
        (".planning/milestones/v1-phases/02-jobs/02-CONTEXT.md", "gsd"),
        ("_bmad-output/planning-artifacts/architecture/core.md", "bmad"),
        ("memory-bank/decisionLog.md", "memory-bank"),
    ],
)
def test_a_home_is_found_untracked_at_the_root_tracked_at_any_depth_and_by_import(
    read, tmp_path, path, source
):
    [item] = read({path: LABELLED}, tracked=False)
    assert (item.source, item.path, item.question, item.answer) == (source, path, "Queue", "Use SQS")
    assert path.rpartition("/")[0] in set(locations.watched_folders(tmp_path))
    [imported] = decisions(registry.read(map(registry.opened, locations.files_under(tmp_path))))
    assert (imported.source, imported.key) == (source, item.key)
    deeper = {f"{folder}/{path}": LABELLED for folder in ("apps/shop", "e2e-tests/a", ".claude", "vendor/b")}
    assert {each.path for each in read(deeper)} == {path, f"apps/shop/{path}"}


def test_named_folders_replace_only_the_search_for_adrs(read):
    documents = {"adr/0001-a.md": adr("A"), "why/0001-b.md": adr("B"), "DECISIONS.md": LABELLED}
    assert [each.question for each in read(documents, named=["why"])] == ["Queue", "B"]
    assert read(documents, named=[]) == []


def test_no_link_is_followed_out_of_the_repository(tmp_path):
    put(tmp_path, {"outside/decisions.md": LABELLED, "repo/README.md": ""})
    (tmp_path / "repo/docs").symlink_to(tmp_path / "outside")
    (tmp_path / "repo/DECISIONS.md").symlink_to(tmp_path / "outside/decisions.md")
    assert locations.homes(tmp_path / "repo", ["docs/decisions.md", "DECISIONS.md"], None) == []


@pytest.mark.parametrize(
    ("links", "target"),
    [
        (["DECISIONS.md"], "notes/why.md"),
        ([".planning/PROJECT.md"], ".planning/2026-01-02-plan.md"),
        (["CLAUDE.md"], "AGENTS.md"),
        (["CLAUDE.md", "AGENTS.md"], "notes/agents-guide.md"),
    ],
)
def test_a_link_to_a_document_gives_its_decisions_once_at_their_real_path(read, tmp_path, links, target):
    put(tmp_path, {target: LABELLED, ".env": LABELLED})
    (tmp_path / "DESIGN.md").symlink_to(tmp_path / ".env")
    for link in links:
        (tmp_path / link).symlink_to(tmp_path / target)
    assert [(each.path, each.answer) for each in read({})] == [(target, "Use SQS")]


@pytest.mark.parametrize(
    ("reader", "before", "after"),
    [
        ("openspec", "openspec/changes/a/design.md", "openspec/changes/archive/2026-01-02-a/design.md"),
        ("kiro", ".kiro/specs/a/design.md", ".kiro/specs/_archived/a/design.md"),
        ("gsd", ".planning/phases/01-a/01-CONTEXT.md", ".planning/milestones/v1-phases/01-a/01-CONTEXT.md"),
        ("rfc", "rfcs/proposed/0001-a.md", "rfcs/accepted/0001-a.md"),
    ],
)
def test_a_lasting_path_survives_archiving(reader, before, after):
    lasting = locations.lasting_path(reader, before)
    assert lasting == locations.lasting_path(reader, after)
    assert lasting != locations.lasting_path(reader, before.replace("a/", "b/").replace("-a.", "-b."))


@pytest.mark.parametrize(
    ("text", "number", "day"),
    [
        ("## 2026-01-02 (evening)\n### Queue\n**Decision:** Use SQS\n**Rationale:** Managed", None, "2026-01-02"),
        ("## 2026-01-02: Queue\n### Decision\nUse SQS\n### Why\nManaged\n### Revisit Conditions\nLater", None, "2026-01-02"),
        ("> **Status**: FINAL (2 March 2026)\n\n## K2-04: Queue\n**DECISION: Option B — Use SQS**\n\n**Why**: Managed\n\n## Summary\n\n| # | Decision | Why |\n|-|-|-|\n| K2-04 | SQS | Easy |", "K2-04", "2026-03-02"),
        ("## Template\n\n**Decision**: Say what\n\n## ADR-004: Queue\n**Choice**: Use SQS\n**Why**: Managed", "4", None),
        ("## 3. Queue\n\nUse SQS\n\nReason: Managed\n\n## Tradeoffs\n\nIt costs money.", "3", None),
        ("| # | Date | Topic | Decision | Rationale |\n|-|-|-|-|-|\n| 7 | 2026-01-02 | Queue | Use SQS | Managed |", "7", "2026-01-02"),
        ("- 2026-01-02 — **Queue:** Use SQS. Reason: Managed\n- 2026-01-03 — Fixed the build", None, "2026-01-02"),
        ("## Queue\n\n**Date:** 2026-01-02\n\n**What:** Use SQS\n\n**Why:** Managed\n\n**Outcome:** It works", None, "2026-01-02"),
        ("## 2026-01-02 — Queue\n\n**Status:** accepted\n\nUse SQS\n\nReason: Managed", None, "2026-01-02"),
        ("## Queue\nDate: 2026-01-02\nStatus: Accepted\nUse SQS\nReason: Managed", None, "2026-01-02"),
        ("## Queue\n**Question:** Jobs pile up at night. What then?\n**Went with:** Use SQS\n**Why:** Managed", None, None),
        ("## ADR-2\n**Title:** Queue\n**Decision:** Use SQS\n**Why:** Managed", "2", None),
        ("| Area | Approach | Why it won |\n|-|-|-|\n| Queue | Use SQS | Managed |", None, None),
        ("**1. Queue:** Use SQS. Reason: Managed", "1", None),
        ("## Design\n\n### Queue\nUse SQS\n\nReason: Managed", None, None),
    ],
)  # fmt: skip
def test_one_entry_of_a_log_in_many_forms(read, text, number, day):
    [item] = read({"DECISIONS.md": f"# Decisions\n\n{text}\n"})
    assert (item.question, item.answer.rstrip("."), item.rationale) == ("Queue", "Use SQS", "Managed")
    assert (item.number, item.at and f"{item.at:%F}") == (number, day)


@pytest.mark.parametrize(
    ("text", "questions"),
    [
        ("## 2026-01-02\n\nUse SQS.\n\n## 2026-01-03\n\nFixed the build.", ["Use SQS."]),
        ("2026-01-02: Use SQS\n2026-01-03: Use Go", ["Use SQS", "Use Go"]),
        ("## Entries\n- 2026-01-02: Use SQS\n- 2026-01-03: Use Go", ["Use SQS", "Use Go"]),
        ("D1: Use SQS\n\nD2: Use Go", ["Use SQS", "Use Go"]),
        ("- Phase 1 Plan 01: Use SQS\n- None logged yet", ["Use SQS"]),
        ("## Use SQS\n**Context:** Jobs pile up.\n**Consequences:** It costs.", ["Use SQS"]),
        ("## 2026-01-02: Queue\n**Decision:** SQS\n## 2026-01-03: Mail\nA relay.\n## Team\nTwo people.\n## 2026-01-04: Web\n**Decision:** Go", ["Queue", "Mail", "Web"]),
        ("## Jobs\n- **Queue**: SQS\n## Web\nFor the shop.\n- **Pages**: static\n- **Style**: plain\n- No ads", ["Jobs: Queue", "Web: Pages", "Web: Style", "Web: No ads"]),
        ("## Use SQS\nIt is:\n- **Fast**: yes\n- **Cheap**: yes\n## Use Go\nWe know it.", ["Use SQS", "Use Go"]),
        ("## 1. Stack\n- **Web**: Go\n- **Jobs**: SQS\n- **Data**: S3", ["Stack: Web", "Stack: Jobs", "Stack: Data"]),
        ("## 1. Queue\n- **Tool**: SQS\n- **Gain**: a\n- **Cost**: b\n## 2. Mail\n- **Tool**: SES\n- **Gain**: c\n- **Cost**: d", ["Queue", "Mail"]),
        ("## D-2: Queue\nUse SQS.\n\n- D-1 has the background", ["Queue"]),
        ("## Decision\nUse SQS\n## Implementation Details\n### 1. Worker\nIt polls.", ["Use SQS"]),
        ("## Decision\n-\n## Implementation Details\n-\n\n[2026-01-02 10:00] - Decision: Use SQS\n\n[2026-01-02 11:00] - It polls", ["Use SQS"]),
        ("## Dates\n**Decision:** Write each as YYYY-MM-DD", ["Dates"]),
    ],
)  # fmt: skip
def test_which_parts_of_a_log_are_entries(read, text, questions):
    assert [
        each.question for each in read({"memory-bank/decisionLog.md": f"# Decisions\n\n{text}\n"})
    ] == questions


def test_a_missions_spec_gives_only_its_clarifications(tmp_path):
    put(tmp_path, {"specs/a/spec.md": f"## Clarifications\n\n- Q: Who pays? → A: The shop\n\n{LABELLED}"})
    home = locations.Home("specs/a/spec.md", "clarifications", ("specs/a/spec.md",))
    assert [each.question for each in decisions(registry.read_home(tmp_path, home))] == ["Who pays?"]


def test_brackets_after_a_label_stay_in_the_answer(read):
    [item] = read({"DECISIONS.md": "## Queue\n\n**Resolution:** (b). Use SQS.\n"})
    assert item.answer == "(b). Use SQS."


def test_an_item_may_say_that_it_is_superseded(read):
    found = read(
        {"DECISIONS.md": "- **Use Kafka.** *(Superseded by the next.)*\n- **Use SQS.** It is managed.\n"}
    )
    assert [each.written_status for each in found] == ["superseded", None]


def test_the_paragraph_below_an_adrs_title_is_its_answer_if_only_remarks_follow(read):
    [item] = read({"adr/0001-a.md": "# Queue\n\nUse SQS.\n\n## Considered options\n\n- Kafka\n\n## Consequences\n\nCost.\n"})  # fmt: skip
    assert (item.answer, item.options) == ("Use SQS.", ["Kafka"])


def test_a_blank_choice_is_open_and_a_made_one_rejects_the_other_rows(read):
    entry = "### {}\n| Option | Cost |\n|-|-|\n| Small | Reads |\n| Large | Waste |\n\n**Acme choice:** {}\n**Why it matters:** It lasts.\n\n"
    made, blank = read({"DECISIONS.md": entry.format("Blocks", "Large") + entry.format("Pages", "")})
    assert (made.answer, made.options, made.rationale) == ("Large", ["Small"], None)
    assert (blank.status, blank.answer, blank.written_status) == ("open", None, None)


@pytest.mark.parametrize("path", ["docs/adr/all.md", "docs/adr/0001-all.md", "docs/adr.md"])
@pytest.mark.parametrize("level", ["#", "##"])
def test_a_log_among_adrs_is_never_one_decision(read, path, level):
    entry = f"{level} ADR-{{}}\n\n{level}# Context\n\nA need.\n\n{level}# Decision\n\n{{}}\n\n"
    found = read({path: entry.format("1: Queue", "SQS") + entry.format("2: Mail", "A relay")})
    assert [(each.number, each.question, each.answer) for each in found] == [("1", "Queue", "SQS"), ("2", "Mail", "A relay")]  # fmt: skip


@pytest.mark.parametrize(("words", "is_whole"), [("D-1", True), ("D-01 in part", False)])
def test_an_entry_supersedes_another_by_its_number(read, words, is_whole):
    text = f"## D-01: Queue\n**Decision**: Kafka\n\n## D-02: New queue\n**Decision**: SQS\n\n**Supersedes**: {words}\n"
    older, newer = read({"DECISIONS.md": text})
    assert (older.written_status, newer.supersedes) == (
        ("superseded", [older.key]) if is_whole else (None, [])
    )


def test_gsd_gives_each_decision_once_and_nothing_that_is_left_open(read):
    found = read(
        {
            ".planning/PROJECT.md": "# Shop\n\n## Key Decisions\n\n| Decision | Rationale | Outcome |\n|-|-|-|\n| Cache cart totals for 5 minutes | Slow query | Pending |\n",
            ".planning/STATE.md": "# State\n\n### Decisions\n\n- [Phase 2]: Cart totals are cached for 5 minutes\n- [Phase 3]: Cart totals are cached for 9 minutes\n- [Phase 4]: Cart totals are not cached for 5 minutes\n",
            ".planning/phases/02-cart/02-CONTEXT.md": "# Cart\n\n<decisions>\n## Implementation Decisions\n\n### Coupons\n- **D-01:** One each (not stacked) — easier\n\n### Claude's Discretion\n- Colours\n</decisions>\n",
        }
    )
    assert [(each.number, each.answer, each.rationale, each.options) for each in found] == [
        (None, "Cache cart totals for 5 minutes", "Slow query", []),
        (None, "Cart totals are cached for 9 minutes", None, []),
        (None, "Cart totals are not cached for 5 minutes", None, []),
        ("D-01", "One each (not stacked)", "easier", ["stacked"]),
    ]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("AGENTS.md", "## Decision tree\n\n- Is it a bug? Fix it.\n\n## Making decisions\n\n- Ask first\n\n## Decisions\n\n- Record each decision in an ADR"),
        ("docs/making-decisions.md", "# Our process\n\n## Voting\n\nTwo must agree."),
        ("memory-bank/decisionLog.md", "# Decision Log\n\n## Decision\n\n*\n\n## Rationale\n\n*\n\n## Decision\n\n[2026-01-02 10:00] - Released 1.2"),
        (".planning/STATE.md", "# State\n\n### Decisions\n\n- None yet.\n"),
        ("notes/reviews/ADR-007-queue.md", adr("Review of ADR 7")),
        ("adr/0001-example.md", "# Queue\n\n**Date:** YYYY-MM-DD\n\n## Decision\n\n[Say what was decided.]\n\nFor example, SQS."),
        ("DECISIONS.md", "# Decisions\n\n## Keeping this up\n\nHead each entry with YYYY-MM-DD.\n\n## Entries\n\n- [Add some]"),
        ("DECISIONS.md", "# Decisions\n\n## Layout\n\n- **Status**: Proposed | Accepted | Superseded\n- **Decision**: The change"),
        ("text/001-chapter.md", "# One\n\nIt was a dark night."),
        ("decisions.md", "# Decisions\n\n## `shop`\n\n### Queue?\n\n- `01ABC`, 2026-01-02, resolved\n"),
    ],
)  # fmt: skip
def test_no_decision_is_invented(read, path, text):
    assert read({path: text}) == []


def test_an_rfc_has_its_folders_status_and_is_given_once(read):
    text = (
        "- Start Date: 2026-01-02\n\n# Summary\n[summary]: #summary\n\nAdd hooks.\n\n# Motivation\n\nSpeed.\n"
    )
    paths = ("proposed/0000-hooks.md", "accepted/0000-hooks.md", "rejected/0004-tabs.md")
    assert [
        (each.source, each.number, each.question, each.answer, each.written_status)
        for each in read(dict.fromkeys(paths, text))
    ] == [("rfc", None, "Hooks", "Add hooks.", None), ("rfc", "4", "Tabs", "Add hooks.", "rejected")]


def test_an_adr_of_one_paragraph_is_in_force_and_governs_what_it_declares(read):
    front = '---\nfiles: ["lib/**/*.ts"]\naffects:\n  - {type: path, pattern: src/**}\n  - {type: package, pattern: left-pad}\nscope: org\n---\n'
    [item] = read({".archgate/adrs/ARCH-001-a.md": f"{front}# Errors\n\nNever throw.\n"}, tracked=False)
    assert (item.number, item.answer, item.status) == ("ARCH-1", "Never throw.", "resolved")
    assert item.files == ["lib/**/*.ts", "src/**"]


@pytest.mark.parametrize(
    ("older", "newer", "written", "is_linked"),
    [
        ("Accepted", "Accepted. Supersedes ADR 1.", "superseded", True),
        ("Superseded by [2. Read only parts of it](0002-b.md)", "Accepted", "superseded", True),
        ("Superseded by ADR 2", "Proposed", "superseded", True),
        ("Accepted", "Accepted. Supersedes the storage parts of ADR 1.", None, False),
        ("Accepted", "Accepted. Supersedes section 3 of ADR 1.", None, False),
        ("Superseded by ADR 2", "Accepted. Partly supersedes ADR 1.", None, False),
        ("Superseded in part by ADR 2", "Accepted. Supersedes ADR 1.", None, False),
        ("Superseded by ADR 2 (storage only)", "Accepted", None, False),
    ],
)
def test_a_superseded_record_keeps_its_answer_and_a_partly_superseded_one_its_force(
    read, older, newer, written, is_linked
):
    first, second = read({"adr/0001-a.md": adr("A", older), "adr/0002-b.md": adr("B", newer)})
    assert (first.status, first.answer, first.written_status) == ("resolved", "Use it.", written)
    assert second.supersedes == ([first.key] if is_linked else [])


@pytest.mark.parametrize(
    ("written", "answer"),
    [
        ("The second option.", "The second option: SQS"),
        ("We take option 2, for now.", "We take option 2 (SQS), for now."),
        ("We compared both. We chose SQS. It is cheap.", "We chose SQS. It is cheap.\n\nWe compared both."),
        ("After a long talk, we decided on SQS.", "We decided on SQS.\n\nAfter a long talk"),
        ("Use SQS. We will review it.", "Use SQS. We will review it."),
    ],
)
def test_an_answer_starts_with_the_chosen_thing(read, written, answer):
    log = f"## Queue\n\n**Options**:\n- Kafka\n- SQS\n\n**Decision**: {written}\n"
    record = adr("Queue", decision=written, more="## Options\n\n- Kafka\n- SQS\n\n")
    found = read({"adr/0001-a.md": record, "DECISIONS.md": log})
    assert [(each.answer, each.options) for each in found] == [(answer, ["Kafka"])] * 2


def test_no_text_crashes_a_reader(read):
    pieces = [*"\n\n\n\n|*-[]():?", "\n# ", "\n## ", "\n### ", "\n- ", "**", "Decision", "Decisions", "D-1", "2026-13-45", "Option 2", "Why", "Status", "Superseded by ", " — ", "x ", "\n|-|-|\n", "Open Questions"]  # fmt: skip
    chance = random.Random(1)
    paths = ("DECISIONS.md", "adr/0001-a.md", ".planning/STATE.md", "rfcs/0001-a.md")
    for _ in range(150):
        text = "".join(chance.choices(pieces, k=80))
        assert all(each.line <= text.count("\n") + 1 for each in read(dict.fromkeys(paths, text)))


def test_the_first_of_several_top_level_entries_is_no_title(read):
    found = read({"DECISIONS.md": "# Queue\n\n**Decision:** SQS\n\n# Mail\n\n**Decision:** A relay\n"})
    assert [(each.question, each.answer) for each in found] == [("Queue", "SQS"), ("Mail", "A relay")]


def test_an_entry_may_be_a_table_of_fields(read):
    table = "| Field | Value |\n|---|---|\n| **Status** | Proposed |\n| **Decision** | Use SQS |\n| Rationale | Managed |\n"
    [item] = read({"DECISIONS.md": f"# Decisions\n\n## D-1: Queue\n\n{table}"})
    assert (item.answer, item.rationale, item.written_status) == ("Use SQS", "Managed", "proposed")


def test_a_record_that_lost_its_markup_is_read(read):
    [item] = read({"adr/002-queue.md": "ADR 002: Queue\nContext\n\nWe run on AWS.\nDecision\n\nUse SQS\n"})
    assert (item.question, item.answer, item.rationale) == ("Queue", "Use SQS", "We run on AWS.")


def test_a_numbered_section_of_key_decisions_gives_its_rows(read):
    table = "| Decision | Why |\n|-|-|\n| Use SQS | Managed |\n| One machine | Cheap |\n"
    found = read(
        {"DECISIONS.md": f"# Decisions\n\n## What this is\n\nA shop.\n\n## 2. Key decisions\n\n{table}"}
    )
    assert [each.answer for each in found] == ["Use SQS", "One machine"]


def test_a_row_with_a_cell_too_many_or_too_few_is_still_read(read):
    table = "| Decision | Rationale | Outcome |\n|-|-|-|\n| Use SQS | Managed | Good | later\n| One machine | Cheap |\n"
    found = read({".planning/PROJECT.md": f"## Key Decisions\n\n{table}"})
    assert [(each.answer, each.rationale) for each in found] == [
        ("Use SQS", "Managed"),
        ("One machine", "Cheap"),
    ]
