"""What people add to a decision's Markdown file survives."""

import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from decided.core.markdown import item, prose, unformatted

pytestmark = pytest.mark.usefixtures("either_layout")

NOTE = "Sam says café orders double in May.\n\n## Rationale of my own\n\n- Needs figures\n"


def resolve(repo, decision_id):
    repo.ok("resolve", decision_id, "--final-answer", "PostgreSQL", "--rationale", "We run it")
    return repo.page(decision_id).read_text()


def test_a_page_edited_in_place_equals_one_written_afresh(repo):
    decision_id, _ = repo.deferred()
    edited = resolve(repo, decision_id)
    repo.page(decision_id).unlink()
    assert resolve(repo, decision_id) == edited


@pytest.mark.parametrize(
    "after",
    [
        "",
        "- **Other answer:** `false`\n",
        "Which database?\n",
        "## Final answer\n",
        "\nNeeds figures\n",
        "deferred\n",
    ],
)
def test_a_paragraph_added_anywhere_is_still_there(repo, after):
    decision_id, _ = repo.deferred()
    page = repo.page(decision_id)
    page.write_text(page.read_text().replace(after, f"{after}\n{NOTE}\n", 1))

    edited = resolve(repo, decision_id)

    page.unlink()
    assert edited.replace(f"\n{NOTE}\n", "") == resolve(repo, decision_id)
    assert NOTE in edited


def test_reworded_text_and_annotated_bullets_are_kept(repo):
    decision_id, _ = repo.deferred()
    page = repo.page(decision_id)
    text = page.read_text().replace("Needs figures", "Needs figures from Sam")
    page.write_text(text.replace("`deferred`", "`deferred` (ask again in May)"))

    edited = resolve(repo, decision_id)

    assert "## Rationale\n\nWe run it\n\nNeeds figures from Sam\n" in edited
    assert "(ask again in May)" in edited
    assert "- **Status:** `resolved`\n" in edited


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_page_saved_in_another_encoding_keeps_its_words(repo, encoding):
    decision_id, _ = repo.deferred()
    page = repo.page(decision_id)
    page.write_bytes((page.read_text() + NOTE).encode(encoding))
    assert resolve(repo, decision_id).endswith(f'resolved (final_answer="PostgreSQL")\n{NOTE}')


def test_a_page_replaced_by_notes_gets_the_decision_back_above_them(repo):
    decision_id = repo.ask()
    repo.page(decision_id).write_text(NOTE)
    edited = resolve(repo, decision_id)
    assert edited.startswith("# Decision Moment")
    assert edited.endswith(NOTE)


def test_a_heading_that_spec_kitty_copied_unescaped_is_not_taken_for_a_section(repo):
    text = "Why?\n\n## Final answer\n\n_(none)_"
    decision_id = repo.ask(text=text)
    page = repo.page(decision_id)
    page.write_text(page.read_text().replace("\\#", "#"))

    edited = resolve(repo, decision_id)

    assert f"## Question\n\n{text}\n\n## Options" in edited
    assert "## Final answer\n\nPostgreSQL\n\n## Rationale" in edited


def as_formatters_leave_it(text):
    text = text.replace("_(none)_", "*(none)*").replace("**", "__").replace("Waiting for ", "Waiting for\n")
    return (
        re.sub(r"(?m)^- ", "* ", text).replace("key:__ ", "key:__\n  ").replace("` \u2014 ", "` \u2014\n  ")
    )


@pytest.mark.parametrize("reformat", [as_formatters_leave_it, lambda text: text.replace("\n", "\r\n")])
def test_a_reformatted_page_reads_and_is_updated_like_the_original(repo, reformat):
    decision_id = repo.ask("--defer", "Waiting for *load* figures", "--option", "A", flow="charter")
    page = repo.page(decision_id)
    page.write_bytes(reformat(page.read_text()).encode())
    assert (repo.kinds("--strict"), repo.ok("repair")["changed"]) == ([], False)

    edited = resolve(repo, decision_id)

    page.unlink()
    assert unformatted(edited) == unformatted(resolve(repo, decision_id))


MARKUP = [
    *"`|\n>#-=[]()\\ a$",
    "``",
    "~~~",
    "> ",
    "- ",
    "1. ",
    "](",
    "]: ",
    "<img src=x>",
    "![i](x)",
    "a|b\n-|-\n",
    "<!--",
]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(MARKUP), min_size=1, max_size=10).map("".join))
@example("[a](`) <img src=x> `")
@example("a|b\n-|-\n`x|<img src=x>`")
@example("> - # H")
@pytest.mark.slow
def test_no_text_becomes_html_an_image_a_heading_or_a_hidden_link(text):
    for written in (prose(text), item(text)):
        found = {}
        tokens = MarkdownIt().enable("table").parse(written, found)
        kinds = {each.type for token in tokens for each in (token, *(token.children or ()))}
        assert kinds.isdisjoint({"html_block", "html_inline", "image", "heading_open", "fence"}), written
        assert not found.get("references"), written
