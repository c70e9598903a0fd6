"""What the gate and the diff say of code, dependencies, who decided, and answers that were typed."""

import pytest

from helpers.repo import apply

WHY = "--rationale", "Plans changed"
SPEC = "kitty-specs/checkout/spec.md"


def fork(repo):
    repo.commit()
    repo.git("switch", "--quiet", "--create", "work")


def places(repo, *more):
    return [(each["path"], each["line"]) for each in repo.report(*more)["findings"]]


def test_code_that_cites_an_ended_decision_is_named_and_history_is_not(repo):
    old = repo.answered("90 days")
    repo.write("src/limits.py", f"\nDAYS = 90  # DM-{old}\nOLD = 1  # {old}, decided: ignore\n")
    for name in ("CHANGELOG", "docs/past.md", "export.json", "site/a.html"):
        repo.write(name, f"decision_id: {old}\n")
    fork(repo)
    reply = repo.ok("supersede", old, "--answer", "7 days", *WHY)
    assert [(each["path"], each["line"]) for each in reply["outdated_lines"]] == [("src/limits.py", 2)]
    repo.write("src/past.py", f"# {reply['decision_id']} replaced {old}\n")
    assert places(repo) == places(repo, "--changed", "main") == [("src/limits.py", 2)]
    repo.commit()
    assert len(repo.ok("diff", "main..work")["findings"]) == 1
    repo.write("src/limits.py", f"DAYS = 90  # DM-{old}\n\n# See {old}\n# {old} decided: ignore\n")
    assert places(repo, "--changed", "HEAD") == [("src/limits.py", 3)]
    assert repo.report("--changed", "HEAD")["weakened"][0]["line"] == 4


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        (
            "pyproject.toml",
            '[project]\ndependencies = ["Old_One>=1"]',
            '[project]\ndependencies = ["old-one>=2", "known[x]"]\n[dependency-groups]\na = ["fresh", {}]',
        ),
        ("pyproject.toml", "", '[tool.poetry.group.a.dependencies]\npython = "3"\nfresh = "1"'),
        ("api/requirements-dev.txt", "old==1", "old==2\n-r a.txt\n# no\nfresh>=1 # x\n./a\nhttps://a.b/c\n"),
        (
            "package.json",
            '{"dependencies": {"old": "1"}}',
            '{"devDependencies": {"old": "2", "fresh": "1", "ours": "workspace:*"}}',
        ),
        ("dev-requirements.txt", "", "fresh"),
        ("pyproject.toml", "", '[tool.pdm.dev-dependencies]\ntest = ["fresh>=1"]'),
        (
            "go.mod",
            "require a.b/old v1.0.0 // indirect",
            "require a.b/old v1.0.0\nrequire a.b/own v0.0.0\nrequire fresh v1.0.0\nreplace a.b/own => ../own",
        ),
        ("Cargo.toml", "", '[target.x.dev-dependencies]\nfresh = "1"\nours = {path = "a"}'),
        (
            "go.mod",
            "require a.b/old v1.0.0",
            "require (\n\ta.b/old/v2 v2.0.0\n\ta.b/known v1.0.0\n"
            "\tfresh v1.0.0\n\ta.b/c v1.0.0 // indirect\n)",
        ),
    ],
)
def test_the_diff_lists_new_dependencies_that_no_decision_mentions(repo, path, before, after):
    repo.write(path, before)
    fork(repo)
    repo.write(path, after)
    repo.recorded("Use `known`, for its freshness")
    repo.commit()
    for refs in ("main", "main..work"):
        found = repo.ok("diff", refs)
        assert (found["dependencies"], found["findings"]) == ([{"name": "fresh", "path": path}], [])


def test_the_diff_says_who_decided_and_what_was_replaced(repo):
    fork(repo)
    repo.recorded("Keep cents", "--by", "human")
    again = repo.ok("reopen", repo.recorded("Staff only", "--by", "human"), *WHY, "--by", "agent")
    repo.ok("resolve", again["decision_id"], "--answer", "Admins", "--by", "human")
    own = repo.recorded("Anyone", "--by", "agent")
    repo.ok("supersede", again["decision_id"], "--with", own, *WHY, "--by", "human")
    assert [each["decided_by"] for each in repo.ok("diff", "main")["decided"]] == ["agent", "human"]
    decided, replaced = repo.run("diff", "main").stdout.split("Replaced within the branch")
    assert decided.index("by an agent") < decided.index("by a person (Test)")
    assert "(was Staff only) → Anyone" in replaced
    assert "The old answer was given by a person (Test)" in replaced


def test_the_diff_links_a_waiting_question_to_the_place_to_write(repo):
    fork(repo)
    repo.write(SPEC, f"# Spec\n\n{repo.deferred()[1]}\n")
    asked = repo.ask(key="other", text="Who pays?")
    said = repo.run("diff", "main", "--format", "markdown").stdout
    assert f"]({SPEC}?plain=1#L3), in place of the marker and its brackets" in said
    assert f"Write the answer in [kitty-specs/checkout/decisions/DM-{asked}.md]" in said


@pytest.mark.parametrize("how", ["anchor kept", "anchor gone", "page"])
def test_an_answer_typed_on_the_host_gets_a_command_with_its_words_and_its_author(repo, how):
    repo.commit()
    repo.git("branch", start := "start")
    its_id, marker = repo.deferred()
    spec, words = repo.write(SPEC, f"# Spec\n\n- Storage: {marker} (see the quote)\n"), "It's $(SQLite)"
    repo.commit()
    if how == "page":
        page = repo.page(its_id)
        page.write_text(page.read_text().replace("answer\n\n_(none)_", f"answer\n\n{words}"))
    else:
        asked = marker if how == "anchor gone" else marker.partition(" <!--")[0]
        spec.write_text(spec.read_text().replace(asked, words))
    repo.git("commit", "--all", "--message", "Answer", "--author", "Pat O'Neil <pat@example.com>")
    spec.write_text(spec.read_text().replace("- Storage", "4. Storage"))
    repo.commit("Later")
    [finding] = repo.report()["findings"]
    assert "It is answered in" in repo.run("diff", start).stdout
    apply(repo, finding)
    shown = repo.ok("show", its_id)
    assert (shown["final_answer"], shown["resolved_by"], shown["decided_by"]) == (
        words,
        "Pat O'Neil",
        "human",
    )


@pytest.mark.parametrize("left", ["Storage: \n", "# A new spec\n", "Storage: ANCHOR\n"])
def test_a_marker_that_is_only_removed_is_no_answer(repo, left):
    its_id, marker = repo.deferred()
    repo.write(SPEC, f"Storage: {marker}\n")
    repo.commit()
    repo.write(SPEC, left.replace("ANCHOR", f"<!-- decision_id: {its_id} -->"))
    repo.commit()
    assert [each["fix"] for each in repo.report()["findings"]] == [marker]


def test_ordinary_words_and_rejected_options_hide_no_dependency(repo):
    repo.recorded("Limit requests to 10 a second; one click refunds. Parse with lxml, and `attrs`")
    fork(repo)
    repo.ok("record", "Keep jobs in celery", "--rationale", "redis is heavy", "--rejected", "redis")
    repo.write("requirements.txt", "requests\nclick\nlxml\nattrs\ncelery\nredis\n")
    assert [each["name"] for each in repo.ok("diff", "main")["dependencies"]] == [
        "requests",
        "click",
        "redis",
    ]
    repo.write("package.json", "{")
    assert "package.json cannot be parsed" in repo.run("diff", "main").stderr


def test_citations_are_found_in_any_case_and_any_kind_of_code(repo):
    old = repo.answered()
    paths = ["CMakeLists.txt", "a.jsonc", "b.html", "requirements.txt", "specs/x.spec.js"]
    for path in paths:
        repo.write(path, f"<script>\n// {old.lower()}\n</script>\n")
    reply = repo.ok("supersede", old, "--answer", "7 days", *WHY)
    assert [each["path"] for each in reply["outdated_lines"]] == paths
    assert places(repo) == [(path, 2) for path in paths]


def test_the_diff_says_that_an_agent_reopened_a_decision_with_rules(repo):
    old = repo.recorded("No pickle", "--forbid", "pickle")
    fork(repo)
    repo.ok("reopen", old, *WHY, "--by", "agent")
    said = repo.run("diff", "main").stdout
    assert "An agent reopened it" in said
    assert "open, reopened by an agent" in said


def test_a_canceled_duplicate_weakens_nothing_and_leads_to_the_answer(repo):
    first = repo.recorded("The shop", "--question", "Who pays?")
    fork(repo)
    call = "open", "Who pays?", "--key", "again", "--mission", "checkout"
    repo.ok("cancel", repo.ok(*call)["decision_id"], *WHY, "--by", "agent")
    repo.commit()
    assert repo.ok("diff", "main")["weakened"] == repo.ok("diff", "main..work")["weakened"] == []
    told = repo.fails("DECISION_ALREADY_CLOSED", *call)["details"]
    assert (told["final_answer"], told["current"]["decision_id"]) == ("The shop", first)
