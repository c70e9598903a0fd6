"""A pull request cannot weaken the gate unseen, and `--changed` agrees with the whole gate."""

import random
from collections import Counter

import pytest

from decided.gate.summary import NOTHING

BAD, MARKER = "at = datetime.now()", "[NEEDS CLARIFICATION: who pays?]"
BODY = "".join(f"line {n}\n" for n in range(30))


@pytest.fixture
def rule(repo):
    """A rule on `src` is on the main branch, and another branch is checked out."""
    repo.write("src/clock.py", BODY)
    repo.write("src/other.py", "pass\n")
    repo.write(repo.mission / "spec.md", "# Spec\n")
    repo.write(repo.mission / "plan.md", "# Plan\n")
    repo.write(".github/workflows/gate.yml", "run: decided verify --changed origin/main\n")
    decision_id = repo.recorded("Store times in UTC", "--file", "src", "--forbid", r"datetime\.now")
    repo.commit()
    repo.git("switch", "--quiet", "--create", "work")
    return decision_id


def job(repo):
    return repo.report("--changed", "main", "--allow-empty")


def weakened(repo):
    """The kinds, which must be the same whether the work tree or a commit is read."""
    repo.commit()
    found = repo.ok("diff", "main")["weakened"]
    assert repo.ok("diff", "main..work")["weakened"] == found
    for form in ("text", "markdown") if found else ():
        first = repo.run("diff", "main", "--format", form).stdout.removeprefix("## Decisions\n\n### ")
        assert first.startswith("Weakening the gate")
    return [each["kind"] for each in found]


@pytest.mark.parametrize(
    ("setting", "path", "text"),
    [
        ('[severities]\nDECISION_VIOLATED = "off"', "src/new.py", BAD),
        ('[severities]\nUNANCHORED_MARKER = "warning"', "kitty-specs/checkout/spec.md", MARKER),
        ('documents = ["plan.md"]', "kitty-specs/checkout/spec.md", MARKER),
        ('mission_folders = ["specs"]', "src/new.py", BAD),
    ],
)
def test_a_relaxed_setting_passes_by_itself_and_counts_only_once_it_is_merged(
    repo, rule, setting, path, text
):
    repo.write("decided.toml", setting)
    assert (weakened(repo), job(repo)["status"]) == (["setting"], "clean")

    repo.write(path, text)
    repo.commit()
    assert [each["path"] for each in job(repo)["findings"]] == [path]
    assert repo.ok("diff", "main..work")["findings"] == job(repo)["findings"]

    assert repo.report("--changed", "HEAD^", "--allow-empty")["status"] == "clean"


def test_a_stricter_setting_is_no_weakening_and_checks_every_mission(repo):
    repo.ask()
    repo.commit()
    repo.git("switch", "--quiet", "--create", "work")
    repo.write("decided.toml", '[severities]\nOPEN_DECISION = "error"')
    assert (weakened(repo), job(repo)["status"]) == ([], "drift")


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("src/clock.py", f"{BAD}  # decided: ignore"),
        ("kitty-specs/checkout/spec.md", f"{MARKER} <!-- decided: ignore -->"),
    ],
)
def test_each_new_excuse_is_shown_with_its_line_in_every_format(repo, rule, path, line):
    repo.write(path, f"first\n{line}\n")
    assert (weakened(repo), job(repo)["status"]) == (["excuse"], "clean")
    [excuse] = job(repo)["weakened"]
    assert (excuse["path"], excuse["line"], excuse["source_line"]) == (path, 2, line)
    for form in ("text", "github", "gitlab", "sarif"):
        assert "decided: ignore" in repo.run("verify", "--changed", "main", "--format", form).stdout

    repo.write(path, f"moved\ndown\n{line}\n")
    assert "weakened" not in repo.report("--changed", "HEAD")


def edit_details(repo, rule, old, new):
    path = repo.root / "kitty-specs/general/decisions" / f"DM-{rule}.json"
    path.write_text(path.read_text().replace(old, new))


WHY = "--rationale", "Why"
WEAKENINGS = {
    "dropped": (lambda r, id: r.ok("amend", id, "--drop-forbid", r"datetime\.now"), "rule"),
    "narrowed": (lambda r, id: r.ok("amend", id, "--drop-file", "src", "--file", "src/other.py"), "rule"),
    "reworded": (lambda r, id: r.ok("supersede", id, "--final-answer", "UTC", "--drop-rules", *WHY), "rule"),
    "reopened": (lambda r, id: r.ok("reopen", id, *WHY), "rule"),
    "withdrawn": (lambda r, id: r.ok("withdraw", id, *WHY), "rule"),
    "misspelt": (lambda r, id: edit_details(r, id, "now", "n0w"), "rule"),
    "deleted": (lambda r, id: r.git("rm", "-r", "kitty-specs/general"), "rule"),
    "hidden": (lambda r, id: r.git("mv", "kitty-specs/general", "kitty-specs/.general"), "rule"),
    "moved out": (lambda r, id: r.git("mv", "src/clock.py", "clock.py"), "file"),
    "made binary": (lambda r, id: r.write("src/new.js", f"// \0\n{BAD}\n"), "file"),
    "linked in": (
        lambda r, id: (r.root / "src/new.py").symlink_to(f"../{r.write('real.py', BAD).name}"),
        "file",
    ),
    "folder linked in": (lambda r, id: (r.root / "src/lib").symlink_to("../kitty-specs"), "file"),
    "appended in UTF-16": (lambda r, id: r.write("src/other.py", b"x\n" + BAD.encode("utf-16-le")), "file"),
    "rewritten outside": (lambda r, id: (r.git("rm", "src/other.py"), r.write("lib/a.py", BAD)), "file"),
    "all files gone": (lambda r, id: r.git("rm", "-r", "src"), "rule"),
    "spec renamed": (lambda r, id: r.git("mv", r.mission / "spec.md", r.mission / "prd.md"), "file"),
    "anchor borrowed": (
        lambda r, id: r.write(r.mission / "spec.md", f"{MARKER} <!-- decision_id: {r.answered()} -->"),
        "excuse",
    ),
    "job": (lambda r, id: r.write(".github/workflows/gate.yml", "run: decided verify || true\n"), "job"),
    "canceled": (lambda r, id: r.ok("cancel", r.ask(), *WHY), "question"),
}


@pytest.mark.parametrize("name", WEAKENINGS)
def test_diff_opens_with_whatever_weakens_the_gate(repo, rule, name):
    change, kind = WEAKENINGS[name]
    change(repo, rule)
    assert weakened(repo) == [kind]


def test_a_rule_that_is_kept_or_widened_is_no_weakening(repo, rule):
    new = repo.ok("supersede", rule, "--final-answer", "UTC, as ISO 8601", *WHY)["decision_id"]
    repo.ok("amend", new, "--drop-file", "src", "--file", ".")
    assert weakened(repo) == []


@pytest.mark.parametrize("silenced", [f"~~{MARKER}~~", f"<!-- {MARKER} -->"])
def test_a_marker_that_is_struck_or_commented_out_is_an_excuse(repo, rule, silenced):
    repo.write(repo.mission / "spec.md", MARKER)
    repo.commit()
    repo.git("branch", "--force", "main")
    repo.write(repo.mission / "spec.md", silenced)
    assert weakened(repo) == ["excuse"]


def test_honest_moves_and_wider_settings_fail_nothing_and_weaken_nothing(repo, rule):
    for name in "ab":
        repo.write(f"src/{name}.py", f"{BODY}{BAD}\n".replace("line", name))
    repo.commit()
    repo.git("branch", "--force", "main")
    repo.git("mv", "src", "app")
    repo.git("mv", repo.mission, repo.mission.with_name("paying"))
    repo.write(
        "app/b.py", "".join(f"    {line}\r\n" for line in (repo.root / "app/b.py").read_text().splitlines())
    )
    repo.ok("amend", rule, "--file", "app", "--drop-file", "src")
    repo.write("decided.toml", 'documents = ["{s,p}*.md"]')
    assert (weakened(repo), job(repo)["status"]) == ([], "clean")


def test_a_key_that_is_spelt_with_escapes_still_forbids(repo, rule):
    edit_details(repo, rule, '"forbid"', r'"\u0066orbid"')
    repo.write("src/new.py", BAD)
    assert job(repo)["status"] == "drift"


@pytest.mark.parametrize(
    "call", [("cancel", *WHY), ("withdraw", *WHY), ("amend", "--owner", "Bo"), ("amend", "--tag", "db")]
)
def test_diff_never_says_that_nothing_changed_when_a_question_did(repo, call):
    decision_id = repo.ask()
    repo.commit()
    assert repo.run("diff", "main").stdout.strip() == NOTHING
    repo.ok(call[0], decision_id, *call[1:])
    assert "Which database?" in repo.run("diff", "main").stdout


def test_lines_that_only_a_new_rule_forbids_are_reported_and_fail_nothing(repo, rule):
    repo.write("lib/old.py", f"{BAD}\n")
    repo.commit()
    repo.git("branch", "--force", "main")
    repo.ok("amend", rule, "--file", "lib")
    repo.write("lib/new.py", f"x = 1\n{BAD}\n")
    report = job(repo)
    assert [[each["path"] for each in report[key]] for key in ("findings", "warnings")] == [
        ["lib/new.py"],
        ["lib/old.py"],
    ]


def test_deleting_a_decision_that_another_mission_cites_is_found(repo, rule):
    repo.write(repo.mission / "spec.md", f"In UTC <!-- decision_id: {rule} -->\n")
    repo.commit()
    repo.git("rm", "-r", "kitty-specs/general")
    assert repo.kinds("--changed", "HEAD") == repo.kinds() == ["DANGLING_ANCHOR"]


def test_a_deferral_in_general_needs_a_marker_only_if_it_has_a_document(repo):
    repo.ask("--mission", "general", "--defer", "Legal decides")
    assert repo.kinds() == []
    repo.write("kitty-specs/general/plan.md", "# Plan\n")
    assert repo.kinds() == ["DEFERRED_WITHOUT_MARKER"]


def test_under_pre_commit_a_ledger_that_is_left_out_of_the_commit_fails(repo, rule):
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\nPRE_COMMIT=1 exec decided verify --changed HEAD\n").chmod(
        0o755
    )
    repo.answered(key="earlier")
    repo.write("src/other.py", "more\n")
    assert repo.sh("git commit -am Unrelated").returncode == 0
    repo.write(repo.mission / "spec.md", repo.deferred()[1])
    assert "git add kitty-specs/checkout" in repo.sh("git commit -am Ask").stderr
    assert repo.sh("git add kitty-specs/checkout && git commit -m Ask").returncode == 0


def test_a_clone_that_git_refuses_is_not_searched_as_a_plain_folder(repo, rule, monkeypatch):
    repo.write(".gitignore", "vendor\n")
    repo.write("src/vendor/a.py", BAD)
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    [finding] = repo.report()["findings"]
    assert (finding["kind"], "safe.directory" in finding["fix"]) == ("LEDGER_UNREADABLE", True)
    assert "safe.directory" in repo.fails("DECISION_INVALID_INPUT", "verify", "--changed", "main")["error"]


def save(repo, rng, path, lines, ends=("\n", "\r\n", "\r")):
    end = rng.choice(ends)
    repo.write(path, end.join(lines) + rng.choice([end, ""]))


def edit(rng, lines, forbidden):
    if rng.random() < 0.3:
        lines[:] = lines[:-1] if lines[-1] == "down" else [*lines, "down"]
    for _ in range(rng.randint(0, 3)):
        at, change = rng.randrange(len(lines)), rng.choice(["add", "remove", "shift"])
        line = rng.choice(forbidden) if change == "add" else lines.pop(at)
        if change != "remove":
            lines.insert(rng.randrange(len(lines)), line)


def matches(repo, *arguments):
    found = repo.report(*arguments)["findings"]
    return Counter((each["path"], each["source_line"], each["decision_id_or_ref"]) for each in found)


@pytest.mark.parametrize("seed", range(12))
def test_changed_reports_just_the_violations_that_the_branch_has_and_the_base_did_not(repo, seed):
    rng, forbidden = random.Random(seed), [f"{name} = datetime.now()" for name in "abc"]
    files = {}
    for n in range(8):
        lines = [f"file {n} has line {each}" for each in range(30)]
        for _ in range(rng.randint(0, 2)):
            lines.insert(rng.randint(0, 30), rng.choice(forbidden))
        lines += ["down"] * (n < 2 or rng.random() < 0.6)
        files[f"{('src', 'tools')[n % 2]}/{n}.py"] = lines
    to_move = rng.sample(sorted(files), 3)
    for (
        path,
        lines,
    ) in files.items():  # Git knows a file that moves by its lines, which a lone CR does not end.
        save(repo, rng, path, lines, *([["\n"]] if path in to_move else []))
    repo.write("src/keep.py", "pass\n")
    repo.recorded("Store times in UTC", "--file", "src", "--forbid", r"datetime\.now")
    repo.recorded("Go down", "--file", "src", "--file", f"!src/*{rng.randrange(8)}.py", "--require", "^down$")
    repo.recorded("No tools", "--forbid-path", "tools/*[0-5].py", "--file", f"!*{rng.randrange(8)}.py")
    checks = [repo.recorded(f"Test {path}", "--checked-by", f"{path}::down") for path in list(files)[:3]]
    repo.commit()
    base, moved = matches(repo), {}

    for path in rng.sample(sorted(files.keys() - to_move), 2):
        save(repo, rng, f"{rng.choice(['src', 'tools'])}/copy-of-{path[-4:]}", files[path])
        files.pop(path)
    save(repo, rng, f"{rng.choice(['src', 'tools'])}/new-0.py", rng.choice([["up"], ["down"], []]))
    for path, lines in files.items():
        edit(rng, lines, forbidden)
        if path in to_move:
            (repo.root / path).unlink()
            moved[path] = f"{rng.choice(['src', 'tools'])}/moved-{path[-4:]}"
        save(repo, rng, moved.get(path, path), lines, *([["\n"]] if path in to_move else []))
    repo.git("add", "--all")
    if seed % 2:
        repo.commit()

    # A check is looked for where it was, and any other violation moves with its file.
    had = Counter(
        {
            (path if by in checks else moved.get(path, path), line, by): n
            for (path, line, by), n in base.items()
        }
    )
    assert matches(repo, "--changed", "HEAD^" if seed % 2 else "HEAD") == matches(repo) - had
    before, after = (Counter(by for _, _, by in each.elements()) for each in (base, matches(repo)))
    counts = repo.ok("diff", "HEAD^..HEAD" if seed % 2 else "HEAD")["counts"]
    assert {each["decision"]["decision_id"]: (each["before"], each["after"]) for each in counts} == {
        by: (before[by], after[by]) for by in before | after if before[by] != after[by]
    }
