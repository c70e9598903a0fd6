"""One catalogue: a decision in a document is a decision, in every query, and is shown once."""

import json
import re
import subprocess
from pathlib import Path

import pytest

import decided
from helpers.documents import adr, log
from helpers.repo import Repo
from helpers.serving import serving

WHY = "--rationale", "Plans changed"


def listed(repo, *filters):
    return repo.ok("list", *filters)["decisions"]


def only(repo, *filters):
    [decision] = listed(repo, *filters)
    return decision


def offered(repo, question):
    found = repo.ok("precedent", question)
    return [each["decision_id"] for each in found["decisions"] + found["leads"]]


def test_with_nothing_set_up_every_query_has_a_documents_decision_and_nothing_is_written(empty):
    adr(empty, 1, "Job queue", "Use SQS", front='files: ["src/jobs/**"]', more="## Context\n\nWe run on AWS.")
    empty.commit()
    before = empty.snapshot()

    found = only(empty)
    its_id = found["decision_id"]

    facts = "source", "path", "line", "question", "final_answer", "rationale", "status", "created_at"
    assert [found[each] for each in facts] == [
        *("adr", "docs/adr/0001-job-queue.md", 4, "Job queue", "Use SQS", "We run on AWS.", "resolved"),
        "2024-03-01T00:00:00.000000Z",
    ]
    for query in (("search", "sqs"), ("why", "src/jobs/run.py"), ("precedent", "Which queue for jobs?")):
        assert empty.ok(*query)["decisions"] == [found]
    assert empty.ok("show", its_id[-8:].lower())["chain"] == [found]
    assert "docs/adr/0001-job-queue.md:4" in empty.run("show", its_id).stdout
    assert its_id in empty.ok("recall")["briefing"]
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(empty.root / "src/jobs/run.py")}}
    event = {"hook_event_name": "PreToolUse", "session_id": "one", "cwd": str(empty.root), **edit}
    assert "Use SQS" in empty.run("hook", input=json.dumps(event)).stdout
    assert empty.snapshot() == before


def test_programs_get_the_ledger_alone_unless_they_ask(repo):
    repo.recorded("Charge in cents")
    adr(repo, 1, "Job queue", "Use SQS", "Proposed")

    def sources(*command):
        return sorted(each["source"] for each in json.loads(repo.run(*command).stdout)["decisions"])

    assert sources("list", "--json") == ["adr", "ledger"]
    assert sources("list", "--json", "--source", "adr") == ["adr"]
    for command in (("agent", "decision", "list"), ("export", "--format", "json")):
        assert sources(*command) == ["ledger"]
        assert sources(*command, "--source", "all") == ["adr", "ledger"]
    assert [decided.list_decisions(repo.root, source=each).total for each in (None, "all")] == [1, 2]
    assert repo.run("list", "--status", "open", "--exit-code").exit_code == 0
    assert repo.run("verify", "--strict").exit_code == 0
    repo.fails("DECISION_INVALID_INPUT", "list", "--source", "adrs")


def test_an_id_survives_edits_to_a_decision_and_around_it(empty):
    def ids():
        return {each["final_answer"]: each["decision_id"] for each in listed(empty)}

    path = adr(empty, 7, "Queue", "Kafka")
    log(empty, {"D-1: Hosting": "One machine", "Mail": "A relay"})
    before = ids()
    path.unlink()
    adr(empty, 7, "Job transport", "Redis")
    adr(empty, 3, "Queue", "Another")
    log(empty, {"Cache": "In memory", "Mail": "Our own server", "D-1: Where it runs": "Two machines"})

    after = ids()
    pairs = {"Kafka": "Redis", "One machine": "Two machines", "A relay": "Our own server"}
    assert {old: after[new] for old, new in pairs.items()} == before
    assert len(set(after.values())) == 5


def test_entries_of_one_title_have_ids_of_their_own(empty):
    empty.write("DECISIONS.md", "# Decisions\n" + "".join(f"\n## Mail\n**Decision:** {n}\n" for n in "ABC"))
    assert len({each["decision_id"] for each in listed(empty)}) == 3


def test_records_that_are_not_in_force_are_listed_as_such_and_never_offered(empty):
    statuses = ["Proposed", "Rejected", "Deprecated", "Superseded", "Accepted", "Accepted. Supersedes ADR-5"]
    for number, status in enumerate(statuses, 1):
        day = f"2024-03-0{number}"
        adr(empty, number, f"Queue {number}", f"Broker {number}", status, day=day, front="files: [src]")

    rows = [line.split("\t") for line in empty.run("list", "--brief").stdout.splitlines()][::-1]

    states = ["proposed", "rejected", "deprecated", "superseded", "superseded", "resolved"]
    assert [row[1] for row in rows] == states
    old, new = rows[4][0], rows[5][0]
    assert offered(empty, "Which queue broker?") == [new]
    assert [each["decision_id"] for each in empty.ok("why", "src/a.py")["decisions"]] == [new]
    for each in (old, new):
        assert [link["decision_id"] for link in empty.ok("show", each)["chain"]] == [old, new]


@pytest.mark.parametrize(
    "call",
    [
        ("resolve", "--final-answer", "No"),
        ("defer", *WHY),
        ("cancel", *WHY),
        ("supersede", "--final-answer", "No", *WHY),
        ("reopen", *WHY),
        ("withdraw", *WHY),
    ],
    ids=lambda call: call[0],
)
def test_a_verb_that_would_change_a_documents_decision_names_the_file(repo, call):
    adr(repo, 1, "Queue", "Kafka")
    its_id, before = only(repo)["decision_id"], repo.snapshot()
    refusal = repo.fails("DECISION_INVALID_INPUT", call[0], its_id, *call[1:])
    assert "docs/adr/0001-queue.md:1" in refusal["error"]
    assert repo.snapshot() == before


def test_amend_gives_a_rule_that_holds_while_the_document_says_so(empty):
    adr(empty, 1, "Clock", "Times are in UTC", "Proposed")
    empty.write("src/a.py", "now()\n")
    empty.commit()
    its_id, before = only(empty)["decision_id"], empty.snapshot()
    rule = "amend", its_id, "--file", "src", "--forbid", r"now\("
    assert (empty.ok(*rule, "--dry-run")["decision_id"], empty.snapshot()) == (its_id, before)
    assert [empty.ok(*rule)["idempotent"] for _ in range(2)] == [False, True]

    for status, kinds in (("Proposed", []), ("Accepted", ["DECISION_VIOLATED"]), ("Deprecated", [])):
        adr(empty, 1, "Clock", "Every time is in UTC", status)
        assert empty.kinds("--strict") == kinds
        assert len(empty.ok("why", "src/a.py")["decisions"]) == len(kinds)
        shown = only(empty)
        assert (shown["decision_id"], shown["document"]) == (its_id, "docs/adr/0001-clock.md:1")
        assert empty.ok("show", its_id)["status"] == shown["status"]


@pytest.mark.parametrize("folder", ["docs/adr", "architecture/decisions"])
@pytest.mark.parametrize("by_a_release", [False, True])
def test_an_imported_record_follows_its_document_even_to_another_folder(
    repo, monkeypatch, folder, by_a_release
):
    path = adr(repo, 1, "Order database", "Use Postgres")
    if by_a_release:  # Earlier releases gave an imported decision a new id, as a file from elsewhere gets.
        monkeypatch.setattr("decided.exchange.importing._from_the_root", lambda _, path: f"/elsewhere/{path}")
    [its_id] = repo.ok("import", "docs/adr")["decision_ids"]
    assert offered(repo, "order database") == [its_id]
    path.unlink()

    path = adr(repo, 1, "Order database", "Use Postgres", "Deprecated", folder=folder)
    assert (offered(repo, "order database"), only(repo)["written_status"]) == ([], "deprecated")
    assert decided.list_decisions(repo.root, current=True).total == 0

    path.unlink()
    assert offered(repo, "order database") == [its_id]


def test_an_answer_that_was_given_in_the_ledger_outlasts_the_documents_proposal(repo):
    adr(repo, 1, "Queue", "Kafka", "Proposed")
    [its_id] = repo.ok("import", "docs/adr")["decision_ids"]
    repo.ok("resolve", its_id, "--final-answer", "Redis")
    assert only(repo)["final_answer"] == "Redis"


def test_another_services_record_of_the_same_name_is_another_decision(repo):
    billing = adr(repo, 1, "Database", "Use Postgres", folder="billing/adr")
    adr(repo, 1, "Database", "Use MongoDB", folder="search/adr", day="2025-01-01")
    repo.commit()
    repo.ok("import", "billing/adr")
    billing.unlink()
    assert sorted(each["final_answer"] for each in listed(repo)) == ["Use MongoDB", "Use Postgres"]
    assert [repo.ok("import", "search/adr")["imported"] for _ in range(2)] == [1, 0]
    assert (len(listed(repo, "--source", "ledger")), repo.kinds("--strict")) == (2, [])


def test_a_rule_stays_with_its_decision_when_a_log_is_renumbered(empty):
    log(empty, {"1. Queue": "Kafka", "2. Mail": "A relay"})
    queue = empty.ok("search", "kafka")["decisions"][0]["decision_id"]
    empty.ok("amend", queue, "--forbid", "celery")
    log(empty, {"1. Cache": "In memory", "2. Queue": "Kafka", "3. Mail": "A relay"})
    found = listed(empty)
    assert {each["question"]: each["forbid"] for each in found} == {
        "Cache": [],
        "Queue": ["celery"],
        "Mail": [],
    }
    assert len({each["decision_id"] for each in found}) == 3


def test_the_same_decision_in_three_places_shows_once_under_any_of_its_ids(repo):
    answer = "Keep all sessions in signed cookies"
    log(repo, {"Where sessions live": answer})
    in_the_log = only(repo)["decision_id"]
    record = adr(repo, 1, "Sessions", answer)
    assert only(repo)["source"] == "adr"
    own = repo.answered(answer, text="Sessions")
    assert only(repo)["decision_id"] == own
    record.unlink()
    assert {each["decision_id"] for each in listed(repo)} == {own, in_the_log}


def test_the_site_has_documents_but_none_that_git_ignores(empty, tmp_path):
    adr(empty, 1, "Queue", "Use **Kafka**")
    log(empty, {"Salaries": "Private", "Bonus": "Private"})
    empty.write(".gitignore", "DECISIONS.md\n")
    empty.ok("export", "--format", "html", "--out", tmp_path / "site")
    pages = "".join(path.read_text() for path in (tmp_path / "site").rglob("*.html"))
    assert ("<strong>Kafka</strong>" in pages, "Private" in pages) == (True, False)


@pytest.mark.slow
def test_the_server_lists_shows_and_amends_a_documents_decision(repo, server):
    adr(repo, 1, "Queue", "<b>Kafka</b>")
    adr(repo, 2, "Mail", "A relay", "Proposed")
    its_id = only(repo, "--status", "resolved")["decision_id"]
    for target in ("/", f"/decisions/{its_id}?mission="):
        assert "&lt;b&gt;Kafka" in server.request("GET", target).text
    assert "Edit that file" in server.request("GET", "/waiting").text
    assert server.request("POST", f"/api/decisions/{its_id}/withdraw", {"rationale": "No"}).status == 400
    assert server.request("POST", f"/api/decisions/{its_id}/amend", {"tags": ["jobs"]}).status == 200
    assert only(repo, "--tag", "jobs")["decision_id"] == its_id


def test_two_branches_that_amend_one_record_merge_with_both_rules(repo, forked):
    repo.ok("init")
    adr(repo, 1, "Clock", "Times are in UTC")
    repo.commit()
    its_id = only(repo)["decision_id"]
    for branch in ("one", "two"):
        repo.git("switch", "--quiet", "--create", branch, "main")
        repo.ok("amend", its_id, "--forbid", f"clock_{branch}")
        repo.commit()
    repo.git("merge", "one", "--no-edit")
    assert (sorted(only(repo)["forbid"]), repo.kinds("--strict")) == (["clock_one", "clock_two"], [])


@pytest.mark.slow
def test_a_submodule_brings_an_organisations_decisions_and_rules(repo, tmp_path):
    shared = Repo.create(tmp_path / "handbook")
    shared.ok("init")
    rule = shared.ok("record", "Log as JSON", *WHY, "--forbid", r"print\(", "--file", "src")["decision_id"]
    adr(shared, 1, "Licences", "No copyleft in what we ship")
    shared.commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", shared.root, "org")
    manual = (Path(__file__).parents[2] / "docs/documents.md").read_text()
    repo.write("decided.toml", re.search(r"```toml\n(mission_folders.*?)```", manual, re.S)[1])
    adr(repo, 1, "Queue", "Kafka")
    repo.write("src/a.py", "print(1)\n")
    repo.commit()

    assert sorted(each["title"] for each in listed(repo)) == ["Licences", "Log as JSON", "Queue"]
    assert all(each in repo.ok("recall")["briefing"] for each in ("No copyleft", "Log as JSON"))
    assert [each["decision_id"] for each in repo.ok("why", "src/a.py")["decisions"]] == [rule]
    assert repo.kinds() == ["DECISION_VIOLATED"]
    assert repo.ok("record", "Charge in cents", *WHY)["path"].startswith("kitty-specs/general/")
    assert repo.ok("record", "Mail by relay", *WHY)["path"].startswith("kitty-specs/general/")
    assert subprocess.check_output(["git", "status", "--short"], cwd=repo.root / "org") == b""
    with serving(repo) as server:
        assert server.get(f"/api/decisions/{rule}", mission="general")["title"] == "Log as JSON"


def amended(repo, *flags):
    its_id = only(repo)["decision_id"]
    repo.ok("amend", its_id, "--forbid", "mysql", *flags)
    repo.write("src/a.py", "mysql\n")
    repo.commit()
    return its_id


@pytest.mark.parametrize(
    ("entries", "state"),
    [
        ({"Database (superseded)": "Postgres"}, "superseded"),
        ({"~~Database~~": "Postgres"}, "superseded"),
        ({"Order storage": "Postgres"}, "resolved"),
        ({"Database": "Postgres 16"}, "resolved"),
        ({}, "removed"),
    ],
)
def test_an_amended_entry_follows_every_edit_to_its_log(empty, entries, state):
    log(empty, {"Database": "Postgres"})
    its_id = amended(empty)
    log(empty, entries)
    assert empty.run("list", "--brief").stdout.split("\t")[:2] == [its_id, state]
    assert (len(listed(empty)), "DECISION_VIOLATED" in empty.kinds()) == (1, state == "resolved")
    assert bool(empty.ok("diff", "HEAD")["weakened"]) == (state != "resolved")


def test_a_rule_stays_with_the_old_entry_when_a_newer_one_takes_its_heading(empty):
    path = log(empty, {"Database": "Postgres"})
    amended(empty)
    newer = "## Database\n\n**Decision:** MySQL\n\n## Database\n\n**Status:** Superseded\n"
    path.write_text(path.read_text().replace("## Database\n", newer))
    assert [(each["final_answer"], each["forbid"]) for each in listed(empty, "--current")] == [("MySQL", [])]


@pytest.mark.parametrize("status", [None, "Aproved"])
def test_the_gate_warns_of_a_rule_that_its_document_ends_without_saying_so(empty, status):
    path = adr(empty, 1, "Database", "Postgres")
    amended(empty)
    adr(empty, 1, "Database", "Postgres", status) if status else path.unlink()
    assert empty.kinds() == empty.kinds("--changed", "HEAD") == ["RULE_WITHOUT_EFFECT"]
    assert empty.run("verify").exit_code == 0


def test_a_rule_outlives_its_document_once_that_is_imported(empty):
    path = adr(empty, 1, "Database", "Postgres")
    amended(empty)
    empty.ok("import", "docs/adr")
    path.unlink()
    assert empty.kinds() == ["DECISION_VIOLATED"]


def test_a_branch_cannot_end_a_rule_by_hiding_its_document(empty):
    adr(empty, 1, "Database", "Postgres")
    amended(empty)
    empty.write("decided.toml", "decision_folders = []")
    empty.write("src/b.py", "mysql\n")
    empty.git("add", ".")
    assert empty.kinds("--changed", "HEAD") == ["DECISION_VIOLATED"]


def test_a_rule_covers_the_files_that_its_record_names_now(empty):
    adr(empty, 1, "Database", "Postgres", front="files: [lib]")
    empty.write("lib/a.py", "mysql\n")
    its_id = amended(empty)
    assert empty.ok("amend", its_id, "--forbid", "my")["already_matching"] == 1
    adr(empty, 1, "Database", "Postgres", front="files: [src]")
    assert only(empty)["files"] == ["src"]


def test_a_statement_that_repeats_a_records_answer_is_that_record(repo):
    adr(repo, 1, "Database", "Use PostgreSQL for orders.")
    repo.write("DECISIONS.md", "# Decisions\n\n- Use PostgreSQL for orders\n")
    assert only(repo)["source"] == "adr"
    repo.recorded("Use PostgreSQL for orders")
    assert only(repo)["source"] == "ledger"


def test_a_secret_in_a_document_is_masked_everywhere(empty, tmp_path):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    log(empty, {f"Mirror with {token}": f"Send {token}", "Mail": "A relay"})
    empty.ok("amend", empty.ok("search", "mirror")["decisions"][0]["decision_id"], "--tag", "git")
    empty.ok("export", "--format", "html", "--out", tmp_path / "site")
    stored = [
        path.read_text()
        for top in (tmp_path / "site", empty.root / "kitty-specs")
        for path in top.rglob("*.*")
    ]
    shown = [empty.run(*call).stdout for call in (["list", "--json"], ["recall"])]
    assert "[secret]" in shown[0]
    assert token[4:16].lower() not in "".join(stored + shown).lower()


def test_amend_does_not_copy_an_ignored_document_into_the_ledger(empty):
    log(empty, {"Salaries": "Private"})
    empty.write(".gitignore", "DECISIONS.md\n")
    assert (
        "ignores"
        in empty.fails("DECISION_INVALID_INPUT", "amend", only(empty)["decision_id"], "--tag", "x")["error"]
    )


def test_documents_are_exported_as_madr_on_request(empty, tmp_path):
    adr(empty, 1, "Queue", "Kafka")
    empty.ok("export", "--format", "madr", "--source", "all", "--out", tmp_path / "out")
    assert "Kafka" in (tmp_path / "out/0001-queue.md").read_text()


@pytest.fixture
def organisation(empty, tmp_path):
    """The project includes an organisation's repository, whose ADR 1 has a rule."""
    shared = Repo.create(tmp_path / "handbook")
    adr(shared, 1, "Evaluation", "Never evaluate input")
    shared.ok("amend", only(shared)["decision_id"], "--forbid", r"eval\(", "--file", "src")
    shared.commit()
    empty.git("-c", "protocol.file.allow=always", "submodule", "add", shared.root, "org")
    empty.write(
        "decided.toml",
        'mission_folders = ["kitty-specs", "org/kitty-specs"]\n'
        'decision_folders = ["docs/adr", "org/docs/adr"]',
    )
    adr(empty, 1, "Queue", "Kafka")
    empty.commit()
    return Repo(empty.root / "org")


def test_the_first_record_of_a_submodule_and_of_the_project_have_ids_of_their_own(empty, organisation):
    ids = {each["title"]: each["decision_id"] for each in listed(empty)}
    assert ids["Queue"] == only(organisation)["decision_id"] != ids["Evaluation"]
    empty.ok("amend", ids["Queue"], "--tag", "jobs")
    assert {empty.ok("show", each)["title"]: each for each in ids.values()} == ids
    assert (
        "submodule"
        in empty.fails("DECISION_INVALID_INPUT", "amend", ids["Evaluation"], "--tag", "x")["error"]
    )
    empty.write("src/a.py", "eval(1)\n")
    assert [each["decision_id_or_ref"] for each in empty.ok("diff", "HEAD")["findings"]] == [
        ids["Evaluation"]
    ]


@pytest.mark.parametrize("refs", ["HEAD~1", "HEAD~1..HEAD"])
def test_diff_shows_what_a_newer_submodule_decides(empty, organisation, refs):
    adr(organisation, 1, "Evaluation", "Never evaluate input", "Deprecated")
    adr(organisation, 2, "Licences", "No copyleft")
    organisation.commit()
    empty.commit()
    found = empty.ok("diff", refs)
    assert [each["title"] for each in found["decided"]] == ["Licences"]
    assert ([each["old"]["title"] for each in found["reversed"]], found["removed"]) == (["Evaluation"], [])
    assert [each["kind"] for each in found["weakened"]] == ["rule"]


def test_a_submodule_that_is_not_checked_out_fails_the_gate_and_is_named(empty, organisation):
    empty.git("submodule", "deinit", "--force", "org")
    assert empty.kinds("--changed", "HEAD") == ["LEDGER_UNREADABLE"]
    found = empty.run("search", "queue", "--json")
    assert [each["path"] for each in json.loads(found.stdout)["unreadable"]] == ["org"]
    assert "Nothing is at 'org/docs/adr'" in found.stderr
