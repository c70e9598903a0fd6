"""No rule ends, or is stored without effect, in silence."""

import json

import pytest

from helpers.documents import adr
from helpers.repo import Repo, apply

WHY = "--rationale", "Plans changed"
RULE = "--file", "src", "--forbid", "pickle"
BODY = "".join(f"line {n}\n" for n in range(20))


def fork(repo):
    repo.commit()
    repo.git("switch", "--quiet", "--create", "work")


@pytest.mark.parametrize(
    ("at_first", "amended"), [((), RULE), (RULE, ("--forbid", "eval")), (RULE, ("--file", "lib"))]
)
@pytest.mark.parametrize("links", [False, True])
def test_what_one_branch_adds_to_a_decision_that_another_supersedes_is_not_lost(
    repo, at_first, amended, links
):
    repo.write("src/a.py", "x\n")
    repo.write("lib/a.py", "x\n")
    repo.write("decided.toml", 'loose_missions = ["*"]\n')
    old, other = repo.recorded("Use JSON", *at_first), repo.recorded("Use TOML")
    fork(repo)
    repo.ok("amend", old, *amended)
    repo.commit()
    repo.git("switch", "--quiet", "main")
    new = repo.ok("supersede", old, *(("--with", other) if links else ("--final-answer", "CBOR")), *WHY)
    last = repo.ok("supersede", new["decision_id"], "--final-answer", "YAML", *WHY)["decision_id"]
    repo.commit()
    repo.git("merge", "work")
    [finding] = repo.report("--changed", "HEAD^")["findings"]
    assert finding["kind"] == "LOST_DECISION"
    apply(repo, finding)
    shown = repo.ok("show", last)
    assert (repo.kinds("--strict"), amended[-1] in shown["forbid"] + shown["files"]) == ([], True)


@pytest.mark.parametrize("how", ["--drop-rules", "link", "--drop-rule", "reopen", "an earlier release"])
def test_a_rule_that_was_ended_on_purpose_is_not_lost(repo, how):
    repo.write("src/a.py", "import pickle\n")
    old = repo.recorded("Use JSON", *RULE)
    if how == "reopen":
        repo.ok("resolve", repo.ok("reopen", old, *WHY)["decision_id"], "--final-answer", "Pickle")
    elif how == "link":
        repo.ok("supersede", old, "--with", repo.recorded("Use pickle"), "--drop-rules", *WHY)
    elif how == "--drop-rule":
        new = repo.ok("supersede", old, "--final-answer", "Pickle", *WHY)["decision_id"]
        repo.ok("amend", new, "--drop-rule", "pickle")
    else:
        new = repo.ok("supersede", old, "--final-answer", "Pickle", "--drop-rules", *WHY)["decision_id"]
        if how == "an earlier release":
            repo.write(repo.details_file(new), '{"files": ["src"], "version": 1}')
    assert repo.kinds() == []


@pytest.mark.parametrize("edit", [None, ("pickle", "nothing"), ('"src"', '"docs"')])
def test_a_rule_that_only_the_page_still_has_fails_the_gate_until_it_is_repaired(repo, edit):
    repo.write("src/a.py", "import pickle\n")
    path = repo.details_file(repo.recorded("Use JSON", *RULE, "--forbid", "a  `b`", "--mission", "checkout"))
    fork(repo)
    path.write_text(path.read_text().replace(*edit)) if edit else path.unlink()
    repo.commit()
    [finding] = repo.report("--changed", "main")["findings"]
    assert finding["kind"] == "LOST_DECISION"
    apply(repo, finding)
    assert repo.kinds() == ["DECISION_VIOLATED"]


@pytest.mark.parametrize("check", ["tests", "new/", "tests/*.py", "tests/{a,b}.py::test_a"])
def test_a_check_is_one_file(repo, check):
    repo.write("tests/a.py", "def test_a(): ...\n")
    error = repo.fails("DECISION_INVALID_INPUT", "record", "Pure", *WHY, "--checked-by", check)
    assert "a folder or a glob" in error["error"]


@pytest.mark.parametrize("check", ["tests/nope.py", "tests/a.py::test_b"])
def test_a_newly_linked_check_that_is_missing_is_named_and_fails_the_change(repo, check):
    repo.write("tests/a.py", "def test_a(): ...\n")
    fork(repo)
    reply = repo.ok("record", "Pure", *WHY, "--checked-by", check)
    assert f"{check} is missing" in reply["warnings"][0]
    [finding] = repo.report("--changed", "main")["findings"]
    assert f"decided amend {reply['decision_id']} --drop-rule={check}" in finding["fix"]


def test_a_stored_folder_is_not_blamed_for_another_decisions_check(repo):
    repo.write("tests/a.py", "x\n")
    first = repo.recorded("Pure", "--checked-by", "tests/a.py", "--mission", "checkout")
    repo.edit_json(repo.details_file(first), lambda it: it["checked_by"].append("tests"))
    second = repo.recorded("Fast", "--checked-by", "tests/nope.py")
    found = {(each["decision_id_or_ref"], each["path"]) for each in repo.report()["findings"]}
    assert found == {(first, "tests"), (second, "tests/nope.py")}


@pytest.mark.parametrize(("glob", "left"), [("src/**/*.js", ["lib/a.js"]), ("src/**", []), ("src/a.js", [])])
def test_a_forbidden_glob_follows_its_folder_unless_the_move_obeys_it(repo, glob, left):
    repo.write("src/a.js", BODY)
    repo.write("src/old/b.js", BODY.upper())
    repo.recorded("No scripts", "--forbid-path", glob, "--file", "!src/old")
    fork(repo)
    repo.git("mv", "src", "lib")
    repo.commit()
    assert [each["path"] for each in repo.report()["findings"]] == left
    found = repo.ok("diff", "main")
    assert (found["findings"], len(found["counts"])) == ([], 1 - len(left))


@pytest.mark.parametrize("then", ["carry over", "withdraw", "import"])
def test_the_gate_asks_whether_the_rules_of_a_superseded_adr_go_on(repo, then):
    repo.write("src/a.py", "import pickle\n")
    adr(repo, 1, "Format", "We use JSON.")
    [old] = repo.listed()
    repo.ok("amend", old, *RULE)
    fork(repo)
    adr(repo, 2, "New format", "We use CBOR.", "Accepted\n\nSupersedes ADR-1", day="2024-05-01")
    if then == "import":
        repo.ok("import", "docs/adr")
    report = repo.report("--changed", "main")
    [finding] = report["findings"] + report["warnings"]
    if then == "withdraw":
        assert repo.sh(finding["detail"].partition("end it with: ")[2]).returncode == 0
    else:
        apply(repo, finding)
    assert repo.kinds() == ([] if then == "withdraw" else ["DECISION_VIOLATED"])


def test_rules_survive_an_export_and_are_checked_on_import(repo, tmp_path):
    rules = {"forbid": ["a\\.b"], "require": ["^x"], "forbid_path": ["*.js"], "checked_by": ["t.py::a"]}
    call = {"verb": "record", "statement": "Strict", "rationale": "Safe", **rules}
    repo.ok("batch", input=json.dumps([call | {"forbid": ["a\\.b", "spoilt"]}]))
    repo.ok("export", "--format", "madr", "--out", "docs/decisions")
    [path] = (repo.root / "docs/decisions").iterdir()
    other = Repo.create(tmp_path / "other")
    other.write("in/0001-strict.md", path.read_text().replace("spoilt", "(?=x)"))
    [problem] = other.ok("import", "in")["problems"]
    assert "without one of its rules" in problem["detail"]
    assert rules.items() <= other.ok("list")["decisions"][0].items()


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("apply_patch", {"command": "*** Delete File: t.py\n"}),
        ("apply_patch", {"command": "*** Update File: t.py\n*** Move to: u.py\n"}),
        ("apply_patch", {"command": "*** Add File: src/b.py\n"}),
        ("Write", {"file_path": "src/a.py", "content": ""}),
        ("Write", {"file_path": "t.py", "content": ""}),
    ],
)
def test_the_hook_warns_of_deleting_or_emptying_a_file_that_a_rule_needs(repo, tool, given):
    repo.write("src/a.py", "down\n")
    repo.write("t.py", "x\n")
    repo.recorded("Reversible", "--file", "src", "--require", "down", "--checked-by", "t.py")
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(repo.root)}
    said = repo.run("hook", input=json.dumps(event | {"tool_name": tool, "tool_input": given})).stdout
    assert "DECISION_VIOLATED" in said


def test_an_excluded_file_that_moves_with_its_folder_weakens_nothing(repo):
    repo.write("src/a.py", BODY)
    repo.write("src/payments/p.py", "import pickle\n")
    repo.recorded("Use JSON", *RULE, "--file", "!src/payments")
    fork(repo)
    repo.git("mv", "src", "app")
    repo.write("app/a.py", f"{BODY}import pickle\n")
    found = repo.ok("diff", "main")
    assert (found["weakened"], [each["path"] for each in found["findings"]]) == ([], ["app/a.py"])


def test_exclusions_and_several_rules_are_put_plainly(repo):
    repo.write("src/a.py", "x\n")
    adr(repo, 1, "Format", "We use JSON.", front='files: ["src", "!src/a.py"]')
    [written] = repo.listed()
    assert "0001-format.md" in repo.ok("amend", written, "--drop-file", "!src/a.py")["warnings"][0]
    own = repo.recorded("Strict", "--require", "^", "--forbid-path", "*.js", "--file", "!old")
    fork(repo)
    repo.ok("amend", own, "--file", "!new", "--drop-file", "!old")
    said = repo.run("diff", "main").stdout
    assert "no longer leaves out old; now leaves out new" in said
    assert "no longer requires ^ and no longer forbids the path *.js in new" in said
