"""Any text comes back exactly, and bad input gets a coded error and changes nothing."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import decided
from decided.core.markdown import prose
from helpers.repo import UNKNOWN_ID, question

AWKWARD = [
    "say \"hi\" and 'bye' \\ $HOME `ls`",
    "--leading-dashes",
    "one\ntwo\r\nthree\n",
    "## Final answer\n\nforged\n\n## Change log\n- **Status:** `canceled`",
    "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs",
    "```\n<!-- never closed <script>alert(1)</script>",
    "café 🎉 日本語 \u2028 \u2029 \x85",
    "\x1b[2J\x1b]0;title\x07\x9b31m\u202e",
    "  spaces around  ",
    "[bold red]markup[/] {0} %s",
]


@pytest.mark.parametrize("text", AWKWARD)
def test_text_comes_back_exactly_and_never_acts_on_the_page_or_the_terminal(repo, text):
    decision_id = repo.ask("--option", text, text=text)
    repo.ok("defer", decision_id, "--rationale", text)
    repo.ok("resolve", decision_id, "--final-answer", text, "--rationale", text + ".")

    shown = repo.ok("show", decision_id)
    assert [shown["question"], *shown["options"], shown["final_answer"]] == [text] * 3
    html = MarkdownIt().render(repo.page(decision_id).read_text())
    assert re.findall("<h2>(.*)</h2>", html) == [
        "Question",
        "Options",
        "Final answer",
        "Rationale",
        "Change log",
    ]
    assert "<script" not in html
    printed = [repo.run(*args).output for args in (["list"], ["show", decision_id], question(), ["verify"])]
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", "".join(printed) + html)
    assert repo.kinds() == []
    repo.assert_in_step()


@settings(max_examples=40)
@given(st.text(min_size=1).filter(str.strip))
def test_generated_text_comes_back_exactly(repo, text):
    recorded = decided.record_decision(repo.root, "checkout", text, rationale=text)
    shown = decided.show_decision(repo.root, None, recorded.decision_id)
    assert (shown.question, shown.final_answer, shown.rationale) == (text, text, text)


PIECES = [
    "`",
    "``",
    "```",
    "\n",
    "\n\n",
    "\\",
    "<b>",
    "<!--",
    "# ",
    "![a](b)",
    "~~~",
    "a",
    " ",
    "---",
    "- ",
    "> ",
]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_stored_text_never_becomes_html_an_image_or_a_section(text):
    tokens = MarkdownIt().parse(f"{prose(text)}\n\n## Next\n")
    kinds = {token.type for block in tokens for token in (block, *(block.children or ()))}
    assert kinds.isdisjoint({"html_block", "html_inline", "image"})
    assert [token.level for token in tokens if token.type == "heading_open"].count(0) == 1


def test_a_dash_reads_standard_input_without_its_last_line_end(repo):
    decision_id = repo.ask()
    repo.ok("resolve", decision_id, "--final-answer", "-", input="\ufeffit's\n'quoted'\r\n".encode())
    assert repo.entries()[0]["final_answer"] == "it's\n'quoted'"


def test_standard_input_serves_one_value(repo):
    args = ("resolve", repo.ask(), "--final-answer", "-", "--rationale", "-")
    assert repo.fails("DECISION_INVALID_INPUT", *args, input="x")["details"]["field"] == "rationale"


@pytest.mark.parametrize(
    ("args", "field", "says"),
    [
        (("--flow", "tasks"), "flow", "charter, specify, plan.*decided record"),
        (("--options", '"a"'), "options", r'\["Stripe", "Adyen"\]'),
        (("--options", '{"a":1}'), "options", "JSON array"),
        (("--options", "[1,null]"), "options", "JSON array"),
        (("--options", "a,b"), "options", "JSON array"),
        (("--options", "[" * 100_000), "options", "JSON array"),
        (("--option", "x") * 101, "options", "100"),
        (("--question", " \n"), "question", "blank"),
        (("--question", "é" * 32_769), "question", "64 KiB"),
        (("--input-key", "k" * 513), "input_key", "512"),
        (("--input-key", "a\nb"), "input_key", "one line"),
        (("--step-id", ""), "step_id", "blank"),
        (("--slot-key", "record.x"), "slot_key", "reserved"),
        (("--step-id", "supersedes.x"), "step_id", "reserved"),
        (("--by", "robot"), "by", "human, agent"),
        (("--file", "../elsewhere"), "files", "outside"),
        (("--file", "/etc/hosts"), "files", "outside"),
        (("--tag", ""), "tags", "blank"),
        (("--actor", ""), "actor", "blank"),
        (("--root", "nowhere"), "root", "not a folder"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_names_its_field_and_the_way_out(repo, args, field, says):
    error = repo.fails("DECISION_INVALID_INPUT", *question(), *args)
    assert error["details"]["field"] == field
    assert re.search(says, error["error"])


def test_the_limits_themselves_are_allowed(repo):
    repo.ask("--input-key", "k" * 512, *("--option", "x") * 100, text="q" * 65_536)
    repo.assert_in_step()


def test_a_step_id_or_a_slot_key_is_required(repo):
    repo.fails(
        "DECISION_MISSING_STEP_OR_SLOT", "open", "--flow", "plan", "--input-key", "k", "--question", "?"
    )


@pytest.mark.parametrize("due", ["tomorrow", "01/02/2027", "2027-02-30"])
def test_a_due_date_is_never_guessed(repo, due):
    error = repo.fails("DECISION_INVALID_INPUT", "defer", repo.ask(), "--rationale", "x", "--due", due)
    assert error["details"]["field"] == "due"


@pytest.mark.parametrize("written", ["01K", "../../etc/passwd", "", "a b c d e f"])
def test_what_cannot_be_an_id_is_invalid(repo, written):
    assert repo.fails("DECISION_INVALID_INPUT", "show", written)["details"]["field"] == "decision_id"


def test_an_unknown_id_is_not_found(repo):
    assert repo.fails("DECISION_NOT_FOUND", "show", UNKNOWN_ID)["details"]["decision_id"] == UNKNOWN_ID


@pytest.mark.parametrize("flag", ["--question", "--options", "--tag", "--mission", "--slot-key"])
@pytest.mark.slow
def test_arguments_that_are_not_utf8_are_invalid(repo, flag):
    done = repo.spawn("agent", "decision", *question(), flag, b'["caf\xe9"]')
    assert (done.returncode, done.stdout) == (1, b"")
    assert b"DECISION_INVALID_INPUT" in done.stderr
    assert not repo.decisions.exists()


def test_standard_input_that_is_not_utf8_or_never_ends_is_invalid(repo):
    assert "UTF-8" in repo.fails("DECISION_INVALID_INPUT", *question(text="-"), input=b"caf\xe9")["error"]
    assert "64 KiB" in repo.sh("yes | decided record - --rationale x", timeout=60).stderr
