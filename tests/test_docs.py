"""The manual's examples run, and its tables are whole."""

import re
import shlex

import pytest

from decided import ErrorCode
from decided.core.findings import Kind
from decided.llm import settings
from helpers.repo import PROJECT
from helpers.transcripts import Claude

ID = r"01[0-9A-Z]{24}"
PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (PROJECT / page).read_text())


def examples(page):
    """Those that end by themselves."""
    simple = (block for block in blocks(page, "sh") if "\ndone\n" not in block)  # A script has its own test.
    lines = re.findall(r"(?m)^decided (?!serve)(.*)", "".join(simple))
    return [shlex.split(line, comments=True) for line in lines]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "features"),
    [("docs/tutorial.md", []), ("README.md", []), ("README.md", ["001-cart", "002-pay"])],
)
def test_what_a_walk_through_shows_is_real(empty, page, features):
    for name in features:
        empty.write(f"specs/{name}/spec.md", "# A feature\n")
    ids = {}
    steps = "".join(blocks(page, "console")).replace("kitty-specs/", "specs/" if features else "kitty-specs/")
    for step in steps.split("$ ")[1:]:
        command, _, expected = step.partition("\n")
        done = empty.sh(re.sub(ID, lambda found: ids[found[0]], command))
        for written, real in zip(re.findall(ID, expected), re.findall(ID, done.stdout), strict=True):
            ids.setdefault(written, real)
        assert (done.returncode, done.stdout) == (0, re.sub(ID, lambda found: ids[found[0]], expected)), (
            command
        )


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
@pytest.mark.slow
def test_the_commands_in_a_page_run(repo, page):
    repo.write("docs/adr/0001-use-utc.md", (PROJECT / "tests/stored/0001-use-utc.md").read_bytes())
    decision_id = repo.disputed() if page.name == "merges.md" else repo.answered()
    Claude(repo.root).answered()
    for name in ("cart", "search"):
        repo.write(f"src/{name}.py", "")
        repo.commit(f"Add {name} (#123)" if name == "cart" else "Add search")
    for words in sorted(examples(page), key=lambda words: words[0] == "verify"):
        known = [decision_id]
        if words[0] in ("promote", "dismiss"):
            known = [repo.ok("inbox", "--all")["items"][0]["id"]]
            words = [*words, "--yes"] if words[0] == "promote" else words  # A reader has a terminal.
        elif words[0] == "features":
            known = [feature["feature_id"] for feature in repo.built()]
        result = repo.run(*({"ID": known[0], "INTO": known[-1]}.get(word, word) for word in words))
        assert result.exit_code == 0, (words, result.output)


def test_the_readme_shows_what_is_printed_in_this_project(empty):
    def without_counts(text):
        return re.sub(r" *\d+", "", text)

    printed = empty.run("--root", PROJECT).stdout
    assert without_counts(printed) == without_counts(blocks("README.md", "text")[0])


@pytest.mark.parametrize("page", ["docs/architecture.md", "docs/development.md"])
def test_the_files_that_a_page_names_exist(page):
    named = re.findall(r"`([\w./]+/[a-z_]+\.pyi?)`", (PROJECT / page).read_text())
    tops = PROJECT, PROJECT / "src/decided"
    assert named
    assert [each for each in named if not any((top / each).exists() for top in tops)] == []


def test_the_request_example_runs(repo, server):
    decision_id = repo.ask(text="Which queue?")
    [target] = re.findall(r"curl .*:8765(/[^']*)", (PROJECT / "docs/timeline.md").read_text())
    assert decision_id in server.request("GET", target).text


def test_the_model_settings_example_is_valid(monkeypatch):
    monkeypatch.delenv("DECIDED_MODEL_BACKEND")
    settings.path().parent.mkdir(parents=True)
    settings.path().write_text(blocks("docs/capture.md", "toml")[0])
    assert settings.load(agents=[]).name == "qwen3"


def test_the_python_example_runs(empty, monkeypatch):
    monkeypatch.chdir(empty.root)
    [example] = blocks("docs/ledger.md", "python")
    exec(example, {})
    assert empty.entries()[0]["final_answer"] == "One peer"


def test_the_settings_example_is_valid(repo):
    repo.write("decided.toml", blocks("docs/gate.md", "toml")[0])
    repo.ask()
    assert repo.report()["status"] == "drift"


@pytest.mark.parametrize(("page", "names"), [("docs/ledger.md", ErrorCode), ("docs/gate.md", Kind)])
def test_every_code_has_its_row(page, names):
    text = (PROJECT / page).read_text()
    assert [name for name in names if f"| `{name}` |" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]+)(?:#([^)]*))?\)", page.read_text()):
        assert (page.parent / target).exists()
        headings = re.findall(r"(?m)^#+ (.*)", (page.parent / target).read_text()) if anchor else []
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
        ]
