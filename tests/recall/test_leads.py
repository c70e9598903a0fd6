"""Leads: what is near a question, in the ledger and in documents that are read in place."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import decided
from decided.llm import embedding, settings
from helpers.repo import question

RESEARCH = (
    "# Research\n\n## Job queue\n\n**Decision**: Use SQS, in `src/jobs/queue.py`\n\n**Rationale**: Managed\n"
)


def adr(repo, path, title, decision, status="Accepted"):
    return repo.write(path, f"# {title}\n\n## Status\n\n{status}\n\n## Decision\n\n{decision}\n")


def leads(repo, *args):
    return repo.ok(*args)["leads"]


def answers(repo, *args):
    found = repo.ok(*args)
    return sorted([*(d["final_answer"] for d in found["decisions"]), *(d["answer"] for d in found["leads"])])


def test_a_clone_with_nothing_set_up_answers_from_each_kind_of_document_and_is_not_written_to(empty):
    empty.write("specs/001-jobs/research.md", RESEARCH)
    empty.write(
        "specs/001-jobs/spec.md", "## Clarifications\n\n- Q: How long may a job queue? → A: An hour\n"
    )
    adr(empty, "docs/architecture/decisions/0001-retry.md", "Retrying a job", "Twice")
    adr(empty, "packages/worker/docs/adr/0001-log.md", "Logging a job", "As JSON")
    adr(empty, "tests/fixtures/adr/0001-made-up.md", "A made-up job", "Never shown")
    empty.commit()
    before = empty.snapshot()

    found = empty.ok("precedent", "Which queue should jobs go through?")

    assert {(each["path"], each["line"]) for each in found["decisions"]} == {
        ("specs/001-jobs/research.md", 3),
        ("specs/001-jobs/spec.md", 3),
    }
    assert empty.snapshot() == before
    assert answers(empty, "search", "job") == [
        "An hour",
        "As JSON",
        "Twice",
        "Use SQS, in `src/jobs/queue.py`",
    ]
    assert len(answers(empty, "search", "job", "--mission", "001-jobs")) == 2
    assert [len(leads(empty, "search", "job queue size", "--leads", n)) for n in (0, 1)] == [0, 1]
    assert answers(empty, "search", "job", "--tag", "money") == []


def test_an_edit_a_rename_and_a_removal_show_at_once(repo):
    path = adr(repo, "adr/0001-queue.md", "Queue", "Kafka")
    assert answers(repo, "search", "queue") == ["Kafka"]
    path.write_text(path.read_text().replace("Kafka", "Redis"))
    assert answers(repo, "search", "queue") == ["Redis"]
    path = path.rename(path.with_name("0002-queue.md"))
    assert [each["path"] for each in repo.ok("search", "queue")["decisions"]] == ["adr/0002-queue.md"]
    path.unlink()
    assert answers(repo, "search", "queue") == []


def test_only_a_record_in_force_is_offered(repo):
    for number, status in enumerate(["Proposed", "Rejected", "Superseded", "Percolating", "Accepted"], 1):
        adr(repo, f"adr/000{number}-queue.md", f"Queue {number}", status, status)
    adr(repo, "adr/0006-queue.md", "Queue 6", "The latest", "Accepted. Supersedes ADR-5")
    assert answers(repo, "precedent", "Which queue?") == ["The latest"]


def test_the_settings_name_the_folders_and_no_link_leads_out(repo, tmp_path):
    adr(repo, "adr/0001-queue.md", "Queue", "Usual")
    adr(repo, "handbook/choices/queue.md", "Queue", "Named")
    (repo.root / "handbook/outside").symlink_to(
        adr(repo, tmp_path / "out/0001-q.md", "Queue", "Outside").parent
    )
    repo.write("decided.toml", 'decision_folders = ["handbook/*"]')
    assert answers(repo, "search", "queue") == ["Named"]


def test_what_was_imported_or_exported_shows_once_even_after_a_rename(repo):
    path = adr(repo, "adr/0001-queue.md", "Queue", "Kafka")
    repo.write("kitty-specs/checkout/research.md", RESEARCH)
    repo.ok("import", "adr"), repo.ok("import", "kitty-specs")
    path.rename(path.with_name("0009-job-queue.md"))
    repo.ok("export", "--format", "madr", "--out", "docs/decisions")
    for decision in repo.ok("list")["decisions"]:
        repo.ok("supersede", decision["decision_id"], "--final-answer", "Cron", "--rationale", "Simpler")

    found = repo.ok("search", "queue", "--current")

    assert (found["count"], found["leads"]) == (2, [])
    assert repo.ok("import", "adr")["imported"] == 0


def test_a_near_decision_is_a_lead_and_a_sure_one_is_not_repeated(repo):
    sure = repo.answered("PostgreSQL", text="Which database stores the orders?")
    near = repo.answered("x" * 1000, key="mail", text="Who is mailed about late orders?")
    found = repo.ok("precedent", "Which database should orders go in?")
    assert [each["decision_id"] for each in found["decisions"] + found["leads"]] == [sure, near]
    assert len(found["leads"][0]["answer"]) == 300
    opened = repo.ok(*question(key="new", text="Which database for orders?"), "--precedents")
    assert [lead["decision_id"] for lead in opened["leads"]] == [near]
    text = repo.run("precedent", "Which database should orders go in?").stdout
    assert text.index(sure) < text.index("Leads") < text.index(near)
    repo.fails("DECISION_INVALID_INPUT", *question(key="bad"), "--precedents", "--leads", "-1")


def test_a_decision_is_found_by_its_mission_its_files_and_its_people(repo):
    decision_id = repo.answered("Cents", "--file", "src/money.py", "--actor", "treasurer")
    for word in ("checkout", "money", "treasurer"):
        assert [each["decision_id"] for each in repo.ok("search", word)["decisions"]] == [decision_id]


@pytest.mark.parametrize(
    ("path", "count"),
    [("src/jobs/queue.py", 1), ("src/jobs", 1), ("app/src/jobs/queue.py", 1), ("lib/queue.py", 0)],
)
def test_why_leads_to_what_names_the_path(repo, path, count):
    repo.write("kitty-specs/checkout/research.md", RESEARCH)
    assert len(leads(repo, "why", path)) == count


@pytest.mark.slow
def test_the_server_gives_the_same_leads_and_its_page_shows_them_as_text(repo, server):
    repo.write("kitty-specs/checkout/research.md", RESEARCH.replace("SQS", "<b>SQS</b>"))
    [lead] = leads(repo, "search", "queue size")
    for target, basis in (
        ("/api/decisions?q=queue+size", "words"),
        ("/api/decisions?file=src/jobs/queue.py", "named"),
        ("/api/precedent?question=queue+size", "words"),
    ):
        expected = lead | {"project": "shop", "basis": basis}
        assert json.loads(server.request("GET", target).text)["leads"] == [expected]
    assert "&lt;b&gt;SQS" in server.request("GET", "/?q=queue+size").text


def test_record_names_the_current_decisions_that_look_like_the_new_one(repo):
    earlier = repo.recorded("Store times in UTC")
    repo.recorded("Charge in cents")
    reply = repo.ok(
        "record", "Store all times as local time", "--rationale", "Invoices", "--mission", "checkout"
    )
    assert [each["decision_id"] for each in reply["similar"]] == [earlier]
    assert earlier in repo.run("record", "Times are stored in UTC", "--rationale", "Zones").stdout


@pytest.mark.parametrize("model", ["/no/such/folder", "someone/not-downloaded", "not a name"])
def test_a_model_that_cannot_be_used_is_named_and_words_still_work(repo, monkeypatch, model):
    repo.write("kitty-specs/checkout/research.md", RESEARCH)
    monkeypatch.setenv("DECIDED_SEMANTIC_MODEL", model)
    result = repo.run("search", "queue")
    assert (result.exit_code, "by words alone" in result.stderr, "SQS" in result.stdout) == (0, True, True)


@pytest.mark.slow
def test_with_the_model_a_question_in_other_words_is_found_and_each_text_is_embedded_once(repo, monkeypatch):
    wanted = repo.answered("PostgreSQL", text="Which database stores the orders?")
    repo.answered("Blue", key="colour", text="Which colour has the logo?")
    asked = "precedent", "Where are purchases written to disk, SQL perhaps?"
    assert leads(repo, *asked) == []
    assert repo.ok("init", "--semantic", "--dry-run")["changed"]
    assert not embedding.is_present(settings.DEFAULT_SEMANTIC_MODEL)
    done = repo.spawn("init", "--semantic", text=True)
    if "could not be downloaded" in done.stderr:
        pytest.skip("Hugging Face cannot be reached")
    assert not repo.ok("init", "--semantic")["changed"]

    assert next((lead["decision_id"], lead["basis"]) for lead in leads(repo, *asked)) == (wanted, "meaning")
    assert not (Path.home() / ".cache/Microsoft").exists(), "ONNX Runtime's telemetry was on"

    embedded, vector = [], embedding.Embedder.vector
    monkeypatch.setattr(
        embedding.Embedder, "vector", lambda self, text: embedded.append(text) or vector(self, text)
    )
    repo.answered("Stripe", key="pay", text="Who takes the money?")
    decided.precedent(repo.root, "Anything")
    assert [text.split()[0] for text in embedded] == ["Who", "Anything"]

    imports = [sys.executable, "-X", "importtime", "-m", "decided", *question(key="new"), "--precedents"]
    assert (
        "onnxruntime"
        not in subprocess.run(imports, cwd=repo.root, capture_output=True, text=True, check=True).stderr
    )


def test_a_lead_says_in_plain_words_why_it_is_shown(empty):
    empty.write("specs/001-jobs/research.md", RESEARCH)
    empty.write("src/jobs/queue.py", "")
    assert "(it names this code)" in empty.run("why", "src/jobs/queue.py").stdout
