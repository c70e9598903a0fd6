"""`verify`: each finding, its fix, its scope and its formats."""

import json
from collections import Counter

import pytest

from decided.core.findings import Kind
from decided.gate.formats import RULES
from helpers.repo import UNKNOWN_ID, Repo, apply

PLAN = "kitty-specs/checkout/plan.md"
UNANCHORED = "Pay by [NEEDS CLARIFICATION: which provider's card?]\n"


def fix_everything(repo, most=3):
    for _ in range(most):
        if findings := repo.report("--strict")["findings"]:
            apply(repo, findings[0])
    assert repo.kinds("--strict") == []


def marked(repo, decision_id):
    repo.write(
        PLAN,
        f"# Plan\n\nUse **[NEEDS CLARIFICATION: which database?]** <!-- decision_id: {decision_id} -->\n",
    )
    return decision_id


def mangled(repo):
    marked(repo, repo.deferred()[0][:-2] + "--")


def canceled(repo):
    repo.ok("cancel", marked(repo, repo.ask()), "--rationale", "No [orders] <!-- are kept")


def overdue(repo):
    repo.ok("defer", marked(repo, repo.ask()), "--rationale", "Later", "--due", "2020-01-01")


def log_ahead(repo):
    repo.answered()
    repo.index.unlink()


def torn(repo):
    repo.answered()
    repo.log.write_text(repo.log.read_text() + '{"cut')


def damaged(repo):
    repo.answered()
    repo.index.write_text("[]")


@pytest.mark.parametrize(
    ("arrange", "errors", "warnings", "fixes"),
    [
        (Repo.deferred, "DEFERRED_WITHOUT_MARKER", "", 1),
        (mangled, "DEFERRED_WITHOUT_MARKER MARKER_WITHOUT_DECISION", "", 2),
        (lambda repo: marked(repo, "DB_CHOICE"), "MARKER_WITHOUT_DECISION", "", 3),
        (lambda repo: marked(repo, repo.ask()), "STALE_MARKER", "OPEN_DECISION", 1),
        (canceled, "STALE_MARKER", "", 1),
        (lambda repo: repo.write(PLAN, UNANCHORED), "UNANCHORED_MARKER", "", 3),
        (
            lambda repo: repo.write("specs/001-kit/plan.md", "**Storage**: NEEDS CLARIFICATION"),
            "UNANCHORED_MARKER",
            "",
            3,
        ),
        (damaged, "LEDGER_UNREADABLE", "", 1),
        (lambda repo: marked(repo, repo.answered()), "", "RESOLVED_MARKER", 1),
        (Repo.ask, "", "OPEN_DECISION", 1),
        (overdue, "", "OVERDUE_DEFERRAL", 2),
        (
            lambda repo: repo.write(PLAN, f"Done. <!-- decision_id: {UNKNOWN_ID} -->"),
            "",
            "DANGLING_ANCHOR",
            1,
        ),
        (log_ahead, "", "LEDGER_OUT_OF_STEP", 1),
        (lambda repo: repo.page(repo.answered()).unlink(), "", "LEDGER_OUT_OF_STEP", 1),
        (torn, "", "LEDGER_OUT_OF_STEP", 1),
    ],
)
@pytest.mark.slow
def test_each_finding_is_found_and_its_fix_works(repo, arrange, errors, warnings, fixes):
    arrange(repo)

    report = repo.ok("verify", exit_code=1 if errors else 0)

    assert [finding["kind"] for finding in report["findings"]] == errors.split()
    assert [finding["kind"] for finding in report["warnings"]] == warnings.split()
    assert report["status"] == ("drift" if errors else "clean")
    fix_everything(repo, fixes)


def test_a_mangled_id_is_mended_by_the_nearest_one(repo):
    mangled(repo)
    apply(repo, repo.report()["findings"][1])
    assert repo.kinds() == []


def test_the_command_for_an_unanchored_marker_prints_its_replacement(repo):
    plan = repo.write(PLAN, UNANCHORED)
    [finding] = repo.report()["findings"]
    assert (finding["path"], finding["line"], finding["location"]) == (PLAN, 1, "plan.md:L1")
    plan.write_text(repo.sh(finding["fix"]).stdout.splitlines()[-1])
    assert repo.kinds() == []


@pytest.mark.slow
def test_a_fix_never_ties_a_marker_to_another_question(repo):
    _, marker = repo.deferred(text="Max size for images?")
    asked = ["Max size for videos?", "C or C++?", "C or C#?"]
    lines = [f"[NEEDS CLARIFICATION: {text}]" for text in asked] + [
        f"{what} [NEEDS CLARIFICATION: how long?]" for what in "AB"
    ]
    repo.write(PLAN, "\n".join([marker, *lines]))
    for finding in repo.report()["findings"]:
        apply(repo, finding)
    assert [entry["question"] for entry in repo.entries()[1:]] == [*asked, "how long?", "how long?"]


def test_settings_that_match_no_document_do_not_pass_the_gate(repo):
    repo.write(PLAN, UNANCHORED)
    repo.write("decided.toml", 'documents = ["paln.md"]')
    assert "matches no file" in repo.fails("DECISION_INVALID_INPUT", "verify")["error"]


def test_an_answered_marker_shows_the_answer_in_force(repo):
    repo.ok(
        "supersede", marked(repo, repo.answered("MySQL")), "--final-answer", "SQLite", "--rationale", "Small"
    )
    assert "SQLite" in repo.report()["warnings"][0]["detail"]


def test_charter_deferrals_need_no_marker_and_citations_may_name_any_mission(repo):
    repo.deferred(flow="charter")
    cited = repo.ok("record", "Use UTC", "--rationale", "Zones")["decision_id"]
    repo.write(
        PLAN, f"No [NEEDS CLARIFICATION] markers are left. Times are UTC. <!-- decision_id: {cited} -->"
    )
    report = repo.report("--mission", "checkout", "--strict")
    assert (report["status"], report["deferred_count"], report["marker_count"]) == ("clean", 1, 0)


def test_a_marker_must_name_a_decision_of_its_own_mission(repo):
    marked(repo, repo.ok("record", "Use UTC", "--rationale", "Zones")["decision_id"])
    assert "belongs to general" in repo.report()["findings"][0]["detail"]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_a_document_reads_the_same_however_it_was_saved(repo, encoding, newline):
    text = "# Café\n\n- [x] No markers remain\nPay [NEEDS CLARIFICATION \u2013 in which\ncafé?]\n"
    repo.write(PLAN, text)
    clean = repo.report()
    repo.write(PLAN, text.replace("\n", newline).encode(encoding))
    assert repo.report() == clean
    assert clean["findings"][0]["line"] == 4


def test_a_document_that_cannot_be_read_is_named_and_nothing_follows_from_it(repo, tmp_path):
    repo.deferred()
    plan = repo.write(PLAN, b"PK\x03\x04\x00\x00\x00\x00")
    assert "not text" in repo.report()["findings"][0]["detail"]
    with plan.open("wb") as file:
        file.truncate(32 * 2**20 + 1)
    [finding] = repo.report()["findings"]
    assert (finding["kind"], finding["path"], "32 MiB" in finding["detail"]) == (
        "LEDGER_UNREADABLE",
        PLAN,
        True,
    )
    plan.unlink()
    plan.symlink_to(repo.write(tmp_path / "private.md", UNANCHORED))
    assert "provider" not in json.dumps(repo.report())
    assert repo.kinds() == ["LEDGER_UNREADABLE"]


def test_no_mission_at_all_is_an_error_unless_allowed(empty):
    assert "--allow-empty" in empty.fails("MISSION_NOT_FOUND", "verify")["error"]
    assert empty.ok("verify", "--allow-empty")["mission_count"] == 0


def test_changed_checks_only_the_missions_touched_since_the_merge_base(repo):
    for name in ("old", "moved-on", "committed", "edited"):
        repo.write(f"specs/{name}/spec.md", UNANCHORED)
    repo.commit()
    repo.git("branch", "work")
    repo.write("specs/moved-on/notes.md", "Changed on main alone")
    repo.commit()
    repo.git("switch", "work")
    assert repo.ok("verify", "--changed", "main")["mission_count"] == 0

    repo.write("specs/committed/notes.md", "")
    repo.commit()
    repo.write("specs/edited/spec.md", UNANCHORED + "More")
    repo.write("specs/né w/spec.md", UNANCHORED)

    findings = repo.report("--changed", "main")["findings"]
    assert [finding["mission_slug"] for finding in findings] == ["committed", "edited", "né w"]
    for bad in ("no-such-branch", "--output=x"):
        assert (
            repo.fails("DECISION_INVALID_INPUT", "verify", "--changed", bad)["details"]["field"] == "changed"
        )


def test_strict_validates_the_files(repo):
    repo.answered()
    repo.edit_json(repo.index, lambda index: index["entries"][0].update(colour="red"))
    repo.log.write_text(repo.log.read_text().replace('"human"', '"robot"'))
    assert repo.kinds() == []
    index, log = repo.report("--strict")["findings"]
    assert ("colour" in index["detail"], log["location"]) == (True, "status.events.jsonl:L1")


def test_settings_choose_folders_documents_and_severities(repo):
    repo.ask()
    repo.write("docs/features/pay/notes/api.md", UNANCHORED)
    settings = """mission_folders = ["kitty-specs", "docs/features/"]
        Documents = ["spec.md", "notes/*.md"]
        [severities]
        unanchored-marker = "Warning"
        OPEN_DECISION = "off"
    """
    repo.write("decided.toml", settings.replace("\n", "\r\n").encode("utf-8-sig"))

    report = repo.ok("verify")

    assert [(each["kind"], each["location"]) for each in report["warnings"]] == [
        ("UNANCHORED_MARKER", "notes/api.md:L1")
    ]
    assert [each["kind"] for each in repo.report("--strict")["findings"]] == ["UNANCHORED_MARKER"]


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ("mission_folder = ['x']", "Did you mean 'mission_folders'"),
        ("[severities]\nOPEN_DECISON = 'off'", "Did you mean 'OPEN_DECISION'"),
        ("[severities]\nOPEN_DECISION = 'warn'", "Did you mean 'warning'"),
        ("mission_folders = ['../other']", "inside the repository"),
        ("documents = ['/etc/*']", "inside the repository"),
        ("documents = ['a**b']", "whole part"),
        ("documents = []", "empty"),
        ("loose_missions = true", "names or globs"),
        ("documents = 3", "in quotes"),
        ("\ndocuments = [spec.md]", "line 2"),
    ],
)
def test_a_bad_setting_is_named(repo, settings, says):
    repo.write("decided.toml", settings)
    assert says in repo.fails("DECISION_INVALID_INPUT", "verify")["error"]


def test_every_kind_of_finding_is_described_for_reports():
    assert set(RULES) == set(Kind)


def test_text_reads_like_a_compilers(repo):
    decision_id = marked(repo, repo.ask())
    place, source, fix = repo.run("verify").stdout.splitlines()[:3]
    assert place.startswith(f"{PLAN}:3: error: STALE_MARKER: ")
    assert source.endswith((repo.root / PLAN).read_text().splitlines()[2])
    assert fix == f"    fix: decided defer {decision_id} --rationale 'Not answered yet'"


def test_github_annotations_keep_stored_text_as_text(repo):
    repo.write("specs/a,b/spec.md", "[NEEDS CLARIFICATION: 100%0A\n::stop-commands::x?]")
    annotation, summary = repo.run("verify", "--format", "github").stdout.splitlines()
    assert annotation.startswith("::error file=specs/a%2Cb/spec.md,line=1,title=UNANCHORED_MARKER::")
    assert "100%250A ::stop" in annotation
    assert summary.startswith("drift")


def test_sarif_has_a_rule_and_a_place_for_each_result(repo):
    repo.ask()
    repo.write("specs/a b/spec.md", "\n[NEEDS CLARIFICATION: see [x](1) or {0}?]")
    [run] = json.loads(repo.run("verify", "--format", "sarif").stdout)["runs"]
    error, warning = run["results"]
    assert {rule["id"] for rule in run["tool"]["driver"]["rules"]} == {error["ruleId"], warning["ruleId"]}
    place = error["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]) == ("specs/a%20b/spec.md", {"startLine": 2})
    assert r"see \[x\](1) or {{0}}?" in error["message"]["text"]
    assert (error["level"], warning["level"]) == ("error", "warning")


@pytest.mark.slow
def test_the_real_missions_have_seventeen_errors_and_every_fix_works(real):
    report = real.report()
    assert Counter(each["kind"] for each in report["findings"]) == {
        "DEFERRED_WITHOUT_MARKER": 15,
        "MARKER_WITHOUT_DECISION": 1,
        "LOST_DECISION": 1,
    }
    [invented] = [each for each in report["findings"] if each["line"]]
    assert (invented["path"], invented["line"]) == (
        "kitty-specs/installed-runtime-domain-01KW0NR6/spec.md",
        270,
    )
    assert report["marker_count"] == 3
    fix_everything(real, 21)
