"""What is a live marker, and what only talks about one. The cases are model-labelled."""

import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from decided.core.markdown import marker_for
from decided.gate.scanner import scan
from helpers.repo import SAMPLES, needs_samples

ID = "01KZ4C7M3N8Q2R5T6V9W0X1Y2Z"

LIKE_AN_ALL_CLEAR = [
    "0.5% or 1% fee",
    "0, 1 or 3 retries",
    "none, one or many owners per order",
    "resolved by whom",
    "resolved tickets stay visible for a while",
    "cleared before payment",
    "all tickets resolved in 24h",
    "nothing found: 404 or empty list",
    "no items in the cart - show what",
    "no limit given",
]


def found(case):
    """In a case, NC stands for the phrase and @ for an anchor."""
    text = case.replace("NC", "NEEDS CLARIFICATION").replace("@", f"<!-- decision_id: {ID} -->")
    return [(marker.line, marker.anchor) for marker in scan(text).markers]


@pytest.mark.parametrize(
    "case",
    [
        "Keep logs for [NC: how long] days.",
        "[Needs Clarification \u2014 who pays?]",
        "[NC\u2013who pays]",
        "[**NC**: who pays?]",
        "[**NC:** who pays]",
        "[ NC : who pays? ]",
        r"\[NC: who pays?\]",
        "[NC (FR-3): who pays]",
        "[NC #2: who pays]",
        "[NC who pays?]",
        "[NEEDS_CLARIFICATION: who pays?]",
        "[NEEDS\u00a0CLARIFICATION: who pays?]",
        "> Pay [NEEDS\n> CLARIFICATION: who\n> pays?]",
        "\u3010NC\uff1a\u8ab0\u304c\u6255\u3046\u3011",
        "[NC: see [the RFC](https://example.com), which one?]",
        "[NC: is the range [0, 1) right?]",
        "[NC: never closed",
        "[NC: TBD]",
        "[NC: is <T> nullable?]",
        "[NC: should NC: block a merge?]",
        "No retries are made [NC: how many timeouts]",
        "NC: who pays",
        "**Tags**: NC",
        "**Query syntax**: NC",
        "**Map markers**: NC",
        "**Storage**: \u26a0\ufe0f NC",
        "- [ ] \u26a0\ufe0f **Storage**: NC<br>",
        "`timeout`: NC",
        '"storage": "NC",',
        "- NC: nothing says how long logs are kept",
        "NC: None of the providers support refunds",
        "**Testing**: NC (none configured yet; Jest or Vitest)",
        "[NC FR-003: which database]",
        "1. **NC (FR-3)**: which database to use",
        "- `[NC]`: which database to use",
        "- **FR-012** [NC]: retention is not specified",
        "[NC: should `<!-- x -->` comments be kept?]",
        "- CSV library (NC: papaparse or csv-parser)",
        "**Uses**: React 19, NC: an animation library",
        "**Storage**: [NC] It could be stateless",
        "- **FR-007**: It MUST keep data [NC] how long?",
        "- [NC] Retention is not specified",
        "**Storage**: NC, likely PostgreSQL",
        "**NC:**\n- Who pays?",
        "[NC: resolved tickets stay visible for how long?]",
        "**NC:** who pays",
        "- [ ] **NC**: who pays",
        "- [NC] Who pays for returns?",
        "- [NC] - who pays",
        "3) NC \u2014 who pays",
        "- **FR-7**: NC: who pays",
        "> \u26a0\ufe0f Needs clarification: who pays",
        "NC: no limit was given",
        "NC: any limit on size?",
        "NC: items per page?",
        "### NC: who pays?",
        "The shop pays (NC: for returns too?).",
        "- **Storage**: [NC]",
        "**Storage:** NC.",
        'storage: "NC"',
        "**Scale/Scope**: NC  \n**Testing**: pytest",
        "**Storage**: NC (PostgreSQL or SQLite)",
        "**Storage**: NC - PostgreSQL or SQLite",
        "**Any constraints**: NC",
        "| Storage | NC |",
        "| 3 | NC: who pays | open |",
        "Write `<!--` to comment. [NC: who pays?] See a --> b.",
        "A stray <!-- here.\n\n\n[NC: who pays?] and --> there".replace("\n\n\n", "\n\n"),
        "<!-- note --> [NC: who pays?] <!-- another -->",
        "~~Old text~~ [NC: who pays?] ~~more~~",
        "About ~~ 5 [NC: who pays?] or ~~ 6",
        "Use `~~` [NC: who pays?] and `~~`",
        "[NC: who pays?]\nText <!-- decided: ignore -->",
        "[NC: who pays?]\n\nDecided elsewhere. @",
        *(f"It MUST apply [NC: {words}{end}]" for words in LIKE_AN_ALL_CLEAR for end in ("?", "")),
        "[NC: none?]",
        "[NC: ...) or the other?]",
        "[NC: resolved?]",
        "[NC: reason?]",
        "[NC: ???]",
        "[NC: None. But who pays]",
        "[NC: N/A for guests, unclear for members]",
        "[NC: none, except the retention period]",
        "[NC: 0 (unlimited) retries]",
        "[NC who pays]",
        "[NC (who pays)]",
        "NC: nothing found - return 404",
        "- **FR-007**: System MUST retain user data for [NC] days",
        "Retain all data for [NC] days.",
        "Every cart holds [NC] items.",
        "A page shows at most [NC] entries.",
        "Sessions remain valid for [NC] minutes.",
        "Uploads are capped at `[NC]` MB.",
        "It MUST answer within NC seconds.",
        "Calls fail after a [NC] timeout.",
        "- Retention period [NC]",
        "- [ ] Keep it for [NC (FR-3)] days",
        "| Retention | kept [NC] days |",
        "**Storage**: TBD (NC)",
        "**Storage**: PostgreSQL - NC",
        "**Language**: Python 3.12 **Storage**: NC **Testing**: pytest",
        "**Language**: Python 3.12 **Storage**:\nNC **Testing**: pytest",
        "Open points NC: who pays",
        "用户通过 [需要澄清\uff1a登录方式] 登录",
        "[待澄清: 多久\uff1f]",
        "[要確認: 保存期間]",
        "[NECESITA ACLARACIÓN: quién paga]",
        "[PRECISA DE ESCLARECIMENTO: quem paga]",
    ],
)
def test_a_question_of_its_own_is_live(case):
    assert [anchor for _, anchor in found(case)] == [None]


@pytest.mark.parametrize(
    "case",
    [
        "[NC: who pays?]. @",
        "`[NC: who pays?] @`",
        "| [NC: who pays?] | Deferred @ |",
        "[NC: is (0, 1] right?] @",
        "[NC: is [0, 1) right?] @",
        "[NC: who\npays?]\n   @",
        "> [NC: who pays?]\n> @",
        "- In the store [NC: who pays?]\n  @.",
        "- In the store [NC: who pays?]\n  @ and then some more.",
        "[NC: who pays?]\n\n@",
        "Keep it for [NC] @ days",
        "[NC: \u2026] @",
        "Payer is NC @",
        "- NC: who pays for\n  returns? @",
        "**Storage**: NC @",
        "[NC: who pays?] like all [NC] markers @",
        f"[NC: who pays?] <!-- Decision_ID: `dm-{ID.lower()}.md` -->",
        f"[NC: who pays?] <!-- decision_id: {ID} (deferred) -->",
        "<!-- never closed\n\n[NC: who pays?] @",
        "```\n<!--\n```\n[NC: who pays?] @ -->",
    ],
)
def test_an_anchor_finds_its_marker(case):
    assert [anchor for _, anchor in found(case)] == [ID]


@pytest.mark.parametrize(
    "case",
    [
        "- [x] No [NC] markers remain",
        "- [NC] markers: none",
        "[NC] markers are gone, aren't they?",
        "Are there any [NC] markers left?",
        "NC: none",
        "**NC**: \u306a\u3057\uff08\u89e3\u6c7a\u6e08\u307f\uff09",
        "[NC: none blocking \u2014 it is deterministic]",
        "**NC**: No unknowns remain.",
        "**NC**: Resolved in research.md",
        "**NC**: zero remaining",
        "[NC: N/A]",
        "[NC - RESOLVED]",
        "- [ ] [NC] resolved?",
        "### NC: all resolved?",
        'It starts with "[NC:" and ends with a bracket.',
        "All unknowns that were marked\nNC: see research.md.",
        "1. <!-- old\n\n[NC: which db?]\n-->",
        "[NC: ~~which db?~~] PostgreSQL",
        "**NC**: 0",
        "NC: All items were resolved in research.md",
        "Remaining NC: none",
        "**NC:**\n",
        "## NC: Resolved",
        "## Resolved NC items",
        "- `[NC]`: marks what is not known",
        "Marker syntax: `[NC]`",
        "For each NC \u2192 a research task",
        'Mark unknowns as "NC".',
        "**Output**: research.md with all NC resolved",
        "| Area | NC |\n|---|---|",
        "| NC | what is not known |",
        "status: NEEDS_CLARIFICATION",
        "This part\nneeds clarification: it is vague.",
        "[NC:]",
        "[NC: <question>]",
        "[NC: {{question}}]",
        "[NC: your question here]",
        "[NC: [specific question]]",
        "`grep '\\[NC:' spec.md`",
        "Search for `[NC:` in the spec.",
        "**Language**: [e.g., Python 3.11 or NC]",
        "~~Use [NC: who\npays?] here~~",
        "<del>[NC: who pays?]</del>",
        "~~[NC: who pays?]~~ @",
        "<!-- [NC: who pays?] @",
        "<!--\n[NC: who pays?] @\n\n[NC: and when?] @\n-->",
        "[NC: who pays?] @ <!-- decided: ignore -->",
        "[NC: who pays?]\n<!-- Decided: Ignore -->",
        "No [NC] markers remain. We use PostgreSQL. @",
        "[NC] <!-- decision_id: <id> -->",
        "[NC: RESOLVED - use PostgreSQL]",
        "[NC: resolved on 2026-01-31]",
        "NC: None. The brief covers it.",
        "[NC markers]",
        "Use [NC] for each unknown.",
        "Anything unclear is marked with [NC].",
        "Deferred questions are written as [NC].",
        "There are 3 [NC] in this section.",
        "No open\n[NC].",
        "The plan surfaced **no** `NC`.",
        "Fill in the context (scan for NC)",
        "If NC remain: stop",
        "- [ ] Check [NC]",
        "## Risks [NC]",
        "No quedan marcadores [NC].",
        "- [x] 没有剩余的 [需要澄清] 标记",
        "标记为 [需要澄清\uff1a具体问题]",
        "这里需要澄清\uff1a登录方式",
        "He needs ✓ clarification: why?",
    ],
)
def test_talk_about_markers_is_not_live(case):
    assert found(case) == []


def test_a_marker_is_reported_where_it_starts():
    assert found("a\n\nb [NC: who\npays?] @ and [NC: when?]\nNC: why?") == [(3, ID), (4, None), (5, None)]


def test_an_anchor_without_a_marker_is_a_citation_unless_it_is_a_placeholder():
    text = f"Done. <!-- decision_id: {ID} -->\nWrite `<!-- decision_id: <id> -->`."
    assert [(cited.line, cited.anchor) for cited in scan(text).citations] == [(1, ID)]


PIECES = [
    "[",
    "]",
    "<!--",
    "-->",
    "`",
    "~~",
    "|",
    "\n",
    "\\",
    "NEEDS CLARIFICATION",
    ": ",
    "?",
    "a",
    "...",
    "@",
    "*",
]
FRAGMENTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=14).map("".join)


@settings(max_examples=500)
@given(FRAGMENTS)
def test_our_own_marker_is_one_anchored_marker_whatever_the_question(question):
    marker = marker_for(question, ID)
    assert marker.count("]") == 1
    assert [(each.line, each.anchor) for each in scan(f"Text {marker}\n").markers] == [(1, ID)]


@settings(max_examples=1000)
@given(FRAGMENTS)
@pytest.mark.slow
def test_what_a_fix_would_replace_is_in_the_document(text):
    text = text.replace("@", f"<!-- decision_id: {ID} -->")
    assert all(marker.text and marker.text in text for marker in scan(text).markers)


@pytest.mark.parametrize(
    "piece",
    [
        "[",
        "]",
        "<!--",
        "-->",
        "`",
        "`` `",
        "~~a",
        " ",
        "\n",
        "> ",
        "*",
        "|",
        "needs ",
        "[NC: ",
        "NC: ",
        "[NC] ",
        "@",
    ],
)
@pytest.mark.slow
def test_a_megabyte_of_one_thing_is_scanned(piece):
    """Quadratic time would take hours, so the generous limit measures nothing else."""
    code = (
        "import sys; from decided.gate.scanner import scan; piece = sys.argv[1];"
        "flood = piece * (2**20 // len(piece));"
        "text = '[NEEDS CLARIFICATION: a ' + flood + '\\n\\n[NEEDS CLARIFICATION: b?]';"
        "print(scan(text).markers[-1].question)"
    )
    piece = piece.replace("NC", "NEEDS CLARIFICATION").replace("@", "<!-- decision_id: X -->")
    assert subprocess.check_output([sys.executable, "-c", code, piece], timeout=120) == b"b?\n"


@needs_samples
def test_the_shared_cases():
    for case in json.loads((SAMPLES / "markers.json").read_text()):
        live = [{"line": marker.line, "anchor": marker.anchor} for marker in scan(case["text"]).markers]
        assert live == case["live"], case["name"]


def test_a_marker_without_brackets_ends_with_its_question_and_keeps_its_fields_name():
    [first, second] = scan(
        "- NEEDS CLARIFICATION: which? Keep this.\n- Tests: NEEDS CLARIFICATION (Jest)"
    ).markers
    assert (first.text, second.question) == ("NEEDS CLARIFICATION: which?", "Tests: (Jest)")
