"""The manual's examples run, and its tables are whole."""

import re

import pytest

from decided import ErrorCode
from decided.core.findings import Kind
from support import PROJECT

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (PROJECT / page).read_text())


def test_the_readmes_run_is_real(empty):
    [session] = blocks("README.md", "console")
    written_id, real_id = re.search(r"01\w{24}", session)[0], ""
    for step in session.split("$ ")[1:]:
        command, _, expected = step.partition("\n")
        printed = empty.sh(command.replace(written_id, real_id)).stdout
        real_id = real_id or "".join(re.findall(r"01\w{24}", printed))
        assert printed == expected.replace(written_id, real_id)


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
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
