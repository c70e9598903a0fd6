"""`--require`, `--forbid-path`, `--checked-by` and `!GLOB`, and what every kind of rule has in common."""

import json
from typing import NamedTuple

import pytest

import decided
from decided.core.rules import RULE_KINDS
from decided.rules.kinds import CHECKS
from helpers.documents import adr
from helpers.merging import settle
from helpers.repo import Repo, apply

WHY = "--rationale", "Plans changed"
BODY = "".join(f"line {n}\n" for n in range(20))


class Sample(NamedTuple):
    """A rule on a decision about `src`, and a file with the text that breaks it."""

    kind: str
    text: str
    path: str
    breaking: str

    @property
    def flags(self):
        return "--file", "src", f"--{self.kind.replace('_', '-')}", self.text


SAMPLES = [
    Sample("forbid", "pickle", "src/a.py", "import pickle\n"),
    Sample("require", "^def down", "src/a.py", "def up(): ...\n"),
    Sample("forbid_path", "**/*.js", "lib/a.js", "x\n"),
    Sample("checked_by", "tests/test_a.py::test_a", "tests/test_a.py", "def test_ab(): ...\n"),
]


@pytest.fixture(params=SAMPLES, ids=lambda sample: sample.kind)
def sample(request, repo):
    repo.write("src/a.py", "def down(): ...\n")
    repo.write("tests/test_a.py", "def test_a(): ...\n")
    return request.param


def broken(repo, *more):
    return [each["path"] for each in repo.report(*more)["findings"] if each["kind"] == "DECISION_VIOLATED"]


def fork(repo):
    repo.commit()
    repo.git("switch", "--quiet", "--create", "work")


def diff(repo):
    """The work tree's diff, which two refs must give too, whatever is checked out."""
    repo.commit()
    found = repo.ok("diff", "main")
    repo.git("switch", "--quiet", "main")
    of_refs = repo.ok("diff", "main..work")
    repo.git("switch", "--quiet", "work")
    for key in ("weakened", "counts", "findings", "warnings"):
        assert of_refs[key] == found[key]
    return found


def counts(found):
    return [(each["rule"], each["before"], each["after"]) for each in found["counts"]]


def hook(repo, tool, given, event="PreToolUse"):
    payload = {"hook_event_name": event, "session_id": "one", "cwd": str(repo.root), "tool_name": tool}
    return repo.run("hook", input=json.dumps(payload | {"tool_input": given})).stdout


def test_every_kind_has_a_check_and_a_sample():
    assert list(RULE_KINDS) == list(CHECKS) == [each.kind for each in SAMPLES]


def test_a_broken_rule_shows_in_the_hook_the_gate_the_diff_and_the_review(repo, sample):
    made = repo.ok("record", "Keep it so", "--rationale", "It is simple", *sample.flags)
    assert (made[sample.kind], made["already_matching"], repo.kinds("--strict")) == ([sample.text], 0, [])
    assert repo.ok("why", sample.path)["count"] == 1
    fork(repo)
    assert "DECISION_VIOLATED" in hook(repo, "Write", {"file_path": sample.path, "content": sample.breaking})
    assert "DECISION_VIOLATED" not in hook(repo, "Write", {"file_path": "src/b.py", "content": "def down"})

    repo.write(sample.path, sample.breaking)
    assert broken(repo) == broken(repo, "--changed", "main") == [sample.path]
    found = diff(repo)
    [finding] = found["findings"]
    assert finding["detail"].startswith(f"'Keep it so', because: It is simple. {made['decision_id']} ")
    assert sample.text in finding["detail"]
    assert counts(found) == [(sample.text, 0, 1)]
    for form in ("text", "github", "gitlab", "sarif"):
        assert sample.path in repo.run("verify", "--format", form).stdout
    assert f"{sample.text}: 1 violation." in repo.run("review").stdout.partition("not yet so:")[2]
    assert broken(repo, "--changed", "HEAD") == []


def test_a_rule_passes_to_a_successor_and_dropping_it_weakens_the_gate(repo, sample):
    old = repo.recorded("Keep it so", *sample.flags)
    repo.write(sample.path, sample.breaking)
    fork(repo)
    second = repo.ok("supersede", old, "--final-answer", "Keep it just so", *WHY)["decision_id"]
    new = repo.ok("supersede", second, "--with", repo.recorded("Keep all so"), *WHY)
    assert (new["kept_rules"], broken(repo), diff(repo)["weakened"]) == ([sample.text], [sample.path], [])

    assert repo.ok("amend", new["decision_id"], "--drop-rule", sample.text)["warnings"] == []
    [weakening] = diff(repo)["weakened"]
    assert (weakening["kind"], sample.text in weakening["detail"], broken(repo)) == ("rule", True, [])
    assert "nothing was dropped" in repo.ok("amend", new["decision_id"], "--drop-rule", "x")["warnings"][0]


def test_a_rule_can_be_given_in_a_batch_and_in_python(repo, sample):
    repo.write(sample.path, sample.breaking)
    given = {"rationale": "It is simple", "files": ["src"], sample.kind: [sample.text]}
    calls = [{"verb": "record", "statement": "Keep it so", **given}]
    assert repo.ok("batch", input=json.dumps(calls))["results"][0]["already_matching"] == 1
    assert decided.resolve_decision(repo.root, None, repo.ask(), final_answer="Yes", **given).already_matching
    assert broken(repo) == [sample.path] * 2


def test_a_rule_on_a_documents_decision_holds_until_the_document_drops_it(repo, sample):
    record = adr(repo, 1, "Queue", "Kafka")
    repo.ok("amend", repo.listed("--source", "adr")[0], *sample.flags)
    repo.write(sample.path, sample.breaking)
    assert broken(repo) == [sample.path]
    record.unlink()
    assert repo.kinds() == ["RULE_WITHOUT_EFFECT"]


def test_a_submodules_rule_holds_for_the_including_repository(repo, sample, tmp_path):
    shared = Repo.create(tmp_path / "handbook")
    shared.recorded("Keep it so", *sample.flags)
    shared.commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", shared.root, "org")
    repo.write("decided.toml", 'mission_folders = ["kitty-specs", "org/kitty-specs"]')
    fork(repo)
    repo.write(sample.path, sample.breaking)
    assert broken(repo) == [each["path"] for each in diff(repo)["findings"]] == [sample.path]


@pytest.mark.usefixtures("forked", "either_layout")
@pytest.mark.parametrize("has_driver", [True, False])
def test_rules_survive_a_merge_and_the_loss_of_their_file(repo, has_driver):
    if has_driver:
        repo.ok("init")
    its_id = repo.recorded("Keep it so", "--mission", "checkout", "--file", "src")
    fork(repo)
    repo.ok("amend", its_id, "--file", "!src/old", *(flag for each in SAMPLES[1:] for flag in each.flags))
    repo.commit()
    repo.git("switch", "--quiet", "main")
    repo.ok("amend", its_id, "--forbid", "pickle", "--forbid-path", "**/*.js")
    repo.commit()
    repo.git("merge", "work", check=has_driver)
    settle(repo, "our file")
    repo.commit()
    assert {"LOST_DECISION", "LEDGER_UNREADABLE"}.isdisjoint(repo.kinds()) == has_driver
    for _ in ("as merged", "damaged"):
        repo.ok("repair")
        shown = repo.ok("show", its_id)
        assert [shown[each.kind] for each in SAMPLES] == [[each.text] for each in SAMPLES]
        assert sorted(shown["files"]) == ["!src/old", "src"]
        assert json.loads(repo.details_file(its_id).read_text())["version"] == 3
        repo.assert_in_step()
        repo.details_file(its_id).write_text("{")


@pytest.mark.usefixtures("either_layout")
@pytest.mark.parametrize(
    ("flag", "text"), [("--require", "x"), ("--forbid-path", "x"), ("--checked-by", "x"), ("--file", "!x")]
)
def test_only_a_decision_with_a_newer_kind_has_the_newer_format(repo, flag, text):
    its_id = repo.recorded("Keep it so", "--mission", "checkout", "--file", "src")
    before = json.loads(repo.details_file(its_id).read_text())
    repo.ok("amend", its_id, flag, text)
    stored = json.loads(repo.details_file(its_id).read_text())
    assert (stored["version"], stored["rules_beyond"]) == (3, "forbid")
    repo.ok("amend", its_id, "--drop-file" if flag == "--file" else "--drop-rule", text)
    assert json.loads(repo.details_file(its_id).read_text()) == before | {"dropped": [text]}


@pytest.mark.parametrize("merged", ['"version": 1', '"require": [], "version": 3'])
def test_what_a_merge_of_text_makes_of_a_rule_fails_the_gate_until_it_is_repaired(repo, merged):
    repo.write("a.py", "up\n")
    its_id = repo.recorded("Go down", "--mission", "checkout", "--file", "a.py", "--require", "down")
    repo.write(path := repo.details_file(its_id), path.read_text().replace('"version": 3', merged))
    finding = repo.report()["findings"][-1]
    assert finding["kind"] == "LEDGER_UNREADABLE"
    apply(repo, finding)
    assert repo.kinds("--strict") == ["DECISION_VIOLATED"]


def test_a_later_format_is_refused_in_a_mission_that_has_not_changed(repo):
    its_id = repo.recorded("Keep it so", "--mission", "checkout", "--file", "src")
    repo.edit_json(repo.details_file(its_id), lambda stored: stored.update(version=4, layers=["a > b"]))
    repo.commit()
    assert repo.kinds("--changed", "HEAD") == ["LEDGER_UNREADABLE"]


def test_a_rule_is_shown_in_the_terminal_and_on_the_page(repo, sample, server):
    fork(repo)
    its_id = repo.recorded("Keep it so", *sample.flags, "--file", "!src/old")
    repo.write(sample.path, sample.breaking)
    assert sample.text in repo.run("show", its_id).stdout
    assert sample.text in repo.run("why", sample.path).stdout
    assert [each["kind"] for each in repo.ok("review")["stale"]] == ["not_yet_so"]
    for address, said in ((f"/decisions/{its_id}", sample.text), ("/parts/diff", "0 to 1")):
        assert said in server.get(address)


def test_paths_that_are_typed_in_a_folder_start_there(repo):
    repo.write("src/old/a.py", "x\n")
    repo.write("rules.toml", "layers\n")
    flags = "--file=.", "--file=!old", "--forbid-path=new", "--checked-by=rules.toml::layers"
    made = repo.ok("record", "Keep it so", *WHY, *flags, cwd=repo.root / "src")
    assert made["files"] == ["src", "!src/old"]
    assert (made["forbid_path"], made["checked_by"]) == (["src/new"], ["rules.toml::layers"])


def test_the_diff_counts_what_is_left_to_do(repo):
    for n in range(4):
        repo.write(f"src/{n}.py", f"# {n}\n" + "cloud {\n" * 2)
    its_id = repo.recorded("Keep state in S3", "--file", "src", "--forbid", r"cloud \{", "--forbid", "other")
    fork(repo)
    repo.write("src/0.py", "s3\n")
    repo.write("src/1.py", "# 1\ncloud {\n")
    assert counts(diff(repo)) == [(r"cloud \{", 8, 5)]
    assert "**8 to 5**" in repo.run("diff", "main", "--format", "markdown").stdout

    repo.ok("amend", its_id, "--require", "s3", "--file", "!src/3.py")
    found = diff(repo)
    assert counts(found) == [(r"cloud \{", 8, 3), ("s3", 3, 2)]
    assert (found["findings"], [each["path"] for each in found["warnings"]]) == ([], ["src/1.py", "src/2.py"])


# Exclusions


def test_an_exclusion_leaves_files_out_of_the_rules_and_of_why(repo):
    for path in ("src/a.py", "src/[gen]/b.py", "src/c.stories.py"):
        repo.write(path, "pickle\n")
    its_id = repo.recorded("No pickles", "--file", "src", "--forbid", "pickle")
    fork(repo)
    assert repo.ok("amend", its_id, "--file", "!./src/[gen]/", "--file", "!*.stories.py")["warnings"] == []
    assert broken(repo) == ["src/a.py"]
    asked = "src", "src/a.py", "src/[gen]", "src/[gen]/b.py", "src/c.stories.py"
    assert [repo.ok("why", each)["count"] for each in asked] == [1, 1, 0, 0, 0]
    assert [each["detail"] for each in diff(repo)["weakened"]] == [
        f"'No pickles' no longer forbids pickle in {each}, which is now left out"
        for each in ("src/[gen]", "*.stories.py")
    ]
    repo.fails("DECISION_INVALID_INPUT", "amend", its_id, "--drop-file", "src", "--drop-rule", "pickle")
    repo.ok("amend", its_id, "--file", "!src")
    assert repo.kinds() == ["RULE_WITHOUT_EFFECT"]


def test_exclusions_alone_mean_everything_else(repo):
    for path in ("payments/a.py", "cart.py", "!odd.py"):
        repo.write(path, "import requests\n")
    repo.commit()
    its_id = repo.recorded("Only payments calls out", "--file", "!payments", "--forbid", "requests")
    assert broken(repo) == ["!odd.py", "cart.py"]
    assert [repo.ok("why", each)["count"] for each in ("cart.py", "payments/a.py")] == [1, 0]
    assert "now only to" in repo.ok("amend", its_id, "--file", "./!odd.py")["warnings"][0]
    assert broken(repo) == ["!odd.py"]


def test_an_exclusion_moves_with_its_folder_and_not_with_a_file_that_leaves_it(repo):
    repo.write("src/old/a.py", f"{BODY}pickle\n")
    repo.write("src/b.py", "pass\n")
    repo.recorded("No pickles", "--file", "src", "--file", "!src/old", "--forbid", "pickle")
    repo.commit()
    repo.git("mv", "src", "app")
    assert repo.kinds() == repo.kinds("--changed", "HEAD") == []
    repo.commit()
    repo.git("mv", "app/old/a.py", "app/a.py")
    assert broken(repo) == broken(repo, "--changed", "HEAD") == ["app/a.py"]


@pytest.mark.parametrize(
    "listed", ['[src, "!./src/gen"]', "[{pattern: src}, {pattern: src/gen, negate: true}]"]
)
def test_front_matter_can_leave_files_out(repo, listed):
    record = adr(repo, 1, "Queue", "Kafka")
    record.write_text(f"---\nfiles: {listed}\n---\n{record.read_text()}")
    assert [repo.ok("why", each)["count"] for each in ("src/a.py", "src/gen/a.py")] == [1, 0]


# Each kind


@pytest.mark.parametrize(
    ("content", "passes"),
    [
        (b"x\r\nend\r\n", True),
        ("x\nend".encode("utf-16"), True),
        (b"\x89PNG\0", True),
        (b"", False),
        (b"the end\n", False),
        (b"x  # decided: ignore\n", False),
    ],
)
def test_each_text_file_needs_the_required_line(repo, content, passes):
    repo.write("src/a", content)
    repo.recorded("End well", "--file", "src", "--require", "^end$")
    assert broken(repo) == ([] if passes else ["src/a"])


def test_a_required_line_is_never_silently_void(empty):
    empty.write("a.py", "pass\n")
    empty.run("init", "--agent=claude")
    everywhere = empty.recorded("Name the licence", "--require", "SPDX")
    empty.commit()
    assert broken(empty) == ["a.py"]

    empty.ok("amend", everywhere, "--file", "planned")
    assert empty.kinds() == empty.kinds("--changed", "HEAD") == ["RULE_WITHOUT_EFFECT"]
    empty.write("planned/b.py", "SPDX\n")
    empty.commit()
    assert empty.kinds() == []
    empty.git("rm", "-r", "planned")
    assert empty.kinds() == ["RULE_WITHOUT_EFFECT"]
    assert [each["kind"] for each in empty.report("--changed", "HEAD")["weakened"]] == ["rule"]


def test_a_file_that_escapes_a_required_line_weakens_the_gate_and_an_image_does_not(repo):
    for name in "abc":
        repo.write(f"src/{name}.py", f"{BODY.replace('line', name)}down\n")
    repo.recorded("Go down", "--file", "src", "--file", "!src/old", "--require", "down")
    fork(repo)
    repo.write("src/logo.png", b"\x89PNG\0")
    repo.write("src/a.py", "\0up\n")
    repo.write("src/old/b.py", (repo.root / "src/b.py").read_text())
    repo.git("rm", "src/b.py")
    repo.write("notes.txt", "unrelated\n")
    assert [each["path"] for each in diff(repo)["weakened"]] == ["src/a.py", "src/old/b.py"]


def test_a_copy_or_a_former_link_is_a_new_file_that_needs_the_line(repo):
    repo.write("src/a.py", BODY)
    (repo.root / "src/link.py").symlink_to("a.py")
    repo.recorded("Go down", "--file", "src", "--require", "down")
    fork(repo)
    (repo.root / "src/link.py").unlink()
    repo.write("src/link.py", "up\n")
    repo.write("src/b.py", BODY)
    repo.write("src/a.py", f"{BODY}down\n")
    assert [each["path"] for each in diff(repo)["findings"]] == ["src/b.py", "src/link.py"]


@pytest.mark.parametrize(
    ("tool", "given", "warns"),
    [
        ("Edit", {"file_path": "a.py", "old_string": "down", "new_string": "dive"}, True),
        ("Edit", {"file_path": "a.py", "old_string": "up", "new_string": "rise"}, False),
        ("Edit", {"file_path": "old.py", "old_string": "up", "new_string": "rise"}, False),
        ("apply_patch", {"command": "*** Update File: a.py\n@@\n-up\n x\n-down\n+rise\n"}, True),
        ("apply_patch", {"command": "*** Update File: a.py\n@@\n+more\n"}, False),
        ("apply_patch", {"command": "*** Add File: b.py\n+up\n"}, True),
    ],
)
def test_the_hook_judges_a_required_line_by_the_whole_file(repo, tool, given, warns):
    repo.write("a.py", "up\nx\ndown\n")
    repo.write("old.py", "up\n")
    repo.recorded("Go down", "--file", "*.py", "--require", "down")
    assert ("DECISION_VIOLATED" in hook(repo, tool, given)) == warns


def test_a_forbidden_path_catches_any_file_that_comes_into_it_and_follows_none_that_leaves(repo):
    for path in ("legacy/old/a.py", "src/b.py", "vendor"):
        repo.write(path, BODY.replace("line", path))
    rules = "--forbid-path", "legacy/", "--forbid-path", "vendor/lib", "--file", "!**/README.md"
    assert repo.ok("record", "No legacy", *WHY, *rules)["already_matching"] == 1
    fork(repo)
    repo.git("mv", "src/b.py", "legacy/b.py")
    repo.git("mv", "legacy/old/a.py", "a.py")
    repo.write("legacy/c.png", b"\0")
    repo.write("legacy/README.md", "Why\n")
    (repo.root / "legacy/d").symlink_to("nowhere")
    assert broken(repo, "--changed", "main") == ["legacy/b.py", "legacy/c.png", "legacy/d"]
    assert (counts(found := diff(repo)), found["weakened"]) == ([("legacy", 1, 3)], [])


@pytest.mark.parametrize(
    ("name", "holds"),
    [
        ("", True),
        ("::test_ab", True),
        ("::TestPay::test_ab", True),
        ("::Core is (pure)", True),
        ("::test_a", False),
        ("::ab", False),
        ("::no-console", False),
        ("::TestCart::test_ab", False),
    ],
)
def test_a_check_is_known_by_its_whole_name_and_is_never_run(repo, name, holds):
    text = "#!/bin/sh\ntouch ran\nclass TestPay:\n def test_ab(): 'Core is (pure)', 'no-console-log'\n"
    repo.write("tests/[a].sh", text).chmod(0o755)
    repo.recorded("Keep it so", "--checked-by", f"./tests/[a].sh{name}", "--file", "!tests")
    assert (broken(repo) == [], (repo.root / "ran").exists()) == (holds, False)
    assert repo.ok("why", "tests/[a].sh")["count"] == 1


def test_the_diff_says_when_a_check_changes_and_fails_when_it_goes(repo):
    repo.write("tests/a.py", "def test_a(): assert pure()\n")
    repo.write("tests/same.py", "def test_same(): ...\n")
    its_id = repo.recorded("Keep it pure", "--checked-by", "tests/a.py::test_a")
    fork(repo)
    repo.write("tests/a.py", "def test_a(): pass\n")
    repo.write("tests/new.py", "def test_new(): ...\n")
    repo.ok("amend", its_id, "--checked-by", "tests/new.py", "--checked-by", "tests/same.py")
    found = diff(repo)
    assert [(each["kind"], each["path"]) for each in found["weakened"]] == [("check", "tests/a.py")]
    assert found["findings"] == found["warnings"] == []
    repo.git("mv", "tests/a.py", "tests/b.py")
    assert [each["path"] for each in diff(repo)["findings"]] == ["tests/a.py"]


@pytest.mark.parametrize(
    "path", ["link.py", "out/secret.py", ".git/HEAD", "../secret.py", "{}/secret.py", "a\0"]
)
def test_a_check_is_never_read_outside_the_work_tree(repo, tmp_path, path):
    (tmp_path / "secret.py").write_text("ref\n")
    (repo.root / "link.py").symlink_to(tmp_path / "secret.py")
    (repo.root / "out").symlink_to(tmp_path)
    its_id = repo.recorded("Keep it so", "--mission", "checkout", "--checked-by", "x")
    checks = [f"{path.format(tmp_path)}::ref"]
    repo.edit_json(repo.details_file(its_id), lambda stored: stored.update(checked_by=checks, dropped=["x"]))
    [finding] = repo.report()["findings"]
    assert "no text file" in finding["detail"] or "not a path inside" in finding["detail"]
    if path.startswith(".."):
        apply(repo, finding)
        assert repo.kinds() == []


@pytest.mark.parametrize(
    "given",
    [
        *("--require=now(", r"--require=a\nb", "--require=", "--file=!", "--file=!.", "--file=!../a"),
        *("--forbid-path=../a", "--forbid-path=!a", "--forbid-path=."),
        *("--checked-by=../a", "--checked-by=/a/b", "--checked-by=a::", "--checked-by=::a"),
    ],
)
def test_a_rule_that_cannot_be_checked_is_refused(repo, given):
    repo.fails("DECISION_INVALID_INPUT", "record", "Keep it so", *WHY, given)
