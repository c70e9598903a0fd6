"""`verify` reads every mission and document, or fails and names what it could not read."""

import json
import os
import shutil

import pytest

from helpers.repo import UNKNOWN_ID, Repo, apply, question

ASKS = "Pay by [NEEDS CLARIFICATION: which card?]\n"
SPEC = "kitty-specs/checkout/spec.md"
SCOPES = [(), ("--changed", "main"), ("--mission", "checkout")]


def anchor(decision_id):
    return f"<!-- decision_id: {decision_id} -->"


def errors(repo, *args):
    return [(each["kind"], each["path"]) for each in repo.report(*args)["findings"]]


def on_a_branch(repo):
    repo.commit()
    repo.git("switch", "--quiet", "--create", "work")


def as_submodule(repo, name):
    inner = Repo.create(repo.root.with_name("inner"))
    shutil.copytree(repo.root / name, inner.root, dirs_exist_ok=True)
    inner.commit()
    shutil.rmtree(repo.root / name)
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", inner.root, name)
    return Repo(repo.root / name)


@pytest.mark.parametrize(
    "path",
    [
        "specs/billing/002-refunds/spec.md",
        "specs/a/b/c/PLAN.md",
        "specs/001-cart/later/spec.md",
        "kitty-specs/checkout/part-two/spec.md",
    ],
)
@pytest.mark.slow
def test_a_nested_document_is_read(repo, path):
    repo.write("specs/001-cart/spec.md", "# Cart")
    on_a_branch(repo)
    repo.write(path, ASKS)
    assert errors(repo) == errors(repo, "--changed", "main") == [("UNANCHORED_MARKER", path)]
    for _ in range(2):
        apply(repo, repo.report()["findings"][-1])
    assert errors(repo) == []


def test_nested_missions_of_one_name_are_told_apart_by_their_parents(empty):
    for group in ("auth", "billing"):
        empty.write(f"specs/{group}/001-init/spec.md", "# Spec")
    error = empty.fails("MISSION_AMBIGUOUS_SELECTOR", "verify", "--mission", "001-init")
    assert error["details"]["candidates"] == ["auth/001-init", "billing/001-init"]
    assert empty.ok("search", "database")["count"] == 0
    empty.ok("mission", "new", "billing/001-init")
    empty.ok(*question(), cwd=empty.root / "specs/billing/001-init")
    assert empty.ok("search", "database")["decisions"][0]["path"].startswith("specs/billing/001-init/")


def test_a_ledger_inside_another_mission_is_checked_as_its_own(repo):
    repo.deferred()
    repo.ok("mission", "new", "outer")
    repo.mission.rename(repo.root / "kitty-specs/outer/checkout")
    assert errors(repo) == [("DEFERRED_WITHOUT_MARKER", "kitty-specs/outer/checkout/plan.md")]


@pytest.mark.parametrize("linked", [SPEC, "kitty-specs/checkout", "kitty-specs"])
def test_changed_follows_links_inside_the_work_tree(repo, linked):
    repo.write(SPEC, "# Spec")
    link = repo.root / linked
    link.rename(repo.root / "moved")
    link.symlink_to(os.path.relpath(repo.root / "moved", link.parent))
    on_a_branch(repo)
    assert repo.report("--changed", "main")["mission_count"] == 0
    repo.write(SPEC, ASKS)
    assert errors(repo, "--changed", "main") == [("UNANCHORED_MARKER", SPEC)]


@pytest.mark.parametrize("link", [SPEC, "kitty-specs/other", "specs"])
def test_a_link_that_leads_nowhere_is_named(repo, link):
    (repo.root / link).symlink_to("gone")
    assert errors(repo) == [("LEDGER_UNREADABLE", link)]


def test_a_link_that_git_checked_out_as_a_file_is_named(repo):
    repo.write("real.md", ASKS)
    (repo.root / SPEC).symlink_to("../../real.md")
    repo.commit()
    (repo.root / SPEC).unlink()
    repo.git("-c", "core.symlinks=false", "checkout", ".")
    assert errors(repo) == [("LEDGER_UNREADABLE", SPEC)]


def test_links_that_loop_end_the_search(repo):
    for name, target in (("a", "b"), ("b", "a")):
        repo.write(f"specs/{name}/note.txt", "")
        for link in ("one", "two"):
            (repo.root / "specs" / name / link).symlink_to(f"../{target}")
    (repo.root / "specs/up").symlink_to("..")
    assert repo.report()["mission_count"] == 1


@pytest.mark.parametrize("name", ["kitty-specs", "kitty-specs/checkout"])
def test_a_submodule_is_read_or_named(repo, name):
    inner = as_submodule(repo, name)
    on_a_branch(repo)
    repo.write(SPEC, ASKS)
    assert errors(repo, "--changed", "main") == [("UNANCHORED_MARKER", SPEC)]
    inner.commit()
    repo.commit()
    repo.git("submodule", "deinit", "--all")
    assert errors(repo, "--allow-empty") == errors(repo, "--changed", "main") == [("LEDGER_UNREADABLE", name)]
    assert "submodule" in repo.fails("LEDGER_UNREADABLE", "verify", "--mission", "checkout")["error"]


def test_what_a_sparse_checkout_leaves_out_is_named_where_it_matters(repo):
    repo.ok("mission", "new", "other")
    on_a_branch(repo)
    repo.git("sparse-checkout", "set", "kitty-specs/other")
    assert errors(repo) == [("LEDGER_UNREADABLE", "kitty-specs/checkout/meta.json")]
    assert errors(repo, "--changed", "main") == errors(repo, "--mission", "other") == []
    repo.git("sparse-checkout", "disable")
    repo.write(SPEC, ASKS)
    repo.commit()
    repo.git("sparse-checkout", "set", "--no-cone", "/*", "!spec.md")
    assert all(errors(repo, *scope) == [("LEDGER_UNREADABLE", SPEC)] for scope in SCOPES)


@pytest.mark.parametrize("scope", SCOPES)
@pytest.mark.parametrize(
    "setting",
    [
        'documents = ["specs.md"]',
        'documents = ["spec.md", "paln.md"]',
        'documents = ["spec.md", "plan.md", "reserch.md"]',
        'documents = ["spec.md", "plan.md", "note/*.md"]',
        'mission_folders = ["kitty-specs", "feature"]',
    ],
)
def test_a_misspelt_setting_is_refused(repo, setting, scope):
    for name in ("spec.md", "plan.md", "research.md", "notes/a.md", "../../features/a/spec.md"):
        repo.write(os.path.normpath(repo.mission / name), "# Text")
    repo.write("decided.toml", setting)
    on_a_branch(repo)
    assert "Check its spelling" in repo.fails("DECISION_INVALID_INPUT", "verify", *scope)["error"]


def test_a_document_that_does_not_exist_yet_is_no_misspelling_and_counts_as_a_change(repo):
    repo.write(SPEC, "# Spec")
    repo.write(repo.mission / "tasks.md", ASKS)
    on_a_branch(repo)
    repo.write("decided.toml", 'documents = ["spec.md", "plan.md", "research.md"]')
    assert errors(repo) == []
    repo.write("decided.toml", 'documents = ["spec.md", "tasks.md"]')
    assert errors(repo, "--changed", "main") == [("UNANCHORED_MARKER", "kitty-specs/checkout/tasks.md")]


@pytest.mark.parametrize("mission", ["checkout", "general"])
def test_a_citation_of_a_superseded_decision_fails_and_supersede_lists_it(repo, mission):
    old = repo.recorded("3 years", "--mission", mission)
    text = f"# Spec\nKeep for 3 years {anchor(old)}\nAs agreed. {anchor(old)}\n"
    repo.write(SPEC, f"{text}Once. {anchor(old)} <!-- decided: ignore -->\n~~Once. {anchor(old)}~~")
    on_a_branch(repo)

    new = repo.ok("supersede", old, "--final-answer", "1 year", "--rationale", "The law changed")

    assert [(each["path"], each["line"]) for each in new["outdated_lines"]] == [(SPEC, 2), (SPEC, 3)]
    assert all(errors(repo, *scope) == [("SUPERSEDED_ANCHOR", SPEC)] * 2 for scope in SCOPES)
    exact, by_hand = repo.report()["findings"]
    assert ("1 year" in by_hand["detail"], by_hand["fix_action"]) == (True, "edit")
    apply(repo, exact)
    assert f"Keep for 1 year {anchor(new['decision_id'])}\n" in (repo.root / SPEC).read_text()
    repo.commit()
    assert errors(repo, "--changed", "HEAD") == []


def test_a_citation_is_not_passed_while_a_ledger_that_may_hold_it_is_unreadable(repo):
    repo.write(SPEC, f"Kept. {anchor(UNKNOWN_ID)}")
    repo.write("kitty-specs/other/decisions/index.json", "{")
    assert errors(repo, "--mission", "checkout") == [
        ("LEDGER_UNREADABLE", "kitty-specs/other/decisions/index.json")
    ]


def test_another_question_under_a_copied_anchor_is_found_and_gets_its_own(repo):
    decision_id, marker = repo.deferred(text="Use snake_case *names*?")
    reformatted = marker.replace("*names*", "_names_").replace("Use ", "Use\n")
    repo.write(SPEC, f"{ASKS.strip()} {anchor(decision_id)}\n\n{marker}\n\n{reformatted}\n")
    [finding] = repo.report()["warnings"]
    assert (finding["kind"], finding["line"]) == ("REUSED_ANCHOR", 1)
    for _ in range(2):
        apply(repo, repo.report()["warnings"][0])
    assert repo.kinds("--strict") == []


@pytest.mark.parametrize("between", [" and we use ", "\nWe use ", "\n\n"])
def test_a_citation_nearby_does_not_pass_for_a_markers_anchor(repo, between):
    repo.write(SPEC, ASKS.strip() + between + anchor(repo.answered()))
    assert repo.kinds() == ["UNANCHORED_MARKER"]


@pytest.mark.parametrize("between", [" (ask Sam) ", " (ask\nSam) ", "\n\n"])
def test_a_markers_own_anchor_holds_however_the_line_is_wrapped(repo, between):
    repo.write(SPEC, ASKS.strip() + between + anchor(repo.deferred(text="Which card?")[0]))
    assert repo.kinds() == []


def test_too_many_markers_are_refused(repo):
    repo.write(SPEC, ASKS * 100_001)
    assert "over the limit" in repo.report()["findings"][0]["detail"]


def test_hosts_get_the_place_from_the_repositorys_top_and_a_fingerprint_that_lasts(empty):
    empty.write("svc/decided.toml", "")

    def report(form, text):
        empty.write("svc/specs/a/spec.md", text)
        return empty.run("verify", "--format", form, cwd=empty.root / "svc/specs").stdout

    assert "file=svc/specs/a/spec.md,line=1,title=UNANCHORED_MARKER::svc/specs/a/spec.md:1: " in report(
        "github", ASKS
    )
    first, moved = (json.loads(report("gitlab", start + ASKS * 2)) for start in ("", "\n"))
    assert first[1]["location"] == {"path": "svc/specs/a/spec.md", "lines": {"begin": 2}}
    assert (first[0]["check_name"], first[0]["severity"]) == ("UNANCHORED_MARKER", "major")
    prints = [each["fingerprint"] for each in first]
    assert (len(set(prints)), prints) == (2, [each["fingerprint"] for each in moved])
    [run] = json.loads(report("sarif", ASKS * 2))["runs"]
    assert [each["partialFingerprints"]["primaryLocationLineHash"] for each in run["results"]] == prints
    assert all(run["tool"]["driver"]["rules"][0][key]["text"] for key in ("fullDescription", "help"))
    assert report("gitlab", "") == "[]\n"
